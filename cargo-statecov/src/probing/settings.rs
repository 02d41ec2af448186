//! What the command tells the rustc wrapper.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use statecov_analysis::declaration::Declaration;
use statecov_analysis::parts::Named;
use statecov_instrument::machine::Values;
use statecov_instrument::options::Metrics;

use super::recipe::digest;

/// The [`Settings`] as JSON, or `@` and a file that has them.
pub const SETTINGS_VARIABLE: &str = "STATECOV_SETTINGS";
/// Their digest. Each probed crate's dep-info names it, so cargo rebuilds when it changes.
pub const BUILD_VARIABLE: &str = "STATECOV_BUILD";
/// Differs from one command to the next, for crates that are to be built again by the next.
pub const COMMAND_VARIABLE: &str = "STATECOV_COMMAND";
/// The folder in which a probed program records. If it is empty, the program records nothing.
pub const DATA_VARIABLE: &str = "STATECOV_DATA";
/// The folder in which build scripts record. Without it, they do not.
pub const SCRIPT_VARIABLE: &str = "STATECOV_SCRIPT_DATA";

/// Windows takes no longer variable than 32,767 characters, and its shell no longer line than 8,191.
const LONGEST_VALUE: usize = 6_000;

/// How to probe a workspace. All paths are absolute.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The workspace's root.
    pub root: PathBuf,
    /// Cargo's target folder for probed builds. Crates built elsewhere get no probes.
    pub build_folder: PathBuf,
    /// Where probed programs write their data files.
    pub data_folder: PathBuf,
    /// The folders of the packages that get probes.
    pub members: Vec<PathBuf>,
    /// Those of the other members. What the proc macros run for them still counts.
    #[serde(default)]
    pub unreported: Vec<PathBuf>,
    /// Those of the proc-macro members, and of the members that they depend on.
    #[serde(default)]
    pub macro_members: Vec<PathBuf>,
    /// The root files of their examples, by the crates' names.
    #[serde(default)]
    pub examples: BTreeSet<(String, PathBuf)>,
    /// Whether a member is a Rust `dylib`.
    #[serde(default)]
    pub has_dylib: bool,
    /// Whether members are built without `cfg(coverage)`.
    #[serde(default)]
    pub no_cfg_coverage: bool,
    /// Each `[[machine]]` that has a `type` or a `function`.
    pub machines: Vec<Configured>,
    /// What the machines' steps must note, by the machine's name.
    pub values: BTreeMap<String, Values>,
    /// The names of the machines whose diagrams have history.
    #[serde(default)]
    pub with_history: BTreeSet<String>,
    /// Whether there can be a machine: one is configured, or a member depends on `statecov`.
    pub stateful: bool,
    /// The metrics that get probes.
    #[serde(default)]
    pub metrics: Metrics,
    /// Whether test code gets probes.
    pub include_tests: bool,
    /// Whether build scripts get probes.
    #[serde(default)]
    pub include_build_script: bool,
    /// Whether generated code gets counters.
    #[serde(default)]
    pub include_generated: bool,
    /// Whether the conditions of assertions get probes.
    pub include_assertions: bool,
    /// The user's own `RUSTC_WORKSPACE_WRAPPER`, which still runs.
    pub inner_wrapper: Option<PathBuf>,
    /// The user's own `RUSTC_WRAPPER`, which ours replaces and then runs.
    pub outer_wrapper: Option<PathBuf>,
    /// How a target without files sends what it runs.
    #[serde(default)]
    pub remote: super::remote::Remote,
    /// What block probes are for, if there are any.
    pub blocks: Blocks,
    /// Present if steps are to keep a journal, with the test modules to add.
    pub test_modules: Option<Vec<super::TestModule>>,
}

/// A `[[machine]]` of statecov.toml.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Configured {
    /// The folder of the package whose statecov.toml has it.
    pub package_folder: PathBuf,
    /// What it names.
    pub named: Named,
    /// Its keys.
    pub declaration: Declaration,
    /// Where it is written, as `path:line`, for errors.
    pub place: String,
}

impl Settings {
    /// The settings that `show-env` gave this shell, if it did.
    pub fn in_environment() -> Option<Self> {
        Self::read(&env::var(SETTINGS_VARIABLE).ok()?).ok()
    }

    /// Reads the value of their variable.
    pub(super) fn read(value: &str) -> io::Result<Self> {
        Ok(match value.strip_prefix('@') {
            Some(file) => serde_json::from_slice(&fs::read(file)?)?,
            None => serde_json::from_str(value)?,
        })
    }

    /// That value. A file is the second choice, and lies where it outlives a `clean` that follows `show-env`.
    fn value(&self, target_folder: &Path) -> io::Result<String> {
        let text = serde_json::to_string(self)?;
        if text.len() <= LONGEST_VALUE {
            return Ok(text);
        }
        let file = target_folder.join(format!(".statecov-settings-{}", digest(&text)));
        if !fs::read(&file).is_ok_and(|it| it == text.as_bytes()) {
            fs::write(&file, text)?;
        }
        Ok(format!("@{}", file.display()))
    }

    /// The variables under which cargo builds with probes.
    pub fn environment(&self, target_folder: &Path) -> io::Result<Vec<(&'static str, OsString)>> {
        static STARTED: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);
        let program = env::current_exe()?;
        let mut variables = vec![
            (SETTINGS_VARIABLE, self.value(target_folder)?.into()),
            (COMMAND_VARIABLE, digest(&*STARTED).into()),
            (BUILD_VARIABLE, self.digest(&program)?.into()),
            (DATA_VARIABLE, self.data_folder.clone().into()),
            ("RUSTC_WORKSPACE_WRAPPER", program.clone().into()),
        ];
        if self.include_build_script {
            variables.push((SCRIPT_VARIABLE, self.script_folder().into()));
        }
        // To the cargo that trybuild starts, a proc macro is no member, and only this wrapper sees it.
        if self.blocks.any() || self.outer_wrapper.is_some() || !self.macro_members.is_empty() {
            variables.push(("RUSTC_WRAPPER", program.into()));
        }
        Ok(variables)
    }

    /// Where the wrapper keeps what it makes.
    pub(super) fn folder(&self) -> PathBuf {
        self.build_folder.join("statecov")
    }

    /// Where each build script keeps the data file of its latest run.
    pub(super) fn script_folder(&self) -> PathBuf {
        self.folder().join("scripts")
    }

    /// Changes whenever probed crates must be built again, which a new statecov also calls for.
    pub(super) fn digest(&self, program: &Path) -> io::Result<String> {
        let mut settings = self.clone();
        // Cargo builds a new example anyway.
        settings.examples.clear();
        // An entry that only moves within its file changes no probe.
        for machine in &mut settings.machines {
            machine.place.clear();
        }
        Ok(digest(&(
            serde_json::to_string(&settings)?,
            fs::metadata(program)?.modified()?,
        )))
    }
}

/// What block probes are for. The default is a build without them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blocks {
    /// Whether they count lines: those of macro bodies, and of `dependencies`.
    pub lines: bool,
    /// The packages whose lines are wanted.
    pub dependencies: BTreeSet<String>,
    /// Whether they sample stacks.
    pub flame: bool,
}

impl Blocks {
    /// Whether the build has block probes.
    pub fn any(&self) -> bool {
        self.lines || self.flame
    }

    /// The folder for this kind of build. Cargo cannot see what a wrapper adds, so each kind has its own.
    pub fn build_folder(&self, usual: PathBuf) -> PathBuf {
        if self.any() {
            usual.with_file_name(format!("build-{}", digest(self)))
        } else {
            usual
        }
    }

    pub(super) fn wants(&self, package: &str) -> bool {
        self.dependencies
            .iter()
            .any(|name| same_package(name, package))
    }
}

/// Whether two names mean one package, as they do on crates.io.
pub fn same_package(a: &str, b: &str) -> bool {
    a.replace('_', "-")
        .eq_ignore_ascii_case(&b.replace('_', "-"))
}
