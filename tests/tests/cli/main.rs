//! The command line, statecov.toml, and the text formats.

mod cargo;
mod example;
mod formats;
mod log;
mod mistakes;
mod schema;
#[cfg(unix)]
mod tools;
mod tutorial;
