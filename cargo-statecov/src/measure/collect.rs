//! Data files and saved runs in, one run out.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use statecov_coverage::dwarf::Resolver;
use statecov_coverage::run::{Inputs, RunError};
use statecov_coverage::{Run, data};
use statecov_instrument::unit::{Unit, Unmeasured};
use statecov_runtime::layout::{is_compiler, lost};

use super::capture::{self, Capture};
use super::condenser::Condenser;
use super::setup;
use crate::error::{Error, OnFile, Result};
use crate::probing::{Compiled, Settings};
use crate::store::{self, Store, saved};
use crate::workspace::Workspace;
use crate::{console, probing};

const START_AFRESH: &str = "run `cargo statecov clean --workspace`, then the tests again";

const LOST: &str = "a process could not record what it ran";

/// What an unreadable data file does.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FailureMode {
    /// One is an error
    #[default]
    Any,
    /// It is listed as unmeasured, unless none can be read
    All,
}

/// Gives the run, and the data files that are kept with the build. `unbuilt` are the targets that do not build, each with its name.
pub(super) fn of_build(
    workspace: &Workspace,
    settings: &Settings,
    compiled: Compiled,
    unbuilt: Vec<(String, Unit)>,
) -> Result<(Run, Vec<PathBuf>)> {
    let edited = |error: RunError| {
        Error::new(error).help("if it was edited during the build, run the command again")
    };
    let mut run = Run::new(compiled.units).map_err(edited)?;
    for (name, unit) in unbuilt {
        run.add_unbuilt(&name, unit).map_err(edited)?;
    }
    run.hides_test_paths = !settings.include_tests;
    run.metrics = settings.metrics;
    run.inputs = Inputs {
        checksums: compiled.checksums,
        test_roots: workspace.test_roots(),
    };
    Ok((run, compiled.data_files))
}

/// Adds the data files that are kept with a build.
pub(super) fn add_compile_time(run: &mut Run, files: &[PathBuf], mode: FailureMode) -> Result<()> {
    for file in files {
        match data::read(&std::fs::read(file).cannot("read", file)?) {
            Ok(process) if run.has_probes_of(&process) => run.add_compile_time(&process),
            // Under `show-env`, a macro may have been built again without the crates that use it.
            Ok(_) => {}
            Err(error) if mode == FailureMode::Any => {
                return Err(
                    Error::new(format!("cannot use the data of the build: {error}"))
                        .at(file.display())
                        .help(START_AFRESH),
                );
            }
            Err(error) => run.add_unmeasured(Unmeasured {
                path: file.display().to_string(),
                line: 0,
                reason: error.to_string(),
            }),
        }
    }
    Ok(())
}

/// `prepare` sees each file with its process first. Gives a copy of each process if `keeps` says so, with its stacks resolved.
pub(super) fn add_files(
    run: &mut Run,
    settings: &Settings,
    condenser: &Condenser,
    files: &[PathBuf],
    mode: FailureMode,
    mut prepare: impl FnMut(&Path, &mut data::Process),
    keeps: bool,
) -> Result<Vec<data::Process>> {
    let mut copies = Vec::new();
    let mut resolver = Resolver::new(probing::layout(settings), &settings.data_folder);
    let mut failures = Vec::new();
    for file in console::progress("Reading", files.len()).wrap_iter(files.iter()) {
        if file.extension().is_some_and(|it| it == lost::EXTENSION) {
            failures.push(Unmeasured {
                path: file.display().to_string(),
                line: 0,
                reason: LOST.to_owned(),
            });
            continue;
        }
        if file.extension().is_some_and(|it| it == capture::DAMAGE) {
            let text = std::fs::read_to_string(file).cannot("read", file)?;
            let (place, reason) = text.split_once('\n').unwrap_or_default();
            if mode == FailureMode::Any {
                let help = "pass `--failure-mode all` to report the rest without what was lost";
                return Err(Error::new(reason).at(place).help(help));
            }
            failures.push(Unmeasured {
                path: place.to_owned(),
                line: 0,
                reason: reason.to_owned(),
            });
            continue;
        }
        let added = match data::read(&std::fs::read(file).cannot("read", file)?) {
            Ok(process) if is_compiler(&process.program) => {
                run.add_compile_time(&process);
                copies.extend(keeps.then_some(process));
                Ok(())
            }
            Ok(mut process) => {
                if mode == FailureMode::Any {
                    refuse_unchecked(&process)?;
                }
                process.is_played = capture::is_player(&process.program);
                condenser.finish(file, &mut process, run)?;
                prepare(file, &mut process);
                copies.extend(keeps.then(|| process.clone()));
                resolver
                    .add(run, process)
                    .map_err(|error| error.to_string())
            }
            Err(error) => Err(error.to_string()),
        };
        if let Err(reason) = added {
            failures.push(Unmeasured {
                path: file.display().to_string(),
                line: 0,
                reason,
            });
        }
    }
    resolver.finish(run, &mut copies);
    if let Some(first) = failures.first()
        && (mode == FailureMode::Any || failures.len() == files.len())
    {
        if first.reason == LOST {
            return Err(Error::new(LOST).at(settings.data_folder.display()).help(
                "let each process create files in this folder, of any size; or pass `--failure-mode all` to report without it",
            ));
        }
        let message = format!(
            "cannot use {} of {} data files: {}",
            failures.len(),
            files.len(),
            first.reason
        );
        return Err(Error::new(message).at(&first.path).help(format!(
            "{START_AFRESH}; or pass `--failure-mode all` to report without them"
        )));
    }
    for failure in failures {
        run.add_unmeasured(failure);
    }
    Ok(copies)
}

/// A run in which a transition may have gone unchecked is no pass.
fn refuse_unchecked(process: &data::Process) -> Result<()> {
    let Some(loss) = process.losses.iter().find(|it| it.hides_transitions) else {
        return Ok(());
    };
    let place = match loss.at {
        data::LossPlace::Source(place) if !process[place].is_empty() => &process[place],
        _ => &process.program,
    };
    Err(Error::new(format!("a transition may have gone unchecked: {}", loss.reason))
        .at(place)
        .help("write the state in one of the machine's methods; or pass `--failure-mode all` to report what was seen"))
}

pub fn add_up(earlier: &mut Run, more: Run) -> Result<()> {
    earlier.merge(more).map_err(|error| {
        Error::new(format!("cannot add to the last run: {error}")).help(START_AFRESH)
    })
}

/// The last run, with whatever programs have recorded since under `show-env`.
pub fn recorded(workspace: &Workspace, store: &Store, mode: FailureMode) -> Result<Option<Run>> {
    let (earlier, files) = (store.last_run()?, store.data_files()?);
    if files.is_empty() {
        return Ok(earlier);
    }
    let run = of_files(workspace, store, &files, mode)?;
    match earlier {
        Some(mut earlier) => add_up(&mut earlier, run).map(|()| Some(earlier)),
        None => Ok(Some(run)),
    }
}

/// What these data files say of the crates that are built.
fn of_files(
    workspace: &Workspace,
    store: &Store,
    files: &[PathBuf],
    mode: FailureMode,
) -> Result<Run> {
    let settings = setup::of_data(workspace, store)?;
    let compiled =
        probing::compiled(&settings, None).cannot("read the probes in", &settings.build_folder)?;
    super::declared::check_found(workspace, &settings, &compiled.units)?;
    let (mut run, compile_time) = of_build(workspace, &settings, compiled, Vec::new())?;
    add_compile_time(&mut run, &compile_time, mode)?;
    let condenser = Condenser::new(workspace, &settings, &run)?;
    add_files(
        &mut run,
        &settings,
        &condenser,
        files,
        mode,
        |_, _| {},
        false,
    )?;
    Ok(run)
}

/// What programs that were built here have recorded elsewhere: in data files or folders of them, and in `logs` of a console.
pub fn from_elsewhere(
    workspace: &Workspace,
    store: &Store,
    paths: &[PathBuf],
    logs: &[PathBuf],
    mode: FailureMode,
) -> Result<Run> {
    let played = store.folder().join("played");
    store::remove(&played)?;
    std::fs::create_dir_all(&played).cannot("create", &played)?;
    let mut seen = HashSet::new();
    for log in logs {
        if seen.insert(log.canonicalize().cannot("read", log)?)
            && !play(log, &played).cannot("read", log)?
        {
            return Err(Error::new("it has no record from a target")
                .at(log.display())
                .help("save the console's output as text, from before the target starts"));
        }
    }
    let mut files = BTreeSet::from_iter(store::data_files_in(&played)?);
    for path in paths {
        let path = path.canonicalize().cannot("read", path)?;
        let found = if path.is_dir() {
            store::data_files_in(&path)?
        } else {
            vec![path.clone()]
        };
        if found.is_empty() {
            return Err(Error::new("it has no data file")
                .at(path.display())
                .help("run the program with STATECOV_DATA set to a folder that exists, and copy that folder"));
        }
        files.extend(found);
    }
    of_files(workspace, store, &Vec::from_iter(files), mode)
}

/// Says whether the log has any record.
fn play(log: &Path, folder: &Path) -> std::io::Result<bool> {
    let mut capture = Capture::new(log.display(), folder);
    for line in BufReader::new(File::open(log)?).split(b'\n') {
        // A terminal may have saved its lines with a carriage return alone.
        for part in line?.trim_ascii_end().split(|&it| it == b'\r') {
            capture.take(part)?;
        }
    }
    capture.finish(false)
}

/// All that has been recorded and not cleaned away.
pub fn last_run(workspace: &Workspace, store: &Store, mode: FailureMode) -> Result<Run> {
    recorded(workspace, store, mode)?.ok_or_else(|| {
        Error::new(format!(
            "no run is recorded in {}",
            store.folder().display()
        ))
        .help("run `cargo statecov test` first")
    })
}

/// Adds saved runs to one. A file that is named twice counts once.
pub fn merge(mut merged: Run, files: &[PathBuf]) -> Result<Run> {
    let mut seen = HashSet::new();
    for file in console::progress("Merging", files.len()).wrap_iter(files.iter()) {
        if seen.insert(file.canonicalize().cannot("read", file)?) {
            merged.merge(saved::read(file)?).map_err(|error| {
                let help = match error {
                    RunError::DifferentSource(_) => "make every shard from the same commit",
                    _ => "make every shard with the same statecov.toml and the same flags",
                };
                Error::new(format!("cannot merge {}: {error}", file.display())).help(help)
            })?;
        }
    }
    Ok(merged)
}
