//! The places of a file's plan that control passes, each as narrowing names it and with its counter.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use statecov_analysis::narrowing::Edge;
use statecov_instrument::map::{
    Branch, BranchKind, FunctionId, Position, Site, Span, StatementKind, WayCount,
};

use super::counts::Counts;
use super::plan::{ItemKind, Plan};
use crate::{Deed, FileId};

/// Later than any position in a file.
const END: Position = Position {
    line: u32::MAX,
    column: 0,
};

/// Of two places that are the same edge, the one whose kind comes first is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PlaceKind {
    Function,
    /// A way of the branch at this position in the probe map.
    Way(usize),
    Statement,
    /// A condition that starts a line.
    Condition,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub edge: Edge,
    pub kind: PlaceKind,
    pub count: WayCount,
    /// The source that a reader knows it by: a function, a statement, an arm's pattern, or the branch.
    pub span: Span,
    /// The code that runs only after it.
    pub extent: Span,
    /// The innermost place of the function whose extent holds it.
    pub parent: Option<usize>,
}

impl Place {
    pub fn has_run(&self, plan: &Plan, counts: Counts<'_>) -> bool {
        let count = match self.count {
            WayCount::Slot(slot) => counts.get(slot),
            WayCount::Outcome(id, outcome) => {
                counts.decided(&plan.decisions[id.0 as usize], Some(outcome))
            }
        };
        count > 0
    }
}

/// The places of one file.
#[derive(Debug, Default)]
pub struct Places {
    /// A parent comes before what it holds.
    functions: BTreeMap<FunctionId, Vec<Place>>,
    /// For each decision that steers a branch, where that branch ends.
    pub branch_ends: HashMap<usize, Position>,
}

/// The edge at which something starts.
pub fn start_of(file: FileId, site: &Site) -> Edge {
    Edge {
        file: file.index(),
        position: site.span.start,
        deed: Deed::Runs,
    }
}

/// The edge that is a way of a branch.
pub fn way_of(file: FileId, branch: &Branch, way: usize) -> Edge {
    let deeds = match branch.kind {
        BranchKind::Match | BranchKind::MacroArms => return start_of(file, &branch.ways[way].site),
        BranchKind::Try => [Deed::Succeeds, Deed::Fails],
        _ => [Deed::True, Deed::False],
    };
    Edge {
        file: file.index(),
        position: branch.site.span.end,
        deed: deeds[way],
    }
}

fn way_place(file: FileId, plan: &Plan, at: usize, way: usize) -> Place {
    let branch = &plan.map.branches[at];
    let own = branch.ways[way].site.span;
    let (span, extent) = if branch.kind == BranchKind::Match {
        let next = branch.ways.get(way + 1);
        let end = next.map_or(END, |next| next.site.span.start);
        (own, Span { end, ..own })
    } else if branch.kind == BranchKind::MacroArms {
        (own, own)
    } else if own.start >= branch.site.span.end {
        (branch.site.span, own)
    } else {
        // It leads to no block.
        let start = branch.site.span.start;
        (branch.site.span, Span { start, end: start })
    };
    Place {
        edge: way_of(file, branch, way),
        kind: PlaceKind::Way(at),
        count: branch.ways[way].count,
        span,
        extent,
        parent: None,
    }
}

impl Places {
    pub fn new(file: FileId, plan: &Plan) -> Self {
        let mut places = Self::default();
        let mut add = |function: Option<FunctionId>, place: Place| {
            if let Some(function) = function {
                places.functions.entry(function).or_default().push(place);
            }
        };
        let start = |site: &Site, kind, slot| Place {
            edge: start_of(file, site),
            kind,
            count: WayCount::Slot(slot),
            span: site.span,
            extent: site.span,
            parent: None,
        };
        for item in &plan.items {
            match item.kind {
                ItemKind::Function(at) => {
                    let it = &plan.map.functions[at];
                    add(item.function, start(&it.site, PlaceKind::Function, it.slot));
                }
                ItemKind::Way { branch, way } => {
                    add(item.function, way_place(file, plan, branch, way as usize));
                }
                _ => {}
            }
        }
        let counted: HashSet<Span> = plan.starts.iter().map(|it| it.site.span).collect();
        for it in &plan.map.statements {
            let kind = match it.kind {
                StatementKind::Statement | StatementKind::Arm => PlaceKind::Statement,
                StatementKind::Condition => PlaceKind::Condition,
                StatementKind::Unreachable => continue,
            };
            if counted.contains(&it.site.span) {
                add(it.site.function, start(&it.site, kind, it.slot));
            }
        }
        places.functions.values_mut().for_each(nest);
        for branch in &plan.map.branches {
            if let Some(WayCount::Outcome(id, _)) = branch.ways.first().map(|way| way.count) {
                places
                    .branch_ends
                    .insert(id.0 as usize, branch.site.span.end);
            }
        }
        places
    }

    pub fn of(&self, function: FunctionId) -> &[Place] {
        self.functions.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The innermost place whose extent holds a site's start.
    pub fn around(&self, site: &Site) -> Option<&Place> {
        let (places, start) = (self.of(site.function?), site.span.start);
        let mut at = places
            .partition_point(|it| it.extent.start <= start)
            .checked_sub(1)?;
        while places[at].extent.end <= start {
            at = places[at].parent?;
        }
        Some(&places[at])
    }
}

/// Sorts a function's places, and gives each its parent.
fn nest(places: &mut Vec<Place>) {
    places.sort_by_key(|it| (it.edge, it.kind, Reverse(it.extent.end)));
    places.dedup_by_key(|it| it.edge);
    places.sort_by_key(|it| (it.extent.start, Reverse(it.extent.end), it.kind));
    let mut open: Vec<usize> = Vec::new();
    for at in 0..places.len() {
        let start = places[at].extent.start;
        while open
            .pop_if(|outer| places[*outer].extent.end <= start)
            .is_some()
        {}
        if let Some(&parent) = open.last() {
            places[at].parent = Some(parent);
            places[at].extent.end = places[at].extent.end.min(places[parent].extent.end);
        }
        open.push(at);
    }
}
