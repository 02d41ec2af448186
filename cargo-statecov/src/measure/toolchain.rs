//! Refuses a compiler or a target that cannot record, before anything is built.

use cargo_config2::cfg::TargetPointerWidth;

use crate::error::{Error, OnFile, Result};
use crate::options::{CargoWords, Probes};
use crate::workspace::Workspace;

/// The runtime is of edition 2024, which came with 1.85.
const OLDEST_MINOR: u32 = 85;

pub(super) fn check_version(workspace: &Workspace) -> Result<()> {
    let version = workspace
        .cargo
        .plain
        .rustc_version()
        .cannot("run", "rustc")?;
    if (version.major, version.minor) >= (1, OLDEST_MINOR) {
        return Ok(());
    }
    let message = format!(
        "statecov needs Rust 1.{OLDEST_MINOR} or later, and this project builds with {}.{}",
        version.major, version.minor
    );
    Err(Error::new(message).help("measure it with a later one, as in `cargo +stable statecov`"))
}

/// The targets of a build, of which there is at least one.
pub(super) fn targets(
    workspace: &Workspace,
    words: &CargoWords,
    probes: &Probes,
) -> Result<Vec<String>> {
    let host = workspace.cargo.plain.host_triple().cannot("run", "rustc")?;
    let (origin, mut targets) = match words.values(&["--target"]) {
        given if given.is_empty() => ("`build.target`", workspace.cargo.targets()),
        given => ("`--target`", given),
    };
    if targets.is_empty() {
        targets.push(host.to_owned());
    }
    for target in &mut targets {
        if target == "host-tuple" {
            host.clone_into(target);
        }
        if is_bare_metal(target) && !crate::probing::is_remote(target) {
            let message = format!(
                "{origin} is `{target}`, which has no operating system to record coverage on"
            );
            return Err(Error::new(message).help(format!(
                "run the tests on this machine with `--target {host}`, or on Cortex-M, riscv32 or wasm32-wasip1"
            )));
        }
        if probes.blocks().any() && !(target.contains("linux") && is_64_bit(workspace, target)) {
            let message = format!(
                "`--include-deps` and `--flame` need 64-bit Linux, and the target is `{target}`"
            );
            return Err(
                Error::new(message).help("leave the flag out; all else is measured without it")
            );
        }
    }
    Ok(targets)
}

pub(super) fn is_64_bit(workspace: &Workspace, target: &str) -> bool {
    let cargo = &workspace.cargo.plain;
    if cargo.host_triple().is_ok_and(|host| host == target) && cfg!(target_pointer_width = "64") {
        return true;
    }
    cargo
        .cfg::<TargetPointerWidth, _>(target)
        .is_ok_and(|width| width == 64)
}

fn is_bare_metal(target: &str) -> bool {
    let mut parts = target.split('-');
    parts.any(|part| ["none", "uefi", "cuda", "amdhsa"].contains(&part))
        && !target.contains("linux")
        || target.ends_with("unknown-unknown")
}
