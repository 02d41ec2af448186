//! Shares a helicopter's demand for current between a slow source and a fast battery.

/// The most amperes of the source and of the battery.
const SOURCE_LIMIT: f64 = 40.0;
const BATTERY_LIMIT: f64 = 30.0;
/// The amperes that the source adds while the bus is low.
const REFILL: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Source,
    Assist,
    Refill,
}

#[derive(Default)]
pub struct Manager {
    mode: Mode,
    source: f64,
    battery: f64,
}

impl Manager {
    pub fn sample(&mut self, demand: f64, supplied: f64, volts: f64) {
        match self.mode {
            Mode::Source | Mode::Refill if demand > 40.0 => self.mode = Mode::Assist,
            Mode::Source if volts < 27.0 => self.mode = Mode::Refill,
            Mode::Assist if demand < 35.0 => self.mode = Mode::Source,
            Mode::Refill if volts >= 28.0 => self.mode = Mode::Source,
            _ => {}
        }
        (self.source, self.battery) = match self.mode {
            Mode::Source => (demand, 0.0),
            Mode::Refill => (demand + REFILL, 0.0),
            Mode::Assist => (demand, demand - supplied),
        };
    }

    /// The amperes that the source is to give.
    pub fn source(&self) -> f64 {
        self.source.min(SOURCE_LIMIT)
    }

    /// The amperes that the battery is to give.
    pub fn battery(&self) -> f64 {
        self.battery.clamp(0.0, BATTERY_LIMIT)
    }
}
