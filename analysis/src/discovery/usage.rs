//! How some functions use one place.

use std::collections::BTreeSet;

use syn::Expr;
use syn::parse::ParseStream;
use syn::visit::{self, Visit};

use crate::function::Function;
use crate::place::Place;
use crate::syntax;
use crate::write::{Kind, Write};

/// How a placeholder's name tends to begin.
const PLACEHOLDERS: [&str; 9] = [
    "Poison",
    "Placeholder",
    "Temp",
    "Transition",
    "Invalid",
    "Taken",
    "Dummy",
    "Swap",
    "Moved",
];

#[derive(Default)]
pub(super) struct Usage {
    /// The variable and its fields.
    names: Vec<String>,
    /// Whether a variable may hold a guard of a lock on the way, so that only the last names tell.
    is_behind_guard: bool,
    /// The methods of the struct that has the field, which write it for their caller.
    setters: Vec<String>,
    pub writes: usize,
    /// Whether a `match`, an `if let` or a comparison looks at it.
    pub is_tested: bool,
    /// The variants that stand in it only while its value is out.
    pub placeholders: BTreeSet<String>,
}

impl Usage {
    pub fn of(names: &[&str], functions: &[Function]) -> Self {
        let names = names.iter().map(|&name| name.to_owned()).collect();
        Self::of_inner(names, false, Vec::new(), functions)
    }

    /// The same for a field of an inner struct.
    pub fn of_inner(
        names: Vec<String>,
        is_behind_guard: bool,
        setters: Vec<String>,
        functions: &[Function],
    ) -> Self {
        let mut usage = Self {
            names,
            is_behind_guard,
            setters,
            ..Self::default()
        };
        functions
            .iter()
            .for_each(|function| usage.visit_block(function.body));
        usage
    }

    /// Whether an expression is the place, or what lies so many fields before it.
    fn leads_to_place(&self, expr: &Expr, fields: usize) -> bool {
        let (before, _) = self.names.split_at(self.names.len() - fields);
        Place::of(expr).is_some_and(|place| {
            let own = place.names();
            let is_through_guard = self.is_behind_guard && own[0] != "self";
            place.is_lent()
                && (own == before
                    || (is_through_guard && before.ends_with(&own[1..]) && own.len() + fields > 1))
        })
    }

    fn is_place(&self, expr: &Expr) -> bool {
        self.leads_to_place(expr, 0)
    }

    fn test(&mut self, value: &Expr) {
        match value {
            Expr::Tuple(it) => it.elems.iter().for_each(|part| self.test(part)),
            Expr::MethodCall(it) if it.args.is_empty() => self.test(&it.receiver),
            Expr::Call(it) => it.args.iter().take(1).for_each(|place| self.test(place)),
            _ => self.is_tested |= self.is_place(value),
        }
    }

    fn write(&mut self, write: &Write) {
        // `take` only makes room for the write that follows it.
        if write.kind == Kind::Take {
            self.placeholders.insert("None".to_owned());
            return;
        }
        self.writes += 1;
        if let (Kind::Replace, Some(Expr::Path(it))) = (write.kind, write.value) {
            let name = syntax::last_name(&it.path);
            if PLACEHOLDERS.iter().any(|start| name.starts_with(start)) {
                self.placeholders.insert(name);
            }
        }
    }
}

impl Visit<'_> for Usage {
    fn visit_expr(&mut self, expr: &Expr) {
        if let Some(write) = Write::of(expr)
            && write.places.iter().any(|place| self.is_place(place))
        {
            self.write(&write);
        }
        match expr {
            Expr::MethodCall(it) if self.setters.contains(&syntax::plain(&it.method)) => {
                self.writes += usize::from(self.leads_to_place(&it.receiver, 1));
            }
            Expr::Match(it) => self.test(&it.expr),
            Expr::Let(it) => self.test(&it.expr),
            Expr::Binary(it) if matches!(it.op, syn::BinOp::Eq(_) | syn::BinOp::Ne(_)) => {
                self.test(&it.left)
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    /// A macro that is given the place first, as `matches!` is, tests it.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let first = |input: ParseStream| {
            Ok((
                input.parse::<Expr>()?,
                input.parse::<proc_macro2::TokenStream>()?,
            ))
        };
        if let Ok((argument, _)) = call.parse_body_with(first) {
            self.test(&argument);
            self.visit_expr(&argument);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
