//! A function that is not async, and returns the future or the stream that does its work.

use statecov_analysis::syntax;
use syn::{Block, Expr, Stmt};

use super::waits::AsyncBody;
use crate::spot::Spot;

/// The async block or the `stream!` that a body ends with.
pub(super) struct Future<'a> {
    pub body: AsyncBody<'a>,
    pub head: Spot,
    /// Whether it takes its variables along.
    pub moves: bool,
    /// Whether the function uses `self` before it makes it, which is a step of its own.
    pub is_prepared: bool,
}

impl<'a> Future<'a> {
    /// It may be boxed.
    pub fn of(body: &'a Block) -> Option<Self> {
        let (last, before) = body.stmts.split_last()?;
        let found = match last {
            Stmt::Macro(it) if it.semi_token.is_none() => Self::of_stream(&it.mac)?,
            Stmt::Expr(tail, None) => match unboxed(tail) {
                Expr::Macro(it) => Self::of_stream(&it.mac)?,
                Expr::Async(it) => Self {
                    body: AsyncBody::of(&it.block),
                    head: Spot::of_block(&it.block, &it.attrs),
                    moves: it.capture.is_some(),
                    is_prepared: false,
                },
                _ => return None,
            },
            _ => return None,
        };
        let is_prepared = before.iter().any(|it| syntax::has_word(it, &["self"]));
        Some(Self {
            is_prepared,
            ..found
        })
    }

    fn of_stream(call: &syn::Macro) -> Option<Self> {
        let body = AsyncBody::of_stream(call)?;
        Some(Self {
            head: Spot::of_block(&body.block, &[]),
            body,
            moves: true,
            is_prepared: false,
        })
    }
}

/// Methods that give a future with the output of their receiver.
const ADAPTERS: [&str; 3] = ["fuse", "instrument", "in_current_span"];

/// The future inside any boxes and adapters.
pub(super) fn unboxed(future: &Expr) -> &Expr {
    match (boxed(future), future) {
        (Some(inner), _) => unboxed(inner),
        (_, Expr::MethodCall(it)) if ADAPTERS.iter().any(|name| it.method == name) => {
            unboxed(&it.receiver)
        }
        _ => future,
    }
}

/// The future that an expression puts in a box.
pub(super) fn boxed(future: &Expr) -> Option<&Expr> {
    let is_pin = |it: &Expr| matches!(it, Expr::Path(it) if syntax::segments(&it.path).ends_with(&["Box".into(), "pin".into()]));
    match future {
        Expr::Call(it) if is_pin(&it.func) => it.args.first(),
        Expr::MethodCall(it) if it.method == "boxed" || it.method == "boxed_local" => {
            Some(&it.receiver)
        }
        _ => None,
    }
}
