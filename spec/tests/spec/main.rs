//! Tests of the readers and the conformance check, through the public interface.

mod aspects;
mod commands;
mod conformance;
mod generation;
mod machine;
mod model_tests;
mod mutations;
mod readers;
mod scenarios;
mod statecharts;
mod support;
mod values;
