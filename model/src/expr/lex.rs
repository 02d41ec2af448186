//! Text to tokens. Any text has tokens, since prose is searched for names too.

use std::ops::Range;

use crate::name;

/// Bytes of the expression's text.
pub(super) type Span = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// A word that starts with a digit.
    Number(&'a str),
    /// In double quotes, which is prose or a string.
    Quoted(&'a str),
    /// In single quotes, as OCL has its strings.
    Text,
    Sign(&'a str),
}

/// Longest first.
const LONG_SIGNS: [&str; 21] = [
    "..=", "..", "::", ":=", "->", "==", "!=", "<>", "<=", ">=", "&&", "||", "+=", "-=", "*=",
    "/=", "%=", "++", "--", "&=", "|=",
];

pub(super) fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Span)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let start = text.len() - rest.len();
        // An apostrophe in a word of prose starts no string.
        let is_in_word = text[..start].ends_with(name::is_identifier_char);
        let (token, length) = first(rest, is_in_word)?;
        rest = &rest[length..];
        Some((token, start..start + length))
    })
}

/// The length of a number with its fraction and exponent, given that of its first word.
fn number_length(text: &str, mut length: usize) -> usize {
    loop {
        let (so_far, rest) = text.split_at(length);
        let goes_on = match rest.as_bytes() {
            [b'.', b'0'..=b'9', ..] => !so_far.contains('.'),
            [b'+' | b'-', b'0'..=b'9', ..] => {
                so_far.ends_with(['e', 'E']) && !so_far.starts_with("0x")
            }
            _ => false,
        };
        if !goes_on {
            return length;
        }
        length += 1 + name::first_word(&rest[1..]).0.len();
    }
}

/// The length of what stands between a text's first quote and the next that is not escaped.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.strip_prefix(quote)?.find(|letter| {
        let is_end = letter == quote && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_end
    })
}

fn first(text: &str, is_in_word: bool) -> Option<(Token<'_>, usize)> {
    let initial = text.chars().next()?;
    let (word, _) = name::first_word(text);
    if initial.is_ascii_digit() {
        let length = number_length(text, word.len());
        return Some((Token::Number(&text[..length]), length));
    }
    if !word.is_empty() {
        return Some((Token::Word(word), word.len()));
    }
    if let Some(length) = quoted_length(text, '"') {
        return Some((Token::Quoted(&text[1..length + 1]), length + 2));
    }
    if let Some(length) = quoted_length(text, '\'').filter(|_| !is_in_word) {
        return Some((Token::Text, length + 2));
    }
    let spelled = match initial {
        '≤' => Some("<="),
        '≥' => Some(">="),
        '≠' => Some("!="),
        _ => None,
    };
    let length = LONG_SIGNS
        .iter()
        .find(|sign| text.starts_with(**sign))
        .map_or(initial.len_utf8(), |sign| sign.len());
    Some((Token::Sign(spelled.unwrap_or(&text[..length])), length))
}
