//! Writes of the state that a step makes through functions which are not the machine's.

use std::ops::Range;

use proc_macro2::Span;
use syn::Expr;
use syn::visit::{self, Visit};

use super::{Machine, Sight};
use crate::edit::{Layer, Plan, Purpose};
use crate::syntax::{self, RUNTIME};

impl Machine {
    /// Puts a probe after each assignment to a field that has the state's name, in a function that is no step.
    pub(crate) fn plan_writes_elsewhere(
        &self,
        function: super::Function,
        locate: &dyn Fn(Span) -> String,
        plan: &mut Plan,
    ) {
        struct Search<'a>(&'a Machine, Vec<(Span, Range<usize>)>);
        impl Visit<'_> for Search<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                if let Expr::Assign(it) = expr
                    && let Expr::Field(field) = &*it.left
                    && self.0.fields().any(|name| syntax::text(&field.member) == name)
                {
                    self.1.push((syntax::first(expr), syntax::range(expr)));
                }
                visit::visit_expr(self, expr);
            }

            fn visit_item(&mut self, _: &syn::Item) {}
            fn visit_expr_const(&mut self, _: &syn::ExprConst) {}
        }
        let mut search = Search(self, Vec::new());
        search.visit_block(function.body);
        let probes = if function.signature.constness.is_some() { "constant" } else { "machine" };
        for (at, range) in search.1 {
            let group = plan.group(Purpose::Optional, at.start().line);
            let after = format!(", &{})", self.place(Sight::MaybeWrite, &locate(at)));
            plan.wrap(group, Layer::Write, range, format!("{RUNTIME}::{probes}::looked("), after);
        }
    }
}
