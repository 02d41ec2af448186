//! Scenarios played against machines that are only a script of journal lines.

use std::path::Path;

use statecov_diagrams::sequence::read;
use statecov_model::journal::Journal;
use statecov_model::{Code, SpecError};
use statecov_testgen::scenario::{Cast, Known, Next, Played, Player, RunVerdict, Status};

/// Plays the first scenario of a text. `answer` says what machine A does on each message, with `;` between:
/// `B.ping(1)=ok` is a call with its result, `A>Busy` a transition, and `=3` what A returns.
fn play(text: &str, mut answer: impl FnMut(&str) -> String) -> Result<Vec<Played>, SpecError> {
    let text = if text.starts_with('@') {
        text.to_owned()
    } else {
        format!("sequenceDiagram\n{}", text.replace("; ", "\n"))
    };
    let scenario = read(Path::new("s.mmd"), &|path| match path.to_str() {
        Some("s.mmd") => Ok(text.clone().into()),
        Some("greeting.mmd") => {
            Ok("\u{feff}sequenceDiagram\r\n\r\nTest->>A: go\r\nA->>B: x\r\n".into())
        }
        _ => Err(std::io::ErrorKind::NotFound.into()),
    })?
    .remove(0);
    let code = Code {
        states: vec!["Idle".into(), "Busy".into()],
        ..Code::default()
    };
    let known = ["A", "B", "C", "D"].map(|name| Known::new(name, &code));
    let cast = Cast::new(&scenario, &known)?;
    let (mut player, mut runs) = (Player::new(&cast), Vec::new());
    while player.begin() {
        let (mut journal, mut state, mut millis) = (Journal::default(), "Idle".to_owned(), 0_u64);
        while let Next::Send(message) = player.next(&journal) {
            let (event, mut result) = (&scenario.messages[message].text, "()".to_owned());
            let mut lines = vec!["send".to_owned(), format!("enter|t|A|A|{event}||{state}")];
            for action in answer(event).split_terminator(';') {
                match (
                    action.split_once('>'),
                    action.split_once('=').unwrap_or((action, "")),
                ) {
                    (Some((_, to)), _) => lines.push(format!("move|A|{}", {
                        to.clone_into(&mut state);
                        to
                    })),
                    (_, ("", value)) => value.clone_into(&mut result),
                    (_, (call, value)) => {
                        let (machine, call) = call.split_once('.').unwrap();
                        let (method, argument) = call
                            .trim_end_matches(')')
                            .split_once('(')
                            .unwrap_or((call, ""));
                        lines.push(format!("enter|t|{machine}|{machine}|{method}|A|Idle"));
                        lines.extend(
                            (!argument.is_empty())
                                .then(|| format!("arguments|{machine}|{method}|n|{argument}")),
                        );
                        lines.extend([
                            format!("result|{machine}|{method}|{value}"),
                            format!("leave|{machine}|{method}"),
                        ]);
                    }
                }
            }
            for line in lines
                .into_iter()
                .chain([format!("leave|A|{event}"), format!("answer|{result}")])
            {
                millis += 1;
                let (kind, rest) = line.split_once('|').unwrap_or((&line, ""));
                journal.add(&format!("{kind}|1|{millis}000000|{rest}").replace('|', "\t"));
            }
        }
        runs.push(player.finish(&journal, None));
    }
    Ok(runs)
}

/// Asserts the rows that are not as expected, where A gives the same answer to every message.
#[track_caller]
fn check(text: &str, answer: &str, expected: &[&str]) {
    let runs = play(text, |_| answer.to_owned()).unwrap();
    let rows = runs
        .iter()
        .flat_map(|run| &run.rows)
        .filter(|row| ![Status::Expected, Status::Ignored].contains(&row.status));
    let mut faults: Vec<String> = rows
        .map(|row| format!("{:?} {}", row.status, row.text))
        .collect();
    faults.sort();
    assert_eq!(faults, expected);
    assert_eq!(
        runs.iter().all(|run| run.verdict == RunVerdict::Passed),
        expected.is_empty()
    );
}

fn sent(text: &str) -> Vec<String> {
    let calls = |run: &Played| {
        run.rows
            .iter()
            .map(|row| &*row.text)
            .collect::<Vec<_>>()
            .join(" ")
    };
    play(text, |_| String::new())
        .unwrap()
        .iter()
        .map(calls)
        .collect()
}

#[test]
fn messages_come_in_order() {
    let text = "Test->>A: go; A->>B: x; A->>B: y";
    check(text, "B.x;B.y", &[]);
    check(text, "B.x", &["Missing y"]);
    check(text, "B.x;B.z;B.y", &["Unexpected z"]);
    check(text, "B.y;B.x", &["Missing y", "Unexpected y"]);
    check(text, "B.x;C.not_drawn;B.y", &[]);
}

#[test]
fn values_ranges_and_dont_cares() {
    check(
        "Test->>A: go; A->>B: x(1..5); B-->>A: Ok(_); A-->>Test: > 2",
        "B.x(4)=Ok(9);=3",
        &[],
    );
    check(
        "Test->>A: go; A->>B: x(1..5)",
        "B.x(5)",
        &["Unexpected x(5)"],
    );
    check(
        "Test->>A: go; A->>B: x(_); B-->>A: Ok(_)",
        "B.x(5)=Err(1)",
        &["Unexpected Err(1)"],
    );
    check("Test->>A: go() : 4", "=3", &["Unexpected go() : 4"]);
}

#[test]
fn a_value_that_cannot_be_seen_is_an_error_and_no_pass() {
    let runs = play("Test->>A: go; A->>B: x; B-->>A: 3", |_| "B.x".to_owned()).unwrap();
    assert_eq!(runs[0].verdict, RunVerdict::Error);
}

#[test]
fn a_note_is_judged_before_its_lifelines_next_message() {
    check(
        "Note over A: Idle; Test->>A: go; Note over A: Busy; A->>B: x; Note over A: Idle",
        "A>Busy;B.x;A>Idle",
        &[],
    );
    check(
        "Test->>A: go; Note over A: Idle",
        "A>Busy",
        &["Unexpected Busy"],
    );
    check("Test->>A: go; Note over A: only a remark", "A>Busy", &[]);
    check("Test->>A: go; Note over A: A is slow", "A>Busy", &[]);
    for (scenario, answer) in [
        ("Test->>A: go; Note over A: Phase::Idle", "A>Busy"),
        ("Test->>A: go; Note over A: A is Idle", "A>Busy"),
        (
            "Test->>A: go; loop at most 2; A->>B: x; end",
            "B.x();B.x();B.x()",
        ),
        (
            "Test->>A: go; loop at least 2 times; A->>B: x; end",
            "B.x()",
        ),
    ] {
        let runs = play(scenario, |_| answer.to_owned()).unwrap();
        assert_eq!(runs[0].verdict, RunVerdict::Failed, "{scenario}");
    }
}

#[test]
fn fragments_mean_what_uml_says() {
    check("Test->>A: go; opt; A->>B: x; end; A->>B: y", "B.y", &[]);
    check(
        "Test->>A: go; alt one; A->>B: x; else two; A->>B: y; end",
        "",
        &["Missing x"],
    );
    check(
        "Test->>A: go; alt A is Busy; A->>B: x; else; A->>B: y; end",
        "A>Busy;B.y",
        &["Missing x", "Unexpected y"],
    );
    check("Test->>A: go; loop 2..3; A->>B: x; end", "B.x;B.x;B.x", &[]);
    check(
        "Test->>A: go; loop 2..3; A->>B: x; end",
        "B.x",
        &["Missing x"],
    );
    check(
        "Test->>A: go; loop 2..3; A->>B: x; end",
        "B.x;B.x;B.x;B.x",
        &["Unexpected x"],
    );
    check(
        "Test->>A: go; par; A->>B: x; A->>B: y; and; A->>B: z; end",
        "B.x;B.z;B.y",
        &[],
    );
    let leaving =
        "Test->>A: go; loop 5; A->>B: x; break done; A->>B: y; end; A->>B: z; end; A->>B: w";
    check(leaving, "B.x;B.z;B.x;B.y;B.w", &[]);
    check(
        "Test->>A: go; critical consider x, y; A->>B: x; end",
        "B.z;B.x;B.z",
        &[],
    );
    check(
        "Test->>A: go; critical consider x, y; A->>B: x; end",
        "B.x;B.y",
        &["Unexpected y"],
    );
    check(
        "Note over A,B: ref greeting; A->>B: y",
        "B.y",
        &["Missing x"],
    );
}

#[test]
fn time_bounds_run_from_the_message_before() {
    check("Test->>A: go; A->>B: x {<= 2ms}", "B.x", &[]);
    check("Test->>A: go; A->>B: x {<= 1ms}", "B.x", &["Unexpected x"]);
    check("Test->>A: go; A->>B: x {1s..2s}", "B.x", &["Unexpected x"]);
}

#[test]
fn the_test_takes_each_of_its_choices() {
    assert_eq!(
        sent("loop 2; Test->>A: a; end; alt; Test->>A: b; else; Test->>A: c; end"),
        ["a a b", "a a c"]
    );
    let mut count = 0;
    let busy_at_three = |_: &str| {
        count += 1;
        if count == 3 { "A>Busy" } else { "" }.to_owned()
    };
    let runs = play("loop until A is Busy; Test->>A: a; end", busy_at_three).unwrap();
    assert_eq!(
        (runs[0].verdict, runs[0].rows.len()),
        (RunVerdict::Passed, 3)
    );
}

#[test]
fn plantuml_reads_alike() {
    let text = "@startuml\nactor User\nparticipant \"a : A\" as a #red\n' a remark\n== start ==\nUser -> a ++ : go\n\
        group consider [x]\nB <- a : x(2)\nreturn 7\nend\nhnote over a\nBusy\nend note\nreturn 1\n@enduml";
    check(text, "B.z;B.x(2)=7;A>Busy;=1", &[]);
    check(text, "B.x(2)=8;=1", &["Unexpected 8", "Unexpected Idle"]);
}

#[test]
fn mistakes_are_refused_with_their_line() {
    let mistakes = [
        (
            "Test->>A: go; Note over A: Bussy",
            "s.mmd:3: machine `A` has no state `Bussy`",
        ),
        (
            "Test->>A: go; A->>Nobody: x",
            "s.mmd:3: `Nobody` is neither a machine, a stub nor the test",
        ),
        (
            "Test->>A: go; loop 2; A->>B: x",
            "s.mmd:3: this `loop` has no `end`",
        ),
        ("Test->>A: go; end", "s.mmd:3: this `end` is in no fragment"),
        (
            "Test->>A: go; ref s.mmd",
            "s.mmd:3: `s.mmd` refers to itself",
        ),
        (
            "Test->>A: go {< 5 parsecs}",
            "s.mmd:2: `{< 5 parsecs}` is no time bound",
        ),
        ("A->>B: x", "s.mmd:1: the test sends nothing"),
    ];
    for (text, expected) in mistakes {
        let error = play(text, |_| String::new()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
