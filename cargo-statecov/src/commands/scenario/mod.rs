//! `cargo statecov scenario`.

mod export;
mod stage;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use statecov_model::Binding;
use statecov_model::sequence::Scenario;
use statecov_report::html;
use statecov_testgen::scenario::{Cast, Known, Played, RunVerdict};

use crate::driver::{Driver, MachineUnderTest};
use crate::error::{Error, Exit, OnFile, Result};
use crate::measure::{FailureMode, Job, Session};
use crate::options::{Driving, Output};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, publish, specs};
use stage::Stage;

#[derive(clap::Args)]
pub struct Arguments {
    /// Sequence diagrams, or folders of them; by default those that each machine's `scenarios` lists
    #[arg(conflicts_with = "export")]
    files: Vec<PathBuf>,
    /// Run only the scenarios whose names contain this
    #[arg(long, value_name = "TEXT", conflicts_with = "export")]
    filter: Option<String>,
    /// Print the verdicts and the runs as JSON
    #[arg(long, conflicts_with = "export")]
    json: bool,
    /// Run one of the workspace's tests, and print what its machines did as a scenario
    #[arg(long, value_name = "TEST")]
    export: Option<String>,
    /// Write the JSON or the exported scenario to this file
    #[arg(long, value_name = "PATH")]
    output_path: Option<PathBuf>,
    /// Open the report in a browser
    #[arg(long, conflicts_with = "export")]
    open: bool,
    /// How many data files must be unreadable for that to be an error
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: FailureMode,
    #[command(flatten)]
    driving: Driving,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.driving.locate)?;
    let machines = MachineUnderTest::all(&workspace)?;
    let mut known: Vec<Known> = machines.iter().map(known).collect();
    let mut job = Job::new(arguments.driving.words());
    job.failure_mode = arguments.failure_mode;
    if let Some(test) = &arguments.export {
        return export::run(
            &workspace,
            job,
            &known,
            test,
            arguments.output_path.as_deref(),
        );
    }
    let scenarios = scenarios(&workspace, arguments)?;
    let mut drivers = Vec::new();
    for machine in &machines {
        drivers.push(Driver::new(&workspace, machine)?.with_foreign_stubs(&workspace));
    }
    for (known, driver) in known.iter_mut().zip(&drivers) {
        known.stubs = driver.stubs();
    }
    let casts = scenarios
        .iter()
        .map(|it| Cast::new(it, &known))
        .collect::<Result<Vec<_>, _>>()?;
    for it in casts.iter().flat_map(Cast::unchecked) {
        console::warn(it);
    }
    let store = Store::open(&workspace)?;
    let stage = |cast| Stage::new(cast, &drivers, &workspace, &store, &mut job);
    let stages = casts.iter().map(stage).collect::<Result<Vec<_>>>()?;
    let mut test_modules: Vec<_> = stages
        .iter()
        .map(|stage| stage.test_module.clone())
        .collect();
    test_modules.sort_by(|a, b| (&a.name, &a.home).cmp(&(&b.name, &b.home)));
    test_modules.dedup();
    let session = Session::new(&workspace, &store, job, test_modules)?;
    let mut played: Vec<Played> = Vec::new();
    for stage in &stages {
        played.extend(stage.play(&session, arguments.driving.timeout())?);
    }

    let mut run = session.covered()?;
    for it in &played {
        run.set_passed(&it.name, it.verdict == RunVerdict::Passed);
    }
    store.keep(&run)?;
    let mut output = Output::with(html::scenario::section(&played));
    output.open = arguments.open;
    let coverage = publish::write_reports(&workspace, run, &output)?;
    let text = format!(
        "{}{}",
        statecov_report::violations(&coverage),
        statecov_report::scenario::text(&played)
    );
    console::print_with(
        text,
        statecov_report::scenario::json(&played),
        arguments.json,
        arguments.output_path.as_deref(),
    )?;
    Ok(
        if played.iter().any(|it| it.verdict != RunVerdict::Passed) {
            Exit::Failure
        } else if coverage.machines.iter().any(|it| !it.violations.is_empty()) {
            Exit::Violation
        } else {
            Exit::Success
        },
    )
}

fn known<'s>(machine: &'s MachineUnderTest) -> Known<'s> {
    let binding = machine
        .any_spec()
        .map(|spec| Binding::new(&spec.model, &spec.overlay, &machine.code));
    Known {
        binding,
        data: machine.any_spec().map(|it| &it.data),
        ..Known::new(&machine.name, &machine.code)
    }
}

fn scenarios(workspace: &Workspace, arguments: &Arguments) -> Result<Vec<Scenario>> {
    let mut paths = Vec::new();
    for file in &arguments.files {
        paths.push(std::path::absolute(file).cannot("find", file)?);
    }
    if paths.is_empty() {
        for entry in workspace.machines() {
            for listed in &entry.keys.scenarios.0 {
                paths.push(entry.existing(listed)?);
            }
        }
    }
    let mut all = Vec::new();
    let mut seen = BTreeSet::new();
    for path in paths {
        for file in files_in(&path)? {
            if seen.insert(file.clone()) {
                all.extend(statecov_diagrams::sequence::read(
                    workspace.relative(&file).as_ref(),
                    &specs::loader(workspace),
                )?);
            }
        }
    }
    if let Some(filter) = &arguments.filter {
        all.retain(|it| it.name.contains(filter));
    }
    if all.is_empty() {
        return Err(Error::new("there is no scenario to run")
            .help("name a file, or list one under `scenarios`"));
    }
    Ok(all)
}

/// A file itself, or the diagrams directly in a folder.
fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in path.read_dir().cannot("read", path)? {
        let file = entry.cannot("read", path)?.path();
        let extension = file.extension().unwrap_or_default();
        if ["mmd", "mermaid", "puml", "plantuml"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
        {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}
