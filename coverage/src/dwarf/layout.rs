//! Where the sources of a build are.

use std::path::{Path, PathBuf};

/// Where the sources of a build are, and which of them are wanted. All paths are absolute.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The workspace's root.
    pub root: PathBuf,
    /// Every package of the build that has block probes.
    pub packages: Vec<Package>,
    /// Whether to count the lines of macro bodies and of the wanted packages.
    pub lines: bool,
}

/// A package of a build.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// The folder of its Cargo.toml.
    pub folder: PathBuf,
    /// Whether its lines are wanted.
    pub wanted: bool,
}

impl Layout {
    /// A path as reports show it.
    pub(super) fn shown(&self, path: &Path) -> String {
        statecov_analysis::load::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// The position of the package that has a file, if that one is wanted. Packages may lie in one another.
    pub(super) fn dependency_of(&self, path: &Path) -> Option<usize> {
        let around = self
            .packages
            .iter()
            .enumerate()
            .filter(|(_, package)| path.starts_with(&package.folder));
        let (index, package) =
            around.max_by_key(|(_, package)| package.folder.as_os_str().len())?;
        package.wanted.then_some(index)
    }
}
