//! Follows the state of the instance that a simulation steps. It takes the place of the journal, and sees what that would.

extern crate std;

use std::sync::{Mutex, OnceLock};

use super::instance::Instance;
use super::steps::Step;
use crate::store::NameId;

static MACHINE: OnceLock<&'static str> = OnceLock::new();
static SEEN: Mutex<Seen> = Mutex::new(Seen {
    instance: None,
    has_stepped: false,
    other: None,
});

/// An instance, and the state in which a step has last shown it.
type Sighting = (&'static Instance, Option<NameId>);

struct Seen {
    instance: Option<Sighting>,
    /// Whether that instance has made a step in this period.
    has_stepped: bool,
    /// The first other one that has. If only that has, the instance has moved there.
    other: Option<Sighting>,
}

pub(crate) fn begin(machine: &'static str) {
    let _ = MACHINE.set(machine);
}

pub(super) fn is_on() -> bool {
    MACHINE.get().is_some()
}

/// Notes that a step has begun in a state, or has entered one.
pub(super) fn see(step: &Step, state: Option<NameId>) {
    if step
        .method
        .is_none_or(|it| Some(&it.machine.name) != MACHINE.get())
    {
        return;
    }
    let Ok(mut seen) = SEEN.lock() else { return };
    let is_it = |it: Sighting| core::ptr::eq(it.0, step.instance);
    if seen.instance.is_some_and(is_it) {
        (seen.instance, seen.has_stepped) = (Some((step.instance, state)), true);
    } else if seen.other.is_none_or(is_it) {
        seen.other = Some((step.instance, state));
    }
}

pub(crate) fn next_period() {
    if let Ok(mut seen) = SEEN.lock() {
        (seen.has_stepped, seen.other) = (false, None);
    }
}

/// The state at the end of a period.
pub(crate) fn state() -> Option<NameId> {
    let mut seen = SEEN.lock().ok()?;
    if !seen.has_stepped && seen.other.is_some() {
        seen.instance = seen.other;
    }
    // The instance also knows of writes outside steps.
    let (instance, shown) = seen.instance?;
    instance.solid().map(|it| it.name()).or(shown)
}
