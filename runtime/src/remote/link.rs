//! Cuts messages into lines, and sends those by the transport that the user has chosen.

use super::TABLES;
use crate::wire::{FIRST_DIGIT, MARK, NO_MEMORY, checksum};

/// The bytes of a line with its number and its checksum. A multiple of three, which make four characters.
const LINE: usize = 42;
const NUMBER: usize = 2;
const CHECKSUM: usize = 2;

/// It starts as zeros.
pub struct Link {
    handle: usize,
    /// The addresses whose fields were sent lately.
    known: [usize; 8 * TABLES],
    oldest: u16,
    line_number: u16,
    /// How many bytes of messages the line has.
    length: u8,
    line: [u8; LINE],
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
        self.known[usize::from(self.oldest) % (8 * TABLES)] = address;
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

        let mut text = [b'\n'; MARK.len() + LINE / 3 * 4 + 1];
        let digits = ((end + CHECKSUM) * 8).div_ceil(6);
        let byte = |at: usize| self.line.get(at).map_or(0, |&it| usize::from(it));
        let digit = |at: usize| {
            let bit = at * 6;
            FIRST_DIGIT + ((byte(bit / 8) | byte(bit / 8 + 1) << 8) >> (bit % 8) & 63) as u8
        };
        for (to, from) in text
            .iter_mut()
            .zip(MARK.bytes().chain((0..digits).map(digit)))
        {
            *to = from;
        }
        send(
            &mut self.handle,
            text.get(..=MARK.len() + digits).unwrap_or_default(),
        );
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
    for text in [MARK, NO_MEMORY, "\n"] {
        send(&mut 0, text.as_bytes());
    }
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
    let last_words = [MARK, crate::wire::LOG_FULL, "\n"];
    if *used + text.len() + last_words.map(str::len).iter().sum::<usize>() <= ROOM {
        write(used, text);
    } else if *used < ROOM {
        last_words.iter().for_each(|it| write(used, it.as_bytes()));
        *used = ROOM;
    }
}
