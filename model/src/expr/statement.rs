//! The statements of an effect. Each one gives one variable a new value.

use std::sync::Arc;

use super::check::Checker;
use super::lex::{self, Token};
use super::parse::{self, Form, Parser, Syntax};
use super::term::{Function, Node, Term};
use super::{Environment, ExprError, Fault, Scope, Type, Value, VariableId};
use crate::name;

/// A type-checked statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The variable that it changes.
    pub variable: VariableId,
    text: Arc<str>,
    value: Node,
}

/// The signs that are an operator with `=` after it.
const UPDATES: [&str; 7] = ["+=", "-=", "*=", "/=", "%=", "&=", "|="];

impl Assignment {
    /// The text as written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The variable's new value.
    pub fn value(&self, environment: &Environment<'_>) -> Result<Value, Fault> {
        environment.value(&self.value)
    }

    /// The variables that it reads.
    pub fn reads(&self) -> std::collections::BTreeSet<VariableId> {
        self.value.variables()
    }

    pub(super) fn read(scope: Scope<'_>, text: &str) -> Result<Self, ExprError> {
        let mut parser = Parser::new(text)?;
        let mut checker = Checker::new(
            Scope {
                has_past: true,
                ..scope
            },
            text,
        );
        let place = parser.postfixed()?;
        let (variable, value) = match &place.form {
            Form::Method(receiver, method)
                if method.binders.is_empty() && (method.is_call || parser.finish().is_ok()) =>
            {
                let value = mutation(&mut checker, receiver, method.name, &method.arguments)?;
                store(&mut checker, receiver, value)?
            }
            _ => {
                let value = new_value(&mut parser, &place)?;
                let (_, wanted) = checker.check(&place)?;
                let value = checker.typed(&value, &wanted)?;
                let value = match wanted {
                    Type::Set(_) => value.under(Term::Apply(Function::AsSet)),
                    Type::Sequence(_) => value.under(Term::Apply(Function::AsSequence)),
                    _ => value,
                };
                store(&mut checker, &place, value)?
            }
        };
        parser.finish()?;
        Ok(Self {
            variable,
            text: text.into(),
            value,
        })
    }
}

/// Whether the statement acts on something other than a variable: `log(cars)` or `display.show(cars)`.
pub(super) fn is_foreign(scope: Scope<'_>, text: &str) -> bool {
    let tokens: Vec<_> = lex::tokens(text).map(|(token, _)| token).collect();
    let is_path =
        |token: &&Token<'_>| matches!(token, Token::Word(_) | Token::Sign("." | "::" | "!"));
    let path: Vec<_> = tokens.iter().take_while(is_path).collect();
    let is_variable = |token: &&Token<'_>| matches!(token, Token::Word(word) if scope.variables.iter().any(|it| name::same(&it.name, word)));
    tokens.get(path.len()) == Some(&Token::Sign("("))
        && tokens.last() == Some(&Token::Sign(")"))
        && !path.iter().any(is_variable)
}

/// What follows the place, with `x += 1` and `x++` spelled out as `x + 1`.
fn new_value<'a>(parser: &mut Parser<'a>, place: &Syntax<'a>) -> Result<Syntax<'a>, ExprError> {
    let node = |form| Syntax {
        span: place.span.clone(),
        form,
    };
    if parser.eat("=") || parser.eat(":=") {
        return parser.expression(0);
    }
    let sign = ["++", "--"]
        .into_iter()
        .chain(UPDATES)
        .find(|sign| parser.eat(sign))
        .unwrap_or_default();
    let infix = match sign {
        "&=" => "&&",
        "|=" => "||",
        _ => sign.get(..1).unwrap_or_default(),
    };
    let Some((operator, _)) = parse::operator(Token::Sign(infix)) else {
        return Err(parser.expected("`=` or `+=`"));
    };
    let operand = if sign.ends_with('=') {
        parser.expression(0)?
    } else {
        node(Form::Int(1))
    };
    Ok(node(Form::Binary(
        operator,
        place.clone().into(),
        operand.into(),
    )))
}

/// The variable that a place lies in, and its value once that place has a new one.
fn store<'a>(
    checker: &mut Checker<'a>,
    place: &Syntax<'a>,
    value: Node,
) -> Result<(VariableId, Node), ExprError> {
    let (
        Node {
            term,
            mut operands,
            span,
        },
        _,
    ) = checker.check(place)?;
    let (outer, term) = match (&place.form, term) {
        (_, Term::Variable(id, _)) => return Ok((id, value)),
        (Form::Index(list, _), Term::Apply(Function::At)) => {
            (list, Term::Apply(Function::ReplaceAt))
        }
        (Form::Index(map, _), Term::Apply(Function::LookUp)) => {
            (map, Term::Apply(Function::WithEntry))
        }
        (Form::Method(record, _), Term::Field(name)) => (record, Term::WithField(name)),
        _ => {
            let message = format!("`{}` is no variable", checker.quote(&place.span));
            return Err(ExprError::new(
                message,
                "an effect changes only the machine's variables",
            ));
        }
    };
    operands.push(value);
    store(checker, outer, Node::new(&span, term, operands))
}

/// What a method makes of its receiver.
fn mutation<'a>(
    checker: &mut Checker<'a>,
    receiver: &Syntax<'a>,
    name: &str,
    arguments: &[Syntax<'a>],
) -> Result<Node, ExprError> {
    let (node, whole) = checker.check(receiver)?;
    let (function, wanted): (_, &[&Type]) = match (name, &whole, arguments.len()) {
        ("clear", Type::Text, 0) => {
            return Ok(Node::new(
                &receiver.span,
                Term::Constant(Value::Text("".into())),
                [],
            ));
        }
        ("take", _, 0) => {
            return Ok(Node::new(
                &receiver.span,
                Term::Constant(Value::Undefined),
                [],
            ));
        }
        ("clear", Type::Set(_) | Type::Sequence(_) | Type::Map(..), 0) => {
            (Function::Intersection, &[])
        }
        ("insert", Type::Set(item), 1) | ("push" | "push_back", Type::Sequence(item), 1) => {
            (Function::Append, &[item])
        }
        ("push_front", Type::Sequence(item), 1) => (Function::Prepend, &[item]),
        ("push" | "push_str", Type::Text, 1) => (Function::Union, &[&Type::Text]),
        ("insert", Type::Map(key, value), 2) => (Function::WithEntry, &[key, value]),
        ("remove", Type::Map(key, _), 1) => (Function::WithoutKey, &[key]),
        ("remove", Type::Set(item), 1) => (Function::Without, &[item]),
        ("remove", Type::Sequence(_), 1) => (Function::WithoutAt, &[&Type::Int]),
        ("pop" | "pop_back", Type::Sequence(_), 0) => (Function::WithoutLast, &[]),
        ("pop_front", Type::Sequence(_), 0) => (Function::WithoutFirst, &[]),
        _ => {
            let message = format!("`{name}` with these arguments does not change {whole}");
            return Err(ExprError::new(
                message,
                "use `=`, `insert`, `remove`, `push`, `pop` or `clear`",
            ));
        }
    };
    let mut operands = vec![node];
    for (argument, wanted) in arguments.iter().zip(wanted) {
        operands.push(checker.typed(argument, wanted)?);
    }
    Ok(Node::apply(&receiver.span, function, operands))
}
