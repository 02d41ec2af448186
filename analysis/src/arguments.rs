//! Reads the attribute's arguments. Each error points at the token to change.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitInt, LitStr, Result, Token, token};

use crate::declaration::Declaration;
use crate::place::{Place, Role, Way};
use crate::syntax;

const KEYS: &str = "`state`, `name`, `spec`, `event`, `transient`, `names` or `depth`";

/// Reads `state = self.phase, spec = "client.mmd"` and the like.
pub fn parse_arguments(tokens: TokenStream) -> Result<Declaration> {
    let mut declaration = Declaration::default();
    each_argument(tokens, |key, input| match key.to_string().as_str() {
        "state" if input.parse::<Option<Token![type]>>()?.is_some() => {
            declaration.state = "type".to_owned();
            Ok(())
        }
        "state" => place(input).map(|text| declaration.state = text),
        "event" => place(input).map(|text| declaration.event = Some(text)),
        _ => shared_key(&mut declaration, key, input, KEYS),
    })?;
    if declaration.state.is_empty() {
        return Err(Error::new(
            Span::call_site(),
            "say where the state is, as in `#[statecov::machine(state = self.phase)]`",
        ));
    }
    Ok(declaration)
}

/// Calls `value` after each `key =`.
pub fn each_argument(
    tokens: TokenStream,
    mut value: impl FnMut(&Ident, ParseStream) -> Result<()>,
) -> Result<()> {
    let parser = |input: ParseStream| {
        let mut seen = Vec::new();
        while !input.is_empty() {
            let key = Ident::parse_any(input)
                .map_err(|error| Error::new(error.span(), "expected `key = value`"))?;
            if !input.peek(Token![=]) || seen.contains(&key) {
                let problem = if seen.contains(&key) {
                    "is given twice"
                } else {
                    "must be followed by `=` and a value"
                };
                return Err(Error::new(key.span(), format!("`{key}` {problem}")));
            }
            input.parse::<Token![=]>()?;
            value(&key, input)?;
            seen.push(key);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(())
    };
    parser.parse2(tokens)
}

/// Reads a key that the attribute and `record!` both take.
pub fn shared_key(
    declaration: &mut Declaration,
    key: &Ident,
    input: ParseStream,
    keys: &str,
) -> Result<()> {
    match key.to_string().as_str() {
        "name" => declaration.name = Some(name(input)?),
        "spec" => {
            let path: LitStr = input.parse().map_err(|error| {
                Error::new(
                    error.span(),
                    "expected a path in quotes, such as \"client.mmd\"",
                )
            })?;
            declaration.spec = Some(path.value());
        }
        "depth" => {
            declaration.depth = Some(
                input
                    .parse::<LitInt>()?
                    .base10_parse::<std::num::NonZeroU8>()?
                    .get(),
            )
        }
        "transient" if input.peek(token::Bracket) => declaration.transient = list(input)?,
        "transient" => declaration.transient = vec![name(input)?],
        "names" if input.peek(token::Bracket) => {
            declaration.names = (0..)
                .map(|value| format!("{value}"))
                .zip(list(input)?)
                .collect()
        }
        "names" => {
            let table;
            syn::braced!(table in input);
            declaration.names =
                Punctuated::<_, Token![,]>::parse_terminated_with(&table, named_value)?
                    .into_iter()
                    .collect();
        }
        _ => {
            return Err(Error::new(
                key.span(),
                format!("unknown key `{key}`; expected {keys}"),
            ));
        }
    }
    Ok(())
}

fn place(input: ParseStream) -> Result<String> {
    let expr: Expr = input.parse()?;
    let text = syntax::text(&expr);
    let problem = match &expr {
        Expr::Lit(_) => Err("write this without quotes, as in `state = self.phase`".to_owned()),
        Expr::Tuple(parts) if !parts.elems.is_empty() => parts
            .elems
            .iter()
            .try_for_each(|part| check_reading(part, "self")),
        whole => check_reading(whole, "self"),
    };
    problem.map_err(|message| Error::new_spanned(&expr, message))?;
    Ok(text.replace(" . ", "."))
}

fn name(input: ParseStream) -> Result<String> {
    match input.parse()? {
        Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) if !text.value().is_empty() => Ok(text.value()),
        Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Int(number),
            ..
        }) => Ok(number.base10_digits().to_owned()),
        Expr::Path(it) => Ok(syntax::last_name(&it.path)),
        other => Err(Error::new_spanned(
            other,
            "expected a name, with or without quotes",
        )),
    }
}

fn list(input: ParseStream) -> Result<Vec<String>> {
    let names;
    syn::bracketed!(names in input);
    Ok(
        Punctuated::<_, Token![,]>::parse_terminated_with(&names, name)?
            .into_iter()
            .collect(),
    )
}

fn named_value(input: ParseStream) -> Result<(String, String)> {
    let sign = if input.parse::<Option<Token![-]>>()?.is_some() {
        "-"
    } else {
        ""
    };
    let value = match input.parse()? {
        syn::Lit::Int(number) => format!("{sign}{}", number.base10_digits()),
        syn::Lit::Bool(flag) => flag.value.to_string(),
        other => {
            return Err(Error::new(
                other.span(),
                "expected a number, `true` or `false`",
            ));
        }
    };
    if input.parse::<Option<Token![=>]>>()?.is_none()
        && input.parse::<Option<Token![:]>>()?.is_none()
    {
        input.parse::<Token![=]>()?;
    }
    Ok((value, name(input)?))
}

/// Says why statecov must not evaluate an expression. One that is no [`Place`] must use `root`.
pub fn check_reading(expr: &Expr, root: &str) -> std::result::Result<(), String> {
    let shown = syntax::text(expr);
    let Some(place) = Place::of(expr) else {
        if !syntax::has_word(expr, &[root]) {
            return Err(format!(
                "`{shown}` must start from `self` or from a variable"
            ));
        }
        return refuse_waiting(expr, &shown);
    };
    for way in place.ways() {
        let Way::Call(Role::Other, call) = way else {
            continue;
        };
        if call.method == "pop" || crate::write::is_writer(&call.method.to_string()) {
            return Err(format!(
                "`{}` would change the state; name the place itself",
                call.method
            ));
        }
    }
    Ok(())
}

/// Refuses code that takes a lock. `shown` is the expression that would run it.
pub fn refuse_waiting(code: &impl quote::ToTokens, shown: &str) -> std::result::Result<(), String> {
    if syntax::has_word(code, &["lock", "blocking_lock", "borrow", "borrow_mut"]) {
        return Err(format!(
            "`{shown}` takes a lock or a borrow that a step may hold; name the field itself"
        ));
    }
    Ok(())
}
