//! Splits a macro's arguments at their keys, and finds the mistakes that show without parsing Rust.
//!
//! The command checks the values. Nothing that it accepts may be refused here.

use proc_macro::{Delimiter, Spacing, Span, TokenStream, TokenTree};

use crate::pieces::Mistake;

const OF_MACHINE: &str = "`state`, `name`, `spec`, `event`, `transient`, `names` or `depth`";
const OF_RECORD: &str = "`name`, `from`, `event`, `to`, `spec`, `transient`, `names` or `depth`";

/// Each key with its value.
pub struct Keys(Vec<(String, TokenStream)>);

/// The tokens, without the invisible groups that a `macro_rules!` puts around what it passes on.
pub fn visible(tokens: TokenStream) -> Vec<TokenTree> {
    let mut all = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                all.append(&mut visible(group.stream()));
            }
            token => all.push(token),
        }
    }
    all
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(it) if it.as_char() == character)
}

/// Whether the tokens start with a word and `=`, and not with `==` or `=>`.
fn starts_with_key(tokens: &[TokenTree]) -> bool {
    match tokens {
        [_, TokenTree::Punct(sign), next, ..] if sign.spacing() == Spacing::Joint => {
            sign.as_char() == '=' && !is_punct(next, '=') && !is_punct(next, '>')
        }
        [_, sign, ..] => is_punct(sign, '='),
        _ => false,
    }
}

/// How many tokens the value at the start has. A comma may also stand among generic arguments or a closure's.
fn value_length(tokens: &[TokenTree], known: &str) -> usize {
    let mut may_have_comma = false;
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        let is_key_next = || starts_with_key(rest) && is_among(&rest[0], known);
        if is_punct(token, ',') && (!may_have_comma || rest.is_empty() || is_key_next()) {
            return at;
        }
        may_have_comma |= is_punct(token, '<') || is_punct(token, '|');
    }
    tokens.len()
}

fn is_among(key: &TokenTree, known: &str) -> bool {
    known.contains(&format!("`{key}`"))
}

impl Keys {
    pub fn of_machine(arguments: TokenStream) -> Result<Self, Mistake> {
        let keys = Self::read(arguments, OF_MACHINE)?;
        for key in ["state", "event"] {
            if let [TokenTree::Literal(text)] = &keys.tokens(key)[..] {
                let message = "write this without quotes, as in `state = self.phase`";
                return Err(Mistake::at(text.span(), message));
            }
        }
        let message = "say where the state is, as in `#[statecov::machine(state = self.phase)]`";
        keys.with_all(&["state"], message)
    }

    pub fn of_record(arguments: TokenStream) -> Result<Self, Mistake> {
        let message = "`record!` needs `name`, `from` and `to`";
        Self::read(arguments, OF_RECORD)?.with_all(&["name", "from", "to"], message)
    }

    fn read(arguments: TokenStream, known: &str) -> Result<Self, Mistake> {
        let (mut keys, mut tokens) = (Self(Vec::new()), Vec::new());
        for token in arguments {
            // A whole `key = value` may have come as a `$meta`, or a key as a `$path`.
            let inside = visible(token.clone().into());
            let is_key_next = tokens.last().is_none_or(|it| is_punct(it, ','));
            tokens.append(&mut if is_key_next { inside } else { vec![token] });
        }
        let mut rest = &tokens[..];
        while let [first, ..] = rest {
            let key = first.to_string();
            let problem = match first {
                TokenTree::Ident(_) if keys.value(&key).is_some() => {
                    format!("`{key}` is given twice")
                }
                TokenTree::Ident(_)
                    if !starts_with_key(rest) || value_length(&rest[2..], known) == 0 =>
                {
                    format!("`{key}` must be followed by `=` and a value")
                }
                TokenTree::Ident(_) if !is_among(first, known) => {
                    format!("unknown key `{key}`; expected {known}")
                }
                TokenTree::Ident(_) => {
                    let (value, after) = rest[2..].split_at(value_length(&rest[2..], known));
                    keys.0.push((key, value.iter().cloned().collect()));
                    rest = after.get(1..).unwrap_or_default();
                    continue;
                }
                _ => "expected `key = value`".to_owned(),
            };
            return Err(Mistake::at(first.span(), &problem));
        }
        match &keys.tokens("spec")[..] {
            [] | [TokenTree::Literal(_)] => Ok(keys),
            [other, ..] => Err(Mistake::at(
                other.span(),
                "expected a path in quotes, such as \"client.mmd\"",
            )),
        }
    }

    fn with_all(self, needed: &[&str], message: &str) -> Result<Self, Mistake> {
        for key in needed {
            if self.value(key).is_none() {
                return Err(Mistake::at(Span::call_site(), message));
            }
        }
        Ok(self)
    }

    pub fn value(&self, key: &str) -> Option<&TokenStream> {
        self.0.iter().find(|it| it.0 == key).map(|it| &it.1)
    }

    fn tokens(&self, key: &str) -> Vec<TokenTree> {
        visible(self.value(key).cloned().unwrap_or_default())
    }
}
