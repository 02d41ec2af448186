//! One renderer for each format. The figures come from `statecov_coverage`.
//!
//! What is meant for a terminal carries ANSI styles, which the command strips where they are not wanted.

#![forbid(unsafe_code)]

mod cobertura;
mod codecov;
pub mod github;
pub mod html;
mod json;
mod junit;
mod lcov;
mod listing;
mod llvm;
mod model_tests;
pub mod review;
pub mod scenario;
pub mod sneak;
mod terminal;
mod xml;

pub use cobertura::cobertura;
pub use codecov::codecov;
pub use json::{json, write_json};
pub use junit::junit;
pub use lcov::{LcovOptions, lcov};
pub use listing::{listing, missing_lines};
pub use llvm::llvm_json;
pub use model_tests::{ModelTests, model_tests, model_tests_junit};
pub use terminal::{best_gaps, gaps, summary, violations};
