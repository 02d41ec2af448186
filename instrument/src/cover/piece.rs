//! One piece of code in a macro. It may be put anywhere: in a constant, a closure or another function.

use std::ops::Range;

use statecov_analysis::effects::{has_const_loop, is_unreachable};
use statecov_analysis::macros::{Code, anchor, has_code, is_block_like};
use statecov_analysis::syntax;
use syn::visit::Visit;
use syn::{Expr, Stmt};

use super::call::Counter;
use super::walker::{Cells, Time, Walker, ends};
use crate::edit::{GroupId, Layer, Purpose};
use crate::map::{GapKind, Slot, StatementKind, Way, WayCount};

impl Walker<'_> {
    /// `gap` tells where code is that cannot be read.
    pub(super) fn piece(&mut self, code: &Code, gap: GapKind) {
        self.as_piece(code, |walker| match code {
            Code::Item(item) => walker.at_compile_time(|walker| walker.item(item)),
            Code::Constant(value) => walker.at_compile_time(|walker| walker.visit_expr(value)),
            Code::Unread(_) => {
                // No marker can go here, so it counts wherever the code around it does.
                walker.gap(code.ends(), gap);
                let slot = walker.uncounted(1);
                walker.note(StatementKind::Statement, code.ends(), slot);
            }
            _ => walker.if_kept(|walker| walker.running(code)),
        });
    }

    /// Walks the body of an arm that a macro may choose, and gives the way into it.
    pub(super) fn arm_piece(&mut self, code: &Code, body: &Expr) -> Option<Way> {
        self.as_piece(code, |walker| {
            walker.if_kept(|walker| {
                // A block's first statement may be left out by `cfg`, so its counter cannot stand for the arm.
                let own = match (code, body) {
                    (Code::Way(_), _) => None,
                    (_, Expr::Block(syn::ExprBlock { block, .. }))
                    | (_, Expr::Unsafe(syn::ExprUnsafe { block, .. })) => {
                        Some(walker.counter(syntax::interior(block, &[]), syntax::first(body)))
                    }
                    _ => None,
                };
                let first = walker.map.statements.len();
                walker.running(code);
                Some(Way {
                    site: walker.site(ends(body)),
                    count: WayCount::Slot(own.or_else(|| walker.first_counter(first, code))?),
                    unreachable: is_unreachable(body),
                })
            })
        })
    }

    /// The counter of a value that has just been walked, whose statements start at this one.
    fn first_counter(&self, first: usize, code: &Code) -> Option<Slot> {
        let statement = self.map.statements.get(first)?;
        let is_whole = statement.site.span == code.ends().into();
        (is_whole || matches!(code, Code::Way(_))).then_some(statement.slot)
    }

    /// Walks code that the macro may leave out, and then so does its marker.
    fn if_kept<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        match self.definition {
            None => self.in_region("", walk),
            Some(_) => walk(self),
        }
    }

    fn as_piece<T>(&mut self, code: &Code, walk: impl FnOnce(&mut Self) -> T) -> T {
        let at = code.ends();
        let wraps = self.plan.wraps.len();
        let cells = Cells {
            need_home: true,
            is_async: self.cells.is_async,
            ..Cells::default()
        };
        let outer_cells = std::mem::replace(&mut self.cells, cells);
        let outer_time = std::mem::replace(&mut self.time, Time::Both);
        let result = walk(self);
        (self.cells, self.time) = (outer_cells, outer_time);
        if self.plan.wraps.len() > wraps {
            let group = self.group(Purpose::Foundation, at.0);
            self.plan
                .wrap(group, Layer::Piece, syntax::between(at), "", "");
        }
        result
    }

    fn running(&mut self, code: &Code) {
        let range = syntax::between(code.ends());
        match code {
            Code::Statements(statements) => self.statement_list(statements, range, None),
            Code::Statement(statement) => {
                let attributes = syntax::statement(statement).map_or(&[][..], |it| it.attributes);
                if self.options.include_tests || !statecov_analysis::cfg::is_test_code(attributes) {
                    self.in_region_if(attributes, |walker| walker.lone_statement(statement, range));
                }
            }
            Code::Value(value) => self.counted(value, None),
            Code::Way(value) => self.way(value),
            Code::Guard(value) => self.in_own_block(value, Self::guard_in_macro),
            Code::Head(Expr::Block(_)) => {}
            Code::Head(value) => self.visit_expr(value),
            _ => {}
        }
    }

    /// Walks a statement before which no other can be put.
    fn lone_statement(&mut self, statement: &Stmt, range: Range<usize>) {
        match statement {
            Stmt::Local(syn::Local {
                init: Some(init), ..
            }) if init.diverge.is_none() => self.counted(&init.expr, None),
            Stmt::Local(_) => self.statement_list(std::slice::from_ref(statement), range, None),
            Stmt::Expr(value, semicolon) => self.counted(value, Some(semicolon.is_some())),
            Stmt::Macro(it) => {
                let call = Expr::Macro(syn::ExprMacro {
                    attrs: Vec::new(),
                    mac: it.mac.clone(),
                });
                self.counted(&call, Some(it.semi_token.is_some()));
            }
            Stmt::Item(item) => self.item(item),
        }
    }

    /// Counts an expression from within. If it is a statement, `semicolon` says whether it has one.
    fn counted(&mut self, value: &Expr, semicolon: Option<bool>) {
        if matches!(value, Expr::Block(it) if !has_code(&it.block)) {
            return;
        }
        if let Some(anchor) =
            anchor(value).filter(|it| !is_unreachable(it) && self.can_enclose(it, value))
        {
            let group = self.group(Purpose::Statement, syntax::first(value));
            let slot = self.slots(group, 1);
            let count = self.call(Counter::Hit, slot) + ";";
            self.note(StatementKind::Statement, ends(value), slot);
            let semicolon = semicolon.filter(|_| std::ptr::eq(anchor, value));
            self.enclose(group, Layer::Counted, anchor, &count, semicolon);
        }
        self.visit_expr(value);
    }

    /// Counts a value that computes nothing. A block keeps its braces, which the macro may look for.
    fn way(&mut self, value: &Expr) {
        let group = self.group(Purpose::Statement, syntax::first(value));
        self.plan.groups[group.0].is_tentative = true;
        let slot = self.slots(group, 1);
        let count = self.call(Counter::Hit, slot) + ";";
        if let Expr::Block(it) = value {
            let first = it.block.stmts.first().map_or(ends(value), syntax::ends_of);
            self.note(StatementKind::Statement, first, slot);
            let inside = syntax::interior(&it.block, &[]);
            self.plan.wrap(group, Layer::Block, inside, count, "");
        } else {
            self.note(StatementKind::Statement, ends(value), slot);
            self.enclose(group, Layer::Counted, value, &count, None);
            self.visit_expr(value);
        }
    }

    /// Whether a part of a value is sure to be an expression once a rule's variables are filled in.
    fn can_enclose(&self, part: &Expr, value: &Expr) -> bool {
        std::ptr::eq(part, value) || !self.is_loose(value)
    }

    /// Walks an expression, and declares around it the cells that it needs.
    pub(super) fn in_own_block(&mut self, expr: &Expr, walk: fn(&mut Self, &Expr)) {
        let group = self.group(Purpose::Foundation, syntax::first(expr));
        let declarations = self.with_cells(self.cells.is_async, has_const_loop(expr), |walker| {
            walk(walker, expr)
        });
        if !declarations.is_empty() {
            self.enclose(
                group,
                Layer::Call,
                expr,
                &declarations,
                is_block_like(expr).then_some(false),
            );
        }
    }

    /// Runs statements before an expression, whose temporaries live as long as they did.
    fn enclose(
        &mut self,
        group: GroupId,
        layer: Layer,
        expr: &Expr,
        statements: &str,
        semicolon: Option<bool>,
    ) {
        // Since edition 2024 a block drops the temporaries of its tail. That of the runtime's macro is older.
        let has_none = is_block_like(expr) && !matches!(expr, Expr::Match(_));
        let range = syntax::range(expr);
        let has_try = self.rewrites_tries && self.source[range.clone()].contains('?');
        if has_try
            && self.edition >= 2024
            && !has_none
            && semicolon.is_none()
            && layer == Layer::Counted
        {
            // A tuple keeps temporaries too, and hides no `?`.
            self.plan.wrap(
                group,
                layer,
                range,
                format!("(({{ {statements} }}, "),
                ").1)",
            );
            return;
        }
        let block = match self.edition < 2024 || has_none || has_try || semicolon == Some(true) {
            true => "{".to_owned(),
            false => format!("{}::block! {{", self.runtime()),
        };
        // Some macros give braces a meaning of their own, but a statement such as `if` must stay one that ends in them.
        let (before, after) = match semicolon == Some(false) && is_block_like(expr) {
            true => (format!("{block} {statements} ("), ")}"),
            false => (format!("({block} {statements} ("), ")})"),
        };
        self.plan.wrap(group, layer, range, before, after);
    }

    /// Leaves the code of the groups from this one on in the totals, without their probes.
    pub(super) fn give_up(&mut self, first: usize, reason: &'static str) {
        for group in &mut self.plan.groups[first..] {
            group.unusable = Some(reason);
        }
    }
}
