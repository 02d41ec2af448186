//! Draws what a run did as a Mermaid diagram.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use statecov_model::observed::Observation;

use statecov_model::{Observed, name};

/// Words that Mermaid does not take as the id of a state.
const RESERVED: [&str; 19] = [
    "accdescr",
    "acctitle",
    "as",
    "class",
    "classdef",
    "click",
    "default",
    "direction",
    "hide",
    "href",
    "note",
    "root",
    "root_end",
    "root_start",
    "scale",
    "state",
    "statediagram",
    "style",
    "title",
];

/// A diagram that allows exactly the run's transitions, and the stays that wrote their state again.
pub fn mermaid(observed: &Observed) -> String {
    let mut arrows = BTreeSet::new();
    for step in observed.occurrences() {
        if step.rewrote || matches!(step.observation, Observation::Transition(_)) {
            arrows.insert((step.from, step.to, step.event));
        }
    }
    let ends = arrows.iter().flat_map(|&(from, to, _)| [from, to]);
    let seen: BTreeSet<&str> = observed
        .reached
        .iter()
        .map(String::as_str)
        .chain(ends)
        .collect();
    // The code's own order usually follows the machine's life.
    let (declared, unseen): (Vec<&str>, Vec<&str>) = observed
        .code
        .states
        .iter()
        .map(String::as_str)
        .partition(|state| seen.contains(state));
    let states = declared.into_iter().chain(seen).unique().collect_vec();
    // Were these left out, `states` would be 100% without them. Most combinations of a tuple are no state.
    let unreached = unseen.iter().copied().filter(|it| !it.starts_with('('));
    let drawn = states.iter().copied().chain(unreached).collect_vec();
    let ids = ids(&drawn);
    let successors = arrows
        .into_iter()
        .map(|(from, to, event)| (from, (to, event)))
        .into_group_map();

    let mut lines = vec!["stateDiagram-v2".to_owned()];
    if !unseen.is_empty() {
        lines.push(format!(
            "%% No test reached {}. Draw their arrows, or list them in unimplemented.",
            escaped(&unseen.join(", "))
        ));
    }
    for (at, &state) in drawn.iter().enumerate() {
        if ids[state] != state {
            lines.push(format!("state \"{}\" as {}", escaped(state), ids[state]));
        } else if at >= states.len() {
            lines.push(state.to_owned());
        }
    }
    for state in starts(observed, &states, &successors) {
        lines.push(format!("[*] --> {}", ids[state]));
    }
    for state in &states {
        for (to, event) in successors.get(state).into_iter().flatten() {
            lines.push(format!(
                "{} --> {} : {}",
                ids[state],
                ids[to],
                escaped(event)
            ));
        }
    }
    lines.join("\n    ") + "\n"
}

/// A state keeps its name as its id if Mermaid can take it.
fn ids<'s>(states: &[&'s str]) -> BTreeMap<&'s str, String> {
    let mut taken: HashSet<String> = states.iter().map(|state| name::key(state)).collect();
    let mut ids = BTreeMap::new();
    for &state in states {
        let mut id = state.to_owned();
        if !can_be_id(state) {
            let stem = format!("s_{}", name::words(state).format("_"));
            id.clone_from(&stem);
            for number in 2.. {
                if taken.insert(name::key(&id)) {
                    break;
                }
                id = format!("{stem}_{number}");
            }
        }
        ids.insert(state, id);
    }
    ids
}

fn can_be_id(state: &str) -> bool {
    let lower = state.to_lowercase();
    // To Mermaid, a keyword ends at any letter that is not ASCII.
    let word = lower.split(|c: char| !c.is_ascii()).next();
    // After a line that ends in `direction`, these would start the rest of that statement.
    let is_direction = regex!("^(tb|bt|lr|rl)").is_match(&lower);
    name::is_identifier(state) && !is_direction && !RESERVED.contains(&word.unwrap_or_default())
}

/// The first state in which a trace starts, then others until all can be reached. Tests set up the rest.
fn starts<'s>(
    observed: &Observed,
    states: &[&'s str],
    successors: &HashMap<&'s str, Vec<(&'s str, &str)>>,
) -> Vec<&'s str> {
    let traces = observed
        .transitions
        .iter()
        .flat_map(|step| &step.tests)
        .flat_map(|taken| &taken.traces);
    let firsts = traces
        .filter(|trace| trace.whole)
        .filter_map(|trace| trace.states.first());
    let firsts: HashSet<&str> = firsts.map(String::as_str).collect();
    let mut candidates = states.to_vec();
    candidates.sort_by_key(|state| !firsts.contains(state));
    let mut reached = HashSet::new();
    candidates.retain(|&start| {
        let is_new = !reached.contains(start);
        let mut pending = vec![start];
        while let Some(state) = pending.pop() {
            if reached.insert(state) {
                pending.extend(
                    successors
                        .get(state)
                        .into_iter()
                        .flatten()
                        .map(|&(to, _)| to),
                );
            }
        }
        is_new
    });
    candidates
}

/// Writes as an entity each character that means something to Mermaid or to HTML.
fn escaped(text: &str) -> String {
    let text = crate::entities::escaped(text, |c| c.is_alphanumeric() || " _.,()-".contains(c));
    // Mermaid takes any line that holds `direction LR` for that statement.
    regex!("(?i)(direction) ")
        .replace_all(&text, "$1#32;")
        .into_owned()
}
