//! Judges what a run did against a model and its overlay.

mod allow;
mod cover;
mod judge;
mod result;
mod validate;

pub use result::*;
pub use validate::validate;

use crate::{Binding, Model, Observed, Overlay};

/// Judges a run.
pub fn check(model: &Model, overlay: &Overlay, observed: &Observed) -> Conformance {
    let binding = bind(model, overlay, observed);
    let judge = judge::Judge { binding: &binding, overlay, observed };
    let transitions = observed.transitions.iter().map(|transition| judge.transition(transition));
    let stays = observed.stays.iter().map(|stay| judge.stay(stay));
    cover::tally(&binding, overlay, observed, transitions.chain(stays).collect())
}

/// Binds a model to what the code declares and to the states that a run showed.
pub fn bind<'m>(model: &'m Model, overlay: &Overlay, observed: &Observed) -> Binding<'m> {
    let ends = observed.transitions.iter().flat_map(|transition| [&transition.from, &transition.to]);
    let seen = observed.reached.iter().chain(ends).chain(observed.stays.iter().map(|stay| &stay.state));
    Binding::with_seen(model, overlay, &observed.code, seen.map(String::as_str))
}
