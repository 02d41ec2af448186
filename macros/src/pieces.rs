//! Takes tokens apart for the command, and puts together what it answers.

use proc_macro::{Delimiter, Group, Literal, Spacing, Span, TokenStream, TokenTree};

/// An error, with the first and the last token that it is about.
pub struct Mistake([Span; 2], String);

impl Mistake {
    pub fn at(span: Span, message: &str) -> Self {
        Self([span; 2], message.to_owned())
    }

    pub fn tokens(self) -> TokenStream {
        let Self([first, last], message) = self;
        let message = format!("{{ {} }}", Literal::string(&message));
        let parts = [
            spanned(code("compile_error!"), first),
            spanned(code(&message), last),
        ];
        TokenStream::from_iter(parts)
    }
}

/// The tokens of a text that is known to have only whole ones.
pub fn code(text: &str) -> TokenStream {
    text.parse().expect("statecov writes Rust")
}

fn spanned(tokens: TokenStream, span: Span) -> TokenStream {
    let mut all = TokenStream::new();
    for mut token in tokens {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), spanned(group.stream(), span)).into();
        }
        token.set_span(span);
        all.extend([token]);
    }
    all
}

/// Before Rust 1.88 a span cannot tell where it is. From then on, its own methods come before these.
#[allow(dead_code)]
trait Nowhere: Sized {
    fn line(self) -> usize {
        0
    }

    fn file(self) -> String {
        String::new()
    }
}

impl Nowhere for &Span {}

#[allow(unstable_name_collisions, clippy::incompatible_msrv)]
fn place(span: Span) -> String {
    match span.line() {
        0 => String::new(),
        line => format!("{}:{line}", span.file()),
    }
}

/// Which expansion of a macro a token comes from. On stable Rust only `Debug` tells, as in `#4 bytes(7..9)`.
fn hygiene(span: Span) -> String {
    let text = format!("{span:?}");
    text.split(' ').next().unwrap_or_default().to_owned()
}

/// Tokens and brackets in a row.
#[derive(Default)]
pub struct Pieces {
    /// A group stands for both of its brackets.
    tokens: Vec<TokenTree>,
    /// The text, the place and the hygiene of each.
    pub fields: Vec<String>,
}

impl Pieces {
    pub fn add(&mut self, tokens: TokenStream) {
        for token in tokens {
            let text = match &token {
                TokenTree::Group(group) => {
                    let opening = match group.delimiter() {
                        Delimiter::Parenthesis => "(",
                        Delimiter::Bracket => "[",
                        Delimiter::Brace => "{",
                        Delimiter::None => "",
                    };
                    self.push(&token, opening.to_owned());
                    self.add(group.stream());
                    ")".to_owned()
                }
                TokenTree::Punct(it) if it.spacing() == Spacing::Joint => it.to_string(),
                other => format!("{other} "),
            };
            self.push(&token, text);
        }
    }

    fn push(&mut self, token: &TokenTree, text: String) {
        self.fields.push(text);
        self.fields.push(place(token.span()));
        self.fields.push(hygiene(token.span()));
        self.tokens.push(token.clone());
    }

    /// Follows the command's orders.
    pub fn assemble(&self, orders: &[String]) -> Result<TokenStream, Mistake> {
        let (mut made, mut outer, mut span) = (Vec::new(), Vec::new(), Span::call_site());
        for order in orders {
            let (verb, rest) = order.split_at(order.len().min(1));
            let piece = || &self.tokens[rest.parse::<usize>().expect("it numbers the pieces")];
            match verb {
                "=" => made.push(piece().clone().into()),
                "+" => made.push(code(rest)),
                "@" => span = piece().span(),
                "~" => made.push(spanned(code(rest), span)),
                "(" | "[" | "{" => {
                    let span = if rest.is_empty() {
                        Span::call_site()
                    } else {
                        piece().span()
                    };
                    outer.push((verb, span, std::mem::take(&mut made)));
                }
                ")" => {
                    let (opening, span, before) = outer.pop().expect("its brackets match");
                    let delimiter = match opening {
                        "(" => Delimiter::Parenthesis,
                        "[" => Delimiter::Bracket,
                        _ => Delimiter::Brace,
                    };
                    let inside = std::mem::replace(&mut made, before);
                    let mut group = Group::new(delimiter, TokenStream::from_iter(inside));
                    group.set_span(span);
                    made.push(TokenTree::from(group).into());
                }
                "!" => {
                    let (last, message) = rest.split_once(' ').expect("an error has a message");
                    let last = &self.tokens[last.parse::<usize>().expect("it numbers the pieces")];
                    return Err(Mistake([span, last.span()], message.to_owned()));
                }
                _ => {}
            }
        }
        Ok(TokenStream::from_iter(made))
    }
}
