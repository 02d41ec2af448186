//! Plans the probes of a whole crate.

mod harmless;
mod hosts;
mod journal;
mod leads;
mod machines;
mod naming;
mod neutral;
mod plan;
mod planned;
#[cfg(test)]
mod tests;

pub use plan::plan;
pub use planned::{Fault, FilePlan, Planned, Request};
