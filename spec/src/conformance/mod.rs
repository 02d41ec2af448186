//! Judges what a run did against a model and its overlay.

mod result;

pub use result::*;

use crate::{Code, Model, Observed, Overlay, SpecError};

/// Finds the errors in a spec and its overlay that need no run.
pub fn validate(_model: &Model, _overlay: &Overlay, _code: &Code) -> Vec<SpecError> {
    todo!()
}

/// Judges a run.
pub fn check(_model: &Model, _overlay: &Overlay, _observed: &Observed) -> Conformance {
    todo!()
}
