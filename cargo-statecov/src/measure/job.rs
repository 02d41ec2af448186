//! What one build and run is to be.

use super::collect::FailureMode;
use super::tool::Tool;
use crate::options::{CargoWords, Probes};

/// One build and run.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// What runs the code.
    pub tool: Tool,
    /// Its arguments.
    pub words: CargoWords,
    /// What is recorded.
    pub probes: Probes,
    /// The packages that get no probes.
    pub unprobed: Vec<String>,
    /// Whether the run adds to the last one.
    pub adds_up: bool,
    /// Whether the tests' output goes to stderr, because stdout is for a report.
    pub spares_stdout: bool,
    /// What an unreadable data file does.
    pub failure_mode: FailureMode,
    /// With `--changed`, the commit at which the change began.
    pub base: Option<String>,
    /// Whether what each process records is kept apart, for a ledger.
    pub keeps_processes: bool,
}

impl Job {
    /// A `cargo test` with these arguments, and the usual probes.
    pub fn new(words: CargoWords) -> Self {
        Self {
            words,
            ..Self::default()
        }
    }
}
