//! Answers every question that statecov has about Rust source. Nothing here does I/O or generates code.
//!
//! [`parse`] reads a file, and [`krate::Crate`] joins a crate's files. A [`place::Place`] says where a
//! value is, and [`write::Write`] whether an expression changes one.

#![forbid(unsafe_code)]

pub mod arguments;
pub mod blank;
pub mod cfg;
pub mod conduct;
mod constants;
pub mod declaration;
pub mod deed;
pub mod discovery;
pub mod effects;
pub mod exclusion;
pub mod exits;
pub mod expansion;
pub mod extents;
pub mod function;
pub mod guess;
pub mod include;
pub mod items;
pub mod krate;
pub mod lex;
pub mod lines;
pub mod load;
pub mod loans;
pub mod macro_call;
pub mod macros;
pub mod masks;
mod modules;
pub mod narrowing;
pub mod objects;
pub mod operands;
pub mod parse;
pub mod parts;
pub mod place;
pub mod position;
pub mod questions;
pub mod resolver;
pub mod result;
pub mod revision;
pub mod rooted;
pub mod route;
pub mod signatures;
pub mod state_types;
pub mod syntax;
pub mod types;
pub mod variables;
pub mod variants;
pub mod write;
