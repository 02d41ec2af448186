//! Generated tests, compiled and run against the examples.

use statecov_tests::Project;

#[test]
fn generated_tests_alone_cover_the_client_and_sneak_paths_find_its_faults() {
    let project = Project::copy_of("examples/opc-client");
    let plan = project.statecov(&["generate", "--json"]).exits(0).json();
    assert_eq!(plan["tests"][0]["steps"][0]["event"], "connect");
    assert_eq!(plan["tests"][0]["steps"][0]["to"], "Connected");
    assert!(!project.path("target").exists());

    project
        .statecov(&["generate", "--output-path", "tests/client.rs"])
        .exits(2)
        .says("would be lost");
    project
        .statecov(&["generate", "--output-path", "tests/generated.rs"])
        .exits(0);
    statecov_tests::Outcome::of(project.command("rustfmt").args([
        "--check",
        "--edition=2024",
        "tests/generated.rs",
    ]))
    .exits(0);
    project.statecov(&["test", "--test", "generated"]).exits(0);
    let report = project.report();
    assert_eq!(
        (
            report.machine("Client").total("states"),
            report.machine("Client").total("transitions")
        ),
        ((7, 7), (12, 12))
    );
    project
        .statecov(&["generate", "--missing"])
        .exits(0)
        .says("0 tests");

    project.statecov(&["test", "--test", "client"]).exits(0);
    project
        .statecov(&["generate", "--missing"])
        .exits(0)
        .says("2 of 2 arrows");

    // Shutdown is accepted in Connected and the four working states, and connect in those four.
    project
        .statecov(&["generate", "--cover", "sneak"])
        .exits(3)
        .says("accepted: shutdown in Connected leads to Down")
        .says("accepted: connect in Reading leads to Connected")
        .says("9 accepted, 0 panicked");
}

#[test]
fn a_drafted_stub_takes_a_driver_to_its_fault_state() {
    let project = Project::copy_of("examples/valve");
    std::fs::remove_dir_all(project.path("tests")).unwrap();
    project
        .statecov(&["generate", "--driver"])
        .exits(0)
        .says("let motor = stubs::OutputPinStub::default()");
    project
        .statecov(&["generate", "--output-path", "tests/generated.rs"])
        .exits(0);
    project.statecov(&["test", "--test", "generated"]).exits(0);
    assert_eq!(project.report().machine("valve").total("states"), (4, 4));
    assert!(
        project
            .read("tests/generated.rs")
            .contains("switch.is_high.push(Err(")
    );
    // Of four states and three events, the diagram has `open` in one, `poll` in one and `close` in three.
    project
        .statecov(&["generate", "--cover", "sneak"])
        .exits(0)
        .says("7 sneak paths: 7 no change");
}

#[test]
fn a_private_state_is_tested_from_beside_its_code() {
    let project = Project::copy_of("examples/bridge");
    project
        .statecov(&["generate", "--output-path", "tests/generated.rs"])
        .exits(2)
        .says("how to read its state");
    project
        .statecov(&[
            "generate",
            "--cover",
            "boundaries",
            "--output-path",
            "src/generated.rs",
        ])
        .exits(0);
    project.write(
        "src/lib.rs",
        project.read("src/lib.rs") + "#[cfg(test)]\nmod generated;\n",
    );
    project.cargo(&["test", "--lib"]).exits(0);
    project.edit("src/lib.rs", "CAPACITY: u8 = 4", "CAPACITY: u8 = 5");
    project
        .cargo(&["test", "--lib"])
        .exits(101)
        .says("Light::Full");

    project.edit("src/lib.rs", "CAPACITY: u8 = 5", "CAPACITY: u8 = 4");
    project.edit("src/lib.rs", "if self.cars == 0 {", "if false {");
    project
        .statecov(&["generate", "--cover", "sneak"])
        .exits(101)
        .says("panicked: leave in Open")
        .says("1 no change");
}

#[test]
fn mistakes_in_a_driver_name_their_line() {
    let project = Project::copy_of("examples/opc-client");
    let original = project.read("statecov.toml");
    let mistakes = [
        ("browse =", "brows =", "did you mean `browse`?"),
        ("Server::demo())", "Server::demo()", "is not Rust"),
        ("new =", "make =", "unknown field `make`"),
    ];
    for (old, new, said) in mistakes {
        project.write("statecov.toml", original.replacen(old, new, 1));
        let line = format!("statecov.toml:{}", project.line("statecov.toml", new));
        project
            .statecov(&["generate", "--output-path", "tests/generated.rs"])
            .exits(2)
            .says(said)
            .says(&line);
    }
    project.write("statecov.toml", "");
    project
        .statecov(&["generate", "--output-path", "tests/generated.rs"])
        .exits(2)
        .says("which arguments to give `read`");
}
