//! The goals of a machine: its record is named, and judged against its model.

mod aspect;
mod condense;
mod event;
pub mod gap;
pub mod judge;
pub mod naming;
pub mod result;
mod signals;
mod values;
pub use condense::Condensed;
