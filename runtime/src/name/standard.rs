//! Names for the standard library's numbers, pointers and cells. None of them blocks or panics.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::atomic::{self, Ordering};
use std::sync::{Arc, Mutex, RwLock, TryLockError, TryLockResult};

use super::{Name, Named};

macro_rules! payloads {
    ($($($type:ty),* => $cell:literal |$value:ident, $out:ident| $name:expr;)*) => {$($(
        impl Named for $type {
            const PAYLOAD: bool = true;
            const CELL: bool = $cell;

            #[allow(unused_comparisons, clippy::absurd_extreme_comparisons, clippy::unnecessary_cast, reason = "one body serves signed and unsigned types")]
            fn name(&self, $out: &mut Name) {
                let $value = self;
                $name
            }
        }
    )*)*};
}

payloads! {
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize => false |n, out| out.number(*n < 0, n.abs_diff(0) as u128);
    char => false |c, out| out.text(c.encode_utf8(&mut [0; 4]));
    str, String => false |text, out| out.text(text);
    atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32, atomic::AtomicI64, atomic::AtomicIsize, atomic::AtomicU8,
    atomic::AtomicU16, atomic::AtomicU32, atomic::AtomicU64, atomic::AtomicUsize => true |n, out| n.load(Ordering::Relaxed).name(out);
}

fn list_names(names: &[&'static str], out: &mut Name) {
    for name in names {
        out.piece(name);
        out.alternative();
    }
}

impl Named for bool {
    const PAYLOAD: bool = true;

    fn name(&self, out: &mut Name) {
        out.piece(if *self { "true" } else { "false" });
    }

    fn list(out: &mut Name) {
        out.choice(|out| list_names(&["false", "true"], out));
    }
}

impl Named for atomic::AtomicBool {
    const CELL: bool = true;

    fn name(&self, out: &mut Name) {
        self.load(Ordering::Relaxed).name(out);
    }

    fn list(out: &mut Name) {
        bool::list(out);
    }
}

macro_rules! holders {
    ($($($type:ty),* => $cell:literal $shares:literal |$holder:ident| $held:expr;)*) => {$($(
        impl<T: Named + ?Sized> Named for $type {
            const PAYLOAD: bool = T::PAYLOAD;
            const CELL: bool = $cell;

            #[inline(always)]
            fn name(&self, out: &mut Name) {
                let $holder = self;
                match $held {
                    Some(held) => {
                        if $shares && T::CELL {
                            out.shared_at::<T>(&held);
                        }
                        T::name(&held, out)
                    }
                    None => out.unreadable(),
                }
            }

            fn list(out: &mut Name) {
                T::list(out);
            }
        }
    )*)*};
}

// Each says whether it is a cell, and whether others may share what it holds.
holders! {
    &mut T, Box<T> => false false |pointer| Some(&**pointer);
    &T, Rc<T>, Arc<T> => false true |pointer| Some(&**pointer);
    // SAFETY: naming runs none of the user's code, so nothing sets the cell meanwhile.
    Cell<T> => true false |cell| Some(unsafe { &*cell.as_ptr() });
    RefCell<T> => true false |cell| cell.try_borrow().ok();
    Mutex<T> => true false |mutex| even_if_poisoned(mutex.try_lock());
    RwLock<T> => true false |lock| even_if_poisoned(lock.try_read());
}

fn even_if_poisoned<G>(result: TryLockResult<G>) -> Option<G> {
    match result {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(error)) => Some(error.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl<P: Deref<Target: Named>> Named for Pin<P> {
    fn name(&self, out: &mut Name) {
        P::Target::name(self, out);
    }

    fn list(out: &mut Name) {
        P::Target::list(out);
    }
}

/// Names what an `Option` or a `Result` holds, or else says `full` or `empty`.
fn name_held<T: Named>(held: Option<&T>, [full, empty]: [&'static str; 2], out: &mut Name) {
    match held {
        Some(held) if !T::PAYLOAD => held.name(out),
        Some(_) => out.piece(full),
        None => out.piece(empty),
    }
}

fn list_held<T: Named>([full, empty]: [&'static str; 2], out: &mut Name) {
    out.choice(|out| {
        if T::PAYLOAD {
            out.piece(full)
        } else {
            T::list(out)
        }
        out.alternative();
        list_names(&[empty], out);
    });
}

impl<T: Named> Named for Option<T> {
    fn name(&self, out: &mut Name) {
        name_held(self.as_ref(), ["Some", "None"], out);
    }

    fn list(out: &mut Name) {
        list_held::<T>(["Some", "None"], out);
    }
}

impl<T: Named, E> Named for Result<T, E> {
    fn name(&self, out: &mut Name) {
        name_held(self.as_ref().ok(), ["Ok", "Err"], out);
    }

    fn list(out: &mut Name) {
        list_held::<T>(["Ok", "Err"], out);
    }
}

macro_rules! tuples {
    ($(($($before:literal $type:ident $index:tt),*))*) => {$(
        impl<$($type: Named),*> Named for ($($type,)*) {
            fn name(&self, out: &mut Name) {
                $(out.piece($before); self.$index.name(out);)*
                out.piece(")");
            }

            fn list(out: &mut Name) {
                $(out.piece($before); $type::list(out);)*
                out.piece(")");
            }
        }
    )*};
}

tuples! {
    ("(" A 0, ", " B 1)
    ("(" A 0, ", " B 1, ", " C 2)
    ("(" A 0, ", " B 1, ", " C 2, ", " D 3)
}
