//! Asks git about the repository that a workspace is in.

use std::path::Path;
use std::process::Command;

use crate::error::{Error, OnFile, Result};

/// The commit at which a change left its base, as a pull request compares them.
pub fn fork_point(root: &Path, base: &str) -> Result<String> {
    let found = ask(root, &["merge-base", "--end-of-options", base, "HEAD"]).map_err(|error| {
        error.help(format!(
            "`{base}` must share history with HEAD; in CI, fetch all of it (`fetch-depth: 0`, `GIT_DEPTH: 0`)"
        ))
    });
    Ok(found?.trim().to_owned())
}

/// What a command that changes nothing prints.
pub fn ask(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(folder, arguments)?).into_owned())
}

/// The same, for what may be no text.
pub fn bytes(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    tracing::debug!(?arguments, "running git");
    let output = Command::new("git")
        .arg("--no-optional-locks")
        .args(arguments)
        .current_dir(folder)
        .output()
        .cannot("start", "git")?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(format!(
            "`git {}` failed. {}",
            arguments[0],
            said.trim()
        )));
    }
    Ok(output.stdout)
}
