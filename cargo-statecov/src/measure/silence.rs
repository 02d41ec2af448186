//! How a test module fails to answer.

use std::path::Path;
use std::process::ExitStatus;

use statecov_runtime::machine::journal::MOST_LINES;

/// Why a program did not answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Silence {
    /// It panicked or exited, and printed this.
    Died(String),
    /// Its time was up.
    Late,
    /// Its journal is full.
    Full,
}

impl std::fmt::Display for Silence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Died(said) => f.write_str(said),
            Self::Late => f.write_str("the time-out has passed"),
            Self::Full => write!(f, "the log of its steps is full, at {MOST_LINES} entries"),
        }
    }
}

impl Silence {
    /// A process's panic with its place, or else how it ended. `output` has what it printed.
    pub(super) fn death(status: ExitStatus, output: &Path, was_ready: bool) -> Self {
        Self::Died(match panic_in(output) {
            Some([place, message]) => format!("panicked at {place} {message}"),
            None if status.success() && !was_ready => {
                "its crate could not be built with probes".to_owned()
            }
            None => format!("the process ended with {status}"),
        })
    }
}

/// The place and the message of the first panic in a file of output.
pub(super) fn panic_in(output: &Path) -> Option<[String; 2]> {
    let printed = std::fs::read_to_string(output).ok()?;
    let mut lines = printed.split_once(" panicked at ")?.1.lines();
    Some([(); 2].map(|()| lines.next().unwrap_or_default().to_owned()))
}
