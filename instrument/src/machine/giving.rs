//! A function that is not async, and returns a future that gives the next state. Its step lasts until the future is done.

use statecov_analysis::exits::{Exits, ways};
use statecov_analysis::function::Function;
use statecov_analysis::types::{future_output, type_name};
use statecov_analysis::{rooted, syntax};
use syn::{Expr, Item, ReturnType, Signature};

use super::future::{boxed, unboxed};
use super::probes::Surroundings;
use crate::edit::{Layer, Plan, Purpose};
use crate::names::RUNTIME;

/// The future that a function returns.
pub(super) struct Giving<'a> {
    /// That of the function, with the future's output for its result.
    pub signature: Signature,
    /// The type of that output, as code.
    output: String,
    /// What puts it in a box, unless its type is `impl Future`.
    boxing: Option<&'static str>,
    results: Vec<&'a Expr>,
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
        let given = future_output(of)?;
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
            boxing: type_name(of).map(|it| if it == "Box" { "Box::new" } else { "Box::pin" }),
            results: Exits::results(function.body),
        })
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
        let before = format!("{RUNTIME}::machine::giving(");
        let output = &self.output;
        let after = format!(", {guard}, |__statecov_part: &{output}| {{ {noting} }})");
        let mut wrap = |future: &Expr, before: &str, after: &str| {
            plan.wrap(group, Layer::Write, syntax::range(future), before, after);
        };
        let Some(boxing) = self.boxing else {
            return self.results.iter().for_each(|it| wrap(it, &before, &after));
        };
        for way in self.results.iter().flat_map(|it| ways(it)) {
            match boxed(way) {
                Some(future) => wrap(future, &before, &after),
                None => wrap(way, &format!("{boxing}({before}"), &format!("{after})")),
            }
        }
    }
}
