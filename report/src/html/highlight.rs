//! Syntax highlighting with rustc's lexer.
//!
//! A large report holds millions of tokens, so each kind has a short tag of its own rather than a class.

use maud::{Markup, PreEscaped, Render};
use rustc_lexer::{LiteralKind, TokenKind};

const KEYWORDS: &[&str] = &[
    "Self", "as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum",
    "extern", "false", "fn", "for", "if", "impl", "in", "let", "loop", "match", "mod", "move",
    "mut", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true", "type",
    "unsafe", "use", "where", "while",
];

const KEYWORD: &str = "b";
const COMMENT: &str = "i";
const TEXT: &str = "q";
const NUMBER: &str = "u";
const TYPE: &str = "em";
const CALL: &str = "dfn";

/// The lines of Rust source, highlighted. A token over several lines is closed and opened again.
pub fn lines(source: &str) -> Vec<Markup> {
    let mut lines = Vec::new();
    let mut line = String::new();
    let mut rest = source;
    while !rest.is_empty() {
        let token = rustc_lexer::first_token(rest);
        let text;
        (text, rest) = rest.split_at(token.len);
        let tag = tag(token.kind, text, rest);
        for piece in text.split_inclusive('\n') {
            let visible = piece.trim_end_matches(['\r', '\n']);
            match tag {
                Some(tag) if !visible.is_empty() => {
                    line.extend(["<", tag, ">"]);
                    visible.render_to(&mut line);
                    line.extend(["</", tag, ">"]);
                }
                _ => visible.render_to(&mut line),
            }
            if piece.ends_with('\n') {
                // A copy, so that the next line need not grow a buffer of its own.
                lines.push(PreEscaped(line.clone()));
                line.clear();
            }
        }
    }
    if !line.is_empty() {
        lines.push(PreEscaped(line));
    }
    lines
}

fn tag(kind: TokenKind, text: &str, rest: &str) -> Option<&'static str> {
    match kind {
        TokenKind::LineComment | TokenKind::BlockComment { .. } => Some(COMMENT),
        TokenKind::Literal {
            kind: LiteralKind::Int { .. } | LiteralKind::Float { .. },
            ..
        } => Some(NUMBER),
        TokenKind::Literal { .. } => Some(TEXT),
        TokenKind::Lifetime { .. } => Some(KEYWORD),
        TokenKind::Ident if KEYWORDS.binary_search(&text).is_ok() => Some(KEYWORD),
        TokenKind::Ident if text.starts_with(char::is_uppercase) => Some(TYPE),
        TokenKind::Ident if rest.starts_with(['(', '!']) && !rest.starts_with("!=") => Some(CALL),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, expected: &[&str]) {
        assert_eq!(
            lines(source)
                .into_iter()
                .map(Markup::into_string)
                .collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn keywords_are_sorted_for_the_search() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn tokens_get_their_tags() {
        check(
            "let é: Ok = f(1) != g!();",
            &["<b>let</b> é: <em>Ok</em> = <dfn>f</dfn>(<u>1</u>) != <dfn>g</dfn>!();"],
        );
    }

    #[test]
    fn markup_stays_text() {
        check("a<b // </i>&", &["a&lt;b <i>// &lt;/i&gt;&amp;</i>"]);
    }

    #[test]
    fn every_line_stands_alone() {
        check(
            "/* a\r\n\r\nb */ x\r\n",
            &["<i>/* a</i>", "", "<i>b */</i> x"],
        );
        check("r#\"a\n\"", &["<q>r#&quot;a</q>", "<q>&quot;</q>"]);
    }
}
