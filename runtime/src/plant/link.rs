//! Messages between the command and a controller's process, through a mapped file. A pipe would take longer than the step.

extern crate std;

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::time::Duration;
use std::ffi::CString;
use std::string::String;
use std::vec::Vec;

use crate::sys::{self, File};

/// How long the file must be.
pub const BYTES: usize = 1 << 20;

/// The word that says which [`Side`] has a message to read.
const TURN: usize = 0;
const LENGTH: usize = 1;
const MESSAGE: usize = 2;

/// A side that waits looks so many times, then gives its core away so many times, and then sleeps between its looks.
const SPINS: u32 = 300;
const YIELDS: u32 = 20_000;
const NAP: Duration = Duration::from_micros(200);

/// One end of a link. The two take turns, and the command begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// `cargo statecov simulate`.
    Command = 1,
    /// The test's process.
    Controller = 2,
}

/// Words that are read in the order of their writing. What is read past the end is zero.
#[derive(Default)]
pub struct Message {
    words: Vec<u64>,
    read: usize,
}

impl Message {
    /// Empties it, and writes its first word.
    pub fn begin(&mut self, word: u64) -> &mut Self {
        self.words.clear();
        self.put(word)
    }

    /// Writes a word.
    pub fn put(&mut self, word: u64) -> &mut Self {
        self.words.push(word);
        self
    }

    /// Writes a float.
    pub fn put_float(&mut self, value: f64) -> &mut Self {
        self.put(value.to_bits())
    }

    /// Writes a text.
    pub fn put_text(&mut self, text: &str) -> &mut Self {
        self.put(text.len() as u64);
        self.words.extend(crate::store::words_of(text.as_bytes()));
        self
    }

    /// Reads a word.
    pub fn word(&mut self) -> u64 {
        self.read += 1;
        self.words.get(self.read - 1).copied().unwrap_or(0)
    }

    /// Reads a float.
    pub fn float(&mut self) -> f64 {
        f64::from_bits(self.word())
    }

    /// Reads a text.
    pub fn text(&mut self) -> String {
        let length = BYTES.min(self.word() as usize);
        let words = (0..length.div_ceil(8)).flat_map(|_| self.word().to_ne_bytes());
        String::from_utf8_lossy(&Vec::from_iter(words.take(length))).into_owned()
    }
}

/// One side's view of the file.
pub struct Link {
    words: &'static [AtomicU64],
    side: Side,
}

impl Link {
    /// Maps a file of [`BYTES`] bytes for good.
    pub fn open(path: &str, side: Side) -> Option<Self> {
        let file = File::open(&CString::new(path).ok()?).filter(|it| it.size() >= BYTES)?;
        // SAFETY: no mapping is replaced, this one is never released, and both sides use only atomics on it.
        let words = unsafe {
            let start = sys::map(Some((&file, 0)), BYTES, None)?;
            core::slice::from_raw_parts(start.as_ptr().cast(), BYTES / 8)
        };
        Some(Self { words, side })
    }

    /// Hands a message to the other side.
    pub fn send(&self, message: &Message) {
        let other = match self.side {
            Side::Command => Side::Controller,
            Side::Controller => Side::Command,
        };
        for (word, &value) in self.words[MESSAGE..].iter().zip(&message.words) {
            word.store(value, Relaxed);
        }
        self.words[LENGTH].store(message.words.len() as u64, Relaxed);
        self.words[TURN].store(other as u64, Release);
    }

    /// Waits for a message. Where that takes long, `is_worth_waiting` is asked now and then. False if it has said no.
    pub fn receive(
        &self,
        message: &mut Message,
        is_worth_waiting: &mut dyn FnMut() -> bool,
    ) -> bool {
        let mut looks = 0;
        while self.words[TURN].load(Acquire) != self.side as u64 {
            if looks < SPINS {
                core::hint::spin_loop();
            } else if looks < SPINS + YIELDS {
                sys::yield_now();
            } else if is_worth_waiting() {
                std::thread::sleep(NAP);
            } else {
                return false;
            }
            looks = looks.saturating_add(1);
        }
        let length = self.words[LENGTH].load(Relaxed) as usize;
        let sent = self.words[MESSAGE..].iter().take(length);
        message.words.clear();
        message.words.extend(sent.map(|it| it.load(Relaxed)));
        message.read = 0;
        true
    }
}
