//! Short ways for a *lone* step: the only one on its thread, with a borrow of an instance whose state is a known byte.
//!
//! Most steps are so. Each function here leaves all as the general one would, or changes nothing and gives None.

use core::sync::atomic::Ordering::Relaxed;

use super::change::{Cause, Change, Extent};
use super::instance::{Instance, advance};
use super::outcome::{Event, Outcome, Taken};
use super::place::Place;
use super::reading::Value;
use super::steps::{Call, Step};
use super::{Access, Action, Method, Site, marks, traits};
use crate::context::Context;
use crate::count;
use crate::layout::outcome;
use crate::name::{Exclusion, TypeName};
use crate::table::{Key, mix};
use crate::thread::{self, Recorder};

/// What a lone step's write came to when it was first made.
#[derive(Clone, Copy)]
pub struct Move {
    taken: Taken,
    context: Context,
}

/// A place that a lone step has written. Nothing about it can change until the step ends or takes the general way.
#[derive(Clone, Copy)]
pub struct Written {
    of: TypeName,
    place: &'static Place,
    /// The step's.
    state: Value,
}

impl Written {
    /// The one that this thread's step has, if it is this value.
    #[inline(always)]
    fn at(value: *const (), of: TypeName) -> Option<Self> {
        let local = thread::local();
        let written = local.written.get()?;
        (local.written_at.get() == value.addr() && written.of as usize == of as usize)
            .then_some(written)
    }

    /// Whether a value is the written place, and still holds the step's state.
    ///
    /// # Safety
    ///
    /// The pointer must be good for reading a value of this type.
    #[inline(always)]
    pub unsafe fn is_unchanged(value: *const (), of: TypeName) -> bool {
        // SAFETY: the caller's promise.
        Self::at(value, of).is_some_and(|it| unsafe { it.place.read_byte(value) } == Some(it.state))
    }
}

/// Whether the state at a place can be read with no walk and no turn, once its byte is known.
#[inline(always)]
fn is_direct(place: &Place, instance: &Instance) -> bool {
    place.exclusion() == Exclusion::Borrow && place.is_up_to_date(instance, None)
}

/// The place of this type at an address, if only one machine has one.
#[inline(always)]
fn only_place(address: usize, of: TypeName) -> Option<&'static Place> {
    let mut found = None;
    for place in Place::all_at(address) {
        if place.holds(of) && found.replace(place).is_some() {
            return None;
        }
    }
    found
}

impl Recorder {
    /// See [`Recorder::enter`].
    #[inline(always)]
    pub(super) fn enter_alone(
        &mut self,
        method: &'static Method,
        address: *const (),
        of: TypeName,
    ) -> Option<u32> {
        let is_plain = matches!(method.access, Access::Exclusive | Access::Shared)
            && !method.is(traits::LOOSE | traits::MOVES | traits::CONSTANT)
            && method.noting.is_none();
        if !is_plain || !self.steps.is_idle() || self.steps.keeps_more() {
            return None;
        }
        let (place, instance) = Place::find(method.machine.key, address.addr(), of)?;
        // SAFETY: the place is of the borrowed value's type.
        let state = unsafe { place.read_byte(address) }?;
        let is_as_left = is_direct(place, instance)
            && !state.is_transient()
            && instance.rests_in(state)
            && instance.test() == self.test
            && !instance.is_held()
            && !instance.is_shared.load(Relaxed)
            && instance.waiting_event.load(Relaxed) == 0;
        if !is_as_left {
            return None;
        }
        let is_shared = method.access == Access::Shared;
        instance.change_holds(1, is_shared);
        if !is_shared {
            instance.lent_at.store(0, Relaxed);
            instance.may_have_moved.store(false, Relaxed);
        }
        count::forget_marks();
        let outside = self.contexts.outside;
        let context = (self.contexts).enter(outside, state.machine(), Some(state.name()), 0);
        self.steps.calls.push_with(|| Call::of(method, 0));
        let event = Event::Called(method.name);
        let make = || Step::starting(&method.machine, instance, Some(state), event, context);
        let step = self.steps.open.push_with(make);
        (step.method, step.address) = (Some(method), address.addr());
        (step.is_shared, step.is_part) = (is_shared, false);
        thread::local().inner_call.set(step.word());
        self.count_in(context, None);
        Some(0)
    }

    /// See [`Recorder::leave`]. The step has made no transition.
    #[inline(always)]
    pub(super) fn leave_alone(&mut self, depth: u32) -> Option<()> {
        let ([call], [step], 0) = (&*self.steps.calls, &*self.steps.open, depth) else {
            return None;
        };
        let (instance, from) = (step.instance, step.state?);
        let is_plain = call.kept.is_none()
            && call.steps == 0
            && step.is_lone()
            && step.notes.is_empty()
            && !step.is_part
            && !step.owns_instance()
            && !self.steps.keeps_journal
            && instance.current() == Some(from);
        if !is_plain {
            return None;
        }
        match step.last {
            Some(last) => {
                self.steps.outcomes.give_marked(last);
                if step.transitions == 1 {
                    last.record.count(outcome::ALONE, false);
                }
            }
            None if step.has_moved() => return None,
            None => {
                count::forget_marks();
                let stay = Outcome::stay(from, step.last_event, false);
                let stay = match step.rewrote {
                    Some(rewrote) => rewrote,
                    None => self.steps.outcomes.find(self.test, stay, instance),
                };
                stay.record.count(outcome::COUNT, false);
            }
        }
        instance.change_holds(-1, step.is_shared);
        self.steps.calls.truncate(0);
        self.steps.open.truncate(0);
        thread::local().inner_call.set(0);
        thread::local().written_at.set(0);
        self.count_in(self.contexts.outside, None);
        Some(())
    }

    /// See [`Recorder::see`].
    #[inline(always)]
    pub(super) fn see_alone(
        &mut self,
        action: Action,
        site: &'static Site,
        value: *const (),
        of: TypeName,
    ) -> Option<()> {
        if site.is(marks::SET_UP | marks::ANNOUNCED) {
            return None;
        }
        let written = match Written::at(value, of) {
            Some(written) => written,
            None => self.find_written(value, of)?,
        };
        // SAFETY: the place is of the written value's type.
        let to = unsafe { written.place.read_byte(value) }.filter(|it| !it.is_transient())?;
        match action {
            Action::Writing if to == written.state => {}
            Action::Written if to == written.state => self.write(site, written.place, to),
            Action::Written => self.move_alone(site, written, to),
            _ => return None,
        }
        Some(())
    }

    #[inline(never)]
    fn find_written(&self, address: *const (), of: TypeName) -> Option<Written> {
        let ([_], [step]) = (&*self.steps.calls, &*self.steps.open) else {
            return None;
        };
        let (instance, state) = (step.instance, step.state?);
        let place = only_place(address.addr(), of)?;
        let is_plain = step.is_lone()
            && step.carried.is_none()
            && !self.steps.keeps_more()
            && core::ptr::eq(place.instance()?, instance)
            && is_direct(place, instance)
            && instance.rests_in(state);
        let written = is_plain.then_some(Written { of, place, state })?;
        thread::local().written.set(Some(written));
        thread::local().written_at.set(address.addr());
        Some(written)
    }

    /// Takes a transition as it was taken before, if it was.
    #[inline(always)]
    fn move_alone(&mut self, site: &'static Site, written: Written, state: Value) {
        thread::local()
            .written
            .set(Some(Written { state, ..written }));
        let step = &mut self.steps.open[0];
        let (instance, key) = (step.instance, key_of_move(step, site, state));
        let Some(Move { taken, context }) = self.steps.moves.get(key) else {
            self.write(site, written.place, state);
            let Step { last, context, .. } = self.steps.open[0];
            last.inspect(|&taken| _ = self.steps.moves.insert(key, Move { taken, context }));
            return;
        };
        instance.push(state.name());
        instance.set_current(Some(state));
        advance(&instance.transitions);
        taken.record.count(outcome::COUNT, false);
        self.steps.outcomes.give_marked(taken);
        (step.last, step.transitions) = (Some(taken), step.transitions.saturating_add(1));
        (step.state, step.context) = (Some(state), context);
        self.count_in(context, Some(taken));
    }

    /// The general way, from where the new state has been read.
    #[inline(never)]
    fn write(&mut self, site: &Site, place: &Place, value: Value) {
        (self.steps.outcomes).note_write(self.test, place.machine, site.at);
        let change = Change {
            value,
            cause: Cause::Write,
            at: site.at,
            function: site.function,
            extent: Extent::of(place, site),
        };
        self.change(place.machine, self.steps.open[0].instance, change);
    }
}

/// Stands for all that tells one record of a transition from another. The step's context has the state that it leaves.
#[inline(always)]
fn key_of_move(step: &Step, site: &Site, to: Value) -> Key {
    let before = step.instance.state(1).map_or(0, |it| u64::from(it) + 1);
    let place = core::ptr::from_ref(site).addr() as u64;
    let first = step.event.word() ^ before << 44;
    let inner = thread::local().inner_calls.digest(step.word());
    let way = mix(first, place ^ inner);
    (step.context.0.address(), way ^ to.pack())
}
