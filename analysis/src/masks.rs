//! The values that an operand such as `flags & FIN` or `n % 2` can never have.

use std::collections::HashMap;

use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprBinary, Ident, Type};

use crate::constants::{DEEPEST_CONSTANT, evaluate};
use crate::syntax::{self, without_parentheses};
use crate::types::{is_integer, type_name};

/// The integer constants of one file, by name. Those of other files could differ for each crate that has this one.
#[derive(Default)]
pub struct Masks(HashMap<String, Vec<Expr>>);

impl Visit<'_> for Masks {
    fn visit_item_const(&mut self, it: &syn::ItemConst) {
        self.add(&it.ident, &it.ty, &it.expr);
        visit::visit_item_const(self, it);
    }

    fn visit_impl_item_const(&mut self, it: &syn::ImplItemConst) {
        self.add(&it.ident, &it.ty, &it.expr);
    }
}

impl Masks {
    pub fn of(file: &syn::File) -> Self {
        let mut masks = Self::default();
        masks.visit_file(file);
        masks
    }

    fn add(&mut self, name: &Ident, of: &Type, value: &Expr) {
        if type_name(of).is_some_and(|it| is_integer(&it)) {
            let values = self.0.entry(syntax::plain(name)).or_default();
            values.push(value.clone());
        }
    }

    /// The value of a constant expression, if all the constants that its names may mean agree.
    fn value(&self, expr: &Expr, depth: u8) -> Option<i128> {
        evaluate(expr, &|path| {
            let named = self.0.get(&syntax::last_name(path));
            let named = named.filter(|_| depth < DEEPEST_CONSTANT)?;
            let mut values = named.iter().map(|it| self.value(it, depth + 1));
            let first = values.next()??;
            values.all(|it| it == Some(first)).then_some(first)
        })
    }

    fn can_be(&self, operand: &Expr, value: i128) -> bool {
        let Expr::Binary(it) = without_parentheses(operand) else {
            return true;
        };
        let (left, right) = (self.value(&it.left, 0), self.value(&it.right, 0));
        match (&it.op, left, right) {
            (BinOp::BitAnd(_), Some(mask @ 0..), _) | (BinOp::BitAnd(_), _, Some(mask @ 0..)) => {
                value & !mask == 0
            }
            (BinOp::Rem(_), _, Some(divisor)) => value.unsigned_abs() < divisor.unsigned_abs(),
            _ => true,
        }
    }

    /// Those of -1, 0 and +1 that left minus right can never be.
    pub fn ruled_out(&self, comparison: &ExprBinary) -> Vec<i8> {
        let (left, right) = (&*comparison.left, &*comparison.right);
        let (operand, constant, sign) = match (self.value(left, 0), self.value(right, 0)) {
            (None, Some(constant)) => (left, constant, 1),
            (Some(constant), None) => (right, constant, -1),
            _ => return Vec::new(),
        };
        let is_ruled_out = |&difference: &i8| {
            let value = constant.checked_add((sign * difference).into());
            value.is_some_and(|it| !self.can_be(operand, it))
        };
        [-1, 0, 1].into_iter().filter(is_ruled_out).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_or_a_remainder_rules_out_what_it_cannot_give() {
        let source = "const FIN: u8 = 1; impl F { const ACK: u8 = FIN << 4; }
            mod a { const TWIN: u8 = 2; } mod b { const TWIN: u8 = 1; } const LOOP: u8 = LOOP;";
        let masks = Masks::of(&syn::parse_file(source).unwrap());
        for (comparison, expected) in [
            ("b & 0x80 != 0", &[-1, 1][..]),
            ("b & FIN != 0", &[-1]),
            ("(F::ACK & b) == F::ACK", &[-1, 1]),
            ("3 > b & 3", &[-1]),
            ("b & 6 == 1", &[0]),
            ("b % 2 == 1", &[1]),
            ("b % 2 == 0", &[]),
            ("b & TWIN != 0", &[]),
            ("b & LOOP != 0", &[]),
            ("b & !1 != 0", &[]),
            ("b & 2 == other", &[]),
        ] {
            let parsed = syn::parse_str(comparison).unwrap();
            assert_eq!(masks.ruled_out(&parsed), expected, "{comparison}");
        }
    }
}
