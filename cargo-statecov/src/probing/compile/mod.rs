//! Compiles one crate with as many probes as it will take.

mod calls;
mod ending;
mod mirroring;
mod plan;
mod round;
mod survey;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use path_clean::clean;
use statecov_instrument::krate::{Fault, Planned};
use statecov_instrument::writes::Leads;
use tracing::debug;

use super::fields::Unchecked;
use super::invocation::{Invocation, exit_code};
use super::mirror::Mirror;
use super::settings::DATA_VARIABLE;
use super::stored::{self, UnitFolder};
use super::{Settings, bare, build_script, dep_info, diagnostic, leads, runtime};

/// More than the fall-back needs to work down to a function without probes, several times over.
const MOST_ROUNDS: usize = 24;

/// The name of the mirror in a unit's folder.
const MIRROR: &str = "mirror";

/// Why a crate has no probes if its original builds, though a check of that had failed.
const FAILED_ONCE: &str = "the compiler failed on it, and then did not";

/// A crate that gets probes.
struct CrateBuild<'a> {
    settings: &'a Settings,
    /// With `cfg(coverage)`, and otherwise as cargo made it.
    plain: Invocation,
    name: &'a str,
    package_folder: PathBuf,
    working_folder: PathBuf,
    out_folder: PathBuf,
    /// From the workspace's root.
    root: PathBuf,
    folder: UnitFolder,
    mirror: Mirror,
    /// What its dependencies know of where states are.
    leads: Leads,
    /// Those that went into the paths which lead to the mirror. rustc no longer sees them.
    variables: RefCell<BTreeSet<String>>,
    original: OnceCell<Original>,
}

/// What rustc says of the crate without probes.
struct Original {
    compiles: bool,
    /// The files that it reads, as it names them.
    inputs: BTreeSet<PathBuf>,
}

/// How one compilation with probes ended.
enum Round {
    Done(ExitCode),
    Again,
    /// Probes are to blame, but not any that can be found.
    Hopeless(String),
    Faulty(Vec<Fault>),
    Unchecked(BTreeSet<Unchecked>),
}

pub fn run(settings: &Settings, invocation: &Invocation) -> io::Result<ExitCode> {
    let Some(build) = CrateBuild::new(settings, invocation)? else {
        debug!("no probes: this is not a member's code");
        // It may be a crate that a test builds in order to try a proc macro out.
        let mut command = invocation.command();
        return command
            .env(DATA_VARIABLE, &settings.data_folder)
            .status()
            .map(exit_code);
    };
    if invocation.is_build_script() {
        build_script::mark(&build.out_folder)?;
    }
    let is_reported = settings.members.contains(&build.package_folder);
    let code = if invocation.is_build_script() && !(is_reported && settings.include_build_script) {
        build_script::without_probes(invocation, &build.dep_info_path())?
    } else if is_reported {
        build.run()?
    } else {
        build.unreported()?
    };
    if code == ExitCode::SUCCESS {
        bare::keep_call(&build.plain, &build.dep_info_path())?;
    }
    Ok(code)
}

impl<'a> CrateBuild<'a> {
    /// None for cargo's queries, and for other workspaces.
    fn new(settings: &'a Settings, invocation: &'a Invocation) -> io::Result<Option<Self>> {
        let package_folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let (Some(name), Some(root), Some(out_folder)) = (
            invocation.value("--crate-name"),
            invocation.root(),
            invocation.value("--out-dir"),
        ) else {
            return Ok(None);
        };
        let is_member = settings.members.contains(&package_folder)
            || settings.unreported.contains(&package_folder);
        if !is_member || !invocation.is_part_of(&settings.build_folder) {
            return Ok(None);
        }
        let working_folder = env::current_dir()?;
        let root = if working_folder == settings.root && root.is_relative() {
            root.to_owned()
        } else {
            relative(&working_folder.join(root), &settings.root)
        };
        let folder = UnitFolder::new(
            settings,
            name,
            &(
                out_folder,
                invocation
                    .values("-C")
                    .find(|it| it.starts_with("metadata=")),
            ),
        )?;
        Ok(Some(Self {
            settings,
            plain: invocation
                .clone()
                .with((!settings.no_cfg_coverage).then_some("--cfg=coverage"))
                .with(["--check-cfg=cfg(coverage)"]),
            mirror: mirror_in(folder.path(MIRROR), &working_folder, settings),
            variables: RefCell::default(),
            original: OnceCell::new(),
            name,
            package_folder,
            working_folder,
            out_folder: out_folder.into(),
            root,
            folder,
            leads: leads::inherited(settings, invocation)?,
        }))
    }

    /// Builds a member that the user has left out of the report.
    fn unreported(&self) -> io::Result<ExitCode> {
        let mut output = self.recording(&self.plain)?.output()?;
        if let Some(bare) = self.with_bare_libraries(&diagnostic::errors(&output.stderr))? {
            output = self.recording(&bare)?.output()?;
        }
        if output.status.success() {
            let info = dep_info::take(&self.dep_info_path(), None, &stored::stamp(self.settings)?)?;
            self.folder.store_unreported(&self.identity(info))?;
        }
        io::stdout().write_all(&output.stdout)?;
        io::stderr().write_all(&output.stderr)?;
        Ok(exit_code(output.status))
    }

    fn run(&self) -> io::Result<ExitCode> {
        fs::create_dir_all(self.settings.script_folder())?;
        fs::create_dir_all(&self.settings.data_folder)?;
        let runtime = runtime::provide(self.settings, &self.plain, &self.out_folder)?;
        let mut linked = self
            .plain
            .clone()
            .without("--cap-lints", "")
            .with(["--cap-lints=allow"])
            .with(
                runtime
                    .iter()
                    .map(|it| format!("--extern=__statecov={}", it.display())),
            )
            .with([format!("-Ldependency={}", self.out_folder.display())])
            .with(diagnostic::lint_flags());
        if self.settings.stateful {
            linked = linked.with_debug_info();
        }
        let mut concessions = self.folder.concessions();
        let mut reason = "the fall-back did not come to an end".to_owned();
        let mut planned = self.plan(&concessions);
        for round in 1..=MOST_ROUNDS {
            debug!(round, ?concessions.hidden, ?concessions.data, concessions.needs_package, "compiling with probes");
            if !planned.faults.is_empty() {
                return self.refuse(&planned.faults);
            }
            match self.round(&linked, &planned, &mut concessions)? {
                Round::Done(code) => return Ok(code),
                Round::Again => planned = self.plan(&concessions),
                Round::Faulty(faults) => return self.refuse(&faults),
                Round::Unchecked(places) => {
                    return self.fail(places.iter().map(Unchecked::to_string));
                }
                Round::Hopeless(why) => {
                    reason = why;
                    break;
                }
            }
        }
        match self.unwatched(&planned, &reason) {
            Some(error) => self.fail([error]),
            None => self.without_probes(&reason),
        }
    }

    fn dep_info_path(&self) -> PathBuf {
        let stem = self.plain.output_stem().unwrap_or_default();
        self.out_folder.join(stem).with_added_extension("d")
    }

    /// The position among the planned files of one that rustc names.
    fn position_of(&self, planned: &Planned, name: &str) -> Option<usize> {
        let path = self.source_named(Path::new(name));
        planned
            .files
            .iter()
            .position(|file| Path::new(&file.path) == path)
    }

    /// A path as rustc gives it, from the workspace's root.
    fn source_named(&self, name: &Path) -> PathBuf {
        let original = self
            .mirror
            .original(name)
            .unwrap_or_else(|| name.to_owned());
        relative(&self.working_folder.join(original), &self.settings.root)
    }

    fn is_generated(&self, path: &Path) -> bool {
        clean(self.settings.root.join(path)).starts_with(&self.settings.build_folder)
    }
}

fn mirror_in(folder: PathBuf, working_folder: &Path, settings: &Settings) -> Mirror {
    Mirror::new(
        folder,
        working_folder,
        &[&settings.root, &settings.build_folder],
    )
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    pathdiff::diff_paths(clean(path), base).unwrap_or_else(|| path.to_owned())
}
