//! Turns a state or an event into its name, with no demand on its type.

mod debug;
mod pointer;
mod select;
mod standard;
mod types;
mod value;
mod walk;

#[cfg(not(target_os = "none"))]
mod owned;
#[cfg(not(statecov_remote))]
mod spelling;
#[cfg(not(statecov_remote))]
mod trail;

#[cfg(statecov_remote)]
pub use crate::remote::name::Name;
#[cfg(not(statecov_remote))]
pub use spelling::Name;
#[cfg(not(statecov_remote))]
pub(crate) use {
    spelling::Want,
    trail::{Exclusion, Stop},
};

pub use pointer::*;
pub use select::*;
pub(crate) use types::from_end;
pub use types::{state_type, without_arguments};
pub use value::*;
pub use walk::Read;
#[cfg(statecov_remote)]
pub(crate) use walk::has_at;
pub(crate) use walk::{ErasedRead, TypeName, is_cell_of};

/// A type whose values are states or events. The rewriter implements it for each enum.
#[diagnostic::on_unimplemented(
    message = "statecov cannot name the values of `{Self}`",
    note = "a state is an enum of this workspace, a number, a boolean, a trait object or something with `Debug`",
    note = "for another crate's enum without `Debug`, give `names`"
)]
pub trait Named {
    /// Whether it is data rather than a state, when an `Option` holds it.
    const PAYLOAD: bool = false;

    /// Whether it can be written through a shared pointer.
    const CELL: bool = false;

    /// Writes this value's name.
    fn name(&self, out: &mut Name);

    /// Writes the choice among all the names.
    fn list(out: &mut Name) {
        out.unlisted();
    }
}

/// Implements [`Named`] for an enum that a `macro_rules!` defines, from a copy of its name and body.
#[macro_export]
macro_rules! name_enum {
    ($name:ident { $($(#[$_attribute:meta])* $variant:ident
        $(($($_tuple:tt)*))? $({$($_fields:tt)*})? $(= $_number:expr)?),* $(,)? }) => {
        impl $crate::name::Named for $name {
            fn name(&self, out: &mut $crate::name::Name) {
                match *self { $(Self::$variant { .. } => out.piece(::core::stringify!($variant)),)* }
            }

            fn list(out: &mut $crate::name::Name) {
                out.choice(|out| { $(out.piece(::core::stringify!($variant)); out.alternative();)* })
            }
        }
        impl $crate::name::Nested for $name {}
    };
}

/// An enum of the workspace. As the only field of a variant, it is a nested state.
pub trait Nested: Named {}

/// The rewriter makes this a supertrait of a state pattern's trait, so that its objects know their type.
pub trait Concrete {
    /// The name of the type behind the object.
    fn __statecov_type(&self) -> &'static str {
        core::any::type_name::<Self>()
    }
}

impl<T: ?Sized> Concrete for T {}
