//! Counting a probe. Its first hit in a moment is sent at once, and a loop's repeats with the next news.

use super::TABLES;
use super::link::Link;
use super::thread;
use crate::wire::Message;

const ROOM: usize = 5 * TABLES;

/// A probe, and how often it has run since it was sent. Its bytes are those of a [`Message::Hit`].
#[repr(C)]
struct Repeat {
    /// In halves, which need no padding.
    probe: [u32; 2],
    count: u32,
}

impl Repeat {
    #[inline(never)]
    fn send(&mut self, link: &mut Link) {
        link.byte(Message::Hit as u8);
        // SAFETY: it has no padding. Every target is little-endian.
        link.bytes(unsafe { &*(&raw const *self).cast::<[u8; size_of::<Self>()]>() });
        self.count = 0;
    }
}

/// The probes that were sent lately.
#[repr(C)]
pub struct Repeats {
    used: usize,
    all: [Repeat; ROOM],
}

impl Repeats {
    #[inline(never)]
    fn send_counts(&mut self, link: &mut Link) {
        for repeat in &mut self.all {
            if repeat.count > 0 {
                repeat.send(link);
            }
        }
    }

    /// Sends the counts, and forgets the probes.
    pub fn end(&mut self, link: &mut Link) {
        self.send_counts(link);
        self.used = 0;
    }

    #[inline(never)]
    fn count(&mut self, link: &mut Link, number: u64) {
        let [low, high] = [number as u32, (number >> 32) as u32];
        for known in self.all.iter_mut().take(self.used) {
            if known.probe[0] == low && known.probe[1] == high && known.count < u32::MAX {
                return known.count += 1;
            }
        }
        self.send_counts(link);
        let free = if self.used < ROOM { self.used } else { 0 };
        self.used = free + 1;
        self.all[free] = Repeat {
            probe: [low, high],
            count: 1,
        };
        self.all[free].send(link);
    }
}

/// The moment in which a decision or comparison started, or [`Moment::NOW`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Moment(u32);

impl Moment {
    /// For code that cannot change a state before it is counted.
    pub const NOW: Self = Self(0);
}

/// The current moment, for something that is counted only after code that may change a state.
#[inline(never)]
pub extern "C" fn now() -> Moment {
    Moment(thread::with(|recorder| recorder.moment).unwrap_or(0))
}

/// Counts a probe.
#[inline(never)]
pub extern "C" fn hit(probe: u64) {
    count_at(Moment::NOW, probe);
}

#[inline(always)]
pub fn hit_and_give<R>(probe: u64, result: R) -> R {
    hit(probe);
    result
}

#[inline(always)]
pub fn hit_at<R>(moment: Moment, probe: u64, result: R) -> R {
    count_at(moment, probe);
    result
}

#[inline(never)]
fn count_at(moment: Moment, probe: u64) {
    thread::with(|recorder| {
        if cfg!(statecov_stateless) || moment == Moment::NOW || moment.0 == recorder.moment {
            return recorder.repeats.count(&mut recorder.link, probe);
        }
        recorder.link.byte(Message::HitAt as u8);
        recorder.link.word(moment.0 as usize);
        recorder.link.long(probe);
    });
}

/// Counts a vector for which its decision has no counter set aside.
#[inline(never)]
pub extern "C" fn hit_large_vector(moment: Moment, probe: u64, vector: u64) {
    thread::with(|recorder| {
        recorder.link.byte(Message::Vector as u8);
        recorder.link.word(moment.0 as usize);
        recorder.link.long(probe);
        recorder.link.long(vector);
    });
}
