//! The objects of one model test: making, linking and setting them, entering their operations, and asserting.

use std::sync::Arc;

use super::instruction::Assertion;
use super::verdict::{CaseVerdict, Finding, error, finding, hint, named};
use crate::brackets::compound;
use crate::data::objects::{Operation, broken_multiplicities, offenders};
use crate::data::{Condition, Data};
use crate::expr::{
    Classes, Environment, FeatureId, ObjectId, Scope, Type, Valuation, Value, World,
};
use crate::{Model, name};

/// A call of an operation that was entered.
struct Entered<'a> {
    operation: &'a Operation,
    /// Its object, its arguments and its result.
    bound: Vec<Value>,
    before: World<'a>,
    is_open: bool,
}

pub(super) struct Population<'a> {
    data: &'a Data,
    model: &'a Model,
    classes: &'a Classes,
    world: World<'a>,
    /// The machine's variables.
    pub values: Valuation,
    names: Vec<(Arc<str>, Type)>,
    /// The object that each of those stands for.
    objects: Vec<Value>,
    /// A call moves to the end when it is left.
    calls: Vec<Entered<'a>>,
}

impl<'a> Population<'a> {
    pub fn new(data: &'a Data, model: &'a Model) -> Self {
        let classes = &data.objects.classes;
        let (values, names, objects, calls) = Default::default();
        Self {
            data,
            model,
            classes,
            world: World::new(classes),
            values,
            names,
            objects,
            calls,
        }
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope {
            bound: &self.names,
            ..self.data.scope_of_conditions(self.model, &[])
        }
    }

    pub fn environment(&self) -> Environment<'_> {
        Environment {
            world: Some(&self.world),
            old_world: Some(self.calls.last().map_or(&self.world, |it| &it.before)),
            bound: &self.objects,
            ..Environment::new(&self.values)
        }
    }

    pub fn has_past(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn is_named(&self, word: &str) -> bool {
        self.names.iter().any(|(name, _)| **name == *word)
    }

    fn value(&self, text: &str, wanted: &Type) -> Result<Value, CaseVerdict> {
        let value = self
            .scope()
            .expression(text, wanted)?
            .value(&self.environment());
        value.or_else(|fault| error(format!("`{text}` has no value: {fault}")))
    }

    fn object(&self, text: &str, wanted: &Type) -> Result<ObjectId, CaseVerdict> {
        match (self.value(text, wanted)?, wanted) {
            (Value::Object(object), Type::Object(class))
                if !self.classes.is_a(object.class, class.id) =>
            {
                error(format!("`{text}` is not {wanted}"))
            }
            (Value::Object(object), _) => Ok(object),
            (other, _) => error(format!("`{text}` is {other}, and no object")),
        }
    }

    /// The object and the feature of `clerk.boss`.
    fn feature(&self, path: &str) -> Result<(ObjectId, FeatureId), CaseVerdict> {
        let Some((object, wanted)) = path.trim().rsplit_once('.') else {
            return error(format!(
                "`{path}` is no object with a dot and one of its features"
            ));
        };
        let object = self.object(object, &Type::Any)?;
        let names = self.classes.features(object.class).map(|(_, it)| &*it.name);
        match self.classes.feature(object.class, wanted) {
            Some(feature) => Ok((object, feature)),
            None => error(format!(
                "{} has no `{wanted}`{}",
                object.name,
                hint(wanted, names)
            )),
        }
    }

    pub fn make(&mut self, name: &str, class_name: &str) -> Result<(), CaseVerdict> {
        let Some(class) = self.classes.class(class_name) else {
            return error(format!(
                "there is no class `{class_name}`{}",
                hint(class_name, self.classes.names())
            ));
        };
        let mut drawn = self.data.objects.diagram.classes.iter();
        if drawn.any(|it| it.is_abstract && it.name == self.classes.name(class)) {
            return error(format!("`{class_name}` is abstract"));
        }
        if self.is_named(name) || !name::is_identifier(name) || name == "self" {
            return error(format!("`{name}` is taken, or is no name"));
        }
        let object = ObjectId {
            class,
            name: name.into(),
        };
        let values = self.classes.features.iter().map(|it| {
            it.role()
                .map_or(Value::Undefined, |_| Value::Sequence(Vec::new()))
        });
        self.world.objects.insert(object.clone(), values.collect());
        self.names
            .push((name.into(), self.classes.object_type(class)));
        self.objects.push(Value::Object(object));
        Ok(())
    }

    /// Its links go with it, and its name is free again.
    pub fn destroy(&mut self, text: &str) -> Result<(), CaseVerdict> {
        let object = self.object(text, &Type::Any)?;
        self.world.objects.shift_remove(&object);
        self.names.retain(|(name, _)| *name != object.name);
        let gone = Value::Object(object);
        self.objects.retain(|it| *it != gone);
        for value in self.world.objects.values_mut().flatten() {
            if let Value::Sequence(linked) = value {
                linked.retain(|it| *it != gone);
            }
        }
        Ok(())
    }

    pub fn link(&mut self, is_made: bool, path: &str, target: &str) -> Result<(), CaseVerdict> {
        let (object, feature) = self.feature(path)?;
        let Some(role) = self.classes[feature].role() else {
            return error(format!("`{path}` is an attribute, which `set` changes"));
        };
        let other = self.object(target, &self.classes.object_type(role.target))?;
        let ends = [
            Some((&object, feature, &other)),
            role.opposite.map(|it| (&other, it, &object)),
        ];
        for (from, role, to) in ends.into_iter().flatten() {
            let (to, mut none) = (Value::Object(to.clone()), Vec::new());
            let linked = self.world.links_mut(from, role).unwrap_or(&mut none);
            match (is_made, linked.contains(&to)) {
                (true, false) => linked.push(to),
                (false, true) => linked.retain(|it| *it != to),
                (true, true) => return error(format!("`{path}` has {target} already")),
                (false, false) => return error(format!("`{path}` does not have {target}")),
            }
        }
        Ok(())
    }

    /// `clerk.salary = 2500`.
    pub fn set(&mut self, statement: &str) -> Result<(), CaseVerdict> {
        let Some((path, text)) = statement.split_once('=') else {
            return error(format!("`{statement}` sets nothing"));
        };
        let (object, feature) = self.feature(path.trim_end_matches(':'))?;
        if self.classes[feature].role().is_some() {
            return error(format!(
                "`{}` is a role, which `link` and `unlink` change",
                path.trim()
            ));
        }
        let wanted = self.classes.feature_type(feature);
        self.world.objects[&object][feature.0] = match (self.value(text, &wanted)?, wanted) {
            (Value::Sequence(items), Type::Set(_)) => Value::set(items),
            (value, _) => value,
        };
        Ok(())
    }

    /// The operation of `clerk.hire(ann, 2500)`, with its object and arguments. None if the call has no object.
    fn call(&self, text: &str) -> Result<Option<(&'a Operation, Vec<Value>)>, CaseVerdict> {
        let (head, written) = compound(text).unwrap_or((text, Vec::new()));
        let Some((object, wanted)) = head.rsplit_once('.') else {
            return Ok(None);
        };
        let object = self.object(object, &Type::Any)?;
        let all = || self.data.objects.operations.iter();
        let mut classes = self.classes.lineages[object.class.0].ancestors.iter();
        let found = classes
            .find_map(|&class| all().find(|it| it.owner == class && name::same(&it.name, wanted)));
        let Some(operation) = found.filter(|it| it.parameters.len() == written.len()) else {
            return error(format!(
                "{} has no operation `{wanted}` with these arguments{}",
                object.name,
                hint(wanted, all().map(|it| &*it.name))
            ));
        };
        let mut bound = vec![Value::Object(object)];
        for ((_, wanted), text) in operation.parameters.iter().zip(written) {
            bound.push(self.value(text, wanted)?);
        }
        Ok(Some((operation, bound)))
    }

    pub fn enter(&mut self, text: &str) -> Result<(), CaseVerdict> {
        let Some((operation, mut bound)) = self.call(text)? else {
            return error(format!("`{text}` is no call on an object"));
        };
        let mut broken = self.judge(
            &operation.pre,
            &Environment {
                bound: &bound,
                ..self.environment()
            },
        )?;
        broken.retain(|(_, holds)| !holds);
        if let Some((condition, _)) = broken.first() {
            return error(format!(
                "`{text}` cannot be entered: {condition} does not hold"
            ));
        }
        bound.push(Value::Undefined);
        self.calls.push(Entered {
            operation,
            bound,
            before: self.world.clone(),
            is_open: true,
        });
        Ok(())
    }

    pub fn leave(&mut self, result: &str) -> Result<(), CaseVerdict> {
        let Some(position) = self.calls.iter().rposition(|it| it.is_open) else {
            return error("no operation has been entered".to_owned());
        };
        let mut call = self.calls.remove(position);
        if let Some(last) = call.bound.last_mut().filter(|_| !result.is_empty()) {
            *last = self.value(result, &call.operation.result)?;
        }
        self.calls.push(Entered {
            is_open: false,
            ..call
        });
        Ok(())
    }

    fn judge(
        &self,
        conditions: &[Condition],
        environment: &Environment<'_>,
    ) -> Result<Vec<Finding>, CaseVerdict> {
        conditions
            .iter()
            .map(|it| finding(it.to_string(), it.predicate.holds(environment)))
            .collect()
    }

    /// How the conditions of classes that an assertion is about come out. There are none if it is about the machine.
    pub fn findings(&self, subject: &Assertion<'_>) -> Result<Vec<Finding>, CaseVerdict> {
        let is_class = |name: &str, class| self.classes.class(name) == Some(class);
        let mut invariants = Vec::from_iter(&self.data.objects.invariants);
        match *subject {
            Assertion::Invariants(None) => {}
            Assertion::Invariants(Some(name)) => {
                invariants.retain(|(class, _)| is_class(name, *class))
            }
            Assertion::Invariant(path) => {
                let (of, name) = path
                    .rsplit_once('.')
                    .map_or((None, path), |(of, name)| (Some(of), name));
                invariants.retain(|(class, it)| {
                    name::is_among(name, &it.name) && of.is_none_or(|of| is_class(of, *class))
                });
            }
            Assertion::Multiplicities => return Ok(self.multiplicities()),
            Assertion::Pre { call, name } => {
                let Some((operation, bound)) = self.call(call)? else {
                    return Ok(Vec::new());
                };
                return self.judge(
                    &named(operation.pre.clone(), name)?,
                    &Environment {
                        bound: &bound,
                        ..self.environment()
                    },
                );
            }
            Assertion::Post { call, name } => return self.postconditions(call, name),
            Assertion::Expression(_) => return Ok(Vec::new()),
        }
        let judge = |(class, condition): &(_, Condition)| {
            let found = offenders(*class, &condition.predicate, &self.environment());
            finding(format!("{condition}{}", found.names()), found.result())
        };
        invariants.into_iter().map(judge).collect()
    }

    fn multiplicities(&self) -> Vec<Finding> {
        let broken = broken_multiplicities(&self.world).into_iter();
        let mut findings =
            Vec::from_iter(broken.map(|it| (format!("the multiplicity ({})", it.message), false)));
        if findings.is_empty() && !self.classes.lineages.is_empty() {
            findings.push(("every multiplicity".to_owned(), true));
        }
        findings
    }

    /// Those of the last call that is `hire` or `clerk.hire(ann, 2500)`.
    fn postconditions(&self, text: &str, name: Option<&str>) -> Result<Vec<Finding>, CaseVerdict> {
        let whole = self.call(text)?;
        let is_it = |it: &&Entered<'_>| match &whole {
            Some((operation, bound)) => {
                std::ptr::eq(*operation, it.operation) && it.bound.starts_with(bound)
            }
            None => name::same(&it.operation.name, text),
        };
        let Some(call) = self.calls.iter().rfind(is_it) else {
            let is_operation = whole.is_some()
                || name::is_among(text, self.data.objects.operations.iter().map(|it| &it.name));
            return if is_operation {
                error(format!(
                    "`{text}` has not been entered, so it has no old values"
                ))
            } else {
                Ok(Vec::new())
            };
        };
        let environment = Environment {
            bound: &call.bound,
            old_world: Some(&call.before),
            ..self.environment()
        };
        self.judge(&named(call.operation.post.clone(), name)?, &environment)
    }
}
