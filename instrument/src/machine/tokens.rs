//! Applies a machine's plan to an item's tokens, for the attribute.
//!
//! The tokens are printed and the text is planned like any other. The insertions then go between the
//! original tokens, which so keep their spans and their hygiene inside `macro_rules!`.

use super::step::Step;
use super::waits;
use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use statecov_analysis::declaration::{Declaration, default_name};
use statecov_analysis::function::functions;
use syn::{Error, Result};

use super::announcement::Announcement;
use super::probes::{Probes, Surroundings};
use super::values::Values;
use crate::edit::{Plan, Probed, Usage};

enum Piece {
    Open(Delimiter, Span),
    Close,
    Token(TokenTree),
}

/// Tokens in a row, each with where it starts in their text.
#[derive(Default)]
struct Flat {
    text: String,
    pieces: Vec<(usize, Piece)>,
}

impl Flat {
    fn push(&mut self, piece: Piece, text: &str, joint: bool) {
        self.pieces.push((self.text.len(), piece));
        self.text.extend([text, if joint { "" } else { " " }]);
    }

    fn extend(&mut self, tokens: TokenStream) {
        for token in tokens {
            let TokenTree::Group(group) = &token else {
                let joint =
                    matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
                self.push(Piece::Token(token.clone()), &token.to_string(), joint);
                continue;
            };
            // A `$x:expr` is invisibly grouped, and needs real parentheses to keep its precedence.
            let is_operation = || {
                use syn::Expr::{Binary, Cast, Closure, Range, Reference, Unary};
                let is_type = syn::parse2::<syn::Type>(group.stream()).is_ok();
                !is_type
                    && matches!(
                        syn::parse2(group.stream()),
                        Ok(Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Unary(_))
                    )
            };
            let (delimiter, open, close) = match group.delimiter() {
                Delimiter::None if !is_operation() => {
                    self.extend(group.stream());
                    continue;
                }
                Delimiter::Brace => (Delimiter::Brace, "{", "}"),
                Delimiter::Bracket => (Delimiter::Bracket, "[", "]"),
                _ => (Delimiter::Parenthesis, "(", ")"),
            };
            self.push(Piece::Open(delimiter, group.span()), open, false);
            self.extend(group.stream());
            self.push(Piece::Close, close, false);
        }
    }

    /// The span of the token at or before a byte.
    fn span_at(&self, byte: usize) -> Span {
        let before = &self.pieces[..self.pieces.partition_point(|(start, _)| *start <= byte)];
        let span = |(_, piece): &(usize, Piece)| match piece {
            Piece::Open(_, span) => Some(*span),
            Piece::Token(token) => Some(token.span()),
            Piece::Close => None,
        };
        before
            .iter()
            .rev()
            .find_map(span)
            .unwrap_or_else(Span::call_site)
    }
}

/// Puts tokens back into trees.
#[derive(Default)]
struct Builder {
    open: Vec<(Delimiter, Span, Vec<TokenTree>)>,
    tokens: Vec<TokenTree>,
    /// The latest span of each name, which an inserted use of a variable must share to see it.
    names: HashMap<String, Span>,
}

impl Builder {
    fn push(&mut self, piece: Piece) {
        match piece {
            Piece::Open(delimiter, span) => {
                self.open
                    .push((delimiter, span, std::mem::take(&mut self.tokens)))
            }
            Piece::Token(token) => self.tokens.push(token),
            Piece::Close => {
                let Some((delimiter, span, outer)) = self.open.pop() else {
                    return;
                };
                let mut group = Group::new(
                    delimiter,
                    std::mem::replace(&mut self.tokens, outer)
                        .into_iter()
                        .collect(),
                );
                group.set_span(span);
                self.tokens.push(group.into());
            }
        }
    }

    /// Adds text whose brackets need not match.
    fn insert(&mut self, text: &str) -> Result<()> {
        let (mut start, mut in_string, mut escaped) = (0, false, false);
        for (at, character) in text.char_indices() {
            let open = |delimiter| Some(Piece::Open(delimiter, Span::call_site()));
            let bracket = match character {
                _ if in_string => None,
                '(' => open(Delimiter::Parenthesis),
                '[' => open(Delimiter::Bracket),
                '{' => open(Delimiter::Brace),
                ')' | ']' | '}' => Some(Piece::Close),
                _ => None,
            };
            in_string ^= character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            if let Some(bracket) = bracket {
                self.insert_flat(&text[std::mem::replace(&mut start, at + 1)..at])?;
                self.push(bracket);
            }
        }
        self.insert_flat(&text[start..])
    }

    fn insert_flat(&mut self, text: &str) -> Result<()> {
        for mut token in text.parse::<TokenStream>()? {
            let is_path_part = matches!(self.tokens.last(), Some(TokenTree::Punct(it)) if it.as_char() == ':' || it.as_char() == '\'');
            if let (TokenTree::Ident(word), false) = (&mut token, is_path_part) {
                let name = word.to_string();
                if let Some(span) = self
                    .names
                    .get(&name)
                    .filter(|_| !name.starts_with("__statecov"))
                {
                    word.set_span(*span);
                }
            }
            self.tokens.push(token);
        }
        Ok(())
    }

    fn remember(&mut self, word: &Ident) {
        if !matches!(self.tokens.last(), Some(TokenTree::Punct(it)) if it.as_char() == '.') {
            self.names.insert(word.to_string(), word.span());
        }
    }
}

/// Checks that the attribute stands on something that can be a machine.
pub fn check_item(item: &TokenStream) -> Result<()> {
    let is_keyword = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "impl" || word == "fn");
    let mut flat = Flat::default();
    flat.extend(item.clone());
    let mut depth = 0;
    let at_top = flat.pieces.iter().filter_map(|(_, piece)| {
        depth +=
            i32::from(matches!(piece, Piece::Open(..))) - i32::from(matches!(piece, Piece::Close));
        if let (Piece::Token(token), 0) = (piece, depth) {
            Some(token)
        } else {
            None
        }
    });
    let keywords = [
        "impl", "fn", "struct", "enum", "union", "trait", "mod", "type", "static", "use",
    ];
    match at_top
        .into_iter()
        .find(|token| keywords.contains(&token.to_string().as_str()))
    {
        Some(token) if is_keyword(token) => Ok(()),
        other => Err(Error::new(
            other.map_or_else(Span::call_site, TokenTree::span),
            "`#[statecov::machine]` goes on an `impl` or a function",
        )),
    }
}

/// The item with its machine's probes. `locate` gives a span's `path:line`, and `values` is the text of
/// [`ACTIVE_VARIABLE`](super::ACTIVE_VARIABLE).
pub fn expand(
    declaration: &Declaration,
    values: &str,
    item: TokenStream,
    locate: &dyn Fn(Span) -> String,
) -> Result<TokenStream> {
    let mut flat = Flat::default();
    flat.extend(item);
    let spans: Vec<(usize, String)> = flat
        .pieces
        .iter()
        .map(|&(start, _)| (start, locate(flat.span_at(start))))
        .collect();
    // Byte offsets into a string are to be had only from proc-macro2's own tokens.
    proc_macro2::fallback::force();
    let planned = plan(declaration, values, &flat.text, &spans);
    proc_macro2::fallback::unforce();
    let plan = planned.map_err(|message| Error::new(Span::call_site(), message))?;

    let mut builder = Builder::default();
    let mut insertions = plan.insertions(&|_| Usage::Whole).into_iter().peekable();
    let mut erasing = false;
    for (start, piece) in flat.pieces {
        while let Some(insertion) = insertions.next_if(|insertion| insertion.at <= start) {
            let mut inserted = Probed::default();
            inserted.insert(insertion.text);
            builder.insert(&inserted.text)?;
            erasing =
                insertion.opens && plan.wraps[insertion.wrap].layer == crate::edit::Layer::Erased;
        }
        if let Piece::Token(TokenTree::Ident(word)) = &piece {
            builder.remember(word);
        }
        if !erasing {
            builder.push(piece);
        }
    }
    Ok(builder.tokens.into_iter().collect())
}

fn plan(
    declaration: &Declaration,
    values: &str,
    text: &str,
    places: &[(usize, String)],
) -> std::result::Result<Plan, String> {
    let item: syn::Item = syn::parse_str(text).map_err(|error| error.to_string())?;
    let (name, functions) = (default_name(&item).unwrap_or_default(), functions(&item));
    let getter = functions.clone();
    let machine = Probes::new(declaration, &name, &getter)?;
    let values = Values::decode(values, &machine.name);
    let mut machine = machine.with_values(values.as_ref(), &getter)?;
    let declaration = Declaration {
        name: Some(machine.name.clone()),
        ..declaration.clone()
    };
    let locate = |span: Span| {
        places[places
            .partition_point(|(start, _)| *start <= span.byte_range().start)
            .max(1)
            - 1]
        .1
        .clone()
    };
    let around = Surroundings {
        locate: &locate,
        methods: &getter,
        types: &[name],
        reader: None,
        definitions: None,
    };
    let mut plan = Plan::default();
    for function in functions {
        let method = function.name();
        let at = locate(function.start());
        machine.at.clone_from(&at);
        let owner = function.owner_name().unwrap_or_default();
        let marker = Announcement {
            declaration: declaration.clone(),
            owner,
            method,
            at,
        }
        .marker();
        if let Some(Step {
            task: Some((body, guard)),
            ..
        }) = machine.plan_step(function, &marker, &around, &mut plan)
        {
            waits::plan(body, &[guard], None, &mut plan);
        }
    }
    Ok(plan)
}
