//! The harness for end-to-end tests of cargo-statecov.
//!
//! ```no_run
//! let project = statecov_tests::Project::library("pub fn one() -> u8 { 1 }");
//! project.statecov(&["test", "--lib"]).exits(0).says("src/lib.rs");
//! assert_eq!(project.report().uncovered("src/lib.rs"), [1]);
//! ```

mod binary;
mod outcome;
mod project;
mod report;

pub use binary::{binary, repository};
pub use outcome::Outcome;
pub use project::Project;
pub use report::{Machine, Report};
