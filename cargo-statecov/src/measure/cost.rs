//! Builds firmware once more without probes, to tell what they cost.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use cargo_metadata::{Artifact, Message};
use statecov_coverage::{Cost, Footprint};

use super::{Job, Setup};
use crate::console;
use crate::probing::{self, Products, Settings};
use crate::workspace::Workspace;

/// The cost of each program that was built. It has none if it is not firmware, or if plain cargo cannot build it.
///
/// The plain build shares the folder, and with it the dependencies. It takes the place of each probed program,
/// which cargo puts back before it runs or lists any.
pub(super) fn measure(
    workspace: &Workspace,
    setup: &Setup,
    job: &Job,
    probed: &Products,
) -> BTreeMap<String, Cost> {
    let probed = footprints(&probed.artifacts);
    let arguments = job.tool.build_arguments(&job.words, workspace);
    // Under `show-env`, the user's own environment has probes.
    let can_be_plain = Settings::in_environment().is_none();
    let Some(arguments) = arguments.filter(|_| can_be_plain && !probed.is_empty()) else {
        return BTreeMap::new();
    };
    console::status("Sizing", "the same build without probes");
    let plain = footprints(&artifacts(setup.plain_cargo(workspace, &arguments)));
    let with_plain = |(name, probed): (String, Footprint)| {
        let plain = *plain.get(&name)?;
        Some((name, Cost { plain, probed }))
    };
    probed.into_iter().filter_map(with_plain).collect()
}

fn artifacts(mut cargo: Command) -> Vec<Artifact> {
    let printed = cargo.stderr(Stdio::null()).output().map(|it| it.stdout);
    let printed = printed.unwrap_or_default();
    let artifact = |message| match message {
        Message::CompilerArtifact(artifact) => Some(artifact),
        _ => None,
    };
    Message::parse_stream(&*printed)
        .flatten()
        .filter_map(artifact)
        .collect()
}

/// By names such as `gate (bin, thumbv7m-none-eabi)`.
fn footprints(artifacts: &[Artifact]) -> BTreeMap<String, Footprint> {
    let footprint = |artifact: &Artifact| {
        let program = artifact.executable.as_ref()?;
        let target = program.iter().rfind(|it| probing::is_remote(it))?;
        let kind = match artifact.target.kind.first()?.to_string() {
            kind if artifact.profile.test && kind != "test" => kind + " test",
            kind => kind,
        };
        let name = format!("{} ({kind}, {target})", artifact.target.name);
        Some((name, Footprint::of(&std::fs::read(program).ok()?)?))
    };
    artifacts.iter().filter_map(footprint).collect()
}
