use std::path::Path;

use statecov_model::Place;
use statecov_model::settings::TomlFile;

use super::*;
use crate::TestId;

fn load(name: &str, keys: &str, bytes: &[u8]) -> Result<Requirements, String> {
    let config = TomlFile::new(
        "statecov.toml",
        &format!("[requirements]\nfile = '{name}'\n{keys}"),
    );
    let keys: std::collections::BTreeMap<String, RequirementFiles> = config.parse("").unwrap();
    let loader = |path: &Path| {
        if path == Path::new(name) {
            Ok(bytes.to_vec())
        } else {
            Err(std::io::ErrorKind::NotFound.into())
        }
    };
    Requirements::load([(&config, &keys["requirements"])], &loader)
        .map_err(|errors| errors[0].to_string())
}

fn csv(text: &str) -> Result<Requirements, String> {
    load("r.csv", "", text.as_bytes())
}

/// What was read, without where.
fn content(requirements: Result<Requirements, String>) -> Vec<Requirement> {
    let requirements = requirements.unwrap();
    assert_eq!(requirements.warnings, []);
    requirements
        .list
        .into_iter()
        .map(|it| Requirement {
            place: Place::default(),
            ..it
        })
        .collect()
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let expected = vec![
        Requirement {
            id: "R1".into(),
            title: "Café, \"open\"".into(),
            ..Requirement::default()
        },
        Requirement {
            id: "R2".into(),
            refines: vec!["R1".into()],
            links: vec![
                (LinkKind::State, "A".into()),
                (LinkKind::State, "B".into()),
                (LinkKind::Arrow, "A -> B : go".into()),
            ],
            ..Requirement::default()
        },
    ];
    let plain =
        "id,title,refines,states,arrows\nR1,\"Café, \"\"open\"\"\"\nR2,,R1,A; B,A -> B : go\n";
    let excel = "\u{feff}sep=;\r\nRequirements, draft;;;;;\r\n;;;;;\r\nOwner;Transitions; ID ;Parent;Description;States\r\n\
        x;-;R1;;\"Café, \"\"open\"\"\";\r\nSection two;;;;;\r\n;A -> B : go;R2;R1;;\"A\r\nB\"\r\n;;;;;\r\n";
    let tabs =
        "ID\tTitle\tRefines\tStates\tArrows\rR1\tCafé, \"open\"\r\rR2\t\tR1\tA, B\tA -> B : go";
    let toml = "[[requirement]]\nid = 'R1'\ntitle = 'Café, \"open\"'\n\
        [[requirement]]\nid = 'R2'\nrefines = 'R1'\nstates = ['A', 'B']\narrows = 'A -> B : go'";
    let utf16: Vec<u8> = format!("\u{feff}{tabs}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let ansi = encoding_rs::WINDOWS_1252.encode(plain).0;
    for text in [plain, excel, tabs] {
        assert_eq!(content(csv(text)), expected, "{text}");
    }
    assert_eq!(content(load("r.txt", "", &utf16)), expected);
    assert_eq!(
        content(load("r.csv", "encoding = 'windows-1252'", &ansi)),
        expected
    );
    assert_eq!(content(load("r.toml", "", toml.as_bytes())), expected);
    assert!(
        load("r.csv", "", &ansi)
            .unwrap_err()
            .contains("save it as CSV UTF-8")
    );
}

#[test]
fn mistakes_are_shown_with_their_line() {
    for (text, expected) in [
        ("name,states\nR1,A", "r.csv: no row has the heading `id`"),
        ("id\n", "r.csv: the file has no requirement"),
        ("id,states\n\n\n,A", "r.csv:4: this row has links and no id"),
        (
            "id,title\nR1,one, two",
            "r.csv:2: this row has more cells than the header",
        ),
        ("id\nR1\nr1", "r.csv:3: `r1` is also the id at r.csv:2"),
        (
            "id,refines\nREQ-1,\nREQ-2,REQ1",
            "r.csv:3: `REQ-2` refines `REQ1`, which is not there\n  help: did you mean `REQ-1`?",
        ),
        (
            "id,refines\nTop,\nA,A; Top",
            "r.csv:3: `A` refines itself in the end",
        ),
    ] {
        let error = csv(text).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
    let warnings = csv("id,arows,status\nR1,A -> B,done").unwrap().warnings;
    assert_eq!(
        warnings.iter().map(|it| &it.message).collect::<Vec<_>>(),
        [
            "the column `arows` is not read, though it is like `arrows`; \
          name it under `[requirements.columns]`, or put it in `ignore` there"
        ]
    );
}

fn door(tests: &[&str]) -> Vec<Requirement> {
    vec![Requirement {
        id: "D-1".into(),
        title: "Opens".into(),
        links: tests
            .iter()
            .map(|&it| (LinkKind::Test, it.into()))
            .collect(),
        ..Requirement::default()
    }]
}

#[test]
fn the_tables_of_other_tools_are_read() {
    for text in [
        "Summary,Issue key,Issue id,Tests,Tests\nOpens,D-1,10001,a,b",
        "Object Identifier,Object Text,Tests\nD-1,Opens,a;b",
        "Req. ID,Title,Test\nD-1,Opens,a;b",
        "# Door\n\n| **id** | title | tests |\n|---|:-:| --: |\n| D-1 | Opens | `a`, `b` |\n\nProse.",
    ] {
        assert_eq!(content(csv(text)), door(&["a", "b"]), "{text}");
    }
}

#[test]
fn another_table_of_a_markdown_file_holds_no_requirements() {
    let text =
        "|id|title|\n|-|-|\n|R1|a|\n\n|word|meaning|\n|-|-|\n|x|y|\n\n|id|title|\n|-|-|\n|R2|b|";
    let read = csv(text).unwrap();
    let ids: Vec<&str> = read.list.iter().map(|it| &*it.id).collect();
    assert_eq!((ids, read.warnings.len()), (vec!["R1", "R2"], 1));
}

#[test]
fn no_requirement_is_lost_to_another_header_or_a_quote() {
    for text in [
        "|id|tests|\n|-|-|\n|R1|a|\n\n## More\n\n|id|title|tests|\n|-|-|-|\n|R2|x|b|",
        "id,tests\nR1,a\nid,title,tests\nR2,x,b",
    ] {
        let read = csv(text).unwrap();
        let links = read.list.iter().map(|it| (&*it.id, &*it.links[0].1));
        assert_eq!(Vec::from_iter(links), [("R1", "a"), ("R2", "b")]);
    }
    let error = csv("id,tests,title\nR1,a,\"Starts\nR2,b,Stops\n").unwrap_err();
    assert!(
        error.contains("r.csv:2") && error.contains("never closed"),
        "{error}"
    );
}

#[test]
fn the_user_can_name_the_columns() {
    let table = b"ID,Nr,Wortlaut,Verified by,Also by,State\n7,D-1,Opens,a,b,Approved";
    let keys = "[requirements.columns]\nid = 'Nr'\ntitle = 'wortlaut'\n\
        tests = ['Verified by', 'Also by']\nignore = 'State'";
    assert_eq!(content(load("r.csv", keys, table)), door(&["a", "b"]));
    assert_eq!(
        load("r.csv", "columns.tests = 'Verifed by'", table).unwrap_err(),
        "statecov.toml:1: no table of requirements has the column `Verifed by`\n  help: did you mean `Verified by`?"
    );
}

#[test]
fn a_column_that_looks_like_tests_gets_a_warning() {
    for (heading, cell, warnings) in [
        ("Verified by", "opens", 1),
        ("Unit tests", "", 1),
        ("Proof", "tests::opens", 1),
        ("Proof", "opens_when_pulled", 1),
        ("Owner", "ann", 0),
        ("Latest change", "in_review", 0),
    ] {
        let read = csv(&format!("id,{heading}\nR1,{cell}")).unwrap();
        assert_eq!(read.warnings.len(), warnings, "{heading}");
    }
}

#[test]
fn a_requirement_is_covered_through_its_refinements() {
    let goal = |name: &str, tests: &[usize]| RequirementGoal {
        kind: LinkKind::State,
        machine: None,
        name: name.to_owned(),
        tests: tests.iter().copied().map(TestId).collect(),
    };
    let requirements =
        csv("id,refines\nTop,\nMid,Top\nLeft,Mid\nRight,Mid\nUnlinked,Top\nUnmet,").unwrap();
    let a = goal("A", &[0]);
    let b = goal("B", &[0, 1]);
    let covered = requirements.judge(vec![
        vec![],
        vec![],
        vec![a.clone()],
        vec![a, b],
        vec![],
        vec![goal("C", &[])],
    ]);
    let verdicts: Vec<_> = covered
        .iter()
        .map(|it| (it.status, it.total.covered, it.total.total))
        .collect();
    let full = Status::Full;
    let none = Status::None;
    assert_eq!(
        verdicts,
        [
            (Status::Partial, 2, 3),
            (full, 2, 2),
            (full, 1, 1),
            (full, 2, 2),
            (none, 0, 1),
            (none, 0, 1)
        ]
    );
    assert_eq!(covered[0].tests, [(TestId(0), 2), (TestId(1), 1)].into());
}
