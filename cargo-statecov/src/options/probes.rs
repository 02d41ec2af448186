//! Flags that change what is recorded.

use std::collections::BTreeSet;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use statecov_instrument::options::Metrics;

use crate::probing::Blocks;

/// What gets probes.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "What is recorded")]
pub struct Probes {
    /// Record only some metrics of the source, which takes fewer probes
    #[arg(long, value_name = "SET", default_value = "all", value_parser = metrics())]
    pub metrics: Metrics,
    /// Measure test code too
    #[arg(long)]
    pub include_tests: bool,
    /// Measure the conditions of assertions too
    #[arg(long)]
    pub include_assertions: bool,
    /// Measure build scripts too
    #[arg(long)]
    pub include_build_script: bool,
    /// Measure the code that build scripts generate too
    #[arg(long)]
    pub include_generated: bool,
    /// Keep the first N visits to each state apart
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub visits: Option<u32>,
    /// Show the lines that each state runs in these dependencies
    #[arg(long, value_name = "PACKAGES", value_delimiter = ',')]
    pub include_deps: Vec<String>,
    /// Changes nothing: the code in macros is always measured
    #[arg(long, hide = true)]
    pub include_macros: bool,
    /// Draw a flame graph for each machine, with its states at the root
    #[arg(long)]
    pub flame: bool,
    /// Build without `cfg(coverage)`
    #[arg(long)]
    pub no_cfg_coverage: bool,
    /// Present if steps are to keep a journal, with the test modules to add.
    #[arg(skip)]
    pub test_modules: Option<Vec<crate::probing::TestModule>>,
    /// cargo-llvm-cov needs these for what statecov always does.
    #[arg(long = "doctests", aliases = ["no-cfg-coverage-nightly", "no-rustc-wrapper", "hide-instantiations"], hide = true, action = clap::ArgAction::Count)]
    _always: u8,
}

fn metrics() -> impl TypedValueParser<Value = Metrics> {
    const SETS: [(Metrics, &str); 3] = [
        (Metrics::Lines, "Lines, statements and functions"),
        (
            Metrics::Branches,
            "Those, and branches, conditions and MC/DC",
        ),
        (Metrics::All, "Those, and comparisons"),
    ];
    let values = SETS.map(|(set, help)| PossibleValue::new(set.name()).help(help));
    PossibleValuesParser::new(values).map(|name| {
        let mut sets = SETS.into_iter().map(|(set, _)| set);
        sets.find(|it| it.name() == name).unwrap_or_default()
    })
}

impl Probes {
    /// The block probes that these flags call for.
    pub fn blocks(&self) -> Blocks {
        let names = self
            .include_deps
            .iter()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty());
        let dependencies: BTreeSet<String> = names.map(str::to_owned).collect();
        Blocks {
            lines: !self.include_deps.is_empty(),
            dependencies,
            flame: self.flame,
        }
    }
}
