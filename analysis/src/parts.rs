//! Finds the impls and functions that make up each machine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use syn::{Attribute, Item, Meta};

use crate::arguments::parse_arguments;
use crate::declaration::{Declaration, default_name};
use crate::function::{Function, functions};
use crate::items::Located;
use crate::krate::Crate;
use crate::resolver::Definition;
use crate::syntax::{self, segments};

/// The code that a `[[machine]]` names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Named {
    /// `type`: one path, or several for typestate.
    Types(Vec<String>),
    /// `function`.
    Function(String),
}

/// A `[[machine]]` of the crate's package.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// Its position among the build's configured machines.
    pub position: usize,
    /// What it names.
    pub named: &'a Named,
    /// Its keys.
    pub declaration: &'a Declaration,
}

/// An impl or a function that belongs to a machine.
pub struct Part<'a> {
    pub owner: &'a Located<'a>,
    pub functions: Vec<Function<'a>>,
    /// With its name filled in.
    pub declaration: Declaration,
    /// The [`Wanted::position`], if statecov.toml declares it.
    pub configured: Option<usize>,
    /// The attribute, if one declares it.
    pub attribute: Option<Meta>,
    /// The types that it makes the machine's, even those without an impl.
    pub types: BTreeSet<Definition>,
}

impl Part<'_> {
    pub fn name(&self) -> &str {
        self.declaration.name.as_deref().unwrap_or_default()
    }
}

fn named(declaration: &Declaration, default: Option<&String>) -> Declaration {
    Declaration {
        name: declaration.name.clone().or(default.cloned()),
        ..declaration.clone()
    }
}

/// The names along a path such as `tcp::Socket<'a>`. Text that is no path names nothing, which is reported.
pub fn names(path: &str) -> Vec<String> {
    syn::parse_str(path).map_or_else(|_| vec![path.to_owned()], |path| segments(&path))
}

impl<'a> Crate<'a> {
    /// Our attributes among these, each with the `cfg` predicates that it needs.
    pub fn machine_attributes(
        &self,
        module: &[String],
        attributes: &[Attribute],
    ) -> Vec<(Meta, Vec<Meta>)> {
        let is_ours = |meta: &Meta| {
            self.resolver
                .is_foreign(module, &segments(meta.path()), &["statecov", "machine"])
        };
        let all = attributes
            .iter()
            .flat_map(|it| crate::cfg::unfolded(&it.meta));
        all.filter(|(meta, _)| is_ours(meta)).collect()
    }

    /// The parts that an item's attributes, and those of its methods, declare in this build.
    pub fn declared_parts(&self, owner: &'a Located<'a>) -> Vec<Part<'a>> {
        let Some(default) = default_name(&owner.item) else {
            return Vec::new();
        };
        let all = functions(&owner.item);
        let mut holders = vec![(syntax::item_attributes(&owner.item), all.clone())];
        if let Item::Impl(_) = &*owner.item {
            holders.extend(
                all.iter()
                    .map(|&function| (function.attributes, vec![function])),
            );
        }
        let mut parts = Vec::new();
        for (attributes, functions) in holders {
            for (meta, predicates) in self.machine_attributes(&owner.module, attributes) {
                // An attribute with a mistake is left to its macro, which reports it.
                if predicates
                    .iter()
                    .all(|predicate| self.build.holds(predicate))
                    && let Meta::List(list) = &meta
                    && let Ok(declaration) = parse_arguments(list.tokens.clone())
                {
                    parts.push(Part {
                        owner,
                        functions: functions.clone(),
                        declaration: named(&declaration, Some(&default)),
                        configured: None,
                        attribute: Some(meta),
                        types: self.resolver.self_type(owner),
                    });
                }
            }
        }
        parts
    }

    /// What a path of statecov.toml names. It may start with the crate's name.
    fn resolve_from_root(&self, path: &[String]) -> BTreeSet<Definition> {
        let found = self.resolver.resolve(&[], path);
        match path {
            [first, rest @ ..] if found.is_empty() && first == self.build.name => {
                self.resolver.resolve(&[], rest)
            }
            _ => found,
        }
    }

    /// Whether an impl's type is defined outside test code.
    fn is_for_product(&self, owner: &Located) -> bool {
        let types = self.resolver.self_type(owner);
        let mut definitions = types.iter().filter_map(|it| self.resolver.definition(it));
        definitions.any(|it| !it.is_test)
    }

    /// The parts that a `[[machine]]` names. A trait stands for its impls.
    pub fn configured_parts(&self, wanted: &Wanted) -> Vec<Part<'a>> {
        let (mut types, mut free) = (BTreeSet::new(), BTreeSet::new());
        let (name, is_function) = match wanted.named {
            Named::Types(paths) => {
                types.extend(
                    paths
                        .iter()
                        .flat_map(|path| self.resolve_from_root(&names(path))),
                );
                (paths.first().and_then(|path| names(path).pop()), false)
            }
            Named::Function(path) => {
                let mut path = names(path);
                free = self.resolve_from_root(&path);
                let name = path.pop();
                types = self.resolve_from_root(&path);
                (name, true)
            }
        };
        let mut parts = Vec::new();
        for owner in self.items {
            let mut functions = functions(&owner.item);
            let is_wanted = match &*owner.item {
                Item::Impl(it) => {
                    functions.retain(|it| !is_function || Some(it.name()) == name);
                    // What tests add to a type of the product sets it up or drives it, as a test does.
                    if !is_function && self.is_for_product(owner) {
                        if owner.is_test {
                            continue;
                        }
                        functions.retain(|it| !crate::cfg::is_test_code(it.attributes));
                    }
                    let of_trait = it
                        .trait_
                        .iter()
                        .flat_map(|it| self.resolver.resolve(&owner.module, &segments(&it.0)));
                    let mut meanings = of_trait.chain(self.resolver.self_type(owner));
                    meanings.any(|it| types.contains(&it)) && !(is_function && functions.is_empty())
                }
                Item::Fn(_) => owner.path().is_some_and(|path| free.contains(&path)),
                _ => false,
            };
            if is_wanted {
                parts.push(Part {
                    owner,
                    functions,
                    declaration: named(wanted.declaration, name.as_ref()),
                    configured: Some(wanted.position),
                    attribute: None,
                    types: &self.resolver.self_type(owner) | &types,
                });
            }
        }
        parts
    }
}
