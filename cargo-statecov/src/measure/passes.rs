//! The two passes of a job: the build, and then the run.

use std::path::PathBuf;

use statecov_coverage::Run;
use statecov_coverage::data::Process;

use super::build::Units;
use super::built::Built;
use super::changed::{self, Carried, Checkout, Ledger, Start};
use super::condenser::Condenser;
use super::uncompiled::Uncompiled;
use super::{
    Job, Setup, Tool, archive, build, child, collect, cost, declared, dependencies, entries,
};
use crate::error::{Error, Exit, OnFile, Result};
use crate::probing::Products;
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, specs};

/// What a job gave.
pub struct Measured {
    /// The last run, as it is now.
    pub run: Run,
    /// How the tests did.
    pub exit: Exit,
    /// Whether any of them started.
    pub has_started: bool,
}

/// What one run of the tests gave.
struct Ran {
    run: Run,
    exit: Exit,
    uncompiled: Uncompiled,
    /// Whether every test program reached its end.
    is_whole: bool,
    /// What each process recorded, if that was wanted.
    processes: Vec<Process>,
}

impl Job {
    /// Builds, and finds every error in the configuration and the specs that needs no run.
    pub fn build(&self, workspace: &Workspace, store: &Store) -> Result<Built> {
        specs::check_configured(workspace)?;
        let mut setup = Setup::new(workspace, store, &self.probes, &self.unprobed, &self.words)?;
        if setup.is_remote && matches!(self.tool, Tool::Nextest | Tool::Archive) {
            return Err(Error::new(
                "nextest keeps the output in which this target sends its records",
            )
            .help("use `cargo statecov test`"));
        }
        let archived = match self.archive_file().filter(|_| self.tool == Tool::Nextest) {
            Some(file) => archive::read(&file)?,
            None => None,
        };
        let (run, products, compile_time) = match archived {
            Some(run) => (run, Products::default(), Vec::new()),
            None => {
                let Units {
                    compiled,
                    products,
                    unbuilt,
                } = build::units(workspace, &setup, self)?;
                declared::check_found(workspace, &setup.settings, &compiled.units)?;
                dependencies::check(&setup.settings)?;
                let (run, compile_time) =
                    collect::of_build(workspace, &setup.settings, compiled, unbuilt)?;
                (run, products, compile_time)
            }
        };
        declared::check_attached_early(workspace, &run)?;
        let specs = specs::of_run(workspace, &run)?;
        entries::check(workspace, &run, &specs)?;
        setup.prepare_for(&run, &specs);
        specs::check_links(workspace, &run, specs)?;
        Ok(Built {
            run,
            setup,
            products,
            compile_time,
        })
    }

    fn archive_file(&self) -> Option<PathBuf> {
        self.words
            .values(&["--archive-file"])
            .pop()
            .map(PathBuf::from)
    }

    /// Builds, and has nextest make an archive that also holds what a report needs.
    pub fn archive(&self, workspace: &Workspace, store: &Store) -> Result<Exit> {
        let file = self.archive_file().ok_or_else(|| {
            Error::new("`nextest-archive` needs a file to write")
                .help("pass `--archive-file tests.tar.zst`")
        })?;
        let Built {
            mut run,
            setup,
            compile_time,
            ..
        } = self.build(workspace, store)?;
        collect::add_compile_time(&mut run, &compile_time, self.failure_mode)?;
        let exit = child::run(workspace, &setup, self)?.exit;
        if exit == Exit::Success {
            archive::add(&file, &run)?;
        }
        Ok(exit)
    }

    /// Builds and runs. The result becomes the last run, whether or not the tests passed.
    pub fn measure(&self, workspace: &Workspace, store: &Store) -> Result<Measured> {
        let mut earlier = if self.adds_up {
            collect::recorded(workspace, store, self.failure_mode)?
        } else {
            None
        };
        let last = self.base.as_ref().and_then(|_| Ledger::read(store));
        let keeps_ledger = self.tool == Tool::Test && !self.adds_up;
        let checkout = match keeps_ledger.then(|| Checkout::open(workspace)) {
            Some(Err(error)) if self.base.is_some() => return Err(error),
            checkout => checkout.and_then(Result::ok),
        };
        let aside = match &earlier {
            Some(earlier) => store.keep(earlier).map(|()| None)?,
            None => Some(store.set_aside()?),
        };
        let mut is_built = false;
        let ran = self.build(workspace, store).and_then(|built| {
            is_built = true;
            if let Some(earlier) = &mut earlier {
                collect::add_up(earlier, built.run.clone())?;
            }
            match checkout {
                Some(checkout) => self.run_with_ledger(workspace, store, built, checkout, last),
                None => self.run_with_retries(workspace, store, built),
            }
        });
        let has_started = is_built && !store.data_files()?.is_empty();
        if let (
            Err(Error {
                is_refusal: true, ..
            }),
            Some(aside),
            false,
        ) = (&ran, aside, has_started)
        {
            aside.restore()?;
        }
        let Ran { mut run, exit, .. } = ran?;
        if run.is_empty() && exit == Exit::Success && !self.words.has(&["--no-run"]) {
            console::warn("no measured code ran");
        }
        if let Some(mut earlier) = earlier {
            collect::add_up(&mut earlier, run)?;
            run = earlier;
        }
        store.keep(&run).map_err(|error| error.at_least(exit))?;
        Ok(Measured {
            run,
            exit,
            has_started,
        })
    }

    /// Carries over what `--changed` allows from the last ledger, and leaves the next.
    fn run_with_ledger(
        &self,
        workspace: &Workspace,
        store: &Store,
        built: Built,
        checkout: Checkout,
        last: Option<Ledger>,
    ) -> Result<Ran> {
        let start = match Start::new(workspace, self, &built, checkout) {
            Err(_) if self.base.is_none() => {
                return self.run_with_retries(workspace, store, built);
            }
            start => start?,
        };
        let mut carried = match &self.base {
            Some(base) => changed::select(workspace, &built, &start, last, base)?,
            None => Carried::default(),
        };
        let mut job = self.clone();
        job.keeps_processes = true;
        job.words.add_trailing(carried.arguments());
        let mut ran = job.run_with_retries(workspace, store, built)?;
        carried.add_to(&mut ran.run)?;
        let (exit, processes) = (
            ran.is_whole.then_some(ran.exit),
            std::mem::take(&mut ran.processes),
        );
        Ledger::new(start, &ran.run, exit, processes, carried).write(store)?;
        Ok(ran)
    }

    /// Runs again for as long as a doctest compiles only without the probes of an exported macro.
    fn run_with_retries(&self, workspace: &Workspace, store: &Store, built: Built) -> Result<Ran> {
        let settings = built.setup.settings.clone();
        let folder = &settings.build_folder;
        let mut last = self.run(workspace, store, built)?;
        loop {
            let suspects = last.uncompiled.suspects(&settings, &last.run);
            let Some(suspects) = suspects.cannot("write to", folder)? else {
                return Ok(last);
            };
            console::warn(
                "the probes in a macro may be why a doctest did not compile; running the tests again without them",
            );
            let next = self
                .build(workspace, store)
                .and_then(|built| self.run(workspace, store, built));
            match next {
                Ok(next)
                    if next.exit != Exit::Interrupted
                        && next.uncompiled.improves_on(&last.uncompiled) =>
                {
                    last = next;
                }
                // The error is the user's, and the run that had all its probes stands.
                next => {
                    suspects.clear().cannot("write to", folder)?;
                    if next?.exit == Exit::Interrupted {
                        last.exit = Exit::Interrupted;
                    }
                    return Ok(last);
                }
            }
        }
    }

    fn run(&self, workspace: &Workspace, store: &Store, built: Built) -> Result<Ran> {
        let Built {
            mut run,
            setup,
            compile_time,
            products,
        } = built;
        if self.words.has(&["--no-run"]) {
            let programs = products
                .artifacts
                .iter()
                .filter(|it| it.profile.test || setup.is_remote)
                .filter_map(|it| it.executable.as_ref());
            programs.for_each(|it| console::status("Executable", workspace.relative(it.as_ref())));
        }
        if setup.is_remote {
            run.costs = cost::measure(workspace, &setup, self, &products);
        }
        collect::add_compile_time(&mut run, &compile_time, self.failure_mode)?;
        // Anything else that the build left would be missing from a run that builds nothing.
        store.clear_data()?;
        let condenser = Condenser::new(workspace, &setup.settings, &run)?;
        let mut finished = condenser.during(&run, || child::run(workspace, &setup, self))?;
        let added = collect::add_files(
            &mut run,
            &setup.settings,
            &condenser,
            &store.data_files()?,
            self.failure_mode,
            |file, process| finished.outcomes.judge(file, process),
            self.keeps_processes,
        );
        let processes = added.map_err(|error| error.at_least(finished.exit))?;
        let is_whole = finished.outcomes.are_whole();
        finished.outcomes.record_in(&mut run);
        Ok(Ran {
            run,
            exit: finished.exit,
            uncompiled: finished.uncompiled,
            is_whole,
            processes,
        })
    }
}
