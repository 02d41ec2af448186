//! Matches what a macro is given against one of its rules.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::discouraged::{AnyDelimiter, Speculative};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token};

use super::code::{self, Code};
use super::rule::{Piece, Rule, starts_attribute};
use crate::syntax;

/// What one variable of a rule stands for.
enum Fragment {
    Code(Box<Code>),
    Tokens(TokenStream),
}

impl Rule {
    pub(super) fn matches(&self, arguments: &TokenStream) -> bool {
        let parser = |input: ParseStream| take(&self.matcher, input, &mut Vec::new());
        parser.parse2(arguments.clone()).is_ok()
    }

    /// Whether a block only spells out a value, as `{ Point { x, y } }` does, and yet is code that runs.
    fn runs_plain_value(&self, block: &syn::Block) -> bool {
        // `{ N + 1 }` may be an array's length or a generic argument, unless the rule takes functions.
        let is_built = matches!(
            syntax::only_expression(block),
            Some(Expr::Struct(_) | Expr::Call(_) | Expr::Tuple(_) | Expr::Field(_))
        );
        !block.stmts.is_empty() && !code::has_code(block) && (is_built || has_fn(&self.matcher))
    }

    /// The code in a call's arguments. None if they do not match.
    pub(super) fn code_in(&self, arguments: &TokenStream) -> Option<Vec<Code>> {
        let mut fragments = Vec::new();
        let parser = |input: ParseStream| take(&self.matcher, input, &mut fragments);
        parser.parse2(arguments.clone()).ok()?;

        let mut found = Vec::new();
        let mut fragments = fragments.into_iter().peekable();
        while let Some((name, fragment)) = fragments.next() {
            match fragment {
                Fragment::Code(code) if self.is_only_constant(name) => {
                    found.push(code.at_compile_time())
                }
                Fragment::Code(code) => found.push(match *code {
                    // Unlike braces among unknown syntax, these are sure to hold statements, however simple.
                    Code::Value(Expr::Block(it)) if self.runs_plain_value(&it.block) => {
                        Code::Statements(it.block.stmts)
                    }
                    Code::Value(value)
                        if !has_braces(value.to_token_stream())
                            && self.quotes_and_always_runs(name) =>
                    {
                        Code::Head(value)
                    }
                    other => other,
                }),
                Fragment::Tokens(mut tokens) => {
                    // The tokens of a repetition are read as one text.
                    while let Some((_, Fragment::Tokens(more))) =
                        fragments.next_if(|(next, _)| *next == name)
                    {
                        tokens.extend(more);
                    }
                    if !self.is_only_constant(name) {
                        found.extend(code::guess(tokens, Delimiter::None));
                    }
                }
            }
        }
        Some(found)
    }
}

/// Whether an expression may hold statements, which need not all run when it does.
fn has_braces(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| {
        matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace || has_braces(it.stream()))
    })
}

fn has_fn(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| match piece {
        Piece::Token(token) => matches!(token, TokenTree::Ident(word) if word == "fn"),
        Piece::Group(_, inner) | Piece::Repetition { pieces: inner, .. } => has_fn(inner),
        Piece::Variable { .. } => false,
    })
}

fn take<'r>(
    pieces: &'r [Piece],
    input: ParseStream,
    found: &mut Vec<(&'r str, Fragment)>,
) -> syn::Result<()> {
    for (at, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Token(token) => expect(token, input)?,
            Piece::Group(group, inner) => {
                let (delimiter, _, content) = input.parse_any_delimiter()?;
                // Whatever the group leaves unread would otherwise spoil a later, right attempt.
                let content: TokenStream = content.parse()?;
                if delimiter != group.delimiter() {
                    return Err(input.error("other brackets"));
                }
                let earlier = found.len();
                (|input: ParseStream| take(inner, input, found)).parse2(content)?;
                if starts_attribute(&pieces[..at]) {
                    found.truncate(earlier);
                }
            }
            Piece::Variable { name, kind, .. } => {
                // As in `#$attribute:tt`.
                let code = fragment(kind, input)?.filter(|_| !starts_attribute(&pieces[..at]));
                found.extend(code.map(|it| (name.as_str(), it)))
            }
            Piece::Repetition {
                pieces, separator, ..
            } => {
                let mut separator_here: &[TokenTree] = &[];
                while !input.is_empty() {
                    let (attempt, mut more) = (input.fork(), Vec::new());
                    let is_separated = separator_here
                        .iter()
                        .all(|token| expect(token, &attempt).is_ok());
                    if !is_separated
                        || take(pieces, &attempt, &mut more).is_err()
                        || attempt.cursor() == input.cursor()
                    {
                        break;
                    }
                    input.advance_to(&attempt);
                    found.extend(more);
                    separator_here = separator;
                }
            }
        }
    }
    Ok(())
}

fn expect(token: &TokenTree, input: ParseStream) -> syn::Result<()> {
    match input.parse::<TokenTree>()? {
        TokenTree::Group(_) => Err(input.error("a group")),
        next if next.to_string() == token.to_string() => Ok(()),
        _ => Err(input.error("another token")),
    }
}

/// Reads a fragment of this kind, and gives it if it may hold code.
fn fragment(kind: &str, input: ParseStream) -> syn::Result<Option<Fragment>> {
    let code = match kind {
        "expr" | "expr_2021" => Code::Value(input.parse()?),
        "block" => Code::Value(Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block: input.parse()?,
        })),
        "item" => Code::Item(input.parse()?),
        "stmt" => {
            // Such a statement has no semicolon, so what a `let` gives its variable stands for it.
            if input.peek(Token![let]) {
                while input.parse::<Option<Token![=]>>()?.is_none() {
                    input.parse::<TokenTree>()?;
                }
            }
            Code::Value(input.parse()?)
        }
        "tt" => return Ok(Some(Fragment::Tokens(token_tree(input)?))),
        other => return skip(other, input).map(|()| None),
    };
    Ok(Some(Fragment::Code(Box::new(code))))
}

fn skip(kind: &str, input: ParseStream) -> syn::Result<()> {
    match kind {
        "ident" => <syn::Ident as syn::ext::IdentExt>::parse_any(input).map(drop),
        "lifetime" => input.parse::<syn::Lifetime>().map(drop),
        "literal" => input.parse::<syn::Lit>().map(drop),
        "meta" => input.parse::<syn::Meta>().map(drop),
        "pat" => Pat::parse_multi_with_leading_vert(input).map(drop),
        "pat_param" => Pat::parse_single(input).map(drop),
        "vis" => input.parse::<syn::Visibility>().map(drop),
        _ => input.parse::<syn::Type>().map(drop),
    }
}

/// One token as rustc counts them, for which `=>` and `'a` are one.
fn token_tree(input: ParseStream) -> syn::Result<TokenStream> {
    let mut tokens = TokenStream::new();
    loop {
        let token: TokenTree = input.parse()?;
        let is_joint = matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
        token.to_tokens(&mut tokens);
        if !is_joint || input.is_empty() || input.peek(Token![,]) || input.peek(Token![;]) {
            return Ok(tokens);
        }
    }
}
