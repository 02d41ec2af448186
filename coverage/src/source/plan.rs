//! What there is to cover in one file, whatever the scope.

use std::collections::BTreeSet;
use std::ops::Range;

use statecov_instrument::map::{
    DecisionId, FileMap, FixedValue, FunctionId, Operands, Outcomes, Position, Region, Site, Slot,
    StatementKind, Vector, Vectors, WayCount,
};

use statecov_runtime::layout::chunk;

use super::counts::Counts;
use super::cuts::Cuts;
use super::decision::DecisionPlan;
use super::goals;
use crate::run::RunFile;
use crate::{Boundary, Metric, Metrics};

/// Something that has goals. The numbers are positions in the probe map, and the short ones keep it to two words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// A line, with what starts on it as positions in [`Plan::starts`].
    Line(Range<u32>),
    Statement(usize),
    Function(usize),
    Way {
        branch: usize,
        way: u32,
    },
    Decision(usize),
    Comparison(usize),
}

impl ItemKind {
    /// The first metric that it has goals of.
    fn metric(&self) -> Metric {
        match self {
            Self::Line(_) => Metric::Lines,
            Self::Statement(_) => Metric::Statements,
            Self::Function(_) => Metric::Functions,
            Self::Way { .. } => Metric::Branches,
            Self::Decision(_) => Metric::Decisions,
            Self::Comparison(_) => Metric::Relational,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub position: Position,
    pub function: Option<FunctionId>,
}

/// Something that makes a line executable.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub site: Site,
    pub count: StartCount,
}

#[derive(Clone, Copy, Debug)]
pub enum StartCount {
    Slot(Slot),
    Decision(DecisionId),
}

/// The items of a file that a build kept, and that are not excluded.
#[derive(Debug, Default)]
pub struct Plan {
    pub map: FileMap,
    /// In source order.
    pub items: Vec<Item>,
    pub starts: Vec<Start>,
    pub decisions: Vec<DecisionPlan>,
    /// The goals of each comparison.
    pub comparisons: Vec<Vec<Boundary>>,
    pub dwarf_lines: BTreeSet<u32>,
    /// [`Plan::select`] finds the items of only these.
    pub metrics: Metrics,
    /// Each slot with the position of an item that reads it, sorted.
    readers: Vec<(Slot, u32)>,
    kept: BTreeSet<Region>,
    dropped: BTreeSet<Slot>,
    /// Sorted.
    operands: Vec<(Slot, Operands)>,
}

impl Plan {
    /// A plan with no items until [`Plan::select`].
    pub fn new(file: RunFile) -> Self {
        let mut map = file.map.unwrap_or_default();
        for (it, id) in map.functions.iter_mut().zip(0..) {
            it.site.function = Some(FunctionId(id));
        }
        Self {
            map,
            dwarf_lines: file.dwarf_lines,
            kept: file.kept,
            dropped: file.dropped,
            operands: file.operands.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Finds the items. Only a run of statecov 0.1.0 needs its counts for that, as its map says less.
    pub fn select(&mut self, all: Counts<'_>, cuts: &Cuts) {
        self.decisions = self.plan_decisions(all, cuts);
        self.comparisons = (0..self.map.comparisons.len())
            .map(|at| self.plan_comparison(at, all, cuts))
            .collect();
        self.starts = self.find_starts(cuts);
        self.items = self.find_items(cuts);
        let mut readers = Vec::new();
        for (item, at) in self.items.iter().zip(0..) {
            self.each_slot(&item.kind, &mut |slot| readers.push((slot, at)));
        }
        readers.sort_unstable();
        self.readers = readers;
        // These are most of what a large report holds.
        self.readers.shrink_to_fit();
        self.starts.shrink_to_fit();
        self.items.shrink_to_fit();
    }

    /// The positions of the items that read one of these counters, in order.
    pub fn touched(&self, counts: Counts<'_>) -> Vec<usize> {
        let mut items = Vec::from_iter(self.readers_of(counts));
        items.sort_unstable();
        items.dedup();
        items
    }

    /// The same in any order, and some several times.
    pub fn readers_of(&self, counts: Counts<'_>) -> impl Iterator<Item = usize> {
        counts.0.iter().flat_map(|hit| {
            let first = self.readers.partition_point(|&(own, _)| own < hit.slot);
            self.readers[first..]
                .iter()
                .take_while(|(own, _)| *own == hit.slot)
                .map(|&(_, at)| at as usize)
        })
    }

    /// The functions that an item is part of. Only a line can be part of several.
    pub fn functions_of(&self, item: &Item) -> impl Iterator<Item = FunctionId> {
        let starts = match &item.kind {
            ItemKind::Line(starts) => self.starts_in(starts),
            _ => &[],
        };
        let others = starts.iter().filter_map(|it| it.site.function);
        item.function.into_iter().chain(others)
    }

    /// What starts on a line.
    pub fn starts_in(&self, line: &Range<u32>) -> &[Start] {
        &self.starts[line.start as usize..line.end as usize]
    }

    /// The highest count of what starts on a line.
    pub fn line_count(&self, starts: &Range<u32>, counts: Counts<'_>) -> u64 {
        let count = |start: &Start| match start.count {
            StartCount::Slot(slot) => counts.get(slot),
            StartCount::Decision(id) => counts.decided(&self.decisions[id.0 as usize], None),
        };
        self.starts_in(starts).iter().map(count).max().unwrap_or(0)
    }

    /// Whether `cfg` kept a site in some build.
    pub fn is_compiled(&self, site: &Site) -> bool {
        self.kept.contains(&site.region)
    }

    /// The decision whose vectors tell of an item.
    pub fn decision_of(&self, kind: &ItemKind) -> Option<usize> {
        match *kind {
            ItemKind::Decision(at) => Some(at),
            ItemKind::Way { branch, way } => {
                match self.map.branches[branch].ways[way as usize].count {
                    WayCount::Outcome(decision, _) => Some(decision.0 as usize),
                    WayCount::Slot(_) => None,
                }
            }
            ItemKind::Comparison(at) => match self.map.comparisons[at].outcomes {
                Outcomes::Condition { decision, .. } => Some(decision.0 as usize),
                Outcomes::Slots(_) => None,
            },
            ItemKind::Line(_) | ItemKind::Statement(_) | ItemKind::Function(_) => None,
        }
    }

    /// A comparison's three boundary slots start here, if their probes compiled.
    pub fn boundary(&self, comparison: usize) -> Option<Slot> {
        let first = self.map.comparisons[comparison].boundary?;
        self.dropped
            .range(first..first.plus(3))
            .next()
            .is_none()
            .then_some(first)
    }

    /// Which of below, equal and above a comparison has seen, of integers and of floats.
    pub fn nearness(&self, comparison: usize, counts: Counts<'_>) -> [[bool; 3]; 2] {
        let Some(first) = self.boundary(comparison) else {
            return [[false; 3]; 2];
        };
        let [integers, floats] = [0, chunk::OF_FLOATS].map(|it| counts.boundary(first, Vector(it)));
        // A run that an earlier release saved has its floats unmarked.
        let types = &self.operands[self.operands.partition_point(|it| it.0 < first)..];
        let mut types = types.iter().take_while(|it| it.0 == first);
        let has_integers = types.any(|it| !matches!(it.1, Operands::Float | Operands::Other));
        let either = std::array::from_fn(|at| floats[at] || integers[at]);
        [integers, if has_integers { floats } else { either }]
    }

    fn each_slot(&self, kind: &ItemKind, visit: &mut dyn FnMut(Slot)) {
        self.each_needed_slot(kind, visit);
        if let ItemKind::Comparison(at) = *kind
            && let Some(first) = self.boundary(at)
        {
            for offset in 0..3 {
                visit(first.plus(offset));
            }
        }
    }

    fn each_needed_slot(&self, kind: &ItemKind, visit: &mut dyn FnMut(Slot)) {
        if let Some(decision) = self.decision_of(kind).map(|at| &self.decisions[at]) {
            match &decision.vectors {
                Vectors::Listed(listed) => {
                    for &(_, slot) in listed {
                        visit(slot);
                    }
                }
                Vectors::Indexed(first) => {
                    for offset in 0..decision.direct_slots {
                        visit(first.plus(offset));
                    }
                }
            }
            return;
        }
        match *kind {
            ItemKind::Line(ref starts) => {
                for start in self.starts_in(starts) {
                    match start.count {
                        StartCount::Slot(slot) => visit(slot),
                        StartCount::Decision(id) => {
                            self.each_needed_slot(&ItemKind::Decision(id.0 as usize), visit)
                        }
                    };
                }
            }
            ItemKind::Statement(at) => visit(self.map.statements[at].slot),
            ItemKind::Function(at) => visit(self.map.functions[at].slot),
            ItemKind::Way { branch, way } => {
                if let WayCount::Slot(slot) = self.map.branches[branch].ways[way as usize].count {
                    visit(slot);
                }
            }
            ItemKind::Comparison(at) => {
                if let Outcomes::Slots(first) = self.map.comparisons[at].outcomes {
                    visit(first);
                    visit(first.plus(1));
                }
            }
            ItemKind::Decision(_) => {}
        }
    }

    /// A site whose probe was given up is there all the same, and uncovered.
    fn exists(&self, site: &Site, cuts: &Cuts) -> bool {
        self.is_compiled(site) && !cuts.code.contains(site.span.start)
    }

    fn find_starts(&self, cuts: &Cuts) -> Vec<Start> {
        let mut starts = Vec::new();
        let mut add = |site: Site, count: StartCount| {
            if self.exists(&site, cuts) {
                starts.push(Start { site, count });
            }
        };
        for function in &self.map.functions {
            add(function.site, StartCount::Slot(function.slot));
        }
        for statement in &self.map.statements {
            if statement.kind != StatementKind::Unreachable {
                add(statement.site, StartCount::Slot(statement.slot));
            }
        }
        for (at, decision) in self.map.decisions.iter().enumerate() {
            // The code of a decision starts at its first condition, which may be below a bracket.
            let mut site = decision.site;
            if let Some(first) = decision.conditions.first() {
                site.span = first.span;
            }
            add(site, StartCount::Decision(DecisionId(at as u32)));
        }
        starts.sort_by_key(|start| start.site.span.start);
        starts
    }

    fn find_items(&self, cuts: &Cuts) -> Vec<Item> {
        let map = &self.map;
        let mut items = Vec::new();
        let mut add = |kind: ItemKind, site: &Site| {
            if self.exists(site, cuts) {
                items.push(Item {
                    kind,
                    position: site.span.start,
                    function: site.function,
                });
            }
        };
        let mut first = 0;
        for line in self
            .starts
            .chunk_by(|a, b| a.site.span.start.line == b.site.span.start.line)
        {
            let end = first + line.len() as u32;
            add(ItemKind::Line(first..end), &line[0].site);
            first = end;
        }
        for (at, function) in map.functions.iter().enumerate() {
            add(ItemKind::Function(at), &function.site);
        }
        for (at, statement) in map.statements.iter().enumerate() {
            if statement.kind == StatementKind::Statement {
                add(ItemKind::Statement(at), &statement.site);
            }
        }
        let steers = |site: &Site| !cuts.branches.contains(site.span.start);
        for (branch, whole) in map.branches.iter().enumerate() {
            for (one, way) in whole.ways.iter().zip(0..) {
                // A decision's way goes with all of its block, and not with the block's first line.
                let (possible, site) = match one.count {
                    WayCount::Outcome(id, outcome) => {
                        let plan = &self.decisions[id.0 as usize];
                        let outcome = usize::from(outcome);
                        let outcomes = plan.formula.outcomes(plan.allowed);
                        (outcomes[outcome] && plan.wanted[outcome], &whole.site)
                    }
                    WayCount::Slot(_) => (!one.unreachable, &one.site),
                };
                if possible
                    && steers(&whole.site)
                    && steers(&one.site)
                    && !cuts.code.contains(whole.site.span.start)
                {
                    add(ItemKind::Way { branch, way }, site);
                }
            }
        }
        for (at, decision) in map.decisions.iter().enumerate() {
            if steers(&decision.site)
                && decision
                    .conditions
                    .iter()
                    .any(|condition| !condition.constant)
            {
                add(ItemKind::Decision(at), &decision.site);
            }
        }
        for (at, comparison) in map.comparisons.iter().enumerate() {
            if steers(&comparison.site) && !self.comparisons[at].is_empty() {
                add(ItemKind::Comparison(at), &comparison.site);
            }
        }
        items.retain(|item| item.kind.metric().is_among(self.metrics));
        items.sort_by_key(|item| item.position);
        items
    }

    fn plan_decisions(&self, all: Counts<'_>, cuts: &Cuts) -> Vec<DecisionPlan> {
        let mut plans = Vec::with_capacity(self.map.decisions.len());
        for (at, decision) in self.map.decisions.iter().enumerate() {
            let mut plan = DecisionPlan::new(decision);
            for (condition, index) in decision.conditions.iter().zip(0u8..) {
                let excluded = cuts.conditions.contains(&(at, index))
                    || cuts.code.contains(condition.span.start);
                plan.uncounted |= u64::from(condition.constant || excluded) << index;
                if condition.constant {
                    let seen = match (condition.value, condition.text.as_str()) {
                        (Some(FixedValue::Literal(value)), _) => [!value, value],
                        (Some(FixedValue::Configured(regions)), _) => {
                            regions.map(|region| self.kept.contains(&region))
                        }
                        // The rest are from a run of statecov 0.1.0.
                        (None, "true" | "!false") => [false, true],
                        (None, "false" | "!true") => [true, false],
                        (None, _) => all.values(&plan, index),
                    };
                    if seen[0] != seen[1] {
                        plan.allowed.forbid(index, seen[0]);
                    }
                }
            }
            plans.push(plan);
        }
        for way in self.map.branches.iter().flat_map(|branch| &branch.ways) {
            if let WayCount::Outcome(id, outcome) = way.count
                && (way.unreachable || cuts.code.covers(way.site.span))
            {
                plans[id.0 as usize].wanted[usize::from(outcome)] = false;
            }
        }
        plans
    }

    fn plan_comparison(&self, at: usize, all: Counts<'_>, cuts: &Cuts) -> Vec<Boundary> {
        let comparison = &self.map.comparisons[at];
        let first = self
            .operands
            .partition_point(|&(slot, _)| Some(slot) < comparison.boundary);
        let own = self.operands[first..]
            .iter()
            .take_while(|&&(slot, _)| Some(slot) == comparison.boundary);
        let types = Vec::from_iter(own.map(|&(_, it)| it));
        let types = match (types.first(), &comparison.guess) {
            (Some(_), _) => types.as_slice(),
            (None, None) => &[Operands::Other],
            (None, Some(guess)) => {
                let ran = all.outcomes(&self.decisions, comparison) != [false; 2];
                goals::guessed_types(comparison, guess, ran)
            }
        };
        let mut goals = goals::goals(comparison, types, self.boundary(at).is_some());
        goals.retain(|&goal| !cuts.goals.contains(&(at, goal)));
        if let Outcomes::Condition {
            decision,
            index,
            negated,
        } = comparison.outcomes
        {
            let plan = &self.decisions[decision.0 as usize];
            let values = plan.attainable(plan.open(), index, negated);
            let comparator = goals::comparator(comparison.operator);
            goals.retain(|goal| values[usize::from(goal.outcome(comparator))]);
        }
        goals
    }
}
