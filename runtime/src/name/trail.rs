//! What a reader passes on its way to a state: places, shared pointers and locks.

use super::{ErasedRead, Name, TypeName, Want};
use crate::machine::instance::{Instance, Peek};
use crate::table::{List, mix};
use crate::thread::Muted;

/// One value on the way to a state, or in it.
#[derive(Clone, Copy)]
pub(crate) struct Stop {
    pub address: usize,
    pub of: TypeName,
    pub read: ErasedRead,
    /// The part of a tuple that it leads to.
    pub part: u8,
    /// How many more levels of nested enums count from it on.
    pub levels: u8,
    /// The bytes of the text that stand before its own name in that part.
    pub prefix: (usize, usize),
    /// Whether it is a whole instance.
    pub is_root: bool,
    /// Whether it lies in the stop before it, or belongs to that one alone.
    pub is_owned: bool,
    pub exclusion: Exclusion,
}

/// What keeps two writers of a place apart.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Exclusion {
    /// The borrow checker, or there is only one thread.
    Borrow,
    /// A lock of the program's.
    Lock,
    /// Nothing, as for an atomic. The runtime makes them take turns.
    Turn,
}

/// What a walk has passed so far.
#[derive(Default)]
pub(crate) struct Trail {
    /// The machine's key, or 0 if it is not a state that is read.
    pub key: u64,
    /// The address that stands for the instance, or 0 until there is one.
    pub home: usize,
    /// Whether the home lies behind a pointer that other values may share.
    pub is_shared: bool,
    /// Whether this thread has kept writers out already, so that the walk need not.
    pub is_excluding: bool,
    /// Whether it has passed a lock or an atomic.
    pub is_guarded: bool,
    /// Keeps writers out, from the first of those on.
    pub peek: Option<Peek>,
    /// Whether a writer was at work there, so that nothing was read.
    pub is_refused: bool,
    /// Whether more than an offset leads to the state.
    pub is_winding: bool,
    /// The address of the state, if it is one byte.
    pub byte: Option<usize>,
    /// A hash of the stops, and of the names before them.
    pub layout: u64,
    /// The first stop's address and type.
    pub first: Option<(usize, TypeName)>,
    /// The stops, if [`Want::Places`] asks for them.
    pub stops: List<Stop>,
    pub part: u8,
    part_start: usize,
    has_owner: bool,
    /// Whether the values from here on were worked out, and so are no places.
    is_computed: bool,
    pub muted: Option<Muted>,
}

impl Name {
    #[inline(never)]
    pub(crate) fn stop(&mut self, value: *const (), of: TypeName, read: ErasedRead, is_root: bool) {
        let (trail, address) = (&mut self.trail, value.addr());
        if trail.is_computed {
            return;
        }
        if trail.home == 0 && !is_root {
            trail.home = address;
        }
        trail.first.get_or_insert((address, of));
        trail.layout = mix(trail.layout ^ self.hash, address as u64);
        if self.want == Want::Places {
            trail.stops.push(Stop {
                address,
                of,
                read,
                part: trail.part,
                levels: self.levels,
                prefix: (trail.part_start, self.text.len()),
                is_root,
                is_owned: core::mem::replace(&mut trail.has_owner, !is_root),
                exclusion: if trail.is_guarded {
                    Exclusion::Lock
                } else {
                    Exclusion::Borrow
                },
            });
        }
    }

    /// Begins one part of a state that is a tuple.
    pub fn part(&mut self, part: u8) {
        self.piece(if part == 0 { "(" } else { ", " });
        let trail = &mut self.trail;
        trail.is_computed = false;
        (
            trail.part,
            trail.part_start,
            trail.has_owner,
            trail.is_winding,
        ) = (part, self.text.len(), false, true);
    }

    /// Begins a value that is a tuple, and gives what [`Name::end_tuple`] takes.
    pub(crate) fn begin_tuple(&mut self) -> usize {
        self.trail.stops.len()
    }

    /// A write to one of its parts could not tell the name of the whole, so those are no places.
    pub(crate) fn end_tuple(&mut self, stops: usize) {
        self.trail.stops.truncate(stops);
    }

    /// Says that the way goes through a pointer or an `Option`.
    #[inline(always)]
    pub fn wind(&mut self) {
        self.trail.is_winding = true;
    }

    #[inline(never)]
    pub(crate) fn share(&mut self, pointee: *const ()) {
        let trail = &mut self.trail;
        (trail.has_owner, trail.is_winding) = (false, true);
        if !trail.is_guarded && !trail.is_computed && trail.part == 0 {
            (trail.home, trail.is_shared) = (pointee.addr(), true);
        }
    }

    /// Says that the state is this value, if it is no more than a byte.
    #[inline(always)]
    pub fn byte<T: ?Sized>(&mut self, value: &T) {
        if size_of_val(value) == 1 {
            self.trail.byte = Some((value as *const T as *const ()).addr());
        }
    }

    /// Says that the program's own code is about to run.
    pub fn mute(&mut self) {
        self.trail.is_winding = true;
        self.trail.muted.get_or_insert_with(Muted::new);
    }

    /// Says that the rest of the way is the user's own expression.
    pub fn compute(&mut self) {
        self.mute();
        self.trail.is_computed = true;
    }

    /// Whether it is a state that is read. Every write of one has a probe, so it can be read without its lock.
    #[inline(always)]
    pub fn is_state(&self) -> bool {
        self.trail.key != 0
    }

    /// Keeps writers out until the walk is over. False if one is at work, and the walk must end.
    pub fn exclude_writers(&mut self) -> bool {
        let trail = &mut self.trail;
        trail.is_winding = true;
        if !core::mem::replace(&mut trail.is_guarded, true) && trail.key != 0 && !trail.is_excluding
        {
            trail.peek = Instance::find(trail.key, trail.home).peek();
            trail.is_refused = trail.peek.is_none();
        }
        self.readable &= !trail.is_refused;
        !trail.is_refused
    }

    /// The same for a value that several threads may write at once. It is the latest stop.
    pub fn exclude_sharers(&mut self) -> bool {
        if let Some(stop) = self
            .trail
            .stops
            .last_mut()
            .filter(|it| it.exclusion == Exclusion::Borrow)
        {
            stop.exclusion = Exclusion::Turn;
        }
        if let (0, Some((root, _))) = (self.trail.home, self.trail.first) {
            self.trail.home = root;
        }
        self.exclude_writers()
    }
}
