//! Runs from short strings.

use std::collections::BTreeMap;

use statecov_model::observed::{Stay, Taken, Trace, Transition};
use statecov_model::overlay::{Allow, Names, Unimplemented};
use statecov_model::settings::{Spanned, TomlFile};
use statecov_model::{Code, Conformance, Model, Observed, Overlay, check, validate};

use crate::texts::model;

/// A machine, its overlay and a run.
pub struct Case {
    pub model: Model,
    pub overlay: Overlay,
    pub observed: Observed,
}

impl Case {
    /// The code's states and events are separated by spaces.
    #[track_caller]
    pub fn new(diagram: &str, states: &str, events: &str) -> Self {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        let code = Code {
            states: words(states),
            events: words(events),
            ..Code::default()
        };
        Self {
            model: model(diagram),
            overlay: Overlay::default(),
            observed: Observed {
                code,
                ..Observed::default()
            },
        }
    }

    pub fn overlay(self, toml: &str) -> Self {
        Self {
            overlay: overlay(toml),
            ..self
        }
    }

    pub fn state(mut self, expression: &str) -> Self {
        self.observed.code.state_expression = expression.to_owned();
        self
    }

    /// Adds a test, written `State event State event State`. A target `=` writes the same state again.
    pub fn run(mut self, test: &str, steps: &str) -> Self {
        let mut words = steps.split_whitespace().map(str::to_owned);
        let mut states = vec![words.next().unwrap()];
        while let (Some(event), Some(to)) = (words.next(), words.next()) {
            let from = states.last().unwrap().clone();
            let mut taken = Taken {
                test: test.to_owned(),
                count: 1,
                ..Taken::default()
            };
            if to == from || to == "=" {
                self.observed.stays.push(Stay {
                    state: from,
                    event,
                    rewrote: to == "=",
                    tests: vec![taken],
                });
                continue;
            }
            states.push(to.clone());
            taken.traces.push(Trace {
                states: states.clone(),
                whole: true,
                has_one_detour: true,
                count: 1,
            });
            let transitions = &mut self.observed.transitions;
            match transitions
                .iter_mut()
                .find(|known| (&known.from, &known.event, &known.to) == (&from, &event, &to))
            {
                Some(known) => known.tests.push(taken),
                None => transitions.push(Transition {
                    from,
                    event,
                    to,
                    sampled: false,
                    tests: vec![taken],
                }),
            }
        }
        self.observed.reached.extend(states);
        self
    }

    pub fn check(&self) -> Conformance {
        check(&self.model, &self.overlay, &self.observed)
    }

    pub fn errors(&self) -> Vec<String> {
        validate(&self.model, &self.overlay, &self.observed.code)
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// Asserts the violations, each written `From event To`.
    #[track_caller]
    pub fn violates(self, expected: &[&str]) -> Self {
        assert_eq!(self.errors(), [""; 0]);
        let result = self.check();
        let transitions = self
            .observed
            .transitions
            .iter()
            .map(|step| format!("{} {} {}", step.from, step.event, step.to));
        let stays = self
            .observed
            .stays
            .iter()
            .map(|stay| format!("{} {} =", stay.state, stay.event));
        let judged = transitions
            .chain(stays)
            .zip(result.transitions.iter().chain(&result.stays));
        let found: Vec<String> = judged
            .filter(|(_, verdict)| verdict.violation.is_some())
            .map(|(text, _)| text)
            .collect();
        assert_eq!(found, expected);
        self
    }

    /// Asserts the arrows that count and are not covered.
    #[track_caller]
    pub fn leaves(self, expected: &[&str]) -> Self {
        let arrows = self.model.arrows().zip(self.check().arrows);
        let uncovered = arrows.filter(|(_, coverage)| coverage.counted && coverage.count == 0);
        assert_eq!(
            uncovered
                .map(|((id, _), _)| self.model.describe(id))
                .collect::<Vec<_>>(),
            expected
        );
        self
    }
}

/// An overlay from its keys.
pub fn overlay(toml: &str) -> Overlay {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Keys {
        strict: bool,
        aliases: BTreeMap<String, Spanned<Names>>,
        triggers: BTreeMap<String, Spanned<Names>>,
        allow: Vec<Spanned<Allow>>,
        unimplemented: Vec<Spanned<Unimplemented>>,
    }
    let file = TomlFile::new("statecov.toml", toml);
    let keys: Keys = file.parse("the manual").unwrap();
    let placed = |(key, names)| (key, file.placed(&names));
    Overlay {
        strict: keys.strict,
        aliases: keys.aliases.into_iter().map(placed).collect(),
        triggers: keys.triggers.into_iter().map(placed).collect(),
        allow: keys.allow.iter().map(|it| file.placed(it)).collect(),
        unimplemented: keys
            .unimplemented
            .iter()
            .map(|it| file.placed(it))
            .collect(),
    }
}
