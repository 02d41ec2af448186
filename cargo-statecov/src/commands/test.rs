//! `cargo statecov test`, `nextest`, `nextest-archive` and `run`.

use crate::error::{Error, Exit, Result};
use crate::git;
use crate::measure::{FailureMode, Job, Measured, Tool};
use crate::options::{CargoWords, Given, PeerFlags, Probes, Reporting};
use crate::store::Store;
use crate::workspace::Workspace;

#[derive(clap::Args)]
#[command(
    after_help = "All other arguments go to cargo as they are: -p, --features, --release, filters and the rest.\nWith -v, the summary is not cut to fit a screen."
)]
pub struct Arguments {
    /// Write no reports, and add this run to the last one
    #[arg(long, conflicts_with_all = ["format", "open", "baseline"])]
    no_report: bool,
    /// Add this run to the last one
    #[arg(long)]
    no_clean: bool,
    /// Run only the tests that the changes since BASE and since the last run can affect
    #[arg(long, value_name = "BASE", conflicts_with_all = ["no_report", "no_clean"])]
    changed: Option<String>,
    /// Run all tests even if some fail, and leave their failure out of the exit code
    #[arg(long)]
    ignore_run_fail: bool,
    /// Run no tests of a package, but keep it in the report
    #[arg(long, value_name = "SPEC")]
    exclude_from_test: Vec<String>,
    /// How many data files must be unreadable for that to be an error
    #[arg(long, value_name = "MODE", default_value = "any")]
    failure_mode: FailureMode,
    #[command(flatten)]
    probes: Probes,
    #[command(flatten)]
    reporting: Given<Reporting>,
    #[command(flatten)]
    peer: PeerFlags,
    #[command(flatten)]
    cargo: CargoWords,
}

pub fn run(tool: Tool, arguments: &Arguments) -> Result<Exit> {
    arguments.peer.check()?;
    if arguments.no_report && arguments.reporting.0.has_threshold() {
        return Err(Error::new("`--no-report` checks no gate")
            .help("pass the gate to `cargo statecov report`"));
    }
    let workspace = Workspace::load(&arguments.cargo.locate())?;
    let mut reporting = workspace.reporting(&arguments.reporting.0)?;
    reporting.is_verbose = arguments.cargo.has(&["-v", "-vv", "--verbose"]);
    if arguments.no_report {
        reporting.gates.baseline.clear();
    }
    let store = Store::open(&workspace)?;
    let baselines = reporting.baselines()?;
    let mut job = job(tool, arguments, &reporting);
    if let Some(base) = &arguments.changed {
        if tool != Tool::Test || job.adds_up {
            return Err(
                Error::new("`--changed` picks among the tests that `cargo test` runs")
                    .help("use `cargo statecov test`, without `--no-run`"),
            );
        }
        job.base = Some(git::fork_point(&workspace.root, base)?);
    }
    if tool == Tool::Archive {
        return job.archive(&workspace, &store);
    }
    let Measured {
        run,
        exit: ended,
        has_started,
    } = job.measure(&workspace, &store)?;
    let ended = if ended == Exit::Failure && arguments.ignore_run_fail && has_started {
        Exit::Success
    } else {
        ended
    };
    let finish = || {
        reporting.save(&run)?;
        if arguments.no_report {
            Ok(Exit::Success)
        } else {
            reporting.publish(&workspace, run, &baselines, ended)
        }
    };
    finish()
        .map(|exit| exit.max(ended))
        .map_err(|error| error.at_least(ended))
}

fn job(tool: Tool, arguments: &Arguments, reporting: &Reporting) -> Job {
    let mut words = arguments.cargo.clone();
    let unprobed = [
        words.values(&["--exclude"]),
        reporting.selection.exclude_from_report.clone(),
    ]
    .concat();
    if tool == Tool::Nextest {
        words.drop_leading("run");
    }
    words.add_values("--exclude", &arguments.exclude_from_test);
    let is_decided = matches!(tool, Tool::Run | Tool::Archive)
        || words.has(&["--no-fail-fast", "--fail-fast", "--max-fail"]);
    words.add_if(arguments.ignore_run_fail && !is_decided, "--no-fail-fast");
    let mut probes = arguments.probes.clone();
    probes.include_generated |= reporting.selection.no_default_ignore_filename_regex;
    Job {
        tool,
        adds_up: arguments.no_report || arguments.no_clean || words.has(&["--no-run"]),
        words,
        probes,
        unprobed,
        spares_stdout: reporting.output.takes_stdout(),
        failure_mode: arguments.failure_mode,
        base: None,
        keeps_processes: false,
    }
}
