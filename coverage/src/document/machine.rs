//! The entries of `machines`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statecov_model::conformance::Allowance;
use statecov_model::simulation::Simulation;

use super::gap::{GapEntry, RuledOutEntry};
use super::{DataEntries, Drawn};
use crate::source::view::WayAt;
use crate::{
    Coverage, FileId, Frame, Location, RunScope, StepValues, TestId, Totals, ViolationKind,
};

/// The lines that ran, by path.
pub type Lines = BTreeMap<String, Vec<u32>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MachineEntry {
    pub name: String,
    pub spec: Option<String>,
    pub totals: Totals,
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
    pub stays: Vec<Stay>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Write>,
    pub arrows: Vec<Arrow>,
    pub uncovered: Vec<Drawn>,
    pub allowances: Vec<Allowance>,
    pub violations: Vec<Violation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<GapEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ruled_out: Vec<RuledOutEntry>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missions: Vec<Simulation>,
    #[serde(flatten)]
    pub data: DataEntries,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub name: String,
    pub reached: bool,
    pub lines: Lines,
    /// The ways of own code that were taken, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub ways: BTreeMap<String, Vec<WayAt>>,
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub visits: Vec<Visit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub path: String,
    pub line: u32,
    pub ran: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    pub visit: u32,
    pub lines: Lines,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transition {
    pub from: String,
    pub event: String,
    pub to: String,
    pub count: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    pub lines: Lines,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stay {
    pub state: String,
    pub event: String,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arrow {
    #[serde(flatten)]
    pub drawn: Drawn,
    pub count: u64,
    pub by_ends_only: bool,
    /// The events that took it, if it was matched by its ends.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken_on: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    pub kind: ViolationKind,
    pub from: String,
    pub event: String,
    pub to: String,
    pub count: u64,
    pub test: String,
    pub tests: Vec<String>,
    pub location: Location,
    pub trace: Vec<String>,
    pub stack: Vec<Frame>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sampled: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<StepValues>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<statecov_model::data::objects::ShownObject>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
}

impl MachineEntry {
    pub(super) fn new(coverage: &Coverage, position: usize) -> Self {
        let machine = &coverage.machines[position];
        let transitions = machine
            .transitions
            .iter()
            .enumerate()
            .map(|(transition, it)| Transition {
                from: it.from.clone(),
                event: it.event.clone(),
                to: it.to.clone(),
                count: it.count,
                sampled: it.sampled,
                lines: lines(
                    coverage,
                    RunScope::Transition {
                        machine: position,
                        transition,
                    },
                ),
            });
        let stays = machine
            .stays
            .chunk_by(|a, b| (&a.state, &a.event) == (&b.state, &b.event))
            .map(|alike| Stay {
                state: alike[0].state.clone(),
                event: alike[0].event.clone(),
                count: alike.iter().map(|stay| stay.count).sum(),
            });
        let arrows = machine.arrows.iter().filter(|arrow| arrow.counted);

        Self {
            name: machine.name.clone(),
            spec: machine
                .spec
                .as_ref()
                .map(|spec| spec.model.place.file.to_string()),
            totals: machine.totals,
            states: (0..machine.states.len())
                .map(|state| State::new(coverage, position, state))
                .collect(),
            transitions: transitions.collect(),
            stays: stays.collect(),
            writes: machine
                .writes
                .iter()
                .map(|(at, ran)| Write {
                    path: at.path.clone(),
                    line: at.line,
                    ran: *ran,
                })
                .collect(),
            arrows: arrows
                .map(|it| Arrow {
                    drawn: Drawn::new(it),
                    count: it.count,
                    by_ends_only: it.by_ends_only,
                    taken_on: if it.by_ends_only {
                        it.events.clone()
                    } else {
                        Vec::new()
                    },
                })
                .collect(),
            uncovered: machine.uncovered().map(Drawn::new).collect(),
            allowances: machine.conformance.allowances.clone(),
            gaps: machine
                .gaps
                .iter()
                .map(|it| GapEntry::new(coverage, machine, it))
                .collect(),
            ruled_out: machine
                .ruled_out
                .iter()
                .map(|it| RuledOutEntry::new(machine, it))
                .collect(),
            missions: machine
                .simulations
                .iter()
                .map(|it| Simulation {
                    plot: None,
                    ..it.clone()
                })
                .collect(),
            data: DataEntries::new(machine),
            violations: machine
                .violations
                .iter()
                .map(|violation| Violation::new(coverage, violation))
                .collect(),
        }
    }
}

impl State {
    fn new(coverage: &Coverage, machine: usize, state: usize) -> Self {
        let it = &coverage.machines[machine].states[state];
        let visit = |&visit: &u32| Visit {
            visit,
            lines: lines(
                coverage,
                RunScope::Visit {
                    machine,
                    state,
                    visit,
                },
            ),
        };
        Self {
            name: it.name.clone(),
            reached: it.reached,
            lines: lines(coverage, RunScope::State { machine, state }),
            ways: by_path(
                coverage,
                coverage.ways_taken(RunScope::State { machine, state }),
            ),
            totals: it.totals,
            visits: it.visits.iter().map(visit).collect(),
        }
    }
}

impl Violation {
    fn new(coverage: &Coverage, violation: &crate::Violation) -> Self {
        let crate::Violation {
            kind,
            from,
            event,
            to,
            count,
            test,
            tests,
            occurrence,
            sampled,
            note,
            values,
            objects,
            time,
            ..
        } = violation.clone();
        let tests = tests
            .into_iter()
            .map(|TestId(test)| coverage.tests[test].clone())
            .collect();
        let crate::Occurrence {
            location,
            trace,
            stack,
            ..
        } = occurrence;
        Self {
            kind,
            from,
            event,
            to,
            count,
            test,
            tests,
            location,
            trace,
            stack,
            sampled,
            note,
            values,
            objects,
            time,
        }
    }
}

fn lines(coverage: &Coverage, scope: RunScope) -> Lines {
    by_path(coverage, coverage.lines_run(scope))
}

fn by_path<T>(coverage: &Coverage, files: Vec<(FileId, T)>) -> BTreeMap<String, T> {
    let named = |(file, it): (FileId, T)| (coverage.files[file.index()].path.clone(), it);
    files.into_iter().map(named).collect()
}
