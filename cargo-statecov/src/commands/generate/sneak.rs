//! Runs the sneak paths, for the matrix of states and events.

use statecov_report::html;
use statecov_report::sneak::{Cell, Matrix};
use statecov_testgen::generate::{Sneak, SneakPath};
use statecov_testgen::scenario::Known;

use super::plan::Plan;
use super::{listing, rust};
use crate::driver::{Harness, Placement};
use crate::error::{Exit, Result};
use crate::measure::{FailureMode, Job, Program, Session, Silence};
use crate::options::{Driving, Output};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, publish};

pub(super) fn run(
    plan: &Plan,
    sneak: &Sneak,
    workspace: &Workspace,
    driving: &Driving,
) -> Result<Exit> {
    let (driver, mut harness) = (plan.driver, Harness::default());
    let variable = driver.variable();
    harness.make(driver, &variable);
    let mut script = |probe: &SneakPath| {
        let statements = probe
            .test
            .steps
            .iter()
            .map(|step| driver.statement(plan.spec, step, Placement::Inside));
        rust::all(statements.map(|rust| harness.message(&variable, &rust?)))
    };
    let scripts = rust::all(sneak.probes.iter().map(&mut script))?;
    let store = Store::open(workspace)?;
    let mut job = Job::new(driving.words());
    // It ends a program that hangs, wherever that is.
    job.failure_mode = FailureMode::All;
    let test_module = harness.write(workspace, &store, &mut job)?;
    let session = Session::new(workspace, &store, job, vec![test_module.clone()])?;

    let mut matrix = Matrix::new(&driver.machine.name, &sneak.states, &sneak.events);
    let probes = sneak.probes.iter().zip(scripts).zip(plan.test_names());
    for ((probe, script), name) in console::progress("Trying", sneak.probes.len()).wrap_iter(probes)
    {
        let program = session.start(&test_module, &name, driving.timeout())?;
        let way: Vec<String> = probe
            .test
            .steps
            .iter()
            .map(|step| plan.shown(step))
            .collect();
        matrix.set(
            probe.state,
            probe.event,
            try_one(plan, probe, &script, program),
            way,
        );
    }
    let mut output = Output::with(html::sneak::section(&matrix));
    output.output_dir = Some(store.folder().join("sneak"));
    publish::write_reports(workspace, session.covered()?, &output)?;
    console::print(format_args!(
        "\n{}{}",
        statecov_report::sneak::text(&matrix),
        listing::gaps(plan)
    ))?;
    let exit = |cell: &Cell| match cell {
        Cell::Allowed | Cell::Refused => Exit::Success,
        Cell::Accepted(_) => Exit::Violation,
        Cell::Panicked(_) | Cell::Untried(_) => Exit::Failure,
    };
    Ok(matrix.cells().map(exit).max().unwrap_or(Exit::Success))
}

fn try_one(plan: &Plan, probe: &SneakPath, script: &[usize], mut program: Program) -> Cell {
    let machine = plan.driver.machine;
    let known = Known::new(&machine.name, &machine.code);
    let (Some((&forbidden, way)), Some(last)) = (script.split_last(), probe.test.steps.last())
    else {
        return Cell::Allowed;
    };
    if let Err(silence) = program
        .ready()
        .and_then(|()| way.iter().try_for_each(|&it| program.send(it)))
    {
        return Cell::Untried(format!("on the way there, {silence}"));
    }
    let answer = program.send(forbidden);
    let aftermath = program.journal.aftermath(&machine.name);
    let elsewhere = |raw: &String| {
        Some(known.name_of(raw)).filter(|state| !plan.binding.is_in(&last.to, state))
    };
    match (aftermath.before.as_ref().map(elsewhere), answer) {
        (Some(Some(state)), _) => Cell::Untried(format!("the way there led to {state}")),
        (_, Err(Silence::Died(said))) => Cell::Panicked(said),
        (_, Err(silence)) => Cell::Untried(silence.to_string()),
        (None, Ok(())) => Cell::Untried("the driver made no step of the machine".to_owned()),
        (Some(None), Ok(())) => aftermath
            .moves
            .iter()
            .find_map(elsewhere)
            .map_or(Cell::Refused, Cell::Accepted),
    }
}
