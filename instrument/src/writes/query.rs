//! A question such as `self.next(event).is_some()`, which works out a state that nothing goes on with.

use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::guess::Guess;
use statecov_analysis::syntax;
use syn::{BinOp, Expr};

use super::lead::Lookup;
use super::walker::Walker;
use crate::edit::Purpose;
use crate::machine::path::NO_STATE_YET;
use crate::machine::{Access, runtime_method};
use crate::names::{STEP, WRITE};

/// The methods that keep nothing of their receiver but a yes or a no.
const QUESTIONS: [&str; 4] = ["is_some", "is_none", "is_ok", "is_err"];

/// The methods that pass on what their receiver holds, or fail.
const UNWRAPPING: [&str; 9] = [
    "ok",
    "ok_or",
    "ok_or_else",
    "map_err",
    "inspect_err",
    "context",
    "with_context",
    "unwrap",
    "expect",
];

/// The value whose content an expression only passes on.
fn unwrapped(value: &Expr) -> &Expr {
    match syntax::without_parentheses(value) {
        Expr::Try(it) => unwrapped(&it.expr),
        Expr::MethodCall(it) if UNWRAPPING.iter().any(|name| it.method == name) => {
            unwrapped(&it.receiver)
        }
        other => other,
    }
}

/// Whether the closure of an `is_some_and` only compares its value, or asks it something.
fn only_looks(closure: &Expr) -> bool {
    let Expr::Closure(closure) = closure else {
        return false;
    };
    match &*closure.body {
        Expr::Binary(it) => matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_)),
        Expr::Macro(it) => it.mac.path.is_ident("matches"),
        Expr::MethodCall(it) => it.args.is_empty() && matches!(*it.receiver, Expr::Path(_)),
        _ => false,
    }
}

/// Whether a closure is like `|_| ()`.
fn ignores_value(closure: &Expr) -> bool {
    let is_unused = |input| {
        syntax::bound_names(input)
            .iter()
            .all(|it| it.starts_with('_'))
    };
    matches!(closure, Expr::Closure(it) if it.inputs.iter().all(is_unused))
}

impl Walker<'_> {
    /// Plans the probes of the values that an expression only looks at.
    pub(super) fn question(&mut self, expr: &Expr) {
        match expr {
            Expr::MethodCall(it) if QUESTIONS.iter().any(|name| it.method == name) => {
                self.asked(&it.receiver);
            }
            Expr::MethodCall(it)
                if (it.method == "is_some_and" || it.method == "is_ok_and")
                    && it.args.iter().all(|it| only_looks(it) || ignores_value(it)) =>
            {
                self.asked(&it.receiver);
            }
            Expr::MethodCall(it) if it.method == "map" && it.args.iter().all(ignores_value) => {
                self.asked(&it.receiver);
            }
            Expr::Binary(it) if matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                self.asked(&it.left);
                self.asked(&it.right);
            }
            _ => {}
        }
    }

    /// A pattern that binds nothing only looks at its value too.
    pub(super) fn matched(&mut self, pattern: &syn::Pat, value: &Expr) {
        if syntax::bound_names(pattern).is_empty() {
            self.asked(value);
        }
    }

    /// Keeps a value that is only looked at from being a transition. In test code, that is how one is tested.
    pub(super) fn asked(&mut self, value: &Expr) {
        let (value, context) = (unwrapped(value), &self.context);
        let Expr::MethodCall(call) = value else {
            return;
        };
        if context.is_in_test_item || context.is_test || !context.runs || context.is_constant {
            return;
        }
        let lookups = self.leads.lookups.iter();
        for lookup in lookups.filter(|it| call.method == it.method) {
            let condition = self.condition_of_lookup(call, lookup);
            let Some(condition) = condition.filter(|_| !syntax::has_word(value, &["await"])) else {
                continue;
            };
            let at = call.method.span();
            let method = runtime_method(
                (&lookup.description, None),
                &format!("{:?}", lookup.method),
                &self.locate(at),
                Access::Local,
                &["LOOSE", "QUERY"],
            );
            let start = format!(
                "{WRITE}::guarded({condition}.then(|| {STEP}::enter({method}, &(), {NO_STATE_YET})),"
            );
            if self.context.may_be_quoted {
                self.question = Some(start);
            } else {
                self.ask_around(syntax::range(value), start, at);
            }
        }
    }

    /// `start` opens the call that keeps the question's guard.
    pub(super) fn ask_around(&mut self, range: Range<usize>, start: String, at: Span) {
        let group = self.group(Purpose::Optional, at);
        self.wrap_outside(group, range, [start, ")".to_owned()]);
    }

    /// An expression that says whether a call is of a lookup, and not of another type's method. None if it is not.
    fn condition_of_lookup(&self, call: &syn::ExprMethodCall, lookup: &Lookup) -> Option<String> {
        let is_sure = match self.scope.of(&call.receiver) {
            Some(Guess::Own(it)) => it.name().as_ref() == Some(&lookup.owner),
            Some(Guess::Named(name)) if name == lookup.owner => true,
            _ if self.is_simple(&call.receiver) => {
                let receiver = self.peeled(&call.receiver);
                return Some(format!(
                    "{WRITE}::is_of_type({receiver}, {:?})",
                    lookup.owner
                ));
            }
            // Without arguments, it may well be an iterator's `next`.
            _ => !call.args.is_empty() && self.scope.signatures.count(&lookup.method) <= 1,
        };
        is_sure.then(|| "true".to_owned())
    }
}
