//! From a run to its reports and its exit code.

mod files;
mod gates;
mod test_paths;
mod verdict;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::Path;

pub use gates::read_baseline;
use statecov_coverage::Options;
use statecov_coverage::gate::Baseline;
use statecov_coverage::run::Inputs;
use statecov_coverage::{Coverage, Run};
use statecov_report::github::{self, Annotation, Severity};

use crate::error::{Error, Exit, Result};
use crate::measure::{self, FailureMode};
use crate::options::{Output, Reporting, Selection};
use crate::store::{Store, saved};
use crate::workspace::Workspace;
use crate::{console, probing, specs};

impl Reporting {
    /// Reads the baselines. This comes first, since one may be the very file that a run replaces.
    pub fn baselines(&self) -> Result<Vec<Baseline>> {
        self.gates
            .baseline
            .iter()
            .map(|it| read_baseline(it))
            .collect()
    }

    /// Writes the run where `--save` says.
    pub fn save(&self, run: &Run) -> Result<()> {
        self.output
            .save
            .as_ref()
            .map_or(Ok(()), |file| saved::write(run, file))
    }

    /// Writes the reports, prints the summary, checks the gates, and gives the verdict.
    /// `ended` is how the tests did.
    pub fn publish(
        &self,
        workspace: &Workspace,
        run: Run,
        baselines: &[Baseline],
        ended: Exit,
    ) -> Result<Exit> {
        let attached = measure::check_attached(workspace, &run);
        let coverage = judge(workspace, run, &self.selection)?;
        let summary = statecov_report::summary(&coverage, self.is_verbose);
        self.show(format_args!("\n{summary}"))?;
        if self.output.show_missing_lines {
            self.show(statecov_report::missing_lines(&coverage))?;
        }
        self.show(format_args!("{}\n", statecov_report::violations(&coverage)))?;
        for warning in &coverage.warnings {
            match &warning.location {
                Some(location) => console::warn(format_args!("{location}: {}", warning.message)),
                None => console::warn(&warning.message),
            }
        }
        files::write(workspace, &coverage, &self.output)?;

        let violations: usize = coverage
            .machines
            .iter()
            .map(|machine| machine.violations.len())
            .sum();
        let exit = if violations > 0 {
            Exit::Violation
        } else {
            Exit::Success
        };
        attached.map_err(|error| error.at_least(exit))?;
        let misses = gates::check(workspace, &self.gates, &coverage, baselines)
            .map_err(|error| error.at_least(exit))?;
        console::error(&misses);
        if self.output.github_annotations {
            let misses = misses.faults.iter().map(|fault| Annotation {
                severity: Severity::Error,
                lines: None,
                title: "Coverage gate".to_owned(),
                message: format!(
                    "{}\n{}",
                    fault.message,
                    fault.help.as_deref().unwrap_or_default()
                ),
            });
            let all = github::violations(&coverage)
                .chain(misses)
                .chain(github::uncovered_arrows(&coverage));
            self.show(annotations(workspace, all))?;
        }
        verdict::print(&coverage, violations, misses.faults.len(), ended);
        Ok(if misses.faults.is_empty() {
            exit
        } else {
            exit.max(Exit::GateMissed)
        })
    }

    fn show(&self, text: impl Display) -> Result<()> {
        if self.output.takes_stdout() {
            console::aside(text.to_string());
            return Ok(());
        }
        console::print(text)
    }
}

/// Writes a run's reports, with no summary and no gates.
pub fn write_reports(workspace: &Workspace, run: Run, output: &Output) -> Result<Coverage> {
    let coverage = judge(workspace, run, &workspace.selection()?)?;
    files::write(workspace, &coverage, output).map(|()| coverage)
}

/// Joins a run with today's specs.
pub fn judge(workspace: &Workspace, run: Run, selection: &Selection) -> Result<Coverage> {
    let specs = specs::of_run(workspace, &run)?;
    for spec in selection
        .packages
        .iter()
        .chain(&selection.exclude_from_report)
    {
        if !workspace
            .members
            .iter()
            .any(|member| member.is_among(std::slice::from_ref(spec)))
        {
            console::warn(format_args!("the workspace has no package `{spec}`"));
        }
    }
    let mut files = HashSet::new();
    for member in &workspace.members {
        let is_chosen = selection.packages.is_empty() || member.is_among(&selection.packages);
        if !is_chosen || member.is_among(&selection.exclude_from_report) {
            let own = run
                .files()
                .iter()
                .filter(|it| it.package == *member.package.name);
            files.extend(own.map(|file| file.path.clone()));
        }
    }
    let hides_test_paths = run.hides_test_paths && !selection.no_default_ignore_filename_regex;
    // Patterns written for cargo-llvm-cov expect absolute paths.
    let ignore = |path: &str| {
        let mut patterns = selection.ignore_filename_regex.iter();
        files.contains(path)
            || (hides_test_paths && test_paths::is_test_path(path))
            || patterns.any(|it| {
                it.is_match(path) || it.is_match(&workspace.root.join(path).to_string_lossy())
            })
    };
    let mut own_keys = Vec::new();
    for entry in workspace.machines() {
        own_keys.push(entry.own_keys(|path| workspace.relative(path))?);
    }
    let options = Options {
        own_keys: &own_keys,
        mcdc: selection.mcdc(),
        ignore: Some(&ignore),
        state: selection.state.as_deref(),
    };
    let mut coverage = Coverage::new(run, specs, &options).map_err(Error::new)?;
    specs::requirements(workspace)?.cover(&mut coverage);
    Ok(coverage)
}

/// The first file of a run or of its tests that is not as the workspace has it now.
pub fn changed_since(workspace: &Workspace, run: &Run) -> Option<String> {
    let mut own = run
        .files()
        .iter()
        .filter(|file| !file.package.is_empty() && Path::new(&file.path).is_relative());
    let changed = own.find(|file| {
        let now = std::fs::read_to_string(workspace.root.join(&file.path));
        !now.is_ok_and(|now| {
            now.trim_start_matches('\u{feff}')
                .lines()
                .eq(file.source.lines())
        })
    });
    if let Some(file) = changed {
        return Some(file.path.clone());
    }
    let mut now = Inputs {
        test_roots: workspace.test_roots(),
        ..Inputs::default()
    };
    for path in run.inputs.checksums.keys() {
        let Some(checksum) = probing::checksum_of(&workspace.root.join(path)) else {
            return Some(path.clone());
        };
        now.checksums.insert(path.clone(), checksum);
    }
    run.inputs.difference(&now)
}

/// GitHub's commands for these annotations, with paths from the root of its checkout.
pub fn annotations(
    workspace: &Workspace,
    annotations: impl IntoIterator<Item = Annotation>,
) -> String {
    let checkout = workspace
        .root
        .ancestors()
        .find(|folder| folder.join(".git").exists());
    let prefix = checkout
        .and_then(|checkout| workspace.root.strip_prefix(checkout).ok())
        .unwrap_or(Path::new(""));
    github::within_limits(annotations)
        .into_iter()
        .map(|annotation| annotation.command(prefix).to_string())
        .collect()
}

/// The last run, judged against today's specs.
pub fn last_coverage(workspace: &Workspace) -> Result<Coverage> {
    let run = measure::last_run(workspace, &Store::open(workspace)?, FailureMode::Any)?;
    judge(workspace, run, &workspace.selection()?)
}

/// Warns if a run is of other source than the workspace has now.
pub fn warn_if_changed(workspace: &Workspace, run: &Run) {
    if let Some(path) = changed_since(workspace, run) {
        console::warn(format_args!(
            "{path} is not as it was in the run; the report describes the source that ran"
        ));
    }
}
