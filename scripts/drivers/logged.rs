/// Logs a write of the state to the file that `WRITES` names, with the stack. Appended to a patched copy.
#[allow(missing_docs, unreachable_pub, dead_code, missing_debug_implementations)]
pub(crate) mod logged {
    extern crate std;
    use std::{fmt::Debug, format, io::Write, string::String};

    pub struct Place<'a, T: Debug>(String, &'a mut T);

    pub fn place<T: Debug>(place: &mut T) -> Place<'_, T> {
        Place(format!("{place:?}"), place)
    }

    pub fn set<T: Debug + Copy>(cell: &core::cell::Cell<T>, value: T) {
        *place(&mut cell.replace(value)) = value;
    }

    impl<T: Debug> core::ops::Deref for Place<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.1
        }
    }

    impl<T: Debug> core::ops::DerefMut for Place<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.1
        }
    }

    impl<T: Debug> Drop for Place<'_, T> {
        fn drop(&mut self) {
            let stack = format!("{}", std::backtrace::Backtrace::force_capture()).replace('\n', " ");
            let mut log = std::fs::File::options().append(true).open(std::env::var("WRITES").unwrap()).unwrap();
            log.write_all(format!("{}\t{:?}\t{stack}\n", self.0, self.1).as_bytes()).unwrap();
        }
    }
}
