//! The events that the spec does not allow in each state, and the way to try each.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::graph::{Graph, Round};
use super::tour::Tree;
use super::{Cover, Generator, Goal, Miss, Move, Test, TestStep};
use statecov_model::data::{Snapshot, Stimulus};
use statecov_model::expr::Arguments;
use statecov_model::{Configuration, name};

/// The sneak paths of a machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sneak {
    /// Where every test starts.
    pub start: Configuration,
    /// The states that a test can reach, under the code's names: the rows of the matrix.
    pub states: Vec<String>,
    /// Its columns.
    pub events: Vec<String>,
    /// A probe for each state and event that the spec does not always allow.
    pub probes: Vec<SneakPath>,
    /// The states that no test can reach.
    pub gaps: BTreeMap<Goal, Miss>,
}

/// One forbidden event in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SneakPath {
    /// The position in [`Sneak::states`].
    pub state: usize,
    /// The position in [`Sneak::events`].
    pub event: usize,
    /// The way to the state, and then the event, which must leave it there.
    pub test: Test,
}

impl Generator<'_> {
    /// The events that the spec's arrows name, in the order drawn.
    pub fn events(&self) -> Vec<String> {
        let mut events = Vec::new();
        for stimulus in self
            .model()
            .arrow_ids()
            .flat_map(|id| self.simulator.stimuli_of(id))
        {
            if let Stimulus::Event(event) = stimulus {
                events.push(event);
            }
        }
        events
            .into_iter()
            .unique_by(|event| name::key(event))
            .collect()
    }

    /// What the code calls a configuration, or else what the diagram does.
    pub fn state_name(&self, at: &Configuration) -> String {
        self.binding
            .code_state(at)
            .unwrap_or_else(|| at.describe(self.model()))
    }

    /// The probes for these events. `may_take_any` says whether a prose arrow's trigger may be that event.
    pub fn sneak(&self, events: Vec<String>, may_take_any: &dyn Fn(&str) -> bool) -> Sneak {
        let mut sneak = Sneak {
            events,
            ..Sneak::default()
        };
        let (mut open, mut last) = (self.goals(Cover::States), Graph::default());
        let (mut rows, mut probed) = (BTreeMap::new(), BTreeSet::new());
        for round in Round::ALL {
            let is_needed = round == Round::Inputs || !open.is_empty();
            if round != Round::Events && !(is_needed && self.finds_more(round, &last)) {
                continue;
            }
            last = self.explore(round, Cover::States, &open, false);
            open.retain(|goal| !last.goals.contains(goal));
            sneak.start = last.start();
            let tree = Tree::new(&last);
            for &node in &tree.order {
                let at = &last.nodes[node].snapshot;
                let state = self.state_name(&at.at);
                if state == "[*]" {
                    continue;
                }
                let row = *rows.entry(state.clone()).or_insert_with(|| {
                    sneak.states.push(state.clone());
                    sneak.states.len() - 1
                });
                for (column, event) in sneak.events.iter().enumerate() {
                    if probed.contains(&(row, column))
                        || self.is_let_off(at, &state, event, may_take_any)
                    {
                        continue;
                    }
                    let Some(arguments) = self.forbidden(at, event) else {
                        continue;
                    };
                    let mut steps: Vec<TestStep> = tree
                        .way_to(node)
                        .into_iter()
                        .map(|it| last.step(it))
                        .collect();
                    let action = Move::Fire(event.clone(), arguments);
                    steps.push(TestStep {
                        action,
                        arrows: Vec::new(),
                        to: at.at.clone(),
                        is_contested: false,
                    });
                    probed.insert((row, column));
                    sneak.probes.push(SneakPath {
                        state: row,
                        event: column,
                        test: Test { steps },
                    });
                }
            }
        }
        sneak.probes.sort_by_key(|probe| (probe.state, probe.event));
        sneak.gaps = open
            .into_iter()
            .map(|goal| (goal.clone(), self.gap(&goal, &last)))
            .collect();
        sneak
    }

    /// Arguments with which no arrow takes the event, within its preconditions if there are such.
    fn forbidden(&self, at: &Snapshot, event: &str) -> Option<Arguments> {
        let stimulus = Stimulus::Event(event.to_owned());
        let picked = self.choices.arguments(
            self.data.event(event),
            &at.values,
            Round::Events.most_values(),
        );
        let refused = picked
            .values
            .into_iter()
            .filter(|it| self.simulator.fire(at, &stimulus, it).is_empty());
        refused.min_by_key(|arguments| {
            self.simulator
                .broken_precondition(at, event, arguments)
                .is_some()
        })
    }

    /// Whether an allowance, or an arrow that does not say which event it takes, lets the event move the machine.
    fn is_let_off(
        &self,
        at: &Snapshot,
        state: &str,
        event: &str,
        may_take_any: &dyn Fn(&str) -> bool,
    ) -> bool {
        let chart = self.binding.chart();
        let is_open = |id| {
            let (events, data) = (self.binding.events(id), self.data.arrow(id));
            let is_bare = chart.is_eventless(id) && data.guard.predicate().is_none();
            let is_any = self.model()[id]
                .label
                .triggers
                .iter()
                .any(|trigger| trigger.text == "*");
            let takes_any =
                |trigger: &String| may_take_any(statecov_model::Trigger::new(trigger).name());
            let leads_on = self.simulator.stimuli_of(id) != [Stimulus::Change(id)];
            let ends = self.model()[self.model()[id].to].kind.is_final();
            (is_bare && !leads_on && !ends) || is_any || events.prose.iter().any(takes_any)
        };
        let mut allowances = self
            .overlay
            .allow
            .iter()
            .filter(|allow| allow.tests.is_none());
        chart.arrows_from(&at.at).into_iter().any(is_open)
            || allowances.any(|allow| allow.starts(self.binding, state, event))
    }
}
