//! One file as one scope covered it.

use std::fmt;

use serde::{Deserialize, Serialize};
use statecov_instrument::map::{BranchKind, Span};

use crate::{Boundary, FileId, Totals};

/// A source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Relative to the workspace root, if it lies inside.
    pub path: String,
    /// Its package; empty if only DWARF knows the file.
    pub package: String,
    /// The text that was compiled.
    pub source: String,
    /// Whether all its lines come from DWARF.
    pub dwarf: bool,
    /// Its totals in [`RunScope::All`](super::RunScope::All).
    pub totals: Totals,
}

impl File {
    /// Finds a file in their sorted list.
    pub(crate) fn find(all: &[Self], path: &str) -> Option<FileId> {
        let found = all.binary_search_by(|file| file.path.as_str().cmp(path));
        found.ok().map(|at| FileId(at as u32))
    }
}

/// What a scope covered of one file. Each list is in source order, and holds only what counts there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileCoverage<'c> {
    /// The totals of all below, without the lines from DWARF, and in a machine's scopes without other code.
    pub totals: Totals,
    /// The executable lines.
    pub lines: Vec<Line>,
    /// The statements.
    pub statements: Vec<Statement>,
    /// The named functions.
    pub functions: Vec<Function<'c>>,
    /// The branches.
    pub branches: Vec<Branch>,
    /// The decisions.
    pub decisions: Vec<Decision<'c>>,
    /// The comparisons.
    pub comparisons: Vec<Comparison<'c>>,
}

/// An executable line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u32,
    /// The highest count of what starts on it. In a transition's scope, only zero or not means anything.
    pub count: u64,
    /// Whether it comes from DWARF, and so is in no total.
    pub dwarf: bool,
}

/// A statement, a tail expression, or the body of an arm or closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    /// Where it is.
    pub span: Span,
    /// How often it started.
    pub count: u64,
}

/// A named function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function<'c> {
    /// Its name within the file, such as `Socket::abort`.
    pub name: &'c str,
    /// What tells `From<A>` from `From<B>`, whose functions have one name. Empty for most.
    pub impl_types: &'c str,
    /// From its signature to its end.
    pub span: Span,
    /// How often it was called.
    pub count: u64,
    /// The totals of its body. In a state that only its later lines can run in, `functions` is 0 of 0.
    pub totals: Totals,
}

/// A place where control goes one of several ways.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The condition, the scrutinee, the iterator or the `?`.
    pub span: Span,
    /// What it is.
    pub kind: BranchKind,
    /// The ways that count.
    pub ways: Vec<Way>,
}

/// One way out of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Way {
    /// Its position among all the ways: true, into the body or onward is 0; arms count from 0.
    pub index: usize,
    /// An arm's pattern, the block that it leads to, or the branch itself.
    pub span: Span,
    /// How often it was taken.
    pub count: u64,
}

/// A boolean expression with its truth table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision<'c> {
    /// Where it is.
    pub span: Span,
    /// Whether both outcomes were seen; none if it is in no total, since one outcome is out of reach.
    pub covered: Option<bool>,
    /// All its conditions, in the order of evaluation.
    pub conditions: Vec<Condition<'c>>,
    /// The vectors that were seen.
    pub rows: Vec<Row>,
}

/// One evaluation of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// Each condition's value; none if it was not evaluated.
    pub values: Vec<Option<bool>>,
    /// The decision's value.
    pub outcome: bool,
    /// How often it was seen; 0 for a missing vector.
    pub count: u64,
}

impl fmt::Display for Row {
    /// Writes it as `T F - => false`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for value in &self.values {
            f.write_str(value.map_or("- ", |value| if value { "T " } else { "F " }))?;
        }
        write!(f, "=> {}", self.outcome)
    }
}

/// A leaf of a decision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition<'c> {
    /// Where it is.
    pub span: Span,
    /// Its source on one line.
    pub text: &'c str,
    /// Whether it was seen false, and true.
    pub seen: [bool; 2],
    /// Whether it was seen both ways; none if it is constant, excluded, or one value is out of reach.
    pub covered: Option<bool>,
    /// Whether it was shown to decide the outcome; none if it is not in that total.
    pub mcdc: Option<bool>,
    /// For its false and its true: the row that shows it deciding, as a position in [`Decision::rows`].
    pub shown_by: [Option<usize>; 2],
    /// The one or two vectors that would show it.
    pub missing: Vec<Row>,
}

/// One use of a relational operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison<'c> {
    /// Where it is.
    pub span: Span,
    /// Its source on one line.
    pub text: &'c str,
    /// The goals that count, in the order of [`Boundary`], and whether each was met.
    pub goals: Vec<(Boundary, bool)>,
}
