//! Build scripts: where they leave what they ran, and how cargo learns that they are to get probes.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use statecov_runtime::layout::{SCRIPT_MARK, script_key};

use super::dep_info;
use super::invocation::{Invocation, exit_code};
use super::settings::{BUILD_VARIABLE, SCRIPT_VARIABLE, Settings};

/// The data file of the latest run of the script that has this `OUT_DIR`.
pub(super) fn data_file(settings: &Settings, out_folder: &str) -> PathBuf {
    let name = format!("{:x}.data", script_key(out_folder));
    settings.script_folder().join(name)
}

/// Lets the script that is built in this folder know that it is one.
pub(super) fn mark(out_folder: &Path) -> io::Result<()> {
    std::fs::write(out_folder.join(SCRIPT_MARK), "")
}

/// Builds the original. No other setting bears on it, so that a slow script is not run again for nothing.
pub(super) fn without_probes(invocation: &Invocation, dep_info: &Path) -> io::Result<ExitCode> {
    let status = invocation.command().status()?;
    if status.success() {
        dep_info::depend_on(dep_info, SCRIPT_VARIABLE)?;
        // A script that is left out with its package gets probes once the package does.
        if std::env::var_os(SCRIPT_VARIABLE).is_some() {
            dep_info::depend_on(dep_info, BUILD_VARIABLE)?;
        }
    }
    Ok(exit_code(status))
}
