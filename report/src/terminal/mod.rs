//! What a run prints at its end.

mod data;
mod gaps;
mod room;
mod summary;
pub(crate) mod table;
pub(crate) mod violation;

pub use gaps::{best_gaps, gaps};
pub use summary::summary;
pub use violation::violations;
