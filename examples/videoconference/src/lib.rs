//! A video conference of up to four calls, which pauses while the network is bad.

use std::collections::BTreeSet;
use std::time::Duration;

const MOST_CALLS: usize = 4;
const BEARABLE_LOSS: u8 = 10;
const PATIENCE: Duration = Duration::from_secs(5);

/// What a conference is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// There is no call.
    #[default]
    Idle,
    /// There is one call.
    OneCall,
    /// There are several calls, and room for more.
    NotFull,
    /// There is no room for another call.
    Full,
    /// The calls wait for the network.
    Recovering,
}

/// A conference.
#[derive(Default)]
pub struct Conference {
    phase: Phase,
    calls: BTreeSet<u8>,
    /// The percentage of packets lost.
    loss: u8,
    now: Duration,
    deadline: Duration,
}

impl Conference {
    /// What it is doing.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Calls a peer, if there is room and the network allows.
    pub fn dial(&mut self, peer: u8) {
        if !matches!(self.phase, Phase::Full | Phase::Recovering) {
            self.calls.insert(peer);
            self.carry_on();
        }
    }

    /// Ends the call with a peer.
    pub fn hang_up(&mut self, peer: u8) {
        self.calls.remove(&peer);
        if self.phase != Phase::Recovering {
            self.carry_on();
        }
    }

    /// Takes the latest measure of the packets lost.
    pub fn report_loss(&mut self, percent: u8) {
        self.loss = percent;
        match self.phase {
            Phase::Idle => {}
            Phase::Recovering if percent <= BEARABLE_LOSS => self.carry_on(),
            Phase::Recovering => {}
            _ if percent > BEARABLE_LOSS => {
                self.deadline = self.now + PATIENCE;
                self.phase = Phase::Recovering;
            }
            _ => {}
        }
    }

    /// Lets time pass.
    pub fn tick(&mut self, elapsed: Duration) {
        self.now += elapsed;
        if self.phase == Phase::Recovering && self.now >= self.deadline {
            self.calls.clear();
            self.loss = 0;
            self.phase = Phase::Idle;
        }
    }

    fn carry_on(&mut self) {
        self.phase = match self.calls.len() {
            0 => Phase::Idle,
            1 => Phase::OneCall,
            MOST_CALLS => Phase::Full,
            _ => Phase::NotFull,
        };
    }
}
