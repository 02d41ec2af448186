//! Where control leaves a body before its end.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::{macro_call, syntax};

/// The ways out of a body, besides its end.
#[derive(Default)]
pub struct Exits<'a> {
    /// Each `return`.
    pub returns: Vec<Range<usize>>,
    /// Whether it has a `?`.
    pub tries: bool,
    /// The macros that it calls, which may hold either.
    pub macros: Vec<&'a syn::Macro>,
}

impl<'a> Exits<'a> {
    pub fn of(body: &'a Block) -> Self {
        let mut exits = Self::default();
        exits.visit_block(body);
        exits
    }

    /// Each `continue` of the loop with this body. One with a label is taken for it, too.
    pub fn continues(body: &Block) -> Vec<Range<usize>> {
        struct Continues {
            is_nested: bool,
            found: Vec<Range<usize>>,
        }
        impl Visit<'_> for Continues {
            fn visit_expr(&mut self, expr: &Expr) {
                if matches!(expr, Expr::Continue(it) if it.label.is_some() || !self.is_nested) {
                    self.found.push(syntax::range(expr));
                }
                let outer = self.is_nested;
                self.is_nested |= matches!(expr, Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_));
                visit::visit_expr(self, expr);
                self.is_nested = outer;
            }

            fn visit_macro(&mut self, call: &syn::Macro) {
                macro_call::select_arms(call)
                    .iter()
                    .for_each(|it| self.visit_expr(&it.body));
            }
        }
        let mut search = Continues {
            is_nested: false,
            found: Vec::new(),
        };
        search.visit_block(body);
        search.found
    }
}

impl<'a> Visit<'a> for Exits<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => return,
            Expr::Return(it) => self.returns.push(it.return_token.span.byte_range()),
            Expr::Try(_) => self.tries = true,
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        self.macros.push(call);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Whether the body that evaluates an expression may wait in it.
pub fn awaits(expr: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Await(_) => self.0 = true,
                Expr::Closure(_) | Expr::Async(_) => {}
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0 |= !macro_call::is_standard(call) || macro_call::waits(call);
        }
    }
    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}
