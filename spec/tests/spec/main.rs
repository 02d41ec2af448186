//! Tests of the readers and the conformance check, through the public interface.

mod conformance;
mod support;
