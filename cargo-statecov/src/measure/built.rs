//! What a job has before it runs anything.

use std::path::{Path, PathBuf};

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

impl Built {
    /// The folders of the root files of the libraries and the test programs.
    pub(super) fn source_folders(&self) -> impl Iterator<Item = &Path> {
        let artifacts = self.products.artifacts.iter();
        let own = artifacts.filter(|it| {
            (it.profile.test || !it.target.is_example()) && !it.target.is_custom_build()
        });
        own.filter_map(|it| it.target.src_path.as_std_path().parent())
    }
}
