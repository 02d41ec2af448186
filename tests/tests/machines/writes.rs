//! Exit 0 means that every write was checked, and the program does not notice the checking.

use serde_json::json;
use statecov_tests::Project;

const DIAGRAM: &str = "stateDiagram-v2\n[*] --> Idle\nIdle --> Busy\nBusy --> Done\n";
const MACHINE: &str = "[[machine]]\ntype = 'M'\nstate = 'self.state'\nspec = 'm.mmd'\n";
const ITEMS: &str = "#[derive(Clone, Copy)] pub enum S { Idle, Busy, Done }\npub struct M { pub state: S }\nimpl M { pub fn start(&mut self) { self.state = S::Busy } }\n";

fn machine_with(source: &str) -> Project {
    Project::library(&format!("{ITEMS}{source}"))
        .file("statecov.toml", MACHINE)
        .file("m.mmd", DIAGRAM)
}

/// Adds a member of the workspace.
fn with_member(project: Project, name: &str, manifest: &str, source: &str) -> Project {
    let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{manifest}\n");
    project.write(
        "Cargo.toml",
        project
            .read("Cargo.toml")
            .replacen("members = [", &format!("members = ['{name}', "), 1),
    );
    if !project.read("Cargo.toml").contains("members") {
        project.edit(
            "Cargo.toml",
            "[workspace]",
            &format!("[workspace]\nmembers = ['{name}']"),
        );
    }
    project
        .file(&format!("{name}/Cargo.toml"), manifest)
        .file(&format!("{name}/src/lib.rs"), source)
}

#[test]
fn the_program_does_not_notice() {
    let project = Project::copy_of("tests/fixtures/unnoticed");
    project.cargo(&["test"]).exits(0);
    for profile in ["--profile=dev", "--release"] {
        project.statecov(&["test", profile]).exits(0);
        let report = project.report();
        let stays = report.machine("Door").0["stays"].as_array().unwrap();
        assert!(
            stays.contains(&json!({"state": "Shut", "event": "refresh", "count": 20_000})),
            "{stays:?}"
        );
        assert!(
            report
                .machine("Door")
                .transitions()
                .contains(&"Shut -a-> Open x1".to_owned())
        );
        for name in ["Guarded", "Counting", "Manual"] {
            assert_eq!(
                report.machine(name).transitions(),
                ["Shut -open-> Open x1"],
                "{name}"
            );
        }
    }
}

#[test]
fn unusual_routes_are_seen_write_by_write() {
    let project = Project::copy_of("tests/fixtures/routes");
    let source = project.read("src/lib.rs");
    let (mut names, mut machines) = (Vec::new(), String::new());
    for module in source.split("\nmod ").skip(1) {
        let name = module.split(' ').next().unwrap();
        let key = module
            .lines()
            .find_map(|it| it.trim().strip_prefix("//? "))
            .unwrap_or("self.state");
        machines += &format!("[[machine]]\nname = '{name}'\ntype = '{name}::M'\nstate = '{key}'\n");
        names.push(name);
    }
    project.write("statecov.toml", machines);
    project.statecov(&["test"]).exits(0);
    let report = project.report();
    for name in names {
        let states = |text: &String| {
            text.chars()
                .filter(|it| matches!(it, 'A'..='C' | '0'..='9'))
                .collect::<String>()
        };
        let found = report.machine(name).transitions();
        assert_eq!(
            Vec::from_iter(found.iter().map(states)),
            ["AB1", "BC1"],
            "{name}: {found:?}"
        );
    }
}

#[test]
fn the_summary_counts_the_places_that_write() {
    let project = machine_with(
        "pub fn finish(all: &mut [M]) { all.iter_mut().for_each(|it| it.state = S::Done) }
        #[cfg(any())] pub fn left_out(m: &mut M) { m.state = S::Done }
        #[test] fn starts() { let mut m = M { state: S::Done }; m.state = S::Idle; m.start() }",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("Its state is written at 2 places, of which 1 ran.");
    let expected = json!([{"path": "src/lib.rs", "line": 3, "ran": true}, {"path": "src/lib.rs", "line": 4, "ran": false}]);
    assert_eq!(project.report().machine("M").0["writes"], expected);
}

#[test]
fn a_write_outside_any_step_is_allowed_by_its_function() {
    let project = machine_with(
        "pub fn skip(m: &mut M) { m.state = S::Done }\n#[test] fn skips() { skip(&mut M { state: S::Idle }) }",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("`Idle -> Done` on `skip`");
    project.write(
        "statecov.toml",
        format!("{MACHINE}[[machine.allow]]\nfrom = '*'\nto = '*'\nevent = 'skip'\nreason = 'A short cut.'\n"),
    );
    project.statecov(&["report"]).exits(0);
}

#[test]
fn the_workspaces_other_crates_write_too() {
    let project =
        machine_with("pub fn bounce(m: &mut M) { below::both(&mut m.state, S::Done, S::Idle) }");
    let project = with_member(
        project.dependency("below = { path = 'below' }"),
        "below",
        "",
        "pub fn both<T>(place: &mut T, a: T, b: T) { *place = a; *place = b }",
    );
    let above = "use fixture::*;
        pub struct Other { pub state: S }
        pub fn skip(all: Vec<(M, Other)>) { for (mut m, mut other) in all { other.state = S::Busy; m.state = S::Done } }
        #[test] fn runs() { skip(vec![(M { state: S::Idle }, Other { state: S::Idle })]); bounce(&mut M { state: S::Idle }) }";
    let project = with_member(
        project,
        "above",
        "[dependencies]\nfixture = { path = '..' }",
        above,
    );
    project
        .statecov(&["test", "--workspace", "--lib"])
        .exits(3)
        .never_says("deprecated")
        .never_says("sampling");
    assert_eq!(
        project.report().machine("M").transitions(),
        [
            "Done -both-> Idle x1",
            "Idle -both-> Done x1",
            "Idle -skip-> Done x1"
        ]
    );
}

#[test]
fn a_write_that_a_procedural_macro_generates_is_no_pass() {
    let macros = r#"use proc_macro::TokenStream;
        #[proc_macro_derive(Jump)] pub fn derive(_: TokenStream) -> TokenStream { method(TokenStream::new()) }
        #[proc_macro] pub fn method(_: TokenStream) -> TokenStream { "impl M { pub fn jump(&mut self) { self.state = S::Done } }".parse().unwrap() }
        #[proc_macro] pub fn statement(name: TokenStream) -> TokenStream { format!("{name}.state = S::Done").parse().unwrap() }"#;
    let project = with_member(
        machine_with("").dependency("macros = { path = 'macros' }"),
        "macros",
        "[lib]\nproc-macro = true",
        macros,
    );
    let test = "#[test] fn jumps() { let mut m = M { state: S::Idle }; m.jump() }";
    for source in [
        ITEMS.replace("pub struct", "#[derive(macros::Jump)] pub struct"),
        format!("{ITEMS}macros::method!();"),
    ] {
        project.write("src/lib.rs", source + test);
        project
            .statecov(&["test", "--lib"])
            .exits(3)
            .says("`Idle -> Done` on `jump`")
            .says("sampling");
    }
    project.write(
        "src/lib.rs",
        format!("{ITEMS}pub fn jump(m: &mut M) {{ macros::statement!(m); }}"),
    );
    project
        .statecov(&["test", "--lib"])
        .exits(2)
        .says("a procedural macro uses it here")
        .says("src/lib.rs:4")
        .says("help: move");
}

#[test]
fn a_write_that_can_have_no_probe_is_an_error() {
    let project = machine_with("pub const fn skip(all: &mut [M]) { all[0].state = S::Done }");
    project
        .statecov(&["test", "--lib"])
        .exits(2)
        .says("a write of a state cannot be watched")
        .says("src/lib.rs:4");
}

#[test]
fn a_process_that_cannot_record_is_no_pass_and_stays_quiet() {
    let test = r#"#[test] fn child() {
        let command = format!("ulimit -f 0; exec {}", env!("CARGO_BIN_EXE_fixture"));
        let output = std::process::Command::new("sh").args(["-c", &command]).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }"#;
    let project = machine_with("")
        .file(
            "src/main.rs",
            "fn main() { fixture::M { state: fixture::S::Done }.start() }",
        )
        .file("tests/child.rs", test);
    project
        .statecov(&["test", "--test=child"])
        .exits(2)
        .says("1 passed")
        .says("could not record");
}

#[test]
fn a_child_under_another_user_is_judged() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let test = r#"#[test] fn child() {
        use std::os::unix::process::CommandExt;
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_fixture")).uid(65534).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }"#;
    let project = machine_with("")
        .file(
            "src/main.rs",
            "fn main() { fixture::M { state: fixture::S::Done }.start() }",
        )
        .file("tests/child.rs", test);
    if project.root().metadata().unwrap().uid() != 0 {
        return eprintln!("not checked: only root, as in CI, can start a child under another user");
    }
    std::fs::set_permissions(project.root(), std::fs::Permissions::from_mode(0o755)).unwrap();
    project
        .statecov(&["test", "--test=child"])
        .exits(3)
        .says("1 passed")
        .says("`Done -> Busy` on `start`");
}

#[test]
fn many_threads_still_fit_a_limit_on_addresses() {
    let project = machine_with(
        "#[test] fn crowd() {
            static GATE: std::sync::RwLock<()> = std::sync::RwLock::new(());
            let shut = GATE.write();
            let work = || { M { state: S::Idle }.start(); drop(GATE.read()) };
            let threads: Vec<_> = (0..1000).map(|_| std::thread::spawn(work)).collect();
            drop(shut);
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        }",
    );
    let mut limited = project.command("sh");
    limited
        .args(["-c", r#"ulimit -v 8000000; exec "$0" test --lib"#])
        .arg(statecov_tests::binary());
    statecov_tests::Outcome::of(&mut limited).exits(0);
    let transitions = &project.report().0["machines"][0]["transitions"];
    assert_eq!(transitions[0]["count"], 1000);
}

#[test]
fn an_attribute_inside_a_macro_makes_steps_and_leaves_the_probes_of_lines() {
    let source = r#"pub enum Phase { Off, On }
        pub struct Pump { phase: Phase }
        macro_rules! pump { ($type:ty, $factor:expr) => {
            #[statecov::machine(state = self.phase)]
            impl $type {
                pub fn start(&mut self, speed: u8) -> u8 {
                    self.phase = $crate::Phase::On;
                    speed * $factor
                }
                pub fn stop(&mut self) { self.phase = Phase::Off; }
            }
        } }
        pump!(Pump, 1 + 2);
        #[test] fn starts() { assert_eq!(Pump { phase: Phase::Off }.start(2), 6); }"#;
    let project = Project::library(source).with_attribute();
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("Not measured");
    let report = project.report();
    assert_eq!(report.uncovered("src/lib.rs"), [10]);
    assert_eq!(report.machine("Pump").transitions(), ["Off -start-> On x1"]);
    assert_eq!(report.machine("Pump").states_of("src/lib.rs", 8), ["On"]);
}

#[test]
fn a_local_that_another_macro_spells_like_the_state_is_not_the_state() {
    let source = r#"pub enum P { A, B, C }
        macro_rules! own { ($state:ident) => {
            #[statecov::machine(state = $state)]
            fn own() -> u8 { let mut $state = P::A; let mut s = P::A; s = P::C; $state = P::B; s as u8 }
        } }
        macro_rules! given { ($other:ident, $($body:tt)*) => {
            #[statecov::machine(state = s)]
            fn given($other: u8) -> u8 { let mut s = P::A; $($body)* s = P::C; $other }
        } }
        own!(s);
        given!(s, let mut s = s + 1; s *= 2;);
        #[test] fn runs() { assert_eq!((own(), given(1)), (2, 4)); }"#;
    let project = Project::library(source).with_attribute();
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(report.machine("own").transitions(), ["A -own-> B x1"]);
    assert_eq!(report.machine("given").transitions(), ["A -given-> C x1"]);

    let source = r#"macro_rules! outer { ($name:ident) => { inner! { let mut s = 0; let mut $name = 1; s = 2; $name = 3; } } }
        macro_rules! inner { ($($body:tt)*) => { #[statecov::machine(state = s)] pub fn f() { $($body)* } } }
        outer!(s);"#;
    project.write("src/lib.rs", source);
    let outcome = project.statecov(&["test", "--lib"]).exits(101);
    outcome.says("`f` has several variables called `s`");
}

#[test]
fn a_write_is_seen_in_whatever_form_a_macro_among_items_is_given_it() {
    let source = r#"pub enum Phase { Off, Low, High, Full }
        pub struct Pump { pub phase: Phase }
        impl Pump { pub fn wait(&self) {} }
        macro_rules! block { ($name:ident, $pump:ident, $b:block) => { pub fn $name($pump: &mut Pump) $b } }
        macro_rules! tokens { ($name:ident, $pump:ident, $($t:tt)*) => { pub fn $name($pump: &mut Pump) { $($t)* } } }
        macro_rules! statements { ($name:ident, $pump:ident, $($s:stmt;)*) => { pub fn $name($pump: &mut Pump) { $($s;)* } } }
        block!(low, it, { it.phase = Phase::Low; });
        tokens!(high, it, let next = Phase::High; it.phase = next;);
        statements!(full, it, it.phase = Phase::Full;);
        #[test] fn runs() {
            let pump = &mut Pump { phase: Phase::Off };
            low(pump); high(pump); full(pump);
        }"#;
    let machine = "[[machine]]\ntype = 'Pump'\nstate = 'self.phase'";
    let project = Project::library(source).file("statecov.toml", machine);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("Not measured");
    let report = project.report();
    assert_eq!(
        report.machine("Pump").transitions(),
        [
            "High -macro-> Full x1",
            "Low -macro-> High x1",
            "Off -macro-> Low x1"
        ]
    );
    assert_eq!(report.uncovered("src/lib.rs"), [3]);
}

#[test]
fn a_negative_literal_that_a_macro_passes_to_the_attribute_keeps_its_meaning() {
    let source = r#"pub struct Dial(i8);
        macro_rules! dial { ($least:literal) => {
            #[statecov::machine(state = self.0, names = { $least = Low, 1 = High })]
            impl Dial {
                pub fn turn(&mut self) { if let $least..=0 = self.0 { self.0 = $least.abs(); } }
            }
        } }
        dial!(-1_i8);
        #[test] fn turns() { let mut dial = Dial(-1); dial.turn(); assert_eq!(dial.0, 1); }"#;
    let project = Project::library(source).with_attribute();
    project.cargo(&["test", "--lib"]).exits(0);
    project.statecov(&["test", "--lib"]).exits(0);
    assert_eq!(
        project.report().machine("Dial").transitions(),
        ["Low -turn-> High x1"]
    );
}

#[test]
fn rare_forms_of_writes_and_waits_give_the_transitions_of_their_comments() {
    let project = Project::copy_of("tests/fixtures/corners");
    let outcome = project.statecov(&["test", "--lib"]).exits(0);
    outcome
        .never_says("a bug in statecov")
        .never_says("does not compile");
    let report = project.report();
    for path in [
        "src/machines.rs",
        "src/lives.rs",
        "src/names.rs",
        "src/everyday.rs",
        "src/futures.rs",
        "src/asking.rs",
    ] {
        let differences = crate::expected::differences(&report, path, &project.read(path), true);
        assert!(differences.is_empty(), "{differences:#?}");
    }
}

#[test]
fn a_package_that_the_report_leaves_out_still_has_its_writes_checked() {
    let user = "pub fn rewind(m: &mut fixture::M) { m.state = fixture::S::Idle }
        #[test] fn rewinds() { rewind(&mut fixture::M { state: fixture::S::Done }) }";
    let project = with_member(
        machine_with(""),
        "user",
        "[dependencies]\nfixture.path = '..'",
        user,
    );
    let words = [
        "test",
        "--lib",
        "--workspace",
        "--exclude-from-report",
        "user",
    ];
    project.statecov(&words).exits(3).says("`Done -> Idle`");
    assert_eq!(project.report().0["files"].as_array().unwrap().len(), 1);
}

#[test]
fn the_futures_of_a_select_are_part_of_its_step() {
    let source = "use tokio::task::yield_now;
        #[derive(Clone, Copy)] pub enum S { A, B, C }
        pub async fn run() -> S {
            let mut state = S::A;
            tokio::select! { _ = async { yield_now().await; state = S::B } => {} }
            state = S::C;
            state
        }
        pub struct Shared { state: std::cell::Cell<S> }
        impl Shared {
            async fn set(&self, to: S, waits: u8) { for _ in 0..waits { yield_now().await } self.state.set(to) }
            pub async fn both(&self) { tokio::join!(self.set(S::B, 1), self.set(S::C, 3)); }
            pub async fn first(&self) { tokio::select! { _ = self.set(S::A, 1) => {} _ = self.set(S::B, 9) => {} } }
        }
        #[tokio::test] async fn runs() {
            run().await;
            let it = Shared { state: S::A.into() };
            it.both().await;
            it.first().await;
        }";
    let machines = "[[machine]]\nfunction = 'run'\nstate = 'state'
        [[machine]]\ntype = 'Shared'\nstate = 'self.state'";
    let project = Project::library(source)
        .dependency("tokio = { version = '1', features = ['macros', 'rt'] }")
        .file("statecov.toml", machines);
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    assert_eq!(
        report.machine("run").transitions(),
        ["A -run-> B x1", "B -run-> C x1"]
    );
    let shared = report.machine("Shared");
    assert_eq!(
        shared.transitions(),
        ["A -both-> B x1", "B -both-> C x1", "C -first-> A x1"]
    );
    assert_eq!(shared.0["stays"], serde_json::json!([]));
}

#[test]
fn another_crates_macro_that_names_the_field_is_sampled() {
    let project = machine_with(
        "pub fn skip(m: &mut M) { below::set!(m, S::Done) }
        #[test] fn skips() { skip(&mut M { state: S::Idle }) }",
    );
    let project = with_member(
        project.dependency("below = { path = 'below' }"),
        "below",
        "",
        "#[macro_export] macro_rules! set { ($m:expr, $to:expr) => { $m.state = $to } }",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("`Idle -> Done` on `skip`");
}

#[test]
fn a_loan_that_cannot_be_followed_is_listed() {
    let source = "pub enum S { Empty, Full }
        pub struct M { items: Vec<u8> }
        impl M {
            pub fn state(&self) -> S { if self.items.is_empty() { S::Empty } else { S::Full } }
            pub fn drain(&mut self) -> std::vec::Drain<'_, u8> { self.items.drain(..) }
        }
        pub fn passed_on(it: &mut M) -> std::vec::Drain<'_, u8> { it.drain() }
        #[test] fn runs() { passed_on(&mut M { items: vec![] }); }";
    Project::library(source)
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'M'\nstate = 'self.state()'\n",
        )
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("src/lib.rs:7: the probe for a loan");
}
