//! Finds the code among tokens whose grammar only a macro knows.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{BinOp, Expr, Item, Stmt, UnOp};

use crate::macro_call;
use crate::syntax::{self, is_punct};

/// A piece of code in a macro.
pub enum Code {
    Item(Item),
    /// Statements among which others can be put.
    Statements(Vec<Stmt>),
    /// A statement of a list whose length must stay as it is.
    Statement(Stmt),
    /// An expression that the macro may evaluate at any time, or never.
    Value(Expr),
    /// One that computes nothing, and is yet all that a way of a branch does.
    Way(Expr),
    /// The condition between an arm's `if` and its `=>`.
    Guard(Expr),
    /// An expression whose own shape may be the macro's syntax, as before the `=>` of an arm, or that runs whenever
    /// the call does. It gets no counter of its own.
    Head(Expr),
    /// An expression that the compiler evaluates.
    Constant(Expr),
    /// Control flow that could not be read, by its keyword.
    Unread(Span),
}

impl Code {
    pub(super) fn at_compile_time(self) -> Self {
        match self {
            Self::Value(value) => Self::Constant(value),
            other => other,
        }
    }

    /// Its first token and its last.
    pub fn ends(&self) -> (Span, Span) {
        match self {
            Self::Item(item) => syntax::ends_of(item),
            Self::Statements(all) => (
                syntax::ends_of(&all.first()).0,
                syntax::ends_of(&all.last()).1,
            ),
            Self::Statement(statement) => syntax::ends_of(statement),
            Self::Value(expr)
            | Self::Way(expr)
            | Self::Guard(expr)
            | Self::Head(expr)
            | Self::Constant(expr) => (syntax::first(expr), syntax::last(expr)),
            Self::Unread(keyword) => (*keyword, *keyword),
        }
    }
}

/// The first part of an expression that computes something, and so can be put in a block with a counter.
///
/// The parts around it may be a place, a pattern or a type, or keep a temporary alive, and a block would change
/// those. None if the expression is no more than they are.
pub fn anchor(expr: &Expr) -> Option<&Expr> {
    let is_constructor = |function: &Expr| match function {
        Expr::Path(it) => syntax::last_name(&it.path).starts_with(char::is_uppercase),
        _ => false,
    };
    match expr {
        Expr::Paren(it) => anchor(&it.expr),
        Expr::Reference(it) => anchor(&it.expr),
        Expr::RawAddr(it) => anchor(&it.expr),
        Expr::Cast(it) => anchor(&it.expr),
        Expr::Field(it) => anchor(&it.base),
        Expr::Index(it) => anchor(&it.expr).or_else(|| anchor(&it.index)),
        Expr::Repeat(it) => anchor(&it.expr),
        Expr::Tuple(it) => it.elems.iter().find_map(anchor),
        Expr::Array(it) => it.elems.iter().find_map(anchor),
        Expr::Struct(it) => it.fields.iter().find_map(|field| anchor(&field.expr)),
        Expr::Range(it) => it.start.iter().chain(&it.end).find_map(|end| anchor(end)),
        Expr::Unary(it) if !matches!(it.op, UnOp::Not(_)) => anchor(&it.expr),
        Expr::Call(it) if is_constructor(&it.func) => it.args.iter().find_map(anchor),
        Expr::Binary(it) if matches!(it.op, BinOp::BitOr(_)) => {
            anchor(&it.left).or_else(|| anchor(&it.right))
        }
        Expr::Binary(_) | Expr::Call(_) if crate::operands::is_constant(expr) => None,
        Expr::Binary(_) if may_be_type(expr) => None,
        Expr::Macro(it) => is_running(&it.mac).then_some(expr),
        // These count themselves, or run at another time.
        Expr::Block(_) | Expr::Unsafe(_) | Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {
            None
        }
        Expr::Lit(_) | Expr::Path(_) | Expr::Infer(_) | Expr::Let(_) | Expr::Verbatim(_) => None,
        _ => Some(expr),
    }
}

/// Whether a call is sure to be an expression that runs. Another macro may give items, a type or a literal.
fn is_running(call: &syn::Macro) -> bool {
    macro_call::is_standard(call)
        && !["format_args", "unreachable"].contains(&&*syntax::last_name(&call.path))
}

/// `Map<K`, which is how `Map<K, V>` starts, and `Read + Send + Sync`.
fn may_be_type(expr: &Expr) -> bool {
    let Expr::Binary(it) = expr else { return false };
    let is_name = |part: &Expr| matches!(part, Expr::Path(it) if syntax::last_name(&it.path).starts_with(char::is_uppercase));
    match it.op {
        BinOp::Add(_) if may_be_type(&it.left) => is_name(&it.right),
        BinOp::Lt(_) | BinOp::Add(_) => is_name(&it.left) && matches!(*it.right, Expr::Path(_)),
        _ => false,
    }
}

/// The code in the arguments of a macro of which nothing is known.
pub(super) fn guess(tokens: TokenStream, delimiter: Delimiter) -> Vec<Code> {
    let statements = syn::Block::parse_within.parse2(tokens.clone());
    match statements {
        // As with `vec![value; length]`, brackets hold values.
        Ok(statements) if delimiter != Delimiter::Bracket => {
            statements.into_iter().map(alone).collect()
        }
        _ => scan(tokens),
    }
}

fn alone(statement: Stmt) -> Code {
    match statement {
        Stmt::Item(item) => Code::Item(item),
        Stmt::Expr(Expr::Assign(it), None) if matches!(*it.left, Expr::Path(_)) => {
            Code::Value(*it.right)
        }
        Stmt::Expr(value, None) if !is_block_like(&value) => Code::Value(value),
        other => Code::Statement(other),
    }
}

/// Whether an expression is a whole statement without a semicolon.
pub fn is_block_like(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)
    )
}

/// Finds functions, and the expressions between separators.
pub(super) fn scan(tokens: TokenStream) -> Vec<Code> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut found = Vec::new();
    // Where the present item starts, and the next token.
    let (mut item, mut at) = (0, 0);
    while let Some(token) = tokens.get(at) {
        let (before, rest) = tokens.split_at(at);
        if let Some((function, length)) = function(&before[item..], rest) {
            found.extend(function);
            at += length;
            item = at;
            continue;
        }
        if starts_value(before)
            && let Some((value, length)) = value(rest, before)
        {
            let is_constant = before[item..].iter().any(|it| is_word(it, "const"));
            let is_head = is_arrow(&rest[length..]);
            found.push(match value {
                value if is_constant => Code::Constant(value),
                value if is_head && is_guard(before, &value) => Code::Guard(value),
                value if is_head => Code::Head(value),
                // As in `name = value` among a formatting macro's arguments.
                Expr::Assign(it) if !is_arrow(&before[at.saturating_sub(2)..]) => {
                    Code::Value(*it.right)
                }
                value => Code::Value(value),
            });
            at += length;
            continue;
        }
        match token {
            // An attribute, or the rules of a definition, which are no code as they stand.
            TokenTree::Group(_) if matches!(before, [.., pound] | [.., pound, TokenTree::Punct(_)] if is_punct(Some(pound), "#")) =>
                {}
            TokenTree::Group(_) if matches!(before, [.., word, _, _] if is_word(word, "macro_rules")) =>
                {}
            TokenTree::Group(_)
                if before[item..]
                    .iter()
                    .any(|it| is_word(it, "enum") || is_word(it, "struct")) =>
            {
                found.extend(clauses(token))
            }
            TokenTree::Group(_) if matches!(before, [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), "!") && macro_call::is_no_code(&name.to_string())) =>
                {}
            TokenTree::Group(group) => found.extend(inside(group)),
            TokenTree::Ident(word)
                if ["if", "match", "while", "loop"].iter().any(|it| word == it)
                    && has_body(rest) =>
            {
                found.push(Code::Unread(word.span()));
            }
            _ => {}
        }
        at += 1;
        if is_punct(Some(token), ";") || is_braces(token) {
            item = at;
        }
    }
    found
}

/// Whether what stands before a `=>` is a condition that can be put in a call, as a `let` cannot.
fn is_guard(before: &[TokenTree], value: &Expr) -> bool {
    before.last().is_some_and(|it| is_word(it, "if")) && !syntax::has_word(value, &["let"])
}

/// The code in the braces of an enum's variants, where those hold a macro's own syntax, as with `quick_error!`.
fn clauses(variants: &TokenTree) -> Vec<Code> {
    let TokenTree::Group(variants) = variants else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for token in variants.stream().into_iter().filter(is_braces) {
        if let (Err(_), TokenTree::Group(it)) =
            (syn::parse2::<syn::FieldsNamed>(token.clone().into()), token)
        {
            let inside_each = |clause| match clause {
                TokenTree::Group(it) if it.delimiter() == Delimiter::Parenthesis => {
                    scan(it.stream())
                }
                _ => Vec::new(),
            };
            found.extend(it.stream().into_iter().flat_map(inside_each));
        }
    }
    found
}

/// The code in a group that is no part of an expression.
fn inside(group: &Group) -> Vec<Code> {
    match group.delimiter() {
        Delimiter::Brace => guess(group.stream(), Delimiter::Brace),
        // These may be a pattern's or a type's.
        _ => scan(group.stream())
            .into_iter()
            .map(|code| match code {
                Code::Value(value) if !calls_method(&value) => Code::Head(value),
                other => other,
            })
            .collect(),
    }
}

/// Whether an expression starts with the call of a method, as no pattern or type does.
fn calls_method(expr: &Expr) -> bool {
    match anchor(expr) {
        Some(Expr::Binary(it)) => calls_method(&it.left),
        other => matches!(other, Some(Expr::MethodCall(_))),
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(it) if it == word)
}

fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace)
}

pub(super) fn is_arrow(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.first(), "=") && is_punct(tokens.get(1), ">")
}

/// Whether a keyword is followed by braces, as a guard's `if` and `if #[cfg(..)]` are not.
fn has_body(tokens: &[TokenTree]) -> bool {
    let mut head = tokens.iter().take_while(|it| !is_punct(Some(it), ";,#"));
    head.position(is_braces)
        .is_some_and(|end| !(0..end).any(|at| is_arrow(&tokens[at..])))
}

/// Whether an expression may start after these tokens.
fn starts_value(before: &[TokenTree]) -> bool {
    match before {
        [] => true,
        [.., first, second] if is_punct(Some(first), ":") && is_punct(Some(second), ":") => false,
        [.., last] => {
            is_punct(Some(last), ",;:=")
                // As in tracing's `name = ?value`.
                || (is_punct(Some(last), "?%") && starts_value(&before[..before.len() - 1]))
                || is_word(last, "if")
                || is_braces(last)
                || is_arrow(&before[before.len().saturating_sub(2)..])
        }
    }
}

/// The expression that these tokens start with, and its length, if a separator follows it.
fn value(tokens: &[TokenTree], before: &[TokenTree]) -> Option<(Expr, usize)> {
    let is_arm = is_arrow(&before[before.len().saturating_sub(2)..]);
    // No expression goes on past these, and parsing all that follows would take quadratic time.
    let is_end = |at: &usize| is_punct(tokens.get(*at), ";") || is_arrow(&tokens[*at..]);
    let mut end = (0..tokens.len()).find(is_end).unwrap_or(tokens.len());
    if is_arm && is_braces(&tokens[0]) {
        // An arm's block needs no comma after it.
        end = 1;
    }
    let end = end.min(LONGEST_VALUE);
    let parser = |input: ParseStream| Ok((input.parse::<Expr>()?, input.parse::<TokenStream>()?));
    let (value, rest) = parser
        .parse2(tokens[..end].iter().cloned().collect())
        .ok()?;
    let length = end - rest.into_iter().count();
    let is_separated = length == end && end < LONGEST_VALUE || is_punct(tokens.get(length), ",");
    // The type of a field or a parameter follows a colon too.
    let is_type = is_punct(before.last(), ":") && matches!(&value, Expr::Assign(_));
    (is_separated && !is_type && !may_be_type(&value)).then_some((value, length))
}

/// How many tokens and groups an expression among unknown syntax may have.
const LONGEST_VALUE: usize = 512;

/// The function that these tokens start with, and its length. Its signature may be in the macro's own syntax.
fn function(before: &[TokenTree], tokens: &[TokenTree]) -> Option<(Vec<Code>, usize)> {
    let [keyword, name @ TokenTree::Ident(_), ..] = tokens else {
        return None;
    };
    if !is_word(keyword, "fn") {
        return None;
    }
    let length = tokens
        .iter()
        .take_while(|it| !is_punct(Some(it), ";"))
        .position(is_braces)?
        + 1;
    let body = &tokens[length - 1];

    let mut head = TokenStream::new();
    for pair in before.windows(2) {
        // An inner attribute, such as `#![proptest_config(..)]`, is not the function's.
        if is_punct(pair.first(), "#") && matches!(pair[1], TokenTree::Group(_)) {
            head.extend(pair.iter().cloned());
        }
    }
    let attributes = syn::Attribute::parse_outer
        .parse2(head.clone())
        .unwrap_or_default();
    if crate::cfg::is_test_code(&attributes) {
        return Some((Vec::new(), length));
    }
    head.extend(
        before
            .iter()
            .filter(|it| is_word(it, "const") || is_word(it, "async"))
            .cloned(),
    );
    let found = match syn::parse2(quote!(#head #keyword #name() #body)) {
        Ok(function) => vec![Code::Item(function)],
        Err(_) => [Code::Unread(keyword.span())]
            .into_iter()
            .chain(scan(body.to_token_stream()))
            .collect(),
    };
    Some((found, length))
}

/// Whether a block has a statement that computes something. Other braces may be a macro's own syntax.
pub fn has_code(block: &syn::Block) -> bool {
    block.stmts.iter().any(|statement| match statement {
        Stmt::Expr(Expr::Block(it), _) => has_code(&it.block),
        Stmt::Expr(Expr::Unsafe(_) | Expr::Closure(_) | Expr::Async(_), _) => true,
        Stmt::Expr(expr @ Expr::Macro(_), _) => !matches!(expr, Expr::Macro(it) if macro_call::is_no_code(&syntax::last_name(&it.mac.path))),
        Stmt::Expr(expr, _) => anchor(expr).is_some(),
        Stmt::Local(_) | Stmt::Item(_) | Stmt::Macro(_) => true,
    })
}
