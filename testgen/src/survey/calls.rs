//! The call that fires each event.

use statecov_analysis::declaration::Declared;
use statecov_analysis::items::Located;
use statecov_analysis::syntax::{self, segments};
use statecov_analysis::types::type_name;
use syn::{Item, ReceiverKind, Type};

use super::example::{inputs, referent};
use super::methods::{Drafter, Method, result};

/// How to fire one event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// The method or variant.
    pub event: String,
    /// A statement, with each parameter's [`Parameter::slot`] in it.
    pub template: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Whether code outside the crate can make it.
    pub is_public: bool,
    /// Whether it is a variant, or a method of every build that may change the machine.
    pub can_change: bool,
    /// Whether it is such a method that takes `&self` instead.
    pub is_query: bool,
}

/// A parameter of a method, or a field of a variant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, or else its position.
    pub name: String,
    /// What stands for it in the template: `{name}`, behind the type's name if that is an enum.
    pub slot: String,
    /// Some value of its type.
    pub example: String,
    /// Those that a search tries.
    pub values: Vec<String>,
}

impl<'a> Drafter<'a> {
    /// The variants of the machine's event, then its methods. `named` gains the types that they mention.
    pub(super) fn calls(
        &self,
        methods: &[Method<'a>],
        parts: &[Declared],
        named: &mut Vec<&'a Located<'a>>,
    ) -> Vec<Call> {
        let is_step = |it: &&Method| {
            let name = syntax::plain(&it.function.sig.ident);
            it.function.sig.receiver().is_some()
                && parts
                    .iter()
                    .flat_map(|part| &part.methods)
                    .any(|it| it.name == name)
        };
        let mut steps: Vec<&Method> = methods.iter().filter(is_step).collect();
        steps.sort_by_key(|method| !method.is_public());
        let event = parts
            .iter()
            .find_map(|part| part.declaration.event.as_deref());
        let mut calls: Vec<Call> = Vec::new();
        for method in steps {
            let signature = &method.function.sig;
            let carried = inputs(signature).find(|(name, _)| Some(name.as_str()) == event);
            let carried = carried.and_then(|(name, of)| {
                let located = self
                    .krate
                    .resolver
                    .item_of(&method.owner.module, referent(of).1)?;
                let Item::Enum(it) = &*located.item else {
                    return None;
                };
                Some((name, referent(of).0, located, it))
            });
            let mut found = Vec::new();
            match carried {
                None => found.push(self.call(method, None, named)),
                Some((name, borrow, located, it)) => {
                    named.push(located);
                    for variant in &it.variants {
                        let (value, fields) = self.variant(located, &it.ident, variant, named);
                        let mut call =
                            self.call(method, Some((&name, format!("{borrow}{value}"))), named);
                        call.parameters.splice(0..0, fields);
                        found.push(Call {
                            event: syntax::plain(&variant.ident),
                            can_change: true,
                            ..call
                        });
                    }
                }
            }
            if self.ends_machine(method, methods) {
                for call in &mut found {
                    let bare = call
                        .template
                        .strip_prefix("let mut self = ")
                        .map(str::to_owned);
                    (call.template, call.can_change) =
                        (bare.unwrap_or(call.template.clone()), false);
                }
            }
            found.retain(|new| calls.iter().all(|known| known.event != new.event));
            calls.extend(found);
        }
        calls
    }

    /// Whether a method takes the machine, and gives none of its types back.
    fn ends_machine(&self, method: &Method, all: &[Method]) -> bool {
        let signature = &method.function.sig;
        let given = result(signature).and_then(|(of, _)| type_name(of));
        let is_own = |name: &String| {
            name == "Self"
                || all
                    .iter()
                    .any(|it| type_name(&it.of.self_ty).as_ref() == Some(name))
        };
        // The last state of a typestate may have no method.
        let is_crates = result(signature).is_some_and(|(of, _)| {
            self.krate
                .resolver
                .item_of(&method.owner.module, of)
                .is_some()
        });
        let has_several_types = all
            .iter()
            .any(|it| type_name(&it.of.self_ty) != type_name(&method.of.self_ty));
        matches!(
            signature.receiver().map(|it| &it.kind),
            Some(ReceiverKind::Value)
        ) && !given.as_ref().is_some_and(is_own)
            && !(is_crates && has_several_types)
    }

    fn call(
        &self,
        method: &Method<'a>,
        event: Option<(&str, String)>,
        named: &mut Vec<&'a Located<'a>>,
    ) -> Call {
        let signature = &method.function.sig;
        let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
        for (name, of) in inputs(signature) {
            match event.as_ref().filter(|(carrier, _)| *carrier == name) {
                Some((_, value)) => arguments.push(value.clone()),
                None => arguments.push(
                    parameters
                        .push_mut(self.parameter(method.owner, name, of, named))
                        .slot
                        .clone(),
                ),
            }
        }
        let wait = if signature.asyncness.is_some() {
            ".await"
        } else {
            ""
        };
        let call = format!("self.{}({}){wait}", signature.ident, arguments.join(", "));
        let kind = signature.receiver().map(|receiver| &receiver.kind);
        let template = match (kind, result(signature)) {
            (Some(ReceiverKind::Value), Some((of, is_fallible))) => {
                let unwrap = if is_fallible { ".ok().unwrap()" } else { "" };
                let is_option = matches!(&signature.output, syn::ReturnType::Type(_, it) if type_name(it).is_some_and(|it| it == "Option"));
                let unwrap = if is_option { ".unwrap()" } else { unwrap };
                let keeps_type = [syntax::text(&method.of.self_ty), "Self".to_owned()]
                    .contains(&syntax::text(of));
                format!(
                    "{}self = {call}{unwrap}",
                    if keeps_type { "" } else { "let mut " }
                )
            }
            _ => call,
        };
        let is_ours = |path: &syn::Path| {
            !self
                .krate
                .resolver
                .resolve(&method.owner.module, &segments(path))
                .is_empty()
        };
        let is_plain = method
            .of
            .trait_
            .as_ref()
            .is_none_or(|(path, _)| is_ours(path))
            && !method.owner.is_test
            && [&method.of.attrs, &method.function.attrs]
                .iter()
                .all(|it| syntax::conditions(it).is_empty());
        let is_shared = matches!(kind, Some(ReceiverKind::Reference(_, _, None)));
        Call {
            event: syntax::plain(&signature.ident),
            template,
            parameters,
            is_public: method.is_public(),
            can_change: is_plain && !is_shared,
            is_query: is_plain && is_shared,
        }
    }

    /// A variant with a slot for each field.
    fn variant(
        &self,
        owner: &Located,
        name: &syn::Ident,
        variant: &syn::Variant,
        named: &mut Vec<&'a Located<'a>>,
    ) -> (String, Vec<Parameter>) {
        let field = |(at, field): (usize, &syn::Field)| {
            self.parameter(
                owner,
                field.ident.as_ref().map_or(at.to_string(), syntax::plain),
                &field.ty,
                named,
            )
        };
        let fields: Vec<Parameter> = variant.fields.iter().enumerate().map(field).collect();
        let list =
            |show: fn(&Parameter) -> String| fields.iter().map(show).collect::<Vec<_>>().join(", ");
        let inside = match variant.fields {
            syn::Fields::Unit => String::new(),
            syn::Fields::Unnamed(_) => format!("({})", list(|it| it.slot.clone())),
            syn::Fields::Named(_) => {
                format!(" {{ {} }}", list(|it| format!("{}: {}", it.name, it.slot)))
            }
        };
        (format!("{name}::{}{inside}", variant.ident), fields)
    }

    fn parameter(
        &self,
        owner: &Located,
        name: String,
        of: &Type,
        named: &mut Vec<&'a Located<'a>>,
    ) -> Parameter {
        let (borrow, inner) = referent(of);
        let slot = match self
            .krate
            .resolver
            .item_of(&owner.module, inner)
            .map(|it| &*it.item)
        {
            Some(Item::Enum(it)) => format!("{borrow}{}::{{{name}}}", it.ident),
            None if borrow.is_empty() && type_name(of).is_some_and(|it| it == "String") => {
                format!("String::from({{{name}}})")
            }
            _ => format!("{{{name}}}"),
        };
        Parameter {
            name,
            slot,
            example: self.example(owner, of, named),
            values: self.values(owner, of, named),
        }
    }
}
