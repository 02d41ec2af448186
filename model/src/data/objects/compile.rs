//! Type-checks the queries, invariants and contracts of classes.

use std::sync::Arc;

use super::diagram::{Attribute, Signature};
use super::{Objects, Operation};
use crate::data::Condition;
use crate::data::keys::{ClassKeys, InvariantKeys, named};
use crate::expr::{ClassId, ExprError, Query, Scope, Type};
use crate::settings::{Entries, Spanned, Text, TomlFile};
use crate::{Place, SpecError, name};

type Bound = Vec<(Arc<str>, Type)>;

impl Objects {
    /// `scope` has the machine's variables.
    pub(crate) fn compile(
        &mut self,
        scope: Scope<'_>,
        keys: &Entries<ClassKeys>,
        file: &TomlFile,
    ) -> Result<(), SpecError> {
        let mut bodies = Vec::new();
        for (name, keys) in &keys.0 {
            let owner = self.class_named(name, file)?;
            for (head, body) in &keys.queries.0 {
                let Signature { head, parameters } = self.signature(owner, head, file)?;
                let result = self.written_type(&head.of);
                self.classes.queries.push(Query::new(
                    &head.name,
                    owner,
                    self.typed(&parameters),
                    result.clone(),
                ));
                self.wording.push(format!("{} {body}", head.name));
                bodies.push((&**body, result, head.place));
            }
        }
        // A query's type may be known only once that of another is, and its own recursion fits any type until then.
        for _ in 0..bodies.len() {
            self.define_queries(scope, &bodies);
        }
        if let Some(error) = self.define_queries(scope, &bodies) {
            return Err(error);
        }
        for (name, keys) in &keys.0 {
            let owner = self.class_named(name, file)?;
            let bound = self.with_self(owner, &[]);
            let invariants = self.conditions(
                Scope {
                    bound: &bound,
                    ..scope
                },
                &keys.invariants,
                file,
            )?;
            self.invariants
                .extend(invariants.into_iter().map(|it| (owner, it)));
            for (name, keys) in &keys.operations.0 {
                let signature = self.signature(owner, name, file)?;
                let parameters = match &keys.parameters {
                    Some(table) => table
                        .0
                        .iter()
                        .map(|(name, of)| (name.get_ref().as_str().into(), self.written_type(of)))
                        .collect(),
                    None => self.typed(&signature.parameters),
                };
                let (mut bound, result) = (
                    self.with_self(owner, &parameters),
                    self.written_type(&signature.head.of),
                );
                let pre = self.conditions(
                    Scope {
                        bound: &bound,
                        ..scope
                    },
                    &keys.pre,
                    file,
                )?;
                bound.push(("result".into(), result.clone()));
                let post = self.conditions(
                    Scope {
                        bound: &bound,
                        has_past: true,
                        ..scope
                    },
                    &keys.post,
                    file,
                )?;
                self.operations.push(Operation {
                    name: signature.head.name,
                    owner,
                    parameters,
                    result,
                    pre,
                    post,
                });
            }
        }
        Ok(())
    }

    /// What a key says of an operation, with what the diagram adds.
    fn signature(
        &self,
        owner: ClassId,
        key: &Text,
        file: &TomlFile,
    ) -> Result<Signature, SpecError> {
        let place = file.place(key);
        let mut signature = Signature::read(key.get_ref(), &place).ok_or_else(|| {
            ExprError::new(
                format!("`{}` is no signature", key.get_ref()),
                "write `name` or `name(limit: Integer): Boolean`",
            )
            .at(&place)
        })?;
        let class = self
            .diagram
            .classes
            .iter()
            .filter(|it| it.name == self.classes.name(owner));
        let mut drawn = class.flat_map(|it| &it.operations);
        if let Some(drawn) = drawn.find(|it| name::same(&it.head.name, key.get_ref())) {
            (signature.head.of, signature.parameters) =
                (drawn.head.of.clone(), drawn.parameters.clone());
        }
        Ok(signature)
    }

    fn typed(&self, parameters: &[Attribute]) -> Bound {
        parameters
            .iter()
            .map(|it| (it.name.as_str().into(), self.written_type(&it.of)))
            .collect()
    }

    fn with_self(&self, owner: ClassId, parameters: &[(Arc<str>, Type)]) -> Bound {
        [
            &[("self".into(), self.classes.object_type(owner))],
            parameters,
        ]
        .concat()
    }

    /// Defines those that check, and gives the first error.
    fn define_queries(
        &mut self,
        scope: Scope<'_>,
        bodies: &[(&str, Type, Place)],
    ) -> Option<SpecError> {
        let mut first = None;
        for (position, (text, wanted, place)) in bodies.iter().enumerate() {
            let query = &self.classes.queries[position];
            let bound = self.with_self(query.owner, &query.parameters);
            let scope = Scope {
                classes: Some(&self.classes),
                bound: &bound,
                ..scope
            };
            match scope.expression(text, wanted) {
                Ok(body) => self.classes.queries[position].define(body),
                Err(error) => {
                    let error = error
                        .or_else("; a recursive query may need its type, as in `\"top(): Job\"`");
                    first.get_or_insert(error.within("the query", text).at(place));
                }
            }
        }
        first
    }

    fn conditions(
        &self,
        scope: Scope<'_>,
        keys: &Option<Spanned<InvariantKeys>>,
        file: &TomlFile,
    ) -> Result<Vec<Condition>, SpecError> {
        let scope = Scope {
            classes: Some(&self.classes),
            ..scope
        };
        let read = |(name, text, place): (Option<String>, &str, Place)| {
            let predicate = scope
                .predicate(text)
                .map_err(|error| error.within("the condition", text).at(&place))?;
            Ok(Condition {
                name,
                predicate,
                place,
            })
        };
        keys.iter()
            .flat_map(|it| named(file, it.get_ref(), file.place(it)))
            .map(read)
            .collect()
    }
}
