//! A review of one change: what its lines ran in, and what it did to the machines.

mod findings;
mod machines;
mod owners;
mod whole;

pub use findings::{ChangedFile, Findings, LineStatus, States, Stretch};
pub use machines::{MachineChange, Mark};
pub use whole::Review;
