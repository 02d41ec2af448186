//! The code in what reads as one expression, but is partly a macro's own syntax.
//!
//! `push (c.lower())` reads as a call. If a rule matches `push $value:expr`, only `(c.lower())` is code.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, Stmt};

use super::code::{Code, anchor, guess, has_code, is_block_like};
use crate::effects::is_unreachable;
use crate::expansion::Survivors;

impl Code {
    /// The expression, if a macro may break it up. A block has room for probes whatever becomes of its braces.
    pub fn breakable(&self) -> Option<&Expr> {
        let (Self::Value(value) | Self::Statement(Stmt::Expr(value, _))) = self else {
            return None;
        };
        let is_whole =
            is_block_like(value) || matches!(value, Expr::Block(_) | Expr::Lit(_) | Expr::Path(_));
        (!is_whole).then_some(value)
    }

    /// Whether it is a value that gets no counter unless it is a [`Code::Way`].
    pub fn is_plain(&self) -> bool {
        match self {
            Self::Value(Expr::Block(it)) => !has_code(&it.block),
            Self::Value(Expr::Unsafe(_)) => false,
            Self::Value(value) => anchor(value).is_none() && !is_unreachable(value),
            Self::Statement(Stmt::Local(it)) => {
                bound_value(it).is_some_and(|it| anchor(it).is_none())
            }
            _ => false,
        }
    }

    /// What it is to a macro that leaves these of its tokens.
    pub fn as_left(self, survivors: &Survivors) -> Vec<Self> {
        let settle = |code: Self| {
            let is_way =
                code.is_plain() && survivors.ways.contains(&code.ends().0.byte_range().start);
            match code {
                Self::Value(value) if is_way => Self::Way(value),
                Self::Statement(Stmt::Local(syn::Local { init: Some(it), .. })) if is_way => {
                    Self::Way(*it.expr)
                }
                other => other,
            }
        };
        self.parts(&survivors.kept)
            .into_iter()
            .map(settle)
            .collect()
    }

    /// Itself, or its parts if the macro keeps only some of its tokens. `kept` has the first byte of each of those.
    fn parts(self, kept: &BTreeSet<usize>) -> Vec<Self> {
        let Some(value) = self.breakable() else {
            return vec![self];
        };
        let mut runs = Vec::new();
        let is_whole = add_runs(value.to_token_stream(), kept, &mut runs);
        // Where nothing seems to be kept, rustc has the last word, by the piece's marker.
        if is_whole || runs.is_empty() {
            return vec![self];
        }
        let code = runs.into_iter().flat_map(|it| guess(it, Delimiter::None));
        code.collect()
    }
}

/// The place or value that a `let` moves into one variable, which it would do from a block as well.
fn bound_value(local: &syn::Local) -> Option<&Expr> {
    let init = local.init.as_ref().filter(|it| it.diverge.is_none())?;
    let is_moved = matches!(&local.pat, syn::Pat::Ident(it) if it.by_ref.is_none());
    let is_place = matches!(
        *init.expr,
        Expr::Field(_) | Expr::Index(_) | Expr::Unary(_) | Expr::Path(_) | Expr::Lit(_)
    );
    (is_moved && is_place).then_some(&init.expr)
}

/// Adds each unbroken run of kept tokens. True if all are kept.
fn add_runs(tokens: TokenStream, kept: &BTreeSet<usize>, runs: &mut Vec<TokenStream>) -> bool {
    let (mut is_whole, mut is_in_run, mut is_joined) = (true, false, false);
    for token in tokens {
        // Of an operator such as `+=`, only the first character has a position.
        let is_kept = kept.contains(&token.span().byte_range().start) || (is_in_run && is_joined);
        is_joined = matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
        match (token, runs.last_mut()) {
            (token, Some(run)) if is_kept && is_in_run => run.extend([token]),
            (token, _) if is_kept => runs.push(token.into()),
            (TokenTree::Group(group), _) => _ = add_runs(group.stream(), kept, runs),
            _ => {}
        }
        is_whole &= is_kept;
        is_in_run = is_kept;
    }
    is_whole
}
