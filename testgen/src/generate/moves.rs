//! What a test can do in a node, and how the spec answers.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;

use super::graph::{Graph, Node, Round};
use super::{Generator, Goal, Move};
use statecov_model::data::{Outcome, Snapshot, Stimulus, change_trigger, time_trigger};
use statecov_model::expr::{Arguments, VariableId};
use statecov_model::{ArrowId, StateId};

/// One answer to a move.
pub(super) struct Answer {
    pub next: Node,
    pub arrows: Vec<ArrowId>,
    pub is_contested: bool,
    /// The boundaries met.
    pub goals: Vec<Goal>,
}

/// A time event that is running.
struct Timer {
    source: StateId,
    delay: Duration,
    left: Duration,
}

impl Generator<'_> {
    pub(super) fn moves(&self, node: &Node, round: Round, graph: &mut Graph) -> Vec<Move> {
        let (at, mut moves) = (&node.snapshot, Vec::new());
        for stimulus in self.simulator.stimuli(&at.at) {
            match stimulus {
                Stimulus::Event(event) if self.has_stand_in(&event, at) => {}
                Stimulus::Event(event) => {
                    let picked = self.choices.arguments(
                        self.data.event(&event),
                        &at.values,
                        round.most_values(),
                    );
                    graph.is_sampled |= picked.is_sample;
                    let may_fire = |it: &Arguments| {
                        self.simulator.broken_precondition(at, &event, it).is_none()
                    };
                    let allowed = picked.values.into_iter().filter(may_fire);
                    moves.extend(allowed.map(|arguments| Move::Fire(event.clone(), arguments)));
                }
                // A checked change event is taken when it comes true, and never at will.
                Stimulus::Change(id) if self.data.arrow(id).changes.is_empty() => {
                    moves.push(Move::Take(id))
                }
                _ => {}
            }
        }
        let waits = self.timers(node).map(|timer| timer.left);
        moves.extend(waits.sorted().dedup().map(Move::Wait));
        for &input in self.inputs.iter().filter(|_| round != Round::Events) {
            if round == Round::Inputs && !self.is_awaited(at, input) {
                graph.is_sampled = true;
                continue;
            }
            let domain = &self.data.variables[input.index()].domain;
            let picked = self.choices.values(domain, &at.values, round.most_values());
            graph.is_sampled |= picked.is_sample;
            let others = picked
                .values
                .into_iter()
                .filter(|value| *value != at.values[input]);
            moves.extend(others.map(|value| Move::Set(input, value)));
        }
        moves
    }

    /// Whether a test cannot fire an event, and can fire another for each arrow from here that has it.
    fn has_stand_in(&self, event: &String, at: &Snapshot) -> bool {
        let unknown = &self.options.unknown_events;
        let has_other = |&id: &ArrowId| {
            let own = &self.triggers[id.index()];
            !own.contains(event) || own.iter().any(|it| !unknown.contains(it))
        };
        unknown.contains(event)
            && self
                .binding
                .chart()
                .arrows_from(&at.at)
                .iter()
                .all(has_other)
    }

    /// Whether an arrow from here, or a branch behind one, reads a variable.
    fn is_awaited(&self, at: &Snapshot, input: VariableId) -> bool {
        let (model, chart) = (self.model(), self.binding.chart());
        let arrows = chart.arrows_from(&at.at);
        let branching = arrows
            .iter()
            .map(|&id| model[id].to)
            .filter(|&to| !model[to].kind.can_be_active());
        arrows
            .iter()
            .chain(branching.flat_map(|to| chart.outgoing(to)))
            .any(|&id| {
                let data = self.data.arrow(id);
                data.changes
                    .iter()
                    .chain(data.guard.predicate())
                    .any(|it| it.variables().contains(&input))
            })
    }

    /// The time events of the active states.
    fn timers(&self, node: &Node) -> impl Iterator<Item = Timer> {
        let mut timers = Vec::new();
        for id in self.binding.chart().arrows_from(&node.snapshot.at) {
            let source = self.model()[id].from;
            let waited = node.waited.get(&source).copied().unwrap_or_default();
            for &delay in &self.data.arrow(id).delays {
                timers.push(Timer {
                    source,
                    delay,
                    left: delay.saturating_sub(waited),
                });
            }
        }
        timers.into_iter()
    }

    pub(super) fn answers(
        &self,
        node: &Node,
        action: &Move,
        boundaries: bool,
        graph: &mut Graph,
    ) -> Vec<Answer> {
        let (at, none) = (&node.snapshot, Vec::new());
        let (mut seen, mut arguments) = (at.clone(), &none);
        let mut stimulus = None;
        match action {
            Move::Fire(event, given) => {
                (stimulus, arguments) = (Some(Stimulus::Event(event.clone())), given)
            }
            Move::Take(id) => stimulus = Some(Stimulus::Change(*id)),
            Move::Wait(wait) => {
                let due = self.timers(node).filter(|timer| timer.left == *wait);
                stimulus = due.map(|timer| timer.delay).max().map(Stimulus::Time);
            }
            Move::Set(input, value) => seen.values[*input] = value.clone(),
        }
        let unmoved = Outcome::unmoved(seen.clone());
        let mut outcomes = match &stimulus {
            Some(stimulus) => self.simulator.fire(at, stimulus, arguments),
            None => vec![unmoved.clone()],
        };
        let goals = if boundaries {
            self.judged(&seen, stimulus.as_ref(), arguments)
        } else {
            Vec::new()
        };
        if outcomes.is_empty() && !goals.is_empty() && matches!(action, Move::Fire(..)) {
            outcomes.push(unmoved);
        }
        let certain = outcomes.iter().filter(|outcome| !outcome.assumed).count();
        let has_rivals = outcomes.len() > 1;
        let answer = |outcome: Outcome| {
            let is_contested = has_rivals && (outcome.assumed || certain > 1);
            if let Move::Wait(wait) = action
                && !self.is_first_due(node, *wait, &outcome)
            {
                graph.has_rival_timers |= !node.waited.is_empty();
                return None;
            }
            let mut goals = goals.clone();
            let trigger = match &stimulus {
                Some(Stimulus::Event(event)) => event.clone(),
                Some(Stimulus::Time(delay)) => time_trigger(*delay),
                _ => String::new(),
            };
            goals.extend(
                outcome
                    .arrows
                    .iter()
                    .filter_map(|&id| self.trigger(id, &trigger)),
            );
            let outcome = self.simulator.settle(at, outcome);
            // Where several occur at once, none is shown to be enough.
            if let [(id, position)] = outcome.changes[..] {
                goals.extend(
                    self.trigger(id, &change_trigger(&self.data.arrow(id).changes[position])),
                );
            }
            if boundaries {
                goals.extend(self.branch_boundaries(at, &outcome, arguments));
            }
            self.is_sound(&outcome, graph).then(|| Answer {
                next: self.next(node, action, &outcome),
                arrows: outcome.arrows,
                is_contested,
                goals,
            })
        };
        outcomes.into_iter().filter_map(answer).collect()
    }

    /// The boundaries met by the arrows that a stimulus, or else a change of an input, asks about.
    fn judged(
        &self,
        at: &Snapshot,
        stimulus: Option<&Stimulus>,
        arguments: &Arguments,
    ) -> Vec<Goal> {
        let is_asked = |&id: &ArrowId| match stimulus {
            Some(stimulus) => self.simulator.stimuli_of(id).contains(stimulus),
            None => !self.data.arrow(id).changes.is_empty(),
        };
        let arrows = self
            .binding
            .chart()
            .arrows_from(&at.at)
            .into_iter()
            .filter(is_asked);
        arrows
            .flat_map(|id| self.boundaries(at, id, arguments))
            .collect()
    }

    /// Whether the arrow taken is one whose time is up just then, with no other state's up before.
    fn is_first_due(&self, node: &Node, wait: Duration, outcome: &Outcome) -> bool {
        let Some(&taken) = outcome.arrows.first() else {
            return false;
        };
        let (source, delays) = (self.model()[taken].from, &self.data.arrow(taken).delays);
        self.timers(node).any(|timer| {
            timer.source == source && timer.left == wait && delays.contains(&timer.delay)
        }) && self
            .timers(node)
            .all(|timer| timer.source == source || timer.left >= wait)
    }

    fn is_sound(&self, outcome: &Outcome, graph: &mut Graph) -> bool {
        let takes_any =
            |arrows: &BTreeSet<ArrowId>| outcome.arrows.iter().any(|id| arrows.contains(id));
        if takes_any(&self.options.skipped) {
            graph.has_skipped = true;
            return false;
        }
        let fault = if takes_any(&self.unimplemented) {
            "an arrow that is not implemented is taken too".to_owned()
        } else if let Some(fault) = &outcome.fault {
            fault.clone()
        } else if let Some(broken) = self.simulator.broken_invariant(&outcome.next) {
            format!("the invariant {} breaks", broken.condition)
        } else {
            return true;
        };
        for &id in &outcome.arrows {
            graph.unsound.insert(id, fault.clone());
        }
        false
    }

    fn next(&self, node: &Node, action: &Move, outcome: &Outcome) -> Node {
        let model = self.model();
        let mut waited = node.waited.clone();
        if let Move::Wait(wait) = action {
            waited = self
                .timers(node)
                .map(
                    |Timer {
                         source,
                         delay,
                         left,
                     }| (source, delay - left + *wait),
                )
                .collect();
        }
        let is_left = |state: StateId| {
            outcome
                .arrows
                .iter()
                .any(|&id| model.contains(model[id].from, state))
        };
        waited.retain(|&state, _| outcome.next.at.contains(state) && !is_left(state));
        // A move that is ignored comes between two arrows, which are then no pair.
        Node {
            snapshot: outcome.next.clone(),
            waited,
            last: node.last.filter(|_| !outcome.arrows.is_empty()),
        }
    }
}
