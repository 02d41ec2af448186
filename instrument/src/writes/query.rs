//! A question such as `self.next(event).is_some()`, which works out a state that nothing goes on with.

use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::guess::Guess;
use statecov_analysis::questions::{looked_at, only_look_at, passed_on};
use statecov_analysis::syntax;
use syn::{Expr, Stmt};

use super::lead::Lookup;
use super::walker::Walker;
use crate::edit::Purpose;
use crate::machine::path::NO_STATE_YET;
use crate::machine::{Access, runtime_method};
use crate::names::{RUNTIME, STEP, WRITE};

/// A call that may be of a lookup.
struct Call<'e> {
    name: &'e syn::Ident,
    /// The type that its path names, as in `Status::next(status)`.
    owner: Option<String>,
    receiver: &'e Expr,
    arguments: Vec<&'e Expr>,
}

impl<'e> Call<'e> {
    fn of(value: &'e Expr) -> Option<Self> {
        match value {
            Expr::MethodCall(it) => Some(Self {
                name: &it.method,
                owner: None,
                receiver: &it.receiver,
                arguments: it.args.iter().collect(),
            }),
            Expr::Call(it) => {
                let Expr::Path(function) = &*it.func else {
                    return None;
                };
                let mut names = function.path.segments.iter().rev().map(|it| &it.ident);
                let (name, owner) = (names.next()?, names.next()?.to_string());
                Some(Self {
                    name,
                    owner: Some(owner),
                    receiver: it.args.first()?,
                    arguments: it.args.iter().skip(1).collect(),
                })
            }
            _ => None,
        }
    }
}

impl Walker<'_> {
    /// Plans the probes of the values that an expression only looks at.
    pub(super) fn question(&mut self, expr: &Expr) {
        looked_at(expr).into_iter().for_each(|it| self.asked(it));
    }

    /// The same for a `let` whose variables the `rest` only look at.
    pub(super) fn unused(&mut self, statement: &Stmt, rest: &[Stmt]) {
        let Stmt::Local(syn::Local {
            pat,
            init: Some(init),
            ..
        }) = statement
        else {
            return;
        };
        // With a `?`, the program has accepted the next state.
        let is_lookup = Call::of(&init.expr)
            .is_some_and(|call| self.leads.lookups.iter().any(|it| *call.name == it.method));
        if is_lookup
            && syntax::bound_names(pat)
                .iter()
                .all(|it| only_look_at(rest, it))
        {
            self.asked(&init.expr);
        }
    }

    /// Keeps a value that is only looked at from being a transition. In test code, that is how one is tested.
    pub(super) fn asked(&mut self, value: &Expr) {
        let (value, is_awaited) = match passed_on(value) {
            Expr::Await(it) => (&*it.base, true),
            other => (other, false),
        };
        let context = &self.context;
        let Some(call) = Call::of(value) else {
            return;
        };
        if context.is_in_test_item || context.is_test || !context.runs || context.is_constant {
            return;
        }
        if context
            .stores
            .acts_on(call.name, call.receiver, &call.arguments)
        {
            return;
        }
        let lookups = self.leads.lookups.iter();
        for lookup in lookups.filter(|it| *call.name == it.method) {
            let condition = self.condition_of_lookup(&call, lookup);
            let Some(condition) = condition.filter(|_| !syntax::has_word(value, &["await"])) else {
                continue;
            };
            let at = call.name.span();
            let method = runtime_method(
                (&lookup.description, None),
                &format!("{:?}", lookup.method),
                &self.locate(at),
                Access::Local,
                &["LOOSE", "QUERY"],
            );
            let ask = format!("|| {STEP}::enter({method}, &(), {NO_STATE_YET})");
            let start = format!("{WRITE}::guarded({condition}.then({ask}),");
            match (self.context.may_be_quoted, is_awaited) {
                (false, false) => self.ask_around(syntax::range(value), start, at),
                (true, false) => self.question = Some(start),
                (false, true) => {
                    let start = format!("{RUNTIME}::machine::asked({condition}, {ask}, {start}");
                    let group = self.group(Purpose::Optional, at);
                    self.wrap(group, syntax::range(value), [start, "))".to_owned()], None);
                }
                // No guard can last across an `.await`.
                (true, true) => {}
            }
        }
    }

    /// `start` opens the call that keeps the question's guard.
    pub(super) fn ask_around(&mut self, range: Range<usize>, start: String, at: Span) {
        let group = self.group(Purpose::Optional, at);
        self.wrap_outside(group, range, [start, ")".to_owned()]);
    }

    /// An expression that says whether a call is of a lookup, and not of another type's method. None if it is not.
    fn condition_of_lookup(&self, call: &Call, lookup: &Lookup) -> Option<String> {
        let is_sure = match self.scope.of(call.receiver) {
            _ if call.owner.as_ref() == Some(&lookup.owner) => true,
            Some(Guess::Own(it)) => it.name().as_ref() == Some(&lookup.owner),
            Some(Guess::Named(name)) if name == lookup.owner => true,
            _ if self.is_simple(call.receiver) => {
                let receiver = self.peeled(call.receiver);
                return Some(format!(
                    "{WRITE}::is_of_type({receiver}, {:?})",
                    lookup.owner
                ));
            }
            // Without arguments, it may well be an iterator's `next`.
            _ => !call.arguments.is_empty() && self.scope.signatures.count(&lookup.method) <= 1,
        };
        is_sure.then(|| "true".to_owned())
    }
}
