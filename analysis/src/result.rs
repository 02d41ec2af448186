//! What a body makes its result of.

use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::syntax;

/// Each variable that a body's tuples and structs hold as it is, with its member: `1` for the `self` of `(x(), self)`.
pub fn carried(body: &Block) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut add = |member: String, value: &Expr| {
        if let Expr::Path(it) = value {
            found.push((member, syntax::text(it)));
        }
    };
    each_expression(body, &mut |expr| match expr {
        Expr::Tuple(it) => (0_u32..)
            .zip(&it.elems)
            .for_each(|(at, value)| add(at.to_string(), value)),
        Expr::Struct(it) => it
            .fields
            .iter()
            .for_each(|it| add(syntax::text(&it.member), &it.expr)),
        _ => {}
    });
    found
}

/// Whether a body spells out a value of `Self` or of one of these types.
pub fn builds(body: &Block, types: &[String]) -> bool {
    let is_type =
        |path: &syn::Path| path.is_ident("Self") || types.contains(&syntax::last_name(path));
    let mut builds = false;
    each_expression(body, &mut |expr| match expr {
        Expr::Struct(it) => builds |= is_type(&it.path),
        Expr::Call(it) => builds |= matches!(&*it.func, Expr::Path(it) if is_type(&it.path)),
        _ => {}
    });
    builds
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
