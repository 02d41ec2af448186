//! One turnstile, written in four ways. `cargo statecov` finds the same transitions in each.

pub mod nested_match;
pub mod pattern;
pub mod table;
pub mod typestate;
