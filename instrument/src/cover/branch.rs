//! The places where control goes one of several ways.

use std::ops::Range;

use proc_macro2::Span;
use syn::visit::Visit;
use syn::{Block, Expr};

use super::call::Counter;
use super::decision::{Cell, Form, Probed};
use super::walker::{Walker, ends};
use crate::edit::{GroupId, Layer, Purpose};
use crate::map::{
    Branch, BranchKind, Condition, DecisionId, Logic, Slot, StatementKind, Way, WayCount,
};
use statecov_analysis::cfg::is_test_code;
use statecov_analysis::effects::{is_endless, is_unreachable, is_unreachable_block, may_break};
use statecov_analysis::syntax;

/// Marks a guard's cell while its `let` may fail, since nothing runs at the failure itself.
const PENDING: u64 = 1 << 63;

fn braces(block: &Block) -> (Span, Span) {
    (
        block.brace_token.span.open(),
        block.brace_token.span.close(),
    )
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(it) => has_let(&it.left) || has_let(&it.right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// Where a way leads, and whether that is only `unreachable!()`.
type Target = ((Span, Span), bool);

impl Walker<'_> {
    fn branch(&mut self, kind: BranchKind, at: (Span, Span), ways: [(Target, WayCount); 2]) {
        let ways = ways.map(|((ends, unreachable), count)| Way {
            site: self.site(ends),
            count,
            unreachable,
        });
        self.map.branches.push(Branch {
            site: self.site(at),
            kind,
            ways: ways.into(),
        });
    }

    fn decided_branch(
        &mut self,
        kind: BranchKind,
        at: (Span, Span),
        id: DecisionId,
        [yes, no]: [Target; 2],
    ) {
        self.branch(
            kind,
            at,
            [
                (yes, WayCount::Outcome(id, true)),
                (no, WayCount::Outcome(id, false)),
            ],
        );
    }

    /// Does at the head of a block what the decision needs there, and gives a counter for the block.
    fn outcome(
        &mut self,
        probed: &Probed,
        outcome: bool,
        head: Range<usize>,
        at: Span,
    ) -> Option<Slot> {
        match probed.form {
            Form::Lone => Some(self.counter(head, at)),
            Form::Counted {
                when_false,
                when_true,
            } => {
                if outcome {
                    when_true
                } else {
                    when_false
                }
            }
            Form::InCell(cell) => {
                let commit = self.commit(cell, outcome);
                self.plan.wrap(probed.group, Layer::Block, head, commit, "");
                None
            }
        }
    }

    /// The statement that counts a false outcome in a block that the source lacks.
    fn missing_else(&mut self, probed: &Probed) -> (String, Option<Slot>) {
        match probed.form {
            Form::Lone => {
                let slot = self.slots(probed.group, 1);
                (self.call(Counter::Hit, slot) + ";", Some(slot))
            }
            Form::InCell(cell) => (self.commit(cell, false), None),
            Form::Counted { .. } => (String::new(), None),
        }
    }

    fn finish(&mut self, probed: &Probed, when_false: Option<Slot>, when_true: Option<Slot>) {
        if let (Form::Lone, Some(when_false), Some(when_true)) =
            (&probed.form, when_false, when_true)
        {
            self.counted_by(probed.id, when_false, when_true);
        }
    }

    pub(super) fn if_expression(&mut self, it: &syn::ExprIf, whole: &Expr, fresh: Option<Slot>) {
        let at = ends(&it.cond);
        if let Some(slot) = fresh.filter(|_| at.0.start().line != self.line) {
            self.note(StatementKind::Condition, at, slot);
        }
        let Some(probed) = self.decision(&it.cond) else {
            self.statements(&it.then_branch, None);
            return it
                .else_branch
                .iter()
                .for_each(|(_, other)| self.else_branch(other, None));
        };
        if let Form::InCell(cell) = probed.form {
            self.plan.wrap(
                probed.group,
                Layer::Expression,
                syntax::range(whole),
                format!("{{ {}", self.start(cell)),
                "}",
            );
        }
        let then = braces(&it.then_branch);
        let when_true = self.outcome(
            &probed,
            true,
            syntax::interior(&it.then_branch, &[]),
            then.0,
        );
        self.statements(&it.then_branch, when_true);
        let (otherwise, when_false) = match it.else_branch.as_ref().map(|(_, other)| &**other) {
            Some(other) => {
                let (head, [open, ..]) = syntax::head(other);
                if !open.is_empty() {
                    let group = self.group(Purpose::Foundation, at.0);
                    self.plan.wrap(group, Layer::Body, head.clone(), "{", "}");
                }
                let when_false = self.outcome(&probed, false, head, syntax::first(other));
                self.else_branch(other, when_false);
                ((ends(other), is_unreachable(other)), when_false)
            }
            None => {
                let (count, when_false) = self.missing_else(&probed);
                if !count.is_empty() {
                    self.plan.wrap(
                        probed.group,
                        Layer::Expression,
                        syntax::between(then),
                        "",
                        format!("else {{ {count} }}"),
                    );
                }
                ((at, false), when_false)
            }
        };
        self.finish(&probed, when_false, when_true);
        self.decided_branch(
            BranchKind::If,
            at,
            probed.id,
            [(then, is_unreachable_block(&it.then_branch)), otherwise],
        );
    }

    /// Notes that `unreachable!()` follows a statement which has been walked, so that no test can run past its end.
    pub(super) fn ends_in_unreachable(&mut self, statement: &Expr) {
        let tested = match statement {
            Expr::If(it) => match &it.else_branch {
                Some((_, otherwise)) => return self.ends_in_unreachable(otherwise),
                None => &it.cond,
            },
            Expr::While(it) => &it.cond,
            Expr::ForLoop(it) => &it.expr,
            _ => return,
        };
        let span = self.site(ends(tested)).span;
        if let Some(branch) = self
            .map
            .branches
            .iter_mut()
            .rfind(|it| it.site.span == span)
        {
            branch.ways[1].unreachable = true;
        }
    }

    fn else_branch(&mut self, other: &Expr, fresh: Option<Slot>) {
        self.fresh = fresh;
        self.expression(other);
    }

    pub(super) fn while_loop(&mut self, it: &syn::ExprWhile) {
        let Some(probed) = self.decision(&it.cond) else {
            return self.statements(&it.body, None);
        };
        let (at, body) = (ends(&it.cond), braces(&it.body));
        let when_true = self.outcome(&probed, true, syntax::interior(&it.body, &it.attrs), body.0);
        let (count, when_false) = self.missing_else(&probed);
        if !count.is_empty() {
            // This is what the compiler makes of `while`, so temporaries end where they did.
            let start = if let Form::InCell(cell) = probed.form {
                self.start(cell)
            } else {
                String::new()
            };
            self.plan.replace(
                probed.group,
                it.while_token.span.byte_range(),
                format!("loop {{ {start} if"),
            );
            self.plan.wrap(
                probed.group,
                Layer::Expression,
                syntax::between(body),
                "",
                format!("else {{ {count} break; }} }}"),
            );
        }
        self.statements(&it.body, when_true);
        self.finish(&probed, when_false, when_true);
        self.decided_branch(
            BranchKind::While,
            at,
            probed.id,
            [(body, is_unreachable_block(&it.body)), (at, false)],
        );
    }

    /// Walks a `for`, which may be a whole `statement`. Gives a counter for what follows, if it has one.
    pub(super) fn for_loop(
        &mut self,
        it: &syn::ExprForLoop,
        statement: Option<Range<usize>>,
    ) -> Option<Slot> {
        let (at, body) = (ends(&it.expr), braces(&it.body));
        let group = self.group(Purpose::Expression("a loop"), at.0);
        let exhausted = self.slots(group, 1);
        let statement = statement.filter(|_| self.definition.is_none() && !may_break(&it.body));
        if let Some(range) = statement.clone() {
            let count = self.call(Counter::Hit, exhausted) + ";";
            self.plan.wrap(group, Layer::Statement, range, "", count);
        } else {
            let after = format!(", {})", self.number(exhausted));
            self.plan.wrap(
                group,
                Layer::Expression,
                syntax::range(&it.expr),
                format!("{runtime}::each(", runtime = self.runtime()),
                after,
            );
        }
        self.visit_expr(&it.expr);
        self.bind(
            &it.pat,
            Some(&it.expr)
                .filter(|items| matches!(&***items, Expr::Range(_)))
                .map(|range| &**range),
        );
        let entered = self.counter(syntax::interior(&it.body, &it.attrs), body.0);
        self.statements(&it.body, Some(entered));
        let into_body = (
            (body, is_unreachable_block(&it.body)),
            WayCount::Slot(entered),
        );
        self.branch(
            BranchKind::For,
            at,
            [
                into_body,
                ((at, is_endless(&it.expr)), WayCount::Slot(exhausted)),
            ],
        );
        statement.map(|_| exhausted)
    }

    /// Walks `value?` or `try!(value)`. The branch is shown at `mark`.
    pub(super) fn try_expression(&mut self, value: &Expr, mark: proc_macro2::Span) {
        let at = (mark, mark);
        let group = self.group(Purpose::Expression("a `?`"), at.0);
        let slot = self.slots(group, 2);
        let after = format!(", {})", self.number(slot));
        self.plan.wrap(
            group,
            Layer::Expression,
            syntax::range(value),
            format!("{runtime}::tried(", runtime = self.runtime()),
            after,
        );
        self.visit_expr(value);
        self.branch(
            BranchKind::Try,
            at,
            [slot, slot.plus(1)].map(|slot| ((at, false), WayCount::Slot(slot))),
        );
    }

    /// Walks a `let ... else`, and gives a counter for what follows, if it has one.
    pub(super) fn let_else(
        &mut self,
        local: &syn::Local,
        value: &Expr,
        otherwise: &Expr,
        statement: &syntax::Statement,
        conditions: &str,
    ) -> Option<Slot> {
        let at = (local.let_token.span, syntax::last(value));
        let text = format!(
            "let {} = {}",
            statecov_analysis::lex::one_line(
                &self.source[syntax::between(syntax::ends_of(&local.pat))]
            ),
            self.text(value)
        );
        let id = self.add_decision(
            at,
            vec![Condition {
                span: at.into(),
                text,
                constant: false,
                value: None,
            }],
            Logic::Condition(0),
        );
        let group = self.group(Purpose::Expression("a decision"), at.0);
        let (form, start, success, when_true) = if self.needs_moment(value) {
            let cell = self.cell(id, group, true, 1);
            (
                Form::InCell(cell),
                format!("{conditions}{{ {} }}", self.start(cell)),
                self.commit(cell, true),
                None,
            )
        } else {
            let slot = self.slots(group, 1);
            (
                Form::Lone,
                String::new(),
                self.call(Counter::Hit, slot) + ";",
                Some(slot),
            )
        };
        self.plan.wrap(
            group,
            Layer::Statement,
            statement.range.clone(),
            start,
            format!("{conditions}{success}"),
        );
        self.visit_expr(value);
        self.cells.vectors.now -= usize::from(when_true.is_none());
        let probed = Probed { id, group, form };
        let when_false = self.outcome(
            &probed,
            false,
            syntax::head(otherwise).0,
            syntax::first(otherwise),
        );
        self.else_branch(otherwise, when_false);
        self.finish(&probed, when_false, when_true);
        self.decided_branch(
            BranchKind::LetElse,
            at,
            id,
            [(at, false), (ends(otherwise), is_unreachable(otherwise))],
        );
        when_true
    }

    pub(super) fn match_expression(&mut self, it: &syn::ExprMatch) {
        self.visit_expr(&it.expr);
        let mut ways = Vec::new();
        let include_tests = self.options.include_tests;
        for arm in it
            .arms
            .iter()
            .filter(|arm| include_tests || !is_test_code(&arm.attrs))
        {
            ways.push(self.in_region_if(&arm.attrs, |walker| walker.arm(arm)));
        }
        if ways.len() > 1 {
            self.map.branches.push(Branch {
                site: self.site(ends(&it.expr)),
                kind: BranchKind::Match,
                ways,
            });
        }
    }

    fn arm(&mut self, arm: &syn::Arm) -> Way {
        let (pattern, guard) = syntax::arm_parts(arm);
        let (at, body) = (syntax::ends_of(pattern), ends(&arm.body));
        self.bind(pattern, None);
        let (head, [open, inner, close]) = syntax::head(&arm.body);
        let group = self.group(Purpose::Foundation, at.0);
        let marker = if arm.attrs.is_empty() {
            String::new()
        } else {
            self.take_marker(group)
        };
        self.plan.wrap(
            group,
            Layer::Body,
            head.clone(),
            open.to_owned() + &marker,
            "",
        );
        self.plan
            .wrap(group, Layer::Statement, head.clone(), inner, close);
        let slot = self.counter(head, at.0);
        let unreachable = is_unreachable(&arm.body);
        self.note(
            if unreachable {
                StatementKind::Unreachable
            } else {
                StatementKind::Arm
            },
            (at.0, body.1),
            slot,
        );
        if let Some(guard) = guard
            && let Some(id) = self.guard(guard, Some((arm, slot)))
        {
            self.decided_branch(
                BranchKind::Guard,
                ends(guard),
                id,
                [(body, unreachable), (ends(guard), false)],
            );
        }
        self.value(&arm.body, body, slot);
        Way {
            site: self.site(at),
            count: WayCount::Slot(slot),
            unreachable,
        }
    }

    /// Probes the guard of an arm that only a macro puts into a `match`.
    pub(super) fn guard_in_macro(&mut self, guard: &Expr) {
        if let Some(id) = self.guard(guard, None) {
            self.decided_branch(
                BranchKind::Guard,
                ends(guard),
                id,
                [(ends(guard), false); 2],
            );
        }
    }

    /// Probes a guard. One in `matches!` has no arm, and so no counter after it.
    pub(super) fn guard(
        &mut self,
        guard: &Expr,
        arm: Option<(&syn::Arm, Slot)>,
    ) -> Option<DecisionId> {
        let Probed { id, group, form } = self.decision(guard)?;
        match (form, arm) {
            (Form::Counted { .. }, _) => {}
            (Form::InCell(cell), Some((arm, _))) if has_let(guard) => {
                self.let_guard(group, cell, guard, arm)
            }
            (Form::InCell(cell), _) => self.commit_whole(group, cell, guard),
            (Form::Lone, Some((arm, _))) if has_let(guard) => {
                // Decisions in the scrutinee have their cells already, so this takes one that none has.
                let depth = std::mem::replace(&mut self.cells.vectors.now, self.cells.vectors.most);
                let cell = self.cell(id, group, false, 1);
                self.cells.vectors.now = depth;
                self.let_guard(group, cell, guard, arm);
            }
            (Form::Lone, Some((_, when_true))) => {
                let when_false = self.slots(group, 1);
                let after = format!(") || {})", self.call(Counter::No, when_false));
                self.plan
                    .wrap(group, Layer::Statement, syntax::range(guard), "((", after);
                self.counted_by(id, when_false, when_true);
            }
            (Form::Lone, None) => {
                let slot = self.slots(group, 2);
                let (before, after) = self.either_around(&format!("{}::NOW", self.runtime()), slot);
                self.plan
                    .wrap(group, Layer::Statement, syntax::range(guard), before, after);
                self.counted_by(id, slot, slot.plus(1));
            }
        }
        Some(id)
    }

    /// A failed `let` guard falls through, so an extra arm that never matches counts the failure.
    fn let_guard(&mut self, group: GroupId, cell: Cell, guard: &Expr, arm: &syn::Arm) {
        let vector = cell.vector();
        let settle = format!("{vector} ^= {PENDING};");
        let failed = format!(
            "if {vector} >= {PENDING} {{ {settle} {} }}",
            self.commit(cell, false)
        );
        let before = format!("{{ {failed} {} {settle} true }} &&", self.start(cell));
        let after = format!("&& {{ {settle} {} true }}", self.commit(cell, true));
        self.plan
            .wrap(group, Layer::Statement, syntax::range(guard), before, after);
        let (end, comma) = arm
            .comma
            .map_or((syntax::last(&arm.body), ","), |comma| (comma.span, ""));
        let extra = format!("{comma} _ if {{ {failed} false }} => loop {{}},");
        self.plan.wrap(
            group,
            Layer::Statement,
            syntax::between((syntax::first(guard), end)),
            "",
            extra,
        );
    }
}
