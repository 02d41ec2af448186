//! Works out from the source in which states each part of a machine's own code can run.
//!
//! It runs the machine's steps on abstract values, in all states at once, and follows the calls that are
//! handed the state. It reads syntax, not types, so it errs towards "can run". What did run is added
//! with [`Narrower::learn`].

mod calls;
mod closures;
mod drops;
mod edge;
mod expression;
mod flow;
mod guests;
mod live;
mod machine;
mod macro_call;
mod macros;
mod matching;
mod mentions;
mod narrower;
mod operators;
mod outline;
mod shape;
mod standard;
mod summary;
#[cfg(test)]
mod tests;
mod value;
mod walk;
mod workspace;
mod writes;

pub use edge::{Edge, Stops, Survey, Written};
pub use live::{BASE_LAYER, EVERY_LAYER, Layers, Live};
pub use machine::{Domain, Step};
pub use narrower::{Narrower, Seen};
pub use shape::{States, tuple_parts};
pub use workspace::Workspace;
