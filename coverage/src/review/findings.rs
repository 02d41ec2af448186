//! The changed lines, and the states that they ran in.

use std::collections::{BTreeMap, BTreeSet};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::owners::Owners;
use crate::document::Branch;
use crate::{Coverage, FileId, Location, RunScope, Total, Unmeasured};

/// A file that the change added or edited.
#[derive(Clone, Debug)]
pub struct ChangedFile {
    /// Its path now, from the workspace's root.
    pub path: String,
    /// Its text before the change, under whatever name; empty if it is new.
    pub before: String,
}

/// What became of the changed lines.
#[derive(Default)]
pub struct Findings<'c> {
    /// How many of the executable ones ran.
    pub lines: Total,
    /// How many ran, but not in every state that they could run in.
    pub partly: usize,
    pub stretches: Vec<Stretch<'c>>,
    /// Changed Rust files that the run does not have.
    pub unknown_files: Vec<&'c str>,
    /// What could not be measured in the changed files.
    pub unmeasured: Vec<&'c Unmeasured>,
    changed: BTreeMap<&'c str, BTreeSet<u32>>,
}

/// Changed lines that follow one another and share a verdict.
pub struct Stretch<'c> {
    pub path: &'c str,
    pub first: u32,
    pub last: u32,
    /// The first line's text.
    pub code: &'c str,
    pub status: LineStatus<'c>,
}

#[derive(PartialEq, Eq)]
pub struct LineStatus<'c> {
    pub ran: bool,
    pub machines: Vec<States<'c>>,
    /// The ways of its branches that no test took, although it ran.
    pub untaken: Vec<String>,
}

/// The states of one machine that a line ran in, and those that it only could run in.
#[derive(PartialEq, Eq)]
pub struct States<'c> {
    pub machine: &'c str,
    pub ran: Vec<&'c str>,
    pub missed: Vec<&'c str>,
}

impl LineStatus<'_> {
    fn misses_a_state(&self) -> bool {
        self.machines.iter().any(|states| !states.missed.is_empty())
    }
}

impl Stretch<'_> {
    pub fn has_gap(&self) -> bool {
        !self.status.ran || self.status.misses_a_state() || !self.status.untaken.is_empty()
    }
}

impl<'c> Findings<'c> {
    pub fn new(coverage: &'c Coverage, changed: &'c [ChangedFile]) -> Self {
        let mut findings = Self::default();
        for file in changed {
            match coverage.find_file(&file.path) {
                Some(id) => findings.add_file(coverage, id, &file.before),
                None => findings.unknown_files.push(&file.path),
            }
        }
        let in_changed_file = |it: &&Unmeasured| changed.iter().any(|file| file.path == it.path);
        findings.unmeasured = coverage.unmeasured.iter().filter(in_changed_file).collect();
        findings
    }

    pub fn is_changed(&self, location: &Location) -> bool {
        self.changed
            .get(&*location.path)
            .is_some_and(|lines| lines.contains(&location.line))
    }

    fn add_file(&mut self, coverage: &'c Coverage, id: FileId, before: &str) {
        let file = &coverage.files[id.index()];
        let covered = coverage.file(id, RunScope::All);
        let source: Vec<&str> = file.source.lines().collect();
        let code = statecov_analysis::lines::lines_with_code(&file.source);
        let changed = changed_lines(before, &source);
        let owners = Owners::new(&file.source, &covered);
        // A statement is changed if any of its own lines is.
        let edited = BTreeSet::from_iter(changed.intersection(&code).map(|&it| owners.of(it)));
        let by_machine: Vec<_> = (0..coverage.machines.len())
            .map(|machine| coverage.states_by_line(id, machine))
            .collect();
        let mut untaken: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for branch in covered.branches.iter().map(Branch::new) {
            for way in branch.ways.iter().filter(|way| way.count == 0) {
                untaken
                    .entry(owners.of(way.line))
                    .or_default()
                    .push(branch.describe(way));
            }
        }
        let mut continues = false;
        for line in &covered.lines {
            if line.dwarf || !(changed.contains(&line.number) || edited.contains(&line.number)) {
                continues = false;
                continue;
            }
            let mut machines = Vec::new();
            for (machine, lines) in coverage.machines.iter().zip(&by_machine) {
                let names = |states: &[usize]| {
                    states
                        .iter()
                        .map(|&state| &*machine.states[state].name)
                        .collect()
                };
                if let Some(states) = lines.get(&line.number) {
                    machines.push(States {
                        machine: &machine.name,
                        ran: names(&states.ran),
                        missed: names(&states.missed),
                    });
                }
            }
            let ran = line.count > 0;
            let ways = untaken.remove(&line.number).filter(|_| ran);
            let status = LineStatus {
                ran,
                machines,
                untaken: ways.unwrap_or_default(),
            };
            self.lines.count(ran);
            self.partly += usize::from(ran && status.misses_a_state());
            match self.stretches.last_mut() {
                Some(stretch) if continues && stretch.status == status => {
                    stretch.last = line.number
                }
                _ => {
                    let code = source
                        .get(line.number as usize - 1)
                        .map_or("", |text| text.trim());
                    self.stretches.push(Stretch {
                        path: &file.path,
                        first: line.number,
                        last: line.number,
                        code,
                        status,
                    });
                }
            }
            continues = true;
        }
        self.changed.insert(&file.path, changed);
    }
}

/// The lines that are new or edited. One that was only indented otherwise has not changed.
fn changed_lines(before: &str, after: &[&str]) -> BTreeSet<u32> {
    let before: Vec<&str> = before
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .collect();
    let after: Vec<&str> = after.iter().map(|line| line.trim()).collect();
    let edits = capture_diff_slices(Algorithm::Patience, &before, &after)
        .into_iter()
        .filter(|op| !matches!(op, DiffOp::Equal { .. }));
    edits
        .flat_map(|op| op.new_range())
        .map(|index| index as u32 + 1)
        .collect()
}
