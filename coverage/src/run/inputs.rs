//! What a run knows of the source that it does not hold, which is mostly that of the tests.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// Enough to tell whether two runs, or a run and a workspace, have the same tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inputs {
    /// The [`checksum`] of each of the workspace's Rust files that was compiled, by its path.
    pub checksums: BTreeMap<String, u32>,
    /// The root files of each package's integration tests, built or not. No other file names one that comes or goes.
    pub test_roots: BTreeMap<String, BTreeSet<String>>,
}

/// The same in every checkout, whatever ends its lines.
pub fn checksum(source: &str) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for line in source.trim_start_matches('\u{feff}').lines() {
        hasher.update(line.as_bytes());
        hasher.update(b"\n");
    }
    hasher.finalize()
}

impl Inputs {
    pub(super) fn is_empty(&self) -> bool {
        self.checksums.is_empty() && self.test_roots.is_empty()
    }

    /// The first file on which the two disagree. What only one of them knows of is no difference.
    pub fn difference(&self, other: &Self) -> Option<String> {
        for (path, own) in &self.checksums {
            if other.checksums.get(path).is_some_and(|it| it != own) {
                return Some(path.clone());
            }
        }
        self.test_roots.iter().find_map(|(package, own)| {
            let others = other.test_roots.get(package)?;
            own.symmetric_difference(others).next().cloned()
        })
    }

    pub(super) fn add(&mut self, other: Self) {
        self.checksums.extend(other.checksums);
        self.test_roots.extend(other.test_roots);
    }
}
