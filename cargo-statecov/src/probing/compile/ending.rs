//! How a crate's compilation ends: with its unit stored, with the original built, or with an error.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Output};
use std::{env, fs};

use path_clean::clean;
use statecov_analysis::load::slashed;
use statecov_instrument::krate::{Fault, FilePlan, Planned};
use statecov_instrument::unit::{Unit, UnitFile, Unmeasured};
use tracing::debug;

use super::{CrateBuild, FAILED_ONCE, Round, relative};
use crate::probing::blame::{Attempt, Concessions};
use crate::probing::dep_info::{self, DepInfo};
use crate::probing::fields::{self, Unchecked, Verdict};
use crate::probing::invocation::{Invocation, exit_code};
use crate::probing::settings::COMMAND_VARIABLE;
use crate::probing::stored::{self, Identity};
use crate::probing::{Configured, diagnostic, leads, operands, outcome, quoted};

impl CrateBuild<'_> {
    /// Accounts for a file that rustc read by an absolute path which could not be led to the mirror.
    fn add_unreached(&self, unit: &mut Unit, planned: &Planned, path: &Path) {
        let name = slashed(path);
        let is_measured = |file: &FilePlan| file.path == name && file.map.is_some();
        let is_counted = if self.is_generated(path) {
            self.settings.include_generated
        } else {
            !path.starts_with("..")
        };
        let is_code =
            planned.files.iter().any(is_measured) || outcome::is_included_as_code(planned, path);
        let mut test_modules = self.settings.test_modules.iter().flatten();
        let is_ours = test_modules.any(|it| it.file.ends_with(path));
        let may_hide_writes = self.is_generated(path) && !is_ours && !planned.machines.is_empty();
        if is_counted
            && !planned.routes.contains(path)
            && is_code
            && let Ok(text) = fs::read_to_string(self.settings.root.join(path))
        {
            unit.files.push(UnitFile::uncovered(
                &name,
                text.trim_start_matches('\u{feff}'),
            ));
        }
        if (is_counted && is_code) || may_hide_writes {
            unit.unmeasured.push(Unmeasured {
                path: name,
                line: 1,
                reason: "the whole file has no probes, because a macro spells its absolute path"
                    .to_owned(),
            });
        }
    }

    /// Stores the unit, unless rustc read source that had no probes yet, or read probed source as data.
    pub(super) fn finish(
        &self,
        planned: &Planned,
        attempts: &[Attempt],
        info: DepInfo,
        concessions: &mut Concessions,
        output: &Output,
    ) -> io::Result<Round> {
        let known: BTreeSet<PathBuf> = planned.routes.iter().map(clean).collect();
        let (mut read, mut again, mut unreached) = (BTreeSet::new(), false, Vec::new());
        for input in &info.inputs {
            let path = self.source_named(input);
            if path.extension().is_none_or(|it| it != "rs") && !known.contains(&path) {
                continue;
            }
            match (self.mirror.original(input).is_some(), known.contains(&path)) {
                (true, true) => _ = read.insert(path),
                (true, false) if !concessions.data.contains(&path) => {
                    again |= concessions.hidden.insert(path)
                }
                (false, _) => unreached.push(path),
                _ => {}
            }
        }
        for file in planned
            .files
            .iter()
            .filter(|file| concessions.hidden.contains(Path::new(&file.path)))
            .collect::<Vec<_>>()
        {
            if outcome::shows_no_sign_of_compiling(file, &info) {
                again |= concessions.hidden.remove(Path::new(&file.path))
                    && concessions.data.insert(PathBuf::from(&file.path));
            }
        }
        let numbers = quoted::numbers(&info.outputs)?;
        let is_read = |file: &FilePlan| numbers.contains(&quoted::number_of_file(&file.path));
        again |= planned.files.iter().any(is_read) && concessions.try_twins(planned);
        if again || concessions.unquote(&numbers, attempts, &info.kept) {
            return Ok(Round::Again);
        }
        let (listed, find) = (fields::listed(&output.stderr), |name: &str| {
            self.position_of(planned, name)
        });
        match fields::check(
            planned,
            attempts,
            &listed,
            &find,
            &info,
            &mut concessions.judged,
        ) {
            Verdict::Learnt => return Ok(Round::Again),
            Verdict::Checked(places) if !places.is_empty() => return Ok(Round::Unchecked(places)),
            Verdict::Checked(_) => leads::store(&planned.leads, &info.outputs)?,
        }
        let mut unit = self.empty_unit();
        if let Err(fault) = outcome::fill(&mut unit, planned, attempts, &read, &info) {
            return Ok(Round::Faulty(vec![fault]));
        }
        operands::fill(&mut unit, &output.stderr);
        let unprobed = planned
            .unprobed
            .iter()
            .filter(|file| read.contains(Path::new(&file.path)));
        unit.files.extend(unprobed.cloned());
        for path in unreached.iter().filter(|path| !read.contains(*path)) {
            self.add_unreached(&mut unit, planned, path);
        }
        debug!(?unit.unmeasured, "compiled with probes");
        let doubt = concessions.is_doubtful.then_some(COMMAND_VARIABLE);
        for variable in self
            .variables
            .borrow()
            .iter()
            .map(String::as_str)
            .chain(doubt)
        {
            dep_info::depend_on(&self.dep_info_path(), variable)?;
        }
        self.folder
            .store(&self.identity(info), &unit, concessions)?;
        io::stdout().write_all(&output.stdout)?;
        io::stderr().write_all(&diagnostic::for_user(&output.stderr))?;
        Ok(Round::Done(ExitCode::SUCCESS))
    }

    fn empty_unit(&self) -> Unit {
        let package_folder = slashed(&relative(&self.package_folder, &self.settings.root));
        Unit {
            package: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            package_folder,
            ..Unit::default()
        }
    }

    pub(super) fn identity(&self, info: DepInfo) -> Identity {
        // statecov's folder holds what build scripts generate, and the drivers that each command writes anew.
        let ours = self.settings.data_folder.parent();
        let with_checksum = |input: &PathBuf| {
            let path = self.source_named(input);
            let file = clean(self.settings.root.join(&path));
            let is_users = file.starts_with(&self.settings.root) && !file.starts_with(ours?);
            if !is_users || path.extension()? != "rs" {
                return None;
            }
            Some((slashed(&path), stored::checksum_of(&file)?))
        };
        Identity {
            checksums: info.inputs.iter().filter_map(with_checksum).collect(),
            root: clean(self.settings.root.join(&self.root)),
            is_test: self.plain.has("--test"),
            outputs: info.outputs,
        }
    }

    /// The error for a crate that has machines, and is to be built without probes.
    pub(super) fn unwatched(&self, planned: &Planned, reason: &str) -> Option<String> {
        let (first, _) = planned.machines.first()?;
        let error = Unchecked {
            path: first.path.clone(),
            line: first.line,
            problem: format!(
                "the machines of crate `{}` cannot be watched, because it does not compile with probes: {reason}",
                self.name
            ),
            cure: "if the compiler had enough memory, please report this; until then, leave the package out with `--exclude`",
        };
        Some(error.to_string())
    }

    /// Builds the original, which shows the user's own errors as they always look. The next command tries again.
    pub(super) fn without_probes(&self, reason: &str) -> io::Result<ExitCode> {
        self.as_written(&self.plain, reason)
    }

    /// The same, by this call.
    pub(super) fn as_written(&self, call: &Invocation, reason: &str) -> io::Result<ExitCode> {
        debug!(reason, "compiling the original");
        let status = self.recording(call)?.status()?;
        if !status.success() {
            return Ok(exit_code(status));
        }
        let planned = self.plan(&Concessions::default());
        if let Some(error) = self.unwatched(&planned, reason) {
            return self.fail([error]);
        }
        let info = dep_info::take(&self.dep_info_path(), None, &stored::stamp(self.settings)?)?;
        dep_info::depend_on(&self.dep_info_path(), COMMAND_VARIABLE)?;
        let read = info.inputs.iter().map(|it| self.source_named(it)).collect();
        let mut unit = self.empty_unit();
        outcome::fill_uncovered(&mut unit, &planned, &read);
        unit.unmeasured.push(Unmeasured {
            path: slashed(&clean(&self.root)),
            line: 1,
            reason: format!("crate `{}` has no probes: {reason}", self.name),
        });
        self.folder
            .store(&self.identity(info), &unit, &Concessions::default())?;
        Ok(ExitCode::SUCCESS)
    }

    pub(super) fn refuse(&self, faults: &[Fault]) -> io::Result<ExitCode> {
        debug!(?faults, "a machine cannot be probed as it is declared");
        if !self.original()?.compiles {
            return self.without_probes(FAILED_ONCE);
        }
        let describe = |Fault { machine, message }: &Fault| {
            let is_it = |it: &&Configured| {
                it.package_folder == self.package_folder
                    && it
                        .declaration
                        .name
                        .as_ref()
                        .is_none_or(|name| name == machine)
            };
            let place = self
                .settings
                .machines
                .iter()
                .find(is_it)
                .map_or(self.root.display().to_string(), |it| it.place.clone());
            let machine = if machine.is_empty() {
                "a machine".to_owned()
            } else {
                format!("machine `{machine}`")
            };
            format!(
                "{machine}: {message}\n  --> {place}\n  help: write a Rust expression that each of the machine's functions can evaluate, such as `self.state`"
            )
        };
        self.fail(faults.iter().map(describe))
    }

    /// Shows why the linker has refused a program, which is mostly that it no longer fits.
    pub(super) fn refuse_firmware(&self, output: &Output) -> io::Result<ExitCode> {
        io::stderr().write_all(&diagnostic::for_user(&output.stderr))?;
        diagnostic::print_warning(
            "if only the probes make the program too large, build it with `opt-level = \"s\"`, or measure it in parts: leave packages out with `--exclude-from-report`, and add the runs up",
        );
        Ok(ExitCode::FAILURE)
    }

    /// Ends the build with errors that mean exit 2.
    pub(super) fn fail(&self, errors: impl IntoIterator<Item = String>) -> io::Result<ExitCode> {
        errors
            .into_iter()
            .for_each(|it| diagnostic::print_error(&it));
        self.folder.mark_faulty(self.name)?;
        Ok(ExitCode::FAILURE)
    }
}
