//! Tests of the readers and the conformance check, through the public interface.

mod commands;
mod conformance;
mod mutations;
mod readers;
mod statecharts;
mod support;
