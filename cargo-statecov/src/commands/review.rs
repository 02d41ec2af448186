//! `cargo statecov review`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use statecov_coverage::Coverage;
use statecov_coverage::review::{ChangedFile, Review};

use crate::error::{Error, Exit, OnFile, Result};
use crate::measure::{self, FailureMode};
use crate::options::{Given, Locate, Selection};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, publish};

#[derive(clap::Args)]
pub struct Arguments {
    /// The branch or commit that the change is to go into
    #[arg(long, value_name = "REV")]
    base: String,
    /// The statecov.json of that revision, to show what was gained and lost
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the Markdown to a file instead of stdout
    #[arg(long, value_name = "PATH")]
    output_path: Option<PathBuf>,
    /// Print GitHub annotations for the changed lines and the violations instead
    #[arg(long)]
    github_annotations: bool,
    #[command(flatten)]
    selection: Given<Selection>,
    #[command(flatten)]
    locate: Locate,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.locate)?;
    let baseline = arguments
        .baseline
        .as_deref()
        .map(publish::read_baseline)
        .transpose()?;
    let fork = fork_point(&workspace.root, &arguments.base)?;
    let run = measure::last_run(&workspace, &Store::open(&workspace)?, FailureMode::Any)?;
    if let Some(path) = publish::changed_since(&workspace, &run) {
        return Err(Error::new(format!("{path} has changed since the last run"))
            .help("run `cargo statecov test` again"));
    }
    let selection = workspace.reporting(&arguments.selection.0)?.selection;
    let coverage = publish::judge(&workspace, run, &selection)?;
    let changed = changed_files(&workspace, &fork, &coverage)?;
    let review = Review::new(&coverage, &changed, baseline.as_ref());
    if arguments.github_annotations {
        console::deliver(
            publish::annotations(&workspace, statecov_report::review::annotations(&review)),
            None,
        )?;
    }
    if arguments.output_path.is_some() || !arguments.github_annotations {
        console::deliver(
            statecov_report::review::markdown(&review),
            arguments.output_path.as_deref(),
        )?;
    }
    Ok(Exit::Success)
}

/// The commit at which the change left its base, as a pull request compares them.
fn fork_point(root: &Path, base: &str) -> Result<String> {
    let found = git(root, &["merge-base", "--end-of-options", base, "HEAD"]).map_err(|error| {
        error.help(format!(
            "`{base}` must share history with HEAD; in CI, fetch all of it (`fetch-depth: 0`, `GIT_DEPTH: 0`)"
        ))
    });
    Ok(found?.trim().to_owned())
}

/// The Rust files of the working tree that differ from a commit, committed or not.
fn changed_files(
    workspace: &Workspace,
    commit: &str,
    coverage: &Coverage,
) -> Result<Vec<ChangedFile>> {
    let root = &workspace.root;
    let untracked = git(
        root,
        &[
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "--",
            "*.rs",
        ],
    )?;
    let is_built = |path: &&str| {
        workspace
            .folder
            .parent()
            .is_some_and(|target| root.join(path).starts_with(target))
    };
    let mut old_names: BTreeMap<&str, Option<&str>> = untracked
        .split_terminator('\0')
        .filter(|path| !is_built(path))
        .map(|path| (path, None))
        .collect();
    let listed = git(
        root,
        &[
            "diff",
            "-z",
            "--name-status",
            "--find-renames",
            "--relative",
            "--diff-filter=AMRT",
            commit,
            "--",
        ],
    )?;
    let mut fields = listed.split_terminator('\0');
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        let now = if status.starts_with('R') {
            fields.next().unwrap_or(path)
        } else {
            path
        };
        old_names.insert(now, (status != "A").then_some(path));
    }
    let mut changed = Vec::new();
    for (path, old_name) in old_names {
        let is_measured = coverage.find_file(path).is_some();
        let before = old_name
            .filter(|_| is_measured)
            .map(|old| git(root, &["cat-file", "blob", &format!("{commit}:./{old}")]));
        if is_measured || path.ends_with(".rs") {
            changed.push(ChangedFile {
                path: path.to_owned(),
                before: before.transpose()?.unwrap_or_default(),
            });
        }
    }
    Ok(changed)
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    tracing::debug!(?arguments, "running git");
    let output = Command::new("git")
        .args(arguments)
        .current_dir(folder)
        .output()
        .cannot("start", "git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!(
            "`git {}` failed. {}",
            arguments[0],
            said.trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
