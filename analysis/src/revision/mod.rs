//! What an edit has changed, and which code may depend on that.

mod attributes;
mod edit;
mod hints;

pub use edit::{Body, Edit, Reach, Revision};
pub use hints::shared_statics;
