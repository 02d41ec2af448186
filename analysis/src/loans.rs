//! Where does a loan end, and where is its lender used again?

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use crate::syntax::{self, is_punct};
use crate::variables::mentions;

/// The position of the last of these statements that uses a variable which the first one declares.
pub fn last_use(statements: &[Stmt]) -> usize {
    let Some(Stmt::Local(first)) = statements.first() else {
        return 0;
    };
    let names = syntax::bound_names(&first.pat);
    let uses = |it: &Stmt| !mentions(it.to_token_stream(), &names).is_empty();
    statements.iter().rposition(uses).unwrap_or(0)
}

/// What a loan borrows from: a variable, or one of its fields.
pub struct Lender {
    variable: String,
    field: Option<String>,
    /// The byte after which the loan is made.
    since: usize,
}

/// The field that these tokens, which follow a variable, start with.
fn field_in(tokens: &[TokenTree]) -> Option<String> {
    let is_call = matches!(tokens.get(2), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
    let is_field = is_punct(tokens.first(), ".") && !is_call && !is_punct(tokens.get(2), ":");
    tokens.get(1).filter(|_| is_field).map(ToString::to_string)
}

impl Lender {
    pub fn of(instance: &Expr) -> Self {
        let mut start = instance;
        while let Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) = start
        {
            start = expr;
        }
        let tokens = Vec::from_iter(start.to_token_stream());
        Self {
            variable: tokens.first().map(ToString::to_string).unwrap_or_default(),
            field: tokens.get(1..).and_then(field_in),
            since: syntax::range(instance).end,
        }
    }

    /// Whether some code may use it after the loan is made.
    pub fn is_used_in(&self, code: impl ToTokens) -> bool {
        let mut apart = Vec::new();
        self.find_other_fields(code.to_token_stream(), &mut apart);
        let all = mentions(code.to_token_stream(), std::slice::from_ref(&self.variable));
        all.iter()
            .any(|at| *at >= self.since && !apart.contains(at))
    }

    /// Notes where the variable only leads to another field.
    fn find_other_fields(&self, tokens: TokenStream, found: &mut Vec<usize>) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            match (token, &self.field, field_in(&tokens[at + 1..])) {
                (TokenTree::Group(group), ..) => self.find_other_fields(group.stream(), found),
                (_, Some(own), Some(other)) if *own != other => {
                    found.push(token.span().byte_range().start)
                }
                _ => {}
            }
        }
    }

    /// The innermost statements that use it again. The loan is over before each of them.
    pub fn interruptions<'s>(&self, statements: &'s [Stmt]) -> Vec<&'s Stmt> {
        struct Search<'l, 's>(&'l Lender, Vec<&'s Stmt>);
        impl<'s> Visit<'s> for Search<'_, 's> {
            fn visit_stmt(&mut self, statement: &'s Stmt) {
                let count = self.1.len();
                visit::visit_stmt(self, statement);
                let is_later =
                    syntax::statement(statement).is_some_and(|it| it.range.start > self.0.since);
                if self.1.len() == count && is_later && self.0.is_used_in(statement) {
                    self.1.push(statement);
                }
            }

            fn visit_expr(&mut self, expr: &'s Expr) {
                if !matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
                    visit::visit_expr(self, expr);
                }
            }

            fn visit_item(&mut self, _: &syn::Item) {}
        }
        let mut search = Search(self, Vec::new());
        statements.iter().for_each(|it| search.visit_stmt(it));
        search.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lender_is_used_again_by_itself_or_its_whole() {
        for (later, expected) in [
            ("self.queue.len()", true),
            ("self.flush()", true),
            ("log(\"{self:?}\")", true),
            ("self.sent.push(1)", false),
            ("other.queue.len()", false),
        ] {
            let text = format!("{{ self.queue; if more {{ {later}; }} }}");
            let body: syn::Block = syn::parse_str(&text).unwrap();
            let Stmt::Expr(instance, _) = &body.stmts[0] else {
                unreachable!()
            };
            let found = Lender::of(instance).interruptions(&body.stmts);
            let starts = Vec::from_iter(
                found
                    .iter()
                    .map(|it| syntax::statement(it).unwrap().range.start),
            );
            assert_eq!(
                starts,
                Vec::from_iter(text.find(later).filter(|_| expected)),
                "{later}"
            );
        }
    }
}
