//! Each mistake is exit 2 before any test runs, with its place and its cure.

use statecov_tests::Project;

const MACHINE: &str = "[[machine]]\ntype = \"door::Door\"\nstate = \"self.state\"\n";

#[test]
fn mistakes_in_the_configuration() {
    let project =
        Project::copy_of("tests/fixtures/door").file("bad.mmd", "stateDiagram-v2\nA -->\n");
    let check = |config: &str, place: &str, cure: &str| {
        project.write("statecov.toml", config);
        project
            .statecov(&["test", "--lib"])
            .exits(2)
            .says(place)
            .says(cure)
            .never_says("running");
    };
    let after = |keys: &str| format!("{MACHINE}{keys}");
    check(
        &after("spek = 'door.mmd'"),
        "statecov.toml:4",
        "did you mean `spec`?",
    );
    check(
        &format!("\u{feff}\r\n{}", after("spek = 1").replace('\n', "\r\n")),
        "statecov.toml:5",
        "`spec`",
    );
    check("[machine]\ntype = 'A'", "statecov.toml:1", "two brackets");
    check(
        "state = 'self.state'",
        "statecov.toml:1",
        "under a `[[machine]]`",
    );
    check(
        "\n[[machine]]\ntype = 'A'",
        "statecov.toml:2",
        "has no `state`",
    );
    check(&after("depth = 'two'"), "statecov.toml:4", "invalid type");
    check(&after("strict = "), "statecov.toml:4", "error");
    check(
        &after("[[machine.allow]]\nfrom = 'A'\nto = 'B'"),
        "statecov.toml:4",
        "`reason`",
    );
    check(
        "[fail-under]\nline = 80",
        "statecov.toml:2",
        "did you mean `lines`?",
    );
    check(
        "[fail-under]\nlines = 101",
        "statecov.toml:2",
        "from 0 to 100",
    );
    check(&after("spec = 'none.mmd'"), "none.mmd", "help");
    check(&after("spec = 'bad.mmd'"), "bad.mmd:2", "help");

    check(
        &MACHINE.replace("door::Door", "Dooor"),
        "statecov.toml:1",
        "did you mean `door::Door`?",
    );
    check(
        &MACHINE.replace("self.state", "self.stat"),
        "statecov.toml:1",
        "self.stat",
    );
    check(
        &after("spec = 'door.mmd'\naliases = { Open = 'Opened' }"),
        "`Opened`",
        "did you mean `Open`?",
    );
    // What shows only against a diagram, the code or the disk has its own line too.
    for (keys, cure) in [
        ("aliases.Opn = 'Open'", "did you mean `Open`?"),
        ("triggers.nothing = 'open'", "labels no arrow"),
        (
            "[[machine.allow]]\nfrom = 'Opn'\nto = '*'\nreason = 'r'",
            "did you mean `Open`?",
        ),
        (
            "unimplemented = [{ from = 'No', to = 'No', reason = 'r' }]",
            "has no arrow",
        ),
        ("aspects = ['none.toml']", "none.toml"),
        ("driver.nwe = 'Door::new()'", "`new`"),
    ] {
        check(
            &after(&format!("spec = 'door.mmd'\n{keys}")),
            "statecov.toml:5",
            cure,
        );
    }
    check(&after("spec = 'none.mmd'"), "statecov.toml:4", "none.mmd");
    check("\nrequirements = 'none.csv'", "statecov.toml:2", "none.csv");
    check(&after("strict = true"), "statecov.toml:1", "add `spec");
    check(
        &after("[[machine]]\nname = 'Dor'\nspec = 'door.mmd'"),
        "statecov.toml:4",
        "did you mean `Door`?",
    );
    project.write("statecov.toml", b"\n# caf\xe9\n");
    project
        .statecov(&["test"])
        .exits(2)
        .says("statecov.toml:2")
        .says("save the file as UTF-8");
}

#[test]
fn mistakes_on_the_command_line() {
    let project = Project::library("");
    project
        .statecov(&["--fail-under-line", "80"])
        .exits(2)
        .says("--fail-under-lines");
    project
        .statecov(&["--fail-under-lines", "NaN"])
        .exits(2)
        .says("from 0 to 100");
    project
        .statecov(&["test", "--no-such-flag"])
        .exits(2)
        .says("--no-such-flag");
    project
        .statecov(&["--lcov", "--json"])
        .exits(2)
        .says("cannot be used with");
    project
        .statecov(&["--no-report", "--fail-under-lines=1"])
        .exits(2)
        .says("checks no gate");
    project
        .statecov(&["report"])
        .exits(2)
        .says("no run is recorded");
    project.write(
        ".cargo/config.toml",
        "build.target = 'wasm32-unknown-unknown'",
    );
    project
        .statecov(&[])
        .exits(2)
        .says("`build.target` is `wasm32-unknown-unknown`")
        .says("with `--target ");
    Project::empty()
        .statecov(&[])
        .exits(2)
        .says("could not find `Cargo.toml`");
    Project::empty()
        .statecov(&["completions", "bash"])
        .exits(0)
        .says("--fail-under-mcdc");
}
