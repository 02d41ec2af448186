//! Answers every question that statecov has about Rust source. Nothing here does I/O or generates code.
//!
//! [`parse`] reads a file, and [`krate::Crate`] joins a crate's files. A [`place::Place`] says where a
//! value is, and [`write::Write`] whether an expression changes one.

#![forbid(unsafe_code)]
#![cfg_attr(
    feature = "whole-crate",
    allow(
        clippy::incompatible_msrv,
        reason = "only the command has that feature"
    )
)]

pub mod arguments;
pub mod conduct;
pub mod declaration;
pub mod effects;
pub mod function;
pub mod macro_call;
pub mod place;
pub mod syntax;
pub mod types;
pub mod write;

#[cfg(feature = "whole-crate")]
pub mod cfg;
#[cfg(feature = "whole-crate")]
mod constants;
#[cfg(feature = "whole-crate")]
pub mod deed;
#[cfg(feature = "whole-crate")]
pub mod discovery;
#[cfg(feature = "whole-crate")]
pub mod exclusion;
#[cfg(feature = "whole-crate")]
pub mod expansion;
#[cfg(feature = "whole-crate")]
pub mod guess;
#[cfg(feature = "whole-crate")]
pub mod include;
#[cfg(feature = "whole-crate")]
pub mod items;
#[cfg(feature = "whole-crate")]
pub mod krate;
#[cfg(feature = "whole-crate")]
pub mod lex;
#[cfg(feature = "whole-crate")]
pub mod lines;
#[cfg(feature = "whole-crate")]
pub mod load;
#[cfg(feature = "whole-crate")]
pub mod macros;
#[cfg(feature = "whole-crate")]
mod modules;
#[cfg(feature = "whole-crate")]
pub mod narrowing;
#[cfg(feature = "whole-crate")]
pub mod objects;
#[cfg(feature = "whole-crate")]
pub mod operands;
#[cfg(feature = "whole-crate")]
pub mod parse;
#[cfg(feature = "whole-crate")]
pub mod parts;
#[cfg(feature = "whole-crate")]
pub mod position;
#[cfg(feature = "whole-crate")]
pub mod resolver;
#[cfg(feature = "whole-crate")]
pub mod revision;
#[cfg(feature = "whole-crate")]
pub mod route;
#[cfg(feature = "whole-crate")]
pub mod signatures;
#[cfg(feature = "whole-crate")]
pub mod variants;
