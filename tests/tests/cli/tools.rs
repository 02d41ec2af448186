//! The ways in which cargo, rustc and nextest can be configured, or can fail.

use std::os::unix::fs::PermissionsExt;

use statecov_tests::{Outcome, Project};

const ONE: &str = "pub fn one() -> u8 { 1 }\n#[test] fn is_one() { assert_eq!(one(), 1); }\n";

fn door() -> Project {
    Project::copy_of("tests/fixtures/door")
}

fn with(project: &Project, variables: &[(&str, &str)], arguments: &[&str]) -> Outcome {
    Outcome::of(
        project
            .statecov_command(arguments)
            .envs(variables.iter().copied()),
    )
}

/// Adds a shell script, and gives its path.
fn script(project: &Project, name: &str, text: &str) -> String {
    project.write(name, format!("#!/bin/sh\n{text}\n"));
    std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    project.path(name).display().to_string()
}

#[test]
fn a_command_line_may_be_too_long_for_the_system() {
    let features =
        String::from_iter((0..5000).map(|it| format!("a-feature-with-a-long-name-{it} = []\n")));
    let project = Project::library(ONE).dependency(&format!("[features]\n{features}"));
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
}

#[test]
fn long_settings_outlive_a_clean() {
    let project = door();
    let reason = "x".repeat(200_000);
    let config = format!(
        "{}names = {{ 0 = '{reason}' }}\n",
        project.read("statecov.toml")
    );
    project.write("statecov.toml", config);
    let variables = project.statecov(&["show-env", "--sh"]).exits(0).stdout;
    project.statecov(&["clean"]).exits(0);
    Outcome::of(
        project
            .command("sh")
            .arg("-c")
            .arg(format!("{variables}cargo test --lib")),
    )
    .exits(0);
    project.statecov(&["report"]).exits(0);
    assert_eq!(project.report().total("lines"), (8, 10));
}

#[test]
fn a_name_makes_no_build_script() {
    let project = Project::library("pub fn one() -> u8 { 1 }\npub fn two() -> u8 { 2 }\n")
        .file("src/bin/build-script-tool.rs", "fn main() { fixture::two(); }")
        .file(
            "tests/build_script_output.rs",
            "#[test] fn runs() { fixture::one(); std::process::Command::new(env!(\"CARGO_BIN_EXE_build-script-tool\")).status().unwrap(); }",
        );
    project.statecov(&["test", "--tests"]).exits(0);
    assert_eq!(project.report().total("lines"), (3, 3));
}

#[test]
fn the_coming_layout_and_separate_metadata_change_no_total() {
    let project = Project::library(ONE)
        .dependency("[[example]]\nname = 'a-demo'\npath = 'demos/demo.rs'")
        .file("demos/demo.rs", "fn main() { fixture::one(); }");
    let switches = [
        ("RUSTC_BOOTSTRAP", "1"),
        ("__CARGO_TEST_CHANNEL_OVERRIDE_DO_NOT_USE_THIS", "nightly"),
        ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
        ("CARGO_UNSTABLE_NO_EMBED_METADATA", "true"),
    ];
    with(&project, &switches, &["test", "-v"])
        .exits(0)
        .says("embed-metadata=no");
    assert_eq!(project.report().total("lines"), (1, 1));
}

#[test]
fn the_gate_is_not_sanitized() {
    let project = Project::library(
        "pub const fn one() -> u8 { 1 }\n#[test] fn is_one() { assert_eq!(one(), 1); }\n",
    );
    let host = Outcome::of(project.command("rustc").arg("--print=host-tuple")).stdout;
    let variables = [
        ("RUSTC_BOOTSTRAP", "1"),
        ("RUSTFLAGS", "-Zsanitizer=address"),
        ("ASAN_OPTIONS", "detect_leaks=0"),
    ];
    with(
        &project,
        &variables,
        &["test", "--lib", "--target", host.trim()],
    )
    .exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
}

#[test]
fn config_on_the_command_line_or_in_an_included_file_is_honoured() {
    let project = Project::library(ONE)
        .file(".cargo/config.toml", "include = ['more.toml']")
        .file(".cargo/more.toml", "build.rustc-wrapper = './outer'");
    script(&project, "outer", "touch outer-ran; exec \"$@\"");
    script(&project, "inner", "touch inner-ran; exec \"$@\"");
    let given = [
        "--config=build.build-dir='elsewhere'",
        "--config=build.rustc-workspace-wrapper='./inner'",
    ];
    project
        .statecov(&["test", "--lib", given[0], given[1], "--", "is_one"])
        .exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
    assert!(project.path("inner-ran").exists() && project.path("outer-ran").exists());
}

#[test]
fn doctests_see_cfg_coverage_and_the_users_flags() {
    let source = "#[cfg(not(coverage))]\n/// ```\n/// fixture::plain();\n/// ```\npub fn plain() {}\n\
        #[cfg_attr(mine, doc = \"```\\nfixture::one();\\n```\")]\npub fn one() -> u8 { 1 }\n";
    let project =
        Project::library(source).file(".cargo/config.toml", "build.rustdocflags = ['--cfg=mine']");
    project.statecov(&["test", "--doc"]).exits(0);
    assert_eq!(project.report().total("lines"), (1, 1));
    project
        .statecov(&["test", "--doc", "--no-cfg-coverage"])
        .exits(0);
    assert_eq!(project.report().total("lines"), (2, 2));
}

#[test]
fn the_stack_size_of_the_config_stands() {
    let test = "#[test] fn has_it() { assert_eq!(std::env::var(\"RUST_MIN_STACK\").unwrap(), \"67108864\"); }";
    Project::library(test)
        .file(".cargo/config.toml", "env.RUST_MIN_STACK = '67108864'")
        .statecov(&["test", "--lib"])
        .exits(0);
}

#[test]
fn a_refused_command_leaves_the_last_run_and_a_failed_build_does_not() {
    let project = door();
    project.statecov(&["test", "--lib"]).exits(0);
    for (words, code) in [
        (&["test", "--target=wasm32-unknown-unknown"][..], 2),
        (&["test", "--lbi"], 2),
        (&["test", "--features=none"], 101),
        (&["test", "--include-ffi"], 2),
        (&["nextest", "--ignore-run-fail", "-P", "none"], 2),
        (&["nextest", "--ignore-run-fail", "-E", "tset(x)"], 2),
    ] {
        project.statecov(words).exits(code);
        assert_eq!(project.report().total("lines"), (8, 10), "{words:?}");
        project.statecov(&["report"]).exits(0);
    }
    project
        .statecov(&["test", "--lib", "--ignore-run-fail", "--", "--none"])
        .exits(101);
    project.write("src/lib.rs", "broken");
    project.statecov(&["test", "--lib"]).exits(101);
    project.statecov(&["report"]).exits(2);
}

#[test]
fn each_file_can_have_a_gate() {
    let project = Project::library(&format!("{ONE}pub mod half;\n"))
        .file("src/half.rs", "pub fn two() -> u8 { 2 }\n");
    project
        .statecov(&[
            "test",
            "--lib",
            "--fail-under-lines=50",
            "--fail-under-file-lines=50",
        ])
        .exits(1)
        .says("lines of src/half.rs: 0/1 (0.0%) misses the gate of 50% by 1")
        .never_says("lines of src/lib.rs")
        .says("TOTAL 2 1 50.00%");
    project
        .statecov(&["report", "--fail-under-file-lines=0"])
        .exits(0);
}

#[test]
fn the_flags_of_cargo_llvm_cov_work_or_name_what_is_nearest() {
    let project = Project::library(ONE);
    for words in [
        "--lib --no-cfg-coverage-nightly --hide-instantiations --coverage-target-only",
        "report --coverage-target-only --nextest-archive-file a -j 2 -Z x --hide-instantiations",
        "show-env --branch --remap-path-prefix --cmd",
        "show-env --nu",
        "show-env --xonsh",
        "clean -p fixture",
    ] {
        project.statecov(&Vec::from_iter(words.split(' '))).exits(0);
    }
    for flag in [
        "--dep-coverage=x",
        "--include-ffi",
        "--show-instantiations",
        "--coverage-host-only",
    ] {
        project
            .statecov(&["report", flag])
            .exits(2)
            .says("statecov has no")
            .says("help:");
    }
}

#[test]
fn an_old_compiler_gets_one_error() {
    let project = Project::library(ONE);
    let rustc = script(
        &project,
        "old",
        "rustc \"$@\" | sed -E 's/ 1[.][0-9]+[.]/ 1.84./'",
    );
    with(&project, &[("RUSTC", &rustc)], &["test"])
        .exits(2)
        .says("needs Rust 1.85 or later, and this project builds with 1.84")
        .never_says("Compiling");
}

#[test]
fn a_starved_compiler_is_no_verdict_on_the_code() {
    // Each fails only while there is a file `starved`, and only with probes.
    let is_starved = "case \"$*\" in *__statecov=*) [ -e starved ];; *) false;; esac";
    for (failure, code, said) in [
        ("kill -9 $$", 101, "signal: 9"),
        ("exit 1", 2, "cannot be watched"),
    ] {
        let project = door().file("starved", "");
        let wrapper = script(
            &project,
            "wrapper",
            &format!("if {is_starved}; then {failure}; fi; exec \"$@\""),
        );
        let test = || {
            with(
                &project,
                &[("RUSTC_WRAPPER", &wrapper)],
                &["test", "--lib", "--", "--ignored", "locks"],
            )
        };
        test().exits(code).says(said);
        std::fs::remove_file(project.path("starved")).unwrap();
        test().exits(3);
    }
    let project = Project::library(ONE).file("starved", "");
    let wrapper = script(
        &project,
        "wrapper",
        &format!("if {is_starved}; then exit 1; fi; exec \"$@\""),
    );
    let test = || with(&project, &[("RUSTC_WRAPPER", &wrapper)], &["test", "--lib"]).exits(0);
    test().says("has no probes");
    std::fs::remove_file(project.path("starved")).unwrap();
    test();
    assert_eq!(project.report().total("lines"), (1, 1));
}

fn member(project: Project, name: &str, keys: &str, source: &str) -> Project {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{keys}");
    project
        .file(&format!("{name}/Cargo.toml"), manifest)
        .file(&format!("{name}/src/lib.rs"), source)
        .dependency(&format!("{name} = {{ path = '{name}' }}"))
}

#[test]
fn two_dylibs_share_the_runtime() {
    let mut project = Project::library("#[test] fn calls() { left::one(); right::one(); }");
    for name in ["left", "right"] {
        project = member(
            project,
            name,
            "[lib]\ncrate-type = ['dylib']",
            "pub fn one() -> u8 { 1 }",
        );
    }
    project
        .statecov(&["test", "-p", "fixture", "--lib"])
        .exits(0);
    assert_eq!(project.report().total("lines"), (2, 2));
}

#[test]
fn a_package_that_was_once_excluded_gets_its_probes_back() {
    let project = member(
        Project::library("#[test] fn calls() { part::one(); }"),
        "part",
        "",
        "pub fn one() -> u8 { 1 }",
    );
    for excluded in [
        &[][..],
        &["--exclude=part"],
        &[],
        &["--exclude-from-report=part"],
        &[],
    ] {
        project
            .statecov(&[&["test", "--workspace", "--lib"], excluded].concat())
            .exits(0);
        let lines = u64::from(excluded.is_empty());
        assert_eq!(
            project.report().0["totals"]["lines"]["covered"]
                .as_u64()
                .unwrap_or(0),
            lines
        );
    }
}

#[test]
fn an_archive_runs_where_nothing_was_built() {
    let (builder, runner) = (door(), door());
    let archive = runner.path("tests.tar.zst").display().to_string();
    builder
        .statecov(&["nextest-archive", "--archive-file", &archive])
        .exits(0);
    drop(builder);
    runner
        .statecov(&[
            "nextest",
            "--archive-file",
            &archive,
            "--workspace-remap",
            ".",
        ])
        .exits(0)
        .never_says("Compiling");
    assert_eq!(runner.report().total("lines"), (8, 10));
    assert_eq!(runner.report().machine("Door").transitions().len(), 2);
}

#[test]
fn data_from_another_machine_is_reported_once() {
    let (project, board) = (door(), Project::empty());
    let built = project
        .statecov(&["test", "--lib", "--no-run"])
        .exits(0)
        .stderr;
    let program = built
        .lines()
        .find_map(|it| it.trim().strip_prefix("Executable "))
        .unwrap();
    let folder = board.root().display().to_string();
    project
        .statecov(&["report", "--data", &folder])
        .exits(2)
        .says("no data file");
    Outcome::of(
        board
            .command(project.path(program))
            .env("STATECOV_DATA", "."),
    )
    .exits(0);
    for _ in 0..2 {
        project.statecov(&["report", "--data", &folder]).exits(0);
        assert_eq!(
            project
                .report()
                .hits("src/door.rs", project.line("src/door.rs", "// answers")),
            Some(2)
        );
    }
}

#[test]
fn lcov_has_branches_only_where_its_rules_allow() {
    let source = "pub fn any(all: &[u8]) -> bool {\n    all.iter().any(|it| if *it > 1 { true } else { false })\n}\n\
        pub fn never() {}\n#[test] fn empty() { any(&[]); }";
    let project = Project::library(source);
    project.statecov(&["test", "--lib"]).exits(0);
    let lcov = project.read("target/statecov/lcov.info");
    assert!(
        lcov.contains("BRDA:4,0,0,-\nBRDA:4,0,1,-\nBRF:2\nBRH:0\nDA:1,1\nDA:2,1\nDA:4,0\n"),
        "{lcov}"
    );
}

#[test]
fn the_export_has_llvms_schema() {
    let project = door();
    let export = project
        .statecov(&["test", "--lib", "--llvm-json"])
        .exits(0)
        .json();
    assert_eq!(export["type"], "llvm.coverage.json.export");
    let data = &export["data"][0];
    assert_eq!(
        data["totals"]["lines"],
        serde_json::json!({ "count": 10, "covered": 8, "percent": 80.0 })
    );
    // `open` runs three times, and once lacks the key.
    assert_eq!(
        data["files"][0]["branches"][0].as_array().unwrap()[4..],
        [2, 1, 0, 0, 4]
    );
    let functions = data["functions"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(functions.iter().map(|it| &it["count"])),
        [3, 1, 0, 2]
    );
}

#[test]
fn annotations_keep_to_githubs_limit() {
    let project = door();
    let arrows =
        String::from_iter((0..12).map(|it| format!("Locked --> Closed : way number {it}\n")));
    project.write("door.mmd", project.read("door.mmd") + &arrows);
    let said = project
        .statecov(&["test", "--lib", "--github-annotations"])
        .exits(0)
        .says("5 more are in the report")
        .stdout;
    assert_eq!(said.matches("::warning").count(), 10);
}
