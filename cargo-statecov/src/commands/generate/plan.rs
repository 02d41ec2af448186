//! The tests that were worked out for a machine, and what they and their steps are called.

use std::collections::BTreeSet;

use clap::ValueEnum;
use statecov_coverage::Spec;
use statecov_model::Binding;
use statecov_model::expr::Value;
use statecov_testgen::generate::{Generator, Move, Sneak, Suite, Test, TestStep};

use crate::driver::Driver;
use crate::template;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// Every state
    States,
    /// Every arrow
    #[value(alias = "transitions")]
    Arrows,
    /// Every two arrows that can follow each other
    Pairs,
    /// Every arrow, and each comparison of a guard on and beside its boundary
    #[value(alias = "guards")]
    Boundaries,
    /// Each fault of each aspect, in each state that it is woven into
    Faults,
    /// Every two faults of different classes, holding at once
    FaultPairs,
    /// Whatever code a search can reach in each state; it needs no diagram
    Gaps,
    /// In every state, every event that the spec does not allow there; run unless written out
    Sneak,
}

/// What was worked out for a machine, with all that is needed to show it.
pub struct Plan<'a> {
    pub spec: &'a Spec,
    pub binding: &'a Binding<'a>,
    pub generator: Generator<'a>,
    pub driver: &'a Driver<'a>,
    pub criterion: Criterion,
    pub suite: Suite,
    /// The matrix, whose probes are also the suite's tests.
    pub sneak: Option<Sneak>,
}

impl Plan<'_> {
    /// A step's event, and its named values.
    pub fn event<'s>(&'s self, step: &'s TestStep) -> (String, Vec<(&'s str, &'s Value)>) {
        match &step.action {
            Move::Fire(event, arguments) => (
                event.clone(),
                arguments.iter().map(|(name, it)| (&**name, it)).collect(),
            ),
            Move::Wait(time) => (format!("after({time:?})"), Vec::new()),
            Move::Set(id, value) => {
                let name = &*self.spec.data.variables[id.index()].name;
                (format!("set {name}"), vec![(name, value)])
            }
            Move::Take(id) => {
                let trigger = self.spec.model[*id].label.triggers.first();
                (
                    trigger
                        .map(|trigger| trigger.text.clone())
                        .unwrap_or_default(),
                    Vec::new(),
                )
            }
        }
    }

    /// A step's event with its arguments, as in `dial(2)`.
    pub fn shown(&self, step: &TestStep) -> String {
        let (event, named) = self.event(step);
        let values: Vec<String> = named.iter().map(|(_, it)| it.to_string()).collect();
        match step.action {
            _ if event.is_empty() => "(no event)".to_owned(),
            _ if values.is_empty() => event,
            Move::Set(..) => format!("{event} = {}", values[0]),
            _ => format!("{event}({})", values.join(", ")),
        }
    }

    pub fn criterion_name(&self) -> String {
        self.criterion
            .to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }

    /// A distinct name for each test.
    pub fn test_names(&self) -> Vec<String> {
        let (tests, mut taken) = (&self.suite.tests, BTreeSet::new());
        let width = tests.len().to_string().len();
        let name = |(position, test): (usize, &Test)| {
            let end = self
                .generator
                .state_name(test.steps.last().map_or(&self.suite.start, |step| &step.to));
            let words = match &self.sneak {
                Some(sneak) => format!(
                    "{end} refuses {}",
                    sneak.events[sneak.probes[position].event]
                ),
                None => format!(
                    "{} {:0width$} to {}",
                    self.criterion_name(),
                    position + 1,
                    end.replace("[*]", "the end")
                ),
            };
            let name = template::identifier(&words, "state");
            if taken.insert(name.clone()) {
                name
            } else {
                format!("{name}_{}", position + 1)
            }
        };
        tests.iter().enumerate().map(name).collect()
    }
}
