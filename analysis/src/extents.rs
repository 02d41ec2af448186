//! The lines that each statement, arm and signature of a file stands on.

use std::ops::RangeInclusive;

use quote::ToTokens;
use syn::visit::{self, Visit};

use crate::{parse, syntax};

/// Empty if the text is no list of items. What stands in macros is not among them.
pub fn of_file(text: &str) -> Vec<RangeInclusive<u32>> {
    let mut extents = Extents::default();
    if let Ok(file) = &parse::file(text, parse::ANY_EDITION).file {
        extents.visit_file(file);
    }
    extents.0
}

#[derive(Default)]
struct Extents(Vec<RangeInclusive<u32>>);

impl Extents {
    fn add(&mut self, node: &impl ToTokens) {
        let (first, last) = syntax::ends_of(node);
        self.0
            .push(first.start().line as u32..=last.end().line as u32);
    }
}

impl Visit<'_> for Extents {
    fn visit_stmt(&mut self, it: &syn::Stmt) {
        self.add(it);
        visit::visit_stmt(self, it);
    }

    fn visit_arm(&mut self, it: &syn::Arm) {
        self.add(it);
        visit::visit_arm(self, it);
    }

    fn visit_signature(&mut self, it: &syn::Signature) {
        self.add(it);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn statements_arms_and_signatures_have_extents() {
        let source = "fn f(\na: u8,\n) {\n#[cfg(x)]\ng(\n);\nmatch a {\n1\n| 2 => {}\n} }";
        assert_eq!(super::of_file(source), [1..=3, 5..=6, 7..=10, 8..=9]);
    }
}
