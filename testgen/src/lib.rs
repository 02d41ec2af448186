//! Tests from diagrams for statecov: sequences, sneak paths and scenarios.
//!
//! Nothing here starts a process or does I/O.

#![forbid(unsafe_code)]

pub mod generate;
pub mod scenario;
pub mod search;
pub mod survey;
