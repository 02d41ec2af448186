//! Entering and leaving a call or a step, and the context that the open steps give a thread's lines.

use core::sync::atomic::Ordering::Relaxed;

use super::instance::{Instance, advance};
use super::outcome::{Event, Outcome, Taken};
use super::place::Place;
use super::reading::{Start, lose};
use super::steps::{Call, Step, Steps};
use super::watch::Watch;
use super::{Access, Machine, Method, journal, traits};
use crate::context::Context;
use crate::count;
use crate::layout::{Loss, context, outcome};
use crate::store::NameId;
use crate::thread::{self, Recorder};

impl Recorder {
    /// Begins a call, and gives its depth. `task` is an address that stands for an async call, or 0.
    #[inline(always)]
    pub(super) fn enter(&mut self, method: &'static Method, watch: &Watch, task: usize) -> u32 {
        let marker = 0_u8;
        let stack = (&raw const marker).addr();
        while self.steps.has_unwound_call(method, stack) {
            self.leave(self.steps.calls.len() - 1);
        }
        let depth = self.steps.calls.len() as u32;
        let outer = self
            .steps
            .innermost(method.machine.key)
            .filter(|&index| self.steps.open[index].is_own());
        let joined = outer.filter(|&index| self.is_part_of(index, method, watch));
        self.steps.calls.push(Call {
            joined: joined.map(|index| (index, self.steps.open[index].event)),
            stack,
            ..Call::of(method, self.steps.open.len())
        });
        if joined.is_none() {
            self.open(method, watch, task, outer);
        }
        if self.steps.keeps_journal {
            self.log_entry();
        }
        depth
    }

    #[inline(always)]
    pub(super) fn enter_frame(&mut self, function: &'static str) -> u32 {
        let steps = self.steps.open.len();
        self.steps.calls.push(Call {
            method: None,
            function,
            steps,
            joined: None,
            kept: None,
            stack: 0,
        });
        self.steps.calls.len() as u32 - 1
    }

    pub(super) fn keep(&mut self, depth: usize, watch: Watch) {
        if let Some(call) = self.steps.calls.get_mut(depth) {
            call.kept = Some(watch);
        }
    }

    /// The step of the innermost call that is a machine's, among the first so many.
    fn caller(&self, calls: usize) -> Option<usize> {
        self.steps.calls[..calls].iter().rev().find_map(Call::step)
    }

    /// Logs the latest call, unless its instance made it itself.
    #[cold]
    fn log_entry(&self) {
        let Steps { calls, open, .. } = &self.steps;
        let caller = self.caller(calls.len() - 1);
        let Some(call) = calls.last() else { return };
        let step = call.step().filter(|&step| Some(step) != caller);
        if let (Some(method), Some(step)) = (call.method, step) {
            journal::enter(
                self.test,
                method,
                &open[step],
                caller.map(|step| &open[step]),
            );
        }
    }

    /// Whether a call is on the instance of a step. If so, its places become that instance's.
    #[inline(always)]
    fn is_part_of(&mut self, index: usize, method: &'static Method, watch: &Watch) -> bool {
        let step = &self.steps.open[index];
        match method.access {
            Access::Local => false,
            _ if method.is(traits::LOOSE) => false,
            Access::Exclusive | Access::Shared if step.address == watch.address.addr() => {
                // What a step has given away may have been replaced.
                !step.is(traits::MOVES) || self.adopt(index, watch, None)
            }
            _ => step.is(traits::MOVES) && self.adopt(index, watch, None),
        }
    }

    /// Takes an instance for the one that a step has moved, if it is in the same state.
    #[inline(never)]
    pub(super) fn adopt(&mut self, index: usize, watch: &Watch, part: Option<u8>) -> bool {
        let step = &self.steps.open[index];
        let (machine, instance) = (step.machine, step.instance);
        let start = Start {
            place: None,
            home: instance.home,
            part,
            is_at_place: false,
            is_settled: false,
        };
        let reading = self.steps.reader.state(machine, watch, start, false);
        let is_same = core::ptr::eq(reading.instance, instance)
            && reading
                .value
                .is_none_or(|it| it.is_transient() || Some(it) == instance.solid());
        drop(reading);
        if is_same {
            self.steps.reader.state(
                machine,
                watch,
                Start {
                    is_settled: true,
                    ..start
                },
                false,
            );
            let step = &mut self.steps.open[index];
            if step.address != watch.address.addr() {
                step.guessed_in = step.guessed_in.or(step.state.map(|it| it.name()));
            }
        }
        is_same
    }

    #[inline(always)]
    fn open(&mut self, method: &'static Method, watch: &Watch, task: usize, outer: Option<usize>) {
        let machine = &method.machine;
        let is_borrowed = matches!(method.access, Access::Exclusive | Access::Shared);
        let place =
            Place::find(machine.key, watch.address.addr(), watch.of).filter(|_| is_borrowed);
        let home = match place {
            Some((_, instance)) if instance.is_held() => instance.home,
            _ if is_borrowed => 0,
            // Instances without an address are told apart only by their task, or by how deep their steps are nested.
            _ if task != 0 => task,
            _ => core::ptr::from_ref(thread::local()).addr() + self.steps.open.len(),
        };
        let start = Start {
            place,
            home,
            part: None,
            is_at_place: false,
            is_settled: true,
        };
        let reading = self.steps.reader.state(machine, watch, start, false);
        let instance = reading.instance;
        instance.pass_to(self.test);
        let restarts = !reading.is_refused && self.take_as_given(machine, instance, reading.value);
        if self.steps.keeps_detours && !instance.is_held() {
            let is_new = reading.value.is_some_and(|it| self.steps.births.take(it));
            if is_new && !restarts {
                instance.doubt_past();
            }
        }
        let is_shared = method.access == Access::Shared || instance.is_shared.load(Relaxed);
        instance.change_holds(1, is_shared);
        drop(reading);

        if !is_shared {
            // No earlier loan can have lasted.
            instance.lent_at.store(0, Relaxed);
            instance.may_have_moved.store(
                method.is(traits::MOVES) || (!is_borrowed && method.is(traits::WHOLE)),
                Relaxed,
            );
        }
        let outer_event = self.outer_event(method, instance, outer);
        let event = outer_event.unwrap_or(Event::Called(method.name));
        let state = instance.solid();
        let visit = state.map_or(0, |it| self.steps.visit(instance, it.name(), restarts));
        if state.is_none() && method.access != Access::Local && instance.current().is_none() {
            lose(Loss::Unreadable, method.at);
        }
        self.settle(None);
        let is_asked = self.steps.is_asked(machine.key);
        let (context, keeps_journal) = (self.contexts.current, self.steps.keeps_journal);
        let step = (self.steps.open).push_with(|| Step::new(machine, instance, event, context));
        (step.method, step.address, step.visit) = (Some(method), watch.address.addr(), visit);
        (step.is_shared, step.is_async) = (is_shared, task != 0);
        step.is_part = method.is(traits::LOOSE) || outer_event.is_some() || is_asked;
        if let Some(noting) = method
            .noting
            .filter(|_| method.access != Access::Local && !step.is_part)
        {
            step.note_start(noting, watch, keeps_journal);
        }
        self.switch(self.steps.open.len() - 1);
    }

    /// The event of the step that a call only does a part of, though it cannot join it.
    #[inline(always)]
    fn outer_event(
        &self,
        method: &Method,
        instance: &Instance,
        outer: Option<usize>,
    ) -> Option<Event> {
        if let Some(event) = instance.waiting_event.load(Relaxed).checked_sub(1) {
            return Some(Event::Read(NameId(event)));
        }
        // As in `*self = self.next()`, where a copy of the state works out the next.
        let is_copy = method.access == Access::Moved && method.is(traits::WHOLE | traits::LOOSE);
        let outer = &self.steps.open[outer.filter(|_| is_copy)?];
        let state = instance.solid()?.name();
        let goes_on = outer.state.is_some_and(|it| it.name() == state)
            || outer.carried.is_some_and(|it| it.last == state);
        goes_on.then_some(outer.event)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, step: Step) {
        self.settle(None);
        self.steps.open.push(step);
        self.switch(self.steps.open.len() - 1);
    }

    /// Gives the rest of the innermost function to an instance's state, if that function is no machine's.
    pub(super) fn open_loose(
        &mut self,
        machine: &'static Machine,
        instance: &'static Instance,
    ) -> Option<usize> {
        let call = *self
            .steps
            .calls
            .last()
            .filter(|call| call.method.is_none())?;
        if self.steps.open.len() > call.steps && self.steps.open.last()?.machine.key == machine.key
        {
            self.close(None);
        }
        self.push(Step::new(
            machine,
            instance,
            Event::Called(call.function),
            self.contexts.current,
        ));
        thread::local().inner_call.set(0);
        Some(self.steps.open.len() - 1)
    }

    /// Hands what has run to each machine's innermost step. One of them may pass it to a transition.
    #[inline(always)]
    pub(super) fn settle(&mut self, ending: Option<(usize, Option<Taken>)>) {
        let Steps { open, outcomes, .. } = &mut self.steps;
        match (open.len(), ending) {
            (0, _) | (1, Some((_, None))) => count::forget_marks(),
            (1, Some((_, Some(taken)))) => outcomes.give_marked(taken),
            _ => count::drain(|counters| {
                for index in 0..open.len() {
                    if open[index + 1..]
                        .iter()
                        .all(|inner| inner.machine.key != open[index].machine.key)
                    {
                        open[index].hold(counters);
                    }
                }
            }),
        }
        if let Some((index, taken)) = ending {
            while let Some(counters) = open[index].pending.pop() {
                taken.inspect(|&taken| outcomes.give(taken, counters));
            }
        }
    }

    /// Works out the contexts of the steps from `first` on, and makes the last one current.
    #[inline(always)]
    pub(super) fn switch(&mut self, first: usize) {
        let open = &mut self.steps.open;
        let mut current = first
            .checked_sub(1)
            .map_or(self.contexts.outside, |below| open[below].context);
        for step in open.iter_mut().skip(first) {
            current = match step.state {
                Some(state) => {
                    self.contexts
                        .enter(current, state.machine(), Some(state.name()), step.visit)
                }
                None if current == self.contexts.outside || step.is(traits::QUERY) => current,
                // A step whose state is not known gives its lines to no state of its machine.
                None => self.contexts.enter(
                    current,
                    self.steps.reader.joined(None, step.machine.name),
                    None,
                    0,
                ),
            };
            step.context = current;
        }
        let last = open.last().and_then(|step| step.last);
        self.count_in(current, last);
    }

    /// Makes a context current. Should the process end in it, what has run belongs to the `last` transition.
    #[inline(always)]
    pub(super) fn count_in(&mut self, current: Context, last: Option<Taken>) {
        self.contexts.current.0.set(context::OPEN_TRANSITION, 0);
        let position = last.map_or(0, |last| last.position);
        current.0.set(context::OPEN_TRANSITION, position);
        crate::blocks::switch(&mut self.counters, self.contexts.current, current);
        self.contexts.current = current;
        count::make_current(current);
    }

    /// Ends the calls at this depth and deeper.
    #[inline(always)]
    pub(super) fn leave(&mut self, depth: usize) {
        while self.steps.calls.len() > depth {
            let Some(call) = self.steps.calls.pop() else {
                return;
            };
            let index = call.step().filter(|&index| index < self.steps.open.len());
            if let (Some(index), Some(method)) = (index, call.method) {
                if let Some(watch) = &call.kept {
                    self.sample_at_exit(index, method, watch);
                }
                if self.steps.keeps_journal && self.caller(self.steps.calls.len()) != Some(index) {
                    journal::leave(method, &self.steps.open[index]);
                }
                if let Some((_, event)) = call.joined {
                    self.steps.open[index].event = event;
                }
            }
            while self.steps.open.len() > call.steps {
                self.close(call.kept.as_ref());
            }
        }
    }

    /// Ends the innermost step.
    #[inline(always)]
    fn close(&mut self, kept: Option<&Watch>) {
        let index = self.steps.open.len() - 1;
        self.settle(Some((index, self.steps.open[index].last)));
        let step = &mut self.steps.open[index];
        let (instance, mut outcome) = (step.instance, step.last);
        let has_moved = step.has_moved();
        let is_in_no_state =
            !step.is_shared && instance.current().is_some_and(|it| it.is_transient());
        match (step.last, step.state) {
            (Some(last), _) if step.transitions == 1 && step.method.is_some() => {
                last.record.count(outcome::ALONE, step.is_async)
            }
            (None, Some(from)) if !step.is_part && !has_moved && !is_in_no_state => {
                let stay = Outcome::stay(from, step.last_event, step.is_async);
                let stay = step
                    .rewrote
                    .unwrap_or_else(|| self.steps.outcomes.find(self.test, stay, instance));
                stay.record.count(outcome::COUNT, step.is_async);
                outcome = Some(stay);
            }
            _ => {}
        }
        if let Some(outcome) = outcome.filter(|_| !step.notes.is_empty()) {
            self.steps
                .samples
                .add(step, outcome.record, kept, self.steps.keeps_journal);
        }
        if let Some(method) = step.method {
            if is_in_no_state {
                lose(Loss::LeftTransient, method.at);
            }
            instance.change_holds(-1, step.is_shared);
        }
        if step.owns_instance() {
            advance(&instance.tenure);
        }
        self.steps.open.truncate(index);
        self.switch(index);
    }
}
