//! The totals of each state's own code, gaps, and ruling them out.

use serde_json::Value;
use statecov_tests::{Project, Report};

const LIB: &str = "src/lib.rs";

const PUMP: &str = r#"
#[derive(Clone, Copy, PartialEq)]
pub enum Mode { Idle, Priming, Running }

pub struct Pump { mode: Mode, pressure: u32 }

impl Pump {
    pub fn start(&mut self) {
        if self.mode == Mode::Idle {
            self.mode = Mode::Priming;
        }
    }

    pub fn measure(&mut self, pressure: u32) -> Option<u32> {
        self.pressure = smooth(self.pressure, pressure)?;
        match self.mode {
            Mode::Priming => self.mode = Mode::Running,
            _ if pressure > 90 => {
                self.pressure = 0;
                self.stop();
            }
            _ => {}
        }
        Some(self.pressure)
    }

    fn stop(&mut self) {
        self.mode = Mode::Idle;
    }
}

fn smooth(old: u32, new: u32) -> Option<u32> {
    if new == 0 {
        return None;
    }
    Some(old.midpoint(new))
}

#[test]
fn runs() {
    let mut pump = Pump { mode: Mode::Idle, pressure: 0 };
    pump.start();
    pump.measure(10);
    pump.measure(20);
}

#[test]
fn idles() {
    let mut pump = Pump { mode: Mode::Idle, pressure: 0 };
    pump.measure(10);
    pump.measure(99);
}
"#;

const DIAGRAM: &str = "stateDiagram-v2
[*] --> Idle
state Active {
    Priming --> Running : measure
}
Idle --> Priming : start
";

const MACHINE: &str = "[[machine]]\ntype = 'Pump'\nstate = 'self.mode'\nspec = 'pump.mmd'\n";

fn pump() -> Project {
    Project::library(PUMP)
        .file("pump.mmd", DIAGRAM)
        .file("statecov.toml", MACHINE)
}

fn list<'a>(entry: &'a Value, key: &str) -> &'a [Value] {
    entry[key].as_array().map_or(&[], Vec::as_slice)
}

fn total(state: &Value, metric: &str) -> (u64, u64) {
    let number = |key: &str| state["totals"][metric][key].as_u64().unwrap();
    (number("covered"), number("total"))
}

/// Each as `LINE WAY in STATES`.
fn gaps(report: &Report) -> Vec<String> {
    let describe = |gap: &Value| {
        format!("{} {} in {}", gap["line"], gap["way"], gap["states"]).replace('"', "")
    };
    list(&report.0["machines"][0], "gaps")
        .iter()
        .map(describe)
        .collect()
}

#[track_caller]
fn assert_saturated(report: &Report) {
    for machine in list(&report.0, "machines") {
        assert_eq!(
            list(machine, "gaps"),
            &[] as &[Value],
            "{}",
            machine["name"]
        );
        for state in list(machine, "states") {
            for metric in ["lines", "branches"] {
                let (covered, all) = total(state, metric);
                assert_eq!(
                    covered, all,
                    "{metric} of {} in {}",
                    machine["name"], state["name"]
                );
            }
        }
    }
}

#[test]
fn every_event_in_every_state_covers_each_state_of_each_shape() {
    let project = Project::copy_of("tests/fixtures/saturated");
    let outcome = project.statecov(&["test"]).exits(0);
    outcome
        .never_says("bug in statecov")
        .says("cut to fit a screen");
    let report = project.report();
    assert_eq!(list(&report.0, "machines").len(), 17);
    assert_saturated(&report);
    // Counted in the source.
    for (machine, state, lines) in [
        ("Turnstile", "Locked", 9),
        ("Turnstile", "Unlocked", 7),
        ("Flag", "Free", 5),
        ("Post", "Draft", 11),
        ("Door", "Shut", 6),
        ("Door", "Open", 4),
        // Two lines each of `core`, `report`, `get`, `put` and `finish`, four of `abort`, whose last
        // follows its write, and three each of `advance`, `cost` and `describe`.
        ("Press", "Idle", 23),
    ] {
        assert_eq!(
            total(report.machine(machine).state(state), "lines").1,
            lines,
            "{machine} in {state}"
        );
    }

    // With no test at all, the same code is still to be covered.
    project.statecov(&["test", "no_such_test"]);
    let idle = project.report();
    assert_eq!(
        total(idle.machine("Turnstile").state("Locked"), "lines"),
        (0, 9)
    );
    assert_eq!(total(idle.machine("Flag").state("Free"), "lines"), (0, 5));
    // Four lines of `fail`, two each of `reset` and `drop`, and three of `assign`.
    assert_eq!(
        total(idle.machine("Worker").state("Working"), "lines"),
        (0, 11)
    );
}

#[test]
fn code_that_makes_no_step_is_a_gap_until_it_is_called() {
    const FILE: &str = "src/guests.rs";
    let project = Project::copy_of("tests/fixtures/saturated");
    let names = ["advance", "abort", "cost", "describe"];
    let source = project.read(FILE);
    let is_call = |line: &&str| names.iter().any(|it| line.ends_with(&format!("// {it}")));
    let kept: Vec<&str> = source.lines().filter(|it| !is_call(it)).collect();
    project.write(FILE, kept.join("\n"));
    project.statecov(&["test", "--lib", "guests"]).exits(0);
    let report = project.report();
    let gaps = list(report.machine("Press").0, "gaps");
    for name in names {
        let line = project.line(FILE, &format!("fn {name}"));
        let gap = gaps.iter().find(|it| it["line"] == line);
        assert_eq!(gap.map(|it| list(it, "states").len()), Some(2), "{name}");
    }
}

#[test]
fn gaps_are_ranked_and_can_be_ruled_out_by_command() {
    let project = pump();
    let line = |text: &str| project.line(LIB, text);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("Best gaps (3 of 3");
    let report = project.report();
    assert_eq!(
        gaps(&report),
        [
            format!("{} true in [Running]", line("pressure > 90")),
            format!("{} fails in [Idle,Priming,Running]", line("smooth(self")),
            format!("{} runs in [Priming,Running]", line("fn start")),
        ]
    );
    let best = &report.0["machines"][0]["gaps"][0];
    assert_eq!(best["writes"], serde_json::json!(["Idle"]));
    assert_eq!(
        best["forbidden"],
        serde_json::json!([{ "from": "Running", "to": "Idle" }])
    );
    // The arm's two statements, and the two lines of `stop`.
    assert_eq!(
        (&best["lines_behind"], &best["closest_test"]),
        (&4.into(), &"runs".into())
    );
    project.statecov(&["gaps", "--limit", "1"]).exits(0)
        .says("in Running: `pressure > 90` is true; can lead to Running -> Idle, which the diagram forbids")
        .says("2 more gaps");
    project
        .statecov(&["gaps", "--state", "Idle"])
        .never_says("pressure > 90")
        .says("fails");

    // `smooth` is other code, until a key adds it.
    let running = |report: &Report| total(report.machine("Pump").state("Running"), "lines");
    assert_eq!(running(&report), (6, 12));
    project.write("statecov.toml", format!("{MACHINE}also-count = ['src']\n"));
    project.statecov(&["report"]).exits(0);
    assert_eq!(running(&project.report()), (9, 16));
    project.write("statecov.toml", MACHINE);

    project
        .statecov(&["gaps", "--rule-out", "4", "--reason", "x"])
        .exits(2)
        .says("no gap `4`");
    project
        .statecov(&["gaps", "--rule-out", "1", "--in", "Idle", "--reason", "x"])
        .exits(2)
        .says("no gap in `Idle`");
    project
        .statecov(&[
            "gaps",
            "--rule-out",
            "1,2,3",
            "--reason",
            "A valve limits it.",
        ])
        .exits(0);
    project.statecov(&["report"]).exits(0).says("Ruled out (3)");
    assert_saturated(&project.report());
    assert_eq!(running(&project.report()), (6, 6));

    // The claims follow their code down the file and to a new name, and are checked there.
    project.edit(LIB, "impl Pump {", "\n\nimpl Pump {");
    project.write(LIB, project.read(LIB).replace("measure", "sense"));
    project.edit("pump.mmd", "measure", "sense");
    project.edit(
        LIB,
        "    pump.sense(20);",
        "    pump.sense(20);\n    pump.start();",
    );
    let refuted = format!(
        "{LIB}:{} is ruled out in `Running` of machine `Pump`, but it ran there",
        line("fn start")
    );
    project
        .statecov(&["test", "--lib"])
        .exits(1)
        .says(&refuted)
        .says("the run has 1 refuted claim")
        .never_says("rules nothing out");
    assert_saturated(&project.report());

    // A claim whose code has changed takes nothing out.
    project.edit(LIB, "pressure > 90", "pressure > 80");
    project
        .statecov(&["test", "--lib"])
        .exits(1)
        .says("this rules nothing out");
    assert!(
        gaps(&project.report()).contains(&format!("{} true in [Running]", line("pressure > 80")))
    );
}

#[test]
fn a_comment_rules_a_gap_out_and_is_checked() {
    let project = pump();
    project.edit(LIB, "    pub fn start", "    // statecov: never in Active: the button is locked\n    /// Starts.\n    #[inline]\n    pub fn start");
    project.edit(
        LIB,
        "pressure)?;",
        "pressure)?; // statecov: never fails in *: no reading is zero",
    );
    project.edit(LIB, "                self.pressure = 0;", "                // statecov: never in Running, Stopped: a valve limits it\n                self.pressure = 0;");
    project.edit(
        LIB,
        "    fn stop",
        "    // statecov: never in Idle\n    fn stop",
    );
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("rules nothing out in `Stopped`")
        .says("this comment rules nothing out");
    assert_saturated(&project.report());

    project
        .statecov(&["report", "--state", "Active"])
        .exits(0)
        .says("In state Pump:Active only");
    // Running has six lines of `measure`, and Priming adds its own arm.
    assert_eq!(project.report().total("lines"), (7, 7));

    project.edit(LIB, "never in Running, Stopped", "never in Idle");
    project
        .statecov(&["test", "--lib"])
        .exits(1)
        .says("is ruled out in `Idle` of machine `Pump`, but it");
}

#[test]
fn a_claim_does_not_pass_to_other_code() {
    const TWINS: &str = "
pub enum Mode { Off, On }
pub struct Fan { mode: Mode }
impl Fan {
    pub fn pause(&mut self) { self.mode = Mode::Off; }
    pub fn stop(&mut self) { self.mode = Mode::Off; }
    pub fn set(&mut self, level: u8, is_hot: bool) {
        match level {
            0 => {
                if is_hot { self.mode = Mode::On; }
            }
            _ => {}
        }
    }
}
#[test]
fn sets() { for mode in [Mode::Off, Mode::On] { let mut fan = Fan { mode }; fan.set(0, false); fan.set(7, false); } }
";
    let project = Project::library(TWINS).file(
        "statecov.toml",
        "[[machine]]\ntype = 'Fan'\nstate = 'self.mode'\n",
    );
    project.statecov(&["test", "--lib"]).exits(0);
    let places = ["fn pause", "if is_hot"].map(|text| format!("{LIB}:{}", project.line(LIB, text)));
    project
        .statecov(&[
            "gaps",
            "--rule-out",
            &places.join(","),
            "--reason",
            "Unused.",
        ])
        .exits(0);

    project.edit(
        LIB,
        "    pub fn pause(&mut self) { self.mode = Mode::Off; }\n",
        "",
    );
    project.edit(LIB, "0 => {", "7 => {");
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("no function `Fan::pause`")
        .says("`Fan::set` no longer has that code");
    assert_eq!(gaps(&project.report()).len(), 2);
}

#[test]
fn random_calls_leave_the_example_few_gaps_and_none_once_they_are_ruled_out() {
    const WALKS: &str = r#"
use opc_client::{Client, Server};

#[test]
fn walks() {
    let mut seed = 1_u32;
    let mut below = |end: u32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((seed >> 16) % end) as usize
    };
    for _ in 0..2000 {
        let server = Server::demo();
        let mut clients = [(); 3].map(|()| Client::new(server.clone()));
        for _ in 0..40 {
            let client = &mut clients[below(3)];
            let tag = ["motor/speed", "tank/level", "missing"][below(3)];
            match below(12) {
                0..=2 => _ = client.connect(),
                3 => _ = client.browse("motor"),
                4 => _ = client.read(tag),
                5 | 6 => _ = client.write(tag, [7, -1][below(2)]),
                7 => _ = client.subscribe(tag, 1),
                8 => _ = client.changes(),
                9 => _ = client.disconnect(),
                10 => _ = client.phase(),
                _ => client.shutdown(),
            }
        }
    }
}
"#;
    let project = Project::copy_of("examples/opc-client").file("tests/walks.rs", WALKS);
    // Random calls also take transitions that the diagram lacks.
    project.statecov(&["test", "--test", "walks"]).exits(3);
    // Both ways of the two tests of `session`, and `unsent`, which is empty unless the client is writing.
    assert_eq!(gaps(&project.report()).len(), 5);
    project
        .statecov(&[
            "gaps",
            "--rule-out",
            "1,2,3,4,5",
            "--reason",
            "Other fields rule it out.",
        ])
        .exits(0);
    project
        .statecov(&["report"])
        .exits(3)
        .never_says("rules nothing out");
    assert_saturated(&project.report());
}

#[test]
fn the_code_in_a_select_or_a_join_runs_in_the_state_of_its_step() {
    let source = "#[derive(PartialEq)] pub enum S { Shut, Open }
        pub struct Gate { state: S }
        fn tick(n: u8) -> std::future::Ready<u8> {
            std::future::ready(n)
        }
        impl Gate {
            pub async fn run(&mut self, go: bool) {
                tokio::join!(tick(0), async {
                    tokio::task::yield_now().await;
                    drop(go);
                });
                tokio::join!(std::convert::identity(async {
                    std::hint::black_box(go);
                }));
                tokio::select! {
                    biased;
                    _ = tick(1), if go => self.state = S::Open,
                    _ = &mut tick(2), if self.state == S::Shut => {}
                    _ = tick(3) => self.state = S::Shut,
                }
            }
        }
        #[tokio::test] async fn runs() {
            let mut it = Gate { state: S::Shut };
            for go in [false, true, true, false] { it.run(go).await }
        }";
    let project = Project::library(source)
        .dependency("tokio = { version = '1', features = ['macros', 'rt'] }")
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'Gate'\nstate = 'self.state'\n",
        );
    project.statecov(&["test", "--lib"]).exits(0);
    let report = project.report();
    let gate = report.machine("Gate");
    assert_eq!(
        gate.transitions(),
        ["Open -run-> Shut x1", "Shut -run-> Open x1"]
    );
    for text in ["future::ready(n)", "yield_now", "drop(go)", "black_box"] {
        let line = project.line("src/lib.rs", text);
        assert_eq!(
            gate.states_of("src/lib.rs", line),
            ["Open", "Shut"],
            "{text}"
        );
    }
    // Each state has both ways of `go`, one of the other guard, and three arms of which it takes two.
    for state in ["Shut", "Open"] {
        let branches = &gate.state(state)["totals"]["branches"];
        assert_eq!(
            [&branches["covered"], &branches["total"]],
            [5, 6],
            "{state}"
        );
    }
}

#[test]
fn a_stream_is_a_step_only_while_it_is_polled() {
    let source = "use futures_util::{Stream, StreamExt};
        pub enum S { Shut, Open }
        pub struct Gate { state: S }
        fn inside(n: u8) -> u8 {
            n + 1
        }
        fn outside(n: u8) -> u8 {
            n + 2
        }
        fn fail() -> Result<u8, ()> { Err(()) }
        impl Gate {
            pub fn run(&mut self) -> impl Stream<Item = u8> {
                async_stream::stream! {
                    yield inside(1);
                    self.state = S::Open;
                    yield inside(2);
                }
            }
            pub fn shut(&mut self) -> impl Stream<Item = Result<u8, ()>> {
                async_stream::try_stream! {
                    let first = fail().or(Ok::<u8, ()>(1))?;
                    self.state = S::Shut;
                    yield first + fail()?;
                }
            }
        }
        pub fn blink() -> impl Stream<Item = u8> {
            async_stream::stream! {
                let mut lamp = S::Shut;
                yield 0;
                lamp = S::Open;
                yield matches!(lamp, S::Open) as u8;
            }
        }
        async fn drain(all: impl Stream) {
            let mut all = std::pin::pin!(all);
            while all.next().await.is_some() { outside(0); }
        }
        #[tokio::test] async fn runs() {
            let mut it = Gate { state: S::Shut };
            drain(it.run()).await;
            drain(it.shut()).await;
            drain(blink()).await;
        }";
    let project = Project::library(source)
        .dependency("tokio = { version = '1', features = ['macros', 'rt'] }")
        .dependency("futures-util = { version = '0.3', default-features = false }")
        .dependency("async-stream = '0.3'")
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'Gate'\nstate = 'self.state'\n[[machine]]\nfunction = 'blink'\nstate = 'lamp'\n",
        );
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("does not compile");
    let report = project.report();
    let (gate, blink) = (report.machine("Gate"), report.machine("blink"));
    assert_eq!(
        gate.transitions(),
        ["Open -shut-> Shut x1", "Shut -run-> Open x1"]
    );
    assert_eq!(blink.transitions(), ["Shut -blink-> Open x1"]);
    let line = |text| project.line("src/lib.rs", text);
    assert_eq!(
        gate.states_of("src/lib.rs", line("n + 1")),
        ["Open", "Shut"]
    );
    assert!(gate.states_of("src/lib.rs", line("n + 2")).is_empty());
    assert!(blink.states_of("src/lib.rs", line("n + 2")).is_empty());
}
