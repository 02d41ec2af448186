//! The loop of a mission: the controller steps, the signals are judged, and the plant moves on by a period.

use std::time::Duration;

use statecov_model::expr::{Environment, Valuation, Value};
use statecov_model::simulation::{Simulation, level, seconds};

use super::compare::INSTANT;
use super::equations::Solver;
use super::load::Plant;
use super::mission::{Leg, Mission};
use super::requirement::{Period, Watch};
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
    /// Moves the FMU on by a period.
    fn advance(&mut self, time: f64, levels: &mut [f64]) -> Result<(), Stop>;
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
    let length = match plant.rates.is_empty() {
        true => time_of(periods, plant.period),
        false => mission.duration().as_secs_f64(),
    };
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

/// It is counted in nanoseconds, so that no error adds up.
fn time_of(periods: u64, period: Duration) -> f64 {
    (u128::from(periods) * period.as_nanos()) as f64 / 1e9
}

impl<'a> Loop<'a> {
    fn run(
        &mut self,
        mission: &'a Mission,
        program: &mut dyn Program,
        observe: &mut dyn FnMut(Moment),
    ) -> Result<(), Stop> {
        let (period, mut solver) = (self.plant.period, Solver::default());
        let (mut done, mut end) = (0, Duration::ZERO);
        let mut has_begun = false;
        for (position, leg) in mission.legs.iter().enumerate() {
            if !std::mem::take(&mut has_begun) {
                self.enter(leg);
            }
            if done == 0 {
                program.start(&mut self.levels)?;
                self.refuse_non_numbers(Source::Fmu)?;
            }
            end += leg.duration;
            let mut event = Some(&*leg.event);
            while done < periods(end, period) {
                if let Some(raw) = program.step(self.time, &mut self.levels)? {
                    self.change_state(&raw);
                }
                self.refuse_non_numbers(Source::Output)?;
                self.judge(Some(&Period {
                    event: event.take(),
                    length: period.as_secs_f64(),
                }));
                observe(self.moment());
                done += 1;
                let mut next = time_of(done, period);
                let is_cut = u128::from(done) * period.as_nanos() > end.as_nanos();
                if is_cut && !self.plant.rates.is_empty() {
                    // The environment does not wait for the controller's next step.
                    self.solve(&mut solver, end.as_secs_f64())?;
                    match mission.legs.get(position + 1) {
                        Some(following) => {
                            self.enter(following);
                            has_begun = true;
                            self.judge(None);
                        }
                        None => next = self.time,
                    }
                }
                if !self.plant.rates.is_empty() {
                    self.solve(&mut solver, next)?;
                }
                program.advance(time_of(done - 1, period), &mut self.levels)?;
                self.time = next;
                self.refuse_non_numbers(Source::Fmu)?;
            }
        }
        self.judge(Some(&Period {
            event: None,
            length: 0.0,
        }));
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

    /// Moves the signals and the time on. It stops wherever a rate may jump, lest a step pass over a short pulse.
    fn solve(&mut self, solver: &mut Solver, to: f64) -> Result<(), Stop> {
        while self.time < to {
            let constants = self.plant.timed.iter().map(|&at| self.levels[at]);
            let instants = self.plant.instants.iter().copied().chain(constants);
            let inside = instants.filter(|it| (self.time + INSTANT..to - INSTANT).contains(it));
            self.solve_smoothly(solver, inside.fold(to, f64::min))?;
            if self.time < to {
                self.judge(None);
            }
        }
        Ok(())
    }

    fn solve_smoothly(&mut self, solver: &mut Solver, to: f64) -> Result<(), Stop> {
        let (from, active) = (self.time, &self.active);
        let held = Environment {
            is_active: &|id| active.get(id.index()).copied(),
            ..Environment::new(&self.values)
        };
        let mut points = solver
            .advance(self.plant, held, &self.levels, [from, to])
            .map_err(Stop::Plant)?
            .peekable();
        while let Some((time, moving)) = points.next() {
            for (&(at, _), &level) in self.plant.rates.iter().zip(moving) {
                self.levels[at] = level;
            }
            // A signal may dip and come back between two steps of the controller.
            if points.peek().is_some() {
                self.time = time;
                self.judge(None);
            }
        }
        self.time = to;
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

    fn judge(&mut self, period: Option<&Period>) {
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
            if watch.judge(&values, moment, period, signals) {
                self.summary.mark(position, self.time);
            }
        }
    }
}
