//! Small questions about types as they are written.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{GenericArgument, PathArguments, Type};

use crate::syntax;

/// The last name in a type's path.
pub fn type_name(of: &Type) -> Option<String> {
    match of {
        Type::Path(it) => Some(syntax::last_name(&it.path)),
        Type::Group(it) => type_name(&it.elem),
        Type::Paren(it) => type_name(&it.elem),
        _ => None,
    }
}

pub fn type_arguments(of: &Type) -> Vec<&Type> {
    let Type::Path(path) = of else {
        return Vec::new();
    };
    let Some(PathArguments::AngleBracketed(it)) =
        path.path.segments.last().map(|last| &last.arguments)
    else {
        return Vec::new();
    };
    it.args
        .iter()
        .filter_map(|argument| {
            if let GenericArgument::Type(it) = argument {
                Some(it)
            } else {
                None
            }
        })
        .collect()
}

/// A smart pointer's name, and what it points to.
pub fn pointee(of: &Type) -> Option<(String, &Type)> {
    let (name, inner) = (type_name(of)?, *type_arguments(of).first()?);
    let is_pointer = match name.as_str() {
        "Box" | "Rc" | "Arc" => true,
        // A driver's own `Pin<Output>` holds no pointer.
        "Pin" => matches!(inner, Type::Reference(_)) || pointee(inner).is_some(),
        _ => false,
    };
    is_pointer.then_some((name, inner))
}

/// What a reference or a smart pointer leads to in the end. None if the type is neither.
pub fn pointed_to(of: &Type) -> Option<&Type> {
    let inner = match of {
        Type::Reference(it) => &*it.elem,
        _ => pointee(of)?.1,
    };
    pointed_to(inner).or(Some(inner))
}

/// A type without the references to it.
pub fn referent(of: &Type) -> &Type {
    if let Type::Reference(it) = of {
        referent(&it.elem)
    } else {
        of
    }
}

/// Looks through what holds a value without adding states of its own.
pub fn held(mut of: &Type) -> &Type {
    loop {
        of = match (of, type_name(of).as_deref(), type_arguments(of).as_slice()) {
            (Type::Reference(it), ..) => &it.elem,
            (_, Some("Cell" | "RefCell" | "Mutex" | "RwLock"), [inner]) => inner,
            (.., [inner]) if pointee(of).is_some() => inner,
            _ => return of,
        };
    }
}

/// A type from a definition, with the arguments that `used` gives in the place of the definition's parameters.
pub fn instantiated(of: &Type, generics: &syn::Generics, used: &Type) -> Type {
    let given = type_arguments(used);
    let argument = |word: &syn::Ident| {
        let mut parameters = generics.type_params().enumerate();
        let (at, parameter) = parameters.find(|(_, it)| it.ident == *word)?;
        let default = parameter.default.as_ref().map(|it| &it.1);
        Some(given.get(at).copied().or(default)?.to_token_stream())
    };
    let tokens = syntax::substituted(of.to_token_stream(), &argument);
    // As in `T::Item`, where the argument is no path. Nothing is known of such a type.
    syn::parse2(tokens.clone()).unwrap_or(Type::Verbatim(tokens))
}

/// What a future gives, if a type is spelled as one: with `Future<Output = ..>` inside, or as `BoxFuture` or `Ready`.
pub fn future_output(of: &Type) -> Option<&Type> {
    let bounds = match (of, pointee(of)) {
        (Type::ImplTrait(it), _) => &it.bounds,
        (Type::TraitObject(it), _) => &it.bounds,
        (_, Some((_, inner))) => return future_output(inner),
        _ if type_name(of).is_some_and(|it| it.ends_with("BoxFuture") || it == "Ready") => {
            return type_arguments(of).last().copied();
        }
        _ => return None,
    };
    let mut last_segments = traits(bounds).filter_map(|it| it.segments.last());
    let future = last_segments.find(|it| it.ident == "Future")?;
    let PathArguments::AngleBracketed(arguments) = &future.arguments else {
        return None;
    };
    arguments.args.iter().find_map(|it| match it {
        GenericArgument::AssocType(it) => Some(&it.ty),
        _ => None,
    })
}

/// The name of `Self::Output`, if that is how a type is written.
pub fn associated_name(of: &Type) -> Option<String> {
    let Type::Path(it) = of else { return None };
    match syntax::segments(&it.path).as_slice() {
        [owner, name] if owner == "Self" => Some(name.clone()),
        _ => None,
    }
}

/// The traits among some bounds.
pub fn traits<'t>(
    bounds: impl IntoIterator<Item = &'t syn::TypeParamBound>,
) -> impl Iterator<Item = &'t syn::Path> {
    bounds.into_iter().filter_map(|bound| match bound {
        syn::TypeParamBound::Trait(it) => Some(&it.path),
        _ => None,
    })
}

pub fn is_integer(name: &str) -> bool {
    name.strip_prefix(['u', 'i'])
        .is_some_and(|bits| ["8", "16", "32", "64", "128", "size"].contains(&bits))
}

/// Whether a value of this type may hold a borrow. `definition` finds the crate's own types.
pub fn may_borrow<'a>(of: &Type, definition: &dyn Fn(&Type) -> Option<&'a syn::Item>) -> bool {
    /// Another crate's type may hide its lifetime, and then only its name tells.
    const SIGNS: [&str; 9] = [
        "Guard", "Ref", "Mut", "Iter", "Drain", "Entry", "Fut", "Lock", "NonNull",
    ];
    struct Search<'d, 'a>(&'d dyn Fn(&Type) -> Option<&'a syn::Item>, bool);
    impl Visit<'_> for Search<'_, '_> {
        fn visit_lifetime(&mut self, it: &syn::Lifetime) {
            self.1 |= it.ident != "static";
        }

        fn visit_type(&mut self, of: &Type) {
            let generics = match (self.0)(of) {
                Some(syn::Item::Struct(it)) => Some(&it.generics),
                Some(syn::Item::Enum(it)) => Some(&it.generics),
                Some(syn::Item::Type(it)) => Some(&it.generics),
                _ => None,
            };
            self.1 |= match (of, generics) {
                (_, Some(generics)) => generics.lifetimes().next().is_some(),
                (Type::Reference(it), _) => it.lifetime.is_none(),
                (Type::ImplTrait(_) | Type::Ptr(_) | Type::Macro(_), _) => true,
                _ => type_name(of).is_some_and(|name| {
                    SIGNS.iter().any(|it| name.contains(it)) && name != "BytesMut"
                }),
            };
            visit::visit_type(self, of);
        }
    }
    let mut search = Search(definition, false);
    search.visit_type(of);
    search.1
}
