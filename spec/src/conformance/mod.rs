//! Judges what a run did against a model and its overlay.

mod allow;
mod cover;
mod judge;
mod result;
mod validate;

pub use result::*;
pub use validate::validate;

use std::collections::BTreeMap;

use crate::{ArrowId, Binding, Model, Observed, Overlay};

/// For observations whose guards were evaluated, the routes that they took and how often.
pub type KnownRoutes = BTreeMap<Observation, Vec<(Vec<ArrowId>, u64)>>;

/// Judges a run.
pub fn check(model: &Model, overlay: &Overlay, observed: &Observed) -> Conformance {
    check_with(model, overlay, observed, &KnownRoutes::new())
}

/// Judges a run, and gives coverage to the routes in `known` where a verdict leaves a choice.
pub fn check_with(model: &Model, overlay: &Overlay, observed: &Observed, known: &KnownRoutes) -> Conformance {
    let binding = bind(model, overlay, observed);
    let judge = judge::Judge { binding: &binding, overlay, observed };
    let transitions = observed.transitions.iter().map(|transition| judge.transition(transition));
    let stays = observed.stays.iter().map(|stay| judge.stay(stay));
    let mut judged: Vec<_> = transitions.chain(stays).collect();
    for (observation, routes) in known {
        let position = match *observation {
            Observation::Transition(at) => at,
            Observation::Stay(at) => observed.transitions.len() + at,
        };
        if let Some(judged) = judged.get_mut(position) {
            judged.count = 0;
            judged.paths.extend(routes.iter().cloned());
        }
    }
    cover::tally(&binding, overlay, observed, judged)
}

/// Binds a model to what the code declares and to the states that a run showed.
pub fn bind<'m>(model: &'m Model, overlay: &Overlay, observed: &Observed) -> Binding<'m> {
    let ends = observed.transitions.iter().flat_map(|transition| [&transition.from, &transition.to]);
    let seen = observed.reached.iter().chain(ends).chain(observed.stays.iter().map(|stay| &stay.state));
    Binding::with_seen(model, overlay, &observed.code, seen.map(String::as_str))
}
