//! All that a build and its processes recorded, in one value that can be saved and merged.

mod carry;
mod file;
mod hits;
mod inputs;
mod machine;
mod record;
pub(crate) mod samples;
mod step;
#[cfg(test)]
mod tests;
mod whole;

pub use file::RunFile;
pub use hits::FileId;
pub(crate) use hits::{Hit, Hits};
pub use inputs::{Inputs, checksum};
pub use machine::{Part, RunMachine};
pub(crate) use machine::{StateRecord, extend_distinct};
pub use step::{Frame, Location, Occurrence};
pub(crate) use step::{StepKey, StepRecord, Taken};
pub use whole::{Run, RunError};
