//! The files of a run, and the way from a probe's number to one of them.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use statecov_instrument::map::{Block, FileMap, Operands, Region, Slot, Vector};

use super::{FileId, Hit, Hits};
use crate::data::Counter;

/// One source file of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunFile {
    /// Relative to the workspace root, if it lies inside.
    pub path: String,
    /// The package that first compiled it; empty if only DWARF knows the file.
    pub package: String,
    /// The text that was compiled.
    pub source: String,
    /// None if only DWARF knows the file.
    pub(crate) map: Option<FileMap>,
    pub(crate) kept: BTreeSet<Region>,
    pub(crate) dropped: BTreeSet<Slot>,
    /// The types of each comparison's operands, by its first boundary slot.
    pub(crate) operands: BTreeSet<(Slot, Operands)>,
    pub(crate) dwarf_lines: BTreeSet<u32>,
    /// The target that has it, if that does not build. The map is then from the source alone, and gives way to any build's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unbuilt: Option<String>,
}

impl RunFile {
    /// Its map, if a build made it.
    pub(super) fn built_map(&self) -> Option<&FileMap> {
        self.map.as_ref().filter(|_| self.unbuilt.is_none())
    }
}

/// Finds the file and slot of a probe's number.
#[derive(Clone, Debug)]
pub(super) struct ProbeIndex(HashMap<u64, Vec<(FileId, Block)>>);

impl ProbeIndex {
    pub fn new(files: &[RunFile]) -> Self {
        let mut blocks: HashMap<u64, Vec<_>> = HashMap::new();
        for (file, id) in files.iter().zip(0..) {
            for block in file.built_map().into_iter().flat_map(|map| &map.blocks) {
                blocks
                    .entry(Block::owner(block.key))
                    .or_default()
                    .push((FileId(id), block.clone()));
            }
        }
        Self(blocks)
    }

    pub fn slot(&self, probe: u64) -> Option<(FileId, Slot)> {
        self.0
            .get(&Block::owner(probe))?
            .iter()
            .find_map(|(file, block)| Some((*file, block.slot(probe)?)))
    }

    pub fn hits(&self, counts: impl Iterator<Item = (Counter, u64)>) -> Option<Hits> {
        let hit = |(counter, count): (Counter, u64)| {
            let (file, slot) = self.slot(counter.probe)?;
            Some((
                file,
                Hit {
                    slot,
                    vector: counter.vector.unwrap_or(Vector(0)),
                    count,
                },
            ))
        };
        counts.map(hit).collect()
    }
}
