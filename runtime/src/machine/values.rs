//! Notes a machine's variables at the start and the end of each step, and keeps the distinct samples.

use crate::lock::TryLock;
use core::fmt::Write;
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::outcome::MOST_FRAMES;
use super::steps::Step;
use super::watch::Watch;
use super::{Access, Noting, journal, spill, traits};
use crate::layout::{self, Kind, outcome, sample};
use crate::name::{Name, Want};
use crate::store::{self, NameId, Record};
use crate::sys::{self, KeepErrno};
use crate::table::{List, Map, mix, mix_text};

/// How many distinct samples of one `(from, event, to)` a thread keeps. Others are [spilled](spill).
const MOST_SAMPLES: u32 = 4096;
/// And how many bytes of samples in all.
const MOST_BYTES: usize = 4 << 20;
/// How many of them have a trace and a stack, which take most of the room.
const MOST_TRACED: u32 = 256;
const MOST_EARLIER: usize = 16;

/// A step that wrote the state.
#[derive(Clone, Copy)]
struct Earlier {
    /// The state before, the event and the state after. The event is none where the instance was first seen.
    names: (NameId, Option<NameId>, NameId),
    clock: u64,
}

/// An instance's distinct steps that wrote the state, latest first.
struct History {
    /// That of the instance's trace, with which it starts again.
    identity: (u64, u32),
    steps: [Earlier; MOST_EARLIER],
    length: usize,
    clock: u64,
}

/// What is kept for each instance. All of it starts as zeros.
pub struct Past {
    opened: AtomicU32,
    history: TryLock<History>,
}

impl Past {
    pub const fn new() -> Self {
        let step = Earlier {
            names: (NameId(0), None, NameId(0)),
            clock: 0,
        };
        let history = History {
            identity: (0, 0),
            steps: [step; MOST_EARLIER],
            length: 0,
            clock: 0,
        };
        Self {
            opened: AtomicU32::new(0),
            history: TryLock::new(history),
        }
    }
}

impl History {
    fn push(&mut self, step: Earlier) {
        let same = self.steps[..self.length]
            .iter()
            .position(|earlier| earlier.names == step.names);
        self.length = (self.length + usize::from(same.is_none())).min(MOST_EARLIER);
        self.steps.copy_within(..same.unwrap_or(self.length - 1), 1);
        self.steps[0] = step;
    }

    /// The steps as far back as the given number of transitions.
    fn latest(&self, transitions: u8) -> impl Iterator<Item = Earlier> {
        let mut left = transitions;
        self.steps[..self.length]
            .iter()
            .copied()
            .take_while(move |step| {
                let is_wanted = left > 0;
                left = left.saturating_sub((step.names.0 != step.names.2).into());
                is_wanted
            })
    }
}

/// One reading of the variables.
#[derive(Default)]
struct Reading {
    text: List<u8>,
    clock: Option<u64>,
}

/// None if the watch knows only the state.
fn read(watch: &Watch) -> Option<Reading> {
    let mut name = Name::new(Want::Values, 1);
    name.mute();
    watch.run(&mut name);
    let text = name.text.text();
    let (values, clock) = match text.rsplit_once(sample::ENTRY) {
        Some((values, last)) if last.starts_with(sample::CLOCK) => {
            (values, last.rsplit(sample::FIELD).next())
        }
        None if !text.is_empty() => return None,
        _ => (text, None),
    };
    let mut reading = Reading {
        text: List::new(),
        clock: clock.and_then(|clock| clock.parse().ok()),
    };
    reading.text.extend(values.bytes());
    Some(reading)
}

/// What an open step has noted.
pub struct Notes {
    from: NameId,
    before: Reading,
    arguments: List<u8>,
    has_arguments: bool,
    /// Those of the state that a step returned.
    returned: Option<Reading>,
    /// Where it read its first event, and which.
    event: Option<(&'static str, NameId)>,
    flags: u64,
    /// What [`Past::opened`] stays at while no other step of the instance begins.
    ticket: u32,
    was_panicking: bool,
    is_cancelled: bool,
}

impl Step {
    #[cold]
    pub(super) fn note_start(&mut self, noting: &Noting, watch: &Watch, keeps_journal: bool) {
        let (Some(from), past) = (self.state, self.instance.past()) else {
            return;
        };
        let ticket = past.opened.fetch_add(1, SeqCst).wrapping_add(1);
        let flags = if self.instance.is_contended() {
            sample::OVERLAPPED
        } else {
            0
        };
        let Some(before) = read(watch) else { return };
        if keeps_journal {
            journal::values("before", self, before.text.text());
        }
        if noting.earlier > 0 {
            past.history.with(|history| {
                // A clock that went back is that of a new instance at the same address.
                let clock = before.clock.unwrap_or(history.clock);
                if history.identity != self.instance.identity() || clock < history.clock {
                    (history.identity, history.length, history.clock) =
                        (self.instance.identity(), 0, clock);
                    history.push(Earlier {
                        names: (from.name(), None, from.name()),
                        clock,
                    });
                }
            });
        }
        self.notes.push(Notes {
            from: from.name(),
            before,
            arguments: List::new(),
            has_arguments: false,
            returned: None,
            event: None,
            flags,
            ticket,
            was_panicking: sys::panicking(),
            is_cancelled: false,
        });
    }

    /// Notes the arguments of the call that opened the step.
    #[cold]
    pub(super) fn note_arguments(&mut self, watch: &Watch) {
        if let Some(notes) = self.notes.first_mut().filter(|notes| !notes.has_arguments) {
            notes.has_arguments = true;
            notes
                .arguments
                .extend(read(watch).unwrap_or_default().text.iter().copied());
        }
    }

    /// Notes an event's fields. An inner call may read the same event again, but a loop reads another.
    #[cold]
    pub(super) fn note_event(&mut self, place: &'static str, event: NameId, watch: &Watch) {
        let Some(notes) = self.notes.first_mut() else {
            return;
        };
        match notes.event.replace((place, event)) {
            None => notes
                .arguments
                .extend(read(watch).unwrap_or_default().text.iter().copied()),
            Some((earlier, name)) if name != event || core::ptr::eq(earlier, place) => {
                notes.flags |= sample::MIXED
            }
            Some(_) => {}
        }
    }

    /// Notes the variables of a state that is at hand, for a step that has no borrow to read at its end.
    #[cold]
    pub(super) fn note_returned(&mut self, watch: &Watch) {
        if let Some(notes) = self.notes.first_mut() {
            notes.returned = read(watch);
        }
    }

    /// Says that the step will not run to its end.
    pub(super) fn cancel(&mut self) {
        self.notes
            .iter_mut()
            .for_each(|notes| notes.is_cancelled = true);
    }
}

/// The samples of one thread.
#[derive(Default)]
pub struct Samples {
    records: Map<Record>,
    /// How many each `(from, event, to)` has.
    counts: Map<u32>,
    bytes: usize,
}

impl Samples {
    /// Counts a step that has ended. `last` is the record of its stay or its last transition.
    #[cold]
    pub(super) fn add(
        &mut self,
        step: &mut Step,
        last: Record,
        kept: Option<&Watch>,
        keeps_journal: bool,
    ) {
        let _errno = KeepErrno::new();
        let (
            Some(mut notes),
            Some(
                method @ &super::Method {
                    noting: Some(noting),
                    ..
                },
            ),
        ) = (step.notes.pop(), step.method)
        else {
            return;
        };
        if method.is(traits::CONSTANT) && method.access == Access::Shared {
            // A `const fn` is not read at its end, but it changes nothing through `&self`.
            notes
                .returned
                .get_or_insert_default()
                .text
                .extend(notes.before.text.iter().copied());
        }
        let finished = !notes.is_cancelled && (notes.was_panicking || !sys::panicking());
        let after = kept
            .filter(|_| finished)
            .and_then(read)
            .or(notes.returned.take())
            .unwrap_or_default();
        if keeps_journal {
            journal::values("after", step, after.text.text());
        }
        let name = |index: usize| NameId(last.get(index) as u32);
        let (from, event, to) = (notes.from, name(outcome::EVENT), name(outcome::TO));
        let wrote = last.get(outcome::FLAGS) & outcome::WRITTEN != 0;
        let has_waited = !noting.delays.is_empty() && after.clock > notes.before.clock;
        let earlier = remember(
            step,
            noting,
            wrote.then_some((from, Some(event), to)),
            (step.transitions > 1).then(|| name(outcome::FROM)),
            after.clock,
            has_waited,
        );
        let mut flags = notes.flags
            | (u64::from(wrote) * outcome::WRITTEN)
            | (u64::from(has_waited) * sample::WAITED)
            | u64::from(step.transitions.min(2)) << sample::TRANSITIONS;
        if step.instance.past().opened.load(SeqCst) != notes.ticket {
            flags |= sample::OVERLAPPED;
        }
        let ends = (
            u64::from(from) << 32 | u64::from(to),
            u64::from(event) << 32 | last.get(outcome::MACHINE),
        );
        let ago = |step: &Earlier| after.clock.and_then(|now| now.checked_sub(step.clock));
        let alike = |step: &Earlier| match (ago(step), noting.delays) {
            (Some(ago), [_, ..]) => noting.delays.partition_point(|&delay| delay <= ago) as u64,
            (ago, _) => ago.unwrap_or(u64::MAX),
        };
        let hash = |seed: u64| {
            let texts = [&notes.before.text, &notes.arguments, &after.text];
            let hash = texts
                .iter()
                .fold(mix(mix(seed ^ flags, ends.0), ends.1), |hash, text| {
                    mix_text(hash, text)
                });
            earlier.iter().fold(
                hash,
                |hash,
                 step @ Earlier {
                     names: (from, event, to),
                     ..
                 }| {
                    let words = [
                        u64::from(*from),
                        event.map_or(u64::MAX, u64::from),
                        u64::from(*to),
                        alike(step),
                    ];
                    words.into_iter().fold(hash, mix)
                },
            )
        };
        let (mut key, count) = (
            (hash(1 << 62), hash(1 << 63)),
            self.counts.get(ends).unwrap_or(0),
        );
        let has_values = flags & sample::OVERLAPPED == 0;
        if !has_values {
            flags = sample::OVERLAPPED;
            key = (mix(ends.0, flags), ends.1);
        }
        if let Some(record) = self.records.get(key) {
            return record.change(outcome::COUNT, |count| count + 1);
        }
        let mut text = List::new();
        if has_values {
            for part in [&notes.before.text, &notes.arguments, &after.text] {
                let _ = write!(text, "{}{}", part.text(), sample::PART);
            }
            earlier
                .iter()
                .for_each(|step| spell(&mut text, step, ago(step)));
            if count >= MOST_SAMPLES || self.bytes > MOST_BYTES {
                let mut words = [0; layout::spill::HEAD];
                words[1..].copy_from_slice(&head(step, last, from, flags, 1, text.len() as u64));
                return spill::add(words, &text);
            }
        }
        self.counts.insert(ends, count + u32::from(has_values));
        self.bytes += text.len();
        let record = self.records.insert(
            key,
            append(step, last, from, flags, text.text(), count < MOST_TRACED),
        );
        record.change(outcome::COUNT, |count| count + 1);
    }
}

/// The steps before one that wrote the state, which then joins them, or before one in which time has passed.
/// `by_way_of` is the state before the last of several transitions, which may have left a state and entered it again.
fn remember(
    step: &Step,
    noting: &Noting,
    names: Option<(NameId, Option<NameId>, NameId)>,
    by_way_of: Option<NameId>,
    clock: Option<u64>,
    has_waited: bool,
) -> List<Earlier> {
    let mut earlier = List::new();
    if noting.earlier > 0 {
        step.instance.past().history.with(|history| {
            history.clock = clock.unwrap_or(history.clock);
            if names.is_some() || has_waited {
                earlier.extend(history.latest(noting.earlier));
            }
            if let Some((mut from, event, to)) = names {
                let clock = history.clock;
                if let Some(between) = by_way_of {
                    let names = (from, event, between);
                    history.push(Earlier { names, clock });
                    from = between;
                }
                let names = (from, event, to);
                history.push(Earlier { names, clock });
            }
        });
    }
    earlier
}

fn spell(text: &mut List<u8>, step: &Earlier, ago: Option<u64>) {
    let (from, event, to) = step.names;
    let [from, event, to] = store::with(|store| {
        [Some(from), event, Some(to)].map(|id| id.map_or("", |id| store.text(id)))
    });
    let _ = write!(
        text,
        "{}{from}{field}{event}{field}{to}{field}",
        sample::ENTRY,
        field = sample::FIELD
    );
    let _ = ago.map(|ago| write!(text, "{ago}"));
}

fn append(
    step: &Step,
    last: Record,
    from: NameId,
    mut flags: u64,
    text: &str,
    is_traced: bool,
) -> Record {
    let (mut trace, mut frames) = (List::new(), [0; MOST_FRAMES]);
    let mut stack: &[u64] = &[];
    if is_traced {
        let (states, whole) = step.instance.trace();
        trace.extend(states);
        flags |= u64::from(whole) * outcome::WHOLE_TRACE;
        stack = crate::thread::stack(&mut frames);
    }
    let text = store::with(|store| store.name(text));
    let head = head(step, last, from, flags, 0, text.into());
    store::with(|store| {
        store.append(
            Kind::Sample,
            &[&head, &[trace.len() as u64], &trace, stack],
            0,
        )
    })
}

/// A sample's words from its count to its flags.
fn head(
    step: &Step,
    last: Record,
    from: NameId,
    flags: u64,
    count: u64,
    text: u64,
) -> [u64; outcome::FLAGS] {
    let place = match step.transitions {
        0 => store::with(|store| store.name(step.method.map_or("", |it| it.at))).into(),
        _ => last.get(outcome::PLACE),
    };
    let [test, machine, event, to] =
        [outcome::TEST, outcome::MACHINE, outcome::EVENT, outcome::TO].map(|it| last.get(it));
    [
        count,
        text,
        test,
        machine,
        from.into(),
        event,
        to,
        place,
        flags,
    ]
}
