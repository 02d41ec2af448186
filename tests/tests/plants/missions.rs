//! Missions through an environment.

use std::collections::BTreeSet;

use statecov_tests::Project;

#[test]
fn missions_take_all_55_arrows_of_17_modes() {
    let steps = (0..17).flat_map(|from| [1, 3, 7].map(|step| (from, (from + step) % 17)));
    let arrows = BTreeSet::from_iter(steps.chain([(0, 5), (4, 2), (9, 1), (16, 8)]));
    assert_eq!(arrows.len(), 55);
    let mut diagram = "stateDiagram-v2\n[*] --> M0 : / d = 0\n".to_owned();
    for (from, to) in &arrows {
        let event = if to % 4 == 0 {
            String::new()
        } else {
            format!("to_{to} ")
        };
        diagram += &format!("M{from} --> M{to} : {event}/ d = {to}\n");
    }
    let project = Project::copy_of("examples/energy-manager").file("flight.mmd", diagram);
    let keys = project.read("statecov.toml");
    project.write(
        "statecov.toml",
        keys.split("always").next().unwrap().to_owned() + "mission = 'flight.mmd'\ndwell = '20ms'",
    );
    project
        .statecov(&["simulate", "--save", "all.csv"])
        .exits(0)
        .says("55 of the environment's 55 arrows");

    let table = project.read("all.csv");
    let rows = Vec::from_iter(table.lines().map(|it| Vec::from_iter(it.split(','))));
    let column = rows[0].iter().position(|it| *it == "d").unwrap();
    let mode = |row: &[&str]| row[column].parse::<f64>().unwrap() as i32;
    let within_missions = rows[1..].windows(2).filter(|it| it[1][0] != "0");
    let taken = within_missions
        .map(|it| (mode(&it[0]), mode(&it[1])))
        .filter(|(from, to)| from != to);
    assert_eq!(BTreeSet::from_iter(taken), arrows);
}

#[test]
fn missions_are_exported_and_their_mistakes_are_refused() {
    let project = Project::copy_of("examples/energy-manager");
    let export = || project.statecov(&["simulate", "--export", "drawn"]);
    export().exits(0);
    let expected = "sequenceDiagram
    title jump
    actor Environment
    participant Plant as Plant of Manager
    Note over Environment,Plant: Ground, d = 5 for 10s
    Environment->>Plant: test_winch
    Note over Environment,Plant: Winch, d = 65 for 20s
";
    assert_eq!(project.read("drawn/jump.mmd"), expected);

    project.edit("statecov.toml", "10s\", \"Winch", "10s\", \"Hover");
    export()
        .exits(2)
        .says("no arrow leads from `Ground` to `Hover`");
    let keys = project.read("statecov.toml");
    project.write("statecov.toml", keys.split("missions.").next().unwrap());
    let export_of = |arrows: &str| {
        project.write("flight.mmd", format!("stateDiagram-v2\n{arrows}"));
        export()
    };
    export_of(
        "[*] --> A : / d = 5\nA --> B : after(7s) / d = 1 / 2\nB --> [*] : land\nC --> A : back",
    )
    .exits(0)
    .says("no generated mission takes `C -> A : back`");
    let drawn = project.read("drawn/mission_1.mmd");
    assert!(
        drawn.contains("A, d = 5 for 7s") && drawn.ends_with("B, d = 0.5 for 20s\n"),
        "{drawn}"
    );
    export_of("[*] --> A : / d = 5\nA --> B : go / dd = 9")
        .exits(2)
        .says("`dd` has no value");
    export_of("[*] --> A : / d = 5\nA --> B : when(v < 25)")
        .exits(2)
        .says("cannot wait for `v`");
    export_of("[*] --> A : / d = 5, v = 2")
        .exits(2)
        .says("`v` gets its values from its rate");
}
