//! A checked expression: its names are resolved, and its types agree.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lex::Span;
use super::value::{ClassId, FeatureId, Value, VariableId};
use crate::StateId;
use crate::decision::Comparator;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub span: Span,
    pub term: Term,
    pub operands: Vec<Node>,
}

/// What a node does with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Constant(Value),
    /// Quoted words, which may be true or false.
    Prose,
    Variable(VariableId, Arc<str>),
    Parameter(Arc<str>),
    /// What the scope, a [`Term::Let`] or a [`Term::Iterate`] has bound, counted from the outermost.
    Item(usize),
    InState(StateId),
    Interrupted(StateId),
    Old,
    Not,
    Logic(Logic),
    /// Compares integers, and so has boundaries.
    Compare(Comparator),
    /// Compares numbers of which one is a float, and so has bands.
    CompareReals(Comparator),
    /// Compares anything else.
    Same(bool),
    Arithmetic(Arithmetic),
    If,
    Apply(Function),
    Iterate(Iteration),
    Math(Math),
    /// Its second operand, with the first bound.
    Let,
    /// Makes a record with these fields.
    Record(Vec<Arc<str>>),
    Field(Arc<str>),
    /// Its first operand, with the second as this field.
    WithField(Arc<str>),
    /// A feature of an object, as it is or as it was.
    Navigate {
        feature: FeatureId,
        is_old: bool,
    },
    Instances(ClassId),
    /// Whether an object is of a class, or unless `is_exact` of one that inherits from it.
    IsOf {
        class: ClassId,
        is_exact: bool,
    },
    /// The object if it is of this class, and else undefined.
    Cast(ClassId),
    /// Calls the query at this position on its first operand.
    Query(usize),
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Math {
    AsReal,
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Tanh,
    Atan,
    Sign,
    /// These three give integers.
    Floor,
    Ceil,
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Logic {
    And,
    Or,
    Xor,
    Implies,
}

impl Logic {
    pub fn apply(self, left: bool, right: bool) -> bool {
        match self {
            Self::And => left && right,
            Self::Or => left || right,
            Self::Xor => left != right,
            Self::Implies => !left || right,
        }
    }

    /// The outcome, if `left` settles it.
    pub fn short_circuit(self, left: bool) -> Option<bool> {
        Some(self.apply(left, true)).filter(|&outcome| outcome == self.apply(left, false))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Distance,
    Power,
    Least,
    Greatest,
}

/// An operation on a collection, a map or a string, which is the first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    /// Makes a sequence of all its operands.
    List,
    /// Makes a sequence of the integers from its first operand to its second.
    Range,
    /// Whether the third operand lies from the first to the second.
    Within,
    AsSet,
    AsSequence,
    Length,
    Contains,
    ContainsAll,
    Sum,
    Least,
    Greatest,
    Last,
    At,
    Append,
    Prepend,
    Without,
    WithoutAt,
    WithoutFirst,
    WithoutLast,
    ReplaceAt,
    Union,
    Intersection,
    Difference,
    Occurrences,
    Flatten,
    /// The set of one value, which is empty if that is undefined.
    Alone,
    IsUndefined,
    /// The first operand, or the second if that is undefined.
    OrElse,
    Keys,
    Values,
    LookUp,
    WithEntry,
    WithoutKey,
    StartsWith,
    EndsWith,
    LowerCase,
    UpperCase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Iteration {
    All,
    Any,
    Select,
    Map,
    /// The first item that fits.
    Find,
    One,
    Unique,
    Closure,
}

impl Node {
    pub fn new(span: &Span, term: Term, operands: impl Into<Vec<Node>>) -> Self {
        Self {
            span: span.clone(),
            term,
            operands: operands.into(),
        }
    }

    pub fn apply(span: &Span, function: Function, operands: impl Into<Vec<Node>>) -> Self {
        Self::new(span, Term::Apply(function), operands)
    }

    pub fn int(span: &Span, value: i128) -> Self {
        Self::new(span, Term::Constant(Value::Int(value)), [])
    }

    /// This node as the only operand of `term`.
    pub fn under(self, term: Term) -> Self {
        Self::new(&self.span.clone(), term, [self])
    }

    pub fn minus_one(self) -> Self {
        let one = Self::int(&self.span, 1);
        Self::new(
            &self.span.clone(),
            Term::Arithmetic(Arithmetic::Subtract),
            [self, one],
        )
    }

    /// This node and all under it, in the order of writing.
    pub fn descendants(&self) -> Vec<&Node> {
        let mut found = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(node.operands.iter().rev());
        }
        found
    }

    pub fn variables(&self) -> BTreeSet<VariableId> {
        let variable = |node: &Node| match node.term {
            Term::Variable(id, _) => Some(id),
            _ => None,
        };
        self.descendants()
            .into_iter()
            .filter_map(variable)
            .collect()
    }
}
