//! State and sequence diagrams for statecov: one reader or writer for each format.
//!
//! [`read`] turns a state diagram into a model. What a model means is not decided here, and nothing here
//! does I/O: files come from a loader.

#![forbid(unsafe_code)]

/// A regular expression that is compiled once. In it `.` matches a line break too.
macro_rules! regex {
    ($pattern:expr) => {{
        use regex_lite::Regex;
        static COMPILED: std::sync::OnceLock<Regex> = std::sync::OnceLock::new();
        COMPILED
            .get_or_init(|| Regex::new(concat!("(?s)", $pattern)).expect("it is a valid literal"))
    }};
}

pub mod classes;
mod cursor;
mod dot;
mod drawing;
mod drawio;
mod embedded;
mod entities;
pub mod export;
mod flowchart;
mod format;
pub mod infer;
mod mermaid;
mod plantuml;
mod read;
mod scxml;
mod search;
pub mod sequence;
mod sketch;
mod source;
mod table;
mod text;
mod unfenced;
mod unread;
mod xmi;
mod xml;

pub use read::{read, read_one};
pub use source::MAX_DEPTH;
use source::too_deep;
