//! What a scenario demands, or what is left of that.

use std::rc::Rc;

use statecov_model::Place;
use statecov_model::expr::Predicate;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Done,
    /// A position among the scenario's messages.
    Message(usize),
    /// A position among the claims.
    Claim(usize),
    Sequence(Rc<[Term]>),
    Parallel(Rc<[Term]>),
    Choice(Rc<[Term]>),
    /// A round, and the least and the most times that it is still to run.
    Loop(Rc<Term>, u32, Option<u32>),
    /// A position among the filters, and what it applies to.
    Filtered(usize, Rc<Term>),
}

impl Term {
    pub fn sequence(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for term in terms {
            match term {
                Self::Done => {}
                Self::Sequence(inner) => all.extend(inner.iter().cloned()),
                term => all.push(term),
            }
        }
        if all.len() > 1 {
            Self::Sequence(all.into())
        } else {
            all.pop().unwrap_or(Self::Done)
        }
    }

    /// The terms side by side, less those that are done.
    pub fn parallel(mut terms: Vec<Self>) -> Self {
        terms.retain(|term| *term != Self::Done);
        if terms.is_empty() {
            Self::Done
        } else {
            Self::Parallel(terms.into())
        }
    }

    /// This term inside another, unless it is done.
    pub fn within(self, outer: impl FnOnce(Rc<Self>) -> Self) -> Self {
        if self == Self::Done {
            self
        } else {
            outer(Rc::new(self))
        }
    }

    pub fn choice(terms: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = terms.into_iter().collect();
        if all.len() > 1 {
            Self::Choice(all.into())
        } else {
            all.pop().unwrap_or(Self::Done)
        }
    }
}

/// That a lifeline is in one of some states, or meets a condition. It is judged just before the lifeline's next message.
#[derive(Clone, Debug, Default)]
pub(super) struct Claim {
    pub lifeline: usize,
    pub states: Vec<String>,
    pub condition: Option<Predicate>,
    pub is_negated: bool,
    /// A guard picks a branch, before the next message of any lifeline.
    pub is_guard: bool,
    pub place: Place,
}

/// `consider` or `ignore`.
pub(super) struct Filter {
    pub events: Vec<String>,
    pub considers: bool,
}
