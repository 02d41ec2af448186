//! Solves a plant's equations over one period.
//!
//! A *break* is where a rate may jump or turn. The solver stops at each, since a step that spans two may miss a pulse.

use std::cell::RefCell;

use ivp::dense::StepInterpolant;
use ivp::ivp::FirstOrderSystem;
use ivp::matrix::MatrixStorage;
use ivp::methods::{DOPRI5, RADAU, Tolerance};
use ivp::solout::{ControlFlag, SolOut};
use statecov_model::expr::{Environment, Valuation, Value};
use statecov_model::simulation::level;

use super::load::Plant;

const RELATIVE_ERROR: f64 = 1e-8;
const ABSOLUTE_ERROR: f64 = 1e-10;
/// Equations for which the explicit method takes more steps than this in a period are stiff.
const MOST_EXPLICIT_STEPS: usize = 1000;
/// In seconds.
const SHORTEST_PULSE: f64 = 1e-7;
/// How often a step is halved to find a break.
const HALVINGS: usize = 36;
/// Equations with more breaks than this in a period chatter, and are left to the solver's control of errors.
const MOST_BREAKS: usize = 10_000;
/// A signal that is larger has run away.
const LARGEST: f64 = 1e100;

struct System<'a> {
    plant: &'a Plant,
    /// Its states are those of the period.
    held: Environment<'a>,
    values: RefCell<Valuation>,
    /// The first signal whose rate was no number.
    undefined: RefCell<Option<usize>>,
}

impl System<'_> {
    fn at<T>(&self, time: f64, moving: &[f64], read: impl FnOnce(&Environment) -> T) -> T {
        let mut values = self.values.borrow_mut();
        for (&(at, _), &level) in self.plant.rates.iter().zip(moving) {
            values.0[at] = Value::real(level);
        }
        values.0[self.plant.signals.len()] = Value::real(time);
        read(&Environment {
            values: &values,
            ..self.held
        })
    }

    /// A time just after the first break on a straight line between two points, unless the line ends by then.
    fn first_break(&self, start: &[f64], end: &[f64]) -> Option<f64> {
        let length = end[0] - start[0];
        let stretches = |time: f64| {
            let share = (time - start[0]) / length;
            let pairs = start[1..].iter().zip(&end[1..]);
            let moving = Vec::from_iter(pairs.map(|(from, to)| from + (to - from) * share));
            let mut found = Vec::new();
            self.at(time, &moving, |environment| {
                for (_, rate) in &self.plant.rates {
                    rate.add_stretches(environment, &mut found);
                }
            });
            found
        };
        let (mut before, mut after) = (start[0], end[0] - SHORTEST_PULSE);
        let first = (before < after).then(|| stretches(before))?;
        if first.is_empty() || first == stretches(after) {
            return None;
        }
        for _ in 0..HALVINGS {
            let middle = before.midpoint(after);
            match stretches(middle) == first {
                true => before = middle,
                false => after = middle,
            }
        }
        // The next step must start inside a pulse, since the method gives some of its stages no weight.
        Some(after + SHORTEST_PULSE / 2.0)
    }
}

impl FirstOrderSystem for System<'_> {
    fn derivative(&self, time: f64, moving: &[f64], rates: &mut [f64]) {
        self.at(time, moving, |environment| {
            for ((at, expression), rate) in self.plant.rates.iter().zip(rates) {
                *rate = expression.number(environment);
                if !rate.is_finite() {
                    self.undefined.borrow_mut().get_or_insert(*at);
                }
            }
        });
    }
}

/// Notes the solver's own steps.
struct Stepping<'a> {
    /// For the start and for each step, its time and then the moving signals.
    points: &'a mut Vec<f64>,
    /// The equations, if the solver is to stop at a step that has a break.
    watched: Option<&'a System<'a>>,
    first_break: Option<f64>,
}

impl SolOut for Stepping<'_> {
    fn solout(
        &mut self,
        before: f64,
        time: &mut f64,
        moving: &mut [f64],
        _: Option<&StepInterpolant<'_>>,
    ) -> ControlFlag {
        if *time > before && moving.iter().all(|it| !it.is_nan()) {
            let (known, width) = (self.points.len(), moving.len() + 1);
            self.points.push(*time);
            self.points.extend_from_slice(moving);
            let (start, end) = self.points[known - width..].split_at(width);
            self.first_break = self.watched.and_then(|it| it.first_break(start, end));
        }
        match self.first_break.is_none() && moving.iter().all(|it| it.abs() < LARGEST) {
            true => ControlFlag::Continue,
            false => ControlFlag::Interrupt,
        }
    }
}

/// How far the solver has got, and why no further.
pub(super) struct Failure {
    pub time: f64,
    pub why: String,
}

/// Dormand and Prince's method, and Radau's from the first period that is too stiff for it.
#[derive(Default)]
pub(super) struct Solver {
    is_stiff: bool,
    /// How many there have been in this period.
    breaks: usize,
    points: Vec<f64>,
    start: Vec<f64>,
    values: Valuation,
}

impl Solver {
    /// The times of its steps, each with the values of the signals that have rates. The last is at `to`, or at a break.
    pub fn advance<'s>(
        &'s mut self,
        plant: &Plant,
        held: Environment,
        levels: &[f64],
        [from, to]: [f64; 2],
    ) -> Result<impl Iterator<Item = (f64, &'s [f64])> + use<'s>, Failure> {
        self.start.clear();
        self.start
            .extend(plant.rates.iter().map(|&(at, _)| levels[at]));
        self.values.0.clone_from(&held.values.0);
        let system = System {
            plant,
            held,
            values: std::mem::take(&mut self.values).into(),
            undefined: None.into(),
        };
        let mut is_solved = self.solve(&system, from, to);
        let width = self.start.len() + 1;
        if !is_solved && !std::mem::replace(&mut self.is_stiff, true) {
            let explicit = std::mem::take(&mut self.points);
            is_solved = self.solve(&system, from, to);
            let reached = |points: &[f64]| points[points.len() - width];
            if !is_solved && reached(&explicit) > reached(&self.points) {
                self.points = explicit;
            }
        }
        self.values = system.values.into_inner();
        let mut points = self
            .points
            .chunks(width)
            .skip(1)
            .map(|it| (it[0], &it[1..]));
        if is_solved {
            return Ok(points);
        }
        let (time, last) = points.next_back().unwrap_or((from, &self.start));
        let named = plant
            .rates
            .iter()
            .map(|&(at, _)| &plant.signals[at].name)
            .zip(last);
        let largest = named.clone().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let why = match (system.undefined.into_inner(), largest) {
            (_, Some((name, value))) if value.abs() > 1e12 => {
                format!("the plant diverges: `{name}` has reached {}", level(*value))
            }
            (undefined, _) => {
                let values = itertools::join(
                    named.map(|(name, it)| format!("{name} = {}", level(*it))),
                    ", ",
                );
                match undefined {
                    Some(at) => format!(
                        "the rate of `{}` is no number, near {values}",
                        plant.signals[at].name
                    ),
                    None => format!(
                        "the plant diverges or chatters, so the solver gets no further than {values}"
                    ),
                }
            }
        };
        Err(Failure { time, why })
    }

    fn solve(&mut self, system: &System, from: f64, to: f64) -> bool {
        let watched = Some(system).filter(|_| self.breaks < MOST_BREAKS);
        match self.run(system, [from, to], watched) {
            (_, Some(first_break)) => {
                self.breaks += 1;
                self.run(system, [from, first_break], None).0
            }
            (false, None) => false,
            (true, None) => {
                self.breaks = 0;
                true
            }
        }
    }

    /// Whether it has got to the end, and the break at which it has stopped.
    fn run(
        &mut self,
        system: &System,
        [from, to]: [f64; 2],
        watched: Option<&System>,
    ) -> (bool, Option<f64>) {
        self.points.clear();
        self.points.push(from);
        self.points.extend_from_slice(&self.start);
        let mut stepping = Stepping {
            points: &mut self.points,
            watched,
            first_break: None,
        };
        let [relative, absolute] = [RELATIVE_ERROR, ABSOLUTE_ERROR].map(Tolerance::Scalar);
        let points = Some(&mut stepping);
        let result = if self.is_stiff {
            let method = RADAU {
                mass_storage: MatrixStorage::Identity,
                ..RADAU::default()
            };
            method.solve(system, from, &self.start, to, relative, absolute, points)
        } else {
            let method = DOPRI5 {
                first_step: Some(to - from),
                max_steps: MOST_EXPLICIT_STEPS,
                dense_output: false,
                ..DOPRI5::default()
            };
            method.solve(system, from, &self.start, to, relative, absolute, points)
        };
        let is_solved = result.is_ok_and(|it| it.status == ivp::status::Status::Success);
        (is_solved, stepping.first_break)
    }
}
