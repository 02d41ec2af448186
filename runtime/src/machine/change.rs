//! What a state that has been read means for its instance: nothing new, set-up, a stay or a transition.

use core::sync::atomic::Ordering::Relaxed;

use super::instance::{Instance, advance};
use super::outcome::{Event, Outcome, Write};
use super::place::Place;
use super::reading::Value;
use super::{Machine, Site, journal, marks};
use crate::layout::outcome;
use crate::store::NameId;
use crate::thread::{self, Recorder};

/// Each distinct chain of calls has a record, so recursion must not make chains without end.
const MOST_INNER_CALLS: usize = 4;

/// How a state may have come to be what was read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The write that was just made.
    Write,
    /// The same, if it differs.
    Attempt,
    /// A write that no probe saw, if it differs.
    Unseen,
}

/// One look at a state after it may have changed.
#[derive(Clone, Copy)]
pub struct Change {
    pub value: Value,
    pub cause: Cause,
    /// Its `path:line`.
    pub at: &'static str,
    /// The function that holds it.
    pub function: &'static str,
    pub extent: Extent,
}

/// How much of an instance was written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Part,
    Whole,
    /// All of it, from a variable that steps may have borrowed.
    Draft,
}

impl Extent {
    #[inline(always)]
    pub fn of(place: &Place, site: &Site) -> Self {
        if !place.is_root || site.is(marks::PARTIAL) {
            Self::Part
        } else if site.is(marks::DRAFT) {
            Self::Draft
        } else {
            Self::Whole
        }
    }
}

/// What a value has gone through in steps of its own, while another instance's step was open.
#[derive(Clone, Copy)]
pub struct Carried {
    pub first: NameId,
    pub last: NameId,
    /// The least write that may store it. One that was only borrowed is mostly a peer or a child.
    pub stored_by: Extent,
}

/// What a thread last saw of a machine's transient states. It follows an instance that moves while it is in one.
#[derive(Clone, Copy)]
pub enum Placeholder {
    /// Nothing that still matters.
    Gone,
    /// An instance was made with one.
    Born,
    /// An instance left this state for one.
    Left(NameId),
}

impl Recorder {
    /// Takes a state as given, since set-up has brought it about or the instance is new. Says if the trace restarts.
    #[inline(always)]
    pub(super) fn take_as_given(
        &mut self,
        machine: &Machine,
        instance: &'static Instance,
        value: Option<Value>,
    ) -> bool {
        let restarts = match value {
            Some(value) if !value.is_transient() => instance.continue_from(value.name()),
            _ => self.take_placeholder(machine, instance, value),
        };
        if instance.current() != value {
            instance.set_current(value);
        }
        self.catch_up(instance);
        restarts
    }

    #[cold]
    fn take_placeholder(
        &mut self,
        machine: &Machine,
        instance: &Instance,
        value: Option<Value>,
    ) -> bool {
        let key = (machine.key, 0);
        let latest = value.and(self.steps.placeholders.get(key));
        match latest {
            Some(Placeholder::Born) if !instance.is_held() => {
                _ = self.steps.placeholders.insert(key, Placeholder::Gone)
            }
            _ if value.is_some() && instance.current() == value => return false,
            Some(Placeholder::Left(state)) if machine.sees_births => {
                return instance.continue_from(state);
            }
            _ => {}
        }
        instance.forget();
        true
    }

    /// Lets this thread's steps of an instance go on in the state that it was last seen in.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, instance: &'static Instance) {
        let Some(index) = self.steps.of(instance) else {
            return;
        };
        if let Some(state) = instance
            .solid()
            .filter(|&it| self.steps.open[index].state != Some(it))
        {
            self.settle(None);
            self.follow(instance, state, false);
        }
    }

    pub(super) fn catch_up_all(&mut self) {
        for index in 0..self.steps.open.len() {
            self.catch_up(self.steps.open[index].instance);
        }
    }

    #[inline(always)]
    fn follow(&mut self, instance: &Instance, state: Value, arrives: bool) {
        let visit = self.steps.visit(instance, state.name(), arrives);
        let mut first = None;
        // The instance may have been entered again by way of another one.
        for (index, step) in self.steps.open.iter_mut().enumerate() {
            if core::ptr::eq(step.instance, instance) {
                (step.state, step.visit) = (Some(state), visit);
                first = first.or(Some(index));
            }
        }
        if let Some(first) = first {
            self.switch(first);
        }
    }

    /// Records what a look has found.
    #[inline(always)]
    pub(super) fn change(
        &mut self,
        machine: &'static Machine,
        instance: &'static Instance,
        change: Change,
    ) {
        let (before, to) = (instance.current(), change.value);
        let from = instance.solid();
        if to.is_transient() {
            if let Some(from) = before.filter(|it| !it.is_transient()) {
                instance.continue_from(from.name());
                self.steps
                    .placeholders
                    .insert((machine.key, 0), Placeholder::Left(from.name()));
            }
            return instance.set_current(Some(to));
        }
        if before.is_some_and(|it| it.is_transient()) {
            self.steps
                .placeholders
                .insert((machine.key, 0), Placeholder::Gone);
        }
        match from {
            Some(from) if from != to => self.transition(machine, instance, from, change),
            Some(_) if change.cause == Cause::Write => {
                self.take_as_given(machine, instance, Some(to));
                self.rewrite(instance, change);
            }
            Some(_) => _ = self.take_as_given(machine, instance, Some(to)),
            None => self.regain(machine, instance, change),
        }
    }

    /// A state can be read again. A step may have taken away what holds it, changed that, and put it back.
    #[cold]
    fn regain(&mut self, machine: &'static Machine, instance: &'static Instance, change: Change) {
        let step = self.steps.of(instance).filter(|_| instance.is_held());
        let from = step.and_then(|index| self.steps.open[index].state);
        let cause = Cause::Unseen;
        match from.filter(|&it| it != change.value) {
            Some(from) => self.transition(machine, instance, from, Change { cause, ..change }),
            None => _ = self.take_as_given(machine, instance, Some(change.value)),
        }
    }

    /// A stay that writes is recorded with its place and its stack.
    #[inline(always)]
    fn rewrite(&mut self, instance: &Instance, Change { value, at, .. }: Change) {
        let Some(index) = self.steps.of(instance) else {
            return;
        };
        let step = &mut self.steps.open[index];
        if step.transitions == 0 && step.rewrote.is_none() && !step.is_part {
            let write = Some(Write {
                at,
                sampled: false,
                detour: None,
            });
            let stay = Outcome {
                from: value,
                event: step.event,
                to: value.name(),
                write,
                is_async: step.is_async,
            };
            step.rewrote = Some(self.steps.outcomes.find(self.test, stay, instance));
        }
    }

    #[inline(always)]
    fn transition(
        &mut self,
        machine: &'static Machine,
        instance: &'static Instance,
        from: Value,
        change: Change,
    ) {
        let to = change.value;
        let index = self
            .steps
            .of(instance)
            .or_else(|| self.open_loose(machine, instance));
        instance.continue_from(from.name());
        instance.push(to.name());
        instance.set_current(Some(to));
        advance(&instance.transitions);
        self.steps
            .tell_caller(machine, instance, from.name(), to.name());
        let step = index.map(|index| &mut self.steps.open[index]);
        let is_async = step.as_ref().is_some_and(|it| it.is_async);
        let is_stored = |it: Carried| {
            change.extent >= it.stored_by && (it.first, it.last) == (from.name(), to.name())
        };
        let event = match step {
            // The steps of a value that is now stored have made this change already.
            Some(step) if step.carried.is_some_and(is_stored) => {
                (step.carried, step.is_part) = (None, true);
                self.settle(None);
                return self.follow(instance, to, true);
            }
            Some(step) if step.method.is_some() => step.event,
            _ => self.event_outside(instance, change.function),
        };
        let write = Some(Write {
            at: change.at,
            sampled: change.cause == Cause::Unseen,
            detour: self.steps.keeps_detours.then(|| instance.detour()),
        });
        // A spec may name one of these as the event, where it does not name the step's own method.
        let inside = index.filter(|_| matches!(event, Event::Called(_)));
        let word = inside.map_or(0, |index| self.steps.open[index].word());
        let recorded = self.steps.calls.iter().rev().take(MOST_INNER_CALLS);
        let joined = recorded.filter(|call| call.joined.is_some_and(|it| Some(it.0) == inside));
        let plain = thread::local().inner_calls.of(word).take(MOST_INNER_CALLS);
        let taken = self.steps.outcomes.find_within(
            self.test,
            Outcome {
                from,
                event,
                to: to.name(),
                write,
                is_async,
            },
            instance,
            plain.chain(joined.map(|call| call.function)),
        );
        taken.record.count(outcome::COUNT, is_async);
        let Some(index) = index else { return };
        if self.steps.keeps_journal {
            journal::transition(&self.steps.open[index], to.name());
        }
        self.settle(Some((index, Some(taken))));
        let step = &mut self.steps.open[index];
        (step.last, step.transitions) = (Some(taken), step.transitions.saturating_add(1));
        self.follow(instance, to, true);
    }

    #[inline(never)]
    fn event_outside(&self, instance: &Instance, function: &'static str) -> Event {
        match (
            instance.waiting_event.load(Relaxed).checked_sub(1),
            function,
        ) {
            (Some(event), _) => Event::Read(NameId(event)),
            (None, "") => Event::Called(
                self.steps
                    .calls
                    .last()
                    .map_or("macro", |call| call.function),
            ),
            (None, function) => Event::Called(function),
        }
    }
}
