//! Reads a machine's states and events off the source, so that a spec can be checked before any test runs.

use syn::{Item, Type};

use crate::function::{Function, parameter};
use crate::items::Located;
use crate::place::Place;
use crate::resolver::Resolver;
use crate::syntax;
use crate::types::{held, type_arguments, type_name};

/// An enum of the crate.
pub struct Enum<'a> {
    pub definition: &'a syn::ItemEnum,
    module: &'a [String],
}

/// The enum that a place in a function holds, if that is certain. With `ignores_none`, it may be in an `Option`.
pub fn enum_at<'a>(
    resolver: &Resolver<'a>,
    owner: &Located,
    function: Function,
    place: &Place,
    ignores_none: bool,
) -> Option<Enum<'a>> {
    let of = match function.signature.receiver() {
        Some(_) if place.root == "self" => &function.owner?.self_ty,
        _ => &parameter(function.signature, &place.root)?.ty,
    };
    let mut located = resolver.item_of(&owner.module, held(of))?;
    for name in place.fields() {
        let (field, item) = resolver.field(located, name)?;
        let of = held(&field.ty);
        located = match (type_name(of).as_deref(), &type_arguments(of)[..]) {
            (Some("Option"), [inner]) if ignores_none => {
                resolver.item_of(&located.module, held(inner))?
            }
            _ => item?,
        };
    }
    let Item::Enum(definition) = &*located.item else {
        return None;
    };
    Some(Enum {
        definition,
        module: &located.module,
    })
}

impl Enum<'_> {
    /// The names of its values, such as `Open.Streaming`, down to a depth. Empty unless they are certain.
    pub fn variants(&self, resolver: &Resolver, depth: u8) -> Vec<String> {
        self.certain_variants(resolver, depth).unwrap_or_default()
    }

    fn certain_variants(&self, resolver: &Resolver, depth: u8) -> Option<Vec<String>> {
        let mut names = Vec::new();
        for variant in &self.definition.variants {
            if !syntax::conditions(&variant.attrs).is_empty() {
                return None;
            }
            let name = syntax::plain(&variant.ident);
            let Some(field) = nested_field(variant).filter(|_| depth > 1) else {
                names.push(name);
                continue;
            };
            let located = resolver.item_of(self.module, &field.ty)?;
            match &*located.item {
                Item::Struct(_) => names.push(name),
                Item::Enum(definition) => {
                    let module = &located.module;
                    let inner =
                        Enum { definition, module }.certain_variants(resolver, depth - 1)?;
                    names.extend(inner.iter().map(|inner| format!("{name}.{inner}")));
                }
                _ => return None,
            }
        }
        Some(names)
    }
}

/// A variant's only field, if its type could be an enum of the workspace.
pub fn nested_field(variant: &syn::Variant) -> Option<&syn::Field> {
    const FOREIGN: [&str; 2] = ["String", "Duration"];
    /// Without arguments, each of these may be the crate's own.
    const FOREIGN_HOLDERS: [&str; 6] = ["Vec", "Box", "Option", "Result", "Arc", "Rc"];
    let field =
        variant.fields.iter().next().filter(|field| {
            variant.fields.len() == 1 && syntax::conditions(&field.attrs).is_empty()
        })?;
    let Type::Path(it) = &field.ty else {
        return None;
    };
    let name = syntax::last_name(&it.path);
    let is_holder = FOREIGN_HOLDERS.contains(&&*name) && !type_arguments(&field.ty).is_empty();
    (name.starts_with(char::is_uppercase) && !FOREIGN.contains(&&*name) && !is_holder)
        .then_some(field)
}

/// Whether an item is an enum with a variant that holds another of the crate's.
pub fn is_nested(resolver: &Resolver, located: &Located) -> bool {
    let Item::Enum(it) = &*located.item else {
        return false;
    };
    let mut inner = it
        .variants
        .iter()
        .filter_map(|it| resolver.item_of(&located.module, &nested_field(it)?.ty));
    inner.any(|it| matches!(*it.item, Item::Enum(_)))
}
