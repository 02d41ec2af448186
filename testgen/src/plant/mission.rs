//! What the environment does in one run.

use std::time::Duration;

/// One run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mission {
    /// Its name, under which it counts as a test.
    pub name: String,
    /// Its legs, in order.
    pub legs: Vec<Leg>,
}

/// A time in which the environment stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Leg {
    /// The event that begins it, if one does.
    pub event: String,
    /// The environment's state, if it has a diagram.
    pub mode: String,
    /// How long it lasts.
    pub duration: Duration,
    /// The positions and the values of the signals that missions set.
    pub levels: Vec<(usize, f64)>,
}

impl Mission {
    /// How long it lasts.
    pub fn duration(&self) -> Duration {
        self.legs
            .iter()
            .fold(Duration::ZERO, |sum, it| sum.saturating_add(it.duration))
    }
}
