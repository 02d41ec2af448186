//! Gives the runtime the names of the crate's variants.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use statecov_analysis::items::Located;
use statecov_analysis::macro_call::defined_item;
use statecov_analysis::macros::Macros;
use statecov_analysis::state_types::Qualified;
use statecov_analysis::syntax;
use statecov_analysis::variants::nested_field;
use syn::{Fields, Item, ItemEnum};

use crate::edit::{Layer, Plan, Purpose};
use crate::machine::naming_type_itself;
use crate::names::RUNTIME;

/// Adds items after one, under its own `cfg`.
pub(super) fn append(
    plan: &mut Plan,
    purpose: Purpose,
    end: proc_macro2::Span,
    attributes: &[syn::Attribute],
    items: &[String],
) {
    let conditions = syntax::conditions(attributes);
    let group = plan.group(purpose, end.start().line);
    plan.wrap(
        group,
        Layer::Call,
        end.byte_range(),
        "",
        items
            .iter()
            .map(|item| format!("{conditions}{item} "))
            .collect::<String>(),
    );
}

/// The start of an impl for a type of these generics, up to its brace.
pub(super) fn impl_head(generics: &syn::Generics, name: &syn::Ident, of_trait: &str) -> String {
    let (parameters, arguments, bounds) = generics.split_for_impl();
    format!(
        "impl{} {of_trait} {name}{} {}",
        syntax::text(&parameters),
        syntax::text(&arguments),
        syntax::text(&bounds)
    )
}

fn enum_impls(it: &ItemEnum) -> [String; 2] {
    let (mut arms, mut listing) = (String::new(), String::new());
    for variant in &it.variants {
        let (conditions, ident) = (syntax::conditions(&variant.attrs), &variant.ident);
        let piece = format!("__out.piece({:?});", syntax::plain(ident));
        let nest = |field: String| {
            format!("{RUNTIME}::write_nested!(__out, {RUNTIME}::name::Field::{field});")
        };
        let (pattern, named, listed) = match (nested_field(variant), &variant.fields) {
            (Some(field), fields) => {
                let member = if let Fields::Named(_) = fields {
                    syntax::text(&field.ident)
                } else {
                    "0".to_owned()
                };
                (
                    format!("{member}: ref __field"),
                    nest("of(__field)".to_owned()),
                    nest(format!("<{}>::listed()", syntax::text(&field.ty))),
                )
            }
            _ => ("..".to_owned(), String::new(), String::new()),
        };
        arms += &format!("{conditions}Self::{ident} {{ {pattern} }} => {{ {piece} {named} }}");
        listing += &format!("{conditions}{{ {piece} {listed} __out.alternative(); }};");
    }
    let (head, out) = (
        |name| {
            impl_head(
                &it.generics,
                &it.ident,
                &format!("{RUNTIME}::name::{name} for"),
            )
        },
        format!("__out: &mut {RUNTIME}::name::Name"),
    );
    let methods = format!(
        "#[inline] fn name(&self, {out}) {{ match *self {{ {arms} }} }} #[inline] fn list({out}) {{ __out.choice(|__out| {{ {listing} }}) }}"
    );
    [
        format!("{} {{ {methods} }}", head("Named")),
        format!("{} {{}}", head("Nested")),
    ]
}

pub(super) fn name_enums(items: &[Located], macros: &Macros, plans: &mut [Plan]) {
    for located in items {
        let plan = &mut plans[located.file];
        match &*located.item {
            Item::Enum(it) => append(
                plan,
                Purpose::Optional,
                it.brace_token.span.close(),
                &it.attrs,
                &enum_impls(it),
            ),
            // An exported macro is also expanded where there is no runtime, as in a doctest.
            Item::Macro(it)
                if it
                    .attrs
                    .iter()
                    .any(|it| syntax::has_word(&it.meta, &["macro_export"])) => {}
            Item::Macro(it) if it.ident.is_some() => {
                let rules = it
                    .mac
                    .tokens
                    .clone()
                    .into_iter()
                    .filter(|it| matches!(it, TokenTree::Group(_)));
                name_in_rule(rules.skip(1).step_by(2).collect(), plan);
            }
            Item::Macro(call) => {
                let end = call
                    .semi_token
                    .map_or(call.mac.delimiter.span().close(), |semi| semi.span);
                let passed = macros
                    .passes_tokens(&call.mac)
                    .then(|| call.mac.parse_body::<syn::File>().ok());
                for item in passed
                    .flatten()
                    .into_iter()
                    .flat_map(|file| file.items)
                    .chain(defined_item(&call.mac))
                {
                    let Item::Enum(it) = item else { continue };
                    append(
                        plan,
                        Purpose::Optional,
                        end,
                        &[&call.attrs[..], &it.attrs].concat(),
                        &enum_impls(&it),
                    );
                }
            }
            _ => {}
        }
    }
}

/// Names the enums that a macro's rule defines. The copy of each body is filled in just as the body is.
fn name_in_rule(tokens: TokenStream, plan: &mut Plan) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |token: &TokenTree, text: &str| {
        !matches!(token, TokenTree::Group(_)) && token.to_string() == text
    };
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(body) = token else {
            continue;
        };
        let start = match &tokens[..index] {
            [.., keyword, _] if is(keyword, "enum") => index - 1,
            [.., keyword, dollar, _] if is(keyword, "enum") && is(dollar, "$") => index - 2,
            // What another macro is given need not be items.
            [.., bang] if is(bang, "!") => continue,
            _ => {
                name_in_rule(body.stream(), plan);
                continue;
            }
        };
        if body.delimiter() == Delimiter::Brace
            && !syntax::mentions(&body.stream(), &|word| word == "cfg")
        {
            let copy = syntax::text(
                &tokens[start..=index]
                    .iter()
                    .cloned()
                    .collect::<TokenStream>(),
            );
            let call = format!("{RUNTIME}::name_enum! {{ {copy} }}");
            append(plan, Purpose::Optional, body.span_close(), &[], &[call]);
        }
    }
}

/// Lets the trait objects of a state pattern tell the type behind them.
pub(super) fn name_object(it: &syn::ItemTrait, qualified: &Qualified, plan: &mut Plan) {
    let mut generics = it.generics.clone();
    let bounds = &it.generics.where_clause;
    let lifetimes = generics.lifetimes().map(|it| it.lifetime.to_string());
    let types = generics.type_params().map(|it| it.ident.to_string());
    let constants = generics.const_params().map(|it| it.ident.to_string());
    let mut arguments = Vec::from_iter(lifetimes.chain(types).chain(constants)).join(", ");
    for item in &it.items {
        if let syn::TraitItem::Type(associated) = item {
            let (name, parameter) = (
                &associated.ident,
                quote::format_ident!("__{}", associated.ident),
            );
            let limits = &associated.bounds;
            generics.params.push(syn::parse_quote!(#parameter: #limits));
            arguments += &format!(
                "{}{name} = {parameter}",
                if arguments.is_empty() { "" } else { ", " }
            );
        }
    }
    let (parameters, bounds) = (
        syntax::text(&generics.split_for_impl().0),
        syntax::text(&bounds),
    );
    let concrete = format!("{RUNTIME}::name::Concrete::__statecov_type(self)");
    let naming = naming_type_itself(&concrete, qualified);
    let object = |markers: &str| {
        format!(
            "impl{parameters} {RUNTIME}::name::Named for dyn {}<{arguments}> {markers} + '_ {bounds} {{ \
             fn name(&self, __statecov_out: &mut {RUNTIME}::name::Name) {{ {naming} }} }}",
            it.ident
        )
    };
    append(
        plan,
        Purpose::Optional,
        it.brace_token.span.close(),
        &it.attrs,
        &["", "+ Send", "+ Sync", "+ Send + Sync"].map(object),
    );
    let Some(group) = plan.wraps.last().map(|wrap| wrap.group) else {
        return;
    };
    let (before, text) = match it.colon_token {
        Some(colon) => (colon.span, format!("{RUNTIME}::name::Concrete +")),
        None => (
            it.generics.gt_token.map_or(it.ident.span(), |gt| gt.span),
            format!(": {RUNTIME}::name::Concrete"),
        ),
    };
    plan.wrap(group, Layer::Call, before.byte_range(), "", text);
}
