//! The statement for each thing that a test does.

use std::sync::Arc;
use std::time::Duration;

use statecov_analysis::syntax::{check_statements, is_identifier};
use statecov_coverage::Spec;
use statecov_model::expr::pattern::example_of;
use statecov_model::expr::{Arguments, Variable};
use statecov_model::name;
use statecov_model::sequence::Message;
use statecov_model::show::counted;
use statecov_testgen::generate::{Move, TestStep};
use statecov_testgen::survey::Call;

use super::arrows::exact_names_of;
use super::basics::{Driver, Placement, look_up, text, toml_line};
use crate::error::{Error, Result};
use crate::template;

impl Driver<'_> {
    /// The entry of `[machine.driver.events]` with this key.
    pub fn entry(&self, key: &str) -> Option<String> {
        look_up(&self.keys.events.0, key)
    }

    /// The method or variant with this name.
    pub fn call(&self, event: &str) -> Option<&Call> {
        let calls = || self.survey.calls.iter();
        calls()
            .find(|call| call.event == event)
            .or_else(|| calls().find(|call| name::same(&call.event, event)))
    }

    /// The events besides the spec's that a test can fire: the public ones that may change the machine,
    /// other than those that stand for time and inputs.
    pub fn further_events(&self) -> impl Iterator<Item = &str> {
        let inputs = self.keys.inputs().map(|(_, rust)| rust);
        let of_the_world: Vec<String> = inputs.chain(&self.keys.advance).map(text).collect();
        let is_meant = move |call: &&Call| {
            let is_event = !of_the_world
                .iter()
                .any(|rust| template::has(rust, &[".", &call.event]));
            is_event && ((call.can_change && call.is_public) || self.entry(&call.event).is_some())
        };
        self.survey
            .calls
            .iter()
            .filter(is_meant)
            .map(|call| &*call.event)
    }

    /// The statement for a step of a generated test.
    pub fn statement(&self, spec: &Spec, step: &TestStep, placement: Placement) -> Result<String> {
        let mut keys = step
            .arrows
            .iter()
            .flat_map(|&id| exact_names_of(&spec.model, id));
        let exact = keys.find_map(|key| self.entry(&key));
        match (&step.action, exact) {
            (Move::Set(variable, value), _) => {
                let name = &*spec.data.variables[variable.index()].name;
                let Some(rust) = look_up(self.keys.inputs(), name) else {
                    let what = format!(
                        "how to change `{name}`; if nothing outside does, write `inputs = {{}}`"
                    );
                    return Err(self.lacks(
                        what,
                        ".inputs",
                        format!("{name} = \"self.set({{{name}}})\""),
                    ));
                };
                Ok(template::fill(&rust, |slot| {
                    [name, "value"].contains(&slot).then(|| {
                        template::literal(value, &spec.data.variables[variable.index()].domain)
                    })
                }))
            }
            (Move::Fire(event, arguments), Some(rust)) => self.filled(
                event,
                &rust,
                &literals(spec.data.parameters(event), arguments),
            ),
            (_, Some(rust)) => Ok(rust),
            (_, None) if step.is_contested => {
                let prose = step
                    .arrows
                    .iter()
                    .find(|&&id| spec.model[id].label.guard.is_some());
                let id = *prose.unwrap_or(&step.arrows[0]);
                let what = format!(
                    "what makes it take `{}` and not another arrow",
                    spec.model.describe(id)
                );
                Err(self.lacks(
                    what,
                    ".events",
                    toml_line(&exact_names_of(&spec.model, id)[1], ".."),
                ))
            }
            (Move::Fire(event, arguments), None) => self.fire(
                event,
                &literals(spec.data.parameters(event), arguments),
                placement,
            ),
            (Move::Wait(time), None) => self.advance(*time),
            (Move::Take(id), None) => {
                let key = match spec.model[*id].label.triggers.first() {
                    Some(trigger) => trigger.text.clone(),
                    None => spec.model.describe(*id),
                };
                let what = format!("what makes it take `{}`", spec.model.describe(*id));
                self.entry(&key)
                    .ok_or_else(|| self.lacks(what, ".events", format!("{key:?} = \"..\"")))
            }
        }
    }

    /// The statement that lets time pass.
    pub fn advance(&self, time: Duration) -> Result<String> {
        let Some(rust) = &self.keys.advance else {
            return Err(self.lacks("how time passes", "", "advance = \"self.tick({duration})\""));
        };
        Ok(template::fill(&text(rust), |slot| {
            template::time(slot, time)
        }))
    }

    /// The statement that fires an event. Each argument is a name and its Rust.
    pub fn fire(
        &self,
        event: &str,
        arguments: &[(String, String)],
        placement: Placement,
    ) -> Result<String> {
        let rust = match (self.entry(event), self.call(event)) {
            (Some(rust), _) if !arguments.is_empty() && template::slots(&rust).is_empty() => {
                return Err(self
                    .config
                    .error(format!(
                        "the driver's entry for `{event}` leaves out its arguments"
                    ))
                    .help("write `{0}` or `{name}` in it, or remove it"));
            }
            (Some(rust), _) => rust,
            (None, Some(call)) if call.is_public || placement == Placement::Inside => {
                call.template.clone()
            }
            (None, None) if is_identifier(event) => {
                let values: Vec<&str> = arguments.iter().map(|(_, value)| &**value).collect();
                return Ok(format!("self.{event}({})", values.join(", ")));
            }
            _ => return Err(self.lacks_event(event)),
        };
        self.filled(event, &rust, arguments)
    }

    /// The statement for a message that a scenario's test sends.
    pub fn send(&self, message: &Message, placement: Placement) -> Result<String> {
        if let Some(time) = message.delay() {
            return self.advance(time);
        }
        let event = &*message.event;
        let call = self.call(event);
        let entry = self.entry(event);
        let in_code = &self.machine.code.events;
        if entry.is_none() && call.is_none() && !in_code.is_empty() {
            return Err(self.lacks_event(event).suggest(event, in_code));
        }
        let declared = self.machine.parameters(event);
        // For each argument, a value that fits its pattern, if one is known.
        let mut values = Vec::new();
        for (position, pattern) in message.arguments.iter().flatten().enumerate() {
            let any = || {
                let domain = &declared.get(position)?.domain;
                Some(template::literal(&domain.default_value(), domain))
            };
            let value = example_of(pattern).or_else(any);
            if let Some(value) = &value
                && check_statements(value).is_err()
            {
                return Err(Error::new(format!("`{value}` is not Rust"))
                    .help("write a value, a range or `_`"));
            }
            values.push(value);
        }
        let takes_values = entry.is_some_and(|rust| !template::slots(&rust).is_empty());
        if let Some(call) = call
            && !takes_values
            && !values.is_empty()
        {
            return with_values(event, call, values);
        }
        let mut arguments = Vec::new();
        for (position, value) in values.into_iter().enumerate() {
            let name = declared.get(position).map_or("", |it| &it.name);
            arguments.push((
                name.to_owned(),
                value.unwrap_or("Default::default()".into()),
            ));
        }
        self.fire(event, &arguments, placement)
    }

    /// Fills slots by name or by position. An argument also has the name of the code's parameter in its place.
    fn filled(&self, event: &str, rust: &str, arguments: &[(String, String)]) -> Result<String> {
        let parameters = self.call(event).map_or(&[][..], |call| &call.parameters);
        let value = |slot: &str| {
            let in_code = || {
                parameters
                    .iter()
                    .position(|it| it.name == slot)
                    .filter(|_| parameters.len() == arguments.len())
            };
            let position = arguments
                .iter()
                .position(|(name, _)| name == slot)
                .or(slot.parse().ok())
                .or_else(in_code);
            Some(arguments.get(position?)?.1.clone())
        };
        if template::slots(rust)
            .iter()
            .any(|slot| value(slot).is_none())
        {
            return Err(self.lacks_event(event));
        }
        Ok(template::fill(rust, value))
    }

    fn lacks_event(&self, event: &str) -> Error {
        let (what, rust) = match self.call(event).filter(|call| !call.parameters.is_empty()) {
            Some(call) => (
                "which arguments to give",
                super::draft::with_examples(call, &[]),
            ),
            None => ("how to fire", "..".to_owned()),
        };
        self.lacks(
            format!("{what} `{event}`"),
            ".events",
            toml_line(event, rust),
        )
    }
}

/// A call of the code with a scenario's values, and with examples where it gives none.
fn with_values(event: &str, call: &Call, values: Vec<Option<String>>) -> Result<String> {
    if call.parameters.len() != values.len() {
        return Err(Error::new(format!(
            "`{event}` takes {}",
            counted(call.parameters.len(), "argument")
        ))
        .help("give that many, or none to use the driver's"));
    }
    let mut rust = call.template.clone();
    for (parameter, value) in call.parameters.iter().zip(values) {
        let argument = match value {
            // The slot may put a type before the value, which a path has already.
            Some(path) if template::has(&path, &[":", ":"]) => path,
            Some(value) => parameter
                .slot
                .replace(&format!("{{{}}}", parameter.name), &value),
            None => parameter.example.clone(),
        };
        rust = rust.replacen(&parameter.slot, &argument, 1);
    }
    Ok(rust)
}

fn literals(parameters: &[Variable], arguments: &Arguments) -> Vec<(String, String)> {
    let literal = |(parameter, (name, value)): (&Variable, &(Arc<str>, _))| {
        (
            name.to_string(),
            template::literal(value, &parameter.domain),
        )
    };
    parameters.iter().zip(arguments).map(literal).collect()
}
