//! Which values does this code only look at, as `next(event).is_some()` does?

use std::collections::HashMap;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt, UnOp};

use crate::macro_call::{self, Matches};
use crate::result::original;
use crate::{syntax, variables};

/// The methods that keep what a closure makes of their receiver.
const WITH_CLOSURE: [&str; 5] = ["is_some_and", "is_ok_and", "is_none_or", "map", "map_or"];

/// Those that pass on what their receiver holds.
const PASSING: [&str; 11] = [
    "ok",
    "ok_or",
    "ok_or_else",
    "map_err",
    "inspect_err",
    "context",
    "with_context",
    "as_ref",
    "filter",
    "unwrap",
    "unwrap_or",
];

/// The operands that an expression only looks at.
pub fn looked_at(expr: &Expr) -> Vec<&Expr> {
    let is_among =
        |names: &[&str], call: &syn::ExprMethodCall| names.iter().any(|it| call.method == it);
    match expr {
        Expr::MethodCall(it) if it.args.is_empty() && is_question(&it.method) => vec![&it.receiver],
        Expr::MethodCall(it)
            if is_among(&WITH_CLOSURE, it) && it.args.last().is_some_and(only_looks) =>
        {
            vec![&it.receiver]
        }
        Expr::Binary(it) if is_equality(it) => vec![&it.left, &it.right],
        Expr::Let(it) if binds_nothing(&it.pat) => vec![&it.expr],
        Expr::Match(it)
            if it
                .arms
                .iter()
                .all(|arm| binds_nothing(syntax::arm_parts(arm).0)) =>
        {
            vec![&it.expr]
        }
        _ => Vec::new(),
    }
}

fn binds_nothing(pattern: &Pat) -> bool {
    syntax::bound_names(pattern).is_empty()
}

/// Whether a method is likely to give only a yes or a no.
fn is_question(method: &syn::Ident) -> bool {
    let name = method.to_string();
    ["is_", "can_", "has_"]
        .iter()
        .any(|it| name.starts_with(it))
}

fn is_equality(it: &syn::ExprBinary) -> bool {
    matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_))
}

/// Whether a closure ignores its value, compares it, or asks it something.
fn only_looks(closure: &Expr) -> bool {
    let Expr::Closure(closure) = closure else {
        return matches!(closure, Expr::Path(it) if it.path.segments.last().is_some_and(|it| is_question(&it.ident)));
    };
    let mut names = closure.inputs.iter().flat_map(syntax::bound_names);
    names.all(|it| it.starts_with('_')) || is_test(&closure.body)
}

fn is_test(value: &Expr) -> bool {
    match value {
        Expr::Unary(it) => matches!(it.op, UnOp::Not(_)) && is_test(&it.expr),
        Expr::Binary(it) => is_equality(it),
        Expr::Macro(it) => it.mac.path.is_ident("matches"),
        Expr::MethodCall(it) => matches!(*it.receiver, Expr::Path(_)) && is_question(&it.method),
        _ => false,
    }
}

/// The value whose content an expression only passes on.
pub fn passed_on(value: &Expr) -> &Expr {
    match syntax::without_parentheses(value) {
        Expr::MethodCall(it) if PASSING.iter().any(|name| it.method == name) => {
            passed_on(&it.receiver)
        }
        other => other,
    }
}

/// Whether these statements do no more with a variable than look at it.
pub fn only_look_at(statements: &[Stmt], name: &str) -> bool {
    struct Looks<'a>(&'a str, usize);
    impl Visit<'_> for Looks<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            let operands = looked_at(expr).into_iter();
            self.1 += operands
                .filter(|it| syntax::is_variable(it, self.0))
                .count();
            visit::visit_expr(self, expr);
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            match Matches::of(call) {
                Some(it) => self.1 += usize::from(syntax::is_variable(&it.value, self.0)),
                None => macro_call::expressions(call)
                    .iter()
                    .flatten()
                    .for_each(|it| self.visit_expr(it)),
            }
        }
    }
    let (mut looks, names) = (Looks(name, 0), [name.to_owned()]);
    statements.iter().for_each(|it| looks.visit_stmt(it));
    let uses = statements
        .iter()
        .map(|it| variables::mentions(it.to_token_stream(), &names).len());
    looks.1 == uses.sum()
}

/// What a body assigns, which tells whether it acts on an answer.
#[derive(Default)]
pub struct Stores {
    /// The places and the values, as text.
    sides: Vec<String>,
    /// How often it has each word.
    words: HashMap<String, usize>,
}

impl Stores {
    pub fn of(body: &Block) -> Self {
        let mut stores = Self::default();
        stores.visit_block(body);
        syntax::each_word(body.to_token_stream(), &mut |word| {
            *stores.words.entry(word.to_string()).or_default() += 1
        });
        stores
    }

    /// Whether this is the only call of a method, and the body assigns to its receiver or stores an argument, as in
    /// `if status.go(to).is_ok() { status = to }`.
    pub fn acts_on(&self, method: &syn::Ident, receiver: &Expr, arguments: &[&Expr]) -> bool {
        let mut operands = arguments.iter().chain([&receiver]);
        self.words.get(&method.to_string()) == Some(&1)
            && operands.any(|it| self.sides.contains(&side(it)))
    }
}

fn side(value: &Expr) -> String {
    syntax::text(original(syntax::borrowed(value).map_or(value, |it| it.0)))
}

impl Visit<'_> for Stores {
    fn visit_expr_assign(&mut self, it: &syn::ExprAssign) {
        let sides = [&*it.left, &*it.right].into_iter();
        self.sides
            .extend(sides.filter(|it| !matches!(it, Expr::Lit(_))).map(side));
        visit::visit_expr_assign(self, it);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_only_looked_at_if_each_use_is_a_question() {
        for (text, expected) in [
            ("next.is_some() && next != Some(A)", true),
            ("next.map_or(false, |it| it.is_last())", true),
            ("next.is_some_and(|it| it.persist())", false),
            ("if next.is_some() { store(next) }", false),
            ("if next.is_some() { send!(next) }", false),
            ("next.is_some() && run(format!(\"{next:?}\"))", false),
            ("matches!(next, Some(_)) && other.next.store()", true),
        ] {
            let body: Block = syn::parse_str(&format!("{{ {text} }}")).unwrap();
            assert_eq!(only_look_at(&body.stmts, "next"), expected, "{text}");
        }
    }
}
