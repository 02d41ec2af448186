//! One line of a model test.

use crate::brackets::{split_unnested, unnested};
use crate::expr::ExprError;
use crate::name::{self, is_identifier_char};

pub(super) enum Instruction<'a> {
    /// `set cars = 3; open = true`
    Set(&'a str),
    /// `state Full`
    State(Vec<&'a str>),
    /// `fire dial(3)`
    Fire(&'a str),
    /// `make north, south: Company`
    Make(Vec<&'a str>, &'a str),
    /// `destroy north`
    Destroy(&'a str),
    /// `link clerk.boss = head`, or the same with `unlink`
    Link {
        is_made: bool,
        role: &'a str,
        target: &'a str,
    },
    /// `enter clerk.hire(ann, 2500)`
    Enter(&'a str),
    /// `leave`, which may give the result
    Leave(&'a str),
    /// `valid ..` or `invalid ..`
    Assert { valid: bool, subject: Assertion<'a> },
}

pub(super) enum Assertion<'a> {
    Expression(&'a str),
    /// `invariants`, or `invariants Full`
    Invariants(Option<&'a str>),
    Multiplicities,
    /// `invariant limit`, or `invariant Full.limit`
    Invariant(&'a str),
    /// `pre dial(3)`, or `pre dial(3).room`
    Pre {
        call: &'a str,
        name: Option<&'a str>,
    },
    /// `post dial`, or `post dial.added`
    Post {
        call: &'a str,
        name: Option<&'a str>,
    },
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = name::first_word(text.trim());
    (word, rest.trim_start())
}

impl<'a> Instruction<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ExprError> {
        let (word, rest) = first_word(text);
        Ok(match &*word.to_lowercase() {
            "leave" => Self::Leave(rest),
            _ if rest.is_empty() => return Err(unknown(text)),
            "make" | "new" => {
                let (names, class) = rest
                    .split_once(':')
                    .ok_or_else(|| misspelled(text, "make north: Company"))?;
                Self::Make(split_unnested(names, &[',']), class.trim())
            }
            "destroy" => Self::Destroy(rest),
            word @ ("link" | "unlink") => {
                let (role, target) = rest
                    .split_once('=')
                    .or(rest.split_once(' '))
                    .ok_or_else(|| misspelled(text, "link clerk.boss = head"))?;
                Self::Link {
                    is_made: word == "link",
                    role: role.trim(),
                    target: target.trim(),
                }
            }
            "enter" => Self::Enter(rest),
            "set" => Self::Set(rest),
            "state" => Self::State(split_unnested(rest, &[','])),
            "fire" => Self::Fire(rest),
            word @ ("valid" | "invalid") => Self::Assert {
                valid: word == "valid",
                subject: Assertion::parse(rest),
            },
            _ => return Err(unknown(text)),
        })
    }
}

fn misspelled(text: &str, example: &str) -> ExprError {
    ExprError::new(
        format!("`{text}` is no step"),
        format!("write it like `{example}`"),
    )
}

fn unknown(text: &str) -> ExprError {
    ExprError::new(
        format!("`{text}` is no step"),
        "write `set`, `state`, `fire`, `make`, `destroy`, `link`, `unlink`, `enter`, `leave`, `valid` or `invalid`, and what it is about",
    )
}

impl<'a> Assertion<'a> {
    fn parse(text: &'a str) -> Self {
        let (word, rest) = first_word(text);
        // In `clerk.hire(ann)`, the dot is the call's own.
        let (call, name) = match unnested(rest).filter(|&(_, c)| c == '.').last() {
            Some((dot, _)) if !rest.ends_with(')') => {
                (rest[..dot].trim(), Some(rest[dot + 1..].trim()))
            }
            _ => (rest, None),
        };
        match (word, rest.starts_with(is_identifier_char)) {
            ("invariants", _) => Self::Invariants(Some(rest).filter(|state| !state.is_empty())),
            ("multiplicities", _) if rest.is_empty() => Self::Multiplicities,
            ("invariant", _) if !rest.is_empty() => Self::Invariant(rest),
            ("pre", true) => Self::Pre { call, name },
            ("post", true) => Self::Post { call, name },
            _ => Self::Expression(text),
        }
    }
}
