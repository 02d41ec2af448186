//! The methods of a crate's types.

use statecov_analysis::items::Located;
use statecov_analysis::krate::Crate;
use statecov_analysis::syntax::is_public;
use statecov_analysis::types::{type_arguments, type_name};
use syn::{Item, Visibility};

/// Drafts code for one crate.
#[derive(Clone, Copy)]
pub struct Drafter<'a> {
    pub krate: &'a Crate<'a>,
}

/// A method, with the impl that has it.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub owner: &'a Located<'a>,
    pub of: &'a syn::ItemImpl,
    pub function: &'a syn::ImplItemFn,
}

impl Method<'_> {
    pub fn is_public(&self) -> bool {
        self.of.trait_.is_some() || is_public(&self.function.vis)
    }
}

impl<'a> Drafter<'a> {
    pub fn self_type(&self, owner: &Located) -> Option<&'a Located<'a>> {
        let Item::Impl(it) = &*owner.item else {
            return None;
        };
        self.krate.resolver.item_of(&owner.module, &it.self_ty)
    }

    pub fn impls_of(
        &self,
        of: &Located,
    ) -> impl Iterator<Item = (&'a Located<'a>, &'a syn::ItemImpl)> {
        let impls = self.krate.items.iter().filter(|owner| !owner.is_test);
        let impls = impls.filter_map(|owner| {
            if let Item::Impl(it) = &*owner.item {
                Some((owner, it))
            } else {
                None
            }
        });
        impls.filter(move |(owner, _)| {
            self.self_type(owner)
                .is_some_and(|it| std::ptr::addr_eq(it, of))
        })
    }

    pub fn methods_of(&self, of: &Located) -> Vec<Method<'a>> {
        let methods = self.impls_of(of).flat_map(|(owner, of)| {
            of.items.iter().filter_map(move |item| match item {
                syn::ImplItem::Fn(function) => Some(Method {
                    owner,
                    of,
                    function,
                }),
                _ => None,
            })
        });
        methods.collect()
    }

    /// The part of a module's path that can be named from `within` the crate, or else from outside it.
    pub fn open_part<'m>(&self, module: &'m [String], within: Option<&[String]>) -> &'m [String] {
        let is_open = |it: &&Located| matches!(&*it.item, Item::Mod(module) if sees(within, &it.module, &module.vis));
        let declarations = self.krate.declarations(module);
        let open = declarations.iter().take_while(|it| it.iter().any(is_open));
        &module[..open.count()]
    }
}

/// Whether an item of the module `parent` can be named from `within` the crate, or else from outside it.
pub fn sees(within: Option<&[String]>, parent: &[String], visibility: &Visibility) -> bool {
    match (visibility, within) {
        (Visibility::Public(_), _) => true,
        (_, None) => false,
        (Visibility::Restricted(it), Some(_)) if it.path.is_ident("crate") => true,
        (_, Some(within)) => within.starts_with(parent),
    }
}

/// What a function gives, inside any `Result` or `Option`, and whether there was one.
pub fn result(signature: &syn::Signature) -> Option<(&syn::Type, bool)> {
    let syn::ReturnType::Type(_, of) = &signature.output else {
        return None;
    };
    match (type_name(of).as_deref(), type_arguments(of).first()) {
        (Some("Result" | "Option"), Some(inner)) => Some((inner, true)),
        _ => Some((of, false)),
    }
}
