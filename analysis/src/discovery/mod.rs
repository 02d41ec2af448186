//! Looks through a crate for what is likely to be a state machine.

mod candidates;
mod fields;
mod finding;
mod holders;
mod usage;
mod values;

pub use candidates::Candidate;
