//! The values that a run recorded for one machine, as plain data.

use serde::{Deserialize, Serialize};

/// What one machine's steps noted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Samples {
    /// The distinct steps.
    pub steps: Vec<Sample>,
    /// The steps whose values were not kept.
    pub dropped: Vec<Dropped>,
}

/// Steps of one test that are alike in everything here. Values are `(name, text)`, as `Debug` writes them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sample {
    /// The test.
    pub test: String,
    /// The code's state at the start.
    pub from: String,
    /// The event.
    pub event: String,
    /// The code's state at the end.
    pub to: String,
    /// How many transitions the step made. Any number above one means the same.
    pub transitions: u32,
    /// Whether a stay wrote the same state again.
    pub rewrote: bool,
    /// Whether the step read several events, of which this is the last.
    pub mixed: bool,
    /// Whether the clock went on in it. That is noted only where the spec has time events.
    #[serde(default)]
    pub waited: bool,
    /// The variables at the start.
    pub before: Vec<(String, String)>,
    /// The variables at the end; none if the step panicked.
    pub after: Vec<(String, String)>,
    /// The event's arguments.
    pub arguments: Vec<(String, String)>,
    /// The instance's last distinct steps that wrote the state, latest first. Empty unless this one did, or time passed in it.
    pub earlier: Vec<Earlier>,
    /// How many such steps there were.
    pub count: u64,
}

/// An earlier step of the same instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Earlier {
    /// The state at its start.
    pub from: String,
    /// Its event. It is empty where the instance was first seen, in `to`, since an unknown time.
    pub event: String,
    /// The state at its end.
    pub to: String,
    /// How far the clock went from its end to the end of the sample's step.
    pub ago: Option<u64>,
}

/// Steps whose values were not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dropped {
    /// The state at the start.
    pub from: String,
    /// The event.
    pub event: String,
    /// The state at the end.
    pub to: String,
    /// Whether other steps of the instance ran meanwhile. If not, too many different values came before.
    pub overlapped: bool,
    /// How many.
    pub count: u64,
}
