//! Exit codes.

use std::process::ExitCode;

/// How a command ended. Where several apply, the highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// All is well.
    Success = 0,
    /// A coverage gate was missed.
    GateMissed = 1,
    /// The command line, the configuration, a spec or the recorded data cannot be used.
    Usage = 2,
    /// The code did what its spec does not allow.
    Violation = 3,
    /// The build or a test failed.
    Failure = 101,
    /// The user stopped the run; shells report the same for SIGINT.
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
