//! Judges the items of one file by the counts of one scope.

use std::collections::BTreeMap;

use statecov_instrument::map::{FunctionId, Outcomes, WayCount};
use statecov_model::decision::Evaluation;

use super::counts::Counts;
use super::decision::Open;
use super::goals;
use super::plan::{Item, ItemKind, Plan};
use super::reach::Limit;
use crate::run::Hit;
use crate::{
    Boundary, Branch, Comparison, Condition, Decision, FileCoverage, Function, Line, McdcForm,
    Metric, Row, Statement, Totals, Way,
};

/// A way's line, and how many ways of that line come before it.
pub type WayAt = (u32, usize);

/// One file in one scope.
#[derive(Clone, Copy)]
pub struct FileView<'c> {
    pub plan: &'c Plan,
    pub counts: Counts<'c>,
    pub form: McdcForm,
    /// None if everything could run.
    pub limit: Option<Limit<'c>>,
}

/// What became of an item.
pub enum Judged<'c> {
    /// Something with one goal, and how often it was met.
    Count(Metric, u64),
    Decision(Decision<'c>),
    Comparison(Comparison<'c>),
}

impl Judged<'_> {
    /// Calls `visit` with each goal's metric, and whether it was met.
    pub fn each_goal(&self, mut visit: impl FnMut(Metric, bool)) {
        match self {
            Self::Count(metric, count) => visit(*metric, *count > 0),
            Self::Comparison(comparison) => {
                for &(_, met) in &comparison.goals {
                    visit(Metric::Relational, met);
                }
            }
            Self::Decision(decision) => {
                let conditions = decision
                    .conditions
                    .iter()
                    .map(|it| (Metric::Conditions, it.covered));
                for (metric, covered) in conditions.chain([(Metric::Decisions, decision.covered)]) {
                    if let Some(covered) = covered {
                        visit(metric, covered);
                        visit(Metric::ConditionDecision, covered);
                    }
                }
                for shown in decision.conditions.iter().filter_map(|it| it.mcdc) {
                    visit(Metric::Mcdc, shown);
                }
            }
        }
    }

    pub fn add_to(&self, totals: &mut Totals) {
        self.each_goal(|metric, met| totals[metric].count(met));
    }
}

impl<'c> FileView<'c> {
    /// Whether the item at this position can be in a total.
    pub fn is_own(self, at: usize) -> bool {
        self.limit.is_none_or(|limit| limit.is_own(at))
    }

    /// Judges the item at this position, unless it neither ran nor could run.
    pub fn judge(self, at: usize) -> Option<Judged<'c>> {
        let map = &self.plan.map;
        let could = self.limit.is_none_or(|limit| limit.could_run(at));
        let counted = |metric, count: u64, could: bool| {
            (could || count > 0).then_some(Judged::Count(metric, count))
        };
        match self.plan.items[at].kind {
            ItemKind::Line(ref starts) => counted(
                Metric::Lines,
                self.plan.line_count(starts, self.counts),
                could,
            ),
            ItemKind::Statement(at) => counted(
                Metric::Statements,
                self.counts.get(map.statements[at].slot),
                could,
            ),
            ItemKind::Function(at) => counted(
                Metric::Functions,
                self.counts.get(map.functions[at].slot),
                could,
            ),
            // Nothing tells which ways other code could take in a state.
            _ if !self.is_own(at) => None,
            ItemKind::Way { branch, way } => match map.branches[branch].ways[way as usize].count {
                WayCount::Slot(slot) => counted(Metric::Branches, self.counts.get(slot), could),
                WayCount::Outcome(id, outcome) => {
                    let decision = &self.plan.decisions[id.0 as usize];
                    let open = decision.formula.outcomes(self.open(id.0 as usize).allowed)
                        [usize::from(outcome)];
                    counted(
                        Metric::Branches,
                        self.counts.decided(decision, Some(outcome)),
                        could && open,
                    )
                }
            },
            ItemKind::Decision(at) => self.decision(at, could).map(Judged::Decision),
            ItemKind::Comparison(at) => self.comparison(at, could).map(Judged::Comparison),
        }
    }

    /// What a decision can do here. What was seen always can be done.
    fn open(self, decision: usize) -> Open {
        let plan = &self.plan.decisions[decision];
        let mut open = plan.open();
        let Some(limit) = self.limit else {
            return open;
        };
        let is_restricted = limit.restrict(decision, &mut open.allowed);
        let mut outcomes = limit.outcomes(decision).unwrap_or([true; 2]);
        if is_restricted || outcomes != [true; 2] {
            for row in self.counts.vectors(plan) {
                open.allowed.admit(row.vector);
                outcomes[usize::from(row.outcome)] = true;
            }
        }
        open.wanted = [0, 1].map(|at| open.wanted[at] && outcomes[at]);
        open
    }

    fn decision(self, at: usize, could: bool) -> Option<Decision<'c>> {
        let decision = &self.plan.map.decisions[at];
        let plan = &self.plan.decisions[at];
        let seen = self.counts.vectors(plan);
        if seen.is_empty() && !could {
            return None;
        }
        let vectors: Vec<_> = seen.iter().map(|row| row.vector).collect();
        let open = self.open(at);
        let allowed = open.allowed;
        // With one outcome out of reach, no condition can be shown to decide between the two.
        let two_way = open.wanted == [true; 2] && plan.formula.outcomes(allowed) == [true; 2];
        let row = |vector: Evaluation, outcome, count| Row {
            values: (0..decision.conditions.len() as u8)
                .map(|index| vector.value(index))
                .collect(),
            outcome,
            count,
        };
        let mut conditions = Vec::new();
        for (condition, index) in decision.conditions.iter().zip(0u8..) {
            let counts = plan.uncounted >> index & 1 == 0;
            let values =
                [false, true].map(|value| vectors.iter().any(|it| it.value(index) == Some(value)));
            let varies = counts && plan.attainable(open, index, false) == [true; 2];
            let showing = if counts && two_way {
                plan.formula.mcdc(allowed, index, &vectors, self.form)
            } else {
                None
            };
            let mcdc = showing.as_ref().map(|showing| showing.missing.is_empty());
            let showing = showing.unwrap_or_default();
            conditions.push(Condition {
                span: condition.span,
                text: &condition.text,
                seen: values,
                covered: varies.then_some(values == [true; 2]),
                mcdc,
                shown_by: showing.shown_by,
                missing: showing
                    .missing
                    .into_iter()
                    .map(|(vector, outcome)| row(vector, outcome, 0))
                    .collect(),
            });
        }
        let both = seen.iter().any(|row| row.outcome) && seen.iter().any(|row| !row.outcome);
        Some(Decision {
            span: decision.site.span,
            covered: two_way.then_some(both),
            conditions,
            rows: seen
                .iter()
                .map(|it| row(it.vector, it.outcome, it.count))
                .collect(),
        })
    }

    fn comparison(self, at: usize, could: bool) -> Option<Comparison<'c>> {
        let comparison = &self.plan.map.comparisons[at];
        let comparator = goals::comparator(comparison.operator);
        let values = self.counts.outcomes(&self.plan.decisions, comparison);
        let nearness = self.plan.nearness(at, self.counts);
        if !could && values == [false; 2] && nearness == [[false; 3]; 2] {
            return None;
        }
        let mut open = self.limit.and_then(|limit| limit.comparison(at));
        // A comparison of the state has the same operands throughout a state.
        let fixed = open.is_some_and(|open| open != [true; 2]);
        if let Outcomes::Condition {
            decision,
            index,
            negated,
        } = comparison.outcomes
        {
            let id = decision.0 as usize;
            open = Some(self.plan.decisions[id].attainable(self.open(id), index, negated));
        }
        let mut goals = Vec::new();
        for &goal in &self.plan.comparisons[at] {
            let met = goals::is_met(goal, comparator, values, nearness);
            let open = open.is_none_or(|open| open[usize::from(goal.outcome(comparator))]);
            if met || (open && (!fixed || matches!(goal, Boundary::True | Boundary::False))) {
                goals.push((goal, met));
            }
        }
        (!goals.is_empty()).then_some(Comparison {
            span: comparison.site.span,
            text: &comparison.text,
            goals,
        })
    }

    /// The positions of the items that ran or could run, in order.
    fn candidates(self) -> Vec<usize> {
        let Some(limit) = self.limit else {
            return (0..self.plan.items.len()).collect();
        };
        let mut items = self.plan.touched(self.counts);
        items.extend(limit.items());
        items.sort();
        items.dedup();
        items
    }

    pub fn totals(self) -> Totals {
        let mut totals = Totals::of_source();
        for it in self
            .candidates()
            .into_iter()
            .filter(|&at| self.is_own(at))
            .filter_map(|at| self.judge(at))
        {
            it.add_to(&mut totals);
        }
        totals
    }

    /// The number and count of the line that is the item at this position, if it is one and counts.
    pub fn line(self, at: usize) -> Option<Line> {
        let item =
            Some(&self.plan.items[at]).filter(|item| matches!(item.kind, ItemKind::Line(_)))?;
        let Judged::Count(_, count) = self.judge(at)? else {
            return None;
        };
        Some(Line {
            number: item.position.line,
            count,
            dwarf: false,
        })
    }

    pub fn lines(self) -> Vec<Line> {
        let mut lines: Vec<Line> = self
            .candidates()
            .into_iter()
            .filter_map(|at| self.line(at))
            .collect();
        // Nothing tells which states a line from DWARF could run in, so in a state only those that ran show.
        let from_dwarf = self.plan.dwarf_lines.iter().map(|&number| Line {
            number,
            count: self.counts.get(Hit::on_dwarf_line(number, 0).slot),
            dwarf: true,
        });
        lines.extend(from_dwarf.filter(|line| line.count > 0 || self.limit.is_none()));
        lines.sort_by_key(|line| line.number);
        lines.dedup_by_key(|line| line.number);
        lines
    }

    /// The ways of own code that ran or could run, each with whether it did.
    pub fn ways(self) -> Vec<(WayAt, bool)> {
        self.ways_among(self.candidates()).collect()
    }

    /// Those that ran, in time proportional to what did.
    pub fn ways_taken(self) -> Vec<WayAt> {
        let ways = self.ways_among(self.plan.touched(self.counts));
        ways.filter(|it| it.1).map(|it| it.0).collect()
    }

    fn ways_among(self, positions: Vec<usize>) -> impl Iterator<Item = (WayAt, bool)> {
        let items = &self.plan.items;
        let is_way = |item: &Item| matches!(item.kind, ItemKind::Way { .. });
        let positions = positions.into_iter().filter(move |&at| is_way(&items[at]));
        positions.filter_map(move |at| {
            let Judged::Count(_, count) = self.judge(at)? else {
                return None;
            };
            let line = items[at].position.line;
            let before = items[..at].iter().rev();
            let before = before.take_while(|it| it.position.line == line);
            Some(((line, before.filter(|it| is_way(it)).count()), count > 0))
        })
    }

    /// The lines that ran, in time proportional to them.
    pub fn lines_run(self) -> Vec<u32> {
        // No hit has a count of zero, so a line that reads one has run.
        let touched = self.plan.readers_of(self.counts);
        let probed = touched
            .map(|at| &self.plan.items[at])
            .filter(|item| matches!(item.kind, ItemKind::Line(_)))
            .map(|item| item.position.line);
        let mut lines: Vec<u32> = probed.chain(self.counts.dwarf_lines()).collect();
        lines.sort();
        lines.dedup();
        lines
    }

    pub fn coverage(self) -> FileCoverage<'c> {
        let map = &self.plan.map;
        let mut file = FileCoverage {
            totals: Totals::of_source(),
            lines: self.lines(),
            ..Default::default()
        };
        let mut bodies: BTreeMap<FunctionId, Totals> = BTreeMap::new();
        let mut branches = BTreeMap::new();
        for (at, item) in self
            .candidates()
            .into_iter()
            .map(|at| (at, &self.plan.items[at]))
        {
            let Some(judged) = self.judge(at) else {
                continue;
            };
            if self.is_own(at) {
                judged.add_to(&mut file.totals);
            }
            if let Some(function) = item.function {
                let body = bodies.entry(function).or_insert_with(Totals::of_source);
                if self.is_own(at) {
                    judged.add_to(body);
                }
            }
            match (judged, &item.kind) {
                (Judged::Decision(decision), _) => file.decisions.push(decision),
                (Judged::Comparison(comparison), _) => file.comparisons.push(comparison),
                (Judged::Count(_, count), &ItemKind::Statement(at)) => {
                    file.statements.push(Statement {
                        span: map.statements[at].site.span,
                        count,
                    });
                }
                (Judged::Count(_, count), &ItemKind::Way { branch, way }) => {
                    let (whole, way) = (&map.branches[branch], way as usize);
                    let span = whole.site.span;
                    let kind = whole.kind;
                    let entry = branches.entry((span, branch)).or_insert(Branch {
                        span,
                        kind,
                        ways: Vec::new(),
                    });
                    entry.ways.push(Way {
                        index: way,
                        span: whole.ways[way].site.span,
                        count,
                    });
                }
                (Judged::Count(..), _) => {}
            }
        }
        file.branches = branches.into_values().collect();
        for branch in &mut file.branches {
            branch.ways.sort_by_key(|way| way.index);
        }
        for (id, totals) in bodies {
            let function = &map.functions[id.0 as usize];
            let span = function.site.span;
            let count = self.counts.get(function.slot);
            file.functions.push(Function {
                name: &function.name,
                impl_types: &function.impl_types,
                span,
                count,
                totals,
            });
        }
        file.functions.sort_by_key(|function| function.span);
        file
    }
}
