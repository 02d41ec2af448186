//! What a program wrote down of its machines' calls, in order. The runtime's `journal` has the format.

use std::collections::HashMap;
use std::time::Duration;

use itertools::Itertools;

use crate::brackets::compound;
use crate::expr::literal;

/// A call into a machine, or one of the test's messages.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub thread: String,
    pub test: String,
    /// Empty for a message of the test.
    pub machine: String,
    pub instance: String,
    pub method: String,
    /// The method, or the variant that it was given.
    pub event: String,
    /// The call that it was made from.
    pub caller: Option<usize>,
    /// Each parameter's name and value, where that has `Debug`. None if they were not noted.
    pub arguments: Option<Vec<(String, Option<String>)>>,
    pub result: Option<String>,
    pub has_ended: bool,
    /// The lifeline of the stub that it goes to, if it goes to one.
    pub stub: Option<usize>,
    /// The machine's variables at its start, by name, if they were noted.
    pub before: Option<Noted>,
    /// And at its end.
    pub after: Option<Noted>,
}

/// Names, each with the `Debug` text of its value.
pub type Noted = Vec<(String, String)>;

#[derive(Clone, Debug)]
pub enum Entry {
    /// A call began in a state.
    Began(usize, Option<String>),
    /// A call's instance changed its state.
    Moved(usize, String),
    Ended(usize),
}

impl Entry {
    /// Its call's position in the journal.
    pub fn call(&self) -> usize {
        let (Self::Began(call, _) | Self::Moved(call, _) | Self::Ended(call)) = self;
        *call
    }
}

/// The calls of one run.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    pub calls: Vec<Call>,
    pub entries: Vec<(Duration, Entry)>,
    open: Vec<usize>,
    /// The variables of the instance whose step is about to begin.
    before: Option<(String, Noted)>,
    /// How many calls have gone to stubs.
    pub asked: usize,
    /// Whether the machines have been made, and the program waits for messages.
    pub is_ready: bool,
    /// How many of the test's messages have been answered.
    pub answered: usize,
    /// Whether the program stopped writing at its limit.
    pub is_cut: bool,
}

/// What a journal shows of the last message that the test sent.
#[derive(Default)]
pub struct Aftermath {
    /// The state that the machine's first step began in, if it made one.
    pub before: Option<String>,
    /// The states that it went to.
    pub moves: Vec<String>,
}

impl Journal {
    /// Adds one line. One that is not understood is passed over, since a killed program may leave half of it.
    pub fn add(&mut self, line: &str) {
        let fields: Vec<&str> = line.split('\t').collect();
        let [kind, thread, nanos, ref rest @ ..] = fields[..] else {
            return;
        };
        let time = Duration::from_nanos(nanos.parse().unwrap_or_default());
        let known = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let arguments = |fields: &[&str]| {
            Vec::from_iter(
                fields
                    .chunks_exact(2)
                    .map(|pair| (pair[0].to_owned(), known(pair[1]))),
            )
        };
        let noted = |fields: &[&str]| {
            let pairs = arguments(fields).into_iter();
            Noted::from_iter(pairs.filter_map(|(name, value)| Some((name, value?))))
        };
        let own = Call {
            thread: thread.to_owned(),
            ..Call::default()
        };

        let is_noted = |call: &Call| {
            call.thread == thread
                && [&call.machine, &call.method]
                    .iter()
                    .zip(rest)
                    .all(|(a, b)| a == b)
        };
        match (kind, rest) {
            ("ready", _) => self.is_ready = true,
            ("cut", _) => self.is_cut = true,
            ("send", _) => self.begin(time, own, None),
            ("answer", [value]) => {
                self.answered += 1;
                if let Some(call) = self.latest(Call::is_message) {
                    self.calls[call].result = known(value);
                    self.end(time, call);
                }
            }
            ("enter", &[test, machine, instance, method, caller, state]) => {
                let caller = self.latest(|call| match caller {
                    "" => call.is_message() && call.thread == thread,
                    _ => call.instance == caller,
                });
                let before = self
                    .before
                    .take_if(|(own, _)| own == instance)
                    .map(|(_, it)| it);
                let [test, machine, instance, method, event] =
                    [test, machine, instance, method, method].map(str::to_owned);
                self.begin(
                    time,
                    Call {
                        test,
                        machine,
                        instance,
                        method,
                        event,
                        caller,
                        before,
                        ..own
                    },
                    known(state),
                );
            }
            ("move", &[instance, state]) => {
                if let Some(call) = self.latest(|call| call.instance == instance) {
                    self.entries
                        .push((time, Entry::Moved(call, state.to_owned())));
                }
            }
            ("leave", &[instance, event]) => {
                let here = self.latest(|call| call.instance == instance && call.thread == thread);
                if let Some(call) = here.or_else(|| self.latest(|call| call.instance == instance)) {
                    event.clone_into(&mut self.calls[call].event);
                    self.end(time, call);
                }
            }
            ("arguments", [_, _, values @ ..]) => {
                if let Some(call) = self.latest(is_noted) {
                    self.calls[call]
                        .arguments
                        .get_or_insert_with(|| arguments(values));
                }
            }
            ("stub", [lifeline, method, values @ ..]) => {
                let call = Call {
                    machine: format!("stub {lifeline}"),
                    method: (*method).to_owned(),
                    event: (*method).to_owned(),
                    caller: self.latest(|call| call.thread == thread),
                    arguments: Some(arguments(values)),
                    stub: lifeline.parse().ok(),
                    ..own
                };
                self.asked += 1;
                self.begin(time, call, None);
                self.end(time, self.calls.len() - 1);
            }
            ("before", [instance, values @ ..]) => {
                self.before = Some(((*instance).to_owned(), noted(values)))
            }
            ("after", [instance, values @ ..]) => {
                let is_it = |call: &&mut Call| call.instance == *instance && call.before.is_some();
                if let Some(call) = self.calls.iter_mut().rfind(is_it) {
                    call.after = Some(noted(values));
                }
            }
            ("result", [_, _, value]) => {
                if let Some(call) = self.latest(is_noted) {
                    self.calls[call].result = known(value);
                }
            }
            _ => {}
        }
    }

    fn latest(&self, is_it: impl Fn(&Call) -> bool) -> Option<usize> {
        self.open
            .iter()
            .rev()
            .copied()
            .find(|&call| is_it(&self.calls[call]))
    }

    fn begin(&mut self, time: Duration, call: Call, state: Option<String>) {
        self.open.push(self.calls.len());
        self.entries
            .push((time, Entry::Began(self.calls.len(), state)));
        self.calls.push(call);
    }

    fn end(&mut self, time: Duration, call: usize) {
        self.open.retain(|&open| open != call);
        self.calls[call].has_ended = true;
        self.entries.push((time, Entry::Ended(call)));
    }

    /// For each call, the first call of its instance.
    ///
    /// An instance that has moved shows up at another address. It is known by coming in the state in which one that is
    /// never used again was left, unless new ones start in that state too.
    pub fn instances(&self) -> Vec<usize> {
        let mut states: Vec<[Option<&str>; 2]> = vec![[None; 2]; self.calls.len()];
        for (_, entry) in &self.entries {
            match entry {
                Entry::Began(call, state) => states[*call] = [state.as_deref(); 2],
                Entry::Moved(call, state) => states[*call][1] = Some(state),
                Entry::Ended(_) => {}
            }
        }
        let kind = |at: usize| (&self.calls[at].test, &self.calls[at].machine);
        let address = |at: usize| (kind(at), &self.calls[at].instance);
        let last_use: HashMap<_, usize> =
            (0..self.calls.len()).map(|at| (address(at), at)).collect();
        let (mut starts, mut known) = (HashMap::new(), HashMap::new());
        // The last calls of those that are not used again.
        let mut left: Vec<usize> = Vec::new();
        let mut first = Vec::new();
        for (at, [before, _]) in states.iter().enumerate() {
            let may_be_new = starts.entry(kind(at)).or_insert(before) == &before;
            let own = *known.entry(address(at)).or_insert_with(|| {
                let is_it = |&last: &usize| {
                    !may_be_new && kind(last) == kind(at) && states[last][1] == *before
                };
                left.iter()
                    .rposition(is_it)
                    .map_or(at, |it| first[left.remove(it)])
            });
            first.push(own);
            if last_use[&address(at)] == at {
                left.push(at);
            }
        }
        first
    }

    /// The tests in which a machine made a step.
    pub fn tests(&self) -> std::collections::BTreeSet<&str> {
        self.calls
            .iter()
            .filter(|call| !call.is_message())
            .map(|call| &*call.test)
            .collect()
    }

    /// What the first instance of a machine that stepped has done since the test's last message.
    pub fn aftermath(&self, machine: &str) -> Aftermath {
        let (mut aftermath, mut instance) = (Aftermath::default(), None);
        let is_message = |(_, entry): &(Duration, Entry)| matches!(entry, Entry::Began(call, _) if self.calls[*call].is_message());
        let last_message = self.entries.iter().rposition(is_message).unwrap_or(0);
        for (_, entry) in &self.entries[last_message..] {
            let call = &self.calls[entry.call()];
            match entry {
                Entry::Began(_, state) if instance.is_none() && call.machine == machine => {
                    instance = Some(&call.instance);
                    aftermath.before.clone_from(state);
                }
                Entry::Moved(_, state) if instance == Some(&call.instance) => {
                    aftermath.moves.push(state.clone())
                }
                _ => {}
            }
        }
        aftermath
    }
}

impl Call {
    /// Whether it is one of the test's messages.
    pub fn is_message(&self) -> bool {
        self.machine.is_empty()
    }
    /// The arguments as `name: value`, with `_` for what is not known. Those of a variant are its fields.
    pub fn values(&self) -> Option<Vec<String>> {
        let arguments = self.arguments.as_ref()?;
        let mut values = arguments.iter().filter_map(|(_, value)| value.as_deref());
        if self.event != self.method {
            let fields = |value: &str| match compound(value) {
                Some((head, fields)) if head == self.event => {
                    Some(fields.into_iter().map(str::to_owned).collect())
                }
                _ => (value == self.event).then(Vec::new),
            };
            return values.find_map(fields);
        }
        Some(
            arguments
                .iter()
                .map(|(name, value)| format!("{name}: {}", value.as_deref().unwrap_or("_")))
                .collect(),
        )
    }

    /// The event with its arguments, as a diagram would have it.
    pub fn label(&self) -> String {
        let values = self.values().unwrap_or_default();
        if values.is_empty() {
            return self.event.clone();
        }
        format!(
            "{}({})",
            self.event,
            values
                .iter()
                .map(|value| literal::field(value).1)
                .format(", ")
        )
    }
}
