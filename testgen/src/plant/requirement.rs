//! Requirements on signals, and how a mission is held to them.

use std::time::Duration;

use statecov_model::data::{InvariantKeys, named};
use statecov_model::expr::{Environment as Values, Predicate, Scope};
use statecov_model::settings::TomlFile;
use statecov_model::simulation::{Breach, Check, seconds};
use statecov_model::{Place, SpecError, name};

use super::compare::INSTANT;
use super::environment::Environment;
use super::keys::{PlantKeys, WithinKeys, duration, refusal};
use super::signal::{MODE, Moment, Signal};

/// When a condition must hold.
enum When {
    Always,
    /// While this does.
    While(Predicate),
    /// At some time from the start to so much later.
    Within(Start, Duration),
}

enum Start {
    /// This event of the environment.
    Event(String),
    /// This becomes true.
    Change(Predicate),
}

pub(super) struct Requirement {
    /// Its name and its words.
    untried: Check,
    when: When,
    condition: Predicate,
}

/// Reads all of a plant's requirements.
pub(super) fn read(
    keys: &PlantKeys,
    file: &TomlFile,
    scope: Scope,
    environment: &Environment,
) -> Result<Vec<Requirement>, SpecError> {
    let mut all: Vec<Requirement> = Vec::new();
    let predicate =
        |text: &str, place: &Place| scope.predicate(text).map_err(|error| error.at(place));
    let mut add = |name: &str, lead: String, when, condition: Predicate, place: &Place| {
        if all.iter().any(|it| it.untried.name == name) {
            return Err(refusal(
                place,
                format!("another requirement is called `{name}`"),
                "give each a name of its own",
            ));
        }
        let untried = Check::new(name, format!("{lead} `{}`", condition.text()), place);
        all.push(Requirement {
            untried,
            when,
            condition,
        });
        Ok(())
    };
    let always = keys
        .always
        .iter()
        .map(|it| (None, it.get_ref(), file.place(it)));
    let in_states = keys
        .in_state
        .0
        .iter()
        .map(|(state, it)| (Some(state.get_ref()), it, file.place(state)));
    let tables: Vec<(Option<&String>, &InvariantKeys, Place)> = always.chain(in_states).collect();
    for (state, table, place) in tables {
        for (name, text, own) in named(file, table, place.clone()) {
            let (lead, when) = match state {
                Some(state) => (
                    format!("in `{state}`,"),
                    When::While(predicate(&format!("in_state({state})"), &place)?),
                ),
                None => ("always".to_owned(), When::Always),
            };
            let name = name.unwrap_or_else(|| {
                state.map_or(text.to_owned(), |state| format!("{state}: {text}"))
            });
            add(&name, lead, when, predicate(text, &own)?, &own)?;
        }
    }
    for (name, WithinKeys { after, time, then }) in &keys.within.0 {
        let (text, place) = (after.get_ref().trim(), file.place(after));
        let start = match (
            name::is_among(text, environment.modes()),
            !scope.model.find(text).is_empty(),
        ) {
            _ if environment.events().any(|it| it == text) => Start::Event(text.to_owned()),
            (true, true) => {
                let cure = format!("write `{MODE} == {text}` or `in_state({text})`");
                return Err(refusal(
                    &place,
                    format!("`{text}` is both a mode and a state"),
                    cure,
                ));
            }
            (true, false) => Start::Change(predicate(&format!("{MODE} == {text}"), &place)?),
            (false, true) => Start::Change(predicate(&format!("in_state({text})"), &place)?),
            (false, false) => Start::Change(predicate(text, &place)?),
        };
        let lead = format!("within {} of `{text}`,", time.get_ref());
        let when = When::Within(start, duration(time, file)?);
        add(
            name.get_ref(),
            lead,
            when,
            predicate(then.get_ref(), &file.place(then))?,
            &file.place(name),
        )?;
    }
    Ok(all)
}

/// One requirement in one mission.
pub(super) struct Watch<'p> {
    requirement: &'p Requirement,
    check: Check,
    is_broken: bool,
    has_started: bool,
    /// The time of the earliest start that has had no response.
    waits_since: Option<f64>,
}

/// What a moment is judged on, beside the signals.
#[derive(Clone, Copy)]
pub(super) struct Occasion<'a> {
    /// The environment's event, if it has had one just now.
    pub event: Option<&'a str>,
    /// At a step of the controller, the time until the next. That is 0 after the last.
    pub step: Option<f64>,
}

impl<'p> Watch<'p> {
    pub fn new(requirement: &'p Requirement) -> Self {
        Self {
            requirement,
            check: requirement.untried.clone(),
            is_broken: false,
            has_started: false,
            waits_since: None,
        }
    }

    /// Judges a moment, and says whether the requirement is broken in it.
    pub fn judge(
        &mut self,
        values: &Values,
        moment: Moment,
        occasion: Occasion,
        signals: &[Signal],
    ) -> bool {
        let fault = self
            .fault(values, moment.time, occasion)
            .unwrap_or_else(Some);
        let was_broken = std::mem::replace(&mut self.is_broken, fault.is_some());
        if let Some(reason) = fault.filter(|_| !was_broken) {
            self.check.tried = true;
            let first = || Breach {
                time: moment.time,
                state: moment.state.to_owned(),
                reason,
                values: signals
                    .iter()
                    .map(|it| it.name.clone())
                    .zip(moment.levels.iter().copied())
                    .collect(),
                count: 0,
            };
            self.check.breach.get_or_insert_with(first).count += 1;
        }
        self.is_broken
    }

    /// What is wrong, if anything is. The error is that an expression has no value.
    fn fault(
        &mut self,
        values: &Values,
        time: f64,
        occasion: Occasion,
    ) -> Result<Option<String>, String> {
        let holds = |it: &Predicate| {
            it.holds(values)
                .map_err(|fault| format!("`{}` has no value: {fault}", it.text()))
        };
        let condition = &self.requirement.condition;
        let (start, allowed) = match &self.requirement.when {
            When::While(applies) if !holds(applies)? => return Ok(None),
            When::Always | When::While(_) => {
                self.check.tried = true;
                return Ok((!holds(condition)?).then(|| format!("`{}` is false", condition.text())));
            }
            When::Within(start, allowed) => (start, allowed.as_secs_f64()),
        };
        let starts = match start {
            Start::Event(event) => occasion.event == Some(event),
            Start::Change(change) => {
                let was_true = std::mem::replace(&mut self.has_started, holds(change)?);
                self.has_started && !was_true
            }
        };
        self.waits_since = self.waits_since.or(starts.then_some(time));
        let Some((since, step)) = self.waits_since.zip(occasion.step) else {
            return Ok(None);
        };
        self.waits_since = None;
        let deadline = since + allowed;
        let is_last_chance = time + step * (1.0 - 1e-6) > deadline || time >= deadline;
        if holds(condition)? && time <= deadline + step * 1e-6 + INSTANT {
            self.check.tried = true;
        } else if is_last_chance {
            // A start at this very moment has all of its time left.
            self.waits_since = (starts && since < time).then_some(time);
            return Ok(Some(format!(
                "`{}` has not been true since {}",
                condition.text(),
                seconds(since)
            )));
        } else {
            self.waits_since = Some(since);
        }
        Ok(None)
    }

    pub fn finish(self) -> Check {
        Check {
            open: self.waits_since.is_some(),
            ..self.check
        }
    }
}
