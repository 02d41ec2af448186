//! Looks through pointers and locks, without taking a lock or running any of the program's code.

use core::any::type_name;
use core::ops::{Deref, DerefMut};
use core::pin::Pin;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Name, Read};

/// What a reference leads to, through the standard library's pointers and guards.
#[macro_export]
macro_rules! peel {
    ($reference:expr) => {{
        use $crate::name::Unpeeled as _;
        $crate::name::Peeled::of($reference)
            .peel()
            .peel()
            .peel()
            .peel()
    }};
}

/// The same for a `&mut`. The temporaries of its expression live on.
#[macro_export]
macro_rules! peel_mut {
    ($reference:expr) => {
        match $crate::name::PeeledMut($reference) {
            outermost => {
                use $crate::name::Unpeeled as _;
                outermost.peel().peel().peel().peel().0
            }
        }
    };
}

/// A pointer whose `Deref` is the standard library's.
pub trait Pointer: Deref {
    /// Whether other values may point to the same.
    const IS_SHARED: bool = false;
}

impl<T: ?Sized> Pointer for &T {
    const IS_SHARED: bool = true;
}

impl<T: ?Sized> Pointer for &mut T {}

impl<P: Pointer> Pointer for Pin<P> {
    const IS_SHARED: bool = P::IS_SHARED;
}

/// A value that has been reached.
pub struct Peeled<'a, T: ?Sized> {
    /// The value.
    pub value: &'a T,
    /// Whether a pointer led there, and if so whether any was shared.
    way: Option<bool>,
}

impl<'a, T: ?Sized> Peeled<'a, T> {
    /// Where peeling starts.
    #[inline(always)]
    pub const fn of(value: &'a T) -> Self {
        Self { value, way: None }
    }

    /// Goes on to a state from there.
    #[inline(always)]
    pub fn read(self, out: &mut Name, read: Read<T>) {
        match self.way {
            None => return read(self.value, out),
            Some(true) => out.shared_at(self.value),
            Some(false) => out.wind(),
        }
        out.at(self.value, read);
    }
}

impl<'a, P: Pointer> Peeled<'a, P> {
    /// Follows the pointer.
    #[inline(always)]
    pub fn peel(self) -> Peeled<'a, P::Target> {
        Peeled {
            value: self.value,
            way: Some(P::IS_SHARED || matches!(self.way, Some(true))),
        }
    }
}

/// What a method call finds when the value is no [`Pointer`].
pub trait Unpeeled: Sized {
    /// Stays there.
    #[inline(always)]
    fn peel(self) -> Self {
        self
    }
}

impl<T: ?Sized> Unpeeled for Peeled<'_, T> {}
impl<T: ?Sized> Unpeeled for PeeledMut<'_, T> {}

/// A value that has been reached, and may be changed.
pub struct PeeledMut<'a, T: ?Sized>(pub &'a mut T);

impl<'a, P: Pointer + DerefMut> PeeledMut<'a, P> {
    /// Follows the pointer.
    #[inline(always)]
    pub fn peel(self) -> PeeledMut<'a, P::Target> {
        PeeledMut(self.0)
    }
}

/// What `try_lock`, `try_borrow` or an `Option` gives on the way to a state.
pub trait Attempt {
    /// What is inside.
    type Held;

    /// It, if it is to be had without waiting.
    fn attempt(self) -> Option<Self::Held>;
}

impl<T> Attempt for Option<T> {
    type Held = T;

    fn attempt(self) -> Option<T> {
        self
    }
}

impl<T, E> Attempt for Result<T, E> {
    type Held = T;

    fn attempt(self) -> Option<T> {
        self.ok()
    }
}

#[cfg(not(statecov_remote))]
/// For a type of lock, where in it the value lies, plus one.
fn learnt_offset(name: &'static str) -> &'static AtomicUsize {
    static OFFSETS: crate::index::Index<AtomicUsize, 64> = crate::index::Index::new();
    OFFSETS.find_or_add(name.as_ptr().addr(), |_| true, AtomicUsize::default)
}

/// A target has no memory for that.
#[cfg(statecov_remote)]
fn learnt_offset(_: &str) -> AtomicUsize {
    AtomicUsize::new(0)
}

impl Name {
    /// Goes on from what a lock holds. `attempt` tries the lock.
    ///
    /// The lock is left alone if `is_plain`, which says that only fields lead on from there to a state. Only a lock
    /// that is not the standard library's is then tried, once for its type, to learn where it keeps its value.
    pub fn locked<L: ?Sized, G: Deref>(
        &mut self,
        lock: &L,
        is_plain: bool,
        attempt: impl FnOnce() -> Option<G>,
        read: Read<G::Target>,
    ) {
        if !self.exclude_writers() {
            return;
        }
        let (name, start) = (type_name::<L>(), (lock as *const L).cast::<u8>());
        let learnt = learnt_offset(name);
        let offset = learnt.load(Relaxed).checked_sub(1);
        // The alignment is known only of a sized value, which a thin reference is a sign of.
        if is_plain && self.is_state() && size_of::<&G::Target>() == size_of::<usize>() {
            // SAFETY: a thin pointer is one word, and the alignment of a sized type needs no value.
            let as_value =
                |at: *const u8| unsafe { core::mem::transmute_copy::<_, *const G::Target>(&at) };
            // SAFETY: the lock is at least as large and as aligned as its value, and nothing is read.
            let standard = || {
                super::standard::offset_in(name, align_of_val(unsafe { &*as_value(start) }))
                    .inspect(|offset| learnt.store(offset + 1, Relaxed))
            };
            if let Some(offset) = offset.or_else(standard) {
                // SAFETY: the value lies there, and writers are kept out.
                return self.at(unsafe { &*as_value(start.add(offset)) }, read);
            }
        }
        self.mute();
        let Some(guard) = attempt() else {
            return self.unreadable();
        };
        let offset = (&raw const *guard).addr().wrapping_sub(start.addr());
        if offset < size_of_val(lock) {
            learnt.store(offset + 1, Relaxed);
        }
        self.at(&*guard, read);
    }
}
