//! The way from an instance to its state, with the types that it passes.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use syn::{Item, Type};

use crate::cfg::INERT_ATTRIBUTES;
use crate::items::Located;
use crate::place::{Link, Place, Role, Way};
use crate::signatures::Signatures;
use crate::syntax;
use crate::types::{held, is_integer, pointee, type_name};

/// Ends a cycle of getters and `Deref`s.
const MOST_OPENED: u8 = 8;

/// What a state may be held in, which tells the writes that could reach it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holders {
    /// A cell, a lock, an atomic or a pointer, so that a write needs no `&mut` to the field.
    pub is_shared: bool,
    pub is_optional: bool,
    /// Whether the state is a number or a boolean.
    pub is_scalar: bool,
    pub is_indexed: bool,
}

impl Holders {
    pub const UNKNOWN: Self = Self {
        is_shared: true,
        is_optional: true,
        is_scalar: true,
        is_indexed: false,
    };

    pub fn add(&mut self, other: Self) {
        self.is_shared |= other.is_shared;
        self.is_optional |= other.is_optional;
        self.is_scalar |= other.is_scalar;
        self.is_indexed |= other.is_indexed;
    }
}

/// One field on the way.
pub struct Hop<'a> {
    pub name: String,
    /// The struct that has it, and its definition there, if the crate shows them.
    pub home: Option<(&'a Located<'a>, &'a syn::Field)>,
}

/// A state's place, as far as the crate's types tell.
pub struct Route<'a> {
    /// With the crate's getters and `Deref`s replaced by the fields that they give.
    pub place: Place,
    pub hops: Vec<Hop<'a>>,
    /// The enum at its end, if that is the crate's.
    pub state: Option<&'a Located<'a>>,
    pub holders: Holders,
    /// Whether a field on the way may be unaligned, so that it can only be copied.
    pub is_packed: bool,
    /// Whether the code itself decides when a value on the way is dropped.
    pub is_fragile: bool,
    /// Whether other values may have the same state, through an `Arc` or the like.
    pub is_behind_shared_pointer: bool,
    /// Whether each index is into one of std's collections, which have a `get`.
    pub can_get: bool,
}

/// The types that the way has reached.
#[derive(Default)]
struct Reached<'a> {
    declared: Option<&'a Type>,
    /// The crate's own types in that, outermost first.
    items: Vec<&'a Located<'a>>,
}

impl<'a> Route<'a> {
    /// `root` is the type of the place's variable, if that is known.
    pub fn of(signatures: &Signatures<'a>, root: Option<&'a Located<'a>>, place: &Place) -> Self {
        let mut route = Self {
            place: Place::variable(&place.root),
            hops: Vec::new(),
            state: None,
            holders: Holders::default(),
            is_packed: false,
            is_fragile: false,
            is_behind_shared_pointer: false,
            can_get: true,
        };
        let mut reached = Reached {
            declared: None,
            items: Vec::from_iter(root),
        };
        let (mut pending, mut opened) = (VecDeque::from(place.links.clone()), 0);
        while let Some(link) = pending.pop_front() {
            match open(signatures, &reached, &link.way).filter(|_| opened < MOST_OPENED) {
                Some(inner) => {
                    opened += 1;
                    if matches!(link.way, Way::Field(_)) {
                        pending.push_front(link);
                    }
                    inner
                        .links
                        .into_iter()
                        .rev()
                        .for_each(|it| pending.push_front(it));
                }
                None => route.follow(signatures, &mut reached, link),
            }
        }
        route.state = reached
            .items
            .iter()
            .copied()
            .find(|it| matches!(*it.item, Item::Enum(_)));
        let is_object = reached
            .declared
            .is_some_and(|it| syntax::has_word(it, &["dyn"]));
        match reached.declared {
            _ if route.state.is_some() || is_object => {}
            Some(of) if type_name(held(of)).is_some_and(|it| is_integer(&it) || it == "bool") => {
                route.holders.is_scalar = true
            }
            _ => route.holders.add(Holders::UNKNOWN),
        }
        route
    }

    fn follow(&mut self, signatures: &Signatures<'a>, reached: &mut Reached<'a>, link: Link) {
        match &link.way {
            Way::Field(name) => {
                let home = reached
                    .items
                    .iter()
                    .find_map(|&it| Some((it, signatures.resolver.field(it, name)?.0)));
                *reached = home
                    .map(|(owner, field)| self.enter(signatures, owner, field))
                    .unwrap_or_default();
                if home.is_none() {
                    self.holders.add(Holders::UNKNOWN);
                }
                self.hops.push(Hop {
                    name: name.clone(),
                    home,
                });
            }
            // These pointers are looked through anyway.
            Way::Deref
                if reached.declared.is_some_and(|it| {
                    matches!(it, Type::Reference(_)) || pointee(it).is_some()
                }) =>
            {
                return;
            }
            Way::Index(_) => {
                let is_standard = |of: &Type| match type_name(of) {
                    Some(name) => matches!(&*name, "Vec" | "VecDeque" | "HashMap" | "BTreeMap"),
                    None => matches!(of, Type::Array(_) | Type::Slice(_)),
                };
                self.can_get &= reached.declared.take().map(held).is_some_and(is_standard);
                self.holders.is_indexed = true;
            }
            Way::Call(Role::Lock { .. }, _) => self.holders.is_shared = true,
            Way::Call(Role::Other, _) => *reached = Reached::default(),
            _ => {}
        }
        self.place.links.push(link);
    }

    fn enter(
        &mut self,
        signatures: &Signatures<'a>,
        owner: &'a Located<'a>,
        field: &'a syn::Field,
    ) -> Reached<'a> {
        let is_packed = |it: &syn::Attribute| {
            syntax::has_word(&it.meta, &["repr"]) && syntax::has_word(&it.meta, &["packed"])
        };
        self.is_packed |= syntax::item_attributes(&owner.item).iter().any(is_packed);
        for (_, of) in signatures.types_in(&owner.module, &field.ty) {
            let name = type_name(of).unwrap_or_default();
            self.holders.is_optional |= name == "Option" || name == "Result";
            self.holders.is_shared |= matches!(of, Type::Reference(_) | Type::Ptr(_))
                || matches!(&*name, "Rc" | "Arc" | "Weak" | "Pin")
                || ["Cell", "Mutex", "Lock", "Atomic"]
                    .iter()
                    .any(|it| name.contains(it));
            self.is_behind_shared_pointer |= matches!(&*name, "Rc" | "Arc")
                || matches!(of, Type::Reference(it) if it.mutability.is_none());
            self.is_fragile |= matches!(of, Type::Ptr(_))
                || matches!(&*name, "ManuallyDrop" | "MaybeUninit" | "NonNull");
        }
        Reached {
            declared: Some(&field.ty),
            items: signatures.items_in(&owner.module, &field.ty),
        }
    }
}

/// The fields that the crate's own getter or `Deref` gives, if the next link would call one.
fn open(signatures: &Signatures, reached: &Reached, way: &Way) -> Option<Place> {
    let &owner = reached.items.first()?;
    let name = match way {
        Way::Field(name) if signatures.resolver.field(owner, name).is_none() => "deref".to_owned(),
        Way::Deref
            if reached
                .declared
                .is_some_and(|it| type_name(it) == owner.name()) =>
        {
            "deref".to_owned()
        }
        Way::Call(_, call) if call.args.is_empty() => syntax::plain(&call.method),
        _ => return None,
    };
    // The type that a wrapper is given would be lost behind its parameter.
    let is_generic =
        matches!(&*owner.item, Item::Struct(it) if it.generics.type_params().next().is_some());
    if is_generic && reached.items.len() > 1 {
        return None;
    }
    let method = |name: &str| Some(signatures.method(owner, name)?.0);
    Place::of_getter(method(&name)?, &method)
}

/// Whether a procedural macro reads a struct. It may write the fields unseen, and would notice a new attribute.
pub fn has_unknown_macro(attributes: &[syn::Attribute]) -> bool {
    const OF_TYPES: [&str; 4] = ["repr", "non_exhaustive", "serde", "error"];
    const HARMLESS: [&str; 13] = [
        "Clone",
        "Copy",
        "Debug",
        "Default",
        "PartialEq",
        "Eq",
        "PartialOrd",
        "Ord",
        "Hash",
        "Serialize",
        "Deserialize",
        "Format",
        "Error",
    ];
    let is_known = |meta: &syn::Meta| match meta {
        syn::Meta::List(list) if list.path.is_ident("derive") => list
            .parse_args_with(
                syn::punctuated::Punctuated::<syn::Path, syn::Token![,]>::parse_terminated,
            )
            .is_ok_and(|paths| {
                paths
                    .iter()
                    .all(|it| HARMLESS.contains(&&*syntax::last_name(it)))
            }),
        _ => syntax::segments(meta.path()).first().is_some_and(|it| {
            INERT_ATTRIBUTES.contains(&it.as_str()) || OF_TYPES.contains(&it.as_str())
        }),
    };
    !attributes
        .iter()
        .flat_map(|it| crate::cfg::unfolded(&it.meta))
        .all(|(meta, _)| is_known(&meta))
}
