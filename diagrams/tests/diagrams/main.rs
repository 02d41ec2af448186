//! Tests of the readers, through the public interface.

mod classes;
mod documents;
mod drawings;
mod mutations;
mod readers;
mod samples;
#[path = "../../../model/tests/model/support.rs"]
#[expect(dead_code, reason = "the tests of the model use the rest")]
mod support;
mod texts;
mod writers;
