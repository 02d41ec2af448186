//! Small questions about syn's trees.
//!
//! Ranges are found by walking to a node's first and last token. syn's own `span` prints the whole node,
//! which would take quadratic time on nested code.

use std::ops::Range;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Expr, Pat, Stmt};

/// Starts the name that stands in for a macro's variable, so that `$x` can be parsed.
pub const VARIABLE_PREFIX: &str = "__statecov_variable_";

/// The name of the macro's variable that an expression stands in for.
pub fn variable_name(expr: &Expr) -> Option<String> {
    let Expr::Path(it) = expr else { return None };
    Some(
        it.path
            .get_ident()?
            .to_string()
            .strip_prefix(VARIABLE_PREFIX)?
            .to_owned(),
    )
}

/// A node as source on one line.
pub fn text(node: &impl ToTokens) -> String {
    node.to_token_stream()
        .to_string()
        .replace('\n', "\\n")
        .replace('\r', "")
        .replace(VARIABLE_PREFIX, "$")
}

/// An identifier without its `r#`.
pub fn plain(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|segment| plain(&segment.ident))
        .unwrap_or_default()
}

/// The first and last tokens of any node, without its outer attributes.
pub fn ends_of(node: &impl ToTokens) -> (Span, Span) {
    let tokens: Vec<TokenTree> = node.to_token_stream().into_iter().collect();
    let mut rest = tokens.as_slice();
    while matches!(rest, [TokenTree::Punct(pound), TokenTree::Group(_), ..] if pound.as_char() == '#')
    {
        rest = &rest[2..];
    }
    let span = |token: Option<&TokenTree>| token.map_or_else(Span::call_site, TokenTree::span);
    (span(rest.first()), span(rest.last()))
}

/// The sub-expression that an expression starts with.
fn leftmost(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Assign(it) => Some(&it.left),
        Expr::Await(it) => Some(&it.base),
        Expr::Binary(it) => Some(&it.left),
        Expr::Call(it) => Some(&it.func),
        Expr::Cast(it) => Some(&it.expr),
        Expr::Field(it) => Some(&it.base),
        Expr::Index(it) => Some(&it.expr),
        Expr::MethodCall(it) => Some(&it.receiver),
        Expr::Range(it) => it.start.as_deref(),
        Expr::Try(it) => Some(&it.expr),
        _ => None,
    }
}

/// An expression's first token after its attributes.
pub fn first(expr: &Expr) -> Span {
    let labelled = |label: &Option<syn::Label>, rest| {
        label.as_ref().map_or(rest, |label| label.name.apostrophe)
    };
    let of_path = |path: &syn::Path| {
        path.leading_colon
            .map_or_else(|| path.segments[0].ident.span(), |colon| colon.spans[0])
    };
    match expr {
        Expr::Array(it) => it.bracket_token.span.open(),
        Expr::Async(it) => it.async_token.span,
        Expr::Block(it) => labelled(&it.label, it.block.brace_token.span.open()),
        Expr::ForLoop(it) => labelled(&it.label, it.for_token.span),
        Expr::If(it) => it.if_token.span,
        Expr::Let(it) => it.let_token.span,
        Expr::Lit(it) => it.lit.span(),
        Expr::Loop(it) => labelled(&it.label, it.loop_token.span),
        Expr::Macro(it) => of_path(&it.mac.path),
        Expr::Match(it) => it.match_token.span,
        Expr::Paren(it) => it.paren_token.span.open(),
        Expr::Path(it) if it.qself.is_none() => of_path(&it.path),
        Expr::Reference(it) => it.and_token.span,
        Expr::Return(it) => it.return_token.span,
        Expr::Struct(it) if it.qself.is_none() => of_path(&it.path),
        Expr::Tuple(it) => it.paren_token.span.open(),
        Expr::Unary(it) => ends_of(&it.op).0,
        Expr::Unsafe(it) => it.unsafe_token.span,
        Expr::While(it) => labelled(&it.label, it.while_token.span),
        _ => leftmost(expr).map_or_else(|| ends_of(expr).0, first),
    }
}

/// An expression's last token.
pub fn last(expr: &Expr) -> Span {
    let close = |block: &Block| block.brace_token.span.close();
    match expr {
        Expr::Array(it) => it.bracket_token.span.close(),
        Expr::Assign(it) => last(&it.right),
        Expr::Async(it) => close(&it.block),
        Expr::Await(it) => it.await_token.span,
        Expr::Binary(it) => last(&it.right),
        Expr::Block(it) => close(&it.block),
        Expr::Call(it) => it.paren_token.span.close(),
        Expr::Closure(it) => last(&it.body),
        Expr::Field(it) => ends_of(&it.member).1,
        Expr::ForLoop(it) => close(&it.body),
        Expr::If(it) => it
            .else_branch
            .as_ref()
            .map_or_else(|| close(&it.then_branch), |(_, other)| last(other)),
        Expr::Index(it) => it.bracket_token.span.close(),
        Expr::Let(it) => last(&it.expr),
        Expr::Lit(it) => it.lit.span(),
        Expr::Loop(it) => close(&it.body),
        Expr::Macro(it) => it.mac.delimiter.span().close(),
        Expr::Match(it) => it.brace_token.span.close(),
        Expr::MethodCall(it) => it.paren_token.span.close(),
        Expr::Paren(it) => it.paren_token.span.close(),
        Expr::Reference(it) => last(&it.expr),
        Expr::Return(it) => it.expr.as_deref().map_or(it.return_token.span, last),
        Expr::Struct(it) => it.brace_token.span.close(),
        Expr::Try(it) => it.question_token.span,
        Expr::Tuple(it) => it.paren_token.span.close(),
        Expr::Unary(it) => last(&it.expr),
        Expr::Unsafe(it) => close(&it.block),
        Expr::While(it) => close(&it.body),
        _ => ends_of(expr).1,
    }
}

/// The bytes from one token to another.
pub fn between((first, last): (Span, Span)) -> Range<usize> {
    first.byte_range().start..last.byte_range().end
}

/// An expression's bytes, without its attributes.
pub fn range(expr: &Expr) -> Range<usize> {
    between((first(expr), last(expr)))
}

/// The bytes inside a block's braces, after the inner attributes among those of its owner.
pub fn interior(block: &Block, owner: &[Attribute]) -> Range<usize> {
    let end = block.brace_token.span.close().byte_range().start;
    if !owner
        .iter()
        .any(|attribute| matches!(attribute.style, AttrStyle::Inner(_)))
    {
        return block.brace_token.span.open().byte_range().end..end;
    }
    // The last attribute may be a line comment, which would swallow what follows it.
    let first = block
        .stmts
        .first()
        .and_then(|statement| statement.to_token_stream().into_iter().next());
    first.map_or(end, |token| token.span().byte_range().start)..end
}

/// The attributes that an expression holds itself, inner ones included.
pub fn own_attributes(expr: &Expr) -> &[Attribute] {
    macro_rules! attributes {
        ($($variant:ident)*) => { match expr { $(Expr::$variant(it) => &it.attrs,)* _ => &[] } };
    }
    attributes!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop If Index
        Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat Return Struct Try Tuple Unary
        Unsafe While)
}

/// The attributes before an expression.
pub fn attributes(expr: &Expr) -> &[Attribute] {
    match (own_attributes(expr), leftmost(expr)) {
        ([], Some(left)) => attributes(left),
        (own, _) => own,
    }
}

/// A statement that is not an item.
pub struct Statement<'a> {
    pub attributes: &'a [Attribute],
    /// Its first token after the attributes, and its last.
    pub ends: (Span, Span),
    /// Its bytes, attributes included.
    pub range: Range<usize>,
    /// Whether it lacks a semicolon.
    pub open: bool,
}

pub fn statement(statement: &Stmt) -> Option<Statement<'_>> {
    let (attributes, ends, open) = match statement {
        Stmt::Item(_) | Stmt::Expr(Expr::Verbatim(_), _) => return None,
        Stmt::Local(it) => (&*it.attrs, (it.let_token.span, it.semi_token.span), false),
        Stmt::Expr(it, semi) => (
            attributes(it),
            (first(it), semi.map_or_else(|| last(it), |semi| semi.span)),
            semi.is_none(),
        ),
        Stmt::Macro(it) => {
            let last = it
                .semi_token
                .map_or(it.mac.delimiter.span().close(), |semi| semi.span);
            (
                &*it.attrs,
                (ends_of(&it.mac.path).0, last),
                it.semi_token.is_none(),
            )
        }
    };
    let outer = attributes
        .first()
        .filter(|attribute| matches!(attribute.style, AttrStyle::Outer));
    let range = between((
        outer.map_or(ends.0, |attribute| attribute.pound_token.span),
        ends.1,
    ));
    Some(Statement {
        attributes,
        ends,
        range,
        open,
    })
}

/// Those attributes that can remove their owner, as text for a probe that must go with it.
pub fn conditions(attributes: &[Attribute]) -> String {
    let removes = |attribute: &&Attribute| match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
            mentions(&list.tokens, &|word| word == "cfg")
        }
        meta => meta.path().is_ident("cfg"),
    };
    attributes
        .iter()
        .filter(removes)
        .map(|attribute| format!("#[{}] ", text(&attribute.meta)))
        .collect()
}

/// Whether any identifier among the tokens passes a test.
pub fn mentions(tokens: &TokenStream, test: &dyn Fn(&syn::Ident) -> bool) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(&group.stream(), test),
        _ => false,
    })
}

pub fn without_parentheses(mut expr: &Expr) -> &Expr {
    while let Expr::Paren(inner) = expr {
        expr = &inner.expr;
    }
    expr
}

/// An arm's pattern and guard.
pub fn arm_parts(arm: &syn::Arm) -> (&syn::Pat, Option<&Expr>) {
    match &arm.pat {
        syn::Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        pattern => (pattern, None),
    }
}

/// Where statements can go first in a body: its range, and what must enclose them and the body.
pub fn head(body: &Expr) -> (Range<usize>, [&'static str; 3]) {
    match body {
        Expr::Block(it) if it.label.is_none() => (interior(&it.block, &it.attrs), [""; 3]),
        // The parentheses keep a body such as `if a { 1 } else { 2 } - 1` in one piece.
        _ => (range(body), ["{", "(", ")}"]),
    }
}

/// The first token of a signature.
pub fn signature_start(signature: &syn::Signature) -> Span {
    let qualifier = signature
        .constness
        .map(|token| token.span)
        .or(signature.asyncness.map(|token| token.span));
    qualifier.unwrap_or(signature.fn_token.span)
}

/// The variables that a pattern binds.
pub fn bound_names(pattern: &Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
            let name = it.ident.to_string();
            // A variant or a constant looks like a variable, but for its capital.
            self.0
                .extend((!name.starts_with(char::is_uppercase)).then_some(name));
            visit::visit_pat_ident(self, it);
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// The names along a path.
pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments
        .iter()
        .map(|segment| plain(&segment.ident))
        .collect()
}

pub fn item_attributes(item: &syn::Item) -> &[syn::Attribute] {
    match item {
        syn::Item::Enum(it) => &it.attrs,
        syn::Item::Fn(it) => &it.attrs,
        syn::Item::Impl(it) => &it.attrs,
        syn::Item::Macro(it) => &it.attrs,
        syn::Item::Mod(it) => &it.attrs,
        syn::Item::Struct(it) => &it.attrs,
        syn::Item::Trait(it) => &it.attrs,
        _ => &[],
    }
}

/// Calls `visit` with each token that is no group, however deep.
pub fn each_token(tokens: TokenStream, visit: &mut dyn FnMut(TokenTree)) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => each_token(group.stream(), visit),
            other => visit(other),
        }
    }
}

/// Calls `visit` with each identifier among the tokens.
pub fn each_word(tokens: TokenStream, visit: &mut dyn FnMut(&syn::Ident)) {
    each_token(tokens, &mut |token| {
        if let TokenTree::Ident(word) = token {
            visit(&word);
        }
    });
}

/// Whether a node has one of these identifiers.
pub fn has_word(node: &impl ToTokens, words: &[&str]) -> bool {
    mentions(&node.to_token_stream(), &|word| {
        words.iter().any(|it| word == it)
    })
}

/// The tokens, with others in the place of some identifiers.
pub fn substituted(
    tokens: TokenStream,
    new: &dyn Fn(&syn::Ident) -> Option<TokenStream>,
) -> TokenStream {
    let substitute = |token: TokenTree| match &token {
        TokenTree::Group(it) => {
            proc_macro2::Group::new(it.delimiter(), substituted(it.stream(), new))
                .into_token_stream()
        }
        TokenTree::Ident(word) => new(word).unwrap_or_else(|| token.clone().into()),
        _ => token.into(),
    };
    tokens.into_iter().map(substitute).collect()
}

/// Whether there is a token, and it is one of these characters.
pub fn is_punct(token: Option<&TokenTree>, characters: &str) -> bool {
    matches!(token, Some(TokenTree::Punct(it)) if characters.contains(it.as_char()))
}

/// Whether an expression is this variable and nothing more.
pub fn is_variable(expr: &Expr, name: &str) -> bool {
    matches!(expr, Expr::Path(it) if it.path.is_ident(name))
}

/// The value of a block that is nothing but one expression.
pub fn only_expression(block: &Block) -> Option<&Expr> {
    match block.stmts.as_slice() {
        [Stmt::Expr(value, None)] => Some(value),
        _ => None,
    }
}

/// The field that an expression names as `name`, which may be a number.
pub fn field<'a>(fields: &'a syn::Fields, name: &str) -> Option<&'a syn::Field> {
    let (_, field) = fields
        .members()
        .zip(fields)
        .find(|(member, _)| text(member) == name)?;
    Some(field)
}

/// Says why a text is not Rust statements, of which the last may lack its semicolon.
pub fn check_statements(text: &str) -> Result<(), String> {
    syn::parse_str::<syn::Block>(&format!("{{ {text}\n; }}"))
        .map(drop)
        .map_err(|error| error.to_string())
}

/// Whether a word can name a variable.
pub fn is_identifier(word: &str) -> bool {
    syn::parse_str::<syn::Ident>(word).is_ok()
}

pub fn derives(attributes: &[syn::Attribute], wanted: &str) -> bool {
    let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
    lists
        .filter_map(|it| it.meta.require_list().ok())
        .any(|it| mentions(&it.tokens, &|word| word == wanted))
}

pub fn is_public(visibility: &syn::Visibility) -> bool {
    matches!(visibility, syn::Visibility::Public(_))
}

/// The place that an expression borrows, and whether it may then be written.
pub fn borrowed(expr: &Expr) -> Option<(&Expr, bool)> {
    match expr {
        Expr::Reference(it) => Some((&it.expr, it.mutability.is_some())),
        Expr::RawAddr(it) => Some((
            &it.expr,
            matches!(it.mutability, syn::PointerMutability::Mut(_)),
        )),
        _ => None,
    }
}

/// Whether a pattern has a `ref mut`, or failing that a `ref`. None if it has neither.
pub fn binds_by_reference(pattern: &Pat) -> Option<bool> {
    struct Search(Option<bool>);
    impl Visit<'_> for Search {
        fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
            self.0 = self.0.max(it.by_ref.map(|_| it.mutability.is_some()));
            visit::visit_pat_ident(self, it);
        }

        fn visit_expr(&mut self, _: &Expr) {}
    }
    let mut search = Search(None);
    search.visit_pat(pattern);
    search.0
}

/// Whether the whole crate can see a field.
pub fn is_seen_everywhere(field: &syn::Field) -> bool {
    match &field.vis {
        syn::Visibility::Restricted(it) => it.path.is_ident("crate"),
        other => is_public(other),
    }
}
