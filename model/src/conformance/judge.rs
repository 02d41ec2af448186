//! Decides whether the spec allows one transition or stay.

use itertools::Itertools;

use super::{Verdict, Violation};
use crate::chart::MAX_ROUTES;
use crate::observed::{Stay, Taken, Trace, Transition};
use crate::{ArrowId, Binding, Configuration, Fit, Observed, Overlay, Route, name};

/// A verdict, with what the tally of coverage needs to know besides.
#[derive(Default)]
pub(super) struct Judged {
    pub(super) verdict: Verdict,
    /// How often it was taken along one of the verdict's routes.
    pub(super) count: u64,
    /// How many transitions each of the verdict's allowances let pass.
    pub(super) uses: Vec<u64>,
    /// Whether it passed through history with no trace to show what that held.
    pub(super) past_unknown: bool,
    /// Paths that it is known to stand for, by a `via` entry or by its guards, and how often.
    pub(super) paths: Vec<(Vec<ArrowId>, u64)>,
}

pub(super) struct Judge<'a, 'm> {
    pub(super) binding: &'a Binding<'m>,
    pub(super) overlay: &'a Overlay,
    pub(super) observed: &'a Observed,
}

/// A test that did what the diagram does not allow.
pub(super) struct Offence<'t> {
    pub(super) test: &'t String,
    pub(super) count: u64,
    /// The trace that shows it and the reason, if only some traces do.
    pub(super) shown: Option<(&'t Trace, String)>,
}

impl<'t> Offence<'t> {
    fn every_time(taken: &'t Taken) -> Self {
        Self {
            test: &taken.test,
            count: taken.count,
            shown: None,
        }
    }
}

impl Judge<'_, '_> {
    pub(super) fn transition(&self, transition: &Transition) -> Judged {
        let Transition {
            from,
            event,
            to,
            tests,
            ..
        } = transition;
        let sources = self.binding.configurations(from);
        let routes = best(self.binding, self.routes(&sources, event, to), event);
        if !sources.is_empty() && sources == self.binding.configurations(to) {
            // The code tells apart what the diagram draws as one state.
            return allowed(routes, tests);
        }
        if routes.is_empty() && self.is_half_written(transition) {
            let (judged, offences) = self.half_written(transition);
            return self.conclude(judged, transition, offences);
        }
        let needs_history = !routes.is_empty() && routes.iter().all(|route| route.resumes);
        let offences: Vec<_> = if routes.is_empty() {
            tests.iter().map(Offence::every_time).collect()
        } else if needs_history {
            tests
                .iter()
                .filter_map(|taken| self.wrong_resumption(transition, taken))
                .collect()
        } else {
            Vec::new()
        };
        let mut judged = allowed(self.on_first_visits(transition, routes), tests);
        judged.past_unknown = needs_history && self.is_past_unknown(transition);
        judged.count -= offences.iter().map(|offence| offence.count).sum::<u64>();
        if needs_history {
            judged.paths = self.routes_past_history(transition);
            let elsewhere = judged.paths.iter().map(|(_, count)| count).sum();
            judged.count = judged.count.saturating_sub(elsewhere);
        }
        self.conclude(judged, transition, offences)
    }

    /// Adds a violation, with its reason, unless the overlay allows each offence.
    fn conclude(
        &self,
        mut judged: Judged,
        transition: &Transition,
        offences: Vec<Offence<'_>>,
    ) -> Judged {
        let Transition {
            from, event, to, ..
        } = transition;
        if !offences.is_empty() {
            self.excuse(&mut judged, [from, event, to], offences);
        }
        if let Some(Violation {
            note: note @ None, ..
        }) = &mut judged.verdict.violation
        {
            *note = self.explain(transition, &self.binding.configurations(from));
        }
        judged
    }

    pub(super) fn stay(&self, stay: &Stay) -> Judged {
        let Stay {
            state,
            event,
            rewrote,
            tests,
        } = stay;
        let sources = self.binding.configurations(state);
        let mut routes = sources
            .iter()
            .flat_map(|at| self.binding.routes_on(at, event))
            .collect_vec();
        routes.retain(|route| {
            self.binding.is_in(&route.target, state)
                && (*rewrote || self.binding.fit(route, event) == Fit::Named)
        });
        // Writing the same state again covers any loop, if none is drawn for this event.
        if routes.is_empty() && *rewrote {
            routes.extend(
                sources
                    .iter()
                    .flat_map(|at| self.binding.chart().routes(at)),
            );
            routes.retain(|route| self.binding.is_in(&route.target, state));
        }
        let undrawn = routes.is_empty();
        let mut judged = allowed(best(self.binding, routes, event), tests);
        if undrawn && *rewrote && self.overlay.strict {
            let offences = tests.iter().map(Offence::every_time).collect();
            self.excuse(&mut judged, [state, event, state], offences);
        }
        judged
    }

    /// The routes on an event that end in a state of the code.
    pub(super) fn routes(&self, sources: &[Configuration], event: &str, to: &str) -> Vec<Route> {
        let binding = self.binding;
        let mut found = Vec::new();
        for at in sources {
            let mut routes = binding.routes_on(at, event);
            // The code may rest in a composite before it enters the initial child.
            routes.extend(
                binding
                    .chart()
                    .complete(at)
                    .into_iter()
                    .filter(|route| !route.arrows.is_empty()),
            );
            let (arriving, others): (Vec<_>, Vec<_>) = routes
                .into_iter()
                .partition(|route| binding.is_in(&route.target, to));
            if arriving.is_empty() {
                found.extend(self.in_several_regions(at, &others, to));
            }
            found.extend(arriving);
        }
        found
    }

    /// One write may take an arrow in each of several regions.
    fn in_several_regions(&self, at: &Configuration, routes: &[Route], to: &str) -> Option<Route> {
        let model = self.binding.model();
        self.binding
            .meanings(to)
            .into_iter()
            .filter(|goal| goal.len() > 1)
            .find_map(|goal| {
                let mut whole = Route::staying(at);
                for &wanted in &goal {
                    if at.contains(wanted) || whole.target.contains(wanted) {
                        continue;
                    }
                    let is_apart = |route: &&Route| {
                        route
                            .exited()
                            .all(|id| !goal.contains(&id) && whole.target.contains(id))
                    };
                    let route = routes
                        .iter()
                        .filter(is_apart)
                        .find(|route| route.target.contains(wanted))?;
                    let kept = whole
                        .target
                        .active()
                        .iter()
                        .copied()
                        .filter(|&id| !route.exited().any(|left| left == id));
                    whole.target =
                        Configuration::of(model, kept.chain(route.entered()).collect_vec());
                    whole.arrows.extend(&route.arrows);
                }
                (!whole.arrows.is_empty() && goal.iter().all(|&id| whole.target.contains(id)))
                    .then_some(whole)
            })
    }

    /// Lets the overlay allow what it can, and makes a violation of the rest.
    fn excuse(
        &self,
        judged: &mut Judged,
        [from, event, to]: [&String; 3],
        offences: Vec<Offence<'_>>,
    ) {
        let mut entries = Vec::new();
        for (position, allow) in self.overlay.allow.iter().enumerate() {
            if allow.covers(self.binding, from, event, to)
                && let Some(path) = allow.path(self.binding, from, to)
            {
                entries.push((position, allow, path));
            }
        }
        for Offence { test, count, shown } in offences {
            if let Some((position, _, path)) =
                entries.iter().find(|(_, allow, _)| allow.holds_in(test))
            {
                let known = judged
                    .verdict
                    .allowances
                    .iter()
                    .position(|known| known == position);
                let slot = known.unwrap_or_else(|| {
                    judged.verdict.allowances.push(*position);
                    judged.uses.push(0);
                    judged.uses.len() - 1
                });
                judged.uses[slot] += count;
                judged.paths.push((path.clone(), count));
                continue;
            }
            let violation = judged.verdict.violation.get_or_insert_with(|| Violation {
                allowed: self.drawn_from(from),
                ..Violation::default()
            });
            if violation.tests.iter().all(|other| test < other) {
                (violation.trace, violation.note) =
                    shown.map(|(trace, note)| (trace.clone(), note)).unzip();
            }
            violation.count += count;
            violation.tests.push(test.clone());
            violation.tests.sort();
        }
    }

    fn drawn_from(&self, state: &str) -> Vec<ArrowId> {
        let sources = self.binding.configurations(state);
        let nodes = sources.iter().flat_map(Configuration::active);
        let arrows = nodes.flat_map(|&id| self.binding.chart().outgoing(id));
        let can_be_taken = |&id: &ArrowId| !self.binding.events(id).is_never_taken();
        arrows
            .copied()
            .filter(can_be_taken)
            .sorted()
            .dedup()
            .collect()
    }

    /// Why a transition is a violation, where the list of allowed arrows does not show it.
    fn explain(&self, transition: &Transition, sources: &[Configuration]) -> Option<String> {
        let (binding, model) = (self.binding, self.binding.model());
        if let Some(state) = [&transition.from, &transition.to]
            .into_iter()
            .find(|state| binding.meanings(state).is_empty())
        {
            let unused = model
                .states()
                .filter(|&(id, state)| state.kind.is_state() && !binding.is_in_code(id));
            let near = name::nearest(state, unused.map(|(_, state)| &*state.name));
            let hint = near
                .map(|near| format!("; if it is `{near}`, say so in `aliases`"))
                .unwrap_or_default();
            return Some(format!("the diagram has no state `{state}`{hint}"));
        }
        for at in sources {
            for arrow in binding.chart().arrows_from(at) {
                let routes = binding.chart().routes_along(at, arrow);
                if routes.len() >= MAX_ROUTES {
                    return Some(format!(
                        "only the first {MAX_ROUTES} routes from `{}` were tried",
                        model.describe(arrow)
                    ));
                }
                if let Some(inner) = binding.overriding(at, arrow, &transition.event)
                    && binding.events(arrow).fit(&transition.event) != Fit::No
                    && routes
                        .iter()
                        .any(|route| binding.is_in(&route.target, &transition.to))
                {
                    return Some(format!(
                        "the inner arrow `{}` overrides `{}`",
                        model.describe(inner),
                        model.describe(arrow)
                    ));
                }
            }
        }
        transition.sampled.then(|| {
            "the change was found by sampling, so it may hide states in between".to_owned()
        })
    }
}

pub(super) fn allowed(routes: Vec<Route>, tests: &[Taken]) -> Judged {
    let routes = routes
        .into_iter()
        .map(|route| route.arrows)
        .dedup()
        .collect();
    let count = tests.iter().map(|taken| taken.count).sum();
    Judged {
        verdict: Verdict {
            routes,
            ..Verdict::default()
        },
        count,
        ..Judged::default()
    }
}

/// Routes that name the event shut out those that allow any.
pub(super) fn best(binding: &Binding<'_>, routes: Vec<Route>, event: &str) -> Vec<Route> {
    routes
        .into_iter()
        .max_set_by_key(|route| binding.fit(route, event))
}
