use crate::{DOOR, door};

#[test]
fn gates_say_by_how_much_they_are_missed_and_what_to_cover() {
    let project = door();
    // Ten lines, of which `lock` has two; three states; four arrows.
    project
        .statecov(&[
            "test",
            "--lib",
            "--fail-under-lines",
            "80",
            "--fail-under-transitions=50",
        ])
        .exits(0);
    let lock = project.line(DOOR, "fn lock");
    let report = |flags: &[&str]| project.statecov(&[&["report"], flags].concat());
    report(&["--fail-under-lines", "80.1"])
        .exits(1)
        .says("lines: 8/10 (80.0%) misses the gate of 80.1% by 1")
        .says(&format!("{DOOR}:{lock}-{}", lock + 1));
    report(&["--fail-under-states", "100"])
        .exits(1)
        .says("2/3")
        .says("among `Locked`");
    report(&["--fail-under-transitions", "100"])
        .exits(1)
        .says("by 2")
        .says("`Locked -> Closed : unlock`");
    report(&["--fail-under-mcdc", "100"])
        .exits(1)
        .says("`is_inside` with T F => false");
    report(&["--fail-uncovered-lines", "2"]).exits(0);
    report(&["--fail-uncovered-functions", "0"])
        .exits(1)
        .says("`Door::lock`");
    report(&["--fail-under-relational", "0"])
        .exits(1)
        .says("relational: not measured");

    let declared = project.read("statecov.toml");
    let with = |gates: &str| {
        project.write("statecov.toml", format!("{declared}{gates}"));
        report(&[])
    };
    with("fail-under = { transitions = 50 }\n[fail-under]\nlines = 80").exits(0);
    with("[fail-under]\nfunctions = 76")
        .exits(1)
        .says("functions: 3/4");
    report(&["--no-config-gates"]).exits(0);
    with("fail-under = { transitions = 51 }")
        .exits(1)
        .says("transitions of machine `Door`")
        .says("statecov.toml:1");
    with("fail-under-in.OPEN.transitions = 100").exits(0);
    with("fail-under-in = { '*'.transitions = 50 }")
        .exits(1)
        .says("in state `Locked`")
        .never_says("in state `Closed`");
    with("fail-under-in = { '*'.transitions = 50, Locked.transitions = 0 }").exits(0);
    with("fail-under-in.Ajar.lines = 1")
        .exits(1)
        .says("in state `Ajar` of machine `Door`: not measured");

    project.write("statecov.toml", &declared);
    let violating = [
        "test",
        "--lib",
        "--fail-under-lines=100",
        "--",
        "--ignored",
        "locks",
    ];
    project
        .statecov(&violating)
        .exits(3)
        .says("misses the gate");
    project
        .statecov(&["test", "--lib", "--", "--ignored"])
        .exits(101)
        .says("no arrow allows");
    project
        .statecov(&[
            "test",
            "--lib",
            "--ignore-run-fail",
            "--",
            "--ignored",
            "fails",
        ])
        .exits(0);
}

#[test]
fn a_flag_of_a_report_can_be_a_key() {
    let project = door();
    let declared = project.read("statecov.toml");
    let with = |keys: &str| project.write("statecov.toml", format!("{declared}[report]\n{keys}\n"));
    with(
        "cobertura = true\noutput-path = 'out/c.xml'\nfail-under-lines = 80.1\nbaseline-tolerance = '1%'",
    );
    let from_below = project
        .statecov_command(&["test", "--lib"])
        .current_dir(project.path("src"))
        .output();
    statecov_tests::Outcome::from(from_below.unwrap())
        .exits(1)
        .says("gate of 80.1%");
    assert!(project.read("out/c.xml").contains("<coverage"));
    // A flag takes the place of its key.
    project
        .statecov(&["report", "--fail-under-lines=80", "--lcov"])
        .exits(0)
        .says("end_of_record");
    project.statecov(&["report", "--no-config-gates"]).exits(0);

    with("ignore-filename-regex = ['door']");
    project.statecov(&["report"]).exits(0);
    assert_eq!(project.report().total("lines"), (0, 0));

    let line = declared.lines().count() + 2;
    for (keys, text) in [
        ("lcow = true", "did you mean `lcov`?"),
        ("fail-under-lines = 101", "a percentage from 0 to 100"),
        ("open = 'yes'", "write `true` or `false`"),
        ("output-path = 'x'", "--lcov"),
    ] {
        with(keys);
        project
            .statecov(&["report"])
            .exits(2)
            .says(text)
            .says(&format!("statecov.toml:{line}"));
    }
}
