//! All that a search may do to a machine: each event with each of many values, each input, and waiting.

use std::time::Duration;

use statecov_coverage::Spec;
use statecov_model::expr::Variable;
use statecov_model::name;
use statecov_testgen::generate;
use statecov_testgen::survey::Call;

use super::basics::{Driver, Placement, look_up};
use crate::template;

/// The most statements for one event.
const MOST_MESSAGES: usize = 512;

/// The ways to do one thing.
pub struct Messages {
    /// The event, or the input.
    pub name: String,
    /// Each way's statement.
    pub statements: Vec<String>,
    /// Whether they come from the source alone, and so may not compile.
    pub are_guesses: bool,
}

/// One value from each list, in every combination, or in an even spread of them.
fn combinations(lists: &[Vec<String>]) -> Vec<Vec<String>> {
    let all = lists
        .iter()
        .fold(1_usize, |all, it| all.saturating_mul(it.len()));
    let mut random = fastrand::Rng::with_seed(0);
    let pick = |mut number: usize| {
        let value = |list: &Vec<String>| {
            let at = if all <= MOST_MESSAGES {
                number % list.len()
            } else {
                random.usize(..list.len())
            };
            number /= list.len();
            list[at].clone()
        };
        lists.iter().map(value).collect()
    };
    (0..all.min(MOST_MESSAGES)).map(pick).collect()
}

/// All of a domain if that is small, and else what the spec's numbers suggest.
fn values_of(spec: Option<&Spec>, variable: &Variable) -> Vec<String> {
    let values =
        spec.map(|it| generate::values(&it.model, &it.data, &variable.domain, MOST_MESSAGES));
    values
        .iter()
        .flatten()
        .map(|it| template::literal(it, &variable.domain))
        .collect()
}

impl Driver<'_> {
    /// The statements for each event. There are none where no value is known.
    pub fn messages(&self, placement: Placement) -> Vec<Messages> {
        let mut events: Vec<&str> = self.further_events().collect();
        for (key, _) in &self.keys.events.0 {
            if !events.iter().any(|it| name::same(it, key.get_ref())) {
                events.push(key.get_ref());
            }
        }
        let mut all = Vec::new();
        let mut add = |name: &str, statements, are_guesses| {
            all.push(Messages {
                name: name.to_owned(),
                statements,
                are_guesses,
            })
        };
        for event in events.into_iter().filter(|it| !self.skips(it)) {
            let mut statements = self.statements_of(event, placement);
            statements.retain(|it| !template::has(it, &["let", "mut", "self", "="]));
            add(event, statements, self.entry(event).is_none());
        }
        // An entry with fixed arguments is one way to make a call, and a query is code of the state too.
        for call in self
            .survey
            .calls
            .iter()
            .filter(|it| it.is_public && !self.skips(&it.event))
        {
            let has_contract = self
                .machine
                .any_spec()
                .into_iter()
                .any(|it| it.data.event(&call.event).is_some());
            let is_fixed = self.entry(&call.event).map(|it| {
                template::slots(&it).is_empty() && it.starts_with(&format!("self.{}(", call.event))
            });
            if !has_contract && is_fixed.unwrap_or(call.is_query) {
                add(&call.event, calls(call), true);
            }
        }
        for (method, rust) in [
            ("fmt", r#"let _ = std::format!("{:?}", self)"#),
            ("fmt", r#"let _ = std::format!("{}", self)"#),
            ("clone", "let _ = self.clone()"),
        ] {
            if self.call(method).is_some() && !self.skips(method) {
                add(method, vec![rust.to_owned()], true);
            }
        }
        let variables = self
            .machine
            .any_spec()
            .into_iter()
            .flat_map(|it| &it.data.variables);
        for variable in variables {
            if let Some(rust) = look_up(self.keys.inputs(), &variable.name) {
                let set = |value: String| {
                    template::fill(&rust, |slot| {
                        ["value", &*variable.name]
                            .contains(&slot)
                            .then(|| value.clone())
                    })
                };
                add(
                    &variable.name,
                    values_of(self.machine.any_spec(), variable)
                        .into_iter()
                        .map(set)
                        .collect(),
                    false,
                );
            }
        }
        let mut waits = Vec::from([1, 100, 1000, 10_000, 100_000].map(Duration::from_millis));
        for spec in self.machine.any_spec().into_iter() {
            waits.extend(
                spec.model
                    .arrow_ids()
                    .flat_map(|id| &spec.data.arrow(id).delays),
            );
        }
        if let Ok(waits) = waits.into_iter().map(|it| self.advance(it)).collect() {
            add("advance", waits, false);
        }
        all
    }

    fn statements_of(&self, event: &str, placement: Placement) -> Vec<String> {
        let (declared, entry) = (self.machine.parameters(event), self.entry(event));
        let fire = |names: Vec<&str>, lists: Vec<Vec<String>>| {
            let fire = |values: Vec<String>| {
                let arguments = Vec::from_iter(names.iter().map(|&it| it.to_owned()).zip(values));
                self.fire(event, &arguments, placement).ok()
            };
            combinations(&lists).into_iter().filter_map(fire).collect()
        };
        match (entry, self.call(event)) {
            (Some(rust), _) if template::slots(&rust).is_empty() => vec![rust],
            _ if !declared.is_empty() => fire(
                declared.iter().map(|it| &*it.name).collect(),
                declared
                    .iter()
                    .map(|it| values_of(self.machine.any_spec(), it))
                    .collect(),
            ),
            (Some(rust), Some(call)) => {
                let slots = template::slots(&rust);
                let used = call.parameters.iter().filter(|it| slots.contains(&it.name));
                fire(
                    used.clone().map(|it| &*it.name).collect(),
                    used.map(|it| it.values.clone()).collect(),
                )
            }
            (None, Some(call)) => calls(call),
            (_, None) => Vec::new(),
        }
    }
}

fn calls(call: &Call) -> Vec<String> {
    let lists = Vec::from_iter(call.parameters.iter().map(|it| it.values.clone()));
    // A value may look like a slot, so each is put in by the slot's place in the template.
    let with = |values: Vec<String>| {
        let places = call
            .parameters
            .iter()
            .zip(values)
            .filter_map(|(it, value)| Some((call.template.find(&it.slot)?, it.slot.len(), value)));
        let mut places = Vec::from_iter(places);
        places.sort();
        let mut rust = call.template.clone();
        for (at, length, value) in places.into_iter().rev() {
            rust.replace_range(at..at + length, &value);
        }
        rust
    };
    combinations(&lists).into_iter().map(with).collect()
}
