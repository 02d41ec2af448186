//! Which events there are, and which arrows they earn.

use serde_json::json;
use statecov_tests::Project;

const SOURCE: &str = r#"
#[derive(Clone, Copy, Debug)]
pub enum Phase { Idle, Busy, Fault, Detached }

pub struct Lamp { phase: Phase, level: u8 }
impl Lamp {
    pub fn on(&mut self) { self.phase = Phase::Busy; self.level = self.brightness(); }
    pub fn off(&mut self) { self.phase = Phase::Idle; }
    pub fn dim(&mut self) { self.level = 1; }
    pub fn is_dim(&self) -> bool { self.level < 2 }
    pub fn level(&mut self) -> &mut u8 { &mut self.level }
    fn brightness(&mut self) -> u8 { 7 }
}
impl std::fmt::Debug for Lamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { self.phase.fmt(f) }
}

pub struct Port { phase: Phase }
impl Port {
    pub fn request(&mut self, code: u8) {
        self.phase = match code { 1 => Phase::Busy, 3 => Phase::Idle, _ => Phase::Fault };
    }
}

#[derive(Clone, Copy)]
pub enum Input { Lift, Drop }
pub struct Gate { phase: Phase }
impl Gate {
    pub fn poll(&mut self, input: Option<Input>) { if input.is_some() { self.phase = Phase::Busy; } }
}

#[test]
fn sends() {
    let mut lamp = Lamp { phase: Phase::Idle, level: 0 };
    lamp.on();
    lamp.off();
    for code in [1, 2, 9] { Port { phase: Phase::Idle }.request(code); }
    for input in [Input::Lift, Input::Drop] { Gate { phase: Phase::Idle }.poll(Some(input)); }
}
"#;

const DIAGRAM: &str = "stateDiagram-v2
[*] --> Idle
Idle --> Busy : START
Idle --> Fault : STOP
Idle --> Fault : other request
Idle --> Detached : DETACH
Detached --> Idle : RESET
";

/// `Lamp` comes first and `Port` last, so that keys can be added to each.
fn config(lamp: &str, port: &str) -> String {
    format!(
        "[[machine]]\ntype = 'Lamp'\nstate = 'self.phase'\n{lamp}\n\
         [[machine]]\ntype = 'Gate'\nstate = 'self.phase'\nevent = 'input'\n\
         [[machine]]\ntype = 'Port'\nstate = 'self.phase'\nevent = 'code'\nspec = 'port.mmd'\n{port}\n"
    )
}

#[test]
fn events_are_what_can_be_sent_and_arrows_need_evidence() {
    let project = Project::library(SOURCE)
        .file("port.mmd", DIAGRAM)
        .file("statecov.toml", config("", ""));
    project
        .statecov(&["test", "--lib", "-v"])
        .exits(0)
        .says("Events never fired: `dim`\n")
        .says("Idle -> Busy : START, taken on `1`")
        .says("`Idle -> Fault : STOP` counts as uncovered: `2`, `9` took it or another way");
    let report = project.report();
    assert_eq!(report.machine("Lamp").total("events"), (2, 3));
    assert_eq!(report.machine("Gate").total("events"), (2, 2));
    assert_eq!(report.machine("Port").total("transitions"), (1, 5));
    assert_eq!(
        report.machine("Port").0["arrows"][0]["taken_on"],
        json!(["1"])
    );

    // No test sends 3, and only the arrow that is not implemented leads to `Detached`.
    let port = "triggers = { STOP = '3' }\nunimplemented = [{ from = 'Idle', to = 'Detached', reason = 'Not here.' }]";
    project.write("statecov.toml", config("event-list = ['on', 'off']", port));
    project.statecov(&["report"]).exits(0);
    let report = project.report();
    assert_eq!(report.machine("Lamp").total("events"), (2, 2));
    assert_eq!(report.machine("Port").total("states"), (3, 3));
    assert_eq!(report.machine("Port").total("transitions"), (2, 3));
    assert_eq!(report.machine("Port").0["uncovered"][0]["label"], "STOP");
}

#[test]
fn a_wrapper_does_not_hide_the_event_that_it_calls() {
    const FUSE: &str = "
pub enum Phase { Closed, Open }
pub struct Fuse { phase: Phase }
impl Fuse {
    fn set(&mut self, phase: Phase) { self.phase = phase; }
    pub fn on_error(&mut self) { self.set(Phase::Open); }
    pub fn on_success(&mut self) { self.set(Phase::Open); }
    pub fn guard(&mut self, result: u8) {
        match result { 0 => self.on_error(), 1 => self.on_success(), _ => self.set(Phase::Open) }
    }
}
#[test]
fn trips() { for result in [0, 0, 1, 2] { Fuse { phase: Phase::Closed }.guard(result); } }
";
    let config = "[[machine]]\ntype = 'Fuse'\nstate = 'self.phase'\nspec = 'fuse.mmd'\n";
    let diagram = "stateDiagram-v2\nClosed --> Open : on_error\nOpen --> Closed : on_success\n";
    let project = Project::library(FUSE)
        .file("statecov.toml", config)
        .file("fuse.mmd", diagram);
    project.statecov(&["test", "--lib"]).exits(3);
    let report = project.report();
    let violations = ["Closed -guard-> Open x1", "Closed -on_success-> Open x1"];
    assert_eq!(report.machine("Fuse").violations(), violations);
    assert_eq!(report.machine("Fuse").0["arrows"][0]["count"], 2);

    project.edit("fuse.mmd", "on_error", "guard");
    project.statecov(&["report"]).exits(0);
    assert_eq!(
        project.report().machine("Fuse").transitions(),
        ["Closed -guard-> Open x4"]
    );
}

const REQUESTS: &str = r#"
pub mod codes {
    pub const START: u8 = 0x01;
    pub const STOP: u8 = START + 2;
    pub const RESET: u8 = 1 << 2;
}
pub struct Request { pub code: u8 }
#[derive(Clone, Copy, PartialEq)]
pub enum Phase { Idle, Busy, Fault, Detached }
pub struct Port { phase: Phase }
impl Port {
    pub fn request(&mut self, request: Request) {
        match request.code {
            codes::START => self.phase = Phase::Busy,
            _ => self.other(request.code),
        }
    }
    fn other(&mut self, number: u8) {
        use codes::*;
        self.phase = if matches!(number, STOP) || number == RESET { Phase::Idle } else { Phase::Fault };
    }
}
#[test]
fn sends() {
    for (phase, code) in [(Phase::Idle, 1), (Phase::Busy, 3), (Phase::Busy, 9), (Phase::Fault, 3)] {
        Port { phase }.request(Request { code });
    }
}
"#;

fn port(diagram: &str, keys: &str) -> Project {
    let config = "[[machine]]\ntype = 'Port'\nstate = 'self.phase'\nevent = 'request.code'\nspec = 'port.mmd'\n";
    Project::library(REQUESTS)
        .file(
            "port.mmd",
            format!("stateDiagram-v2\n[*] --> Idle\n{diagram}"),
        )
        .file("statecov.toml", format!("{config}{keys}\n"))
}

#[test]
fn a_number_has_the_name_of_its_constant() {
    let diagram =
        "Idle --> Busy : START\nBusy --> Idle : 0x03\nBusy --> Fault : 9\nFault --> Idle : RESET\n";
    let project = port(diagram, "strict = true");
    project
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("no arrow allows `Fault -> Idle` on `STOP`")
        .says("the diagram lacks the code's state `Detached`");
    // No test sends RESET. The events are the three constants, and the number that the diagram has.
    assert_eq!(project.report().machine("Port").total("events"), (3, 4));
    assert_eq!(
        project.report().machine("Port").total("transitions"),
        (3, 4)
    );
    project
        .statecov(&["spec", "infer"])
        .exits(0)
        .says("Idle --> Busy : START")
        .says("Busy --> Fault : 9");

    let allowance =
        "allow = [{ from = 'Fault', event = 3, to = 'Idle', reason = 'Either will do.' }]";
    project.edit("statecov.toml", "strict = true", allowance);
    project.statecov(&["report"]).exits(0);
}

#[test]
fn bind_drafts_only_what_a_run_shows() {
    let diagram = "Idle --> Busy : host starts\nBusy --> Idle : host stops\nFault --> Idle : host stops\n\
        Busy --> Fault : bad request\nBusy --> Fault : overrun\nIdle --> Detached : cable pulled\n";
    let project = port(diagram, "# Mine.");
    project.statecov(&["test", "--lib"]).exits(0);
    project
        .statecov(&["spec", "bind"])
        .exits(0)
        .says("bind `overrun` by hand, since `9` took it or another")
        .says("bind `cable pulled` by hand, since no test took it");
    let written = project.read("statecov.toml");
    let table = "[machine.triggers]\n\"host starts\" = \"START\"\n\"host stops\" = \"STOP\"\n";
    assert!(
        written.contains(table) && written.contains("# Mine."),
        "{written}"
    );
    project
        .statecov(&["report", "-v"])
        .exits(0)
        .never_says("taken on");
}

#[test]
fn a_state_can_be_excused_or_drawn_twice() {
    let diagram = "Idle --> Busy : START\nBusy --> Done : STOP\nBusy --> Fault\nFault --> Done : STOP\n\
        Done --> Busy : START\nstate \"Fault\" as again\nBusy --> again\nDetached --> Idle\nIdle --> Detached : RESET\n";
    let keys = "aliases = { Done = 'Idle' }\nfail-under = { states = 100, transitions = 100, events = 66 }\n\
        unimplemented = [{ state = 'Detached', reason = 'A bootloader never is.' }]";
    let project = port(diagram, keys);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .never_says("warning");
    let report = project.report();
    assert_eq!(report.machine("Port").total("states"), (5, 5));
    assert_eq!(report.machine("Port").total("transitions"), (6, 6));
    assert_eq!(
        report.machine("Port").state("Detached")["totals"]["lines"]["total"],
        0
    );
    project.statecov(&["spec", "check", "--lib"]).exits(0);

    project.edit("statecov.toml", "'Detached'", "'Detatched'");
    project
        .statecov(&["report"])
        .exits(2)
        .says("did you mean `Detached`?");
}

#[test]
fn spec_check_and_test_say_the_same_of_each_entry() {
    let diagram =
        "Idle --> Busy : START\nBusy --> Idle\nBusy --> Fault\nFault --> Idle\nIdle --> Detached\n";
    let project = port(diagram, "");
    let declared = project.read("statecov.toml");
    for (keys, code, text) in [
        ("event-list = ['STRAT']", 2, "did you mean `START`?"),
        (
            "also-count = 'src/none.rs'",
            2,
            "there is no file src/none.rs",
        ),
        ("transient = 'Poisoned'", 0, "`transient` names `Poisoned`"),
        ("triggers = { START = 'no_such_*' }", 2, "which is no event"),
        (
            "unimplemented = [{ from = 'Idle', reason = 'No.' }]",
            2,
            "either `state`, or `from` and `to`",
        ),
    ] {
        project.write("statecov.toml", format!("{declared}{keys}\n"));
        project.statecov(&["test", "--lib"]).exits(code).says(text);
        project
            .statecov(&["spec", "check", "--lib"])
            .exits(code)
            .says(text);
    }
}

#[test]
fn a_function_that_writes_is_an_event_before_it_has_run() {
    let source = "pub enum S { Idle, Busy }
        pub struct M { state: S }
        impl M { pub fn start(&mut self) { self.state = S::Busy } }
        pub fn force(m: &mut M) { m.state = S::Busy }
        fn rest(m: &mut M) { m.state = S::Idle }
        impl M { pub fn stop(&mut self) { rest(self) } }
        #[test] fn starts() { let mut m = M { state: S::Idle }; m.start(); m.stop() }";
    Project::library(source)
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'M'\nstate = 'self.state'\nspec = 'm.mmd'\n",
        )
        .file(
            "m.mmd",
            "stateDiagram-v2\n[*] --> Idle\nIdle --> Busy : force\nBusy --> Idle : rest\n",
        )
        .statecov(&["test", "--lib"])
        .exits(3)
        .says("`Idle -> Busy` on `start`")
        .never_says("`Busy -> Idle` on `stop`");
}

#[test]
fn a_label_that_picks_a_payload_is_not_taken_as_checked() {
    let source = "pub enum S { Idle, Busy }
        pub enum Code { Enter, Escape }
        pub enum Input { Key(Code), Coin(u8) }
        pub struct M { state: S }
        impl M { pub fn on(&mut self, input: Input) { self.state = if let Input::Key(_) = input { S::Busy } else { S::Idle } } }
        #[test] fn runs() { let mut m = M { state: S::Idle }; m.on(Input::Key(Code::Escape)); m.on(Input::Coin(1)) }";
    let machine =
        "[[machine]]\ntype = 'M'\nstate = 'self.state'\nevent = 'input'\nspec = 'm.mmd'\n";
    let diagram = "stateDiagram-v2\n[*] --> Idle\nIdle --> Busy : Key(Enter)\nBusy --> Busy : Key(Escape)\nBusy --> Idle : Coin(Cents)\n";
    let project = Project::library(source)
        .file("statecov.toml", machine)
        .file("m.mmd", diagram);
    project
        .statecov(&["test", "--lib"])
        .exits(0)
        .says("pick a payload");
    project.write("statecov.toml", format!("{machine}strict = true\n"));
    project
        .statecov(&["report"])
        .exits(2)
        .says("no run shows the payload in `Key(Enter)`")
        .never_says("Coin(Cents)");
}
