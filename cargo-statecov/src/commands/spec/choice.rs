//! Which machines a `spec` subcommand is about.

use statecov_coverage::{MachineCoverage, Spec};
use statecov_model::Code;

use crate::error::Result;
use crate::measure::Job;
use crate::options::{Features, Locate};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{publish, specs};

/// Which of a workspace's machines are meant.
#[derive(clap::Args)]
pub struct MachineChoice {
    /// Only this machine
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    #[command(flatten)]
    pub locate: Locate,
}

impl MachineChoice {
    /// Those of the last run that have a spec, as it judges them today.
    pub fn judged(&self, workspace: &Workspace) -> Result<Vec<MachineCoverage>> {
        let mut machines = publish::last_coverage(workspace)?.machines;
        machines.retain(|machine| machine.spec.is_some());
        specs::narrow(
            self.machine.as_deref(),
            &mut machines,
            |machine| &machine.name,
            "with a spec in the last run",
            "give a machine a `spec`; `cargo statecov spec infer` draws a first one",
        )?;
        Ok(machines)
    }
}

/// The build that shows which machines the code declares.
#[derive(clap::Args)]
pub struct Build {
    #[command(flatten)]
    choice: MachineChoice,
    #[command(flatten)]
    features: Features,
    /// Build only this package
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// Build every package of the workspace
    #[arg(long)]
    workspace: bool,
    /// Build only the library
    #[arg(long)]
    lib: bool,
}

/// A machine that has a spec.
pub struct Specified {
    pub name: String,
    pub spec: Spec,
    pub code: Code,
}

impl Build {
    /// Builds the tests, and runs none.
    pub fn machines(&self) -> Result<Vec<Specified>> {
        let mut words = self.features.words(&self.choice.locate);
        words.add_if(self.workspace, "--workspace");
        words.add_if(self.lib, "--lib");
        words.add_values("--package", &self.package);
        let workspace = Workspace::load(&self.choice.locate)?;
        let store = Store::open(&workspace)?;
        let run = Job::new(words).build(&workspace, &store)?.run;
        let last = store.last_run().ok().flatten().unwrap_or_default();
        let mut machines = Vec::new();
        for (name, spec) in specs::of_run(&workspace, &run)?
            .into_iter()
            .filter(|(_, it)| it.is_drawn())
        {
            let mut code = run.machines()[&name].code_for(Some(&spec));
            // Only the running program can list the states of nested enums and tuples.
            if code.states.is_empty()
                && let Some(known) = last.machines().get(&name)
            {
                code.states = known.code().states;
            }
            machines.push(Specified { name, spec, code });
        }
        specs::narrow(
            self.choice.machine.as_deref(),
            &mut machines,
            |machine| &machine.name,
            "with a spec",
            specs::NO_SPEC,
        )?;
        Ok(machines)
    }
}
