//! What all threads know of one instance: its latest states, and who may be writing it.
//!
//! An instance is known by an address, its *home*. That is only ever compared, and never read through.

use core::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering, Ordering::Relaxed,
};

use super::reading::Value;
use super::turn::Turn;
use super::values::Past;
use crate::index::Index;
use crate::store::NameId;
use crate::table::{List, mix};

/// How many states of a trace are kept.
pub const TRACE: usize = 32;

/// One instance. Another that comes to have the same home takes it over, and the trace then starts again.
#[derive(Default)]
pub struct Instance {
    key: u64,
    pub home: usize,
    /// The test that last saw it.
    test: AtomicU32,
    /// What the state held when it was last seen, even if that is transient.
    current: AtomicU64,
    /// Counts its transitions.
    pub transitions: AtomicU32,
    /// Counts the restarts of the trace.
    generation: AtomicU32,
    length: AtomicU64,
    states: [AtomicU32; TRACE],
    /// Whether states may have come before the trace's first.
    is_cut: AtomicBool,
    /// How many steps are open on it. While one is, it cannot move or end.
    holds: AtomicU32,
    /// Whether its step may have moved it all the same, so that another value may lie at its places.
    pub may_have_moved: AtomicBool,
    /// How many writes have been announced and not yet made.
    pub announced: AtomicU32,
    /// When a reference to its state last went where no step holds it, or 0.
    pub lent_at: AtomicU64,
    /// Whether its home lies behind a shared pointer.
    pub is_shared: AtomicBool,
    /// The event of a step that waits inside a macro, plus one, or 0.
    pub waiting_event: AtomicU32,
    /// Counts the changes to its places.
    pub changes: AtomicU32,
    /// Counts the steps that have had it by value. Its places do not outlast one.
    pub tenure: AtomicU32,
    pub turn: Turn,
    past: AtomicPtr<Past>,
}

static INSTANCES: Index<Instance, { 1 << 18 }> = Index::new();

/// Keeps writers away from an instance until it is dropped.
pub struct Peek(&'static Instance);

impl Drop for Peek {
    fn drop(&mut self) {
        self.0.turn.end_peek();
    }
}

/// Adds one to a word that only one thread changes at a time.
#[inline(always)]
pub fn advance(word: &AtomicU32) {
    word.store(word.load(Relaxed).wrapping_add(1), Relaxed);
}

fn digest(seed: u64, states: &[NameId]) -> u64 {
    states.iter().fold(seed, |all, &it| mix(all, it.into()))
}

impl Instance {
    #[inline(always)]
    pub fn find(key: u64, home: usize) -> &'static Self {
        INSTANCES.find_or_add(
            home,
            |it| it.key == key,
            || Self {
                key,
                home,
                ..Self::default()
            },
        )
    }

    /// Those of any machine.
    pub fn all_at(home: usize) -> impl Iterator<Item = &'static Self> {
        INSTANCES.at(home)
    }

    /// None if a writer is at work.
    pub fn peek(&'static self) -> Option<Peek> {
        self.turn.begin_peek().then(|| Peek(self))
    }

    /// A word that differs for each instance, and each time that its trace starts again.
    pub fn identity(&self) -> (u64, u32) {
        (
            core::ptr::from_ref(self).addr() as u64,
            self.generation.load(Relaxed),
        )
    }

    pub fn past(&self) -> &Past {
        let mut past = self.past.load(Ordering::Acquire);
        if past.is_null() {
            let new = crate::memory::boxed(Past::new()).as_ptr();
            let swapped =
                self.past
                    .compare_exchange(past, new, Ordering::AcqRel, Ordering::Acquire);
            past = swapped.err().unwrap_or(new);
        }
        // SAFETY: it is never freed.
        unsafe { &*past }
    }

    /// Begins or ends a step. Without `is_shared`, no other thread has one.
    #[inline(always)]
    pub fn change_holds(&self, change: i32, is_shared: bool) {
        if is_shared {
            self.holds.fetch_add(change as u32, Relaxed);
        } else {
            self.holds.store(
                self.holds.load(Relaxed).wrapping_add(change as u32),
                Relaxed,
            );
        }
    }

    #[inline(always)]
    pub fn is_held(&self) -> bool {
        self.holds.load(Relaxed) > 0
    }

    /// Whether its state can have changed since it was last seen only by being written.
    #[inline(always)]
    pub fn is_followed(&self) -> bool {
        self.is_held() && !self.may_have_moved.load(Relaxed)
    }

    /// Whether more than one step is open on it.
    pub fn is_contended(&self) -> bool {
        self.holds.load(Relaxed) > 1
    }

    #[inline(always)]
    pub fn test(&self) -> NameId {
        NameId(self.test.load(Relaxed))
    }

    /// Starts the trace again if it is that of an instance in another test.
    #[inline(always)]
    pub fn pass_to(&self, test: NameId) {
        if self.test() != test && !self.is_held() {
            self.test.store(test.0, Relaxed);
            self.forget();
        }
    }

    #[inline(always)]
    pub fn current(&self) -> Option<Value> {
        Value::unpack(self.current.load(Relaxed))
    }

    #[inline(always)]
    pub fn set_current(&self, value: Option<Value>) {
        self.current.store(value.map_or(0, Value::pack), Relaxed);
    }

    /// The latest state that is not transient.
    #[inline(always)]
    pub fn solid(&self) -> Option<Value> {
        let current = self.current()?;
        if !current.is_transient() {
            return Some(current);
        }
        Some(Value::new(self.state(0)?, current.machine(), false))
    }

    /// Whether it was last seen in this state, and its trace ends there.
    #[inline(always)]
    pub fn rests_in(&self, state: Value) -> bool {
        self.current() == Some(state) && self.state(0) == Some(state.name())
    }

    /// The state `back` before the latest.
    #[inline(always)]
    pub fn state(&self, back: u64) -> Option<NameId> {
        let index = self.length.load(Relaxed).checked_sub(back + 1)?;
        Some(NameId(self.states[index as usize % TRACE].load(Relaxed)))
    }

    #[inline(always)]
    pub fn push(&self, state: NameId) {
        let length = self.length.load(Relaxed);
        self.states[length as usize % TRACE].store(state.0, Relaxed);
        self.length.store(length + 1, Relaxed);
    }

    pub fn forget(&self) {
        advance(&self.generation);
        self.length.store(0, Relaxed);
        self.is_cut.store(false, Relaxed);
    }

    /// Keeps only the latest state, since the others may be those of another instance at its address.
    pub fn doubt_past(&self) {
        if let (Some(latest), Some(_)) = (self.state(0), self.state(1)) {
            self.forget();
            self.push(latest);
            self.is_cut.store(true, Relaxed);
        }
    }

    /// Goes on from this state, or starts again if it is not the last one seen. Says whether it did.
    #[inline(always)]
    pub fn continue_from(&self, state: NameId) -> bool {
        let restarts = self.state(0) != Some(state);
        if restarts {
            self.forget();
            self.push(state);
        }
        restarts
    }

    /// A word for the *detour*: the states since it last had the present one, by how recent they are. History holds no others.
    pub fn detour(&self) -> u64 {
        let mut others = List::new();
        for state in (1..TRACE as u64).map_while(|back| self.state(back)) {
            if Some(state) == self.state(0) {
                return digest(0, &others);
            } else if !others.contains(&state) {
                others.push(state);
            }
        }
        // Then it also matters where the trace starts.
        let (mut states, is_whole) = self.trace();
        let first = states.next().filter(|_| is_whole);
        digest(first.map_or(1, |it| it + 2), &others)
    }

    /// The states kept, oldest first, and whether they are all.
    pub fn trace(&self) -> (impl Iterator<Item = u64>, bool) {
        let length = self.length.load(Relaxed);
        let kept = (0..length.min(TRACE as u64))
            .rev()
            .filter_map(|back| self.state(back))
            .map(u64::from);
        (kept, length <= TRACE as u64 && !self.is_cut.load(Relaxed))
    }
}
