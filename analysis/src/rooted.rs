//! Lets a type that is written in one module keep its meaning in another.

use std::collections::BTreeSet;

use syn::Type;
use syn::visit_mut::{self, VisitMut};

use crate::items::Located;
use crate::resolver::{Definition, Resolver};
use crate::syntax;
use crate::types::instantiated;

/// A path from the crate's root, as code spells it.
fn spelled(path: &[String]) -> String {
    let names = path.iter().map(|name| format!("::r#{name}"));
    format!("crate{}", names.collect::<String>())
}

/// A type inside a definition, with the arguments that `used` gives.
///
/// Each of its own paths starts at the definition's module. That suits a [`Resolver`], which knows no privacy, but not rustc.
pub fn member(of: &Type, definition: &Located, generics: &syn::Generics, used: &Type) -> Type {
    let (mut of, mut moved_generics) = (of.clone(), generics.clone());
    if let Ok(module) = syn::parse_str(&spelled(&definition.module)) {
        let mut rooting = Rooting { module, generics };
        rooting.visit_type_mut(&mut of);
        rooting.visit_generics_mut(&mut moved_generics);
    }
    instantiated(&of, &moved_generics, used)
}

struct Rooting<'a> {
    module: syn::Path,
    generics: &'a syn::Generics,
}

impl VisitMut for Rooting<'_> {
    fn visit_type_path_mut(&mut self, it: &mut syn::TypePath) {
        // Nothing is known of `<T as Trait>::Output`, wherever it stands.
        if it.qself.is_none() {
            visit_mut::visit_type_path_mut(self, it);
        }
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let is_free = |first: &syn::PathSegment| {
            let mut parameters = self.generics.type_params();
            first.ident != "Self" && !parameters.any(|it| it.ident == first.ident)
        };
        if path.leading_colon.is_none() && path.segments.first().is_some_and(is_free) {
            let own = std::mem::replace(path, self.module.clone());
            path.segments.extend(own.segments);
        }
    }
}

/// The last name of a path where it is defined, whatever an import calls it.
pub fn defined_name(resolver: &Resolver, module: &[String], path: &syn::Path) -> String {
    let found = resolver.resolve(module, &syntax::segments(path));
    let name = found.first().and_then(|it| it.last());
    let written = syntax::last_name(path);
    let imported = || {
        resolver
            .original_names(&written)
            .into_iter()
            .find(|it| *it != written)
    };
    name.cloned().or_else(imported).unwrap_or(written)
}

/// The path by which code in a module can name a definition, through a `pub use` if its own module is private.
pub fn path_from(
    resolver: &Resolver,
    items: &[Located],
    module: &[String],
    of: &Definition,
) -> String {
    let name = &of[of.len().saturating_sub(1)..];
    // An item of a function's body has no other path.
    if resolver.resolve(module, name).contains(of) {
        return format!("r#{}", name.concat());
    }
    let is_seen = |it: &&Located| module.starts_with(&it.module);
    let is_hidden = |path: &[String]| {
        items.iter().filter(|it| !is_seen(it)).any(|it| {
            matches!(&*it.item, syn::Item::Mod(own) if matches!(own.vis, syn::Visibility::Inherited)
                && path.starts_with(&[&it.module[..], &[syntax::plain(&own.ident)]].concat()))
        })
    };
    let exports = items.iter().filter(|it| {
        matches!(&*it.item, syn::Item::Use(own) if is_seen(it) || !matches!(own.vis, syn::Visibility::Inherited))
    });
    let modules = BTreeSet::from_iter(exports.map(|it| &it.module));
    let kept = modules.iter().map(|it| [it, name].concat());
    // An export may also give it another name.
    let renamed = modules.iter().flat_map(|&it| {
        let names = resolver.imported_names(it).into_iter();
        names.map(move |name| [&it[..], std::slice::from_ref(name)].concat())
    });
    let mut paths = std::iter::once(of.clone()).chain(kept).chain(renamed);
    let open = paths.find(|path| resolver.resolve(&[], path).contains(of) && !is_hidden(path));
    spelled(open.as_ref().unwrap_or(of))
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;

    /// The items of each module, which is given by its path.
    fn items(modules: &[(&str, &str)]) -> Vec<Located<'static>> {
        let mut found = Vec::new();
        for (module, text) in modules {
            let file = syn::parse_file(text).unwrap();
            found.extend(file.items.into_iter().map(|item| Located {
                item: Cow::Owned(item),
                file: 0,
                module: path(module),
                is_test: false,
            }));
        }
        found
    }

    fn path(text: &str) -> Definition {
        text.split_terminator("::").map(str::to_owned).collect()
    }

    #[test]
    fn an_alias_has_its_own_modules_names_and_its_users_arguments() {
        let items = items(&[
            ("", "mod a; mod b;"),
            (
                "a",
                "type Pair<T> = (Own, T, Error); struct Own; use std::io::Error;",
            ),
            ("b", "struct Own; struct Error;"),
        ]);
        let (resolver, user) = (Resolver::new(&items, 2024), path("b"));
        let used = syn::parse_str("crate::a::Pair<Own>").unwrap();
        let definition = resolver.item_or_alias(&user, &used).unwrap();
        let syn::Item::Type(alias) = &*definition.item else {
            panic!("no alias")
        };
        let Type::Tuple(tuple) = member(&alias.ty, definition, &alias.generics, &used) else {
            panic!("no tuple")
        };
        let meaning = |at: usize| resolver.item_of(&user, &tuple.elems[at])?.path();
        assert_eq!(
            [0, 1, 2].map(meaning),
            [Some(path("a::Own")), Some(path("b::Own")), None]
        );
        assert!(resolver.is_of_other_crate(&user, &tuple.elems[2]));
    }

    #[test]
    fn a_path_goes_through_no_private_module_or_import() {
        let items = items(&[
            ("", "mod a; mod b; mod c;"),
            ("b", "use crate::a::Way;"),
            (
                "a",
                "mod hidden; pub use hidden::{Way, Inner as Outer}; pub enum Open {}",
            ),
            ("a::hidden", "pub enum Way {} pub enum Inner {}"),
        ]);
        let resolver = Resolver::new(&items, 2024);
        for (user, item, expected) in [
            ("b", "a::hidden::Way", "Way"),
            ("c", "a::hidden::Way", "crate::a::Way"),
            ("c", "a::Open", "crate::a::Open"),
            ("c", "a::hidden::Inner", "crate::a::Outer"),
        ] {
            let found = path_from(&resolver, &items, &path(user), &path(item));
            assert_eq!(found.replace("r#", ""), expected);
        }
    }
}
