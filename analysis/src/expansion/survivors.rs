//! What is left of a call's arguments once it is expanded, and which of them run only on one way of a branch.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenTree};

use super::calls::Call;
use super::compare::{Expander, MOST_STEPS, is_quoting};
use super::output::{Output, path_before};
use super::scope::Meaning;
use super::tree::{CrateId, Origin, Text, Tree, trees};
use crate::syntax;

/// Tokens, each by its first byte in the source.
pub struct Survivors {
    /// Those that are left.
    pub kept: BTreeSet<usize>,
    /// Those that start all of a conditional block, or of an arm's, a closure's or a function's body, wherever they are put.
    pub ways: BTreeSet<usize>,
}

/// A call that is yet to be expanded.
struct Pending {
    home: CrateId,
    path: Vec<String>,
    arguments: Vec<Tree>,
    /// Whether it is all of a way.
    is_way: bool,
}

impl Expander<'_> {
    /// Those of one form of a call.
    pub fn survivors(&mut self, call: &Call, arguments: &Text) -> Survivors {
        self.left_of(call.path.clone(), arguments.trees().unwrap_or_default())
    }

    /// Those of a call as it is written, outside any rule.
    pub fn survivors_in(&mut self, call: &syn::Macro) -> Survivors {
        let origin = |token: &TokenTree| Origin::Source(token.span().byte_range().start);
        let arguments = trees(call.tokens.clone(), &origin);
        self.left_of(syntax::segments(&call.path), arguments)
    }

    fn left_of(&mut self, path: Vec<String>, arguments: Vec<Tree>) -> Survivors {
        // For each token, how often it is put anywhere but at the start of a way.
        let mut other_uses = BTreeMap::<usize, isize>::new();
        let mut steps = 0;
        let mut pending = vec![Pending {
            home: CrateId::OWN,
            path,
            arguments,
            is_way: false,
        }];
        while let Some(call) = pending.pop() {
            steps += 1;
            for (form, is_rust) in self.forms(&call, steps < MOST_STEPS) {
                let output = Output::of(&form);
                let mut ways = Vec::from_iter(call.is_way.then_some(&form[..]));
                ways.extend(output.levels.iter().flat_map(|it| ways_in(it)));
                let ways = Vec::from_iter(ways.into_iter().filter(|_| is_rust).map(unwrapped));
                for level in output.levels {
                    for (at, token) in level.iter().enumerate() {
                        // After a rule's dot, `name(..)` is no expression.
                        let is_member = matches!(&level[..at], [.., dot] if dot.text() == "." && !is_given(dot));
                        if let (Origin::Source(byte), false) = (token.origin, is_member) {
                            *other_uses.entry(byte).or_default() += 1;
                        }
                    }
                }
                for byte in ways.iter().filter_map(|it| given_start(it)) {
                    other_uses.entry(byte).and_modify(|uses| *uses -= 1);
                }
                for (name, arguments) in output.calls {
                    let ends_in_call =
                        |way: &&[Tree]| way.last().is_some_and(|it| std::ptr::eq(it, arguments));
                    let (home, path) = path_before(name);
                    pending.push(Pending {
                        home,
                        path,
                        arguments: arguments.inside().to_vec(),
                        is_way: ways.iter().any(ends_in_call),
                    });
                }
            }
        }
        let ways = other_uses.iter().filter(|(_, uses)| **uses == 0);
        Survivors {
            ways: ways.map(|(&byte, _)| byte).collect(),
            kept: other_uses.into_keys().collect(),
        }
    }

    /// What a call may become, and whether that is Rust. A macro that cannot be followed leaves all of its arguments.
    fn forms(&mut self, call: &Pending, may_expand: bool) -> Vec<(Vec<Tree>, bool)> {
        if is_quoting(&call.path) {
            return Vec::new();
        }
        let name = call.path.last().map_or("", String::as_str);
        let takes_rust = name == "paste" || name.starts_with("select");
        let mut forms = Vec::new();
        for meaning in self
            .0
            .meanings(call.home, &call.path)
            .iter()
            .filter(|_| may_expand)
        {
            match meaning {
                Meaning::Rules(rules) => {
                    forms.extend(rules.expand(&call.arguments).map(|it| (it, true)))
                }
                Meaning::Procedural(_) => forms.push((call.arguments.clone(), takes_rust)),
            }
        }
        if forms.is_empty() {
            forms.push((call.arguments.clone(), false));
        }
        forms
    }
}

fn is_braces(token: &Tree) -> bool {
    token.delimiter() == Some(Delimiter::Brace)
        || token.is_fragment() && token.inside().len() == 1 && is_braces(&token.inside()[0])
}

/// The bodies of the arms, closures and functions among these tokens, and the blocks of each `if` and `else`.
fn ways_in(tokens: &[Tree]) -> Vec<&[Tree]> {
    let (mut ways, mut awaits_block) = (Vec::new(), false);
    for (at, token) in tokens.iter().enumerate() {
        let rest = &tokens[at + 1..];
        match token.text() {
            // Under `if false` a macro only checks its argument's type.
            "if" | "else" => awaits_block = rest.first().is_some_and(|it| it.text() != "false"),
            ";" => awaits_block = false,
            "fn" => awaits_block = rest.first().is_some_and(|it| it.delimiter().is_none()),
            "=>" => {
                awaits_block = false;
                ways.extend(body(rest));
            }
            "||" if starts_operand(&tokens[..at]) => ways.extend(body(rest)),
            "|" if starts_operand(&tokens[..at]) => {
                let after_parameters = rest.splitn(2, |it| it.text() == "|").nth(1);
                ways.extend(after_parameters.and_then(body));
            }
            _ if awaits_block && is_braces(token) => {
                awaits_block = false;
                ways.push(&tokens[at..=at]);
            }
            _ => {}
        }
    }
    ways
}

/// The body of an arm or a closure, which these tokens start with.
fn body(tokens: &[Tree]) -> Option<&[Tree]> {
    match tokens {
        [first, ..] if is_braces(first) => Some(&tokens[..1]),
        _ => tokens.split(|it| matches!(it.text(), "," | ";")).next(),
    }
}

/// Whether a bar after these tokens begins a closure, and is no operator.
fn starts_operand(before: &[Tree]) -> bool {
    before
        .last()
        .is_none_or(|it| matches!(it.text(), "," | "=" | ":" | "=>" | "move"))
}

/// Without the braces and the semicolon that rules have put around it.
fn unwrapped(way: &[Tree]) -> &[Tree] {
    match way {
        [only] if only.delimiter() == Some(Delimiter::Brace) && !is_given(only) => {
            unwrapped(only.inside())
        }
        [rest @ .., last] if last.text() == ";" && !is_given(last) => unwrapped(rest),
        _ => way,
    }
}

fn is_given(token: &Tree) -> bool {
    token.is_fragment() || matches!(token.origin, Origin::Source(_))
}

/// The first byte of some tokens, if the call has given all of them.
fn given_start(tokens: &[Tree]) -> Option<usize> {
    let first = tokens.first().filter(|_| tokens.iter().all(is_given))?;
    match first.origin {
        _ if first.is_fragment() => given_start(first.inside()),
        Origin::Source(byte) => Some(byte),
        _ => None,
    }
}
