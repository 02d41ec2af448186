//! Works out which states a write can leave.

use std::collections::BTreeMap;

use proc_macro2::LineColumn;
use syn::{BinOp, Expr};

use super::edge::Written;
use super::live::{BASE_LAYER, Layers, Live, Moment};
use super::matching::{is_failure, is_success};
use super::shape::ShapeId;
use super::value::{Access, CONVERTED, Case, Named, Spot, Term, Value};
use super::walk::Walk;
use super::workspace::{Id, TypeName, Types};
use crate::function::Function;
use crate::syntax;

/// The states that a value can be, in order. None if the source does not tell.
type Targets = Option<Vec<usize>>;

fn intersection(one: Targets, other: Targets) -> Targets {
    match (one, other) {
        (Some(mut one), Some(other)) => {
            one.retain(|state| other.binary_search(state).is_ok());
            Some(one)
        }
        (one, other) => one.or(other),
    }
}

impl<'a> Walk<'_, 'a> {
    pub fn assignment(&mut self, it: &syn::ExprAssign) -> Value {
        let value = self.value(&it.right);
        self.assign_to(&it.left, &value);
        Value::UNKNOWN
    }

    fn assign_to(&mut self, left: &Expr, value: &Value) {
        let parts: Vec<&Expr> = match left {
            Expr::Tuple(parts) => {
                for (at, part) in parts.elems.iter().enumerate() {
                    let own = value.clone().map(|term| match term {
                        Term::Named(tuple) => tuple.field(&at.to_string()),
                        _ => Term::Unknown,
                    });
                    self.assign_to(part, &own);
                }
                return;
            }
            Expr::Struct(it) => it.fields.iter().map(|it| &it.expr).collect(),
            Expr::Array(it) => it.elems.iter().collect(),
            Expr::Call(it) => it.args.iter().collect(),
            // The instance's own `IndexMut` may give any part of it.
            Expr::Index(it) if self.is_instance(&it.expr) => {
                self.value(&it.index);
                return self.maybe(Self::write_anything);
            }
            _ => {
                let place = self.expression(left);
                return self.store(left, &place, value);
            }
        };
        for part in parts {
            self.assign_to(part, &Value::UNKNOWN);
        }
    }

    /// Whether an expression is a variable that has the state within it.
    fn is_instance(&self, expr: &Expr) -> bool {
        let is_around =
            |term: &Term| matches!(term, Term::Held(it) if matches!(it.spot, Spot::Around(_)));
        let local = self
            .root_variable(expr)
            .filter(|_| matches!(expr, Expr::Path(_)));
        local.is_some_and(|it| self.read(it).terms().any(is_around))
    }

    /// Leaves a value in the place that `left` has been found to name.
    fn store(&mut self, left: &Expr, place: &Value, value: &Value) {
        let is_place = |term: &Term| matches!(term, Term::Held(it) if it.access == Access::Place);
        match self.root_variable(left) {
            _ if place.terms().any(is_place) => self.write_cases(place, value),
            Some(local) if matches!(left, Expr::Path(_)) => self.assign(local, value),
            local => {
                if let Some(local) = local {
                    self.forget(local);
                }
                self.note_hidden_write(place, left);
            }
        }
    }

    pub fn compound_assignment(&mut self, it: &syn::ExprBinary) -> Value {
        let operand = self.value(&it.right);
        let place = self.expression(&it.left);
        let operator = match it.op {
            _ if !place.holds() => None,
            BinOp::AddAssign(_) => Some(BinOp::Add(Default::default())),
            BinOp::SubAssign(_) => Some(BinOp::Sub(Default::default())),
            BinOp::BitOrAssign(_) => Some(BinOp::BitOr(Default::default())),
            BinOp::BitAndAssign(_) => Some(BinOp::BitAnd(Default::default())),
            BinOp::BitXorAssign(_) => Some(BinOp::BitXor(Default::default())),
            _ => None,
        };
        let value = operator.map_or(Value::UNKNOWN, |it| self.combine(it, &place, &operand));
        self.store(&it.left, &place, &value);
        Value::UNKNOWN
    }

    pub fn is_write_line(&self, at: LineColumn) -> bool {
        let line = (self.frame.function.file, at.line as u32);
        self.machine.domain.write_lines.contains(&line)
    }

    /// The build may know that a place is the state where the source does not show it.
    pub fn note_hidden_write(&mut self, place: &Value, written: &Expr) {
        let may_be_state = |term: &Term| match term {
            Term::Unknown => true,
            Term::Apart(types) => self.route.is_computed || self.machine.mentions_state(types),
            _ => false,
        };
        if place.terms().any(may_be_state) && self.is_write_line(syntax::first(written).start()) {
            self.write_anything();
        }
    }

    /// After this, any state can be live.
    pub fn write_anything(&mut self) {
        self.is_unsure = true;
        self.write_shape(ShapeId::ROOT, &Value::UNKNOWN);
    }

    pub fn write_cases(&mut self, place: &Value, value: &Value) {
        self.for_each_case(self.cases(place), |walk, place| {
            walk.write(place, value);
            Value::UNKNOWN
        });
    }

    /// Leaves a value in a place, which may be the state, hold it, or be nothing to it.
    pub fn write(&mut self, place: &Term, value: &Value) {
        let Term::Held(held) = place else {
            return;
        };
        match (&held.spot, held.access) {
            (_, Access::Copy(_)) | (Spot::Payload(_), _) => {}
            (Spot::State(shape), _) => self.write_shape(*shape, value),
            (Spot::Around(path), _) => {
                for (holder, shape) in &self.route.holders {
                    let Some(fields) = holder.strip_prefix(path.as_slice()) else {
                        continue;
                    };
                    let inner = value.clone().map(|mut term| {
                        for field in fields {
                            term = match term {
                                Term::Named(it) => it.field(field),
                                _ => Term::Unknown,
                            };
                        }
                        term
                    });
                    self.write_shape(*shape, &inner);
                }
            }
        }
    }

    fn write_shape(&mut self, shape: ShapeId, value: &Value) {
        let (machine, nowhere) = (self.machine, self.machine.nowhere());
        let has_place = |state: &usize| machine.shapes[shape].is_in(*state);
        let mut moves: BTreeMap<(Moment, usize), Layers> = BTreeMap::new();
        let any_target: Vec<usize> = machine.domain.at_rest.ones().filter(has_place).collect();
        // With many states, pairing each with each would take long, and the pairs would not be kept.
        let is_whole = machine.shapes[shape].part.is_none()
            && machine
                .domain
                .transient
                .is_disjoint(&machine.domain.at_rest);
        let forgets = is_whole && self.live.len() * any_target.len() > self.room();
        let mut to_any = 0;
        for case in self.cases(value) {
            for (moment, layers) in case.live.iter() {
                let from = self.history.state(moment);
                let known = self.targets(shape, &case.term, moment);
                if known.is_none() && forgets {
                    to_any |= layers;
                    self.note_write(from, None, layers);
                    continue;
                }
                let mut targets = known.clone().unwrap_or_else(|| any_target.clone());
                targets.retain(|&to| machine.shapes.differ_only_in(shape, from, to));
                if targets.is_empty() {
                    targets.push(nowhere);
                }
                for to in targets {
                    let to = if machine.domain.transient.contains(to) {
                        from
                    } else {
                        to
                    };
                    *moves.entry((moment, to)).or_default() |= layers;
                    if to != from {
                        self.note_write(
                            from,
                            Some(to).filter(|&to| known.is_some() && to != nowhere),
                            layers,
                        );
                    }
                }
            }
        }
        if to_any != 0 || moves.len() > self.room() {
            let states: Live = moves
                .into_iter()
                .map(|((_, to), layers)| (to, layers))
                .chain(any_target.iter().map(|&to| (to, to_any)))
                .collect();
            self.live = self.history.afresh(&states);
            return;
        }
        let mut live = Vec::new();
        for ((moment, to), layers) in moves {
            let stays = self.history.state(moment) == to;
            live.push((
                if stays {
                    moment
                } else {
                    self.history.push(to, Some(moment))
                },
                layers,
            ));
        }
        self.live = live.into_iter().collect();
    }

    fn note_write(&mut self, from: usize, to: Option<usize>, layers: Layers) {
        if layers & BASE_LAYER == 0 && from != self.machine.nowhere() {
            let open = self
                .stack
                .iter()
                .map(|call| self.workspace.get(call.0).name.clone());
            let within = open.collect();
            *self
                .survey
                .writes
                .entry(Written { within, from, to })
                .or_default() |= layers;
        }
    }

    /// The states that have this value in one place, as seen at a moment.
    fn targets(&self, id: ShapeId, term: &Term, moment: Moment) -> Targets {
        let shape = &self.machine.shapes[id];
        match term {
            Term::Number(number) => Some(shape.states(&number.to_string()).to_vec()),
            Term::Named(named) => self.targets_of_named(id, named, moment),
            Term::Held(held) => match held.spot {
                Spot::State(own) => self.targets_like(id, own, self.state_of(held, moment)?),
                Spot::Payload(ref variant) => {
                    shape.has(variant).then(|| shape.states(variant).to_vec())
                }
                Spot::Around(_) => None,
            },
            _ => None,
        }
    }

    fn targets_of_named(&self, id: ShapeId, named: &Named, moment: Moment) -> Targets {
        let shape = &self.machine.shapes[id];
        let name = if is_failure(&named.name) && !shape.has(&named.name) {
            "None"
        } else {
            &*named.name
        };
        if self.machine.domain.placeholders.iter().any(|it| it == name) {
            return Some(vec![self.history.state(moment)]);
        }
        if shape.has(name) {
            let inner = match (shape.inner(name), named.fields.as_slice()) {
                (Some(inner), [(_, field)]) => self.targets(inner, field, moment),
                _ => None,
            };
            return intersection(Some(self.machine.states_of(shape, name, named.of)), inner);
        }
        if name.is_empty() {
            let parts = shape.parts.iter().zip(&named.fields);
            return parts.fold(None, |all, (&part, (_, field))| {
                intersection(all, self.targets(part, field, moment))
            });
        }
        if is_success(name) || name == CONVERTED {
            return self.targets(id, &named.field("0"), moment);
        }
        let Some(&own_enum) = self.machine.enums.get(&id) else {
            // A type or a variant that no run has shown.
            return named.of.map(|_| Vec::new());
        };
        // A payload that is converted becomes the variant that holds it.
        let mut targets = Vec::new();
        for variant in self.workspace.variants(own_enum) {
            let holds =
                |of: &syn::Type| self.workspace.types(of, own_enum).own().next() == named.of;
            if named.of.is_some() && variant.fields.iter().any(|(_, of)| holds(of)) {
                targets.extend(shape.states(&variant.name));
            }
        }
        targets.sort_unstable();
        (!targets.is_empty()).then_some(targets)
    }

    /// The states that have in one place what `state` has in another.
    fn targets_like(&self, id: ShapeId, other: ShapeId, state: usize) -> Targets {
        let (shape, source) = (&self.machine.shapes[id], &self.machine.shapes[other]);
        if id == ShapeId::ROOT && other == id {
            return Some(vec![state]);
        }
        let name = source.name(state)?;
        let inner = shape.inner(name).zip(source.inner(name));
        let inner = inner.and_then(|(own, other)| self.targets_like(own, other, state));
        shape
            .has(name)
            .then(|| intersection(Some(shape.states(name).to_vec()), inner))?
    }

    /// Where the instance is the state, a step that returns one writes it. Gives what the caller gets.
    pub fn write_returned(&mut self, id: Id, function: Function<'a>, value: Value) -> Value {
        let result = self.workspace.signature(id, function).result.clone();
        let is_whole = self.route.spot(vec!["self".to_owned()]) == Some(Spot::State(ShapeId::ROOT));
        let lends = matches!(&function.signature.output, syn::ReturnType::Type(_, of) if matches!(**of, syn::Type::Reference(_)));
        if !is_whole || lends || !self.machine.mentions_state(&result) {
            return value;
        }
        let is_direct = result.wrappers().all(|name| name == "Box");
        let by_type = self.returned_by_type(function, &result);
        self.for_each_case(self.cases(&value), |walk, term| {
            let mut states = Vec::new();
            walk.find_states(term, &mut states);
            let has_failed = matches!(term, Term::Named(it) if is_failure(&it.name));
            if states.is_empty() && !has_failed {
                states = by_type.clone();
                if !is_direct && !matches!(term, Term::Named(_)) {
                    states.push(walk.held(
                        Spot::State(ShapeId::ROOT),
                        Types::default(),
                        Access::Shared,
                    ));
                }
            }
            let cases = states.into_iter().map(|term| Case {
                term,
                live: walk.live.clone(),
            });
            let cases: Vec<_> = cases.collect();
            if !cases.is_empty() {
                walk.write_shape(ShapeId::ROOT, &Value::Cases(cases));
            }
            let own = result
                .own()
                .filter(|id| walk.machine.state_types.contains(id));
            let types = Types(own.map(TypeName::Own).collect());
            let instance = walk.held(Spot::State(ShapeId::ROOT), types, Access::Place);
            Value::Always(match term {
                _ if is_direct => instance,
                Term::Named(it) if is_success(&it.name) && result.wrappers().count() == 1 => {
                    Term::wrapped(&it.name, instance)
                }
                _ => term.clone(),
            })
        })
    }

    /// The states in a value that is returned, however it is wrapped.
    fn find_states(&self, term: &Term, found: &mut Vec<Term>) {
        match term {
            Term::Held(held) if held.spot == Spot::State(ShapeId::ROOT) => found.push(term.clone()),
            Term::Named(it) if self.machine.shapes[ShapeId::ROOT].has(&it.name) => {
                found.push(term.clone())
            }
            Term::Named(it)
                if it.of.is_none()
                    || self.route.is_typestate
                    || !self.machine.enums.values().any(|&id| Some(id) == it.of) =>
            {
                for (_, field) in &it.fields {
                    self.find_states(field, found);
                }
            }
            _ => {}
        }
    }

    /// The states that a return type names, or else an unknown one.
    fn returned_by_type(&self, function: Function, result: &Types) -> Vec<Term> {
        let root = &self.machine.shapes[ShapeId::ROOT];
        let own = result.own().map(|id| &self.workspace.get(id).name);
        let mut states: Vec<Term> = own
            .filter(|name| root.has(name))
            .map(|name| Term::word(name))
            .collect();
        if self.route.is_typestate && syntax::has_word(&function.signature.output, &["Self"]) {
            states.push(self.held(Spot::State(ShapeId::ROOT), Types::default(), Access::Shared));
        }
        if states.is_empty() || !self.route.is_typestate {
            return vec![Term::Unknown];
        }
        states
    }
}
