//! Names for `core`'s numbers, pointers and cells. None of them blocks or panics.

use core::any::type_name;
use core::cell::{Cell, Ref, RefCell, RefMut};
use core::ops::Deref;
use core::pin::Pin;
use core::sync::atomic::{self, Ordering};

use super::{Name, Named, Pointer};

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
    str => false |text, out| { out.wind(); out.text(text) };
    atomic::AtomicI8, atomic::AtomicI16, atomic::AtomicI32, atomic::AtomicIsize, atomic::AtomicU8,
    atomic::AtomicU16, atomic::AtomicU32, atomic::AtomicUsize => true |n, out| name_atomic(n.as_ptr(), || n.load(Ordering::Relaxed), out);
}

#[cfg(target_has_atomic = "64")]
payloads! {
    atomic::AtomicI64, atomic::AtomicU64 => true |n, out| name_atomic(n.as_ptr(), || n.load(Ordering::Relaxed), out);
}

/// What an atomic holds is a place too, since `get_mut` lends it.
fn name_atomic<T: Named>(held: *const T, load: impl FnOnce() -> T, out: &mut Name) {
    if out.exclude_sharers() {
        out.note(held, T::name, false);
        load().name(out);
    }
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
        name_atomic(self.as_ptr(), || self.load(Ordering::Relaxed), out);
    }

    fn list(out: &mut Name) {
        bool::list(out);
    }
}

macro_rules! holders {
    ($($($type:ty),* => $cell:literal |$holder:ident, $out:ident| $name:expr;)*) => {$($(
        impl<T: Named + ?Sized> Named for $type {
            const PAYLOAD: bool = T::PAYLOAD;
            const CELL: bool = $cell;

            #[inline(always)]
            fn name(&self, $out: &mut Name) {
                let $holder = self;
                $name
            }

            fn list(out: &mut Name) {
                T::list(out);
            }
        }
    )*)*};
}

pub(super) use {holders, payloads};

#[inline(always)]
pub(super) fn name_owned<T: Named + ?Sized>(pointee: &T, out: &mut Name) {
    out.wind();
    out.at(pointee, T::name)
}

#[inline(always)]
pub(super) fn name_shared<T: Named + ?Sized>(pointee: &T, out: &mut Name) {
    if T::CELL {
        out.shared_at(pointee)
    } else {
        out.wind()
    }
    out.at(pointee, T::name)
}

// Each says whether it is a cell.
holders! {
    &mut T => false |pointer, out| name_owned::<T>(pointer, out);
    &T => false |pointer, out| name_shared::<T>(pointer, out);
    // SAFETY: naming runs none of the user's code, so nothing sets the cell meanwhile.
    Cell<T> => true |cell, out| out.at(unsafe { &*cell.as_ptr() }, T::name);
    RefCell<T> => true |cell, out| out.locked(cell, true, || cell.try_borrow().ok(), T::name);
}

impl<T: ?Sized> Pointer for Ref<'_, T> {}
impl<T: ?Sized> Pointer for RefMut<'_, T> {}

/// Where a lock with this name and alignment has its value, if it is one of the standard library's.
///
/// The value may be unsized, so it is the last field. A lock of one byte tells where the other fields end.
pub(super) fn offset_in(lock: &str, alignment: usize) -> Option<usize> {
    let header = header(lock, RefCell::new(0), |it| Some(it.get_mut()));
    #[cfg(not(target_os = "none"))]
    let header = header.or_else(|| super::owned::lock_header(lock));
    Some(header?.next_multiple_of(alignment))
}

/// Where the example has its byte, if `lock` names the same kind of lock.
pub(super) fn header<L>(
    lock: &str,
    mut example: L,
    value: fn(&mut L) -> Option<&mut u8>,
) -> Option<usize> {
    lock.strip_prefix(type_name::<L>().strip_suffix("u8>")?)?;
    Some((&raw const *value(&mut example)?).addr() - (&raw const example).addr())
}

impl<P: Deref<Target: Named>> Named for Pin<P> {
    fn name(&self, out: &mut Name) {
        out.wind();
        out.at(&**self, P::Target::name);
    }

    fn list(out: &mut Name) {
        P::Target::list(out);
    }
}

/// Names what an `Option` or a `Result` holds, or else says `full` or `empty`.
fn name_held<T: Named>(held: Option<&T>, [full, empty]: [&'static str; 2], out: &mut Name) {
    out.wind();
    match held {
        Some(held) if !T::PAYLOAD => out.at(held, T::name),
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
        // `None` is the lack of an event.
        if out.is_event && !T::PAYLOAD {
            return T::list(out);
        }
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
                let tuple = out.begin_tuple();
                $(out.piece($before); self.$index.name(out);)*
                out.piece(")");
                out.end_tuple(tuple);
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
