//! What each format's text means.

use statecov_diagrams::{read, read_one};
use statecov_model::show::ListedMachine;
use statecov_model::{Kind, Model, Problem};

use crate::samples::SAMPLES;
use crate::texts::{model, read_files};

/// The states' paths, then the drawn arrows, each list sorted.
pub fn summary(model: &Model) -> (Vec<String>, Vec<String>) {
    let mut states: Vec<String> = model
        .states()
        .filter(|(_, state)| state.kind.is_state())
        .map(|(id, _)| model.path(id))
        .collect();
    let listed = ListedMachine::new(model).transitions.into_iter();
    let mut arrows: Vec<String> = listed
        .map(|arrow| {
            format!("{}>{} {}", arrow.from, arrow.to, arrow.label)
                .trim()
                .to_owned()
        })
        .collect();
    states.sort();
    arrows.sort();
    (states, arrows)
}

#[track_caller]
fn reads_as(text: &str, states: &[&str], arrows: &[&str]) {
    let (found_states, found_arrows) = summary(&model(text));
    assert_eq!(found_states, states);
    assert_eq!(found_arrows, arrows);
}

#[track_caller]
pub fn is_refused(files: &[(&str, &str)], problem: Problem, place: &str) {
    let error = read_files(files).unwrap_err();
    assert_eq!(
        (error.problem, error.place.to_string()),
        (problem, place.to_owned()),
        "{error}"
    );
}

#[track_caller]
fn assert_is_the_pump(file: &str, bytes: &[u8]) {
    let model = read_one(file, &|_| Ok(bytes.to_vec())).unwrap();
    let (states, arrows) = summary(&model);
    assert_eq!(model.name, "Pump", "{file}");
    assert_eq!(
        states,
        ["Aus", "Läuft", "Läuft.Fast", "Läuft.Slow", "Störung"],
        "{file}"
    );
    let branches: &[&str] = match model.eager_eventless {
        true => &["Aus>Läuft start [primed]", "Aus>Störung start"],
        false => &[
            "Aus>ready start",
            "[*]>Aus",
            "ready>Läuft [primed]",
            "ready>Störung [else]",
        ],
    };
    let mut expected = [
        branches,
        &[
            "Läuft>Aus stop",
            "Slow>Fast faster, boost / rpm = 2",
            "[*]>Slow",
        ],
    ]
    .concat();
    expected.sort_unstable();
    assert_eq!(arrows, expected, "{file}");
    assert_eq!(model[model.find("Slow")[0]].entry, ["rpm = 1"], "{file}");
}

#[test]
fn every_format_gives_the_same_machine_however_it_is_saved() {
    for (file, text) in SAMPLES {
        assert_is_the_pump(file, text.as_bytes());
        assert_is_the_pump("no-extension", text.as_bytes());
        assert_is_the_pump(
            file,
            format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).as_bytes(),
        );
        assert_is_the_pump(file, text.replacen('ä', "a\u{308}", 1).as_bytes());
        let utf16: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_is_the_pump(file, &utf16);
        // These letters have the same numbers in windows-1252 as in Unicode.
        let western: Vec<u8> = text
            .replace("UTF-8", "windows-1252")
            .chars()
            .map(|c| c as u8)
            .collect();
        match text.starts_with("<?xml") {
            true => assert_is_the_pump(file, &western),
            false => {
                assert!(
                    read(file, &|_| Ok(western.clone()))
                        .unwrap_err()
                        .message
                        .contains("not valid UTF-8")
                )
            }
        }
    }
}

#[test]
fn fences_are_numbered_among_state_diagrams_and_keep_their_lines() {
    let text = "```mermaid\nflowchart LR\nx --> y\n```\n\n> ```mermaid\n> stateDiagram\n> A --> B\n> ```\n\n\
        ```plantuml\nAlice -> Bob : hello\n```\n~~~plantuml\ntitle Second\n[*] --> C\n~~~\n```mermaid\nstateDiagram\nD -> E\n```\n";
    let pick = |spec| {
        read_one(spec, &|path| {
            if path.ends_with("a.md") {
                Ok(text.into())
            } else {
                Err(std::io::ErrorKind::NotFound.into())
            }
        })
    };
    assert_eq!(
        pick("a.md#1")
            .unwrap()
            .arrows()
            .map(|(_, arrow)| arrow.place.line)
            .collect::<Vec<_>>(),
        [8]
    );
    assert_eq!(summary(&pick("a.md#2").unwrap()).0, ["C"]);
    assert_eq!(pick("a.md#second").unwrap().name, "Second");
    assert_eq!(pick("a.md#3").unwrap_err().place.line, 20);
}

#[test]
fn an_indented_fence_is_read() {
    let models = read_files(&[(
        "a.md",
        "!!! note\n\n    ```mermaid\n    stateDiagram\n    A --> B\n    ```\n",
    )])
    .unwrap();
    assert_eq!(
        (summary(&models[0]).1, models[0].place.line),
        (vec!["A>B".to_owned()], 4)
    );
}

#[test]
fn a_state_may_keep_its_arrows_in_its_own_block() {
    let model =
        model("@startuml\nstate P {\nstate A {\nA --> B\nA --> [*]\n}\nstate B\n}\n@enduml");
    assert_eq!(
        model
            .arrows()
            .map(|(_, arrow)| model.path(arrow.to))
            .collect::<Vec<_>>(),
        ["P.B", "P.[*]"]
    );
}

#[test]
fn doc_comments_hold_diagrams() {
    let source = "//! ```mermaid\n//! stateDiagram\n//!     A --> B\n//! ```\n\n// ```mermaid\n// stateDiagram\n// ```\n\
        /**\n * ```text\n * @startuml\n * [*] --> C\n * @enduml\n * ```\n */\nstruct S;";
    let models = read_files(&[("lib.rs", source)]).unwrap();
    assert_eq!(
        models
            .iter()
            .map(|model| (summary(model).1, model.place.line))
            .collect::<Vec<_>>(),
        [(vec!["A>B".to_owned()], 2), (vec!["[*]>C".to_owned()], 11)]
    );
    assert!(
        read_one("lib.rs", &|_| Ok(source.into()))
            .unwrap_err()
            .cure
            .contains("`lib.rs#2`")
    );
}

#[test]
fn mermaid_names_labels_and_composites() {
    reads_as(
        "Note --> State : a#59; b<br>c\nState --> class",
        &["Note", "State", "class"],
        &["Note>State a; b\nc", "State>class"],
    );
    reads_as("A-->B:x; B-->A:y;", &["A", "B"], &["A>B x", "B>A y"]);
    reads_as(
        "X --> A\nstate P {\nstate Q { A }\nA --> B\n}",
        &["P", "P.B", "P.Q", "P.Q.A", "X"],
        &["A>B", "X>A"],
    );
    reads_as(
        "state P\n{\n[*] --> A\n}\nstate Q {\nB --> A\n}",
        &["P", "P.A", "Q", "Q.B"],
        &["B>A", "[*]>A"],
    );
    assert_eq!(
        model("state \"Half open\" as h\ns1 : Shut")
            .find("half_open")
            .len(),
        1
    );
}

#[test]
fn plantuml_macros_conditions_and_pseudo_states() {
    let macros = "@startuml\n!define GO(a, b) a --> b : go\n!procedure $fail($from, $why = \"error\")\n$from --> Failed : $why\n!endprocedure\n\
        [*] --> A\nGO(A, B)\n$fail(B)\n!ifdef GO\nB --> A\n!else\nB --> C\n!endif\n!$v = 2\n!if $v == 1\nA --> D\n!endif\n@enduml";
    reads_as(
        macros,
        &["A", "B", "Failed"],
        &["A>B go", "B>A", "B>Failed error", "[*]>A"],
    );
    reads_as("@startuml\n[*] --> ว่าง\n@enduml", &["ว่าง"], &["[*]>ว่าง"]);
    let points = "@startuml\nstate \"Long\\nname\" as P #pink;line:red {\nstate in <<entryPoint>>\nin --> A\n}\nstate P.B\n\
        X --> in\nX --> P[H*]\nnote \"hm\" as N\nN .. X\nlegend right\nX --> Y\nendlegend\n@enduml";
    reads_as(
        points,
        &["P", "P.A", "P.B", "X"],
        &["X>[H*]", "X>in", "in>A"],
    );
}

#[test]
fn includes_are_followed_from_the_including_file() {
    let main = "@startuml\n!include <theme/x>\n!include gone/style.puml\n!include parts/a.iuml\n!includesub parts/b.iuml!TWO\n@enduml";
    let parts = [
        ("d/main.puml", main),
        ("d/parts/a.iuml", "[*] --> A\n!include ../c.iuml"),
        ("d/c.iuml", "@startuml\nA --> C\n@enduml"),
        ("d/parts/b.iuml", "A --> X\n!startsub TWO\nA --> B\n!endsub"),
    ];
    let model = read_files(&parts).unwrap().remove(0);
    assert_eq!(summary(&model).1, ["A>B", "A>C", "[*]>A"]);
    assert_eq!(model.warnings.len(), 1);

    let twice = "<scxml><state id='L'><xi:include href='p.xml'/></state><state id='R' src='p.xml'/></scxml>";
    let part =
        "<scxml initial='b'><state id='a'/><state id='b'><transition target='a'/></state></scxml>";
    let model = read_files(&[("m.scxml", twice), ("p.xml", part)])
        .unwrap()
        .remove(0);
    let drawn = model
        .arrows()
        .filter(|(_, arrow)| model[arrow.from].kind == Kind::State);
    assert_eq!(
        drawn
            .map(|(_, arrow)| [model.path(arrow.from), model.path(arrow.to)])
            .collect::<Vec<_>>(),
        [["L.b", "L.a"], ["R.b", "R.a"]]
    );
}

fn machine(id: &str, region: &str) -> String {
    format!(
        "<packagedElement xmi:type='uml:StateMachine' xmi:id='{id}' name='{id}'><region>{region}</region></packagedElement>"
    )
}

fn xmi(machines: &[String]) -> String {
    format!("<uml:Model>\n{}\n</uml:Model>", machines.join("\n"))
}

#[test]
fn a_submachine_is_copied_in_and_listed_once() {
    let sub = machine(
        "Sub",
        "<subvertex xmi:type='uml:State' xmi:id='x' name='X'/><subvertex xmi:type='uml:Pseudostate' xmi:id='out' name='out' kind='exitPoint'/><transition source='x' target='out'/>",
    );
    let main = |reference: &str, exit: &str| {
        machine(
            "Main",
            &format!(
                "<subvertex xmi:type='uml:State' xmi:id='s' name='S'><submachine {reference}/><connection xmi:id='c'><exit {exit}/></connection></subvertex><transition source='c' target='s'/>"
            ),
        )
    };
    let together = xmi(&[sub.clone(), main("xmi:idref='Sub'", "xmi:idref='out'")]);
    let model = read_one("m.uml", &|_| Ok(together.clone().into())).unwrap();
    assert_eq!(
        (summary(&model), ListedMachine::new(&model).states.len()),
        ((vec!["S".into(), "S.X".into()], vec!["out>S".into()]), 1)
    );
    let apart = xmi(&[main(
        "href='../a%20b/s.uml#Sub'",
        "href='../a%20b/s.uml#out'",
    )]);
    let model = read_files(&[("m/m.uml", &apart), ("a b/s.uml", &xmi(&[sub]))])
        .unwrap()
        .remove(0);
    assert_eq!(summary(&model).1, ["X>out", "out>S"]);
}

#[test]
fn what_is_not_understood_is_an_error_with_its_line() {
    is_refused(
        &[("a.mmd", "stateDiagram\nA --> B\nB ==> C")],
        Problem::Syntax,
        "a.mmd:3",
    );
    is_refused(
        &[("a.mmd", "stateDiagram\nS::A --> S::B")],
        Problem::Syntax,
        "a.mmd:2",
    );
    is_refused(
        &[("a.mmd", "stateDiagram\nstate h <<history>>")],
        Problem::Unsupported,
        "a.mmd:2",
    );
    is_refused(
        &[("a.mmd", "stateDiagram\n\nstate P {\nA")],
        Problem::Syntax,
        "a.mmd:3",
    );
    is_refused(
        &[("a.mmd", "pie\n\"A\" : 1")],
        Problem::NoDiagram,
        "a.mmd:1",
    );
    is_refused(
        &[(
            "a.puml",
            "@startuml\nparticipant Bob\nAlice -> Bob : hi\n@enduml",
        )],
        Problem::NoDiagram,
        "a.puml:2",
    );
    is_refused(
        &[("a.puml", "@startuml\n[*] --> A\nA => B\n@enduml")],
        Problem::Syntax,
        "a.puml:3",
    );
    is_refused(
        &[("a.puml", "@startuml\n[*] --> A\n!while 1\n@enduml")],
        Problem::Unsupported,
        "a.puml:3",
    );
    is_refused(
        &[("a.puml", "@startuml\n!include more.puml\n@enduml")],
        Problem::Unreadable,
        "a.puml:2",
    );
    is_refused(
        &[(
            "a.puml",
            "@startuml\n!include https://example.invalid/a\n@enduml",
        )],
        Problem::Include,
        "a.puml:2",
    );
    is_refused(
        &[("a.dot", "digraph {\na -> b\nb -> [x]\n}")],
        Problem::Syntax,
        "a.dot:3",
    );
    is_refused(
        &[("a.dot", "graph { a -- b }")],
        Problem::NoDiagram,
        "a.dot:1",
    );
    is_refused(
        &[(
            "a.xml",
            "<scxml><state id='a'>\n<transition target='b'/></state></scxml>",
        )],
        Problem::Reference,
        "a.xml:2",
    );
    is_refused(
        &[(
            "a.xml",
            "<scxml><state id='a'>\n<transtion/></state></scxml>",
        )],
        Problem::Unsupported,
        "a.xml:2",
    );
    is_refused(&[("a.xml", "<a/>\n<b/>")], Problem::Syntax, "a.xml:2");
    is_refused(
        &[(
            "a.xml",
            &xmi(&[machine(
                "M",
                "<subvertex xmi:type='uml:Pseudostate' kind='warp'/>",
            )]),
        )],
        Problem::Unsupported,
        "a.xml:2",
    );
    is_refused(
        &[(
            "a.xml",
            &xmi(&[machine("M", "<transition source='a' target='b'/>")]),
        )],
        Problem::Reference,
        "a.xml:2",
    );
}

#[test]
fn circles_entities_and_absurd_sizes_are_refused() {
    is_refused(
        &[
            ("a.puml", "[*] --> A\n!include b.puml"),
            ("b.puml", "\n!include ./a.puml"),
        ],
        Problem::Include,
        "a.puml:2",
    );
    is_refused(
        &[("a.xml", "<scxml><xi:include href='a.xml'/></scxml>")],
        Problem::Include,
        "a.xml:1",
    );
    let uses = |inner: &str, times| {
        format!("<subvertex xmi:type='uml:State' submachine='{inner}'/>").repeat(times)
    };
    is_refused(
        &[("a.uml", &xmi(&[machine("M", &uses("M", 1))]))],
        Problem::Include,
        "a.uml:2",
    );
    is_refused(
        &[(
            "a.xml",
            "<?xml version='1.0'?>\n<!DOCTYPE a [<!ENTITY b 'bb'>]><scxml>&b;</scxml>",
        )],
        Problem::Limit,
        "a.xml:2",
    );

    let levels = |line: fn(usize) -> String| (0..5000).map(line).collect::<String>();
    let doubling =
        (0..40).map(|level| machine(&format!("M{level}"), &uses(&format!("M{}", level + 1), 2)));
    for (file, text) in [
        (
            "a.mmd",
            format!(
                "stateDiagram\n{}",
                levels(|level| format!("state s{level} {{\n"))
            ),
        ),
        (
            "a.mmd",
            format!(
                "stateDiagram\n{}",
                levels(|level| format!("state s{level} {{ s{} }}\n", level + 1))
            ),
        ),
        ("a.puml", levels(|level| format!("state s{level} {{\n"))),
        ("a.puml", "!define A A A\n[*] --> A".to_owned()),
        ("a.dot", format!("digraph {}", "{".repeat(5000))),
        (
            "a.scxml",
            format!(
                "<scxml>{}{}</scxml>",
                "<state>".repeat(5000),
                "</state>".repeat(5000)
            ),
        ),
        (
            "a.uml",
            xmi(&doubling.chain([machine("M40", "")]).collect::<Vec<_>>()),
        ),
    ] {
        assert_eq!(
            read_files(&[(file, &text)]).unwrap_err().problem,
            Problem::Limit,
            "{file}"
        );
    }
}

/// As Mermaid 11 parses them.
#[test]
fn mermaid_notes_and_comments_end_where_mermaid_ends_them() {
    let note = "note right of A\n  send notes to peer\n  the end note\nEnd note\nA --> B";
    reads_as(note, &["A", "B"], &["A>B"]);
    reads_as(
        "note left of A\nold end note\nA --> B",
        &["A", "B"],
        &["A>B"],
    );
    reads_as(
        "A --> B : 50%% done\nB --> C %% remark\nC%%x\nstate \"a %% b\" as D %% hm",
        &["A", "B", "C", "D"],
        &["A>B 50%% done", "B>C"],
    );
}

#[test]
fn a_label_that_mermaid_draws_otherwise_gets_a_warning() {
    for (written, label, warnings) in [
        ("go / a += 1; b = 0", "go / a += 1; b = 0", 1),
        ("go / a += 1#59; b = 0", "go / a += 1; b = 0", 0),
        ("go %% remark", "go", 1),
        ("go; %% remark", "go", 0),
    ] {
        let model = model(&format!("A --> B : {written}"));
        assert_eq!(summary(&model).1, [format!("A>B {label}")]);
        assert_eq!(model.warnings.len(), warnings, "{written}");
    }
}

/// As PlantUML 1.2026.5 draws them.
#[test]
fn plantuml_dots_nest_and_removed_states_are_gone() {
    let reads = |lines: &str, states: &[&str], arrows: &[&str]| {
        reads_as(&format!("@startuml\n{lines}\n@enduml"), states, arrows);
    };
    reads(
        "state A.X\nstate B.X\nA --> B.X",
        &["A", "A.X", "B", "B.X"],
        &["A>X"],
    );
    reads(
        "set separator none\nstate B\nB --> B.X",
        &["B", "B.X"],
        &["B>B.X"],
    );
    reads("remove C\n[*] --> A\nA --> C", &["A"], &["[*]>A"]);
    reads(
        "state C $t\nstate D <<old>>\nstate E $t\nstate U\nA --> C\nA --> D\nA --> E\n\
         remove $t\nrestore E\nremove <<old>>\nremove @unlinked",
        &["A", "E"],
        &["A>E"],
    );
    reads(
        "state P {\nX --> Y\n}\nA --> X\nA --> Foo1\nremove P\nremove Foo*",
        &["A"],
        &[],
    );
}

#[test]
fn a_subgraph_of_any_name_can_say_that_it_is_a_cluster() {
    for body in ["cluster=true; X -> Y", "X -> Y; graph [cluster=\"yes\"]"] {
        reads_as(
            &format!("digraph {{ subgraph Generating {{ {body} }} A -> X [lhead=Generating] }}"),
            &["A", "Generating", "Generating.X", "Generating.Y"],
            &["A>Generating", "X>Y"],
        );
    }
    reads_as(
        "digraph { subgraph G { cluster=false; X } A -> X [lhead=G] }",
        &["A", "X"],
        &["A>X"],
    );
}

#[test]
fn a_black_disc_is_a_marker_and_an_events_box_is_no_state() {
    reads_as(
        r#"digraph {
            s [shape=circle color=black style=filled]
            Lit [shape=circle color=black fillcolor=white style=filled]
            Flip [shape=box label="Flip\n[wired] / click"]
            Spare [shape=box]
            s -> Dark; Lit -> Dark [label=Flip]
        }"#,
        &["Dark", "Lit", "Spare"],
        &["Lit>Dark Flip", "[*]>Dark"],
    );
}

#[test]
fn an_arrow_may_end_at_a_whole_machine() {
    let state = |id| format!("<subvertex xmi:type='uml:State' xmi:id='{id}' name='{id}'/>");
    let stray =
        |from, to| format!("<transition xmi:type='uml:Transition' source='{from}' target='{to}'/>");
    let main = state("Off") + &state("On") + "<transition source='Off' target='Warm'/>";
    let text = xmi(&[
        machine("Main", &main),
        machine("Warm", &state("Glow")),
        machine("Test", ""),
        stray("Test", "On"),
        stray("Warm", "Test"),
    ]);
    let (states, arrows) = summary(&read_one("m.xmi", &|_| Ok(text.clone().into())).unwrap());
    assert_eq!(states, ["Off", "On", "Test", "Warm", "Warm.Glow"]);
    assert_eq!(arrows, ["Off>Warm", "Test>On", "Warm>Test"]);
}
