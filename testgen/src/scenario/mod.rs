//! Scenarios: sequence diagrams as tests.
//!
//! A [`Cast`] ties a scenario's lifelines to machines. A [`Player`] says which of the test's messages to
//! send next, from the journal of what the machines have done so far, and in the end lays the two side
//! by side.

mod cast;
mod known;
mod moment;
mod play;
mod stubs;
mod term;
mod trace;

pub use cast::Cast;
pub use known::Known;
pub use play::{Next, Played, Player, Row, RunVerdict, Shape, Status};
pub use stubs::{Reply, Standing};
