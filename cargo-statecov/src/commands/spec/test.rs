//! `cargo statecov spec test`.

use std::path::PathBuf;

use statecov_model::name;
use statecov_model::unit::{CaseFile, CaseVerdict};
use statecov_report::ModelTests;

use super::choice::MachineChoice;
use crate::config::MachineEntry;
use crate::error::{Error, Exit, OnFile, Result};
use crate::workspace::Workspace;
use crate::{console, specs};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of model tests; by default those that each machine's `model-tests` lists
    files: Vec<PathBuf>,
    /// Run only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Write JUnit XML
    #[arg(long)]
    junit: bool,
    /// Write the JUnit XML to this file, not to stdout
    #[arg(long, value_name = "PATH")]
    output_path: Option<PathBuf>,
    #[command(flatten)]
    choice: MachineChoice,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.choice.locate)?;
    let mut machines: Vec<&MachineEntry> = workspace.machines().collect();
    let cure = "give a `[[machine]]` a `spec` and `model-tests`";
    specs::narrow(
        arguments.choice.machine.as_deref(),
        &mut machines,
        |machine| &machine.name,
        "in statecov.toml",
        cure,
    )?;
    let mut results = Vec::new();
    for (machine, suite) in suites(&workspace, &machines, &arguments.files)? {
        let Some(spec) = specs::load_any(&workspace, &machine.name, None)? else {
            return Err(machine
                .error(format!(
                    "machine `{}` has no `spec` in statecov.toml",
                    machine.name
                ))
                .help("add the key there, since model tests read no Rust"));
        };
        let mut cases = suite.run(&spec.model, &spec.data, &spec.overlay);
        if let Some(filter) = &arguments.filter {
            cases.retain(|case| case.name.contains(filter));
        }
        results.push(ModelTests {
            machine: machine.name.clone(),
            cases,
        });
    }
    if results.iter().all(|suite| suite.cases.is_empty()) {
        return Err(Error::new("there is no model test to run")
            .help("list a file under `model-tests`, or name one"));
    }
    console::print_with(
        statecov_report::model_tests(&results),
        statecov_report::model_tests_junit(&results),
        arguments.junit,
        arguments.output_path.as_deref(),
    )?;
    let passed = results
        .iter()
        .flat_map(|suite| &suite.cases)
        .all(|case| case.verdict == CaseVerdict::Pass);
    Ok(if passed { Exit::Success } else { Exit::Failure })
}

/// Each file to run, with its machine.
fn suites<'m>(
    workspace: &Workspace,
    machines: &[&'m MachineEntry],
    files: &[PathBuf],
) -> Result<Vec<(&'m MachineEntry, CaseFile)>> {
    let loader = &specs::loader(workspace);
    let mut suites = Vec::new();
    if files.is_empty() {
        for &machine in machines {
            for listed in &machine.keys.model_tests.0 {
                let suite = CaseFile::open(&machine.file.beside(listed.get_ref()), loader)
                    .map_err(|error| error.named_at(machine.file.place(listed)))?;
                suites.push((machine, suite));
            }
        }
    }
    for file in files {
        let path =
            PathBuf::from(workspace.relative(&std::path::absolute(file).cannot("find", file)?));
        let suite = CaseFile::open(&path, loader)?;
        let lists_it = |machine: &&&MachineEntry| {
            machine
                .keys
                .model_tests
                .0
                .iter()
                .any(|it| machine.file.beside(it.get_ref()) == path)
        };
        let only = machines
            .first()
            .filter(|first| machines.iter().all(|it| it.name == first.name));
        let machine = match suite.machine() {
            Some(wanted) => machines.iter().find(|it| name::same(&it.name, wanted)),
            None => machines.iter().find(lists_it).or(only),
        };
        let Some(&machine) = machine else {
            return Err(Error::new("it is not clear which machine this file tests")
                .at(path.display())
                .help("give its name under `machine`, or with `--machine`"));
        };
        suites.push((machine, suite));
    }
    Ok(suites)
}
