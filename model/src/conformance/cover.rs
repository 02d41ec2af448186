//! Turns verdicts into the coverage of arrows and states.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::allow::names_state;
use super::judge::Judged;
use super::{Allowance, ArrowCoverage, Conformance, Observation, StateCoverage, Total};
use crate::observed::Occurrence;
use crate::{ArrowId, Binding, Fit, Kind, Observed, Origin, Overlay, StateId, Warning};

/// `judged` has the transitions, then the stays.
pub(super) fn tally(
    binding: &Binding<'_>,
    overlay: &Overlay,
    observed: &Observed,
    judged: Vec<Judged>,
) -> Conformance {
    let mut arrows = cover_arrows(binding, overlay, observed, &judged);
    let mut allowances: Vec<Allowance> = (overlay.allow.iter())
        .map(|allow| Allowance {
            description: allow.describe(),
            reason: allow.reason.clone(),
            uses: 0,
        })
        .collect();
    for judged in &judged {
        for (&position, uses) in judged.verdict.allowances.iter().zip(&judged.uses) {
            allowances[position].uses += uses;
        }
    }
    let mut states = cover_states(binding, observed, &arrows);
    let mut excused = BTreeSet::new();
    for entry in &overlay.unimplemented {
        let mut uses = 0;
        for id in binding.model().arrow_ids() {
            let arrow = &mut arrows[id.index()];
            if arrow.is_missed() && entry.covers(binding, id) {
                (arrow.counted, arrow.unimplemented) = (false, true);
                uses += 1;
            }
        }
        for (id, state) in binding.model().state_ids().zip(&mut states) {
            if state.counted && !state.reached && entry.excuses(binding, id) {
                state.counted = false;
                uses += 1;
            }
        }
        for state in &observed.code.states {
            if !observed.reached.contains(state) && names_state(binding, &entry.state, state) {
                excused.insert(state.clone());
                uses = uses.max(1);
            }
        }
        allowances.push(Allowance {
            description: entry.describe(),
            reason: entry.reason.clone(),
            uses,
        });
    }
    if !overlay.unimplemented.is_empty() {
        for id in cut_off(binding, &arrows) {
            let state = &mut states[id.index()];
            if !state.reached {
                state.counted = false;
                let unreached = |it: &&String| !observed.reached.contains(it);
                excused.extend(state.code_states.iter().filter(unreached).cloned());
                for arrow in binding.chart().outgoing(id) {
                    let arrow = &mut arrows[arrow.index()];
                    if arrow.is_missed() {
                        (arrow.counted, arrow.unimplemented) = (false, true);
                    }
                }
            }
        }
    }
    let mut warnings = binding.model().warnings.clone();
    let mut warn = |message| {
        warnings.push(Warning {
            place: None,
            message,
        })
    };
    for Allowance {
        description, uses, ..
    } in &allowances
    {
        if *uses == 0 {
            warn(format!(
                "this run did not need the allowance `{description}`"
            ));
        }
    }
    for (
        Occurrence {
            from, event, to, ..
        },
        judged,
    ) in observed.occurrences().zip(&judged)
    {
        if judged.past_unknown {
            warn(format!(
                "no trace shows what history held for `{from} -> {to}` on `{event}`, so any state that it can hold passes"
            ));
        }
    }
    warnings.extend(undivided_states(binding));
    warnings.extend(indistinct_arrows(binding, &arrows));
    let mut transitions: Vec<_> = judged.into_iter().map(|judged| judged.verdict).collect();
    Conformance {
        stays: transitions.split_off(observed.transitions.len()),
        transitions,
        state_total: total(
            states
                .iter()
                .filter(|state| state.counted)
                .map(|state| state.reached),
        ),
        transition_total: total(
            arrows
                .iter()
                .filter(|arrow| arrow.counted)
                .map(|arrow| arrow.count > 0),
        ),
        arrows,
        states,
        excused,
        allowances,
        warnings,
    }
}

fn total(covered: impl Iterator<Item = bool> + Clone) -> Total {
    Total {
        total: covered.clone().count(),
        covered: covered.filter(|&covered| covered).count(),
    }
}

/// An observation earns only the arrows that are on all of the routes that it could have taken.
fn cover_arrows(
    binding: &Binding<'_>,
    overlay: &Overlay,
    observed: &Observed,
    judged: &[Judged],
) -> Vec<ArrowCoverage> {
    let model = binding.model();
    let at_start = only_at_start(binding);
    let mut arrows: Vec<ArrowCoverage> = (model.arrows())
        .map(|(id, arrow)| ArrowCoverage {
            counted: is_counted(binding, id) && !at_start.contains(&arrow.from),
            ..ArrowCoverage::default()
        })
        .collect();
    let is_unimplemented = |&id: &ArrowId| {
        overlay
            .unimplemented
            .iter()
            .any(|it| it.covers(binding, id))
    };
    // A diagram may draw one arrow twice.
    let is_same = |a: ArrowId, b: ArrowId| {
        let is_one = |a: StateId, b: StateId| a == b || binding.are_twins(a, b);
        let (a, b) = (&model[a], &model[b]);
        is_one(a.from, b.from) && is_one(a.to, b.to) && a.label.text == b.label.text
    };
    let mut named = vec![false; arrows.len()];
    for (occurrence, judged) in observed.occurrences().zip(judged) {
        let Occurrence {
            observation, event, ..
        } = occurrence;
        let mut taken = Vec::new();
        for rivals in rivals(binding, judged, observation)
            .into_iter()
            .filter(|_| judged.count > 0)
        {
            // `Go` and `go` bind alike, but may be two events.
            let spells_it =
                |&id: &ArrowId| model[id].label.triggers.iter().any(|it| it.name() == event);
            let rivals = rivals.into_iter().min_set_by_key(|route| {
                (
                    route.iter().any(is_unimplemented),
                    !route.iter().any(spells_it),
                )
            });
            let is_certain = |&id: &ArrowId| {
                rivals
                    .iter()
                    .all(|route| route.iter().any(|&other| is_same(id, other)))
            };
            let all = rivals
                .iter()
                .flat_map(|route| route.iter().copied())
                .unique();
            let (certain, doubtful): (Vec<_>, Vec<_>) = all.partition(is_certain);
            for id in doubtful {
                arrows[id.index()].perhaps_on.insert(event.to_owned());
            }
            taken.push((certain, judged.count));
        }
        for (path, count) in taken.iter().chain(&judged.paths) {
            for &id in path {
                let arrow = &mut arrows[id.index()];
                arrow.count += count;
                if arrow.covered_by.last() != Some(&observation) {
                    arrow.covered_by.push(observation);
                }
                named[id.index()] |= binding.events(id).fit(event) == Fit::Named;
            }
        }
    }
    for id in model.arrow_ids() {
        let arrow = &mut arrows[id.index()];
        let events = binding.events(id);
        let is_unchecked = !named[id.index()] && !events.prose.is_empty();
        arrow.by_ends_only = arrow.count > 0 && (is_unchecked || !events.partial.is_empty());
    }
    arrows
}

/// The routes that an observation could have earned: those of the innermost source that is known. A stay
/// earns one in each region, so it may have several such groups.
fn rivals<'j>(
    binding: &Binding<'_>,
    judged: &'j Judged,
    observation: Observation,
) -> Vec<Vec<&'j Vec<ArrowId>>> {
    let (model, routes) = (binding.model(), &judged.verdict.routes);
    let is_stay = matches!(observation, Observation::Stay(_));
    let source = |route: &Vec<ArrowId>| model[route[0]].from;
    let mut sources = Vec::new();
    for id in routes.iter().map(source) {
        if !binding.is_hidden(id)
            && sources
                .iter()
                .all(|&other| is_stay && model.are_orthogonal(id, other))
        {
            sources.push(id);
        }
    }
    if sources.is_empty() && routes.len() == 1 && !is_stay {
        sources.push(source(&routes[0]));
    }
    sources
        .into_iter()
        .map(|id| {
            let starts_there =
                |route: &&Vec<_>| source(route) == id || binding.are_twins(source(route), id);
            routes.iter().filter(starts_there).collect()
        })
        .collect()
}

fn is_counted(binding: &Binding<'_>, id: ArrowId) -> bool {
    let (model, arrow) = (binding.model(), &binding.model()[id]);
    let is_arrow = match arrow.origin {
        Origin::Drawn => true,
        // A description that names no event may be any remark with a slash in it.
        Origin::Described => !binding.events(id).named.is_empty(),
        Origin::Implied => false,
    };
    let source = model[arrow.from].kind;
    // Some tools hang a choice's question on a loop, which no route takes.
    let is_caption = arrow.from == arrow.to && !source.can_be_active();
    is_arrow && !is_caption && source != Kind::Initial && !is_marker(binding, arrow.to)
}

/// A final state is only a marker unless the code has a state for it.
fn is_marker(binding: &Binding<'_>, id: StateId) -> bool {
    binding.model()[id].kind.is_final() && !binding.is_in_code(id)
}

/// The pseudo-states that only pick the first state, which no transition can pass.
fn only_at_start(binding: &Binding<'_>) -> HashSet<StateId> {
    let (model, chart) = (binding.model(), binding.chart());
    let mut pending = model.initial_markers(None).collect_vec();
    let mut found: HashSet<StateId> = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        for next in chart.outgoing(id).iter().map(|&arrow| model[arrow].to) {
            let only = chart
                .incoming(next)
                .iter()
                .all(|&arrow| found.contains(&model[arrow].from));
            if !model[next].kind.can_be_active() && only && found.insert(next) {
                pending.push(next);
            }
        }
    }
    found
}

fn cover_states(
    binding: &Binding<'_>,
    observed: &Observed,
    arrows: &[ArrowCoverage],
) -> Vec<StateCoverage> {
    let model = binding.model();
    let reached: HashSet<&str> = observed.reached.iter().map(String::as_str).collect();
    let cover = |id: StateId| {
        let entered = || {
            binding
                .chart()
                .incoming(id)
                .iter()
                .any(|arrow| arrows[arrow.index()].count > 0)
        };
        // Where names repeat, a state of the code does not say which of them was reached.
        let is_sure = |state: &str| {
            binding.meanings(state).iter().all(|set| {
                set.iter()
                    .any(|&it| model.contains(id, it) || binding.are_twins(id, it))
            })
        };
        let mut seen = binding
            .code_states(id)
            .filter(|state| reached.contains(state))
            .peekable();
        let is_possible = seen.peek().is_some() || !binding.is_in_code(id);
        StateCoverage {
            counted: model.is_leaf(id) && !is_marker(binding, id),
            code_states: binding.code_states(id).map(str::to_owned).collect(),
            reached: seen.any(is_sure) || (is_possible && entered()),
        }
    };
    model.state_ids().map(cover).collect()
}

fn undivided_states<'b>(binding: &'b Binding<'_>) -> impl Iterator<Item = Warning> + 'b {
    let model = binding.model();
    let hides = |&child: &StateId| {
        binding.is_hidden(child) && model[child].kind.can_be_active() && !is_marker(binding, child)
    };
    let undivided = model.states().filter(move |&(id, _)| {
        !binding.is_hidden(id) && model.children(Some(id)).iter().any(hides)
    });
    undivided.map(|(_, state)| {
        Warning::at(
            &state.place,
            format!(
                "the code has no states for part of `{}`, so the arrows there are not checked",
                state.name
            ),
        )
    })
}

/// Arrows that stay uncovered because a run cannot show which of several was taken.
fn indistinct_arrows(binding: &Binding<'_>, arrows: &[ArrowCoverage]) -> Vec<Warning> {
    let model = binding.model();
    let warn = |id: ArrowId| {
        let why = if model[id].label.guard.is_some() && binding.events(id).prose.is_empty() {
            "only its guard tells it from another way between the same states".to_owned()
        } else {
            let events = arrows[id.index()].perhaps_on.iter().join("`, `");
            format!(
                "`{events}` took it or another way between the same states; give its events in `triggers`, which `cargo statecov spec bind` drafts"
            )
        };
        Warning::at(
            &model[id].place,
            format!("`{}` counts as uncovered: {why}", model.describe(id)),
        )
    };
    let is_doubted = |id: &ArrowId| {
        let arrow = &arrows[id.index()];
        arrow.is_missed() && !arrow.perhaps_on.is_empty()
    };
    model.arrow_ids().filter(is_doubted).map(warn).collect()
}

/// The states that the diagram reaches only by way of arrows which are not implemented.
fn cut_off(binding: &Binding<'_>, arrows: &[ArrowCoverage]) -> HashSet<StateId> {
    let (model, chart) = (binding.model(), binding.chart());
    // A composite is entered by way of its children, and enters the children that have no arrow from its marker.
    let reachable = |is_open: &dyn Fn(ArrowId) -> bool| {
        let has_no_way_in = |&id: &StateId| {
            model.subtree(id).into_iter().all(|inner| {
                chart
                    .incoming(inner)
                    .iter()
                    .all(|&arrow| model.contains(id, model[arrow].from))
            })
        };
        let sources = |parent| model.children(parent).iter().copied().filter(has_no_way_in);
        let mut pending = sources(None).collect_vec();
        let mut found = HashSet::new();
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                let open = chart.outgoing(id).iter().filter(|&&arrow| is_open(arrow));
                pending.extend(open.flat_map(|&arrow| model.lineage(model[arrow].to)));
                pending.extend(sources(Some(id)));
            }
        }
        found
    };
    &reachable(&|_| true) - &reachable(&|id| !arrows[id.index()].unimplemented)
}
