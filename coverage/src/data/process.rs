//! What one process recorded, as plain data.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use statecov_instrument::map::Vector;

use crate::run::Frame;

/// A position in [`Process::names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NameId(pub u32);

/// One data file. The same test, context, transition or stay may appear more than once: add them up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// The executable's path.
    pub program: String,
    /// Whether it has played what a target sent.
    #[serde(skip)]
    pub is_played: bool,
    /// Whether a test's thread was left running, as those of a global pool are. It may have worked for other tests.
    #[serde(skip)]
    pub has_strays: bool,
    /// Tests, machines, states, events and places. Two ids may have the same text.
    pub names: Vec<String>,
    /// The counters, by test and live states.
    pub contexts: Vec<Context>,
    /// The transitions.
    pub transitions: Vec<Transition>,
    /// The stays.
    pub stays: Vec<Stay>,
    /// The values of steps.
    pub samples: Vec<Noted>,
    /// If it has spilled steps: the number of the file that its buffer is for, and that buffer.
    pub spill: Option<(u64, Vec<u8>)>,
    /// The machines whose spilled steps were condensed into `samples`, each with the digest of its spec.
    pub condensed_for: Vec<(String, u32)>,
    /// The values that a machine's state or event can have, where its type tells.
    pub listings: Vec<Listing>,
    /// The places that wrote a state.
    pub writes: Vec<Write>,
    /// What the runtime could not record; each belongs under `unmeasured`.
    #[serde(skip)]
    pub losses: Vec<Loss>,
}

impl Process {
    /// Gives each test the name that `rename` has for it.
    pub fn rename_tests(&mut self, mut rename: impl FnMut(&str) -> String) {
        // The old name may also be that of an event or a state, so it stays.
        let (mut names, mut new_ids) = (std::mem::take(&mut self.names), HashMap::new());
        let mut renew = |test: &mut NameId| {
            let old = *test;
            *test = *new_ids.entry(old).or_insert_with(|| {
                names.push(rename(&names[old.0 as usize]));
                NameId(names.len() as u32 - 1)
            });
        };
        self.outcomes_mut().for_each(|it| renew(&mut it.test));
        self.contexts.iter_mut().for_each(|it| renew(&mut it.test));
        self.writes.iter_mut().for_each(|it| renew(&mut it.test));
        self.names = names;
        for noted in &mut self.samples {
            noted
                .sample
                .test
                .clone_from(&self.names[noted.outcome.test.0 as usize]);
        }
    }
}

impl std::ops::Index<NameId> for Process {
    type Output = str;
    fn index(&self, id: NameId) -> &str {
        &self.names[id.0 as usize]
    }
}

/// One counter: a probe's number (see `Block`), and for a large vector of a decision, that vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Counter {
    /// The probe's number.
    pub probe: u64,
    /// See `Vectors::Indexed`.
    pub vector: Option<Vector>,
}

/// What ran in one test while certain states were live.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    /// The test.
    pub test: NameId,
    /// One state for each machine with an open step. Each of them is reached.
    pub live: Vec<Live>,
    /// The counters that are not zero.
    pub counts: Vec<(Counter, u64)>,
}

/// A machine's live state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Live {
    /// The machine.
    pub machine: NameId,
    /// Named as in `FinWait1`, `Open.Streaming`, `(Open, true)` or `3`.
    pub state: NameId,
    /// Which of the instance's visits to the state this is, from 1, if it is among those kept apart.
    pub visit: Option<u32>,
}

/// What transitions, stays and samples have in common: steps of one test that are alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// The test.
    pub test: NameId,
    /// The machine.
    pub machine: NameId,
    /// The state before.
    pub from: NameId,
    /// The event.
    pub event: NameId,
    /// The state after.
    pub to: NameId,
    /// The write, the sampling or the method, as `path:line`.
    pub place: NameId,
    /// How often it happened.
    pub count: u64,
    /// The instance's states when it first happened, oldest first. May be empty if no state was written.
    pub trace: Vec<NameId>,
    /// Whether nothing is known to be cut from the front of the trace.
    pub whole_trace: bool,
    /// Whether history held the same each time as after that trace.
    pub has_one_detour: bool,
    /// Return addresses when it first happened, innermost first, as offsets from the ELF header of
    /// [`Process::program`]. The first few are the runtime's own. May be empty, as the trace may.
    pub stack: Vec<u64>,
    /// What takes their place in data that outlives the program.
    pub frames: Vec<Frame>,
}

/// A transition as one test took it from one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    /// Which, where and how often.
    pub outcome: Outcome,
    /// Whether it was found by sampling.
    pub sampled: bool,
    /// How often it was its step's only transition.
    pub alone: u64,
    /// The counters that belong to it.
    pub counters: Vec<Counter>,
}

/// A place at which a test wrote a machine's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    /// The machine.
    pub machine: NameId,
    /// As `path:line`.
    pub place: NameId,
    /// The test.
    pub test: NameId,
}

/// A stay as one test made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stay {
    /// Which, where and how often.
    pub outcome: Outcome,
    /// Whether it wrote the same state again.
    pub rewrote: bool,
}

/// Steps of one test whose values are alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Noted {
    /// Which, where and how often.
    pub outcome: Outcome,
    /// The steps and their values.
    pub sample: statecov_model::data::Sample,
    /// Present if the values were not kept, and true if that is because other steps ran meanwhile.
    pub dropped: Option<bool>,
}

/// The values of a state's or an event's type, in the order of their declaration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The machine.
    pub machine: NameId,
    /// Whether these are events rather than states.
    pub events: bool,
    /// The values, transient ones included.
    pub values: Vec<String>,
}

/// Something that the runtime could not record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// Where.
    pub at: LossPlace,
    /// Why, as a sentence for the user.
    pub reason: &'static str,
    /// Whether a transition may have gone unchecked.
    pub hides_transitions: bool,
}

/// Where a [`Loss`] happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LossPlace {
    /// At a `path:line`.
    Source(NameId),
    /// At the probe with this number.
    Probe(u64),
}
