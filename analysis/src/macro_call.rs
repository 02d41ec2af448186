//! What well-known macros make of their arguments.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Macro, Pat, Token};

use crate::syntax::{self, last_name};

/// The macros of std that only evaluate their arguments.
const STANDARD: [&str; 21] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
    "try",
];

/// Whether a macro is one of std's that only evaluate their arguments.
pub fn is_standard(call: &Macro) -> bool {
    let segments = &call.path.segments;
    let is_std = segments.len() == 1
        || ["std", "core", "alloc"]
            .iter()
            .any(|name| segments[0].ident == name);
    is_std && is_standard_name(&last_name(&call.path))
}

pub fn is_standard_name(name: &str) -> bool {
    STANDARD.contains(&name)
}

/// Whether a macro never returns.
pub fn diverges(call: &Macro) -> bool {
    ["panic", "unreachable", "todo", "unimplemented", "bail"].contains(&&*last_name(&call.path))
}

/// The arguments of a call, if they are all expressions.
pub fn expressions(call: &Macro) -> Option<Vec<Expr>> {
    let parser = |input: ParseStream| {
        let mut all = Vec::new();
        while !input.is_empty() {
            all.push(input.parse()?);
            // `vec!` has its length after a semicolon.
            if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(all)
    };
    call.parse_body_with(parser).ok()
}

/// The arguments of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<(Token![if], Expr)>,
}

impl Matches {
    /// None for any other macro.
    pub fn of(call: &Macro) -> Option<Self> {
        let parser = |input: ParseStream| {
            let value = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = if input.peek(Token![if]) {
                Some((input.parse()?, input.parse()?))
            } else {
                None
            };
            input.parse::<Option<Token![,]>>()?;
            Ok(Self {
                value,
                pattern,
                guard,
            })
        };
        if last_name(&call.path) != "matches" {
            return None;
        }
        call.parse_body_with(parser).ok()
    }
}

/// `PATTERN = FUTURE, if GUARD => BODY`, or a last arm such as `else => BODY`.
pub struct SelectArm {
    pub pattern: Option<Pat>,
    pub future: Option<Expr>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

impl SelectArm {
    /// `head` is what stands before the `=>`.
    fn new(head: Vec<TokenTree>, body: Expr) -> Self {
        let mut head = head.into_iter();
        let pattern = head
            .by_ref()
            .take_while(|it| !syntax::is_punct(Some(it), "="));
        let pattern = Pat::parse_multi.parse2(pattern.collect()).ok();
        let parser = |input: ParseStream| {
            let future: Expr = input.parse()?;
            input.parse::<Option<Token![,]>>()?;
            let keyword = input.parse::<Option<Token![if]>>()?;
            Ok((Some(future), keyword.map(|_| input.parse()).transpose()?))
        };
        let (future, guard) = parser.parse2(head.collect()).unwrap_or_default();
        Self {
            pattern,
            future,
            guard,
            body,
        }
    }
}

/// The arms of a `select!`. Empty for any other macro.
pub fn select_arms(call: &Macro) -> Vec<SelectArm> {
    let parser = |input: ParseStream| {
        let (mut arms, mut head) = (Vec::new(), Vec::<TokenTree>::new());
        while !input.is_empty() {
            if input.parse::<Option<Token![;]>>()?.is_some() {
                // What `biased;` says is no part of an arm.
                head.clear();
            } else if input.parse::<Option<Token![=>]>>()?.is_none() {
                head.push(input.parse()?);
            } else {
                let is_block = input.cursor().group(Delimiter::Brace).is_some();
                let body = if is_block {
                    Expr::Block(input.parse()?)
                } else {
                    input.parse()?
                };
                arms.push(SelectArm::new(std::mem::take(&mut head), body));
                input.parse::<Option<Token![,]>>()?;
            }
        }
        Ok(arms)
    };
    if !last_name(&call.path).starts_with("select") {
        return Vec::new();
    }
    call.parse_body_with(parser).unwrap_or_default()
}

/// The futures of a `join!` or a `try_join!`. Empty for any other macro.
pub fn joined_futures(call: &Macro) -> Vec<Expr> {
    let is_join = matches!(&*last_name(&call.path), "join" | "try_join");
    is_join
        .then(|| expressions(call))
        .flatten()
        .unwrap_or_default()
}

/// The async block that async-stream's `stream!` or `try_stream!` makes of its statements. It also waits at each `yield`.
pub fn stream_block(call: &Macro) -> Option<syn::ExprAsync> {
    let is_stream = matches!(&*last_name(&call.path), "stream" | "try_stream");
    if !is_stream || !syntax::has_word(&call.tokens, &["yield"]) {
        return None;
    }
    Some(syn::ExprAsync {
        block: as_block(call)?,
        ..syn::parse_quote!(async move {})
    })
}

/// The block that a counter has put around a macro's argument. The attribute meets these in probed source.
pub fn counted_block(call: &Macro) -> Option<syn::Block> {
    if !syntax::segments(&call.path).ends_with(&["__statecov".to_owned(), "block".to_owned()]) {
        return None;
    }
    as_block(call)
}

fn as_block(call: &Macro) -> Option<syn::Block> {
    Some(syn::Block {
        brace_token: syn::token::Brace(*call.delimiter.span()),
        stmts: call.parse_body_with(syn::Block::parse_within).ok()?,
    })
}

/// The one item that a macro is given and defines, as in `pin_project! { enum State { .. } }`.
pub fn defined_item(call: &Macro) -> Option<syn::Item> {
    if last_name(&call.path) != "pin_project" {
        return None;
    }
    call.parse_body().ok()
}

/// Calls `visit` with the name and the arguments of each macro that the tokens call, however deep.
pub fn each_call(
    tokens: proc_macro2::TokenStream,
    visit: &mut dyn FnMut(&syn::Ident, &proc_macro2::Group),
) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else {
            continue;
        };
        match &tokens[..at] {
            [.., TokenTree::Ident(name), bang] if syntax::is_punct(Some(bang), "!") => {
                visit(name, group)
            }
            _ => {}
        }
        each_call(group.stream(), visit);
    }
}

/// Whether a macro of this name makes data of its arguments, or has no use for code.
pub fn is_no_code(name: &str) -> bool {
    const NAMES: [&str; 22] = [
        "asm",
        "cfg",
        "compile_error",
        "concat",
        "env",
        "format_ident",
        "global_asm",
        "include",
        "include_bytes",
        "include_str",
        "macro_rules",
        "naked_asm",
        "offset_of",
        "option_env",
        "parse_quote",
        "parse_quote_spanned",
        "quickcheck",
        "quote",
        "quote_spanned",
        "stringify",
        "Token",
        "const_assert",
    ];
    NAMES.contains(&name) || (name.starts_with("is_") && name.ends_with("_detected"))
}

/// Whether a macro of this name checks a condition, and quotes it if it fails.
pub fn is_assertion(name: &str) -> bool {
    name.contains("assert") || name == "ensure"
}

/// Whether a macro only shows its arguments, as a logger's does.
pub fn only_shows(call: &Macro) -> bool {
    let name = last_name(&call.path);
    let is_logger = [
        "trace", "debug", "info", "warn", "error", "log", "event", "span", "dbg",
    ];
    is_standard(call)
        || is_assertion(&name)
        || name.split('_').any(|word| is_logger.contains(&word))
}

/// Whether a call shows, by its name or its arguments, that it may wait in an async body.
pub fn waits(call: &Macro) -> bool {
    let name = last_name(&call.path);
    name.split('_')
        .any(|word| ["select", "join", "poll", "pending"].contains(&word))
        || syntax::has_word(&call.tokens, &["await", "yield"])
}

/// The branches of a `cfg_if!` or a `cfg_select!`: the bytes of each, and the `cfg` attributes under which it is taken.
pub fn cfg_branches(call: &Macro) -> Vec<(Range<usize>, String)> {
    let is_select = match &*last_name(&call.path) {
        "cfg_if" => false,
        "cfg_select" => true,
        _ => return Vec::new(),
    };
    let (mut branches, mut head) = (Vec::new(), Vec::new());
    let mut none_before = String::new();
    for token in call.tokens.clone() {
        match token {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                let mut conditions = none_before.clone();
                if let Some(predicate) = cfg_predicate(&std::mem::take(&mut head), is_select) {
                    conditions += &format!("#[cfg(all({predicate}))] ");
                    none_before += &format!("#[cfg(not(all({predicate})))] ");
                }
                branches.push((body.span().byte_range(), conditions));
            }
            // An arm without braces may hold any tokens, so what follows is not told apart.
            _ if matches!(&head[..], [.., it] if syntax::is_punct(Some(it), ">")) => break,
            comma if syntax::is_punct(Some(&comma), ",") => {}
            other => head.push(other),
        }
    }
    branches
}

/// The predicate in `if #[cfg(PREDICATE)]` or `PREDICATE =>`. None for `else` and `_ =>`.
fn cfg_predicate(head: &[TokenTree], is_select: bool) -> Option<String> {
    let tokens: proc_macro2::TokenStream = match head {
        [predicate @ .., _, _] if is_select => predicate.iter().cloned().collect(),
        [.., TokenTree::Group(attribute)] => {
            syn::parse2::<syn::MetaList>(attribute.stream())
                .ok()?
                .tokens
        }
        _ => return None,
    };
    Some(syntax::text(&tokens)).filter(|it| it != "_")
}
