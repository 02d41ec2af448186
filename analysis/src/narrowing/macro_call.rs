//! One call of a macro, read once for all walks.

use std::collections::BTreeSet;

use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, PatIdent, Stmt};

use crate::macro_call::{self, Matches, SelectArm};
use crate::{expansion, syntax};

/// What a call of a macro was found to be.
pub(super) struct MacroCall {
    pub name: String,
    pub arguments: Arguments,
    /// The code that it stands for, by each of the workspace's macros with its name. Empty if that is not known.
    pub expansions: Vec<Block>,
    /// The words of the rules that it expands to, and of arguments that cannot be read.
    pub words: BTreeSet<String>,
    /// Whether those hold a write of the state.
    pub writes: bool,
    /// Whether it may leave its function or its loop.
    pub jumps: bool,
}

pub(super) enum Arguments {
    Matches(Box<Matches>),
    Expressions(Vec<Expr>),
    Select(Vec<SelectArm>),
    Stream(syn::ExprAsync),
    Unread,
}

impl Arguments {
    pub fn of(call: &Macro, name: &str) -> Self {
        if let Some(matches) = Matches::of(call) {
            return Self::Matches(Box::new(matches));
        }
        if macro_call::is_no_code(name) {
            return Self::Expressions(Vec::new());
        }
        if let Some(block) = macro_call::stream_block(call) {
            return Self::Stream(block);
        }
        let arms = macro_call::select_arms(call);
        match macro_call::expressions(call) {
            _ if !arms.is_empty() => Self::Select(arms),
            Some(expressions) => Self::Expressions(expressions),
            None => Self::Unread,
        }
    }
}

/// The code that a definition makes of a call. None if a variable's name could mean something else there than it
/// does to the compiler, which keeps those of a rule apart from those of the call.
pub(super) fn expansion(definition: &Macro, call: &Macro) -> Option<Block> {
    let tokens = expansion::expanded(definition.tokens.clone(), call)?;
    let block = Block {
        brace_token: syn::token::Brace(call.bang_token.span),
        stmts: Block::parse_within.parse2(tokens).ok()?,
    };
    let mut variables = RuleVariables {
        call,
        names: BTreeSet::new(),
    };
    variables.visit_block(&block);
    let mut clashes = false;
    syntax::each_word(call.tokens.clone(), &mut |word| {
        clashes |= variables.names.contains(&syntax::plain(word));
    });
    let outlives_it = |statement: &Stmt| match statement {
        Stmt::Local(local) => syntax::bound_names(&local.pat)
            .iter()
            .any(|it| !variables.names.contains(it)),
        _ => false,
    };
    (!clashes && !block.stmts.iter().any(outlives_it)).then_some(block)
}

/// The variables that a rule itself declares.
struct RuleVariables<'a> {
    call: &'a Macro,
    names: BTreeSet<String>,
}

impl Visit<'_> for RuleVariables<'_> {
    fn visit_pat_ident(&mut self, it: &PatIdent) {
        let name = syntax::plain(&it.ident);
        if it.ident.span().start() == self.call.bang_token.span.start()
            && !name.starts_with(char::is_uppercase)
        {
            self.names.insert(name);
        }
        visit::visit_pat_ident(self, it);
    }
}
