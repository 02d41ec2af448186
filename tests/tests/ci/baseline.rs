use crate::{DOOR, door};

#[test]
fn only_a_goal_that_was_covered_and_still_exists_is_lost() {
    let project = door();
    project
        .statecov(&["test", "--lib", "--json", "--output-path", "base.json"])
        .exits(0);
    let against = |rest: &[&str]| {
        project.statecov(&[&["test", "--lib", "--baseline", "base.json"], rest].concat())
    };

    // The file gets another name, its lines move down, and uncovered code comes in.
    let moved = format!(
        "\n\npub fn unused() -> u8 {{\n    1\n}}\n{}",
        project.read(DOOR)
    );
    std::fs::remove_file(project.path(DOOR)).unwrap();
    project.write("src/entry.rs", moved);
    project.edit(
        "src/lib.rs",
        "pub mod door;",
        "#[path = \"entry.rs\"]\npub mod door;",
    );
    project.write(
        "src/tests.rs",
        project.read("src/tests.rs") + "#[test]\nfn more() { Door::default().lock(); }",
    );
    against(&[]).exits(0);

    let line = |text| format!("src/entry.rs:{}", project.line("src/entry.rs", text));
    against(&["--", "--skip", "opens_and_closes"])
        .exits(1)
        .says("baseline: 3,")
        .says("the arrow `Open -> Closed : close`")
        .says(&format!("{}: the line\n", line("// closes")));
    let report =
        |flags: &[&str]| project.statecov(&[&["report", "--baseline=base.json"], flags].concat());
    report(&["--baseline-tolerance=99"])
        .exits(1)
        .says("no tolerance excuses");
    report(&["--baseline-metrics=transitions"])
        .exits(1)
        .says("baseline: 1,");
    report(&["--baseline-metrics=mcdc,states"]).exits(0);
    report(&["--baseline-metrics=line"]).exits(2);
    // This run is a second baseline, which lacks those goals too.
    report(&["--json", "--output-path=second.json"]).exits(1);
    report(&["--baseline=second.json"]).exits(0);
    against(&["--baseline=second.json", "--", "--skip", "needs_a_key"])
        .exits(1)
        .says("the `false` way of `if`")
        .says("MC/DC of `has_key`");

    // Every line still runs, but the three of `knock` no longer do so in `Open`.
    against(&["--", "--skip", "knocks_when_open"])
        .exits(1)
        .says(&format!("{}: the line in state `Open`", line("// answers")));
    let tolerating = |tolerance| {
        project.statecov(&[
            "report",
            "--baseline=base.json",
            "--baseline-tolerance",
            tolerance,
        ])
    };
    tolerating("3").exits(0).says("warning: goals lost");
    tolerating("2").exits(1);
    tolerating("50%").exits(0);
    tolerating("1%").exits(1);

    project
        .statecov(&["report", "--baseline", "Cargo.toml"])
        .exits(2)
        .says("not a statecov.json");
    project.write("base.json", r#"{ "format": 1 }"#);
    project
        .statecov(&["report", "--baseline", "base.json"])
        .exits(2)
        .says("not a whole statecov.json");
    project
        .statecov(&[
            "report",
            "--json",
            "--summary-only",
            "--output-path",
            "base.json",
        ])
        .exits(0);
    project
        .statecov(&["report", "--baseline", "base.json"])
        .exits(2)
        .says("--summary-only");
}

#[test]
fn a_way_that_is_lost_in_one_state_is_a_loss() {
    const SOURCE: &str = "
pub enum Phase { Cold, Warm }
pub struct Oven { pub phase: Phase }
impl Oven {
    pub fn limit(&mut self, degrees: u8) -> u8 { if degrees > 200 { 200 } else { degrees } }
}
#[test] fn cold() { for it in [1, 255] { Oven { phase: Phase::Cold }.limit(it); } }
#[test] fn warm_low() { Oven { phase: Phase::Warm }.limit(1); }
#[test] fn warm_high() { Oven { phase: Phase::Warm }.limit(255); }
";
    let project = statecov_tests::Project::library(SOURCE).file(
        "statecov.toml",
        "[[machine]]\ntype = 'Oven'\nstate = 'self.phase'\n",
    );
    project
        .statecov(&["test", "--lib", "--json", "--output-path=base.json"])
        .exits(0);
    project.write("src/lib.rs", format!("\n\n{SOURCE}"));
    project
        .statecov(&[
            "test",
            "--lib",
            "--baseline=base.json",
            "--",
            "--skip=warm_high",
        ])
        .exits(1)
        .says("baseline: 1,")
        .says("src/lib.rs:7: way 1 of the line's branches in state `Warm`");
}
