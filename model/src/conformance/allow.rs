//! Matches the overlay's entries against transitions and arrows.

use itertools::{Itertools, chain};
use wildmatch::WildMatch;

use crate::binding::{is_written_as, named_by};
use crate::name::fits;
use crate::overlay::{Allow, Names, Unimplemented};
use crate::{ArrowId, Binding, Configuration, Model, StateId};

/// Whether a pattern names this very node.
pub(crate) fn names_node(model: &Model, pattern: &str, id: StateId) -> bool {
    model[id].names().any(|name| fits(pattern, name))
        || (pattern.contains('.') && fits(pattern, &model.path(id)))
}

/// Whether a pattern names a state of the code, or a state of the diagram that is active in it.
pub fn names_state(binding: &Binding<'_>, patterns: &Names, state: &str) -> bool {
    let model = binding.model();
    let nodes = binding.meanings(state).concat();
    let mut active = nodes.iter().flat_map(|&id| model.lineage(id));
    patterns.iter().any(|pattern| fits(pattern, state))
        || active.any(|id| {
            patterns
                .iter()
                .any(|pattern| names_node(model, pattern, id))
        })
}

impl Allow {
    pub(crate) fn covers(&self, binding: &Binding<'_>, from: &str, event: &str, to: &str) -> bool {
        self.starts(binding, from, event) && names_state(binding, &self.to, to)
    }

    /// Whether it allows some transition from a state on an event.
    pub fn starts(&self, binding: &Binding<'_>, from: &str, event: &str) -> bool {
        let names_event = |events: &Names| events.iter().any(|it| binding.names_event(it, event));
        self.event.as_ref().is_none_or(names_event) && names_state(binding, &self.from, from)
    }

    /// A test may be named in full, or without its leading modules.
    pub(crate) fn holds_in(&self, test: &str) -> bool {
        let tails =
            || std::iter::once(test).chain(test.match_indices("::").map(|(at, _)| &test[at + 2..]));
        let names_test = |pattern| tails().any(|tail| WildMatch::new(pattern).matches(tail));
        (self.tests.as_ref()).is_none_or(|tests| tests.iter().any(names_test))
    }

    /// The arrows from one state of the code to another over the `via` states, if they are drawn.
    pub(super) fn path(&self, binding: &Binding<'_>, from: &str, to: &str) -> Option<Vec<ArrowId>> {
        if self.via.is_empty() {
            return Some(Vec::new());
        }
        let start = binding.configurations(from);
        self.path_between(binding, start, &|at| binding.is_in(at, to))
    }

    pub(super) fn path_between(
        &self,
        binding: &Binding<'_>,
        start: Vec<Configuration>,
        is_goal: &dyn Fn(&Configuration) -> bool,
    ) -> Option<Vec<ArrowId>> {
        let mut paths = start.into_iter().map(|at| (at, Vec::new())).collect_vec();
        let mut advance = |arrives: &dyn Fn(&Configuration) -> bool| {
            let mut longer: Vec<(Configuration, Vec<ArrowId>)> = Vec::new();
            for (at, arrows) in &paths {
                for route in binding.chart().routes(at) {
                    if arrives(&route.target)
                        && !longer.iter().any(|(known, _)| *known == route.target)
                    {
                        longer.push((route.target, [&arrows[..], &route.arrows].concat()));
                    }
                }
            }
            paths = longer;
        };
        for stop in self.via.iter() {
            let nodes = named_by(binding.model(), stop);
            advance(&|at| nodes.iter().any(|&id| at.contains(id)) || binding.is_in(at, stop));
        }
        advance(is_goal);
        paths.into_iter().next().map(|(_, arrows)| arrows)
    }

    /// The entry as reports show it: `* -> Closed on abort`.
    pub fn describe(&self) -> String {
        let (from, to) = (either(&self.from), either(&self.to));
        let mut text = chain!([&*from], self.via.iter(), [&*to]).join(" -> ");
        for (word, names) in [("on", &self.event), ("in", &self.tests)] {
            if let Some(names) = names {
                text = format!("{text} {word} {}", either(names));
            }
        }
        text
    }
}

impl Unimplemented {
    /// Whether this entry's `state` means a node, or one around it.
    pub fn excuses(&self, binding: &Binding<'_>, id: StateId) -> bool {
        let mut lineage = binding.model().lineage(id);
        lineage.any(|outer| names_exactly(binding, &self.state, outer))
    }

    /// Whether this entry means an arrow.
    pub fn covers(&self, binding: &Binding<'_>, id: ArrowId) -> bool {
        let arrow = &binding.model()[id];
        if !self.state.is_empty() {
            return self.excuses(binding, arrow.from) || self.excuses(binding, arrow.to);
        }
        names_exactly(binding, &self.from, arrow.from)
            && names_exactly(binding, &self.to, arrow.to)
            && self
                .label
                .as_ref()
                .is_none_or(|label| is_written_as(&arrow.label, label))
    }

    /// The entry as reports show it: `LISTEN -> SYN_SENT is not implemented`.
    pub fn describe(&self) -> String {
        if !self.state.is_empty() {
            return format!("{} is not implemented", either(&self.state));
        }
        let label = self
            .label
            .as_ref()
            .map(|label| format!(" : {label}"))
            .unwrap_or_default();
        format!(
            "{} -> {}{label} is not implemented",
            either(&self.from),
            either(&self.to)
        )
    }
}

/// Whether a pattern names this very node, by the diagram's name or the code's.
fn names_exactly(binding: &Binding<'_>, patterns: &Names, id: StateId) -> bool {
    let is_it = |it: &str| names_node(binding.model(), it, id) || binding.meanings(it) == [[id]];
    patterns.iter().any(is_it)
}

fn either(names: &Names) -> String {
    if names.is_empty() {
        return "nothing".to_owned();
    }
    names.0.join(" | ")
}
