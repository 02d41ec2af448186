//! Recorded values judged against guards, effects, invariants and contracts.

use statecov_model::data::{Dropped, Earlier, Findings, Sample, Samples, Spec};
use statecov_model::decision::McdcForm;
use statecov_model::observed::{Stay, Taken, Transition};
use statecov_model::{Conformance, Observed, Overlay};

use crate::machine::{BRIDGE, CARS, refuses, spec};

/// Reads `Open cars=2 | enter axles=3 | Full cars=3`, and then any earlier steps as `| From event To ago`.
fn sample(text: &str) -> Sample {
    let parts: Vec<Vec<&str>> = text
        .split('|')
        .map(|part| part.split_whitespace().collect())
        .collect();
    let values = |part: &[&str]| {
        part[1..]
            .iter()
            .map(|it| it.split_once('=').unwrap())
            .map(|(a, b)| (a.to_owned(), b.to_owned()))
            .collect()
    };
    let earlier = |part: &Vec<&str>| Earlier {
        from: part[0].into(),
        event: part[1].trim_matches('-').into(),
        to: part[2].into(),
        ago: part.get(3).map(|ago| ago.parse().unwrap()),
    };
    Sample {
        test: "t".into(),
        from: parts[0][0].into(),
        event: parts[1][0].into(),
        to: parts[2][0].into(),
        transitions: u32::from(parts[0][0] != parts[2][0]),
        before: values(&parts[0]),
        arguments: values(&parts[1]),
        after: values(&parts[2]),
        earlier: parts[3..].iter().map(earlier).collect(),
        count: 1,
        ..Sample::default()
    }
}

struct Run {
    spec: Spec,
    overlay: Overlay,
    observed: Observed,
    samples: Samples,
}

impl Run {
    fn new(diagram: &str, keys: &str, steps: &[&str]) -> Self {
        let steps: Vec<Sample> = steps.iter().map(|text| sample(text)).collect();
        let mut observed = Observed::default();
        observed.code.events = ["enter", "leave", "go", "report", "poll"]
            .map(String::from)
            .into();
        for Sample {
            from, event, to, ..
        } in steps.iter().cloned()
        {
            let count = steps
                .iter()
                .filter(|it| (&it.from, &it.event, &it.to) == (&from, &event, &to))
                .count();
            let tests = vec![Taken {
                test: "t".into(),
                count: count as u64,
                ..Taken::default()
            }];
            let stay = Stay {
                state: from.clone(),
                event: event.clone(),
                rewrote: false,
                tests: tests.clone(),
            };
            let transition = Transition {
                from,
                event,
                to,
                sampled: false,
                tests,
            };
            if transition.from == transition.to && !observed.stays.contains(&stay) {
                observed.stays.push(stay);
            } else if transition.from != transition.to
                && !observed.transitions.contains(&transition)
            {
                observed.transitions.push(transition);
            }
        }
        let samples = Samples {
            steps,
            dropped: Vec::new(),
        };
        Self {
            spec: spec(diagram, keys),
            overlay: Overlay::default(),
            observed,
            samples,
        }
    }

    fn check(&self) -> (Conformance, Findings) {
        self.spec.data.check(
            &self.spec.model,
            &self.overlay,
            &self.observed,
            &self.samples,
            McdcForm::Masking,
        )
    }

    #[track_caller]
    fn breaks(self, expected: &[&str]) -> Self {
        let found: Vec<_> = self
            .check()
            .1
            .breaches
            .iter()
            .map(|it| format!("{:?}: {}", it.kind, it.message))
            .collect();
        assert_eq!(found, expected);
        self
    }

    /// Asserts how often each arrow that counts was taken.
    #[track_caller]
    fn counts(self, expected: &[u64]) -> Self {
        let arrows = self.check().0.arrows;
        assert_eq!(
            arrows
                .iter()
                .filter(|it| it.counted)
                .map(|it| it.count)
                .collect::<Vec<_>>(),
            expected
        );
        self
    }

    #[track_caller]
    fn cannot_tell(self, expected: &[&str]) -> Self {
        assert_eq!(
            self.check()
                .1
                .unmeasured
                .iter()
                .map(|it| &it.message)
                .collect::<Vec<_>>(),
            expected
        );
        self
    }
}

const X: &str = "variables.x = { range = [0, 99] }\nvariables.y = { range = [0, 99] }\n";

#[test]
fn a_drawn_arrow_at_the_wrong_moment_breaks_its_guard_and_the_invariant() {
    Run::new(BRIDGE, CARS, &["Open cars=1 | enter | Open cars=2", "Open cars=2 | enter | Full cars=3"])
        .breaks(&[
            "Guard: `Open -> Full : enter [cars == 3] / cars += 1` may not be taken: `cars == 3` is false with cars = 2",
            "Invariant: `cars == 4` is false with cars = 3",
        ])
        .counts(&[1, 0, 0, 0])
        .cannot_tell(&[]);
}

#[test]
fn a_stay_may_ignore_an_event_but_not_run_a_refused_effect() {
    Run::new(BRIDGE, CARS, &["Open cars=0 | leave | Open cars=0"])
        .breaks(&[])
        .counts(&[0; 4]);
    Run::new(BRIDGE, CARS, &["Open cars=3 | enter | Open cars=4"]).breaks(&[
        "Guard: `Open -> Open : enter [cars < 3] / cars += 1` may not be taken: `cars < 3` is false with cars = 3",
    ]);
    let mut run = Run::new(BRIDGE, CARS, &["Open cars=3 | enter | Open cars=3"]).breaks(&[]);
    let ignored = "`Open -> Full : enter [cars == 3] / cars += 1` was not taken, though its guard held with cars = 3";
    assert_eq!(
        run.check().0.warnings[0].message,
        format!("{ignored} in `t`")
    );
    run.overlay.strict = true;
    run.breaks(&[&format!("Guard: {ignored}")]);
}

#[test]
fn effects_and_domains_are_checked_at_the_end() {
    Run::new(BRIDGE, CARS, &["Full cars=4 | leave | Open cars=12"]).breaks(&[
        "Effect: `cars -= 1` with cars = 4 gives cars = 3, but the step ended with cars = 12",
        "Invariant: `limit: cars <= 4` is false with cars = 12; cars = 12 is outside 0..=9",
    ]);
}

#[test]
fn guards_tell_apart_arrows_with_the_same_ends() {
    let diagram = "A --> B : go [x < 5]\nA --> B : go [x >= 5 && y == 1]\nA --> B : go [else]";
    let steps = [
        "A x=5 y=1 | go | B",
        "A x=7 y=1 | go | B",
        "A x=5 y=0 | go | B",
    ];
    let (conformance, findings) = Run::new(diagram, X, &steps)
        .breaks(&[])
        .counts(&[0, 2, 1])
        .check();
    assert_eq!(conformance.warnings, []);
    let [low, high] = &findings.guards[..] else {
        panic!("`else` is no guard of its own")
    };
    assert_eq!(
        (low.held, low.refused, high.held, high.refused),
        (false, true, true, true)
    );
    assert_eq!(
        high.conditions.iter().map(|it| it.mcdc).collect::<Vec<_>>(),
        [false, true]
    );
    assert_eq!(
        high.relations[0]
            .missing
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["false", "-1", "+1"]
    );
}

#[test]
fn actions_run_in_the_order_of_uml() {
    let diagram =
        "A : exit / x = 1\nB : entry / x = x * 10 + 3\nA --> B : go [x == 0] / x = x * 10 + 2";
    let keys = "variables.x = { range = [0, 999] }";
    Run::new(diagram, keys, &["A x=0 | go | B x=123"]).breaks(&[]);
    assert_eq!(
        Run::new(diagram, keys, &["A x=0 | go | B x=213"])
            .check()
            .1
            .breaches
            .len(),
        1
    );
}

#[test]
fn a_choice_sees_the_effect_before_it() {
    let diagram = "state c <<choice>>\nA --> c : go / x += 1\nc --> B : [x == 4]\nc --> A : [else]";
    Run::new(diagram, X, &["A x=2 | go | A x=3", "A x=3 | go | B x=4"])
        .breaks(&[])
        .counts(&[2, 1, 1]);
    Run::new(diagram, X, &["A x=2 | go | B x=3"])
        .breaks(&["Guard: `c -> B : [x == 4]` may not be taken: `x == 4` is false with x = 3"]);
}

#[test]
fn contracts_see_arguments_and_old_values() {
    let keys = format!(
        "{X}events.go = {{ parameters.n.range = [1, 9], pre.fits = 'x + n < 9', post.added = 'x == x@pre + n' }}"
    );
    let run = |step| Run::new("A --> A : go", &keys, &[step]);
    run("A x=1 | go n=2 | A x=3").breaks(&[]);
    run("A x=8 | go n=2 | A x=8")
        .breaks(&["Precondition: `fits: x + n < 9` is false with x = 8, n = 2"]);
    run("A x=1 | go n=0 | A x=1").breaks(&["Precondition: n = 0 is outside 1..=9"]);
    run("A x=1 | go n=2 | A x=2").breaks(&[
        "Postcondition: `added: x == x@pre + n` is false with x = 2, n = 2, having started with x = 1",
    ]);
}

#[test]
fn a_change_event_holds_at_the_start_or_comes_true_in_the_step() {
    let diagram = "A --> A : report / y += 1\nA --> B : when(x > 10) / y += 1";
    Run::new(
        diagram,
        X,
        &[
            "A x=11 y=0 | poll | B x=0 y=1",
            "A x=0 y=0 | report | B x=11 y=2",
        ],
    )
    .breaks(&[]);
    Run::new(diagram, X, &["A x=0 y=0 | poll | B x=10 y=1"]).breaks(&[
        "Guard: `A -> B : when(x > 10) / y += 1` may not be taken: `x > 10` is false with x = 10",
    ]);
}

#[test]
fn a_time_event_counts_from_the_entry_of_its_source() {
    let diagram = "state On {\n[*] --> A\nA --> B : go\n}\nOff --> On : go\nOn --> Off : after(5s)";
    let run = |step| {
        Run::new(
            diagram,
            "clock = { rust = 'self.now', unit = 'ms' }",
            &[step],
        )
    };
    run("B | poll | Off | A go B 10 | Off go A 5000")
        .breaks(&[])
        .cannot_tell(&[]);
    run("B | poll | Off | A go B 10 | Off go A 4999 | B poll Off 9000").breaks(&[
        "Guard: `On -> Off : after(5s)` may not be taken: only 4s 999ms of 5s had passed",
    ]);
    run("A | poll | Off | A - A 10").breaks(&[]).cannot_tell(&[
        "the condition of `On -> Off : after(5s)` was not always checked: it is not known when the state was entered",
    ]);
    assert_eq!(spec(diagram, "").data.unchecked[0].kind, "time event");
}

#[test]
fn a_return_must_go_to_the_state_that_was_interrupted() {
    let diagram = "A --> F : report\nB --> F : report\nF --> A : go [interrupted(A)]\nF --> B : go [interrupted(B)]";
    Run::new(diagram, "", &["F | go | B | B report F | A report F"])
        .breaks(&[])
        .counts(&[0, 0, 0, 1]);
    Run::new(diagram, "", &["F | go | A | B report F | A report F"]).breaks(&[
        "Guard: `F -> A : go [interrupted(A)]` may not be taken: `interrupted(A)` is false, since `B` was interrupted",
    ]);
}

#[test]
fn what_cannot_be_checked_is_listed() {
    let mut run = Run::new(BRIDGE, CARS, &["Open cars=0 | enter | Full cars=3"]);
    run.samples.steps[0].transitions = 3;
    run.samples.dropped.push(Dropped {
        from: "Open".into(),
        event: "leave".into(),
        to: "Open".into(),
        overlapped: false,
        count: 7,
    });
    run.breaks(&["Invariant: `cars == 4` is false with cars = 3"]).cannot_tell(&[
        "7 steps `Open -> Open : leave` were not checked: too many different values came before",
        "the guard and effect of `Open -> Full : enter [cars == 3] / cars += 1` were not checked in steps that made several transitions",
    ]);
    Run::new("A --> B : go [x > 1]", X, &["A | go | B"]).breaks(&[]).cannot_tell(&[
        "the condition of `A -> B : go [x > 1]` was not always checked: the value of `x` was not recorded",
    ]);
    let prose = spec("A --> B : go [it rains] / x += 1; beep", X)
        .data
        .unchecked;
    assert_eq!(
        prose
            .iter()
            .map(|it| (it.kind, &*it.text))
            .collect::<Vec<_>>(),
        [("guard", "it rains"), ("effect", "beep")]
    );
}

#[test]
fn an_allowance_excuses_a_step_that_only_a_guard_refused() {
    let mut run = Run::new("A --> B : [x > 3]", X, &["A x=0 | leave | B x=0"]);
    run.overlay = crate::support::overlay(
        "allow = [{ from = '*', event = 'leave', to = 'B', reason = 'r' }]",
    );
    assert_eq!(run.breaks(&[]).counts(&[0]).check().0.allowances[0].uses, 1);
}

#[test]
fn wrong_declarations_are_refused_with_their_line() {
    refuses(
        BRIDGE,
        "variables.cars = { type = 'bool' }",
        "diagram:4: in the guard `cars < 3`: `cars` is a boolean",
    );
    refuses(
        BRIDGE,
        "\nvariables.cars = { range = [0, 9], initial = 10 }",
        "statecov.toml:3: `cars` cannot start as 10",
    );
    refuses(
        BRIDGE,
        "variables.cars = { rang = [0, 9] }",
        "statecov.toml:2: unknown field `rang`",
    );
    refuses(
        BRIDGE,
        "variables.q = { sequence = { type = 'u8' } }",
        "it needs a greatest length",
    );
    refuses(
        BRIDGE,
        "invariants.Ful = 'true'",
        "no state `Ful`\n  help: did you mean `Full`?",
    );
    refuses(
        BRIDGE,
        &format!("{X}[machine.invariants.Full]\na = 'x > 0'\nb = 'x@pre > 0'"),
        "statecov.toml:6: in the invariant",
    );
    refuses(
        "A --> B : go, poll [n > x]",
        &format!("{X}events.go.parameters.n.type = 'u8'"),
        "`n` is not declared",
    );
}

#[test]
fn a_guard_that_rust_and_ocl_group_differently_gets_a_warning() {
    let spec = spec("A --> Full : go [cars > 1 ^ true && false]", CARS);
    let [warning] = &spec.model.warnings[..] else {
        panic!("{:?}", spec.model.warnings);
    };
    assert!(warning.message.starts_with("add brackets to `cars > 1 ^"));
}
