//! What a run knows of one machine, under the names that the program gave.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use statecov_analysis::declaration::Declared;
use statecov_model::simulation::Simulation;

use super::samples::Samples;
use super::{Hits, Location, Occurrence, StepKey, StepRecord};

/// A state that was reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StateRecord {
    pub hits: Hits,
    pub visits: BTreeMap<u32, Hits>,
    pub tests: BTreeSet<String>,
    /// Sampled stacks, outermost call first, with the basic blocks that each stands for.
    pub stacks: BTreeMap<Vec<String>, u64>,
}

impl StateRecord {
    pub fn add(&mut self, other: Self) {
        self.hits.add(&other.hits);
        for (&visit, hits) in &other.visits {
            self.visits.entry(visit).or_default().add(hits);
        }
        self.tests.extend(other.tests);
        for (calls, blocks) in other.stacks {
            *self.stacks.entry(calls).or_default() += blocks;
        }
    }
}

/// One part of a machine, and the package that has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    /// The package's folder, to which `spec` is relative; empty for the root.
    pub package_folder: String,
    /// The impl, function or `record!`.
    pub declared: Declared,
}

/// One machine of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunMachine {
    /// Its impls, functions and uses of `record!`. None if only a macro declares it.
    pub parts: Vec<Part>,
    /// The values of its state's type, in the order of their declaration.
    pub(crate) listed_states: Vec<String>,
    pub(crate) listed_events: Vec<String>,
    pub(crate) states: BTreeMap<String, StateRecord>,
    pub(crate) transitions: BTreeMap<StepKey, StepRecord>,
    pub(crate) stays: BTreeMap<StepKey, StepRecord>,
    pub(crate) samples: Samples,
    /// The lines that write its state, each with whether it has.
    pub(crate) writes: BTreeMap<Location, bool>,
    /// The function that holds each of those lines.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) writers: BTreeMap<Location, String>,
    /// The missions that it ran against its plant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) simulations: Vec<Simulation>,
}

/// Appends the names that the list lacks.
pub(crate) fn extend_distinct(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    let mut known: BTreeSet<String> = list.iter().cloned().collect();
    list.extend(more.into_iter().filter(|name| known.insert(name.clone())));
}

impl RunMachine {
    /// The diagram that a part names, relative to the workspace root.
    pub fn spec(&self) -> Option<String> {
        self.parts.iter().find_map(|part| {
            let spec = part.declared.declaration.spec.as_ref()?;
            Some(
                std::path::Path::new(&part.package_folder)
                    .join(spec)
                    .to_string_lossy()
                    .into_owned(),
            )
        })
    }

    /// Builds with other features see other methods and variants of the same part.
    pub(super) fn add_part(&mut self, new: Part) {
        let place = |part: &Part| (part.declared.path.clone(), part.declared.line);
        match self.parts.binary_search_by_key(&place(&new), place) {
            Err(at) => self.parts.insert(at, new),
            Ok(at) => {
                let old = &mut self.parts[at].declared;
                let new = new.declared;
                extend_distinct(&mut old.states, new.states);
                extend_distinct(&mut old.events, new.events);
                old.event_names.extend(new.event_names);
                old.methods.extend(new.methods);
                old.methods
                    .sort_by(|a, b| (a.line, &a.name).cmp(&(b.line, &b.name)));
                old.methods.dedup();
            }
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        for part in other.parts {
            self.add_part(part);
        }
        extend_distinct(&mut self.listed_states, other.listed_states);
        extend_distinct(&mut self.listed_events, other.listed_events);
        self.samples.add(other.samples);
        for simulation in other.simulations {
            if !self.simulations.contains(&simulation) {
                self.simulations.push(simulation);
            }
        }
        for (place, has_run) in other.writes {
            *self.writes.entry(place).or_default() |= has_run;
        }
        self.writers.extend(other.writers);
        for (name, state) in other.states {
            self.states.entry(name).or_default().add(state);
        }
        for (own, more) in [
            (&mut self.transitions, other.transitions),
            (&mut self.stays, other.stays),
        ] {
            for (key, record) in more {
                own.entry(key).or_default().add(record);
            }
        }
    }

    pub(super) fn hits_mut(&mut self) -> impl Iterator<Item = &mut Hits> {
        let states = self.states.values_mut();
        let in_states = states
            .flat_map(|state| std::iter::once(&mut state.hits).chain(state.visits.values_mut()));
        in_states.chain(self.transitions.values_mut().map(|record| &mut record.hits))
    }

    pub(super) fn occurrences_mut(&mut self) -> impl Iterator<Item = &mut Occurrence> {
        let records = self.transitions.values_mut().chain(self.stays.values_mut());
        let taken = records.flat_map(|record| record.tests.values_mut());
        taken
            .flat_map(|taken| &mut taken.occurrences)
            .chain(self.samples.occurrences_mut())
    }
}
