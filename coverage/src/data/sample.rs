//! Reads the text in which the runtime lists a step's values.

use statecov_model::data::{Earlier, Sample};
use statecov_model::name;
use statecov_runtime::layout::outcome;
use statecov_runtime::layout::sample::{self, ENTRY, FIELD, PART};

use super::process::{Noted, Outcome, Process};

/// A sample from its record's parts.
pub(super) fn noted(process: &Process, outcome: Outcome, flags: u64, text: &str) -> Noted {
    let [test, from, event, to] =
        [outcome.test, outcome.from, outcome.event, outcome.to].map(|it| process[it].to_owned());
    let transitions = (flags >> sample::TRANSITIONS) as u32;
    let step = Sample {
        test,
        from,
        event,
        to,
        transitions,
        rewrote: flags & outcome::WRITTEN != 0 && transitions == 0,
        mixed: flags & sample::MIXED != 0,
        waited: flags & sample::WAITED != 0,
        count: outcome.count,
        ..Sample::default()
    };
    Noted {
        outcome,
        sample: with_values(step, text),
        dropped: (flags & sample::OVERLAPPED != 0).then_some(true),
    }
}

/// Fills in the values of a sample that has its event.
fn with_values(sample: Sample, text: &str) -> Sample {
    let mut parts = text.split(PART).map(|part| part.split(ENTRY).skip(1));
    let mut values = || -> Vec<(String, String)> {
        let entries = parts
            .next()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.split_once(FIELD));
        entries
            .map(|(key, value)| (key.to_owned(), value.to_owned()))
            .collect()
    };
    let before = values();
    let arguments = values();
    let after = values();
    let own = |(key, value): (String, String)| {
        let (_, name) = key
            .rsplit_once('.')
            .filter(|(event, _)| name::same(event, &sample.event))?;
        Some((name.to_owned(), value))
    };
    let earlier = |entry: &str| {
        let [from, event, to, ago] = entry.split(FIELD).collect::<Vec<_>>().try_into().ok()?;
        Some(Earlier {
            from: from.into(),
            event: event.into(),
            to: to.into(),
            ago: ago.parse().ok(),
        })
    };
    let arguments = arguments.into_iter().filter_map(own).collect();
    Sample {
        before,
        arguments,
        after,
        earlier: parts.flatten().filter_map(earlier).collect(),
        ..sample
    }
}
