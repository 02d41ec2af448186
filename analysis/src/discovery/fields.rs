//! Machines whose state is in a field or a local.

use syn::{Expr, Item, Pat, Stmt, Type};

use super::finding::{Finding, StateField, is_state_name, places, variant_names};
use super::holders::{Holder, methods};
use super::usage::Usage;
use crate::declaration::Declaration;
use crate::function::{Function, parameters};
use crate::items::Located;
use crate::krate::Crate;
use crate::syntax::{self, segments};
use crate::types::{held, type_arguments, type_name};
use crate::write;

/// So many writes make a machine of a place that is tested, whatever its name.
const MANY_WRITES: usize = 5;

impl<'a> Crate<'a> {
    /// The name of a type that could hold states, and what it is.
    fn states_of(&self, module: &[String], of: &Type) -> Option<(String, String)> {
        match (held(of), type_arguments(held(of)).as_slice()) {
            (optional, [inner]) if type_name(optional)? == "Option" => {
                self.states_of(module, inner)
            }
            (Type::TraitObject(it), _) => {
                let syn::TypeParamBound::Trait(bound) = it.bounds.first()? else {
                    return None;
                };
                let name = syntax::last_name(&bound.path);
                let is_own = !self
                    .resolver
                    .resolve(module, &segments(&bound.path))
                    .is_empty();
                (is_own && is_state_name(&name)).then(|| (name.clone(), format!("a `dyn {name}`")))
            }
            (of, _) => match &*self.resolver.item_of(module, of)?.item {
                Item::Enum(it) if it.variants.len() > 1 => Some((
                    it.ident.to_string(),
                    format!(
                        "one of the {} variants of `{}`",
                        it.variants.len(),
                        it.ident
                    ),
                )),
                _ => None,
            },
        }
    }

    /// How often the crate's macros write a field of whatever they are given.
    fn writes_in_macros(&self, located: &Located, field: &str) -> usize {
        let count = |it: &Located| match &*it.item {
            Item::Macro(rules) if rules.ident.is_some() && it.file == located.file => {
                write::count_in_tokens(rules.mac.tokens.clone(), field)
            }
            _ => 0,
        };
        self.items.iter().map(count).sum()
    }

    /// The parameter that is called an event and is one of the crate's enums.
    pub(super) fn event(&self, module: &[String], functions: &[Function]) -> Option<String> {
        functions
            .iter()
            .flat_map(|it| parameters(it.signature))
            .find_map(|it| {
                let Pat::Ident(variable) = &*it.pat else {
                    return None;
                };
                let name = type_name(held(&it.ty))?.to_lowercase();
                let is_event = ["event", "input", "command", "trigger"]
                    .iter()
                    .any(|word| name.ends_with(word));
                let is_enum = matches!(
                    &*self.resolver.item_of(module, held(&it.ty))?.item,
                    Item::Enum(_)
                );
                (is_event && is_enum).then(|| variable.ident.to_string())
            })
    }

    pub(super) fn in_fields(
        &self,
        located: &'a Located<'a>,
        functions: &[Function],
    ) -> Vec<Finding> {
        let methods = methods(functions);
        let mut found = Vec::new();
        for holder in self.holders(located, &methods) {
            let Item::Struct(it) = &*holder.located().item else {
                continue;
            };
            for (member, field) in it.fields.members().zip(&it.fields) {
                found.extend(self.in_field(&holder, it, (syntax::text(&member), field), &methods));
            }
        }
        found
    }

    /// `methods` are those of the outermost struct on the holder's way.
    fn in_field(
        &self,
        holder: &Holder<'a>,
        of_holder: &syn::ItemStruct,
        (name, field): (String, &syn::Field),
        methods: &[Function],
    ) -> Option<Finding> {
        let (outer, inner) = (holder.way[0], holder.located());
        let (of, what) = self.states_of(&inner.module, &field.ty)?;
        let setters = match holder.way.len() {
            1 => Vec::new(),
            _ if holder.is_deref => Vec::new(),
            _ => self.setters(inner, &name)?,
        };
        let names = [&holder.names[..], std::slice::from_ref(&name)].concat();
        let usage = Usage::of_inner(names, holder.is_locked, setters, methods);
        let mut writes = usage.writes;
        if holder.names.len() == 1 {
            writes += self.writes_in_macros(outer, &name);
        }
        let is_whole = of_holder.fields.len() == 1 && is_state_name(&of_holder.ident.to_string());
        let is_named = is_whole || is_state_name(&name) || is_state_name(&of);
        // An optional enum, or a `saved_mode` beside `mode`, is more often a note than the state itself.
        let is_plainer = |other: &syn::Field| {
            syntax::text(&other.ty) == syntax::text(&field.ty)
                && !syntax::text(&other.ident).contains('_')
        };
        let has_state = syntax::field(&of_holder.fields, "state")
            .is_some_and(|it| self.states_of(&inner.module, &it.ty).is_some());
        let is_note = name != "state"
            && (syntax::has_word(&field.ty, &["Option"])
                || (name.contains('_') && of_holder.fields.iter().any(is_plainer))
                || (has_state && !(is_named && usage.is_tested)));
        let declaration = Declaration {
            state: format!("{}.{name}", holder.expression),
            event: self.event(&outer.module, methods),
            transient: usage.placeholders.into_iter().collect(),
            ..Declaration::default()
        };
        let held = self.held_enum(&inner.module, &field.ty);
        let is_there = syntax::conditions(&field.attrs).is_empty() && !methods.is_empty();
        (is_there && writes > 0 && (is_named || usage.is_tested)).then(|| Finding {
            declaration,
            evidence: format!(
                "`{}.{name}` holds {what}, and is written in {}",
                of_holder.ident,
                places(writes)
            ),
            is_likely: !is_note && (is_named || writes >= MANY_WRITES),
            method: None,
            states: held.map(|it| variant_names(it.1)).unwrap_or_default(),
            holds: held.and_then(|it| it.0.path()),
            field: Some(StateField {
                way: holder.way.iter().filter_map(|it| it.path()).collect(),
                name,
                writes,
            }),
        })
    }

    fn held_enum(
        &self,
        module: &[String],
        of: &Type,
    ) -> Option<(&'a Located<'a>, &'a syn::ItemEnum)> {
        let inner = match (
            type_name(held(of)).as_deref(),
            &type_arguments(held(of))[..],
        ) {
            (Some("Option"), [inner]) => held(inner),
            _ => held(of),
        };
        let located = self.resolver.item_of(module, inner)?;
        match &*located.item {
            Item::Enum(it) => Some((located, it)),
            _ => None,
        }
    }

    /// Finds `let mut state = State::Start;` at the top of a body.
    pub(super) fn in_local(&self, located: &Located, function: Function) -> Option<Finding> {
        function.body.stmts.iter().find_map(|statement| {
            let Stmt::Local(syn::Local {
                pat: Pat::Ident(variable),
                init: Some(init),
                ..
            }) = statement
            else {
                return None;
            };
            let Expr::Path(variant) = &*init.expr else {
                return None;
            };
            let path = segments(&variant.path);
            let found = self
                .resolver
                .resolve(&located.module, &path[..path.len() - 1]);
            let Item::Enum(of) = &*self.resolver.definition(found.first()?)?.item else {
                return None;
            };
            let name = variable.ident.to_string();
            let usage = Usage::of(&[&name], &[function]);
            let is_named = is_state_name(&name) || is_state_name(&of.ident.to_string());
            (usage.writes > 0 && (is_named || usage.is_tested)).then(|| Finding {
                evidence: format!(
                    "the local `{name}` holds a `{}`, and is written in {}",
                    of.ident,
                    places(usage.writes)
                ),
                is_likely: syntax::conditions(function.attributes).is_empty()
                    && (is_named || usage.writes >= MANY_WRITES),
                declaration: Declaration {
                    state: name,
                    ..Declaration::default()
                },
                method: Some(syntax::plain(&function.signature.ident)),
                states: variant_names(of),
                holds: found.first().cloned(),
                field: None,
            })
        })
    }
}
