//! The rustc wrapper, and what the command needs to drive it.

mod settings;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

pub use settings::{Configured, Settings, Subject};
use statecov_instrument::unit::Unit;

/// Set to N for a probed program, it keeps the first N visits to each state apart.
pub const VISITS_VARIABLE: &str = "STATECOV_VISITS";

/// Acts as the rustc wrapper, if that is how this process was started.
pub fn run_as_wrapper() -> Option<ExitCode> {
    None
}

/// Stores the settings, and gives the variables under which cargo builds with probes.
pub fn environment(_settings: &Settings) -> io::Result<Vec<(&'static str, OsString)>> {
    Ok(Vec::new())
}

/// After a failed build: the errors in machine declarations that caused it, which mean exit 2.
pub fn declaration_errors(_settings: &Settings) -> Vec<String> {
    Vec::new()
}

/// The units behind a build's artifacts, or without any, all those whose sources have not changed since.
pub fn units(_settings: &Settings, _artifacts: Option<&[cargo_metadata::Artifact]>) -> io::Result<Vec<Unit>> {
    Ok(Vec::new())
}
