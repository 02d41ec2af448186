//! Guards, invariants, contracts, aspects, model tests and requirements, on the real command.

use serde_json::{Value, json};
use statecov_tests::Project;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().expect("a list").iter()
}

/// The entries of a list, each as some of its fields with spaces between them.
fn fields(list: &Value, names: &[&str]) -> Vec<String> {
    let field = |item: &Value, name: &str| {
        item[name]
            .as_str()
            .map_or(item[name].to_string(), str::to_owned)
    };
    items(list)
        .map(|item| {
            names
                .iter()
                .map(|name| field(item, name))
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
}

fn violations(project: &Project, machine: &str) -> Vec<String> {
    fields(
        &project.report().machine(machine).0["violations"],
        &["kind", "from", "event", "to"],
    )
}

#[test]
fn a_bridge_that_fills_too_early_takes_only_drawn_arrows_and_fails() {
    let project = Project::copy_of("examples/bridge");
    project
        .statecov(&[
            "--fail-under-guards",
            "100",
            "--fail-under-guard-mcdc",
            "100",
        ])
        .exits(0);
    let report = project.report();
    assert_eq!(report.0["unmeasured"], json!([]));
    // `Open` has 0 to 3 cars, so each of the three guards has four goals that can be met.
    let totals = [
        "transitions",
        "guards",
        "guard-relational",
        "events",
        "operations",
    ];
    assert_eq!(
        totals.map(|it| report.machine("bridge").total(it)),
        [(4, 4), (3, 3), (12, 12), (2, 2), (2, 2)]
    );

    project.edit("src/lib.rs", "u8 = 4", "u8 = 3");
    project
        .statecov(&[])
        .exits(3)
        .says("`cars == 3` is false with cars = 2")
        .says("`cars == 4` is false with cars = 3");
    assert_eq!(
        violations(&project, "bridge"),
        [
            "guard Open enter Full",
            "invariant Full enter Full",
            "invariant Open enter Full"
        ]
    );
    let report = project.report();
    let guard = &report.machine("bridge").0["violations"][0];
    assert_eq!(
        guard["values"],
        json!({ "arguments": {}, "before": { "cars": "2" }, "after": { "cars": "3" } })
    );
    assert_eq!(
        guard["location"]["line"],
        project.line("src/lib.rs", "self.light = Light::Full")
    );
    assert_eq!(
        (&guard["test"], &guard["trace"]),
        (
            &json!("every_car_that_enters_can_leave"),
            &json!(["Open", "Full"])
        )
    );

    // The values were recorded, so a spec that agrees with the code needs no new run.
    project.write("bridge.mmd", project.read("bridge.mmd").replace('3', "2"));
    project.write(
        "statecov.toml",
        project.read("statecov.toml").replace('4', "3"),
    );
    project.statecov(&["report"]).exits(0);

    project.edit("statecov.toml", "self.cars", "self.trucks");
    project
        .statecov(&[])
        .exits(2)
        .says("the `rust` of `cars` does not compile");
    project.edit("bridge.mmd", "cars > 0", "cars > true");
    project
        .statecov(&[])
        .exits(2)
        .says("bridge.mmd:5")
        .says("`true` is a boolean");
}

#[test]
fn the_conference_shows_where_recovery_was_never_tested() {
    let project = Project::copy_of("examples/videoconference");
    project
        .statecov(&[])
        .exits(0)
        .says("never tested in NotFull, Full");
    let report = project.report();
    assert_eq!(report.0["unmeasured"], json!([]));
    let machine = report.machine("conference").0;
    assert_eq!(
        machine["aspects"][0]["never_tested_in"],
        json!(["NotFull", "Full"])
    );
    // Of `Recovering` and seven arrows, the tests reach the state, both arrows of `OneCall`, and the time-out.
    assert_eq!(
        machine["fault_classes"],
        json!({ "network": { "covered": 4, "total": 8 } })
    );

    let shown = |arguments: &[&str]| {
        let machine = project
            .statecov(&[&["spec", "show", "--json"], arguments].concat())
            .exits(0)
            .json()["machines"][0]
            .take();
        (machine["states"].clone(), machine["transitions"].clone())
    };
    assert_eq!(shown(&[]), shown(&["woven.mmd"]));
    assert_ne!(shown(&[]), shown(&["conference.mmd"]));

    let requirements = &report.0["requirements"];
    assert_eq!(
        fields(requirements, &["id", "status", "covered", "total"]),
        ["VC-1 partial 7 11", "VC-1.1 full 4 4", "VC-1.2 none 0 4"]
    );
    assert_eq!(
        requirements[1]["tests"],
        json!({ "a_call_resumes_after_a_short_outage": 4, "a_long_outage_ends_the_conference": 2 })
    );
    assert!(
        project
            .read("target/statecov/html/requirements.html")
            .contains("a_long_outage_ends_the_conference")
    );
    project
        .statecov(&[
            "report",
            "--fail-under-requirements",
            "33",
            "--fail-under-aspects",
            "50",
        ])
        .exits(0);
    project
        .statecov(&["report", "--fail-under-requirements", "34"])
        .exits(1)
        .says("`VC-1.2`");

    let as_excel_saves_it = "\u{feff}ID;Title;Refines;States;Arrows;Events;Tests;\r\n\
        VC-1;A conference outlasts a bad network, for five seconds;;Recovering;Recovering -> Idle;;a_long_outage_ends_the_conference;\r\n\
        VC-1.1;A single call resumes;VC-1;;\"OneCall -> Recovering; Recovering -> OneCall\";report_loss;a_call_resumes_after_a_short_outage;\r\n\
        VC-1.2;A larger conference resumes;VC-1;;\"NotFull -> Recovering\nFull -> Recovering\nRecovering -> *Full\";;;\r\n;;;;;;;\r\n";
    project.write("requirements.csv", as_excel_saves_it);
    project.edit(
        "statecov.toml",
        "clock =",
        "fail-under-fault-class = { network = 51 }\nclock =",
    );
    project
        .statecov(&["report"])
        .exits(1)
        .says("`Full -> Recovering : when(loss > 10)`");
    assert_eq!(project.report().0["requirements"], *requirements);

    // A test that fails covers no requirement. This one gives up early, and the other resumes wrongly.
    project.edit("src/lib.rs", "from_secs(5)", "from_secs(4)");
    project.edit(
        "src/lib.rs",
        "BEARABLE_LOSS => self.carry_on()",
        "BEARABLE_LOSS => self.phase = Phase::Full",
    );
    project
        .statecov(&[])
        .exits(101)
        .says("only 4s of 5s had passed")
        .says("`OneCall` was interrupted");
    assert_eq!(
        fields(&project.report().0["requirements"], &["status"]),
        ["none"; 3]
    );

    project.edit("requirements.csv", "report_loss", "report_los");
    project
        .statecov(&["report"])
        .says("has no event `report_los`");
    project
        .statecov(&[])
        .exits(2)
        .says("requirements.csv:3")
        .says("did you mean `report_loss`?");
}

#[test]
fn model_tests_need_no_rust_and_catch_a_wrong_invariant() {
    let project = Project::copy_of("examples/videoconference").file("src/lib.rs", "not Rust");
    project
        .statecov(&["spec", "test"])
        .exits(0)
        .says("10 passed, 0 failed, 0 errors");
    project.edit(
        "statecov.toml",
        "Full = \"calls->size() = 4\"",
        "Full = \"calls->size() = 3\"",
    );
    project.edit("model-tests.toml", "dial(5).new", "dial(5).old");
    let junit = project
        .statecov(&["spec", "test", "--junit"])
        .exits(101)
        .says("8 passed, 1 failed, 1 error")
        .stdout;
    assert!(
        junit.contains(r#"<testsuite name="conference" tests="10" failures="1" errors="1""#),
        "{junit}"
    );
    assert!(
        junit.contains("expected `calls-&gt;size() = 3` to hold in Full with calls = {1, 2, 3, 4}"),
        "{junit}"
    );
    project
        .statecov(&["spec", "test", "model-tests.toml", "--filter", "recovery"])
        .exits(0)
        .says("2 passed");
    project
        .statecov(&["spec", "test", "--filter", "nothing"])
        .exits(2);
    assert!(!project.path("target").exists());
}

#[test]
fn values_are_read_from_every_kind_of_place_and_stay_bounded() {
    let project = Project::copy_of("tests/fixtures/values");
    let saved_size = |steps: &str| {
        let mut command = project.statecov_command(&["--save", "run.statecov"]);
        statecov_tests::Outcome::of(command.env("STEPS", steps)).exits(3);
        std::fs::metadata(project.path("run.statecov"))
            .expect("the run was saved")
            .len()
    };
    let (few, many) = (saved_size("10000"), saved_size("60000"));
    assert!(many < few + few / 10, "{few} bytes grew to {many}");

    let report = project.report();
    assert_eq!(violations(&project, "Kinds"), ["invariant Off start On"]);
    let values = json!({
        "arguments": { "wanted": "Video" },
        "before": { "mode": "Audio", "log": "[]", "peers": "[]", "shared": "0", "cell": "0", "atomic": "0", "total": "0", "least": "0", "quiet": "true" },
        "after": { "mode": "Video", "log": "[1]", "peers": "[7]", "shared": "1", "cell": "2", "atomic": "3", "total": "1", "least": "1", "quiet": "false" },
    });
    assert_eq!(report.machine("Kinds").0["violations"][0]["values"], values);
    assert_eq!(
        report.hits(
            "src/lib.rs",
            project.line("src/lib.rs", "only statecov calls this")
        ),
        Some(0)
    );
    assert_eq!(report.machine("Kinds").total("operations"), (1, 2));

    assert_eq!(violations(&project, "Table"), ["precondition Off Coin Off"]);
    assert_eq!(
        ["transitions", "events"].map(|it| report.machine("Table").total(it)),
        [(2, 2), (1, 2)]
    );
    assert_eq!(violations(&project, "Moved"), ["effect Off start On"]);
    assert_eq!(
        fields(
            &report.machine("Awaited").0["violations"],
            &["kind", "count"]
        ),
        ["postcondition 1"]
    );
    assert_eq!(
        [
            violations(&project, "Counter"),
            violations(&project, "Shared")
        ],
        [[""; 0]; 2]
    );

    let unmeasured = fields(&report.0["unmeasured"], &["reason"]).join("\n");
    assert!(!unmeasured.contains("credit"), "{unmeasured}");
    for reason in [
        "2 steps `Off -> Off : add` were not checked: other steps of the instance ran at the same time",
        "`Off -> On : start [count == 0] / count += 1` were not checked in steps that made several transitions",
        "`count += 1` was not always checked",
    ] {
        assert!(
            unmeasured.contains(reason),
            "{reason:?} is missing from\n{unmeasured}"
        );
    }
}

/// The test goes round once, and `n` is 1 at `reset`.
const COUNTER: &str = "pub enum S { Idle, Run }
    pub struct M { s: S, n: u8 }
    impl M {
        pub fn start(&mut self) { self.n += 1; self.s = S::Run }
        pub fn reset(&mut self) { self.s = S::Idle }
        pub fn abort(&mut self) { self.s = S::Idle }
    }
    #[test] fn safe_round() { let mut m = M { s: S::Idle, n: 0 }; m.start(); m.reset() }
    #[test] #[ignore] fn safe_later() { panic!() }
    #[cfg(any())] #[test] fn safe_elsewhere() {}";

const COUNTER_KEYS: &str = "[[machine]]\ntype = 'M'\nstate = 'self.s'\nspec = 'm.txt'\nvariables.n = { range = [0, 9], rust = 'self.n' }";
const COUNTER_START: &str = "stateDiagram-v2\n[*] --> Idle\nIdle --> Run : start\n";

#[test]
fn no_guard_or_effect_on_a_variable_passes_for_prose() {
    let project = Project::library(COUNTER)
        .file("statecov.toml", COUNTER_KEYS)
        .file("m.txt", format!("{COUNTER_START}Run --> Idle : reset"));
    project.statecov(&["test", "--lib"]).exits(0);
    let choice = "state c <<choice>>\nRun --> c : reset\n";
    for (rest, code, said) in [
        (
            "Run --> Idle : reset [n > 5]<br>abort [n > 5]".to_owned(),
            2,
            "`n > 5` cannot be checked",
        ),
        (
            "Run --> Idle : reset / n = 0<br>abort / n = 0".to_owned(),
            2,
            "`n = 0` cannot be checked",
        ),
        (
            "Run --> Idle : reset [n > 5] (rarely)".to_owned(),
            2,
            "`n > 5` cannot be checked",
        ),
        (
            "Run --> Idle : reset [n == 1] / log([n])".to_owned(),
            0,
            "Passed",
        ),
        (
            format!("{choice}c --> Run : [n <= 5]\nc --> Idle : else"),
            3,
            "may not be taken",
        ),
        (
            format!("{choice}c --> Run : else\nc --> Idle : if n > 5"),
            3,
            "may not be taken",
        ),
        (
            format!("{choice}c --> Run : n > 5\nc --> Idle : else"),
            0,
            "Passed",
        ),
        (
            "Run --> Idle : reset\nIdle : entry / log()<br>n = 0".to_owned(),
            3,
            "n = 0",
        ),
        (
            "state f <<fork>>\nRun --> f : reset\nf --> Idle\nf --> Run".to_owned(),
            2,
            "one state at a time",
        ),
    ] {
        project.write("m.txt", format!("{COUNTER_START}{rest}"));
        project.statecov(&["report"]).exits(code).says(said);
    }
    project.write(
        "m.txt",
        r#"<scxml initial="Idle"><state id="Idle"><transition event="start" target="Run"/></state>
        <state id="Run"><transition event="reset" cond="n == 1" target="Run"/><transition event="reset" target="Idle"/></state></scxml>"#,
    );
    project
        .statecov(&["report"])
        .exits(3)
        .says("the earlier arrow");
}

#[test]
fn a_requirement_needs_each_test_that_fits_and_the_trigger_that_it_names() {
    let project = Project::library(COUNTER)
        .file(
            "statecov.toml",
            format!("requirements = 'r.csv'\n{COUNTER_KEYS}"),
        )
        .file(
            "m.txt",
            format!("{COUNTER_START}Run --> Idle : reset, abort"),
        )
        .file(
            "r.csv",
            "id,tests,arrows\nA,safe_*,\nB,,Run -> Idle : abort\nC,safe_round,Run -> Idle : reset",
        );
    project.statecov(&["test", "--lib"]).exits(0);
    let requirements = &project.report().0["requirements"];
    assert_eq!(
        fields(requirements, &["id", "status"]),
        ["A partial", "B none", "C full"]
    );
    assert_eq!(
        fields(&requirements[0]["goals"], &["name"]),
        ["safe_round", "safe_later"]
    );
}

#[test]
fn a_time_out_is_due_whatever_else_its_state_does() {
    let source = r#"#[derive(PartialEq)] pub enum Glow { Lit, Dark }
        #[derive(PartialEq)] pub enum S { Off, On(Glow) }
        pub struct M { s: S, now: u64 }
        impl M {
            pub fn start(&mut self) { self.s = S::On(Glow::Lit) }
            pub fn ping(&mut self) {}
            pub fn tick(&mut self) {
                self.now += 1000;
                match &*std::env::var("WAY").unwrap() {
                    "idle" => {}
                    "right" if self.now >= 5000 => self.s = S::Off,
                    _ => self.s = S::On(if self.s == S::On(Glow::Lit) { Glow::Dark } else { Glow::Lit }),
                }
            }
        }
        #[test] fn waits() { let mut m = M { s: S::Off, now: 0 }; m.start(); for _ in 0..9 { if m.s != S::Off { m.tick() } } }"#;
    let diagram = "stateDiagram-v2\n[*] --> Off\nOff --> On : start\nOn --> Off : after(5s)\nOn --> On : ping\n\
        state On {\n[*] --> Lit\nLit --> Dark : tick\nDark --> Lit : tick\n}";
    let keys = "[[machine]]\ntype = 'M'\nstate = 'self.s'\nspec = 'm.mmd'\nclock = { rust = 'self.now', unit = 'ms' }";
    let project = Project::library(source)
        .file("statecov.toml", keys)
        .file("m.mmd", diagram);
    for (way, code, said) in [
        ("right", 0, "Passed"),
        ("idle", 3, "5s had passed"),
        ("blinking", 3, "5s had passed"),
    ] {
        let mut command = project.statecov_command(&["test", "--lib"]);
        statecov_tests::Outcome::of(command.env("WAY", way))
            .exits(code)
            .says(said);
    }
}

#[test]
fn an_event_has_the_effects_and_sees_the_states_of_every_region() {
    let source = "pub enum Left { A, B } pub enum Right { P, Q }
        pub struct M { left: Left, right: Right, n: u8 }
        impl M { pub fn go(&mut self) { self.n += 2; self.left = Left::B } }
        #[test] fn goes() { M { left: Left::A, right: Right::P, n: 0 }.go() }";
    let keys = "[[machine]]\ntype = 'M'\nstate = '(self.left, self.right)'\nspec = 'm.mmd'\nvariables.n = { range = [0, 9], rust = 'self.n' }";
    let project = Project::library(source).file("statecov.toml", keys);
    for (left, right, code) in [
        ("/ n += 1", "/ n += 1", 0),
        ("/ n += 2", "/ n += 1", 3),
        ("[in_state(P)]", "", 0),
        ("[in_state(Q)]", "", 3),
    ] {
        let regions = format!(
            "[*] --> A\nA --> B : go {left}\n--\n[*] --> P\nP --> P : go {right}\nP --> Q : other"
        );
        project.write(
            "m.mmd",
            format!("stateDiagram-v2\n[*] --> On\nstate On {{\n{regions}\n}}"),
        );
        project.statecov(&["test", "--lib"]).exits(code);
    }
    let lost = ["generate", "m.mmd", "--json", "--output-path", "src/lib.rs"];
    project.statecov(&lost).exits(2).says("would be lost");
}

#[test]
fn a_step_that_leaves_a_state_and_comes_back_starts_its_time_again() {
    let source = "pub enum S { Off, On, Done } pub struct M { s: S, now: u64 }
        impl M {
            pub fn restart(&mut self) { self.s = S::Off; self.s = S::On }
            pub fn tick(&mut self, by: u64, ends: bool) { self.now += by; if ends { self.s = S::Done } }
        }
        #[cfg(test)] fn restart_twice(m: &mut M) { m.restart(); m.tick(4, false); m.restart() }
        #[test] fn early() { let mut m = M { s: S::Off, now: 0 }; restart_twice(&mut m); m.tick(1, true) }
        #[test] fn right() { let mut m = M { s: S::Off, now: 0 }; restart_twice(&mut m); m.tick(2, false); m.tick(3, true) }";
    let diagram = "stateDiagram-v2\n[*] --> Off\nOff --> On : restart\nOn --> Off : restart\nOn --> Done : after(5s)";
    let keys = "[[machine]]\ntype = 'M'\nstate = 'self.s'\nspec = 'm.mmd'\nclock = { rust = 'self.now', unit = 's' }";
    let project = Project::library(source)
        .file("statecov.toml", keys)
        .file("m.mmd", diagram);
    project.statecov(&["test", "--lib", "right"]).exits(0);
    let early = project.statecov(&["test", "--lib", "early"]);
    early.exits(3).says("only 1s of 5s had passed");
}
