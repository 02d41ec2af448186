//! Each test's share of a process, which a later run can take over.

use std::collections::BTreeSet;

use statecov_runtime::layout::outcome::WITHIN;

use super::{NameId, Outcome, Process};
use crate::Location;

impl Process {
    pub(crate) fn outcomes_mut(&mut self) -> impl Iterator<Item = &mut Outcome> {
        (self.transitions.iter_mut().map(|it| &mut it.outcome))
            .chain(self.stays.iter_mut().map(|it| &mut it.outcome))
            .chain(self.samples.iter_mut().map(|it| &mut it.outcome))
    }

    /// Each test with each machine that it has stepped.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &str)> {
        let outcomes = (self.transitions.iter().map(|it| &it.outcome))
            .chain(self.stays.iter().map(|it| &it.outcome));
        outcomes.map(|it| (&self[it.test], &self[it.machine]))
    }

    /// Each test with each probe that it has counted.
    pub fn probes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.contexts.iter().flat_map(|context| {
            let counts = context.counts.iter();
            counts.map(|(counter, _)| (&self[context.test], counter.probe))
        })
    }

    /// The tests that have recorded anything.
    pub fn tests(&self) -> BTreeSet<&str> {
        let contexts = self.contexts.iter().filter(|it| !it.counts.is_empty());
        let counted = contexts.map(|it| &self[it.test]);
        counted.chain(self.steps().map(|it| it.0)).collect()
    }

    /// Forgets what all other tests recorded.
    pub fn keep_tests(&mut self, tests: &BTreeSet<String>) {
        let is_kept = |test: NameId| tests.contains(&self.names[test.0 as usize]);
        self.contexts.retain(|it| is_kept(it.test));
        self.transitions.retain(|it| is_kept(it.outcome.test));
        self.stays.retain(|it| is_kept(it.outcome.test));
        self.samples.retain(|it| is_kept(it.outcome.test));
        self.writes.retain(|it| is_kept(it.test));
        if self.samples.is_empty() {
            self.condensed_for.clear();
        }
    }

    /// Gives each place in the source the line that `new_line` has for its path and line.
    pub fn move_places(&mut self, new_line: impl Fn(&str, u32) -> u32) {
        let mut places = BTreeSet::from_iter(self.writes.iter().map(|it| it.place));
        for outcome in self.outcomes_mut() {
            places.insert(outcome.place);
            for frame in &mut outcome.frames {
                frame.line = new_line(&frame.path, frame.line);
            }
        }
        for place in places {
            let name = &mut self.names[place.0 as usize];
            let end = name.find(char::from(WITHIN)).unwrap_or(name.len());
            let Location { path, line } = Location::parse(&name[..end]);
            if line != 0 {
                name.replace_range(..end, &format!("{path}:{}", new_line(&path, line)));
            }
        }
    }
}
