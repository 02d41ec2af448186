//! Tries each shape of machine on each item.

use std::borrow::Cow;

use syn::Item;

use super::finding::{Finding, StateField};
use super::values;
use crate::declaration::Declaration;
use crate::function::{Function, functions};
use crate::items::{self, Located};
use crate::krate::Crate;
use crate::parts::Named;
use crate::resolver::Definition;
use crate::syntax;

/// Something that looks like a machine.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its type or function.
    pub named: Named,
    /// Its keys, without a name.
    pub declaration: Declaration,
    /// Its `path:line`.
    pub place: String,
    /// What makes it look like one, as a phrase.
    pub evidence: String,
    /// Why it should be left out until the user has looked at it, as a clause.
    pub doubt: Option<&'static str>,
    /// The names of its states, as far as the source shows them.
    pub states: Vec<String>,
    path: Definition,
    holds: Option<Definition>,
    field: Option<StateField>,
}

impl<'a> Crate<'a> {
    /// The likely machines outside test code that no attribute declares, in the order of the source.
    pub fn candidates(&self) -> Vec<Candidate> {
        let product = self.items.iter().filter(|it| !it.is_test);
        let mut found: Vec<Candidate> = product.flat_map(|it| self.candidates_in(it)).collect();
        // Each state is declared once. An entry that is in doubt displaces only another such.
        let all = found.clone();
        found.retain(|own| {
            let rivals = all
                .iter()
                .filter(|it| it.doubt.is_none() || own.doubt.is_some());
            let mut pairs = rivals.filter_map(|it| it.field.as_ref().zip(own.field.as_ref()));
            !pairs.any(|(rival, own)| rival.is_better_than(own))
        });
        // An enum whose methods make its next value is watched through the field that holds it, or else by itself.
        let in_fields = found
            .iter()
            .filter(|it| it.doubt.is_none() && it.field.is_some());
        let in_fields = Vec::from_iter(in_fields.filter_map(|it| it.holds.clone()));
        let enums = found.iter().filter(|it| it.declaration.state == "self");
        let enums = Vec::from_iter(enums.map(|it| it.path.clone()));
        for it in &mut found {
            let is_held = it.declaration.state == "self" && in_fields.contains(&it.path);
            let is_local =
                it.field.is_none() && it.holds.as_ref().is_some_and(|it| enums.contains(it));
            if is_held || is_local {
                it.doubt = Some("another entry has the same states");
            }
        }
        found
    }

    fn candidates_in(&self, located: &'a Located<'a>) -> Vec<Candidate> {
        let (Some(name), Some(path)) = (items::name(&located.item), located.path()) else {
            return Vec::new();
        };
        let is_own = |owner: &&Located| match &*owner.item {
            Item::Impl(it) => {
                let of_trait = it
                    .trait_
                    .as_ref()
                    .is_some_and(|it| *name == syntax::last_name(&it.0));
                !owner.is_test && (of_trait || self.resolver.self_type(owner).contains(&path))
            }
            _ => std::ptr::addr_eq(*owner, located),
        };
        let owners: Vec<&Located> = self.items.iter().filter(is_own).collect();
        let is_declared = |owner: &&Located| {
            let has_ours = |attributes| {
                !self
                    .machine_attributes(&owner.module, attributes)
                    .is_empty()
            };
            has_ours(syntax::item_attributes(&owner.item))
                || functions(&owner.item)
                    .iter()
                    .any(|it| has_ours(it.attributes))
        };
        if owners.iter().any(is_declared) {
            return Vec::new();
        }
        let functions: Vec<Function> = owners
            .iter()
            .flat_map(|owner| functions(&owner.item))
            .collect();
        let mut findings = match &*located.item {
            Item::Struct(it) => self
                .in_fields(located, &functions)
                .into_iter()
                .chain(values::typestate(it, &functions))
                .collect(),
            Item::Enum(it) => Vec::from_iter(self.in_enum(located, it, &functions)),
            Item::Trait(it) => {
                return self.described(located, name, &path, values::pattern(it, owners.len() - 1));
            }
            _ => Vec::new(),
        };
        findings.extend(
            functions
                .iter()
                .filter_map(|&function| self.in_local(located, function)),
        );
        self.described(located, name, &path, findings)
    }

    fn described(
        &self,
        located: &Located,
        name: &syn::Ident,
        path: &[String],
        findings: impl IntoIterator<Item = Finding>,
    ) -> Vec<Candidate> {
        let (definition, path) = (path, path.join("::"));
        let candidate = |Finding {
                             declaration,
                             evidence,
                             is_likely,
                             method,
                             states,
                             holds,
                             field,
                         }| Candidate {
            named: match (method, &*located.item) {
                (_, Item::Fn(_)) => Named::Function(path.clone()),
                (Some(method), _) => Named::Function(format!("{path}::{method}")),
                (None, _) => Named::Types(vec![path.clone()]),
            },
            declaration,
            states,
            path: definition.to_vec(),
            holds,
            field,
            place: format!("{}:{}", self.source(located).path, name.span().start().line),
            evidence,
            doubt: match self.is_built(located) {
                false => Some("the default build may not have it"),
                true => (!is_likely).then_some("it may be plain data"),
            },
        };
        findings.into_iter().map(candidate).collect()
    }

    /// Whether it is certain that `cfg` keeps an item and the modules around it.
    fn is_built(&self, located: &Located) -> bool {
        let holds = |attribute: &syn::Attribute| {
            !attribute.path().is_ident("cfg")
                || attribute.parse_args().is_ok_and(|it| self.build.holds(&it))
        };
        // An item that a macro was given may get a `cfg` from it.
        let is_kept = |it: &Located| {
            matches!(it.item, Cow::Borrowed(_))
                && syntax::item_attributes(&it.item).iter().all(holds)
        };
        let modules = self.declarations(&located.module);
        is_kept(located)
            && self
                .source(located)
                .file()
                .is_some_and(|file| file.attrs.iter().all(holds))
            && modules.into_iter().all(|it| it.into_iter().any(is_kept))
    }
}
