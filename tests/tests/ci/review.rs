use statecov_tests::Project;

use crate::{DOOR, door};

#[test]
fn a_review_names_the_state_in_which_a_new_branch_never_ran() {
    let project = door().file(".gitignore", "target\n*.json\n");
    project.git(&["init", "--quiet"]);
    project.git(&["add", "."]);
    project.git(&["commit", "--quiet", "--message", "Base"]);
    project
        .statecov(&["review", "--base", "HEAD"])
        .exits(2)
        .says("run `cargo statecov test` first");
    project
        .statecov(&["test", "--lib", "--json", "--output-path", "base.json"])
        .exits(0);
    project
        .statecov(&["review", "--base", "HEAD"])
        .exits(0)
        .says("No executable line changed");
    project
        .statecov(&["review", "--base", "nowhere"])
        .exits(2)
        .says("`nowhere` must share history");

    let branch =
        "if strength > 10 && self.state != State::Locked {\n self.knocks |= 0; // loud\n}\n";
    project.edit(
        DOOR,
        "self.knocks += strength;\n",
        &format!("self.knocks += strength;\n{branch}"),
    );
    project.git(&[
        "commit",
        "--quiet",
        "--all",
        "--message",
        "Hear loud knocks",
    ]);
    project
        .statecov(&["review", "--base", "HEAD~"])
        .exits(2)
        .says("src/door.rs has changed since");

    let tests = [
        "test",
        "--lib",
        "--",
        "--include-ignored",
        "--skip",
        "fails",
        "--skip",
        "opens_and_closes",
    ];
    project.statecov(&tests).exits(3);
    let loud = project.line(DOOR, "// loud");
    project
        .statecov(&["review", "--base", "HEAD~", "--baseline", "base.json"])
        .exits(0)
        .says("**2 of 2 changed lines ran**")
        .says(&format!(
            "| `{DOOR}:{loud}` | `self.knocks \\|= 0; // loud` | `Open` | `Closed` |"
        ))
        .says("**New violations**\n\n- no arrow allows `Open -> Locked` on `lock`")
        .says("**Arrows lost**\n\n- `Open -> Closed : close`")
        .says("```mermaid\nstateDiagram-v2");
    project
        .statecov(&["review", "--base", "HEAD~", "--github-annotations"])
        .says(&format!(
            "::warning file={DOOR},line={loud},endLine={loud},"
        ))
        .says("it ran in Open, but never in Closed")
        .says(&format!(
            "::error file={DOOR},line={}",
            project.line(DOOR, "= State::Locked;")
        ));
}

#[test]
fn a_review_of_a_huge_change_fits_a_comment() {
    let function = |n| {
        format!(
            "pub fn f{n}_{}(a: bool) {{\n if a {{\n  return;\n }}\n}}\n",
            "x".repeat(200)
        )
    };
    let calls: String = (0..600)
        .map(|n| format!("f{n}_{}(false);", "x".repeat(200)))
        .collect();
    let project = Project::library(&format!(
        "{}#[test] fn all() {{ {calls} }}",
        (0..600).map(function).collect::<String>()
    ));
    project.git(&["init", "--quiet"]);
    project.git(&["commit", "--quiet", "--allow-empty", "--message", "Base"]);
    project.statecov(&["test", "--lib", "--no-report"]).exits(0);
    let review = project
        .statecov(&["review", "--base", "HEAD"])
        .exits(0)
        .says("1200 of 1800")
        .says("And 1180 more places");
    assert!(review.stdout.len() < 10_000, "{review}");
}

#[test]
fn a_changed_line_counts_for_the_statement_that_it_is_part_of() {
    let source = "pub fn unrun(v: &[u8]) -> u8 {
            v.iter()
                .map(|x| x * 2)
                .skip(OLD)
                .sum()
        }
        pub fn run(v: &[u8]) -> Option<usize> {
            let n = v.iter()
                .position(|x| *x > 0)
                .filter(|_| true)
                .or(Some(OLD))?;
            if n > 9 {
                std::hint::black_box(n);
                std::hint::black_box(OLD); // statecov: exclude line: needs a long slice
            }
            Some(n)
        }
        pub fn uncalled(
            _: [u8; OLD],
        ) {}
        #[test] fn runs() { run(&[1]); }";
    let project = Project::library(&source.replace("OLD", "1"));
    project.git(&["init", "--quiet"]);
    project.git(&["add", "src"]);
    project.git(&["commit", "--quiet", "--message", "Base"]);
    // The excluded line is in no total, and is no part of the `if` around it.
    let edited = source.replace(".skip(OLD)", ".skip(7)").replace("OLD", "2");
    project.write("src/lib.rs", edited + "\n#[cfg(test)] mod checks;");
    project.write("src/checks.rs", "#[test] fn idles() {}");
    project.statecov(&["test", "--lib", "--no-report"]).exits(0);
    let review = project.statecov(&["review", "--base", "HEAD"]).exits(0);
    review
        .says("1 of 3 changed lines ran")
        .says("v.iter()")
        .says("uncalled");

    // Test code is in no report, but the verdict rests on it.
    for test in ["tests/new.rs", "src/checks.rs"] {
        project.write(test, "");
        let review = project.statecov(&["review", "--base", "HEAD"]).exits(2);
        review.says(&format!("{test} has changed since"));
    }
}
