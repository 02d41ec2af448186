//! How a function holds the variable that its state starts from.

use statecov_analysis::function::{self, Function};
use statecov_analysis::types::pointee;
use syn::{ReceiverKind, Type};

/// The runtime's `Access`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Exclusive,
    Shared,
    Moved,
    Local,
}

/// How a function holds the variable that its state starts from.
#[derive(Clone, Debug)]
pub(super) struct Holding {
    pub access: Access,
    /// A reference to the instance.
    pub reference: String,
    /// Whether the variable is one reference to the instance, pinned or not, and no more.
    pub is_direct: bool,
}

impl Holding {
    /// For a function that is given no instance to read.
    pub fn without_instance(access: Access) -> Self {
        Self {
            access,
            reference: "&()".to_owned(),
            is_direct: false,
        }
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.access, Access::Exclusive | Access::Shared)
    }
}

fn holding(name: &str, mut of: &Type) -> Holding {
    let (mut access, mut stars, mut has_pointer) = (None, String::new(), false);
    loop {
        of = match (of, pointee(of)) {
            (Type::Reference(it), _) => {
                access = match it.mutability {
                    Some(_) => access.or(Some(Access::Exclusive)),
                    None => Some(Access::Shared),
                };
                &it.elem
            }
            (_, Some((pointer, inner))) if pointer == "Pin" => {
                of = inner;
                continue;
            }
            (_, Some((pointer, inner))) => {
                access = access.or((pointer != "Box").then_some(Access::Shared));
                has_pointer = true;
                inner
            }
            _ => break,
        };
        stars.push('*');
    }
    Holding {
        access: access.unwrap_or(Access::Moved),
        reference: format!("&{stars}{name}"),
        is_direct: stars.len() == 1 && !has_pointer,
    }
}

pub(super) fn parameter(function: Function, name: &str) -> Option<Holding> {
    // In an impl for `&M`, the instance is one pointer further on.
    let own: Type = match function.owner.map(|it| &*it.self_ty) {
        Some(reference @ Type::Reference(_)) => reference.clone(),
        _ => syn::parse_quote!(Self),
    };
    Some(
        match function
            .signature
            .receiver()
            .filter(|_| name == "self")
            .map(|it| &it.kind)
        {
            Some(ReceiverKind::Reference(.., mutable)) => {
                holding(name, &syn::parse_quote!(&#mutable #own))
            }
            Some(ReceiverKind::Typed(_, of)) => holding(name, of),
            Some(_) => holding(name, &own),
            None => holding(name, &function::parameter(function.signature, name)?.ty),
        },
    )
}
