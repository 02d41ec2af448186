//! A total is the same whichever tests ran, and a line counts only if it started.

use statecov_tests::{Project, Report};

/// Each comparison's comment has its number of goals, by the table in docs/metrics.md.
const COMPARISONS: &str = r#"
pub struct P { pub id: u32, pub name: String }
pub type Level = std::os::raw::c_uchar;
impl PartialEq<P> for u32 { fn eq(&self, _: &P) -> bool { true } }
pub fn same(a: &P, b: &P) -> bool { a.id == b.id } // 5
pub fn small(n: u32) -> bool { n < 5 } // 5
pub fn sorted(a: &P, b: &P) -> bool { a.name < b.name } // 2
pub fn empty(level: Level) -> bool { level == 0 } // 4
pub fn any(all: &[f32], x: f32) -> bool { all.iter().any(|it| it < &x) } // 4
pub fn generic<T: Ord>(a: T, b: T) -> bool { a < b } // 2
pub fn mixed(n: u32, p: P) -> bool { n == p } // 2
pub const fn full(n: &u8) -> bool { *n > 254 } // 5
pub fn late() -> bool { let mut n = Default::default(); let zero = n == 0; n = 1u8; zero && n.is_power_of_two() } // 4
pub fn never(a: bool) -> u8 { if cfg!(any()) && a { 1 } else { 0 } }
pub fn always(a: bool) -> u8 { if !cfg!(any()) || a { 1 } else { 0 } }
pub fn literal(a: bool) -> u8 { if !(true) && a { 1 } else { 0 } }
#[test] fn base() { for n in 3..7 { small(n); } }
#[test] fn more() {
    let p = |id| P { id, name: String::new() };
    same(&p(1), &p(9)); sorted(&p(1), &p(9)); empty(0); any(&[1.0], 2.0); generic(1, 2); mixed(1, p(1));
    full(&1); late(); never(true); always(true); literal(true);
}
"#;

fn totals(report: &Report) -> [u64; 6] {
    let metrics = [
        "lines",
        "branches",
        "decisions",
        "conditions",
        "mcdc",
        "relational",
    ];
    metrics.map(|metric| report.total(metric).1)
}

#[test]
fn no_total_depends_on_which_tests_ran() {
    let project = Project::library(COMPARISONS);
    project
        .statecov(&["test", "--lib", "base"])
        .exits(0)
        .never_says("unused result");
    let few = project.report();
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(totals(&few), totals(&project.report()));

    assert_eq!(few.0["unmeasured"], serde_json::json!([]));
    let goals = COMPARISONS
        .lines()
        .filter_map(|line| line.split_once("// "));
    let goals: u64 = goals.map(|(_, goals)| goals.parse::<u64>().unwrap()).sum();
    assert_eq!(few.total("relational"), (5, goals));
    // Each `if` can go only one way.
    assert_eq!(few.total("branches"), (0, 3));
}

#[test]
fn a_statement_after_a_coercion_or_a_drop_that_panics_did_not_run() {
    let cases = [
        "let _text: &str = &CONFIG;\nabort();",
        "let config = &CONFIG; let _text: &str = config;\nabort();",
        "let _text = &CONFIG as &str;\nabort();",
        "let _texts = [\"\", &CONFIG];\nabort();",
        "let _ = Bomb;\nabort();",
        "let bomb = Bomb; let _ = move || { let _own = &bomb; };\nabort();",
        "let bomb = Bomb; let (_one, _) = (1, bomb);\nabort();",
        "let on = true; if on && Bomb.is_armed() {\nabort(); }",
    ];
    let mut source = "use std::{process::abort, sync::LazyLock};
        static CONFIG: LazyLock<String> = LazyLock::new(|| panic!());
        struct Bomb;
        impl Bomb { fn is_armed(&self) -> bool { true } }
        impl Drop for Bomb { fn drop(&mut self) { panic!() } }\n"
        .to_owned();
    for (at, case) in cases.iter().enumerate() {
        source += &format!(
            "pub fn f{at}() {{ {case} }}\n#[test] #[should_panic] fn t{at}() {{ f{at}() }}\n"
        );
    }
    let project = Project::library(&source);
    project.statecov(&["test", "--lib"]).exits(0);
    let aborts = (1..)
        .zip(source.lines())
        .filter(|(_, text)| text.starts_with("abort"));
    let aborts: Vec<u32> = aborts.map(|(line, _)| line).collect();
    assert_eq!(project.report().uncovered("src/lib.rs"), aborts);
}

#[test]
fn nested_states_are_in_the_total_before_the_first_step() {
    let source = "pub enum Flow { Slow, Fast }
        pub enum At { Shut, Open(Flow) }
        pub struct Tap(At);
        impl Tap { pub fn open(&mut self) { self.0 = At::Open(Flow::Slow); } }
        #[test] fn idles() {}
        #[test] fn opens() { Tap(At::Shut).open() }";
    let config = "[[machine]]\ntype = \"Tap\"\nstate = \"self.0\"\n";
    let project = Project::library(source).file("statecov.toml", config);
    for (test, reached) in [("idles", 0), ("opens", 2)] {
        project.statecov(&["test", "--lib", test]);
        assert_eq!(project.report().total("states"), (reached, 3));
    }
}

#[test]
fn a_bound_or_a_size_that_a_macro_is_given_is_no_statement() {
    let source =
        "macro_rules! bounded { ([$($bound:tt)*]) => { pub struct Bounded<$($bound)*>(pub I); } }
        macro_rules! sized { ($n:expr) => { #[derive(Clone)] pub struct Word([u8; $n]); } }
        bounded!([I: Clone + Send + Sync]);
        sized!(size_of::<usize>());
        pub fn one() -> u8 { 1 }
        #[test] fn runs() { one(); }";
    let project = Project::library(source);
    let outcome = project.statecov(&["test", "--lib"]).exits(0);
    outcome.never_says("Not measured");
    assert_eq!(project.report().total("lines"), (1, 1));
}

#[test]
fn a_way_past_the_last_statement_before_unreachable_is_no_goal() {
    let source = "pub fn find(all: &[u8]) -> u8 { for it in all { if *it == 1 { return 1; } } unreachable!() }
        pub fn sign(n: i8) -> i8 { if n > 0 { return 1; } else if n < 0 { return -1; } unreachable!() }
        #[test] fn runs() { find(&[0, 1]); sign(1); sign(-1); }";
    let project = Project::library(source);
    project.statecov(&["test", "--lib"]).exits(0);
    // Into the loop, both ways of its `if`, both of the first `if` in `sign`, and into the second.
    assert_eq!(project.report().total("branches"), (6, 6));
}

#[test]
fn what_a_mask_or_an_endless_range_rules_out_is_no_goal() {
    let project = Project::library(
        "const ACK: u8 = 1 << 4;
        pub fn flags(b: u8) -> [bool; 3] { [b & 0x80 != 0, b & ACK == ACK, b % 2 == 1] }
        pub fn root(n: u32) -> u32 { for i in 0.. { if i * i >= n { return i } } 0 }
        #[test] fn all() { for b in 0..=255 { flags(b); root(b.into()); } }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    // Each mask has true, false and 0, the remainder has -1 too, and the square all five.
    assert_eq!(
        [report.total("relational"), report.total("branches")],
        [(15, 15), (3, 3)]
    );
}

#[test]
fn a_target_that_no_test_builds_is_uncovered() {
    let targets = "[features]\nextra = []\n[lib]\ndoctest = false
        [[bin]]\nname = 'plain'\ntest = false
        [[bin]]\nname = 'foreign'\ntest = false
        [[bin]]\nname = 'optional'\ntest = false\nrequired-features = ['extra']";
    let project = Project::library("pub fn one() {}\n#[test] fn runs() { one() }")
        .dependency(targets)
        .file(
            "src/bin/plain.rs",
            "fn main() {\nfixture::one();\n}\n#[cfg(any())] fn never() {}",
        )
        .file(
            "src/bin/foreign.rs",
            "use board::halt;\nfn main() {\nhalt();\n}",
        )
        .file("src/bin/optional.rs", "fn main() {}");
    project
        .statecov(&["test", "--fail-under-lines", "100"])
        .exits(1)
        .says("program `foreign` does not build here")
        .never_says("unresolved import");
    let report = project.report();
    assert_eq!(report.uncovered("src/bin/plain.rs"), [1, 2]);
    assert_eq!(report.uncovered("src/bin/foreign.rs"), [2, 3]);
    assert_eq!(report.total("lines"), (1, 5));
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
}
