//! The properties of records and objects, and the queries of objects.

use std::sync::Arc;

use super::check::{Checked, Checker};
use super::collection::{Lookup, collected};
use super::lex::Span;
use super::parse::{Form, Method, Syntax};
use super::term::{Node, Term};
use super::{ClassId, Classes, ExprError, Type};
use crate::name;

impl<'a> Checker<'a> {
    fn class(&self, syntax: &Syntax<'a>) -> Result<(&'a Classes, ClassId), ExprError> {
        let written = self.quote(&syntax.span);
        let Some(classes) = self
            .scope
            .classes
            .filter(|_| matches!(syntax.form, Form::Name(_)))
        else {
            let cure =
                "speak of objects in an invariant or a contract, and give the machine `classes`";
            return Err(ExprError::new(
                format!("`{written}` is no class here"),
                cure,
            ));
        };
        let class = classes.class(written).ok_or_else(|| {
            ExprError::new(
                format!("there is no class `{written}`"),
                name::suggest(written, classes.names(), "draw it in the class diagram"),
            )
        })?;
        Ok((classes, class))
    }

    pub fn instances(&self, span: &Span, class: &Syntax<'a>) -> Checked {
        let (classes, class) = self.class(class)?;
        Ok((
            Node::new(span, Term::Instances(class), []),
            Type::Set(classes.object_type(class).into()),
        ))
    }

    /// A field of a record, or a feature of an object.
    pub fn property(
        &self,
        span: &Span,
        (node, of): (Node, Type),
        wanted: &str,
    ) -> Option<(Node, Type)> {
        let (term, found) = match of {
            Type::Record(fields) => {
                let (field, found) = fields.into_iter().find(|it| name::same(&it.0, wanted))?;
                (Term::Field(field), found)
            }
            Type::Object(class) => {
                let classes = self.scope.classes?;
                let feature = classes.feature(class.id, wanted)?;
                (
                    Term::Navigate {
                        feature,
                        is_old: false,
                    },
                    classes.feature_type(feature),
                )
            }
            _ => return None,
        };
        Some((Node::new(span, term, [node]), found))
    }

    pub fn property_names(&self, of: &Type) -> Vec<Arc<str>> {
        match (of, self.scope.classes) {
            (Type::Record(fields), _) => fields.iter().map(|it| it.0.clone()).collect(),
            (Type::Object(class), Some(classes)) => {
                let features = classes.features(class.id).map(|(_, it)| it.name.clone());
                features
                    .chain(classes.queries.iter().map(|it| it.name.clone()))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// A property or a query. On a collection, it is that of each item.
    pub fn on_object(
        &mut self,
        span: &Span,
        (node, of): (Node, Type),
        method: &Method<'a>,
    ) -> Lookup {
        if let Some(item) = of.item() {
            let depth = self.items.len();
            let each = self.with("the item", item.clone(), |it| {
                it.on_object(span, it.item(span, depth), method)
            })?;
            return Ok(each.map(|each| collected(span, node, each)));
        }
        if !method.is_call
            && let Some(found) = self.property(span, (node.clone(), of.clone()), method.name)
        {
            return Ok(Some(found));
        }
        let (Type::Object(own), Some(classes)) = (&of, self.scope.classes) else {
            return Ok(None);
        };
        let mut operands = vec![node];
        let (term, found) = match (method.name, &method.arguments[..]) {
            (name @ ("oclIsKindOf" | "oclIsTypeOf"), [class]) => (
                Term::IsOf {
                    class: self.class(class)?.1,
                    is_exact: name == "oclIsTypeOf",
                },
                Type::Bool,
            ),
            ("oclAsType", [class]) => {
                let (_, class) = self.class(class)?;
                (Term::Cast(class), classes.object_type(class))
            }
            (name, arguments) => {
                let fits = |&it: &usize| classes.queries[it].parameters.len() == arguments.len();
                let Some(position) = classes.query(own.id, name).filter(fits) else {
                    return Ok(None);
                };
                let query = &classes.queries[position];
                for ((_, wanted), argument) in query.parameters.iter().zip(arguments) {
                    operands.push(self.typed(argument, wanted)?);
                }
                (Term::Query(position), query.result.clone())
            }
        };
        Ok(Some((Node::new(span, term, operands), found)))
    }
}
