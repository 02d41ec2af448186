//! Picks the best way to name a value, by the order in which a method call tries references.

use core::any::type_name;
use core::fmt::{Debug, Write};

use super::{Name, Named, Nested, debug};

/// Writes the name of a state or an event.
#[macro_export]
macro_rules! write_name {
    ($out:ident, $table:literal, $value:expr) => {{
        use $crate::name::{
            ByDebug as _, ByNumber as _, ByPresence as _, ByVariant as _, Unnamed as _,
        };
        (&&&&$crate::name::Value::<_, $table>(&$value)).write($out)
    }};
}

/// Adds the name of a variant's [`Field`], if that is a nested state.
#[macro_export]
macro_rules! write_nested {
    ($out:ident, $field:expr) => {{
        use $crate::name::{AsPayload as _, ByNesting as _};
        (&&$field).write($out)
    }};
}

/// A state or event. `TABLE` says that the user gave names for its values.
pub struct Value<'a, T: ?Sized, const TABLE: bool>(pub &'a T);

/// Defines traits that all have one method, and the types for which each is the choice.
macro_rules! ways {
    ($method:ident: $($(#[$doc:meta])* $way:ident {
        $(impl[$($generics:tt)*] $type:ty $(where [$($bounds:tt)*])? => |$value:ident, $out:ident| $write:expr;)*
    })*) => {$(
        $(#[$doc])*
        pub trait $way {
            /// Writes the name or the value.
            fn $method(&self, out: &mut Name);
        }

        $(impl<$($generics)*> $way for $type $(where $($bounds)*)? {
            #[inline(always)]
            fn $method(&self, $out: &mut Name) {
                let $value = self.0;
                $write
            }
        })*
    )*};
}
pub(super) use ways;

ways! {
    write:
    /// The first choice.
    ByVariant {
        impl[T: Named + ?Sized, const TABLE: bool] &&&Value<'_, T, TABLE> => |value, out| {
            if out.is_listing() {
                return T::list(out);
            }
            out.byte(value);
            value.name(out)
        };
    }
    /// For another crate's type.
    ByDebug {
        impl[T: Debug + ?Sized, const TABLE: bool] &&Value<'_, T, TABLE> => |value, out| {
            let is_atomic = type_name::<T>().contains("Atomic");
            if !is_atomic || out.exclude_sharers() {
                debug::name(&value, type_name::<T>(), out)
            }
        };
    }
    /// For an `Option` or a `Result` of anything else.
    ByPresence {
        impl[T, const TABLE: bool] &Value<'_, Option<T>, TABLE> => |value, out| {
            out.wind();
            ByVariant::write(&&&&Value::<_, TABLE>(&value.as_ref().map(|_| true)), out)
        };
        impl[T, E, const TABLE: bool] &Value<'_, Result<T, E>, TABLE> => |value, out| {
            out.wind();
            ByVariant::write(&&&&Value::<_, TABLE>(&value.as_ref().map(|_| true)), out)
        };
    }
    /// For another crate's enum with a table of names.
    ByNumber {
        impl[T] Value<'_, T, true> => |value, out| debug::name(&Discriminant(value), "", out);
    }
    /// For a variant's only field, if it is an enum.
    ByNesting {
        impl[T: Nested] &Field<'_, T> => |field, out| if out.descend() {
            if let Some(field) = field { out.at(field, T::name) } else { T::list(out) }
            out.ascend();
        };
    }
    /// For a variant's only field, if it is anything else.
    AsPayload {
        impl[T: ?Sized] Field<'_, T> => |_field, _out| ();
    }
}

/// The last choice, which never compiles: it is here for the error message of [`Named`].
pub trait Unnamed<T: ?Sized> {
    /// Writes nothing.
    fn write(&self, _: &mut Name)
    where
        T: Named,
    {
    }
}

impl<T: ?Sized> Unnamed<T> for Value<'_, T, false> {}

/// A variant's only field, or none when listing.
pub struct Field<'a, T: ?Sized>(pub Option<&'a T>);

impl<'a, T: ?Sized> Field<'a, T> {
    /// A field's value.
    #[inline(always)]
    pub fn of(value: &'a T) -> Self {
        Self(Some(value))
    }

    /// Only a field's type.
    pub fn listed() -> Self {
        Self(None)
    }
}

struct Discriminant<'a, T>(&'a T);

impl<T> Debug for Discriminant<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        /// Passes on only the number in `Discriminant(3)`.
        struct Digits<'a, 'f>(&'a mut core::fmt::Formatter<'f>);
        impl Write for Digits<'_, '_> {
            fn write_str(&mut self, text: &str) -> core::fmt::Result {
                let mut digits = text.chars().filter(|&it| it.is_ascii_digit() || it == '-');
                digits.try_for_each(|it| self.0.write_char(it))
            }
        }
        write!(Digits(f), "{:?}", core::mem::discriminant(self.0))
    }
}

/// The name of a value's type.
#[inline(always)]
pub fn type_of<T: ?Sized>(_: &T) -> &'static str {
    type_name::<T>()
}
