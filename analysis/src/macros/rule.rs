//! The rules of a `macro_rules!`, with their variables and repetitions.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};

use crate::macro_call::{each_call, is_no_code};
use crate::syntax::{is_punct, plain};

/// `(MATCHER) => { BODY }`.
pub struct Rule {
    pub(super) matcher: Vec<Piece>,
    pub(super) body: Vec<Piece>,
    /// The brackets around the body.
    pub span: Span,
    /// The macros that the body calls.
    pub(super) callees: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Piece {
    Token(TokenTree),
    Group(Group, Vec<Piece>),
    /// `$name`, which in a matcher has a kind such as `expr`.
    Variable {
        name: String,
        kind: String,
        span: Span,
    },
    /// `$( .. ),*`.
    Repetition {
        pieces: Vec<Piece>,
        separator: Vec<TokenTree>,
        span: Span,
    },
}

/// The rules in the braces of a definition.
pub fn rules(tokens: TokenStream) -> Vec<Rule> {
    let dollar = dollar_variable(tokens.clone());
    let reader = |is_matcher| Reader {
        is_matcher,
        dollar: dollar.as_deref(),
    };
    let mut found = Vec::new();
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [
                TokenTree::Group(matcher),
                equals,
                _,
                TokenTree::Group(body),
                ..,
            ] if is_punct(Some(equals), "=") => {
                let mut callees = Vec::new();
                each_call(body.stream(), &mut |name, _| callees.push(plain(name)));
                found.push(Rule {
                    callees,
                    matcher: reader(true).read(matcher.stream()),
                    body: reader(false).read(body.stream()),
                    span: body.span(),
                });
            }
            // A macro that defines this one may repeat its rules.
            [dollar, TokenTree::Group(repeated), ..] if is_punct(Some(dollar), "$") => {
                found.extend(rules(repeated.stream()))
            }
            _ => {}
        }
    }
    found
}

/// A macro that defines another is often given `$` as a variable: `d` in `($d x:expr) => { $d x }`.
fn dollar_variable(tokens: TokenStream) -> Option<String> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    (0..tokens.len()).find_map(|at| match &tokens[at..] {
        [
            dollar,
            TokenTree::Ident(name),
            TokenTree::Ident(_),
            colon,
            TokenTree::Ident(kind),
            ..,
        ] if is_punct(Some(dollar), "$")
            && is_punct(Some(colon), ":")
            && ["tt", "expr", "ident", "literal", "block"]
                .iter()
                .any(|it| kind == it) =>
        {
            Some(name.to_string())
        }
        [TokenTree::Group(group), ..] => dollar_variable(group.stream()),
        _ => None,
    })
}

struct Reader<'a> {
    is_matcher: bool,
    dollar: Option<&'a str>,
}

impl Reader<'_> {
    fn read(&self, tokens: TokenStream) -> Vec<Piece> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut pieces = Vec::new();
        let mut rest = tokens.as_slice();
        while let [token, after @ ..] = rest {
            rest = after;
            if is_punct(Some(token), "$")
                && let Some((piece, after)) = self.after_dollar(token.span(), after)
            {
                pieces.push(piece);
                rest = after;
            } else if let TokenTree::Group(group) = token
                && !ends_with_definition(&pieces)
            {
                pieces.push(Piece::Group(group.clone(), self.read(group.stream())));
            } else {
                // The rules of an inner definition stay as they are, to be read in their turn.
                pieces.push(Piece::Token(token.clone()));
            }
        }
        pieces
    }

    fn after_dollar<'t>(
        &self,
        dollar: Span,
        tokens: &'t [TokenTree],
    ) -> Option<(Piece, &'t [TokenTree])> {
        match tokens {
            [TokenTree::Ident(name), rest @ ..] if self.dollar.is_some_and(|it| name == it) => {
                self.after_dollar(dollar, rest)
            }
            [TokenTree::Ident(name), rest @ ..] => {
                let (kind, rest) = match rest {
                    [colon, TokenTree::Ident(kind), rest @ ..]
                        if self.is_matcher && is_punct(Some(colon), ":") =>
                    {
                        (kind.to_string(), rest)
                    }
                    _ => (String::new(), rest),
                };
                Some((
                    Piece::Variable {
                        name: name.to_string(),
                        kind,
                        span: dollar.join(name.span())?,
                    },
                    rest,
                ))
            }
            [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Parenthesis => {
                let operator = rest
                    .iter()
                    .take(4)
                    .position(|it| is_punct(Some(it), "*+?"))?;
                let piece = Piece::Repetition {
                    pieces: self.read(group.stream()),
                    separator: rest[..operator].to_vec(),
                    span: dollar.join(rest[operator].span())?,
                };
                Some((piece, &rest[operator + 1..]))
            }
            _ => None,
        }
    }
}

pub(super) fn is_mark(piece: &Piece, marks: &str) -> bool {
    matches!(piece, Piece::Token(it) if is_punct(Some(it), marks))
}

pub(super) fn word(piece: &Piece) -> Option<String> {
    match piece {
        Piece::Token(TokenTree::Ident(word)) => Some(plain(word)),
        _ => None,
    }
}

/// The name of the macro whose brackets come after these.
pub(super) fn callee(before: &[Piece]) -> Option<String> {
    match before {
        [.., name, bang] if is_mark(bang, "!") => word(name),
        _ => None,
    }
}

/// Whether these end in `macro_rules! NAME`.
fn ends_with_definition(pieces: &[Piece]) -> bool {
    matches!(pieces, [.., Piece::Token(TokenTree::Ident(word)), _, _] if word == "macro_rules")
}

/// Whether these end in `#` or `#!`.
pub(super) fn starts_attribute(pieces: &[Piece]) -> bool {
    match pieces {
        [.., pound, bang] if is_mark(bang, "!") => is_mark(pound, "#"),
        [.., pound] => is_mark(pound, "#"),
        [] => false,
    }
}

/// Whether these end in the name of a macro such as `quote!`.
fn starts_data(pieces: &[Piece]) -> bool {
    callee(pieces).is_some_and(|name| is_no_code(&name))
}

/// Calls `visit` with the name and kind of each variable among the pieces.
pub(super) fn each_variable(pieces: &[Piece], visit: &mut dyn FnMut(&str, &str)) {
    for piece in pieces {
        match piece {
            Piece::Variable { name, kind, .. } => visit(name, kind),
            Piece::Group(_, pieces) | Piece::Repetition { pieces, .. } => {
                each_variable(pieces, visit)
            }
            Piece::Token(_) => {}
        }
    }
}

impl Rule {
    /// Whether the body uses a variable only where it does not run: in an attribute, as data, or as the value of a
    /// `const` or a `static`.
    pub(super) fn is_only_constant(&self, name: &str) -> bool {
        let mut uses = [0; 2];
        count_uses(&self.body, name, false, &mut uses);
        uses[0] == 0 && uses[1] > 0
    }

    /// Whether it takes an item outside any repetition, and so no more items than it was given.
    pub(super) fn counts_items(&self) -> bool {
        let is_item = |it: &Piece| matches!(it, Piece::Variable { kind, .. } if kind == "item");
        self.matcher.iter().any(is_item)
    }

    /// Whether it takes a list of any tokens, `$($name:tt)*`.
    pub(super) fn takes_token_list(&self) -> bool {
        count_tokens(&self.matcher)[1] > 0
    }

    /// Whether it takes any one token on its own, as a rule does that walks through such a list.
    pub(super) fn takes_single_token(&self) -> bool {
        count_tokens(&self.matcher)[0] > 0
    }
}

/// Counts the `tt` variables that stand on their own, and those that are a whole list.
fn count_tokens(matcher: &[Piece]) -> [u32; 2] {
    let is_token = |piece: &Piece| matches!(piece, Piece::Variable { kind, .. } if kind == "tt");
    let mut counts = [0; 2];
    for piece in matcher {
        match piece {
            Piece::Repetition {
                pieces, separator, ..
            } if separator.is_empty() && matches!(&pieces[..], [only] if is_token(only)) => {
                counts[1] += 1
            }
            Piece::Group(_, pieces) | Piece::Repetition { pieces, .. } => {
                let [single, lists] = count_tokens(pieces);
                counts = [counts[0] + single, counts[1] + lists];
            }
            _ => counts[0] += u32::from(is_token(piece)),
        }
    }
    counts
}

/// Counts the uses of a variable outside such values, and inside them.
fn count_uses(pieces: &[Piece], name: &str, outer: bool, uses: &mut [u32; 2]) {
    let mut is_constant = outer;
    for (at, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Token(TokenTree::Ident(word)) if word == "const" || word == "static" => {
                // `const NAME:`, but not `const fn`, `static ref`, `*const T` or `<const N: usize>`.
                let is = |at: usize, characters| {
                    pieces.get(at).is_some_and(|it| is_mark(it, characters))
                };
                is_constant |= is(at + 2, ":") && !is(at.wrapping_sub(1), "*<,'");
            }
            // A closure in a constant runs later.
            Piece::Token(token) if is_punct(Some(token), "|") => is_constant = false,
            Piece::Token(token) if is_punct(Some(token), ";") => is_constant = outer,
            Piece::Variable { name: used, .. } if used == name => {
                uses[usize::from(is_constant)] += 1
            }
            Piece::Group(_, inner) | Piece::Repetition { pieces: inner, .. } => {
                let is_constant =
                    is_constant || starts_attribute(&pieces[..at]) || starts_data(&pieces[..at]);
                count_uses(inner, name, is_constant, uses)
            }
            _ => {}
        }
    }
}
