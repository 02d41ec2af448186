//! `cargo statecov report`.

use std::path::PathBuf;

use statecov_coverage::Run;

use crate::console;
use crate::error::{Exit, Result};
use crate::measure::{self, FailureMode};
use crate::options::{BuildFlags, Given, Locate, PeerFlags, Reporting};
use crate::publish;
use crate::store::Store;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(after_help = "With -v, the summary is not cut to fit a screen.")]
pub struct Arguments {
    /// Join these saved runs, which then become the last run
    #[arg(long, value_name = "FILE", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Read these data files, or folders of them, which programs built here wrote on another machine
    #[arg(long, value_name = "PATH", num_args = 1..)]
    data: Vec<PathBuf>,
    /// Read what firmware built here has sent, from these captures of its console or dumps of its log
    #[arg(long, value_name = "FILE", num_args = 1..)]
    log: Vec<PathBuf>,
    /// Report only this package's files
    #[arg(short, long, value_name = "SPEC")]
    package: Vec<String>,
    /// The same as --exclude-from-report.
    #[arg(long, hide = true)]
    exclude: Vec<String>,
    /// How many data files must be unreadable for that to be an error
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: FailureMode,
    /// The run decides this; cargo-llvm-cov wants it here too.
    #[arg(long, hide = true)]
    include_build_script: bool,
    /// cargo-llvm-cov needs these for what statecov always does.
    #[arg(long = "doctests", alias = "hide-instantiations", hide = true, action = clap::ArgAction::Count)]
    _always: u8,
    #[command(flatten)]
    peer: PeerFlags,
    #[command(flatten)]
    reporting: Given<Reporting>,
    #[command(flatten)]
    locate: Locate,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    arguments.peer.check()?;
    let Arguments {
        merge,
        data,
        log,
        package,
        exclude,
        failure_mode,
        include_build_script,
        reporting,
        locate,
        build,
        ..
    } = arguments;
    let workspace = Workspace::load(&locate)?;
    let mut reporting = workspace.reporting(&reporting.0)?;
    reporting.is_verbose = build.verbose > 0;
    reporting.selection.packages = package;
    reporting.selection.exclude_from_report.extend(exclude);
    let store = Store::open(&workspace)?;
    let baselines = reporting.baselines()?;
    let is_from_here = data.is_empty() && log.is_empty();
    let run = if merge.is_empty() && is_from_here {
        measure::last_run(&workspace, &store, failure_mode)?
    } else {
        let first = match is_from_here {
            true => Run::default(),
            false => measure::from_elsewhere(&workspace, &store, &data, &log, failure_mode)?,
        };
        let merged = measure::merge(first, &merge)?;
        store.keep(&merged)?;
        merged
    };
    publish::warn_if_changed(&workspace, &run);
    if include_build_script && !has_build_script(&workspace, &run) {
        console::warn(
            "the run measured no build script; pass `--include-build-script` to `test` or `show-env`",
        );
    }
    reporting.save(&run)?;
    reporting.publish(&workspace, run, &baselines, Exit::Success)
}

fn has_build_script(workspace: &Workspace, run: &Run) -> bool {
    let targets = workspace.members.iter().flat_map(|it| &it.package.targets);
    targets.filter(|it| it.is_custom_build()).any(|script| {
        let path = workspace.relative(script.src_path.as_ref());
        run.files().iter().any(|file| file.path == path)
    })
}
