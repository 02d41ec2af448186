//! Plans the probes of a machine's own functions: those that open steps, and read events and values.
//!
//! The rewriter applies a plan to a file's text, and the attribute applies one to its item's tokens.

mod announcement;
mod holding;
#[cfg(feature = "rewrite")]
mod module;
mod noting;
pub(crate) mod path;
mod places;
mod probes;
mod record;
mod returned;
mod step;
mod tokens;
mod values;
mod variables;
pub(crate) mod waits;

pub use announcement::Announcement;
#[cfg(feature = "rewrite")]
pub(crate) use module::InModule;
pub use places::Places;
pub use probes::{ACTIVE_VARIABLE, check};
#[cfg(feature = "rewrite")]
pub(crate) use probes::{Probes, Surroundings};
pub use record::Record;
#[cfg(feature = "rewrite")]
pub(crate) use step::Step;
pub use tokens::{check_item, expand};
pub use values::{Parameter, Values};
