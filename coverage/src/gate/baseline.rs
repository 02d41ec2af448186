//! Losses against an earlier statecov.json.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use super::goals;
use super::lineage::{self, FileLine};
use crate::document::{Document, Drawn, FORMAT, MachineEntry, fingerprint};
use crate::requirements::Status;
use crate::words::{self, one_line};
use crate::{Coverage, Location, Metric, RunScope};

/// Why a file cannot serve as a baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// It is not JSON, or has other fields.
    #[error("it is not a statecov.json: {0}")]
    Malformed(#[from] serde_json::Error),
    /// Its `format` is another version's, or it lacks a part.
    #[error("it is not a whole statecov.json of format {FORMAT}")]
    Format,
    /// It does not say which lines were covered.
    #[error("it was written with `--summary-only`, or has lost its fingerprints")]
    Summary,
}

/// A goal's metric and description.
type Described = (Metric, String);

/// An earlier report.
#[derive(Debug)]
pub struct Baseline(Document);

/// A goal that was covered, still exists, and is uncovered now.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LostGoal {
    /// Where it is now; none for what is not in the source.
    pub location: Option<Location>,
    /// The goal.
    pub what: String,
    /// Its kind.
    pub metric: Metric,
}

impl LostGoal {
    /// Whether a tolerance may excuse it.
    pub fn is_tolerable(&self) -> bool {
        !matches!(
            self.metric,
            Metric::States | Metric::Transitions | Metric::Requirements
        )
    }
}

impl fmt::Display for LostGoal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self
            .location
            .as_ref()
            .map(|location| format!("{location}: "))
            .unwrap_or_default();
        f.write_str(&one_line(&format!("{place}{}", self.what)))
    }
}

impl Baseline {
    /// The metrics whose goals it compares.
    pub const METRICS: [Metric; 13] = [
        Metric::Lines,
        Metric::Statements,
        Metric::Branches,
        Metric::Decisions,
        Metric::Conditions,
        Metric::Mcdc,
        Metric::Relational,
        Metric::States,
        Metric::Transitions,
        Metric::Guards,
        Metric::GuardMcdc,
        Metric::GuardRelational,
        Metric::Requirements,
    ];

    /// Reads the text of a statecov.json.
    pub fn read(text: &str) -> Result<Self, BaselineError> {
        let document: Document = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        let mut files = document
            .files
            .iter()
            .filter(|file| !file.dwarf && !file.lines.is_empty());
        let has_its_files = document
            .totals
            .get(Metric::Lines)
            .is_some_and(|lines| lines.total == 0 || !document.files.is_empty());
        if document.format != FORMAT || !has_its_files {
            Err(BaselineError::Format)
        } else if document.summary_only
            || files
                .any(|file| fingerprint::parse(&file.fingerprints).is_none_or(|it| it.is_empty()))
        {
            Err(BaselineError::Summary)
        } else {
            Ok(Self(document))
        }
    }

    /// The report itself.
    pub fn document(&self) -> &Document {
        &self.0
    }

    /// Everything of these metrics that was lost, in the order of the source. `now` describes `coverage`.
    ///
    /// A line that no longer runs is one loss, whatever else was on it.
    pub fn losses(&self, coverage: &Coverage, now: &Document, metrics: &[Metric]) -> Vec<LostGoal> {
        let moved = lineage::trace(&self.0.files, &now.files);
        let mut lost = self.lost_in_files(now, &moved);
        let mut unplaced = self.lost_requirements(now);
        for (position, machine) in now.machines.iter().enumerate() {
            let Some(old) = self.machine(&machine.name) else {
                continue;
            };
            for (metric, what) in lost_in_machine(old, machine, self.0.mcdc_form == now.mcdc_form) {
                unplaced.push((metric, format!("{what} of machine `{}`", machine.name)));
            }
            if now.state.is_none() {
                for (place, goal) in self.lost_in_states(coverage, position, old, &moved, metrics) {
                    lost.entry(place).or_default().push(goal);
                }
            }
        }
        let mut losses = Vec::new();
        let mut add = |location: Option<Location>, mut goals: Vec<Described>| {
            goals.retain(|(metric, _)| metrics.contains(metric));
            if goals.iter().any(|(_, what)| what == goals::LINE) {
                goals.retain(|(_, what)| what == goals::LINE);
            }
            for (metric, what) in goals {
                let location = location.clone();
                losses.push(LostGoal {
                    location,
                    what,
                    metric,
                });
            }
        };
        add(None, unplaced);
        for ((file, line), goals) in lost {
            let path = now.files[file].path.clone();
            add(Some(Location { path, line }), goals);
        }
        losses
    }

    fn lost_requirements(&self, now: &Document) -> Vec<Described> {
        let full = self
            .0
            .requirements
            .iter()
            .filter(|it| it.status == Status::Full);
        let were_full: BTreeSet<&str> = full.map(|it| &*it.id).collect();
        let lost = now
            .requirements
            .iter()
            .filter(|it| it.status != Status::Full && were_full.contains(&*it.id));
        lost.map(|it| (Metric::Requirements, format!("the requirement `{}`", it.id)))
            .collect()
    }

    /// How many goals it had covered, for a tolerance in percent.
    pub fn covered_goals(&self) -> usize {
        let in_files = self
            .0
            .files
            .iter()
            .flat_map(|file| goals::of(file, true))
            .filter(|(_, covered)| *covered)
            .count();
        let in_machine = |machine: &MachineEntry| {
            let states = machine.states.iter().filter(|state| state.reached);
            let in_states: usize = states
                .map(|state| {
                    let ways = state.ways.values().map(Vec::len);
                    1 + state
                        .lines
                        .values()
                        .map(Vec::len)
                        .chain(ways)
                        .sum::<usize>()
                })
                .sum();
            in_states
                + machine
                    .arrows
                    .iter()
                    .filter(|arrow| arrow.count > 0)
                    .count()
        };
        in_files + self.0.machines.iter().map(in_machine).sum::<usize>()
    }

    pub(crate) fn machine(&self, name: &str) -> Option<&MachineEntry> {
        self.0.machines.iter().find(|machine| machine.name == name)
    }

    fn lost_in_files(
        &self,
        now: &Document,
        moved: &HashMap<FileLine, FileLine>,
    ) -> BTreeMap<FileLine, Vec<Described>> {
        let with_mcdc = self.0.mcdc_form == now.mcdc_form;
        let current: Vec<_> = now
            .files
            .iter()
            .map(|file| goals::of(file, with_mcdc))
            .collect();
        let mut lost: BTreeMap<FileLine, Vec<Described>> = BTreeMap::new();
        for (old_file, file) in self.0.files.iter().enumerate() {
            for ((line, metric, what, position), _) in goals::of(file, with_mcdc)
                .into_iter()
                .filter(|(_, covered)| *covered)
            {
                let Some(&(file, line)) = moved.get(&(old_file, line)) else {
                    continue;
                };
                let key = (line, metric, what, position);
                if current[file].get(&key) == Some(&false) {
                    lost.entry((file, line)).or_default().push((metric, key.2));
                }
            }
        }
        lost
    }

    /// The lines and the ways of branches that ran in a state, could still run there, and did not.
    fn lost_in_states(
        &self,
        coverage: &Coverage,
        machine: usize,
        old: &MachineEntry,
        moved: &HashMap<FileLine, FileLine>,
        metrics: &[Metric],
    ) -> Vec<(FileLine, Described)> {
        let paths = self.0.files.iter().map(|file| &*file.path);
        let old_files: HashMap<&str, usize> = paths.zip(0..).collect();
        let today = |path: &str, line: u32| moved.get(&(*old_files.get(path)?, line)).copied();
        let old_states: HashMap<&str, _> = old.states.iter().map(|it| (&*it.name, it)).collect();
        let mut lost = Vec::new();
        for (state, now) in coverage.machines[machine].states.iter().enumerate() {
            let Some(before) = old_states.get(&*now.name) else {
                continue;
            };
            let (mut ran, mut taken) = (BTreeSet::new(), BTreeSet::new());
            for (path, lines) in &before.lines {
                ran.extend(lines.iter().filter_map(|&line| today(path, line)));
            }
            for (path, ways) in &before.ways {
                taken.extend(
                    ways.iter()
                        .filter_map(|&(line, nth)| Some((today(path, line)?, nth))),
                );
            }
            let within = format!("in state `{}` of machine `{}`", now.name, old.name);
            let scope = RunScope::State { machine, state };
            for file in coverage.files_in(scope) {
                let mut lost_lines = BTreeSet::new();
                for line in coverage.lines(file, scope) {
                    let place = (file.index(), line.number);
                    if line.count == 0 && !line.dwarf && ran.contains(&place) {
                        lost_lines.insert(line.number);
                        lost.push((place, (Metric::Lines, format!("the line {within}"))));
                    }
                }
                for ((line, nth), is_taken) in coverage.ways(file, scope) {
                    let place = (file.index(), line);
                    let is_said = metrics.contains(&Metric::Lines) && lost_lines.contains(&line);
                    if !is_taken && !is_said && taken.contains(&(place, nth)) {
                        let what = format!("way {} of the line's branches {within}", nth + 1);
                        lost.push((place, (Metric::Branches, what)));
                    }
                }
            }
        }
        lost
    }
}

/// The states, the arrows and the goals of guards.
fn lost_in_machine(old: &MachineEntry, now: &MachineEntry, with_mcdc: bool) -> Vec<Described> {
    let mut lost = Vec::new();
    let were_reached: BTreeSet<&str> = old
        .states
        .iter()
        .filter(|it| it.reached)
        .map(|it| &*it.name)
        .collect();
    for state in now
        .states
        .iter()
        .filter(|it| !it.reached && were_reached.contains(&*it.name))
    {
        lost.push((Metric::States, format!("the state `{}`", state.name)));
    }
    for it in ArrowChanges::between(old, now).lost {
        let arrow = words::drawn(&it.from, &it.to, &it.label);
        lost.push((Metric::Transitions, format!("the arrow `{arrow}`")));
    }
    let before = goals::of_guards(&old.data.guards, with_mcdc);
    for (goal, is_covered) in goals::of_guards(&now.data.guards, with_mcdc) {
        if !is_covered && before.get(&goal) == Some(&true) {
            lost.push(goal);
        }
    }
    lost
}

/// How the coverage of a machine's arrows has changed.
#[derive(Debug, Default)]
pub(crate) struct ArrowChanges<'a> {
    pub gained: Vec<&'a Drawn>,
    pub lost: Vec<&'a Drawn>,
    /// Newly drawn, and not covered.
    pub untested: Vec<&'a Drawn>,
}

impl<'a> ArrowChanges<'a> {
    pub fn between(old: &MachineEntry, new: &'a MachineEntry) -> Self {
        let key = |drawn: &Drawn| {
            [&drawn.from, &drawn.to, &drawn.label].map(|name| statecov_model::name::key(name))
        };
        let mut before: HashMap<[String; 3], Vec<bool>> = HashMap::new();
        for arrow in old.arrows.iter().rev() {
            before
                .entry(key(&arrow.drawn))
                .or_default()
                .push(arrow.count > 0);
        }
        let mut changes = Self::default();
        for arrow in &new.arrows {
            match (
                before.get_mut(&key(&arrow.drawn)).and_then(Vec::pop),
                arrow.count > 0,
            ) {
                (Some(true), false) => changes.lost.push(&arrow.drawn),
                (None, false) => changes.untested.push(&arrow.drawn),
                (None | Some(false), true) => changes.gained.push(&arrow.drawn),
                _ => {}
            }
        }
        changes
    }
}
