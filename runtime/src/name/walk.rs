//! The ways on to a state, in terms of what every kind of [`Name`] can do.

use core::any::type_name;

use super::{Name, types};
use crate::layout::listing;

/// Names the state or event that is found from a value.
pub type Read<T> = fn(&T, &mut Name);

/// A [`Read`] without its type.
pub(crate) type ErasedRead = unsafe fn(*const (), &mut Name);

/// Stands for a type. Unlike a `TypeId`, it can be had for one that borrows.
pub(crate) type TypeName = fn() -> &'static str;

/// Whether one type is what `Cell::from_mut` makes of another.
pub(crate) fn is_cell_of(cell: &str, held: &str) -> bool {
    const START: &str = "core::cell::Cell<";
    cell.len() == START.len() + held.len() + ">".len()
        && has_at(cell, 0, START)
        && has_at(cell, START.len(), held)
}

/// Whether a text has another at this byte. It is a loop because `==` would link `memcmp` into firmware.
#[inline(never)]
pub(crate) fn has_at(text: &str, start: usize, part: &str) -> bool {
    for (at, byte) in part.bytes().enumerate() {
        if text.as_bytes().get(start + at) != Some(&byte) {
            return false;
        }
    }
    true
}

impl Name {
    /// Goes on from a whole instance.
    #[inline(always)]
    pub fn root<T: ?Sized>(&mut self, value: &T, read: Read<T>) {
        self.pass(value, read, true);
    }

    /// Goes on from a value that a write could replace.
    #[inline(always)]
    pub fn at<T: ?Sized>(&mut self, value: &T, read: Read<T>) {
        self.pass(value, read, false);
    }

    /// The same for a field. If it lies outside its owner, some `Deref` has led there.
    #[inline(always)]
    pub fn field<O: ?Sized, T: ?Sized>(&mut self, owner: &O, value: &T, read: Read<T>) {
        let offset = (&raw const *value)
            .addr()
            .wrapping_sub((&raw const *owner).addr());
        if offset >= size_of_val(owner) {
            self.wind();
        }
        self.at(value, read);
    }

    #[inline(always)]
    fn pass<T: ?Sized>(&mut self, value: &T, read: Read<T>, is_root: bool) {
        self.note(value, read, is_root);
        // Firmware has no room for a copy of each reader in the one before it.
        #[cfg(statecov_remote)]
        let read = core::hint::black_box(read);
        read(value, self);
    }

    /// Notes a place without reading it.
    #[inline(always)]
    pub(super) fn note<T: ?Sized>(&mut self, value: *const T, read: Read<T>, is_root: bool) {
        // Nothing can be assigned to an unsized value.
        if const { size_of::<&T>() == size_of::<usize>() } {
            // SAFETY: such a reference is passed like a thin pointer.
            let erased = unsafe { core::mem::transmute::<Read<T>, ErasedRead>(read) };
            self.stop(value as *const (), type_name::<T>, erased, is_root);
        }
    }

    /// Says that the way goes through a pointer which other values may share.
    #[inline(always)]
    pub fn shared_at<T: ?Sized>(&mut self, pointee: &T) {
        self.share(pointee as *const T as *const ());
    }

    /// Adds a typestate's name, for a type whose last parameter has a default, which `type_name` leaves out.
    #[inline(never)]
    pub fn type_state_or(&mut self, name: &'static str, parameters: usize, default: &'static str) {
        let is_default = types::count_arguments(name) < parameters;
        if is_default {
            self.unlisted();
            self.piece(default)
        } else {
            self.type_state(name)
        }
    }

    /// Adds a type's name with its module, if its path has one of these ends. Tells whether it has.
    #[inline(never)]
    pub fn qualified(&mut self, name: &'static str, ends: &[&str]) -> bool {
        let Some(end) = types::from_end(name, ends) else {
            return false;
        };
        self.unlisted();
        self.piece(end);
        true
    }

    /// Says that the names cannot be listed.
    pub fn unlisted(&mut self) {
        if self.is_listing() {
            self.piece(listing::UNKNOWN);
        }
    }

    /// Lists a choice, whose alternatives each call [`Name::alternative`] when they are done.
    pub fn choice(&mut self, alternatives: impl FnOnce(&mut Self)) {
        self.piece(listing::OPEN);
        alternatives(self);
        self.piece(listing::CLOSE);
    }

    /// Ends one alternative of a choice.
    pub fn alternative(&mut self) {
        self.piece(listing::END);
    }
}
