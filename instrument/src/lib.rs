//! Adds statecov's probes to Rust source.
