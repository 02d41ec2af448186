//! Values as text: what a diagram writes, and what Rust's `Debug` gives.

use std::cmp::Ordering;

use crate::{brackets, name};

/// An integer in any of Rust's four bases, with or without underscores.
pub fn integer(text: &str) -> Option<i128> {
    let digits = text.replace('_', "");
    match digits.split_at_checked(2) {
        Some(("0x", rest)) => i128::from_str_radix(rest, 16),
        Some(("0o", rest)) => i128::from_str_radix(rest, 8),
        Some(("0b", rest)) => i128::from_str_radix(rest, 2),
        _ => digits.parse(),
    }
    .ok()
}

/// A number, which is exact if it is an integer.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub whole: Option<i128>,
    pub real: f64,
}

impl Number {
    pub fn read(text: &str) -> Option<Self> {
        let whole = integer(text);
        let real = match whole {
            Some(whole) => whole as f64,
            None => text.replace('_', "").parse().ok()?,
        };
        real.is_finite().then_some(Self { whole, real })
    }

    pub fn compare(self, other: Self) -> Ordering {
        match (self.whole, other.whole) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.real.total_cmp(&other.real),
        }
    }
}

/// A field or an argument as the name before its `:` or `=`, if it has one, and its value.
pub fn field(text: &str) -> (Option<&str>, &str) {
    match text.split_once([':', '=']) {
        Some((name, rest)) if name::is_identifier(name.trim()) && !rest.starts_with([':', '=']) => {
            (Some(name.trim()), rest.trim())
        }
        _ => (None, text.trim()),
    }
}

/// What a newtype, `Some` or a cell holds.
pub(crate) fn wrapped(text: &str) -> Option<&str> {
    let (head, inside) = brackets::compound(text)?;
    let is_cell = ["Mutex", "RwLock"].contains(&head);
    let only = inside
        .first()
        .filter(|_| (inside.len() == 1 && !head.is_empty()) || is_cell)?;
    Some(field(only).1)
}

/// The text of a string or a character, in either kind of quotes.
pub(super) fn string(quoted: &str) -> Option<String> {
    let mut rest = brackets::inside(quoted, '"', '"').or(brackets::inside(quoted, '\'', '\''))?;
    let mut text = String::new();
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text += plain;
        let mut letters = escaped.chars();
        let letter = letters.next()?;
        rest = letters.as_str();
        text.push(match letter {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            'u' => {
                let digits;
                (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            other => other,
        });
    }
    Some(text + rest)
}

/// `Idle` for `Mode::Idle`.
pub(crate) fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
