//! Flowcharts, tables and draw.io, which have no notion of a state.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use statecov_diagrams::read_one;
use statecov_model::{Model, Problem};

use crate::readers::summary;
use crate::samples::DRAWINGS;
use crate::texts::read_files;

#[track_caller]
fn check(file: &str, text: &str, states: &str, arrows: &[&str]) -> Model {
    let model = read_one(file, &|_| Ok(text.into())).unwrap();
    let (found_states, found_arrows) = summary(&model);
    assert_eq!(found_states.join(" "), states, "{file}");
    assert_eq!(found_arrows, arrows, "{file}");
    model
}

#[track_caller]
fn is_the_gate(file: &str, text: &str) {
    let arrows = [
        "Geöffnet>Broken kick",
        "Geöffnet>Zu pass",
        "Zu>Geöffnet pay [coins > 1] / ring",
        "[*]>Zu",
    ];
    let model = check(file, text, "Broken Geöffnet Zu", &arrows);
    assert_eq!((&*model.name, &*model.warnings), ("Gate", &[][..]));
}

#[test]
fn each_gives_the_same_machine() {
    for (file, text) in DRAWINGS {
        is_the_gate(file, text);
        is_the_gate(file, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
}

#[test]
fn a_drawio_file_may_be_compressed_or_lie_in_an_svg() {
    let plain = DRAWINGS[2].1;
    let start = plain.find("<mxGraphModel>").unwrap();
    let graph = &plain[start..plain.find("</diagram>").unwrap()];
    let escaped = utf8_percent_encode(graph, NON_ALPHANUMERIC).to_string();
    let packed =
        BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(escaped.as_bytes(), 6));
    let compressed = format!("<mxfile><diagram name='Gate'>{packed}</diagram></mxfile>");
    for file in [plain, &compressed] {
        is_the_gate("gate.drawio", file);
        let content = html_escape::encode_double_quoted_attribute(file);
        let svg = format!(
            "<?xml version='1.0'?>\n<!DOCTYPE svg PUBLIC '-//W3C//DTD SVG 1.1//EN' 'svg11.dtd'>\n\
             <svg xmlns='http://www.w3.org/2000/svg' content=\"{content}\"><g/></svg>"
        );
        is_the_gate("gate.drawio.svg", &svg);
    }
    let damaged = compressed.replace(&packed, &packed[..40]);
    let error = read_files(&[("a.drawio", &damaged)]).unwrap_err();
    assert_eq!((error.problem, error.place.line), (Problem::Syntax, 1));
}

#[test]
fn drawio_nests_by_container_and_by_what_is_drawn_around() {
    let shape = |id: &str, style: &str, parent: &str, at: u32, size: u32| {
        format!(
            "<mxCell id='{id}' value='{id}' style='{style}' vertex='1' parent='{parent}'>\
             <mxGeometry x='{at}' y='{at}' width='{size}' height='{size}'/></mxCell>\n"
        )
    };
    let shapes = [
        shape("On", "swimlane", "1", 0, 200),
        shape("Low", "", "On", 30, 40),
        shape("Off", "", "1", 300, 200),
        shape("Cold", "", "1", 330, 40),
        shape("Ask", "rhombus", "1", 600, 40),
    ]
    .concat();
    let page = |edges: &str| format!("<mxGraphModel><root>{shapes}{edges}</root></mxGraphModel>");
    let edges = "<mxCell id='x' edge='1' source='On' target='Ask'/><mxCell id='y' edge='1' source='Ask' target='Cold'/>\
        <mxCell id='z' edge='1' style='endArrow=none' source='On' target='Cold'/>";
    let states = "Off Off.Cold On On.Low";
    let model = check("a.xml", &page(edges), states, &["Ask>Cold", "On>Ask"]);
    assert!(model.warnings[0].message.contains("has no arrowhead"));

    let loose = page(
        "<mxCell id='x' edge='1' source='Low'/><mxCell id='y' edge='1' source='On' target='Off'/>",
    );
    let model = check("a.xml", &loose, states, &["On>Off"]);
    let warning = model.warnings[0].to_string();
    assert!(warning.starts_with("a.xml:6: an arrow at `Low` is left out"));
}

/// As Mermaid 11 parses them.
#[test]
fn every_form_of_link_is_read() {
    for (links, arrows) in [
        ("A-->B", &["A>B"][..]),
        ("A -- a == 1 ---> B", &["A>B a == 1"]),
        ("A--go-->B", &["A>B go"]),
        ("A -- \"a --> b\" --> B", &["A>B a --> b"]),
        ("A -->|\"a|b\"| B %% remark", &["A>B a|b"]),
        (
            "A-.->B; A-. x .->B; A==>B; A== y ==>B",
            &["A>B", "A>B", "A>B x", "A>B y"],
        ),
        ("A <--> B", &["A>B", "B>A"]),
        ("A --o B --x A", &["A>B", "B>A"]),
        ("A & B --> B", &["A>B", "B>B"]),
        ("A e1@--> B\ne1@{ animate: true }", &["A>B"]),
        ("A ~~~ B", &[]),
        ("x>A] --> y[/B/]\nstyle x fill:#f00", &["A>B"]),
        (
            "x[\"`**A**`\"] -->\ny@{ shape: rect, label: \"B\" }",
            &["A>B"],
        ),
    ] {
        check("a.mmd", &format!("graph TD;\n{links}"), "A B", arrows);
    }
    for (text, line) in [
        ("A --> B\nB => C", 3),
        ("A[open --> B", 2),
        ("subgraph S\nA", 2),
    ] {
        let error = read_files(&[("a.mmd", &format!("flowchart\n{text}"))]).unwrap_err();
        assert_eq!((error.problem, error.place.line), (Problem::Syntax, line));
    }
}

#[test]
fn a_subgraph_is_a_composite_and_a_diamond_a_choice() {
    let text = "flowchart TD\nsubgraph one [On]\nA --> B\nsubgraph Inner\nB --> Z\nend\nend\n\
        subgraph Two\nB --> C\nend\none --> q{Ok?} --> C --> e@{ shape: stop }\n\
        subgraph Legend\nk --> l\nend";
    let states = "On On.A On.Inner On.Inner.B On.Inner.Z Two Two.C";
    let arrows = ["A>B", "B>C", "B>Z", "C>[*]", "Ok?>C", "On>Ok?"];
    let model = check("a.mmd", text, states, &arrows);
    assert_eq!(model.find("one"), model.find("On"));
}

#[test]
fn a_row_that_markdown_would_lose_is_an_error() {
    let start = "|From|Guard|To|\n|-|-|-|\n|A|a \\| b|B|\n";
    check("a.md", start, "A B", &["A>B [a | b]"]);
    for (row, line) in [
        ("|B|a || b|A|", 4),
        ("|B|A|", 4),
        ("\n|B||A|", 5),
        ("<!-- old -->\n|B||A|", 5),
    ] {
        let text = format!("{start}{row}");
        crate::readers::is_refused(
            &[("a.md", &text)],
            statecov_model::Problem::Syntax,
            &format!("a.md:{line}"),
        );
    }
}

#[test]
fn a_table_may_list_states_or_be_a_matrix() {
    let lists = "From|To|Trigger\n-|-|-\nA, B|C|go\n`*`|A|reset\nC|[*]|";
    let arrows = ["A>C go", "B>A reset", "B>C go", "C>A reset", "C>[*]"];
    check("a.md", lists, "A B C", &arrows);
    let arrows = ["A>B go / ring", "B>A stop"];
    let by_state = "|State \\ Event|go|stop|\n|-|-|-|\n|A|B / ring|-|\n|B||A|";
    check("a.md", by_state, "A B", &arrows);
    let by_event = "|Event/State|A|B|\n|-|-|-|\n|go|B / ring||\n|stop||A|";
    check("a.md", by_event, "A B", &arrows);
}
