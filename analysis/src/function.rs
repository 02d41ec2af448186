//! A function with a body, wherever it stands.

use syn::visit::{self, Visit};
use syn::{FnArg, ImplItem, Item, PatType, ReceiverKind, ReturnType, Type};

use crate::syntax;
use crate::types::{associated_name, pointed_to, referent, type_arguments, type_name};

/// A free function or a method.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub attributes: &'a [syn::Attribute],
    pub signature: &'a syn::Signature,
    pub body: &'a syn::Block,
    /// The impl that it is in.
    pub owner: Option<&'a syn::ItemImpl>,
    /// Whether only its own module may call it.
    pub is_private: bool,
}

impl<'a> Function<'a> {
    pub fn free(it: &'a syn::ItemFn) -> Self {
        Self {
            attributes: &it.attrs,
            signature: &it.sig,
            body: &it.block,
            owner: None,
            is_private: false,
        }
    }

    pub fn method(owner: &'a syn::ItemImpl, it: &'a syn::ImplItemFn) -> Self {
        let is_private = owner.trait_.is_none() && matches!(it.vis, syn::Visibility::Inherited);
        Self {
            attributes: &it.attrs,
            signature: &it.sig,
            body: &it.block,
            owner: Some(owner),
            is_private,
        }
    }

    pub fn name(self) -> String {
        syntax::plain(&self.signature.ident)
    }

    /// The name of the type whose impl it is in.
    pub fn owner_name(self) -> Option<String> {
        type_name(referent(&self.owner?.self_ty))
    }

    /// The state that a typestate method belongs to: the last type argument, or else the type.
    pub fn typestate(self) -> Option<String> {
        match type_arguments(&self.owner?.self_ty).last() {
            Some(last) => type_name(referent(last)),
            None => self.owner_name(),
        }
    }

    /// What its impl says that a type such as `Self::Output` is.
    pub fn associated(self, of: &Type) -> Option<&'a Type> {
        let name = associated_name(of)?;
        self.owner?.items.iter().find_map(|item| match item {
            ImplItem::Type(it) if it.ident == name => Some(&it.ty),
            _ => None,
        })
    }

    /// The first token of its signature.
    pub fn start(self) -> proc_macro2::Span {
        syntax::signature_start(self.signature)
    }

    /// The bytes of its body where statements can go.
    pub fn interior(self) -> std::ops::Range<usize> {
        syntax::interior(self.body, self.attributes)
    }

    /// The names in all of its patterns.
    pub fn bindings(self) -> Vec<&'a syn::Ident> {
        struct Names<'a>(Vec<&'a syn::Ident>);
        impl<'a> Visit<'a> for Names<'a> {
            fn visit_pat_ident(&mut self, it: &'a syn::PatIdent) {
                self.0.push(&it.ident);
                visit::visit_pat_ident(self, it);
            }
        }
        let mut names = Names(Vec::new());
        names.visit_signature(self.signature);
        names.visit_block(self.body);
        names.0
    }

    /// Its return type, unless that cannot be written anywhere else.
    pub fn result(self) -> Option<Type> {
        match &self.signature.output {
            ReturnType::Default => Some(syn::parse_quote!(())),
            ReturnType::Type(_, of)
                if matches!(**of, Type::Never(_)) || syntax::has_word(of, &["impl"]) =>
            {
                None
            }
            ReturnType::Type(_, of) => Some((**of).clone()),
        }
    }
}

/// A function's parameters, without `self`.
pub fn parameters(signature: &syn::Signature) -> impl Iterator<Item = &PatType> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(it) => Some(it),
        FnArg::Receiver(_) => None,
    })
}

/// The parameter that is called `name`.
pub fn parameter<'a>(signature: &'a syn::Signature, name: &str) -> Option<&'a PatType> {
    parameters(signature).find(|it| matches!(&*it.pat, syn::Pat::Ident(it) if it.ident == name))
}

/// The methods of an impl, or a function alone.
pub fn functions(item: &Item) -> Vec<Function<'_>> {
    let mut found = Vec::new();
    match item {
        Item::Fn(it) => found.push(Function::free(it)),
        Item::Impl(owner) => {
            for item in &owner.items {
                if let ImplItem::Fn(it) = item {
                    found.push(Function::method(owner, it));
                }
            }
        }
        _ => {}
    }
    found
}

/// What a function borrows from its caller, if it can be a machine's own code for that: each parameter's position and
/// name, with the type behind its references and pointers. That of `self` is None.
pub fn borrowed_parameters(signature: &syn::Signature) -> Vec<(usize, String, Option<&Type>)> {
    // A `const fn` can have no guard, and showing a value is no part of what a state does.
    if signature.constness.is_some() || signature.ident == "fmt" {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (at, input) in signature.inputs.iter().enumerate() {
        match input {
            FnArg::Receiver(it) => {
                let is_borrowed = match &it.kind {
                    ReceiverKind::Reference(..) => true,
                    ReceiverKind::Typed(_, of) => pointed_to(of).is_some(),
                    _ => false,
                };
                found.extend(is_borrowed.then(|| (at, "self".to_owned(), None)));
            }
            FnArg::Typed(it) => {
                if let (syn::Pat::Ident(name), Some(of)) = (&*it.pat, pointed_to(&it.ty)) {
                    found.push((at, name.ident.to_string(), Some(of)));
                }
            }
        }
    }
    found
}
