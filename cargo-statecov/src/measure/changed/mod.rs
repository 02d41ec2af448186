//! `--changed`: runs the tests that an edit can affect, and carries over what the others recorded.
//!
//! Each `cargo statecov test` in a git repository leaves a [`Ledger`]. The next one compares its own [`Start`] with it.

mod ledger;
mod selection;
mod start;
mod surroundings;
mod tree;
mod users;

pub(super) use ledger::{Carried, Ledger};
pub(super) use selection::select;
pub(super) use start::Start;
pub(super) use tree::Checkout;
