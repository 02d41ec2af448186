//! Works out what an expression may give.

use std::rc::Rc;

use syn::{BinOp, Expr, Lit, UnOp};

use super::outline::{Kind, member_name};
use super::value::{Access, Case, Held, Spot, Term, Value};
use super::walk::{Frame, Walk};
use super::workspace::{Id, TypeName, Types};
use crate::syntax;
use crate::write::Write;

/// Ends a cycle of constants.
const DEEPEST_CONSTANT: usize = 40;

pub(super) fn literal(lit: &Lit) -> Term {
    match lit {
        Lit::Bool(it) => Term::boolean(it.value),
        Lit::Int(it) => it.base10_parse().map_or(Term::Unknown, Term::Number),
        Lit::Byte(it) => Term::Number(it.value().into()),
        _ => Term::Unknown,
    }
}

/// Whether a name is spelled as a type's or a variant's is, and not as a constant's.
pub(super) fn is_type_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

impl Walk<'_, '_> {
    /// Walks an expression whose value is used.
    pub fn value(&mut self, expr: &Expr) -> Value {
        let value = self.expression(expr);
        value.map(|term| self.settled(term))
    }

    /// Walks an expression, which may name a place.
    pub fn expression(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Path(it) => self.path(&it.path, it.qself.is_some(), false),
            Expr::Lit(it) => Value::Always(literal(&it.lit)),
            Expr::Paren(it) => self.expression(&it.expr),
            Expr::Group(it) => self.expression(&it.expr),
            Expr::Field(it) => {
                let base = self.expression(&it.base);
                self.field_of(&base, &member_name(&it.member))
            }
            Expr::Index(it) => self.index(it),
            Expr::Reference(it) => self.borrow(&it.expr, it.mutability.is_some()),
            Expr::RawAddr(it) => self.borrow(&it.expr, true),
            Expr::Unary(it) => match it.op {
                UnOp::Deref(_) => self.expression(&it.expr).map(dereferenced),
                UnOp::Not(_) => self.boolean(expr),
                _ => self.value(&it.expr).map(|term| match term {
                    Term::Number(number) => Term::Number(number.saturating_neg()),
                    _ => Term::Unknown,
                }),
            },
            Expr::Binary(it) => match it.op {
                BinOp::And(_) | BinOp::Or(_) => {
                    let test = self.branch(expr);
                    self.live = test.clone().either();
                    Value::of_test(test)
                }
                _ if Write::of(expr).is_some() => self.compound_assignment(it),
                _ if super::operators::compares(it.op) => self.boolean(expr),
                _ => self.arithmetic(it),
            },
            Expr::Let(_) => self.boolean(expr),
            Expr::Cast(it) => self.cast(it),
            Expr::Assign(it) => self.assignment(it),
            Expr::Tuple(it) => self.sequence(&it.elems),
            Expr::Array(it) => self.sequence(&it.elems),
            Expr::Struct(it) => self.structure(it),
            Expr::Call(it) => self.call(it, expr),
            Expr::MethodCall(it) => self.method_call(it, expr),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Closure(it) => self.closure(it),
            Expr::Async(it) => self.async_block(it),
            Expr::Await(it) => self.awaited(&it.base),
            Expr::Try(it) => {
                let value = self.expression(&it.expr);
                self.question_mark(&value, it.question_token.span.end())
            }
            Expr::Block(it) => match &it.label {
                Some(label) => self.labelled_block(label, &it.block),
                None => self.block(&it.block),
            },
            Expr::Unsafe(it) => self.block(&it.block),
            Expr::If(it) => self.if_expression(it),
            Expr::Match(it) => self.match_expression(it),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Loop(it) => self.repeat(it.label.as_ref(), |walk| {
                walk.block(&it.body);
                Default::default()
            }),
            _ => {
                self.without_value(expr);
                Value::UNKNOWN
            }
        }
    }

    fn without_value(&mut self, expr: &Expr) {
        match expr {
            Expr::Return(it) => {
                let value = self.optional(it.expr.as_deref());
                self.drop_locals(self.frame.first_variable, &value);
                self.exit(&value);
            }
            Expr::Break(it) => {
                let value = self.optional(it.expr.as_deref());
                self.break_to(it.label.as_ref(), &value);
            }
            Expr::Continue(it) => self.continue_at(it.label.as_ref()),
            Expr::Range(it) => {
                self.optional(it.start.as_deref());
                self.optional(it.end.as_deref());
            }
            Expr::Repeat(it) => _ = self.value(&it.expr),
            Expr::Yield(it) => _ = self.optional(it.expr.as_deref()),
            Expr::Const(it) => self.never(|walk| _ = walk.block(&it.block)),
            _ => {}
        }
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Value {
        expr.map_or(Value::UNKNOWN, |expr| self.value(expr))
    }

    fn boolean(&mut self, expr: &Expr) -> Value {
        let test = self.condition(expr);
        self.live = test.clone().either();
        Value::of_test(test)
    }

    fn borrow(&mut self, place: &Expr, is_mutable: bool) -> Value {
        let value = self.expression(place);
        if is_mutable && let Some(local) = self.root_variable(place) {
            self.forget(local);
        }
        let are_types = self.are_states_types();
        value.map(|term| match &term {
            Term::Held(held) => match (held.access, &held.spot) {
                (Access::Copy(_), Spot::State(_)) if is_mutable && !are_types => Term::Unknown,
                (Access::Copy(_), _) => term,
                _ if is_mutable => held.with(Access::Mutable),
                _ => held.with(Access::Shared),
            },
            Term::Named(_) | Term::Number(_) if is_mutable => Term::Unknown,
            _ => term,
        })
    }

    /// The place that a variable of the step is, if the state is in it.
    pub fn variable(&self, name: &str, types: Types) -> Option<Term> {
        let spot = self.route.spot(vec![name.to_owned()])?;
        Some(self.held(spot, types, Access::Place))
    }

    pub fn held(&self, spot: Spot, mut types: Types, access: Access) -> Term {
        if let Spot::State(shape) = spot
            && let Some(&id) = self.machine.enums.get(&shape)
            && !types.own().any(|own| own == id)
        {
            types = Types([&types.0, &[TypeName::Own(id)][..]].concat().into());
        }
        Term::Held(Rc::new(Held {
            spot,
            types,
            access,
        }))
    }

    pub fn field_types(&mut self, types: &Types, variant: Option<&str>, member: &str) -> Types {
        let key = (types.clone(), variant.map(str::to_owned), member.to_owned());
        let known = self.cache.fields.entry(key);
        known
            .or_insert_with(|| self.workspace.field(types, variant, member))
            .clone()
    }

    fn field_of(&mut self, base: &Value, member: &str) -> Value {
        if let Value::Always(term) = base {
            return Value::Always(self.field(term, member));
        }
        let mut cases = self.cases(base);
        for case in &mut cases {
            case.term = self.field(&case.term, member);
        }
        Value::of(cases)
    }

    pub fn field(&mut self, base: &Term, member: &str) -> Term {
        let outer = match base {
            Term::Named(it) => return it.field(member),
            Term::Apart(types) => types,
            Term::Held(held) => &held.types,
            _ => return Term::Unknown,
        };
        let types = self.field_types(outer, None, member);
        let Term::Held(held) = base else {
            return Term::Apart(types);
        };
        let spot = match &held.spot {
            Spot::Around(path) => self.route.spot([path, &[member.to_owned()][..]].concat()),
            Spot::State(shape) => {
                let parts = &self.machine.shapes[*shape].parts;
                let part = member.parse().ok().and_then(|at: usize| parts.get(at));
                part.map(|&part| Spot::State(part))
            }
            Spot::Payload(_) => None,
        };
        match (spot, held.access) {
            (Some(spot), copy @ Access::Copy(_)) => self.held(spot, types, copy),
            (Some(spot), _) => self.held(spot, types, Access::Place),
            (None, _) => Term::Apart(types),
        }
    }

    fn index(&mut self, it: &syn::ExprIndex) -> Value {
        let table = self.expression(&it.expr);
        let index = self.value(&it.index);
        if !table.terms().any(|term| matches!(term, Term::Named(_))) {
            return table.map(|term| match term {
                Term::Apart(_) => term,
                _ => Term::Unknown,
            });
        }
        let is_slice = matches!(&*it.index, Expr::Range(_));
        let mut found = Vec::new();
        for (table, index, live) in self.pairs(&table, &index) {
            let terms = match (&table, index) {
                (Term::Named(rows), _) if is_slice || !rows.name.is_empty() => vec![Term::Unknown],
                (Term::Named(rows), Term::Number(at)) => vec![rows.field(&at.to_string())],
                (Term::Named(rows), _) => rows.fields.iter().map(|it| it.1.clone()).collect(),
                _ => vec![Term::Unknown],
            };
            for term in terms {
                let live = live.clone();
                found.push(Case { term, live });
            }
        }
        Value::of(found)
    }

    fn sequence<'e>(&mut self, elements: impl IntoIterator<Item = &'e Expr>) -> Value {
        let mut fields = Vec::new();
        for (at, element) in elements.into_iter().enumerate() {
            fields.push((at.to_string(), self.value(element)));
        }
        self.construct("", None, fields)
    }

    fn structure(&mut self, it: &syn::ExprStruct) -> Value {
        let mut fields = Vec::new();
        for field in &it.fields {
            fields.push((member_name(&field.member), self.value(&field.expr)));
        }
        self.optional(it.rest.as_deref());
        match self.path(&it.path, it.qself.is_some(), true) {
            Value::Always(Term::Named(made)) => self.construct(&made.name, made.of, fields),
            _ => Value::UNKNOWN,
        }
    }

    /// A variant, a struct or a tuple, in each combination of its fields' cases.
    pub fn construct(&self, name: &str, of: Option<Id>, fields: Vec<(String, Value)>) -> Value {
        let mut partial = vec![(Vec::new(), self.live.clone())];
        for (member, value) in fields {
            let cases = match value {
                Value::Always(term) => Err(term),
                value => Ok(self.cases(&value)),
            };
            let mut longer = Vec::new();
            for (terms, live) in &partial {
                for case in cases.iter().flatten() {
                    let live = live.and(&case.live);
                    if !live.is_empty() && longer.len() <= self.room() {
                        let field = (member.clone(), case.term.clone());
                        longer.push(([terms, &[field][..]].concat(), live));
                    }
                }
            }
            if cases.is_ok() && longer.len() <= self.room() {
                partial = longer;
                continue;
            }
            let term = cases.err().unwrap_or_default();
            for (terms, _) in &mut partial {
                terms.push((member.clone(), term.clone()));
            }
        }
        let cases = partial.into_iter().map(|(fields, live)| Case {
            term: Term::named(name, of, fields),
            live,
        });
        Value::of(cases.collect())
    }

    /// What a path means. One that `takes_fields` is called, or has fields in braces.
    pub fn path(&mut self, path: &syn::Path, is_qualified: bool, takes_fields: bool) -> Value {
        if let Some(name) = path.get_ident().map(syntax::plain) {
            if let Some(local) = self.local(&name) {
                return self.read(local);
            }
            // A static may hold the state.
            if name.starts_with(char::is_uppercase)
                && let Some(place) = self.variable(&name, Types::default())
            {
                return Value::Always(place);
            }
        }
        if is_qualified {
            return Value::UNKNOWN;
        }
        let key = (self.frame.function, syntax::segments(path), takes_fields);
        if let Some(known) = self.cache.paths.get(&key) {
            return Value::Always(known.clone());
        }
        let term = self.look_up(&key.1, takes_fields);
        self.cache.paths.insert(key, term.clone());
        Value::Always(term)
    }

    fn look_up(&mut self, written: &[String], takes_fields: bool) -> Term {
        let (workspace, from) = (self.workspace, self.frame.function);
        let own_type = |types: Types| match types.0.first() {
            Some(TypeName::Own(id)) => Some(*id),
            _ => None,
        };
        let path = workspace.imported(written, from);
        let Some((name, before)) = path.split_last() else {
            return Term::Unknown;
        };
        let is_member = before
            .last()
            .is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_value = |kind: &Kind| matches!(kind, Kind::Function(_) | Kind::Constant(_));
        let found = if is_member {
            let owner = own_type(workspace.types_named(before, from));
            let types = owner.map(Types::of).unwrap_or_default();
            if workspace.variant(&types, name).is_some() {
                return Term::named(name, owner, Vec::new());
            }
            let mut variants = owner.into_iter().flat_map(|id| workspace.variants(id));
            if let Some(default) = variants.find(|it| it.is_default && name == "default") {
                return Term::named(&default.name, owner, Vec::new());
            }
            workspace.members(&types, name, |_| true)
        } else if self.is_generic_parameter(name) {
            return Term::Unknown;
        } else {
            workspace.resolve(written, from, is_value)
        };
        // A variant that a `*` imports is nearer than another file's constant.
        let is_far = path.len() == 1 && found.iter().all(|id| id.file != from.file);
        match found.as_slice() {
            _ if is_far && self.enum_with(name).is_some() => {}
            [] => {}
            // The constant may be another function's own.
            _ if path.len() == 1 && !takes_fields && self.enum_with(name).is_some() => {
                return Term::Unknown;
            }
            &[id] if let Kind::Constant(value) = workspace.get(id).kind => {
                return self.constant(id, value);
            }
            _ if found.iter().all(|&id| workspace.function(id).is_some()) => {
                return Term::Function(found.into());
            }
            _ => return Term::Unknown,
        }
        if !is_member && let Some(id) = own_type(workspace.types_named(written, from)) {
            // A variant may be imported under the name of a struct elsewhere.
            let is_imported_variant = name != "Self" && self.enum_with(name).is_some();
            if !is_imported_variant || takes_fields {
                return Term::named(&workspace.get(id).name, Some(id), Vec::new());
            }
        }
        match self.enum_with(name) {
            Some(id) if !is_member => Term::named(name, Some(id), Vec::new()),
            _ if is_type_name(name) && name != "Self" => Term::word(name),
            _ if self.machine.shapes.iter().any(|(_, it)| it.has(name)) => Term::word(name),
            _ => Term::Unknown,
        }
    }

    fn is_generic_parameter(&self, name: &str) -> bool {
        let Some(function) = self.workspace.function(self.frame.function) else {
            return false;
        };
        let outer = function.owner.map(|owner| &owner.generics);
        let all = outer.into_iter().chain([&function.signature.generics]);
        all.flat_map(|it| it.const_params())
            .any(|it| it.ident == name)
    }

    /// The state's enum that has this variant.
    fn enum_with(&self, name: &str) -> Option<Id> {
        let mut shapes = self.machine.shapes.iter();
        let (shape, _) = shapes.find(|(_, shape)| name != "None" && shape.has(name))?;
        self.machine.enums.get(&shape).copied()
    }

    /// The value of a constant, or of a discriminant, that is defined in `id`.
    pub fn constant(&mut self, id: Id, value: &Expr) -> Term {
        if self.stack.len() >= DEEPEST_CONSTANT {
            return Term::Unknown;
        }
        let outer = std::mem::replace(&mut self.frame, Frame::new(id, false));
        let nowhere = super::Live::of([self.machine.nowhere()]);
        let live = std::mem::replace(&mut self.live, nowhere);
        self.stack.push((id, Default::default(), Vec::new()));
        let value = self.value(value);
        self.stack.pop();
        (self.frame, self.live) = (outer, live);
        match value {
            Value::Always(term) if !matches!(term, Term::Closure(_)) => term,
            _ => Term::Unknown,
        }
    }
}

fn dereferenced(term: Term) -> Term {
    match &term {
        Term::Held(held) if !matches!(held.access, Access::Copy(_)) => held.with(Access::Place),
        _ => term,
    }
}
