//! The text formats: one function each, from a [`Coverage`](crate::Coverage) to text.
//!
//! What is meant for a terminal carries ANSI styles, which the command strips where they are not wanted.

mod cobertura;
mod codecov;
mod data;
pub mod github;
pub mod json;
mod junit;
mod lcov;
mod listing;
mod model_tests;
pub mod scenario;
pub mod sneak;
mod summary;
mod table;
mod tally;
mod violation;
pub(crate) mod words;

pub use cobertura::cobertura;
pub use codecov::codecov;
pub use junit::junit;
pub use lcov::{LcovOptions, lcov};
pub use listing::{listing, missing_lines};
pub use model_tests::{ModelTests, model_tests, model_tests_junit};
pub use summary::summary;
pub use violation::violations;
