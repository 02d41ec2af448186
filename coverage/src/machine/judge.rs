//! Puts a machine's record into the terms of the report, and checks it against its spec.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use statecov_model::conformance::{self, Observation};
use statecov_model::{ArrowId, Observed, observed};

use super::naming::Named;
use crate::run::{StepKey, StepRecord};
use crate::{
    Arrow, MachineCoverage, McdcForm, Metric, Occurrence, Spec, State, Stay, TestId, Total,
    Transition, Violation, ViolationKind,
};

/// The machine with the totals of its states and arrows, but none yet of its source.
pub fn machine(
    name: String,
    named: &Named,
    spec: Option<Spec>,
    tests: &[String],
    form: McdcForm,
) -> MachineCoverage {
    let record = &named.machine;
    let state = |name: &String| {
        let reached = record.states.get(name);
        State {
            name: name.clone(),
            reached: reached.is_some(),
            visits: reached
                .iter()
                .flat_map(|state| state.visits.keys().copied())
                .collect(),
            tests: TestId::find(tests, reached.iter().flat_map(|state| &state.tests)),
            stacks: reached
                .iter()
                .flat_map(|state| state.stacks.clone())
                .collect(),
            ..State::default()
        }
    };
    let transition = |(key, step): (&StepKey, &StepRecord)| {
        let occurrences = step.tests.values().flat_map(|taken| &taken.occurrences);
        Transition {
            from: key.from.clone(),
            event: key.event.clone(),
            to: key.to.clone(),
            count: step.count(),
            sampled: step.only_sampled(),
            calls: occurrences
                .clone()
                .map(Occurrence::calls)
                .sorted()
                .dedup()
                .collect(),
            locations: occurrences
                .map(|it| it.location.clone())
                .sorted()
                .dedup()
                .collect(),
            tests: TestId::find(tests, step.tests.keys()),
        }
    };
    let stay = |(key, step): (&StepKey, &StepRecord)| Stay {
        state: key.from.clone(),
        event: key.event.clone(),
        rewrote: key.rewrote,
        count: step.count(),
        tests: TestId::find(tests, step.tests.keys()),
    };
    let mut machine = MachineCoverage {
        name,
        parts: record.parts.clone(),
        writes: record.writes.clone().into_iter().collect(),
        states: named.states.iter().map(state).collect(),
        transitions: record.transitions.iter().map(transition).collect(),
        stays: record.stays.iter().map(stay).collect(),
        observed: observe(named),
        ..MachineCoverage::default()
    };
    if let Some(undrawn) = spec.as_ref().filter(|it| !it.is_drawn()) {
        machine.check_values(record, undrawn, tests, form);
    }
    let spec = spec.filter(Spec::is_drawn);
    match &spec {
        Some(spec) => check(&mut machine, named, spec, tests, form),
        // Counting only the states that were seen would always give 100%.
        None if named.code.states.is_empty() => {}
        None => {
            for state in &named.code.states {
                machine.totals[Metric::States].count(record.states.contains_key(state));
            }
        }
    }
    machine.add_simulations(&record.simulations, tests);
    MachineCoverage { spec, ..machine }
}

pub(super) fn observe(named: &Named) -> Observed {
    let taken = |step: &StepRecord| {
        let trace = |it: &Occurrence| observed::Trace {
            states: it.trace.clone(),
            whole: it.whole_trace,
            has_one_detour: it.has_one_detour,
            count: it.count,
        };
        let each = step.tests.iter().map(|(test, taken)| observed::Taken {
            test: test.clone(),
            count: taken.count,
            alone: taken.alone,
            traces: taken.occurrences.iter().map(trace).collect(),
        });
        each.collect()
    };
    let transitions = named
        .machine
        .transitions
        .iter()
        .map(|(key, step)| observed::Transition {
            from: key.from.clone(),
            event: key.event.clone(),
            to: key.to.clone(),
            sampled: step.only_sampled(),
            tests: taken(step),
        });
    let stays = named
        .machine
        .stays
        .iter()
        .map(|(key, step)| observed::Stay {
            state: key.from.clone(),
            event: key.event.clone(),
            rewrote: key.rewrote,
            tests: taken(step),
        });
    Observed {
        code: named.code.clone(),
        reached: named
            .states
            .iter()
            .filter(|it| named.machine.states.contains_key(*it))
            .cloned()
            .collect(),
        transitions: transitions.collect(),
        stays: stays.collect(),
    }
}

fn check(
    machine: &mut MachineCoverage,
    named: &Named,
    spec: &Spec,
    tests: &[String],
    form: McdcForm,
) {
    let (found, findings) = machine.check_values(&named.machine, spec, tests, form);
    let total = |it: conformance::Total| Total {
        covered: it.covered,
        total: it.total,
    };
    machine.totals[Metric::States] = total(found.state_total);
    machine.totals[Metric::Transitions] = total(found.transition_total);
    let transitions = named.machine.transitions.iter().zip(&found.transitions);
    let stays = named.machine.stays.iter().zip(&found.stays);
    let steps = transitions
        .map(|it| (ViolationKind::Transition, it))
        .chain(stays.map(|it| (ViolationKind::Stay, it)));
    for (kind, ((key, step), verdict)) in steps {
        if let Some(found) = &verdict.violation {
            machine
                .violations
                .push(violation(kind, key, step, found, tests));
        }
    }
    machine.violations.sort_by_key(|violation| violation.kind);
    machine.conformance = found;
    count_arrows(
        machine,
        spec,
        findings
            .arrow_tests
            .iter()
            .map(|names| TestId::find(tests, names)),
    );
}

fn violation(
    kind: ViolationKind,
    key: &StepKey,
    step: &StepRecord,
    found: &conformance::Violation,
    tests: &[String],
) -> Violation {
    let test = found.tests.first().cloned().unwrap_or_default();
    let mut occurrences = step
        .tests
        .get(&test)
        .into_iter()
        .flat_map(|taken| &taken.occurrences);
    let shows = |it: &&Occurrence| {
        found
            .trace
            .as_ref()
            .is_none_or(|trace| trace.states == it.trace)
    };
    Violation {
        kind,
        from: key.from.clone(),
        event: key.event.clone(),
        to: key.to.clone(),
        count: found.count,
        occurrence: occurrences
            .clone()
            .find(shows)
            .or_else(|| occurrences.next())
            .cloned()
            .unwrap_or_default(),
        test,
        tests: TestId::find(tests, &found.tests),
        sampled: step.only_sampled(),
        allowed: found.allowed.clone(),
        note: found.note.clone(),
        values: None,
        objects: Vec::new(),
        time: None,
    }
}

/// Lists the arrows, and gives each state the total of those that leave it or a composite around it.
fn count_arrows(
    machine: &mut MachineCoverage,
    spec: &Spec,
    tests: impl Iterator<Item = Vec<TestId>>,
) {
    let model = &spec.model;
    let positions: HashMap<&str, usize> = machine
        .states
        .iter()
        .map(|state| &*state.name)
        .zip(0..)
        .collect();
    let mut leaving: BTreeMap<usize, Total> = BTreeMap::new();
    let mut untaken: BTreeMap<usize, Vec<ArrowId>> = BTreeMap::new();
    for ((id, drawn), tests) in model.arrows().zip(tests) {
        let found = &machine.conformance.arrows[id.index()];
        let mut sources = BTreeSet::new();
        let mut events = BTreeSet::new();
        let mut transitions = Vec::new();
        for &observation in &found.covered_by {
            let (source, event) = match observation {
                Observation::Stay(at) => (&machine.stays[at].state, &machine.stays[at].event),
                Observation::Transition(at) => {
                    transitions.push(at);
                    (
                        &machine.transitions[at].from,
                        &machine.transitions[at].event,
                    )
                }
            };
            sources.insert(source);
            events.insert(event.clone());
        }
        for state in machine.conformance.states[drawn.from.index()]
            .code_states
            .iter()
            .filter(|_| found.counted)
        {
            if let Some(&at) = positions.get(state.as_str()) {
                let is_taken = sources.contains(state);
                leaving.entry(at).or_default().count(is_taken);
                if !is_taken {
                    untaken.entry(at).or_default().push(id);
                }
            }
        }
        machine.arrows.push(Arrow {
            id,
            from: model[drawn.from].name.clone(),
            to: model[drawn.to].name.clone(),
            label: drawn.label.text.clone(),
            counted: found.counted,
            count: found.count,
            by_ends_only: found.by_ends_only,
            events: Vec::from_iter(events),
            transitions,
            tests,
        });
    }
    for (at, state) in machine.states.iter_mut().enumerate() {
        state.totals[Metric::Transitions] = leaving.remove(&at).unwrap_or_default();
        state.untaken = untaken.remove(&at).unwrap_or_default();
    }
}
