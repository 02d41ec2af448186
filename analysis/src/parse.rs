//! Parses a file of any edition. syn knows only the newer syntax, so older forms are respelled for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use crate::syntax::is_punct;

/// A file as tokens and as a tree. Spans count from the start of its text.
pub struct Parsed {
    pub tokens: TokenStream,
    /// An error for an included expression too, which is no list of items.
    pub file: syn::Result<syn::File>,
}

/// The edition to parse with where the real one is not known.
pub const ANY_EDITION: u16 = u16::MAX;

thread_local! {
    /// By text. proc-macro2 keeps every text for the thread's life anyway, and spans hold only there.
    /// To free the trees as the process ends would take a tenth of the time that they took to make.
    static PARSED: RefCell<ManuallyDrop<HashMap<String, Rc<Parsed>>>> = RefCell::default();
}

/// Parses a file, or gives what an earlier call made of the same text.
pub fn file(text: &str, edition: u16) -> Rc<Parsed> {
    PARSED.with_borrow_mut(|known| {
        let entry = known.entry(text.to_owned());
        entry
            .or_insert_with(|| Rc::new(parse(text, edition)))
            .clone()
    })
}

fn parse(text: &str, edition: u16) -> Parsed {
    // The lexer asserts that it is given some text.
    let shebang = Some(text)
        .filter(|it| !it.is_empty())
        .and_then(rustc_lexer::strip_shebang)
        .unwrap_or(0);
    let tokens: TokenStream = match (" ".repeat(shebang) + &text[shebang..]).parse() {
        Ok(tokens) => tokens,
        Err(error) => {
            return Parsed {
                tokens: TokenStream::new(),
                file: Err(error.into()),
            };
        }
    };
    let respelled = |keywords_are_names| syn::parse2(modern(tokens.clone(), keywords_are_names));
    let file = match edition {
        2015 => respelled(true),
        2018 => syn::parse2(tokens.clone()).or_else(|_| respelled(false)),
        ANY_EDITION => syn::parse2(tokens.clone())
            .or_else(|_| respelled(false))
            .or_else(|_| respelled(true)),
        _ => syn::parse2(tokens.clone()),
    };
    Parsed { tokens, file }
}

/// For edition 2015, makes later keywords raw names and names each parameter. Gives `dyn` to a bare `Fn(..)` object.
fn modern(tokens: TokenStream, keywords_are_names: bool) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut respelled, mut awaits_parameters, mut angles) = (Vec::new(), false, 0);
    for (index, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..index], tokens.get(index + 1));
        angles = if awaits_parameters {
            angles + angle(before.last(), token)
        } else {
            0
        };
        match token {
            TokenTree::Group(group) => {
                let mut stream = modern(group.stream(), keywords_are_names);
                if group.delimiter() == Delimiter::Parenthesis
                    && angles == 0
                    && std::mem::take(&mut awaits_parameters)
                {
                    stream = with_names(stream);
                }
                let mut inner = Group::new(group.delimiter(), stream);
                inner.set_span(group.span());
                respelled.push(inner.into());
            }
            TokenTree::Ident(word) => {
                let name = word.to_string();
                awaits_parameters |=
                    keywords_are_names && name == "fn" && matches!(next, Some(TokenTree::Ident(_)));
                let starts_type = matches!(next, Some(TokenTree::Ident(next)) if next != "as" && next != "in")
                    || is_punct(next, "'");
                let is_name = matches!(&*name, "async" | "await" | "try")
                    || (name == "dyn" && !starts_type && !is_path(&tokens[index + 1..]));
                let is_call = matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
                if matches!(&*name, "Fn" | "FnMut" | "FnOnce") && is_call && expects_type(before) {
                    respelled.push(Ident::new("dyn", word.span()).into());
                }
                respelled.push(if is_name && keywords_are_names {
                    Ident::new_raw(&name, word.span()).into()
                } else {
                    token.clone()
                });
            }
            _ => respelled.push(token.clone()),
        }
    }
    respelled.into_iter().collect()
}

/// How a token changes the depth of angle brackets.
fn angle(before: Option<&TokenTree>, token: &TokenTree) -> i32 {
    i32::from(is_punct(Some(token), "<"))
        - i32::from(is_punct(Some(token), ">") && !is_punct(before, "-"))
}

/// Names each parameter that is only a type.
fn with_names(parameters: TokenStream) -> TokenStream {
    let (tokens, mut depth, mut before): (Vec<TokenTree>, _, _) =
        (parameters.into_iter().collect(), 0, None);
    let ends_parameter = |token: &TokenTree| {
        depth += angle(before.replace(token.clone()).as_ref(), token);
        depth == 0 && is_punct(Some(token), ",")
    };
    let named = |parameter: &[TokenTree]| {
        let is_colon = |at: usize| {
            is_punct(parameter.get(at), ":")
                && !is_path(&parameter[at..])
                && !is_path(&parameter[at.saturating_sub(1)..])
        };
        let is_whole = (0..parameter.len()).any(is_colon)
            || parameter
                .iter()
                .any(|token| matches!(&*token.to_string(), "self" | "."));
        (if is_whole {
            TokenStream::new()
        } else {
            quote::quote!(_:)
        })
        .into_iter()
        .chain(parameter.to_vec())
    };
    tokens
        .split_inclusive(ends_parameter)
        .flat_map(named)
        .collect()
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
