//! `cargo statecov review`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use statecov_coverage::Coverage;
use statecov_coverage::review::{ChangedFile, Review};

use crate::error::{Error, Exit, Result};
use crate::measure::{self, FailureMode};
use crate::options::{Given, Locate, Selection};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, git, publish};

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
    let fork = git::fork_point(&workspace.root, &arguments.base)?;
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

/// The Rust files of the working tree that differ from a commit, committed or not.
fn changed_files(
    workspace: &Workspace,
    commit: &str,
    coverage: &Coverage,
) -> Result<Vec<ChangedFile>> {
    let root = &workspace.root;
    let untracked = git::ask(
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
    let listed = git::ask(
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
            .map(|old| git::ask(root, &["cat-file", "blob", &format!("{commit}:./{old}")]));
        if is_measured || path.ends_with(".rs") {
            changed.push(ChangedFile {
                path: path.to_owned(),
                before: before.transpose()?.unwrap_or_default(),
            });
        }
    }
    Ok(changed)
}
