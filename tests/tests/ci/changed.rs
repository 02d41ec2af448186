//! `--changed`, whose report must be that of a full run.

use statecov_tests::{Outcome, Project};

const LIB: &str = "src/lib.rs";

/// Runs the tests by their names, so that the first is the one to fill a `static`.
const IN_ORDER: [&str; 6] = [
    "test",
    "--lib",
    "--changed",
    "HEAD",
    "--",
    "--test-threads=1",
];

/// Each test runs its own method, and `wrong` takes an arrow that is not drawn.
const LAMP: &str = r#"const BRIGHTEST: u8 = 9;
pub enum Light { Off, On, Broken }
pub struct Lamp { light: Light, level: u8 }
impl Lamp {
    pub fn dim(&mut self, by: u8) {
        self.level -= by;
    }
    pub fn press(&mut self) {
        if self.level > 0 {
            self.light = Light::On;
        }
    }
    pub fn hit(&mut self) {
        self.light = Light::Broken;
    }
}
/// ```
/// fixture::lamp().dim(2);
/// ```
pub fn lamp() -> Lamp { Lamp { light: Light::Off, level: BRIGHTEST } }
#[test] fn dims() { let mut it = lamp(); it.dim(1); assert_eq!(it.level, 8); }
#[test] fn lights() { lamp().press() }
#[test] fn lights_twice() { let mut it = lamp(); it.press(); it.press() }
#[test] fn wrong() { lamp().hit() }
"#;

fn committed(project: Project) -> Project {
    let project = project.file(".gitignore", "target\nCargo.lock\n");
    project.git(&["init", "--quiet"]);
    project.git(&["add", "."]);
    project.git(&["commit", "--quiet", "--message", "Base"]);
    project
}

fn lamp() -> Project {
    let keys = "[[machine]]\ntype = \"Lamp\"\nstate = \"self.light\"\nspec = \"lamp.mmd\"\n";
    let project = Project::library(LAMP)
        .file("statecov.toml", keys)
        .file(
            "lamp.mmd",
            "stateDiagram-v2\n[*] --> Off\nOff --> On : press\nBroken\n",
        )
        .file("levels.txt", "1");
    committed(project)
}

/// Runs with `--changed`, and requires that these tests are carried over and that all else is as in a full run.
#[track_caller]
fn check(project: &Project, code: i32, carried: &[&str]) -> Outcome {
    let run = |flags: &[&str]| {
        let words = [&["test", "--no-fail-fast"], flags].concat();
        (project.statecov(&words).exits(code), project.report().0)
    };
    let (outcome, mut report) = run(&["--changed", "HEAD"]);
    let listed = report.as_object_mut().unwrap().remove("carried_over");
    assert_eq!(
        listed.unwrap_or(serde_json::json!([])),
        serde_json::json!(carried)
    );
    let page = project.read("target/statecov/html/left-out.html");
    assert!(carried.iter().all(|test| page.contains(test)));
    let ledger = std::fs::read(project.path("target/statecov/ledger")).unwrap();
    assert_eq!(report, run(&[]).1);
    project.write("target/statecov/ledger", ledger);
    let never_ran = |outcome: Outcome, test| outcome.never_says(&format!("test {test} ..."));
    carried.iter().fold(outcome, never_ran)
}

#[test]
fn tests_that_ran_no_changed_function_are_carried_over_with_their_violations() {
    let project = lamp();
    check(&project, 3, &[]).says("no earlier run is recorded");

    project.edit(
        LIB,
        "self.level -= by;",
        "let step = by;\n\nself.level -= step;",
    );
    check(&project, 3, &["lights", "lights_twice", "wrong"])
        .says("Carried over from an earlier run: 3 of 5 tests")
        .says(&format!("{LIB}:{}", project.line(LIB, "= Light::Broken")));

    // What only the tests that run again had covered is gone.
    project.git(&["commit", "--quiet", "--all", "--message", "Step"]);
    project.edit(LIB, "self.level > 0", "self.level > 99");
    check(&project, 3, &["dims", "wrong"]);
    assert_eq!(project.report().machine("Lamp").transitions().len(), 1);

    // An edit that is taken back is no change from the base, but is one from the last run.
    project.edit(LIB, "self.level > 99", "self.level > 0");
    project.edit(LIB, "lamp().hit()", "drop(lamp())");
    check(&project, 0, &["dims"]);
}

#[test]
fn a_failed_test_is_never_carried_over() {
    let project = lamp();
    project.statecov(&["test"]).exits(3);
    project.edit(LIB, "self.level -= by;", "self.level -= by + 1;");
    project.git(&["commit", "--quiet", "--all", "--message", "Break"]);
    for _ in 0..2 {
        check(&project, 101, &["lights", "lights_twice", "wrong"]).says("test dims ... FAILED");
    }
}

#[test]
fn in_doubt_every_test_runs() {
    let project = lamp();
    let changed = |flags: &[&str]| {
        let words = [&["test", "--lib", "--changed", "HEAD"], flags].concat();
        project.statecov(&words).exits(3)
    };
    changed(&[]);
    for (path, old, new, reason) in [
        (LIB, "u8 = 9", "u8 = 4 + 5", "outside its functions' bodies"),
        (
            LIB,
            "#[test] fn dims",
            "#[test] fn new() {} #[test] fn dims",
            "outside its functions' bodies",
        ),
        ("levels.txt", "1", "2", "levels.txt has changed"),
        (
            "Cargo.toml",
            "[package]",
            "[package]\npublish = false",
            "Cargo.toml has changed",
        ),
    ] {
        project.edit(path, old, new);
        project.git(&["commit", "--quiet", "--all", "--message", "Edit"]);
        changed(&[]).says(reason).says("test lights ...");
    }
    changed(&[]).says("running 0 tests");
    changed(&["wrong"]).says("the tests are filtered");
    changed(&[]).says("in the last run, the tests are filtered");
    changed(&["--include-assertions"]).says("one of its settings has changed");
    project
        .statecov(&["test", "--changed", "nowhere"])
        .exits(2)
        .says("`nowhere` must share history");
}

#[test]
fn a_test_runs_again_if_it_used_what_another_computed() {
    let source = r#"static LIMIT: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
fn compute() -> u8 { 5 }
pub fn limit() -> u8 { *LIMIT.get_or_init(compute) }
pub fn other() {}
#[test] fn a_first() { limit(); }
#[test] fn b_second() { assert_eq!(limit(), 5) }
#[test] fn c_apart() { other() }
"#;
    let project = committed(Project::library(source));
    let words = [
        "test",
        "--lib",
        "--changed",
        "HEAD",
        "--",
        "--test-threads",
        "1",
    ];
    project.statecov(&words).exits(0);
    project.edit(LIB, "{ 5 }", "{ 6 }");
    project
        .statecov(&words)
        .exits(101)
        .says("test b_second ... FAILED")
        .never_says("test c_apart");
}

#[test]
fn code_that_no_probe_saw_run_is_not_taken_for_unused() {
    let source = r#"#[derive(Clone, Copy)] pub enum Light { Off, On }
pub struct Lamp { light: Light }
impl Lamp {
    fn light(&self) -> Light { self.light }
    pub fn press(&mut self) { self.light = Light::On; }
}
#[cfg(test)] fn lamp() -> Lamp { Lamp { light: Light::Off } }
#[test] fn lights() { lamp().press(); assert!(std::env::var("DARK").is_err()) }
"#;
    let keys = "[[machine]]\ntype = \"Lamp\"\nstate = \"self.light()\"\n";
    let project = committed(Project::library(source).file("statecov.toml", keys));
    check(&project, 0, &[]);
    project.edit(LIB, "{ self.light }", "{ let light = self.light; light }");
    check(&project, 0, &[]).says("Carrying 0 tests");
    let mut command = project.statecov_command(&["test", "--changed", "HEAD"]);
    Outcome::of(command.env("DARK", "1"))
        .exits(101)
        .says("the variable DARK has changed");
    project.statecov(&["test"]).exits(0);
    project.edit(LIB, "light: Light::Off }", "light: Light::On }");
    check(&project, 0, &[]).says("no probe tells which tests depend on it");
}

#[test]
fn source_that_git_does_not_see_is_not_taken_for_unchanged() {
    let source = "mod made;\n#[test] fn is_one() { assert_eq!(made::LIMIT, 1) }\n";
    let project = Project::library(source)
        .file("src/made.rs", "pub const LIMIT: u8 = 1;")
        .file("src/.gitignore", "made.rs\n");
    let (project, words) = (committed(project), ["test", "--lib", "--changed", "HEAD"]);
    project.statecov(&words).exits(0);
    project.edit("src/made.rs", "1", "2");
    project
        .statecov(&words)
        .exits(101)
        .says("src/made.rs has changed");

    project.git(&["rm", "--quiet", "--cached", "Cargo.toml"]);
    project.git(&["commit", "--quiet", "--message", "Forget"]);
    project
        .statecov(&words)
        .exits(2)
        .says("commit the workspace");
}

#[test]
fn a_test_runs_again_if_it_depends_on_a_body_that_it_never_ran() {
    const LAZY: &str = "static LIMIT: std::sync::LazyLock<u8> = std::sync::LazyLock::new(compute);
        fn compute() -> u8 { 5_u8 }
        #[test] fn a_first() { assert!(*LIMIT > 0) }";
    let project = committed(Project::library(""));
    for (shared, user) in [
        (
            LAZY,
            "use LIMIT as MOST; #[test] fn b_user() { assert_eq!(*MOST, 5) }",
        ),
        (
            LAZY,
            r#"#[test] fn b_user() { assert!(format!("{LIMIT:?}").contains('5')) }"#,
        ),
        (
            LAZY,
            "#[cfg(test)] fn most() -> u8 { *LIMIT } #[test] fn b_user() { assert_eq!(most(), 5) }",
        ),
        (
            r#"static INIT: std::sync::Once = std::sync::Once::new();
            fn compute() -> u8 { 5_u8 }
            pub fn set_up() { INIT.call_once(|| unsafe { std::env::set_var("MOST", compute().to_string()) }) }
            #[test] fn a_first() { set_up() }"#,
            r#"#[test] fn b_user() { set_up(); assert_eq!(std::env::var("MOST").unwrap(), "5") }"#,
        ),
        (
            "pub fn code() -> u8 { 5_u8 } #[test] #[ignore] fn child() { std::process::exit(code().into()) }",
            r#"#[test] fn b_user() {
                let mut own = std::process::Command::new(std::env::current_exe().unwrap());
                assert_eq!(own.arg("--ignored").output().unwrap().status.code(), Some(5))
            }"#,
        ),
        (
            "fn value() -> impl Sized { 5_u8 }",
            "fn size<T>(_: fn() -> T) -> usize { size_of::<T>() } #[test] fn b_user() { assert_eq!(size(value), 1) }",
        ),
        (
            "pub fn value() -> u8 { 5_u8 }",
            r#"const OWN: &str = "src/lib.rs"; #[test] fn b_user() { assert!(!std::fs::read_to_string(OWN).unwrap().contains(concat!("u", "16"))) }"#,
        ),
    ] {
        project.write(
            LIB,
            format!("{shared}\n{user}\npub fn other() {{}}\n#[test] fn c_apart() {{ other() }}"),
        );
        project.git(&["commit", "--quiet", "--all", "--message", "Case"]);
        project.statecov(&IN_ORDER).exits(0);
        project.edit(
            LIB,
            "5_u8",
            if shared.contains("impl") {
                "6_u16"
            } else {
                "6_u16 as u8"
            },
        );
        let outcome = project.statecov(&IN_ORDER).exits(101);
        outcome
            .says("test b_user ... FAILED")
            .never_says("test c_apart");
    }
}

#[test]
fn a_macro_hides_no_shared_static() {
    const COMPUTE: &str = "use std::sync::LazyLock; fn compute() -> u8 { 5_u8 }
        #[test] fn a_first() { assert!(*LIMIT > 0) }";
    let project = committed(Project::library(""));
    for source in [
        "static LIMIT: LazyLock<u8> = LazyLock::new(compute);
        macro_rules! case { ($name:ident, $check:expr) => { #[test] fn $name() { assert!($check) } } }
        case!(b_user, *LIMIT == 5);",
        "macro_rules! global { ($name:ident) => { static $name: LazyLock<u8> = LazyLock::new(compute); } }
        global!(LIMIT);
        #[test] fn b_user() { assert_eq!(*LIMIT, 5) }",
    ] {
        project.write(LIB, format!("{source}\n{COMPUTE}"));
        project.git(&["commit", "--quiet", "--all", "--message", "Case"]);
        project.statecov(&IN_ORDER).exits(0);
        project.edit(LIB, "5_u8", "6_u8");
        let outcome = project.statecov(&IN_ORDER).exits(101);
        outcome.says("test b_user ... FAILED");
    }
}

#[test]
fn a_thread_that_outlives_its_test_may_have_worked_for_any() {
    let source = "pub fn work() -> u8 { 1 }
        #[test] fn starts() {
            let (done, wait) = std::sync::mpsc::channel();
            let thread = std::thread::spawn(move || { done.send(work()).unwrap(); STAY });
            wait.recv().unwrap();
            JOIN
        }";
    let project = committed(Project::library(""));
    for (stay, join, said) in [
        (
            "loop { std::thread::park() }",
            "drop(thread)",
            "may have shared a thread",
        ),
        ("", "thread.join().unwrap()", "Carrying 1 test"),
    ] {
        project.write(LIB, source.replace("STAY", stay).replace("JOIN", join));
        project.git(&["commit", "--quiet", "--all", "--message", "Case"]);
        project.statecov(&["test", "--lib"]).exits(0);
        project
            .statecov(&["test", "--lib", "--changed", "HEAD"])
            .exits(0)
            .says(said);
    }
}
