//! From the names that a program gave its states to those of the report.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use statecov_analysis::narrowing::{Domain, tuple_parts};
use statecov_model::data::Sample;
use statecov_model::{Binding, Code};

use crate::Spec;
use crate::run::{Location, RunMachine, StepKey, StepRecord, extend_distinct, samples};
use statecov_analysis::lex::last_name;

/// A machine under the names of the report.
pub struct Named {
    pub machine: RunMachine,
    pub code: Code,
    pub states: Vec<String>,
    /// Every value that the state is known to take, without the places of its code.
    pub domain: Domain,
}

impl RunMachine {
    /// What the code declares, as far as it is known yet, with each event as the program records it.
    pub fn code(&self) -> Code {
        let names = self.names();
        let transient = self.transient();
        let listed = self
            .listed_values()
            .into_iter()
            .map(|raw| apply_names(&names, &raw));
        let mut code = Code {
            states: listed
                .filter(|state| !is_transient(&transient, state))
                .unique()
                .collect(),
            ..Code::default()
        };
        let declared = || self.parts.iter().map(|part| &part.declared);
        let variants = declared()
            .flat_map(|it| &it.events)
            .chain(&self.listed_events);
        code.events = variants.unique().cloned().collect();
        // Half a list would make the events that it lacks look like typos.
        if !code.events.is_empty()
            || self.has_run()
            || declared().all(|it| it.declaration.event.is_none())
        {
            let methods = declared()
                .flat_map(|it| &it.methods)
                .map(|method| method.name.clone());
            let seen = self
                .transitions
                .keys()
                .chain(self.stays.keys())
                .map(|key| key.event.clone());
            extend_distinct(
                &mut code.events,
                methods.chain(self.idle_writers()).chain(seen),
            );
        }
        code.values = names
            .into_iter()
            .map(|(value, name)| (name, value))
            .collect();
        code.state_expression = declared()
            .next()
            .map(|it| it.declaration.state.clone())
            .unwrap_or_default();
        code
    }

    /// The same, with the names of their constants for the events that are numbers.
    pub fn code_for(&self, spec: Option<&Spec>) -> Code {
        let mut code = self.code();
        let declared = self.parts.iter().map(|part| &part.declared);
        code.event_names = declared
            .clone()
            .flat_map(|it| it.event_names.clone())
            .collect();
        // An event whose parameters or contracts are declared under its number keeps that.
        for event in spec.iter().flat_map(|it| &it.data.events) {
            code.event_names.remove(&event.name);
        }
        if !code.event_names.is_empty() {
            let methods = declared.flat_map(|it| &it.methods).map(|it| &it.name);
            let all = code.event_names.values().chain(methods).chain(&code.events);
            let named = |event: &String| code.event_names.get(event).unwrap_or(event).clone();
            code.events = all.map(named).unique().collect();
        }
        code
    }

    /// Whether its values can be judged against a spec. They cannot if they were condensed for another.
    pub fn suits(&self, spec: &Spec) -> bool {
        self.samples
            .condensed_for
            .iter()
            .all(|it| *it == spec.digest())
    }

    /// Gives samples the names that [`name`] gives its own.
    pub(super) fn name_samples(&self, spec: &Spec, all: &mut [Sample]) {
        let (names, events) = (self.names(), self.code_for(Some(spec)).event_names);
        let (binding, mut known) = (
            Binding::new(&spec.model, &spec.overlay, &Code::default()),
            HashMap::new(),
        );
        for sample in all {
            samples::rename_events(sample, |event| rename_event(&events, event));
            samples::rename_states(sample, |raw| {
                known
                    .entry(raw.to_owned())
                    .or_insert_with(|| cut_payload(&binding, &apply_names(&names, raw)))
                    .clone()
            });
        }
    }

    fn name_events(&mut self, names: &BTreeMap<String, String>) {
        let rename = |event: &mut String| rename_event(names, event);
        for steps in [&mut self.transitions, &mut self.stays] {
            for (mut key, record) in std::mem::take(steps) {
                rename(&mut key.event);
                steps.entry(key).or_default().add(record);
            }
        }
        self.samples.rename_events(rename);
    }

    /// The entries of `transient` that name none of the state's values, if those are known.
    pub fn unknown_transients(&self) -> Vec<String> {
        let names = self.names();
        let values = self.listed_values();
        let values = Vec::from_iter(values.iter().map(|raw| apply_names(&names, raw)));
        let is_unknown = |name: &String| {
            let own = std::slice::from_ref(name);
            // The source does not list the `None` of an `Option` around the enum.
            name != "None" && !values.is_empty() && !values.iter().any(|it| is_transient(own, it))
        };
        self.transient()
            .into_iter()
            .filter(is_unknown)
            .unique()
            .collect()
    }

    /// The functions that can write the state and have not. One that has is an event only if it did so outside any step.
    fn idle_writers(&self) -> impl Iterator<Item = String> {
        let has_written = |it: &(&Location, &String)| self.writes.get(it.0) == Some(&true);
        let busy: HashSet<&String> = self
            .writers
            .iter()
            .filter(has_written)
            .map(|it| it.1)
            .collect();
        self.writers
            .values()
            .filter(move |it| !busy.contains(it))
            .cloned()
    }

    fn has_run(&self) -> bool {
        !self.states.is_empty()
    }

    fn names(&self) -> BTreeMap<String, String> {
        self.parts
            .iter()
            .flat_map(|part| part.declared.declaration.names.clone())
            .collect()
    }

    fn transient(&self) -> Vec<String> {
        let written = self
            .parts
            .iter()
            .flat_map(|part| &part.declared.declaration.transient);
        written.map(|name| last_name(name).to_owned()).collect()
    }

    /// The state's values by its type, or else by the source, or else by the table of names.
    fn listed_values(&self) -> Vec<String> {
        let mut values = self.listed_states.clone();
        if values.is_empty() {
            extend_distinct(
                &mut values,
                self.parts
                    .iter()
                    .flat_map(|part| part.declared.states.clone()),
            );
        }
        let is_tuple = self
            .parts
            .iter()
            .any(|part| tuple_parts(&part.declared.declaration.state).len() > 1);
        if values.is_empty() && !is_tuple {
            // Other names for some types say nothing of the rest.
            values.extend(self.names().into_keys().filter(|it| !it.contains("::")));
            values.sort_by_key(|value| value.parse::<i128>().ok());
        }
        values
    }
}

fn rename_event(names: &BTreeMap<String, String>, event: &mut String) {
    if let Some(name) = names.get(event) {
        event.clone_from(name);
    }
}

fn is_transient(transient: &[String], state: &str) -> bool {
    let mut segments = tuple_parts(state)
        .into_iter()
        .flat_map(|part| std::iter::once(part).chain(part.split('.')));
    segments.any(|segment| {
        transient
            .iter()
            .any(|name| statecov_model::name::same(name, segment))
    })
}

fn map_parts(state: &str, rename: impl Fn(&str) -> String) -> String {
    match tuple_parts(state).as_slice() {
        [] | [_] => rename(state),
        parts => format!("({})", parts.iter().map(|part| rename(part)).join(", ")),
    }
}

fn apply_names(names: &BTreeMap<String, String>, raw: &str) -> String {
    let by_parts = || {
        map_parts(raw, |part| {
            names.get(part).map_or(part, String::as_str).to_owned()
        })
    };
    names.get(raw).cloned().unwrap_or_else(by_parts)
}

/// Cuts `Failed.Timeout` to `Failed` where the spec has nothing inside `Failed` and no other name for it.
fn cut_payload(binding: &Binding<'_>, state: &str) -> String {
    map_parts(state, |part| {
        let is_whole = |outer: &&str| {
            let meanings = binding.meanings(outer);
            let leaves = meanings
                .iter()
                .flatten()
                .all(|&id| binding.model().is_leaf(id));
            !meanings.is_empty() && leaves && meanings == binding.meanings(part)
        };
        part.match_indices('.')
            .map(|(at, _)| &part[..at])
            .find(is_whole)
            .unwrap_or(part)
            .to_owned()
    })
}

/// Where a spec does not name a step's method, but one that the write is inside, that one is the event.
fn see_through_wrappers(machine: &mut RunMachine, spec: Option<&Spec>, code: &Code) {
    let mut named = HashSet::new();
    let mut allowed = Vec::new();
    // Values are noted for whole steps, so the guard of an inner method's arrow could not be checked.
    if let Some(spec) = spec.filter(|it| !it.data.needs_samples()) {
        let binding = Binding::new(&spec.model, &spec.overlay, code);
        named.extend(
            spec.model
                .arrow_ids()
                .flat_map(|id| binding.events(id).named.clone()),
        );
        let events = spec.overlay.allow.iter().flat_map(|it| &it.event);
        allowed.extend(events.flat_map(|it| it.iter()));
    }
    for (mut key, record) in std::mem::take(&mut machine.transitions) {
        let inner = std::mem::take(&mut key.within)
            .into_iter()
            .find(|it| named.contains(it));
        let is_known = named.contains(&key.event)
            || allowed
                .iter()
                .any(|it| statecov_model::name::fits(it, &key.event));
        if let Some(inner) = inner.filter(|_| !is_known) {
            key.event = inner;
        }
        machine.transitions.entry(key).or_default().add(record);
    }
}

/// Applies the table of names, cuts payloads off, and lists the states.
pub fn name(mut machine: RunMachine, spec: Option<&Spec>) -> Named {
    let mut code = machine.code_for(spec);
    machine.name_events(&code.event_names);
    see_through_wrappers(&mut machine, spec, &code);
    let mut values = machine.listed_values();
    let transient = machine.transient();
    let mut seen: Vec<String> = machine.states.keys().cloned().collect();
    seen.sort_by_key(|value| value.parse::<i128>().ok());
    extend_distinct(&mut values, seen);
    let names = machine.names();
    let binding = spec.map(|spec| Binding::new(&spec.model, &spec.overlay, &Code::default()));
    let cut = |state: String| match &binding {
        Some(binding) => cut_payload(binding, &state),
        None => state,
    };
    let rename = |raw: &str| cut(apply_names(&names, raw));
    code.states = code.states.into_iter().map(&cut).unique().collect();
    let renamed: HashMap<&str, String> = values
        .iter()
        .map(|raw| (raw.as_str(), rename(raw)))
        .collect();
    let machine = rename_all(machine, |raw| {
        renamed.get(raw).cloned().unwrap_or_else(|| rename(raw))
    });
    let ends = || {
        machine
            .transitions
            .keys()
            .chain(machine.stays.keys())
            .flat_map(|key| [&key.from, &key.to])
    };
    let shown =
        |state: &&String| !is_transient(&transient, state) || ends().any(|end| end == *state);
    let states: Vec<String> = values
        .iter()
        .map(|raw| &renamed[raw.as_str()])
        .filter(shown)
        .unique()
        .cloned()
        .collect();
    let positions: HashMap<&String, usize> = states.iter().zip(0..).collect();
    let mut domain = Domain::default();
    for (at, raw) in values.iter().enumerate() {
        let name = &renamed[raw.as_str()];
        let state = positions.get(name).copied();
        domain.counted_as.push(state);
        if state.is_some() {
            domain.at_rest.grow_and_insert(at);
        }
        if is_transient(&transient, name) {
            domain.transient.grow_and_insert(at);
        }
    }
    domain.values = values.clone();
    domain.placeholders = transient;
    Named {
        machine,
        code,
        states,
        domain,
    }
}

fn rename_all(old: RunMachine, rename: impl Fn(&str) -> String) -> RunMachine {
    let mut new = RunMachine {
        parts: old.parts,
        writes: old.writes,
        writers: old.writers,
        simulations: old.simulations,
        listed_events: old.listed_events,
        samples: old.samples.renamed(&rename),
        ..RunMachine::default()
    };
    for (raw, state) in old.states {
        new.states.entry(rename(&raw)).or_default().add(state);
    }
    let rename_step = |(key, mut record): (StepKey, StepRecord)| {
        for occurrence in record
            .tests
            .values_mut()
            .flat_map(|taken| &mut taken.occurrences)
        {
            occurrence.rename(&rename);
        }
        (key.renamed(&rename), record)
    };
    for (key, record) in old.stays.into_iter().map(&rename_step) {
        new.stays.entry(key).or_default().add(record);
    }
    for (key, record) in old.transitions.into_iter().map(&rename_step) {
        if key.from != key.to {
            new.transitions.entry(key).or_default().add(record);
            continue;
        }
        // Only the payload changed. A step that did nothing else was a stay.
        let rewrote = record.sampled < record.count();
        let mut tests = record.tests;
        for taken in tests.values_mut() {
            taken.count = taken.alone;
        }
        tests.retain(|_, taken| taken.count > 0);
        if !tests.is_empty() {
            let stay = new.stays.entry(StepKey { rewrote, ..key }).or_default();
            stay.add(StepRecord {
                tests,
                ..StepRecord::default()
            });
        }
    }
    new
}
