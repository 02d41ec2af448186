use statecov_tests::{Outcome, Project};

use crate::counts::check_counts;

#[test]
fn code_in_macros_counts_and_behaves_as_before() {
    let project = Project::copy_of("tests/fixtures/macros");
    for profile in ["--profile=test", "--release"] {
        project.statecov(&["test", "--tests", profile]).exits(0);
        check_counts(&project, &["src/rules.rs", "src/arguments.rs"]);
        let quoted = project.line("src/arguments.rs", "dep::shown!");
        let report = project.report();
        let [only] = report.0["unmeasured"].as_array().unwrap().as_slice() else {
            panic!("{}", report.0["unmeasured"])
        };
        assert_eq!(only["line"], quoted);
        let branches = report.file("src/arguments.rs")["branches"]
            .as_array()
            .unwrap();
        for (line_before, counts) in [
            ("fn with_tokio", &[1, 0][..]),
            ("fn with_futures", &[1, 0]),
            ("fn plain_arms", &[1, 0]),
            ("fn picked", &[1, 0]),
        ] {
            let line = project.line("src/arguments.rs", line_before) + 1;
            let here = branches.iter().filter(|it| it["line"] == line);
            let ways = here.flat_map(|it| it["ways"].as_array().unwrap());
            let found = Vec::from_iter(ways.map(|it| it["count"].as_u64().unwrap()));
            assert_eq!(found, counts, "{line_before}");
        }
    }
}

#[test]
fn arms_are_a_branch_only_if_their_macro_chooses_among_them() {
    let project = Project::library(
        "macro_rules! one { ($key:expr; $($case:pat => $code:expr),*) => { match $key { $($case => $code),* } } }
        macro_rules! all { ($($key:expr => $value:expr),*) => { [$(($key, $value)),*] } }
        pub fn chosen(n: u8) -> u8 {
            one!(n; 0 => n + 1, 1 => { let m = n * 2; m }, 2 => unsafe { n.unchecked_add(1) }, 3 => unreachable!(), _ => 9)
        }
        macro_rules! select_all { ($($tokens:tt)*) => { all!($($tokens)*) } }
        macro_rules! both { ($n:expr) => { select_all!(1 => $n + 1, 2 => $n + 2) } }
        pub fn in_rule(n: u8) -> usize { both!(n).len() }
        pub fn logged(n: u8) { one!(n; 0 => { #[cfg(any())] log(); drop(n) }, _ => { const _: u8 = 1; }) }
        pub fn listed(n: u8) -> usize { all!(1 => n + 1, 2 => n + 2).len() }
        #[test] fn runs() { assert_eq!((chosen(0), chosen(2), listed(0)), (1, 3, 2)) }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("branches"), (2, 6));
}

#[test]
fn a_rule_has_every_metric_and_compiles_without_the_runtime() {
    let project = Project::library(
        "/// ```
        /// const SMALL: bool = fixture::small!(3, true);
        /// assert!(SMALL && fixture::small!(4, true) && !fixture::small!(5, true));
        /// ```
        #[macro_export]
        macro_rules! small { ($n:expr, $on:expr) => { if $n < 5 && $on { true } else { false } } }
        // The operands' type comes from the crate's own expansions.
        pub fn never_called(n: i32) -> bool { small!(n, true) }",
    );
    project.statecov(&["test", "--doc"]).exits(0);
    let report = project.report();
    let totals = ["branches", "conditions", "mcdc", "relational"].map(|it| report.total(it));
    assert_eq!(totals, [(2, 2), (1, 2), (1, 2), (4, 5)]);
}

#[test]
fn a_probe_that_fails_only_in_another_crate_is_given_up() {
    let project = Project::library(
        "#[macro_export]
        macro_rules! is_large { ($n:expr) => { $n > 5 } }
        #[macro_export]
        macro_rules! next { ($n:expr) => { $n + 1 } }",
    )
    .file(
        "tests/packed.rs",
        "#[repr(packed)] struct Header(u8, u32);
        #[test] fn runs() { assert!(fixture::is_large!(Header(0, fixture::next!(5)).1)) }",
    );
    // Under `show-env` nobody builds again, but what the command has learnt holds there too.
    let environment = project.statecov(&["show-env", "--sh"]).exits(0).stdout;
    let script = format!("{environment}\ncargo test --tests");
    let under_environment = || Outcome::of(project.command("sh").args(["-ec", &script]));
    under_environment()
        .exits(101)
        .says("run `cargo statecov test` once");
    project
        .statecov(&["test", "--tests"])
        .exits(0)
        .never_says("E0793");
    under_environment().exits(0);
    let report = project.report();
    assert_eq!(
        [2, 4].map(|line| report.hits("src/lib.rs", line)),
        [Some(0), Some(1)]
    );

    // The user's own mistake is theirs to see, and costs no probe once it is mended.
    project.write(
        "tests/packed.rs",
        "#[test] fn runs() { fixture::next!(true); }",
    );
    project
        .statecov(&["test", "--tests"])
        .exits(101)
        .says("cannot add");
    project.write(
        "tests/packed.rs",
        "#[test] fn runs() { let _ = fixture::next!(1); }",
    );
    project.statecov(&["test", "--tests"]).exits(0);
    assert_eq!(project.report().hits("src/lib.rs", 4), Some(1));
}

#[test]
fn an_attribute_that_quotes_its_item_sees_it_as_written() {
    let project = Project::library(
        "#[quoting::quoted] pub fn one() -> u8 { 1 }
        pub fn two() -> u8 { 2 }
        #[test] fn runs() { assert_eq!((TEXT, one() + two()), (\"pub fn one() -> u8 { 1 }\", 3)) }",
    )
    .dependency("quoting = { path = 'quoting' }")
    .file(
        "quoting/Cargo.toml",
        "[package]\nname = 'quoting'\nedition = '2024'\n[lib]\nproc-macro = true",
    )
    .file(
        "quoting/src/lib.rs",
        "use proc_macro::TokenStream;
        #[proc_macro_attribute]
        pub fn quoted(_: TokenStream, item: TokenStream) -> TokenStream {
            format!(\"{item} const TEXT: &str = {:?};\", item.to_string()).parse().unwrap()
        }",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("a macro makes text of it");
    let report = project.report();
    assert_eq!(
        [1, 2].map(|line| report.hits("src/lib.rs", line)),
        [Some(0), Some(1)]
    );
}

#[test]
fn a_probe_that_fails_only_in_a_doctest_is_given_up() {
    let source = "/// ```
        /// #[repr(packed)] struct Header(u8, u32);
        /// assert!(fixture::is_large!(Header(0, 6).1));
        /// ```
        #[macro_export]
        macro_rules! is_large { ($n:expr) => { $n > 5 } }
        /// ```
        /// let _ = fixture::next!(1);
        /// ```
        #[macro_export]
        macro_rules! next { ($n:expr) => { $n + 1 } }";
    let project = Project::library(source);
    project
        .statecov(&["test"])
        .exits(0)
        .says("running the tests again");
    let hits = || [6, 11].map(|line| project.report().hits("src/lib.rs", line));
    assert_eq!(hits(), [Some(0), Some(1)]);
    project.statecov(&["test"]).exits(0).never_says("E0793");

    // An edit gives the macro its probes back. Without capture, rustdoc's errors are on stderr.
    project.edit("src/lib.rs", "$n > 5", "$n > 4");
    project
        .statecov(&["test", "--doc", "--", "--nocapture"])
        .exits(0)
        .says("running the tests again");
    assert_eq!(hits(), [Some(0), Some(1)]);

    // The user's own mistake costs no probe.
    project.edit(
        "src/lib.rs",
        "assert!(fixture::is_large!(Header(0, 6).1))",
        "fixture::next!(true)",
    );
    project.statecov(&["test"]).exits(101).says("cannot add");
    assert_eq!(hits(), [Some(0), Some(1)]);
}

#[test]
fn a_file_that_two_crates_share_has_one_set_of_probes() {
    // Only the library knows that the macro's first argument is no code.
    let project = Project::library(
        "#[macro_export] macro_rules! second { ($a:pat, $b:expr) => { $b } }
        mod shared;
        #[test] fn runs() { assert_eq!(shared::twice(1), 2) }",
    )
    .file(
        "src/main.rs",
        "#[macro_use] extern crate fixture;
        mod shared;
        fn main() {}
        #[test] fn runs() { assert_eq!(shared::twice(2), 4) }",
    )
    .file(
        "src/shared.rs",
        "pub fn twice(n: u8) -> u8 {\nsecond!(name(_),\nn * 2)\n}",
    );
    project.statecov(&["test", "--tests"]).exits(0);
    let report = project.report();
    assert_eq!(
        [1, 2, 3].map(|line| report.hits("src/shared.rs", line)),
        [Some(2); 3]
    );
    project
        .statecov(&["test", "--tests"])
        .exits(0)
        .never_says("Compiling");
}

#[test]
fn an_argument_that_is_quoted_and_always_evaluated_runs_with_its_call() {
    let source = r#"macro_rules! check { ($e:expr) => { match $e { Ok(it) => it, Err(_) => return Err(stringify!($e)) } } }
        macro_rules! maybe { ($on:expr, $e:expr) => { if $on { ($e, stringify!($e)) } else { (0, "") } } }
        pub fn parse(text: &str) -> Result<u8, &'static str> {
            let number = check!(
                text.parse::<u8>()
            );
            Ok(maybe!(number > 1,
                number.pow(2)
            ).0)
        }
        pub fn first(text: Option<&str>) -> Result<u8, &'static str> {
            Ok(check!({
                let Some(text) = text else { return Ok(0) };
                text.parse::<u8>()
            }))
        }
        #[test] fn leaves() { assert_eq!(first(None), Ok(0)); }
        #[test] fn parses() { assert_eq!((parse("1"), parse("x")), (Ok(0), Err("text.parse::<u8>()"))); }"#;
    let project = Project::library(source);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("src/lib.rs:5");
    // A block can have no probes there, so all of it counts as not run.
    assert_eq!(project.report().uncovered("src/lib.rs"), [8, 13, 14]);
}

#[test]
fn a_block_that_only_spells_a_value_counts_and_an_attribute_does_not() {
    let source = r#"macro_rules! functions { ($(fn $name:ident($x:ident) $body:block)*) => { $(pub const fn $name($x: u8) -> Pair $body)* } }
        macro_rules! plain { ($(#$attribute:tt)* $name:ident) => { $(#$attribute)* pub struct $name(pub u8, pub u8); } }
        macro_rules! bytes { ($length:expr) => { pub type Bytes = [u8; $length]; } }
        plain!(#[cfg_attr(all(), derive(Debug))] Pair);
        functions! {
            fn used(x) { Pair(x, 0) }
            fn unused(x) { Pair(0, x) }
        }
        #[test] fn uses() { const ONE: Pair = used(1); assert_eq!(used(1).0, ONE.0); }
        bytes!({ 1 + 1 });"#;
    let project = Project::library(source);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("src/lib.rs:4");
    let report = project.report();
    assert_eq!(report.hits("src/lib.rs", 6), Some(1));
    assert_eq!(report.uncovered("src/lib.rs"), [7]);
}

#[test]
fn a_guard_or_a_plain_value_that_a_macro_makes_a_way_is_a_goal() {
    let project = Project::library(
        "macro_rules! with_default { ($x:expr, $($arms:tt)*) => { match $x { $($arms)* _ => 0 } } } // x2
        macro_rules! or { ($first:expr, $other:expr) => { $first.or_else(|| $other) } } // x1
        macro_rules! when { ($on:expr, $($body:tt)*) => { if $on { $($body)* } } } // x1
        macro_rules! method { ($it:expr, $($call:tt)*) => { $it.$($call)* } }
        pub fn guarded(n: u8, on: bool) -> u8 { // x2
            with_default!(n, // x2
                1 if on => 5, // x1
            )
        }
        pub fn lazy(items: &[u8]) -> Option<u8> { // x1
            when!(items.len() > 5, // x1
                let _first = items[0]; // x0
            );
            or!(Some(method!(1_u8, // x1
                wrapping_add(1))),
                Some(items[7])) // x0
        }
        #[test] fn runs() { assert_eq!((guarded(1, true), guarded(2, true), lazy(&[])), (5, 0, Some(2))); }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    check_counts(&project, &["src/lib.rs"]);
    // The guard and the `if` have each gone one way.
    let report = project.report();
    assert_eq!(
        [report.total("branches"), report.total("mcdc")],
        [(2, 4), (0, 2)]
    );
}
