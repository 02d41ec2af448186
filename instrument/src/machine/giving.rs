//! A function that is not async, and returns a future that gives the next state. Its step lasts until the future is done.

use std::ops::Range;

use statecov_analysis::exits::{Exits, has_hidden_tail, ways};
use statecov_analysis::function::Function;
use statecov_analysis::types::{future_output, type_name};
use statecov_analysis::{rooted, syntax};
use syn::{Expr, Item, ReturnType, Signature};

use super::future::{boxed, unboxed};
use super::probes::Surroundings;
use crate::edit::{Layer, Plan, Purpose};
use crate::names::{RUNTIME, STEP};

/// The future that a function returns.
pub(super) struct Giving<'a> {
    /// That of the function, with the future's output for its result.
    signature: Signature,
    /// The type of that output, as code.
    output: String,
    kind: Kind,
    results: Vec<&'a Expr>,
    /// The bytes of the body, if no expression in it can stand for its end.
    whole: Option<Range<usize>>,
}

/// How the function spells the future's type.
enum Kind {
    /// As `impl Future`.
    Opaque,
    /// As an object, which this function puts in a box.
    Boxed(&'static str),
    /// As `Ready`, whose output is known at once.
    Ready,
}

impl<'a> Giving<'a> {
    pub fn of(function: Function<'a>, around: &Surroundings) -> Option<Self> {
        let outer = function.signature;
        let (ReturnType::Type(arrow, of), None, None) =
            (&outer.output, outer.asyncness, outer.constness)
        else {
            return None;
        };
        let of = function.associated(of).unwrap_or(of);
        let meant = around
            .definitions
            .and_then(|it| it.item(of))
            .and_then(|home| match &*home.item {
                Item::Type(alias) => Some(rooted::member(&alias.ty, home, &alias.generics, of)),
                _ => None,
            });
        let of = meant.as_ref().unwrap_or(of);
        let is_own = |of| around.definitions.is_some_and(|it| it.item(of).is_some());
        let given = future_output(of).filter(|_| !is_own(of))?;
        // What an alias means is not spelled so that rustc accepts it here.
        let can_spell = meant.is_none() && !syntax::has_word(given, &["impl"]);
        let output = ReturnType::Type(*arrow, Box::new(given.clone()));
        Some(Self {
            signature: Signature {
                output,
                ..outer.clone()
            },
            output: if can_spell {
                syntax::text(given)
            } else {
                "_".to_owned()
            },
            kind: match type_name(of).as_deref() {
                None => Kind::Opaque,
                Some("Ready") => Kind::Ready,
                Some("Box") => Kind::Boxed("Box::new"),
                Some(_) => Kind::Boxed("Box::pin"),
            },
            results: Exits::results(function.body),
            whole: has_hidden_tail(function.body).then(|| function.interior()),
        })
    }

    /// The function as though it gave the future's output itself.
    pub fn function<'f>(&'f self, function: Function<'f>) -> Function<'f> {
        Function {
            signature: &self.signature,
            ..function
        }
    }

    /// Whether the function returns this async block.
    pub fn returns(&self, block: &syn::ExprAsync) -> bool {
        let mut all = self.results.iter().flat_map(|it| ways(it));
        all.any(|it| matches!(unboxed(it), Expr::Async(it) if std::ptr::eq(it, block)))
    }

    /// Hands the step's guard to each future that is returned. `noting` notes the state in `__statecov_part`.
    pub fn plan(&self, guard: &str, noting: &str, plan: &mut Plan) {
        // A future that must have further traits cannot be wrapped, and is then listed.
        let group = plan.group(Purpose::Sample, self.signature.ident.span().start().line);
        let note = format!("|__statecov_part: &{}| {{ {noting} }}", self.output);
        let (before, after) = (
            format!("{RUNTIME}::machine::giving("),
            format!(", {guard}, {note})"),
        );
        match (self.whole.clone(), &self.kind) {
            (None, _) | (_, Kind::Ready) => {}
            (Some(body), Kind::Opaque) => {
                _ = plan.wrap(
                    group,
                    Layer::Step,
                    body,
                    format!("{before}{{"),
                    format!("}}{after}"),
                )
            }
            (Some(body), Kind::Boxed(boxing)) => {
                _ = plan.wrap(
                    group,
                    Layer::Step,
                    body,
                    format!("{boxing}({before}{{"),
                    format!("}}{after})"),
                )
            }
        }
        let mut wrap = |value: &Expr, before: &str, after: &str| {
            plan.wrap(group, Layer::Write, syntax::range(value), before, after);
        };
        let all = self.results.iter().flat_map(|it| ways(it));
        match self.kind {
            Kind::Opaque => self.results.iter().for_each(|it| wrap(it, &before, &after)),
            Kind::Boxed(boxing) => all.for_each(|way| match boxed(way) {
                Some(future) => wrap(future, &before, &after),
                None => wrap(way, &format!("{boxing}({before}"), &format!("{after})")),
            }),
            Kind::Ready => all
                .filter_map(made_ready)
                .for_each(|output| wrap(output, &format!("{STEP}::noted("), &format!(", {note})"))),
        }
    }
}

/// The `x` of `ready(x)`.
fn made_ready(future: &Expr) -> Option<&Expr> {
    let Expr::Call(call) = future else {
        return None;
    };
    let is_ready = matches!(&*call.func, Expr::Path(it) if syntax::last_name(&it.path) == "ready");
    call.args.first().filter(|_| is_ready)
}
