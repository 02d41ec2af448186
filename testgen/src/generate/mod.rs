//! Works out tests from a spec: sequences of events that cover it, and the events that it forbids.
//!
//! The spec is run from its start over its variables' domains, which gives a graph. A tour of that graph
//! gives the tests, and what a whole graph lacks can never happen.

mod choices;
mod cover;
mod explore;
mod goal;
mod graph;
mod moves;
mod sneak;
mod tour;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use choices::values;
pub use sneak::{Sneak, SneakPath};

use statecov_model::data::{Data, Simulator};
use statecov_model::decision::Boundary;
use statecov_model::expr::{Arguments, Predicate, Value, VariableId};
use statecov_model::{
    ArrowId, Binding, Code, Configuration, Model, Observed, Overlay, StateId, check,
};

/// How many steps one round of the search tries by default.
pub const DEFAULT_LIMIT: usize = 250_000;

/// What the tests are to cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cover {
    /// Every leaf state.
    States,
    /// Every arrow.
    #[default]
    Arrows,
    /// Every arrow, and every two that can follow each other.
    Pairs,
    /// Every arrow, and each comparison of a guard: true, false, on its boundary and to each side.
    Boundaries,
    /// Every two of [`Options::faults`] that have different classes, holding at once.
    FaultPairs,
}

/// A fault that lasts: a change event that interrupts a state.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The arrow that it sets off.
    pub arrow: ArrowId,
    /// Its condition.
    pub condition: Predicate,
    /// Its class.
    pub class: String,
}

/// What a test does to a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// Fires an event.
    Fire(String, Arguments),
    /// Lets time pass.
    Wait(Duration),
    /// Changes a variable that is an input.
    Set(VariableId, Value),
    /// Brings about an arrow that has no event.
    Take(ArrowId),
}

/// One move of a test, and what the spec does then.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestStep {
    /// What the test does.
    pub action: Move,
    /// The arrows taken. None if the move is ignored.
    pub arrows: Vec<ArrowId>,
    /// Where the machine is afterwards.
    pub to: Configuration,
    /// Whether the spec has another answer to this move, which only prose or nothing tells apart.
    pub is_contested: bool,
}

/// A sequence of steps from the start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Test {
    /// Its steps.
    pub steps: Vec<TestStep>,
}

/// Why no test meets a goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// It can never be met, for this reason.
    Infeasible(String),
    /// The search did not find it, and did not look everywhere, for this reason.
    Undecided(String),
}

/// Tests, and what they leave out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suite {
    /// Where every test starts.
    pub start: Configuration,
    /// The tests.
    pub tests: Vec<Test>,
    /// The goals that they meet.
    pub met: BTreeSet<Goal>,
    /// The goals that they do not.
    pub gaps: BTreeMap<Goal, Miss>,
    /// Why there may be further pairs, which only a whole search can list.
    pub shortfall: Option<String>,
}

/// What steers the search.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many steps each round of the search may try.
    pub limit: usize,
    /// The variables that a test can set. By default those that no effect assigns or that `when(..)` reads.
    pub inputs: Option<Vec<VariableId>>,
    /// Arrows that no test may take.
    pub skipped: BTreeSet<ArrowId>,
    /// Events that a test does not know how to fire, and so are no goals where an arrow has another.
    pub unknown_events: Vec<String>,
    /// The faults of [`Cover::FaultPairs`].
    pub faults: Vec<Fault>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            limit: DEFAULT_LIMIT,
            inputs: None,
            skipped: BTreeSet::new(),
            unknown_events: Vec::new(),
            faults: Vec::new(),
        }
    }
}

/// Works out tests for one machine.
pub struct Generator<'a> {
    binding: &'a Binding<'a>,
    data: &'a Data,
    overlay: &'a Overlay,
    options: Options,
    simulator: Simulator<'a>,
    /// The states and arrows that are in a run's totals.
    counted: BTreeSet<Goal>,
    unimplemented: BTreeSet<ArrowId>,
    inputs: Vec<VariableId>,
    /// Those of each arrow.
    triggers: Vec<Vec<String>>,
    choices: choices::Choices,
}

impl<'a> Generator<'a> {
    /// The binding must be that of this overlay and code, which may be empty.
    pub fn new(
        binding: &'a Binding<'a>,
        data: &'a Data,
        overlay: &'a Overlay,
        code: &Code,
        options: Options,
    ) -> Self {
        let model = binding.model();
        let totals = check(
            model,
            overlay,
            &Observed {
                code: code.clone(),
                ..Observed::default()
            },
        );

        let states = model
            .state_ids()
            .filter(|id| totals.states[id.index()].counted);
        let counted = model
            .arrow_ids()
            .filter(|id| totals.arrows[id.index()].counted)
            .map(Goal::Arrow);
        let watched: BTreeSet<VariableId> = model
            .arrow_ids()
            .flat_map(|id| &data.arrow(id).changes)
            .flat_map(|change| change.variables())
            .collect();
        let is_input = |id: &VariableId| !data.is_assigned(*id) || watched.contains(id);
        let inputs = data.variables().map(|(id, _)| id).filter(is_input);
        Self {
            binding,
            data,
            overlay,
            simulator: Simulator::new(binding, data),
            counted: counted.chain(states.map(Goal::State)).collect(),
            unimplemented: model
                .arrow_ids()
                .filter(|id| totals.arrows[id.index()].unimplemented)
                .collect(),
            inputs: options.inputs.clone().unwrap_or_else(|| inputs.collect()),
            triggers: model
                .arrow_ids()
                .map(|id| data.triggers(binding, id))
                .collect(),
            choices: choices::Choices::new(model, data),
            options,
        }
    }

    fn model(&self) -> &'a Model {
        self.binding.model()
    }
}

/// One thing to cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Goal {
    /// A leaf state is reached.
    State(StateId),
    /// An arrow is taken.
    Arrow(ArrowId),
    /// An arrow that has several triggers is taken on this one.
    Trigger(ArrowId, String),
    /// Two faults hold at once, each given by its condition.
    Faults(String, String),
    /// One arrow is taken right after another.
    Pair(ArrowId, ArrowId),
    /// The comparison with this text, in an arrow's guard or change event, meets a boundary.
    Boundary(ArrowId, String, Boundary),
}

impl Goal {
    /// The goal as messages show it.
    pub fn describe(&self, model: &Model) -> String {
        match self {
            Self::State(id) => format!("state {}", model.path(*id)),
            Self::Arrow(id) => model.describe(*id),
            Self::Trigger(id, trigger) => model.describe_on(*id, trigger),
            Self::Faults(one, other) => format!("`{one}` together with `{other}`"),
            Self::Pair(first, second) => {
                format!(
                    "{}, then {}",
                    model.describe(*first),
                    model.describe(*second)
                )
            }
            Self::Boundary(id, text, boundary) => {
                format!("`{text}` at {boundary} in {}", model.describe(*id))
            }
        }
    }
}
