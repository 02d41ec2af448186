//! What a run did with one machine.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use statecov_model::data::objects::ShownObject;
use statecov_model::data::{Data, GuardCoverage, InvariantCoverage};
use statecov_model::simulation::Simulation;
use statecov_model::{ArrowId, Conformance, Model, Observed, Overlay, StateId};

use crate::run::Part;
use crate::{Gap, Location, Occurrence, RuledOut, Total, Totals, Unmeasured};

/// A position in [`Coverage::tests`](super::Coverage::tests).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(pub usize);

impl TestId {
    /// Finds tests in their sorted list.
    pub(crate) fn find<'a>(
        all: &[String],
        names: impl IntoIterator<Item = &'a String>,
    ) -> Vec<Self> {
        names
            .into_iter()
            .filter_map(|name| all.binary_search(name).ok())
            .map(Self)
            .collect()
    }
}

/// A machine's diagram, ready to judge by.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// The diagram.
    pub model: Model,
    /// What statecov.toml adds to it.
    pub overlay: Overlay,
    /// Its variables, and all that is said about them.
    pub data: Data,
    /// The aspects that are woven into it.
    pub aspects: Vec<statecov_model::aspect::Aspect>,
}

impl Spec {
    /// Whether it has a diagram. One without has only variables, contracts or objects.
    pub fn is_drawn(&self) -> bool {
        self.model.states().len() > 0
    }

    /// A checksum of all that judging a step's values depends on.
    pub(crate) fn digest(&self) -> u32 {
        let mut words = self.data.wording(&self.model);
        for (drawn, in_code) in self.overlay.aliases.iter().chain(&self.overlay.triggers) {
            words.push(format!("{drawn} {}", in_code.0.join(" ")));
        }
        for allow in &self.overlay.allow {
            let events = allow.event.clone().unwrap_or_default();
            words.push(
                [&allow.from, &events, &allow.to]
                    .map(|it| it.0.join(" "))
                    .join(","),
            );
        }
        crc32fast::hash(words.join("\n").as_bytes())
    }
}

/// One machine.
#[derive(Clone, Debug, Default)]
pub struct MachineCoverage {
    /// Its name.
    pub name: String,
    /// Where it is declared.
    pub parts: Vec<Part>,
    /// The lines that write its state, each with whether it has in a test.
    pub writes: Vec<(Location, bool)>,
    /// `states`; `transitions` if it has a spec; and the source metrics of what its steps could run.
    pub totals: Totals,
    /// The code's states in their own order, without the transient ones that no step ended in.
    pub states: Vec<State>,
    /// Every transition taken, sorted. Positions agree with `observed` and `conformance`.
    pub transitions: Vec<Transition>,
    /// Every stay made, sorted, on the same terms. A state and event have two if only some steps rewrote.
    pub stays: Vec<Stay>,
    /// The spec's arrows, at [`ArrowId::index`].
    pub arrows: Vec<Arrow>,
    /// The checked guards of its arrows.
    pub guards: Vec<GuardCoverage>,
    /// Its invariants, and the parts of its contracts.
    pub invariants: Vec<InvariantCoverage>,
    /// The missions that it ran against its plant.
    pub simulations: Vec<Simulation>,
    /// For each arrow, what can set it off, and whether each of those did.
    pub triggers: Vec<Vec<(String, bool)>>,
    /// Its spec's aspects, in the order of weaving.
    pub aspects: Vec<Aspect>,
    /// Its events, sorted.
    pub events: Vec<Call>,
    /// Its methods, sorted.
    pub operations: Vec<Call>,
    /// What could not be checked of its values. [`Coverage::unmeasured`](super::Coverage::unmeasured) has it too.
    pub unmeasured: Vec<Unmeasured>,
    /// Its gaps, best first.
    pub gaps: Vec<Gap>,
    /// What the user has ruled out.
    pub ruled_out: Vec<RuledOut>,
    /// The violations, sorted.
    pub violations: Vec<Violation>,
    /// Its spec, if it has one.
    pub spec: Option<Spec>,
    /// What was given to the conformance check.
    pub observed: Observed,
    /// The verdicts, the spec's states and the allowances. Empty without a spec.
    pub conformance: Conformance,
}

impl MachineCoverage {
    /// Whether any step ran.
    pub fn stepped(&self) -> bool {
        self.states.iter().any(|state| state.reached)
    }

    /// Whether the overlay takes the state at this position out of the totals.
    pub fn is_excused(&self, state: usize) -> bool {
        self.conformance.excused.contains(&self.states[state].name)
    }

    /// How many distinct transitions were only ever found by sampling.
    pub fn sampled(&self) -> usize {
        self.transitions
            .iter()
            .filter(|transition| transition.sampled)
            .count()
    }

    /// What is ruled out and ran all the same.
    pub fn refuted(&self) -> impl Iterator<Item = &RuledOut> {
        self.ruled_out.iter().filter(|it| !it.refuted_in.is_empty())
    }

    /// The arrows in the totals that no test took.
    pub fn uncovered(&self) -> impl Iterator<Item = &Arrow> {
        self.arrows
            .iter()
            .filter(|arrow| arrow.counted && arrow.count == 0)
    }

    /// The names of the states at these positions.
    pub fn state_names(&self, states: &[usize]) -> Vec<String> {
        states
            .iter()
            .map(|&at| self.states[at].name.clone())
            .collect()
    }

    /// A state's name without the `machine:` that may stand before it.
    pub fn without_name<'a>(&self, written: &'a str) -> &'a str {
        let own = written
            .strip_prefix(&self.name)
            .and_then(|rest| rest.strip_prefix(':'));
        own.map_or(written, |own| own.trim_start_matches(':'))
    }

    /// The position of the state that has this name in the code, or else alone has it in the spec.
    pub fn find_state(&self, name: &str) -> Option<usize> {
        let position = |name: &str| self.states.iter().position(|state| state.name == name);
        let alike = || {
            self.states
                .iter()
                .position(|state| statecov_model::name::same(&state.name, name))
        };
        let drawn = || {
            let id = *self.spec.as_ref()?.model.find(name).first()?;
            match self.conformance.states[id.index()].code_states.as_slice() {
                [only] => position(only),
                _ => None,
            }
        };
        position(name).or_else(alike).or_else(drawn)
    }
}

/// A state of the code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Its name in the code.
    pub name: String,
    /// Whether a transition entered it or a step ran in it.
    pub reached: bool,
    /// The source metrics of what could run in it, and with a spec, `transitions` for its arrows out.
    pub totals: Totals,
    /// The other code that ran in it, which is in no total: each file, and how many of its lines ran.
    pub other_code: Vec<(crate::FileId, usize)>,
    /// The visits that were kept apart, from 1.
    pub visits: Vec<u32>,
    /// The arrows that its `transitions` lack: no test took them from it, even if one did from another state.
    pub untaken: Vec<ArrowId>,
    /// The tests that reached it.
    pub tests: Vec<TestId>,
    /// For a flame graph: sampled stacks, outermost call first, with the basic blocks that each stands for.
    pub stacks: Vec<(Vec<String>, u64)>,
}

/// One distinct `(from, event, to)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transition {
    /// The state before.
    pub from: String,
    /// The event.
    pub event: String,
    /// The state after.
    pub to: String,
    /// How often it was taken.
    pub count: u64,
    /// Whether it was only ever found by sampling.
    pub sampled: bool,
    /// The writes that made it.
    pub locations: Vec<Location>,
    /// The same writes, each as [`Occurrence::calls`] gives it.
    pub calls: Vec<Vec<Location>>,
    /// The tests that took it.
    pub tests: Vec<TestId>,
}

/// One distinct step without a transition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stay {
    /// The state.
    pub state: String,
    /// The event.
    pub event: String,
    /// Whether it wrote the same state again.
    pub rewrote: bool,
    /// How often it was made.
    pub count: u64,
    /// The tests that made it.
    pub tests: Vec<TestId>,
}

/// An arrow of the spec, under the spec's names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrow {
    /// Its id in the model.
    pub id: ArrowId,
    /// The source.
    pub from: String,
    /// The target.
    pub to: String,
    /// The label as written.
    pub label: String,
    /// Whether it is in the totals.
    pub counted: bool,
    /// How often it was taken.
    pub count: u64,
    /// Whether it was matched only by its ends, because its label is prose.
    pub by_ends_only: bool,
    /// The events of the steps that covered it, sorted.
    pub events: Vec<String>,
    /// The transitions that covered it, as positions in [`MachineCoverage::transitions`].
    pub transitions: Vec<usize>,
    /// The tests that covered it, by a transition or a stay.
    pub tests: Vec<TestId>,
}

/// What a violation breaks.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum ViolationKind {
    /// No arrow allows the transition.
    #[default]
    Transition,
    /// The machine is strict, and no arrow allows writing the same state again.
    Stay,
    /// An arrow's guard was false.
    Guard,
    /// The variables are not what an arrow's effect makes them.
    Effect,
    /// An invariant was false.
    Invariant,
    /// An event's precondition was false.
    Precondition,
    /// An event's postcondition was false.
    Postcondition,
    /// A change or time event occurred, and its arrow was not taken.
    Late,
    /// A link leads to no object, or its other end lacks it.
    Reference,
    /// An object has too few or too many links.
    Multiplicity,
    /// A requirement on a plant's signals was broken, or a recording did not agree with them.
    Signal,
}

/// One distinct `(kind, from, event, to)` that the spec forbids.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Violation {
    /// What it breaks.
    pub kind: ViolationKind,
    /// The state before.
    pub from: String,
    /// The event.
    pub event: String,
    /// The state after.
    pub to: String,
    /// How often it happened.
    pub count: u64,
    /// The alphabetically first test that has it.
    pub test: String,
    /// Every test that has it.
    pub tests: Vec<TestId>,
    /// The place, trace and stack in `test`.
    pub occurrence: Occurrence,
    /// Whether it was only ever found by sampling.
    pub sampled: bool,
    /// The arrows that the spec allows from that state.
    pub allowed: Vec<ArrowId>,
    /// More on why.
    pub note: Option<String>,
    /// The step's values, if they are what is wrong.
    pub values: Option<StepValues>,
    /// The objects at fault, if there are any.
    pub objects: Vec<ShownObject>,
    /// For one of a signal, the simulated seconds.
    pub time: Option<f64>,
}

/// What a run did with one aspect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aspect {
    /// Its name.
    pub name: String,
    /// The kind of fault that it handles.
    pub fault_class: Option<String>,
    /// How grave that fault is.
    pub severity: Option<String>,
    /// Its states that are in the totals.
    pub states: Vec<StateId>,
    /// Its arrows that are in the totals.
    pub arrows: Vec<ArrowId>,
    /// Those states and arrows together.
    pub total: Total,
    /// The states that it was woven into.
    pub joins: Vec<Join>,
}

/// Some of the goals that a machine's aspects have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling<'a> {
    /// Every one.
    All,
    /// Those of the aspect with this name.
    Aspect(&'a str),
    /// Those of this class of faults, and of the classes inside it.
    FaultClass(&'a str),
}

/// One state that an aspect was woven into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Join {
    /// Its name in the spec.
    pub state: String,
    /// The aspect's arrows that are there for this state.
    pub arrows: Vec<ArrowId>,
    /// Those arrows or, if it has none, the state itself.
    pub total: Total,
}

/// An event or an operation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// Its name in the code.
    pub name: String,
    /// Whether it happened.
    pub covered: bool,
}

/// The variables of a step that broke something, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepValues {
    /// Its arguments.
    pub arguments: IndexMap<String, String>,
    /// The variables at its start.
    pub before: IndexMap<String, String>,
    /// The variables at its end.
    pub after: IndexMap<String, String>,
}
