//! The open calls that a step makes to its own methods. They need no recorder, so they are kept apart.

use core::cell::Cell;

use super::Method;
use crate::table::mix;

/// Deeper calls are not kept.
const ROOM: usize = 16;

/// One thread's, outermost first.
pub struct InnerCalls {
    /// Each with the word of its step: see [`Step::word`](super::steps::Step::word).
    calls: [Cell<Option<(u64, &'static Method)>>; ROOM],
    length: Cell<u32>,
}

impl InnerCalls {
    /// What [`Self::push`] gives is this or more, and so no depth of a recorded call.
    pub const FIRST: u32 = 1 << 31;

    pub const fn new() -> Self {
        Self {
            calls: [const { Cell::new(None) }; ROOM],
            length: Cell::new(0),
        }
    }

    /// Gives what to end the call with, if it is kept.
    #[inline(always)]
    pub fn push(&self, step: u64, method: &'static Method) -> Option<u32> {
        let at = self.length.get();
        let slot = self.calls.get(at as usize)?;
        self.length.set(at + 1);
        slot.set(Some((step, method)));
        Some(Self::FIRST + at)
    }

    #[inline(always)]
    pub fn end(&self, call: u32) {
        self.length.set(call - Self::FIRST);
    }

    /// A word that differs for each chain of one step's calls.
    #[inline(always)]
    pub fn digest(&self, step: u64) -> u64 {
        let mut digest = 0;
        for call in &self.calls[..ROOM.min(self.length.get() as usize)] {
            if let Some((_, method)) = call.get().filter(|call| call.0 == step) {
                digest = mix(digest, core::ptr::from_ref(method).addr() as u64);
            }
        }
        digest
    }

    /// The names of one step's calls.
    #[inline(always)]
    pub fn of(&self, step: u64) -> impl Iterator<Item = &'static str> + Clone {
        let open = self.calls.iter().take(self.length.get() as usize);
        let own = open
            .filter_map(Cell::get)
            .filter(move |call| call.0 == step);
        own.map(|(_, method)| method.name)
    }
}
