//! A function that is not async, and returns the future or the stream that does its work.

use statecov_analysis::function::Function;
use statecov_analysis::syntax;
use statecov_analysis::types::future_output;
use statecov_analysis::variables::Use;
use syn::{Block, Expr, FnArg, Pat, ReturnType, Signature, Stmt};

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

    /// The signature of the async function that the block would be the body of. It has only the parameters that the block takes whole.
    pub fn signature(&self, function: Function) -> Option<Signature> {
        let outer = function.signature;
        let ReturnType::Type(arrow, of) = &outer.output else {
            return None;
        };
        let of = function.associated(of).unwrap_or(of);
        let is_taken = |input: &&FnArg| match input {
            FnArg::Receiver(_) => true,
            FnArg::Typed(it) => {
                let mut names = syntax::bound_names(&it.pat).into_iter();
                names.all(|name| Use::in_block(&self.body.block, &name) > Use::Nothing)
            }
        };
        Some(Signature {
            inputs: outer.inputs.iter().filter(is_taken).cloned().collect(),
            asyncness: Some(syn::token::Async(outer.fn_token.span)),
            output: ReturnType::Type(*arrow, Box::new(future_output(of)?.clone())),
            ..outer.clone()
        })
    }

    /// Whether the function hands its instance on as a whole before the block, which then goes on with another variable.
    pub fn has_heir(&self, body: &Block) -> bool {
        let mut before = body.clone();
        before.stmts.pop();
        let takes_apart = |it: &syn::Local| {
            matches!(it.pat, Pat::Struct(_) | Pat::TupleStruct(_))
                || it
                    .init
                    .as_ref()
                    .is_some_and(|it| matches!(*it.expr, Expr::Match(_)))
        };
        before
            .stmts
            .retain(|it| !matches!(it, Stmt::Local(it) if takes_apart(it)));
        !syntax::has_word(&self.body.block, &["self"])
            && Use::in_block(&before, "self") > Use::Nothing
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
const ADAPTERS: [&str; 5] = [
    "boxed",
    "boxed_local",
    "fuse",
    "instrument",
    "in_current_span",
];

fn unboxed(future: &Expr) -> &Expr {
    match future {
        Expr::Call(it)
            if it.args.len() == 1
                && matches!(&*it.func, Expr::Path(it) if syntax::segments(&it.path).ends_with(&["Box".into(), "pin".into()])) =>
        {
            unboxed(&it.args[0])
        }
        Expr::MethodCall(it) if ADAPTERS.iter().any(|name| it.method == name) => {
            unboxed(&it.receiver)
        }
        other => other,
    }
}

/// What a `move` block has of an instance that its function was given by value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taken {
    /// All of it.
    Whole,
    /// Some fields. To name the instance there would put off the drop of the others.
    Fields,
    /// None that holds the state, whose name is kept in [`REMEMBERED`] instead.
    Name,
}

/// The variable for [`Taken::Name`].
pub(super) const REMEMBERED: &str = "__statecov_old";
