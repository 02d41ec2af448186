//! The language of guards, effects, invariants and contracts: a subset of Rust that also takes OCL's
//! spellings.
//!
//! Text is split into tokens, parsed, and checked against a [`Scope`]. What comes out, a [`Predicate`] or
//! an [`Assignment`], is evaluated in an [`Environment`].
//!
//! A running program gives its values as `Debug` text. [`literal`] reads that text, for a [`Domain`] and
//! for the [`pattern`]s of scenarios alike.

mod ambiguity;
mod check;
mod classes;
mod collection;
mod decision;
mod domain;
mod error;
mod eval;
mod fault;
mod functions;
mod lex;
pub mod literal;
mod method;
mod navigate;
mod parse;
pub mod pattern;
mod read;
mod statement;
mod stretch;
mod term;
#[cfg(test)]
mod tests;
mod value;
mod world;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use ambiguity::need_for_brackets;
pub(crate) use classes::Query;
pub use classes::{Classes, Feature, Holding, Multiplicity, Role};
pub use decision::{Decision, Relation};
pub use domain::{Domain, Variable};
pub use error::ExprError;
pub use eval::{Environment, Judged};
pub use fault::Fault;
pub(crate) use read::binds_loosely;
pub use read::statements;
pub use statement::Assignment;
pub use value::{
    Arguments, ClassId, FeatureId, Lineage, ObjectId, Type, Valuation, Value, VariableId,
};
pub use world::World;

use crate::{Model, StateId};
use term::{Node, Term};

/// The names that an expression may use.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The machine's variables, at [`VariableId::index`].
    pub variables: &'a [Variable],
    /// The parameters of the event at hand.
    pub parameters: &'a [Variable],
    /// The states that `in_state` and `interrupted` may name.
    pub model: &'a Model,
    /// Whether there are old values for `@pre` to read.
    pub has_past: bool,
    /// The classes whose objects it may speak of.
    pub classes: Option<&'a Classes>,
    /// Further names with their types, such as `self`. [`Environment::bound`] has their values.
    pub bound: &'a [(Arc<str>, Type)],
}

impl<'a> Scope<'a> {
    /// One with only these variables.
    pub fn new(variables: &'a [Variable], model: &'a Model) -> Self {
        Self {
            variables,
            parameters: &[],
            model,
            has_past: false,
            classes: None,
            bound: &[],
        }
    }
}

/// A type-checked expression of any type.
#[derive(Clone, Debug)]
pub struct Expression {
    root: Node,
    /// The type of its value.
    pub of: Type,
}

impl Expression {
    /// Its value.
    pub fn value(&self, environment: &Environment<'_>) -> Result<Value, Fault> {
        environment.value(&self.root)
    }

    /// Its value as a float, which is NaN if it has none.
    pub fn number(&self, environment: &Environment<'_>) -> f64 {
        environment.number(&self.root)
    }

    /// Adds numbers that change wherever the expression may jump or turn, and nowhere else.
    pub fn add_stretches(&self, environment: &Environment<'_>, found: &mut Vec<i64>) {
        stretch::add_stretches(&self.root, environment, found);
    }

    /// The variables that it reads.
    pub fn variables(&self) -> BTreeSet<VariableId> {
        self.root.variables()
    }
}

impl Query {
    /// Gives it its body, whose scope has bound `self` and its parameters.
    pub(crate) fn define(&mut self, body: Expression) {
        (self.body, self.result) = (Some(body.root), body.of);
    }
}

/// A type-checked boolean expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Predicate {
    text: Arc<str>,
    root: Node,
}

impl Predicate {
    /// The text as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it holds.
    pub fn holds(&self, environment: &Environment<'_>) -> Result<bool, Fault> {
        environment.truth(&self.root)
    }

    /// The same, with what it went through.
    pub fn judge(&self, environment: &Environment<'_>) -> Judged {
        environment.judge(&self.root)
    }

    /// Whether it reads the first name that its scope has bound.
    pub(crate) fn reads_subject(&self) -> bool {
        self.root
            .descendants()
            .iter()
            .any(|it| it.term == Term::Item(0))
    }

    /// The values that are written in it.
    pub fn literals(&self) -> impl Iterator<Item = &Value> {
        self.root
            .descendants()
            .into_iter()
            .filter_map(|node| match &node.term {
                Term::Constant(value) => Some(value),
                _ => None,
            })
    }

    /// The variables that it reads.
    pub fn variables(&self) -> BTreeSet<VariableId> {
        self.root.variables()
    }

    /// The states that it names in `interrupted(..)`.
    pub fn interrupted_states(&self) -> impl Iterator<Item = StateId> {
        self.root
            .descendants()
            .into_iter()
            .filter_map(|node| match node.term {
                Term::Interrupted(state) => Some(state),
                _ => None,
            })
    }
}
