//! Reads the body of a rule as code, with a stand-in for each variable and repetition.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Expr, Stmt};

use super::code::{self, Code};
use super::rule::{Piece, Rule, each_variable};
use crate::syntax::{self, VARIABLE_PREFIX};

/// How many stand-ins are changed before a body is given up as a whole.
const MOST_REPAIRS: usize = 64;

/// What stands in for a variable or a repetition.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StandIn {
    /// What a repetition holds, once.
    Contents,
    Name,
    Nothing,
    Operator,
    Block,
    Statement,
    Lifetime,
    /// `self`.
    Receiver,
    Item,
}

const REPAIRS: [StandIn; 7] = [
    StandIn::Nothing,
    StandIn::Name,
    StandIn::Statement,
    StandIn::Operator,
    StandIn::Block,
    StandIn::Lifetime,
    StandIn::Receiver,
];

/// A variable or a repetition.
struct Hole {
    range: Range<usize>,
    stand_in: StandIn,
    /// Whether it may expand to tokens that bind to those around it.
    is_loose: bool,
    /// Whether it is a `tt`.
    is_any_tokens: bool,
    /// The innermost brackets around it.
    group: Range<usize>,
    /// The tokens that a repetition starts and ends with, if they are read in its place.
    contents: Range<usize>,
    /// The tokens just before and after it.
    neighbours: Range<usize>,
}

/// The body of a rule.
pub struct Template {
    pub code: Vec<Code>,
    holes: Vec<Hole>,
    kinds: HashMap<String, String>,
}

struct Speller<'a> {
    kinds: &'a HashMap<String, String>,
    /// By the first byte of what they stand for.
    repairs: &'a HashMap<usize, StandIn>,
    holes: Vec<Hole>,
    /// The contents of repetitions that are not read in their place.
    skipped: Vec<TokenStream>,
}

fn span_of(piece: &Piece) -> Span {
    match piece {
        Piece::Token(token) => token.span(),
        Piece::Group(group, _) => group.span(),
        Piece::Variable { span, .. } | Piece::Repetition { span, .. } => *span,
    }
}

fn follows(before: &[Piece], word: &str) -> bool {
    matches!(before.last(), Some(Piece::Token(TokenTree::Ident(it))) if it == word)
}

impl Speller<'_> {
    fn kind(&self, name: &str) -> &str {
        self.kinds.get(name).map_or("", String::as_str)
    }

    fn usual(&self, piece: &Piece, before: &[Piece]) -> StandIn {
        match piece {
            Piece::Variable { name, .. } => match self.kind(name) {
                "block" => StandIn::Block,
                "item" => StandIn::Item,
                "lifetime" => StandIn::Lifetime,
                "vis" => StandIn::Nothing,
                _ => StandIn::Name,
            },
            Piece::Repetition {
                pieces, separator, ..
            } => {
                let is_list = separator.iter().all(|it| syntax::is_punct(Some(it), ",;"));
                let is_any_tokens = matches!(&pieces[..], [Piece::Variable { name, .. }] if matches!(self.kind(name), "tt" | ""))
                    && separator.is_empty();
                match (is_list && !is_any_tokens, follows(before, "where")) {
                    (true, _) => StandIn::Contents,
                    (false, true) => StandIn::Nothing,
                    (false, false) => StandIn::Name,
                }
            }
            _ => StandIn::Contents,
        }
    }

    fn spell(&mut self, pieces: &[Piece], group: &Range<usize>) -> TokenStream {
        let mut tokens = TokenStream::new();
        for (at, piece) in pieces.iter().enumerate() {
            let span = span_of(piece);
            let (name, inner) = match piece {
                Piece::Token(token) => {
                    tokens.extend([token.clone()]);
                    continue;
                }
                Piece::Group(original, inner) => {
                    let inner = self.spell(inner, &span.byte_range());
                    tokens.extend([grouped(original.delimiter(), inner, span)]);
                    continue;
                }
                Piece::Variable { name, .. } => (name.as_str(), &[][..]),
                Piece::Repetition { pieces, .. } => ("", pieces.as_slice()),
            };
            let range = span.byte_range();
            let usual = self.usual(piece, &pieces[..at]);
            let stand_in = match self.repairs.get(&range.start) {
                // `const $($rest)*` is an item, though it would parse as a `const` block.
                Some(StandIn::Block) if name.is_empty() && follows(&pieces[..at], "const") => usual,
                repair => repair.copied().unwrap_or(usual),
            };
            let bytes = |piece: Option<&Piece>| piece.map_or(0..0, |it| span_of(it).byte_range());
            self.holes.push(Hole {
                range,
                stand_in,
                is_loose: name.is_empty()
                    || matches!(stand_in, StandIn::Nothing | StandIn::Operator),
                is_any_tokens: self.kind(name) == "tt",
                group: group.clone(),
                contents: bytes(inner.first()).start..bytes(inner.last()).end,
                neighbours: bytes(pieces[..at].last()).end..bytes(pieces.get(at + 1)).start,
            });
            let contents = self.spell(inner, group);
            if stand_in == StandIn::Contents {
                tokens.extend(contents);
            } else {
                self.skipped.push(contents);
                tokens.extend(spelled(stand_in, name, span));
            }
        }
        tokens
    }
}

fn grouped(delimiter: Delimiter, tokens: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, tokens);
    group.set_span(span);
    group.into()
}

fn spelled(stand_in: StandIn, name: &str, span: Span) -> Vec<TokenTree> {
    let word = |word: &str| TokenTree::from(Ident::new(word, span));
    let punct = |character, spacing| {
        let mut punct = Punct::new(character, spacing);
        punct.set_span(span);
        TokenTree::from(punct)
    };
    let name = word(&format!(
        "{VARIABLE_PREFIX}{}",
        name.trim_start_matches("r#")
    ));
    match stand_in {
        StandIn::Contents | StandIn::Nothing => Vec::new(),
        StandIn::Name => vec![name],
        StandIn::Operator => vec![punct('+', Spacing::Alone)],
        StandIn::Block => vec![grouped(Delimiter::Brace, TokenStream::new(), span)],
        StandIn::Statement => vec![name, punct(';', Spacing::Alone)],
        StandIn::Lifetime => vec![punct('\'', Spacing::Joint), name],
        StandIn::Receiver => vec![word("self")],
        StandIn::Item => vec![
            word("const"),
            name,
            punct(':', Spacing::Alone),
            word("u8"),
            punct(';', Spacing::Alone),
        ],
    }
}

/// One reading of a body.
struct Attempt {
    tokens: TokenStream,
    holes: Vec<Hole>,
    skipped: Vec<TokenStream>,
    /// An error is the byte at which parsing stopped.
    statements: Result<Vec<Stmt>, usize>,
}

impl Attempt {
    fn new(
        rule: &Rule,
        kinds: &HashMap<String, String>,
        repairs: &HashMap<usize, StandIn>,
    ) -> Self {
        let mut speller = Speller {
            kinds,
            repairs,
            holes: Vec::new(),
            skipped: Vec::new(),
        };
        let whole = rule.span.byte_range();
        let tokens = speller.spell(&rule.body, &whole);
        // In braces, an early end is an error at the last of them.
        let block = grouped(Delimiter::Brace, tokens.clone(), rule.span);
        let block = <syn::Block as syn::parse::Parse>::parse.parse2(block.into());
        let statements = block
            .map(|it| it.stmts)
            .map_err(|error| error.span().byte_range().start);
        Self {
            tokens,
            holes: speller.holes,
            skipped: speller.skipped,
            statements,
        }
    }

    fn progress(&self) -> usize {
        *self.statements.as_ref().err().unwrap_or(&usize::MAX)
    }
}

impl Template {
    pub fn of(rule: &Rule) -> Self {
        let mut kinds = HashMap::new();
        each_variable(&rule.matcher, &mut |name, kind| {
            _ = kinds.insert(name.to_owned(), kind.to_owned())
        });

        // Where the tokens do not parse, the nearest holes get other stand-ins, and the best reading wins.
        let mut repairs = HashMap::new();
        let mut best = Attempt::new(rule, &kinds, &repairs);
        while let Err(stop) = best.statements
            && repairs.len() < MOST_REPAIRS
        {
            let before = best
                .holes
                .iter()
                .map(|hole| hole.range.start)
                .filter(|&start| start <= stop);
            let nearest: Vec<usize> = before.rev().take(3).collect();
            let mut chosen = None;
            for hole in nearest {
                for stand_in in REPAIRS {
                    let mut tried = repairs.clone();
                    tried.insert(hole, stand_in);
                    let attempt = Attempt::new(rule, &kinds, &tried);
                    if attempt.progress() > best.progress() {
                        (best, chosen) = (attempt, Some(tried));
                    }
                }
            }
            let Some(chosen) = chosen else { break };
            repairs = chosen;
        }

        let mut code = match best.statements {
            Ok(statements) => arranged(statements),
            Err(_) => code::scan(best.tokens),
        };
        for tokens in best.skipped {
            // Nothing can be put around these, but their blocks and functions have room inside.
            for found in code::scan(tokens) {
                match found {
                    Code::Value(Expr::Path(_)) => {}
                    Code::Value(value) | Code::Guard(value) => code.push(Code::Head(value)),
                    other => code.push(other),
                }
            }
        }
        Self {
            code,
            holes: best.holes,
            kinds,
        }
    }

    /// Whether what a variable or a repetition expands to could change how the expression in a range is put together.
    pub fn is_loose(&self, range: &Range<usize>) -> bool {
        self.holes.iter().any(|hole| {
            let overlaps = hole.range.start < range.end && range.start < hole.range.end;
            let repeats_it = hole.stand_in == StandIn::Contents && contains(&hole.contents, range);
            hole.is_loose && overlaps && !repeats_it && contains(&hole.group, range)
        })
    }

    /// Whether an expression is a variable that could stand for any expression at all.
    pub fn is_any_expression(&self, expr: &Expr) -> bool {
        let kind = syntax::variable_name(syntax::without_parentheses(expr))
            .map(|name| self.kinds.get(&name));
        kind.is_some_and(|kind| !matches!(kind.map(String::as_str), Some("ident" | "literal")))
    }

    /// Whether a range has a variable that stands for any tokens. In a macro's arguments, these may be any syntax.
    pub fn has_any_tokens(&self, range: &Range<usize>) -> bool {
        self.holes
            .iter()
            .any(|hole| hole.is_any_tokens && contains(range, &hole.range))
    }

    /// Whether tokens that are not known, such as qualifiers, stand just before this byte.
    pub fn follows_unknown(&self, byte: usize) -> bool {
        self.holes
            .iter()
            .any(|hole| hole.stand_in == StandIn::Nothing && hole.neighbours.end == byte)
    }

    /// The variables that were read as blocks. The source has no braces there.
    pub fn blocks(&self) -> impl Iterator<Item = &Range<usize>> {
        let blocks = self
            .holes
            .iter()
            .filter(|hole| hole.stand_in == StandIn::Block);
        blocks.map(|hole| &hole.range)
    }

    /// The range, grown until it cuts no repetition. None if that would take in other code.
    pub fn fit(&self, mut range: Range<usize>) -> Option<Range<usize>> {
        // Inner holes come after outer ones.
        for hole in self
            .holes
            .iter()
            .rev()
            .filter(|hole| hole.stand_in == StandIn::Contents)
        {
            let has_start = hole.range.start < range.start && range.start < hole.range.end;
            let has_end = hole.range.start < range.end && range.end < hole.range.end;
            match (has_start, has_end) {
                (true, false) if range.start == hole.contents.start => {
                    range.start = hole.range.start
                }
                (false, true) if range.end == hole.contents.end => range.end = hole.range.end,
                (true, false) | (false, true) => return None,
                _ => {}
            }
        }
        // Tokens that were left out belong to what they stand beside.
        for hole in self
            .holes
            .iter()
            .rev()
            .filter(|hole| hole.stand_in == StandIn::Nothing)
        {
            if hole.neighbours.end == range.start {
                range.start = hole.range.start;
            } else if hole.neighbours.start == range.end && range.start < range.end {
                range.end = hole.range.end;
            }
        }
        Some(range)
    }
}

fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// One statement may be expanded where an expression goes, and items where no statement can.
fn arranged(statements: Vec<Stmt>) -> Vec<Code> {
    let may_be_item = |statement: &Stmt| match statement {
        Stmt::Item(_) | Stmt::Macro(_) => true,
        Stmt::Expr(expr, _) => matches!(expr, Expr::Macro(_) | Expr::Path(_) | Expr::Verbatim(_)),
        Stmt::Local(_) => false,
    };
    let is_let = matches!(statements[..], [Stmt::Local(_)]);
    if is_let || (statements.len() > 1 && !statements.iter().all(may_be_item)) {
        return vec![Code::Statements(statements)];
    }
    let piece = |statement| match statement {
        Stmt::Item(item) => Code::Item(item),
        other => Code::Statement(other),
    };
    statements.into_iter().map(piece).collect()
}
