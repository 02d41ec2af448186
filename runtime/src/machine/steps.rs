//! The calls and steps that are open on one thread, and the context that they give its lines.

use core::sync::atomic::Ordering::Relaxed;

use super::births::Births;
use super::change::Placeholder;
use super::change::{Carried, Extent};
use super::instance::{Instance, advance};
use super::lone::Move;
use super::outcome::{Event, Outcome, Outcomes, Taken};
use super::place::Place;
use super::reading::{Reader, Start, Value, lose};
use super::values::{Notes, Samples};
use super::watch::Watch;
use super::{Access, Machine, Method, journal, traits};
use crate::context::Context;
use crate::count::{self, Marked};
use crate::layout::{Loss, context, outcome};
use crate::store::NameId;
use crate::sys;
use crate::table::{List, Map};
use crate::thread::{self, Recorder};

/// A call into a machine from outside it, or the rest of another function that has used a state.
pub struct Step {
    pub machine: &'static Machine,
    /// None in another function.
    pub method: Option<&'static Method>,
    /// Where the instance was when the step began, or 0.
    pub(super) address: usize,
    pub instance: &'static Instance,
    /// Whether other threads may have steps of the instance too.
    pub is_shared: bool,
    /// Whether it may end on another thread.
    pub is_async: bool,
    /// Whether it only does a part of another step's work, and so makes no stay.
    pub is_part: bool,
    /// Never a transient one. None until the state has been read.
    pub state: Option<Value>,
    pub visit: u32,
    pub event: Event,
    /// The event of its stay, which outlasts the inner call that read it.
    pub last_event: Event,
    pub transitions: u32,
    /// The instance's count of transitions when it began.
    earlier_transitions: u32,
    pub last: Option<Taken>,
    pub rewrote: Option<Taken>,
    pub carried: Option<Carried>,
    /// The state in which an instance at another address was first taken for this one.
    pub guessed_in: Option<NameId>,
    pub(super) context: Context,
    /// What ran since its last transition, while other steps came and went.
    pending: List<Marked>,
    /// One item if its machine notes values, and else none.
    pub notes: List<Notes>,
}

/// A call of a function that has a probe at its head.
#[derive(Clone, Copy)]
pub(super) struct Call {
    /// None if it is no machine's.
    pub method: Option<&'static Method>,
    pub function: &'static str,
    /// How many steps were open before it.
    pub steps: usize,
    /// The position of the step that it is a part of, with the event that the step had before.
    pub joined: Option<(usize, Event)>,
    /// Reads the state as it ends.
    pub kept: Option<Watch>,
    /// An address in the stack, to tell when a `const fn` has been unwound.
    pub stack: usize,
}

impl Call {
    /// One that opens a step after so many.
    #[inline(always)]
    pub fn of(method: &'static Method, steps: usize) -> Self {
        Self {
            method: Some(method),
            function: method.name,
            steps,
            joined: None,
            kept: None,
            stack: 0,
        }
    }

    /// The position of its step.
    pub fn step(&self) -> Option<usize> {
        self.method
            .map(|_| self.joined.map_or(self.steps, |(step, _)| step))
    }
}

/// One thread's open steps, outermost first.
#[derive(Default)]
pub struct Steps {
    pub(super) open: List<Step>,
    pub(super) calls: List<Call>,
    pub(super) reader: Reader,
    pub(super) outcomes: Outcomes,
    /// By the machine's key.
    pub(super) placeholders: Map<Placeholder>,
    pub(super) moves: Map<Move>,
    pub(super) births: Births,
    samples: Samples,
    /// How many visits to a state are kept apart.
    visits_kept: u32,
    /// The trace's generation and the count, for each instance and state.
    visits: Map<(u32, u32)>,
    pub(super) keeps_journal: bool,
    pub(super) keeps_detours: bool,
}

impl Steps {
    pub fn new() -> Self {
        let visits_kept = sys::variable(c"STATECOV_VISITS")
            .and_then(|text| text.parse().ok())
            .unwrap_or(0_u16);
        Self {
            visits_kept: visits_kept.into(),
            keeps_journal: journal::is_wanted(),
            keeps_detours: sys::variable(c"STATECOV_DETOURS").is_some(),
            ..Self::default()
        }
    }

    pub fn is_idle(&self) -> bool {
        self.calls.is_empty()
    }

    /// Whether a step leaves more than its counts: a journal, its visit to a state, or its detour.
    #[inline(always)]
    pub(super) fn keeps_more(&self) -> bool {
        self.keeps_journal || self.visits_kept > 0 || self.keeps_detours
    }

    /// The key and address of a call that would change nothing by joining the innermost step, or 0.
    #[inline(always)]
    pub(super) fn inner_call(&self) -> u64 {
        let step = self
            .open
            .last()
            .filter(|step| step.is_own() && step.notes.is_empty());
        step.map_or(0, Step::word)
    }

    /// Whether the last call is of a `const fn` that a panic has left, now that a method begins at this place in the stack.
    #[inline(always)]
    fn has_unwound_call(&self, method: &Method, stack: usize) -> bool {
        let calls = self
            .calls
            .iter()
            .rev()
            .take_while(|call| call.stack <= stack);
        let mut constants =
            calls.map_while(|call| call.method.filter(|it| it.is(traits::CONSTANT)));
        // A function of several machines begins one call for each.
        constants.any(|it| {
            it.at != method.at || it.name != method.name || it.machine.key == method.machine.key
        })
    }

    /// The innermost step of a machine.
    #[inline(always)]
    pub(super) fn innermost(&self, key: u64) -> Option<usize> {
        self.open.iter().rposition(|step| step.machine.key == key)
    }

    /// The innermost step of an instance.
    #[inline(always)]
    pub(super) fn of(&self, instance: &Instance) -> Option<usize> {
        self.open
            .iter()
            .rposition(|step| core::ptr::eq(step.instance, instance))
    }

    /// Tells the step around another instance's transition of it, since that step may store the instance as its own.
    #[inline(always)]
    pub(super) fn tell_caller(
        &mut self,
        machine: &Machine,
        instance: &Instance,
        from: NameId,
        to: NameId,
    ) {
        let own = self.of(instance).unwrap_or(self.open.len());
        let is_caller = |it: &&mut Step| {
            it.machine.key == machine.key && !it.is(traits::LOOSE) && it.method.is_some()
        };
        let stored_by = match self.open.get(own).is_some_and(Step::owns_instance) {
            true => Extent::Whole,
            false => Extent::Draft,
        };
        if let Some(caller) = self.open[..own].iter_mut().rfind(is_caller) {
            let earlier = caller.carried.filter(|it| it.last == from);
            caller.carried = Some(Carried {
                first: earlier.map_or(from, |it| it.first),
                last: to,
                stored_by,
            });
        }
    }

    /// Whether a machine's steps only answer a question. See [`traits::QUERY`].
    #[inline(always)]
    pub(super) fn is_asked(&self, key: u64) -> bool {
        let mut open = self.open.iter();
        open.any(|it| it.is(traits::QUERY) && it.machine.key == key)
    }

    /// Whether the method that such a question calls is running.
    #[inline(always)]
    pub(super) fn is_answering(&self, key: u64) -> bool {
        let questions = self.calls.iter().enumerate();
        let mut questions = questions.filter_map(|(at, call)| {
            Some((
                at,
                call.method
                    .filter(|it| it.is(traits::QUERY) && it.machine.key == key)?,
            ))
        });
        questions.any(|(at, question)| {
            self.calls[at + 1..]
                .iter()
                .any(|it| it.function == question.name)
        })
    }

    /// Which visit to a state this is, or 0 if it is not kept apart.
    #[inline(always)]
    pub(super) fn visit(&mut self, instance: &Instance, state: NameId, arrives: bool) -> u32 {
        if self.visits_kept == 0 {
            return 0;
        }
        let (entry, generation) = instance.identity();
        let earlier = self
            .visits
            .get((entry, state.into()))
            .filter(|&(then, _)| then == generation);
        let count = earlier.map_or(1, |(_, count)| count.saturating_add(arrives.into()));
        self.visits
            .insert((entry, state.into()), (generation, count));
        if count <= self.visits_kept { count } else { 0 }
    }
}

impl Step {
    #[inline(always)]
    pub(super) fn new(
        machine: &'static Machine,
        instance: &'static Instance,
        event: Event,
        context: Context,
    ) -> Self {
        Self::starting(machine, instance, instance.solid(), event, context)
    }

    #[inline(always)]
    pub(super) fn starting(
        machine: &'static Machine,
        instance: &'static Instance,
        state: Option<Value>,
        event: Event,
        context: Context,
    ) -> Self {
        Self {
            machine,
            method: None,
            address: 0,
            instance,
            is_shared: false,
            is_async: false,
            is_part: true,
            state,
            visit: 0,
            event,
            last_event: event,
            transitions: 0,
            earlier_transitions: instance.transitions.load(Relaxed),
            last: None,
            rewrote: None,
            carried: None,
            guessed_in: None,
            context,
            pending: List::new(),
            notes: List::new(),
        }
    }

    /// Whether one of the machine's own functions opened it.
    #[inline(always)]
    pub(super) fn is_own(&self) -> bool {
        self.method.is_some_and(|it| !it.is(traits::LOOSE))
    }

    /// Whether it can take the [short ways](super::lone), if it is the only one.
    #[inline(always)]
    pub(super) fn is_lone(&self) -> bool {
        self.method.is_some() && !self.is_async && self.pending.is_empty()
    }

    /// Whether its instance has made a transition since it began. Nobody else can move one that it has to itself.
    #[inline(always)]
    pub(super) fn has_moved(&self) -> bool {
        !self.is_shared && self.instance.transitions.load(Relaxed) != self.earlier_transitions
    }

    /// Tells its instance's calls from others.
    #[inline(always)]
    pub(super) fn word(&self) -> u64 {
        self.machine.key ^ self.address as u64
    }

    #[inline(always)]
    pub(super) fn is(&self, traits: u8) -> bool {
        self.method.is_some_and(|it| it.is(traits))
    }

    /// Whether its instance has a home only for as long as the step lasts.
    #[inline(always)]
    pub(super) fn owns_instance(&self) -> bool {
        self.method
            .is_some_and(|it| matches!(it.access, Access::Moved | Access::Local))
            && !self.is_shared
    }

    /// Goes on with the instance that has taken the place of its own.
    pub(super) fn move_to(&mut self, instance: &'static Instance) {
        if self.method.is_some() {
            self.instance.change_holds(-1, self.is_shared);
            self.is_shared |= instance.is_shared.load(Relaxed);
            instance.change_holds(1, self.is_shared);
        }
        self.instance = instance;
    }

    fn hold(&mut self, counters: Marked) {
        // What ran lately is likely to run again, so it is kept at the end.
        let earlier = self
            .pending
            .iter()
            .rposition(|held| held.key == counters.key);
        let marks = earlier
            .and_then(|index| self.pending.remove(index))
            .map_or(0, |held| held.marks);
        self.pending.push(Marked {
            marks: marks | counters.marks,
            ..counters
        });
    }
}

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
