//! End-to-end tests of cargo-statecov.
