//! Tries a recorded step against each route that it may have taken.

use std::time::Duration;

use itertools::Itertools;

use crate::data::run::{Guarded, Run, Runner};
use crate::data::{Earlier, Sample, change_trigger, time_trigger};
use crate::expr::{Fault, Predicate, Valuation, Value, VariableId};
use crate::{ArrowId, Configuration, Fit, Route, StateId};

/// A sample, with its values read.
#[derive(Clone, Copy)]
pub(super) struct Replay<'a, 's> {
    pub sample: &'a Sample,
    pub runner: Runner<'a, 's>,
    pub before: &'s Valuation,
    pub after: &'s Valuation,
}

/// How a step fits one route.
#[derive(Clone, Default)]
pub(super) struct Attempt<'a> {
    pub arrows: Vec<ArrowId>,
    /// Whether the route ends where the step did.
    pub arrives: bool,
    /// Whether a trigger names the step's event.
    pub is_named: bool,
    /// Whether it has a guard, change event or time event that is checked.
    pub is_conditional: bool,
    pub run: Run<'a>,
    /// The change events that were looked at.
    pub changes: Vec<(&'a Predicate, Guarded)>,
    /// The change or time event that occurred in this very step, in words.
    pub occurred: Option<String>,
    /// The change and time events that are shown to have set it off, each with its arrow.
    pub causes: Vec<(ArrowId, String)>,
    /// Why the route may not be taken.
    pub refusal: Option<(ArrowId, String)>,
    /// Why it is not known whether it may.
    pub doubts: Vec<(ArrowId, Fault)>,
    /// The effects that the step's end does not show.
    pub mismatches: Vec<String>,
}

impl<'a> Replay<'a, '_> {
    /// The step against each of these routes, the likeliest first.
    pub fn attempts(&self, routes: &[Route]) -> Vec<Attempt<'a>> {
        let (binding, sample) = (self.runner.binding, self.sample);
        let is_named = |route: &&Route| binding.fit(route, &sample.event) == Fit::Named;
        let mut attempts = Vec::new();
        // An event may run a self-loop whose effect then sets off an arrow that needs no event.
        let mut leads = Vec::new();
        for route in routes.iter().filter(is_named) {
            let attempt = self.attempt(None, route);
            let is_loop = binding.is_in(&route.target, &sample.from);
            if is_loop && attempt.refusal.is_none() && !attempt.run.effects.is_empty() {
                leads.push(attempt.clone());
            }
            attempts.push(attempt);
        }
        let has_named = attempts.iter().any(|attempt| attempt.arrives);
        for route in routes.iter().filter(|route| !is_named(route)) {
            let mut alone = self.attempt(None, route);
            alone.arrives &=
                (sample.transitions > 0 || sample.rewrote) && (alone.is_conditional || !has_named);
            if alone.is_conditional && !binding.is_in(&route.target, &sample.from) {
                attempts.extend(leads.iter().map(|lead| self.attempt(Some(lead), route)));
            }
            attempts.push(alone);
        }
        attempts
    }

    pub fn attempt(&self, lead: Option<&Attempt<'a>>, route: &Route) -> Attempt<'a> {
        let Runner { data, binding, .. } = self.runner;
        let mut attempt = Attempt {
            arrows: lead
                .iter()
                .flat_map(|lead| &lead.arrows)
                .chain(&route.arrows)
                .copied()
                .collect(),
            arrives: binding.is_in(&route.target, &self.sample.to),
            is_named: binding.fit(route, &self.sample.event) == Fit::Named,
            is_conditional: route
                .arrows
                .iter()
                .any(|&id| data.arrow(id).guard.predicate().is_some()),
            ..Attempt::default()
        };
        let mut start = lead.map_or(self.before, |lead| &lead.run.values).clone();
        if let Some(arrow) = binding
            .chart()
            .triggering_arrow(route)
            .filter(|_| !attempt.is_named)
        {
            self.trigger(arrow, &mut start, &mut attempt);
        }
        attempt.run = self.runner.run(route, &start, &start);
        if let Some(lead) = lead {
            attempt
                .run
                .guards
                .splice(..0, lead.run.guards.iter().cloned());
            attempt
                .run
                .effects
                .splice(..0, lead.run.effects.iter().cloned());
        }
        if let Some(guard) = attempt.run.refusal() {
            let because = data
                .arrow(guard.arrow)
                .guard
                .predicate()
                .map(|it| self.why(it, guard));
            attempt
                .refusal
                .get_or_insert((guard.arrow, because.unwrap_or_default()));
        }
        for guard in &attempt.run.guards {
            if let Err(fault) = &guard.result {
                attempt.doubts.push((guard.arrow, fault.clone()));
            }
        }
        for id in attempt.run.written() {
            attempt.mismatches.extend(self.mismatch(&attempt.run, id));
        }
        attempt
    }

    /// Checks the change and time events of an arrow that no event names.
    fn trigger(&self, arrow: ArrowId, start: &mut Valuation, attempt: &mut Attempt<'a>) {
        let data = self.runner.data.arrow(arrow);

        // For each event that is checked, why it did not occur, or none if it did.
        let mut results: Vec<Result<Option<String>, Fault>> = Vec::new();
        if let Some(clock) = &self.runner.data.clock {
            results.extend(
                data.delays
                    .iter()
                    .map(|delay| self.is_early(arrow, *delay, clock.unit.as_nanos())),
            );
        }
        let due = data
            .delays
            .iter()
            .zip(&results)
            .find(|(_, it)| **it == Ok(None));
        attempt.occurred =
            due.map(|(delay, _)| format!("{} had passed", humantime::format_duration(*delay)));
        let mut causes = Vec::from_iter(due.map(|(delay, _)| time_trigger(*delay)));
        let (mut risen, at_start) = (Vec::new(), start.clone());
        for change in &data.changes {
            let mut seen = self.runner.judge(arrow, change, start);
            let [before, after] =
                [&at_start, self.after].map(|it| self.runner.judge(arrow, change, it).result);
            if (before, after) == (Ok(false), Ok(true)) {
                risen.push(change.text());
            }
            if seen.result != Ok(true) {
                // The step itself may have made the change.
                for id in change.variables() {
                    seen.values[id] = self.after[id].clone();
                }
                seen = self.runner.judge(arrow, change, &seen.values);
                if !seen.refuses() {
                    start.clone_from(&seen.values);
                }
            }
            results.push(if seen.refuses() {
                Ok(Some(self.why(change, &seen)))
            } else {
                seen.result.clone().map(|_| None)
            });
            attempt.changes.push((change, seen));
        }
        if let Some(text) = risen.first() {
            attempt.occurred = Some(format!("`{text}` became true"));
        }
        // A condition that was true all along is not what set the arrow off, if another may have been.
        let holding = attempt
            .changes
            .iter()
            .filter(|(_, seen)| !seen.refuses())
            .count();
        if holding > 1 {
            attempt
                .changes
                .retain(|(change, seen)| seen.refuses() || risen.contains(&change.text()));
        }
        let held = attempt
            .changes
            .iter()
            .filter(|(_, it)| it.result == Ok(true));
        causes.extend(held.map(|(change, _)| change_trigger(change)));
        // Where several occur at once, none is shown to be enough.
        if let [only] = &causes[..] {
            attempt.causes.push((arrow, only.clone()));
        }
        attempt.is_conditional |= !results.is_empty();
        let events = self.runner.binding.events(arrow);
        let is_all = results.len() + events.named.len()
            >= self.runner.binding.model()[arrow].label.triggers.len();
        if results.is_empty() || results.contains(&Ok(None)) {
            return;
        }
        match results.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(reasons) if is_all => {
                attempt.refusal = Some((arrow, reasons.into_iter().flatten().join(", and ")));
            }
            Ok(_) => attempt.doubts.push((arrow, Fault::Prose)),
            Err(fault) => attempt.doubts.push((arrow, fault)),
        }
    }

    /// Why it is too early for a time event, if it is. The clock's `unit` is in nanoseconds.
    fn is_early(
        &self,
        arrow: ArrowId,
        delay: Duration,
        unit: u128,
    ) -> Result<Option<String>, Fault> {
        let source = self.runner.binding.model()[arrow].from;

        for earlier in &self.sample.earlier {
            let Some(waited) = earlier.ago.map(|ago| unit.saturating_mul(ago.into())) else {
                break;
            };
            if waited >= delay.as_nanos() {
                return Ok(None);
            }
            if self.enters(earlier, source) {
                let waited = humantime::format_duration(Duration::from_nanos_u128(waited));
                return Ok(Some(format!(
                    "only {waited} of {} had passed",
                    humantime::format_duration(delay)
                )));
            }
        }
        Err(Fault::UnknownTime)
    }

    fn enters(&self, step: &Earlier, state: StateId) -> bool {
        let binding = self.runner.binding;
        let again = |at: &Configuration| {
            let mut routes = binding.routes_on(at, &step.event);
            routes.retain(|route| binding.is_in(&route.target, &step.to));
            !routes.is_empty()
                && routes
                    .iter()
                    .all(|route| route.entered().any(|id| id == state))
        };
        !step.event.is_empty()
            && binding
                .configurations(&step.from)
                .iter()
                .all(|at| !at.contains(state) || again(at))
    }

    fn mismatch(&self, run: &Run<'_>, id: VariableId) -> Option<String> {
        let own = || {
            run.effects
                .iter()
                .filter(|(effect, _)| effect.variable == id)
        };
        let text = own().map(|(effect, _)| effect.text()).join("; ");
        let read = own().flat_map(|(effect, _)| effect.reads()).collect();
        let given = self.values(&read, self.before, true);
        if let Some(fault) = own()
            .flat_map(|(_, fault)| fault)
            .find(|fault| fault.is_undefined())
        {
            return Some(format!("`{text}` has no value{given}: {fault}"));
        }
        let (variable, due, found) = (
            &self.runner.data.variables[id.index()],
            &run.values[id],
            &self.after[id],
        );
        let (name, is_met) = (
            &variable.name,
            variable.has_effect(due, found, &self.before[id]),
        );
        (!is_met && ![due, found].contains(&&Value::Unknown)).then(|| {
            format!(
                "`{text}`{given} gives {name} = {due}, but the step ended with {name} = {found}"
            )
        })
    }

    fn why(&self, predicate: &Predicate, guard: &Guarded) -> String {
        let values = self.values(&predicate.variables(), &guard.values, true);
        let mut why = format!("`{}` {}{values}", predicate.text(), verdict(&guard.result));
        if let Some(last) = self.runner.last_interrupted(guard.arrow)
            && predicate.interrupted_states().next().is_some()
        {
            why += &format!(
                ", since `{}` was interrupted",
                self.runner.binding.model()[last].name
            );
        }
        why
    }

    /// ` with cars = 3, axles = 2`, or nothing if there is nothing to show.
    pub fn values(
        &self,
        variables: &std::collections::BTreeSet<VariableId>,
        values: &Valuation,
        with_arguments: bool,
    ) -> String {
        let named = variables
            .iter()
            .map(|&id| (&self.runner.data.variables[id.index()].name, &values[id]));
        let arguments = self
            .runner
            .arguments
            .iter()
            .filter(|_| with_arguments)
            .map(|(name, value)| (name, value));
        let shown = named
            .chain(arguments)
            .map(|(name, value)| format!("{name} = {value}"))
            .join(", ");
        if shown.is_empty() {
            shown
        } else {
            format!(" with {shown}")
        }
    }
}

/// How a condition that does not hold came out.
pub(super) fn verdict(result: &Result<bool, Fault>) -> String {
    match result {
        Ok(_) => "is false".to_owned(),
        Err(fault) => format!("has no value ({fault})"),
    }
}
