//! What the command tells the rustc wrapper.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use statecov_instrument::machine::Declaration;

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
    /// Each `[[machine]]` that has a `type` or a `function`.
    pub machines: Vec<Configured>,
    /// Whether there can be a machine: one is configured, or a member depends on `statecov`.
    pub stateful: bool,
    /// Whether test code gets probes.
    pub include_tests: bool,
    /// Whether the conditions of assertions get probes.
    pub include_assertions: bool,
    /// The user's own `RUSTC_WORKSPACE_WRAPPER`, which still runs.
    pub inner_wrapper: Option<PathBuf>,
}

/// A `[[machine]]` of statecov.toml.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Configured {
    /// The folder of the package whose statecov.toml has it.
    pub package_folder: PathBuf,
    /// What it names.
    pub subject: Subject,
    /// Its keys.
    pub declaration: Declaration,
    /// Where it is written, as `path:line`, for errors.
    pub place: String,
}

/// The code that a `[[machine]]` names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subject {
    /// `type`: one path, or several for typestate.
    Types(Vec<String>),
    /// `function`.
    Function(String),
}
