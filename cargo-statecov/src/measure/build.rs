//! The pass that builds and runs nothing, so that errors come before any test.

use std::io::BufReader;
use std::process::Stdio;

use cargo_metadata::Message;

use super::{Job, Setup};
use crate::error::{Error, Exit, OnFile, Result};
use crate::probing::{Compiled, Products};
use crate::workspace::Workspace;
use crate::{log, probing};

/// Builds what the job will run, and gives what the wrapper learned of it and what cargo made.
pub(super) fn units(
    workspace: &Workspace,
    setup: &Setup,
    job: &Job,
) -> Result<(Compiled, Products)> {
    let settings = &setup.settings;
    let arguments = job.tool.build_arguments(&job.words, workspace);
    loop {
        let products = arguments
            .as_ref()
            .map(|it| products_with_retries(workspace, setup, it))
            .transpose()?;
        let compiled = probing::compiled(settings, products.as_ref())
            .cannot("read the probes in", &settings.build_folder)?;
        let builds_again = arguments.is_some()
            && probing::mark_disputed(settings, &compiled.units)
                .cannot("write to", &settings.build_folder)?;
        if !builds_again {
            return Ok((compiled, products.unwrap_or_default()));
        }
    }
}

/// Builds again for as long as the probes of an exported macro are suspected of breaking another crate.
fn products_with_retries(
    workspace: &Workspace,
    setup: &Setup,
    arguments: &[std::ffi::OsString],
) -> Result<Products> {
    let (settings, mut spared) = (&setup.settings, Vec::new());
    loop {
        let built = products(workspace, setup, arguments);
        match probing::Suspects::take(settings).cannot("write to", &settings.build_folder)? {
            Some(suspects) => spared.push(suspects),
            None if built.is_ok() => return built,
            None => {
                let cleared = spared.into_iter().try_for_each(probing::Suspects::clear);
                return cleared
                    .cannot("write to", &settings.build_folder)
                    .and(built);
            }
        }
    }
}

fn products(
    workspace: &Workspace,
    setup: &Setup,
    arguments: &[std::ffi::OsString],
) -> Result<Products> {
    let program = workspace.cargo.plain.cargo();
    let mut cargo = setup
        .cargo(workspace, arguments)
        .env(probing::RETRY_VARIABLE, "1")
        .stdout(Stdio::piped())
        .spawn()
        .cannot("start", program)?;
    let (mut products, mut finished) = (Products::default(), None);
    for message in Message::parse_stream(BufReader::new(
        cargo.stdout.take().expect("stdout is piped"),
    )) {
        match message.cannot("read the output of", program)? {
            Message::CompilerArtifact(artifact) => products.artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => products.scripts.push(script),
            Message::BuildFinished(build) => finished = Some(build.success),
            _ => {}
        }
    }
    let status = cargo.wait().cannot("wait for", program)?;
    log::show_file_in(&setup.settings.build_folder);
    match finished {
        // Listing the doctests may still have failed; the run will show why.
        Some(true) => Ok(products),
        _ if status.code() == Some(1) => Err(Error::already_shown(Exit::Usage)),
        // Cargo has not begun to build, as when it is given a feature that no package has.
        None if products.artifacts.is_empty() => {
            Err(Error::already_shown(Exit::Usage).at_least(Exit::Failure))
        }
        _ => {
            Error::check_all(
                probing::declaration_errors(&setup.settings)
                    .into_iter()
                    .map(Error::new),
            )?;
            Err(Error::already_shown(Exit::Failure))
        }
    }
}
