//! Which variables a body declares, and what it makes them from.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat};

use crate::macro_call;
use crate::syntax::{bound_names, is_punct};

/// Whether a `let` makes its value from one of these variables.
pub fn goes_on_with(local: &syn::Local, names: &[String]) -> bool {
    let init = local.init.as_ref();
    init.is_some_and(|it| uses(it.expr.to_token_stream(), names))
}

fn uses(tokens: TokenStream, names: &[String]) -> bool {
    !mentions(tokens, names).is_empty()
}

struct Mention {
    /// Its first byte.
    at: usize,
    is_assigned: bool,
}

/// A field or a method of the same name is no mention of a variable.
fn mentions(tokens: TokenStream, names: &[String]) -> Vec<Mention> {
    let (tokens, mut found) = (Vec::from_iter(tokens), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let before = |back| at.checked_sub(back).map(|it| &tokens[it]);
        let is_member = is_punct(before(1), ".") && !is_punct(before(2), ".");
        match token {
            TokenTree::Group(group) => found.extend(mentions(group.stream(), names)),
            TokenTree::Ident(word) if !is_member && names.iter().any(|it| word == it) => {
                let is_word =
                    |back, word| matches!(before(back), Some(TokenTree::Ident(it)) if it == word);
                let is_set =
                    is_punct(tokens.get(at + 1), "=") && !is_punct(tokens.get(at + 2), "=>");
                let is_declared = is_word(1, "let") || is_word(2, "let");
                let is_lent = is_word(1, "mut") && is_punct(before(2), "&");
                found.push(Mention {
                    at: word.span().byte_range().start,
                    is_assigned: is_lent || (is_set && !is_declared),
                });
            }
            _ => {}
        }
    }
    found
}

/// Whether the `move` closure or block at these bytes goes on with a function's variable, and has no mere copy of it.
pub fn takes_over(function: &Block, inner: Range<usize>, name: &str) -> bool {
    let all = mentions(function.to_token_stream(), &[name.to_owned()]);
    let (inside, outside): (Vec<_>, Vec<_>) = all.iter().partition(|it| inner.contains(&it.at));
    let assigns = |mentions: &[&Mention]| mentions.iter().any(|it| it.is_assigned);
    !inside.is_empty()
        && outside.iter().all(|it| it.at < inner.start)
        && (assigns(&inside) || !assigns(&outside))
}

/// A variable, and those that a body makes from it, directly or not.
pub fn made_from(body: &Block, name: &str) -> Vec<String> {
    struct Made(Vec<String>);
    impl Made {
        fn bind(&mut self, pattern: &Pat, value: &Expr) {
            if uses(value.to_token_stream(), &self.0) {
                self.0.extend(bound_names(pattern));
            }
        }
    }
    impl Visit<'_> for Made {
        fn visit_local(&mut self, it: &syn::Local) {
            visit::visit_local(self, it);
            it.init
                .iter()
                .for_each(|init| self.bind(&it.pat, &init.expr));
        }

        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Let(it) => self.bind(&it.pat, &it.expr),
                Expr::Match(it) => it.arms.iter().for_each(|arm| self.bind(&arm.pat, &it.expr)),
                _ => {}
            }
            visit::visit_expr(self, expr);
        }
    }
    let mut made = Made(vec![name.to_owned()]);
    made.visit_block(body);
    made.0
}

/// Whether a block has a `let` of this name.
pub fn declares(block: &Block, name: &str) -> bool {
    find_declaration(block, name, true)
}

/// The same, outside its closures and async blocks.
pub fn declares_itself(block: &Block, name: &str) -> bool {
    find_declaration(block, name, false)
}

fn find_declaration(block: &Block, name: &str, enters_closures: bool) -> bool {
    struct Search<'a> {
        name: &'a str,
        enters_closures: bool,
        is_found: bool,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_local(&mut self, it: &syn::Local) {
            self.is_found |= bound_names(&it.pat).iter().any(|name| name == self.name);
            visit::visit_local(self, it);
        }

        fn visit_expr(&mut self, expr: &Expr) {
            if self.enters_closures || !matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
                visit::visit_expr(self, expr);
            }
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            if let Some(stream) = macro_call::stream_block(call) {
                self.visit_expr(&Expr::Async(stream));
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search {
        name,
        enters_closures,
        is_found: false,
    };
    search.visit_block(block);
    search.is_found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_made_from_another_and_not_from_its_namesakes() {
        let body = syn::parse_quote!({
            let a = next(state);
            let field = peer.state;
            let range = 0..a;
            let other = peer.state();
            if let Some(b) = a.check() {}
            match b {
                Ok(c) => {}
            }
            for d in others {}
        });
        let made = made_from(&body, "state").join(" ");
        assert_eq!(made, "state a range b c");
        assert!(declares(&body, "other") && !declares(&body, "d"));
    }

    #[test]
    fn a_closure_takes_over_what_the_function_has_done_with() {
        for (text, expected) in [
            ("let mut s = A; spawn(move || <s = B>)", true),
            ("let mut s = A; spawn(move || <s.advance()>)", true),
            ("let mut s = A; s = B; spawn(move || <step(&mut s)>)", true),
            (
                "let mut s = A; loop { s = B; spawn(move || <log(s == B)>) }",
                false,
            ),
            ("let mut s = A; spawn(move || <s = B>); s = C", false),
            ("let mut s = A; spawn(move || <peer.s = B>)", false),
        ] {
            let inner = text.find('<').unwrap()..text.find('>').unwrap() + 1;
            let body = syn::parse_str(&format!("{{{}}}", text.replace(['<', '>'], " "))).unwrap();
            assert_eq!(takes_over(&body, inner, "s"), expected, "{text}");
        }
    }
}
