//! Plants that are equations, and requirements on their signals.

use serde_json::{Value, json};
use statecov_tests::Project;

use crate::{assert_near, figure, mission};

fn entered(mission: &Value) -> Vec<(&str, f64)> {
    let all = mission["entered"].as_array().unwrap().iter();
    all.map(|it| (it["state"].as_str().unwrap(), it["time"].as_f64().unwrap()))
        .collect()
}

#[track_caller]
fn assert_bus(mission: &Value, [lowest, at, last]: [f64; 3]) {
    assert_near(figure(mission, "v", "lowest"), lowest, 0.001);
    assert_near(figure(mission, "v", "lowest_at"), at, 0.011);
    assert_near(figure(mission, "v", "last"), last, 0.001);
}

#[test]
fn the_energy_manager_holds_its_bus_up_unless_it_assists_late() {
    let project = Project::copy_of("examples/energy-manager")
        .file("needs.csv", "id,signals\nR1,holds_up\nR2,battery_rests\n");
    project.write(
        "statecov.toml",
        "requirements = 'needs.csv'\n".to_owned() + &project.read("statecov.toml"),
    );
    let simulate = || {
        project.statecov(&[
            "simulate",
            "--mission",
            "rescue",
            "--mission",
            "jump",
            "--fail-under-signals",
            "100",
        ])
    };
    let statuses = || [0, 1].map(|at| project.report().0["requirements"][at]["status"].clone());
    simulate().exits(0).says("Refill -> Assist");
    let rescue = mission(&project, "rescue");
    assert_eq!(
        entered(&rescue),
        [
            ("Refill", 11.39),
            ("Source", 17.17),
            ("Assist", 30.0),
            ("Source", 70.0)
        ]
    );
    assert_bus(&rescue, [26.692, 12.77, 30.392]);
    let jump = mission(&project, "jump");
    assert_eq!(entered(&jump), [("Assist", 10.0)]);
    assert_bus(&jump, [25.673, 13.89, 25.724]);
    assert_eq!(statuses(), ["full", "full"]);
    assert_eq!(project.report().0["unmeasured"], json!([]));
    let first = project.read("target/statecov/statecov.json");
    simulate().exits(0);
    assert_eq!(project.read("target/statecov/statecov.json"), first);

    project.edit("src/lib.rs", "demand > 40.0", "demand > 50.0");
    simulate()
        .exits(3)
        .says("`holds_up` is broken at 43.57 s in `Refill`")
        .says("in mission `rescue`")
        .says("d = 45");
    let rescue = mission(&project, "rescue");
    let times = Vec::from_iter(entered(&rescue).iter().map(|it| it.1));
    assert_eq!(times, [11.39, 17.17, 32.94, 50.0, 70.0, 70.01, 80.24]);
    assert_bus(&rescue, [22.140, 52.82, 28.997]);
    // It has been in Refill since 32.94 s.
    let violations = &project.report().0["machines"][0]["violations"];
    let found = [0, 1].map(|at| {
        ["kind", "event", "time"]
            .map(|key| violations[at][key].to_string())
            .join(" ")
    });
    assert_eq!(
        found,
        [
            r#""signal" "holds_up" 43.57"#,
            r#""signal" "recovers" 42.94"#
        ]
    );
    assert_eq!(statuses(), ["none", "full"]);
    project
        .statecov(&["report", "--junit"])
        .exits(3)
        .says("<failure");
    assert!(
        project
            .read("target/statecov/html/mission-Manager-rescue.html")
            .contains("broken at 43.57 s")
    );
}

#[test]
fn a_room_switches_when_its_closed_form_says() {
    let project = Project::copy_of("examples/thermostat");
    project.statecov(&["simulate"]).exits(0);
    let steady = mission(&project, "steady");
    let times = Vec::from_iter(entered(&steady).iter().map(|it| it.1));
    assert_eq!(times.len(), 26);
    assert_near(times[0], 97.5, 0.2);
    assert_near(times[1] - times[0], 90.2, 0.5);
    assert_near(times[2] - times[1], 181.4, 0.5);

    project.edit("statecov.toml", "1h", "200s");
    project.edit("src/lib.rs", "< 18.5", "< 19.0");
    project
        .statecov(&["simulate"])
        .exits(3)
        .says("broke its guard");
    project.edit("src/lib.rs", "< 19.0", "< 18.0");
    project
        .statecov(&["simulate"])
        .exits(3)
        .says("when it was time to leave");
}

#[test]
fn what_happens_between_two_steps_is_solved_and_judged() {
    let project = Project::library(
        "#[derive(Default)] pub enum Mode { #[default] Early, Late, Never }
        #[derive(Default)] pub struct Idler { mode: Mode }
        impl Idler {
            pub fn tick(mut self, time: f64) -> Self {
                if time >= 1.0 { self.mode = Mode::Late }
                assert!(time < 50.0, \"too long\");
                self
            }
        }",
    );
    let simulate = |plant: &str| {
        let head = "[[machine]]\ntype = 'Idler'\nstate = 'self.mode'\n[machine.plant]\nstep = 'self = self.tick({time})'\n\
            period = '1s'\nsignals = { x = 1 }\n";
        let length = if plant.contains("duration") {
            ""
        } else {
            "duration = '3s'\n"
        };
        project.write("statecov.toml", format!("{head}{length}{plant}"));
        project.statecov(&["simulate"])
    };
    let last = || figure(&mission(&project, "steady"), "x", "last");
    simulate("rates.x = '-1 / 2 * x'")
        .exits(0)
        .says("entered Late at 1.00 s")
        .says("written at 1 place, of which 1 ran");
    assert_near(last(), (-1.5_f64).exp(), 1e-7);
    simulate("rates.x = '1e7 * (time.cos() - x)'").exits(0);
    assert_near(last(), 3_f64.cos(), 1e-6);
    // A pulse of 20 ms, and an end between two steps.
    simulate("rates.x = 'if time > 1.03 && time < 1.05 { 1000 } else { 0 }'").exits(0);
    assert_near(last(), 21.0, 1e-4);
    // Each of these adds 20, in 20 ms or less. `x` can be the clock too.
    for rate in [
        "if time > 1 + 3.0 / 100 && time < 1 + 5.0 / 100 { 1000 } else { 0 }",
        "if (time - 1.04).abs() < 0.01 { 1000 } else { 0 }",
        "if (time - 1.03) * (time - 1.05) < 0 { 1000 } else { 0 }",
        "if (time + 0.96) % 1.5 < 0.01 { 1000 } else { 0 }",
        "(0.01 - (time - 1.04).abs()).max(0) * 200000",
    ] {
        simulate(&format!("rates.x = '{rate}'")).exits(0);
        assert_near(last(), 21.0, 1e-3);
    }
    // It takes 1 ms to get through, in place of 20.
    simulate("rates.x = 'if x > 2.03 && x < 2.05 { 20 } else { 1 }'").exits(0);
    assert_near(last(), 4.019, 1e-5);
    // The step at 2 s is 0.7 s after the start, and 0.2 s too late.
    let late = "rates.x = '1'\nmissions.m = ['d = 0 for 1300ms', 'd = 1 for 1700ms']\n\
        within.soon = { after = 'd > 0', time = '500ms', then = 'x > 2.9' } # no duration";
    simulate(late).exits(3).says("since 1.30 s");
    simulate(&late.replace("500ms", "700ms")).exits(0);
    simulate("rates.x = '1'\nduration = '2500ms'").exits(0);
    assert_near(last(), 3.5, 1e-7);
    simulate("rates.x = 'd'\nmissions.m = ['d = 0 for 1100ms', 'd = 10 for 1100ms', 'd = 0 for 1s'] # no duration").exits(0);
    assert_near(figure(&mission(&project, "m"), "x", "last"), 12.0, 1e-7);
    // It is 1 at every step.
    simulate("rates.x = '-12.566370614 * (6.283185307 * time).sin()'\nalways = 'x > 0'")
        .exits(3)
        .says("`x > 0` is broken at 0.");
    simulate(
        "in-state.Never = 'x > 0'\nwithin.slow = { after = 'Late', time = '5s', then = 'x > 1' }",
    )
    .exits(0)
    .says("signals 0/2")
    .says("ended while `slow` still had time");
    simulate("in-state.Late = 'x > 1'")
        .exits(3)
        .says("broken at 1.00 s in `Late`");

    simulate("rates.x = 'x * x / 2.5'")
        .exits(2)
        .says("at 2.50 s, the plant diverges");
    simulate("rates.x = '(1.5 - time).sqrt()'")
        .exits(2)
        .says("at 1.50 s, the rate of `x` is no number");
    simulate("rates.x = 'if x > 1.5 { -1 } else { 1 }'")
        .exits(2)
        .says("chatters");
    simulate("outputs.y = '0.0 / 0.0'")
        .exits(101)
        .says("output `y` is NaN");
    simulate("duration = '1min'")
        .exits(101)
        .says("at 50.00 s, the controller failed: panicked at src/lib.rs:6");
    for (plant, said) in [
        ("rates.y = '1'", "`y` has no first value"),
        ("always = 'z > 1'", "statecov.toml:9"),
        ("in-state.Lat = 'x > 1'", "Late"),
        ("rates.x = '1'\noutputs.x = '1'", "from its rate already"),
        ("outputs.y = '{z}'", "there is no signal `z`"),
        ("duration = '1ms'", "shorter than the period"),
        ("duration = 'long'", "no length of time"),
    ] {
        simulate(plant).exits(2).says(said);
    }
}
