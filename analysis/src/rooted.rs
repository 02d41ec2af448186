//! Lets a type that is written in one module keep its meaning in another.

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
    name.cloned().unwrap_or_else(|| syntax::last_name(path))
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
    let mut paths =
        std::iter::once(of.clone()).chain(exports.map(|it| [&it.module, name].concat()));
    let open = paths.find(|path| resolver.resolve(&[], path).contains(of) && !is_hidden(path));
    spelled(open.as_ref().unwrap_or(of))
}
