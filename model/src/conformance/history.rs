//! Judges transitions through history states by the traces that led to them.

use super::judge::{Judge, Offence};
use crate::observed::{Taken, Trace, Transition};
use crate::{ArrowId, Configuration, Route};

impl Judge<'_, '_> {
    /// The configurations before a trace's last transition, with what history has stored by then.
    fn remembering(&self, trace: &Trace, from: &str) -> Vec<Configuration> {
        let (binding, model) = (self.binding, self.binding.model());
        let past = &trace.states[..trace.states.len().saturating_sub(1)];
        let starts = |first: &String| {
            binding
                .chart()
                .initial()
                .iter()
                .any(|route| binding.is_in(&route.target, first))
        };
        let mut known = Configuration::default();
        known.past_unknown = !(trace.whole && past.first().is_some_and(starts));
        for state in past {
            let [at] = &binding.configurations(state)[..] else {
                (known.memory, known.past_unknown) = (Default::default(), true);
                continue;
            };
            known
                .memory
                .extend(at.active().iter().map(|&id| (id, at.inside(model, id))));
        }
        let mut sources = binding.configurations(from);
        for at in &mut sources {
            at.memory.clone_from(&known.memory);
            at.past_unknown = known.past_unknown;
        }
        sources
    }

    /// The routes that a transition may take after a trace.
    fn routes_after(&self, transition: &Transition, trace: &Trace) -> Vec<Route> {
        let sources = self.remembering(trace, &transition.from);
        self.routes(&sources, &transition.event, &transition.to)
    }

    /// The routes through history that a trace leaves open for its last event.
    fn resumptions(&self, transition: &Transition, trace: &Trace) -> Vec<Route> {
        let sources = self.remembering(trace, &transition.from);
        let routes = sources
            .iter()
            .flat_map(|at| self.binding.routes_on(at, &transition.event));
        routes.filter(|route| route.resumes).collect()
    }

    /// The traces of a test in which history should have resumed another state.
    pub(super) fn wrong_resumption<'t>(
        &self,
        transition: &Transition,
        taken: &'t Taken,
    ) -> Option<Offence<'t>> {
        let is_wrong = |trace: &&Trace| self.routes_after(transition, trace).is_empty();
        let wrong: Vec<&Trace> = taken.traces.iter().filter(is_wrong).collect();
        let due = self
            .resumptions(transition, wrong.first()?)
            .first()?
            .target
            .describe(self.binding.model());
        // A test that was also right is blamed only for what its traces show.
        let count = if wrong.len() == taken.traces.len() {
            taken.count
        } else {
            taken
                .count
                .min(wrong.iter().map(|it| it.count.max(1)).sum())
        };
        Some(Offence {
            test: &taken.test,
            count,
            shown: Some((wrong[0], format!("history resumes `{due}` here"))),
        })
    }

    /// The routes that a transition took where history held another state, each with how often.
    pub(super) fn routes_past_history(&self, transition: &Transition) -> Vec<(Vec<ArrowId>, u64)> {
        let mut found = Vec::new();
        for trace in transition.tests.iter().flat_map(|it| &it.traces) {
            let routes = self.routes_after(transition, trace);
            if let Some(first) = routes
                .first()
                .filter(|_| !routes.iter().any(|it| it.resumes))
            {
                found.push((first.arrows.clone(), trace.count.max(1)));
            }
        }
        found
    }

    /// Whether some test's traces do not show what history held.
    pub(super) fn is_past_unknown(&self, transition: &Transition) -> bool {
        let is_open = |trace: &Trace| {
            self.resumptions(transition, trace)
                .iter()
                .any(|route| route.guessed)
        };
        transition
            .tests
            .iter()
            .any(|taken| !taken.shows_each_detour() || taken.traces.iter().any(is_open))
    }

    /// A history state's default arrow is earned only by a trace that shows a first visit.
    pub(super) fn on_first_visits(
        &self,
        transition: &Transition,
        routes: Vec<Route>,
    ) -> Vec<Route> {
        let model = self.binding.model();
        let by_default = |route: &Route| {
            route
                .arrows
                .iter()
                .any(|&id| model[model[id].from].kind.is_history())
        };
        if !routes.iter().any(by_default) {
            return routes;
        }
        let first_visit = transition
            .tests
            .iter()
            .flat_map(|taken| &taken.traces)
            .any(|trace| {
                let routes = self.routes_after(transition, trace);
                !routes.is_empty() && routes.iter().all(by_default)
            });
        let (defaults, others): (Vec<_>, Vec<_>) = routes.into_iter().partition(by_default);
        if first_visit || others.is_empty() {
            defaults
        } else {
            others
        }
    }
}
