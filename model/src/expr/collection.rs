//! The methods of collections, under their Rust and OCL names.

use super::check::{Checked, Checker};
use super::lex::Span;
use super::parse::{Method, Syntax};
use super::term::{Function, Iteration, Math, Node, Term};
use super::{ExprError, Type};

/// A call of a method, with its receiver checked.
pub(super) struct Call<'c> {
    pub span: &'c Span,
    pub name: &'c str,
    pub receiver: Node,
    pub whole: &'c Type,
}

/// What a call gives, or none if its receiver has no such method.
pub(super) type Lookup = Result<Option<(Node, Type)>, ExprError>;

/// The iteration that a method is, if it is one.
pub(super) fn iteration(method: &Method<'_>) -> Option<Iteration> {
    Some(match method.name {
        "all" | "forAll" => Iteration::All,
        "any" if method.is_closure => Iteration::Any,
        "exists" => Iteration::Any,
        "any" | "find" => Iteration::Find,
        "one" => Iteration::One,
        "isUnique" => Iteration::Unique,
        "filter" | "select" | "reject" => Iteration::Select,
        "map" | "collect" | "flat_map" => Iteration::Map,
        "closure" => Iteration::Closure,
        _ => return None,
    })
}

/// A value as a collection: itself if it is one, and else the set of it, which is empty if it is undefined.
pub(super) fn as_collection((node, of): (Node, Type)) -> (Node, Type) {
    match of {
        Type::Set(_) | Type::Sequence(_) | Type::Any => (node, of),
        _ => (
            node.under(Term::Apply(Function::Alone)),
            Type::Set(of.into()),
        ),
    }
}

/// What a body gives for each item, with no collections inside.
pub(super) fn collected(span: &Span, receiver: Node, (body, of): (Node, Type)) -> (Node, Type) {
    let node = Node::new(span, Term::Iterate(Iteration::Map), [receiver, body]);
    match of.item() {
        Some(item) => (
            node.under(Term::Apply(Function::Flatten)),
            Type::Sequence(item.clone().into()),
        ),
        None => (node, Type::Sequence(of.into())),
    }
}

impl<'a> Checker<'a> {
    /// A method of a collection that takes one argument.
    pub fn operation(&mut self, call: Call<'_>, argument: &Syntax<'a>) -> Lookup {
        let Call {
            span,
            name,
            receiver,
            whole,
        } = call;
        let Some(item) = whole.item() else {
            return Ok(None);
        };
        let is_ordered = matches!(whole, Type::Sequence(_));
        let (mut function, wanted, found) = match name {
            "contains" | "includes" | "excludes" => (Function::Contains, item, &Type::Bool),
            "includesAll" | "is_superset" | "is_subset" => {
                (Function::ContainsAll, whole, &Type::Bool)
            }
            "excludesAll" | "is_disjoint" => (Function::Intersection, whole, &Type::Bool),
            "get" | "at" if is_ordered => (Function::At, &Type::Int, item),
            "including" | "append" => (Function::Append, item, whole),
            "prepend" if is_ordered => (Function::Prepend, item, whole),
            "excluding" => (Function::Without, item, whole),
            "count" => (Function::Occurrences, item, &Type::Int),
            "union" => (Function::Union, whole, whole),
            "intersection" => (Function::Intersection, whole, whole),
            "difference" => (Function::Difference, whole, whole),
            _ => return Ok(None),
        };
        let argument = self.typed(argument, wanted)?;
        let operands = match name {
            // A range is not listed just to look into it, so it may be of any size.
            "contains" | "includes" if receiver.term == Term::Apply(Function::Range) => {
                function = Function::Within;
                [receiver.operands, vec![argument]].concat()
            }
            "at" => vec![receiver, argument.minus_one()],
            "is_subset" => vec![argument, receiver],
            _ => vec![receiver, argument],
        };
        let node = Node::apply(span, function, operands);
        let node = match name {
            "excludes" => node.under(Term::Not),
            "excludesAll" | "is_disjoint" => is_empty(span, node, true),
            _ => node,
        };
        Ok(Some((node, found.clone())))
    }

    /// A method that takes an expression on each item. Only `forAll` and `exists` may name several.
    pub fn iterate(
        &mut self,
        call: Call<'_>,
        iteration: Iteration,
        binders: &[&'a str],
        body: &Syntax<'a>,
    ) -> Lookup {
        let Some(item) = call.whole.item() else {
            return Ok(None);
        };
        let (&binder, others) = binders.split_first().unwrap_or((&"", &[]));
        let (receiver, span) = (call.receiver.clone(), call.span);
        if !others.is_empty() {
            if !matches!(iteration, Iteration::All | Iteration::Any) {
                return Ok(None);
            }
            // The collection is bound first, since a node cannot be used at two depths.
            let depth = self.items.len();
            let inner = self.with("the collection", call.whole.clone(), |it| {
                it.nested(span, depth, iteration, binders, body)
            })?;
            return Ok(Some((
                Node::new(span, Term::Let, [receiver, inner]),
                Type::Bool,
            )));
        }
        let (body, of) = self.with(binder, item.clone(), |it| it.body(iteration, item, body))?;
        let (body, found) = match iteration {
            Iteration::Map if call.name != "map" => {
                return Ok(Some(collected(span, receiver, (body, of))));
            }
            Iteration::Map => (body, Type::Sequence(of.into())),
            Iteration::Select if call.name == "reject" => {
                (body.under(Term::Not), call.whole.clone())
            }
            Iteration::Select => (body, call.whole.clone()),
            Iteration::Find => (body, item.clone()),
            Iteration::Closure => (body, of),
            _ => (body, Type::Bool),
        };
        Ok(Some((
            Node::new(span, Term::Iterate(iteration), [receiver, body]),
            found,
        )))
    }

    fn body(&mut self, iteration: Iteration, item: &Type, body: &Syntax<'a>) -> Checked {
        match iteration {
            Iteration::Map | Iteration::Unique => self.operand(body),
            Iteration::Closure => {
                let (node, of) = as_collection(self.check(body)?);
                Ok((
                    node,
                    self.unify(&body.span, &of, &Type::Set(item.clone().into()))?,
                ))
            }
            _ => Ok((self.typed(body, &Type::Bool)?, Type::Bool)),
        }
    }

    /// One iteration inside another for each binder, over the collection that is bound at `depth`.
    fn nested(
        &mut self,
        span: &Span,
        depth: usize,
        iteration: Iteration,
        binders: &[&'a str],
        body: &Syntax<'a>,
    ) -> Result<Node, ExprError> {
        let Some((binder, others)) = binders.split_first() else {
            return self.typed(body, &Type::Bool);
        };
        let (collection, of) = self.item(span, depth);
        let item = of.item().cloned().unwrap_or(Type::Any);
        let inner = self.with(binder, item, |it| {
            it.nested(span, depth, iteration, others, body)
        })?;
        Ok(Node::new(
            span,
            Term::Iterate(iteration),
            [collection, inner],
        ))
    }
}

/// A method of a collection that takes no argument.
pub(super) fn query(
    Call {
        span,
        name,
        receiver,
        whole,
    }: Call<'_>,
) -> Option<(Node, Type)> {
    let item = whole.item()?.clone();
    let number = if item == Type::Real {
        Some(Type::Real)
    } else {
        item.common(&Type::Int)
    };
    let is_ordered = matches!(whole, Type::Sequence(_));
    let (function, found) = match name {
        "iter" | "into_iter" | "copied" | "cloned" => return Some((receiver, whole.clone())),
        "is_empty" | "isEmpty" | "notEmpty" => {
            return Some((is_empty(span, receiver, name != "notEmpty"), Type::Bool));
        }
        "first" | "front" if is_ordered => {
            return Some((
                Node::apply(span, Function::At, [receiver, Node::int(span, 0)]),
                item,
            ));
        }
        "last" | "back" if is_ordered => (Function::Last, item),
        "len" | "size" | "count" => (Function::Length, Type::Int),
        // The sum of no floats is a float too.
        "sum" if item == Type::Real => {
            return Some((
                Node::apply(span, Function::Sum, [receiver]).under(Term::Math(Math::AsReal)),
                item,
            ));
        }
        "sum" => (Function::Sum, number?),
        "min" => (Function::Least, number?),
        "max" => (Function::Greatest, number?),
        "flatten" if is_ordered => (
            Function::Flatten,
            Type::Sequence(item.item()?.clone().into()),
        ),
        "flatten" => (Function::Flatten, Type::Set(item.item()?.clone().into())),
        "asSet" => (Function::AsSet, Type::Set(item.into())),
        "asSequence" => (Function::AsSequence, Type::Sequence(item.into())),
        _ => return None,
    };
    Some((Node::apply(span, function, [receiver]), found))
}

pub(super) fn is_empty(span: &Span, collection: Node, wanted: bool) -> Node {
    let length = collection.under(Term::Apply(Function::Length));
    Node::new(span, Term::Same(wanted), [length, Node::int(span, 0)])
}
