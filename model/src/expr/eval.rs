//! Works out a checked expression.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use super::fault::Fault;
use super::functions::{apply, calculate, compare, like, math, on_floats};
use super::term::{Function, Iteration, Logic, Node, Term};
use super::value::{ObjectId, Valuation, Value};
use super::world::World;
use crate::StateId;

/// The most items that one evaluation may list or visit.
const MOST_WORK: usize = 100_000;
/// And where there are objects, whose number no domain limits.
const MOST_WORK_ON_OBJECTS: usize = 100_000_000;
/// How deep queries may call one another.
const DEEPEST_CALL: usize = 100_000;
/// How many of those calls are on the stack at once. A deeper one is worked out first, and then remembered.
const STACKED_CALLS: usize = 4;

/// What an expression is worked out on.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// The variables.
    pub values: &'a Valuation,
    /// The variables as `@pre` reads them.
    pub old: &'a Valuation,
    /// The event's arguments.
    pub arguments: &'a [(Arc<str>, Value)],
    /// Whether a state is active, if that is known.
    pub is_active: &'a dyn Fn(StateId) -> Option<bool>,
    /// Whether a state is the one that was interrupted, if that is known.
    pub was_interrupted: &'a dyn Fn(StateId) -> Option<bool>,
    /// The objects, if they are known.
    pub world: Option<&'a World<'a>>,
    /// The objects as `@pre` reads them.
    pub old_world: Option<&'a World<'a>>,
    /// The values of the names that the scope has bound.
    pub bound: &'a [Value],
}

/// How a predicate came out.
pub struct Judged {
    /// Whether it holds.
    pub result: Result<bool, Fault>,
    /// Whether it went through collections, and all were empty.
    pub is_vacuous: bool,
    /// The objects for which a `forAll` in it did not hold.
    pub witnesses: Vec<ObjectId>,
}

impl<'a> Environment<'a> {
    /// These values, with no past, no arguments, no known state and no objects.
    pub fn new(values: &'a Valuation) -> Self {
        Self {
            values,
            old: values,
            arguments: &[],
            is_active: &|_| None,
            was_interrupted: &|_| None,
            world: None,
            old_world: None,
            bound: &[],
        }
    }

    fn evaluator(&self) -> Evaluator<'a> {
        Evaluator {
            environment: *self,
            items: self.bound.to_vec(),
            work: 0,
            iterations: 0,
            visits: 0,
            witnesses: Vec::new(),
            calls: Calls::default(),
        }
    }

    pub(super) fn value(&self, node: &Node) -> Result<Value, Fault> {
        self.evaluator().value(node)
    }

    /// A solver asks for this very often, so plain arithmetic on floats makes no [`Value`].
    pub(super) fn number(&self, node: &Node) -> f64 {
        match (&node.term, &node.operands[..]) {
            (Term::Constant(Value::Real(number)), _) => number.0,
            (Term::Variable(id, _), _) if let Value::Real(number) = self.values[*id] => number.0,
            (Term::Arithmetic(arithmetic), [left, right]) => {
                on_floats(*arithmetic, self.number(left), self.number(right))
            }
            _ => self
                .value(node)
                .ok()
                .and_then(|it| it.number())
                .unwrap_or(f64::NAN),
        }
    }

    pub(super) fn truth(&self, node: &Node) -> Result<bool, Fault> {
        self.evaluator().truth(node)
    }

    pub(super) fn judge(&self, node: &Node) -> Judged {
        let mut evaluator = self.evaluator();
        Judged {
            result: evaluator.truth(node),
            is_vacuous: evaluator.iterations > 0 && evaluator.visits == 0,
            witnesses: evaluator.witnesses,
        }
    }
}

/// A query's position, whether it reads the old objects, and its object with its arguments.
type Call = (usize, bool, Vec<Value>);

#[derive(Default)]
struct Calls {
    results: HashMap<Call, Result<Value, Fault>>,
    /// How many are on the stack.
    depth: usize,
    /// The one that was too deep to be made there. Until it is, every result is void.
    postponed: Option<Call>,
    is_old: bool,
}

struct Evaluator<'a> {
    environment: Environment<'a>,
    items: Vec<Value>,
    work: usize,
    iterations: usize,
    visits: usize,
    witnesses: Vec<ObjectId>,
    calls: Calls,
}

impl<'a> Evaluator<'a> {
    fn defined(&mut self, node: &Node) -> Result<Value, Fault> {
        match self.term(node)? {
            Value::Undefined => Err(Fault::Undefined),
            value => Ok(value),
        }
    }

    fn truth(&mut self, node: &Node) -> Result<bool, Fault> {
        Ok(self.defined(node)? == Value::Bool(true))
    }

    /// What needs an operand that is undefined is undefined.
    fn value(&mut self, node: &Node) -> Result<Value, Fault> {
        match self.term(node) {
            Err(Fault::Undefined) => Ok(Value::Undefined),
            result => result,
        }
    }

    fn values(&mut self, nodes: &[Node]) -> Result<Vec<Value>, Fault> {
        nodes.iter().map(|it| self.value(it)).collect()
    }

    fn object(&mut self, node: &Node) -> Result<ObjectId, Fault> {
        match self.defined(node)? {
            Value::Object(object) => Ok(object),
            _ => Err(Fault::Undefined),
        }
    }

    fn spend(&mut self, work: usize) -> Result<(), Fault> {
        self.work = self.work.saturating_add(work);
        let most = self
            .environment
            .world
            .map_or(MOST_WORK, |_| MOST_WORK_ON_OBJECTS);
        if self.work > most {
            Err(Fault::TooMuchWork)
        } else {
            Ok(())
        }
    }

    fn with<T>(&mut self, item: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        self.items.push(item);
        let result = work(self);
        self.items.pop();
        result
    }

    fn term(&mut self, node: &Node) -> Result<Value, Fault> {
        let known = |value: Option<&Value>, name: &Arc<str>| {
            let value = value.filter(|value| **value != Value::Unknown);
            value.cloned().ok_or_else(|| Fault::Unknown(name.clone()))
        };
        let state = |answer: Option<bool>| answer.map(Value::Bool).ok_or(Fault::UnknownState);
        let (environment, operands) = (&self.environment, &node.operands);
        match &node.term {
            Term::Constant(value) => Ok(value.clone()),
            Term::Prose => Err(Fault::Prose),
            Term::Variable(id, name) if self.calls.is_old => {
                known(environment.old.0.get(id.0), name)
            }
            Term::Variable(id, name) => known(environment.values.0.get(id.0), name),
            Term::Parameter(name) => {
                let argument = environment.arguments.iter().find(|it| it.0 == *name);
                known(argument.map(|it| &it.1), name)
            }
            Term::Item(depth) => Ok(self.items[*depth].clone()),
            Term::InState(id) => state((environment.is_active)(*id)),
            Term::Interrupted(id) => state((environment.was_interrupted)(*id)),
            Term::Old => {
                let was_old = std::mem::replace(&mut self.calls.is_old, true);
                let value = self.value(&operands[0]);
                self.calls.is_old = was_old;
                value
            }
            Term::Not => Ok(Value::Bool(!self.truth(&operands[0])?)),
            Term::Logic(logic) => self
                .logic(*logic, &operands[0], &operands[1])
                .map(Value::Bool),
            Term::Same(wanted) => Ok(Value::Bool(
                (self.value(&operands[0])? == self.value(&operands[1])?) == *wanted,
            )),
            Term::Compare(comparator) | Term::CompareReals(comparator) => compare(
                *comparator,
                &self.value(&operands[0])?,
                &self.value(&operands[1])?,
            )
            .map(Value::Bool),
            Term::Arithmetic(arithmetic) => calculate(
                *arithmetic,
                &self.defined(&operands[0])?,
                &self.defined(&operands[1])?,
            ),
            Term::Math(function) => math(*function, &self.defined(&operands[0])?),
            Term::If => {
                let taken = if self.truth(&operands[0])? { 1 } else { 2 };
                self.value(&operands[taken])
            }
            Term::Let => {
                let value = self.value(&operands[0])?;
                self.with(value, |it| it.value(&operands[1]))
            }
            Term::Apply(function) => self.apply(*function, operands),
            Term::Iterate(iteration) => self.iterate(*iteration, &operands[0], &operands[1]),
            Term::Record(_) | Term::Field(_) | Term::WithField(_) => self.on_record(node),
            _ => self.on_objects(node),
        }
    }

    fn apply(&mut self, function: Function, operands: &[Node]) -> Result<Value, Fault> {
        let operands = self.values(operands)?;
        self.spend(match (function, &operands[..]) {
            (Function::Range, [Value::Int(low), Value::Int(high)]) => {
                usize::try_from(high.saturating_sub(*low).max(0)).unwrap_or(usize::MAX)
            }
            _ => operands.iter().fold(1_usize, |work, it| {
                work.saturating_mul(it.items().len().max(1))
            }),
        })?;
        apply(function, operands)
    }

    fn on_record(&mut self, node: &Node) -> Result<Value, Fault> {
        let mut operands = self.values(&node.operands)?.into_iter();
        if let Term::Record(names) = &node.term {
            return Ok(Value::Record(names.iter().cloned().zip(operands).collect()));
        }
        let (Some(Value::Record(mut fields)), Term::Field(name) | Term::WithField(name)) =
            (operands.next(), &node.term)
        else {
            return Err(Fault::Undefined);
        };
        let (_, field) = fields
            .iter_mut()
            .find(|it| it.0 == *name)
            .ok_or(Fault::Undefined)?;
        let Some(new) = operands.next() else {
            return Ok(field.clone());
        };
        *field = new;
        Ok(Value::Record(fields))
    }

    fn world(&self, is_old: bool) -> Result<&'a World<'a>, Fault> {
        let Environment {
            world, old_world, ..
        } = self.environment;
        let world = if is_old || self.calls.is_old {
            old_world
        } else {
            world
        };
        world.ok_or_else(|| Fault::Unknown("objects".into()))
    }

    fn on_objects(&mut self, node: &Node) -> Result<Value, Fault> {
        let world = self.world(matches!(node.term, Term::Navigate { is_old: true, .. }))?;
        if let Term::Instances(class) = node.term {
            let objects = Vec::from_iter(world.instances(class)?.cloned().map(Value::Object));
            return self.spend(objects.len()).map(|()| Value::set(objects));
        }
        let object = self.object(&node.operands[0])?;
        match node.term {
            Term::Navigate { feature, .. } => world.navigate(&object, feature),
            Term::IsOf {
                class,
                is_exact: true,
            } => Ok(Value::Bool(object.class == class)),
            Term::IsOf { class, .. } => Ok(Value::Bool(world.classes.is_a(object.class, class))),
            Term::Cast(class) if world.classes.is_a(object.class, class) => {
                Ok(Value::Object(object))
            }
            Term::Query(declared) => {
                let own = world
                    .classes
                    .query(object.class, &world.classes.queries[declared].name);
                let mut bound = self.values(&node.operands[1..])?;
                bound.insert(0, Value::Object(object));
                self.call((own.unwrap_or(declared), self.calls.is_old, bound))
            }
            _ => Ok(Value::Undefined),
        }
    }

    fn call(&mut self, call: Call) -> Result<Value, Fault> {
        let endless = Fault::Recursion(self.world(false)?.classes.queries[call.0].name.clone());
        match self.calls.depth {
            _ if let Some(known) = self.calls.results.get(&call) => return known.clone(),
            STACKED_CALLS => {
                self.calls.postponed.get_or_insert(call);
                return Err(endless);
            }
            1.. => return self.body(&call),
            0 => {}
        }
        let mut pending = IndexSet::from([call]);
        loop {
            let last = pending
                .last()
                .expect("the first call ends the loop")
                .clone();
            let result = self.body(&last);
            let Some(deeper) = self.calls.postponed.take() else {
                pending.pop();
                if pending.is_empty() {
                    return result;
                }
                continue;
            };
            if !pending.insert(deeper) || pending.len() * STACKED_CALLS > DEEPEST_CALL {
                return Err(endless);
            }
        }
    }

    fn body(&mut self, call: &Call) -> Result<Value, Fault> {
        let (query, is_old, bound) = call;
        let body = self.world(false)?.classes.queries[*query].body.as_ref();
        let items = std::mem::replace(&mut self.items, bound.clone());
        let was_old = std::mem::replace(&mut self.calls.is_old, *is_old);
        self.calls.depth += 1;
        let result = self
            .spend(1)
            .and_then(|()| body.map_or(Ok(Value::Undefined), |it| self.value(it)));
        self.calls.depth -= 1;
        (self.items, self.calls.is_old) = (items, was_old);
        if self.calls.postponed.is_none() {
            self.calls.results.insert(call.clone(), result.clone());
        }
        result
    }

    fn logic(&mut self, logic: Logic, left: &Node, right: &Node) -> Result<bool, Fault> {
        match self.truth(left) {
            Ok(left) => match logic.short_circuit(left) {
                Some(outcome) => Ok(outcome),
                None => Ok(logic.apply(left, self.truth(right)?)),
            },
            Err(fault) if fault.is_undefined() && fault != Fault::Undefined => Err(fault),
            // A left side that is unknown or undefined does not matter if the right side settles it.
            Err(fault) => match self.truth(right) {
                Ok(right) if logic.apply(true, right) == logic.apply(false, right) => {
                    Ok(logic.apply(true, right))
                }
                Err(unknown) if fault == Fault::Undefined => Err(unknown),
                _ => Err(fault),
            },
        }
    }

    fn iterate(
        &mut self,
        iteration: Iteration,
        collection: &Node,
        body: &Node,
    ) -> Result<Value, Fault> {
        let collection = self.defined(collection)?;
        self.iterations += 1;
        if iteration == Iteration::Closure {
            return self.closure(collection.items(), body);
        }
        let (mut kept, mut is_undefined) = (Vec::new(), false);
        for item in collection.items() {
            match (iteration, self.visit(item, body)?) {
                (Iteration::Map | Iteration::Unique, result) => kept.push(result),
                (Iteration::All, result @ (Value::Bool(false) | Value::Undefined)) => {
                    if let Value::Object(object) = item {
                        self.witnesses.push(object.clone());
                    }
                    if result != Value::Undefined {
                        return Ok(result);
                    }
                    is_undefined = true;
                }
                (_, Value::Undefined) => is_undefined = true,
                (Iteration::Any, settled @ Value::Bool(true)) => return Ok(settled),
                (Iteration::Find, Value::Bool(true)) => return Ok(item.clone()),
                (Iteration::Select | Iteration::One, Value::Bool(true)) => kept.push(item.clone()),
                _ => {}
            }
        }
        Ok(match iteration {
            _ if is_undefined => Value::Undefined,
            Iteration::All | Iteration::Any => Value::Bool(iteration == Iteration::All),
            Iteration::Select => like(&collection, kept),
            Iteration::Map => Value::Sequence(kept),
            Iteration::One => Value::Bool(kept.len() == 1),
            Iteration::Unique => Value::Bool(kept.len() == Value::set(kept).items().len()),
            Iteration::Find | Iteration::Closure => Value::Undefined,
        })
    }

    fn visit(&mut self, item: &Value, body: &Node) -> Result<Value, Fault> {
        self.spend(1)?;
        self.visits += 1;
        self.with(item.clone(), |it| it.value(body))
    }

    /// The items, and all that the body leads to from them, however often. It gives a collection.
    fn closure(&mut self, items: &[Value], body: &Node) -> Result<Value, Fault> {
        let mut reached: IndexSet<Value> = items.iter().cloned().collect();
        let mut next = 0;
        while let Some(item) = reached.get_index(next) {
            let further = self.visit(&item.clone(), body)?;
            reached.extend(further.items().iter().cloned());
            next += 1;
        }
        Ok(Value::set(reached.into_iter().collect()))
    }
}
