//! Takes the probes of the metrics that are not wanted out of a plan.
//!
//! Counters are shared among metrics, so this goes by what reads each, and not by the kind of its probe.

use std::collections::{BTreeMap, BTreeSet};

use crate::edit::{Group, Plan, Purpose};
use crate::map::{BranchKind, Decision, FileMap, Slot, Span, StatementKind, Vectors, WayCount};
use crate::options::Metrics;

pub(super) fn thin(plan: &mut Plan, map: &FileMap, metrics: Metrics) {
    if metrics.is_all() {
        return;
    }
    let wanted = wanted_slots(map, metrics);
    let is_needless = |group: &Group| {
        matches!(group.purpose, Purpose::Statement | Purpose::Expression(_))
            && group.regions.is_empty()
            && !group.slots.iter().any(|&it| wanted.contains(&Slot(it)))
    };
    let groups = &plan.groups;
    plan.wraps.retain(|it| !is_needless(&groups[it.group.0]));
}

/// At least one slot of each group that these metrics read.
fn wanted_slots(map: &FileMap, metrics: Metrics) -> BTreeSet<Slot> {
    let mut slots = BTreeSet::from_iter(map.functions.iter().map(|it| it.slot));
    slots.extend(map.statements.iter().map(|it| it.slot));
    let decisions = if metrics == Metrics::Lines {
        decisions_that_count_lines(map)
    } else {
        for way in map.branches.iter().flat_map(|it| &it.ways) {
            if let WayCount::Slot(slot) = way.count {
                slots.insert(slot);
            }
        }
        map.decisions.iter().collect()
    };
    for decision in decisions {
        match &decision.vectors {
            Vectors::Listed(listed) => slots.extend(listed.iter().map(|&(_, slot)| slot)),
            Vectors::Indexed(first) => slots.extend([first]),
        }
    }
    slots
}

/// A line's count is the highest of what starts on it. These decisions may run more often than any statement there.
fn decisions_that_count_lines(map: &FileMap) -> Vec<&Decision> {
    let mut statements: BTreeMap<u32, Vec<Span>> = BTreeMap::new();
    for it in &map.statements {
        // An arm is counted after its guard.
        if matches!(it.kind, StatementKind::Statement | StatementKind::Condition) {
            let on_line = statements.entry(it.site.span.start.line).or_default();
            on_line.push(it.site.span);
        }
    }
    let loops = map
        .branches
        .iter()
        .filter(|it| it.kind == BranchKind::While);
    let loops = BTreeSet::from_iter(loops.map(|it| it.site.span));
    let counts_line = |decision: &&Decision| {
        let first = decision.conditions.first();
        let start = first.map_or(decision.site.span, |it| it.span).start;
        let mut on_line = statements.get(&start.line).into_iter().flatten();
        loops.contains(&decision.site.span)
            || !on_line.any(|it| (it.start..it.end).contains(&start))
    };
    map.decisions.iter().filter(counts_line).collect()
}
