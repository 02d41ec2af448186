//! The flags of cargo-llvm-cov that have no counterpart.

use crate::error::{Error, Result};

/// Each is refused with what comes nearest.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct PeerFlags {
    #[arg(long, hide = true)]
    dep_coverage: Vec<String>,
    #[arg(long, hide = true)]
    include_ffi: bool,
    #[arg(long, hide = true)]
    show_instantiations: bool,
    #[arg(long, hide = true)]
    coverage_host_only: bool,
    /// Code of other targets than the test's gets probes only where it can hold them.
    #[arg(long = "coverage-target-only", hide = true)]
    _coverage_target_only: bool,
}

impl PeerFlags {
    pub fn check(&self) -> Result<()> {
        let (flag, nearest) = if !self.dep_coverage.is_empty() {
            (
                "--dep-coverage",
                "`test --include-deps NAME` shows a dependency's lines beside the workspace's",
            )
        } else if self.include_ffi {
            (
                "--include-ffi",
                "only Rust is measured; build the C code with gcc's `--coverage`, and join the two lcov files",
            )
        } else if self.show_instantiations {
            (
                "--show-instantiations",
                "all instances of a generic function add up; `--state` and the pages tell states and tests apart",
            )
        } else if self.coverage_host_only {
            (
                "--coverage-host-only",
                "`--include-build-script` measures build scripts; `report -p` picks the packages of proc macros",
            )
        } else {
            return Ok(());
        };
        Err(Error::new(format!("statecov has no `{flag}`")).help(nearest))
    }
}
