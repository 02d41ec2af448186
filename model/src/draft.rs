//! Drafts entries of the overlay from a run.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::overlay::{Allow, Names};
use crate::{Binding, Conformance, Observed};

/// Entries that allow exactly the transitions and stays that are violations, so that any other still fails.
///
/// There is one for each event and target, which lists the sources.
pub fn allowances(observed: &Observed, conformance: &Conformance, reason: &str) -> Vec<Allow> {
    let mut sources: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for (step, verdict) in observed.occurrences().zip(conformance.verdicts()) {
        if verdict.violation.is_some() {
            sources
                .entry((step.to, step.event))
                .or_default()
                .insert(step.from.to_owned());
        }
    }
    let mut entries = Vec::new();
    for ((to, event), from) in sources {
        entries.push(Allow {
            from: Names(from.into_iter().collect()),
            event: Some(Names(vec![event.to_owned()])),
            via: Names::default(),
            to: Names(vec![to.to_owned()]),
            tests: None,
            reason: reason.to_owned(),
        });
    }
    entries
}

/// What a run shows of one label that is prose.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Prose {
    /// The events that are known to have taken one of its arrows.
    pub certain: BTreeSet<String>,
    /// Those that took either one of its arrows or another with the same ends.
    pub possible: BTreeSet<String>,
}

/// Each label that is prose, as a key of `triggers`.
pub fn triggers(
    binding: &Binding<'_>,
    observed: &Observed,
    conformance: &Conformance,
) -> BTreeMap<String, Prose> {
    let (model, mut labels) = (binding.model(), BTreeMap::<String, Prose>::new());
    for ((id, arrow), taken) in model.arrows().zip(&conformance.arrows) {
        let events = binding.events(id);
        // A choice's branches are labelled with conditions.
        if events.prose.is_empty() || !taken.counted || !model[arrow.from].kind.can_be_active() {
            continue;
        }
        let key = match &events.prose[..] {
            [only] => only.clone(),
            _ => arrow.label.triggers.iter().map(|it| &it.text).join(", "),
        };
        let prose = labels.entry(key).or_default();
        let covering = taken
            .covered_by
            .iter()
            .map(|&it| observed.occurrence(it).event);
        let covering = covering.filter(|it| !events.named.iter().any(|named| named == it));
        prose.certain.extend(covering.map(str::to_owned));
        prose.possible.extend(taken.perhaps_on.iter().cloned());
        // An entry for a whole label takes the place of all its triggers.
        if events.prose.len() > 1 && !prose.certain.is_empty() {
            prose.certain.extend(events.named.iter().cloned());
        }
    }
    labels
}
