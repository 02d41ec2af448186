//! The probes of a machine.
//!
//! A [step](step) says which instance is at work, and so which event its transitions have and which state its lines
//! belong to. A [write](write) is seen where it stands, in a step or not, through the reference that it uses. Its
//! address and type tell whether it is a write of a state: the places of an instance are known while a step holds
//! it, and from any use of its fields on.

mod change;
mod description;
pub mod guest;
pub(crate) mod inner;
pub(crate) mod instance;
pub mod journal;
mod observe;
mod outcome;
mod place;
mod reading;
pub mod step;
mod steps;
mod task;
mod turn;
mod values;
mod watch;
pub mod write;

pub use description::*;
pub(crate) use reading::lose;
pub(crate) use steps::Steps;
pub use task::{Task, future, polled};
pub use values::Noting;
