//! Stubs for tests. Each records its calls and returns what was scripted; its clones share both.
//!
//! `cargo statecov init` drafted this file, and it is yours to edit.

#![allow(dead_code, unused_extern_crates, unused_imports, unused_variables)]

// Scenarios and sneak paths build this file into the crate, which may be `no_std`.
extern crate std;

use std::collections::VecDeque;
use std::fmt;
use std::string::String;
use std::sync::{Arc, Mutex};
use std::vec::Vec;

/// The calls that a stub has had.
#[derive(Clone, Debug, Default)]
pub struct Calls(Arc<Mutex<Vec<String>>>);

impl Calls {
    fn record(&self, call: impl Into<String>) {
        self.0.lock().unwrap().push(call.into());
    }

    /// The calls since this was last asked, oldest first.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// What the next calls of one method return.
pub struct Script<T>(Arc<Mutex<VecDeque<T>>>);

impl<T> Script<T> {
    /// Adds a value, which one call returns.
    pub fn push(&self, value: T) {
        self.0.lock().unwrap().push_back(value);
    }

    fn next(&self) -> Option<T> {
        self.0.lock().unwrap().pop_front()
    }
}

impl<T> Clone for Script<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Script<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> fmt::Debug for Script<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Script")
    }
}

pub use inputpin_stub::InputPinStub;

mod inputpin_stub {
    use core::{convert::From, ops::Not};
    use embedded_hal::digital::*;

    use super::{Calls, Script, std};

    #[derive(Clone, Debug, Default)]
    pub struct InputPinStub {
        pub calls: Calls,
        pub is_high: Script<Result<bool, ErrorKind>>,
        pub is_low: Script<Result<bool, ErrorKind>>,
    }

    impl ErrorType for InputPinStub {
        type Error = ErrorKind;
    }

    impl InputPin for InputPinStub {
        fn is_high(&mut self) -> Result<bool, ErrorKind> {
            self.calls.record("is_high()");
            self.is_high.next().unwrap_or(Ok(false))
        }

        fn is_low(&mut self) -> Result<bool, ErrorKind> {
            self.calls.record("is_low()");
            self.is_low.next().unwrap_or(Ok(false))
        }
    }
}

pub use outputpin_stub::OutputPinStub;

mod outputpin_stub {
    use core::{convert::From, ops::Not};
    use embedded_hal::digital::*;

    use super::{Calls, Script, std};

    #[derive(Clone, Debug, Default)]
    pub struct OutputPinStub {
        pub calls: Calls,
        pub set_low: Script<Result<(), ErrorKind>>,
        pub set_high: Script<Result<(), ErrorKind>>,
    }

    impl ErrorType for OutputPinStub {
        type Error = ErrorKind;
    }

    impl OutputPin for OutputPinStub {
        fn set_low(&mut self) -> Result<(), ErrorKind> {
            self.calls.record("set_low()");
            self.set_low.next().unwrap_or(Ok(()))
        }

        fn set_high(&mut self) -> Result<(), ErrorKind> {
            self.calls.record("set_high()");
            self.set_high.next().unwrap_or(Ok(()))
        }
    }
}
