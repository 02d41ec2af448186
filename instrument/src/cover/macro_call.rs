//! The code that macros are given.

use std::collections::BTreeMap;
use std::ops::Range;

use quote::ToTokens;
use statecov_analysis::expansion::Survivors;
use statecov_analysis::macro_call::{self, Matches};
use statecov_analysis::macros::{Code, arm_lists, is_block_like};
use statecov_analysis::{lex, syntax};
use syn::visit::Visit;
use syn::{Expr, Macro};

use super::walker::{Time, Walker};
use crate::edit::{Layer, Plan, Purpose};
use crate::map::{Branch, BranchKind, GapKind};

fn ends(call: &Macro) -> (proc_macro2::Span, proc_macro2::Span) {
    (syntax::ends_of(&call.path).0, call.delimiter.span().close())
}

fn is_listed(arms: &[Vec<usize>], start: usize) -> bool {
    arms.iter().any(|list| list.binary_search(&start).is_ok())
}

impl Walker<'_> {
    /// Walks a call that stands where items do.
    pub(super) fn items_call(&mut self, call: &Macro) {
        match self.macros.items_in(call) {
            Some(items) => {
                for item in &items {
                    self.in_branch(call, syntax::ends_of(item).0, |walker| walker.item(item));
                }
            }
            None => self.in_block(syntax::between(ends(call)), |walker| {
                walker.arguments(call, Time::Both)
            }),
        }
    }

    /// Walks code that a call is given. A rule's markers stand beside it, out of the reach of a `cfg_if!` in it.
    fn in_branch(&mut self, call: &Macro, at: proc_macro2::Span, walk: impl FnOnce(&mut Self)) {
        if self.definition.is_none() {
            return walk(self);
        }
        let mut branches = macro_call::cfg_branches(call).into_iter();
        match branches.find(|(bytes, _)| bytes.contains(&at.byte_range().start)) {
            Some((_, conditions)) => self.in_region(&conditions, walk),
            None => walk(self),
        }
    }

    /// Walks the arguments of a macro that is not one of std's.
    fn arguments(&mut self, call: &Macro, time: Time) {
        let name = syntax::last_name(&call.path);
        let is_assertion = macro_call::is_assertion(&name) && !self.options.include_assertions;
        // An `ensure!` returns an error, and a test may well make it do so.
        let has_error = name == "ensure";
        if is_assertion && !has_error && !self.macros.defines(call) {
            return;
        }
        // Whether an exported macro quotes a probe would show only in the crates that use it.
        let is_exported = self.definition.as_ref().is_some_and(|it| it.is_exported);
        let may_be_quoted = is_exported && !self.macros.never_quotes(call);
        let lists = arm_lists(call.tokens.clone());
        let (pieces, survivors) = self.code_in(call, &lists);
        let is_select = matches!(&*name, "select" | "select_biased") && !self.macros.defines(call);
        // Without an expansion to tell, only a `select!` is known to choose among its arms.
        let is_chosen = |start: &usize| match &survivors {
            Some(left) => left.ways.contains(start),
            None => is_select,
        };
        let mut arms = BTreeMap::new();
        for (at, code) in pieces.into_iter().enumerate() {
            let is_asserted = is_assertion && (!has_error || at == 0);
            if is_asserted && !self.macros.defines(call) {
                continue;
            }
            let (first_group, range) = (self.plan.groups.len(), syntax::between(code.ends()));
            let is_any_syntax = !matches!(code, Code::Item(_))
                && self.template().is_some_and(|it| it.has_any_tokens(&range));
            let kept_tokens = self.tokens_to_keep(call, &code);
            let first_wrap = self.plan.wraps.len();
            let is_doubtful = may_be_quoted || is_any_syntax || kept_tokens.is_some();
            let is_arm = is_listed(&lists, range.start) && is_chosen(&range.start);
            let is_plain = code.is_plain();
            let code = match code {
                Code::Value(value) | Code::Way(value) | Code::Guard(value) | Code::Head(value)
                    if time == Time::Never =>
                {
                    Code::Constant(value)
                }
                Code::Statement(_) | Code::Statements(_) if time == Time::Never => continue,
                Code::Value(value) if is_arm && is_plain && !is_doubtful => Code::Way(value),
                // A block is counted from within.
                Code::Value(Expr::Block(_))
                | Code::Statement(syn::Stmt::Expr(Expr::Block(_), _)) => code,
                // The call's own counter stands for these.
                Code::Value(value)
                | Code::Guard(value)
                | Code::Statement(syn::Stmt::Expr(value, _))
                    if is_doubtful || name == "dbg" =>
                {
                    Code::Head(value)
                }
                Code::Value(_) | Code::Way(_) if is_asserted => continue,
                Code::Guard(value) if is_asserted => Code::Head(value),
                other => other,
            };
            let outer = std::mem::replace(&mut self.rewrites_tries, name == "try_stream");
            self.in_branch(call, code.ends().0, |walker| match &code {
                Code::Value(body) | Code::Way(body) if is_arm => {
                    arms.extend(walker.arm_piece(&code, body).map(|it| (range.start, it)));
                }
                _ => walker.piece(&code, GapKind::MacroArguments(name.clone())),
            });
            self.rewrites_tries = outer;
            if may_be_quoted {
                self.give_up(
                    first_group,
                    "an exported macro passes it to one that may quote it",
                );
            } else if kept_tokens.is_some_and(|tokens| self.wraps_outside(&tokens, first_wrap)) {
                self.give_up(first_group, "a macro takes it apart");
            }
        }
        for list in lists {
            let ways = Vec::from_iter(list.iter().filter_map(|it| arms.remove(it)));
            if ways.len() > 1 {
                self.map.branches.push(Branch {
                    site: self.site((ends(call).0, call.bang_token.span)),
                    kind: BranchKind::MacroArms,
                    ways,
                });
            }
        }
    }

    /// The code that a call is given, without what only reads as code, and what the macro leaves of it if that matters.
    fn code_in(&mut self, call: &Macro, arms: &[Vec<usize>]) -> (Vec<Code>, Option<Survivors>) {
        let code = self.macros.code_in(call);
        let is_arm = |it: &Code| is_listed(arms, it.ends().0.byte_range().start);
        let is_settled = |it: &Code| it.breakable().is_none() && !it.is_plain() && !is_arm(it);
        // What a call in a rule keeps may depend on the rule's variables.
        if self.definition.is_some() || code.iter().all(is_settled) {
            return (code, None);
        }
        let Some(left) = (self.survivors)(call) else {
            return (code, None);
        };
        let code = code.into_iter().flat_map(|it| it.as_left(&left)).collect();
        (code, Some(left))
    }

    /// The bytes of each token of an expression, if the macro could tell them from the same in parentheses.
    fn tokens_to_keep(&self, call: &Macro, code: &Code) -> Option<Vec<Range<usize>>> {
        let (Code::Value(value)
        | Code::Guard(value)
        | Code::Head(value)
        | Code::Statement(syn::Stmt::Expr(value, _))) = code
        else {
            return None;
        };
        if !self.macros.defines(call) || is_block_like(value) {
            return None;
        }
        let tokens = value.to_token_stream().into_iter();
        let tokens: Vec<_> = tokens.map(|it| it.span().byte_range()).collect();
        let is_minded =
            tokens.len() > 1 && self.macros.minds_parentheses(call, &syntax::range(value));
        is_minded.then_some(tokens)
    }

    /// Whether a wrap from this one on puts text between the tokens, and not inside one of their brackets.
    fn wraps_outside(&self, tokens: &[Range<usize>], first: usize) -> bool {
        self.plan.wraps[first..].iter().any(|wrap| {
            let is_around =
                |it: &Range<usize>| it.start < wrap.range.start && wrap.range.end < it.end;
            let has_text = !wrap.before.is_empty() || !wrap.after.is_empty();
            has_text && !tokens.iter().any(is_around)
        })
    }

    pub(super) fn macro_call(&mut self, call: &Macro) {
        let name = syntax::last_name(&call.path);
        if !macro_call::is_standard(call) || self.macros.defines(call) {
            return self.arguments(call, self.time);
        }
        if self.time == Time::Never {
            return;
        }
        let is_assertion = macro_call::is_assertion(&name);
        if name == "unreachable" || (is_assertion && !self.options.include_assertions) {
            return;
        }
        if name == "matches" {
            let Some(Matches { value, guard, .. }) = Matches::of(call) else {
                return self.arguments(call, self.time);
            };
            self.visit_expr(&value);
            if let Some((_, guard)) = guard {
                self.guard(&guard, None);
            }
            return;
        }
        let Some(arguments) = macro_call::expressions(call) else {
            return self.arguments(call, self.time);
        };
        match arguments.as_slice() {
            [value] if name == "try" => self.try_expression(value, call.bang_token.span),
            [condition, message @ ..] if name.ends_with("assert") => {
                self.assertion(condition, message.is_empty())
            }
            // The message of an assertion is worked out only when it fails.
            _ => arguments
                .iter()
                .take(if is_assertion { 2 } else { usize::MAX })
                .for_each(|argument| self.visit_expr(argument)),
        }
    }

    /// Probes an assertion's condition. Its failure must still quote the condition as it was.
    fn assertion(&mut self, condition: &Expr, quotes: bool) {
        if quotes && self.definition.is_some() {
            // The text that it quotes is known only once the rule is expanded.
            return;
        }
        let wraps = self.plan.wraps.len();
        self.guard(condition, None);
        if quotes && self.plan.wraps.len() > wraps {
            keep_assertion_message(condition, self.source, self.edition, self.plan);
        }
    }
}

/// Gives an assertion the message that it would have without the probes in its condition, unless it has that by now.
pub(crate) fn keep_assertion_message(
    condition: &Expr,
    source: &str,
    edition: u16,
    plan: &mut Plan,
) {
    let range = syntax::range(condition);
    let mut message = format!(
        "assertion failed: {}",
        lex::one_line(&source[range.clone()])
    );
    if edition >= 2021 {
        message = message.replace('{', "{{").replace('}', "}}");
    }
    if !plan
        .wraps
        .iter()
        .any(|it| it.layer == Layer::Body && it.range == range)
    {
        let group = plan.group(Purpose::Foundation, syntax::first(condition).start().line);
        plan.wrap(group, Layer::Body, range, "", format!(", {message:?}"));
    }
}
