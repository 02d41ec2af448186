//! A name that is sent stroke by stroke, and the places that were passed on the way to it.

use core::ptr::NonNull;

use super::TABLES;
use super::link::{Kind, Link};
use super::thread::Recorder;
use crate::machine::watch::Watch;
use crate::name::{ErasedRead, TypeName, has_at, is_cell_of};
use crate::wire::Stroke;

/// A value on the way to a state, with what reads the state from there.
#[derive(Clone, Copy)]
struct Place {
    address: usize,
    /// None while the entry is free.
    of: Option<TypeName>,
    read: Option<ErasedRead>,
    /// The low bits of its machine's key.
    machine: u16,
    /// The low bits of the moment at which it was last passed.
    passed: u16,
}

/// The places that were passed lately, so that a write through any reference can be followed by a reading.
pub struct Places([Place; 6 * TABLES]);

fn is_same(one: TypeName, other: TypeName) -> bool {
    let (one, other) = (one(), other());
    one.len() == other.len() && has_at(one, 0, other)
}

impl Place {
    fn holds(&self, address: usize, of: TypeName) -> bool {
        let fits = |own: TypeName| is_same(own, of) || is_cell_of(of(), own());
        self.address == address && self.of.is_some_and(fits)
    }
}

impl Places {
    pub fn has(&self, address: usize, of: Option<TypeName>) -> bool {
        self.0
            .iter()
            .any(|it| of.map_or(it.address == address, |of| it.holds(address, of)))
    }

    /// Gives the address of the place that has had to go, or 0.
    fn add(&mut self, new: Place, of: TypeName) -> usize {
        const SAME: u32 = u32::MAX;
        const FREE: u32 = SAME - 1;
        let [first, others @ ..] = &mut self.0;
        let age = |place: &Place| match place.of {
            None => FREE,
            Some(own)
                if (place.address, place.machine) == (new.address, new.machine)
                    && is_same(own, of) =>
            {
                SAME
            }
            Some(_) => new.passed.wrapping_sub(place.passed).into(),
        };
        let (mut greatest, mut oldest) = (age(first), first);
        for place in others {
            if age(place) >= greatest {
                (greatest, oldest) = (age(place), place);
            }
        }
        let old = core::mem::replace(oldest, new);
        if greatest < FREE { old.address } else { 0 }
    }
}

/// What a [`Name`] is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Text,
    Listing,
    Values,
}

/// A name being written.
pub struct Name {
    recorder: NonNull<Recorder>,
    want: Want,
    /// The low bits of the machine's key, if it is a state that is read.
    machine: Option<u16>,
    pub(crate) is_event: bool,
    /// Whether the values from here on were worked out, and so are no places.
    is_computed: bool,
    length: usize,
}

impl Link {
    #[inline(never)]
    pub fn type_name(&mut self, of: TypeName) {
        if self.refer(of as usize, Kind::Type) {
            self.text(of());
        }
    }
}

impl Recorder {
    #[inline(never)]
    fn script(&mut self, watch: &Watch, want: Want, machine: Option<u16>, is_event: bool) {
        let mut name = Name {
            recorder: NonNull::from(&mut *self),
            want,
            machine,
            is_event,
            is_computed: false,
            length: 0,
        };
        watch.run(&mut name);
        self.link.byte(Stroke::End as u8);
    }

    /// Sends a watch: of the state of the machine whose key has these low bits, or else of an event.
    #[inline(never)]
    pub fn watch(&mut self, watch: &Watch, key: Option<u16>) {
        self.link.word(watch.address.addr());
        self.link.type_name(watch.of);
        self.link.word(watch.read as usize);
        self.script(watch, Want::Text, key, key.is_none());
        let is_new = self.link.is_new(watch.read as usize);
        if self.link.flag(is_new) {
            self.script(watch, Want::Listing, None, key.is_none());
        }
        if self.link.flag(cfg!(statecov_values)) {
            self.script(watch, Want::Values, None, false);
        }
    }

    /// Sends an address and a type, and the state of each machine that has a place there.
    #[inline(never)]
    pub fn places_at(&mut self, value: *const (), of: TypeName) {
        self.link.word(value.addr());
        self.link.type_name(of);
        for position in 0..self.places.0.len() {
            let place = self.places.0[position];
            if let Some(read) = place.read.filter(|_| place.holds(value.addr(), of)) {
                self.link.flag(true);
                self.link.bytes(&place.machine.to_le_bytes());
                self.script(
                    &Watch::erased(value, of, read),
                    Want::Text,
                    Some(place.machine),
                    false,
                );
            }
        }
        self.link.flag(false);
    }
}

impl Name {
    fn recorder(&mut self) -> &mut Recorder {
        // SAFETY: a name lives only inside `Recorder::script`, which leaves the recorder to it.
        unsafe { self.recorder.as_mut() }
    }

    #[inline(never)]
    fn stroke(&mut self, stroke: Stroke) -> &mut Link {
        let link = &mut self.recorder().link;
        link.byte(stroke as u8);
        link
    }

    #[inline(always)]
    pub fn piece(&mut self, text: &'static str) {
        self.text(text);
    }

    #[inline(never)]
    pub fn text(&mut self, text: &str) {
        self.length += text.len();
        self.stroke(Stroke::Text).text(text);
    }

    pub(crate) fn length(&self) -> usize {
        self.length
    }

    #[inline(never)]
    pub fn number(&mut self, negative: bool, size: u128) {
        let link = self.stroke(Stroke::Number);
        link.flag(negative);
        link.bytes(&size.to_le_bytes());
    }

    pub fn type_itself(&mut self, name: &'static str) {
        self.stroke(Stroke::TypeItself).text(name);
    }

    pub fn type_state(&mut self, name: &'static str) {
        self.stroke(Stroke::TypeState).text(name);
    }

    pub fn unreadable(&mut self) {
        self.stroke(Stroke::Unreadable);
    }

    #[inline(always)]
    pub fn is_listing(&self) -> bool {
        self.want == Want::Listing
    }

    pub fn wants_values(&self) -> bool {
        self.want == Want::Values
    }

    pub fn is_state(&self) -> bool {
        self.machine.is_some()
    }

    #[inline(never)]
    pub fn value(&mut self, key: &str, write: &dyn Fn(&mut Name)) {
        self.stroke(Stroke::Value).text(key);
        let want = core::mem::replace(&mut self.want, Want::Text);
        self.length = 0;
        write(self);
        self.want = want;
        self.stroke(Stroke::End);
    }

    /// Every level is sent, and the command takes those that count.
    pub fn descend(&mut self) -> bool {
        if !self.is_event {
            self.stroke(Stroke::Descend);
        }
        !self.is_event
    }

    pub fn ascend(&mut self) {
        self.stroke(Stroke::Ascend);
    }

    #[inline(never)]
    pub(crate) fn stop(&mut self, value: *const (), of: TypeName, read: ErasedRead, is_root: bool) {
        let Some(machine) = self.machine.filter(|_| !self.is_computed) else {
            return;
        };
        let link = self.stroke(Stroke::Stop);
        link.word(value.addr());
        link.type_name(of);
        link.flag(is_root);
        let recorder = self.recorder();
        let place = Place {
            address: value.addr(),
            of: Some(of),
            read: Some(read),
            machine,
            passed: recorder.moment as u16,
        };
        let lost = recorder.places.add(place, of);
        if lost != 0 {
            self.stroke(Stroke::Forgot).word(lost);
        }
    }

    pub fn part(&mut self, part: u8) {
        self.is_computed = false;
        self.stroke(Stroke::Part).byte(part);
    }

    pub fn wind(&mut self) {
        self.stroke(Stroke::Wind);
    }

    pub(crate) fn share(&mut self, pointee: *const ()) {
        self.stroke(Stroke::Share).word(pointee.addr());
    }

    /// The command cannot read the target's memory, so it has no use for this.
    #[inline(always)]
    pub fn byte<T: ?Sized>(&mut self, _: &T) {}

    /// No probe counts while the recorder runs.
    pub fn mute(&mut self) {}

    pub fn compute(&mut self) {
        self.is_computed = true;
        self.stroke(Stroke::Compute);
    }

    /// Interrupts are held, so no writer can run.
    pub fn exclude_writers(&mut self) -> bool {
        self.stroke(Stroke::ExcludeWriters);
        true
    }

    pub fn exclude_sharers(&mut self) -> bool {
        self.stroke(Stroke::ExcludeSharers);
        true
    }

    pub(crate) fn begin_tuple(&mut self) -> usize {
        self.stroke(Stroke::BeginTuple);
        0
    }

    pub(crate) fn end_tuple(&mut self, _: usize) {
        self.stroke(Stroke::EndTuple);
    }
}
