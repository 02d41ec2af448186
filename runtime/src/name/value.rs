//! Writes the values of a machine's variables, picking the way as `select` does for names.

use core::fmt::{self, Debug, Write};

use super::select::ways;
use super::{Name, Named};

/// One more than a set or sequence may be declared to hold, which is enough to show that it has too many.
const MOST_ITEMS: usize = 257;
/// The longest `Debug` text that is kept.
const MOST_BYTES: usize = 1 << 16;

/// Writes the value of a variable or an argument.
#[macro_export]
macro_rules! write_value {
    ($out:ident, $value:expr) => {{
        use $crate::name::{AsDebug as _, AsDebugItems as _, AsName as _, AsNamedItems as _};
        (&&&&$crate::name::Datum(&$value)).write_value($out)
    }};
}

/// Writes an object's id or attribute, which is most exact as its `Debug` text.
#[macro_export]
macro_rules! write_field {
    ($out:ident, $value:expr) => {{
        use $crate::name::{FieldByDebug as _, FieldByName as _};
        (&&$crate::name::Datum(&$value)).write_field($out)
    }};
}

impl Name {
    fn items<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl Fn(T, &mut Self)) {
        self.piece("[");
        for (position, item) in items.into_iter().take(MOST_ITEMS).enumerate() {
            self.piece(if position == 0 { "" } else { ", " });
            write(item, self);
        }
        self.piece("]");
    }

    /// Adds a value's `Debug` text.
    pub fn debug(&mut self, value: &dyn Debug) {
        struct Limited<'a>(&'a mut Name, usize);
        impl Write for Limited<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.text(text);
                if self.0.length() > self.1 {
                    Err(fmt::Error)
                } else {
                    Ok(())
                }
            }
        }
        let most = self.length() + MOST_BYTES;
        if write!(Limited(self, most), "{value:?}").is_err() {
            self.unreadable();
        }
    }
}

/// A variable or an argument.
pub struct Datum<'a, T: ?Sized>(pub &'a T);

ways! {
    write_value:
    /// The first choice: a number, a boolean or an enum, in any cell or lock.
    AsName {
        impl[T: Named + ?Sized] &&&Datum<'_, T> => |value, out| value.name(out);
    }
    /// For a collection of those.
    AsNamedItems {
        impl['a, T: ?Sized] &&Datum<'a, T> where [&'a T: IntoIterator<Item: Named>] =>
            |items, out| out.items(items, |item, out| item.name(out));
    }
    /// For a collection of anything else.
    AsDebugItems {
        impl['a, T: ?Sized] &Datum<'a, T> where [&'a T: IntoIterator<Item: Debug>] =>
            |items, out| out.items(items, |item, out| out.debug(&item));
    }
    /// The last choice.
    AsDebug {
        impl[T: Debug + ?Sized] Datum<'_, T> => |value, out| out.debug(&value);
    }
}

ways! {
    write_field:
    /// The first choice.
    FieldByDebug {
        impl[T: Debug + ?Sized] &Datum<'_, T> => |value, out| out.debug(&value);
    }
    /// For an enum without `Debug`.
    FieldByName {
        impl[T: Named + ?Sized] Datum<'_, T> => |value, out| value.name(out);
    }
}
