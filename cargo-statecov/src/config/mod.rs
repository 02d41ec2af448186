//! Reads statecov.toml.

mod file;
mod keys;
mod machine;
mod minimums;
mod report;
mod schema;
mod target;

pub use file::{Config, FILE_NAME};
pub use keys::DriverKeys;
pub use machine::MachineEntry;
pub use schema::schema;
