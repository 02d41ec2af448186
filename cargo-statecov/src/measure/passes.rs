//! The two passes of a job: the build, and then the run.

use std::path::PathBuf;

use statecov_coverage::Run;

use super::uncompiled::Uncompiled;
use super::{Job, Setup, build, child, collect, declared, dependencies, entries, setup};
use crate::error::{Exit, OnFile, Result};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, specs};

/// A build whose machines and specs are in order.
pub struct Built {
    /// Its sources and machines, with nothing recorded yet.
    pub run: Run,
    pub(super) setup: Setup,
    pub(super) artifacts: Vec<cargo_metadata::Artifact>,
    /// The data files of what ran at compile time.
    compile_time: Vec<PathBuf>,
}

/// What one run of the tests gave.
struct Ran {
    run: Run,
    exit: Exit,
    uncompiled: Uncompiled,
}

impl Job {
    /// Builds, and finds every error in the configuration and the specs that needs no run.
    pub fn build(&self, workspace: &Workspace, store: &Store) -> Result<Built> {
        setup::check_target(workspace, &self.words)?;
        specs::check_configured(workspace)?;
        let setup = Setup::new(workspace, store, &self.probes, &self.unprobed)?;
        let (compiled, artifacts) = build::units(workspace, &setup, self)?;
        declared::check_found(workspace, &setup.settings, &compiled.units)?;
        dependencies::check(&setup.settings)?;
        let run = collect::of_units(compiled.units, &setup.settings)?;
        declared::check_attached_early(workspace, &run)?;
        let specs = specs::of_run(workspace, &run)?;
        entries::check(workspace, &run, &specs)?;
        specs::check_links(workspace, &run, specs)?;
        Ok(Built {
            run,
            setup,
            artifacts,
            compile_time: compiled.data_files,
        })
    }

    /// Builds and runs. The result becomes the last run, whether or not the tests passed.
    pub fn measure(&self, workspace: &Workspace, store: &Store) -> Result<(Run, Exit)> {
        let mut earlier = if self.adds_up {
            collect::recorded(workspace, store, self.failure_mode)?
        } else {
            None
        };
        match &earlier {
            Some(earlier) => store.keep(earlier)?,
            None => store.forget()?,
        }
        let built = self.build(workspace, store)?;
        if let Some(earlier) = &mut earlier {
            collect::add_up(earlier, built.run.clone())?;
        }
        let Ran { mut run, exit, .. } = self.run_with_retries(workspace, store, built)?;
        if let Some(mut earlier) = earlier {
            collect::add_up(&mut earlier, run)?;
            run = earlier;
        }
        store.keep(&run).map_err(|error| error.at_least(exit))?;
        Ok((run, exit))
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
            ..
        } = built;
        collect::add_compile_time(&mut run, &compile_time, self.failure_mode)?;
        // Anything else that the build left would be missing from a run that builds nothing.
        store.clear_data()?;
        let mut finished = child::run(workspace, &setup, self)?;
        let added = collect::add_files(
            &mut run,
            &setup.settings,
            &store.data_files()?,
            self.failure_mode,
            |file, process| finished.outcomes.judge(file, process),
        );
        added.map_err(|error| error.at_least(finished.exit))?;
        if run.is_empty() && finished.exit == Exit::Success && !self.words.has(&["--no-run"]) {
            console::warn("no measured code ran");
        }
        finished.outcomes.record_in(&mut run);
        Ok(Ran {
            run,
            exit: finished.exit,
            uncompiled: finished.uncompiled,
        })
    }
}
