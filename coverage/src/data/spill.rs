//! The steps that a process has spilled. The format is the runtime's [`spill`].

use serde::{Deserialize, Serialize};
use statecov_runtime::layout::{outcome, sample, spill};

use super::process::{NameId, Noted, Outcome, Process};
use super::records::DataError;

/// One step, under the names of its process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spilled {
    head: [u64; spill::HEAD],
    text: String,
}

impl Spilled {
    /// Those of a file or a buffer.
    pub fn read(bytes: &[u8]) -> Result<Vec<Self>, DataError> {
        let (mut words, mut all) = (bytes.as_chunks().0, Vec::new());
        while !words.is_empty() {
            let (head, rest) = words.split_first_chunk().ok_or(DataError::Truncated)?;
            let head = head.map(u64::from_ne_bytes);
            let text = rest
                .as_flattened()
                .get(..head[sample::TEXT] as usize)
                .ok_or(DataError::Truncated)?;
            all.push(Self {
                head,
                text: String::from_utf8_lossy(text).into_owned(),
            });
            words = &rest[text.len().div_ceil(8)..];
        }
        Ok(all)
    }

    /// Its test, machine, ends, event, place and flags.
    pub(crate) fn kind(&self) -> &[u64] {
        &self.head[outcome::TEST..]
    }

    /// Makes it stand for another too.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.head[outcome::COUNT] += other.head[outcome::COUNT];
    }

    pub(crate) fn noted(&self, process: &Process) -> Result<Noted, DataError> {
        let name = |index: usize| match self.head[index] {
            id if id < process.names.len() as u64 => Ok(NameId(id as u32)),
            _ => Err(DataError::Damaged),
        };
        let outcome = Outcome::read(name, self.head[outcome::COUNT])?;
        Ok(super::sample::noted(
            process,
            outcome,
            self.head[outcome::FLAGS],
            &self.text,
        ))
    }
}
