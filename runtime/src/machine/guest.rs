//! A *guest* is a function that is no step, and is handed an instance or a struct on the way to its state.
//!
//! Where no step has called it, its lines belong to that instance's state. The methods that it calls are steps.

use core::any::type_name;

pub use super::meeting::Guest;

/// A machine's type.
pub trait Host {
    /// Has a guest [meet](Guest::meet) this instance.
    fn receive(&self, guest: &mut Guest);
}

/// Has a guest meet what a reference leads to.
#[macro_export]
macro_rules! meet {
    ($guest:expr, $reference:expr) => {{
        use $crate::machine::guest::NoHost as _;
        $crate::machine::guest::Handed($crate::peel!($reference).value).meet($guest)
    }};
}

/// What a guest is handed.
pub struct Handed<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized + Host> Handed<'_, T> {
    /// Meets the instance.
    #[inline(always)]
    pub fn meet(self, guest: &mut Guest) {
        self.0.receive(guest);
    }
}

/// What a method call finds when the value is no [`Host`].
pub trait NoHost {
    /// Meets the instances that the value lies in.
    fn meet(self, guest: &mut Guest);
}

impl<T: ?Sized> NoHost for Handed<'_, T> {
    #[inline(always)]
    fn meet(self, guest: &mut Guest) {
        guest.meet_at(core::ptr::from_ref(self.0).cast(), type_name::<T>);
    }
}
