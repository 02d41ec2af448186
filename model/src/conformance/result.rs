//! What the conformance check finds.

use std::collections::BTreeSet;

use crate::error::Warning;
use crate::model::ArrowId;
use crate::observed::{Observation, Trace};

/// A run judged against a spec.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conformance {
    /// One verdict for each observed transition, in the same order.
    pub transitions: Vec<Verdict>,
    /// One verdict for each observed stay, in the same order.
    pub stays: Vec<Verdict>,
    /// One entry for each arrow, at [`ArrowId::index`].
    pub arrows: Vec<ArrowCoverage>,
    /// One entry for each node of the model, at [`StateId::index`](crate::StateId::index).
    pub states: Vec<StateCoverage>,
    /// The code's states that the overlay takes out of the totals, and that no test reached.
    pub excused: BTreeSet<String>,
    /// Reached leaf states.
    pub state_total: Total,
    /// Covered arrows.
    pub transition_total: Total,
    /// The overlay's `allow` entries, then its `unimplemented` ones.
    pub allowances: Vec<Allowance>,
    /// Unused allowances, and whatever could not be judged.
    pub warnings: Vec<Warning>,
}

impl Conformance {
    /// The verdicts on the transitions, then those on the stays.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.transitions.iter().chain(&self.stays)
    }
}

/// How much of something was covered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    /// How many were covered.
    pub covered: usize,
    /// How many there are.
    pub total: usize,
}

/// Whether the spec allows a transition or stay. A stay that no arrow names has an empty verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Each way in which the diagram allows it: the arrows taken, from the source through any
    /// pseudo-states. Routes whose trigger names the event shut out those that match by their ends.
    pub routes: Vec<Vec<ArrowId>>,
    /// The allowances that it needed, as positions in [`Conformance::allowances`].
    pub allowances: Vec<usize>,
    /// Present if some test took it without leave.
    pub violation: Option<Violation>,
}

/// A transition, or under `strict` a write of the same state, that nothing allows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Violation {
    /// The tests in which it was not allowed, sorted.
    pub tests: Vec<String>,
    /// How often those tests took it.
    pub count: u64,
    /// The first test's trace that shows the fault, when only some traces do.
    pub trace: Option<Trace>,
    /// The arrows that the spec allows from that state, those of its composites included.
    pub allowed: Vec<ArrowId>,
    /// More on why, such as the state that history should have resumed.
    pub note: Option<String>,
}

/// What a run did with one arrow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArrowCoverage {
    /// Whether it is in the totals.
    pub counted: bool,
    /// How often it was taken; it is covered if this is not 0.
    pub count: u64,
    /// What covered it.
    pub covered_by: Vec<Observation>,
    /// The events of the steps that may have taken it, though they may as well have taken another.
    pub perhaps_on: BTreeSet<String>,
    /// Whether it was matched only by its ends, because its label is prose.
    pub by_ends_only: bool,
    /// Whether the overlay says that it is not implemented, and no test took it.
    pub unimplemented: bool,
}

impl ArrowCoverage {
    /// Whether it is in the totals, and no test took it.
    pub fn is_missed(&self) -> bool {
        self.counted && self.count == 0
    }
}

/// What a run did with one state of the spec.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateCoverage {
    /// Whether it is in the totals.
    pub counted: bool,
    /// The code's states in which it is active.
    pub code_states: Vec<String>,
    /// Whether one of them was reached.
    pub reached: bool,
}

/// One entry of the overlay, for the report.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Allowance {
    /// What it allows, such as `* -> Closed on abort`.
    pub description: String,
    /// The reason given.
    pub reason: String,
    /// How many transitions it allowed, or how many arrows it took out of the totals.
    pub uses: u64,
}
