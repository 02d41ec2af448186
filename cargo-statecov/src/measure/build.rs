//! The pass that builds and runs nothing, so that errors come before any test.

use std::ffi::OsString;
use std::io::BufReader;
use std::process::{ExitStatus, Stdio};

use cargo_metadata::{Artifact, Message};
use statecov_instrument::unit::Unit;

use super::untested::{self, Untested};
use super::{Job, Setup};
use crate::error::{Error, Exit, OnFile, Result};
use crate::probing::{Compiled, Products};
use crate::workspace::Workspace;
use crate::{console, log, probing};

/// What a job's build gave.
pub(super) struct Units {
    /// What the wrapper learned of it.
    pub compiled: Compiled,
    /// What cargo made for the job to run.
    pub products: Products,
    /// The targets that no test needs and that do not build, each with its name.
    pub unbuilt: Vec<(String, Unit)>,
}

/// How one call of cargo ended.
struct Ending {
    products: Products,
    /// Whether the build succeeded. None if cargo did not get to its end.
    finished: Option<bool>,
    status: ExitStatus,
}

/// Builds what the job will run, and the rest of the code that belongs in its totals.
pub(super) fn units(workspace: &Workspace, setup: &Setup, job: &Job) -> Result<Units> {
    let settings = &setup.settings;
    let read = |products: Option<&Products>| {
        probing::compiled(settings, products).cannot("read the probes in", &settings.build_folder)
    };
    let Some(arguments) = job.tool.build_arguments(&job.words, workspace) else {
        return Ok(Units {
            compiled: read(None)?,
            products: Products::default(),
            unbuilt: Vec::new(),
        });
    };
    loop {
        let mut products = needed(workspace, setup, &arguments)?;
        let left = untested::find(workspace, job, &arguments, &products);
        let (more, unbuilt) = build_untested(workspace, setup, &arguments, &left)?;
        let is_needed = |it: &Artifact| products.has(&it.package_id, &it.target);
        let (shared, own): (Vec<_>, Vec<_>) = more.artifacts.into_iter().partition(is_needed);
        // Another build of a crate may have taken the place of the one for the tests.
        if shared.iter().any(|it| !it.fresh) {
            products = needed(workspace, setup, &arguments)?;
        }
        let mut all = products.clone();
        let is_own = |id: &_| own.iter().any(|it| it.package_id == *id);
        let scripts = more.scripts.into_iter();
        all.scripts
            .extend(scripts.filter(|it| is_own(&it.package_id)));
        all.artifacts.extend(own);

        let compiled = read(Some(&all))?;
        let builds_again = probing::mark_disputed(settings, &compiled.units)
            .cannot("write to", &settings.build_folder)?;
        if !builds_again {
            return Ok(Units {
                compiled,
                products,
                unbuilt,
            });
        }
    }
}

/// Builds what the job will run.
fn needed(workspace: &Workspace, setup: &Setup, arguments: &[OsString]) -> Result<Products> {
    let ending = with_retries(workspace, setup, arguments, Stdio::inherit)?;
    match ending.finished {
        // Listing the doctests may still have failed; the run will show why.
        Some(true) => Ok(ending.products),
        _ if ending.status.code() == Some(1) => Err(Error::already_shown(Exit::Usage)),
        // Cargo has not begun to build, as when it is given a feature that no package has.
        None if ending.products.artifacts.is_empty() => {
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

/// Gives what cargo made, and what it could not. That is no error, since `cargo test` would not have tried.
fn build_untested(
    workspace: &Workspace,
    setup: &Setup,
    arguments: &[OsString],
    targets: &[Untested],
) -> Result<(Products, Vec<(String, Unit)>)> {
    let (mut products, mut unbuilt) = (Products::default(), Vec::new());
    for batch in targets.chunk_by(Untested::goes_with) {
        let names = Vec::from_iter(batch.iter().map(Untested::name));
        if !batch[0].needs_features() {
            console::status(
                "Building",
                format_args!("{}, for the totals", names.join(", ")),
            );
        }
        let arguments = untested::arguments(arguments, batch);
        let ending = with_retries(workspace, setup, &arguments, Stdio::null)?;
        // A later build that fails must not be blamed on these.
        probing::declaration_errors(&setup.settings);
        let is_refused = ending.finished.is_none() && ending.products.artifacts.is_empty();
        if is_refused && batch[0].needs_features() {
            continue;
        }
        for (target, name) in batch.iter().zip(names) {
            if !target.is_among(&ending.products) {
                unbuilt.push((name, target.unit(workspace, &setup.settings)));
            }
        }
        products.artifacts.extend(ending.products.artifacts);
        products.scripts.extend(ending.products.scripts);
    }
    Ok((products, unbuilt))
}

/// Builds again for as long as the probes of an exported macro are suspected of breaking another crate.
fn with_retries(
    workspace: &Workspace,
    setup: &Setup,
    arguments: &[OsString],
    stderr: fn() -> Stdio,
) -> Result<Ending> {
    let (settings, mut spared) = (&setup.settings, Vec::new());
    loop {
        let ending = call(workspace, setup, arguments, stderr());
        match probing::Suspects::take(settings).cannot("write to", &settings.build_folder)? {
            Some(suspects) => spared.push(suspects),
            None if ending.as_ref().is_ok_and(|it| it.finished == Some(true)) => return ending,
            None => {
                let cleared = spared.into_iter().try_for_each(probing::Suspects::clear);
                return cleared
                    .cannot("write to", &settings.build_folder)
                    .and(ending);
            }
        }
    }
}

fn call(
    workspace: &Workspace,
    setup: &Setup,
    arguments: &[OsString],
    stderr: Stdio,
) -> Result<Ending> {
    let program = workspace.cargo.plain.cargo();
    let mut cargo = setup
        .cargo(workspace, arguments)
        .env(probing::RETRY_VARIABLE, "1")
        .stdout(Stdio::piped())
        .stderr(stderr)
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
    Ok(Ending {
        products,
        finished,
        status,
    })
}
