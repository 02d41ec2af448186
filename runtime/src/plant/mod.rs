//! The test's side of `cargo statecov simulate`. It steps the controller, and the FMU if there is one, when the command says so.

mod controller;
mod fmu;
pub mod link;
pub mod protocol;

pub use controller::{Controller, Level};
