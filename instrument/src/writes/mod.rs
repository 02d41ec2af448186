//! Plans the probes of writes, wherever in a crate they stand.
//!
//! Two kinds of probe work together. A *claim* stands at a use of the field that leads to a state, and tells the
//! runtime where that state lies. A *watch* stands at anything that may write a state, and gives the address and the
//! type that are written. So a write through any reference is known for what it is, even in generic code.
//!
//! Whether a field is the one that leads to a state is guessed from the source. rustc then lists the real uses, and
//! the crate is planned again if a guess was wrong.

mod assignment;
mod call;
mod claim;
mod exchange;
mod frame;
mod guest;
mod keeper;
mod lead;
mod lent;
mod loan;
mod macros;
mod pattern;
mod query;
mod update;
mod visit;
mod walker;

pub(crate) use guest::asks_for_instance;
pub use lead::{Announced, Body, FieldUse, Judged, KnownWrite, Leads, UseShape};
pub(crate) use lead::{Lead, Lookup, Subject};
pub(crate) use visit::plan;
pub(crate) use walker::{Found, Steps};
