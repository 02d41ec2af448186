//! What `spec check`, `spec accept` and `spec infer` work out.

use statecov_diagrams::infer;
use statecov_model::lint::{Flaw, lint};
use statecov_model::settings::Placed;
use statecov_model::{Overlay, draft};

use crate::support::Case;
use crate::texts::read_files;

#[track_caller]
fn finds(case: Case, expected: &[(Flaw, u32, &str)]) {
    let findings = lint(&case.model, &case.overlay, &case.observed.code);
    let places: Vec<_> = findings
        .iter()
        .map(|finding| (finding.flaw, finding.place.line))
        .collect();
    assert_eq!(
        places,
        expected
            .iter()
            .map(|&(flaw, line, _)| (flaw, line))
            .collect::<Vec<_>>(),
        "{findings:#?}"
    );
    for (finding, (.., text)) in findings.iter().zip(expected) {
        assert!(
            format!("{} {}", finding.message, finding.help).contains(text),
            "{finding:?}"
        );
    }
}

#[test]
fn each_kind_of_flaw_is_found_at_its_line() {
    let diagram = "[*] --> Idle\nIdle --> Conected : open\nIdle --> Stuck : open()\nConected --> Idle : clse\nLost --> Idle";
    finds(
        Case::new(diagram, "Idle Connected Stuck Lost", "open close"),
        &[
            (Flaw::NotInDiagram, 1, "did you mean `Conected`?"),
            (Flaw::NotInCode, 3, "did you mean `Connected`?"),
            (Flaw::Unreachable, 6, "`Lost`"),
            (Flaw::DeadEnd, 4, "`Stuck`"),
            (Flaw::Ambiguous, 4, "Idle -> Conected : open"),
            (Flaw::NearMiss, 5, "did you mean `close`?"),
        ],
    );
}

#[test]
fn composites_guards_and_final_markers_are_no_flaws() {
    let diagram = "[*] --> A\nA --> P : go [x]\nA --> End : go [!x]\nstate P {\n[*] --> B\n--\n[*] --> C\n}\nP --> A\nEnd --> [*]";
    finds(Case::new(diagram, "", "go"), &[]);
    finds(
        Case::new("A --> B\nB --> A", "", ""),
        &[(Flaw::NoStart, 1, "no initial marker")],
    );
    finds(
        Case::new("[*] --> B\nstate P {\n[*] --> A\nB\n}\nP --> [*]", "", ""),
        &[(Flaw::Unreachable, 4, "`A`")],
    );
}

#[test]
fn accepting_allows_todays_violations_and_no_others() {
    let case = Case::new("A --> B : go", "A B C", "go stop")
        .overlay("strict = true")
        .run("t", "A go B stop C stop = stop A stop C");
    let allow = draft::allowances(&case.observed, &case.check(), "known");
    assert_eq!(
        allow
            .iter()
            .map(|entry| entry.describe())
            .collect::<Vec<_>>(),
        ["C -> A on stop", "A | B | C -> C on stop"]
    );
    let accepted = Case {
        overlay: Overlay {
            allow: allow
                .into_iter()
                .map(|value| Placed {
                    place: Default::default(),
                    value,
                })
                .collect(),
            strict: true,
            ..Overlay::default()
        },
        ..case
    };
    accepted
        .violates(&[])
        .run("new", "B stop A go C")
        .violates(&["B stop A", "A go C"]);
}

#[test]
fn any_run_conforms_to_its_inferred_diagram_and_covers_it() {
    let states = [
        "Idle",
        "IDLE",
        "state",
        "Note",
        "Open.Busy",
        "s_Open_Busy",
        "(A,true)",
        "-1",
        "1",
        "Größe",
        "a\"b<i>#59;%%",
        "[*]",
    ];
    let events = ["go", "Go", "end", "Key.Up", "7", "(a,b)", "a/b[c]"];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut pick = |names: &[&'static str]| names[random.usize(..names.len())];
        let steps: Vec<&str> = (0..25)
            .flat_map(|_| [pick(&events), pick(&[&states[..], &["="]].concat())])
            .collect();
        let case = Case::new("", &states.join(" "), &events.join(" "))
            .run("t", &format!("Idle {}", steps.join(" ")));
        let diagram = infer::mermaid(&case.observed);
        let reached: std::collections::BTreeSet<_> = case.observed.reached.iter().collect();
        // A tuple that is not reached is not drawn.
        let undrawn = usize::from(!reached.contains(&"(A,true)".to_owned()));
        let reached = reached.len();
        let result = Case {
            model: read_files(&[("a.mmd", &diagram)]).unwrap().remove(0),
            ..case
        }
        .violates(&[])
        .leaves(&[])
        .check();
        assert_eq!(
            (result.state_total.covered, result.state_total.total),
            (reached, states.len() - undrawn),
            "{diagram}"
        );
    }
}

#[test]
fn an_inferred_diagram_reads_as_one_written_by_hand() {
    let case = Case::new("", "Shut Open Locked", "open close get")
        .run("t", "Shut open Open get Open close Shut close =");
    let expected = "stateDiagram-v2\n    %% No test reached Locked. Draw their arrows, or list them in unimplemented.\n    Locked\n    [*] --> Shut\n    Shut --> Open : open\n    Shut --> Shut : close\n    Open --> Shut : close\n";
    assert_eq!(infer::mermaid(&case.observed), expected);
}
