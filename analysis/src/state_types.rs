//! Tells apart the states of one machine that are types of the same name, such as `rx::Wait` and `tx::Wait`.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, ItemTrait, Type};

use crate::items::Located;
use crate::krate::Crate;
use crate::parts::Part;
use crate::resolver::Definition;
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
            krate,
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
        let name = of.ident.to_string();
        let is_meant = |module: &[String], path: &syn::Path| {
            let meanings = krate.resolver.resolve(module, &syntax::segments(path));
            let mut traits = meanings
                .iter()
                .filter_map(|it| krate.resolver.definition(it));
            traits.any(|it| matches!(&*it.item, Item::Trait(it) if std::ptr::eq(it, of)))
        };
        let is_namesake = |it: &&Located| matches!(&*it.item, Item::Trait(it) if it.ident == name);
        let is_unique = krate.items.iter().filter(is_namesake).count() == 1;
        let mut implementers = BTreeSet::new();
        for located in krate.items.iter().filter(|it| !it.is_test) {
            let module = &located.module;
            match &*located.item {
                Item::Impl(it) if it.trait_.iter().any(|it| is_meant(module, &it.0)) => {
                    let types = krate.resolver.self_type(located);
                    if types.is_empty() {
                        implementers.extend(path_of(krate, module, &it.self_ty));
                    }
                    implementers.extend(types);
                }
                // Its rules may implement the trait for a type that they define, or for the only one that they are given.
                Item::Macro(it)
                    if it.ident.is_none()
                        && krate.macros.expands_to(&it.mac, &[&name])
                        && (is_unique || is_meant(module, &of.ident.clone().into())) =>
                {
                    let mut given = paths_in(it.mac.tokens.clone());
                    if given.len() > 1 {
                        given.retain(
                            |path| matches!(&path[..], [own] if defines(krate, &it.mac, own)),
                        );
                    }
                    implementers.extend(given.iter().filter_map(|it| place_of(krate, module, it)));
                }
                _ => {}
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

fn path_of(krate: &Crate, module: &[String], of: &Type) -> Option<Definition> {
    match referent(of) {
        Type::Path(it) if it.qself.is_none() => {
            place_of(krate, module, &syntax::segments(&it.path))
        }
        _ => None,
    }
}

/// Where a type is defined: by the source, by a macro that is given its name, or in another crate, whose name then comes first.
fn place_of(krate: &Crate, module: &[String], path: &[String]) -> Option<Definition> {
    if let Some(own) = krate.resolver.resolve(module, path).pop_first() {
        return Some(own);
    }
    let (module, rest) = krate.resolver.dead_end(module, path)?;
    if let [name] = &rest[..] {
        let mut modules = krate.resolver.with_globs(&module).into_iter();
        let home = modules.find(|it| is_defined_by_macro(krate, it, name))?;
        return Some([home, rest].concat());
    }
    // `T::Wait` is no module's, and std's types have two paths each.
    let is_standard = ["std", "core", "alloc"].contains(&rest[0].as_str());
    (rest[0].starts_with(char::is_lowercase) && !is_standard).then_some(rest)
}

fn is_defined_by_macro(krate: &Crate, module: &[String], name: &str) -> bool {
    let mut items = krate.items.iter().filter(|it| it.module == module);
    items.any(|located| matches!(&*located.item, Item::Macro(it) if it.ident.is_none() && defines(krate, &it.mac, name)))
}

/// Whether a call spells out a type of this name, or gives the name to rules that define types.
fn defines(krate: &Crate, call: &syn::Macro, name: &str) -> bool {
    const TYPES: [&str; 2] = ["struct", "enum"];
    let words = Vec::from_iter(paths_in(call.tokens.clone()).iter().map(|it| it.join("::")));
    match words.iter().any(|it| TYPES.contains(&it.as_str())) {
        true => words
            .windows(2)
            .any(|pair| TYPES.contains(&pair[0].as_str()) && pair[1] == name),
        false => words.iter().any(|it| it == name) && krate.macros.expands_to(call, &TYPES),
    }
}

/// Each `rx::Wait` and `Idle` among a macro's arguments.
fn paths_in(tokens: TokenStream) -> Vec<Vec<String>> {
    let (mut paths, mut colons) = (Vec::<Vec<String>>::new(), 0);
    for token in tokens {
        match (&token, paths.last_mut()) {
            (TokenTree::Ident(name), Some(path)) if colons == 2 => path.push(syntax::plain(name)),
            (TokenTree::Ident(name), _) => paths.push(vec![syntax::plain(name)]),
            (TokenTree::Group(group), _) => paths.extend(paths_in(group.stream())),
            _ => {}
        }
        colons = if syntax::is_punct(Some(&token), ":") {
            colons + 1
        } else {
            0
        };
    }
    paths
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
    Some(DefaultState {
        parameters: generics.params.len() - generics.lifetimes().count(),
        written: type_name(default)?,
        definition: path_of(krate, &located.module, default),
    })
}

/// Finds the `Open` of each `Door<Open>`.
struct LastArguments<'a> {
    krate: &'a Crate<'a>,
    module: &'a [String],
    types: &'a BTreeSet<Definition>,
    found: BTreeSet<Definition>,
}

impl Visit<'_> for LastArguments<'_> {
    fn visit_type(&mut self, of: &Type) {
        if let Some(last) = type_arguments(of).last()
            && path_of(self.krate, self.module, of).is_some_and(|it| self.types.contains(&it))
        {
            self.found.extend(path_of(self.krate, self.module, last));
        }
        visit::visit_type(self, of);
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}
