//! Sequence diagrams run against two machines.

use statecov_tests::Project;

const CHECKOUT: &str = "scenarios/checkout.mmd";

#[test]
fn a_scenario_passes_and_fails_where_two_messages_are_swapped() {
    let project = Project::copy_of("examples/till");
    project
        .statecov(&["scenario"])
        .exits(0)
        .says("2 passed, 0 failed");
    assert_eq!(project.report().machine("Terminal").total("states"), (3, 3));

    let (wake, reserve) = (
        "    Till->>Terminal: wake\n",
        "    Till->>Terminal: reserve(750..)\n",
    );
    project.edit(
        CHECKOUT,
        &[wake, reserve].concat(),
        &[reserve, wake].concat(),
    );
    let runs = project.statecov(&["scenario", "--json"]).exits(101).json();
    let run = &runs["scenarios"][0];
    let faults: Vec<_> = run["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["status"] != "expected")
        .collect();
    assert_eq!(
        (&run["verdict"], faults.len()),
        (&"failed".into(), 2),
        "{faults:#?}"
    );
    let missing = faults
        .iter()
        .find(|row| row["status"] == "missing")
        .unwrap();
    let swapped = [wake, reserve].map(|line| project.line(CHECKOUT, line.trim()));
    assert!(
        swapped
            .iter()
            .any(|line| missing["location"]["line"] == *line)
    );
    let page = project.read("target/statecov/html/scenarios.html");
    assert!(
        [
            "<g class=\"missing\"",
            "<g class=\"unexpected\"",
            "<g class=\"expected\""
        ]
        .iter()
        .all(|it| page.contains(it))
    );
}

#[test]
fn a_test_is_exported_and_runs_again_and_a_panic_or_a_hang_ends_a_run() {
    let project = Project::copy_of("examples/till");
    let test = "use till::*;\n#[test]\nfn buys() {\n    let mut till = Till::new(Terminal::new(1000));\n    \
        till.scan(400);\n    till.pay().unwrap();\n}\n";
    project.write("tests/sales.rs", test);
    project.edit(
        "src/lib.rs",
        "self.total += cents;",
        "while cents == 7 { std::thread::park() }\nself.total += cents;",
    );
    project
        .statecov(&["scenario", "--export", "buys", "--output-path", "buys.mmd"])
        .exits(0);
    let exported = project.read("buys.mmd");
    for line in [
        "Test->>Till: scan(400)",
        "Till->>Terminal: reserve(400)",
        "Terminal-->>Till: 600",
        "Note over Till: Paid",
    ] {
        assert!(exported.contains(line), "{exported}");
    }
    project.write(
        "overflow.puml",
        "@startuml\nloop 2\nTest -> Till : scan(4000000000)\nend\n@enduml\n",
    );
    project.write(
        "hang.mmd",
        "sequenceDiagram\n%% timeout 1s\nTest->>Till: scan(7)\n",
    );
    project
        .statecov(&["scenario", "buys.mmd", "overflow.puml", "hang.mmd"])
        .exits(101)
        .says("scenario buys ... passed")
        .says("scenario overflow ... error")
        .says("attempt to add with overflow")
        .says("scenario hang ... failed");

    project.write("typo.mmd", "sequenceDiagram\nTest->>Till: scann(1)\n");
    project
        .statecov(&["scenario", "typo.mmd"])
        .exits(2)
        .says("typo.mmd:2")
        .says("did you mean `scan`?");
}

const MONITOR: &str =
    "mod hal { pub trait Sensor { fn read(&mut self, channel: u8) -> Result<u8, ()>; } }
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Mode { Calm, Alarm }
    pub struct Monitor<S> { pub mode: Mode, sensor: S, polls: u8 }
    impl<S: hal::Sensor> Monitor<S> {
        pub fn new(sensor: S) -> Self { Self { mode: Mode::Calm, sensor, polls: 0 } }
        pub fn poll(&mut self) -> bool {
            self.polls += 1;
            if self.sensor.read(3).is_ok_and(|it| it > 90) { self.mode = Mode::Alarm; }
            self.mode == Mode::Alarm
        }
    }";

fn monitor() -> Project {
    Project::library(MONITOR)
        .file(
            "monitor.mmd",
            "stateDiagram-v2\n[*] --> Calm\nCalm --> Alarm : poll\n",
        )
        .file(
            "statecov.toml",
            "[[machine]]\ntype = 'Monitor'\nstate = 'self.mode'\nspec = 'monitor.mmd'\n\
             variables.polls = { type = 'u8', rust = 'self.polls' }\n",
        )
}

#[test]
fn a_stub_is_checked_and_returns_what_is_drawn_in_each_branch() {
    let project = monitor().file(
        "alarm.mmd",
        "sequenceDiagram\nTest->>Monitor: poll\nMonitor->>Sensor: read(3)\n\
         alt hot\nSensor-->>Monitor: 99\nNote over Monitor: Alarm\n\
         else broken\nSensor-->>Monitor: Err(())\nNote over Monitor: Calm\nend\n",
    );
    project
        .statecov(&["scenario", "alarm.mmd"])
        .exits(0)
        .says("2 passed");
    project.edit("src/lib.rs", "read(3)", "read(4)");
    project
        .statecov(&["scenario", "alarm.mmd"])
        .exits(101)
        .says("Monitor -> Sensor: read(4) (expected read(3))")
        .says("0 passed");
    project.edit("alarm.mmd", "read(3)", "reed(3)");
    project
        .statecov(&["scenario", "alarm.mmd"])
        .exits(2)
        .says("alarm.mmd:3")
        .says("did you mean `read`?");
}

#[test]
fn notes_and_guards_that_name_variables_are_checked() {
    let polls = |note: &str| {
        format!(
            "sequenceDiagram\nTest->>Monitor: poll\nloop while polls < 3\nTest->>Monitor: poll\nend\nNote over Monitor: {note}\n"
        )
    };
    monitor()
        .file("right.mmd", polls("polls == 3"))
        .file("wrong.mmd", polls("polls == 7"))
        .file("unknown.mmd", polls("powered == true"))
        .file(
            "twice.mmd",
            "sequenceDiagram\nTest->>Monitor: poll\nNote over Monitor: Alarm\nMonitor-->>Test: true\n\
             Test->>Monitor: poll\nNote over Monitor: Alarm\nMonitor-->>Test: true\n",
        )
        .statecov(&["scenario", "right.mmd", "wrong.mmd", "unknown.mmd", "twice.mmd"])
        .exits(101)
        .says("scenario right ... passed")
        .says("at polls = 3 (expected polls == 7)")
        .says("unknown.mmd:6: `powered == true` is not checked")
        .says("2 passed, 2 failed, 0 errors");
}

#[test]
fn an_instance_that_has_moved_is_exported_as_one_lifeline() {
    let project = Project::copy_of("examples/opc-client");
    let test = "browsed_tags_can_be_read";
    project
        .statecov(&["scenario", "--export", test, "--output-path", "out.mmd"])
        .exits(0);
    assert_eq!(project.read("out.mmd").matches("participant").count(), 1);
    project.statecov(&["scenario", "out.mmd"]).exits(0);
}
