//! The one value that every renderer reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use crate::run::{Hits, StateRecord};
use crate::source::counts::Counts;
use crate::source::plan::{ItemKind, Plan};
use crate::source::reach::{Reach, Within};
use crate::source::view::{FileView, WayAt};
use crate::{
    Cost, Exclusion, File, FileCoverage, FileId, Line, MachineCoverage, McdcForm, Metrics, OwnKeys,
    TestId, Totals, Unmeasured, Warning,
};

/// The part of a run that is looked at. `machine`, `state` and `transition` are positions in their lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum RunScope {
    /// The whole run, or under [`Options::state`] that state.
    All,
    /// What ran in any step of a machine, against what could.
    Machine { machine: usize },
    /// What ran in a state, against what could.
    State { machine: usize, state: usize },
    /// One of [`State::visits`], against what could run in the state.
    Visit {
        machine: usize,
        state: usize,
        visit: u32,
    },
    /// What belongs to a transition, against what could run in either of its states.
    Transition { machine: usize, transition: usize },
    /// What one test ran, against everything.
    Test(TestId),
}

/// How to make a report.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The form of MC/DC.
    pub mcdc: McdcForm,
    /// Says of a path whether its file is left out.
    pub ignore: Option<&'a dyn Fn(&str) -> bool>,
    /// Limits the report to one state, written `State` or `machine:State`.
    pub state: Option<&'a str>,
    /// What statecov.toml adds to the machines' own code, and rules out.
    pub own_keys: &'a [OwnKeys],
}

/// The state that a report is limited to.
#[derive(Debug)]
pub struct OneState {
    /// A position in [`Coverage::machines`].
    pub machine: usize,
    /// Its name in the code, or for a composite in the diagram.
    pub name: String,
    /// The states of the code that it is made of.
    pub states: Vec<usize>,
    pub(super) hits: Hits,
}

/// Why no report can be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CoverageError {
    /// [`Options::state`] names no state.
    #[error("no machine has a state `{name}`\n  help: {cure}")]
    UnknownState {
        /// The name as given.
        name: String,
        /// What to write instead.
        cure: String,
    },
    /// [`Options::state`] names a state of several machines.
    #[error("several machines have a state `{name}`\n  help: write one of {}", choices.join(", "))]
    AmbiguousState {
        /// The name as given.
        name: String,
        /// Each as `machine:State`.
        choices: Vec<String>,
    },
}

/// A run joined with its sources and specs.
#[derive(Debug, Default)]
pub struct Coverage {
    /// The totals of all files and machines.
    pub totals: Totals,
    /// The files that have something to cover, sorted by path.
    pub files: Vec<File>,
    /// The machines, sorted by name.
    pub machines: Vec<MachineCoverage>,
    /// The tests' names, sorted.
    pub tests: Vec<String>,
    /// For each test, whether it passed, if that is known.
    pub passed: Vec<Option<bool>>,
    /// The `#[test]` functions that were built, whether they ran or not.
    pub built_tests: Vec<String>,
    /// The names of the tests that did not run, and count as in an earlier run.
    pub carried: Vec<String>,
    /// The requirements, once [`Requirements::cover`](crate::requirements::Requirements::cover) has added them.
    pub requirements: Vec<crate::requirements::RequirementCoverage>,
    /// What could not be measured, sorted by place.
    pub unmeasured: Vec<Unmeasured>,
    /// What the user took out of the totals.
    pub exclusions: Vec<Exclusion>,
    /// Stale exclusions, unused allowances and the like.
    pub warnings: Vec<Warning>,
    /// The form of MC/DC.
    pub mcdc: McdcForm,
    /// The metrics of the source that were recorded. The others have no goals.
    pub metrics: Metrics,
    /// The size of each firmware program, by its name and target.
    pub costs: BTreeMap<String, Cost>,
    /// The state that [`RunScope::All`] stands for, under [`Options::state`].
    pub limit: Option<OneState>,
    pub(super) plans: Vec<Plan>,
    /// For each file, the byte at which each line starts, and then its length.
    pub(super) line_starts: Vec<OnceLock<Vec<usize>>>,
    pub(super) hits: Hits,
    pub(super) on_target: Hits,
    pub(super) test_hits: Vec<Hits>,
    pub(super) machine_hits: Vec<MachineHits>,
}

/// What ran in the scopes of one machine, and what could.
#[derive(Debug)]
pub(crate) struct MachineHits {
    pub all: Hits,
    pub states: Vec<StateRecord>,
    /// Each with the positions of its two states.
    pub transitions: Vec<([usize; 2], Hits)>,
    pub reach: Reach,
}

impl MachineHits {
    pub fn in_states(&self) -> Vec<&Hits> {
        self.states.iter().map(|state| &state.hits).collect()
    }
}

impl Coverage {
    /// Each file with its id.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files
            .iter()
            .zip(0..)
            .map(|(file, id)| (FileId(id), file))
    }

    /// The file that has this path.
    pub fn find_file(&self, path: &str) -> Option<FileId> {
        File::find(&self.files, path)
    }

    /// Whether block probes tell of any line of a file.
    pub fn has_dwarf_lines(&self, file: FileId) -> bool {
        !self.plans[file.index()].dwarf_lines.is_empty()
    }

    /// All that a scope covered of a file. Takes time in proportion to what ran or could run.
    pub fn file(&self, file: FileId, scope: RunScope) -> FileCoverage<'_> {
        self.view(file, scope).coverage()
    }

    /// Only the executable lines of [`Self::file`], which is much quicker.
    pub fn lines(&self, file: FileId, scope: RunScope) -> Vec<Line> {
        self.view(file, scope).lines()
    }

    /// The files in which something ran or could run in a scope.
    pub fn files_in(&self, scope: RunScope) -> Vec<FileId> {
        let (hits, reach) = self.resolve(scope);
        let Some((reach, within)) = reach else {
            return self.files().map(|(id, _)| id).collect();
        };
        let ran = hits.into_iter().flat_map(Hits::files).map(|(file, _)| file);
        BTreeSet::from_iter(ran.chain(reach.files(within)))
            .into_iter()
            .collect()
    }

    /// The lines that ran in a scope, those from DWARF too. Takes time in proportion to what ran.
    pub fn lines_run(&self, scope: RunScope) -> Vec<(FileId, Vec<u32>)> {
        let files = self.resolve(scope).0.into_iter().flat_map(Hits::files);
        let lines = files.map(|(file, _)| (file, self.view(file, scope).lines_run()));
        lines.filter(|(_, lines)| !lines.is_empty()).collect()
    }

    /// The lines of a file that ran, but not on a target without files. None did, unless something ran on one.
    pub fn lines_only_on_host(&self, file: FileId) -> Vec<u32> {
        if self.on_target.is_empty() || self.limit.is_some() {
            return Vec::new();
        }
        let everywhere = self.view(file, RunScope::All);
        let counts = Counts(self.on_target.in_file(file));
        let on_target = FileView {
            counts,
            ..everywhere
        }
        .lines_run();
        let mut lines = everywhere.lines_run();
        lines.retain(|it| on_target.binary_search(it).is_err());
        lines
    }

    /// The ways of a file's branches that ran or could run in a scope, each with whether it did.
    pub(crate) fn ways(&self, file: FileId, scope: RunScope) -> Vec<(WayAt, bool)> {
        self.view(file, scope).ways()
    }

    /// The ways that were taken in a scope. Takes time in proportion to what ran.
    pub(crate) fn ways_taken(&self, scope: RunScope) -> Vec<(FileId, Vec<WayAt>)> {
        let files = self.resolve(scope).0.into_iter().flat_map(Hits::files);
        let ways = files.map(|(file, _)| (file, self.view(file, scope).ways_taken()));
        ways.filter(|(_, ways)| !ways.is_empty()).collect()
    }

    /// For each line of a file that ran, the tests that ran it.
    pub fn tests_by_line(&self, file: FileId) -> BTreeMap<u32, Vec<TestId>> {
        let mut lines: BTreeMap<u32, Vec<TestId>> = BTreeMap::new();
        for test in (0..self.tests.len()).map(TestId) {
            for line in self.view(file, RunScope::Test(test)).lines_run() {
                lines.entry(line).or_default().push(test);
            }
        }
        lines
    }

    /// For each line of a file, the states of a machine that it ran in and those that it only could run in.
    pub fn states_by_line(&self, file: FileId, machine: usize) -> BTreeMap<u32, LineStates> {
        let mut lines: BTreeMap<u32, LineStates> = BTreeMap::new();
        for state in 0..self.machines[machine].states.len() {
            for line in self
                .view(file, RunScope::State { machine, state })
                .lines_run()
            {
                lines.entry(line).or_default().ran.push(state);
            }
        }
        let items = self.plans[file.index()].items.iter().enumerate();
        for (at, item) in items.filter(|(_, item)| matches!(item.kind, ItemKind::Line(_))) {
            for state in self.machine_hits[machine].reach.states(file, at) {
                let line = lines.entry(item.position.line).or_default();
                if line.ran.binary_search(&state).is_err() {
                    line.missed.push(state);
                }
            }
        }
        lines
    }

    /// What ran in a scope, and what limits that which could.
    fn resolve(&self, scope: RunScope) -> (Option<&Hits>, Option<(&Reach, Within<'_>)>) {
        let of = |machine: usize| &self.machine_hits[machine];
        let (hits, machine, within) = match scope {
            RunScope::All => match &self.limit {
                Some(it) => (Some(&it.hits), it.machine, Some(it.states.as_slice())),
                None => return (Some(&self.hits), None),
            },
            RunScope::Test(test) => return (Some(&self.test_hits[test.0]), None),
            RunScope::Machine { machine } => (Some(&of(machine).all), machine, None),
            RunScope::State { machine, state } => (
                Some(&of(machine).states[state].hits),
                machine,
                of(machine).reach.only(state),
            ),
            RunScope::Visit {
                machine,
                state,
                visit,
            } => (
                of(machine).states[state].visits.get(&visit),
                machine,
                of(machine).reach.only(state),
            ),
            RunScope::Transition {
                machine,
                transition,
            } => {
                let (ends, hits) = &of(machine).transitions[transition];
                (Some(hits), machine, Some(ends.as_slice()))
            }
        };
        (hits, Some((&of(machine).reach, within)))
    }

    pub(super) fn view(&self, file: FileId, scope: RunScope) -> FileView<'_> {
        let (hits, reach) = self.resolve(scope);
        FileView {
            plan: &self.plans[file.index()],
            counts: Counts(hits.map_or(&[], |hits| hits.in_file(file))),
            form: self.mcdc,
            limit: reach.map(|(reach, within)| reach.limit(file, within)),
        }
    }
}

/// The states of one line, as positions in [`MachineCoverage::states`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineStates {
    /// Those that it ran in.
    pub ran: Vec<usize>,
    /// Those that it could run in and did not.
    pub missed: Vec<usize>,
}
