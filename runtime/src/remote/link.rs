//! Cuts messages into lines, and sends those by the transport that the user has chosen.

use core::mem::MaybeUninit;

use super::TABLES;
use crate::wire::{FIRST_DIGIT, MARK, NO_MEMORY, checksum};

/// The bytes of a line with its number and its checksum. A multiple of three, which make four characters.
const LINE: usize = 42;
const NUMBER: usize = 2;
const CHECKSUM: usize = 2;
/// A byte tells which is the oldest.
const KNOWN: usize = if TABLES < 32 { 8 * TABLES } else { 256 };

/// It starts as zeros.
#[repr(C)]
pub struct Link {
    /// How many bytes of messages the line has.
    length: u8,
    oldest: u8,
    line_number: u16,
    handle: usize,
    line: [u8; LINE],
    /// The addresses whose fields were sent lately.
    known: [usize; KNOWN],
}

impl Link {
    #[inline(never)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if usize::from(self.length) >= LINE - NUMBER - CHECKSUM {
                self.flush();
            }
            self.line[(NUMBER + usize::from(self.length)).min(LINE - 1)] = byte;
            self.length += 1;
        }
    }

    #[inline(never)]
    pub fn byte(&mut self, byte: u8) {
        self.bytes(&[byte]);
    }

    #[inline(never)]
    pub fn word(&mut self, word: usize) {
        self.bytes(&(word as u32).to_le_bytes());
    }

    #[inline(never)]
    pub fn long(&mut self, long: u64) {
        self.bytes(&long.to_le_bytes());
    }

    #[inline(never)]
    pub fn text(&mut self, text: &str) {
        let length = text.len().min(u16::MAX.into());
        self.bytes(&(length as u16).to_le_bytes());
        self.bytes(&text.as_bytes()[..length]);
    }

    /// Sends whether something follows, and gives the same.
    pub fn flag(&mut self, follows: bool) -> bool {
        self.byte(follows.into());
        follows
    }

    /// Whether this is the first call for an address, as far as is remembered.
    #[inline(never)]
    pub fn is_new(&mut self, address: usize) -> bool {
        if self.known.contains(&address) {
            return false;
        }
        self.oldest = self.oldest.wrapping_add(1);
        self.known[usize::from(self.oldest) % KNOWN] = address;
        true
    }

    /// Sends an address, and says whether its fields must follow. Things of different kinds may share an address.
    #[inline(never)]
    pub fn refer(&mut self, address: usize, kind: Kind) -> bool {
        self.word(address);
        let is_new = self.is_new(address.rotate_left(3) ^ kind as usize);
        self.flag(is_new)
    }

    /// Sends what has been gathered.
    #[inline(never)]
    pub fn flush(&mut self) {
        let end = (NUMBER + usize::from(core::mem::take(&mut self.length))).min(LINE - CHECKSUM);
        if end == NUMBER {
            return;
        }
        [self.line[0], self.line[1]] = self.line_number.to_le_bytes();
        // Only a start has the number 0.
        self.line_number = self.line_number.checked_add(1).unwrap_or(1);
        [self.line[end], self.line[end + 1]] = checksum(&self.line[..end]).to_le_bytes();

        // Filling it first would link `memset`.
        let mut text = [MaybeUninit::uninit(); MARK.len() + LINE / 3 * 4 + 1];
        let last = MARK.len() + ((end + CHECKSUM) * 8).div_ceil(6);
        let (mut bits, mut count, mut bytes) = (0, 0, self.line.iter());
        for (at, character) in text.iter_mut().enumerate() {
            if let Some(&mark) = MARK.as_bytes().get(at) {
                character.write(mark);
                continue;
            } else if at == last {
                character.write(b'\n');
                break;
            } else if count < 6 {
                bits |= bytes.next().map_or(0, |&it| u32::from(it)) << count;
                count += 8;
            }
            character.write(FIRST_DIGIT + (bits & 63) as u8);
            (bits, count) = (bits >> 6, count - 6);
        }
        // SAFETY: a full line's digits fit, so all up to the last character is written.
        send(&mut self.handle, unsafe {
            core::slice::from_raw_parts(text.as_ptr().cast(), last + 1)
        });
    }
}

/// What an address stands for.
#[derive(Clone, Copy)]
pub enum Kind {
    Machine = 1,
    Method,
    Site,
    Claim,
    Type,
}

/// Says that nothing can be recorded.
#[cold]
pub fn report_no_memory() {
    send(&mut 0, NO_MEMORY.as_bytes());
}

#[cfg(statecov_transport = "semihosting")]
use super::processor::print as send;

#[cfg(statecov_transport = "function")]
fn send(_: &mut usize, text: &[u8]) {
    // SAFETY: the wrapper adds it to each program.
    unsafe extern "Rust" {
        safe fn __statecov_send(bytes: &[u8]);
    }
    __statecov_send(text);
}

/// Adds to the log that a debugger dumps.
#[cfg(statecov_transport = "memory")]
fn send(used: &mut usize, text: &[u8]) {
    const ROOM: usize = 256 * (super::SCALE - 1);
    #[unsafe(no_mangle)]
    #[unsafe(link_section = ".bss.__statecov")]
    static mut STATECOV_LOG: [u8; ROOM] = [0; ROOM];

    let write = |used: &mut usize, text: &[u8]| {
        for &byte in text {
            // SAFETY: there is room, and interrupts are held. Only the debugger reads it.
            unsafe {
                (&raw mut STATECOV_LOG)
                    .cast::<u8>()
                    .add(*used)
                    .write_volatile(byte)
            };
            *used += 1;
        }
    };
    // It may hold the log of an earlier start.
    if *used == 0 {
        (0..ROOM).for_each(|mut at| write(&mut at, &[0]));
    }
    let last_words = crate::wire::LOG_FULL.as_bytes();
    if *used + text.len() + last_words.len() <= ROOM {
        write(used, text);
    } else if *used < ROOM {
        write(used, last_words);
        *used = ROOM;
    }
}
