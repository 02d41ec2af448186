//! The tokens that a macro was given, as text that can be planned like any other, and the orders that put them back.
//!
//! The insertions go between the original tokens, which so keep their spans and their hygiene inside `macro_rules!`.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use proc_macro2::{Spacing, TokenStream, TokenTree};

use crate::names::RUNTIME;

/// Starts what is written for a place that the macro could not tell. The piece's number follows.
const STAND_IN: &str = "__statecov_place_";

/// Follows the name of a variable that is only spelled like another. Its hygiene follows.
const NAMESAKE: &str = "__statecov_namesake_";

/// A token or a bracket.
pub(super) struct Piece {
    /// Its bytes in [`Pieces::text`].
    start: usize,
    text: String,
    /// Its position among those that the macro sent.
    pub number: usize,
    place: String,
    /// Two variables of one name are different ones if this differs.
    pub hygiene: String,
}

/// Tokens in a row.
#[derive(Default)]
pub(super) struct Pieces {
    pub text: String,
    all: Vec<Piece>,
}

/// A `$x:expr` is invisibly grouped, and needs real parentheses to keep its precedence.
fn is_operation(text: &str, next: &str) -> bool {
    // `-1` is also a literal and a pattern, where they are not allowed. Only a method binds tighter than its sign.
    if syn::parse_str::<syn::Lit>(text).is_ok() {
        return next == ". " && text.trim_start().starts_with('-');
    }
    use syn::Expr::{Binary, Cast, Closure, Range, Reference, Unary};
    syn::parse_str::<syn::Type>(text).is_err()
        && matches!(
            syn::parse_str(text),
            Ok(Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Unary(_))
        )
}

impl Pieces {
    /// From the text, the place and the hygiene of each. Those with the numbers in `namesakes` get a name of their own.
    pub fn new(fields: &[String], namesakes: &BTreeSet<usize>) -> Self {
        let (mut pieces, mut open) = (Self::default(), Vec::new());
        let sent: &[[String; 3]] = fields.as_chunks().0;
        for (number, [text, place, hygiene]) in sent.iter().enumerate() {
            let renamed;
            let text = match text.as_str() {
                name if namesakes.contains(&number) => {
                    renamed = format!("{}{NAMESAKE}{} ", name.trim_end(), hygiene.replace('#', ""));
                    &renamed
                }
                "" | "(" | "[" | "{" => {
                    open.push(pieces.all.len());
                    // An invisible one keeps room for a parenthesis.
                    if text.is_empty() { " " } else { text }
                }
                ")" => {
                    let next = sent.get(number + 1).map_or("", |[text, ..]| text);
                    open.pop().map_or("", |opening| pieces.close(opening, next))
                }
                // Only the compiler can make this token, and the order to keep it brings it back.
                "$crate " => "crate ",
                token => token,
            };
            pieces.all.push(Piece {
                start: pieces.text.len(),
                text: text.to_owned(),
                number,
                place: place.clone(),
                hygiene: hygiene.clone(),
            });
            pieces.text += text;
        }
        pieces.all.retain(|it| !it.text.trim().is_empty());
        pieces
    }

    /// The text that closes the bracket at a position. `next` is that of the piece after it.
    fn close(&mut self, opening: usize, next: &str) -> &'static str {
        let Piece { start, text, .. } = &mut self.all[opening];
        match text.as_str() {
            "(" => ") ",
            "[" => "] ",
            "{" => "} ",
            _ if is_operation(&self.text[*start..], next) => {
                *text = "(".to_owned();
                self.text.replace_range(*start..=*start, text);
                ") "
            }
            _ => " ",
        }
    }

    /// The one at or before a byte.
    pub fn at(&self, byte: usize) -> &Piece {
        &self.all[self.all.partition_point(|it| it.start <= byte).max(1) - 1]
    }

    /// Those that start in a range.
    fn within(&self, bytes: Range<usize>) -> &[Piece] {
        let [first, end] =
            [bytes.start, bytes.end].map(|byte| self.all.partition_point(|it| it.start < byte));
        &self.all[first..end.max(first)]
    }

    /// Those in a range that are this word.
    pub fn words(&self, bytes: Range<usize>, word: &str) -> Vec<&Piece> {
        let all = self.within(bytes).iter();
        all.filter(|it| it.text.trim_end() == word).collect()
    }

    /// Whether a piece stands before an `=`, as a key does.
    pub fn is_key(&self, piece: &Piece) -> bool {
        self.text[piece.start + piece.text.len()..].starts_with('=')
    }

    /// The `path:line` of a byte, for a string literal.
    pub fn locate(&self, byte: usize) -> String {
        match self.at(byte) {
            piece if piece.place.is_empty() => format!("{STAND_IN}{}", piece.number),
            piece => piece.place.clone(),
        }
    }

    /// The orders for an error about these bytes.
    pub fn refuse(&self, bytes: Range<usize>, message: &str) -> Vec<String> {
        let [first, last] = [bytes.start, bytes.end.saturating_sub(1)].map(|it| self.at(it).number);
        vec![format!("@{first}"), format!("!{last} {message}")]
    }
}

/// Orders that are being written.
#[derive(Default)]
pub(super) struct Orders {
    pub all: Vec<String>,
    /// The latest piece with each name, whose span an inserted use of a variable must share to see it.
    names: HashMap<String, usize>,
    /// The last character so far.
    last: char,
}

impl Orders {
    /// Adds the pieces that start in a range.
    pub fn keep(&mut self, pieces: &Pieces, bytes: Range<usize>) {
        for piece in self.pass(pieces, bytes) {
            self.all.push(match piece.text.trim_end() {
                opening @ ("(" | "[" | "{") => format!("{opening}{}", piece.number),
                ")" | "]" | "}" => ")".to_owned(),
                _ => format!("={}", piece.number),
            });
        }
    }

    /// Leaves them out, but for their names.
    pub fn erase(&mut self, pieces: &Pieces, bytes: Range<usize>) {
        self.pass(pieces, bytes);
    }

    fn pass<'p>(&mut self, pieces: &'p Pieces, bytes: Range<usize>) -> &'p [Piece] {
        let passed = pieces.within(bytes);
        for piece in passed {
            let text = piece.text.trim_end();
            if self.last != '.' {
                self.names.insert(text.to_owned(), piece.number);
            }
            self.last = text.chars().next_back().unwrap_or_default();
        }
        passed
    }

    /// Has what is inserted next see no name of the pieces before it.
    pub fn forget_names(&mut self) {
        self.names.clear();
    }

    /// Adds text whose brackets need not match.
    pub fn insert(&mut self, text: &str) -> syn::Result<()> {
        let (mut start, mut in_string, mut escaped) = (0, false, false);
        for (at, character) in text.char_indices() {
            if !in_string && "([{}])".contains(character) {
                self.insert_flat(&text[std::mem::replace(&mut start, at + 1)..at])?;
                let closes = ")]}".contains(character);
                self.all.push(if closes { ')' } else { character }.into());
                self.last = character;
            }
            in_string ^= character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
        }
        self.insert_flat(&text[start..])
    }

    fn insert_flat(&mut self, text: &str) -> syn::Result<()> {
        let mut plain = String::from("+");
        for token in text.parse::<TokenStream>()? {
            let text = token.to_string();
            if let Some((piece, code)) = self.spanned(&token, &text) {
                let before = std::mem::replace(&mut plain, "+".to_owned());
                self.all
                    .extend([before, format!("@{piece}"), format!("~{code}")]);
            } else {
                let is_joint =
                    matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
                plain.extend([text.as_str(), if is_joint { "" } else { " " }]);
            }
            self.last = text.chars().next_back().unwrap_or_default();
        }
        self.all.push(plain);
        Ok(())
    }

    /// If a token needs the span of a piece: that piece, and the code to write.
    fn spanned(&self, token: &TokenTree, text: &str) -> Option<(usize, String)> {
        match token {
            TokenTree::Ident(_) if text.contains(NAMESAKE) => {
                let (name, _) = text.split_once(NAMESAKE)?;
                Some((*self.names.get(text)?, name.to_owned()))
            }
            TokenTree::Ident(_) if !":'".contains(self.last) && !text.starts_with("__statecov") => {
                Some((*self.names.get(text)?, text.to_owned()))
            }
            TokenTree::Literal(_) => {
                let piece = text
                    .trim_matches('"')
                    .strip_prefix(STAND_IN)?
                    .parse()
                    .ok()?;
                let code =
                    format!("{RUNTIME}::concat!({RUNTIME}::file!(), \":\", {RUNTIME}::line!())");
                Some((piece, code))
            }
            _ => None,
        }
    }
}
