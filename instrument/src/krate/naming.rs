//! Gives the runtime the names of the crate's variants and of the types behind its trait objects.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Fields, Item, ItemEnum, ItemTrait, Type};

use super::items::Located;
use crate::edit::{Layer, Plan, Purpose};
use crate::syntax::{self, RUNTIME};

/// The one item that a macro is given, as in `pin_project! { enum State { .. } }`.
pub(super) fn item_in(call: &syn::ItemMacro) -> Option<Item> {
    call.mac.parse_body().ok().filter(|_| syntax::last_name(&call.mac.path) == "pin_project")
}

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
        items.iter().map(|item| format!("{conditions}{item} ")).collect::<String>(),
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

/// A variant's only field, if its type could be an enum of the workspace.
pub(super) fn nested_field(variant: &syn::Variant) -> Option<&syn::Field> {
    const FOREIGN: [&str; 8] = ["String", "Vec", "Box", "Option", "Result", "Arc", "Rc", "Duration"];
    let field = variant
        .fields
        .iter()
        .next()
        .filter(|field| variant.fields.len() == 1 && syntax::conditions(&field.attrs).is_empty())?;
    let Type::Path(it) = &field.ty else { return None };
    let name = syntax::last_name(&it.path);
    (name.starts_with(char::is_uppercase) && !FOREIGN.contains(&name.as_str())).then_some(field)
}

fn enum_impls(it: &ItemEnum) -> [String; 2] {
    let (mut arms, mut listing) = (String::new(), String::new());
    for variant in &it.variants {
        let (conditions, ident) = (syntax::conditions(&variant.attrs), &variant.ident);
        let piece = format!("__out.piece({:?});", syntax::plain(ident));
        let nest =
            |field: String| format!("{RUNTIME}::write_nested!(__out, {RUNTIME}::name::Field::{field});");
        let (pattern, named, listed) = match (nested_field(variant), &variant.fields) {
            (Some(field), fields) => {
                let member =
                    if let Fields::Named(_) = fields { syntax::text(&field.ident) } else { "0".to_owned() };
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
        |name| impl_head(&it.generics, &it.ident, &format!("{RUNTIME}::name::{name} for")),
        format!("__out: &mut {RUNTIME}::name::Name"),
    );
    let methods = format!(
        "#[inline] fn name(&self, {out}) {{ match *self {{ {arms} }} }} #[inline] fn list({out}) {{ __out.choice(|__out| {{ {listing} }}) }}"
    );
    [format!("{} {{ {methods} }}", head("Named")), format!("{} {{}}", head("Nested"))]
}

pub(super) fn name_enums(items: &[Located], plans: &mut [Plan]) {
    for located in items {
        let plan = &mut plans[located.file];
        match &*located.item {
            Item::Enum(it) => {
                append(plan, Purpose::Optional, it.brace_token.span.close(), &it.attrs, &enum_impls(it))
            }
            Item::Macro(call) => {
                if let Some(Item::Enum(it)) = item_in(call) {
                    let end = call.semi_token.map_or(call.mac.delimiter.span().close(), |semi| semi.span);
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

/// Adds the traits that follow `dyn` in these tokens, and in the aliases that they mention.
pub(super) fn find_objects(tokens: TokenStream, items: &[Located], found: &mut BTreeSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => find_objects(group.stream(), items, found),
            TokenTree::Ident(word) if word == "dyn" => {
                let is_path =
                    |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || token.to_string() == ":";
                found.extend(tokens[index + 1..].iter().take_while(is_path).last().map(TokenTree::to_string));
            }
            TokenTree::Ident(word)
                if word.to_string().starts_with(char::is_uppercase)
                    && found.insert(format!("type {word}")) =>
            {
                for located in items {
                    if let Item::Type(alias) = &*located.item
                        && alias.ident == *word
                    {
                        find_objects(alias.ty.to_token_stream(), items, found);
                    }
                }
            }
            _ => {}
        }
    }
}

pub(super) fn name_objects(traits: &BTreeSet<String>, items: &[Located], plans: &mut [Plan]) {
    for located in items {
        if let Item::Trait(it) = &*located.item
            && traits.contains(&it.ident.to_string())
        {
            name_object(it, &mut plans[located.file]);
        }
    }
}

fn name_object(it: &ItemTrait, plan: &mut Plan) {
    let mut generics = it.generics.clone();
    let (_, arguments, bounds) = it.generics.split_for_impl();
    let mut arguments = syntax::text(&arguments)
        .trim_start_matches('<')
        .trim_end_matches('>')
        .trim_end_matches([',', ' '])
        .to_owned();
    for item in &it.items {
        if let syn::TraitItem::Type(associated) = item {
            let (name, parameter) = (&associated.ident, quote::format_ident!("__{}", associated.ident));
            let limits = &associated.bounds;
            generics.params.push(syn::parse_quote!(#parameter: #limits));
            arguments += &format!("{}{name} = {parameter}", if arguments.is_empty() { "" } else { ", " });
        }
    }
    let (parameters, bounds) = (syntax::text(&generics.split_for_impl().0), syntax::text(&bounds));
    let object = |markers: &str| {
        format!(
            "impl{parameters} {RUNTIME}::name::Named for dyn {}<{arguments}> {markers} + '_ {bounds} {{ \
             fn name(&self, __out: &mut {RUNTIME}::name::Name) {{ __out.type_itself({RUNTIME}::name::Concrete::__statecov_type(self)) }} }}",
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
    let Some(group) = plan.wraps.last().map(|wrap| wrap.group) else { return };
    let (before, text) = match it.colon_token {
        Some(colon) => (colon.span, format!("{RUNTIME}::name::Concrete +")),
        None => (
            it.generics.gt_token.map_or(it.ident.span(), |gt| gt.span),
            format!(": {RUNTIME}::name::Concrete"),
        ),
    };
    plan.wrap(group, Layer::Call, before.byte_range(), "", text);
}
