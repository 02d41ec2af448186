//! Whether a rule evaluates an argument whenever it runs, as a function does.

use proc_macro2::Delimiter;

use super::rule::{Piece, Rule, callee, each_variable, is_mark, word};
use crate::macro_call::is_standard_name;
use crate::syntax::is_identifier;

impl Rule {
    /// Whether the body makes text of a variable, and also evaluates it on every way through.
    ///
    /// Such an argument can hold no counter, and needs none: it runs when the call does.
    pub(super) fn quotes_and_always_runs(&self, name: &str) -> bool {
        is_quoted(&self.body, name) && always_runs(&self.body, name)
    }
}

fn is_quoted(pieces: &[Piece], name: &str) -> bool {
    pieces.iter().enumerate().any(|(at, piece)| {
        let (Piece::Group(_, inner) | Piece::Repetition { pieces: inner, .. }) = piece else {
            return false;
        };
        if callee(&pieces[..at]).is_none_or(|it| it != "stringify") {
            return is_quoted(inner, name);
        }
        let mut has_it = false;
        each_variable(inner, &mut |used, _| has_it |= used == name);
        has_it
    })
}

/// Whether one of these statements starts by evaluating the variable, and none before it may leave.
fn always_runs(statements: &[Piece], name: &str) -> bool {
    for statement in statements.split(|it| is_mark(it, ";")) {
        if starts_with(statement, name) {
            return true;
        } else if may_leave(statement) {
            return false;
        }
    }
    false
}

fn starts_with(pieces: &[Piece], name: &str) -> bool {
    let [first, rest @ ..] = pieces else {
        return false;
    };
    match (first, word(first).as_deref()) {
        (Piece::Variable { name: used, .. }, _) => used == name,
        (Piece::Group(_, inner), _) => always_runs(inner, name),
        (_, Some("let")) => {
            let value = rest.splitn(2, |it| is_mark(it, "=")).nth(1);
            value.is_some_and(|it| starts_with(it, name))
        }
        (_, Some("match" | "if" | "mut" | "unsafe" | "return")) => starts_with(rest, name),
        // The path of a function, whose first argument comes next.
        (_, Some(other)) => {
            let is_call = |next: &Piece| match next {
                Piece::Group(group, _) => group.delimiter() == Delimiter::Parenthesis,
                _ => is_mark(next, ":"),
            };
            is_identifier(other) && rest.first().is_some_and(is_call) && starts_with(rest, name)
        }
        _ => is_mark(first, "&*!:") && starts_with(rest, name),
    }
}

fn may_leave(pieces: &[Piece]) -> bool {
    const LEAVING: [&str; 9] = [
        "return",
        "break",
        "continue",
        "await",
        "loop",
        "panic",
        "todo",
        "unimplemented",
        "unreachable",
    ];
    pieces.iter().enumerate().any(|(at, piece)| match piece {
        Piece::Group(..) if callee(&pieces[..at]).is_some_and(|it| it == "stringify") => false,
        Piece::Group(_, inner) | Piece::Repetition { pieces: inner, .. } => may_leave(inner),
        // It may stand for any code.
        Piece::Variable { .. } => true,
        Piece::Token(_) => {
            let is_call = pieces.get(at + 1).is_some_and(|it| is_mark(it, "!"));
            let leaves = |word: String| {
                LEAVING.contains(&&*word)
                    || word.contains("assert")
                    || (is_call
                        && is_identifier(&word)
                        && !is_standard_name(&word)
                        && word != "stringify")
            };
            is_mark(piece, "?") || word(piece).is_some_and(leaves)
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::macros::rule::rules;

    #[test]
    fn only_an_argument_that_every_way_evaluates_runs_with_its_call() {
        for (body, expected) in [
            (
                "match $e { Ok(it) => it, _ => return log(stringify!($e)) }",
                true,
            ),
            (
                "{ let start = now(); let it = $e; note(stringify!($e), start); it }",
                true,
            ),
            ("println!(\"{}\", stringify!($e)); m::wrap(&mut $e)", true),
            ("if !($e) { fail(stringify!($e)) }", true),
            ("$( let _ = ($e, stringify!($e)); )*", false),
            ("$first; $e; stringify!($e)", false),
            ("assert!(on()); $e; stringify!($e)", false),
            ("match $e { _ => () }", false),
            ("if on() { note(stringify!($e), $e) }", false),
            ("if on() && $e { note(stringify!($e)) }", false),
            ("let it = || $e; note(stringify!($e), it)", false),
            ("async { $e; stringify!($e) }", false),
            ("if off() { return; }; $e; stringify!($e)", false),
            ("ready()?; $e; stringify!($e)", false),
            ("bail!(); $e; stringify!($e)", false),
            ("log!($e, stringify!($e))", false),
            ("#[cfg(x)] let _ = $e; stringify!($e)", false),
        ] {
            let rule = &rules(format!("($e:expr) => {{ {body} }}").parse().unwrap())[0];
            assert_eq!(rule.quotes_and_always_runs("e"), expected, "{body}");
        }
    }
}
