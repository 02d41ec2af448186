//! What the code declares and what a run did, as plain data.
//!
//! A code state is named `FinWait1`, `Open.Streaming` (nested enums), `(Open, true)` (several
//! variables) or `3` (an integer without a name).

use std::collections::BTreeMap;

/// What the machine's code declares.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// Its states. Empty if they cannot be listed, as for an integer.
    pub states: Vec<String>,
    /// All its methods and event variants, called or not.
    pub events: Vec<String>,
    /// The `state` key as written, such as `(self.mode, self.busy)`. It ties the variables of entry
    /// actions to the parts of a tuple. May be empty.
    pub state_expression: String,
    /// The value behind a name that a constant or `names` gives, which entry actions may assign.
    pub values: BTreeMap<String, String>,
    /// The name of each event that is a number and has a constant, by that number.
    pub event_names: BTreeMap<String, String>,
}

impl Code {
    /// What the code calls an event that is written as a number, such as `3` or `0x03`. None for any other text.
    pub fn numbered_event(&self, written: &str) -> Option<String> {
        let written = written.trim().to_lowercase();
        let number = match written.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => written.parse(),
        };
        let number = number.ok()?.to_string();
        Some(self.event_names.get(&number).cloned().unwrap_or(number))
    }
}

/// What one machine did in a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// What the code declares.
    pub code: Code,
    /// The states that a transition entered or a step ran in.
    pub reached: Vec<String>,
    /// The distinct transitions.
    pub transitions: Vec<Transition>,
    /// The distinct stays.
    pub stays: Vec<Stay>,
}

/// One distinct `(from, event, to)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transition {
    /// The state before the write.
    pub from: String,
    /// The step's event.
    pub event: String,
    /// The state after the write.
    pub to: String,
    /// Whether it was found by sampling, and so may hide states in between.
    pub sampled: bool,
    /// The tests that took it.
    pub tests: Vec<Taken>,
}

/// One distinct step without a transition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stay {
    /// The state that it ran in.
    pub state: String,
    /// The step's event.
    pub event: String,
    /// Whether it wrote the same state again.
    pub rewrote: bool,
    /// The tests that made it. Their traces are not used.
    pub tests: Vec<Taken>,
}

/// How one test took a transition or made a stay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Taken {
    /// The test's name.
    pub test: String,
    /// How often.
    pub count: u64,
    /// How often a transition was its step's only one.
    pub alone: u64,
    /// Some of the traces that led to it.
    pub traces: Vec<Trace>,
}

impl Taken {
    /// Whether each time is among those that its traces stand for.
    pub(crate) fn is_all_traced(&self) -> bool {
        self.traces.iter().map(|it| it.count).sum::<u64>() == self.count
    }

    /// Whether its traces show what history held each time.
    pub(crate) fn shows_each_detour(&self) -> bool {
        let are_apart = self.is_all_traced() && self.traces.iter().all(|it| it.has_one_detour);
        !self.traces.is_empty() && (are_apart || self.count <= self.traces.len() as u64)
    }
}

/// The last states of one instance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// Oldest first, ending in the transition's target.
    pub states: Vec<String>,
    /// Whether nothing was cut from the front.
    pub whole: bool,
    /// Whether history held the same each time that this trace stands for.
    pub has_one_detour: bool,
    /// How many times it stands for, or 0 if that is not known.
    pub count: u64,
}

/// An observed transition or stay, by its position in [`Observed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Observation {
    /// A transition.
    Transition(usize),
    /// A stay.
    Stay(usize),
}

/// What a transition and a stay have in common. A stay's two ends are the same.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence<'a> {
    /// Which one it is.
    pub observation: Observation,
    /// The state before.
    pub from: &'a str,
    /// The step's event.
    pub event: &'a str,
    /// The state after.
    pub to: &'a str,
    /// Whether it is a stay that wrote the same state again.
    pub rewrote: bool,
    /// The tests that made it.
    pub tests: &'a [Taken],
}

impl Observed {
    /// One transition or stay.
    pub fn occurrence(&self, observation: Observation) -> Occurrence<'_> {
        match observation {
            Observation::Transition(at) => {
                let Transition {
                    from,
                    event,
                    to,
                    tests,
                    ..
                } = &self.transitions[at];
                Occurrence {
                    observation,
                    from,
                    event,
                    to,
                    rewrote: false,
                    tests,
                }
            }
            Observation::Stay(at) => {
                let Stay {
                    state,
                    event,
                    rewrote,
                    tests,
                } = &self.stays[at];
                Occurrence {
                    observation,
                    from: state,
                    event,
                    to: state,
                    rewrote: *rewrote,
                    tests,
                }
            }
        }
    }

    /// The transitions, then the stays.
    pub fn occurrences(&self) -> impl Iterator<Item = Occurrence<'_>> {
        let transitions = (0..self.transitions.len()).map(Observation::Transition);
        let stays = (0..self.stays.len()).map(Observation::Stay);
        transitions
            .chain(stays)
            .map(|observation| self.occurrence(observation))
    }
}
