//! What one file says of the names of macros. It is read as tokens, since macros define and import them too.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::syntax::{has_word, is_punct, plain};

pub(super) struct Definition {
    pub name: String,
    pub rules: TokenStream,
    /// Whether other crates may be able to call it.
    pub is_public: bool,
    /// The predicates of its own `cfg` attributes.
    pub conditions: Vec<TokenStream>,
}

#[derive(Default)]
pub(super) struct Names {
    pub definitions: Vec<Definition>,
    /// The functions with `#[proc_macro]`.
    pub procedural: Vec<String>,
    /// Each name that `use` or `extern crate` brings in, with its path.
    pub imports: Vec<(String, Vec<String>)>,
    /// The paths whose macros are all in scope, by a `*` or by `#[macro_use]`.
    pub globs: Vec<Vec<String>>,
    pub modules: Vec<String>,
}

impl Names {
    pub fn of(tokens: TokenStream) -> Self {
        let mut names = Self::default();
        names.read(tokens, false);
        names
    }

    fn read(&mut self, tokens: TokenStream, is_in_macro: bool) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut attributes: Vec<&Group> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let has = |word| attributes.iter().any(|it| has_word(it, &[word]));
            let rest = &tokens[at + 1..];
            match (token, rest) {
                (TokenTree::Group(group), _)
                    if group.delimiter() == Delimiter::Bracket && !is_call(&tokens[..at]) =>
                {
                    attributes.push(group)
                }
                (TokenTree::Group(group), _) => {
                    let follows_bang = tokens[at.saturating_sub(2)..at]
                        .iter()
                        .any(|it| is_punct(Some(it), "!"));
                    self.read(group.stream(), is_in_macro || follows_bang);
                    attributes.clear();
                }
                (
                    TokenTree::Ident(word),
                    [_, TokenTree::Ident(name), TokenTree::Group(rules), ..],
                ) if word == "macro_rules" => {
                    self.definitions.push(Definition {
                        name: plain(name),
                        rules: rules.stream(),
                        // The macro around it may add the attribute.
                        is_public: is_in_macro || has("macro_export"),
                        // There they may also be another item's.
                        conditions: match is_in_macro {
                            true => Vec::new(),
                            false => attributes.iter().filter_map(|it| predicate(it)).collect(),
                        },
                    })
                }
                (TokenTree::Ident(word), _) if word == "use" => self.import(statement(rest), &[]),
                (TokenTree::Ident(word), [TokenTree::Ident(name), more @ ..]) => {
                    if word == "mod" {
                        self.modules.push(plain(name));
                    } else if word == "fn" && has("proc_macro") {
                        self.procedural.push(plain(name));
                    } else if word == "extern" && name == "crate" {
                        self.import(statement(more), &[]);
                        if has("macro_use")
                            && let Some(krate) = more.first()
                        {
                            self.globs.push(vec![krate.to_string()]);
                        }
                    }
                }
                _ if is_punct(Some(token), ";") => attributes.clear(),
                _ => {}
            }
        }
    }

    /// Reads what follows `use`, or one part in its braces.
    fn import(&mut self, tokens: &[TokenTree], prefix: &[String]) {
        let (mut path, mut alias) = (prefix.to_vec(), None);
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Ident(word) if word == "as" => {
                    alias = tokens.next().map(ToString::to_string)
                }
                TokenTree::Ident(word) if word == "self" && !path.is_empty() => {}
                TokenTree::Ident(word) => path.push(plain(word)),
                TokenTree::Group(group) => {
                    let inside: Vec<TokenTree> = group.stream().into_iter().collect();
                    for part in inside.split(|it| is_punct(Some(it), ",")) {
                        if !part.is_empty() {
                            self.import(part, &path);
                        }
                    }
                    return;
                }
                _ if is_punct(Some(token), "*") => return self.globs.push(path),
                _ => {}
            }
        }
        if let Some(name) = alias.or_else(|| path.last().cloned()) {
            self.imports.push((name, path));
        }
    }
}

/// Whether a macro's arguments follow these tokens.
fn is_call(before: &[TokenTree]) -> bool {
    matches!(before, [.., TokenTree::Ident(_), bang] if is_punct(Some(bang), "!"))
}

/// What the brackets of a `cfg` attribute ask for.
fn predicate(brackets: &Group) -> Option<TokenStream> {
    match &Vec::from_iter(brackets.stream())[..] {
        [TokenTree::Ident(word), TokenTree::Group(it)] if word == "cfg" => Some(it.stream()),
        _ => None,
    }
}

/// The tokens before the next semicolon.
fn statement(tokens: &[TokenTree]) -> &[TokenTree] {
    let end = tokens.iter().position(|it| is_punct(Some(it), ";"));
    &tokens[..end.unwrap_or(0)]
}
