//! Parses a file of any edition. syn knows only the newer syntax, so older forms are respelled for it.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

/// A file's tokens, with spans that count from the start of this text.
pub(super) fn tokens(text: &str) -> syn::Result<TokenStream> {
    let is_shebang = text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let first_line = if is_shebang { text.find('\n').unwrap_or(text.len()) } else { 0 };
    Ok((" ".repeat(first_line) + &text[first_line..]).parse()?)
}

pub(crate) fn file(text: &str, edition: u16) -> syn::Result<syn::File> {
    let tokens = tokens(text)?;
    match edition {
        2015 => syn::parse2(modern(tokens, true)),
        2018 => syn::parse2(tokens.clone()).or_else(|_| syn::parse2(modern(tokens, false))),
        _ => syn::parse2(tokens),
    }
}

fn is_punct(token: Option<&TokenTree>, characters: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(it)) if characters.contains(it.as_char()))
}

/// Makes later keywords raw names if asked, and gives `dyn` to a bare `Fn(..)` object.
fn modern(tokens: TokenStream, keywords_are_names: bool) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut respelled = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..index], tokens.get(index + 1));
        match token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), modern(group.stream(), keywords_are_names));
                inner.set_span(group.span());
                respelled.push(inner.into());
            }
            TokenTree::Ident(word) => {
                let name = word.to_string();
                let starts_type = matches!(next, Some(TokenTree::Ident(next)) if next != "as" && next != "in") || is_punct(next, "'");
                let is_name = matches!(&*name, "async" | "await" | "try") || (name == "dyn" && !starts_type && !is_path(&tokens[index + 1..]));
                let is_call = matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
                if matches!(&*name, "Fn" | "FnMut" | "FnOnce") && is_call && expects_type(before) {
                    respelled.push(Ident::new("dyn", word.span()).into());
                }
                respelled.push(if is_name && keywords_are_names { Ident::new_raw(&name, word.span()).into() } else { token.clone() });
            }
            _ => respelled.push(token.clone()),
        }
    }
    respelled.into_iter().collect()
}

fn is_path(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.first(), ":") && is_punct(tokens.get(1), ":")
}

/// Whether a type must follow these tokens, rather than a bound.
fn expects_type(before: &[TokenTree]) -> bool {
    match before {
        [] => true,
        [.., TokenTree::Ident(word)] if word == "mut" || word == "const" => true,
        [.., quote, TokenTree::Ident(_)] => is_punct(Some(quote), "'"),
        _ => is_punct(before.last(), "&<="),
    }
}
