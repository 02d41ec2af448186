//! What a job has before it runs anything.

use std::path::PathBuf;

use statecov_coverage::Run;

use super::Setup;
use crate::probing::Products;

/// A build whose machines and specs are in order.
pub struct Built {
    /// Its sources and machines, with nothing recorded yet.
    pub run: Run,
    pub(super) setup: Setup,
    pub(super) products: Products,
    /// The data files of what ran at compile time.
    pub(super) compile_time: Vec<PathBuf>,
}
