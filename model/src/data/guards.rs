//! MC/DC and boundary coverage of the guards.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Data;
use crate::decision::{Boundary, Evaluation, McdcForm};
use crate::expr::{Environment, Predicate};
use crate::{ArrowId, Model};

/// What a run showed of one guard, or of the condition of one change event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GuardCoverage {
    /// Its arrow.
    pub arrow: ArrowId,
    /// Its text.
    pub text: String,
    /// Whether it held in a step that took the arrow.
    pub held: bool,
    /// Whether it failed in a step that did not.
    pub refused: bool,
    /// Its conditions.
    pub conditions: Vec<ConditionCoverage>,
    /// Its comparisons of numbers.
    pub relations: Vec<RelationCoverage>,
}

/// One condition of a guard, as statecov.json has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConditionCoverage {
    /// Its text.
    pub text: String,
    /// Whether it was shown to affect the outcome on its own.
    pub mcdc: bool,
}

/// One comparison of a guard, as statecov.json has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RelationCoverage {
    /// Its text.
    pub text: String,
    /// The goals that were met.
    pub met: Vec<Boundary>,
    /// The goals that were not, less those that the domains and the source's invariants rule out.
    pub missing: Vec<Boundary>,
}

#[derive(Default, Hash)]
struct Seen {
    held: bool,
    refused: bool,
    vectors: BTreeSet<Evaluation>,
    /// By the position of the condition.
    boundaries: BTreeSet<(u8, Boundary)>,
}

/// The evaluations so far, by arrow and text.
#[derive(Default, Hash)]
pub(super) struct Evaluations<'a>(BTreeMap<(ArrowId, &'a str), Seen>);

impl<'a> Evaluations<'a> {
    /// Notes one evaluation, if the step agreed with it.
    pub fn note(
        &mut self,
        arrow: ArrowId,
        predicate: &'a Predicate,
        environment: &Environment<'_>,
        was_taken: bool,
    ) {
        let decision = predicate.decision();
        let agrees = predicate
            .holds(environment)
            .map_or(was_taken, |holds| holds == was_taken);
        let Some(vector) = decision.vector(environment).filter(|_| agrees) else {
            return;
        };
        let seen = self.0.entry((arrow, predicate.text())).or_default();
        seen.held |= was_taken;
        seen.refused |= !was_taken;
        for relation in decision.relations() {
            if vector.value(relation.condition).is_some() {
                for goal in relation.met(environment) {
                    seen.boundaries.insert((relation.condition, goal));
                }
            }
        }
        seen.vectors.insert(vector);
    }

    /// The coverage of every guard of the arrows that `counts` picks.
    pub fn coverage(
        &self,
        model: &Model,
        all: &Data,
        counts: impl Fn(ArrowId) -> bool,
        form: McdcForm,
    ) -> Vec<GuardCoverage> {
        let mut guards = Vec::new();
        for id in model.arrow_ids().filter(|&id| counts(id)) {
            for predicate in all.arrow(id).decisions() {
                guards.push(self.of(model, all, id, predicate, form));
            }
        }
        guards
    }

    fn of(
        &self,
        model: &Model,
        all: &Data,
        arrow: ArrowId,
        predicate: &Predicate,
        form: McdcForm,
    ) -> GuardCoverage {
        let data = all.arrow(arrow);
        let nothing = Seen::default();
        let seen = self.0.get(&(arrow, predicate.text())).unwrap_or(&nothing);
        let decision = predicate.decision();
        let known = all.known_at(model, arrow);
        let relations = decision.relations().map(|relation| {
            let met = seen
                .boundaries
                .iter()
                .filter(|(at, _)| *at == relation.condition);
            let met: Vec<Boundary> = met.map(|(_, goal)| *goal).collect();
            let goals = relation.goals(&all.scope(model, &data.parameters), &known);
            let missing = goals
                .into_iter()
                .filter(|goal| !met.contains(goal))
                .collect();
            RelationCoverage {
                text: relation.text.to_owned(),
                met,
                missing,
            }
        });
        let vectors = Vec::from_iter(seen.vectors.iter().copied());
        let conditions = decision
            .conditions()
            .map(|(position, text)| ConditionCoverage {
                text: text.to_owned(),
                mcdc: decision.is_shown(position, &vectors, form),
            });
        GuardCoverage {
            arrow,
            text: predicate.text().to_owned(),
            held: seen.held,
            refused: seen.refused,
            conditions: conditions.collect(),
            relations: relations.collect(),
        }
    }
}

impl Data {
    /// The invariants and preconditions that hold whenever an arrow's guard is judged.
    pub fn known_at(&self, model: &Model, arrow: ArrowId) -> Vec<&Predicate> {
        let (source, triggers) = (model[arrow].from, &model[arrow].label.triggers);
        let mut known = Vec::new();
        // Invariants say nothing of the middle of a step, which is where choices and changes are judged.
        if !model[source].kind.is_state()
            || !self.arrow(arrow).changes.is_empty()
            || triggers.is_empty()
        {
            return known;
        }
        for invariant in &self.invariants {
            if invariant
                .state
                .is_none_or(|state| model.contains(state, source))
            {
                known.push(&invariant.condition.predicate);
            }
        }
        if let [trigger] = &triggers[..]
            && let Some(event) = self.event(trigger.name())
        {
            known.extend(event.pre.iter().map(|condition| &condition.predicate));
        }
        known
    }
}
