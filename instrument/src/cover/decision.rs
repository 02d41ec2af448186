//! The probes of a decision.
//!
//! Only leaves are wrapped where the decision steers control, since the compiler follows `&&` and `||`
//! to see what is initialised. There are three forms, cheapest first:
//!
//! - A lone condition needs no probe of its own: the blocks that it leads to count it.
//! - Where only one way leads to each condition, the deciding one counts the vector.
//! - Otherwise each true condition sets a bit in a cell, which is counted at the end.

use proc_macro2::Span;
use syn::Expr;
use syn::visit::Visit;

use super::call::Counter;
use super::logic::{Exit, Leaf, Shape};
use super::walker::{Walker, ends};
use crate::edit::{GroupId, Layer, Purpose};
use crate::map::{
    Condition, Decision, DecisionId, GapKind, Logic, Slot, StatementKind, Vector, Vectors,
};
use statecov_analysis::syntax;

/// A decision whose leaves have their probes, and what its owner must still do.
pub(super) struct Probed {
    pub id: DecisionId,
    pub group: GroupId,
    pub form: Form,
}

pub(super) enum Form {
    /// The owner must count both outcomes, and then call [`Walker::counted_by`].
    Lone,
    /// Nothing. Each outcome that has a single counter offers it to the code that follows.
    Counted {
        when_false: Option<Slot>,
        when_true: Option<Slot>,
    },
    /// The owner must run [`Walker::start`] before the decision, and [`Walker::commit`] after it.
    InCell(Cell),
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    index: usize,
    slot: Slot,
    moment: bool,
    /// The bit of a last condition that is a `let`, which nothing has set.
    last_let: u64,
}

impl Cell {
    pub fn vector(self) -> String {
        format!("__statecov_v{}", self.index)
    }
}

impl Walker<'_> {
    /// Probes the leaves of a decision. None if nothing in it can be measured.
    pub(super) fn decision(&mut self, expr: &Expr) -> Option<Probed> {
        let shape = if self.is_loose(expr) {
            Shape::lone(expr)
        } else {
            Shape::of(expr)
        };
        if shape.leaves.len() > Decision::MAX_CONDITIONS {
            self.gap(ends(expr), GapKind::TooManyConditions);
            // Its conditions stay in the totals, uncovered.
            for leaf in &shape.leaves {
                let condition = Condition {
                    value: None,
                    span: ends(leaf.expr).into(),
                    text: self.text(leaf.expr),
                    constant: leaf.is_fixed(),
                };
                let id = self.add_decision(ends(leaf.expr), vec![condition], Logic::Condition(0));
                let slot = self.uncounted(2);
                self.counted_by(id, slot, slot.plus(1));
                self.visit_expr(leaf.expr);
            }
            return None;
        }
        if shape.leaves.iter().all(|leaf| leaf.is_fixed()) {
            return None;
        }
        let condition = |leaf: &Leaf| Condition {
            span: ends(leaf.expr).into(),
            text: self.text(leaf.expr),
            constant: leaf.is_fixed() || self.only_binds(leaf.expr),
            value: None,
        };
        let conditions = shape.leaves.iter().map(condition).collect();
        let id = self.add_decision(ends(expr), conditions, shape.logic.clone());
        let group = self.group(Purpose::Expression("a decision"), syntax::first(expr));
        let moment = self.needs_moment(expr);
        let form = match (shape.leaves.as_slice(), shape.exits()) {
            ([_], _) if !moment => Form::Lone,
            (leaves, Some(exits)) if !moment || leaves.len() == 1 => {
                self.count_exits(id, group, leaves, &exits)
            }
            (leaves, _) => {
                let last = leaves.len() - 1;
                let cell = self.cell(id, group, moment, u64::from(leaves[last].is_let()) << last);
                self.set_bits(group, leaves, cell);
                Form::InCell(cell)
            }
        };
        self.line = self.line.max(syntax::first(expr).start().line);
        for (index, leaf) in shape.leaves.iter().enumerate() {
            let value = self.fixed_value(group, leaf.expr);
            self.map.decisions[id.0 as usize].conditions[index].value = value;
            if index > 0 && !leaf.is_fixed() {
                self.count_line(*leaf);
            }
            match self.is_loose(leaf.expr) {
                true => self.operands(leaf.expr),
                false => self.leaf(leaf.expr, id, index as u8),
            }
        }
        self.cells.vectors.now -= usize::from(matches!(form, Form::InCell(_)));
        Some(Probed { id, group, form })
    }

    /// Whether a condition is a `let` that cannot fail, like the second of `let Some(x) = a && let y = x + 1`.
    pub(super) fn only_binds(&self, leaf: &Expr) -> bool {
        // A stand-in for a macro's variable may be any pattern.
        matches!(leaf, Expr::Let(it) if self.types.always_matches(&it.pat)
            && !self.source[syntax::between(syntax::ends_of(&it.pat))].contains('$'))
    }

    pub(super) fn add_decision(
        &mut self,
        ends: (Span, Span),
        conditions: Vec<Condition>,
        logic: Logic,
    ) -> DecisionId {
        self.map.decisions.push(Decision {
            site: self.site(ends),
            conditions,
            logic,
            vectors: Vectors::Listed(Vec::new()),
        });
        DecisionId(self.map.decisions.len() as u32 - 1)
    }

    /// The statements that run before a decision in a cell.
    pub(super) fn start(&self, cell: Cell) -> String {
        let mut text = format!("{} = 0;", cell.vector());
        if cell.moment {
            text += &format!("__statecov_m{} = {};", cell.index, self.now());
        }
        text
    }

    /// Gives a lone condition the counters of its two outcomes.
    pub(super) fn counted_by(&mut self, id: DecisionId, when_false: Slot, when_true: Slot) {
        self.map.decisions[id.0 as usize].vectors =
            Vectors::Listed(vec![(Vector(0), when_false), (Vector(1), when_true)]);
    }

    /// Takes a cell, which the caller must give back after walking the conditions.
    pub(super) fn cell(
        &mut self,
        id: DecisionId,
        group: GroupId,
        moment: bool,
        last_let: u64,
    ) -> Cell {
        let conditions = self.map.decisions[id.0 as usize].conditions.len();
        let slot = self.slots(group, (1_u64 << conditions).min(Vectors::DIRECT) as u32);
        self.map.decisions[id.0 as usize].vectors = Vectors::Indexed(slot);
        Cell {
            index: self.cells.vectors.take(),
            slot,
            moment,
            last_let,
        }
    }

    /// The call that counts a cell, as the text before and after its outcome.
    fn commit_around(&mut self, cell: Cell, vector: &str) -> (String, String) {
        let moment = if cell.moment {
            format!("__statecov_m{}", cell.index)
        } else {
            format!("{runtime}::NOW", runtime = self.runtime())
        };
        let rest = format!("{moment}, {vector}, {}", self.number(cell.slot));
        self.call_around("vector", None, &rest)
    }

    /// A statement that counts a cell where the outcome is known.
    pub(super) fn commit(&mut self, cell: Cell, outcome: bool) -> String {
        let vector = format!(
            "{} | {}",
            cell.vector(),
            if outcome { cell.last_let } else { 0 }
        );
        let (before, after) = self.commit_around(cell, &vector);
        format!("{before}{outcome}{after};")
    }

    /// Starts and counts a cell around a whole decision that has no `let`.
    pub(super) fn commit_whole(&mut self, group: GroupId, cell: Cell, expr: &Expr) {
        let (before, after) = self.commit_around(cell, &cell.vector());
        let before = format!(
            "{before}{runtime}::after({{ {} }}, ",
            self.start(cell),
            runtime = self.runtime()
        );
        self.plan.wrap(
            group,
            Layer::Statement,
            syntax::range(expr),
            before,
            format!("){after}"),
        );
    }

    pub(super) fn value_decision(&mut self, expr: &Expr) {
        if let Some(Probed {
            group,
            form: Form::InCell(cell),
            ..
        }) = self.decision(expr)
        {
            self.commit_whole(group, cell, expr);
        }
    }

    fn count_exits(
        &mut self,
        id: DecisionId,
        group: GroupId,
        leaves: &[Leaf],
        exits: &[Exit],
    ) -> Form {
        let mut counted = Vec::new();
        for (index, leaf) in leaves.iter().enumerate() {
            let own: Vec<&Exit> = [false, true]
                .iter()
                .filter_map(|&value| {
                    exits
                        .iter()
                        .find(|it| (it.leaf, it.value) == (index, value))
                })
                .collect();
            let slot = self.slots(group, own.len() as u32);
            counted.extend(
                own.iter()
                    .zip(0..)
                    .map(|(&exit, offset)| (exit, slot.plus(offset))),
            );
            let (before, after) = match own.as_slice() {
                [] => continue,
                _ if leaf.is_folded() => {
                    let copy = self.text(leaf.expr);
                    let mut count = |(exit, offset): (&&Exit, u32)| {
                        format!(
                            "if ({copy}) == {} {{ {}; }}",
                            exit.value,
                            self.call(Counter::Hit, slot.plus(offset))
                        )
                    };
                    (
                        format!(
                            "({{ {}; ",
                            own.iter().zip(0..).map(&mut count).collect::<String>()
                        ),
                        "})".to_owned(),
                    )
                }
                [exit] if exit.value => (
                    "((".to_owned(),
                    format!(") && {})", self.call(Counter::Yes, slot)),
                ),
                [_] => (
                    "((".to_owned(),
                    format!(") || {})", self.call(Counter::No, slot)),
                ),
                // The `&&` drops the leaf's temporaries first, as the next statement may share the counter.
                _ => {
                    let (before, after) = self.either_around(&self.moment(leaf.expr), slot);
                    (format!("{before}("), format!(") && true{after}"))
                }
            };
            self.plan.wrap(
                group,
                Layer::Expression,
                syntax::range(leaf.expr),
                before,
                after,
            );
        }
        let only = |outcome: bool| {
            let mut with_outcome = counted.iter().filter(|(exit, _)| exit.outcome == outcome);
            // Where a state may change, the code after a decision may be in another than the decision.
            with_outcome
                .next()
                .filter(|_| with_outcome.next().is_none() && !self.options.stateful)
                .map(|&(_, slot)| slot)
        };
        let form = Form::Counted {
            when_false: only(false),
            when_true: only(true),
        };
        self.map.decisions[id.0 as usize].vectors = Vectors::Listed(
            counted
                .iter()
                .map(|&(exit, slot)| (exit.vector, slot))
                .collect(),
        );
        form
    }

    fn set_bits(&mut self, group: GroupId, leaves: &[Leaf], cell: Cell) {
        let vector = cell.vector();
        for (index, leaf) in leaves
            .iter()
            .enumerate()
            .filter(|(index, _)| cell.last_let >> index & 1 == 0)
        {
            let bit = 1_u64 << index;
            let set = format!("&& {{ {vector} |= {bit}; true }}");
            let (before, after) = match leaf {
                _ if leaf.is_let() => (String::new(), set),
                Leaf { eager: true, .. } => (
                    format!("{runtime}::mark(", runtime = self.runtime()),
                    format!(", &mut {vector}, {bit})"),
                ),
                _ => ("((".to_owned(), format!(") {set})")),
            };
            self.plan.wrap(
                group,
                Layer::Expression,
                syntax::range(leaf.expr),
                before,
                after,
            );
        }
    }

    /// Gives a later condition a counter if it starts a line.
    fn count_line(&mut self, leaf: Leaf) {
        let ends = ends(leaf.expr);
        if ends.0.start().line == self.line {
            return;
        }
        let group = self.group(Purpose::Expression("a condition"), ends.0);
        let slot = self.slots(group, 1);
        let (before, after) = match leaf {
            _ if leaf.is_let() => (format!("{} &&", self.call(Counter::Yes, slot)), ""),
            Leaf { eager: true, .. } => (
                format!(
                    "{runtime}::after({}, ",
                    self.call(Counter::Hit, slot),
                    runtime = self.runtime()
                ),
                ")",
            ),
            _ => (
                format!("({{ {}; true }} && (", self.call(Counter::Hit, slot)),
                "))",
            ),
        };
        self.plan.wrap(
            group,
            Layer::Expression,
            syntax::range(leaf.expr),
            before,
            after,
        );
        self.note(StatementKind::Condition, ends, slot);
    }
}
