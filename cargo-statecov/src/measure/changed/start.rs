//! What a run starts from.

use std::path::PathBuf;

use super::surroundings::{self, Surroundings};
use super::tree::Checkout;
use crate::error::Result;
use crate::measure::built::Built;
use crate::measure::{FailureMode, Job};
use crate::workspace::Workspace;

/// The sources and the build, before any test has run.
pub struct Start {
    pub(super) checkout: Checkout,
    /// Every Rust file of the workspace, with its text.
    pub(super) sources: Vec<(PathBuf, String)>,
    pub(super) surroundings: Surroundings,
    /// Why no test of such a run can be carried over, to it or from it.
    pub(super) obstacle: Option<String>,
    /// Whether a failed test may keep whole programs from running.
    pub(super) may_stop_early: bool,
}

impl Start {
    pub fn new(
        workspace: &Workspace,
        job: &Job,
        built: &Built,
        checkout: Checkout,
    ) -> Result<Self> {
        let sources = checkout.sources(&workspace.root)?;
        Ok(Self {
            surroundings: surroundings::of(workspace, job, built, &checkout, &sources)?,
            checkout,
            sources,
            obstacle: obstacle(job, built),
            may_stop_early: programs(built).count() > 1 && !job.words.has(&["--no-fail-fast"]),
        })
    }
}

fn programs(built: &Built) -> impl Iterator<Item = &cargo_metadata::Artifact> {
    built.products.artifacts.iter().filter(|it| it.profile.test)
}

fn obstacle(job: &Job, built: &Built) -> Option<String> {
    let reason = if job.words.has_test_filter() {
        "the tests are filtered"
    } else if built.setup.is_remote {
        "the tests run on a target without files"
    } else if built.setup.settings.blocks.any() {
        "`--flame` and `--include-deps` need the programs that ran"
    } else if job.failure_mode == FailureMode::All {
        "`--failure-mode all` lets data be missing"
    } else {
        let program = programs(built).find(|it| has_own_harness(it))?;
        return Some(format!("`{}` has `harness = false`", program.target.name));
    };
    Some(reason.to_owned())
}

/// `cargo metadata` does not tell.
fn has_own_harness(program: &cargo_metadata::Artifact) -> bool {
    let text = std::fs::read_to_string(&program.manifest_path).unwrap_or_default();
    let manifest: toml::Table = text.parse().unwrap_or_default();
    let mut targets = manifest.values().flat_map(|it| match it.as_array() {
        Some(targets) => targets.as_slice(),
        None => std::slice::from_ref(it),
    });
    targets.any(|it| {
        let name = it.get("name").and_then(toml::Value::as_str);
        it.get("harness") == Some(&false.into()) && name.is_none_or(|it| it == program.target.name)
    })
}
