//! Change events, and the faults of aspects: as goals, in generated tests and in the checker.

use statecov_tests::Project;

const LINK: &str = "#[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub enum Phase { #[default] Up, Degraded }
    #[derive(Default)]
    pub struct Link { pub phase: Phase, pub mute: bool, pub dark: bool, pub now: u64 }
    impl Link {
        pub fn sense(&mut self, mute: bool, dark: bool) {
            (self.mute, self.dark) = (mute, dark);
            self.phase = if mute || dark { Phase::Degraded } else { Phase::Up };
        }
        pub fn tick(&mut self) { self.now += 1; }
        pub fn crc(&mut self) { self.phase = Phase::Degraded; }
        pub fn parity(&mut self) { self.phase = Phase::Degraded; }
    }";

const MUTES: &str = "#[test] fn mutes() {
    let mut link = fixture::Link::default();
    link.sense(true, false);
    link.sense(false, false);
}";

fn link(arrows: &str, keys: &str) -> Project {
    let config = format!(
        "[[machine]]\ntype = 'Link'\nstate = 'self.phase'\nspec = 'link.mmd'\n{keys}\n\
         [machine.variables]\nmute = {{ type = 'bool', rust = 'self.mute' }}\ndark = {{ type = 'bool', rust = 'self.dark' }}\n\
         [machine.driver.inputs]\nmute = 'self.sense({{value}}, self.dark)'\ndark = 'self.sense(self.mute, {{value}})'\n"
    );
    Project::library(LINK)
        .file("link.mmd", format!("stateDiagram-v2\n[*] --> Up\n{arrows}"))
        .file("statecov.toml", config)
        .file("tests/link.rs", MUTES)
}

#[test]
fn a_change_event_occurs_when_its_condition_becomes_true() {
    let project = link(
        "Up --> Degraded : when(mute), when(dark)\nDegraded --> Up : when(not mute), when(not dark)\n",
        "",
    )
    .file(
        "cases.toml",
        "[[case]]\nname = 'fired'\nsteps = ['set mute = true', 'fire when(mute)', 'valid in_state(Degraded)']\n\
         [[case]]\nname = 'unfired'\nsteps = ['set mute = true', 'valid mute@pre == mute']\n",
    );
    project
        .statecov(&["generate"])
        .exits(0)
        .says("2 of 2 arrows; 4 of 4 triggers");
    project
        .statecov(&["spec", "test", "cases.toml"])
        .exits(101)
        .says("pass Link: fired")
        .says("error Link: unfired");
    project.statecov(&["test", "--test", "link"]).exits(0);
    project.edit("src/lib.rs", "if mute || dark", "if dark");
    project
        .statecov(&["test", "--test", "link"])
        .exits(3)
        .says("`mute` became true, but `Up -> Degraded");
    assert_eq!(
        project.report().machine("Link").0["violations"][0]["kind"],
        "late"
    );
}

#[test]
fn code_that_misses_a_time_event_is_late() {
    let project = link(
        "Up --> Degraded : when(mute)\nDegraded --> Up : after(3s)\n",
        "clock = { rust = 'self.now', unit = 's' }",
    );
    for (ticks, exit) in [(2, 0), (3, 3)] {
        let test = format!(
            "#[test] fn waits() {{ let mut link = fixture::Link::default(); link.sense(true, false); for _ in 0..{ticks} {{ link.tick(); }} }}"
        );
        project.write("tests/link.rs", test);
        project.statecov(&["test", "--test", "link"]).exits(exit);
    }
    assert_eq!(
        project.report().machine("Link").0["violations"][0]["kind"],
        "late"
    );
}

#[test]
fn each_trigger_of_a_drawn_aspect_is_a_goal_in_its_class() {
    let project = link("", "aspects = ['media.toml']\nfail-under-fault-class = { 'media.video' = 100 }")
        .file(
            "media.toml",
            "fault-class = 'media'\nseverity = 'high'\npointcut = { states = 'Up' }\nintroduce.diagram = 'media.mmd'\n\
             [faults]\naudio = 'when(mute)'\nvideo = ['when(dark)']\nwire = ['crc', 'parity']\n",
        )
        .file(
            "media.mmd",
            "stateDiagram-v2\nPointcut --> Degraded : when(mute), when(dark), crc, parity\n\
             Degraded --> Pointcut : when(not mute and not dark)\n",
        );
    project
        .statecov(&["test", "--test", "link"])
        .exits(1)
        .says("among `Up -> Degraded : when(dark)`");
    // One state, four ways in and one way back.
    let report = project.report();
    let classes = &report.machine("Link").0["fault_classes"];
    let totals = ["media", "media.audio", "media.video", "media.wire"]
        .map(|it| [&classes[it]["covered"], &classes[it]["total"]].map(|it| it.as_u64().unwrap()));
    assert_eq!(totals, [[3, 6], [1, 1], [0, 1], [0, 2]]);
    project
        .statecov(&["spec", "show"])
        .exits(0)
        .says("adds or changes:\n  Degraded\n  Up -> Degraded");

    project
        .statecov(&["generate", "--missing"])
        .exits(0)
        .says("3 of 3 triggers");
    project
        .statecov(&["generate", "--cover", "fault-pairs"])
        .exits(0)
        .says("2 steps; 1 of 1 pairs");
    project
        .statecov(&["generate", "--cover", "faults", "--severity", "low"])
        .exits(2);
    project
        .statecov(&[
            "generate",
            "--cover",
            "faults",
            "--severity",
            "high",
            "--output-path",
            "tests/faults.rs",
        ])
        .exits(0)
        .says("4 of 4 triggers");
    project
        .statecov(&["test", "--test", "faults", "--test", "link"])
        .exits(0)
        .says("media: 6/6");
    project.edit("media.toml", "'parity'", "'party'");
    project
        .statecov(&["generate"])
        .exits(2)
        .says("media.toml:8")
        .says("did you mean `parity`?");
}

#[test]
fn a_pointcut_picks_by_the_kind_of_event() {
    let aspect = "[[machine.aspects]]\nname = 'quiet'\npointcut = { arrows = '*', event-kind = 'call' }\n\
        advice = [{ at = 'before', guard = 'not mute' }]";
    link(
        "Up --> Degraded : crc\nDegraded --> Up : when(not dark)\n",
        aspect,
    )
    .statecov(&["spec", "show"])
    .exits(0)
    .says("Up -> Degraded : crc [not mute]\n  Degraded -> Up : when(not dark)\n");
}
