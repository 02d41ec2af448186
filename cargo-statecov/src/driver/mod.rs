//! How tests make a machine, fire its events and read its state: statecov.toml, and else what the source shows.

mod arrows;
mod basics;
mod check;
mod draft;
mod events;
mod executor;
mod harness;
mod machine;
mod messages;
pub mod rustfmt;
mod stubs;
mod validate;

pub use basics::{Driver, Placement, toml_line};
pub use check::ASSERT_STATE;
pub use draft::Draft;
pub use harness::Harness;
pub use stubs::Actor;

pub use machine::MachineUnderTest;
