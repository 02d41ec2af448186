//! Transitions and stays, and where each was first made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Hits;

/// A line of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Relative to the workspace root.
    pub path: String,
    /// From 1; 0 if it is not known.
    pub line: u32,
}

impl Location {
    /// Reads `path:line`.
    pub fn parse(place: &str) -> Self {
        let split = place
            .rsplit_once(':')
            .and_then(|(path, line)| Some((path, line.parse().ok()?)));
        let (path, line) = split.unwrap_or((place, 0));
        Self {
            path: statecov_analysis::load::slashed(path.as_ref()),
            line,
        }
    }
}

impl From<&statecov_model::Place> for Location {
    fn from(place: &statecov_model::Place) -> Self {
        Self {
            path: place.file.to_string(),
            line: place.line,
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// One call of a stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// Its file.
    pub path: String,
    /// The line in it.
    pub line: u32,
}

/// The first time that one test wrote a state at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Occurrence {
    /// The write, or the sample.
    pub location: Location,
    /// The instance's states, oldest first, ending in the one written.
    pub trace: Vec<String>,
    /// Whether nothing was cut from the front of the trace.
    pub whole_trace: bool,
    /// Whether history held the same as after this trace, each time that this stands for.
    pub has_one_detour: bool,
    /// How many times it stands for. 0 in the runs of statecov 0.1.0.
    pub count: u64,
    /// The executable.
    pub program: String,
    /// Return addresses, innermost first, as offsets from the executable's ELF header.
    pub addresses: Vec<u64>,
    /// The addresses resolved. Empty until DWARF is read.
    pub stack: Vec<Frame>,
    /// Why the addresses could not be resolved.
    pub why_no_stack: Option<String>,
}

impl Occurrence {
    /// The write, and then the nearest calls that led to it.
    pub fn calls(&self) -> Vec<Location> {
        /// Enough for a setter that another setter calls.
        const CALLERS: usize = 2;
        let mut calls = vec![self.location.clone()];
        for frame in self.stack.iter().skip(1).take(CALLERS) {
            calls.push(Location {
                path: frame.path.clone(),
                line: frame.line,
            });
        }
        calls
    }

    /// Gives the states of the trace other names, under which neighbours may be one state.
    pub(crate) fn rename(&mut self, rename: impl Fn(&str) -> String) {
        self.trace = self.trace.iter().map(|state| rename(state)).collect();
        self.trace.dedup();
    }
}

/// How one test took a transition or made a stay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Taken {
    pub count: u64,
    /// How often a transition was its step's only one.
    pub alone: u64,
    pub occurrences: Vec<Occurrence>,
}

impl Taken {
    /// A test that starts many processes must not make the run grow without end.
    const MAX_OCCURRENCES: usize = 16;
    /// History is judged on each of these, so more are kept.
    const MAX_DETOURS: usize = 1024;

    pub fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.alone = self.alone.saturating_add(other.alone);
        for new in other.occurrences {
            let room = match new.has_one_detour {
                true => Self::MAX_DETOURS,
                false => Self::MAX_OCCURRENCES,
            };
            let is_same = |old: &Occurrence| {
                (&old.location, &old.trace, old.whole_trace)
                    == (&new.location, &new.trace, new.whole_trace)
            };
            match self.occurrences.iter().position(is_same) {
                Some(at) => {
                    let old = &mut self.occurrences[at];
                    old.count = old.count.saturating_add(new.count);
                    old.has_one_detour &= new.has_one_detour;
                }
                None if self.occurrences.len() < room => self.occurrences.push(new),
                None => {}
            }
        }
    }
}

/// What tells transitions apart. A stay has equal ends.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StepKey {
    pub from: String,
    pub event: String,
    pub to: String,
    /// For a stay, whether it wrote the same state again.
    pub rewrote: bool,
    /// For a transition, the machine's other methods that the write was inside.
    #[serde(default)]
    pub within: Vec<String>,
}

impl StepKey {
    pub fn renamed(self, rename: impl Fn(&str) -> String) -> Self {
        Self {
            from: rename(&self.from),
            to: rename(&self.to),
            ..self
        }
    }
}

/// One distinct transition or stay.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StepRecord {
    pub tests: BTreeMap<String, Taken>,
    /// How often it was found by sampling.
    pub sampled: u64,
    /// A set. Stays have none.
    pub hits: Hits,
}

impl StepRecord {
    pub fn count(&self) -> u64 {
        self.tests
            .values()
            .fold(0, |sum, taken| sum.saturating_add(taken.count))
    }

    pub fn only_sampled(&self) -> bool {
        self.sampled >= self.count()
    }

    pub fn add(&mut self, other: Self) {
        for (test, taken) in other.tests {
            self.tests.entry(test).or_default().add(taken);
        }
        self.sampled = self.sampled.saturating_add(other.sampled);
        self.hits.unite(&other.hits);
    }
}
