//! One compilation with probes, and what its errors mean for the next.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use path_clean::clean;
use statecov_instrument::krate::{Fault, Planned};
use statecov_instrument::machine::REFUSAL;
use statecov_instrument::names::TWIN_SUFFIX;
use tracing::debug;

use super::calls::SECOND_HANDLER;
use super::{CrateBuild, FAILED_ONCE, Round};
use crate::probing::blame::{Attempt, Concessions};
use crate::probing::invocation::Invocation;
use crate::probing::mirror::Twins;
use crate::probing::remote::{self, Placement};
use crate::probing::{dep_info, diagnostic, exported, stored, test_module};

const OWN_HANDLER: &str =
    "it has its own `panic_handler`, and so can link neither the runtime nor a library's probes";

impl CrateBuild<'_> {
    /// `linked` is the call with the runtime, for no mirror yet.
    pub(super) fn round(
        &self,
        linked: &Invocation,
        planned: &Planned,
        concessions: &mut Concessions,
    ) -> io::Result<Round> {
        let survey = self.start_survey(linked, planned, concessions)?;
        let attempt = |concessions: &Concessions| {
            Vec::from_iter(planned.files.iter().map(|it| Attempt::new(it, concessions)))
        };
        let (root, probed) = (&self.settings.root, &self.in_mirror(linked, &self.mirror));
        let compiled = attempt(concessions);
        let texts = compiled.iter().map(|it| &*it.probed.text);
        let files = self.fill(&self.mirror, planned, texts, concessions)?;
        let test_modules = self
            .settings
            .test_modules
            .as_deref()
            .filter(|_| self.plain.has("--test"))
            .unwrap_or_default();
        let has_test_modules = test_module::declare(
            test_modules,
            &clean(root.join(&self.root)),
            planned.names_itself,
            &self.mirror,
            &files,
        )?;
        let is_firmware = self.plain.is_remote() && self.plain.is_program();
        if let Some(sender) = self.settings.remote.sender().filter(|_| is_firmware) {
            self.mirror.append(&clean(root.join(&self.root)), &sender)?;
        }
        let placing = (concessions.placement == Placement::InRam)
            .then(|| remote::placing_flag(&self.folder.path("ram.x")));
        let output = self.compile(&probed.clone().with(placing.transpose()?), true)?;
        // A survey changes no text, only what is said of the probes that were left out.
        let surveyed;
        let attempts = match survey {
            None => &compiled,
            Some(survey) => {
                if !self.finish_survey(survey, planned, concessions)? {
                    return Ok(Round::Again);
                }
                surveyed = attempt(concessions);
                &surveyed
            }
        };
        if output.status.success() {
            let info = dep_info::take(
                &self.dep_info_path(),
                Some(&self.mirror),
                &stored::stamp(self.settings)?,
            )?;
            if is_firmware
                && concessions.placement == Placement::Usual
                && remote::is_unplaced(&info.outputs)
            {
                concessions.placement = Placement::InRam;
                return Ok(Round::Again);
            }
            return self.finish(planned, attempts, info, concessions, &output);
        }
        let errors = diagnostic::errors(&output.stderr);
        if !self.original()?.compiles {
            if let Some(bare) = self.with_bare_libraries(&errors)? {
                return self.as_written(&bare, OWN_HANDLER).map(Round::Done);
            }
            if self.suspect_macros(&errors, planned)? {
                if exported::can_retry() {
                    diagnostic::print_error(
                        "the probes in another crate's macro may be at fault; statecov will build again without them",
                    );
                    return Ok(Round::Done(ExitCode::FAILURE));
                }
                diagnostic::print_warning(
                    "the probes in another crate's macro may be at fault\n  help: if this compiles under plain cargo, run `cargo statecov test` once, which leaves them out from then on",
                );
            }
            return self.without_probes(FAILED_ONCE).map(Round::Done);
        }
        if self.learn_inputs(concessions)? {
            return Ok(Round::Again);
        }
        if is_firmware && errors.iter().all(|it| it.places.is_empty()) {
            if concessions.placement == Placement::InRam
                && errors
                    .iter()
                    .any(|it| it.notes.contains("region 'RAM' not declared"))
            {
                concessions.placement = Placement::Anywhere;
                return Ok(Round::Again);
            }
            return self.refuse_firmware(&output).map(Round::Done);
        }
        if is_firmware && let Some(error) = errors.iter().find(|it| self.is_in_sender(it, &files)) {
            let message = format!(
                "`transport` under `[target]` must be a function of `&[u8]` that crate `{}` can call: {}",
                self.name, error.message
            );
            return self.fail([message]).map(Round::Done);
        }
        debug!(?errors, "only the original compiles");
        // Probes are only in the mirror, so an error elsewhere is in a driver, and the user's to see.
        let is_drivers = |error: &diagnostic::CompileError| {
            let file = error.places.first().map(|(file, _)| Path::new(file));
            file.is_some_and(|file| {
                file.is_absolute()
                    && self.mirror.original(file).is_none()
                    && !files.contains_key(file)
            })
        };
        for test_module in test_modules {
            if test_module.drop_guesses(&errors)? {
                return Ok(Round::Again);
            }
        }
        let is_refused = errors.iter().any(|it| it.message.starts_with(REFUSAL));
        if is_refused || (has_test_modules && errors.iter().all(is_drivers)) {
            return io::stderr()
                .write_all(&diagnostic::for_user(&output.stderr))
                .map(|()| Round::Done(ExitCode::FAILURE));
        }
        let reason = errors
            .first()
            .map_or_else(|| "rustc failed".to_owned(), |error| error.message.clone());
        if errors.iter().any(|error| error.code == SECOND_HANDLER) {
            return Ok(Round::Hopeless(OWN_HANDLER.to_owned()));
        }
        if errors.iter().any(diagnostic::CompileError::lacks_file) && !concessions.needs_package {
            concessions.needs_package = true;
            return Ok(Round::Again);
        }
        let lacks_twin = |error: &diagnostic::CompileError| error.message.contains(TWIN_SUFFIX);
        if concessions.twins == Twins::Given && errors.iter().any(lacks_twin) {
            concessions.twins = Twins::Unreachable;
            return Ok(Round::Again);
        }
        // The length or the text of a probed file may be what does not compile.
        if concessions.try_twins(planned) {
            return Ok(Round::Again);
        }
        let message = format!("its `state` or `event` does not compile: {reason}");
        let faulty_macro = Round::Faulty(vec![Fault {
            machine: String::new(),
            message,
        }]);
        if errors.iter().any(|error| error.from_our_macro) && self.macro_is_faulty(probed)? {
            return Ok(faulty_macro);
        }
        let find = |name: &str| self.position_of(planned, name);
        Ok(match concessions.make(&errors, &find, attempts) {
            Ok(true) => Round::Again,
            Ok(false) if !std::mem::replace(&mut concessions.needs_package, true) => Round::Again,
            // The macro may have been called by another name.
            Ok(false) if self.macro_is_faulty(probed)? => faulty_macro,
            Ok(false) if concessions.spare_macros(attempts, &reason) => Round::Again,
            Ok(false) => Round::Hopeless(reason),
            Err(fault) => Round::Faulty(vec![fault]),
        })
    }

    /// Whether an error lies after the end of the probed root, where the call of the transport is.
    fn is_in_sender(
        &self,
        error: &diagnostic::CompileError,
        files: &BTreeMap<PathBuf, &str>,
    ) -> bool {
        let root = clean(&self.root);
        let end = files
            .get(&self.settings.root.join(&root))
            .map_or(usize::MAX, |it| it.len());
        let is_there = |(file, bytes): &(String, std::ops::Range<usize>)| {
            self.source_named(file.as_ref()) == root && bytes.start > end
        };
        error.places.first().is_some_and(is_there)
    }

    /// Names the macros of the workspace's other crates in which the errors lie. False if there are none.
    fn suspect_macros(
        &self,
        errors: &[diagnostic::CompileError],
        planned: &Planned,
    ) -> io::Result<bool> {
        let mut found = false;
        for (name, file) in errors.iter().flat_map(|error| &error.macros) {
            let path = self.source_named(Path::new(file));
            let is_own = planned.files.iter().any(|it| Path::new(&it.path) == path);
            let file = self.settings.root.join(&path);
            if !is_own
                && self
                    .settings
                    .members
                    .iter()
                    .any(|member| clean(&file).starts_with(member))
            {
                found |= exported::suspect(self.settings, &file, name)?;
            }
        }
        Ok(found)
    }

    /// Whether the errors come from what our macros added, which cannot be given up bit by bit.
    fn macro_is_faulty(&self, probed: &Invocation) -> io::Result<bool> {
        let passes = |with_machines| {
            self.compile(&self.checking(probed, "metadata"), with_machines)
                .map(|it| it.status.success())
        };
        // Both pass if it is only linking that fails.
        Ok(self.settings.stateful && passes(false)? && !passes(true)?)
    }
}
