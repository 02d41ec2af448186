//! `cargo statecov generate`.

mod faults;
mod gaps;
mod listing;
mod plan;
mod rust;
mod sneak;

use std::collections::BTreeSet;
use std::path::PathBuf;

use statecov_coverage::{MachineCoverage, Spec};
use statecov_model::{Binding, name};
use statecov_testgen::generate::{Cover, DEFAULT_LIMIT, Generator, Goal, Sneak, Suite};

use crate::driver::{Draft, Driver, MachineUnderTest, Placement};
use crate::error::{Error, Exit, Result};
use crate::options::Driving;
use crate::workspace::Workspace;
use crate::{console, publish, specs};
use plan::{Criterion, Plan};

#[derive(clap::Args)]
pub struct Arguments {
    /// A diagram to work from on its own; by default the machine's spec
    #[arg(conflicts_with_all = ["machine", "missing", "driver"])]
    file: Option<String>,
    /// What the tests cover
    #[arg(long, value_name = "WHAT", default_value = "arrows")]
    cover: Criterion,
    /// Aim only at what the last run left uncovered
    #[arg(long)]
    missing: bool,
    /// Print the sequences as JSON, and build nothing
    #[arg(long)]
    json: bool,
    /// Write the tests as Rust to this file; with --json, the JSON
    #[arg(long, value_name = "PATH")]
    output_path: Option<PathBuf>,
    /// Print a draft of the machine's driver, and write the stubs that it needs
    #[arg(long, conflicts_with_all = ["cover", "missing", "json", "output_path"])]
    driver: bool,
    /// The machine, if several have a spec
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// How many steps each round of the search may try
    #[arg(long, value_name = "STEPS", default_value_t = DEFAULT_LIMIT)]
    limit: usize,
    /// With --cover faults or fault-pairs, only those of the aspects that have this severity
    #[arg(long, value_name = "NAME")]
    severity: Vec<String>,
    #[command(flatten)]
    driving: Driving,
    #[command(flatten)]
    budget: gaps::Budget,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let searches = arguments.cover == Criterion::Gaps;
    if searches && (arguments.file.is_some() || arguments.json || arguments.missing) {
        return Err(
            Error::new("`--cover gaps` searches the code, from the start")
                .help("leave out the diagram, `--json` and `--missing`"),
        );
    }
    if !arguments.severity.is_empty()
        && !matches!(arguments.cover, Criterion::Faults | Criterion::FaultPairs)
    {
        return Err(Error::new("`--severity` picks among faults").help("add `--cover faults`"));
    }
    if let Some(file) = &arguments.file {
        let spec = specs::of_diagram(file)?;
        let machine = MachineUnderTest {
            name: spec.model.name.clone(),
            spec: Some(spec),
            ..Default::default()
        };
        return generate(arguments, None, &Driver::none(&machine));
    }
    let workspace = Workspace::load(&arguments.driving.locate)?;
    let machine = MachineUnderTest::pick(
        &workspace,
        arguments.machine.as_deref(),
        !searches && !arguments.driver,
    )?;
    if arguments.driver {
        let draft = Draft::new(&workspace, &machine)?;
        Draft::write_stubs(&machine, [&draft])?;
        return console::print(&draft.toml).map(|()| Exit::Success);
    }
    let driver = Driver::new(&workspace, &machine)?;
    if searches {
        return gaps::run(
            &workspace,
            &driver,
            &arguments.budget,
            &arguments.driving,
            arguments.output_path.as_deref(),
        );
    }
    generate(arguments, Some(&workspace), &driver)
}

fn generate(arguments: &Arguments, workspace: Option<&Workspace>, driver: &Driver) -> Result<Exit> {
    let machine = driver.machine;
    let spec = machine
        .spec
        .as_ref()
        .expect("only a machine with a spec is picked");
    specs::validate(spec, &machine.code)?;
    let binding = &Binding::new(&spec.model, &spec.overlay, &machine.code);
    let mut options = driver.options(spec, arguments.limit);
    if arguments.cover == Criterion::FaultPairs {
        options.faults = faults::lasting(spec, &arguments.severity)?;
    }
    let generator = Generator::new(binding, &spec.data, &spec.overlay, &machine.code, options);
    let covered = match workspace.filter(|_| arguments.missing) {
        Some(workspace) => Covered::of_last_run(workspace, &machine.name)?,
        None => Covered::default(),
    };
    let cover = |cover| generator.cover(cover, &|goal| !covered.goals.contains(goal));
    let mut sneak = None;
    let suite = match arguments.cover {
        Criterion::States => cover(Cover::States),
        Criterion::Arrows => cover(Cover::Arrows),
        Criterion::Boundaries => cover(Cover::Boundaries),
        Criterion::Faults => {
            let faults = faults::arrows(spec, &arguments.severity)?;
            let is_fault = |goal: &Goal| matches!(goal, Goal::Arrow(id) | Goal::Trigger(id, _) if faults.contains_key(id));
            generator.cover(Cover::Arrows, &|goal| {
                is_fault(goal) && !covered.goals.contains(goal)
            })
        }
        Criterion::Gaps => unreachable!("it needs no spec, and has been run"),
        Criterion::Pairs | Criterion::FaultPairs if arguments.missing => {
            return Err(
                Error::new("a run does not record pairs, so none is known to be missing")
                    .help("leave out `--missing`"),
            );
        }
        Criterion::Pairs => cover(Cover::Pairs),
        Criterion::FaultPairs => cover(Cover::FaultPairs),
        Criterion::Sneak => {
            let found = sneak
                .insert(sneak_paths(spec, &generator, driver, &covered))
                .clone();
            let tests = found.probes.into_iter().map(|probe| probe.test).collect();
            Suite {
                start: found.start,
                tests,
                gaps: found.gaps,
                ..Suite::default()
            }
        }
    };
    let plan = Plan {
        spec,
        binding,
        generator,
        driver,
        criterion: arguments.cover,
        suite,
        sneak,
    };
    match (&arguments.output_path, workspace) {
        (path, _) if arguments.json => {
            path.iter()
                .try_for_each(|it| rust::refuse_other_file(it, "{"))?;
            console::deliver(listing::json(&plan), path.as_deref())?;
        }
        (Some(path), _) => {
            rust::write(&plan, path)?;
            console::print(listing::summary(&plan))?;
        }
        (None, Some(workspace)) if let Some(sneak) = &plan.sneak => {
            return sneak::run(&plan, sneak, workspace, &arguments.driving);
        }
        (None, _) => console::print(format_args!(
            "{}{}",
            listing::tests(&plan),
            listing::summary(&plan)
        ))?,
    }
    Ok(Exit::Success)
}

fn sneak_paths(spec: &Spec, generator: &Generator, driver: &Driver, covered: &Covered) -> Sneak {
    let mut events = generator.events();
    for event in driver.further_events().filter(|event| !driver.skips(event)) {
        if events.iter().any(|known| name::same(known, event)) {
            continue;
        }
        if spec.data.event(event).is_some() || driver.fire(event, &[], Placement::Inside).is_ok() {
            events.push(event.to_owned());
        } else {
            console::warn(format_args!(
                "`{event}` is not tried, since the driver does not give its arguments"
            ));
        }
    }
    events.retain(|event| !driver.skips(event));
    let may_take_any =
        |trigger: &str| !driver.machine.code.events.is_empty() && driver.entry(trigger).is_none();
    let mut sneak = generator.sneak(events, &may_take_any);
    sneak.probes.retain(|probe| {
        let state = name::key(&sneak.states[probe.state]);
        !covered
            .tried
            .contains(&(state, name::key(&sneak.events[probe.event])))
    });
    sneak
}

/// What a run has covered.
#[derive(Default)]
struct Covered {
    goals: BTreeSet<Goal>,
    /// The states and events of its steps.
    tried: BTreeSet<(String, String)>,
}

impl Covered {
    fn of_last_run(workspace: &Workspace, name: &str) -> Result<Self> {
        let coverage = publish::last_coverage(workspace)?;
        let found = coverage.machines.iter().find(|it| it.name == name);
        let Some(
            machine @ MachineCoverage {
                spec: Some(spec), ..
            },
        ) = found
        else {
            return Err(
                Error::new(format!("the last run did not build machine `{name}`"))
                    .help("run `cargo statecov test` on its package first"),
            );
        };
        let mut goals = BTreeSet::new();
        for (id, _) in spec.model.states() {
            if machine.conformance.states[id.index()].reached {
                goals.insert(Goal::State(id));
            }
        }
        for arrow in &machine.arrows {
            if arrow.count > 0 {
                goals.insert(Goal::Arrow(arrow.id));
            }
            let seen = machine.triggers[arrow.id.index()]
                .iter()
                .filter(|(_, is_met)| *is_met);
            goals.extend(seen.map(|(it, _)| Goal::Trigger(arrow.id, it.clone())));
        }
        for guard in &machine.guards {
            for relation in &guard.relations {
                for &met in &relation.met {
                    goals.insert(Goal::Boundary(guard.arrow, relation.text.clone(), met));
                }
            }
        }
        let moved = machine.transitions.iter().map(|it| (&it.from, &it.event));
        let steps = moved.chain(machine.stays.iter().map(|it| (&it.state, &it.event)));
        Ok(Self {
            goals,
            tried: steps
                .map(|(state, event)| (name::key(state), name::key(event)))
                .collect(),
        })
    }
}
