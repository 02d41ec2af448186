//! Invariants and the parts of contracts, and how far a run put them to the test.

use serde::{Deserialize, Serialize};

use crate::Place;
use crate::expr::Predicate;

/// An invariant, precondition or postcondition.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Its name, if it was given one.
    pub name: Option<String>,
    /// What must hold.
    pub predicate: Predicate,
    /// Where it was written.
    pub place: Place,
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}: {}`", self.predicate.text()),
            None => write!(f, "`{}`", self.predicate.text()),
        }
    }
}

/// How far an invariant or a part of a contract was put to the test.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Evaluated {
    /// It never had a value.
    #[default]
    Never,
    /// Only where every collection that it went through was empty.
    OnlyEmpty,
    /// On something.
    Fully,
}

/// What a run showed of one invariant, precondition or postcondition, as statecov.json has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InvariantCoverage {
    /// Which of the three it is.
    pub kind: String,
    /// Its state, class or event, or `*`.
    pub of: String,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Its text.
    pub text: String,
    /// How far it was put to the test.
    pub evaluated: Evaluated,
}
