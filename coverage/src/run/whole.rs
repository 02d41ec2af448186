//! The run itself, and how builds and other runs are added to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use statecov_instrument::options::Metrics;
use statecov_instrument::unit::{Unit, Unmeasured};
use statecov_model::simulation::Simulation;

use super::file::ProbeIndex;
use super::{FileId, Hits, Inputs, Location, Occurrence, Part, RunFile, RunMachine};
use crate::Cost;

/// Why data cannot become part of a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// Two builds compiled different text under this path.
    #[error("{0} differs between the runs")]
    DifferentSource(String),
    /// Two builds gave this file different probes.
    #[error(
        "{0} has other probes in one of the runs, which had other settings or another version of statecov"
    )]
    DifferentProbes(String),
    /// This program counted a probe that the build does not have.
    #[error("the data of {0} comes from another build")]
    OtherBuild(String),
}

/// The sources, probe maps and counts of one or more test runs. It needs no other file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Run {
    pub(crate) files: Vec<RunFile>,
    pub(crate) machines: BTreeMap<String, RunMachine>,
    pub(crate) hits: Hits,
    /// The part of `hits` that a target without files has sent.
    #[serde(skip_serializing_if = "Hits::is_empty")]
    pub(crate) on_target: Hits,
    pub(crate) tests: BTreeMap<String, Hits>,
    pub(crate) passed: BTreeMap<String, bool>,
    /// The programs that some test started in a run that failed. They neither passed nor failed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unjudged: BTreeSet<String>,
    /// The `#[test]` functions that were built, whether they ran or not.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) built_tests: BTreeSet<String>,
    /// The tests that `--changed` took over from an earlier run.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) carried: BTreeSet<String>,
    pub(crate) unmeasured: BTreeSet<Unmeasured>,
    /// Whether reports leave out the paths of tests, examples and benchmarks unless they are asked for.
    pub hides_test_paths: bool,
    /// The metrics that had probes.
    #[serde(skip_serializing_if = "Metrics::is_all")]
    pub metrics: Metrics,
    /// The size of each firmware program, by its name and target.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub costs: BTreeMap<String, Cost>,
    /// The source that it was built from, with or without probes.
    #[serde(skip_serializing_if = "Inputs::is_empty")]
    pub inputs: Inputs,
    /// These two follow from `files`, and are brought up to date on use.
    #[serde(skip)]
    ids: HashMap<String, FileId>,
    #[serde(skip)]
    pub(super) blocks: Option<ProbeIndex>,
}

impl Run {
    /// A run of this build in which nothing has run yet. Feed it with [`Run::add`].
    pub fn new(units: impl IntoIterator<Item = Unit>) -> Result<Self, RunError> {
        let mut run = Self::default();
        for unit in units {
            run.add_unit(unit, None)?;
        }
        Ok(run)
    }

    /// Adds the code of the target with this name, which does not build and so never runs.
    pub fn add_unbuilt(&mut self, target: &str, unit: Unit) -> Result<(), RunError> {
        self.add_unit(unit, Some(target))
    }

    /// Adds one crate.
    fn add_unit(&mut self, unit: Unit, unbuilt: Option<&str>) -> Result<(), RunError> {
        for file in unit.files {
            self.add_file(RunFile {
                path: file.path,
                package: unit.package.clone(),
                source: file.source,
                map: Some(file.map),
                kept: file.kept,
                dropped: file.dropped,
                operands: file.operands,
                unbuilt: unbuilt.map(str::to_owned),
                ..RunFile::default()
            })?;
        }
        for declared in unit.machines {
            let machine = self
                .machines
                .entry(declared.declaration.name.clone().unwrap_or_default());
            machine.or_default().add_part(Part {
                package_folder: unit.package_folder.clone(),
                declared,
            });
        }
        for (machine, path, line, function) in unit.writes {
            let (machine, place) = (
                self.machines.entry(machine).or_default(),
                Location { path, line },
            );
            machine
                .writers
                .extend(function.map(|it| (place.clone(), it)));
            machine.writes.entry(place).or_default();
        }
        self.built_tests.extend(unit.tests);
        self.unmeasured.extend(unit.unmeasured);
        Ok(())
    }

    /// Notes whether a test passed. Of several runs of a test, each must pass.
    pub fn set_passed(&mut self, test: &str, passed: bool) {
        self.tests.entry(test.to_owned()).or_default();
        *self.passed.entry(test.to_owned()).or_insert(true) &= passed;
    }

    /// Notes a program that may or may not have run for a test that failed.
    pub fn set_unjudged(&mut self, program: &str) {
        self.tests.entry(program.to_owned()).or_default();
        self.unjudged.insert(program.to_owned());
    }

    /// Adds a mission that a machine ran, which counts as a test.
    pub fn add_simulation(&mut self, machine: &str, simulation: Simulation) {
        self.set_passed(&simulation.name, simulation.has_passed());
        self.machines
            .entry(machine.to_owned())
            .or_default()
            .simulations
            .push(simulation);
    }

    /// Lists something that could not be measured.
    pub fn add_unmeasured(&mut self, unmeasured: Unmeasured) {
        self.unmeasured.insert(unmeasured);
    }

    /// Adds another run of the same source. After an error, nothing has changed.
    pub fn merge(&mut self, mut other: Self) -> Result<(), RunError> {
        for file in &other.files {
            self.find(file).map(drop)?;
        }
        if let Some(path) = self.inputs.difference(&other.inputs) {
            return Err(RunError::DifferentSource(path));
        }
        let files = std::mem::take(&mut other.files).into_iter();
        other.renumber(
            &files
                .map(|file| self.add_file(file))
                .collect::<Result<Vec<_>, _>>()?,
        );
        self.hits.add(&other.hits);
        self.on_target.add(&other.on_target);
        self.metrics = self.metrics.min(other.metrics);
        self.costs.extend(other.costs);
        self.inputs.add(other.inputs);
        for (test, hits) in other.tests {
            self.tests.entry(test).or_default().add(&hits);
        }
        for (name, more) in other.machines {
            self.machines.entry(name).or_default().add(more);
        }
        for (test, &passed) in &other.passed {
            self.set_passed(test, passed);
        }
        self.built_tests.extend(other.built_tests);
        self.unjudged.extend(other.unjudged);
        self.carried.extend(other.carried);
        self.unmeasured.extend(other.unmeasured);
        self.hides_test_paths |= other.hides_test_paths;
        Ok(())
    }

    /// Declares the lines of a file that have block probes. They stay out of the totals.
    pub fn add_dwarf_file(
        &mut self,
        path: String,
        source: String,
        lines: BTreeSet<u32>,
    ) -> Result<FileId, RunError> {
        self.add_file(RunFile {
            path,
            source,
            dwarf_lines: lines,
            ..RunFile::default()
        })
    }

    /// The files.
    pub fn files(&self) -> &[RunFile] {
        &self.files
    }

    /// The machines by name.
    pub fn machines(&self) -> &BTreeMap<String, RunMachine> {
        &self.machines
    }

    /// Whether nothing at all ran.
    pub fn is_empty(&self) -> bool {
        self.hits.is_empty()
            && self
                .machines
                .values()
                .all(|machine| machine.states.is_empty())
    }

    /// Every recorded stack, to be resolved before the run leaves the host that has its programs.
    pub fn occurrences_mut(&mut self) -> impl Iterator<Item = &mut Occurrence> {
        self.machines
            .values_mut()
            .flat_map(RunMachine::occurrences_mut)
    }

    /// Puts the files in the order of their paths, and forgets those that `keep` refuses.
    pub(crate) fn select_files(&mut self, keep: impl Fn(&RunFile) -> bool) {
        let mut files: Vec<_> = std::mem::take(&mut self.files)
            .into_iter()
            .enumerate()
            .collect();
        let mut ids = vec![None; files.len()];
        files.retain(|(_, file)| keep(file));
        files.sort_by(|(_, a), (_, b)| a.path.cmp(&b.path));
        for (old, file) in files {
            ids[old] = Some(FileId(self.files.len() as u32));
            self.files.push(file);
        }
        self.renumber(&ids);
        (self.ids, self.blocks) = Default::default();
    }

    fn renumber(&mut self, ids: &[impl Copy + Into<Option<FileId>>]) {
        let in_machines = self.machines.values_mut().flat_map(RunMachine::hits_mut);
        for hits in in_machines
            .chain(self.tests.values_mut())
            .chain([&mut self.hits, &mut self.on_target])
        {
            hits.renumber(|file| (*ids.get(file.index())?).into());
        }
    }

    /// The file with the same path, which must be the same file.
    fn find(&mut self, new: &RunFile) -> Result<Option<FileId>, RunError> {
        let unlisted = self.files.iter().zip(0..).skip(self.ids.len());
        self.ids
            .extend(unlisted.map(|(file, id)| (file.path.clone(), FileId(id))));
        let Some(&id) = self.ids.get(&new.path) else {
            return Ok(None);
        };
        let old = &self.files[id.index()];
        if old.source != new.source {
            Err(RunError::DifferentSource(new.path.clone()))
        } else if old
            .built_map()
            .zip(new.built_map())
            .is_some_and(|(old, new)| old != new)
        {
            Err(RunError::DifferentProbes(new.path.clone()))
        } else {
            Ok(Some(id))
        }
    }

    fn add_file(&mut self, new: RunFile) -> Result<FileId, RunError> {
        if new.map.is_some() {
            self.blocks = None;
        }
        let Some(id) = self.find(&new)? else {
            self.files.push(new);
            return Ok(FileId(self.files.len() as u32 - 1));
        };
        let old = &mut self.files[id.index()];
        if new.unbuilt.is_some() && old.map.is_some() {
            return Ok(id);
        }
        if new.map.is_some() && old.built_map().is_none() {
            (old.map, old.package, old.unbuilt) = (new.map, new.package, new.unbuilt);
            old.kept.clear();
        }
        old.kept.extend(new.kept);
        old.dropped.extend(new.dropped);
        old.operands.extend(new.operands);
        old.dwarf_lines.extend(new.dwarf_lines);
        Ok(id)
    }
}
