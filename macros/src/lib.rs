//! Declares state machines for cargo-statecov.
