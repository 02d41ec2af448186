//! Which files get probes, and which are in the totals.

use statecov_tests::Project;

const SCRIPT: &str = r##"fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let write = |name: &str, text: &str| std::fs::write(format!("{out}/{name}"), text).unwrap();
    write("items.rs", &format!("impl Door {{ pub fn force(&mut self) {{ self.0 = 1 }} }}\n#[path = \"{out}/far.rs\"] pub mod far;"));
    write("far.rs", "impl super::Door { pub fn kick(&mut self) { self.0 = 2 } }\npub const FILE: &str = file!();");
    write("table.rs", "[1, 2]");
}"##;

#[test]
fn generated_code_makes_steps_and_is_in_no_total() {
    let source = r#"pub mod inner {
            pub struct Door(pub u8);
            impl Door { pub fn shut(&mut self) { self.0 = 0 } }
            include!(concat!(env!("OUT_DIR"), "/items.rs"));
        }
        #[test] fn runs() {
            let mut door = inner::Door(0);
            door.force();
            door.kick();
            door.shut();
            let table: &'static [u8] = &include!(concat!(env!("OUT_DIR"), "/table.rs"));
            assert_eq!(table, [1, 2]);
            assert_eq!(inner::far::FILE, concat!(env!("OUT_DIR"), "/far.rs"));
            let text = std::fs::read_to_string(inner::far::FILE).unwrap();
            assert!(text.contains("{ self.0 = 2 }"));
        }"#;
    let project = Project::library(source)
        .file("build.rs", SCRIPT)
        .file("door.mmd", "stateDiagram-v2\n[*] --> 0\n0 --> 1\n2 --> 0")
        .file("statecov.toml", "[[machine]]\nname = \"Door\"\ntype = \"inner::Door\"\nstate = \"self.0\"\nspec = \"door.mmd\"");
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("far.rs:1");
    let report = project.report();
    let transitions = ["0 -force-> 1 x1", "1 -kick-> 2 x1", "2 -shut-> 0 x1"];
    assert_eq!(report.machine("Door").transitions(), transitions);
    assert_eq!(report.total("functions"), (1, 1));

    project
        .statecov(&["test", "--lib", "--include-generated"])
        .exits(3);
    assert_eq!(project.report().total("functions"), (3, 3));
}

#[test]
fn a_module_that_the_crate_reads_by_a_path_from_a_macro_keeps_its_probes() {
    let source = r#"macro_rules! shown { ($name:ident as $text:ident) => {
            pub mod $name;
            pub const $text: &str = include_str!(concat!(stringify!($name), ".rs"),);
        } }
        shown!(one as ONE);
        pub mod two;
        macro_rules! pass { ($($token:tt)*) => { include_str!($($token)*) } }
        use std::include_str as read;
        #[test] fn reads() {
            assert_eq!(read!("two.rs"), "pub fn two() -> u8 { 2 }");
            assert_eq!(pass!("one.rs",), ONE);
            assert_eq!(ONE, "pub fn one() -> u8 { 1 }\npub fn unused() {}");
            assert_eq!(include_str!(concat!("../", file!())), std::fs::read_to_string(file!()).unwrap());
            assert_eq!(include_str!(concat!("../data/", "word")), "word");
            assert_eq!(one::one() + two::two(), 3);
        }"#;
    let project = Project::library(source)
        .file("src/one.rs", "pub fn one() -> u8 { 1 }\npub fn unused() {}")
        .file("src/two.rs", "pub fn two() -> u8 { 2 }")
        .file("data/word", "word");
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(report.hits("src/one.rs", 1), Some(1));
    assert_eq!(report.uncovered("src/one.rs"), [2]);
    assert_eq!(report.hits("src/two.rs", 1), Some(1));

    // Here the probed text does not even compile.
    let project = Project::library(
        r#"pub mod two;
        pub const TWO: &[u8; 24] = include_bytes!(concat!("two", ".rs"));
        #[test] fn reads() { assert_eq!((two::two(), TWO), (2, b"pub fn two() -> u8 { 2 }")); }"#,
    )
    .file("src/two.rs", "pub fn two() -> u8 { 2 }");
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().hits("src/two.rs", 1), Some(1));
}

#[test]
fn a_module_that_an_exported_macro_reads_as_text_is_as_it_was_written() {
    let source = r#"pub mod shown;
        pub mod other;
        #[macro_export] macro_rules! text { ($path:literal) => { include_str!($path) } }
        pub enum Light { On }
        #[test] fn reads() {
            assert_eq!(text!("lib.rs"), std::fs::read_to_string("src/lib.rs").unwrap());
            assert_eq!(text!("shown.rs"), "pub fn one() -> u8 { 1 }");
            assert_eq!(shown::one() + other::two(), 3);
        }"#;
    let project = Project::library(source)
        .file("src/shown.rs", "pub fn one() -> u8 { 1 }")
        .file("src/other.rs", "pub fn two() -> u8 { 2 }");
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("a macro makes text of the whole file");
    let report = project.report();
    assert_eq!(report.uncovered("src/shown.rs"), [1]);
    assert_eq!(report.hits("src/other.rs", 1), Some(1));
}

#[test]
fn included_files_of_the_workspace_are_in_the_totals() {
    let source = r#"include!(concat!(env!("CARGO_MANIFEST_DIR"), "/parts/items.rs"));
        pub fn sign(n: i8) -> i8 { include!("../parts/sign.in") }
        pub const fn half(n: u8) -> u8 { include!("../parts/half.rs") }
        pub const SUM: u8 = include!("../parts/sum.rs");
        #[test] fn runs() {
            assert_eq!((used(), sign(5), half(SUM)), (1, 1, 1));
            assert_eq!(include_str!("../parts/sign.in").lines().next(), Some("if n > 0 {"));
            assert!(!stringify!(include!(concat!(env!("CARGO_MANIFEST_DIR"), "/parts/items.rs"))).contains("mirror"));
        }"#;
    let project = Project::library(source)
        .file(
            "parts/items.rs",
            "pub fn used() -> u8 { 1 }\npub fn unused() {}",
        )
        .file("parts/sign.in", "if n > 0 {\n1\n} else {\n-1\n}")
        .file("parts/half.rs", "n / 2")
        .file("parts/sum.rs", "1 + 1");
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(report.uncovered("parts/items.rs"), [2]);
    assert_eq!(report.uncovered("parts/sign.in"), [4]);
    assert_eq!(report.hits("parts/half.rs", 1), Some(1));
    assert_eq!(report.total("lines"), (6, 8));
    assert_eq!(report.0["unmeasured"], serde_json::json!([]));
}

#[test]
fn a_file_that_can_have_no_probes_is_uncovered_and_listed() {
    let source = r#"pub mod odd;
        macro_rules! part { ($name:literal) => { include!(concat!(env!("CARGO_MANIFEST_DIR"), $name)); } }
        part!("/part.rs");
        #[test] fn runs() {}"#;
    // rustc reads a trait object without `dyn` before it refuses it, and syn does not.
    let odd =
        "#[cfg(any())] type Old = Box<Fn(u8)>;\n// no code\npub fn f() {\n    drop(1u8..2);\n}";
    let project = Project::library(source)
        .file("src/odd.rs", odd)
        .file("part.rs", "pub fn g() {\n}");
    let run = project.statecov(&["test", "--lib", "--fail-under-lines=100"]);
    run.exits(1)
        .says("could not be parsed")
        .says("absolute path");
    assert_eq!(project.report().uncovered("src/odd.rs"), [1, 3, 4]);
    assert_eq!(project.report().uncovered("part.rs"), [1]);
}

#[test]
fn the_paths_of_tests_and_examples_are_left_out_unless_asked_for() {
    let package = |name: &str| {
        format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n[lib]\ndoctest = false\n")
    };
    // The workspace itself lies under tests/, which does not count.
    let project = Project::empty()
        .file(
            "tests/Cargo.toml",
            package("top") + "[workspace]\nmembers = [\"examples/demo\"]",
        )
        .file(
            "tests/src/lib.rs",
            "pub mod io_tests;\npub fn f() {}\n#[test] fn runs() { f() }",
        )
        .file("tests/src/io_tests.rs", "pub fn helper() {}")
        .file("tests/examples/demo/Cargo.toml", package("demo"))
        .file("tests/examples/demo/src/lib.rs", "pub fn demo() {}");
    let functions = |words: &[&str]| {
        let place = ["--manifest-path=tests/Cargo.toml", "--target-dir=target"];
        project.statecov(&[words, &place].concat()).exits(0);
        project.report().total("functions")
    };
    assert_eq!(
        functions(&["test", "--workspace", "--fail-under-lines=100"]),
        (1, 1)
    );
    assert_eq!(
        functions(&["report", "--no-default-ignore-filename-regex"]),
        (1, 3)
    );
    assert_eq!(
        functions(&["test", "--workspace", "--include-tests"]),
        (2, 4)
    );
    assert_eq!(functions(&["report"]), (2, 4));
}

#[test]
fn tarpaulins_markers_take_code_out() {
    let source = "pub fn used() {}
        #[cfg(not(tarpaulin_include))] pub fn a() {}
        #[cfg(not(tarpaulin))] pub fn b() {}
        #[cfg_attr(tarpaulin, skip)] pub mod debugging;
        #[test] fn runs() { used() }";
    let project = Project::library(source).file("src/debugging.rs", "pub fn c() {}");
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
}
