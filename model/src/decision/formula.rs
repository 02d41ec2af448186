//! What a decision can do, worked out on its tree. Each condition occurs once, so nothing is searched.

use ethnum::U256;

/// A bit for each condition. An expression of the model is short enough to have fewer than this holds.
type Bits = U256;

fn bit(condition: u8) -> Bits {
    Bits::ONE << condition
}

/// Whether something can be false, and true.
pub type Possible = [bool; 2];

/// How a decision joins its conditions, which are known by their positions.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Formula {
    Condition(u8),
    Not(Box<Self>),
    Join(Connective, Box<Self>, Box<Self>),
}

/// An operator on two booleans. Only `And` and `Or` short-circuit.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Connective {
    And,
    Or,
    EagerAnd,
    EagerOr,
    Xor,
}

/// The values that each condition may have.
#[derive(Clone, Copy, Debug)]
pub struct Allowed([Bits; 2]);

impl Allowed {
    /// Every condition may have either value.
    pub const FREE: Self = Self([Bits::MAX; 2]);

    fn values(self, condition: u8) -> Possible {
        self.0.map(|bits| bits & bit(condition) != 0)
    }

    /// Rules one value of a condition out.
    pub fn forbid(&mut self, condition: u8, value: bool) {
        self.0[usize::from(value)] &= !bit(condition);
    }

    /// Allows the values that an evaluation had.
    pub fn admit(&mut self, seen: Evaluation) {
        self.0[0] |= seen.evaluated & !seen.values;
        self.0[1] |= seen.values;
    }

    /// Allows only the values that an evaluation had, for the conditions that it evaluated.
    pub(crate) fn pinned(self, seen: Evaluation) -> Self {
        let mut pinned = Self(self.0.map(|bits| bits & !seen.evaluated));
        pinned.admit(seen);
        pinned
    }
}

/// The values that the conditions had in one run through a decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Evaluation {
    evaluated: Bits,
    /// Those that were evaluated and true.
    values: Bits,
}

impl Evaluation {
    /// A condition's value; none if short-circuiting passed over it.
    pub fn value(self, condition: u8) -> Option<bool> {
        (self.evaluated & bit(condition) != 0).then_some(self.values & bit(condition) != 0)
    }

    pub(crate) fn set(&mut self, condition: u8, value: bool) {
        self.evaluated |= bit(condition);
        self.values |= Bits::from(value) << condition;
    }

    /// Whether this is the one condition that both evaluated and that has different values in them.
    pub(super) fn differs_only_in(self, other: Self, condition: u8) -> bool {
        (self.values ^ other.values) & self.evaluated & other.evaluated == bit(condition)
    }
}

impl Connective {
    fn skips(self, left: bool) -> bool {
        matches!((self, left), (Self::And, false) | (Self::Or, true))
    }

    /// Those values of the left operand after which the right one is evaluated.
    pub(crate) fn onward(self, [no, yes]: Possible) -> Possible {
        [no && !self.skips(false), yes && !self.skips(true)]
    }

    fn apply(self, left: bool, right: bool) -> bool {
        match self {
            Self::And | Self::EagerAnd => left && right,
            Self::Or | Self::EagerOr => left || right,
            Self::Xor => left != right,
        }
    }

    /// The first values of the operands that give this outcome.
    fn operands_for(self, outcome: bool, left: Possible, right: Possible) -> Option<(bool, bool)> {
        let mut pairs = each(left).flat_map(|l| each(right).map(move |r| (l, r)));
        pairs.find(|&(l, r)| self.apply(l, r) == outcome)
    }

    fn combine(self, left: Possible, right: Possible) -> Possible {
        [false, true].map(|outcome| self.operands_for(outcome, left, right).is_some())
    }
}

fn each(values: Possible) -> impl Iterator<Item = bool> {
    [false, true]
        .into_iter()
        .filter(move |&value| values[usize::from(value)])
}

fn negate([no, yes]: Possible) -> Possible {
    [yes, no]
}

impl Formula {
    /// Runs the decision with a bit for each condition's value, and gives its outcome too.
    pub fn evaluate(&self, inputs: impl Into<Bits>) -> (Evaluation, bool) {
        let mut evaluation = Evaluation::default();
        let outcome = self.run(inputs.into(), &mut evaluation);
        (evaluation, outcome)
    }

    fn run(&self, inputs: Bits, seen: &mut Evaluation) -> bool {
        match self {
            Self::Condition(at) => {
                let value = inputs & bit(*at) != 0;
                seen.set(*at, value);
                value
            }
            Self::Not(inner) => !inner.run(inputs, seen),
            Self::Join(connective, left, right) => {
                let left = left.run(inputs, seen);
                if connective.skips(left) {
                    return left;
                }
                connective.apply(left, right.run(inputs, seen))
            }
        }
    }

    fn has(&self, condition: u8) -> bool {
        match self {
            Self::Condition(at) => *at == condition,
            Self::Not(inner) => inner.has(condition),
            Self::Join(_, left, right) => right.has(condition) || left.has(condition),
        }
    }

    /// The outcomes that the decision can have.
    pub fn outcomes(&self, allowed: Allowed) -> Possible {
        self.outcomes_through(allowed, None)
    }

    /// The outcomes of the runs that evaluate a condition, or of all runs.
    fn outcomes_through(&self, allowed: Allowed, condition: Option<u8>) -> Possible {
        match self {
            Self::Condition(at) => allowed.values(*at),
            Self::Not(inner) => negate(inner.outcomes_through(allowed, condition)),
            Self::Join(connective, left, right) if condition.is_some_and(|it| right.has(it)) => {
                let onward = connective.onward(left.outcomes(allowed));
                connective.combine(onward, right.outcomes_through(allowed, condition))
            }
            Self::Join(connective, left, right) => connective.combine(
                left.outcomes_through(allowed, condition),
                right.outcomes(allowed),
            ),
        }
    }

    /// The values that a condition can be seen to have, on the way to one of the `wanted` outcomes.
    pub fn attainable(&self, allowed: Allowed, condition: u8, wanted: Possible) -> Possible {
        [false, true].map(|value| {
            let mut allowed = allowed;
            allowed.forbid(condition, !value);
            each(self.outcomes_through(allowed, Some(condition)))
                .any(|outcome| wanted[usize::from(outcome)])
        })
    }

    /// Inputs that give this part of a decision this outcome.
    fn solve(&self, allowed: Allowed, outcome: bool) -> Option<Bits> {
        match self {
            Self::Condition(at) => {
                allowed.values(*at)[usize::from(outcome)].then_some(Bits::from(outcome) << at)
            }
            Self::Not(inner) => inner.solve(allowed, !outcome),
            Self::Join(connective, left, right) => {
                let (l, r) = connective.operands_for(
                    outcome,
                    left.outcomes(allowed),
                    right.outcomes(allowed),
                )?;
                Some(left.solve(allowed, l)? | right.solve(allowed, r)?)
            }
        }
    }

    /// Inputs for the other conditions under which this one decides the outcome.
    fn sensitize(&self, allowed: Allowed, condition: u8) -> Option<Bits> {
        match self {
            Self::Condition(_) => Some(Bits::ZERO),
            Self::Not(inner) => inner.sensitize(allowed, condition),
            Self::Join(connective, left, right) => {
                let (own, other) = if right.has(condition) {
                    (right, left)
                } else {
                    (left, right)
                };
                let passes =
                    |&value: &bool| connective.apply(value, false) != connective.apply(value, true);
                let value = each(other.outcomes(allowed)).find(passes)?;
                Some(own.sensitize(allowed, condition)? | other.solve(allowed, value)?)
            }
        }
    }

    /// Two runs, with the condition false and true, that differ in the outcome and in no other input.
    /// They agree with what `like` saw of the other conditions.
    pub(super) fn pair(
        &self,
        allowed: Allowed,
        condition: u8,
        like: Evaluation,
    ) -> Option<[(Evaluation, bool); 2]> {
        if allowed.values(condition) != [true; 2] {
            return None;
        }
        let others = self.sensitize(allowed.pinned(like), condition)?;
        Some([others, others | bit(condition)].map(|inputs| self.evaluate(inputs)))
    }
}
