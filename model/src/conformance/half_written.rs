//! A state in several variables is written one variable at a time. Values that the diagram lacks pass
//! each time that the same event went on, by a drawn arrow, to a state that it has.

use itertools::{Itertools, izip};

use super::judge::{Judge, Judged, Offence, allowed, best};
use crate::Route;
use crate::binding::parts;
use crate::observed::{Taken, Transition};

/// A way from one drawn state to another, over values that are not drawn.
struct Passage<'s> {
    start: &'s str,
    end: &'s str,
    count: u64,
}

impl Judge<'_, '_> {
    fn is_drawn(&self, state: &str) -> bool {
        !self.binding.meanings(state).is_empty()
    }

    pub(super) fn is_half_written(&self, Transition { from, to, .. }: &Transition) -> bool {
        parts(from).len() > 1 && !(self.is_drawn(from) && self.is_drawn(to))
    }

    pub(super) fn half_written<'t>(
        &self,
        transition: &'t Transition,
    ) -> (Judged, Vec<Offence<'t>>) {
        let (mut passed, mut offences) = (Vec::<(Vec<Route>, u64)>::new(), Vec::new());
        for taken in &transition.tests {
            let passages = self.traced_passages(transition, taken);
            let passages = passages.unwrap_or_else(|| self.likely_passage(transition, taken));
            // A step that made no other write has begun or ended in such a value.
            let mut left = taken.count.saturating_sub(taken.alone);
            for passage in passages {
                let routes = self.routes_of(transition, &passage);
                let count = passage.count.min(left);
                if !routes.is_empty() && count > 0 {
                    left -= count;
                    match passed.iter_mut().find(|it| it.0 == routes) {
                        Some((_, earlier)) => *earlier += count,
                        None => passed.push((routes, count)),
                    }
                }
            }
            if left + taken.alone > 0 {
                offences.push(Offence {
                    test: &taken.test,
                    count: left + taken.alone,
                    shown: None,
                });
            }
        }
        // The first write earns the arrow, so that it counts once.
        let earned = |count| {
            if self.is_drawn(&transition.from) {
                count
            } else {
                0
            }
        };
        let mut passed = passed.into_iter();
        let (routes, count) = passed.next().unwrap_or_default();
        let others = passed.map(|(routes, count)| (routes[0].arrows.clone(), earned(count)));
        let judged = Judged {
            count: earned(count),
            paths: others.filter(|(_, count)| *count > 0).collect(),
            ..allowed(routes, &[])
        };
        (judged, offences)
    }

    /// The routes that a passage may stand for, if a write lies on the way between its ends.
    fn routes_of(&self, transition: &Transition, passage: &Passage) -> Vec<Route> {
        let Transition {
            from, event, to, ..
        } = transition;
        if ![from, to]
            .iter()
            .all(|it| is_between(it, passage.start, passage.end))
        {
            return Vec::new();
        }
        let sources = self.binding.configurations(passage.start);
        best(
            self.binding,
            self.routes(&sources, event, passage.end),
            event,
        )
    }

    /// The passages that a test's write was a part of, by the traces of their last writes. None if those do not tell.
    fn traced_passages(&self, transition: &Transition, taken: &Taken) -> Option<Vec<Passage<'_>>> {
        let Transition {
            from, event, to, ..
        } = transition;
        let is_own = |step: &Transition| {
            step.event == *event && step.tests.iter().any(|it| it.test == taken.test)
        };
        let steps = Vec::from_iter(self.observed.transitions.iter().filter(|it| is_own(it)));
        let is_step = |pair: &[String]| {
            steps
                .iter()
                .any(|it| it.from == pair[0] && it.to == pair[1])
        };
        let mut passages = Vec::new();
        for last in steps
            .iter()
            .filter(|it| !self.is_drawn(&it.from) && self.is_drawn(&it.to))
        {
            for own in last.tests.iter().filter(|it| it.test == taken.test) {
                if !own.is_all_traced() {
                    return None;
                }
                for trace in &own.traces {
                    let (end, before) = trace.states.split_last()?;
                    let Some(first) = before.iter().rposition(|it| self.is_drawn(it)) else {
                        continue;
                    };
                    let states = &trace.states[first..];
                    // Any trace stands only for those that have the same last three states.
                    if states.len() > 3 && !trace.has_one_detour && trace.count > 1 {
                        return None;
                    }
                    let mut pairs = states.windows(2);
                    let rests = before[first + 1..]
                        .iter()
                        .any(|it| self.rests_in(it, &taken.test));
                    if !rests
                        && pairs.clone().all(is_step)
                        && pairs.any(|it| it[0] == *from && it[1] == *to)
                    {
                        passages.push(Passage {
                            start: &states[0],
                            end,
                            count: trace.count,
                        });
                    }
                }
            }
        }
        Some(passages)
    }

    /// The first drawn passage that a test's writes could make up.
    fn likely_passage<'s>(&'s self, transition: &'s Transition, taken: &Taken) -> Vec<Passage<'s>> {
        let Transition {
            from, event, to, ..
        } = transition;
        let starts = self.drawn_ends(from, event, &taken.test, |step| (&step.to, &step.from));
        let ends = self.drawn_ends(to, event, &taken.test, |step| (&step.from, &step.to));
        let count = taken.count;
        let pairs = starts.into_iter().cartesian_product(ends);
        let mut passages = pairs.map(|(start, end)| Passage { start, end, count });
        Vec::from_iter(passages.find(|it| !self.routes_of(transition, it).is_empty()))
    }

    /// The states of the diagram that a test came to from `state`, in one direction, on one event.
    fn drawn_ends<'s>(
        &'s self,
        state: &'s str,
        event: &str,
        test: &str,
        direction: impl Fn(&'s Transition) -> (&'s String, &'s String),
    ) -> Vec<&'s str> {
        let (mut seen, mut ends, mut next) = (vec![state], Vec::new(), 0);
        while let Some(&state) = seen.get(next) {
            next += 1;
            if self.is_drawn(state) {
                ends.push(state);
            } else if !self.rests_in(state, test) {
                for step in &self.observed.transitions {
                    let (near, far) = direction(step);
                    let is_same_run =
                        step.event == event && step.tests.iter().any(|taken| taken.test == test);
                    if is_same_run && near == state && !seen.contains(&far.as_str()) {
                        seen.push(far);
                    }
                }
            }
        }
        ends
    }

    fn rests_in(&self, state: &str, test: &str) -> bool {
        let mut stays = self.observed.stays.iter().filter(|it| it.state == state);
        stays.any(|stay| stay.tests.iter().any(|it| it.test == test))
    }
}

/// Whether each part of a tuple has the value that it has at one of two ends.
fn is_between(state: &str, start: &str, end: &str) -> bool {
    izip!(parts(state), parts(start), parts(end))
        .all(|(part, start, end)| part == start || part == end)
}
