//! A thermostat with hysteresis.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Off,
    Heating,
}

pub struct Thermostat {
    mode: Mode,
    celsius: f64,
}

impl Default for Thermostat {
    fn default() -> Self {
        Self { mode: Mode::Off, celsius: 20.0 }
    }
}

impl Thermostat {
    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn sample(&mut self, reading: f64) {
        self.celsius = reading;
        match self.mode {
            Mode::Off if reading < 18.5 => self.mode = Mode::Heating,
            Mode::Heating if reading > 21.5 => self.mode = Mode::Off,
            _ => {}
        }
    }

    /// The share of its power that the heater gives.
    pub fn power(&self) -> f64 {
        if self.mode == Mode::Heating { 1.0 } else { 0.0 }
    }
}
