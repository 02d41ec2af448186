//! Reads guards and effects from text, and tells them from prose.

use super::lex::{self, Token};
use super::{
    Assignment, Domain, Environment, ExprError, Expression, Predicate, Scope, Type, Value, check,
    parse, statement,
};
use crate::brackets::Depth;
use crate::name;

impl Scope<'_> {
    /// Reads a boolean expression.
    pub fn predicate(&self, text: &str) -> Result<Predicate, ExprError> {
        let root =
            check::Checker::new(*self, text).typed(&parse::expression(text)?, &Type::Bool)?;
        Ok(Predicate {
            text: text.into(),
            root,
        })
    }

    /// Reads an expression of the type that is wanted, which may be [`Type::Any`].
    pub fn expression(&self, text: &str, wanted: &Type) -> Result<Expression, ExprError> {
        let (mut checker, syntax) = (check::Checker::new(*self, text), parse::expression(text)?);
        let (root, of) = match wanted {
            Type::Any => checker.operand(&syntax)?,
            _ => (checker.typed(&syntax, wanted)?, wanted.clone()),
        };
        Ok(Expression { root, of })
    }

    /// Reads a guard, or gives `None` if it is prose.
    pub fn guard(&self, text: &str) -> Result<Option<Predicate>, ExprError> {
        self.unless_prose(text, || self.predicate(text))
    }

    /// Reads one statement of an effect.
    pub fn assignment(&self, text: &str) -> Result<Assignment, ExprError> {
        Assignment::read(*self, text)
    }

    /// Reads one statement of an effect, or gives `None` if it is prose. So is a call such as `log(cars)`.
    pub fn action(&self, text: &str) -> Result<Option<Assignment>, ExprError> {
        if statement::is_foreign(*self, text) {
            return Ok(None);
        }
        self.unless_prose(text, || self.assignment(text))
    }

    /// Works out an expression that must give a value of `domain`'s type.
    pub fn value(
        &self,
        text: &str,
        domain: &Domain,
        environment: &Environment<'_>,
    ) -> Result<Value, ExprError> {
        let node = check::Checker::new(*self, text)
            .typed(&parse::expression(text)?, &domain.value_type())?;
        let value = environment.value(&node).map_err(|fault| {
            ExprError::new(
                format!("`{text}` has no value: {fault}"),
                "write a plain value",
            )
        })?;
        Ok(domain.shape(value))
    }

    /// Prose names no variable. A name in other letter case counts only if the whole text then reads.
    fn unless_prose<T>(
        &self,
        text: &str,
        read: impl FnOnce() -> Result<T, ExprError>,
    ) -> Result<Option<T>, ExprError> {
        if self.is_named_in(text, |a, b| a == b) {
            read()
                .map(Some)
                .map_err(|error| error.or_else("; if this is prose, put it in double quotes"))
        } else if self.is_named_in(text, name::same) {
            Ok(read().ok())
        } else {
            Ok(None)
        }
    }

    fn is_named_in(&self, text: &str, same: fn(&str, &str) -> bool) -> bool {
        let tokens: Vec<Token<'_>> = lex::tokens(text).map(|(token, _)| token).collect();
        let declared = |word| {
            self.variables
                .iter()
                .chain(self.parameters)
                .any(|it| same(&it.name, word))
        };
        tokens
            .iter()
            .any(|token| matches!(token, Token::Word(word) if declared(word)))
            || tokens.windows(3).any(|call| match call {
                [
                    Token::Word(parse::INTERRUPTED | "in_state" | "oclInState" | "oclIsInState"),
                    Token::Sign("("),
                    Token::Word(state) | Token::Quoted(state),
                ] => !self.model.find(state).is_empty(),
                _ => false,
            })
    }
}

/// The statements of an effect, which `;` or `,` separates.
pub fn statements(text: &str) -> Vec<&str> {
    let mut depth = Depth::default();
    let mut start = 0;
    let mut pieces = Vec::new();
    let mut ends_operand = false;
    let mut previous_end = 0;
    for (token, span) in lex::tokens(text) {
        // A line break separates too, unless the statement plainly goes on.
        let is_new_line = text[previous_end..span.start].contains('\n');
        let starts_operand = matches!(token, Token::Word(word) if !parse::is_joining_word(word));
        let is_outermost = match token {
            Token::Sign(sign) => sign.chars().all(|c| depth.is_outermost(c)),
            _ => depth.is_outermost(' '),
        };
        if is_outermost && matches!(token, Token::Sign(";" | ",")) {
            pieces.push(&text[start..span.start]);
            start = span.end;
        } else if is_outermost && is_new_line && ends_operand && starts_operand {
            pieces.push(&text[start..span.start]);
            start = span.start;
        }
        ends_operand = match token {
            Token::Sign(sign) => matches!(sign, ")" | "]" | "}" | "++" | "--"),
            Token::Word(word) => word == "endif" || !parse::is_joining_word(word),
            _ => true,
        };
        previous_end = span.end;
    }
    pieces.push(&text[start..]);
    pieces
        .into_iter()
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .collect()
}

/// Whether the text needs parentheses to stand next to `&&`.
pub(crate) fn binds_loosely(text: &str) -> bool {
    lex::tokens(text).any(|(token, _)| parse::is_looser_than_and(token))
}
