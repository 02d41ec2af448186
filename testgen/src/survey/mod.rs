//! Drafts from the source how a test can make a machine, fire its events and see its state.

mod calls;
mod construct;
mod example;
mod machine;
mod methods;
mod stub;
mod stub_text;
mod values;

pub use calls::{Call, Parameter};
pub use construct::Construction;
pub use machine::{Enumeration, Home, Imports, Survey, survey};
pub use stub::{Dependencies, Dependency};
pub use stub_text::{Stub, StubMethod, stubs_file};
