//! What is left of a scenario after one more message.
//!
//! Sequence is weak, as in UML: a message may overtake those above it that share no lifeline with it.

use std::rc::Rc;
use std::time::Duration;

use super::Cast;
use super::term::{Filter, Term};
use super::trace::{Heard, Likeness, Situation};
use itertools::Itertools;
use statecov_model::name;

/// The most faults that are passed over to find the place of one message.
const MOST_SKIPPED: usize = 24;
/// The most ways of passing over a part of a scenario that are kept.
const MOST_WAYS: usize = 64;

/// One line of the comparison. Numbers are positions in the trace, the messages and the claims.
#[derive(Clone, Debug)]
pub(super) enum Mark {
    /// What took place is this message, though its values or its time may be wrong.
    Matched {
        heard: usize,
        message: usize,
        likeness: Likeness,
    },
    Unexpected {
        heard: usize,
    },
    Ignored {
        heard: usize,
    },
    Missing {
        message: usize,
    },
    Claim {
        claim: usize,
        holds: Option<bool>,
        state: Option<String>,
    },
}

/// What is left, and the marks made on the way there.
#[derive(Clone)]
pub(super) struct Way {
    pub left: Term,
    pub marks: Vec<Mark>,
    /// How many of the marks are faults.
    pub faults: usize,
}

impl Way {
    pub fn to(left: Term) -> Self {
        Self {
            left,
            marks: Vec::new(),
            faults: 0,
        }
    }

    pub fn marked(left: Term, mark: Mark, is_fault: bool) -> Self {
        Self {
            left,
            marks: vec![mark],
            faults: is_fault.into(),
        }
    }

    /// This way's marks, then those of the way on from its rest.
    pub fn and(&self, next: &Self) -> Self {
        self.then(next, |_, left| left.clone())
    }

    /// This way's marks, then those of another, with what `left` makes of the two rests.
    fn then(&self, next: &Self, left: impl FnOnce(&Term, &Term) -> Term) -> Self {
        let marks = [&self.marks[..], &next.marks].concat();
        Self {
            left: left(&self.left, &next.left),
            marks,
            faults: self.faults + next.faults,
        }
    }

    fn map(self, left: impl FnOnce(Term) -> Term) -> Self {
        Self {
            left: left(self.left),
            ..self
        }
    }
}

/// One moment of a run: a message, or the end.
pub(super) struct Moment<'a> {
    pub cast: &'a Cast<'a>,
    /// The message with its position in the trace; none at the end.
    pub heard: Option<(usize, &'a Heard)>,
    pub states: &'a [Situation],
    /// When the last expected message came.
    pub since: Option<Duration>,
    /// Whether messages may be passed over as missing.
    pub forgives: bool,
}

impl Moment<'_> {
    fn touches(&self, lifeline: usize) -> bool {
        let lifeline = self.cast.role(lifeline);
        self.heard
            .is_none_or(|(_, heard)| heard.to == lifeline || heard.from == Some(lifeline))
    }

    fn is_in_the_way(&self, term: &Term) -> bool {
        match term {
            Term::Done => false,
            Term::Message(at) => {
                let message = &self.cast.scenario.messages[*at];
                self.touches(message.from) || self.touches(message.to)
            }
            Term::Claim(at) => {
                self.cast.claims[*at].is_guard || self.touches(self.cast.claims[*at].lifeline)
            }
            Term::Sequence(terms) | Term::Parallel(terms) | Term::Choice(terms) => {
                terms.iter().any(|it| self.is_in_the_way(it))
            }
            Term::Loop(term, ..) => self.is_in_the_way(term),
            Term::Filtered(_, term) => **term == Term::Done || self.is_in_the_way(term),
        }
    }

    /// The ways to have nothing left that must come before this moment.
    pub fn clear(&self, term: &Term) -> Vec<Way> {
        if !self.is_in_the_way(term) {
            return vec![Way::to(term.clone())];
        }
        let ways = match term {
            Term::Done => Vec::new(),
            &Term::Message(message) => Vec::from_iter(
                self.forgives
                    .then(|| Way::marked(Term::Done, Mark::Missing { message }, true)),
            ),
            &Term::Claim(claim) => Vec::from_iter(self.judge(claim)),
            Term::Sequence(terms) => {
                self.clear_all(terms, |a, b| Term::sequence([a.clone(), b.clone()]))
            }
            Term::Parallel(terms) => self.clear_all(terms, |a, b| match (a, b) {
                (Term::Done, only) | (only, Term::Done) => only.clone(),
                _ => Term::Parallel([a.clone(), b.clone()].into()),
            }),
            Term::Choice(terms) => terms.iter().flat_map(|it| self.clear(it)).collect(),
            Term::Loop(round, least, most) => {
                let mut ways = Vec::new();
                if *least == 0 {
                    ways.push(Way::to(Term::Done));
                }
                if *most != Some(0) {
                    let repeated = |left: Term| left.within(|left| Term::Loop(left, *least, *most));
                    ways.extend(self.clear(round).into_iter().map(|way| way.map(repeated)));
                }
                ways
            }
            Term::Filtered(filter, term) => {
                let filtered = |left: Term| left.within(|left| Term::Filtered(*filter, left));
                self.clear(term)
                    .into_iter()
                    .map(|way| way.map(filtered))
                    .collect()
            }
        };
        best(ways)
    }

    fn clear_all(&self, terms: &[Term], join: fn(&Term, &Term) -> Term) -> Vec<Way> {
        let mut ways = vec![Way::to(Term::Done)];
        for term in terms {
            ways = self.clear_after(&ways, term, join);
            if ways.is_empty() {
                break;
            }
        }
        ways
    }

    fn clear_after(&self, ways: &[Way], term: &Term, join: fn(&Term, &Term) -> Term) -> Vec<Way> {
        let further = self.clear(term);
        best(
            ways.iter()
                .flat_map(|way| further.iter().map(move |next| way.then(next, join)))
                .collect(),
        )
    }

    /// A state that is not known yet leaves every branch open.
    fn judge(&self, position: usize) -> Option<Way> {
        let claim = &self.cast.claims[position];
        let machine = self.cast.machines[claim.lifeline]?;
        let Situation { state, values } = &self.states[claim.lifeline];
        let seen = match &claim.condition {
            Some(condition) => values
                .as_ref()
                .and_then(|it| machine.judge(condition, state.as_deref(), it)),
            None => state.as_ref().map(|state| {
                (
                    claim.states.iter().any(|it| machine.is_in(state, it)),
                    machine.name_of(state),
                )
            }),
        };
        let (holds, state) = seen
            .map(|(holds, shown)| (holds != claim.is_negated, shown))
            .unzip();
        let mark = Mark::Claim {
            claim: position,
            holds,
            state,
        };
        match holds {
            Some(true) if claim.is_guard => Some(Way::to(Term::Done)),
            // At the end a guard may be all that is wrong; before it, a branch that it shuts is no candidate.
            Some(false) if claim.is_guard => (self.forgives && self.heard.is_none()).then(|| Way {
                faults: MOST_SKIPPED,
                ..Way::marked(Term::Done, mark, true)
            }),
            _ => Some(Way::marked(Term::Done, mark, holds == Some(false))),
        }
    }

    /// The ways in which this moment's message can be the next of a term.
    pub fn step(&self, term: &Term) -> Vec<Way> {
        let Some((position, heard)) = self.heard else {
            return Vec::new();
        };
        match term {
            Term::Done | Term::Claim(_) => Vec::new(),
            &Term::Message(message) => Vec::from_iter(self.compare(position, heard, message)),
            Term::Choice(terms) => terms.iter().flat_map(|it| self.step(it)).collect(),
            Term::Sequence(terms) => {
                let (mut ways, mut before) = (Vec::new(), vec![Way::to(Term::Done)]);
                for (at, term) in terms.iter().enumerate() {
                    for next in self.step(term) {
                        let rest = |a: &Term, b: &Term| {
                            Term::sequence([a, b].into_iter().chain(&terms[at + 1..]).cloned())
                        };
                        ways.extend(before.iter().map(|way| way.then(&next, rest)));
                    }
                    before = self
                        .clear_after(&before, term, |a, b| Term::sequence([a.clone(), b.clone()]));
                    if before.first().is_none_or(|way| way.faults > MOST_SKIPPED) {
                        break;
                    }
                }
                ways
            }
            Term::Parallel(terms) => {
                let with = |at: usize, left: Term| {
                    let mut terms = terms.to_vec();
                    terms[at] = left;
                    Term::parallel(terms)
                };
                let mut ways = Vec::new();
                for (at, term) in terms.iter().enumerate() {
                    ways.extend(
                        self.step(term)
                            .into_iter()
                            .map(|way| way.map(|left| with(at, left))),
                    );
                }
                ways
            }
            Term::Loop(_, _, Some(0)) => Vec::new(),
            Term::Loop(round, least, most) => {
                let later = Term::Loop(
                    round.clone(),
                    least.saturating_sub(1),
                    most.map(|most| most - 1),
                );
                self.step(round)
                    .into_iter()
                    .map(|way| way.map(|left| Term::sequence([left, later.clone()])))
                    .collect()
            }
            Term::Filtered(filter, inner) => {
                let Filter { events, considers } = &self.cast.filters[*filter];
                let is_listed = name::is_among(&heard.call.event, events);
                let passes = is_listed != *considers && heard.sent.is_none() && !heard.is_reply;
                let ignored = passes
                    .then(|| Way::marked(term.clone(), Mark::Ignored { heard: position }, false));
                let ways = self
                    .step(inner)
                    .into_iter()
                    .map(|way| way.map(|left| Term::Filtered(*filter, Rc::new(left))));
                ways.chain(ignored).collect()
            }
        }
    }

    fn compare(&self, position: usize, heard: &Heard, message: usize) -> Option<Way> {
        let drawn = &self.cast.scenario.messages[message];
        let mut likeness = heard.likeness(self.cast, drawn)?;
        if let (Some(since), Some((least, most))) = (self.since, drawn.bound)
            && let after = heard.time.saturating_sub(since)
            && !(least..=most).contains(&after)
            && likeness != Likeness::Other
        {
            likeness = Likeness::Untimely(after);
        }
        let mark = Mark::Matched {
            heard: position,
            message,
            likeness,
        };
        Some(Way::marked(
            Term::Done,
            mark,
            matches!(likeness, Likeness::Other | Likeness::Untimely(_)),
        ))
    }
}

/// The ways with the fewest faults, one for each rest.
fn best(ways: Vec<Way>) -> Vec<Way> {
    if ways.len() < 2 {
        return ways;
    }
    let fewest = ways.into_iter().min_set_by_key(|way| way.faults);
    fewest
        .into_iter()
        .unique_by(|way| way.left.clone())
        .take(MOST_WAYS)
        .collect()
}
