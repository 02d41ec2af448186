//! Sends each expression to the planner of its kind.

use statecov_analysis::syntax;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr};

use super::logic;
use super::walker::{Time, Walker};

impl Walker<'_> {
    /// Walks the operands of an expression whose operators may not be what they seem.
    pub(super) fn operands(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(it) => [&it.left, &it.right]
                .into_iter()
                .for_each(|side| self.operands(side)),
            _ => self.visit_expr(expr),
        }
    }

    /// Walks an expression whose attributes have been dealt with.
    pub(super) fn expression(&mut self, expr: &Expr) {
        let fresh = self.fresh.take();
        match expr {
            Expr::Closure(it) => self.closure(it),
            Expr::Async(it) => self.async_block(it),
            Expr::Const(it) => self.at_compile_time(|walker| walker.visit_block(&it.block)),
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            _ if self.time == Time::Never => visit::visit_expr(self, expr),
            Expr::If(_) | Expr::While(_) | Expr::Match(_) | Expr::Binary(_) | Expr::Macro(_)
                if self.cells.need_home =>
            {
                self.fresh = fresh;
                self.in_own_block(expr, Self::expression)
            }
            Expr::Binary(_) if self.is_loose(expr) => self.operands(expr),
            Expr::Block(it) => self.statements(&it.block, fresh),
            Expr::Unsafe(it) => self.statements(&it.block, fresh),
            Expr::If(it) => self.if_expression(it, expr, fresh),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => _ = self.for_loop(it, None),
            Expr::Match(it) => self.match_expression(it),
            Expr::Try(it) => self.try_expression(&it.expr, it.question_token.span),
            Expr::Binary(_) if logic::is_decision(expr) => self.value_decision(expr),
            Expr::Binary(it) if self.operator(it).is_some() => self.value_comparison(it, expr),
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for Walker<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.fresh = None;
        self.in_region_if(syntax::own_attributes(expr), |walker| {
            walker.expression(expr)
        });
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        self.in_region_if(&field.attrs, |walker| walker.visit_expr(&field.expr));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        match self.time {
            Time::Never => visit::visit_block(self, block),
            _ => self.statements(block, None),
        }
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.item(item);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }

    // Expressions in these are constants.
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_path(&mut self, _: &syn::Path) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
    fn visit_attribute(&mut self, _: &Attribute) {}
    fn visit_pat(&mut self, pattern: &syn::Pat) {
        use syn::Pat;
        if !matches!(
            pattern,
            Pat::Const(_) | Pat::Lit(_) | Pat::Macro(_) | Pat::Range(_)
        ) {
            visit::visit_pat(self, pattern);
        }
    }
}
