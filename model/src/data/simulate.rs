//! Runs a spec with no code: states and values in, states and values out.

use std::time::Duration;

use itertools::Itertools;

use super::run::{Run, Runner, fails};
use super::{Condition, Data, Invariant};
use crate::expr::{Arguments, Environment, Predicate, Valuation, Value};
use crate::{Action, ArrowId, Binding, Configuration, Route, StateId, Trigger, name};

/// The most arrows that [`Simulator::settle`] takes before it gives up.
const LONGEST_CHAIN: usize = 100;

/// All that the machine's future depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Snapshot {
    /// The active states.
    pub at: Configuration,
    /// The variables.
    pub values: Valuation,
    /// What `interrupted(..)` reads.
    interrupted: Vec<Option<StateId>>,
}

/// What can make a machine move.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stimulus {
    /// An event as the code spells it or, if its trigger binds to nothing, that trigger's name.
    Event(String),
    /// This much time passes in the active states.
    Time(Duration),
    /// An eventless arrow, or one with a `when(..)` trigger, is taken if its condition holds.
    Change(ArrowId),
}

/// One way in which a machine may answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The arrows taken, in order.
    pub arrows: Vec<ArrowId>,
    /// For each of them that has a guard, the values that the guard saw.
    pub guards: Vec<(ArrowId, Valuation)>,
    /// The change events that occurred, each by its arrow and its position there.
    pub changes: Vec<(ArrowId, usize)>,
    /// Where it ends.
    pub next: Snapshot,
    /// Whether a guard that is prose was taken to hold.
    pub assumed: bool,
    /// Why it is not sound: an effect has no value, or gives one outside the variable's domain.
    pub fault: Option<String>,
}

impl Outcome {
    /// No arrow is taken, and the machine is left like this.
    pub fn unmoved(next: Snapshot) -> Self {
        Self {
            next,
            ..Self::default()
        }
    }
}

/// Runs a spec.
#[derive(Clone, Copy)]
pub struct Simulator<'a> {
    binding: &'a Binding<'a>,
    data: &'a Data,
}

impl<'a> Simulator<'a> {
    /// Both must come from the same [`Spec`](super::Spec). The binding's `Code` may be empty.
    pub fn new(binding: &'a Binding<'a>, data: &'a Data) -> Self {
        Self { binding, data }
    }

    /// The machine in these states with these values, and nothing interrupted.
    pub fn snapshot(&self, at: Configuration, values: Valuation) -> Snapshot {
        Snapshot {
            at,
            values,
            interrupted: vec![None; self.data.interruptions.len()],
        }
    }

    /// The ways to start, after the initial arrows' effects and the entry actions.
    pub fn start(&self) -> Vec<Outcome> {
        let next = self.snapshot(Configuration::default(), self.data.initial());
        let outcome = Outcome::unmoved(next);
        let routes = self.binding.chart().initial();
        routes
            .iter()
            .filter_map(|route| self.follow(&outcome.next, &outcome, route, &Vec::new()))
            .collect()
    }

    /// What some arrow from the active states waits for, whatever its guard. Inner states come first.
    pub fn stimuli(&self, at: &Configuration) -> Vec<Stimulus> {
        let arrows = self.binding.chart().arrows_from(at).into_iter();
        arrows.flat_map(|id| self.stimuli_of(id)).unique().collect()
    }

    /// What fires one arrow. If it leads into a pseudo-state without a trigger, that is what fires those after it.
    pub fn stimuli_of(&self, id: ArrowId) -> Vec<Stimulus> {
        let (chart, events, data) = (
            self.binding.chart(),
            self.binding.events(id),
            self.data.arrow(id),
        );
        let arrow = &self.binding.model()[id];
        if chart.is_eventless(id) {
            let is_pseudo = !self.binding.model()[arrow.to].kind.can_be_active();
            let onward = chart
                .outgoing(arrow.to)
                .iter()
                .filter(|&&next| is_pseudo && !chart.is_eventless(next));
            let onward: Vec<_> = onward.flat_map(|&next| self.stimuli_of(next)).collect();
            return if onward.is_empty() {
                vec![Stimulus::Change(id)]
            } else {
                onward
            };
        }
        let prose = events
            .prose
            .iter()
            .map(|text| Trigger::new(text).name().to_owned());
        let mut all: Vec<_> = events
            .named
            .iter()
            .cloned()
            .chain(prose)
            .map(Stimulus::Event)
            .collect();
        if events.open {
            all.extend(data.delays.iter().copied().map(Stimulus::Time));
            if !data.changes.is_empty() || all.is_empty() {
                all.push(Stimulus::Change(id));
            }
        }
        all
    }

    /// The ways to answer a stimulus: one in a deterministic spec, and none if it is ignored.
    ///
    /// An inner state's arrow wins over an outer one's, the shortest delay over longer ones, and every
    /// region answers. Contracts and invariants are not looked at, and no further arrow follows.
    pub fn fire(
        &self,
        from: &Snapshot,
        stimulus: &Stimulus,
        arguments: &Arguments,
    ) -> Vec<Outcome> {
        let (chart, model) = (self.binding.chart(), self.binding.model());
        let start = Outcome::unmoved(from.clone());
        let mut enabled = Vec::new();
        // The sources and delays of the arrows that can be taken whatever prose says.
        let mut certain = Vec::new();
        for id in chart.arrows_from(&from.at) {
            let Some(delay) = self.waits(from, id, stimulus) else {
                continue;
            };
            let outcomes = self.take(from, &start, id, stimulus, arguments);
            if outcomes.iter().any(|outcome| !outcome.assumed) {
                certain.push((model[id].from, delay));
            }
            if !outcomes.is_empty() {
                enabled.push((id, delay, outcomes));
            }
        }
        enabled.retain(|&(id, delay, _)| {
            let source = model[id].from;
            !certain.iter().any(|&(other, sooner)| {
                sooner < delay
                    || (sooner == delay && other != source && model.contains(source, other))
            })
        });
        let arrows: Vec<ArrowId> = enabled.iter().map(|(id, ..)| *id).collect();
        let mut outcomes: Vec<Outcome> = Vec::new();
        for (id, _, firsts) in enabled {
            // An arrow that already went along with one from another region is no choice of its own.
            if !outcomes.iter().any(|outcome| outcome.arrows.contains(&id)) {
                let together =
                    |first| self.with_other_regions(from, first, &arrows, stimulus, arguments);
                outcomes.extend(firsts.into_iter().flat_map(together));
            }
        }
        outcomes
    }

    fn with_other_regions(
        &self,
        from: &Snapshot,
        first: Outcome,
        arrows: &[ArrowId],
        stimulus: &Stimulus,
        arguments: &Arguments,
    ) -> Vec<Outcome> {
        let model = self.binding.model();
        let is_apart = |a: StateId, b: StateId| !model.contains(a, b) && !model.contains(b, a);
        let join = |outcome: Outcome, id: ArrowId| {
            let source = model[id].from;
            let is_free = outcome.next.at.contains(source)
                && outcome
                    .arrows
                    .iter()
                    .all(|&taken| is_apart(model[taken].from, source));
            let mut longer = if is_free {
                self.take(from, &outcome, id, stimulus, arguments)
            } else {
                Vec::new()
            };
            let leaves = outcome.next.at.leaves(model);
            let entered = || leaves.iter().filter(|&&leaf| !from.at.contains(leaf));
            longer.retain(|longer| entered().all(|&leaf| longer.next.at.contains(leaf)));
            if longer.is_empty() {
                vec![outcome]
            } else {
                longer
            }
        };
        arrows.iter().fold(vec![first], |outcomes, &id| {
            outcomes.into_iter().flat_map(|it| join(it, id)).collect()
        })
    }

    /// How long the arrow waits under this stimulus; none if it does not answer.
    fn waits(&self, from: &Snapshot, id: ArrowId, stimulus: &Stimulus) -> Option<Duration> {
        if matches!(stimulus, Stimulus::Change(wanted) if *wanted != id) {
            return None;
        }
        for own in self.stimuli_of(id) {
            match (own, stimulus) {
                (Stimulus::Time(delay), Stimulus::Time(passed)) if delay <= *passed => {
                    return Some(delay);
                }
                (Stimulus::Event(own), Stimulus::Event(event))
                    if own == *event || name::same(&own, event) => {}
                (Stimulus::Change(_), Stimulus::Change(_))
                    if self.data.arrow(id).changes.is_empty() || self.has_changed(from, id) => {}
                _ => continue,
            }
            return Some(Duration::ZERO);
        }
        None
    }

    fn has_changed(&self, at: &Snapshot, id: ArrowId) -> bool {
        let mut changes = self.data.arrow(id).changes.iter();
        self.with(at, Some(id), &at.values, &Vec::new(), |environment| {
            changes.any(|change| change.holds(environment) == Ok(true))
        })
    }

    /// The positions of an arrow's change events whose conditions have become true.
    fn occurred(&self, before: &Snapshot, now: &Snapshot, id: ArrowId) -> Vec<usize> {
        let holds = |at: &Snapshot, change: &Predicate| {
            self.with(at, Some(id), &at.values, &Vec::new(), |it| {
                change.holds(it) == Ok(true)
            })
        };
        let changes = self.data.arrow(id).changes.iter();
        changes
            .positions(|it| holds(now, it) && !holds(before, it))
            .collect()
    }

    fn take(
        &self,
        from: &Snapshot,
        so_far: &Outcome,
        id: ArrowId,
        stimulus: &Stimulus,
        arguments: &Arguments,
    ) -> Vec<Outcome> {
        let chart = self.binding.chart();
        let answers = |route: &&Route| {
            chart
                .triggering_arrow(route)
                .is_none_or(|arrow| arrow == id || self.waits(from, arrow, stimulus).is_some())
        };
        let routes = chart.routes_along(&so_far.next.at, id);
        let mut outcomes: Vec<Outcome> = routes
            .iter()
            .filter(answers)
            .filter_map(|route| self.follow(from, so_far, route, arguments))
            .collect();
        // A route rests in a state that the code lacks only if no guard lets it go on.
        let certain: Vec<Vec<ArrowId>> = outcomes
            .iter()
            .filter(|it| !it.assumed)
            .map(|it| it.arrows.clone())
            .collect();
        outcomes.retain(|it| {
            !certain
                .iter()
                .any(|other| other.len() > it.arrows.len() && other.starts_with(&it.arrows))
        });
        outcomes
    }

    fn follow(
        &self,
        from: &Snapshot,
        so_far: &Outcome,
        route: &Route,
        arguments: &Arguments,
    ) -> Option<Outcome> {
        let run = self
            .runner(from, arguments)
            .run(route, &from.values, &so_far.next.values);
        if run.refusal().is_some() {
            return None;
        }
        let mut outcome = so_far.clone();
        for (last, group) in outcome
            .next
            .interrupted
            .iter_mut()
            .zip(&self.data.interruptions)
        {
            for action in &route.actions {
                match action {
                    Action::Exit(id) if group.contains(id) => *last = last.or(Some(*id)),
                    Action::Enter(id) if group.contains(id) => *last = None,
                    _ => {}
                }
            }
        }
        outcome.arrows.extend(&route.arrows);
        outcome.assumed |= !run.is_certain();
        outcome.fault = outcome.fault.or_else(|| self.fault(&run));
        outcome.guards.extend(
            run.guards
                .into_iter()
                .map(|guard| (guard.arrow, guard.values)),
        );
        outcome.next.at = route.target.clone();
        outcome.next.values = run.values;
        Some(outcome)
    }

    fn fault(&self, run: &Run<'_>) -> Option<String> {
        run.effects.iter().find_map(|(effect, fault)| {
            let (variable, value) = (
                &self.data.variables[effect.variable.index()],
                &run.values[effect.variable],
            );
            match fault {
                Some(fault) => Some(format!("`{}` has no value: {fault}", effect.text())),
                None if variable.domain.contains(value) || *value == Value::Unknown => None,
                None => Some(format!(
                    "`{}` becomes {value}, outside {}",
                    variable.name, variable.domain
                )),
            }
        })
    }

    /// Goes on from an outcome along the arrows that need no event: eventless ones whose checked guard
    /// holds, and those whose `when(..)` has become true since `before`.
    pub fn settle(&self, before: &Snapshot, mut outcome: Outcome) -> Outcome {
        let chart = self.binding.chart();
        let mut before = before.clone();
        for _ in 0..LONGEST_CHAIN {
            let is_due = |&id: &ArrowId| match self.data.arrow(id) {
                data if chart.is_eventless(id) => data.guard.predicate().is_some(),
                _ => !self.occurred(&before, &outcome.next, id).is_empty(),
            };
            let due = chart
                .arrows_from(&outcome.next.at)
                .into_iter()
                .filter(is_due);
            let mut onward =
                due.flat_map(|id| self.fire(&outcome.next, &Stimulus::Change(id), &Vec::new()));
            let Some(step) = onward.find(|step| !step.assumed) else {
                return outcome;
            };
            for &id in &step.arrows {
                let occurred = self.occurred(&before, &outcome.next, id);
                outcome
                    .changes
                    .extend(occurred.into_iter().map(|position| (id, position)));
            }
            before = std::mem::replace(&mut outcome.next, step.next);
            outcome.arrows.extend(step.arrows);
            outcome.guards.extend(step.guards);
            outcome.fault = outcome.fault.or(step.fault);
        }
        outcome.fault.get_or_insert_with(|| {
            format!("more than {LONGEST_CHAIN} arrows follow with no event")
        });
        outcome
    }

    /// The first precondition of an event that does not hold.
    pub fn broken_precondition(
        &self,
        at: &Snapshot,
        event: &str,
        arguments: &Arguments,
    ) -> Option<&'a Condition> {
        self.data
            .event(event)?
            .pre
            .iter()
            .find(|condition| self.breaks(at, arguments, condition))
    }

    /// The first invariant of the machine or of an active state that does not hold.
    pub fn broken_invariant(&self, at: &Snapshot) -> Option<&'a Invariant> {
        self.data
            .invariants
            .iter()
            .find(|Invariant { state, condition }| {
                state.is_none_or(|state| at.at.contains(state))
                    && self.breaks(at, &Vec::new(), condition)
            })
    }

    fn breaks(&self, at: &Snapshot, arguments: &Arguments, condition: &Condition) -> bool {
        let result = self.with(at, None, &at.values, arguments, |it| {
            condition.predicate.holds(it)
        });
        fails(&result)
    }

    /// Calls `work` with the environment of a snapshot, as `arrow`'s guard would see it.
    pub fn with<T>(
        &self,
        at: &Snapshot,
        arrow: Option<ArrowId>,
        old: &Valuation,
        arguments: &Arguments,
        work: impl FnOnce(&Environment<'_>) -> T,
    ) -> T {
        self.runner(at, arguments)
            .with(arrow, &at.values, old, work)
    }

    fn runner<'s>(&self, from: &'s Snapshot, arguments: &'s Arguments) -> Runner<'a, 's> {
        Runner {
            data: self.data,
            binding: self.binding,
            at: &from.at,
            arguments,
            interrupted: &from.interrupted,
            is_observed: false,
        }
    }
}
