//! Plans the probes of a machine's own functions: those that open steps, and read events and values.
//!
//! The rewriter applies a plan to a file's text, and [`answer`] applies one to the tokens of an attribute's item.

mod announcement;
mod answer;
mod event;
mod future;
mod giving;
mod holding;
mod module;
mod namesakes;
mod noting;
pub(crate) mod path;
mod pieces;
mod probes;
mod record;
mod returned;
mod shape;
mod step;
mod values;
mod variables;
pub(crate) mod waits;

pub use announcement::Announcement;
pub use answer::{REFUSAL, answer};
pub(crate) use holding::Access;
pub(crate) use module::InModule;
pub use probes::check;
pub(crate) use probes::naming_type_itself;
pub(crate) use probes::runtime_method;
pub(crate) use probes::{Probes, Surroundings};
pub(crate) use step::Step;
pub use values::{Parameter, Values};
