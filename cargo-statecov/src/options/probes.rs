//! Flags that change what is recorded.

/// What gets probes.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "What is recorded")]
pub struct Probes {
    /// Measure test code too
    #[arg(long)]
    pub include_tests: bool,
    /// Measure the conditions of assertions too
    #[arg(long)]
    pub include_assertions: bool,
    /// Keep the first N visits to each state apart
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub visits: Option<u32>,
    /// cargo-llvm-cov needs these for what statecov always does.
    #[arg(long = "doctests", aliases = ["coverage-target-only", "no-rustc-wrapper"], hide = true, action = clap::ArgAction::Count)]
    _always: u8,
}
