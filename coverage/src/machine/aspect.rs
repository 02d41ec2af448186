//! How much of each aspect and fault class was covered.

use std::collections::BTreeSet;

use itertools::Itertools;
use statecov_model::aspect::is_within;
use statecov_model::{ArrowId, StateId, name};

use crate::{Aspect, Handling, Join, MachineCoverage, Total};

/// What a test must do for an aspect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal<'a> {
    State(StateId),
    Arrow(ArrowId),
    /// An arrow that has several triggers is one goal for each.
    Trigger(ArrowId, &'a str),
}

impl Aspect {
    /// The states in which no test met the aspect.
    pub fn never_tested_in(&self) -> impl Iterator<Item = &str> {
        self.joins
            .iter()
            .filter(|join| join.total.covered == 0)
            .map(|join| &*join.state)
    }
}

impl MachineCoverage {
    pub(crate) fn cover_aspects(&self) -> Vec<Aspect> {
        let Some(spec) = &self.spec else {
            return Vec::new();
        };
        let counted = |arrows: &BTreeSet<ArrowId>| -> Vec<ArrowId> {
            arrows
                .iter()
                .copied()
                .filter(|id| self.arrows[id.index()].counted)
                .collect()
        };
        let join = |join: &statecov_model::aspect::Join| {
            let arrows = counted(&join.arrows);
            let total = self.total_of(arrows.is_empty().then_some(&join.state), &arrows);
            Join {
                state: spec.model[join.state].name.clone(),
                arrows,
                total,
            }
        };
        let cover = |woven: &statecov_model::aspect::Aspect| {
            let is_goal = |id: &StateId| {
                self.conformance.states[id.index()].counted || !spec.model.is_leaf(*id)
            };
            let states = Vec::from_iter(woven.states.iter().copied().filter(is_goal));
            let arrows = counted(&woven.arrows);
            Aspect {
                name: woven.name.clone(),
                fault_class: woven.fault_class.clone(),
                severity: woven.severity.clone(),
                total: self.total_of(&states, &arrows),
                joins: woven.joins.iter().map(join).collect(),
                states,
                arrows,
            }
        };
        spec.aspects.iter().map(cover).collect()
    }

    /// Every goal of every aspect, with whether it was met, its aspect and its fault class.
    fn aspect_goals(&self) -> Vec<((Goal<'_>, bool), &str, Option<&str>)> {
        let woven = self.spec.iter().flat_map(|it| &it.aspects);
        let mut all = Vec::new();
        for (aspect, woven) in self.aspects.iter().zip(woven) {
            for (goal, is_met) in self.goals_on(&aspect.states, &aspect.arrows) {
                let class = match goal {
                    Goal::State(_) => woven.fault_class.as_deref(),
                    Goal::Trigger(_, trigger) => woven.class_of(trigger),
                    Goal::Arrow(id) => {
                        let only = self.triggers[id.index()].first();
                        woven.class_of(only.map_or("", |(trigger, _)| trigger))
                    }
                };
                all.push(((goal, is_met), &*aspect.name, class));
            }
        }
        all
    }

    /// What several aspects share is there once.
    fn picked(&self, wanted: Handling<'_>) -> impl Iterator<Item = (Goal<'_>, bool)> {
        let mut all = self.aspect_goals();
        all.retain(|&(_, aspect, class)| match wanted {
            Handling::All => true,
            Handling::Aspect(wanted) => name::same(aspect, wanted),
            Handling::FaultClass(outer) => class.is_some_and(|it| is_within(it, outer)),
        });
        all.into_iter().map(|(goal, ..)| goal).unique()
    }

    /// Whether the spec has such an aspect or fault class.
    pub fn handles(&self, wanted: Handling<'_>) -> bool {
        match wanted {
            Handling::All => true,
            Handling::Aspect(wanted) => self.aspects.iter().any(|it| name::same(&it.name, wanted)),
            Handling::FaultClass(class) => name::is_among(class, self.class_names()),
        }
    }

    /// The total of some aspects' goals.
    pub fn aspect_total(&self, wanted: Handling<'_>) -> Total {
        self.picked(wanted).map(|(_, is_met)| is_met).collect()
    }

    /// Those of them that no test met, in words.
    pub fn aspect_gaps(&self, wanted: Handling<'_>) -> Vec<String> {
        let Some(model) = self.spec.as_ref().map(|it| &it.model) else {
            return Vec::new();
        };
        let describe = |goal| match goal {
            Goal::State(id) => model[id].name.clone(),
            Goal::Arrow(id) => model.describe(id),
            Goal::Trigger(id, trigger) => model.describe_on(id, trigger),
        };
        let unmet = self.picked(wanted).filter(|(_, is_met)| !is_met);
        unmet
            .map(|(goal, _)| format!("`{}`", describe(goal)))
            .collect()
    }

    /// In the order of weaving, each after the class around it.
    fn class_names(&self) -> impl Iterator<Item = &str> {
        let woven = self.spec.iter().flat_map(|it| &it.aspects);
        let named = woven.flat_map(|it| {
            it.fault_class
                .iter()
                .chain(it.faults.iter().map(|it| &it.class))
        });
        let with_outer = named.flat_map(|class| {
            let outer = class.match_indices('.').map(|(dot, _)| &class[..dot]);
            outer.chain([&**class])
        });
        with_outer.unique_by(|class| name::key(class))
    }

    /// Each fault class with its total.
    pub fn fault_classes(&self) -> Vec<(&str, Total)> {
        let with_total = |class| (class, self.aspect_total(Handling::FaultClass(class)));
        self.class_names().map(with_total).collect()
    }

    fn total_of<'a>(
        &self,
        states: impl IntoIterator<Item = &'a StateId>,
        arrows: &[ArrowId],
    ) -> Total {
        let goals = self.goals_on(states, arrows).into_iter();
        goals.map(|(_, is_met)| is_met).collect()
    }

    fn goals_on<'a>(
        &self,
        states: impl IntoIterator<Item = &'a StateId>,
        arrows: &[ArrowId],
    ) -> Vec<(Goal<'_>, bool)> {
        let reached =
            |&id: &StateId| (Goal::State(id), self.conformance.states[id.index()].reached);
        let mut goals = Vec::from_iter(states.into_iter().map(reached));
        for &id in arrows {
            match &self.triggers[id.index()][..] {
                [] | [_] => goals.push((Goal::Arrow(id), self.arrows[id.index()].count > 0)),
                several => goals.extend(
                    several
                        .iter()
                        .map(|(it, is_met)| (Goal::Trigger(id, it), *is_met)),
                ),
            }
        }
        goals
    }
}
