//! What a test can cover, and why it may not.

use std::collections::BTreeSet;

use super::graph::Graph;
use super::{Cover, Fault, Generator, Goal, Miss};
use itertools::Itertools;
use statecov_model::ArrowId;
use statecov_model::data::{Outcome, Snapshot};
use statecov_model::expr::{Arguments, Environment, Predicate, Valuation, Value};

/// The most combinations of values that are tried to show that a guard never holds.
const MOST_TRIALS: usize = 4096;

fn pairs_of<'f>(faults: impl Iterator<Item = &'f Fault> + Clone) -> BTreeSet<Goal> {
    let pairs = faults.clone().cartesian_product(faults);
    pairs
        .filter(|(a, b)| a.class != b.class && a.condition.text() < b.condition.text())
        .map(|(a, b)| Goal::Faults(a.condition.text().to_owned(), b.condition.text().to_owned()))
        .collect()
}

impl Generator<'_> {
    /// The goals that are known before the search. Pairs are not.
    pub(super) fn goals(&self, cover: Cover) -> BTreeSet<Goal> {
        if cover == Cover::FaultPairs {
            return pairs_of(self.options.faults.iter());
        }
        let is_kept = |goal: &&Goal| matches!(goal, Goal::State(_)) == (cover == Cover::States);
        let mut goals: BTreeSet<Goal> = self.counted.iter().filter(is_kept).cloned().collect();
        for id in self
            .model()
            .arrow_ids()
            .filter(|&id| cover != Cover::States && self.counts(id))
        {
            goals.extend(
                self.triggers[id.index()]
                    .iter()
                    .filter_map(|it| self.trigger(id, it)),
            );
        }
        if cover != Cover::Boundaries {
            return goals;
        }
        for (id, _) in self.model().arrows().filter(|&(id, _)| self.counts(id)) {
            let scope = self
                .data
                .scope(self.model(), &self.data.arrow(id).parameters);
            for predicate in self.data.arrow(id).decisions() {
                for relation in predicate.decision().relations() {
                    let boundaries = relation
                        .goals(&scope, &self.data.known_at(self.model(), id))
                        .into_iter();
                    goals.extend(
                        boundaries.map(|it| Goal::Boundary(id, relation.text.to_owned(), it)),
                    );
                }
            }
        }
        goals
    }

    /// The goal of one trigger, if the arrow has it and another.
    pub(super) fn trigger(&self, id: ArrowId, trigger: &str) -> Option<Goal> {
        let own = &self.triggers[id.index()];
        (own.len() > 1 && own.iter().any(|it| it == trigger))
            .then(|| Goal::Trigger(id, trigger.to_owned()))
    }

    /// The pairs of faults that hold while one of them is being handled.
    pub(super) fn held_pairs(&self, at: &Snapshot) -> BTreeSet<Goal> {
        let environment = Environment::new(&at.values);
        let faults = self.options.faults.iter();
        let held = Vec::from_iter(faults.filter(|it| it.condition.holds(&environment) == Ok(true)));
        let is_handled = held
            .iter()
            .any(|it| at.at.contains(self.model()[it.arrow].to));
        pairs_of(held.into_iter().filter(|_| is_handled))
    }

    pub(super) fn counts(&self, id: ArrowId) -> bool {
        self.counted.contains(&Goal::Arrow(id))
    }

    /// The boundaries that an arrow's comparisons meet on these values.
    pub(super) fn boundaries(
        &self,
        at: &Snapshot,
        id: ArrowId,
        arguments: &Arguments,
    ) -> Vec<Goal> {
        let mut goals = Vec::new();
        self.simulator
            .with(at, Some(id), &at.values, arguments, |environment| {
                for decision in self.data.arrow(id).decisions().map(Predicate::decision) {
                    let Some(vector) = decision.vector(environment) else {
                        continue;
                    };
                    for relation in decision
                        .relations()
                        .filter(|it| vector.value(it.condition).is_some())
                    {
                        let met = relation.met(environment).into_iter();
                        goals
                            .extend(met.map(|it| Goal::Boundary(id, relation.text.to_owned(), it)));
                    }
                }
            });
        goals
    }

    /// The boundaries met at the choices and junctions of a route, by the branch taken and those beside it.
    pub(super) fn branch_boundaries(
        &self,
        at: &Snapshot,
        outcome: &Outcome,
        arguments: &Arguments,
    ) -> Vec<Goal> {
        let (model, chart) = (self.model(), self.binding.chart());
        let (mut seen, mut goals) = (at.clone(), Vec::new());
        for (id, values) in &outcome.guards {
            let source = model[*id].from;
            if !model[source].kind.can_be_active() {
                seen.values.clone_from(values);
                for &rival in chart.outgoing(source) {
                    goals.extend(self.boundaries(&seen, rival, arguments));
                }
            }
        }
        goals
    }

    /// What shows without a search that no test will meet a goal.
    pub(super) fn ruled_out(&self, goal: &Goal) -> Option<Miss> {
        let (Goal::Arrow(id) | Goal::Trigger(id, _)) = *goal else {
            return None;
        };
        if self.options.skipped.contains(&id) {
            return Some(Miss::Undecided("the driver skips it".to_owned()));
        }
        if matches!(goal, Goal::Trigger(_, event) if self.options.unknown_events.contains(event)) {
            return Some(Miss::Undecided(
                "the driver does not say how to fire it".to_owned(),
            ));
        }
        let guard = self.data.arrow(id).guard.predicate()?;
        let (mut choices, mut count) = (Vec::new(), 1);
        for variable in guard.variables() {
            let values = self.data.variables[variable.index()]
                .domain
                .few_values(MOST_TRIALS / count)?;
            count *= values.len().max(1);
            choices.push(values.into_iter().map(move |value| (variable, value)));
        }
        let mut values = Valuation(vec![Value::Unknown; self.data.variables.len()]);
        for trial in choices.into_iter().multi_cartesian_product() {
            for (variable, value) in trial {
                values[variable] = value;
            }
            if guard.holds(&Environment::new(&values)) != Ok(false) {
                return None;
            }
        }
        Some(Miss::Infeasible(format!(
            "no values of its variables satisfy `{}`",
            guard.text()
        )))
    }

    /// Why the widest search did not meet a goal.
    pub(super) fn gap(&self, goal: &Goal, graph: &Graph) -> Miss {
        let model = self.model();
        if let Some(why) = graph.shortfall(self.options.limit) {
            return Miss::Undecided(why);
        }
        let source = match goal {
            Goal::Faults(..) => return Miss::Infeasible("they never hold together".to_owned()),
            Goal::State(id) => *id,
            Goal::Arrow(id) | Goal::Trigger(id, _) | Goal::Pair(id, _) | Goal::Boundary(id, ..) => {
                model[*id].from
            }
        };
        let unreached = model[source].kind.can_be_active() && !graph.reached.contains(&source);
        Miss::Infeasible(match goal {
            Goal::State(_) => "no sequence of events leads there".to_owned(),
            _ if unreached => format!("no sequence of events leads to {}", model[source].name),
            Goal::Arrow(id) if let Some(fault) = graph.unsound.get(id) => {
                format!("whenever it is taken, {fault}")
            }
            Goal::Arrow(id) => match self.data.arrow(*id).guard.predicate() {
                Some(guard) => format!("`{}` never holds when it could be taken", guard.text()),
                None => "it is never enabled, or another arrow always comes first".to_owned(),
            },
            _ => "the machine never has such values there".to_owned(),
        })
    }
}
