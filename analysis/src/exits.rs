//! Where control leaves a body before its end.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr, Stmt};

use crate::{macro_call, syntax};

/// The ways out of a body, besides its end.
#[derive(Default)]
pub struct Exits<'a> {
    /// Each `return`.
    pub returns: Vec<Range<usize>>,
    /// The values of those that have one.
    values: Vec<&'a Expr>,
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

    /// The expressions whose value a body returns: that of each `return`, and its last one unless that is [hidden](has_hidden_tail).
    pub fn results(body: &'a Block) -> Vec<&'a Expr> {
        let mut results = Self::of(body).values;
        results.extend(tail(body).filter(|_| !has_hidden_tail(body)));
        results.retain(|it| !ways(it).is_empty());
        results
    }

    /// Whether control may leave these statements after a byte, other than at their end.
    pub fn leave_after(statements: &[Stmt], byte: usize) -> bool {
        struct Search {
            byte: usize,
            loops: usize,
            is_found: bool,
        }
        impl Visit<'_> for Search {
            fn visit_expr(&mut self, expr: &Expr) {
                let leaves = match expr {
                    Expr::Closure(_) | Expr::Async(_) => return,
                    Expr::Return(_) | Expr::Try(_) => true,
                    Expr::Break(syn::ExprBreak { label, .. })
                    | Expr::Continue(syn::ExprContinue { label, .. }) => {
                        label.is_some() || self.loops == 0
                    }
                    _ => false,
                };
                self.is_found |= leaves && syntax::range(expr).end > self.byte;
                let outer = self.loops;
                self.loops += usize::from(matches!(
                    expr,
                    Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)
                ));
                visit::visit_expr(self, expr);
                self.loops = outer;
            }

            fn visit_macro(&mut self, call: &syn::Macro) {
                let bytes = call.delimiter.span().join().byte_range();
                let is_unknown = !macro_call::is_standard(call) && !macro_call::only_shows(call);
                let jumps = syntax::has_word(&call.tokens, &["return", "break", "continue"]);
                self.is_found |=
                    (bytes.start > self.byte && is_unknown) || (bytes.end > self.byte && jumps);
            }

            fn visit_item(&mut self, _: &syn::Item) {}
        }
        let mut search = Search {
            byte,
            loops: 0,
            is_found: false,
        };
        statements.iter().for_each(|it| search.visit_stmt(it));
        search.is_found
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
            Expr::Return(it) => {
                self.returns.push(it.return_token.span.byte_range());
                self.values.extend(it.expr.as_deref());
            }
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

fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(it, None) => Some(it),
        _ => None,
    }
}

/// Whether a block's value is that of a macro in braces, or depends on a `cfg`.
pub fn has_hidden_tail(block: &Block) -> bool {
    match block.stmts.last() {
        Some(Stmt::Macro(it)) => it.semi_token.is_none() && !macro_call::diverges(&it.mac),
        Some(Stmt::Expr(it, None)) => !syntax::conditions(syntax::attributes(it)).is_empty(),
        _ => false,
    }
}

/// The expressions that may give another its value, through blocks, `if` and `match`. One that never ends gives none.
pub fn ways(value: &Expr) -> Vec<&Expr> {
    let of_block = |block| tail(block).map(ways).unwrap_or_default();
    match value {
        Expr::Block(it) if it.label.is_none() => of_block(&it.block),
        Expr::Unsafe(it) => of_block(&it.block),
        Expr::Match(it) => it.arms.iter().flat_map(|it| ways(&it.body)).collect(),
        Expr::If(it) => {
            let others = it.else_branch.iter().flat_map(|(_, it)| ways(it));
            of_block(&it.then_branch)
                .into_iter()
                .chain(others)
                .collect()
        }
        Expr::Macro(it) if macro_call::diverges(&it.mac) => Vec::new(),
        Expr::Loop(it) if !syntax::has_word(&it.body, &["break"]) => Vec::new(),
        Expr::Return(_) => Vec::new(),
        _ => vec![value],
    }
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
