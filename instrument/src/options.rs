//! What gets probes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Which metrics of the source are recorded. Each set holds those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metrics {
    /// Lines, statements and functions.
    Lines,
    /// Branches, decisions, conditions and MC/DC, which share their probes.
    Branches,
    /// Comparisons too.
    #[default]
    All,
}

impl Metrics {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Branches => "branches",
            Self::All => "all",
        }
    }

    /// Whether nothing is left out.
    pub fn is_all(&self) -> bool {
        *self == Self::All
    }
}

/// What gets probes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether there can be a machine.
    pub stateful: bool,
    /// The metrics that get probes.
    pub metrics: Metrics,
    /// Whether test code gets probes.
    pub include_tests: bool,
    /// Whether generated code gets counters, besides the probes of machines.
    pub include_generated: bool,
    /// Whether the conditions of assertions get probes.
    pub include_assertions: bool,
    /// Whether steps note their arguments and results, for scenarios.
    pub keeps_journal: bool,
    /// Whether the crate links the runtime even if it has no probe, as block probes need.
    pub always_links: bool,
    /// Whether `include_str!` and `include_bytes!` read a file's twin, where a macro makes the path.
    pub reads_twins: bool,
    /// The names of the machines whose diagrams have history. The runtime must know of their new instances.
    pub with_history: BTreeSet<String>,
}

impl Options {
    /// Whatever changes the meaning of a function's counters, besides its text.
    pub(crate) fn digest(&self) -> String {
        let metrics = match self.metrics {
            Metrics::All => "",
            fewer => fewer.name(),
        };
        format!(
            "{} {} {} {}{metrics}",
            env!("CARGO_PKG_VERSION"),
            self.stateful,
            self.include_tests,
            self.include_assertions
        )
    }
}
