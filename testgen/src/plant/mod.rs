//! Runs a controller against a model of what it controls.
//!
//! A [`Plant`] has *signals*, which are floats that change with time. A [`Mission`] is what its environment does, as a list
//! of *legs*. [`simulate`] runs one mission on a [`Program`], and judges the signals.

mod compare;
mod environment;
mod equations;
pub mod fmi;
mod keys;
mod load;
mod mission;
mod recording;
mod requirement;
mod run;
mod signal;
mod summary;

pub use compare::{Compared, Comparison, Tolerances};
pub use keys::PlantKeys;
pub use load::{Plant, Sources};
pub use mission::{Leg, Mission};
pub use recording::{Recording, Sheet};
pub use run::{Program, Stop, simulate};
pub use signal::{Moment, Signal, Source, TIME};
