//! Reads a state or an event, and finds the id of its name.

use core::fmt::Write;
use core::num::NonZeroU64;
use core::sync::atomic::Ordering::Relaxed;

use super::Machine;
use super::instance::{Instance, Peek};
use super::place::{Fragment, Place};
use super::watch::Watch;
use crate::layout::{Kind, Loss};
use crate::name::{Exclusion, Name, Want};
use crate::store::{self, NameId};
use crate::table::{List, Map, mix, mix_text};

/// Bounds the data when what was taken for a state is really a counter.
const MOST_NAMES: usize = 1 << 16;

/// A state or an event as it was read. It is one word, since each probe of a machine compares and copies several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value(NonZeroU64);

impl Value {
    const TRANSIENT: u64 = 2;

    #[inline(always)]
    pub fn new(name: NameId, machine: NameId, is_transient: bool) -> Self {
        let flag = if is_transient { Self::TRANSIENT } else { 0 };
        Self(NonZeroU64::MIN | (u64::from(name) << 32 | u64::from(machine) << 2 | flag))
    }

    #[inline(always)]
    pub fn name(self) -> NameId {
        NameId((self.pack() >> 32) as u32)
    }

    #[inline(always)]
    pub fn machine(self) -> NameId {
        NameId(self.pack() as u32 >> 2)
    }

    #[inline(always)]
    pub fn is_transient(self) -> bool {
        self.pack() & Self::TRANSIENT != 0
    }

    /// A word that is not 0.
    #[inline(always)]
    pub fn pack(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn unpack(word: u64) -> Option<Self> {
        NonZeroU64::new(word).map(Self)
    }
}

/// What is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    State,
    Event,
}

/// Where a walk to a state begins.
#[derive(Clone, Copy)]
pub struct Start {
    /// The place, if it is one already, with its instance.
    pub place: Option<(&'static Place, &'static Instance)>,
    /// The instance's home unless a shared pointer leads on, or 0 for the first field's address.
    pub home: usize,
    /// The part of a tuple that the walk leads to. None if it begins at an instance, and leads to all.
    pub part: Option<u8>,
    /// Whether the watch has the place's own function, which expects to have been led there.
    pub is_at_place: bool,
    /// Whether the value stays where it is, so that its places are worth knowing.
    pub is_settled: bool,
}

/// A state that has been read.
pub struct Reading {
    pub instance: &'static Instance,
    /// None if the way to it ends early, or if a writer is at work.
    pub value: Option<Value>,
    /// Whether a writer is at work, who knows the state and will tell what becomes of it.
    pub is_refused: bool,
    /// Keeps writers out while the value is compared with the last one seen.
    pub _peek: Option<Peek>,
}

/// The names that one thread has seen.
#[derive(Default)]
pub struct Reader {
    known: Map<Value>,
    texts: Map<NameId>,
}

/// One way to run a watch, as often as is needed.
struct Walk<'a> {
    machine: &'static Machine,
    watch: &'a Watch,
    start: Start,
    fragment: Fragment,
}

impl Walk<'_> {
    #[inline(always)]
    fn run(&self, want: Want, is_excluding: bool) -> Name {
        let mut name = Name::new(want, self.fragment.levels.saturating_add(1));
        let trail = &mut name.trail;
        (trail.key, trail.home, trail.is_excluding) =
            (self.machine.key, self.start.home, is_excluding);
        trail.part = self.fragment.part;
        if let Some((place, _)) = self.start.place {
            trail.is_guarded = place.exclusion() == Exclusion::Lock;
            if self.start.is_at_place {
                name.stop(self.watch.address, place.of(), place.read, place.is_root);
            }
        }
        self.watch.run(&mut name);
        name
    }
}

impl Reader {
    /// Reads a state, and brings the places on the way up to date. `is_writer` says that this thread has the turn.
    #[inline(always)]
    pub fn state(
        &mut self,
        machine: &'static Machine,
        watch: &Watch,
        start: Start,
        is_writer: bool,
    ) -> Reading {
        let quick = start.place.filter(|(place, instance)| {
            (start.home == 0 || start.home == instance.home) && place.is_up_to_date(instance, None)
        });
        // SAFETY: the watch is for a value of the place's type.
        let value = quick.and_then(|(place, _)| unsafe { place.read_byte(watch.address) });
        if let (Some((_, instance)), Some(value)) = (quick, value) {
            return Reading {
                instance,
                value: Some(value),
                is_refused: false,
                _peek: None,
            };
        }
        self.walk(machine, watch, start, is_writer)
    }

    #[inline(never)]
    fn walk(
        &mut self,
        machine: &'static Machine,
        watch: &Watch,
        start: Start,
        is_writer: bool,
    ) -> Reading {
        let fresh = Fragment {
            part: start.part.unwrap_or(0),
            levels: machine.depth.saturating_sub(1),
            prefix: None,
        };
        let fragment = start.place.map_or(fresh, |(place, _)| place.fragment());
        let walk = Walk {
            machine,
            watch,
            start,
            fragment,
        };
        let mut name = walk.run(Want::Hash, is_writer);
        let trail = &mut name.trail;
        let home = if trail.home == 0 {
            watch.address.addr()
        } else {
            trail.home
        };
        let known = start.place.filter(|(_, instance)| instance.home == home);
        let instance = known.map_or_else(
            || Instance::find(machine.key, home),
            |(_, instance)| instance,
        );
        let mut reading = Reading {
            instance,
            value: None,
            is_refused: trail.is_refused,
            _peek: trail.peek.take(),
        };
        if trail.is_refused {
            return reading;
        }
        if trail.is_shared {
            instance.is_shared.store(true, Relaxed);
        }
        let mut place = known.map(|(place, _)| place);
        if start.is_settled
            && trail.first.is_some()
            && !place.is_some_and(|it| it.is_up_to_date(instance, Some(trail.layout)))
        {
            place = self.register(&walk, instance, trail.layout);
        }
        if !name.readable {
            return reading;
        }
        // A part of a tuple has its name only beside the others.
        let whole = start
            .part
            .filter(|_| machine.parts > 1)
            .map(|_| instance.current());
        if whole == Some(None) {
            return reading;
        }
        let context = mix(fragment.pack(), whole.flatten().map_or(0, Value::pack));
        // A name that a write taught is learned again from the instance, which lists the states.
        let is_write = u64::from(start.part.is_some());
        let key = (machine.key ^ context ^ is_write, name.hash);
        reading.value = self
            .known
            .get(key)
            .or_else(|| self.learn_state(&walk, key, whole.flatten()));
        let offset = name
            .trail
            .byte
            .and_then(|byte| byte.checked_sub(watch.address.addr()));
        let is_direct = !name.trail.is_winding
            && machine.parts == 1
            && fragment.prefix.is_none()
            && name
                .trail
                .first
                .is_some_and(|(first, _)| first == watch.address.addr());
        if let (true, Some(place), Some(value), Some(offset)) =
            (is_direct, place, reading.value, offset)
        {
            // SAFETY: the walk has just read this byte, which only fields led to.
            place.learn_byte(
                offset,
                unsafe { watch.address.cast::<u8>().add(offset).read() },
                value,
            );
        }
        reading
    }

    #[inline(never)]
    fn register(
        &mut self,
        walk: &Walk,
        instance: &'static Instance,
        layout: u64,
    ) -> Option<&'static Place> {
        let name = walk.run(Want::Places, true);
        let outer = walk.fragment.prefix;
        let stops = name.trail.stops.iter().map(|&stop| {
            let own = &name.text.text()[stop.prefix.0..stop.prefix.1];
            let prefix = if own.is_empty() {
                outer
            } else {
                Some(self.joined(outer, own))
            };
            (
                stop,
                Fragment {
                    part: stop.part,
                    levels: stop.levels,
                    prefix,
                },
            )
        });
        Place::register(
            walk.machine,
            instance,
            stops,
            walk.start.place.map(|it| it.0),
            layout,
        )
    }

    /// The id of a text that may follow another.
    pub fn joined(&mut self, first: Option<NameId>, rest: &str) -> NameId {
        let key = (
            first.map_or(u64::MAX, u64::from),
            mix_text(0, rest.as_bytes()),
        );
        self.texts.get(key).unwrap_or_else(|| {
            let id = store::with(|store| {
                let mut text = List::new();
                let _ = write!(
                    text,
                    "{}{rest}",
                    first.map_or("", |first| store.text(first))
                );
                store.name(text.text())
            });
            self.texts.insert(key, id)
        })
    }

    #[cold]
    fn learn_state(&mut self, walk: &Walk, key: (u64, u64), whole: Option<Value>) -> Option<Value> {
        let own = Some(walk.run(Want::Text, true)).filter(|name| name.readable)?;
        let stored = |id: Option<NameId>| id.map_or("", |id| store::with(|store| store.text(id)));
        let (before, after) = around_part(stored(whole.map(|it| it.name())), walk.fragment.part);
        let mut text = List::new();
        let _ = write!(
            text,
            "{before}{}{}{after}",
            stored(walk.fragment.prefix),
            own.text.text()
        );
        // Only a walk from the instance passes every type that adds states.
        let listing = || walk.run(Want::Listing, true);
        let listing = walk
            .start
            .part
            .is_none()
            .then_some(&listing as &dyn Fn() -> Name);
        let value = self.learn(
            walk.machine,
            Subject::State,
            text.text(),
            walk.watch,
            listing,
        )?;
        Some(self.known.insert(key, value))
    }

    /// None if it cannot be read now.
    #[inline(always)]
    pub fn event(&mut self, machine: &'static Machine, watch: &Watch) -> Option<NameId> {
        let run = |want| {
            let mut name = Name::new(want, 0);
            watch.run(&mut name);
            name
        };
        let key = (
            !machine.key,
            Some(run(Want::Hash)).filter(|name| name.readable)?.hash,
        );
        let value = self.known.get(key).or_else(|| {
            let text = run(Want::Text).text;
            let value = self.learn(
                machine,
                Subject::Event,
                text.text(),
                watch,
                Some(&|| run(Want::Listing)),
            )?;
            Some(self.known.insert(key, value))
        });
        Some(value?.name())
    }

    #[cold]
    fn learn(
        &mut self,
        machine: &'static Machine,
        subject: Subject,
        text: &str,
        watch: &Watch,
        listing: Option<&dyn Fn() -> Name>,
    ) -> Option<Value> {
        if self.known.len() >= MOST_NAMES {
            lose(Loss::TooManyNames, machine.at);
            return None;
        }
        let is_transient = |word: &str| {
            machine
                .transient
                .iter()
                .any(|name| name.eq_ignore_ascii_case(word))
        };
        let transient =
            subject == Subject::State && text.split(['.', '(', ')', ',', ' ']).any(is_transient);
        let (value, is_new_reader) = store::with(|store| {
            let value = Value::new(store.name(text), store.name(machine.name), transient);
            (
                value,
                listing.is_some()
                    && store.first_time((machine.key ^ subject as u64, watch.read as usize as u64)),
            )
        });
        if let Some(listing) = listing
            .filter(|_| is_new_reader)
            .map(|run| run())
            .filter(|it| it.readable)
        {
            store::with(|store| {
                let words = [
                    value.machine().into(),
                    subject as u64,
                    store.name(listing.text.text()).into(),
                ];
                store.append_once(Kind::Listing, &words);
            });
        }
        Some(value)
    }
}

/// What stands before and after one part of a name such as `(Open, true)`.
fn around_part(name: &str, part: u8) -> (&str, &str) {
    let mut depth = 0_u32;
    let mut bounds = name.char_indices().filter_map(|(at, character)| {
        let is_bound = match character {
            '(' | '[' | '{' | '<' => {
                depth += 1;
                depth == 1
            }
            ')' | ']' | '}' | '>' => {
                depth = depth.saturating_sub(1);
                depth == 0
            }
            other => other == ',' && depth == 1,
        };
        is_bound.then_some(at)
    });
    let (Some(start), Some(end)) = (bounds.nth(part.into()), bounds.next()) else {
        return ("", "");
    };
    (
        name.get(..start + if part == 0 { 1 } else { 2 })
            .unwrap_or_default(),
        &name[end..],
    )
}

/// Records that something at a `path:line` could not be recorded.
#[cold]
pub fn lose(loss: Loss, at: &str) {
    store::with(|store| {
        let place = store.name(at);
        store.append_once(Kind::Loss, &[loss as u64, place.into()]);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_tuple_is_found_among_nested_brackets() {
        let name = "(Code(1, 2), Open.Idle, true)";
        assert_eq!(around_part(name, 0), ("(", ", Open.Idle, true)"));
        assert_eq!(around_part(name, 1), ("(Code(1, 2), ", ", true)"));
        assert_eq!(around_part(name, 2), ("(Code(1, 2), Open.Idle, ", ")"));
        assert_eq!(around_part("", 0), ("", ""));
    }
}
