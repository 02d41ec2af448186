//! Finds the route that a step took, and checks its guards and effects.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::attempt::{Attempt, Replay};
use super::{BreachKind, ValueJudge};
use crate::conformance::Observation;
use crate::data::Sample;
use crate::data::run::{Guarded, Runner};
use crate::expr::{Fault, Value};
use crate::observed::Stay;
use crate::{ArrowId, ArrowKind, Fit, Route, StateId};

impl<'a> ValueJudge<'a> {
    /// Checks the guards and effects of a step with at most one transition.
    pub(super) fn arrows(
        &mut self,
        sample: &'a Sample,
        step: &Replay<'a, '_>,
        routes: &[Route],
        observation: Observation,
    ) {
        let model = self.model;
        let attempts = step.attempts(routes);
        if attempts.iter().any(|it| {
            it.arrives
                && it
                    .arrows
                    .iter()
                    .any(|&id| step.runner.is_unknown(model[id].from))
        }) {
            return;
        }
        *self.judged.entry((observation, &sample.test)).or_default() += sample.count;
        let is_stay = sample.transitions == 0;
        self.late(sample, step, routes, &attempts);
        let has_changed = |it: &&Attempt<'_>| {
            it.run
                .written()
                .iter()
                .any(|&id| step.before[id] != step.after[id] && step.after[id] != Value::Unknown)
        };
        let arriving = || attempts.iter().filter(|it| it.arrives);
        let enabled = arriving().filter(|it| it.refusal.is_none());
        // A stay that changed nothing did not take a self-loop whose guard is in doubt.
        let enabled = enabled.filter(|it| {
            !is_stay || it.doubts.is_empty() || it.mismatches.is_empty() || has_changed(it)
        });
        let taken = enabled.min_by_key(|it| (!it.mismatches.is_empty(), !it.doubts.is_empty()));
        let is_due = |it: &&Attempt<'_>| {
            it.is_named && it.is_conditional && it.refusal.is_none() && it.doubts.is_empty()
        };
        let Some(taken) = taken else {
            let refused = arriving()
                .filter(|it| !is_stay || has_changed(it))
                .filter_map(|it| it.refusal.as_ref());
            let refused: BTreeMap<ArrowId, &String> = refused.map(|(id, why)| (*id, why)).collect();
            if !refused.is_empty() {
                return self.refused(sample, observation, &refused);
            }
            if let Some(due) = attempts.iter().find(is_due).filter(|_| is_stay) {
                self.ignored(sample, step, due);
            }
            if is_stay {
                self.evaluations(step, &attempts, None);
            }
            return;
        };
        let source = |attempt: &Attempt<'_>| model[attempt.arrows[0]].from;
        let is_inner = |it: &Attempt<'_>| {
            source(it) != source(taken) && model.contains(source(taken), source(it))
        };
        // Of one state's transitions, SCXML takes the first whose condition holds.
        let is_earlier = |it: &Attempt<'_>| {
            let is_in_one_file =
                model[it.arrows[0]].place.file == model[taken.arrows[0]].place.file;
            model.eager_eventless
                && source(it) == source(taken)
                && is_in_one_file
                && it.arrows[0] < taken.arrows[0]
        };
        if let Some(first) = attempts
            .iter()
            .filter(is_due)
            .find(|it| is_inner(it) || is_earlier(it))
            .filter(|it| !is_stay && !it.arrives && !model[taken.arrows[0]].label.is_spontaneous())
        {
            let why = format!(
                "the guard of the {} arrow `{}` holds",
                if is_inner(first) { "inner" } else { "earlier" },
                model.describe(first.arrows[0])
            );
            return self.refused(
                sample,
                observation,
                &BTreeMap::from([(taken.arrows[0], &why)]),
            );
        }
        self.earn(sample, step, observation, taken);
        self.evaluations(step, &attempts, Some(taken));
    }

    fn earn(
        &mut self,
        sample: &'a Sample,
        step: &Replay<'_, '_>,
        observation: Observation,
        taken: &Attempt<'_>,
    ) {
        let model = self.model;
        let place = &model[taken.arrows[0]].place;
        if taken.is_conditional {
            self.conditional.insert(observation);
        }
        *self
            .evidence
            .entry(observation)
            .or_default()
            .routes
            .entry(taken.arrows.clone())
            .or_default() += sample.count;
        self.takers.extend(
            taken
                .arrows
                .iter()
                .map(|&id| (observation, id, &*sample.test)),
        );
        self.causes.extend(taken.causes.iter().cloned());
        if !taken.mismatches.is_empty() {
            self.breach(
                BreachKind::Effect,
                sample,
                place,
                taken.mismatches.join("; "),
            );
        }
        for (id, fault) in &taken.doubts {
            self.unknown(
                &model[*id].place,
                format!("the condition of `{}`", model.describe(*id)),
                fault,
            );
        }
        for (effect, fault) in &taken.run.effects {
            let name = &self.data.variables[effect.variable.index()].name;
            let unread = (step.after[effect.variable] == Value::Unknown)
                .then(|| Fault::Unknown(name.clone()));
            if let Some(fault) = fault
                .clone()
                .or(unread)
                .filter(|fault| !fault.is_undefined())
            {
                self.unknown(place, format!("`{}`", effect.text()), &fault);
            }
        }
    }

    fn refused(
        &mut self,
        sample: &'a Sample,
        observation: Observation,
        reasons: &BTreeMap<ArrowId, &String>,
    ) {
        let model = self.model;
        let allowance = self.overlay.allow.iter().position(|allow| {
            allow.covers(self.binding, &sample.from, &sample.event, &sample.to)
                && allow.holds_in(&sample.test)
        });
        if let Some(position) = allowance {
            *self
                .evidence
                .entry(observation)
                .or_default()
                .allowances
                .entry(position)
                .or_default() += sample.count;
        } else if let Some(first) = reasons.keys().next() {
            let mut message = reasons
                .iter()
                .map(|(id, why)| format!("`{}` may not be taken: {why}", model.describe(*id)));
            self.breach(
                BreachKind::Guard,
                sample,
                &model[*first].place,
                message.join("; "),
            );
        }
    }

    /// Finds an arrow whose change or time event occurred in a step that stayed in the arrow's source.
    fn late(
        &mut self,
        sample: &'a Sample,
        step: &Replay<'a, '_>,
        routes: &[Route],
        attempts: &[Attempt],
    ) {
        let (model, binding) = (self.model, self.binding);
        let is_allowed = self.overlay.allow.iter().any(|it| {
            it.covers(binding, &sample.from, &sample.event, &sample.to) && it.holds_in(&sample.test)
        });
        if is_allowed {
            return;
        }
        let arrives = |route: &&Route| {
            attempts
                .iter()
                .any(|it| it.arrives && it.arrows == route.arrows)
        };
        let taken = Vec::from_iter(routes.iter().filter(arrives));
        let is_kept = |source| {
            let stays_within = |route: &&Route| {
                route.target.contains(source) && route.exited().all(|it| it != source)
            };
            sample.transitions == 0 || (!taken.is_empty() && taken.iter().all(stays_within))
        };
        for route in routes {
            let (id, source) = (route.arrows[0], model[route.arrows[0]].from);
            let is_timed = self.data.arrow(id).changes.is_empty();
            let leads_away = !binding.is_in(&route.target, &sample.from)
                && !binding.is_in(&route.target, &sample.to);
            // A step that has let no time pass may come just before the one that looks at the clock.
            if !leads_away
                || !is_kept(source)
                || (is_timed && sample.transitions > 0 && !sample.waited)
            {
                continue;
            }
            let attempt = step.attempt(None, route);
            let Some(occurred) = attempt
                .occurred
                .as_ref()
                .filter(|_| attempt.refusal.is_none() && attempt.doubts.is_empty())
            else {
                continue;
            };
            let may_have_looped = is_timed && self.may_have_looped(source, &sample.test);
            // The arrow cannot be meant where its target's invariant would break.
            let runner = Runner {
                at: &route.target,
                ..step.runner
            };
            let mut invariants = self
                .data
                .invariants
                .iter()
                .filter(|it| it.state.is_some_and(|state| route.target.contains(state)));
            let values = &attempt.run.values;
            let breaks = invariants.any(|it| {
                runner.with(None, values, values, |environment| {
                    it.condition.predicate.holds(environment)
                }) != Ok(true)
            });
            if !may_have_looped && !breaks && !step.runner.is_unknown(source) {
                let message = format!("{occurred}, but `{}` was not taken", model.describe(id));
                return self.breach(BreachKind::Late, sample, &model[id].place, message);
            }
        }
    }

    /// A loop starts the time again and need not write the state, so a run shows only that its event came, and not when.
    fn may_have_looped(&self, state: StateId, test: &str) -> bool {
        let (model, binding) = (self.model, self.binding);
        let is_loop =
            |&&id: &&ArrowId| model[id].to == state && model[id].kind != ArrowKind::Internal;
        let is_there = |stay: &&Stay| {
            stay.tests.iter().any(|it| it.test == test)
                && binding
                    .configurations(&stay.state)
                    .iter()
                    .any(|at| at.contains(state))
        };
        let mut loops = binding.chart().outgoing(state).iter().filter(is_loop);
        loops.any(|&id| {
            self.stays
                .iter()
                .filter(is_there)
                .any(|it| binding.events(id).fit(&it.event) != Fit::No)
        })
    }

    /// A guard held and the code stayed. It may have had reasons that the diagram does not show.
    fn ignored(&mut self, sample: &'a Sample, step: &Replay<'_, '_>, due: &Attempt<'_>) {
        let (model, id) = (self.model, due.arrows[0]);
        let guards = due
            .arrows
            .iter()
            .filter_map(|&id| self.data.arrow(id).guard.predicate());
        let values = step.values(
            &guards.flat_map(|guard| guard.variables()).collect(),
            step.before,
            true,
        );
        let message = format!(
            "`{}` was not taken, though its guard held{values}",
            model.describe(id)
        );
        if self.overlay.strict {
            self.breach(BreachKind::Guard, sample, &model[id].place, message);
        } else {
            self.ignored
                .entry(id)
                .or_insert(format!("{message} in `{}`", sample.test));
        }
    }

    fn evaluations(
        &mut self,
        step: &Replay<'a, '_>,
        attempts: &[Attempt<'a>],
        taken: Option<&Attempt<'_>>,
    ) {
        for attempt in attempts {
            let mut evaluated: Vec<_> = attempt
                .changes
                .iter()
                .map(|(change, seen)| (*change, seen))
                .collect();
            if evaluated.is_empty() || evaluated.iter().any(|(_, seen)| !seen.refuses()) {
                // Guards after one that refuses are never reached.
                for seen in attempt
                    .run
                    .guards
                    .iter()
                    .take_while_inclusive(|seen| !seen.refuses())
                {
                    if let Some(guard) = self.data.arrow(seen.arrow).guard.checked() {
                        evaluated.push((guard, seen));
                    }
                }
            }
            let is_taken = taken.is_some_and(|taken| std::ptr::eq(taken, attempt));
            for (predicate, Guarded { arrow, values, .. }) in evaluated {
                // An arrow that two routes share is judged with the one that was taken.
                if is_taken || taken.is_none_or(|taken| !taken.arrows.contains(arrow)) {
                    step.runner
                        .with(Some(*arrow), values, values, |environment| {
                            self.evaluations
                                .note(*arrow, predicate, environment, is_taken)
                        });
                }
            }
        }
    }
}
