//! Reads the files that the runtime writes.

mod listing;
mod process;
mod records;
mod sample;
mod share;
mod spill;
mod tail;

pub use process::*;
pub use records::{DataError, read};
pub use spill::Spilled;
pub use tail::Tail;
