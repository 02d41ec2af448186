//! The environment as a state machine, and the missions through it.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use statecov_model::data::{Outcome, Simulator, Snapshot, Spec, Stimulus, time_trigger};
use statecov_model::expr::{Environment as Values, Value, Variable, VariableId, statements};
use statecov_model::{
    ArrowId, Binding, Code, Kind, Model, Overlay, Place, SpecError, Warning, name,
};

use super::keys::refusal;
use super::mission::{Leg, Mission};
use super::signal::{Signal, Source};
use crate::generate::{Cover, Generator, Goal, Move, Options, Test};

/// A leg as it is written: what begins it, and how long it lasts.
pub(super) struct Written<'a> {
    pub what: &'a str,
    pub duration: Option<Duration>,
    pub place: Place,
}

impl<'a> Written<'a> {
    /// Reads `Cruise for 20s`, `Cruise 20s`, `Cruise` or `d = 25 for 20s`.
    pub fn read(text: &'a str, place: Place) -> Self {
        let text = text.trim();
        let timed = |(what, time): (&'a str, &str)| {
            let has_unit = time.ends_with(char::is_alphabetic);
            Some((
                what.trim(),
                humantime::parse_duration(time).ok().filter(|_| has_unit)?,
            ))
        };
        let splits = [text.rsplit_once(" for "), text.rsplit_once(' ')];
        let found = splits.into_iter().flatten().find_map(timed);
        Self {
            what: found.map_or(text, |it| it.0),
            duration: found.map(|it| it.1),
            place,
        }
    }
}

/// Each name that an effect or an action of a diagram assigns, with whether it gets a boolean.
pub(super) fn assigned(model: &Model) -> Vec<(&str, bool, &Place)> {
    let effects = model
        .arrows()
        .flat_map(|(_, it)| it.label.effect.iter().map(|text| (text, &it.place)));
    let actions = model.states().flat_map(|(_, it)| {
        it.entry
            .iter()
            .chain(&it.exit)
            .map(|text| (text, &it.place))
    });
    let mut all = Vec::new();
    for (text, place) in effects.chain(actions) {
        all.extend(assigned_in(text).map(|(name, is_boolean)| (name, is_boolean, place)));
    }
    all
}

/// The same for some statements.
pub(super) fn assigned_in(text: &str) -> impl Iterator<Item = (&str, bool)> {
    statements(text).into_iter().filter_map(|statement| {
        let (name, rest) = name::first_word(statement);
        let rest = rest.trim_start();
        let value = rest
            .strip_prefix(['+', '-', '*', '/', ':'])
            .unwrap_or(rest)
            .strip_prefix('=')?;
        (!name.is_empty()).then(|| (name, ["true", "false"].contains(&value.trim())))
    })
}

/// A diagram whose variables are the plant's signals.
pub(super) struct Environment {
    pub spec: Spec,
    /// The positions of the signals that missions set.
    set: Vec<usize>,
}

impl Environment {
    /// `set` are the positions of the signals that missions set.
    pub fn new(model: Model, signals: &[Signal], set: Vec<usize>) -> Result<Self, Vec<SpecError>> {
        // Missions are laid out before the run, when nothing is known of what moves.
        let variable = |signal: &Signal| Variable {
            initial: match (signal.source, signal.first) {
                (Source::Environment, Some(first)) => signal.value(first),
                _ => Value::Unknown,
            },
            ..signal.variable()
        };
        let spec = Spec::with_variables(model, signals.iter().map(variable).collect())?;
        for (id, arrow) in spec.model.arrows() {
            let mut read = spec
                .data
                .arrow(id)
                .decisions()
                .flat_map(|it| it.variables());
            if let Some(moving) = read.find(|it| signals[it.index()].source != Source::Environment)
            {
                let message = format!(
                    "a mission cannot wait for `{}`",
                    signals[moving.index()].name
                );
                let cure = "missions are laid out before the run, so end the mode with an event or with `after(..)`";
                return Err(vec![refusal(&arrow.place, message, cure)]);
            }
        }
        Ok(Self { spec, set })
    }

    /// The names of the modes that a leg can be in.
    pub fn modes(&self) -> impl Iterator<Item = &str> {
        let model = &self.spec.model;
        let leaves = model
            .states()
            .filter(|(id, it)| it.kind == Kind::State && model.is_leaf(*id));
        leaves.map(|(_, it)| &*it.name)
    }

    /// The names of its events.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.spec
            .model
            .arrows()
            .flat_map(|(_, it)| &it.label.triggers)
            .map(|it| it.name())
    }

    fn with_walker<T>(&self, work: impl FnOnce(&Walker) -> T) -> T {
        let binding = Binding::new(&self.spec.model, &Overlay::default(), &Code::default());
        let simulator = Simulator::new(&binding, &self.spec.data);
        work(&Walker {
            environment: self,
            binding: &binding,
            simulator,
        })
    }

    /// Missions that together take each arrow, with how many they take and how many there are. The rest get a warning.
    pub fn generate(
        &self,
        dwell: Option<Duration>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Vec<Mission>, [usize; 2]), SpecError> {
        self.with_walker(|walker| {
            let (overlay, model) = (Overlay::default(), &self.spec.model);
            let options = Options {
                inputs: Some(Vec::new()),
                ..Options::default()
            };
            let generator = Generator::new(
                walker.binding,
                &self.spec.data,
                &overlay,
                &Code::default(),
                options,
            );
            let mut suite = generator.cover(Cover::Arrows, &|_| true);
            if suite.tests.is_empty() {
                suite.tests.push(Test::default());
            }
            let arrow_of = |goal: &Goal| {
                if let Goal::Arrow(id) = goal {
                    Some(*id)
                } else {
                    None
                }
            };
            let missed = Vec::from_iter(suite.gaps.keys().filter_map(arrow_of));
            for &id in &missed {
                warnings.push(Warning::at(
                    &model[id].place,
                    format!("no generated mission takes `{}`", model.describe(id)),
                ));
            }
            let (mut missions, width) = (Vec::new(), suite.tests.len().to_string().len());
            for (number, test) in (1..).zip(&suite.tests) {
                missions.push(Mission {
                    name: format!("mission_{number:0width$}"),
                    legs: walker.replay(test, dwell)?,
                });
            }
            let taken = suite.met.iter().filter_map(arrow_of).count();
            Ok((missions, [taken, taken + missed.len()]))
        })
    }

    /// The legs of a mission that is written by hand.
    pub fn follow(
        &self,
        written: &[Written],
        dwell: Option<Duration>,
    ) -> Result<Vec<Leg>, SpecError> {
        self.with_walker(|walker| {
            let (mut at, mut legs) = (walker.start()?, Vec::new());
            for (position, leg) in written.iter().enumerate() {
                let mut event = String::new();
                if assigned_in(leg.what).next().is_some() {
                    self.assign(leg, &mut at)?;
                } else if position > 0 || !walker.is_in(&at, leg.what) {
                    (event, at) = walker.go_to(&at, leg)?;
                }
                let untimed = || {
                    refusal(
                        &leg.place,
                        format!("`{}` has no length", leg.what),
                        format!("write `{} for 20s`, or give a `dwell`", leg.what),
                    )
                };
                let duration = leg.duration.or(dwell).ok_or_else(untimed)?;
                legs.push(self.leg(event, &at, duration, &leg.place)?);
            }
            Ok(legs)
        })
    }

    /// The mission in which nothing happens.
    pub fn steady(&self, duration: Duration, place: &Place) -> Result<Mission, SpecError> {
        let start = self.with_walker(|walker| walker.start())?;
        Ok(Mission {
            name: "steady".to_owned(),
            legs: vec![self.leg(String::new(), &start, duration, place)?],
        })
    }

    fn assign(&self, leg: &Written, at: &mut Snapshot) -> Result<(), SpecError> {
        let scope = self.spec.data.scope(&self.spec.model, &[]);
        for statement in statements(leg.what) {
            let assignment = scope
                .assignment(statement)
                .map_err(|error| error.at(&leg.place))?;
            let value = assignment.value(&Values::new(&at.values));
            at.values[assignment.variable] = value.unwrap_or(Value::Unknown);
        }
        Ok(())
    }

    fn leg(
        &self,
        event: String,
        at: &Snapshot,
        duration: Duration,
        place: &Place,
    ) -> Result<Leg, SpecError> {
        let mode = at.at.describe(&self.spec.model);
        let level = |(id, variable): (VariableId, &Variable)| {
            let level = match &at.values[id] {
                Value::Bool(it) => Some(f64::from(*it)),
                other => other.number(),
            };
            let message = || format!("`{}` has no value in this leg of a mission", variable.name);
            let cure = "give it a first value under `signals`, and work it out only from what missions set";
            Ok((
                id.index(),
                level
                    .filter(|it| it.is_finite())
                    .ok_or_else(|| refusal(place, message(), cure))?,
            ))
        };
        let set = self
            .spec
            .data
            .variables()
            .filter(|(id, _)| self.set.contains(&id.index()));
        Ok(Leg {
            event,
            mode: if at.at.active().is_empty() {
                String::new()
            } else {
                mode
            },
            duration,
            levels: set.map(level).collect::<Result<_, SpecError>>()?,
        })
    }
}

struct Walker<'a> {
    environment: &'a Environment,
    binding: &'a Binding<'a>,
    simulator: Simulator<'a>,
}

impl Walker<'_> {
    fn start(&self) -> Result<Snapshot, SpecError> {
        let Spec { model, data, .. } = &self.environment.spec;
        if model.states().len() == 0 {
            return Ok(self.simulator.snapshot(Default::default(), data.initial()));
        }
        let first = self.simulator.start().into_iter().next();
        let first = first.ok_or_else(|| {
            refusal(
                &model.place,
                "the environment has no first mode",
                "draw an arrow from `[*]`",
            )
        })?;
        Ok(self.simulator.settle(&first.next.clone(), first).next)
    }

    /// Each way on, with its event.
    fn ways(&self, at: &Snapshot) -> Vec<(String, Outcome)> {
        let mut ways = Vec::new();
        for stimulus in self.simulator.stimuli(&at.at) {
            let event = match &stimulus {
                Stimulus::Event(event) => event.clone(),
                Stimulus::Time(delay) => time_trigger(*delay),
                Stimulus::Change(_) => String::new(),
            };
            let outcomes = self.simulator.fire(at, &stimulus, &Vec::new()).into_iter();
            ways.extend(outcomes.map(|it| (event.clone(), self.simulator.settle(at, it))));
        }
        ways
    }

    fn is_in(&self, at: &Snapshot, mode: &str) -> bool {
        self.binding
            .model()
            .find(mode)
            .into_iter()
            .any(|id| at.at.contains(id))
    }

    /// Takes the arrow that has the leg's event, or that leads to its mode.
    fn go_to(&self, at: &Snapshot, leg: &Written) -> Result<(String, Snapshot), SpecError> {
        let (model, ways) = (self.binding.model(), self.ways(at));
        if model.states().len() == 0 {
            let cure = "set signals, as in `d = 5 for 10s`, or name a diagram under `mission`";
            return Err(refusal(
                &leg.place,
                format!("there is no mode `{}`", leg.what),
                cure,
            ));
        }
        let fitting = ways
            .iter()
            .filter(|(event, way)| name::same(event, leg.what) || self.is_in(&way.next, leg.what));
        let (from, what) = (at.at.describe(model), leg.what);
        match fitting.unique_by(|(_, way)| &way.next).collect_vec()[..] {
            [(event, way)] => Ok((event.clone(), way.next.clone())),
            [] => {
                let onward = ways
                    .iter()
                    .map(|(_, way)| way.next.at.describe(model))
                    .unique()
                    .join(", ");
                Err(refusal(
                    &leg.place,
                    format!("no arrow leads from `{from}` to `{what}`"),
                    format!("draw one, or go on to one of: {onward}"),
                ))
            }
            _ => Err(refusal(
                &leg.place,
                format!("several arrows lead from `{from}` to `{what}`"),
                "name the event of one in place of the mode",
            )),
        }
    }

    /// How long a mode lasts that an event ends. That must come before any time event.
    fn stay(&self, at: &Snapshot, dwell: Option<Duration>) -> Result<Duration, SpecError> {
        let Spec { model, data, .. } = &self.environment.spec;
        let arrows: BTreeSet<ArrowId> = self
            .binding
            .chart()
            .arrows_from(&at.at)
            .into_iter()
            .collect();
        let soonest = arrows.iter().flat_map(|&id| &data.arrow(id).delays).min();
        match (soonest, dwell) {
            (Some(&soonest), _) if dwell.is_none_or(|it| it > soonest) => Ok(soonest / 2),
            (_, Some(dwell)) => Ok(dwell),
            _ => Err(refusal(
                &model.place,
                format!("nothing says how long `{}` lasts", at.at.describe(model)),
                "add `dwell = \"20s\"` under `[machine.plant]`",
            )),
        }
    }

    fn replay(&self, test: &Test, dwell: Option<Duration>) -> Result<Vec<Leg>, SpecError> {
        let model = self.binding.model();
        let (mut at, mut event, mut legs) = (self.start()?, String::new(), Vec::new());
        let place = |at: &Snapshot| {
            at.at
                .leaves(model)
                .first()
                .map_or(&model.place, |&id| &model[id].place)
        };
        for step in &test.steps {
            let is_it = |(event, way): &(String, Outcome)| match &step.action {
                Move::Fire(fired, _) => way.arrows == step.arrows && event == fired,
                _ => way.arrows == step.arrows,
            };
            let Some((next_event, way)) = self.ways(&at).into_iter().find(is_it) else {
                let message = format!("no mission can go on from `{}`", at.at.describe(model));
                return Err(refusal(
                    place(&at),
                    message,
                    "give each of its arrows an event or an `after(..)`",
                ));
            };
            let duration = match step.action {
                Move::Wait(wait) => wait,
                _ => self.stay(&at, dwell)?,
            };
            legs.push(self.environment.leg(event, &at, duration, place(&at))?);
            (at, event) = (way.next, next_event);
        }
        if !at
            .at
            .leaves(model)
            .iter()
            .all(|&id| model[id].kind.is_final())
        {
            legs.push(
                self.environment
                    .leg(event, &at, self.stay(&at, dwell)?, place(&at))?,
            );
        }
        Ok(legs)
    }
}
