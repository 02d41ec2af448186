//! Reads a machine's states and events off the source, so that a spec can be checked before any test runs.

use syn::{FnArg, Item, Type};

use super::index::Index;
use super::items::Located;
use super::naming::nested_field;
use crate::machine::Function;
use crate::machine::returned::{type_arguments, type_name};
use crate::syntax;

/// Looks through what holds a value without adding states of its own.
fn held(mut of: &Type) -> &Type {
    loop {
        of = match (of, type_name(of).as_deref(), type_arguments(of).as_slice()) {
            (Type::Reference(it), ..) => &it.elem,
            (_, Some("Box" | "Rc" | "Arc" | "Pin" | "Cell" | "RefCell" | "Mutex" | "RwLock"), [inner]) => {
                inner
            }
            _ => return of,
        };
    }
}

/// The variants of the enum that a variable and its fields lead to. Empty unless that is certain.
pub(super) fn of_path(
    index: &Index,
    owner: &Located,
    function: Function,
    names: &[String],
    nests: bool,
) -> Option<Vec<String>> {
    let (root, fields) = names.split_first()?;
    let of = function.signature.inputs.iter().find_map(|input| match (input, &*owner.item) {
        (FnArg::Receiver(_), Item::Impl(it)) if root == "self" => Some(&*it.self_ty),
        (FnArg::Typed(it), _) if syntax::text(&it.pat).trim_start_matches("mut ") == root => Some(&*it.ty),
        _ => None,
    })?;
    let mut located = index.item_of(&owner.module, held(of))?;
    for name in fields {
        let Item::Struct(it) = &*located.item else { return None };
        let mut numbered = it.fields.iter().enumerate();
        let (_, field) = numbered.find(|(at, field)| {
            field.ident.as_ref().map_or(at.to_string(), syn::Ident::to_string) == *name
        })?;
        located = index.item_of(&located.module, held(&field.ty))?;
    }
    let Item::Enum(it) = &*located.item else { return None };
    let is_payload = |field: &syn::Field| {
        index.item_of(&located.module, &field.ty).is_some_and(|it| matches!(&*it.item, Item::Struct(_)))
    };
    let is_certain = |variant: &syn::Variant| {
        syntax::conditions(&variant.attrs).is_empty()
            && (!nests || nested_field(variant).is_none_or(is_payload))
    };
    it.variants.iter().map(|variant| is_certain(variant).then(|| syntax::plain(&variant.ident))).collect()
}
