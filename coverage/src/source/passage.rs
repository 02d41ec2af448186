//! Reads what narrowing found in the terms of one file's plan.

use statecov_analysis::narrowing::{Edge, Live, Survey};
use statecov_instrument::map::{Outcomes, Site, Span};

use super::place::{Places, start_of, way_of};
use super::plan::{ItemKind, Plan, StartCount};
use crate::{Deed, FileId};

/// What passes through one file.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub file: FileId,
    pub plan: &'a Plan,
    pub places: &'a Places,
    pub survey: &'a Survey,
}

fn either([no, yes]: &[Live; 2]) -> Live {
    let mut live = no.clone();
    live.add(yes);
    live
}

impl<'a> Passage<'a> {
    /// The states in which an item can run.
    pub fn item(self, kind: &ItemKind) -> Live {
        let map = &self.plan.map;
        match *kind {
            ItemKind::Function(at) => self.edge(start_of(self.file, &map.functions[at].site)),
            ItemKind::Statement(at) => self.edge(start_of(self.file, &map.statements[at].site)),
            ItemKind::Way { branch, way } => {
                self.edge(way_of(self.file, &map.branches[branch], way as usize))
            }
            ItemKind::Decision(at) => self.decision(at),
            ItemKind::Comparison(at) => {
                let comparison = &map.comparisons[at];
                match (self.condition(comparison.site.span), comparison.outcomes) {
                    (Some(values), _) => either(values),
                    (None, Outcomes::Condition { decision, .. }) => {
                        self.decision(decision.0 as usize)
                    }
                    (None, Outcomes::Slots(_)) => self.around(&comparison.site),
                }
            }
            ItemKind::Line(ref starts) => {
                let mut live = Live::default();
                for start in self.plan.starts_in(starts) {
                    live.add(&match start.count {
                        StartCount::Slot(_) => self.edge(start_of(self.file, &start.site)),
                        StartCount::Decision(id) => self.decision(id.0 as usize),
                    });
                }
                live
            }
        }
    }

    /// Where a condition can be false, and where true.
    pub fn condition(self, span: Span) -> Option<&'a [Live; 2]> {
        self.survey.conditions.get(&(self.file.index(), span))
    }

    /// The same for a whole decision. One that steers a branch has only the ways that are not ruled out.
    pub fn outcomes(self, decision: usize) -> Option<[Live; 2]> {
        let Some(&position) = self.places.branch_ends.get(&decision) else {
            return self
                .condition(self.plan.map.decisions[decision].site.span)
                .cloned();
        };
        let file = self.file.index();
        let ways = [Deed::False, Deed::True].map(|deed| Edge {
            file,
            position,
            deed,
        });
        let is_known = ways.iter().any(|way| self.survey.passed.contains_key(way));
        is_known.then(|| ways.map(|way| self.edge(way)))
    }

    fn decision(self, at: usize) -> Live {
        match self.outcomes(at) {
            Some(outcomes) => either(&outcomes),
            None => self.around(&self.plan.map.decisions[at].site),
        }
    }

    fn edge(self, edge: Edge) -> Live {
        self.survey.passed.get(&edge).cloned().unwrap_or_default()
    }

    fn around(self, site: &Site) -> Live {
        let place = self.places.around(site);
        place.map(|it| self.edge(it.edge)).unwrap_or_default()
    }
}
