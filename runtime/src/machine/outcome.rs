//! Records transitions and stays, once for each distinct one, and what each transition owns.

use super::Machine;
use super::instance::Instance;
use super::reading::Value;
use crate::count::{self, Marked};
use crate::layout::{Kind, outcome, owned};
use crate::store::{self, NameId, Record};
use crate::sys::KeepErrno;
use crate::table::{List, Map, mix};

pub const MOST_FRAMES: usize = 64;
/// Bounds a thread's data where a test wanders at random.
const MOST_DETOURS: u32 = 4096;

/// A step's event.
#[derive(Clone, Copy)]
pub enum Event {
    /// The name of a function.
    Called(&'static str),
    Read(NameId),
}

impl Event {
    #[inline(always)]
    pub fn word(self) -> u64 {
        match self {
            Self::Called(name) => ((name.as_ptr().addr() ^ name.len() << 20) as u64) << 1,
            Self::Read(name) => u64::from(name) << 1 | 1,
        }
    }
}

/// A write of the state.
#[derive(Clone, Copy)]
pub struct Write {
    /// Its `path:line`.
    pub at: &'static str,
    pub sampled: bool,
    /// See [`Instance::detour`]. Present if a diagram has history, which is judged for each one.
    pub detour: Option<u64>,
}

/// A transition, or a stay if the two states are the same.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub from: Value,
    pub event: Event,
    pub to: NameId,
    pub write: Option<Write>,
    /// Whether its step may end on another thread, which then counts in the same record.
    pub is_async: bool,
}

impl Outcome {
    /// One that has not written its state again.
    #[inline(always)]
    pub fn stay(state: Value, event: Event, is_async: bool) -> Self {
        Self {
            from: state,
            event,
            to: state.name(),
            write: None,
            is_async,
        }
    }
}

/// A transition's record.
#[derive(Clone, Copy)]
pub struct Taken {
    pub record: Record,
    pub position: u64,
}

/// The records of one thread.
#[derive(Default)]
pub struct Outcomes {
    records: Map<Taken>,
    owned: Map<Record>,
    writes: Map<()>,
    /// How many of the records are for one detour.
    detours: u32,
}

impl Outcomes {
    /// Finds or makes the record, without counting it. The instance's trace must end in the new state.
    #[inline(always)]
    pub fn find(&mut self, test: NameId, outcome: Outcome, instance: &Instance) -> Taken {
        self.find_within(test, outcome, instance, core::iter::empty())
    }

    /// The same for a write inside further methods of the machine.
    #[inline(always)]
    pub fn find_within(
        &mut self,
        test: NameId,
        mut outcome: Outcome,
        instance: &Instance,
        methods: impl Iterator<Item = &'static str> + Clone,
    ) -> Taken {
        // One trace is kept for each state that came before.
        let moves = outcome.from.name() != outcome.to;
        let before = instance
            .state(2)
            .filter(|_| moves)
            .map_or(0, |state| u64::from(state) + 1);
        let write = outcome.write.map_or(0, |write| {
            ((write.at.as_ptr().addr() ^ write.at.len() << 20) as u64) << 1
                | u64::from(write.sampled)
        });
        let write = methods
            .clone()
            .fold(write, |all, name| mix(all, Event::Called(name).word()));
        let ends = u64::from(outcome.from.name()) << 32 | u64::from(outcome.to);
        let key = (
            ends,
            mix(
                outcome.event.word() ^ before << 44 ^ u64::from(outcome.is_async) << 63,
                write ^ u64::from(outcome.from.machine()) << 48,
            ),
        );
        if let Some(detour) = outcome.write.and_then(|it| it.detour) {
            let key = (key.0, mix(key.1, detour));
            if let Some(taken) = self.records.get(key) {
                return taken;
            } else if self.detours < MOST_DETOURS {
                self.detours += 1;
                return (self.records).insert(key, add(test, outcome, instance, methods));
            }
            outcome.write = outcome.write.map(|it| Write { detour: None, ..it });
        }
        match self.records.get(key) {
            Some(taken) => taken,
            None => (self.records).insert(key, add(test, outcome, instance, methods)),
        }
    }

    /// Notes that a place has written a machine's state.
    #[inline(always)]
    pub fn note_write(&mut self, test: NameId, machine: &Machine, at: &'static str) {
        let key = (machine.key ^ at.len() as u64, at.as_ptr().addr() as u64);
        if self.writes.get(key).is_none() {
            self.writes.insert(key, ());
            store::with(|store| {
                let words = [store.name(machine.name), store.name(at), test].map(u64::from);
                store.append_once(Kind::Write, &words);
            });
        }
    }

    /// Gives a transition all that has run since the last one.
    #[inline(always)]
    pub fn give_marked(&mut self, taken: Taken) {
        count::drain(
            #[inline(always)]
            |counters| self.give(taken, counters),
        );
    }

    /// Gives counters to a transition.
    #[inline(always)]
    pub fn give(&mut self, taken: Taken, counters: Marked) {
        let key = (taken.position, counters.key);
        let record = self
            .owned
            .get(key)
            .unwrap_or_else(|| self.add_owned(key, counters.chunk));
        record.change(owned::MARKS, |marks| marks | counters.marks);
    }

    #[cold]
    fn add_owned(&mut self, key: (u64, u64), chunk: Record) -> Record {
        let record =
            store::with(|store| store.append(Kind::Owned, &[&[key.0, store.position(chunk)]], 1));
        self.owned.insert(key, record)
    }
}

#[cold]
fn add(
    test: NameId,
    Outcome {
        from,
        event,
        to,
        write,
        ..
    }: Outcome,
    instance: &Instance,
    methods: impl Iterator<Item = &'static str>,
) -> Taken {
    let _errno = KeepErrno::new();
    let (mut trace, mut frames, mut flags) = (List::new(), [0; MOST_FRAMES], 0);
    let mut stack: &[u64] = &[];
    if let Some(write) = write {
        let (states, whole) = instance.trace();
        trace.extend(states);
        stack = crate::thread::stack(&mut frames);
        flags = outcome::WRITTEN
            | (u64::from(write.sampled) * outcome::SAMPLED)
            | (u64::from(whole) * outcome::WHOLE_TRACE)
            | (u64::from(write.detour.is_some()) * outcome::ONE_DETOUR);
    }
    let mut place = List::new();
    place.extend(write.map_or("", |write| write.at).bytes());
    for name in methods {
        place.push(outcome::WITHIN);
        place.extend(name.bytes());
    }
    store::with(|store| {
        let event = match event {
            Event::Called(name) => store.name(name),
            Event::Read(name) => name,
        };
        if write.is_some() {
            store.keep_program();
        }
        let place = write.map_or(NameId::default(), |_| store.name(place.text()));
        let names = [test, from.machine(), from.name(), event, to, place].map(u64::from);
        let kind = if from.name() == to {
            Kind::Stay
        } else {
            Kind::Transition
        };
        let record = store.append(
            kind,
            &[&[0, 0], &names, &[flags, trace.len() as u64], &trace, stack],
            0,
        );
        Taken {
            record,
            position: store.position(record),
        }
    })
}
