//! Resolves the names of a syntax tree and checks its types.

use std::sync::Arc;

use itertools::Itertools;

use super::lex::Span;
use super::parse::{self, Form, Method, Operator, Syntax};
use super::term::{Arithmetic, Function, Logic, Math, Node, Term};
use super::{Domain, ExprError, Holding, Scope, Type, Value, Variable, VariableId, literal};
use crate::decision::Comparator;
use crate::{StateId, name};

pub(super) type Checked = Result<(Node, Type), ExprError>;

pub(super) struct Checker<'a> {
    pub scope: Scope<'a>,
    text: &'a str,
    /// What is bound around the node at hand, outermost first. An item that OCL leaves unnamed has an empty name.
    pub items: Vec<(&'a str, Type)>,
    /// The enumerations of the value that is wanted, whose names need not be in the scope.
    wanted: Vec<Type>,
    depth: usize,
}

impl<'a> Checker<'a> {
    pub fn new(scope: Scope<'a>, text: &'a str) -> Self {
        Self {
            scope,
            text,
            items: scope
                .bound
                .iter()
                .map(|(name, of)| (&**name, of.clone()))
                .collect(),
            wanted: Vec::new(),
            depth: 0,
        }
    }

    pub fn quote(&self, span: &Span) -> &'a str {
        &self.text[span.clone()]
    }

    pub fn typed(&mut self, syntax: &Syntax<'a>, wanted: &Type) -> Result<Node, ExprError> {
        let (node, found) = self.check_beside(syntax, wanted)?;
        if (&found, wanted) == (&Type::Int, &Type::Real) {
            return Ok(as_real(node));
        }
        self.unify(&syntax.span, &found, wanted)?;
        Ok(node)
    }

    /// A number, and whether it is an integer or a float.
    pub fn number(&mut self, syntax: &Syntax<'a>) -> Checked {
        let (node, found) = self.check(syntax)?;
        match found {
            Type::Real => Ok((node, found)),
            _ => Ok((node, self.unify(&syntax.span, &found, &Type::Int)?)),
        }
    }

    /// A number that is checked, with another. Both are floats if one is.
    pub fn numbers(
        &mut self,
        (first, of): (Node, Type),
        other: &Syntax<'a>,
    ) -> Result<([Node; 2], Type), ExprError> {
        Ok(match (of, self.number(other)?) {
            (Type::Real, (second, Type::Int)) => ([first, as_real(second)], Type::Real),
            (Type::Int, (second, Type::Real)) => ([as_real(first), second], Type::Real),
            (_, (second, of)) => ([first, second], of),
        })
    }

    /// Checks with one more name bound.
    pub fn with<T>(&mut self, name: &'a str, of: Type, work: impl FnOnce(&mut Self) -> T) -> T {
        self.items.push((name, of));
        let result = work(self);
        self.items.pop();
        result
    }

    /// Checks an expression that may use the names of another type's enumeration.
    fn check_beside(&mut self, syntax: &Syntax<'a>, wanted: &Type) -> Checked {
        if let (Form::Prose, Type::Text) = (&syntax.form, wanted) {
            return self.text(&syntax.span);
        }
        if let (Form::Record(fields), Type::Record(wanted)) = (&syntax.form, wanted) {
            return self.record(&syntax.span, fields, wanted);
        }
        self.wanted.push(wanted.item().unwrap_or(wanted).clone());
        let checked = self.check(syntax);
        self.wanted.pop();
        checked
    }

    /// Checks an expression in which quoted words are a string.
    pub fn operand(&mut self, syntax: &Syntax<'a>) -> Checked {
        match syntax.form {
            Form::Prose => self.text(&syntax.span),
            _ => self.check(syntax),
        }
    }

    fn text(&self, span: &Span) -> Checked {
        let quoted = self.quote(span);
        let text = literal::string(quoted).ok_or_else(|| {
            ExprError::new(
                format!("{quoted} is no string"),
                "write its escapes as in Rust",
            )
        })?;
        Ok((
            Node::new(span, Term::Constant(Value::Text(text.into())), []),
            Type::Text,
        ))
    }

    fn record(
        &mut self,
        span: &Span,
        fields: &[(&'a str, Syntax<'a>)],
        wanted: &[(Arc<str>, Type)],
    ) -> Checked {
        let mut operands = Vec::new();
        let mut types: Vec<(Arc<str>, Type)> = Vec::new();
        for (name, value) in fields.iter().sorted_by_key(|it| it.0) {
            let (node, of) = match wanted.iter().find(|it| *it.0 == **name) {
                Some((_, of)) => (self.typed(value, of)?, of.clone()),
                None => self.operand(value)?,
            };
            operands.push(node);
            types.push((Arc::from(*name), of));
        }
        let names = types.iter().map(|it| it.0.clone()).collect();
        Ok((
            Node::new(span, Term::Record(names), operands),
            Type::Record(types),
        ))
    }

    pub fn unify(&self, span: &Span, found: &Type, wanted: &Type) -> Result<Type, ExprError> {
        found.common(wanted).ok_or_else(|| {
            ExprError::new(
                format!("`{}` is {found}", self.quote(span)),
                format!("put {wanted} there"),
            )
        })
    }

    /// Two expressions that must have a type in common.
    fn pair(
        &mut self,
        left: &Syntax<'a>,
        right: &Syntax<'a>,
    ) -> Result<(Node, Node, Type), ExprError> {
        let (first, first_type) = match (&left.form, &right.form) {
            (Form::Prose, Form::Prose | Form::Text) => self.operand(left)?,
            (Form::Prose, _) => self
                .check(right)
                .and_then(|(_, of)| self.check_beside(left, &of))?,
            _ => self.check(left)?,
        };
        let (second, second_type) = self.check_beside(right, &first_type)?;
        match (&first_type, &second_type) {
            (Type::Int, Type::Real) => return Ok((as_real(first), second, Type::Real)),
            (Type::Real, Type::Int) => return Ok((first, as_real(second), Type::Real)),
            _ => {}
        }
        let common = self.unify(&right.span, &second_type, &first_type)?;
        let shape = |node: Node, found: &Type| match (&common, found) {
            (Type::Set(_), Type::Sequence(_)) => node.under(Term::Apply(Function::AsSet)),
            _ => node,
        };
        Ok((
            shape(first, &first_type),
            shape(second, &second_type),
            common,
        ))
    }

    pub fn check(&mut self, syntax: &Syntax<'a>) -> Checked {
        // A long chain of operators nests too, though the parser reads it in a loop.
        self.depth = parse::deeper(self.depth)?;
        let checked = self.form(syntax);
        self.depth -= 1;
        checked
    }

    fn form(&mut self, syntax: &Syntax<'a>) -> Checked {
        let span = &syntax.span;
        let leaf = |(term, found)| (term, Vec::new(), found);
        let truth = |term| leaf((term, Type::Bool));
        let (term, operands, found) = match &syntax.form {
            Form::Int(value) => leaf((Term::Constant(Value::Int(*value)), Type::Int)),
            Form::Bool(value) => truth(Term::Constant(Value::Bool(*value))),
            Form::Real(value) => leaf((Term::Constant(Value::real(*value)), Type::Real)),
            Form::Prose if self.wanted.last() == Some(&Type::Text) => return self.text(span),
            Form::Prose => truth(Term::Prose),
            Form::Text => return self.text(span),
            Form::Name(word) => return self.name(span, word),
            Form::Own(word) => return self.own(span, word),
            Form::Record(fields) => return self.record(span, fields, &[]),
            Form::Call(name, arguments) => return self.function(span, name, arguments),
            Form::Let(name, value, body) => {
                let (value, of) = self.operand(value)?;
                let (body, found) = self.with(name, of, |it| it.check(body))?;
                (Term::Let, vec![value, body], found)
            }
            Form::Variant(word) => leaf(
                self.variant(word, name::same)
                    .ok_or_else(|| self.unknown(word))?,
            ),
            Form::InState(state) => truth(Term::InState(self.state(state)?)),
            Form::Interrupted(state) => truth(Term::Interrupted(self.state(state)?)),
            Form::Old(_) if !self.scope.has_past => {
                return Err(ExprError::new(
                    "there is no old value here",
                    "use `@pre` in a postcondition or an effect",
                ));
            }
            Form::Old(inner) => {
                let (node, found) = self.check(inner)?;
                match node.term {
                    // As in OCL, the object is the present one.
                    Term::Navigate { feature, .. } => (
                        Term::Navigate {
                            feature,
                            is_old: true,
                        },
                        node.operands,
                        found,
                    ),
                    _ => (Term::Old, vec![node], found),
                }
            }
            Form::Not(inner) => (Term::Not, vec![self.typed(inner, &Type::Bool)?], Type::Bool),
            Form::Negate(inner) => {
                let (node, found) = self.number(inner)?;
                match node.term {
                    Term::Constant(Value::Real(number)) => {
                        leaf((Term::Constant(Value::Real(-number)), found))
                    }
                    _ => (
                        Term::Arithmetic(Arithmetic::Subtract),
                        vec![Node::int(span, 0), node],
                        found,
                    ),
                }
            }
            Form::If(condition, then, otherwise) => {
                let condition = self.typed(condition, &Type::Bool)?;
                let (then, otherwise, common) = self.pair(then, otherwise)?;
                (Term::If, vec![condition, then, otherwise], common)
            }
            Form::Binary(operator, left, right) => {
                return self.binary(span, *operator, left, right);
            }
            Form::Collection { is_set, items } => return self.collection(span, *is_set, items),
            Form::Index(list, index) => {
                return self.method(
                    span,
                    list,
                    &Method::call("get", std::slice::from_ref(index)),
                );
            }
            Form::Matches(subject, patterns) => return self.matches(span, subject, patterns),
            Form::Method(receiver, method) => return self.method(span, receiver, method),
        };
        Ok((Node::new(span, term, operands), found))
    }

    pub fn binary(
        &mut self,
        span: &Span,
        operator: Operator,
        left: &Syntax<'a>,
        right: &Syntax<'a>,
    ) -> Checked {
        let mut both =
            |wanted| Ok::<_, ExprError>([self.typed(left, wanted)?, self.typed(right, wanted)?]);
        let (term, operands, found) = match operator {
            Operator::Logic(logic) => (Term::Logic(logic), both(&Type::Bool)?, Type::Bool),
            Operator::Arithmetic(arithmetic) => {
                let (first, of) = self.operand(left)?;
                if (arithmetic, &of) == (Arithmetic::Add, &Type::Text) {
                    (
                        Term::Apply(Function::Union),
                        [first, self.typed(right, &of)?],
                        of,
                    )
                } else {
                    let of = if of == Type::Real {
                        of
                    } else {
                        self.unify(&left.span, &of, &Type::Int)?
                    };
                    let (operands, found) = self.numbers((first, of), right)?;
                    (Term::Arithmetic(arithmetic), operands, found)
                }
            }
            Operator::Range { inclusive } => {
                let [low, high] = both(&Type::Int)?;
                let high = if inclusive { high } else { high.minus_one() };
                (
                    Term::Apply(Function::Range),
                    [low, high],
                    Type::Sequence(Type::Int.into()),
                )
            }
            Operator::Compare(comparison @ (Comparator::Equal | Comparator::Unequal)) => {
                let (left, right, common) = self.pair(left, right)?;
                let has_none = [&left, &right]
                    .iter()
                    .any(|it| it.term == Term::Constant(Value::Undefined));
                let term = match common {
                    Type::Int if !has_none => Term::Compare(comparison),
                    Type::Real if !has_none => Term::CompareReals(comparison),
                    _ => Term::Same(comparison == Comparator::Equal),
                };
                (term, [left, right], Type::Bool)
            }
            Operator::Compare(comparison) => {
                let first = self.number(left)?;
                match self.numbers(first, right)? {
                    (operands, Type::Real) => {
                        (Term::CompareReals(comparison), operands, Type::Bool)
                    }
                    (operands, _) => (Term::Compare(comparison), operands, Type::Bool),
                }
            }
        };
        Ok((Node::new(span, term, operands), found))
    }

    fn collection(&mut self, span: &Span, is_set: bool, items: &[Syntax<'a>]) -> Checked {
        let (mut node, mut item_type) = (Node::apply(span, Function::List, []), Type::Any);
        for item in items {
            let (next, found) = match self.operand(item)? {
                (next, Type::Int)
                    if self.wanted.last() == Some(&Type::Real) || item_type == Type::Real =>
                {
                    (as_real(next), Type::Real)
                }
                checked => checked,
            };
            let is_range = next.term == Term::Apply(Function::Range);
            item_type = self.unify(
                &item.span,
                if is_range { &Type::Int } else { &found },
                &item_type,
            )?;
            let join = if is_range {
                Function::Union
            } else {
                Function::Append
            };
            node = Node::apply(span, join, [node, next]);
        }
        Ok(match is_set {
            true => (
                node.under(Term::Apply(Function::AsSet)),
                Type::Set(item_type.into()),
            ),
            false => (node, Type::Sequence(item_type.into())),
        })
    }

    fn matches(&mut self, span: &Span, subject: &Syntax<'a>, patterns: &[Syntax<'a>]) -> Checked {
        let mut any = Node::new(span, Term::Constant(Value::Bool(false)), []);
        for pattern in patterns {
            let one = if matches!(pattern.form, Form::Binary(Operator::Range { .. }, ..)) {
                self.method(
                    span,
                    pattern,
                    &Method::call("contains", std::slice::from_ref(subject)),
                )?
                .0
            } else if matches!(&pattern.form, Form::Call("Some", inside) if matches!(inside[..], [Syntax { form: Form::Name("_"), .. }]))
            {
                self.method(span, subject, &Method::call("is_some", &[]))?.0
            } else {
                let (subject, pattern, _) = self.pair(subject, pattern)?;
                Node::new(span, Term::Same(true), [subject, pattern])
            };
            any = Node::new(span, Term::Logic(Logic::Or), [any, one]);
        }
        // Wrapped, so that it is one condition however many patterns it has.
        let truth = Node::new(span, Term::Constant(Value::Bool(true)), []);
        Ok((Node::new(span, Term::Same(true), [any, truth]), Type::Bool))
    }

    fn name(&self, span: &Span, word: &str) -> Checked {
        let comparers: [fn(&str, &str) -> bool; 2] = [|a, b| a == b, name::same];
        let leaf = |(term, found)| (Node::new(span, term, []), found);
        for same in comparers {
            let bound = self
                .items
                .iter()
                .rposition(|(name, _)| !name.is_empty() && same(name, word));
            let found = (bound.map(|depth| self.item(span, depth)))
                .or_else(|| {
                    self.implied(span)
                        .find_map(|it| self.property(span, it, word))
                })
                .or_else(|| {
                    self.declared(word, same)
                        .or(self.variant(word, same))
                        .map(leaf)
                });
            if let Some(found) = found {
                return Ok(found);
            }
        }
        match word {
            "None" | "null" => Ok(leaf((Term::Constant(Value::Undefined), Type::Any))),
            _ => Err(self.unknown(word)),
        }
    }

    pub fn item(&self, span: &Span, depth: usize) -> (Node, Type) {
        (
            Node::new(span, Term::Item(depth), []),
            self.items[depth].1.clone(),
        )
    }

    /// The unnamed items and `self`, innermost first, whose properties need no name before them.
    pub fn implied(&self, span: &Span) -> impl Iterator<Item = (Node, Type)> {
        let depths = self
            .items
            .iter()
            .positions(|(name, _)| ["", "self"].contains(name));
        depths.rev().map(|depth| self.item(span, depth))
    }

    /// A feature of the object `self`, or else one of the machine's variables.
    fn own(&mut self, span: &Span, word: &'a str) -> Checked {
        if self.items.iter().all(|(name, _)| *name != "self") {
            return self.name(span, word);
        }
        let receiver = Syntax {
            span: span.start..span.start + "self".len(),
            form: Form::Name("self"),
        };
        self.method(
            span,
            &receiver,
            &Method {
                name: word,
                ..Method::default()
            },
        )
    }

    fn declared(&self, word: &str, same: fn(&str, &str) -> bool) -> Option<(Term, Type)> {
        if let Some(parameter) = self.scope.parameters.iter().find(|it| same(&it.name, word)) {
            return Some((
                Term::Parameter(parameter.name.clone()),
                parameter.domain.value_type(),
            ));
        }
        let (index, variable) = self
            .scope
            .variables
            .iter()
            .enumerate()
            .find(|(_, it)| same(&it.name, word))?;
        Some((
            Term::Variable(VariableId(index), variable.name.clone()),
            variable.domain.value_type(),
        ))
    }

    fn variant(&self, word: &str, same: fn(&str, &str) -> bool) -> Option<(Term, Type)> {
        let wanted = self.wanted.iter().rev().filter_map(|wanted| match wanted {
            Type::Enumeration(names) => Some(names.as_slice()),
            _ => None,
        });
        let mut enumerations = wanted.chain(self.enumerations());
        let (spelling, first) = enumerations
            .find_map(|names| Some((names.iter().find(|name| same(name, word))?, names)))?;
        // The name alone does not say which enumeration is meant, so its type is all that have it.
        let mut names = first.to_vec();
        for others in self.enumerations() {
            if others.contains(spelling) {
                names.extend(others.iter().filter(|name| !first.contains(name)).cloned());
            }
        }
        // Next to a known enumeration, a name of another one is a mistake.
        let is_stranger =
            matches!(self.wanted.last(), Some(Type::Enumeration(it)) if !it.contains(spelling));
        let names = if is_stranger {
            vec![spelling.clone()]
        } else {
            names
        };
        Some((
            Term::Constant(Value::Name(spelling.clone())),
            Type::Enumeration(names),
        ))
    }

    fn everything(&self) -> impl Iterator<Item = &'a Variable> + use<'a> {
        self.scope.parameters.iter().chain(self.scope.variables)
    }

    fn enumerations(&self) -> impl Iterator<Item = &[Arc<str>]> {
        let features = self.scope.classes.iter().flat_map(|it| &it.features);
        let attributes = features.filter_map(|it| match &it.holds {
            Holding::Attribute(domain) => Some(domain),
            Holding::Role(_) => None,
        });
        let domains = self.everything().map(|it| &it.domain).chain(attributes);
        domains.flat_map(Domain::parts).filter_map(|it| match it {
            Domain::Enumeration(names) => Some(&names[..]),
            _ => None,
        })
    }

    fn unknown(&self, word: &str) -> ExprError {
        let names = self
            .everything()
            .map(|variable| &variable.name)
            .chain(self.enumerations().flatten())
            .chain(self.scope.bound.iter().map(|it| &it.0))
            .chain(
                self.scope
                    .classes
                    .iter()
                    .flat_map(|it| &it.features)
                    .map(|it| &it.name),
            );
        let cure = name::suggest(
            word,
            names,
            "declare it as a variable, a parameter or one of an enumeration's values",
        );
        ExprError::new(format!("`{word}` is not declared"), cure)
    }

    fn state(&self, text: &str) -> Result<StateId, ExprError> {
        crate::pattern::one_state(self.scope.model, &text.replace("::", "."))
    }
}

/// Arithmetic on literals alone is then done in floats, so that `1 / 2 * x` is not 0.
fn as_real(node: Node) -> Node {
    let is_literal =
        |it: &&Node| matches!(it.term, Term::Arithmetic(_) | Term::Constant(Value::Int(_)));
    match node.term {
        Term::Arithmetic(_) if node.descendants().iter().all(is_literal) => Node {
            operands: node.operands.into_iter().map(as_real).collect(),
            ..node
        },
        Term::Constant(Value::Int(number)) => {
            Node::new(&node.span, Term::Constant(Value::real(number as f64)), [])
        }
        _ => node.under(Term::Math(Math::AsReal)),
    }
}
