//! Solves a plant's equations over one period.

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

impl FirstOrderSystem for System<'_> {
    fn derivative(&self, time: f64, moving: &[f64], rates: &mut [f64]) {
        let mut values = self.values.borrow_mut();
        for (&(at, _), &level) in self.plant.rates.iter().zip(moving) {
            values.0[at] = Value::real(level);
        }
        values.0[self.plant.signals.len()] = Value::real(time);
        let environment = Environment {
            values: &values,
            ..self.held
        };
        for ((at, expression), rate) in self.plant.rates.iter().zip(rates) {
            *rate = expression.number(&environment);
            if !rate.is_finite() {
                self.undefined.borrow_mut().get_or_insert(*at);
            }
        }
    }
}

/// The solver's own steps in one period: for each, its time and then the moving signals.
#[derive(Default)]
struct Points(Vec<f64>);

impl SolOut for Points {
    fn solout(
        &mut self,
        before: f64,
        time: &mut f64,
        moving: &mut [f64],
        _: Option<&StepInterpolant<'_>>,
    ) -> ControlFlag {
        if *time > before {
            self.0.push(*time);
            self.0.extend_from_slice(moving);
        }
        match moving.iter().all(|it| it.abs() < LARGEST) {
            true => ControlFlag::Continue,
            false => ControlFlag::Interrupt,
        }
    }
}

/// Dormand and Prince's method, and Radau's from the first period that is too stiff for it.
#[derive(Default)]
pub(super) struct Solver {
    is_stiff: bool,
    points: Points,
    start: Vec<f64>,
    values: Valuation,
}

impl Solver {
    /// The times of its steps, each with the values of the signals that have rates. The last is at `to`.
    pub fn advance<'s>(
        &'s mut self,
        plant: &Plant,
        held: Environment,
        levels: &[f64],
        [from, to]: [f64; 2],
    ) -> Result<impl Iterator<Item = (f64, &'s [f64])> + use<'s>, String> {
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
        if !is_solved && !std::mem::replace(&mut self.is_stiff, true) {
            is_solved = self.solve(&system, from, to);
        }
        self.values = system.values.into_inner();
        let mut points = self
            .points
            .0
            .chunks(self.start.len() + 1)
            .map(|it| (it[0], &it[1..]));
        if is_solved {
            return Ok(points);
        }
        let last = points.next_back().map_or(&*self.start, |it| it.1);
        let named = plant
            .rates
            .iter()
            .map(|&(at, _)| &plant.signals[at].name)
            .zip(last);
        let largest = named.clone().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        Err(match (system.undefined.into_inner(), largest) {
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
        })
    }

    fn solve(&mut self, system: &System, from: f64, to: f64) -> bool {
        self.points.0.clear();
        let [relative, absolute] = [RELATIVE_ERROR, ABSOLUTE_ERROR].map(Tolerance::Scalar);
        let points = Some(&mut self.points);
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
        result.is_ok_and(|it| it.status == ivp::status::Status::Success)
    }
}
