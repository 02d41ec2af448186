//! Analysis in; insertions and a probe map out. Nothing here parses a file, resolves a name or does I/O.
//!
//! Probes are text that is inserted at syn's spans, never with a newline, so every line keeps its number.

#![forbid(unsafe_code)]
#![cfg_attr(
    feature = "rewrite",
    allow(
        clippy::incompatible_msrv,
        reason = "only the command has that feature"
    )
)]
#![cfg_attr(
    not(feature = "rewrite"),
    allow(dead_code, reason = "the rewriter uses it")
)]

pub mod edit;
pub mod machine;
pub mod names;
mod spot;

#[cfg(feature = "rewrite")]
mod cover;
#[cfg(feature = "rewrite")]
pub mod krate;
#[cfg(feature = "rewrite")]
pub mod map;
#[cfg(feature = "rewrite")]
pub mod options;
#[cfg(feature = "rewrite")]
pub mod unit;
#[cfg(feature = "rewrite")]
pub mod writes;
