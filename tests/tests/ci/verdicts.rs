//! Only a test that its harness says has passed meets a requirement, with the threads that it started.

use statecov_tests::{Outcome, Project};

/// A dial with this documentation. Each state is a requirement of the same name.
fn dial(docs: &str) -> Project {
    let source = format!(
        "{docs}
        #[derive(Clone, Copy)] pub enum At {{ Off, A, B, C, D }}
        pub struct Dial(At);
        impl Dial {{ fn set(&mut self, to: At) {{ self.0 = to; }} }}
        pub fn turn(to: At) {{ Dial(At::Off).set(to) }}
        pub fn in_worker(work: impl FnOnce() + Send + 'static) {{
            std::thread::Builder::new().name(\"worker\".into()).spawn(work).unwrap().join().unwrap()
        }}"
    );
    let config = "requirements = \"req.csv\"\n[[machine]]\ntype = \"Dial\"\nstate = \"self.0\"\n";
    Project::library(&source)
        .file("statecov.toml", config)
        .file("req.csv", "id,states\nA,A\nB,B\nC,C\nD,D\n")
}

/// The requirements that are met, each with the tests that reached its state.
#[track_caller]
fn met(project: &Project) -> Vec<String> {
    let report = project.report();
    let mut met = Vec::new();
    for requirement in report.0["requirements"].as_array().unwrap() {
        let id = requirement["id"].as_str().unwrap();
        if requirement["status"] == "full" {
            let tests = &requirement["goals"][0]["tests"];
            met.push(format!("{id} {}", tests[0].as_str().unwrap()));
        }
    }
    met
}

const WORKERS: &str = "use fixture::*;
    #[test] fn a_long_name_that_passes() { in_worker(|| in_worker(|| turn(At::A))) }
    #[test] fn a_long_name_that_fails() { in_worker(|| turn(At::B)); panic!() }
    #[test] fn worker() { print!(\"noise\"); std::thread::spawn(|| turn(At::C)).join().unwrap() }";

#[test]
fn a_thread_shares_the_verdict_of_the_test_that_started_it() {
    let project = dial("").file("tests/it.rs", WORKERS);
    let expected = ["A a_long_name_that_passes", "C worker"];
    for flags in [
        "--test-threads=3",
        "--test-threads=1 --nocapture",
        "--format=terse",
        "--show-output",
    ] {
        let mut arguments = vec!["test", "--test", "it", "--"];
        arguments.extend(flags.split(' '));
        project.statecov(&arguments).exits(101).never_says("\u{1e}");
        assert_eq!(met(&project), expected, "{flags}");
    }

    let mut command = project.statecov_command(&["test", "--test", "it"]);
    Outcome::of(command.env("RUSTFLAGS", "-Ctarget-feature=+crt-static")).exits(101);
    assert_eq!(met(&project), expected, "linked statically");
}

#[test]
fn a_pool_that_outlives_its_test_does_not_lend_that_tests_verdict() {
    let tests = "use fixture::*; use std::sync::{LazyLock, mpsc::*};
        static POOL: LazyLock<SyncSender<Option<At>>> = LazyLock::new(|| {
            let (sender, jobs) = sync_channel(0);
            std::thread::spawn(|| jobs.into_iter().flatten().for_each(turn));
            sender
        });
        fn ask(to: At) { POOL.send(Some(to)).unwrap(); POOL.send(None).unwrap() }
        #[test] fn first() { ask(At::A) }
        #[test] fn second() { ask(At::B); panic!() }";
    let project = dial("").file("tests/it.rs", tests);
    project
        .statecov(&["test", "--test", "it", "--", "--test-threads=1"])
        .exits(101);
    assert_eq!(met(&project), ["A first"]);
}

#[test]
fn a_program_keeps_its_own_pthread_create() {
    let own = r#"use std::ffi::{c_char, c_void};
        use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        type P = *mut c_void;
        unsafe extern "C" { fn dlsym(handle: isize, name: *const c_char) -> extern "C" fn(P, P, P, P) -> i32; }
        static CALLED: AtomicBool = AtomicBool::new(false);
        #[unsafe(no_mangle)] extern "C" fn pthread_create(a: P, b: P, c: P, d: P) -> i32 {
            CALLED.store(true, Relaxed);
            unsafe { dlsym(-1, c"pthread_create".as_ptr())(a, b, c, d) }
        }
        pub fn was_called() -> bool { CALLED.load(Relaxed) }"#;
    let tests = "use fixture::*;
        #[test] fn passes() { turn(At::A); assert!(own::was_called()) }
        #[test] fn fails() { in_worker(|| turn(At::B)); panic!() }";
    let manifest = "[package]\nname = \"own\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
    let project = dial("")
        .file("tests/inside.rs", format!("mod own {{ {own} }} {tests}"))
        .file("tests/outside.rs", tests)
        .file("own/Cargo.toml", manifest)
        .file("own/src/lib.rs", own)
        .dependency("own = { path = \"own\" }");
    project.edit(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nexclude = [\"own\"]",
    );
    for test in ["inside", "outside"] {
        project
            .statecov(&["test", "--test", test, "--", "--format=terse"])
            .exits(101)
            .says("1 passed; 1 failed");
        assert!(
            !met(&project).iter().any(|it| it.starts_with('B')),
            "{test}"
        );
        project.statecov(&["test", "--test", test]).exits(101);
        assert_eq!(met(&project), ["A passes"], "{test}");
    }
}

#[test]
fn tests_of_one_name_have_their_own_verdicts() {
    let test = |body: &str| format!("use fixture::*; #[test] fn same() {{ {body} }}");
    let project = dial("")
        .file(
            "tests/aborts.rs",
            test("turn(At::A); std::process::abort()"),
        )
        .file("tests/exits.rs", test("turn(At::B); std::process::exit(0)"))
        .file("tests/fails.rs", test("turn(At::C); panic!()"))
        .file("tests/passes.rs", test("turn(At::D)"));
    project
        .statecov(&["test", "--tests", "--no-fail-fast"])
        .exits(101);
    assert_eq!(met(&project), ["D passes::same"]);
    project.statecov(&["test", "--test", "exits"]).exits(0);
    assert_eq!(met(&project), [""; 0]);
}

#[test]
fn each_doctest_has_its_own_name_and_verdict() {
    let project = dial(
        "//! ```
        //! fixture::in_worker(|| fixture::turn(fixture::At::A));
        //! ```
        //! ```
        //! fixture::turn(fixture::At::B); panic!();
        //! ```
        //! ```standalone_crate
        //! fixture::turn(fixture::At::C);
        //! ```
        //! ```standalone_crate
        //! fn main() { fixture::turn(fixture::At::D); panic!(); }
        //! ```",
    );
    project.statecov(&["test", "--doc"]).exits(101);
    assert_eq!(
        met(&project),
        ["A src/lib.rs - (line 1)", "C src/lib.rs - (line 7)"]
    );
}

#[test]
fn a_program_that_a_test_starts_is_no_failed_test() {
    let tests = r#"#[test] fn starts() { std::process::Command::new(env!("CARGO_BIN_EXE_tool")).output().unwrap(); }
        #[test] fn fails() { panic!() }"#;
    let project = Project::library("")
        .file("src/bin/tool.rs", "fn main() { println!() }")
        .file("tests/all.rs", tests);
    let outcome = project.statecov(&["test", "--test", "all"]).exits(101);
    outcome.says("the run has 1 failed test");
}
