//! The calls and steps that are open on one thread.

use core::sync::atomic::Ordering::Relaxed;

use super::births::Births;
use super::change::{Carried, Extent, Placeholder};
use super::instance::Instance;
use super::lone::Move;
use super::outcome::{Event, Outcomes, Taken};
use super::reading::{Reader, Value};
use super::values::{Notes, Samples};
use super::watch::Watch;
use super::{Access, Machine, Method, journal, traits};
use crate::context::Context;
use crate::count::Marked;
use crate::store::NameId;
use crate::sys;
use crate::table::{List, Map};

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
    pub(super) pending: List<Marked>,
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
    pub(super) samples: Samples,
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
    pub(super) fn has_unwound_call(&self, method: &Method, stack: usize) -> bool {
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

    pub(super) fn hold(&mut self, counters: Marked) {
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
