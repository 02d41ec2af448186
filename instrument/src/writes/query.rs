//! A question such as `self.next(event).is_some()`, which works out a state that nothing goes on with.

use statecov_analysis::guess::Guess;
use statecov_analysis::syntax;
use syn::{BinOp, Expr};

use super::walker::Walker;
use crate::edit::Purpose;
use crate::machine::path::NO_STATE_YET;
use crate::names::{RUNTIME, STEP, WRITE};

/// The methods that keep nothing of their receiver but a yes or a no.
const QUESTIONS: [&str; 4] = ["is_some", "is_none", "is_ok", "is_err"];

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

impl Walker<'_> {
    /// Plans the probes of the values that an expression only looks at.
    pub(super) fn question(&mut self, expr: &Expr) {
        match expr {
            Expr::MethodCall(it) if QUESTIONS.iter().any(|name| it.method == name) => {
                self.asked(&it.receiver);
            }
            Expr::MethodCall(it)
                if (it.method == "is_some_and" || it.method == "is_ok_and")
                    && it.args.iter().all(only_looks) =>
            {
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
        let (Expr::MethodCall(call), context) = (value, &self.context) else {
            return;
        };
        let can_have_guard = context.runs && !context.is_constant && !context.may_be_quoted;
        if context.is_in_test_item || context.is_test || !can_have_guard {
            return;
        }
        let named = self
            .leads
            .lookups
            .iter()
            .filter(|it| call.method == it.method);
        for lookup in named {
            let owner = self.scope.of(&call.receiver).as_ref().map(Guess::name);
            if owner.as_ref() != Some(&lookup.owner) || syntax::has_word(value, &["await"]) {
                continue;
            }
            let (at, machine) = (call.method.span(), &lookup.description);
            let method = format!(
                "&{RUNTIME}::machine::Method {{ machine: {machine}, noting: {RUNTIME}::None, name: {}, at: {:?}, \
                 access: {RUNTIME}::machine::Access::Local, traits: {RUNTIME}::machine::traits::LOOSE | {RUNTIME}::machine::traits::QUERY }}",
                self.context.function,
                self.locate(at)
            );
            let start = format!("{WRITE}::guarded({STEP}::enter({method}, &(), {NO_STATE_YET}),");
            let group = self.group(Purpose::Optional, at);
            self.wrap_outside(group, syntax::range(value), [start, ")".to_owned()]);
        }
    }
}
