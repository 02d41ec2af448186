//! Compares a recording with a simulation, as that runs.
//!
//! A sample is *inside* if the simulation has its value, but for the tolerance, at some time that is at most the shift away.

use std::collections::VecDeque;
use std::time::Duration;

use statecov_model::expr::ExprError;
use statecov_model::simulation::{Breach, Check, level, seconds};
use statecov_model::{Place, Problem, SpecError, name};

use super::recording::{Recording, Row};
use super::signal::{self, Moment};

/// The share of its size by which any value may be off, since tables round.
const ROUNDING: f64 = 1e-6;
/// Times that are nearer than so many seconds are the same.
pub(super) const INSTANT: f64 = 1e-9;

/// What a recording is allowed.
#[derive(Clone, Debug, Default)]
pub struct Tolerances {
    /// How early or late it may be.
    pub shift: Duration,
    named: Vec<(String, f64)>,
    others: f64,
}

impl Tolerances {
    /// Sets that of one of these signals, or with `*` that of all others.
    pub fn set(&mut self, signal: &str, tolerance: f64, signals: &[&str]) -> Result<(), ExprError> {
        if !(0.0..f64::INFINITY).contains(&tolerance) {
            return Err(ExprError::new(
                format!("{tolerance} is no tolerance"),
                "write a number from 0 up",
            ));
        }
        match signal::find(signals.iter().copied(), signal) {
            Some(at) => self.named.insert(0, (signals[at].to_owned(), tolerance)),
            None if signal == "*" => self.others = tolerance,
            None => {
                let cure = name::suggest(signal, signals.iter().copied(), "name a signal, or `*`");
                return Err(ExprError::new(
                    format!("there is no signal `{signal}`"),
                    cure,
                ));
            }
        }
        Ok(())
    }

    fn of(&self, signal: &str) -> f64 {
        self.named
            .iter()
            .find(|it| it.0 == signal)
            .map_or(self.others, |it| it.1)
    }
}

/// How a comparison came out.
pub struct Compared {
    /// As a requirement, whose place is the first sample outside.
    pub check: Check,
    /// How many samples were compared.
    pub compared: usize,
    /// How many lie before the simulation or after it.
    pub beyond: usize,
}

/// A moment of the simulation, with the signals that the recording has.
struct Point {
    time: f64,
    levels: Vec<f64>,
    state: String,
}

/// One mission's rows of a recording, as far as they have been compared.
pub struct Comparison<'r> {
    recording: &'r Recording,
    rows: Vec<&'r Row>,
    /// For each of its signals, the position in a moment and the tolerance.
    columns: Vec<(usize, f64)>,
    shift: f64,
    /// The moments that the next row may be compared with.
    window: VecDeque<Point>,
    start: Option<f64>,
    next: usize,
    is_outside: bool,
    result: Compared,
}

impl<'r> Comparison<'r> {
    /// `signals` are those of the moments that it will be shown.
    pub fn new(
        recording: &'r Recording,
        mission: &str,
        signals: &[&str],
        tolerances: &Tolerances,
    ) -> Result<Self, SpecError> {
        let refuse = |message: String, cure| {
            SpecError::new(Problem::Reference, &recording.place, message, cure)
        };
        let mut rows = recording.rows_of(mission)?;
        // A row with only a time does not show that the recording lasted so long.
        rows.retain(|it| it.state.is_some() || it.levels.iter().any(Option::is_some));
        if rows.is_empty() {
            return Err(refuse(
                format!("it has no value for the mission `{mission}`"),
                "record the mission again",
            ));
        }
        if let Some((lacking, _)) = tolerances
            .named
            .iter()
            .find(|it| !recording.names.contains(&it.0))
        {
            return Err(refuse(
                format!("it has no column for `{lacking}`, which has a tolerance"),
                "give the column the signal's name",
            ));
        }
        let column = |name: &String| {
            let at = signals.iter().position(|it| it == name);
            let at = at.ok_or_else(|| {
                refuse(
                    format!("the oracle has no column for `{name}`"),
                    "save the simulation again",
                )
            })?;
            Ok((at, tolerances.of(name)))
        };
        let text = format!("{} agrees with the simulation", recording.place);
        Ok(Self {
            recording,
            rows,
            columns: recording
                .names
                .iter()
                .map(column)
                .collect::<Result<_, SpecError>>()?,
            shift: tolerances.shift.as_secs_f64(),
            window: VecDeque::new(),
            start: None,
            next: 0,
            is_outside: false,
            result: Compared {
                check: Check::new("recording", text, &recording.place),
                compared: 0,
                beyond: 0,
            },
        })
    }

    /// Takes in the simulation's next moment.
    pub fn add(&mut self, moment: Moment) {
        self.start.get_or_insert(moment.time);
        self.window.push_back(Point {
            time: moment.time,
            levels: self
                .columns
                .iter()
                .map(|&(at, _)| moment.levels[at])
                .collect(),
            state: moment.state.to_owned(),
        });
        self.compare_until(moment.time - self.shift);
    }

    fn compare_until(&mut self, time: f64) {
        loop {
            let row = self.rows.get(self.next).copied();
            // The last moment before the shift begins stays, since the signal goes on from there.
            let earliest = row.map_or(f64::INFINITY, |it| it.time - self.shift) + INSTANT;
            while self.window.get(1).is_some_and(|it| it.time <= earliest) {
                self.window.pop_front();
            }
            let Some(row) = row.filter(|it| it.time <= time + INSTANT) else {
                return;
            };
            self.next += 1;
            if self
                .start
                .is_some_and(|start| row.time + self.shift + INSTANT < start)
            {
                self.result.beyond += 1;
                continue;
            }
            self.result.compared += 1;
            let fault = self.fault(row);
            let was_outside = std::mem::replace(&mut self.is_outside, fault.is_some());
            if let Some(reason) = fault.filter(|_| !was_outside) {
                self.breach(row, row.time, reason);
            }
        }
    }

    fn fault(&self, row: &Row) -> Option<String> {
        for (at, (recorded, &(_, tolerance))) in row.levels.iter().zip(&self.columns).enumerate() {
            let Some(recorded) = *recorded else { continue };
            let levels = self.window.iter().map(|it| it.levels[at]);
            let (low, high) = levels.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| {
                (low.min(it), high.max(it))
            });
            let room = tolerance + low.abs().max(high.abs()) * ROUNDING;
            if !(low - room..=high + room).contains(&recorded) {
                let name = &self.recording.names[at];
                let [recorded, low, high] =
                    [recorded, low - tolerance, high + tolerance].map(level);
                return Some(format!(
                    "the recording has {name} = {recorded}, outside {low} to {high}"
                ));
            }
        }
        let state = row.state.as_deref()?;
        let fits = |it: &Point| it.state.is_empty() || name::same(&it.state, state);
        (!self.window.iter().any(fits)).then(|| format!("the recording has the state `{state}`"))
    }

    fn breach(&mut self, row: &Row, time: f64, reason: String) {
        let check = &mut self.result.check;
        if check.breach.is_none() {
            check.line = row.line;
        }
        let nearest = self
            .window
            .iter()
            .min_by(|a, b| (a.time - time).abs().total_cmp(&(b.time - time).abs()));
        let first = || Breach {
            time,
            state: nearest.map(|it| it.state.clone()).unwrap_or_default(),
            reason,
            values: self
                .recording
                .names
                .iter()
                .cloned()
                .zip(nearest.iter().flat_map(|it| it.levels.clone()))
                .collect(),
            count: 0,
        };
        check.breach.get_or_insert_with(first).count += 1;
    }

    /// A recording that lacks a part of the mission does not agree with it.
    pub fn finish(mut self) -> Compared {
        let (Some(start), Some(end)) = (self.start, self.window.back().map(|it| it.time)) else {
            return self.result;
        };
        self.compare_until(end + self.shift);
        self.result.beyond += self.rows.len() - self.next;
        let mut intervals = Vec::from_iter(self.rows.windows(2).map(|it| it[1].time - it[0].time));
        intervals.sort_by(f64::total_cmp);
        let slack = self.shift + intervals.get(intervals.len() / 2).unwrap_or(&0.0) * 1.5 + INSTANT;
        let (first, last) = (self.rows[0], self.rows[self.rows.len() - 1]);
        if first.time > start + slack {
            self.breach(
                first,
                start,
                format!("the recording begins only at {}", seconds(first.time)),
            );
        }
        if last.time < end - slack {
            self.breach(
                last,
                last.time.max(start),
                format!(
                    "the recording ends at {}, and the simulation at {}",
                    seconds(last.time),
                    seconds(end)
                ),
            );
        }
        if self.result.compared == 0 {
            self.breach(
                first,
                start,
                "no sample of the recording lies in the simulation's time".to_owned(),
            );
        }
        self.result.check.tried = true;
        self.result
    }
}

impl Compared {
    /// The first sample outside.
    pub fn place(&self) -> Place {
        Place::new(&*self.check.path, self.check.line)
    }
}
