//! Plays the test's part in a scenario, and judges the machines'.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use itertools::Itertools;

use super::Cast;
use super::moment::{Mark, Moment, Way};
use super::trace::{Heard, Likeness, Trace};
use statecov_model::Place;
use statecov_model::journal::Journal;

/// The most readings of a run that are followed at once.
const MOST_READINGS: usize = 1024;
/// How many more faults than the best reading another may have.
const SLACK: usize = 2;
/// The most runs of one scenario.
const MOST_RUNS: usize = 32;

/// What the test does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// It sends the message at this position.
    Send(usize),
    /// It waits for a message that another thread may yet bring.
    Wait,
    /// It is done.
    Stop,
}

/// How a run of a scenario came out, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunVerdict {
    /// The machines did what it says.
    Passed,
    /// They did not.
    Failed,
    /// It could not be run to its end, or not be judged.
    Error,
}

/// How one row of a run compares with the scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is drawn, and took place.
    Expected,
    /// It is drawn, and did not take place.
    Missing,
    /// It took place, and is not drawn so.
    Unexpected,
    /// It took place, and `consider` or `ignore` leaves it out.
    Ignored,
    /// It is drawn, and could not be checked.
    Unknown,
}

/// What a row shows. Numbers are lifelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A call, from one to the other.
    Call(usize, usize),
    /// A reply.
    Reply(usize, usize),
    /// A state.
    State(usize),
}

impl Shape {
    fn message(is_reply: bool, from: usize, to: usize) -> Self {
        if is_reply {
            Self::Reply(from, to)
        } else {
            Self::Call(from, to)
        }
    }
}

/// One row of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// How it compares.
    pub status: Status,
    /// What it shows.
    pub shape: Shape,
    /// Its label.
    pub text: String,
    /// What else there is to say, if anything.
    pub remark: String,
    /// Where it is drawn, if it is.
    pub place: Option<Place>,
}

/// One run of a scenario, side by side with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Played {
    /// The scenario's name.
    pub name: String,
    /// Where it starts.
    pub place: Place,
    /// Its lifelines' captions.
    pub lifelines: Vec<String>,
    /// What took place and what did not, in order.
    pub rows: Vec<Row>,
    /// The verdict.
    pub verdict: RunVerdict,
    /// What cut the run short, if anything did.
    pub ending: Option<String>,
}

/// One reading of a run so far.
#[derive(Clone)]
struct Reading {
    way: Way,
    since: Option<Duration>,
}

/// Plays one scenario. Where the test has a choice, it takes as many runs as it needs to send each message.
pub struct Player<'a> {
    cast: &'a Cast<'a>,
    /// The messages that some run has sent.
    tried: BTreeSet<usize>,
    /// For choices not taken, the messages that lead up to and into each.
    untaken: Vec<Vec<usize>>,
    script: Vec<usize>,
    runs: usize,
    /// The messages of the test and the replies of the stubs in this run.
    chosen: Vec<usize>,
    sent: Vec<usize>,
    /// One for each call of a stub.
    replies: Vec<Option<usize>>,
    readings: Vec<Reading>,
    /// How much of the trace the readings have had.
    fed: usize,
}

impl<'a> Player<'a> {
    /// A player that has not run yet.
    pub fn new(cast: &'a Cast<'a>) -> Self {
        let (tried, untaken, script, sent, readings) = Default::default();
        Self {
            cast,
            tried,
            untaken,
            script,
            runs: 0,
            chosen: Vec::new(),
            sent,
            replies: Vec::new(),
            readings,
            fed: 0,
        }
    }

    /// Begins a run, if one is needed.
    pub fn begin(&mut self) -> bool {
        self.untaken
            .retain(|script| script.last().is_some_and(|last| !self.tried.contains(last)));
        if self.runs > 0 && (self.untaken.is_empty() || self.runs >= MOST_RUNS) {
            return false;
        }
        self.script = if self.runs == 0 {
            Vec::new()
        } else {
            self.untaken.remove(0)
        };
        (self.runs, self.sent, self.fed, self.readings) =
            (self.runs + 1, Vec::new(), 0, self.start());
        (self.chosen, self.replies) = Default::default();
        true
    }

    fn start(&self) -> Vec<Reading> {
        vec![Reading {
            way: Way::to(self.cast.term.clone()),
            since: None,
        }]
    }

    /// What to do, given all that has happened.
    pub fn next(&mut self, journal: &Journal) -> Next {
        let trace = Trace::new(self.cast, journal, &self.sent, &self.replies);
        while let Some(heard) = trace
            .heard
            .get(self.fed)
            .filter(|heard| heard.call.has_ended)
        {
            self.readings = self.feed(&self.readings, self.fed, heard);
            self.fed += 1;
        }
        let (faults, end) = (
            self.readings[0].way.faults,
            self.end(&self.readings, &trace),
        );
        let mut choices = self.choices(&trace, false);
        if choices.is_empty() && end.faults > faults {
            let is_awaited = |mark: &Mark| {
                let Mark::Missing { message } = mark else {
                    return false;
                };
                let message = &self.cast.scenario.messages[*message];
                self.cast.machines[message.from].is_some()
                    && (message.is_asynchronous || message.bound.is_some())
            };
            let owed = &end.marks[self.readings[0].way.marks.len().min(end.marks.len())..];
            if self.fed < trace.heard.len() || owed.iter().any(is_awaited) {
                return Next::Wait;
            }
            choices = self.choices(&trace, true);
        }
        choices.retain(|&(faults, _)| faults <= end.faults);
        // Once a run has failed, sending a message again could mend nothing.
        choices.retain(|(faults, message)| *faults == 0 || !self.sent.contains(message));
        let best = choices.into_iter().min_set_by_key(|&(faults, _)| faults);
        let fewest = best.first().map(|&(faults, _)| faults);
        let open = best.into_iter().map(|(_, message)| message).collect_vec();
        let Some(chosen) = self.choose(&open, Some(end.faults) > fewest) else {
            return Next::Stop;
        };
        self.sent.push(chosen);
        Next::Send(chosen)
    }

    /// Whether a stub waits to be told what to return.
    pub fn is_asked(&self, journal: &Journal) -> bool {
        self.replies.len() < journal.asked
    }

    /// The message whose value that stub returns. None if no such message can come now.
    pub fn reply(&mut self, journal: &Journal) -> Option<usize> {
        let mut to_stubs = journal.calls.iter().filter(|it| it.stub.is_some());
        let call = to_stubs.nth(self.replies.len())?;
        let faults_with = |message: usize| {
            let replies = [&self.replies[..], &[Some(message)]].concat();
            let trace = Trace::new(self.cast, journal, &self.sent, &replies);
            let mut readings = self.readings.clone();
            for (position, heard) in trace.heard.iter().enumerate().skip(self.fed) {
                readings = self.feed(&readings, position, heard);
            }
            // The call and its reply are the last two that were heard.
            let is_it = |mark: &Mark| matches!(*mark, Mark::Matched { heard, message: it, .. } if it == message && heard + 2 >= trace.heard.len());
            let reading = readings.iter().find(|it| it.way.marks.iter().any(is_it))?;
            Some((reading.way.faults, message))
        };
        let drawn = self.cast.replies.iter();
        let own =
            drawn.filter(|(_, it)| call.stub == Some(it.lifeline) && it.method == call.method);
        let best = own
            .filter_map(|(&message, _)| faults_with(message))
            .min_set_by_key(|it| it.0);
        let chosen = self.choose(&Vec::from_iter(best.into_iter().map(|it| it.1)), true);
        self.replies.push(chosen);
        chosen
    }

    /// One of some messages: that of the script, or one that no run has tried, or if need be the last.
    fn choose(&mut self, open: &[usize], is_needed: bool) -> Option<usize> {
        let scripted = self
            .script
            .get(self.chosen.len())
            .filter(|it| open.contains(it));
        let fresh = || open.iter().find(|it| !self.tried.contains(it));
        let chosen = *scripted
            .or_else(fresh)
            .or(open.last().filter(|_| is_needed))?;

        // Messages that are alike are all tried by sending one.
        let call = |at: usize| {
            let message = &self.cast.scenario.messages[at];
            let reply = self.cast.replies.get(&at).map(|it| it.value);
            (message.to, &message.event, &message.arguments, reply)
        };
        let is_twin = |&other: &usize| call(other) == call(chosen);
        self.tried.extend(open.iter().copied().filter(is_twin));
        let untaken = open.iter().filter(|it| !self.tried.contains(it));
        self.untaken
            .extend(untaken.map(|&it| [&self.chosen[..], &[it]].concat()));
        self.chosen.push(chosen);
        Some(chosen)
    }

    /// The messages that the test could send now, in the order written, each with the faults there would be.
    fn choices(&self, trace: &Trace, forgives: bool) -> Vec<(usize, usize)> {
        let choice = |message: usize| {
            let drawn = &self.cast.scenario.messages[message];
            let from = Some(self.cast.role(drawn.from));
            let heard = Heard {
                from,
                to: drawn.to,
                sent: Some(message),
                ..Heard::default()
            };
            let moment = Moment {
                cast: self.cast,
                heard: Some((0, &heard)),
                states: &trace.states,
                since: None,
                forgives,
            };
            let is_it = |way: &Way| matches!(way.marks.last(), Some(Mark::Matched { message: it, likeness: Likeness::Same, .. }) if *it == message);
            let best = self
                .readings
                .iter()
                .take_while(|it| it.way.faults == self.readings[0].way.faults);
            let ways = best.flat_map(|it| moment.step(&it.way.left)).filter(is_it);
            Some((
                self.readings[0].way.faults + ways.map(|way| way.faults).min()?,
                message,
            ))
        };
        self.cast.sends().filter_map(choice).collect()
    }

    /// The readings after one more message, those with the fewest faults first.
    fn feed(&self, readings: &[Reading], position: usize, heard: &Heard) -> Vec<Reading> {
        let after = |forgives: bool| {
            let mut next = Vec::new();
            for reading in readings {
                let since = reading.since;
                let moment = Moment {
                    cast: self.cast,
                    heard: Some((position, heard)),
                    states: &heard.states,
                    since,
                    forgives,
                };
                let mut ways = moment.step(&reading.way.left);
                // A reply need not be drawn.
                let left = &reading.way.left;
                if heard.is_reply {
                    ways.push(Way::to(left.clone()));
                }
                if forgives {
                    ways.push(Way::marked(
                        left.clone(),
                        Mark::Unexpected { heard: position },
                        true,
                    ));
                }
                for way in &ways {
                    let is_drawn = !matches!(
                        way.marks.last(),
                        None | Some(Mark::Ignored { .. } | Mark::Unexpected { .. })
                    );
                    next.push(Reading {
                        way: reading.way.and(way),
                        since: if is_drawn { Some(heard.time) } else { since },
                    });
                }
            }
            next
        };
        let mut next = after(false);
        // Once there is a fault, which reading has the fewest shows only later.
        if next.iter().all(|it| it.way.faults > 0) {
            next = after(true);
        }
        next.sort_by_key(|it| it.way.faults);
        let (fewest, mut seen) = (next[0].way.faults, HashSet::new());
        next.retain(|it| it.way.faults <= fewest + SLACK && seen.insert(it.way.left.clone()));
        next.truncate(
            next.iter()
                .filter(|it| it.way.faults == 0)
                .count()
                .clamp(32, MOST_READINGS),
        );
        next
    }

    /// The best reading if the run ended now.
    fn end(&self, readings: &[Reading], trace: &Trace) -> Way {
        let moment = Moment {
            cast: self.cast,
            heard: None,
            states: &trace.states,
            since: None,
            forgives: true,
        };
        let ended = readings
            .iter()
            .filter_map(|it| Some(it.way.and(moment.clear(&it.way.left).first()?)));
        // A message with a wrong value says more than one that is missing.
        let missing = |way: &Way| {
            way.marks
                .iter()
                .filter(|mark| matches!(mark, Mark::Missing { .. }))
                .count()
        };
        ended
            .min_by_key(|way| (way.faults, missing(way)))
            .unwrap_or_else(|| readings[0].way.clone())
    }

    /// Judges the run afresh, now that all its states and results are known. `ending` is what cut it short.
    pub fn finish(&self, journal: &Journal, ending: Option<(RunVerdict, String)>) -> Played {
        let trace = Trace::new(self.cast, journal, &self.sent, &self.replies);
        let heard = trace.heard.iter().enumerate();
        let way = self.end(
            &heard.fold(self.start(), |readings, (at, heard)| {
                self.feed(&readings, at, heard)
            }),
            &trace,
        );
        let rows: Vec<Row> = way
            .marks
            .iter()
            .map(|mark| self.row(mark, &trace))
            .collect();
        let own = match way.faults {
            0 if rows.iter().any(|row| row.status == Status::Unknown) => RunVerdict::Error,
            0 => RunVerdict::Passed,
            _ => RunVerdict::Failed,
        };
        let scenario = self.cast.scenario;
        Played {
            name: if self.runs > 1 {
                format!("{}, run {}", scenario.name, self.runs)
            } else {
                scenario.name.clone()
            },
            place: scenario.place.clone(),
            lifelines: scenario
                .lifelines
                .iter()
                .map(|lifeline| lifeline.caption.clone())
                .collect(),
            rows,
            verdict: ending.as_ref().map_or(own, |(verdict, _)| *verdict),
            ending: ending.map(|(_, why)| why),
        }
    }

    fn row(&self, mark: &Mark, trace: &Trace) -> Row {
        let messages = &self.cast.scenario.messages;
        let took_place = |heard: &Heard, from, to, status| Row {
            status,
            shape: Shape::message(heard.is_reply, from, to),
            text: heard.text(self.cast),
            remark: String::new(),
            place: None,
        };
        let undrawn = |heard: &Heard, status| {
            took_place(heard, heard.from.unwrap_or(heard.to), heard.to, status)
        };
        match *mark {
            Mark::Ignored { heard } => undrawn(&trace.heard[heard], Status::Ignored),
            Mark::Unexpected { heard } => undrawn(&trace.heard[heard], Status::Unexpected),
            Mark::Matched {
                heard,
                message,
                likeness,
            } => {
                let (heard, drawn) = (&trace.heard[heard], &messages[message]);
                let (status, remark) = match likeness {
                    Likeness::Same => (Status::Expected, String::new()),
                    Likeness::Other => {
                        let gave = match &heard.call.result {
                            Some(result) if drawn.result.is_some() && !heard.is_reply => {
                                format!("it gave {result}; ")
                            }
                            _ => String::new(),
                        };
                        (Status::Unexpected, format!("{gave}expected {}", drawn.text))
                    }
                    Likeness::Unknown => (
                        Status::Unknown,
                        format!(
                            "a value of `{}` has no `Debug` or was not noted",
                            drawn.text
                        ),
                    ),
                    Likeness::Untimely(after) => {
                        let (least, most) = drawn.bound.unwrap_or_default();
                        let bound = if after < least {
                            format!("at least {least:?}")
                        } else {
                            format!("at most {most:?}")
                        };
                        (
                            Status::Unexpected,
                            format!("after {after:.1?}; expected {bound}"),
                        )
                    }
                };
                Row {
                    remark,
                    place: Some(drawn.place.clone()),
                    ..took_place(heard, drawn.from, drawn.to, status)
                }
            }
            Mark::Missing { message } => {
                let drawn = &messages[message];
                let is_reply = drawn.is_dashed || self.cast.is_test(drawn.to);
                let shape = Shape::message(is_reply, drawn.from, drawn.to);
                Row {
                    status: Status::Missing,
                    shape,
                    text: drawn.text.clone(),
                    remark: String::new(),
                    place: Some(drawn.place.clone()),
                }
            }
            Mark::Claim {
                claim,
                holds,
                ref state,
            } => {
                let claim = &self.cast.claims[claim];
                let wanted = format!(
                    "{}{}",
                    if claim.is_negated { "not " } else { "" },
                    claim
                        .condition
                        .as_ref()
                        .map_or(claim.states.join(" | "), |it| it.text().to_owned())
                );
                let (status, text, remark) = match (holds, state.clone()) {
                    (Some(true), Some(state)) => (Status::Expected, state, String::new()),
                    (_, Some(state)) => (Status::Unexpected, state, format!("expected {wanted}")),
                    (_, None) if claim.condition.is_some() => (
                        Status::Unknown,
                        wanted,
                        "a variable is read only between steps, and only if it has `rust`"
                            .to_owned(),
                    ),
                    (_, None) => (
                        Status::Unknown,
                        wanted,
                        "the machine made no step, so its state is not known".to_owned(),
                    ),
                };
                Row {
                    status,
                    shape: Shape::State(claim.lifeline),
                    text,
                    remark,
                    place: Some(claim.place.clone()),
                }
            }
        }
    }
}
