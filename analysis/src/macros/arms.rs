//! The arms that a macro is given, as `select!` is.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{Expr, Stmt};

use super::code::{Code, is_arrow};
use crate::syntax;

/// For each list of two or more arms among some tokens, the first byte of what follows each `=>`.
pub fn arm_lists(tokens: TokenStream) -> Vec<Vec<usize>> {
    let tokens = Vec::from_iter(tokens);
    let bodies = tokens.windows(3).filter(|it| is_arrow(it));
    let bodies = Vec::from_iter(bodies.map(|it| it[2].span().byte_range().start));
    let mut lists = Vec::from_iter(Some(bodies).filter(|it| it.len() > 1));
    for token in &tokens {
        if let TokenTree::Group(group) = token {
            lists.extend(arm_lists(group.stream()));
        }
    }
    lists
}

impl Code {
    /// The first token of the statement that runs whenever this value does.
    pub fn first_statement(&self) -> Option<Span> {
        let (Self::Value(value) | Self::Way(value)) = self else {
            return None;
        };
        let statements = match value {
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => &block.stmts[..],
            _ => &[],
        };
        let first = statements.iter().find(|it| !matches!(it, Stmt::Item(_)));
        Some(
            first
                .and_then(syntax::statement)
                .map_or(syntax::first(value), |it| it.ends.0),
        )
    }
}
