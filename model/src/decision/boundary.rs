//! The goals of a comparison.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::fmt;

/// A relational operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// What a comparison should be seen to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    /// It was true.
    True,
    /// It was false.
    False,
    /// Left minus right was -1.
    #[serde(rename = "-1")]
    MinusOne,
    /// The integers were equal.
    #[serde(rename = "0")]
    Zero,
    /// Left minus right was +1.
    #[serde(rename = "+1")]
    PlusOne,
    /// The left float lay in the band just below the right one.
    Below,
    /// The left float lay in the band just above the right one.
    Above,
}

impl Boundary {
    /// The goal of having this outcome.
    pub fn of_outcome(outcome: bool) -> Self {
        if outcome { Self::True } else { Self::False }
    }

    /// The comparison's value when this goal is met.
    pub fn outcome(self, comparator: Comparator) -> bool {
        match self {
            Self::True => true,
            Self::False => false,
            Self::MinusOne | Self::Below => comparator.apply(-1, 0),
            Self::Zero => comparator.apply(0, 0),
            Self::PlusOne | Self::Above => comparator.apply(1, 0),
        }
    }
}

impl fmt::Display for Boundary {
    /// Writes its name in reports and exclusions.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Comparator {
    /// Compares two integers.
    pub fn apply(self, left: i128, right: i128) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }

    /// How far from a float the bands beside it reach: 1% of its size, and at least a small floor.
    pub fn band(number: f64) -> f64 {
        (0.01 * number.abs()).max(1e-5)
    }

    /// The goals that two floats meet. Equal ones lie in the band that has their outcome.
    pub fn goals_between(self, left: f64, right: f64) -> Vec<Boundary> {
        let Some(order) = left.partial_cmp(&right) else {
            return vec![Boundary::of_outcome(self == Self::Unequal)];
        };
        let outcome = self.apply(order as i128, 0);
        let width = Self::band(left.abs().max(right.abs()));
        let is_near = width.is_finite() && (left - right).abs() <= width;
        let is_in = |&(band, side): &(Boundary, Ordering)| {
            is_near && (order == side || (order.is_eq() && band.outcome(self) == outcome))
        };
        let bands = [
            (Boundary::Below, Ordering::Less),
            (Boundary::Above, Ordering::Greater),
        ];
        let met = bands.into_iter().filter(is_in).map(|(band, _)| band);
        [Boundary::of_outcome(outcome)]
            .into_iter()
            .chain(met)
            .collect()
    }

    /// The goals that are met where left minus right is this integer.
    pub fn goals_at(self, difference: i128) -> Vec<Boundary> {
        let outcome = Boundary::of_outcome(self.apply(difference, 0));
        match difference {
            -1 => vec![outcome, Boundary::MinusOne],
            0 => vec![outcome, Boundary::Zero],
            1 => vec![outcome, Boundary::PlusOne],
            _ => vec![outcome],
        }
    }
}
