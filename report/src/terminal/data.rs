//! The parts of the summary that are about guards, aspects and requirements.

use std::fmt;

use itertools::Itertools;
use statecov_coverage::words::{self, counted, share, some_of};
use statecov_coverage::{Aspect, Coverage, MachineCoverage, Metric};
use statecov_model::simulation::{Simulation, seconds};

use super::room::Room;

/// How many names a line gives.
const MOST_NAMED: usize = 12;
const FEWEST_NAMED: usize = 4;
/// How many of a mission's changes of state it gives.
const MOST_ENTERED: usize = 8;

pub(super) fn machine(
    f: &mut fmt::Formatter<'_>,
    machine: &MachineCoverage,
    room: Room,
) -> fmt::Result {
    for (metric, title) in [
        (Metric::Events, "Events never fired"),
        (Metric::Operations, "Operations never called"),
        (Metric::Invariants, "Never evaluated on anything"),
        (
            Metric::Signals,
            "Requirements on signals that were broken or never applied",
        ),
    ] {
        let gaps = machine.data_gaps(metric);
        if !gaps.is_empty() {
            writeln!(
                f,
                "{title}: {}",
                some_of(gaps, room.listed.clamp(FEWEST_NAMED, MOST_NAMED))
            )?;
        }
    }
    room.list(f, "Missions", machine.simulations.iter().map(mission))?;
    room.list(f, "Aspects", machine.aspects.iter().map(aspect))?;
    let classes = machine.fault_classes().into_iter();
    room.list(
        f,
        "Fault classes",
        classes.map(|(class, total)| format!("{class}: {}", share(total))),
    )?;
    let unchecked = machine.unchecked();
    // A diagram without variables is all prose, which would fill the screen.
    if machine
        .spec
        .as_ref()
        .is_some_and(|spec| spec.data.needs_samples())
    {
        let parts = unchecked
            .iter()
            .map(|it| format!("{}: {} `{}`", it.place, it.kind, it.text));
        room.list(
            f,
            "Unchecked, since they name no variable or have no clock",
            parts,
        )?;
    } else if !unchecked.is_empty() {
        let parts = counted(unchecked.len(), "part");
        writeln!(
            f,
            "The machine has no variables, so its guards and effects are unchecked ({parts})."
        )?;
    }
    Ok(())
}

fn mission(simulation: &Simulation) -> String {
    let Simulation {
        name,
        entered,
        changes,
        ..
    } = simulation;
    let mut text = format!(
        "{name} ({}) {}",
        seconds(simulation.duration),
        words::outcome(simulation)
    );
    let listed = entered
        .iter()
        .take(MOST_ENTERED)
        .map(|it| format!("{} at {}", it.state, seconds(it.time)));
    if *changes > 0 {
        text += &format!("; entered {}", listed.format(", "));
    }
    if let Some(more @ 1..) = changes.checked_sub(MOST_ENTERED as u64) {
        text += &format!(" and {more} more");
    }
    text
}

fn aspect(aspect: &Aspect) -> String {
    let facts = [
        ("fault class", &aspect.fault_class),
        ("severity", &aspect.severity),
    ];
    let facts: Vec<String> = facts
        .iter()
        .filter_map(|(key, value)| Some(format!("{key} {}", value.as_ref()?)))
        .collect();
    let facts = if facts.is_empty() {
        String::new()
    } else {
        format!(" ({})", facts.join(", "))
    };
    let untested = some_of(aspect.never_tested_in(), MOST_NAMED);
    let lead = if untested.is_empty() {
        ""
    } else {
        ", never tested in "
    };
    format!(
        "{}{facts}: {}{lead}{untested}",
        aspect.name,
        share(aspect.total)
    )
}

pub(super) fn requirements(
    f: &mut fmt::Formatter<'_>,
    coverage: &Coverage,
    room: Room,
) -> fmt::Result {
    let mut sorted: Vec<_> = coverage.requirements.iter().collect();
    sorted.sort_by_key(|it| it.status);
    let lines = sorted.into_iter().map(|it| {
        format!(
            "{:<14}  {} ({}/{})  {}",
            it.status, it.requirement.id, it.total.covered, it.total.total, it.requirement.title
        )
    });
    room.list(f, "Requirements", lines)
}
