//! Objects and their links: a class diagram, what statecov.toml says of it, and the checks on one moment's objects.

mod compile;
mod declare;
mod diagram;
mod invariant;
mod offence;
mod read;

use std::sync::Arc;

pub use diagram::{Association, Attribute, Class, ClassDiagram, End, Signature};
pub(crate) use invariant::{Offenders, offenders};
pub use offence::{Offence, ShownObject};
pub(crate) use offence::{broken_multiplicities, show};

use super::Condition;
use crate::expr::{ClassId, Classes, FeatureId, Type};

/// What the names under which a run notes each class's objects start with.
pub const KEY: &str = "objects.";

/// A machine's classes, and all that is said about them.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// The classes.
    pub classes: Classes,
    /// How the code's objects are read.
    pub sources: Vec<Source>,
    /// What holds of each object of a class.
    pub invariants: Vec<(ClassId, Condition)>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) diagram: ClassDiagram,
    /// Its features and queries, for [`Data::wording`](super::Data::wording).
    pub(super) wording: Vec<String>,
}

/// Where the code has the objects of one class.
#[derive(Clone, Debug)]
pub struct Source {
    /// The class.
    pub class: ClassId,
    /// The expression that yields them.
    pub rust: String,
    /// The features that are read, each with its expression.
    pub fields: Vec<(FeatureId, String)>,
}

/// An operation of a class, with its contract.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub name: String,
    pub owner: ClassId,
    pub parameters: Vec<(Arc<str>, Type)>,
    pub result: Type,
    /// These have `self` and the parameters bound.
    pub pre: Vec<Condition>,
    /// And these `result` too.
    pub post: Vec<Condition>,
}
