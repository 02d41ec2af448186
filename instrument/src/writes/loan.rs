//! A call of a method that lends, as the walk has noted it.

use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::loans::Lender;
use statecov_analysis::syntax;
use syn::{Expr, Stmt};

pub(super) struct Loan {
    /// The statements that read the state before and after it, if the instance can be named again.
    pub looks: Option<[String; 2]>,
    /// What goes around the instance to make a guard, which reads the state now and when it is dropped.
    pub guard: [String; 2],
    /// The bytes of the instance.
    pub instance: Range<usize>,
    pub lender: Lender,
    /// How many variables are in scope up to the instance's.
    pub variables: usize,
    pub at: Span,
    /// The bytes of the calls that start with the lender's.
    pub chain: Range<usize>,
    /// Where they end, with any `?` after them.
    pub end: usize,
    /// Whether the lender's call is the last of them.
    pub ends_chain: bool,
}

/// The bytes of a `let`'s value.
pub(super) fn value_of(statement: &Stmt) -> Option<Range<usize>> {
    let Stmt::Local(it) = statement else {
        return None;
    };
    Some(syntax::range(&it.init.as_ref()?.expr))
}

/// Whether the statement at this position gives its block a value.
pub(super) fn is_value(statements: &[Stmt], at: usize) -> bool {
    matches!(&statements[at..], [Stmt::Expr(value, None)] if !matches!(value, Expr::ForLoop(_) | Expr::While(_)))
}
