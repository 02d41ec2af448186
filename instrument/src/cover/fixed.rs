//! The value of a condition that no test can change.

use statecov_analysis::lex;
use statecov_analysis::syntax::{self, without_parentheses};
use syn::{Expr, Lit};

use super::logic::negated;
use super::walker::{Walker, marker};
use crate::edit::{GroupId, Layer};
use crate::map::FixedValue;

impl Walker<'_> {
    /// The value of a literal, or the markers by which each build tells that of a `cfg!`.
    pub(super) fn fixed_value(&mut self, group: GroupId, leaf: &Expr) -> Option<FixedValue> {
        let (mut inner, mut is_negated) = (leaf, false);
        while let Some(operand) = negated(inner) {
            (inner, is_negated) = (without_parentheses(operand), !is_negated);
        }
        match inner {
            _ if self.only_binds(inner) => Some(FixedValue::Literal(true)),
            Expr::Lit(syn::ExprLit {
                lit: Lit::Bool(it), ..
            }) => Some(FixedValue::Literal(it.value != is_negated)),
            Expr::Macro(it) if syntax::last_name(&it.mac.path) == "cfg" => {
                let brackets = it.mac.delimiter.span();
                let inside = brackets.open().byte_range().end..brackets.close().byte_range().start;
                let predicate = lex::one_line(&self.source[inside]);
                // A macro's variable gives each expansion a predicate of its own.
                if predicate.contains('$') {
                    return None;
                }
                let mut regions = [self.new_region(), self.new_region()];
                let conditions = ["not", "all"].map(|it| format!("#[cfg({it}({predicate}))]"));
                if let Some(definition) = &mut self.definition {
                    let conditions = conditions.map(|it| definition.conditions.clone() + &it);
                    definition
                        .regions
                        .extend(regions.into_iter().zip(conditions));
                } else {
                    let ([fails, holds], [unless, only_if]) = (regions.map(marker), conditions);
                    let before = format!("({{ {unless} {fails} {only_if} {holds} ");
                    self.plan
                        .wrap(group, Layer::Expression, syntax::range(inner), before, "})");
                }
                if is_negated {
                    regions.reverse();
                }
                Some(FixedValue::Configured(regions))
            }
            _ => None,
        }
    }
}
