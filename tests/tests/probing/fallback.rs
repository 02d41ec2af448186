use statecov_tests::{Project, Report};

fn unmeasured(report: &Report) -> Vec<(u64, String)> {
    let entries = report.0["unmeasured"].as_array().unwrap().iter();
    entries
        .map(|entry| {
            (
                entry["line"].as_u64().unwrap(),
                entry["reason"].as_str().unwrap().to_owned(),
            )
        })
        .collect()
}

#[test]
fn only_the_probe_that_does_not_compile_is_given_up() {
    let project = Project::library(
        "pub fn both(a: &bool, b: &bool, n: u8) -> u8 {
            if a & b { return 1 }
            if n > 3 { 2 } else { 3 }
        }
        #[test] fn runs() { assert_eq!(both(&true, &false, 4), 2) }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    let [(2, reason)] = &unmeasured(&report)[..] else {
        panic!("{}", report.0["unmeasured"])
    };
    assert!(
        reason.starts_with("the probe for a decision does not compile"),
        "{reason}"
    );
    assert_eq!(
        [
            report.total("lines"),
            report.total("branches"),
            report.total("relational")
        ],
        [(3, 3), (1, 4), (2, 5)]
    );
}

#[test]
fn a_macro_that_fails_to_expand_costs_only_the_probes_that_it_was_given() {
    let project = Project::library(
        "macro_rules! taking { ($($p:tt)*) => { pub fn taken($($p)*: wrap) {} } }
        macro_rules! run { ($($t:tt)*) => { $($t)* } }
        macro_rules! bind { ($v:ident, $($p:tt)*) => { let $($p)* = $v; } }
        pub struct wrap(u8);
        taking!(wrap(_n));
        #[strict::plain] pub fn one() -> u8 { 1 }
        pub fn unrelated(n: u8) -> u8 {
            if n > one() { taken(wrap(n)) }
            run!(n + 1)
        }
        pub fn around(w: wrap) -> u8 {
            bind!(w, wrap(n));
            if n > 1 { n } else { 0 }
        }
        #[test] fn runs() { assert_eq!(unrelated(2) + around(wrap(2)), 5) }",
    )
    .dependency("strict = { path = 'strict' }")
    .file(
        "strict/Cargo.toml",
        "[package]\nname = 'strict'\nedition = '2024'\n[lib]\nproc-macro = true",
    )
    .file(
        "strict/src/lib.rs",
        "use proc_macro::TokenStream;
        #[proc_macro_attribute]
        pub fn plain(_: TokenStream, item: TokenStream) -> TokenStream {
            assert!(!item.to_string().contains(';'));
            item
        }",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    let mut lines = Vec::from_iter(unmeasured(&report).into_iter().map(|(line, _)| line));
    lines.dedup();
    assert_eq!(lines, [5, 6, 12], "{}", report.0["unmeasured"]);
    assert_eq!(report.total("branches"), (2, 4));
}

#[test]
fn the_users_own_error_reads_as_it_does_without_probes() {
    let project =
        Project::library("pub fn wrong(n: u8) -> u8 { if n > 1 && n < 5 { true } else { 0 } }");
    let error = |text: String| {
        text[text.find("error[").unwrap()..text.find("error: could not").unwrap()].to_owned()
    };
    let plain = project.cargo(&["test", "--lib"]).exits(101).stderr;
    assert_eq!(
        error(project.statecov(&["test", "--lib"]).exits(101).stderr),
        error(plain)
    );
}

#[test]
fn a_crate_with_its_own_panic_handler_is_built_plain_and_listed() {
    let project = Project::library("#![no_std]\n#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }\npub fn one() -> u8 { 1 }")
        .dependency("[lib]\ntest = false\ndoctest = false")
        .file("tests/empty.rs", "#[test] fn runs() {}");
    project
        .statecov(&["test"])
        .exits(0)
        .says("its own `panic_handler`");
    assert_eq!(project.report().total("functions"), (0, 2));
}

/// `sum` has probes, `base` has the handler, and the program uses both.
#[test]
#[cfg(target_os = "linux")]
fn a_program_with_its_own_panic_handler_gets_its_libraries_without_probes() {
    let package = |name: &str, rest: &str| {
        format!(
            "[package]\nname = '{name}'\nversion = '0.{}.0'\nedition = '2024'\n{rest}",
            name.len()
        )
    };
    let program = r#"#![no_std] #![no_main]
        #[link(name = "c")] unsafe extern "C" {}
        #[unsafe(no_mangle)] extern "C" fn rust_eh_personality() {}
        #[unsafe(no_mangle)] extern "C" fn main() -> i32 { base::six() + sum::add(0, 1) }"#;
    let sum = r#"#![no_std]
        const _: () = assert!(env!("CARGO_PKG_VERSION").as_bytes()[2] == b'3' && env!("FROM_SCRIPT").len() == 2);
        pub fn add(a: i32, b: i32) -> i32 { a.wrapping_add(b) }"#;
    let base = "#![no_std]
        #[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }
        pub fn six() -> i32 { sum::add(2, 4) }";
    let test = r#"#[test] fn runs() {
        let status = std::process::Command::new(env!("CARGO_BIN_EXE_small")).status().unwrap();
        assert_eq!(status.code(), Some(sum::add(3, 4)));
    }"#;
    let root = "[workspace]\n[[bin]]\nname = 'small'\npath = 'src/main.rs'\ntest = false\n\
        [dependencies]\nsum.path = 'sum'\nbase.path = 'base'\n[profile.dev]\npanic = 'abort'\nopt-level = 1";
    let project = Project::empty()
        .file("Cargo.toml", package("small", root))
        .file("src/main.rs", program)
        .file("tests/run.rs", test)
        .file("sum/Cargo.toml", package("sum", ""))
        .file(
            "sum/build.rs",
            r#"fn main() { println!("cargo::rustc-env=FROM_SCRIPT=ok") }"#,
        )
        .file("sum/src/lib.rs", sum)
        .file(
            "base/Cargo.toml",
            package("base", "[dependencies]\nsum.path = '../sum'"),
        )
        .file("base/src/lib.rs", base);
    project.cargo(&["test"]).exits(0);
    project
        .statecov(&["test"])
        .exits(0)
        .says("its own `panic_handler`");
    // Of the five functions, only the test's own call of `add` is seen.
    assert_eq!(project.report().total("functions"), (1, 5));
    let left_out = [
        "test",
        "--exclude-from-report",
        "base",
        "--exclude-from-report",
        "small",
    ];
    project.statecov(&left_out).exits(0);
    assert_eq!(project.report().total("functions"), (1, 1));
}
