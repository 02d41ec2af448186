//! `cargo statecov simulate`.

mod bench;
mod controller;
mod fmu;
mod subject;

use std::path::{Path, PathBuf};

use statecov_model::simulation::Simulation;
use statecov_model::{Binding, name};
use statecov_testgen::plant::{self, Mission, Moment, Plant, PlantKeys, Sources, Stop};
use statecov_testgen::scenario::Known;

use crate::config::MachineEntry;
use crate::driver::{Driver, MachineUnderTest};
use crate::error::{Error, Exit, Result};
use crate::measure::{self, FailureMode, Job, Session};
use crate::options::{Driving, Given, Reporting};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, specs, template};
use bench::{Bench, Saved};
use controller::Controller;
use fmu::Fmu;
use subject::Subject;

#[derive(clap::Args)]
#[command(
    mut_arg("save", |it| it.help("Write the signals as CSV")),
    mut_arg("baseline_tolerance", |it| it.alias(None)),
    mut_arg("timeout", |it| it.help("How many seconds one period may take"))
)]
pub struct Arguments {
    /// The machine, where several have a plant
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Run only this mission
    #[arg(long, value_name = "NAME")]
    mission: Vec<String>,
    /// Write each mission into this folder as a sequence diagram, and run nothing
    #[arg(long, value_name = "DIRECTORY", conflicts_with = "against")]
    export: Option<PathBuf>,
    /// Build with the release profile
    #[arg(long, short)]
    release: bool,
    /// Add this run to the last one
    #[arg(long)]
    no_clean: bool,
    #[command(flatten)]
    bench: Bench,
    #[command(flatten)]
    reporting: Given<Reporting>,
    /// How many data files must be unreadable for that to be an error
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: FailureMode,
    #[command(flatten)]
    driving: Driving,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.driving.locate)?;
    let (entry, keys) = pick(&workspace, arguments.machine.as_deref())?;
    let machines = MachineUnderTest::all(&workspace)?;
    let machine = machines
        .iter()
        .find(|it| it.name == entry.name)
        .expect("each entry is a machine");
    let known = &Known {
        binding: machine
            .spec
            .as_ref()
            .map(|it| Binding::new(&it.model, &it.overlay, &machine.code)),
        ..Known::new(&machine.name, &machine.code)
    };
    let fmu = keys
        .fmu
        .as_ref()
        .map(|it| Fmu::open(entry, it))
        .transpose()?;
    let sources = Sources {
        keys,
        file: &entry.file,
        machine: known,
        fmu: fmu.as_ref().map(|it| &it.description),
        diagram: &|path| statecov_diagrams::read_one(path, &specs::loader(&workspace)),
    };
    let mut plant = Plant::load(&sources)?;
    plant.warnings.iter().for_each(console::warn);
    keep_missions(&mut plant, &arguments.mission)?;
    if let Some(folder) = &arguments.export {
        return export(&plant, &machine.name, folder);
    }
    if let Some(exit) = arguments.bench.compare_with_oracle(&plant)? {
        return Ok(exit);
    }
    Subject {
        entry,
        keys,
        machine,
        known,
        fmu,
        plant,
    }
    .simulate(&workspace, arguments)
}

fn pick<'w>(
    workspace: &'w Workspace,
    wanted: Option<&str>,
) -> Result<(&'w MachineEntry, &'w PlantKeys)> {
    let mut all = Vec::from_iter(
        workspace
            .machines()
            .filter_map(|it| Some((it, it.keys.plant.as_deref()?))),
    );
    let cure = "add `[machine.plant]` to statecov.toml; see docs/plants.md";
    specs::narrow(wanted, &mut all, |it| &it.0.name, "with a plant", cure)?;
    match all[..] {
        [only] => Ok(only),
        [(first, _), (second, _), ..] if first.name == second.name => Err(second
            .error(format!("machine `{}` has a plant already", first.name))
            .help("keep one `[machine.plant]`")),
        _ => Err(Error::new("several machines have a plant")
            .help(specs::name_one_of(&all, |it| &it.0.name))),
    }
}

fn keep_missions(plant: &mut Plant, wanted: &[String]) -> Result<()> {
    let names = Vec::from_iter(plant.missions.iter().map(|it| it.name.clone()));
    if let Some(unknown) = wanted.iter().find(|it| !name::is_among(it, &names)) {
        return Err(Error::new(format!("there is no mission `{unknown}`"))
            .help(format!("name one of {}", names.join(", "))));
    }
    if !wanted.is_empty() {
        plant.missions.retain(|it| name::is_among(&it.name, wanted));
    } else if let Some([taken, all]) = plant.arrows {
        console::status(
            "Generated",
            format_args!("missions that take {taken} of the environment's {all} arrows"),
        );
    }
    Ok(())
}

fn export(plant: &Plant, machine: &str, folder: &Path) -> Result<Exit> {
    for Mission { name, legs } in &plant.missions {
        let legs = legs.iter().map(|leg| (&*leg.event, plant.describe(leg)));
        let path = folder.join(template::identifier(name, "mission") + ".mmd");
        console::deliver(
            statecov_diagrams::export::mission(name, machine, legs),
            Some(&path),
        )?;
        console::status("Saved", path.display());
    }
    Ok(Exit::Success)
}

impl Subject<'_> {
    fn simulate(&self, workspace: &Workspace, arguments: &Arguments) -> Result<Exit> {
        let mut reporting = workspace.reporting(&arguments.reporting.0)?;
        let table = reporting
            .output
            .save
            .take_if(|_| arguments.reporting.0.has("save"));
        let baselines = reporting.baselines()?;
        let recording = arguments.bench.recording(&self.plant)?;
        let mut comparisons = arguments
            .bench
            .comparisons(recording.as_ref(), &self.plant)?
            .into_iter();

        let store = Store::open(workspace)?;
        let earlier = arguments
            .no_clean
            .then(|| measure::recorded(workspace, &store, FailureMode::Any))
            .transpose()?;
        let driver = Driver::new(workspace, self.machine)?;
        let harness = controller::harness(self, &driver)?;
        let unpacked = self
            .fmu
            .as_ref()
            .map(|it| it.unpack(&store.folder().join("fmu")))
            .transpose()?;
        let mut job = Job::new(arguments.driving.words());
        job.failure_mode = arguments.failure_mode;
        job.words.add_if(arguments.release, "--release");
        let test_module = harness.write(workspace, &store, &mut job)?;
        let session = Session::new(workspace, &store, job, vec![test_module.clone()])?;

        let mut saved = table
            .as_deref()
            .map(|it| Saved::create(it, &self.plant))
            .transpose()?;
        let (mut simulations, mut ended) = (Vec::new(), Exit::Success);
        let progress = console::progress("Simulating", self.plant.missions.len());
        for mission in progress.wrap_iter(self.plant.missions.iter()) {
            let peer = session.peer(&test_module, &mission.name, arguments.driving.timeout())?;
            let mut controller = Controller::new(peer, &self.plant, unpacked.as_ref());
            let mut comparison = comparisons.next();
            let mut observe = |moment: Moment| {
                saved
                    .iter_mut()
                    .for_each(|it| it.add(&mission.name, moment));
                comparison.iter_mut().for_each(|it| it.add(moment));
            };
            let (mut simulation, stop) = session.during(|| {
                plant::simulate(
                    &self.plant,
                    self.known,
                    mission,
                    &mut controller,
                    &mut observe,
                )
            });
            match stop {
                Some(stop) => ended = ended.max(self.complain(&simulation, &stop)),
                None => simulation
                    .checks
                    .extend(comparison.map(|it| bench::told(it.finish()).check)),
            }
            simulations.push(simulation);
        }
        saved.map(Saved::finish).transpose()?;

        let mut run = session.covered()?;
        for simulation in simulations {
            run.add_simulation(&self.machine.name, simulation);
        }
        if let Some(mut earlier) = earlier.flatten() {
            measure::add_up(&mut earlier, run)?;
            run = earlier;
        }
        store.keep(&run)?;
        reporting.save(&run)?;
        let exit = reporting.publish(workspace, run, &baselines, ended);
        exit.map(|it| it.max(ended))
            .map_err(|error| error.at_least(ended))
    }

    /// Says why a mission has stopped.
    fn complain(&self, simulation: &Simulation, stop: &Stop) -> Exit {
        let message = format!(
            "mission `{}` stopped: {}",
            simulation.name,
            simulation.ending.as_deref().unwrap_or_default()
        );
        let (key, cure, exit) = match (stop, &self.keys.fmu) {
            (Stop::Controller(_), _) => (
                &self.keys.step,
                "mend the controller, or its `step` and `outputs`",
                Exit::Failure,
            ),
            (Stop::Plant(_), Some(fmu)) => (
                fmu,
                "check the FMU, its first values and what it is given",
                Exit::Usage,
            ),
            (Stop::Plant(_), None) => (
                &self.keys.step,
                "check the `rates` and what they are given; the mission's page shows the signals up to then",
                Exit::Usage,
            ),
        };
        console::error(
            &Error::new(message)
                .at(self.entry.file.place(key))
                .help(cure),
        );
        exit
    }
}
