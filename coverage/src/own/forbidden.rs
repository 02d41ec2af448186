//! Asks the diagram about transitions that no test has taken.

use std::collections::{BTreeMap, BTreeSet};

use statecov_model::conformance::check;
use statecov_model::observed::{Observed, Taken, Trace, Transition};

use crate::MachineCoverage;

/// A transition that the code could make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Possible {
    /// From one state to another, as positions.
    pub ends: [usize; 2],
    /// The functions that are open at its write.
    pub within: Vec<String>,
}

/// Those that would be a violation under every event that they could have.
pub fn forbidden<'p>(
    machine: &MachineCoverage,
    all: BTreeSet<&'p Possible>,
) -> BTreeSet<&'p Possible> {
    let Some(spec) = &machine.spec else {
        return BTreeSet::new();
    };
    let known = &machine.observed.code.events;
    let mut parts = machine.parts.iter();
    // The source does not tell which value a declared event has.
    let is_declared = parts.any(|part| part.declared.declaration.event.is_some());
    let events = |possible: &'p Possible| -> Vec<&str> {
        let inner = possible
            .within
            .iter()
            .skip(1)
            .filter(|name| known.contains(name));
        let declared = known.iter().filter(|_| is_declared);
        let all = possible.within.iter().take(1).chain(inner).chain(declared);
        all.map(String::as_str).collect()
    };
    let mut asked = BTreeMap::new();
    let mut observed = Observed {
        code: machine.observed.code.clone(),
        reached: machine.observed.reached.clone(),
        ..Observed::default()
    };
    for &possible in &all {
        for event in events(possible) {
            asked.entry((possible.ends, event)).or_insert_with(|| {
                let [from, to] = possible.ends.map(|at| machine.states[at].name.clone());
                observed.transitions.push(taken_once(from, event, to));
                observed.transitions.len() - 1
            });
        }
    }
    let verdicts = check(&spec.model, &spec.overlay, &observed).transitions;
    let is_forbidden = |possible: &&'p Possible| {
        let mut positions = events(possible)
            .into_iter()
            .map(|event| asked[&(possible.ends, event)]);
        positions.all(|at| verdicts[at].violation.is_some())
    };
    all.iter().copied().filter(is_forbidden).collect()
}

fn taken_once(from: String, event: &str, to: String) -> Transition {
    let trace = Trace {
        states: vec![from.clone(), to.clone()],
        ..Trace::default()
    };
    Transition {
        from,
        event: event.to_owned(),
        to,
        sampled: false,
        tests: vec![Taken {
            count: 1,
            traces: vec![trace],
            ..Taken::default()
        }],
    }
}
