//! What one mission against a plant did. Its size does not depend on the mission's length.

use serde::{Deserialize, Serialize};

use crate::Place;

/// One mission as it ran. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Simulation {
    /// The mission's name, under which it counts as a test.
    pub name: String,
    /// How long it was to last.
    pub duration: f64,
    /// Why it did not, if it did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    /// The controller's first changes of state.
    pub entered: Vec<Entered>,
    /// How many there were in all.
    pub changes: u64,
    /// The signals.
    pub signals: Vec<Course>,
    /// The requirements on them.
    pub checks: Vec<Check>,
    /// What its page draws.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plot: Option<Plot>,
}

impl Simulation {
    /// Whether it ran to its end and broke nothing.
    pub fn has_passed(&self) -> bool {
        self.ending.is_none() && self.checks.iter().all(|it| it.breach.is_none())
    }
}

/// A state that the controller was in after a period, and not before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entered {
    /// When.
    pub time: f64,
    /// Which.
    pub state: String,
}

/// How one signal went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    /// Its name.
    pub name: String,
    /// Its lowest value.
    pub lowest: f64,
    /// When it first had that.
    pub lowest_at: f64,
    /// Its highest value.
    pub highest: f64,
    /// When it first had that.
    pub highest_at: f64,
    /// Its last value.
    pub last: f64,
}

/// A requirement on signals, and how it came out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// Its name.
    pub name: String,
    /// What it asks for, in words.
    pub text: String,
    /// The file in which it is written.
    pub path: String,
    /// The line there.
    pub line: u32,
    /// Whether it ever applied, and was decided.
    pub tried: bool,
    /// Whether the mission ended while it was waiting for something.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    /// How it was first broken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub breach: Option<Breach>,
}

impl Check {
    /// One that has not applied yet.
    pub fn new(name: &str, text: String, place: &Place) -> Self {
        Self {
            name: name.to_owned(),
            text,
            path: place.file.to_string(),
            line: place.line,
            ..Self::default()
        }
    }
}

/// The first moment at which a requirement did not hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    /// When.
    pub time: f64,
    /// The controller's state.
    pub state: String,
    /// What was wrong.
    pub reason: String,
    /// Each signal's value.
    pub values: Vec<(String, f64)>,
    /// How many times it was broken, each after it had held again.
    pub count: u64,
}

/// A mission in columns of equal time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plot {
    /// How many the whole mission has.
    pub columns: usize,
    /// For each signal, its lowest and highest value in each column that was reached.
    pub ranges: Vec<Vec<[f64; 2]>>,
    /// The controller's states, each with the column from which on it took the most time.
    pub states: Vec<(usize, String)>,
    /// The same for the environment's modes.
    pub modes: Vec<(usize, String)>,
    /// For each requirement, the first and last column of each stretch in which it was broken.
    pub broken: Vec<Vec<[usize; 2]>>,
}

/// A time, with two decimals or as many more as it has: `30.00 s`.
pub fn seconds(time: f64) -> String {
    let text = format!("{time:.6}");
    let shortest = text.len().saturating_sub(4);
    format!(
        "{} s",
        &text[..text.trim_end_matches('0').len().max(shortest)]
    )
}

/// A signal's value, to six digits.
pub fn level(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-4..1e9 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_values_are_short() {
        assert_eq!(
            [30.0, 43.57, 0.0015].map(seconds),
            ["30.00 s", "43.57 s", "0.0015 s"]
        );
        assert_eq!(
            [26.691_87, 5.0, 1.5e-9, 0.0].map(level),
            ["26.6919", "5", "1.5e-9", "0"]
        );
    }
}
