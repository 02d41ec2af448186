//! Outlives Ctrl-C and SIGTERM while the tests run, so that what they recorded is still reported.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, PoisonError};

/// The cargo that is running the tests, or 0.
static CHILD: AtomicU32 = AtomicU32::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While it lives, a signal goes to the tests, and a second kills them. Later, one ends this process as usual.
pub(super) struct Relay(());

impl Relay {
    pub fn start() -> io::Result<Self> {
        static LISTENING: Mutex<bool> = Mutex::new(false);
        let mut listening = LISTENING.lock().unwrap_or_else(PoisonError::into_inner);
        if !*listening {
            system::listen()?;
            *listening = true;
        }
        Ok(Self(()))
    }

    pub fn direct_to(&self, child: &Child) {
        CHILD.store(child.id(), SeqCst);
    }

    /// Whether a signal came. `status` is cargo's.
    pub fn finish(self, status: ExitStatus) -> bool {
        // Ctrl-C reaches cargo and us at once, and cargo's death may be noticed first.
        if system::was_interrupted(status) && !INTERRUPTED.load(SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        INTERRUPTED.load(SeqCst)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        CHILD.store(0, SeqCst);
    }
}

/// A signal that came while tests were running.
struct Interruption {
    child: u32,
    is_repeated: bool,
}

/// Notes a signal. None if no tests are running.
fn interrupt() -> Option<Interruption> {
    let is_repeated = INTERRUPTED.swap(true, SeqCst);
    let child = CHILD.load(SeqCst);
    (child != 0).then_some(Interruption { child, is_repeated })
}
