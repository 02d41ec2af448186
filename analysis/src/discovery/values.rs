//! Machines whose state is all of `self`, or its type.

use std::collections::BTreeSet;

use syn::ReceiverKind;

use super::finding::{Finding, is_state_name, places, variant_names};
use super::usage::Usage;
use crate::declaration::Declaration;
use crate::function::Function;
use crate::items::Located;
use crate::krate::Crate;
use crate::syntax;
use crate::types::{type_arguments, type_name};

/// Whether a method consumes `self` and returns something that mentions one of these names.
fn consumes_and_returns(signature: &syn::Signature, names: &[&str]) -> bool {
    let consumes = signature.receiver().is_some_and(|it| match &it.kind {
        ReceiverKind::Reference(..) => false,
        ReceiverKind::Typed(_, of) => !matches!(
            crate::types::pointee(of).map_or(&**of, |(_, inner)| inner),
            syn::Type::Reference(_)
        ),
        _ => true,
    });
    consumes && syntax::has_word(&signature.output, names)
}

fn finding(state: &str, evidence: String) -> Finding {
    let declaration = Declaration {
        state: state.to_owned(),
        ..Declaration::default()
    };
    Finding {
        declaration,
        evidence,
        is_likely: true,
        ..Finding::default()
    }
}

impl Crate<'_> {
    pub(super) fn in_enum(
        &self,
        located: &Located,
        it: &syn::ItemEnum,
        functions: &[Function],
    ) -> Option<Finding> {
        let (name, usage) = (it.ident.to_string(), Usage::of(&["self"], functions));
        let returns = functions
            .iter()
            .filter(|it| consumes_and_returns(it.signature, &["Self", &name]));
        let (writes, event) = (
            usage.writes + returns.count(),
            self.event(&located.module, functions),
        );
        let mut found = finding(
            "self",
            format!(
                "the methods of `{name}` make its next value in {}",
                places(writes)
            ),
        );
        let is_machine = writes > 0 && (event.is_some() || is_state_name(&name));
        found.declaration = Declaration {
            event,
            transient: usage.placeholders.into_iter().collect(),
            ..found.declaration
        };
        found.states = variant_names(it);
        is_machine.then_some(found)
    }
}

/// Finds impls for several last arguments of a type, with methods that turn it into one of the others.
pub(super) fn typestate(it: &syn::ItemStruct, functions: &[Function]) -> Option<Finding> {
    let name = it.ident.to_string();
    let state = |function: &Function| {
        let owner = function.owner.filter(|it| it.trait_.is_none())?;
        let last = type_name(type_arguments(&owner.self_ty).last()?)?;
        let is_concrete = owner
            .generics
            .type_params()
            .all(|parameter| parameter.ident != last);
        (is_concrete && consumes_and_returns(function.signature, &[&name])).then_some(last)
    };
    let count = functions
        .iter()
        .filter_map(state)
        .collect::<BTreeSet<_>>()
        .len();
    let states = BTreeSet::from_iter(functions.iter().filter_map(|it| it.typestate()));
    let evidence = format!("{count} impls of `{name}` turn it into another `{name}`");
    (count > 1).then(|| Finding {
        states: Vec::from_iter(states),
        ..finding("type", evidence)
    })
}

/// Finds a trait whose objects hand over to one another.
pub(super) fn pattern(it: &syn::ItemTrait, impls: usize) -> Option<Finding> {
    let name = it.ident.to_string();
    let hands_over = |item: &syn::TraitItem| matches!(item, syn::TraitItem::Fn(it) if consumes_and_returns(&it.sig, &[&name]));
    let evidence = format!("the {impls} impls of the trait `{name}` return one another");
    (impls > 1 && it.items.iter().any(hands_over)).then(|| Finding {
        is_likely: is_state_name(&name),
        ..finding("type", evidence)
    })
}
