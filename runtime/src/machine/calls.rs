//! Hands the calls of a machine's functions to this thread's recorder, or past it where that saves time.

use super::inner::InnerCalls;
use super::lone::Written;
use super::place::Place;
use super::step::Call;
use super::watch::Watch;
use super::{Action, Method, Site, traits};
use crate::name::TypeName;
use crate::thread::{self, Recorder};

/// Stands for the watch that is run once more as a call ends. The recorder has it.
pub struct Kept;

impl Kept {
    #[inline(always)]
    pub const fn new(_key: u64) -> Self {
        Self
    }

    #[inline(always)]
    pub fn keep(&self, depth: u32, watch: &Watch) {
        keep(depth, watch);
    }

    #[inline(always)]
    pub fn leave(&self, depth: u32) {
        leave(depth);
    }
}

/// Whether any machine has a place at an address.
#[inline(always)]
pub fn may_be_place(address: usize) -> bool {
    Place::all_at(address).next().is_some()
}

/// Acts on a probe of a write.
#[inline(always)]
pub fn see(action: Action, site: &'static Site, value: *const (), of: TypeName) {
    #[inline(never)]
    fn general(action: Action, site: &'static Site, value: *const (), of: TypeName) {
        thread::with(|recorder| recorder.see(action, site, value, of));
    }
    #[inline(never)]
    fn short(action: Action, site: &'static Site, value: *const (), of: TypeName) {
        thread::if_ready(|recorder| recorder.see_alone(action, site, value, of))
            .unwrap_or_else(|| general(action, site, value, of));
    }
    // SAFETY: a probe is given a reference to the value.
    if action != Action::Writing || !unsafe { Written::is_unchanged(value, of) } {
        short(action, site, value, of);
    }
}

/// Runs work that may open or close steps.
#[inline(always)]
pub(super) fn with_calls<R>(work: impl FnOnce(&mut Recorder) -> R) -> Option<R> {
    thread::with(|recorder| {
        let result = work(recorder);
        thread::local().inner_call.set(recorder.steps.inner_call());
        result
    })
}

/// What [`join`] gives for a call that must be recorded.
pub const APART: u32 = Call::NONE - 1;

/// Begins a call that a step makes to its own method. It takes no watch, which is slow to make in an unoptimised build.
#[inline(never)]
pub extern "C" fn join(method: &'static Method, address: *const ()) -> u32 {
    let (local, call) = (thread::local(), method.machine.key ^ address.addr() as u64);
    if !method.is(traits::PLAIN) || local.inner_call.get() != call {
        APART
    } else if method.is(traits::CONSTANT) {
        // A `const fn` that unwinds would never end its call.
        Call::NONE
    } else {
        local.inner_calls.push(call, method).unwrap_or(Call::NONE)
    }
}

/// Begins any other call.
#[inline(never)]
pub extern "C" fn record(method: &'static Method, watch: &Watch) -> u32 {
    #[inline(never)]
    fn general(method: &'static Method, watch: &Watch) -> u32 {
        with_calls(|recorder| recorder.enter(method, watch, 0)).unwrap_or(Call::NONE)
    }
    thread::if_ready(|recorder| recorder.enter_alone(method, watch.address, watch.of))
        .unwrap_or_else(|| general(method, watch))
}

pub fn enter(method: &'static Method, watch: &Watch) -> u32 {
    match join(method, watch.address) {
        APART => record(method, watch),
        joined => joined,
    }
}

#[inline(never)]
extern "C" fn keep(depth: u32, watch: &Watch) {
    thread::with(|recorder| recorder.keep(depth as usize, *watch));
}

#[inline(never)]
extern "C" fn leave(depth: u32) {
    #[inline(never)]
    fn general(depth: u32) {
        with_calls(|recorder| recorder.leave(depth as usize));
    }
    #[inline(never)]
    extern "C" fn recorded(depth: u32) {
        thread::if_ready(|recorder| recorder.leave_alone(depth)).unwrap_or_else(|| general(depth));
    }
    match depth {
        Call::NONE => {}
        InnerCalls::FIRST.. => thread::local().inner_calls.end(depth),
        _ => recorded(depth),
    }
}
