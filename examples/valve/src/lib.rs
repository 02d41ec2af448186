//! A motorised valve: one pin drives it, and another says when it has opened.
//!
//! All its tests are generated: `cargo statecov generate --output-path tests/generated.rs`.

#![no_std]

use embedded_hal::digital::{InputPin, OutputPin};

/// How many polls the valve may take to open.
const PATIENCE: u8 = 3;

/// What the valve is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The motor is off.
    Closed,
    /// The motor runs, and the switch has not answered yet.
    Opening,
    /// The switch has answered.
    Open,
    /// A pin failed, or the valve is stuck.
    Fault,
}

/// The driver.
pub struct Valve<Motor, Switch> {
    state: State,
    motor: Motor,
    switch: Switch,
    polls: u8,
}

impl<Motor: OutputPin, Switch: InputPin> Valve<Motor, Switch> {
    /// A closed valve.
    pub fn new(motor: Motor, switch: Switch) -> Self {
        Self { state: State::Closed, motor, switch, polls: 0 }
    }

    /// What it is doing.
    pub fn state(&self) -> State {
        self.state
    }

    /// Starts to open it.
    pub fn open(&mut self) {
        if self.state == State::Closed {
            self.polls = 0;
            self.state = if self.motor.set_high().is_ok() { State::Opening } else { State::Fault };
        }
    }

    /// Looks at the switch.
    pub fn poll(&mut self) {
        if self.state != State::Opening {
            return;
        }
        self.polls += 1;
        match self.switch.is_high() {
            Ok(true) => self.state = State::Open,
            Ok(false) if self.polls < PATIENCE => {}
            Ok(false) | Err(_) => self.state = State::Fault,
        }
    }

    /// Lets the spring close it. This also clears a fault.
    pub fn close(&mut self) {
        if self.state != State::Closed && self.motor.set_low().is_ok() {
            self.state = State::Closed;
        }
    }
}
