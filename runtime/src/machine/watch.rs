//! A reference and the function that reads a state from it, without their type.

use core::any::type_name;
use core::mem::{MaybeUninit, transmute};

use crate::name::{ErasedRead, Name, Read, TypeName};

/// It is good only for as long as the reference that it was made from.
#[derive(Clone, Copy)]
pub struct Watch {
    /// A `*const T`, which may be two words.
    pointer: MaybeUninit<[*const (); 2]>,
    /// The same without its metadata.
    pub address: *const (),
    pub of: TypeName,
    pub read: ErasedRead,
    call: unsafe fn(&Watch, &mut Name),
}

impl Watch {
    #[inline(always)]
    pub const fn new<T: ?Sized>(value: *const T, read: Read<T>) -> Self {
        unsafe fn call<T: ?Sized>(watch: &Watch, out: &mut Name) {
            // SAFETY: these are what `new` stored.
            unsafe {
                transmute::<ErasedRead, Read<T>>(watch.read)(
                    &**watch.pointer.as_ptr().cast::<*const T>(),
                    out,
                )
            }
        }
        let mut pointer = MaybeUninit::<[*const (); 2]>::uninit();
        // SAFETY: there is room for any pointer, and the function is called only with its own type.
        let read = unsafe {
            *(&raw mut pointer as *mut *const T) = value;
            transmute::<Read<T>, ErasedRead>(read)
        };
        Self {
            pointer,
            address: value as *const (),
            of: type_name::<T>,
            read,
            call: call::<T>,
        }
    }

    /// For a reference to a place's value, with the place's own function.
    #[inline(always)]
    pub fn erased(value: *const (), of: TypeName, read: ErasedRead) -> Self {
        unsafe fn call(watch: &Watch, out: &mut Name) {
            // SAFETY: a place's function takes a thin pointer to its type.
            unsafe { (watch.read)(watch.address, out) }
        }
        Self {
            pointer: MaybeUninit::uninit(),
            address: value,
            of,
            read,
            call,
        }
    }

    /// For a value on another machine. `reader` tells its function from others there, and `call` stands in for that.
    #[cfg(not(statecov_injected))]
    pub fn played(
        value: *const (),
        of: TypeName,
        reader: u32,
        call: fn(&Watch, &mut Name),
    ) -> Self {
        // SAFETY: it is not null, and is only compared.
        let read = unsafe {
            transmute::<*const (), ErasedRead>(core::ptr::without_provenance(
                (reader as usize).max(1),
            ))
        };
        Self {
            call,
            ..Self::erased(value, of, read)
        }
    }

    /// Runs the function. A panic in it, which only the user's own expression can raise, leaves no name.
    #[cfg(not(statecov_remote))]
    #[inline(always)]
    pub fn run(&self, out: &mut Name) {
        // SAFETY: a watch is used only while its reference is good.
        let has_ended = crate::sys::survives(|| unsafe { (self.call)(self, out) });
        out.readable &= has_ended;
        out.trail.muted = None;
    }

    /// Runs the function. A panic ends the program on such a target.
    #[cfg(statecov_remote)]
    pub fn run(&self, out: &mut Name) {
        // SAFETY: a watch is used only while its reference is good.
        unsafe { (self.call)(self, out) }
    }
}
