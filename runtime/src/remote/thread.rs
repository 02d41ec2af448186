//! The one recorder, which a probe has to itself while interrupts are held.

use core::mem::MaybeUninit;

use super::count::Repeats;
use super::link::{self, Link};
use super::name::Places;
use super::processor;
use crate::wire::{self, Message};

/// Tells memory that has been set up from whatever a board has at power-on.
const READY: u32 = 0x57a7_ec0f;

/// All of it but `ready` starts as zeros. What is used most comes first, where the shortest instructions reach it.
#[repr(C)]
pub struct Recorder {
    pub link: Link,
    ready: u32,
    /// How many messages have begun a moment.
    pub moment: u32,
    exception: u16,
    /// Set while the recorder runs, which may call probed code.
    is_busy: bool,
    /// Whether interrupts were held before it began to.
    interrupts: u8,
    pub repeats: Repeats,
    pub places: Places,
}

#[cfg_attr(not(target_arch = "wasm32"), unsafe(link_section = ".bss.__statecov"))]
static mut RECORDER: MaybeUninit<Recorder> = MaybeUninit::uninit();

const _: () = assert!(size_of::<Recorder>() <= 256 * super::TABLES);

/// Runs `work` on the recorder, and sends what it has said. None if the probe is not to count.
#[inline(always)]
pub fn with<R>(work: impl FnOnce(&mut Recorder) -> R) -> Option<R> {
    let recorder = acquire()?;
    let result = work(recorder);
    recorder.release();
    Some(result)
}

/// Holds interrupts back until the recorder is released.
#[inline(never)]
fn acquire() -> Option<&'static mut Recorder> {
    let interrupts = processor::hold_interrupts();
    let recorder = (&raw mut RECORDER).cast::<Recorder>();
    // SAFETY: interrupts are held, and `is_busy` keeps a second borrow out.
    let recorder = unsafe {
        if !set_up(recorder) || (&raw mut (*recorder).is_busy).replace(true) {
            processor::restore_interrupts(interrupts);
            return None;
        }
        &mut *recorder
    };
    recorder.interrupts = interrupts as u8;
    if recorder.exception != processor::exception() {
        recorder.exception = processor::exception();
        recorder.begin(Message::Context);
        recorder.link.word(recorder.exception.into());
    }
    Some(recorder)
}

/// Clears the recorder unless that has been done. False if its memory cannot be written.
unsafe fn set_up(recorder: *mut Recorder) -> bool {
    // SAFETY: the caller's promise that interrupts are held. Zeros are a valid recorder.
    unsafe {
        let ready = &raw mut (*recorder).ready;
        if ready.read_volatile() == READY {
            return true;
        }
        // Plain writes would link `memset`, which is larger than this whole function.
        for word in 0..size_of::<Recorder>() / size_of::<u32>() {
            recorder.cast::<u32>().add(word).write_volatile(0);
        }
        ready.write_volatile(READY);
        if ready.read_volatile() != READY {
            link::report_no_memory();
            return false;
        }
        (*recorder).link.byte(wire::VERSION);
        (*recorder).moment = 1;
        true
    }
}

impl Recorder {
    /// Sends what has been said, and lets interrupts in as before.
    #[inline(never)]
    fn release(&mut self) {
        self.link.flush();
        self.is_busy = false;
        processor::restore_interrupts(self.interrupts.into());
    }

    /// Starts a message that begins a moment, and gives that.
    #[inline(never)]
    pub fn begin(&mut self, message: Message) -> u32 {
        self.repeats.end(&mut self.link);
        self.link.byte(message as u8);
        self.moment = self.moment.wrapping_add(1);
        self.moment
    }
}

/// A test that is running.
pub struct Test;

/// See [`crate::test`].
pub fn begin_test(module: &str, name: &str) -> Test {
    tell_test(module, name);
    Test
}

impl Drop for Test {
    /// The next test may have no probe at its start.
    fn drop(&mut self) {
        tell_test("", "");
    }
}

#[inline(never)]
fn tell_test(module: &str, name: &str) {
    with(|recorder| {
        recorder.begin(Message::Test);
        recorder.link.text(module);
        recorder.link.text(name);
    });
}
