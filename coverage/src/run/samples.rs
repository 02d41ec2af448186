//! The values that one machine's steps noted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use statecov_model::data::{self, Dropped, Sample};

use super::{Occurrence, StepKey};

/// The distinct steps of one machine, with their values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Samples {
    /// Each with how often it was made and where first. The keys' own counts are zero.
    steps: BTreeMap<Sample, (u64, Occurrence)>,
    /// How many steps had values that were not kept, apart by whether they overlapped.
    dropped: BTreeMap<(StepKey, bool), u64>,
    /// The digests of the specs by whose verdicts one step was made to stand for others.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub condensed_for: BTreeSet<u32>,
}

/// Gives a sample other names for its states.
pub(crate) fn rename_states(sample: &mut Sample, mut rename: impl FnMut(&str) -> String) {
    let earlier = sample
        .earlier
        .iter_mut()
        .flat_map(|step| [&mut step.from, &mut step.to]);
    for state in earlier.chain([&mut sample.from, &mut sample.to]) {
        *state = rename(state);
    }
    if sample.transitions == 1 && sample.from == sample.to {
        // Only the payload changed.
        (sample.transitions, sample.rewrote) = (0, true);
    }
}

/// And for its events.
pub(crate) fn rename_events(sample: &mut Sample, rename: impl Fn(&mut String)) {
    rename(&mut sample.event);
    for step in &mut sample.earlier {
        rename(&mut step.event);
    }
}

impl Samples {
    pub fn add_step(&mut self, mut sample: Sample, first: Occurrence) {
        let count = std::mem::take(&mut sample.count);
        let (sum, _) = self.steps.entry(sample).or_insert((0, first));
        *sum = sum.saturating_add(count);
    }

    pub fn add_dropped(&mut self, key: (StepKey, bool), count: u64) {
        let sum = self.dropped.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }

    pub fn add(&mut self, other: Self) {
        self.condensed_for.extend(other.condensed_for);
        for (sample, (count, first)) in other.steps {
            self.add_step(Sample { count, ..sample }, first);
        }
        for (key, count) in other.dropped {
            self.add_dropped(key, count);
        }
    }

    pub fn occurrences_mut(&mut self) -> impl Iterator<Item = &mut Occurrence> {
        self.steps.values_mut().map(|(_, first)| first)
    }

    pub fn rename_events(&mut self, rename: impl Fn(&mut String)) {
        let (steps, dropped) = (
            std::mem::take(&mut self.steps),
            std::mem::take(&mut self.dropped),
        );
        for (mut sample, (count, first)) in steps {
            rename_events(&mut sample, &rename);
            self.add_step(Sample { count, ..sample }, first);
        }
        for (mut key, count) in dropped {
            rename(&mut key.0.event);
            self.add_dropped(key, count);
        }
    }

    /// The same under other names for the states.
    pub fn renamed(self, rename: impl Fn(&str) -> String) -> Self {
        let mut renamed = Self::default();
        for (mut sample, (count, mut first)) in self.steps {
            rename_states(&mut sample, &rename);
            first.rename(&rename);
            renamed.add_step(Sample { count, ..sample }, first);
        }
        for ((key, overlapped), count) in self.dropped {
            renamed.add_dropped((key.renamed(&rename), overlapped), count);
        }
        renamed
    }

    /// What the spec's check reads, and for each of its steps, where it was first made.
    pub fn to_judge(&self) -> (data::Samples, Vec<&Occurrence>) {
        let steps = self.steps.iter().map(|(sample, (count, first))| {
            (
                Sample {
                    count: *count,
                    ..sample.clone()
                },
                first,
            )
        });
        let (steps, occurrences) = steps.unzip();
        let dropped = self.dropped.iter().map(|((key, overlapped), &count)| {
            let StepKey {
                from, event, to, ..
            } = key.clone();
            Dropped {
                from,
                event,
                to,
                overlapped: *overlapped,
                count,
            }
        });
        (
            data::Samples {
                steps,
                dropped: dropped.collect(),
            },
            occurrences,
        )
    }
}
