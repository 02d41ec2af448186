//! Names for the pointers and locks that need `std`.

extern crate std;

use std::boxed::Box;
use std::rc::Rc;
use std::string::String;
use std::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockWriteGuard, TryLockError, TryLockResult};

use super::standard::{header, holders, name_owned, name_shared, payloads};
use super::{Name, Named, Pointer};

payloads! {
    String => false |text, out| text.as_str().name(out);
}

holders! {
    Box<T> => false |pointer, out| name_owned::<T>(pointer, out);
    Rc<T>, Arc<T> => false |pointer, out| name_shared::<T>(pointer, out);
    Mutex<T> => true |mutex, out| out.locked(mutex, true, || even_if_poisoned(mutex.try_lock()), T::name);
    RwLock<T> => true |lock, out| out.locked(lock, true, || even_if_poisoned(lock.try_read()), T::name);
}

impl<T: ?Sized> Pointer for Box<T> {}
impl<T: ?Sized> Pointer for MutexGuard<'_, T> {}
impl<T: ?Sized> Pointer for RwLockWriteGuard<'_, T> {}

impl<T: ?Sized> Pointer for Rc<T> {
    const IS_SHARED: bool = true;
}

impl<T: ?Sized> Pointer for Arc<T> {
    const IS_SHARED: bool = true;
}

pub(super) fn lock_header(lock: &str) -> Option<usize> {
    header(lock, Mutex::new(0), |it| it.get_mut().ok())
        .or_else(|| header(lock, RwLock::new(0), |it| it.get_mut().ok()))
}

fn even_if_poisoned<G>(result: TryLockResult<G>) -> Option<G> {
    match result {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(error)) => Some(error.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::any::type_name;
    use std::cell::RefCell;

    use super::super::standard::offset_in;
    use super::*;

    #[test]
    fn a_value_lies_where_its_guard_says() {
        #[derive(Clone, Copy)]
        #[repr(align(64))]
        struct Wide(#[expect(dead_code, reason = "it gives the type a size")] u8);

        fn check<T: Copy>(value: T) {
            fn compare<L, T>(lock: &L, value: &T) {
                let offset = (&raw const *value).addr() - (&raw const *lock).addr();
                assert_eq!(offset_in(type_name::<L>(), align_of::<T>()), Some(offset));
            }
            let (mutex, lock, cell) = (Mutex::new(value), RwLock::new(value), RefCell::new(value));
            compare(&mutex, &*mutex.lock().unwrap());
            compare(&lock, &*lock.read().unwrap());
            compare(&cell, &*cell.borrow());
        }
        check(true);
        check(1_u16);
        check((1_u8, 1_u32));
        check(Some("text"));
        check(Wide(1));
        assert_eq!(offset_in("spin::Mutex<u8>", 1), None);
    }
}
