//! The crate's functions and fields by name, for questions about a call or a field whose type is not known.

use std::collections::HashMap;

use syn::{Item, ReceiverKind, Signature, Type};

use crate::function::{Function, functions};
use crate::items::Located;
use crate::krate::Crate;
use crate::resolver::Resolver;
use crate::syntax;
use crate::types::{type_arguments, type_name};

/// Ends a cycle of aliases.
const DEEPEST_TYPE: u8 = 8;

/// What the crate defines under each name.
pub struct Signatures<'a> {
    pub resolver: &'a Resolver<'a>,
    /// Those of traits too.
    all: HashMap<String, Vec<&'a Signature>>,
    /// By the address of the type that has them, and their name.
    methods: HashMap<(usize, String), (Function<'a>, &'a Located<'a>)>,
    /// Whether any field of this name may point to a value that lies elsewhere.
    fields: HashMap<String, bool>,
}

fn address(item: &Located) -> usize {
    std::ptr::from_ref(item).addr()
}

impl<'a> Signatures<'a> {
    pub fn of(krate: &'a Crate<'a>) -> Self {
        let (all, methods, fields) = Default::default();
        let mut found = Self {
            resolver: &krate.resolver,
            all,
            methods,
            fields,
        };
        krate.items.iter().for_each(|it| found.add(it));
        found
    }

    fn add(&mut self, located: &'a Located<'a>) {
        let owners = self.resolver.self_type(located);
        let mut signatures = Vec::new();
        for function in functions(&located.item) {
            signatures.push(function.signature);
            for owner in owners.iter().filter_map(|it| self.resolver.definition(it)) {
                self.methods
                    .insert((address(owner), function.name()), (function, located));
            }
        }
        match &*located.item {
            Item::Trait(it) => signatures.extend(it.items.iter().filter_map(|item| match item {
                syn::TraitItem::Fn(it) => Some(&it.sig),
                _ => None,
            })),
            Item::Struct(it) => {
                for (member, field) in it.fields.members().zip(&it.fields) {
                    let is_pointer = match type_name(&field.ty) {
                        None => matches!(field.ty, Type::Reference(_) | Type::Ptr(_)),
                        Some(name) => {
                            matches!(&*name, "Rc" | "Arc" | "Pin")
                                || name.ends_with("Guard")
                                || name == "RefMut"
                                || it.generics.type_params().any(|it| it.ident == name)
                                || self.resolver.alias(&located.module, &name).is_some()
                        }
                    };
                    *self.fields.entry(syntax::text(&member)).or_default() |= is_pointer;
                }
            }
            _ => {}
        }
        for signature in signatures {
            self.all
                .entry(syntax::plain(&signature.ident))
                .or_default()
                .push(signature);
        }
    }

    /// Whether the crate has a function of this name.
    pub fn defines(&self, name: &str) -> bool {
        self.all.contains_key(name)
    }

    /// How many functions of this name it has.
    pub fn count(&self, name: &str) -> usize {
        self.all.get(name).map_or(0, Vec::len)
    }

    /// Whether a method of this name may take `&mut self`. None if the crate has no such method.
    pub fn may_change_receiver(&self, name: &str) -> Option<bool> {
        let receivers = self.all.get(name)?.iter().filter_map(|it| it.receiver());
        let changes = receivers.map(|it| {
            matches!(
                it.kind,
                ReceiverKind::Reference(.., Some(_)) | ReceiverKind::Typed(..)
            )
        });
        changes.reduce(|one, other| one || other)
    }

    /// Whether a field of this name may point to a value that lies elsewhere.
    pub fn may_point(&self, field: &str) -> bool {
        self.fields.get(field).copied().unwrap_or(true)
    }

    /// A type's method, and the impl that has it.
    pub fn method(&self, of: &Located, name: &str) -> Option<(Function<'a>, &'a Located<'a>)> {
        self.methods.get(&(address(of), name.to_owned())).copied()
    }

    /// A type and all the types in it, outermost first, each with its module. An alias is followed by its meaning.
    pub fn types_in<'t>(&self, module: &'t [String], of: &'t Type) -> Vec<(&'t [String], &'t Type)>
    where
        'a: 't,
    {
        let (mut found, mut pending) = (Vec::new(), vec![(module, of, DEEPEST_TYPE)]);
        while let Some((module, of, fuel)) = pending.pop() {
            found.push((module, of));
            let Some(fuel) = fuel.checked_sub(1) else {
                continue;
            };
            let inner = match of {
                Type::Reference(it) => vec![&*it.elem],
                Type::Ptr(it) => vec![&*it.elem],
                Type::Array(it) => vec![&*it.elem],
                Type::Slice(it) => vec![&*it.elem],
                Type::Paren(it) => vec![&*it.elem],
                _ => type_arguments(of),
            };
            pending.extend(inner.into_iter().rev().map(|it| (module, it, fuel)));
            if let Some(alias) = type_name(of).and_then(|name| self.resolver.alias(module, &name))
                && let Item::Type(it) = &*alias.item
            {
                pending.push((&alias.module, &it.ty, fuel));
            }
        }
        found
    }

    /// The crate's own types among those.
    pub fn items_in(&self, module: &[String], of: &Type) -> Vec<&'a Located<'a>> {
        let all = self.types_in(module, of).into_iter();
        all.filter_map(|(module, of)| self.resolver.item_of(module, of))
            .collect()
    }
}
