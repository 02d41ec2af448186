//! The probes of a comparison. The operator itself stays as written: only its operands are tapped.

use quote::ToTokens;
use syn::visit::Visit;
use syn::{BinOp, Expr, ExprBinary};

use super::logic::negated;
use super::walker::{Walker, ends};
use crate::edit::{GroupId, Layer, Purpose};
use crate::map::{Comparison, DecisionId, Operator, Outcomes, Side, Slot};
use crate::names::OPERAND_LABEL;
use statecov_analysis::operands::{is_no_number, literal};
use statecov_analysis::syntax::{self, without_parentheses};

/// Tells the runtime that the tapped operand is the right one.
const FLIPPED: u64 = 1 << 63;

fn operator(binary: &ExprBinary) -> Option<Operator> {
    Some(match binary.op {
        BinOp::Lt(_) => Operator::Less,
        BinOp::Le(_) => Operator::LessOrEqual,
        BinOp::Gt(_) => Operator::Greater,
        BinOp::Ge(_) => Operator::GreaterOrEqual,
        BinOp::Eq(_) => Operator::Equal,
        BinOp::Ne(_) => Operator::NotEqual,
        _ => return None,
    })
}

/// The name, if an operand is a local or a constant, which can be read twice.
fn plain_name(operand: &Expr) -> Option<&syn::Path> {
    let Expr::Path(it) = without_parentheses(operand) else {
        return None;
    };
    let segments = &it.path.segments;
    // A macro's variable may be any expression.
    (syntax::variable_name(without_parentheses(operand)).is_none()
        && it.qself.is_none()
        && (segments.len() == 1 || segments[0].ident == "Self"))
        .then_some(&it.path)
}

/// A statement whose unused result makes rustc name an operand's type, once it has inferred all types.
///
/// The label is the number of the comparison's first boundary probe, plus one for a second operand.
fn type_report(runtime: &str, label: u64, reference: &str) -> String {
    format!("({runtime}::{OPERAND_LABEL}::<{label:#x}>, {reference});")
}

impl Walker<'_> {
    /// The operator, unless this is no comparison or the compiler knows its result.
    pub(super) fn operator(&self, binary: &ExprBinary) -> Option<Operator> {
        operator(binary)
            .filter(|_| self.types.varies(&binary.left) || self.types.varies(&binary.right))
    }

    /// Walks a condition, whose decision counts the outcomes of a comparison that it may be.
    pub(super) fn leaf(&mut self, leaf: &Expr, decision: DecisionId, index: u8) {
        let (mut inner, mut is_negated) = (leaf, false);
        while let Some(operand) = negated(inner) {
            (inner, is_negated) = (without_parentheses(operand), !is_negated);
        }
        match inner {
            Expr::Binary(it) => self.comparison(
                it,
                inner,
                Outcomes::Condition {
                    decision,
                    index,
                    negated: is_negated,
                },
            ),
            _ => self.visit_expr(leaf),
        }
    }

    pub(super) fn value_comparison(&mut self, binary: &ExprBinary, whole: &Expr) {
        let group = self.group(Purpose::Expression("a comparison"), syntax::first(whole));
        let slot = self.slots(group, 2);
        let (before, after) = self.either_around(&self.moment(whole), slot);
        self.plan.wrap(
            group,
            Layer::Expression,
            syntax::range(whole),
            before,
            after,
        );
        self.comparison(binary, whole, Outcomes::Slots(slot));
    }

    fn comparison(&mut self, binary: &ExprBinary, whole: &Expr, outcomes: Outcomes) {
        let (left, right) = (&*binary.left, &*binary.right);
        let depth = self.cells.operands.now;
        if let Some(operator) = self.operator(binary) {
            let literal = literal(right)
                .map(|value| (Side::Right, value))
                .or(literal(left).map(|value| (Side::Left, value)));
            // A raw pointer that was borrowed would count as held across an `.await`.
            let is_pointer = |side| self.cells.is_async && self.types.may_be_pointer(side);
            // Another crate may give an exported macro an operand that needs its expected type, such as `None`.
            let is_exported = self.definition.as_ref().is_some_and(|it| it.is_exported);
            let is_risky = |side| {
                is_exported
                    && literal.is_none()
                    && self.template().is_some_and(|it| it.is_any_expression(side))
            };
            let tapped = ![left, right]
                .into_iter()
                .any(|side| is_no_number(side) || is_pointer(side) || is_risky(side));
            let boundary = tapped.then(|| self.tap(binary, whole, literal));
            let text = self.text(whole);
            self.map.comparisons.push(Comparison {
                site: self.site(ends(whole)),
                text,
                operator,
                outcomes,
                boundary,
                literal,
                ruled_out: self.masks.ruled_out(binary),
                guess: None,
            });
        }
        self.visit_expr(left);
        self.visit_expr(right);
        self.cells.operands.now = depth;
    }

    fn tap(&mut self, binary: &ExprBinary, whole: &Expr, literal: Option<(Side, i128)>) -> Slot {
        let (left, right) = (&*binary.left, &*binary.right);
        let group = self.group(
            Purpose::Expression("a comparison's boundary"),
            syntax::first(whole),
        );
        let slot = self.slots(group, 3);
        let moment = self.moment(whole);
        let (straight, flipped) = (
            (left, self.number_of(slot)),
            (right, self.number_of(slot) | FLIPPED),
        );
        let literal = literal.and_then(|(side, value)| Some((side, i64::try_from(value).ok()?)));
        // A name on the left is read before the right operand runs, so that must not be able to change it.
        let unchanged = |name: &&syn::Path| {
            let is_local = name
                .get_ident()
                .is_some_and(|ident| ident.to_string().contains(char::is_lowercase));
            let may_change = |word: &syn::Ident| {
                name.is_ident(word) || word.to_string().starts_with(syntax::VARIABLE_PREFIX)
            };
            is_local && !syntax::mentions(&right.to_token_stream(), &may_change)
        };
        let (probe, (operand, number), other) = match (literal, plain_name(right), plain_name(left))
        {
            (Some((side, value)), ..) => (
                "against",
                if side == Side::Right {
                    straight
                } else {
                    flipped
                },
                value.to_string(),
            ),
            (_, Some(name), _) => ("pair", straight, format!("&{}", syntax::text(name))),
            (_, _, Some(name)) if unchanged(&name) => {
                ("pair", flipped, format!("&{}", syntax::text(name)))
            }
            _ => {
                let cell = format!("__statecov_o{}", self.cells.operands.take());
                self.wrap_operand(
                    group,
                    "right",
                    None,
                    (right, straight.1),
                    &format!("&{cell}"),
                );
                ("left", straight, format!("&mut {cell}"))
            }
        };
        self.wrap_operand(group, probe, Some(&moment), (operand, number), &other);
        slot
    }

    fn wrap_operand(
        &mut self,
        group: GroupId,
        probe: &str,
        moment: Option<&str>,
        (operand, number): (&Expr, u64),
        other: &str,
    ) {
        let tap = number & !FLIPPED;
        let report = |label, reference| type_report(self.runtime(), label, reference);
        let reports = match probe {
            "pair" => report(tap, "__statecov_t") + &report(tap + 1, other),
            "right" => report(tap + 1, "__statecov_t"),
            _ => report(tap, "__statecov_t"),
        };
        let rest = format!("{other}, {}", self.argument(number));
        let (before, after) = self.call_around(probe, moment, &rest);
        // Unlike a `let`, a `match` keeps the operand's temporaries as long as they lived before.
        let (before, after) = (
            format!("*match {before}&"),
            format!("{after} {{ __statecov_t => {{ if false {{ {reports} }} __statecov_t }} }}"),
        );
        // A field of a packed struct can be copied, but not borrowed.
        let copied = matches!(
            without_parentheses(operand),
            Expr::Field(_) | Expr::Index(_)
        )
        .then(|| (format!("{before}{{("), format!(")}}{after}")));
        self.plan
            .wrap(
                group,
                Layer::Expression,
                syntax::range(operand),
                before + "(",
                format!("){after}"),
            )
            .second_try = copied;
    }
}
