//! The things that are counted, and their totals.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Metrics;

macro_rules! metrics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Something that has a total.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Metric {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Metric {
            /// Every metric, in the order of reports.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its key in statecov.json and in gates.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

metrics! {
    /// Executable lines that ran.
    Lines = "lines",
    /// Statements that started.
    Statements = "statements",
    /// Named functions that were called.
    Functions = "functions",
    /// Ways out of a branch that were taken.
    Branches = "branches",
    /// Decisions seen both true and false.
    Decisions = "decisions",
    /// Conditions seen both true and false.
    Conditions = "conditions",
    /// Decisions and conditions together.
    ConditionDecision = "condition-decision",
    /// Conditions shown to decide their decision.
    Mcdc = "mcdc",
    /// Goals of comparisons that were met.
    Relational = "relational",
    /// States that were reached.
    States = "states",
    /// Arrows that were taken.
    Transitions = "transitions",
    /// Events that began a step.
    Events = "events",
    /// Methods of a machine that were called.
    Operations = "operations",
    /// Guards seen both true and false.
    Guards = "guards",
    /// Conditions shown to decide their guard.
    GuardMcdc = "guard-mcdc",
    /// Goals of the guards' comparisons that were met.
    GuardRelational = "guard-relational",
    /// Invariants and parts of contracts that were evaluated on something.
    Invariants = "invariants",
    /// Requirements on a plant's signals that applied and were never broken.
    Signals = "signals",
    /// States and arrows of aspects that were covered.
    Aspects = "aspects",
    /// Requirements that were fully covered.
    Requirements = "requirements",
}

impl Metric {
    /// The metrics that a piece of source has.
    pub const OF_SOURCE: &[Self] = Self::ALL.split_at(Self::States as usize).0;

    /// Whether it is among [`Self::OF_SOURCE`].
    pub fn is_of_source(self) -> bool {
        self < Self::States
    }

    /// Whether a run has it, if these had probes.
    pub fn is_among(self, metrics: Metrics) -> bool {
        match self {
            Self::Relational => metrics == Metrics::All,
            Self::Branches
            | Self::Decisions
            | Self::Conditions
            | Self::ConditionDecision
            | Self::Mcdc => metrics >= Metrics::Branches,
            _ => true,
        }
    }

    /// The metric with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|metric| metric.name() == name)
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// How many of a metric's goals were met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    /// How many were met.
    pub covered: usize,
    /// How many there are.
    pub total: usize,
}

impl Total {
    /// From 0 to 100; none if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| self.covered as f64 * 100.0 / self.total as f64)
    }

    /// Adds one goal.
    pub fn count(&mut self, covered: bool) {
        *self += Self {
            covered: covered.into(),
            total: 1,
        };
    }
}

impl FromIterator<bool> for Total {
    /// Counts goals, given whether each was met.
    fn from_iter<I: IntoIterator<Item = bool>>(goals: I) -> Self {
        let mut total = Self::default();
        for met in goals {
            total.count(met);
        }
        total
    }
}

impl AddAssign for Total {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
    }
}

/// A total for each metric that applies. Indexing reads 0 of 0 for the others, and writing makes them apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals([Option<Total>; Metric::ALL.len()]);

impl Totals {
    /// 0 of 0 for each of [`Metric::OF_SOURCE`].
    pub fn of_source() -> Self {
        Metric::OF_SOURCE
            .iter()
            .map(|&metric| (metric, Total::default()))
            .collect()
    }

    /// A metric's total, if it applies.
    pub fn get(&self, metric: Metric) -> Option<Total> {
        self.0[metric as usize]
    }

    /// The metrics that apply, in the order of [`Metric::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (Metric, Total)> + '_ {
        Metric::ALL
            .iter()
            .filter_map(|&metric| Some((metric, self.get(metric)?)))
    }
}

impl Index<Metric> for Totals {
    type Output = Total;
    fn index(&self, metric: Metric) -> &Total {
        self.0[metric as usize].as_ref().unwrap_or(&Total {
            covered: 0,
            total: 0,
        })
    }
}

impl IndexMut<Metric> for Totals {
    fn index_mut(&mut self, metric: Metric) -> &mut Total {
        self.0[metric as usize].get_or_insert_default()
    }
}

impl AddAssign<&Totals> for Totals {
    fn add_assign(&mut self, other: &Self) {
        for (metric, total) in other.iter() {
            self[metric] += total;
        }
    }
}

impl FromIterator<(Metric, Total)> for Totals {
    fn from_iter<I: IntoIterator<Item = (Metric, Total)>>(all: I) -> Self {
        let mut totals = Self::default();
        for (metric, total) in all {
            totals[metric] += total;
        }
        totals
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Totals {
    /// Skips the metrics that this version does not know.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = BTreeMap::<String, Total>::deserialize(deserializer)?;
        Ok(named
            .into_iter()
            .filter_map(|(name, total)| Some((Metric::named(&name)?, total)))
            .collect())
    }
}
