//! How a body makes its result from a variable that it has been given.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::syntax;

/// The members that a body's tuples and structs give a variable as it is: `1` for the `self` of `(other, self)`.
pub fn carriers(body: &Block, variable: &str) -> Vec<String> {
    let mut found = Vec::new();
    each_expression(body, &mut |expr| match expr {
        Expr::Tuple(it) => {
            let at = it
                .elems
                .iter()
                .position(|it| syntax::is_variable(it, variable));
            found.extend(at.map(|at| at.to_string()));
        }
        Expr::Struct(it) => {
            let fields = it
                .fields
                .iter()
                .filter(|it| syntax::is_variable(&it.expr, variable));
            found.extend(fields.map(|it| syntax::text(&it.member)));
        }
        _ => {}
    });
    found
}

/// Whether a body makes a value of one of these types, and does no more with a variable than take it apart.
pub fn rebuilds(body: &Block, variable: &str, types: &[String]) -> bool {
    let is_it = |expr: &Expr| syntax::is_variable(expr, variable);
    let is_type =
        |path: &syn::Path| path.is_ident("Self") || types.contains(&syntax::last_name(path));
    let (mut builds, mut other_uses) = (false, 0);
    syntax::each_word(body.to_token_stream(), &mut |word| {
        other_uses += i32::from(word == variable)
    });
    each_expression(body, &mut |expr| match expr {
        Expr::Struct(it) => {
            builds |= is_type(&it.path);
            other_uses -= i32::from(it.rest.as_deref().is_some_and(is_it));
        }
        Expr::Call(it) => builds |= matches!(&*it.func, Expr::Path(it) if is_type(&it.path)),
        Expr::Field(it) => other_uses -= i32::from(is_it(&it.base)),
        _ => {}
    });
    builds && other_uses == 0
}

/// Visits the expressions of a body, but not a tuple that a `match` looks at, nor those of its items.
fn each_expression(body: &Block, visit: &mut dyn FnMut(&Expr)) {
    struct Each<'v>(&'v mut dyn FnMut(&Expr));
    impl Visit<'_> for Each<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0(expr);
            match expr {
                Expr::Match(it) if let Expr::Tuple(tested) = &*it.expr => {
                    tested.elems.iter().for_each(|it| self.visit_expr(it));
                    it.arms.iter().for_each(|it| self.visit_arm(it));
                }
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    Each(visit).visit_block(body);
}
