//! State diagrams for statecov: readers, one model, and conformance.
