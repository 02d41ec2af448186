//! Tests from diagrams for statecov: sequences, sneak paths, scenarios and missions.
//!
//! Nothing here starts a process or does I/O.

#![forbid(unsafe_code)]

pub mod generate;
pub mod plant;
pub mod scenario;
pub mod search;
pub mod survey;
