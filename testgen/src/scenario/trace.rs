//! A journal as messages between a scenario's lifelines.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use super::Cast;
use statecov_model::expr::pattern;
use statecov_model::journal::{Call, Entry, Journal, Noted};
use statecov_model::name;
use statecov_model::sequence::Message;

/// A call or a reply that took place.
#[derive(Clone, Debug, Default)]
pub(super) struct Heard {
    /// None if it came from a thread with no step open, and so from anyone.
    pub from: Option<usize>,
    pub to: usize,
    pub is_reply: bool,
    /// The message that the test sent, if it is that.
    pub sent: Option<usize>,
    pub call: Call,
    pub time: Duration,
    /// Each lifeline just before it.
    pub states: Vec<Situation>,
}

/// What is known of a lifeline at one moment.
#[derive(Clone, Debug, Default)]
pub(super) struct Situation {
    pub state: Option<String>,
    /// Its variables, which are read only between its steps.
    pub values: Option<Noted>,
}

/// What took place, and each lifeline's state at the end.
#[derive(Default)]
pub(super) struct Trace {
    pub heard: Vec<Heard>,
    pub states: Vec<Situation>,
}

/// How what took place compares with a message that has its ends and its event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Likeness {
    Same,
    Other,
    /// It came this long after the message before it, which is outside its bound.
    Untimely(Duration),
    /// A value that the message asks about has no `Debug`, or was not noted.
    Unknown,
}

impl Heard {
    pub fn text(&self, cast: &Cast<'_>) -> String {
        match (self.is_reply, self.sent) {
            (true, _) => self.call.result.clone().unwrap_or_default(),
            (false, Some(sent)) => cast.scenario.messages[sent].text.clone(),
            (false, None) => self.call.label(),
        }
    }

    /// None if it is another message altogether.
    pub fn likeness(&self, cast: &Cast<'_>, message: &Message) -> Option<Likeness> {
        if cast.role(message.to) != self.to
            || self
                .from
                .is_some_and(|from| from != cast.role(message.from))
        {
            return None;
        }
        let result = |pattern: Option<&str>| match (
            pattern.filter(|it| !pattern::is_any(it)),
            &self.call.result,
        ) {
            (None, _) => Likeness::Same,
            (Some(pattern), Some(result)) if pattern::fits(pattern, result) => Likeness::Same,
            (_, Some(_)) => Likeness::Other,
            (_, None) if self.call.stub.is_some() => Likeness::Other,
            (_, None) if self.call.has_ended => Likeness::Unknown,
            (_, None) => Likeness::Same,
        };
        if self.is_reply {
            let may_be = match self.call.stub {
                Some(_) => self.call.result.is_some(),
                None => message.is_dashed || cast.is_test(message.to),
            };
            return may_be.then(|| result(Some(&message.text)));
        }
        if let Some(sent) = self.sent.map(|sent| &cast.scenario.messages[sent]) {
            let is_it = (&sent.event, &sent.arguments) == (&message.event, &message.arguments);
            return is_it.then(|| result(message.result.as_deref()));
        }
        if cast.machines[message.from].is_none()
            || !name::is_among(&message.event, [&self.call.event, &self.call.method])
        {
            return None;
        }
        let patterns: Vec<&str> = message
            .arguments
            .iter()
            .flatten()
            .map(String::as_str)
            .collect();
        if patterns.iter().all(|pattern| pattern::is_any(pattern)) {
            return Some(result(message.result.as_deref()));
        }
        let Some(values) = self.call.values() else {
            return Some(Likeness::Unknown);
        };
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        Some(if pattern::all_fit(&patterns, &values, pattern::fits) {
            result(message.result.as_deref())
        } else if pattern::all_fit(&patterns, &values, |pattern, it| {
            it.ends_with(": _") || pattern::fits(pattern, it)
        }) {
            Likeness::Unknown
        } else {
            Likeness::Other
        })
    }
}

/// For each call, its lifeline. An instance takes the one that the test sent it a message on, or the first free one.
fn lifelines(cast: &Cast<'_>, journal: &Journal, targets: &[Option<usize>]) -> Vec<Option<usize>> {
    let plays = |lifeline: usize, call: &Call| {
        cast.machines[lifeline].is_some_and(|it| it.name == call.machine)
    };
    let instances = journal.instances();
    let mut taken: Vec<Option<usize>> = vec![None; cast.machines.len()];
    for (call, &instance) in journal.calls.iter().zip(&instances) {
        if let Some(target) = call
            .caller
            .and_then(|caller| targets[caller])
            .filter(|&it| plays(it, call))
        {
            taken[target].get_or_insert(instance);
        }
    }
    let lifeline = |(call, instance): (&Call, usize)| {
        if call.stub.is_some() {
            return call.stub;
        }
        let own: Vec<usize> = (0..taken.len()).filter(|&it| plays(it, call)).collect();
        let known = own
            .iter()
            .find(|&&it| own.len() == 1 || taken[it] == Some(instance));
        let found = *known.or_else(|| own.iter().find(|&&it| taken[it].is_none()))?;
        taken[found] = Some(instance);
        Some(found)
    };
    journal.calls.iter().zip(instances).map(lifeline).collect()
}

impl Trace {
    /// `sent` has the messages that the test has sent, in order, and `replies` those that the stubs have given.
    pub fn new(
        cast: &Cast<'_>,
        journal: &Journal,
        sent: &[usize],
        replies: &[Option<usize>],
    ) -> Self {
        let to_stubs = journal.calls.iter().positions(|call| call.stub.is_some());
        let results: BTreeMap<usize, &str> = to_stubs
            .zip(replies)
            .filter_map(|(call, &reply)| Some((call, cast.replies[&reply?].value)))
            .collect();
        // For each call that is a message of the test, which one it is and where it goes.
        let mut next = sent.iter().copied();
        let sent: Vec<_> = journal
            .calls
            .iter()
            .map(|call| if call.is_message() { next.next() } else { None })
            .collect();
        let targets: Vec<_> = sent
            .iter()
            .map(|&message| Some(cast.scenario.messages[message?].to))
            .collect();
        let own = lifelines(cast, journal, &targets);
        let lifeline = |call: usize| targets[call].or(own[call]);

        // Until its first step, a machine is in the state that this step finds.
        let mut trace = Self {
            heard: Vec::new(),
            states: vec![Situation::default(); cast.machines.len()],
        };
        for (_, entry) in journal.entries.iter().rev() {
            if let Entry::Began(call, state @ Some(_)) = entry
                && let Some(lifeline) = own[*call]
            {
                trace.states[lifeline] = Situation {
                    state: state.clone(),
                    values: journal.calls[*call].before.clone(),
                };
            }
        }
        let first = sent.iter().position(Option::is_some).unwrap_or(usize::MAX);
        for (time, entry) in &journal.entries {
            let at = entry.call();
            let Some(to) = lifeline(at) else { continue };
            if let Entry::Began(_, Some(state)) | Entry::Moved(_, state) = entry {
                trace.states[to].state = Some(state.clone());
            }
            let mut call = journal.calls[at].clone();
            call.result = call.result.or(results.get(&at).map(|&it| it.to_owned()));
            let is_step = call.before.is_some();
            if is_step {
                trace.states[to].values = match entry {
                    Entry::Began(..) => call.before.clone(),
                    Entry::Moved(..) => None,
                    Entry::Ended(_) => call.after.clone(),
                };
            }
            let callers =
                std::iter::successors(journal.calls[at].caller, |&call| journal.calls[call].caller);
            let from = match sent[at] {
                Some(message) => Some(cast.role(cast.scenario.messages[message].from)),
                None => callers.filter_map(lifeline).next(),
            };
            // The steps that a message of the test makes are that message.
            let ends = match (entry, from) {
                _ if at < first || from == Some(to) => None,
                (Entry::Began(..), _) => Some((from, to)),
                (Entry::Ended(_), Some(from)) => Some((Some(to), from)),
                _ => None,
            };
            trace.heard.extend(ends.map(|(from, to)| Heard {
                from,
                to,
                is_reply: matches!(entry, Entry::Ended(_)),
                sent: sent[at],
                call,
                time: *time,
                states: trace.states.clone(),
            }));
            if is_step && matches!(entry, Entry::Began(..)) {
                trace.states[to].values = None;
            }
        }
        trace
    }
}
