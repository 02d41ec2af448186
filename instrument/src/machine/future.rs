//! A function that is not async, and returns the future or the stream that does its work.

use std::borrow::Cow;

use statecov_analysis::conduct::captured_fields;
use statecov_analysis::function::Function;
use statecov_analysis::syntax;
use statecov_analysis::types::{future_output, is_integer, type_name};
use syn::{Block, Expr, Item, ReturnType, Signature, Stmt};

use super::probes::{Probes, Surroundings};
use super::step::Step;
use super::waits::AsyncBody;
use crate::edit::Plan;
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

    /// The signature of the async function that the block would be the body of.
    pub fn signature(&self, outer: &Signature) -> Option<Signature> {
        let ReturnType::Type(arrow, of) = &outer.output else {
            return None;
        };
        Some(Signature {
            asyncness: Some(syn::token::Async(outer.fn_token.span)),
            output: ReturnType::Type(*arrow, Box::new(future_output(of)?.clone())),
            ..outer.clone()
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

fn unboxed(future: &Expr) -> &Expr {
    match future {
        Expr::Call(it)
            if it.args.len() == 1
                && matches!(&*it.func, Expr::Path(it) if syntax::segments(&it.path).ends_with(&["Box".into(), "pin".into()])) =>
        {
            &it.args[0]
        }
        Expr::MethodCall(it) if it.method == "boxed" || it.method == "boxed_local" => &it.receiver,
        other => other,
    }
}

/// What a `move` block has of an instance that its function was given by value.
pub(super) enum Taken {
    /// All of it.
    Whole,
    /// Some fields. To name the instance there would put off the drop of the others.
    Fields,
}

impl Probes {
    /// Plans the block of `fn open(self) -> impl Future<Output = Self>` as the body of an async function.
    pub(super) fn plan_moved_future<'f>(
        &self,
        function: Function<'f>,
        marker: &str,
        around: &Surroundings,
        plan: &mut Plan,
    ) -> Option<Step<'f>> {
        let future = Future::of(function.body).filter(|it| it.moves)?;
        let signature = future.signature(function.signature)?;
        let Cow::Borrowed(body) = future.body.block else {
            return None;
        };
        let inner = Function {
            attributes: &[],
            signature: &signature,
            body,
            ..function
        };
        if future.is_prepared || !self.returns_state(inner, around) {
            return None;
        }
        let fields = captured_fields(body, self.root());
        let taken = fields.as_ref().map_or(Taken::Whole, |_| Taken::Fields);
        let has_state = fields.is_none_or(|all| all.iter().any(|it| self.starts_at_field(it)));
        let first_group = plan.groups.len();
        let step = self.plan_call(inner, taken, marker, around, plan)?;
        if !has_state && !self.state.is_empty() && !self.has_plain_state(function, around) {
            plan.groups[first_group..]
                .iter_mut()
                .for_each(|it| it.unusable = Some("the future does not take the old state along"));
        }
        let task = step.task.as_ref().map(|it| (future.body, it.1.clone()));
        Some(Step {
            task,
            holder: step.holder.clone(),
            ..step
        })
    }

    /// Whether dropping the state is known to do nothing.
    fn has_plain_state(&self, function: Function, around: &Surroundings) -> bool {
        let item = |of| Some(&*around.definitions?.item(of)?.item);
        let is_plain = |of| match item(of) {
            Some(Item::Enum(it)) => {
                syntax::derives(&it.attrs, "Copy")
                    || it.variants.iter().all(|it| it.fields.is_empty())
            }
            _ => type_name(of).is_some_and(|it| it == "bool" || is_integer(&it)),
        };
        let Some(Item::Struct(owner)) = function.owner.and_then(|it| item(&it.self_ty)) else {
            return false;
        };
        let mut fields = owner.fields.members().zip(&owner.fields);
        fields.all(|(member, field)| {
            !self.starts_at_field(&syntax::text(&member)) || is_plain(&field.ty)
        })
    }
}
