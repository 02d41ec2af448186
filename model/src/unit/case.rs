//! Carries out the steps of one model test.

use itertools::Itertools;

use super::instruction::{Assertion, Instruction};
use super::objects::Population;
use super::verdict::{CaseVerdict, Finding, error, finding, hint, named};
use crate::binding::is_written_as;
use crate::brackets::split_unnested;
use crate::data::{Condition, Data, Outcome, Simulator, Snapshot, Stimulus};
use crate::expr::{self, Arguments, Environment, Scope, Valuation, Value, Variable};
use crate::{Binding, Configuration, Model, Place, StateId, Trigger, name, pattern};

pub(super) struct Case<'a> {
    model: &'a Model,
    data: &'a Data,
    binding: &'a Binding<'a>,
    simulator: Simulator<'a>,
    now: Snapshot,
    /// Each event so far, with its arguments and the values before it.
    fired: Vec<(String, Arguments, Valuation)>,
    population: Population<'a>,
    pub has_asserted: bool,
}

fn in_domain(variable: &Variable, value: Value) -> Result<Value, CaseVerdict> {
    variable.objection(&value).map_or(Ok(value), error)
}

impl<'a> Case<'a> {
    pub fn start(binding: &'a Binding<'a>, data: &'a Data) -> Result<Self, CaseVerdict> {
        let (model, simulator) = (binding.model(), Simulator::new(binding, data));
        // With no state diagram there are only variables and objects.
        let stateless =
            Outcome::unmoved(simulator.snapshot(Configuration::default(), data.initial()));
        let stateless = (model.states().len() == 0).then_some(stateless);
        let Some(first) = stateless.or_else(|| simulator.start().into_iter().next()) else {
            return error("the machine has no state to start in".to_owned());
        };
        let mut case = Self {
            model,
            data,
            binding,
            simulator,
            now: Snapshot::default(),
            fired: Vec::new(),
            population: Population::new(data, model),
            has_asserted: false,
        };
        case.go(first)?;
        Ok(case)
    }

    pub fn step(&mut self, text: &str) -> Result<(), CaseVerdict> {
        self.population.values.clone_from(&self.now.values);
        match Instruction::parse(text)? {
            Instruction::Make(names, class) => names
                .into_iter()
                .try_for_each(|it| self.population.make(it, class)),
            Instruction::Destroy(object) => self.population.destroy(object),
            Instruction::Link {
                is_made,
                role,
                target,
            } => self.population.link(is_made, role, target),
            Instruction::Enter(call) => self.population.enter(call),
            Instruction::Leave(result) => self.population.leave(result),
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
        if self.population.is_named(name::first_word(text).0) {
            return self.population.set(text);
        }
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
        let findings = self.findings(subject)?;
        if findings.is_empty() {
            return error("there is no such condition to assert".to_owned());
        }
        let broken = Vec::from_iter(findings.iter().filter(|(_, holds)| !holds));
        let (named, wanted) = match (valid, broken.is_empty()) {
            (true, false) => (broken, "to hold"),
            (false, true) => (findings.iter().collect(), "not to hold"),
            _ => return Ok(()),
        };
        let message = format!(
            "expected {} {wanted} {}",
            named.iter().map(|it| &it.0).format(" and "),
            self.situation()
        );
        Err(CaseVerdict::Fail(message.trim_end().to_owned()))
    }

    fn findings(&self, subject: &Assertion<'_>) -> Result<Vec<Finding>, CaseVerdict> {
        let mut findings = self.population.findings(subject)?;
        if !findings.is_empty() && !matches!(subject, Assertion::Invariants(None)) {
            return Ok(findings);
        }
        let (conditions, arguments, old) = self.conditions(subject)?;
        let is_own = matches!(subject, Assertion::Expression(_));
        for condition in &conditions {
            let result = self
                .simulator
                .with(&self.now, None, &old, &arguments, |it| {
                    let objects = self.population.environment();
                    let bound = if is_own { objects.bound } else { &[] };
                    condition.predicate.holds(&Environment {
                        world: objects.world,
                        old_world: objects.old_world,
                        bound,
                        ..*it
                    })
                });
            findings.push(finding(condition.to_string(), result)?);
        }
        Ok(findings)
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
                    ..self.population.scope()
                }
                .predicate(text)?;
                let has_past = !self.fired.is_empty() || self.population.has_past();
                if !has_past && self.population.scope().predicate(text).is_err() {
                    return error(format!(
                        "`{text}` asks for old values, and no event has been fired or operation entered"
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
            Assertion::Multiplicities => Vec::new(),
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
        match self.model.states().len() {
            0 => format!("{}{values}", with.trim_start()),
            _ => format!("in {}{with}{values}", self.now.at.describe(self.model)),
        }
    }
}
