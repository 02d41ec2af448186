//! Analysis in; insertions and a probe map out. Nothing here parses a file, resolves a name or does I/O.
//!
//! Probes are text that is inserted at syn's spans, never with a newline, so every line keeps its number.

#![forbid(unsafe_code)]

mod cover;
pub mod edit;
pub mod krate;
pub mod machine;
pub mod map;
pub mod names;
pub mod options;
mod spot;
pub mod unit;
pub mod writes;
