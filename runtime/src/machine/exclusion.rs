//! Keeps other threads from coming between a write of a shared state and the looks around it.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Place, Read, see};

/// How often a thread yields before it takes its turn anyway, since the one before it may have panicked.
const PATIENCE: u32 = 100_000;

/// Set while a thread is at an atomic write.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Waits until no other thread is at an atomic write of a state. [`end_turn`] must follow.
#[inline(never)]
pub fn take_turn() {
    for _ in 0..PATIENCE {
        if !IS_TAKEN.swap(true, Ordering::Acquire) {
            return;
        }
        std::thread::yield_now();
    }
}

/// Lets the next thread write.
#[inline(never)]
pub fn end_turn() {
    IS_TAKEN.store(false, Ordering::Release);
}

/// A temporary guard of the state's lock, which looks at the state before it lets go.
pub struct Guarded<G> {
    guard: G,
    last: &'static Place,
    read: Read<G>,
}

/// Looks at the state through a guard, now and when it is dropped.
#[inline(always)]
pub fn guarded<G>(guard: G, [first, last]: &'static [Place; 2], read: Read<G>) -> Guarded<G> {
    see(first, &guard, read);
    Guarded { guard, last, read }
}

impl<G: Deref> Deref for Guarded<G> {
    type Target = G::Target;

    fn deref(&self) -> &G::Target {
        &self.guard
    }
}

impl<G: DerefMut> DerefMut for Guarded<G> {
    fn deref_mut(&mut self) -> &mut G::Target {
        &mut self.guard
    }
}

impl<G> Drop for Guarded<G> {
    fn drop(&mut self) {
        see(self.last, &self.guard, self.read);
    }
}
