//! Cargo's arguments and settings keep their meaning, and the user's own build is left alone.

use statecov_tests::{Outcome, Project, Report};

fn workspace() -> Project {
    let manifest = |name: &str, rest: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n{rest}")
    };
    Project::empty()
        .file("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['base', 'top']")
        .file("base/Cargo.toml", manifest("base", "[features]\nextra = []"))
        .file("base/src/lib.rs", "pub fn one() -> u8 { 1 }\n#[cfg(feature = \"extra\")]\npub fn two() -> u8 { 2 }\n#[test]\nfn of_base() { one(); }")
        .file("top/Cargo.toml", manifest("top", "[dependencies]\nbase.path = '../base'"))
        .file("top/src/lib.rs", "pub fn three() -> u8 { base::one() + 2 }\n#[test]\nfn of_top() { three(); }")
}

fn paths(report: &Report) -> Vec<&str> {
    report.0["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

#[test]
fn cargos_arguments_pass_through() {
    let project = workspace();
    let (base, top) = ("base/src/lib.rs", "top/src/lib.rs");
    project.cargo(&["test", "--lib", "--no-run"]).exits(0);
    let lockfile = project.read("Cargo.lock");

    project
        .statecov(&["--lib", "--locked"])
        .exits(0)
        .says("cargo statecov init");
    assert_eq!(
        (
            project.report().hits(base, 1),
            project.report().hits(base, 3)
        ),
        (Some(2), None)
    );
    project
        .statecov(&["test", "--lib", "--mcdc", "of_top"])
        .exits(0)
        .never_says("Compiling")
        .never_says("of_base");
    assert_eq!(project.report().hits(base, 1), Some(1));
    project
        .statecov(&["report", "-p", "top", "--release", "--locked"])
        .exits(0);
    assert_eq!(paths(&project.report()), [top]);
    project
        .statecov(&["report", "--ignore-filename-regex", "/top/"])
        .exits(0);
    assert_eq!(paths(&project.report()), [base]);
    project.write("top/statecov.toml", "fail-under.lines = 100");
    project
        .statecov(&["--lib", "--workspace", "--exclude-from-test", "top"])
        .exits(1)
        .says("of package `top`");
    assert_eq!(project.report().uncovered(top), [1]);
    project.write("top/statecov.toml", "");

    project
        .statecov(&["--lib", "-pbase", "--features", "extra", "--release"])
        .exits(0)
        .never_says("of_top");
    assert_eq!(
        (paths(&project.report()), project.report().uncovered(base)),
        (vec![base], vec![3])
    );
    project
        .statecov(&["--workspace", "--exclude", "base", "test", "--lib"])
        .exits(0)
        .never_says("of_base");
    assert_eq!(paths(&project.report()), [top]);
    let mut from_outside = project.statecov_command(&[
        "--lib",
        "--manifest-path",
        "../Cargo.toml",
        "--target-dir",
        "out",
    ]);
    Outcome::of(from_outside.current_dir(project.path("top"))).exits(0);
    assert!(project.path("top/out/statecov/lcov.info").exists());

    assert_eq!(project.read("Cargo.lock"), lockfile);
    project
        .cargo(&["test", "--lib", "--no-run"])
        .exits(0)
        .never_says("Compiling");

    project.edit(top, "+ 2", "+ \"2\"");
    let diagnostic = |outcome: Outcome| {
        let lines = outcome
            .stderr
            .lines()
            .skip_while(|line| !line.starts_with("error["));
        lines
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let usual = diagnostic(
        project
            .cargo(&["test", "--lib"])
            .exits(101)
            .says("error[E0277]"),
    );
    assert_eq!(diagnostic(project.statecov(&["--lib"]).exits(101)), usual);
    assert!(
        !project.path("target/statecov/lcov.info").exists(),
        "a report of an earlier run is left"
    );
}
