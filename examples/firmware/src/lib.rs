//! A conveyor that the main loop drives, and a lamp that a timer's interrupt blinks.

#![no_std]

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The most that the belt carries, in kilograms.
const MOST_LOAD: u16 = 50;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Belt {
    #[default]
    Stopped,
    Moving,
    Overloaded,
}

#[derive(Default)]
pub struct Conveyor {
    belt: Belt,
}

impl Conveyor {
    pub fn start(&mut self) {
        if self.belt == Belt::Stopped {
            self.belt = Belt::Moving;
        }
    }

    /// The scale is slow, so interrupts come while it is read.
    pub fn weigh(&mut self, scale: impl FnOnce() -> u16) {
        if scale() > MOST_LOAD && self.belt == Belt::Moving {
            self.belt = Belt::Overloaded;
        }
    }

    pub fn stop(&mut self) {
        self.belt = Belt::Stopped;
    }
}

pub struct Lamp {
    is_lit: AtomicBool,
}

impl Lamp {
    pub const fn dark() -> Self {
        let is_lit = AtomicBool::new(false);
        Self { is_lit }
    }

    pub fn tick(&self) {
        self.is_lit.store(!self.is_lit.load(Relaxed), Relaxed);
    }
}

#[test]
fn stops_while_moving() {
    let mut conveyor = Conveyor::default();
    conveyor.start();
    conveyor.stop();
    assert!(conveyor.belt == Belt::Stopped);
}
