//! Reads a plant from its keys.

use std::collections::HashSet;
use std::time::Duration;

use itertools::Itertools;
use statecov_model::expr::{Domain, Expression, Scope, Type, Variable};
use statecov_model::settings::{Text, TomlFile};
use statecov_model::simulation::level;
use statecov_model::{Kind, Model, Place, SpecError, Warning, name};

use super::compare::Tolerances;
use super::environment::{self, Environment, Written};
use super::fmi::{self, Causality, Description};
use super::keys::{PlantKeys, duration, refusal};
use super::mission::{Leg, Mission};
use super::requirement::{self, Requirement};
use super::signal::{self, MODE, Signal, Source, TIME};
use crate::scenario::Known;

/// The most periods of one mission.
const MOST_PERIODS: u128 = 10_000_000_000;
/// The most signals.
const MOST_SIGNALS: usize = 2000;

/// What a plant is read from.
pub struct Sources<'a> {
    /// Its table.
    pub keys: &'a PlantKeys,
    /// The file that has it.
    pub file: &'a TomlFile,
    /// The controller.
    pub machine: &'a Known<'a>,
    /// The description of its FMU, if it names one.
    pub fmu: Option<&'a Description>,
    /// Reads the state diagram at a path.
    pub diagram: &'a dyn Fn(&str) -> Result<Model, SpecError>,
}

/// A model of what a machine controls.
pub struct Plant {
    /// The time between two steps of the controller.
    pub period: Duration,
    /// Its signals.
    pub signals: Vec<Signal>,
    /// The positions of those that `outputs` gives, in its order.
    pub outputs: Vec<usize>,
    /// The FMU's variables that are signals, each with the signal's position.
    pub ports: Vec<(usize, fmi::Variable)>,
    /// Its missions.
    pub missions: Vec<Mission>,
    /// How many of the environment's arrows the generated ones take, and how many there are.
    pub arrows: Option<[usize; 2]>,
    /// What a recording is allowed.
    pub tolerances: Tolerances,
    /// What looks wrong in it.
    pub warnings: Vec<Warning>,
    /// The signals' positions, with their rates.
    pub(super) rates: Vec<(usize, Expression)>,
    /// Whether it can be moved on by less than a period, which some FMUs cannot.
    pub(super) takes_short_steps: bool,
    pub(super) requirements: Vec<Requirement>,
    /// The controller's states, as `in_state` names them.
    pub(super) states: Model,
}

#[derive(Default)]
struct Signals(Vec<Signal>);

impl Signals {
    fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|it| it.name == name)
    }

    /// The position of the signal with this name, which is added if there is none.
    fn add(&mut self, name: &str, place: &Place) -> Result<usize, SpecError> {
        if !name::is_identifier(name) || name.starts_with(char::is_numeric) || name == TIME {
            let cure = format!("use a word other than `{TIME}`, which is the simulated seconds");
            return Err(refusal(
                place,
                format!("`{name}` cannot be a signal's name"),
                cure,
            ));
        }
        if self.0.len() == MOST_SIGNALS {
            return Err(refusal(
                place,
                format!("there are more than {MOST_SIGNALS} signals"),
                "leave some out",
            ));
        }
        Ok(self.position(name).unwrap_or_else(|| {
            self.0
                .push(Signal::new(name, Source::Environment, place.clone()));
            self.0.len() - 1
        }))
    }

    /// Says what gives a signal its values, which only one thing may.
    fn drive(&mut self, at: usize, source: Source, place: &Place) -> Result<(), SpecError> {
        let signal = &mut self.0[at];
        let other = match std::mem::replace(&mut signal.source, source) {
            Source::Environment => return Ok(()),
            Source::Equation => "its rate",
            Source::Fmu => "the FMU",
            Source::Output => "the controller",
        };
        Err(refusal(
            place,
            format!("`{}` gets its values from {other} already", signal.name),
            "use another name here",
        ))
    }
}

impl Plant {
    /// Reads a plant, and lays out its missions.
    pub fn load(sources: &Sources) -> Result<Self, Vec<SpecError>> {
        let Sources { keys, file, .. } = *sources;
        let one = |error| vec![error];
        let model = match &keys.mission {
            Some(path) => (sources.diagram)(&file.beside(path.get_ref()).to_string_lossy())
                .map_err(|error| one(error.named_at(file.place(path))))?,
            None => Model::new("", file.place(&keys.period)),
        };
        let mut signals = declared(keys, file).map_err(one)?;
        let set = set_by_missions(&mut signals, &model, keys, file).map_err(one)?;
        let mut warnings = model.warnings.clone();
        let ports = connect(&mut signals, &set, sources, &mut warnings).map_err(one)?;
        let environment = Environment::new(model, &signals.0, set)?;
        let plant = Self {
            period: duration(&keys.period, file).map_err(one)?,
            outputs: keys
                .outputs
                .0
                .iter()
                .filter_map(|(key, _)| signals.position(&name_of(key, keys)))
                .collect(),
            signals: signals.0,
            ports,
            missions: Vec::new(),
            arrows: None,
            tolerances: Tolerances::default(),
            warnings,
            rates: Vec::new(),
            takes_short_steps: sources.fmu.is_none_or(|it| it.takes_short_steps),
            requirements: Vec::new(),
            states: states_of(sources.machine, file.whole()),
        };
        plant.completed(keys, file, &environment).map_err(one)
    }

    fn completed(
        mut self,
        keys: &PlantKeys,
        file: &TomlFile,
        environment: &Environment,
    ) -> Result<Self, SpecError> {
        // A run's values have the same order.
        let mut variables = Vec::from_iter(self.signals.iter().map(Signal::variable));
        variables.push(Variable::new(TIME, Domain::REALS));
        let modes = Vec::from_iter(environment.modes().unique().map(Into::into));
        if !modes.is_empty() && self.position(MODE).is_none() {
            variables.push(Variable::new(MODE, Domain::Enumeration(modes)));
        }
        let scope = Scope::new(&variables, &self.states);
        for (signal, text) in &keys.rates.0 {
            let rate = scope
                .expression(text.get_ref(), &Type::Real)
                .map_err(|error| error.at(&file.place(text)))?;
            self.rates
                .extend(self.position(signal.get_ref()).map(|at| (at, rate)));
        }
        self.requirements = requirement::read(keys, file, scope, environment)?;
        self.tolerances.shift = keys
            .shift
            .as_ref()
            .map_or(Ok(Duration::ZERO), |it| duration(it, file))?;
        for (signal, tolerance) in &keys.tolerance.0 {
            let names = Vec::from_iter(self.signals.iter().map(|it| &*it.name));
            self.tolerances
                .set(signal.get_ref(), *tolerance, &names)
                .map_err(|error| error.at(&file.place(signal)))?;
        }
        self.lay_out(keys, file, environment)?;
        Ok(self)
    }

    fn lay_out(
        &mut self,
        keys: &PlantKeys,
        file: &TomlFile,
        environment: &Environment,
    ) -> Result<(), SpecError> {
        let length = |text: &Option<Text>| text.as_ref().map(|it| duration(it, file)).transpose();
        let (dwell, at_period) = (length(&keys.dwell)?, file.place(&keys.period));
        for (name, legs) in &keys.missions.0 {
            let written = Vec::from_iter(
                legs.0
                    .iter()
                    .map(|it| Written::read(it.get_ref(), file.place(it))),
            );
            self.missions.push(Mission {
                name: name.get_ref().clone(),
                legs: environment.follow(&written, dwell)?,
            });
        }
        if let Some(text) = &keys.duration {
            self.missions
                .push(environment.steady(duration(text, file)?, &file.place(text))?);
        }
        // With no `dwell`, a diagram may be there only for the missions that are written.
        if keys.mission.is_some() && (dwell.is_some() || self.missions.is_empty()) {
            let (missions, arrows) = environment.generate(dwell, &mut self.warnings)?;
            self.missions.extend(missions);
            self.arrows = Some(arrows);
        }
        if self.missions.is_empty() {
            let cure = "add `duration = \"60s\"`, or a diagram of the environment under `mission`";
            return Err(refusal(&at_period, "the plant has no mission", cure));
        }
        let mut names = HashSet::new();
        for mission in &self.missions {
            let shortest = mission
                .legs
                .iter()
                .map(|it| it.duration)
                .min()
                .unwrap_or_default();
            let (fault, cure) = match mission
                .duration()
                .as_nanos()
                .checked_div(self.period.as_nanos())
            {
                None | Some(MOST_PERIODS..) => (
                    format!("has more than {MOST_PERIODS} periods"),
                    "make `period` longer",
                ),
                _ if shortest < self.period => (
                    "has a leg that is shorter than the period".to_owned(),
                    "make `period` shorter",
                ),
                _ if !names.insert(&mission.name) => (
                    "is there twice".to_owned(),
                    "give the written one another name",
                ),
                _ => continue,
            };
            return Err(refusal(
                &at_period,
                format!("the mission `{}` {fault}", mission.name),
                cure,
            ));
        }
        Ok(())
    }

    /// A leg in words, such as `Cruise, d = 25 for 20s`.
    pub fn describe(&self, leg: &Leg) -> String {
        let levels = leg
            .levels
            .iter()
            .map(|&(at, it)| format!("{} = {}", self.signals[at].name, level(it)));
        let what = [leg.mode.clone()]
            .into_iter()
            .chain(levels)
            .filter(|it| !it.is_empty())
            .join(", ");
        format!("{what} for {}", humantime::format_duration(leg.duration))
            .trim_start()
            .to_owned()
    }

    /// The position of a signal.
    pub fn position(&self, name: &str) -> Option<usize> {
        signal::find(self.signals.iter().map(|it| &*it.name), name)
    }
}

/// The signal that a key stands for.
fn name_of(key: &Text, keys: &PlantKeys) -> String {
    match keys.fmu {
        Some(_) => fmi::signal_name(key.get_ref()),
        None => key.get_ref().clone(),
    }
}

/// The signals that the keys name.
fn declared(keys: &PlantKeys, file: &TomlFile) -> Result<Signals, SpecError> {
    let mut signals = Signals::default();
    for (key, first) in &keys.signals.0 {
        if !first.is_finite() {
            return Err(refusal(
                &file.place(key),
                format!("`{}` starts as {first}", key.get_ref()),
                "give it a number",
            ));
        }
        let at = signals.add(&name_of(key, keys), &file.place(key))?;
        signals.0[at].first = Some(*first);
    }
    for (key, _) in &keys.rates.0 {
        let (name, place) = (key.get_ref(), file.place(key));
        if keys.fmu.is_some() {
            return Err(refusal(
                &place,
                "the plant has both `rates` and an `fmu`",
                "keep one of them",
            ));
        }
        let cure = || {
            name::suggest(
                name,
                signals.0.iter().map(|it| &it.name),
                "give it one under `signals`",
            )
        };
        let at = signals
            .position(name)
            .ok_or_else(|| refusal(&place, format!("`{name}` has no first value"), cure()))?;
        signals.drive(at, Source::Equation, &place)?;
    }
    for (key, _) in &keys.outputs.0 {
        let at = signals.add(&name_of(key, keys), &file.place(key))?;
        signals.drive(at, Source::Output, &file.place(key))?;
    }
    Ok(signals)
}

/// Adds the signals that missions set, and gives their positions.
fn set_by_missions(
    signals: &mut Signals,
    model: &Model,
    keys: &PlantKeys,
    file: &TomlFile,
) -> Result<Vec<usize>, SpecError> {
    let mut all = Vec::from_iter(
        environment::assigned(model)
            .into_iter()
            .map(|(name, kind, place)| (name, kind, place.clone())),
    );
    for leg in keys.missions.0.iter().flat_map(|(_, legs)| &legs.0) {
        let Written { what, place, .. } = Written::read(leg.get_ref(), file.place(leg));
        all.extend(environment::assigned_in(what).map(|(name, kind)| (name, kind, place.clone())));
    }
    let mut set = Vec::new();
    for (name, is_boolean, place) in all {
        let at = signals.add(name, &place)?;
        signals.drive(at, Source::Environment, &place)?;
        signals.0[at].is_boolean |= is_boolean;
        set.push(at);
    }
    Ok(set)
}

/// Adds an FMU's inputs and outputs, and finds the variable of each signal that it has.
fn connect(
    signals: &mut Signals,
    set: &[usize],
    sources: &Sources,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<(usize, fmi::Variable)>, SpecError> {
    let (Some(named), Some(description)) = (&sources.keys.fmu, sources.fmu) else {
        return Ok(Vec::new());
    };
    let (place, mut ports) = (sources.file.place(named), Vec::new());
    for variable in description
        .variables
        .iter()
        .filter(|it| it.name != TIME)
        .unique_by(|it| &it.name)
    {
        let (name, is_input) = (&variable.name, variable.causality == Causality::Input);
        if signals.position(name).is_none() && !is_input && variable.causality != Causality::Output
        {
            continue;
        }
        let at = signals.add(name, &place)?;
        let signal = &mut signals.0[at];
        signal.is_boolean = variable.kind == "Boolean";
        if signal.source == Source::Output || set.contains(&at) {
            if !is_input && variable.causality != Causality::Tunable {
                return Err(refusal(
                    &signal.place,
                    format!("the FMU's `{name}` cannot be set while it runs"),
                    "set one of its inputs",
                ));
            }
        } else {
            signal.source = Source::Fmu;
            if is_input && signal.first.is_none() {
                warnings.push(Warning::at(
                    &place,
                    format!("nothing sets the FMU's input `{name}`, so it keeps its first value"),
                ));
            }
        }
        ports.push((at, variable.clone()));
    }
    // A misspelt parameter would otherwise leave the FMU's own value in force.
    let is_loose =
        |(at, it): &(usize, &Signal)| it.source == Source::Environment && !set.contains(at);
    if let Some((_, loose)) = signals.0.iter().enumerate().find(is_loose) {
        let cure = name::suggest(
            &loose.name,
            description.variables.iter().map(|it| &it.name),
            "name one of its numbers or booleans",
        );
        return Err(refusal(
            &loose.place,
            format!("the FMU has no variable `{}`", loose.name),
            cure,
        ));
    }
    Ok(ports)
}

/// Every name that a state of the controller goes by, each as a state of a flat model.
fn states_of(machine: &Known, place: Place) -> Model {
    let in_code = machine.code.states.iter().flat_map(|it| it.split('.'));
    let drawn = machine
        .binding
        .iter()
        .flat_map(|it| it.model().state_names())
        .map(String::as_str);
    let mut model = Model::new(machine.name, place.clone());
    for state in in_code.chain(drawn).unique_by(|it| name::key(it)) {
        model.add_state(state, Kind::State, None, place.clone());
    }
    model
}
