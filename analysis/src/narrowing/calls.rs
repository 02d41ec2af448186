//! Finds what a call means, and walks the function with its arguments.

use std::collections::BTreeMap;
use std::rc::Rc;

use syn::{Expr, ReceiverKind, Type};

use super::edge::Edge;
use super::live::Live;
use super::value::{Access, Case, Spot, Term, Value};
use super::walk::{Frame, Joined, Walk};
use super::workspace::{Id, Types};
use crate::deed::Deed;
use crate::function::{Function, parameters};
use crate::syntax;

/// Past these limits a call is not followed.
const MOST_CALLS: usize = 20_000;
const DEEPEST_CALL: usize = 32;
const DEEPEST_RECURSION: usize = 4;

/// How a function takes a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Moved,
    Shared,
    Mutable,
}

impl Passing {
    fn of(written: &Type) -> Self {
        match written {
            Type::Reference(it) if it.mutability.is_some() => Self::Mutable,
            Type::Reference(_) => Self::Shared,
            _ if crate::types::type_name(written).is_some_and(|name| name == "Pin") => {
                Self::Mutable
            }
            _ => Self::Moved,
        }
    }

    fn all(function: Function) -> Vec<Self> {
        let receiver = function.signature.receiver().map(|it| match &it.kind {
            ReceiverKind::Reference(_, _, Some(_)) => Self::Mutable,
            ReceiverKind::Reference(..) => Self::Shared,
            ReceiverKind::Typed(_, written) => Self::of(written),
            _ => Self::Moved,
        });
        let others = parameters(function.signature).map(|it| Self::of(&it.ty));
        receiver.into_iter().chain(others).collect()
    }
}

pub(super) fn entry_of(id: Id, function: Function) -> Edge {
    Edge {
        file: id.file,
        position: function.start().start().into(),
        deed: Deed::Runs,
    }
}

impl<'a> Walk<'_, 'a> {
    fn arguments<'e>(&mut self, written: impl IntoIterator<Item = &'e Expr>) -> Vec<Value> {
        written.into_iter().map(|it| self.expression(it)).collect()
    }

    pub fn call(&mut self, it: &syn::ExprCall, whole: &Expr) -> Value {
        let (callee, name) = match &*it.func {
            Expr::Path(path) => (
                self.path(&path.path, path.qself.is_some(), true),
                syntax::last_name(&path.path),
            ),
            other => (self.value(other), String::new()),
        };
        let arguments = self.arguments(&it.args);
        if callee != Value::UNKNOWN {
            return self.invoke(&callee, &arguments);
        }
        self.standard_function(whole, &name, &arguments)
    }

    /// Calls a closure, a function, or a variant that takes fields.
    pub fn invoke(&mut self, callee: &Value, arguments: &[Value]) -> Value {
        self.for_each_case(self.cases(callee), |walk, callee| match callee {
            Term::Closure(at) => walk.call_closure(*at, arguments),
            Term::Function(all) => walk.call_any(all, arguments),
            Term::Named(made) => {
                let settled = |value: &Value| value.clone().map(|term| walk.settled(term));
                let fields = arguments.iter().enumerate();
                let fields = fields.map(|(at, value)| (at.to_string(), settled(value)));
                walk.construct(&made.name, made.of, fields.collect())
            }
            _ => walk.foreign_call("", arguments),
        })
    }

    pub fn method_call(&mut self, it: &syn::ExprMethodCall, whole: &Expr) -> Value {
        let name = syntax::plain(&it.method);
        let receiver = self.expression(&it.receiver);
        let others = self.arguments(&it.args);
        let mut by_methods: BTreeMap<Rc<[Id]>, Vec<Case>> = BTreeMap::new();
        for case in self.cases(&receiver) {
            let methods = self.methods(&case.term, &name, &others);
            by_methods.entry(methods).or_default().push(case);
        }
        let mut may_change = false;
        let mut joined = Joined::default();
        for (methods, cases) in by_methods {
            self.live = cases.iter().flat_map(|case| case.live.iter()).collect();
            let arguments = [&[Value::of(cases)], &others[..]].concat();
            let value = match methods.first().and_then(|&id| self.workspace.function(id)) {
                Some(method) => {
                    may_change |= Passing::all(method)[0] == Passing::Mutable;
                    self.call_any(&methods, &arguments)
                }
                None => {
                    may_change |= !super::standard::only_reads(&name);
                    self.standard_method(whole, &name, &arguments)
                }
            };
            self.leave(&value, &mut joined);
        }
        let value = self.join(joined);
        let value = self.computed_state(&receiver, &name).unwrap_or(value);
        if let Some(local) = self.root_variable(&it.receiver)
            && may_change
            && self.frame.locals[local].is_mutable
        {
            self.forget(local);
        }
        value
    }

    /// The workspace's methods that a call may mean, as far as they can matter to the state.
    pub fn methods(&mut self, receiver: &Term, name: &str, others: &[Value]) -> Rc<[Id]> {
        let types = match receiver {
            Term::Held(held) if super::standard::is_of_wrapper(held, name, others.len()) => {
                return Rc::default();
            }
            Term::Held(held) => held.types.clone(),
            Term::Apart(types) => types.clone(),
            Term::Named(named) => named.of.map(Types::of).unwrap_or_default(),
            _ => Types::default(),
        };
        let is_handed = receiver.holds() || others.iter().any(Value::holds);
        let key = (types, name.to_owned(), others.len(), is_handed);
        if let Some(known) = self.cache.methods.get(&key) {
            return known.clone();
        }
        let (workspace, machine) = (self.workspace, self.machine);
        let in_file = |file: usize| is_handed || machine.is_relevant[file];
        let is_guess = key.0.own().next().is_none();
        let mut found = if is_guess {
            workspace.named(name, |file| machine.is_relevant[file])
        } else {
            workspace.members(&key.0, name, in_file)
        };
        found.retain(|&id| {
            let Some(method) = workspace.function(id) else {
                return false;
            };
            let signature = workspace.signature(id, method);
            let is_own = |types: &Types| {
                machine.mentions_state(types)
                    || types.own().any(|it| machine.outer_types.contains(&it))
            };
            // Without the receiver's type, the name may be that of any other type's method.
            let is_likely = || {
                machine.steps.contains_key(&id)
                    || signature.parameters[1..]
                        .iter()
                        .chain([&signature.result])
                        .any(is_own)
            };
            method.signature.receiver().is_some()
                && signature.parameters.len() == others.len() + 1
                && (!is_guess || (is_likely() && !super::standard::is_known(name)))
        });
        let found: Rc<[Id]> = found.into();
        self.cache.methods.insert(key, found.clone());
        found
    }

    /// Calls one of some functions. Where the states are types, the state chooses.
    pub fn call_any(&mut self, all: &[Id], arguments: &[Value]) -> Value {
        let before = self.live.clone();
        let shape = arguments.first().and_then(|receiver| match receiver {
            Value::Always(Term::Held(held)) => match held.spot {
                Spot::State(shape) => Some((held.clone(), shape)),
                _ => None,
            },
            _ => None,
        });
        let mut unserved = before.clone();
        let mut joined = Joined::default();
        for &id in all {
            self.live = before.clone();
            let is_method = self
                .workspace
                .function(id)
                .and_then(|it| it.signature.receiver());
            if let (Some((held, shape)), Some(_)) = (&shape, is_method)
                && let Some(own) = self.machine.limit(id, *shape, self.route.is_typestate, all)
            {
                let is_own = |at| self.state_of(held, at).is_none_or(|it| own.contains(it));
                self.live = before.filter(|at| if is_own(at) { super::EVERY_LAYER } else { 0 });
            }
            unserved = unserved.without(&self.live);
            let value = self.call_function(id, arguments);
            self.leave(&value, &mut joined);
        }
        // A macro may have written the method of the other states.
        self.live = unserved;
        self.leave(&Value::UNKNOWN, &mut joined);
        self.join(joined)
    }

    fn call_function(&mut self, id: Id, arguments: &[Value]) -> Value {
        let Some(function) = self
            .workspace
            .function(id)
            .filter(|_| !self.live.is_empty())
        else {
            return Value::UNKNOWN;
        };
        let signature = self.workspace.signature(id, function);
        let is_handed = arguments.iter().any(Value::holds);
        let is_step = self.machine.steps.contains_key(&id);
        let has_self = function.signature.receiver().is_some();
        if is_step && has_self && !arguments.first().is_some_and(Value::holds) {
            self.called_on_peers.push(id);
            self.is_unsure = true;
            return self.foreign_call("", arguments);
        }
        let takes_state = |types: &Types| self.machine.mentions_state(types);
        let is_own = is_step || is_handed || signature.parameters.iter().any(takes_state);
        let result = Value::Always(Term::Apart(signature.result.clone()));
        let makes_instance = signature
            .result
            .own()
            .any(|it| self.machine.outer_types.contains(&it));
        if !is_own && !takes_state(&signature.result) && !makes_instance {
            self.foreign_call(&function.name(), arguments);
            return result;
        }
        let mut passed = Vec::new();
        for (at, (passing, types)) in Passing::all(function)
            .into_iter()
            .zip(&signature.parameters)
            .enumerate()
        {
            let given = arguments
                .get(at)
                .map_or(Value::UNKNOWN, |it| self.current(it));
            passed.push(given.map(|term| self.pass(term, passing, types)));
        }
        if self.sum_up(id, function, is_own, &passed) {
            return result;
        }
        let call = (id, self.live.clone(), passed);
        if let Some((value, live)) = self.results.get(&call) {
            self.live = live.clone();
            return value.clone();
        }
        let open = (id, self.history.states(&self.live), call.2.clone());
        let recursions = self.stack.iter().filter(|it| it.0 == id).count();
        self.calls += 1;
        if self.calls > MOST_CALLS
            || self.stack.len() > DEEPEST_CALL
            || recursions >= DEEPEST_RECURSION
            || self.stack.contains(&open)
        {
            self.is_unsure = true;
            if self.cache.writers.contains(&id) {
                self.write_anything();
            }
            return result;
        }
        let (started, work) = (self.history.now(), self.work);
        let value = self.enter(id, function, is_own, &call.2);
        self.weigh(id, self.work - work);
        let value = value.map(|term| match term {
            Term::Unknown => Term::Apart(signature.result.clone()),
            known => known,
        });
        if self.history.now() == started {
            self.results
                .insert(call, (value.clone(), self.live.clone()));
        } else if !self.cache.writers.contains(&id) {
            self.cache.writers.push(id);
        }
        value
    }

    /// An argument as the function sees it.
    fn pass(&self, term: Term, passing: Passing, types: &Types) -> Term {
        match (&term, passing) {
            (Term::Unknown, _) => Term::Apart(types.clone()),
            (Term::Apart(_), _) if types.own().next().is_some() => Term::Apart(types.clone()),
            (Term::Held(held), _) if matches!(held.access, Access::Copy(_)) => term,
            (Term::Held(held), Passing::Shared) => held.with(Access::Shared),
            (Term::Held(held), Passing::Mutable) => held.with(Access::Mutable),
            _ => self.settled(term),
        }
    }

    /// Walks a function's body.
    pub fn enter(
        &mut self,
        id: Id,
        function: Function<'a>,
        is_own: bool,
        arguments: &[Value],
    ) -> Value {
        let entry = entry_of(id, function);
        self.stack
            .push((id, self.history.states(&self.live), arguments.to_vec()));
        let outer = std::mem::replace(&mut self.frame, Frame::new(id, is_own));
        self.cross(function.start().start(), Deed::Runs);
        let mut arguments = arguments.iter().zip(Passing::all(function));
        if let Some(receiver) = function.signature.receiver()
            && let Some((value, passing)) = arguments.next()
        {
            let is_mutable = receiver.mutability.is_some() || passing == Passing::Mutable;
            self.declare("self".to_owned(), value.clone(), is_mutable);
        }
        for (parameter, (value, passing)) in parameters(function.signature).zip(arguments) {
            let first = self.frame.locals.len();
            self.bind(&parameter.pat, value);
            for local in &mut self.frame.locals[first..] {
                local.is_mutable |= passing == Passing::Mutable;
            }
        }
        self.frame.first_variable = self.frame.locals.len();
        let value = self.block(function.body);
        self.exit(&value);
        let exits = std::mem::take(&mut self.frame.exits);
        let mut value = self.join(exits);
        if self.stack.len() == 1 {
            self.run_returned(id, function, &value);
        }
        if self.machine.steps.contains_key(&id) && !self.is_called_by_borrower() {
            value = self.write_returned(id, function, value);
        }
        self.frame = outer;
        self.stack.pop();
        if is_own {
            self.survey.functions.insert(entry);
            if self.is_unsure {
                self.survey.unsure.insert(entry);
            }
        }
        value
    }

    /// Whether a step that has `&mut self` has called this function. A state that is returned to it is not yet stored.
    fn is_called_by_borrower(&self) -> bool {
        let [(first, ..), _, ..] = &self.stack[..] else {
            return false;
        };
        let step = self
            .workspace
            .function(*first)
            .filter(|_| self.machine.steps.contains_key(first));
        !self.route.is_typestate
            && step.is_some_and(|it| Passing::all(it).first() == Some(&Passing::Mutable))
    }

    /// A call of code that is not followed. It may run what it is given, and write through a `&mut`.
    pub fn foreign_call(&mut self, name: &str, arguments: &[Value]) -> Value {
        let mut value = Value::UNKNOWN;
        for argument in arguments {
            let argument = &argument.clone().map(|term| match &term {
                Term::Named(it) if &*it.name == "AssertUnwindSafe" => it.field("0"),
                _ => term,
            });
            if argument
                .terms()
                .any(|it| matches!(it, Term::Closure(_) | Term::Function(_)))
            {
                let lent = arguments.first().filter(|first| first.holds());
                value = self.run_callback(name, argument, lent);
            }
        }
        if crate::write::ends_its_argument(name) {
            if name == "drop" {
                arguments.iter().for_each(|it| self.drop_value(it));
            }
            return value;
        }
        for term in arguments.iter().flat_map(Value::terms) {
            if matches!(term, Term::Held(held) if held.access == Access::Mutable) {
                self.maybe(|walk| walk.write(term, &Value::UNKNOWN));
            }
        }
        value
    }

    /// Walks a function that something other than a step calls, in some states.
    pub fn start(&mut self, id: Id, function: Function<'a>, states: Live) {
        let signature = self.workspace.signature(id, function);
        let is_step = self.machine.steps.contains_key(&id);
        let receiver = function
            .signature
            .receiver()
            .map(|_| Some("self".to_owned()));
        let others = parameters(function.signature).map(|it| syntax::bound_names(&it.pat).pop());
        let names: Vec<Option<String>> = receiver.into_iter().chain(others).collect();
        let mut has_state = self.route.holders.is_empty() || !is_step;
        self.live = states;
        let mut arguments = Vec::new();
        let guest = self.machine.guests.get(&id);
        for (at, passing) in Passing::all(function).into_iter().enumerate() {
            let types = &signature.parameters[at];
            let term = match (guest, &names[at]) {
                (Some(guest), _) if guest.parameter == at => {
                    let spot = self.route.spot(guest.path.clone());
                    spot.map(|it| self.held(it, guest.types.clone(), Access::Place))
                }
                (_, Some(name)) if is_step => self.variable(name, types.clone()),
                _ => None,
            };
            has_state |= term.is_some();
            arguments.push(Value::Always(match (term, passing) {
                // The step's own copy is the state, so it shows the writes of the methods that it is moved to.
                (Some(term), Passing::Moved) => term,
                (term, _) => self.pass(term.unwrap_or_default(), passing, types),
            }));
        }
        let is_static = |path: &[String]| path[0].starts_with(char::is_uppercase);
        if !has_state && !self.route.holders.iter().any(|(path, _)| is_static(path)) {
            self.live = Live::of([self.machine.nowhere()]);
        }
        self.enter(id, function, true, &arguments);
    }
}
