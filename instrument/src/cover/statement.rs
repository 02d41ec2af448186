//! Statements, and which of them can share a counter.

use std::ops::Range;

use proc_macro2::Span;
use statecov_analysis::effects::{
    has_const_loop, is_quiet, is_unreachable, is_unreachable_statement,
};
use syn::visit::Visit;
use syn::{Expr, Stmt};

use super::call::Counter;
use super::walker::Walker;
use crate::edit::{Layer, Purpose};
use crate::map::{Slot, Statement, StatementKind};
use statecov_analysis::cfg::is_test_code;
use statecov_analysis::syntax;

impl Walker<'_> {
    /// Puts a new counter first in a range that can take statements.
    pub(super) fn counter(&mut self, range: Range<usize>, at: Span) -> Slot {
        let group = self.group(Purpose::Statement, at);
        let slot = self.slots(group, 1);
        let probe = self.call(Counter::Hit, slot) + ";";
        self.plan.wrap(group, Layer::Block, range, probe, "");
        slot
    }

    pub(super) fn note(&mut self, kind: StatementKind, ends: (Span, Span), slot: Slot) {
        self.line = ends.0.start().line;
        self.map.statements.push(Statement {
            site: self.site(ends),
            kind,
            slot,
        });
    }

    /// Walks the body of an arm or a closure, which a counter has just counted.
    pub(super) fn value(&mut self, body: &Expr, ends: (Span, Span), slot: Slot) {
        if !matches!(body, Expr::Block(_)) {
            self.note(
                if is_unreachable(body) {
                    StatementKind::Unreachable
                } else {
                    StatementKind::Statement
                },
                ends,
                slot,
            );
        }
        self.fresh = Some(slot);
        self.expression(body);
    }

    /// Walks a block. `fresh` is a counter that has run as often as the block starts, in the same states.
    pub(super) fn statements(&mut self, block: &syn::Block, fresh: Option<Slot>) {
        self.statement_list(&block.stmts, syntax::interior(block, &[]), fresh);
    }

    /// The same for the statements in a range.
    pub(super) fn statement_list(
        &mut self,
        statements: &[Stmt],
        range: Range<usize>,
        mut fresh: Option<Slot>,
    ) {
        if self.cells.need_home
            && let Some(first) = statements.first()
        {
            let group = self.group(Purpose::Foundation, syntax::ends_of(first).0);
            let loops = statements.iter().any(has_const_loop);
            let declarations = self.with_cells(self.cells.is_async, loops, |walker| {
                walker.statement_list(statements, range.clone(), fresh)
            });
            self.plan.wrap(group, Layer::Body, range, declarations, "");
            return;
        }
        for statement in statements {
            let Some(parts) = syntax::statement(statement) else {
                self.visit_stmt(statement);
                continue;
            };
            if self.definition.is_some() {
                // A statement may be repeated, or follow what a variable stands for.
                fresh = None;
                if matches!(statement, Stmt::Expr(it, _) if syntax::variable_name(it).is_some()) {
                    continue;
                }
            }
            let conditions = syntax::conditions(parts.attributes);
            if conditions.is_empty() {
                fresh = self.statement(statement, &parts, "", fresh);
            } else if self.options.include_tests || !is_test_code(parts.attributes) {
                self.in_region(&conditions, |walker| {
                    let group = walker.group(Purpose::Foundation, parts.ends.0);
                    let marker = walker.take_marker(group);
                    if !marker.is_empty() {
                        walker.plan.wrap(
                            group,
                            Layer::Statement,
                            parts.range.clone(),
                            conditions.clone() + &marker,
                            "",
                        );
                    }
                    walker.statement(statement, &parts, &conditions, fresh.take());
                });
            } else {
                fresh = None;
            }
        }
        if let [.., Stmt::Expr(before, _), last] = statements
            && is_unreachable_statement(last)
            && syntax::statement(last).is_some_and(|it| it.attributes.is_empty())
        {
            self.ends_in_unreachable(before);
        }
    }

    /// Walks a statement, and gives the counter that the next one can share.
    fn statement(
        &mut self,
        statement: &Stmt,
        parts: &syntax::Statement,
        conditions: &str,
        fresh: Option<Slot>,
    ) -> Option<Slot> {
        let slot = fresh.unwrap_or_else(|| {
            let group = self.group(Purpose::Statement, parts.ends.0);
            let slot = self.slots(group, 1);
            let probe = format!("{conditions}{};", self.call(Counter::Hit, slot));
            self.plan
                .wrap(group, Layer::Statement, parts.range.clone(), probe, "");
            slot
        });
        let kind = if is_unreachable_statement(statement) {
            StatementKind::Unreachable
        } else {
            StatementKind::Statement
        };
        self.note(kind, parts.ends, slot);
        match statement {
            Stmt::Local(local) => {
                let value = local.init.as_ref().map(|init| &*init.expr);
                let next = match &local.init {
                    Some(syn::LocalInit {
                        expr,
                        diverge: Some((_, otherwise)),
                        ..
                    }) => self.let_else(local, expr, otherwise, parts, conditions),
                    // A `let` may give a machine's local its first state.
                    _ => {
                        value.inspect(|value| self.visit_expr(value));
                        Some(slot).filter(|_| !self.options.stateful && is_quiet(local))
                    }
                };
                self.bind(&local.pat, value);
                next
            }
            Stmt::Expr(Expr::ForLoop(it), _) if conditions.is_empty() => {
                self.for_loop(it, Some(parts.range.clone()))
            }
            Stmt::Expr(expr, _) => {
                self.fresh = Some(slot);
                self.expression(expr);
                None
            }
            Stmt::Macro(it) => {
                self.macro_call(&it.mac);
                None
            }
            Stmt::Item(_) => None,
        }
    }
}
