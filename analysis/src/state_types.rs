//! Tells apart the states of one machine that are types of the same name, such as `rx::Wait` and `tx::Wait`.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{Item, ItemTrait, Type};

use crate::krate::Crate;
use crate::parts::Part;
use crate::resolver::{Definition, Resolver};
use crate::syntax;
use crate::types::{referent, type_arguments, type_name};

/// The types that share their name with another state, each with as much of its path as makes it unique.
#[derive(Clone, Debug, Default)]
pub struct Qualified(BTreeMap<Definition, String>);

impl Qualified {
    /// Among a typestate's own types, and the last arguments that its impls and signatures give them.
    pub fn in_typestate(krate: &Crate, parts: &[&Part]) -> Self {
        let types: BTreeSet<Definition> = parts.iter().flat_map(|it| it.types.clone()).collect();
        let mut search = LastArguments {
            resolver: &krate.resolver,
            module: &[],
            types: &types,
            found: types.clone(),
        };
        let defaults = types
            .iter()
            .filter_map(|it| default_of(krate, it)?.definition);
        search.found.extend(defaults);
        for located in krate.items.iter().filter(|it| !it.is_test) {
            search.module = &located.module;
            match &*located.item {
                Item::Impl(it) => search.visit_item_impl(it),
                Item::Fn(it) => search.visit_signature(&it.sig),
                Item::Type(it) => search.visit_type(&it.ty),
                _ => {}
            }
        }
        Self::among(&search.found)
    }

    /// Among the types that implement a state pattern's trait.
    pub fn in_objects(krate: &Crate, of: &ItemTrait) -> Self {
        let mut implementers = BTreeSet::new();
        for located in krate.items.iter().filter(|it| !it.is_test) {
            if let Item::Impl(it) = &*located.item
                && let Some((path, _)) = &it.trait_
            {
                let meanings = krate
                    .resolver
                    .resolve(&located.module, &syntax::segments(path));
                let mut traits = meanings
                    .iter()
                    .filter_map(|it| krate.resolver.definition(it));
                if traits.any(|it| matches!(&*it.item, Item::Trait(it) if std::ptr::eq(it, of))) {
                    implementers.extend(krate.resolver.self_type(located));
                }
            }
        }
        Self::among(&implementers)
    }

    fn among(types: &BTreeSet<Definition>) -> Self {
        let mut names = BTreeMap::new();
        for path in types {
            let mut ends = (0..path.len()).rev().map(|start| &path[start..]);
            let is_unique =
                |end: &&[String]| types.iter().all(|it| it == path || !it.ends_with(end));
            let end = ends.find(is_unique).unwrap_or(path);
            if end.len() > 1 {
                names.insert(path.clone(), end.join("::"));
            }
        }
        Self(names)
    }

    /// The name of a type as a state.
    pub fn name(&self, of: &Definition) -> String {
        self.0.get(of).or(of.last()).cloned().unwrap_or_default()
    }

    /// All the names that have a module in them.
    pub fn names(&self) -> Vec<&str> {
        self.0.values().map(String::as_str).collect()
    }
}

/// How many types and constants a struct takes, and the state that it is in without the last, if that has a default.
pub fn default_state(
    krate: &Crate,
    of: &Definition,
    qualified: &Qualified,
) -> Option<(usize, String)> {
    let default = default_of(krate, of)?;
    let name = default.definition.map(|it| qualified.name(&it));
    Some((default.parameters, name.unwrap_or(default.written)))
}

/// The `Open` of a `struct Door<S = Open>`.
struct DefaultState {
    parameters: usize,
    written: String,
    /// None if it is another crate's.
    definition: Option<Definition>,
}

fn default_of(krate: &Crate, of: &Definition) -> Option<DefaultState> {
    let located = krate.resolver.definition(of)?;
    let Item::Struct(syn::ItemStruct { generics, .. }) = &*located.item else {
        return None;
    };
    let syn::GenericParam::Type(last) = generics.params.last()? else {
        return None;
    };
    let (_, default) = last.default.as_ref()?;
    let item = krate.resolver.item_of(&located.module, default);
    Some(DefaultState {
        parameters: generics.params.len() - generics.lifetimes().count(),
        written: type_name(default)?,
        definition: item.and_then(|it| it.path()),
    })
}

/// Finds the `Open` of each `Door<Open>`.
struct LastArguments<'a> {
    resolver: &'a Resolver<'a>,
    module: &'a [String],
    types: &'a BTreeSet<Definition>,
    found: BTreeSet<Definition>,
}

impl LastArguments<'_> {
    fn path_of(&self, of: &Type) -> Option<Definition> {
        self.resolver.item_of(self.module, referent(of))?.path()
    }
}

impl Visit<'_> for LastArguments<'_> {
    fn visit_type(&mut self, of: &Type) {
        if let Some(last) = type_arguments(of).last()
            && self.path_of(of).is_some_and(|it| self.types.contains(&it))
        {
            self.found.extend(self.path_of(last));
        }
        visit::visit_type(self, of);
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}
