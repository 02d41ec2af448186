//! Carries out the steps of one model test.

use itertools::Itertools;

use super::instruction::{Assertion, Instruction};
use crate::binding::is_written_as;
use crate::brackets::split_unnested;
use crate::data::{Condition, Data, Outcome, Simulator, Snapshot, Stimulus};
use crate::expr::{self, Arguments, Environment, ExprError, Scope, Valuation, Value, Variable};
use crate::{Binding, Configuration, Model, Place, StateId, Trigger, name, pattern};

pub(super) struct Case<'a> {
    model: &'a Model,
    data: &'a Data,
    binding: &'a Binding<'a>,
    simulator: Simulator<'a>,
    now: Snapshot,
    /// Each event so far, with its arguments and the values before it.
    fired: Vec<(String, Arguments, Valuation)>,
    pub has_asserted: bool,
}

impl From<ExprError> for CaseVerdict {
    fn from(error: ExprError) -> Self {
        Self::Error(format!("{}; {}", error.message, error.cure))
    }
}

fn in_domain(variable: &Variable, value: Value) -> Result<Value, CaseVerdict> {
    variable.objection(&value).map_or(Ok(value), error)
}

fn error<T>(message: String) -> Result<T, CaseVerdict> {
    Err(CaseVerdict::Error(message))
}

impl<'a> Case<'a> {
    pub fn start(binding: &'a Binding<'a>, data: &'a Data) -> Result<Self, CaseVerdict> {
        let (model, simulator) = (binding.model(), Simulator::new(binding, data));
        let Some(first) = simulator.start().into_iter().next() else {
            return error("the machine has no state to start in".to_owned());
        };
        let mut case = Self {
            model,
            data,
            binding,
            simulator,
            now: Snapshot::default(),
            fired: Vec::new(),
            has_asserted: false,
        };
        case.go(first)?;
        Ok(case)
    }

    pub fn step(&mut self, text: &str) -> Result<(), CaseVerdict> {
        match Instruction::parse(text)? {
            Instruction::Set(statements) => expr::statements(statements)
                .into_iter()
                .try_for_each(|it| self.set(it)),
            Instruction::State(names) => self.enter(&names),
            Instruction::Fire(call) => self.fire(call),
            Instruction::Assert { valid, subject } => self.assert(valid, &subject),
        }
    }

    fn scope(&self) -> Scope<'a> {
        self.data.scope(self.model, &[])
    }

    fn set(&mut self, text: &str) -> Result<(), CaseVerdict> {
        let assignment = self.scope().assignment(text)?;
        let variable = &self.data.variables[assignment.variable.index()];
        match self.evaluate(|environment| assignment.value(environment)) {
            Ok(value) => self.now.values[assignment.variable] = in_domain(variable, value)?,
            Err(fault) => return error(format!("`{text}` has no value: {fault}")),
        }
        Ok(())
    }

    /// Works something out on the present values, with no event at hand.
    fn evaluate<T>(&self, work: impl FnOnce(&Environment<'_>) -> T) -> T {
        self.simulator
            .with(&self.now, None, &self.now.values, &Vec::new(), work)
    }

    /// Puts the machine in these states, and in the default ones inside them. No action runs.
    fn enter(&mut self, names: &[&str]) -> Result<(), CaseVerdict> {
        let model = self.model;
        let states = names
            .iter()
            .map(|name| pattern::one_state(model, name))
            .collect::<Result<Vec<_>, _>>()?;
        let named = Configuration::of(model, states);
        let exclusive = named.active().iter().filter(|&&id| !model.is_region(id));
        if !exclusive.map(|&id| model[id].parent()).all_unique() {
            return error(format!(
                "the machine cannot be in {} at once",
                names.join(" and ")
            ));
        }
        let at = self
            .binding
            .chart()
            .complete(&named)
            .into_iter()
            .next()
            .map_or(named, |route| route.target);
        self.now = self.simulator.snapshot(at, self.now.values.clone());
        Ok(())
    }

    fn fire(&mut self, call: &str) -> Result<(), CaseVerdict> {
        let (stimulus, arguments) = self.stimulus(call)?;
        if let Stimulus::Event(event) = &stimulus {
            if let Some(broken) = self
                .simulator
                .broken_precondition(&self.now, event, &arguments)
            {
                return error(format!(
                    "`{call}` cannot be fired: {broken} does not hold {}",
                    self.situation()
                ));
            }
            self.fired
                .push((event.clone(), arguments.clone(), self.now.values.clone()));
        }
        let mut outcomes = self.simulator.fire(&self.now, &stimulus, &arguments);
        if let [first, second, ..] = &outcomes[..] {
            let describe = |it: &Outcome| {
                it.arrows
                    .iter()
                    .map(|&id| self.model.describe(id))
                    .join(", ")
            };
            return error(format!(
                "`{call}` may take `{}` or `{}` {}",
                describe(first),
                describe(second),
                self.situation()
            ));
        }
        outcomes.pop().map_or(Ok(()), |outcome| self.go(outcome))
    }

    fn go(&mut self, outcome: Outcome) -> Result<(), CaseVerdict> {
        let outcome = self.simulator.settle(&self.now, outcome);
        self.now = outcome.next;
        outcome.fault.map_or(Ok(()), error)
    }

    fn stimulus(&self, call: &str) -> Result<(Stimulus, Arguments), CaseVerdict> {
        let (model, trigger) = (self.model, Trigger::new(call));
        if let ("after", Some(delay)) = (trigger.name(), trigger.arguments())
            && let Ok(delay) = humantime::parse_duration(delay)
        {
            return Ok((Stimulus::Time(delay), Vec::new()));
        }
        let (mut events, mut changes) = (Vec::new(), Vec::new());
        for stimulus in model
            .arrow_ids()
            .flat_map(|id| self.simulator.stimuli_of(id))
        {
            match stimulus {
                Stimulus::Event(event) => events.push(event),
                Stimulus::Change(id) if is_written_as(&model[id].label, call) => {
                    changes.push(stimulus)
                }
                _ => {}
            }
        }
        events.extend(self.data.events.iter().map(|event| event.name.clone()));
        if let Some(event) = events
            .iter()
            .find(|event| name::same(event, trigger.name()))
        {
            return Ok((Stimulus::Event(event.to_owned()), self.arguments(&trigger)?));
        }

        // Of several arrows with this label, one that can be taken comes first.
        let is_ignored = |change: &Stimulus| {
            self.simulator
                .fire(&self.now, change, &Vec::new())
                .is_empty()
        };
        match changes.into_iter().min_by_key(is_ignored) {
            Some(change) => Ok((change, Vec::new())),
            None => error(format!(
                "no arrow has the trigger `{call}`{}",
                hint(trigger.name(), events.iter().map(String::as_str))
            )),
        }
    }

    fn arguments(&self, call: &Trigger) -> Result<Arguments, CaseVerdict> {
        let parameters = self.data.parameters(call.name());
        let written = split_unnested(call.arguments().unwrap_or_default(), &[',']);
        if written.len() != parameters.len() {
            let names = parameters
                .iter()
                .map(|parameter| &parameter.name)
                .join(", ");
            return error(format!(
                "`{}` does not fit `{}({})`",
                call.text,
                call.name(),
                names
            ));
        }
        let mut arguments = Vec::new();
        for (parameter, text) in parameters.iter().zip(written) {
            let value = self
                .evaluate(|environment| self.scope().value(text, &parameter.domain, environment))?;
            arguments.push((parameter.name.clone(), in_domain(parameter, value)?));
        }
        Ok(arguments)
    }

    fn assert(&mut self, valid: bool, subject: &Assertion<'_>) -> Result<(), CaseVerdict> {
        self.has_asserted = true;
        let (conditions, arguments, old) = self.conditions(subject)?;
        if conditions.is_empty() {
            return error("there is no such condition to assert".to_owned());
        }
        let mut broken = Vec::new();
        for condition in &conditions {
            match self
                .simulator
                .with(&self.now, None, &old, &arguments, |it| {
                    condition.predicate.holds(it)
                }) {
                Ok(true) => {}
                Ok(false) => broken.push(condition),
                Err(fault) => return error(format!("{condition} has no value: {fault}")),
            }
        }

        match (valid, broken.is_empty()) {
            (true, false) => Err(CaseVerdict::Fail(format!(
                "expected {} to hold {}",
                broken.iter().format(" and "),
                self.situation()
            ))),
            (false, true) => Err(CaseVerdict::Fail(format!(
                "expected {} not to hold {}",
                conditions.iter().format(" and "),
                self.situation()
            ))),
            _ => Ok(()),
        }
    }

    /// What an assertion is about, with the arguments and the old values that it sees.
    fn conditions(
        &self,
        subject: &Assertion<'_>,
    ) -> Result<(Vec<Condition>, Arguments, Valuation), CaseVerdict> {
        let (model, data) = (self.model, self.data);
        let invariants = |is_wanted: &dyn Fn(Option<StateId>) -> bool| {
            let wanted = data
                .invariants
                .iter()
                .filter(|invariant| is_wanted(invariant.state));
            wanted
                .map(|invariant| invariant.condition.clone())
                .collect()
        };
        let of_state = |written: &str| {
            let wanted = if written == "*" {
                None
            } else {
                Some(pattern::one_state(model, written)?)
            };
            Ok::<_, CaseVerdict>(invariants(&|state| state == wanted))
        };
        let event = |call: &str| {
            let call = Trigger::new(call);
            let Some(event) = data.event(call.name()) else {
                let names = data.events.iter().map(|event| &*event.name);
                return error(format!(
                    "`{}` has no contract{}",
                    call.name(),
                    hint(call.name(), names)
                ));
            };
            Ok(event)
        };
        let mut old = self
            .fired
            .last()
            .map_or(&self.now.values, |(.., before)| before);
        let mut arguments = Vec::new();
        let conditions = match *subject {
            Assertion::Expression(text) => {
                let predicate = Scope {
                    has_past: true,
                    ..self.scope()
                }
                .predicate(text)?;
                if self.fired.is_empty() && self.scope().predicate(text).is_err() {
                    return error(format!(
                        "`{text}` asks for old values, and no event has been fired"
                    ));
                }
                vec![Condition {
                    name: None,
                    predicate,
                    place: Place::default(),
                }]
            }
            Assertion::Invariants(None) => {
                invariants(&|state| state.is_none_or(|state| self.now.at.contains(state)))
            }
            Assertion::Invariants(Some(state)) => of_state(state)?,
            Assertion::Invariant(path) => match path.rsplit_once('.') {
                Some((state, name)) => named(of_state(state)?, Some(name))?,
                None => named(invariants(&|_| true), Some(path))?,
            },
            Assertion::Pre { call, name } => {
                let conditions = named(event(call)?.pre.clone(), name)?;
                arguments = self.arguments(&Trigger::new(call))?;
                conditions
            }
            Assertion::Post { call, name } => {
                let event = event(call)?;
                let Some((_, given, before)) = self
                    .fired
                    .iter()
                    .rfind(|(fired, ..)| name::same(fired, &event.name))
                else {
                    return error(format!(
                        "`{}` has not been fired, so it has no old values",
                        event.name
                    ));
                };
                let call = Trigger::new(call);
                arguments = if call.arguments().is_some() {
                    self.arguments(&call)?
                } else {
                    given.clone()
                };
                old = before;
                named(event.post.clone(), name)?
            }
        };
        Ok((conditions, arguments, old.clone()))
    }

    /// `in Full with cars = 3`.
    fn situation(&self) -> String {
        let values = self
            .data
            .variables()
            .map(|(id, variable)| format!("{} = {}", variable.name, self.now.values[id]))
            .join(", ");
        let with = if values.is_empty() { "" } else { " with " };
        format!("in {}{with}{values}", self.now.at.describe(self.model))
    }
}

/// The one condition with this name, or all if none is asked for.
fn named(conditions: Vec<Condition>, wanted: Option<&str>) -> Result<Vec<Condition>, CaseVerdict> {
    let Some(wanted) = wanted else {
        return Ok(conditions);
    };
    let mut found = conditions.clone();
    found.retain(|condition| name::is_among(wanted, &condition.name));
    found.dedup_by(|a, b| a.predicate == b.predicate);
    match found.len() {
        1 => Ok(found),
        0 => error(format!(
            "no condition is called `{wanted}`{}",
            hint(
                wanted,
                conditions.iter().filter_map(|it| it.name.as_deref())
            )
        )),
        _ => error(format!(
            "several conditions are called `{wanted}`; write the state and a dot before it"
        )),
    }
}

fn hint<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    name::nearest(wanted, names)
        .map(|near| format!("; did you mean `{near}`?"))
        .unwrap_or_default()
}

/// Whether a case passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CaseVerdict {
    /// Every assertion came out as stated.
    Pass,
    /// An assertion did not.
    Fail(String),
    /// A step could not be carried out.
    Error(String),
}
