//! Judges what a run did against a model and its overlay.

mod allow;
mod check;
mod cover;
mod half_written;
mod history;
mod judge;
mod result;
mod validate;

pub use crate::observed::Observation;
pub(crate) use allow::names_node;
pub use allow::names_state;
pub(crate) use check::{Evidence, check_with_evidence};
pub use check::{bind, check};
pub use result::{Allowance, ArrowCoverage, Conformance, StateCoverage, Total, Verdict, Violation};
pub use validate::validate;
