//! Which executable line tells whether another line ran.

use std::cmp::Reverse;

use statecov_analysis::extents;

use crate::{FileCoverage, Span};

/// For each line of a file: the first line of the innermost statement, arm, condition or signature around it.
pub(super) struct Owners(Vec<u32>);

impl Owners {
    pub fn new(source: &str, covered: &FileCoverage<'_>) -> Self {
        // The source also has the statements that are in no total, and the probe map those in macros.
        let mut extents = extents::of_file(source);
        let conditions = covered.decisions.iter().flat_map(|it| &it.conditions);
        let statements = covered.statements.iter().map(|it| it.span);
        let spans = statements.chain(conditions.map(|it| it.span));
        extents.extend(spans.map(|it: Span| it.start.line..=it.end.line));
        extents.sort_by_key(|it| (*it.start(), Reverse(*it.end())));

        let mut owners = Vec::from_iter(0..=source.lines().count() as u32);
        for extent in extents {
            let (first, last) = extent.into_inner();
            let inside = owners
                .iter_mut()
                .take(last as usize + 1)
                .skip(first as usize);
            inside.for_each(|owner| *owner = first);
        }
        for line in &covered.lines {
            if let Some(owner) = owners.get_mut(line.number as usize).filter(|_| !line.dwarf) {
                *owner = line.number;
            }
        }
        Self(owners)
    }

    pub fn of(&self, line: u32) -> u32 {
        self.0.get(line as usize).copied().unwrap_or(line)
    }
}
