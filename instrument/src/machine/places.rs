//! Says where in the source a macro's tokens are, as `path:line`.

use std::cell::RefCell;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote_spanned;

const STAND_IN: &str = "__statecov_place_";

/// Before Rust 1.88 a macro cannot ask where a span is. It then writes a stand-in, and has the compiler fill it in.
#[derive(Default)]
pub struct Places(RefCell<Vec<Span>>);

impl Places {
    /// The text for a string literal.
    pub fn locate(&self, span: Span) -> String {
        match span.start().line {
            0 => {
                let mut spans = self.0.borrow_mut();
                spans.push(span);
                format!("{STAND_IN}{}", spans.len() - 1)
            }
            line => format!("{}:{line}", span.file()),
        }
    }

    /// The tokens, with an expression in the place of each stand-in.
    pub fn fill_in(&self, tokens: TokenStream) -> TokenStream {
        if self.0.borrow().is_empty() {
            return tokens;
        }
        let fill = |token: TokenTree| match (&token, self.span_of(&token)) {
            (_, Some(span)) => quote_spanned! {span=>
                ::__statecov::concat!(::__statecov::file!(), ":", ::__statecov::line!())
            },
            (TokenTree::Group(group), None) => {
                let mut filled = Group::new(group.delimiter(), self.fill_in(group.stream()));
                filled.set_span(group.span());
                TokenTree::Group(filled).into()
            }
            _ => token.into(),
        };
        tokens.into_iter().map(fill).collect()
    }

    fn span_of(&self, token: &TokenTree) -> Option<Span> {
        let TokenTree::Literal(literal) = token else {
            return None;
        };
        let text = literal.to_string();
        let position: usize = text
            .trim_matches('"')
            .strip_prefix(STAND_IN)?
            .parse()
            .ok()?;
        self.0.borrow().get(position).copied()
    }
}
