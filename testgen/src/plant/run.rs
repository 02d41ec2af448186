//! The loop of a mission: the controller steps, the signals are judged, and the plant moves on by a period.

use std::time::Duration;

use statecov_model::expr::{Environment, Valuation, Value};
use statecov_model::simulation::{Simulation, level, seconds};

use super::compare::INSTANT;
use super::equations::Solver;
use super::load::Plant;
use super::mission::{Leg, Mission};
use super::requirement::{Occasion, Watch};
use super::signal::{Moment, Source};
use super::summary::Summary;
use crate::scenario::Known;

/// Why a mission cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The controller has panicked or hung, or has given no number.
    Controller(String),
    /// The plant has diverged or failed.
    Plant(String),
}

/// The process that has the controller, and the FMU if there is one. Each function brings `levels` up to date.
pub trait Program {
    /// Makes the machine, and starts the FMU.
    fn start(&mut self, levels: &mut [f64]) -> Result<(), Stop>;
    /// Runs the controller's step. Gives the state as the program names it, if that is new.
    fn step(&mut self, time: f64, levels: &mut [f64]) -> Result<Option<String>, Stop>;
    /// Moves the FMU on from a time.
    fn advance(&mut self, time: f64, length: f64, levels: &mut [f64]) -> Result<(), Stop>;
    /// Ends the FMU.
    fn end(&mut self) -> Result<(), Stop>;
}

struct Loop<'a> {
    plant: &'a Plant,
    machine: &'a Known<'a>,
    time: f64,
    levels: Vec<f64>,
    /// The signals, the time and the mode, as expressions read them.
    values: Valuation,
    state: String,
    /// For each of the plant's names of states, whether the controller is in it. Empty until that is known.
    active: Vec<bool>,
    mode: &'a str,
    watches: Vec<Watch<'a>>,
    summary: Summary,
}

/// Runs a mission. `observe` sees the moment after each step of the controller, and the last one.
pub fn simulate(
    plant: &Plant,
    machine: &Known,
    mission: &Mission,
    program: &mut dyn Program,
    observe: &mut dyn FnMut(Moment),
) -> (Simulation, Option<Stop>) {
    let periods = periods(mission.duration(), plant.period);
    let length = in_seconds(length_of(mission, plant));
    let mut running = Loop {
        plant,
        machine,
        time: 0.0,
        levels: plant
            .signals
            .iter()
            .map(|it| it.first.unwrap_or(0.0))
            .collect(),
        values: Valuation(vec![Value::Unknown; plant.signals.len() + 2]),
        state: String::new(),
        active: Vec::new(),
        mode: "",
        watches: plant.requirements.iter().map(Watch::new).collect(),
        summary: Summary::new(&mission.name, length, periods),
    };
    let result = running.run(mission, program, observe);
    let stop = result.and(program.end()).err();
    let ending = stop
        .as_ref()
        .map(|(Stop::Controller(why) | Stop::Plant(why))| {
            format!("at {}, {why}", seconds(running.time))
        });
    let simulation = Simulation {
        ending,
        checks: running.watches.into_iter().map(Watch::finish).collect(),
        ..running.summary.finish()
    };
    (simulation, stop)
}

/// How many periods begin in a length of time.
fn periods(length: Duration, period: Duration) -> u64 {
    length.as_nanos().div_ceil(period.as_nanos()) as u64
}

/// How long a mission runs.
fn length_of(mission: &Mission, plant: &Plant) -> Duration {
    let (length, period) = (mission.duration(), plant.period.as_nanos());
    match plant.takes_short_steps {
        true => length,
        false => Duration::from_nanos_u128(length.as_nanos().next_multiple_of(period)),
    }
}

/// The nearest float, which `as_secs_f64` may miss.
fn in_seconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e9
}

impl<'a> Loop<'a> {
    fn run(
        &mut self,
        mission: &'a Mission,
        program: &mut dyn Program,
        observe: &mut dyn FnMut(Moment),
    ) -> Result<(), Stop> {
        let (period, mut solver) = (self.plant.period, Solver::default());
        let length = length_of(mission, self.plant);
        let mut legs = mission.legs.iter().peekable();
        let (mut now, mut leg_end) = (Duration::ZERO, Duration::ZERO);
        let mut next_step = now;
        while now < length {
            let mut event = None;
            if let Some(leg) = legs.next_if(|_| leg_end <= now) {
                self.enter(leg);
                (event, leg_end) = (Some(&*leg.event), leg_end + leg.duration);
            }
            if now.is_zero() {
                program.start(&mut self.levels)?;
                self.refuse_non_numbers(Source::Fmu)?;
            }
            if now == next_step {
                if let Some(raw) = program.step(self.time, &mut self.levels)? {
                    self.change_state(&raw);
                }
                self.refuse_non_numbers(Source::Output)?;
                self.judge(event, Some(period.as_secs_f64()));
                observe(self.moment());
                next_step += period;
            } else {
                self.judge(event, None);
            }
            // The environment does not wait for the controller's next step.
            let next = match self.plant.takes_short_steps {
                true => next_step.min(leg_end),
                false => next_step,
            };
            if !self.plant.rates.is_empty() {
                self.solve(&mut solver, in_seconds(next))?;
            }
            program.advance(in_seconds(now), in_seconds(next - now), &mut self.levels)?;
            (now, self.time) = (next, in_seconds(next));
            self.refuse_non_numbers(Source::Fmu)?;
        }
        self.judge(None, Some(0.0));
        observe(self.moment());
        Ok(())
    }

    fn enter(&mut self, leg: &'a Leg) {
        self.mode = &leg.mode;
        self.values.0[self.levels.len() + 1] = Value::Name(leg.mode.as_str().into());
        for &(at, level) in &leg.levels {
            self.levels[at] = level;
        }
    }

    fn change_state(&mut self, raw: &str) {
        let states = self.plant.states.states();
        self.active = states
            .map(|(_, it)| self.machine.is_in(raw, &it.name))
            .collect();
        self.state = self.machine.name_of(raw);
    }

    fn refuse_non_numbers(&self, source: Source) -> Result<(), Stop> {
        let mut all = self.plant.signals.iter().zip(&self.levels);
        match all.find(|(signal, it)| !it.is_finite() && signal.source == source) {
            Some((signal, &it)) if source == Source::Output => Err(Stop::Controller(format!(
                "the controller's output `{}` is {}",
                signal.name,
                level(it)
            ))),
            Some((signal, &it)) => Err(Stop::Plant(format!(
                "the plant diverges: the FMU's `{}` is {}",
                signal.name,
                level(it)
            ))),
            None => Ok(()),
        }
    }

    /// Moves the signals and the time on.
    fn solve(&mut self, solver: &mut Solver, to: f64) -> Result<(), Stop> {
        while self.time < to - INSTANT {
            let (from, active) = (self.time, &self.active);
            let held = Environment {
                is_active: &|id| active.get(id.index()).copied(),
                ..Environment::new(&self.values)
            };
            let points = solver.advance(self.plant, held, &self.levels, [from, to]);
            let points = points.map_err(|failure| {
                self.time = failure.time;
                Stop::Plant(failure.why)
            })?;
            for (time, moving) in points {
                for (&(at, _), &level) in self.plant.rates.iter().zip(moving) {
                    self.levels[at] = level;
                }
                self.time = time;
                // A signal may dip and come back between two steps of the controller.
                if time < to - INSTANT {
                    self.judge(None, None);
                }
            }
        }
        Ok(())
    }

    fn moment(&self) -> Moment<'_> {
        Moment {
            time: self.time,
            levels: &self.levels,
            state: &self.state,
            mode: self.mode,
        }
    }

    /// `event` is one that the environment has had just now. `step` is the time until the controller's next step, if it has just made one.
    fn judge(&mut self, event: Option<&str>, step: Option<f64>) {
        let signals = &self.plant.signals;
        for ((value, signal), &level) in self.values.0.iter_mut().zip(signals).zip(&self.levels) {
            *value = signal.value(level);
        }
        self.values.0[signals.len()] = Value::real(self.time);
        let values = Environment {
            is_active: &|id| self.active.get(id.index()).copied(),
            ..Environment::new(&self.values)
        };
        let moment = Moment {
            time: self.time,
            levels: &self.levels,
            state: &self.state,
            mode: self.mode,
        };
        self.summary.add(moment, signals);
        for (position, watch) in self.watches.iter_mut().enumerate() {
            if watch.judge(&values, moment, Occasion { event, step }, signals) {
                self.summary.mark(position, self.time);
            }
        }
    }
}
