//! The sequences as text and as JSON.

use std::fmt::Write;

use serde::Serialize;
use statecov_model::expr::Value;
use statecov_model::show::counted;
use statecov_model::{ArrowId, Model};
use statecov_testgen::generate::{Goal, Miss, TestStep};

use super::plan::Plan;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    machine: &'a str,
    start: String,
    tests: Vec<Test>,
    /// The arrows that can never fire.
    infeasible: Vec<Missed>,
    /// The arrows that the search did not find before a limit.
    undecided: Vec<Missed>,
    /// The states and boundaries that no test meets.
    unmet: Vec<Unmet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shortfall: Option<&'a str>,
}

#[derive(Serialize)]
struct Test {
    name: String,
    steps: Vec<Listed>,
}

#[derive(Serialize)]
struct Listed {
    event: String,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    arguments: serde_json::Map<String, serde_json::Value>,
    to: String,
    arrows: Vec<Drawn>,
}

#[derive(Serialize)]
struct Drawn {
    from: String,
    to: String,
    label: String,
}

#[derive(Serialize)]
struct Missed {
    #[serde(flatten)]
    arrow: Drawn,
    reason: String,
}

#[derive(Serialize)]
struct Unmet {
    goal: String,
    infeasible: bool,
    reason: String,
}

fn drawn(model: &Model, id: ArrowId) -> Drawn {
    let arrow = &model[id];
    Drawn {
        from: model[arrow.from].name.clone(),
        to: model[arrow.to].name.clone(),
        label: arrow.label.text.clone(),
    }
}

fn json_value(value: &Value) -> serde_json::Value {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(number) => serde_json::Number::from_i128(*number)
            .map_or_else(|| number.to_string().into(), Into::into),
        Value::Set(items) | Value::Sequence(items) => items.iter().map(json_value).collect(),
        Value::Undefined => serde_json::Value::Null,
        Value::Real(number) => number.0.into(),
        Value::Text(text) => (**text).into(),
        Value::Record(fields) => fields
            .iter()
            .map(|(name, it)| (&**name, json_value(it)))
            .collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, it)| vec![json_value(key), json_value(it)])
            .collect(),
        Value::Name(_) | Value::Unknown | Value::Object(_) => value.to_string().into(),
    }
}

pub(super) fn json(plan: &Plan) -> String {
    let model = &plan.spec.model;
    let listed = |step: &TestStep| {
        let (event, values) = plan.event(step);
        Listed {
            event,
            arguments: values
                .into_iter()
                .map(|(name, value)| (name.to_owned(), json_value(value)))
                .collect(),
            to: plan.generator.state_name(&step.to),
            arrows: step.arrows.iter().map(|&id| drawn(model, id)).collect(),
        }
    };
    let tests = plan.test_names().into_iter().zip(&plan.suite.tests);
    let mut document = Document {
        format: 1,
        machine: &plan.driver.machine.name,
        start: plan.generator.state_name(&plan.suite.start),
        tests: tests
            .map(|(name, test)| Test {
                name,
                steps: test.steps.iter().map(listed).collect(),
            })
            .collect(),
        infeasible: Vec::new(),
        undecided: Vec::new(),
        unmet: Vec::new(),
        shortfall: plan.suite.shortfall.as_deref(),
    };
    for (goal, gap) in &plan.suite.gaps {
        let (Miss::Infeasible(reason) | Miss::Undecided(reason)) = gap.clone();
        let infeasible = matches!(gap, Miss::Infeasible(_));
        match *goal {
            Goal::Arrow(id) => {
                let list = if infeasible {
                    &mut document.infeasible
                } else {
                    &mut document.undecided
                };
                list.push(Missed {
                    arrow: drawn(model, id),
                    reason,
                });
            }
            _ => document.unmet.push(Unmet {
                goal: goal.describe(model),
                infeasible,
                reason,
            }),
        }
    }
    serde_json::to_string_pretty(&document).expect("it has only plain data") + "\n"
}

/// Each test, with a line for each step.
pub(super) fn tests(plan: &Plan) -> String {
    let mut text = String::new();
    for (name, test) in plan.test_names().into_iter().zip(&plan.suite.tests) {
        let events: Vec<String> = test.steps.iter().map(|step| plan.shown(step)).collect();
        let width = events
            .iter()
            .map(|event| event.chars().count())
            .max()
            .unwrap_or(0);
        _ = writeln!(
            text,
            "{name}, from {}",
            plan.generator.state_name(&plan.suite.start)
        );
        for (event, step) in events.iter().zip(&test.steps) {
            _ = writeln!(
                text,
                "    {event:width$}  -> {}",
                plan.generator.state_name(&step.to)
            );
        }
        text.push('\n');
    }
    text
}

/// What the tests cover, and what they do not.
pub(super) fn summary(plan: &Plan) -> String {
    let suite = &plan.suite;
    let steps = counted(
        suite.tests.iter().map(|test| test.steps.len()).sum(),
        "step",
    );
    let mut text = format!(
        "{}: {} with {steps}",
        plan.driver.machine.name,
        counted(suite.tests.len(), "test")
    );
    let kind = |goal: &&Goal| match goal {
        Goal::State(_) => "states",
        Goal::Arrow(_) => "arrows",
        Goal::Trigger(..) => "triggers",
        Goal::Pair(..) | Goal::Faults(..) => "pairs",
        Goal::Boundary(..) => "boundaries",
    };
    for name in ["states", "arrows", "triggers", "pairs", "boundaries"] {
        let met = suite.met.iter().filter(|goal| kind(goal) == name).count();
        let total = met + suite.gaps.keys().filter(|goal| kind(goal) == name).count();
        if total > 0 && plan.sneak.is_none() {
            _ = write!(text, "; {met} of {total} {name}");
        }
    }
    text + "\n" + &gaps(plan)
}

/// A line for each goal that no test meets.
pub(super) fn gaps(plan: &Plan) -> String {
    let mut text = String::new();
    for (goal, gap) in &plan.suite.gaps {
        let (word, reason) = match gap {
            Miss::Infeasible(reason) => ("infeasible", reason),
            Miss::Undecided(reason) => ("undecided", reason),
        };
        _ = writeln!(
            text,
            "  {word}: {}\n    {reason}",
            goal.describe(&plan.spec.model)
        );
    }
    if let Some(why) = &plan.suite.shortfall {
        _ = writeln!(text, "  there may be further pairs: {why}");
    }
    text
}
