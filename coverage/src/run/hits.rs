//! Sparse counters: only what ran takes room.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statecov_instrument::map::{Slot, Vector};

/// A position in [`Run::files`](super::Run::files) or in [`Coverage::files`](crate::Coverage::files).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

impl FileId {
    /// The position, for tables kept beside the files.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A counter that is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(Slot, Vector, u64)", into = "(Slot, Vector, u64)")]
pub(crate) struct Hit {
    pub slot: Slot,
    /// A vector too large for a slot of its own, the mark of floats in a boundary slot, or else zero.
    pub vector: Vector,
    pub count: u64,
}

impl Hit {
    /// Lines from DWARF count in the slots from here on, which no probe map reaches.
    const FIRST_DWARF_SLOT: u32 = 1 << 31;

    pub fn on_dwarf_line(line: u32, count: u64) -> Self {
        Self {
            slot: Slot(Self::FIRST_DWARF_SLOT | line),
            vector: Vector(0),
            count,
        }
    }

    pub fn dwarf_line(&self) -> Option<u32> {
        self.slot.0.checked_sub(Self::FIRST_DWARF_SLOT)
    }

    fn key(&self) -> (Slot, Vector) {
        (self.slot, self.vector)
    }
}

impl From<(Slot, Vector, u64)> for Hit {
    fn from((slot, vector, count): (Slot, Vector, u64)) -> Self {
        Self {
            slot,
            vector,
            count,
        }
    }
}

impl From<Hit> for (Slot, Vector, u64) {
    fn from(hit: Hit) -> Self {
        (hit.slot, hit.vector, hit.count)
    }
}

/// What ran in one scope. Each file's hits are sorted and distinct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hits(BTreeMap<FileId, Vec<Hit>>);

impl Hits {
    pub fn is_empty(&self) -> bool {
        self.files().next().is_none()
    }

    pub fn add(&mut self, other: &Self) {
        self.join(other, u64::saturating_add);
    }

    /// Adds to a set, in which every count is 1.
    pub fn unite(&mut self, other: &Self) {
        self.join(other, u64::max);
    }

    fn join(&mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) {
        for (&file, more) in &other.0 {
            let hits = self.0.entry(file).or_default();
            let known = hits.len();
            if known == 0 {
                hits.clone_from(more);
                continue;
            }
            for hit in more {
                match hits[..known].binary_search_by_key(&hit.key(), Hit::key) {
                    Ok(at) => hits[at].count = combine(hits[at].count, hit.count),
                    Err(_) => hits.push(*hit),
                }
            }
            if hits.len() > known {
                hits.sort_by_key(Hit::key);
            }
        }
    }

    pub fn in_file(&self, file: FileId) -> &[Hit] {
        self.0.get(&file).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &[Hit])> {
        self.0.iter().map(|(&file, hits)| (file, hits.as_slice()))
    }

    /// Gives each file a new id, or forgets it.
    pub fn renumber(&mut self, new_id: impl Fn(FileId) -> Option<FileId>) {
        let known = |(file, hits)| Some((new_id(file)?, hits));
        self.0 = std::mem::take(&mut self.0)
            .into_iter()
            .filter_map(known)
            .collect();
    }
}

impl FromIterator<(FileId, Hit)> for Hits {
    fn from_iter<I: IntoIterator<Item = (FileId, Hit)>>(all: I) -> Self {
        let mut files: BTreeMap<FileId, Vec<Hit>> = BTreeMap::new();
        for (file, hit) in all.into_iter().filter(|(_, hit)| hit.count > 0) {
            files.entry(file).or_default().push(hit);
        }
        for hits in files.values_mut() {
            hits.sort_by_key(Hit::key);
            hits.dedup_by(|later, first| {
                let same = later.key() == first.key();
                if same {
                    first.count = first.count.saturating_add(later.count);
                }
                same
            });
        }
        Self(files)
    }
}
