//! What gets probes.

/// What gets probes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether there can be a machine.
    pub stateful: bool,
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
}

impl Options {
    /// Whatever changes the meaning of a function's counters, besides its text.
    pub(crate) fn digest(&self) -> String {
        format!(
            "{} {} {} {}",
            env!("CARGO_PKG_VERSION"),
            self.stateful,
            self.include_tests,
            self.include_assertions
        )
    }
}
