//! Counting a probe. Its first hit in a moment is sent at once, and a loop's repeats with the next news.

use super::TABLES;
use super::link::Link;
use super::thread;
use crate::wire::Message;

const ROOM: usize = 5 * TABLES;

/// The probes that were sent lately, with how often they have run since. No probe has the number 0.
pub struct Repeats {
    /// In halves, which need no padding.
    probes: [[u32; 2]; ROOM],
    counts: [u32; ROOM],
    used: u16,
}

fn send(link: &mut Link, [low, high]: [u32; 2], count: u32) {
    link.byte(Message::Hit as u8);
    for word in [low, high, count] {
        link.word(word as usize);
    }
}

impl Repeats {
    #[inline(never)]
    fn send_counts(&mut self, link: &mut Link) {
        let used = self
            .probes
            .iter()
            .zip(&mut self.counts)
            .take(self.used.into());
        for (&probe, count) in used.filter(|(_, count)| **count > 0) {
            send(link, probe, core::mem::take(count));
        }
    }

    /// Sends the counts, and forgets the probes.
    pub fn end(&mut self, link: &mut Link) {
        self.send_counts(link);
        self.used = 0;
    }

    #[inline(never)]
    fn count(&mut self, link: &mut Link, number: u64) {
        let probe = [number as u32, (number >> 32) as u32];
        let mut used = self
            .probes
            .iter()
            .zip(&mut self.counts)
            .take(self.used.into());
        match used.find(|(known, _)| known[0] == probe[0] && known[1] == probe[1]) {
            Some((_, count)) if *count < u32::MAX => return *count += 1,
            _ if usize::from(self.used) == ROOM => self.end(link),
            _ => self.send_counts(link),
        }
        send(link, probe, 1);
        if let Some(free) = self.probes.get_mut(usize::from(self.used)) {
            *free = probe;
            self.used += 1;
        }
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
