//! The recorder that statecov links into instrumented programs.
