//! The probes of a machine.
//!
//! A [step](step) says which instance is at work, and so which event its transitions have and which state its lines
//! belong to. A [write](write) is seen where it stands, in a step or not, through the reference that it uses. Its
//! address and type tell whether it is a write of a state: the places of an instance are known while a step holds
//! it, and from any use of its fields on.

mod description;
pub mod guest;
mod polled;
pub mod step;
pub(crate) mod watch;
pub mod write;

#[cfg(not(statecov_remote))]
mod births;
#[cfg(not(statecov_remote))]
mod calls;
#[cfg(not(statecov_remote))]
mod change;
#[cfg(not(statecov_remote))]
mod entry;
#[cfg(not(statecov_remote))]
pub(crate) mod follow;
#[cfg(not(statecov_remote))]
pub(crate) mod inner;
#[cfg(not(statecov_remote))]
pub(crate) mod instance;
#[cfg(not(statecov_remote))]
pub mod journal;
#[cfg(not(statecov_remote))]
pub(crate) mod lone;
#[cfg(not(statecov_remote))]
mod meeting;
#[cfg(not(statecov_remote))]
mod observe;
#[cfg(not(statecov_remote))]
mod outcome;
#[cfg(not(statecov_remote))]
mod place;
#[cfg(not(statecov_remote))]
mod reading;
#[cfg(not(statecov_injected))]
pub mod replay;
#[cfg(not(statecov_remote))]
pub mod search;
#[cfg(not(statecov_remote))]
mod spill;
#[cfg(not(statecov_remote))]
mod steps;
#[cfg(not(statecov_remote))]
mod task;
#[cfg(not(statecov_remote))]
mod turn;
#[cfg(not(statecov_remote))]
mod values;

#[cfg(statecov_remote)]
use crate::remote::{calls, guest as meeting, task};
#[cfg(not(statecov_remote))]
pub(crate) use {reading::lose, steps::Steps};

pub use description::*;
pub use polled::{asked, future, giving, pause_if_error, polled, resumed};
pub use task::Task;
