//! What to cover to raise a total.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::document::Branch;
use crate::requirements::Status;
use crate::words::{self, missed_ranges};
use crate::{Arrow, Coverage, FileCoverage, MachineCoverage, Metric, RunScope};

/// The part of the source that a total is about.
pub(super) enum Within<'a> {
    All,
    Package(&'a str),
    File(String),
}

/// The uncovered goals of a metric in words, from the file that has most.
pub(super) fn find(
    coverage: &Coverage,
    scope: RunScope,
    within: &Within,
    metric: Metric,
) -> Vec<String> {
    let package = match within {
        Within::Package(package) => Some(*package),
        _ => None,
    };
    if metric == Metric::Requirements {
        let unmet = coverage
            .requirements
            .iter()
            .filter(|it| it.status != Status::Full);
        return unmet.map(|it| format!("`{}`", it.requirement.id)).collect();
    }
    if !metric.is_of_source() {
        let (only, states) = match (scope, &coverage.limit) {
            (RunScope::Machine { machine }, _) => (Some(machine), None),
            (RunScope::State { machine, state }, _) => (Some(machine), Some(vec![state])),
            (_, Some(limit)) => (Some(limit.machine), Some(limit.states.clone())),
            _ => (None, None),
        };
        let mut gaps = Vec::new();
        for (position, machine) in coverage.machines.iter().enumerate() {
            let is_in_package = package.is_none_or(|it| is_declared_in(coverage, machine, it));
            if only.map_or(is_in_package, |only| only == position) {
                gaps.extend(of_machine(machine, states.as_deref(), metric));
            }
        }
        return gaps;
    }
    let files = coverage
        .files_in(scope)
        .into_iter()
        .map(|id| (&coverage.files[id.index()], id));
    let files = files.filter(|(file, _)| package.is_none_or(|package| file.package == package));
    let mut files: Vec<_> = files
        .filter(|(file, _)| !matches!(within, Within::File(path) if *path != file.path))
        .map(|(file, id)| (&file.path, coverage.file(id, scope)))
        .collect();
    files.sort_by_key(|(_, file)| Reverse(file.totals[metric].total - file.totals[metric].covered));
    files
        .into_iter()
        .flat_map(|(path, file)| {
            of_file(file, metric)
                .into_iter()
                .map(move |gap| format!("{path}:{gap}"))
        })
        .collect()
}

pub(super) fn is_declared_in(
    coverage: &Coverage,
    machine: &MachineCoverage,
    package: &str,
) -> bool {
    let mut files = machine
        .parts
        .iter()
        .filter_map(|part| coverage.find_file(&part.declared.path));
    files.any(|file| coverage.files[file.index()].package == package)
}

fn of_machine(machine: &MachineCoverage, states: Option<&[usize]>, metric: Metric) -> Vec<String> {
    let quoted = |arrow: &Arrow| format!("`{}`", words::arrow(arrow));
    let states = states.map(|states| states.iter().map(|&at| &machine.states[at]));
    match (metric, &machine.spec) {
        (Metric::States, _) if let Some(states) = states.clone() => {
            let unreached = states.filter(|state| !state.reached);
            unreached.map(|state| format!("`{}`", state.name)).collect()
        }
        (Metric::States, None) => machine
            .states
            .iter()
            .filter(|state| !state.reached)
            .map(|state| format!("`{}`", state.name))
            .collect(),
        (Metric::States, Some(spec)) => {
            let states = spec.model.states().zip(&machine.conformance.states);
            states
                .filter(|(_, it)| it.counted && !it.reached)
                .map(|((_, state), _)| format!("`{}`", state.name))
                .collect()
        }
        (Metric::Transitions, Some(_)) => match states {
            Some(states) => {
                let untaken = states.flat_map(|state| &state.untaken).unique();
                untaken
                    .map(|id| quoted(&machine.arrows[id.index()]))
                    .collect()
            }
            None => machine.uncovered().map(quoted).collect(),
        },
        _ => machine.data_gaps(metric),
    }
}

/// Each starts with its line.
fn of_file(mut file: FileCoverage<'_>, metric: Metric) -> Vec<String> {
    let conditions = file
        .decisions
        .iter()
        .flat_map(|decision| &decision.conditions);
    let one_sided = conditions
        .clone()
        .filter(|it| it.covered == Some(false))
        .map(|it| {
            let unseen = match it.seen {
                [true, _] => "true",
                [_, true] => "false",
                _ => "true and false",
            };
            format!("{} (`{}` {unseen})", it.span.start.line, it.text)
        });
    let undecided = file
        .decisions
        .iter()
        .filter(|it| it.covered == Some(false))
        .map(|it| it.span.start.line.to_string());
    match metric {
        Metric::Lines => {
            file.lines.retain(|line| !line.dwarf);
            missed_ranges(&file.lines)
        }
        Metric::Statements => file
            .statements
            .iter()
            .filter(|it| it.count == 0)
            .map(|it| it.span.start.line.to_string())
            .collect(),
        Metric::Functions => {
            let uncalled = file
                .functions
                .iter()
                .filter(|it| it.count == 0 && it.totals[metric].total > 0);
            uncalled
                .map(|it| format!("{} (`{}`)", it.span.start.line, it.name))
                .collect()
        }
        Metric::Branches => {
            let untaken = |branch: Branch| -> Vec<String> {
                let ways = branch.ways.iter().filter(|way| way.count == 0);
                ways.map(|way| format!("{} ({})", way.line, branch.describe(way)))
                    .collect()
            };
            file.branches
                .iter()
                .map(Branch::new)
                .flat_map(untaken)
                .collect()
        }
        Metric::Decisions => undecided.collect(),
        Metric::Conditions => one_sided.collect(),
        Metric::ConditionDecision => one_sided.chain(undecided).collect(),
        Metric::Mcdc => {
            let unshown = conditions.filter(|it| it.mcdc == Some(false)).map(|it| {
                let vectors = it
                    .missing
                    .iter()
                    .map(|row| format!(" with {row}"))
                    .join(" and");
                format!("{} (`{}`{})", it.span.start.line, it.text, vectors)
            });
            unshown.collect()
        }
        Metric::Relational => {
            let mut unmet = Vec::new();
            for it in &file.comparisons {
                let goals = it
                    .goals
                    .iter()
                    .filter(|(_, met)| !met)
                    .map(|(goal, _)| goal)
                    .join(" ");
                if !goals.is_empty() {
                    unmet.push(format!("{} (`{}` at {goals})", it.span.start.line, it.text));
                }
            }
            unmet
        }
        _ => Vec::new(),
    }
}
