//! Methods and functions: which kind a call is, and those of numbers, strings, maps and undefined values.

use super::check::{Checked, Checker};
use super::collection::{self, Call, Lookup, as_collection, is_empty};
use super::lex::Span;
use super::parse::{ALL_INSTANCES, Form, Method, Operator, Syntax};
use super::term::{Arithmetic, Function, Iteration, Logic, Math, Node, Term};
use super::{ExprError, Type, Value};
use crate::decision::Comparator;
use crate::name;

impl<'a> Checker<'a> {
    pub fn method(&mut self, span: &Span, receiver: &Syntax<'a>, method: &Method<'a>) -> Checked {
        if method.name == ALL_INSTANCES {
            return self.instances(span, receiver);
        }
        if let Some(checked) = self.within_reals(span, receiver, method)? {
            return Ok(checked);
        }
        let (node, found) = self.operand(receiver)?;
        self.lookup(span, (node, found.clone()), method)?
            .ok_or_else(|| {
                let (receiver, name) = (self.quote(&receiver.span), method.name);
                let properties = self.property_names(found.item().unwrap_or(&found));
                let manual = "see the table of methods in docs/expressions.md";
                let what = if method.is_call {
                    format!("method `{name}` with these arguments")
                } else {
                    format!("`{name}`")
                };
                ExprError::new(
                    format!("`{receiver}` is {found}, which has no {what}"),
                    name::suggest(name, &properties, manual),
                )
            })
    }

    /// `Some(x)`, a query of an object that goes without saying, or a method of its first argument.
    pub fn function(&mut self, span: &Span, name: &'a str, arguments: &[Syntax<'a>]) -> Checked {
        for implied in Vec::from_iter(self.implied(span)) {
            if let Some(checked) = self.on_object(span, implied, &Method::call(name, arguments))? {
                return Ok(checked);
            }
        }
        let checked = match (name, arguments) {
            ("Some", [inner]) => Some(self.operand(inner)?),
            (_, [first, others @ ..]) if let Ok((receiver, whole)) = self.number(first) => self
                .on_number(
                    Call {
                        span,
                        name,
                        receiver,
                        whole: &whole,
                    },
                    others,
                )?,
            _ => None,
        };
        checked.ok_or_else(|| {
            ExprError::new(
                format!("there is no function `{name}`"),
                "declare a variable whose `rust` key makes the call",
            )
        })
    }

    fn lookup(&mut self, span: &Span, mut receiver: (Node, Type), method: &Method<'a>) -> Lookup {
        let Method {
            name,
            binders,
            arguments,
            ..
        } = method;
        // OCL's `->` on a string or a map is taken as the `.` that was meant.
        let is_sized = matches!(receiver.1, Type::Text | Type::Map(..));
        if (method.is_on_collection || ["iter", "into_iter"].contains(name)) && !is_sized {
            receiver = as_collection(receiver);
        }
        if !method.is_on_collection
            && let Some(checked) = self.on_object(span, receiver.clone(), method)?
        {
            return Ok(Some(checked));
        }
        let (receiver, whole) = (receiver.0, &receiver.1);
        if let Some(checked) = self.on_any(
            Call {
                span,
                name,
                receiver: receiver.clone(),
                whole,
            },
            method,
        )? {
            return Ok(Some(checked));
        }
        let call = Call {
            span,
            name,
            receiver,
            whole,
        };
        match (whole, collection::iteration(method), &arguments[..]) {
            (_, Some(iteration), [body]) => self.iterate(call, iteration, binders, body),
            _ if !binders.is_empty() => Ok(None),
            (Type::Int | Type::Real, ..) => self.on_number(call, arguments),
            (Type::Text, ..) => self.on_text(call, arguments),
            (Type::Map(key, value), ..) => self.on_map(call, (key, value), arguments),
            (.., []) => Ok(collection::query(call)),
            (.., [argument]) => self.operation(call, argument),
            _ => Ok(None),
        }
    }

    /// `(0.0..1.0).contains(x)`, which is two comparisons.
    fn within_reals(&mut self, span: &Span, range: &Syntax<'a>, method: &Method<'a>) -> Lookup {
        let (
            Form::Binary(Operator::Range { inclusive }, low, high),
            "contains" | "includes",
            [value],
        ) = (&range.form, method.name, &method.arguments[..])
        else {
            return Ok(None);
        };
        let below = if *inclusive {
            Comparator::AtMost
        } else {
            Comparator::Less
        };
        let sides = [
            self.binary(span, Operator::Compare(Comparator::AtMost), low, value)?
                .0,
            self.binary(span, Operator::Compare(below), value, high)?.0,
        ];
        let has_reals = sides
            .iter()
            .any(|it| matches!(it.term, Term::CompareReals(_)));
        // Wrapped, so that it is one condition.
        let both = [
            Node::new(span, Term::Logic(Logic::And), sides),
            Node::new(span, Term::Constant(Value::Bool(true)), []),
        ];
        Ok(has_reals.then(|| (Node::new(span, Term::Same(true), both), Type::Bool)))
    }

    /// What any value has, since any may be undefined.
    fn on_any(
        &mut self,
        Call {
            span,
            name,
            receiver,
            whole,
        }: Call<'_>,
        method: &Method<'a>,
    ) -> Lookup {
        let is_undefined = |node| Node::apply(span, Function::IsUndefined, [node]);
        Ok(Some(
            match (name, &method.binders[..], &method.arguments[..]) {
                (
                    "unwrap" | "clone" | "copied" | "cloned" | "as_ref" | "as_deref" | "as_str"
                    | "to_owned",
                    _,
                    [],
                ) => (receiver, whole.clone()),
                ("is_none" | "oclIsUndefined" | "isUndefined", _, []) => {
                    (is_undefined(receiver), Type::Bool)
                }
                ("is_some" | "isDefined", _, []) => {
                    (is_undefined(receiver).under(Term::Not), Type::Bool)
                }
                ("unwrap_or", [], [other]) => (
                    Node::apply(
                        span,
                        Function::OrElse,
                        [receiver, self.typed(other, whole)?],
                    ),
                    whole.clone(),
                ),
                ("is_some_and" | "is_none_or", [binder], [body]) => {
                    let iteration = if name == "is_some_and" {
                        Iteration::Any
                    } else {
                        Iteration::All
                    };
                    let body =
                        self.with(binder, whole.clone(), |it| it.typed(body, &Type::Bool))?;
                    (
                        Node::new(
                            span,
                            Term::Iterate(iteration),
                            [receiver.under(Term::Apply(Function::Alone)), body],
                        ),
                        Type::Bool,
                    )
                }
                _ => return Ok(None),
            },
        ))
    }

    fn on_number(
        &mut self,
        Call {
            span,
            name,
            receiver,
            whole,
        }: Call<'_>,
        arguments: &[Syntax<'a>],
    ) -> Lookup {
        let mut with = |arithmetic, first, other| {
            let (operands, found) = self.numbers(first, other)?;
            Ok::<_, ExprError>((
                Node::new(span, Term::Arithmetic(arithmetic), operands),
                found,
            ))
        };
        let first = (receiver, whole.clone());
        Ok(Some(match (name, arguments) {
            ("abs", []) => (
                Node::new(
                    span,
                    Term::Arithmetic(Arithmetic::Distance),
                    [first.0, Node::int(span, 0)],
                ),
                first.1,
            ),
            ("abs_diff", [other]) => with(Arithmetic::Distance, first, other)?,
            ("min", [other]) => with(Arithmetic::Least, first, other)?,
            ("max", [other]) => with(Arithmetic::Greatest, first, other)?,
            ("div", [other]) => with(Arithmetic::Divide, first, other)?,
            ("mod", [other]) => with(Arithmetic::Remainder, first, other)?,
            ("pow" | "powi" | "powf", [other]) => with(Arithmetic::Power, first, other)?,
            ("clamp", [low, high]) => {
                let raised = with(Arithmetic::Greatest, first, low)?;
                with(Arithmetic::Least, raised, high)?
            }
            (_, []) if let Some((function, found)) = math(name, whole) => {
                (Node::new(span, Term::Math(function), [first.0]), found)
            }
            _ => return Ok(None),
        }))
    }

    fn on_text(
        &mut self,
        Call {
            span,
            name,
            receiver,
            ..
        }: Call<'_>,
        arguments: &[Syntax<'a>],
    ) -> Lookup {
        let (function, found) = match (name, arguments.len()) {
            ("to_string" | "into", 0) => return Ok(Some((receiver, Type::Text))),
            ("is_empty" | "isEmpty" | "notEmpty", 0) => {
                return Ok(Some((
                    is_empty(span, receiver, name != "notEmpty"),
                    Type::Bool,
                )));
            }
            // OCL counts characters, and Rust bytes.
            ("size", 0) => {
                return Ok(Some((
                    Node::apply(
                        span,
                        Function::Length,
                        [receiver.under(Term::Apply(Function::AsSequence))],
                    ),
                    Type::Int,
                )));
            }
            ("len", 0) => (Function::Length, Type::Int),
            ("chars" | "characters", 0) => {
                (Function::AsSequence, Type::Sequence(Type::Text.into()))
            }
            ("to_lowercase" | "toLowerCase", 0) => (Function::LowerCase, Type::Text),
            ("to_uppercase" | "toUpperCase", 0) => (Function::UpperCase, Type::Text),
            ("contains", 1) => (Function::Contains, Type::Bool),
            ("starts_with" | "startsWith", 1) => (Function::StartsWith, Type::Bool),
            ("ends_with" | "endsWith", 1) => (Function::EndsWith, Type::Bool),
            ("concat", 1) => (Function::Union, Type::Text),
            _ => return Ok(None),
        };
        let mut operands = vec![receiver];
        for argument in arguments {
            operands.push(self.typed(argument, &Type::Text)?);
        }
        Ok(Some((Node::apply(span, function, operands), found)))
    }

    fn on_map(
        &mut self,
        Call {
            span,
            name,
            receiver,
            ..
        }: Call<'_>,
        (key, value): (&Type, &Type),
        arguments: &[Syntax<'a>],
    ) -> Lookup {
        let of = |function| Node::apply(span, function, [receiver.clone()]);
        Ok(Some(match (name, arguments) {
            ("len" | "size", []) => (of(Function::Length), Type::Int),
            ("is_empty" | "isEmpty" | "notEmpty", []) => {
                (is_empty(span, receiver, name != "notEmpty"), Type::Bool)
            }
            ("keys", []) => (of(Function::Keys), Type::Set(key.clone().into())),
            ("values", []) => (of(Function::Values), Type::Sequence(value.clone().into())),
            ("get" | "at", [wanted]) => (
                Node::apply(span, Function::LookUp, [receiver, self.typed(wanted, key)?]),
                value.clone(),
            ),
            ("contains_key" | "includes", [wanted]) => (
                Node::apply(
                    span,
                    Function::Contains,
                    [of(Function::Keys), self.typed(wanted, key)?],
                ),
                Type::Bool,
            ),
            _ => return Ok(None),
        }))
    }
}

/// The function with this name, and what it gives for a number of this type.
fn math(name: &str, of: &Type) -> Option<(Math, Type)> {
    Some(match name {
        "toReal" => (Math::AsReal, Type::Real),
        "sqrt" => (Math::Sqrt, Type::Real),
        "exp" => (Math::Exp, Type::Real),
        "ln" => (Math::Ln, Type::Real),
        "sin" => (Math::Sin, Type::Real),
        "cos" => (Math::Cos, Type::Real),
        "tan" => (Math::Tan, Type::Real),
        "tanh" => (Math::Tanh, Type::Real),
        "atan" => (Math::Atan, Type::Real),
        "signum" => (Math::Sign, of.clone()),
        "floor" => (Math::Floor, Type::Int),
        "ceil" => (Math::Ceil, Type::Int),
        "round" => (Math::Round, Type::Int),
        _ => return None,
    })
}
