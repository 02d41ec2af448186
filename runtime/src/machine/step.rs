//! The probes of a machine's own functions.

use core::pin::Pin;

use super::calls::{self, Kept};
use super::watch::Watch;
use super::{Arrival, Machine, Method, Site};
use crate::constant::defer;
use crate::name::{Name, Read};
use crate::thread::{self, Recorder};

/// A call of a machine's function, or of one that writes a state. Dropping it ends the call.
pub struct Call(pub(crate) u32, pub(crate) Kept);

impl Call {
    /// The depth of a call that was not recorded.
    pub(crate) const NONE: u32 = u32::MAX;

    /// One that keeps no borrow.
    #[inline(always)]
    pub(crate) const fn plain(depth: u32) -> Self {
        Self(depth, Kept::new(0))
    }

    /// See [`frame`].
    #[inline(always)]
    pub(crate) fn frame(function: &'static str) -> Self {
        Self::plain(thread::with(|recorder| recorder.enter_frame(function)).unwrap_or(Self::NONE))
    }

    /// Has the state read once more as the call ends. The function must use only the reference that this gives back.
    #[inline(always)]
    pub fn keep<K: Keep>(&self, reference: K, read: Read<K::Target>) -> K {
        let (pointer, reference) = reference.split();
        self.1.keep(self.0, &Watch::new(pointer, read));
        reference
    }
}

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0 != Self::NONE {
            self.1.leave(self.0);
        }
    }
}

/// A borrow that lasts for a whole call.
pub trait Keep {
    /// What it borrows.
    type Target: ?Sized;

    /// A pointer, and the borrow again. That derives from the pointer, so its writes leave the pointer good.
    fn split(self) -> (*const Self::Target, Self);
}

impl<T: ?Sized> Keep for &T {
    type Target = T;

    #[inline(always)]
    fn split(self) -> (*const T, Self) {
        (self, self)
    }
}

impl<T: ?Sized> Keep for &mut T {
    type Target = T;

    #[inline(always)]
    fn split(self) -> (*const T, Self) {
        let pointer: *mut T = self;
        // SAFETY: it takes the place of the borrow that was given.
        (pointer, unsafe { &mut *pointer })
    }
}

impl<T: ?Sized> Keep for Pin<&mut T> {
    type Target = T;

    #[inline(always)]
    fn split(self) -> (*const T, Self) {
        // SAFETY: the value stays pinned.
        unsafe {
            let (pointer, reference) = self.get_unchecked_mut().split();
            (pointer, Pin::new_unchecked(reference))
        }
    }
}

/// Begins a call, which opens a step unless it is part of one.
#[inline(always)]
pub fn enter<T: ?Sized>(method: &'static Method, root: &T, read: Read<T>) -> Call {
    #[cfg(statecov_remote)]
    let depth = calls::enter(method, &Watch::new(root, read));
    #[cfg(not(statecov_remote))]
    let depth = match calls::join(method, root as *const T as *const ()) {
        calls::APART => calls::record(method, &Watch::new(root, read)),
        joined => joined,
    };
    Call(depth, Kept::new(method.machine.key))
}

/// Begins a function that is no step, but whose lines belong to a state once it has used one.
#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
pub extern "C" fn frame(function: &'static &'static str) -> Call {
    Call::frame(function)
}

/// [`enter`] for a `const fn`, which can run no destructor and so must call [`leave_constant`].
#[inline(always)]
pub const fn enter_constant<T: ?Sized>(method: &'static Method, root: &T, read: Read<T>) -> u32 {
    let mut arguments = (method, Watch::new(root, read), Call::NONE);
    defer(&mut arguments, |(method, watch, depth)| {
        *depth = calls::enter(method, watch)
    });
    arguments.2
}

/// Ends the call that [`enter_constant`] began.
#[inline(never)]
pub const fn leave_constant(mut depth: u32) {
    defer(&mut depth, |depth| drop(Call::plain(*depth)));
}

/// Notes a state that a function has in a variable, or returns.
#[inline(always)]
pub const fn arrive<T: ?Sized>(
    arrival: Arrival,
    machine: &'static Machine,
    site: &'static Site,
    root: &T,
    read: Read<T>,
) {
    #[inline(never)]
    const fn erased(mut arguments: (Arrival, &'static Machine, &'static Site, Watch)) {
        defer(&mut arguments, |(arrival, machine, site, watch)| {
            thread::with(|recorder| recorder.arrive(*arrival, machine, site, watch));
        });
    }
    erased((arrival, machine, site, Watch::new(root, read)));
}

/// Notes the state in a struct that has been made from another, and ends the step that has begun with that one.
#[inline(always)]
pub fn updated<G, T, S: ?Sized>(
    _guard: G,
    machine: &'static Machine,
    site: &'static Site,
    value: T,
    field: fn(&T) -> &S,
    read: Read<S>,
) -> T {
    arrive(Arrival::Returned, machine, site, field(&value), read);
    value
}

/// Notes the state in a value, and passes that on.
#[inline(always)]
pub fn noted<T>(value: T, note: fn(&T)) -> T {
    note(&value);
    value
}

/// Notes the event of a machine's innermost step. `at` tells one place that reads it from another.
#[inline(always)]
pub const fn event<T: ?Sized>(key: u64, at: &'static &'static str, root: &T, read: Read<T>) {
    #[inline(never)]
    const fn erased(mut arguments: (u64, &'static str, Watch)) {
        defer(&mut arguments, |(key, at, watch)| {
            _ = thread::with(|recorder| recorder.read_event(*key, at, watch))
        });
    }
    erased((key, at, Watch::new(root, read)));
}

/// Stands for the place of an [`event`] where the last one is over.
pub(crate) const END_OF_EVENT: &str = "";

/// Says that the event has been handled, so that the step's method is the event again.
#[inline(always)]
pub const fn end_event(key: u64) {
    event(key, &END_OF_EVENT, &(), |_, _| {});
}

/// Notes the arguments that `write` writes.
pub fn arguments(key: u64, write: &dyn Fn(&mut Name)) {
    let watch = Watch::new(&raw const write, |write, out| write(out));
    thread::with(|recorder| recorder.read_arguments(key, &watch));
}

/// Lets this thread's steps go on in the states that other threads have left their instances in.
#[inline(never)]
pub extern "C" fn catch_up() {
    thread::with(Recorder::catch_up_all);
}

/// Runs the body of a function whose result is wanted, so that every way out comes back here.
#[inline(always)]
pub fn once<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// What `record!` does: a step with nothing in it but its write.
#[expect(
    clippy::too_many_arguments,
    reason = "each closure must follow its value, to learn its type"
)]
pub fn record<F, E, T>(
    method: &'static Method,
    site: &'static Site,
    from: &F,
    read_from: Read<F>,
    event: &E,
    read_event: Read<E>,
    to: &T,
    read_to: Read<T>,
) {
    let _call = enter(method, from, read_from);
    self::event(method.machine.key, &site.at, event, read_event);
    arrive(Arrival::Returned, &method.machine, site, to, read_to);
}
