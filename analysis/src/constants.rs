//! Finds the constants that code matches a number against, which give that number its name.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ImplItem, Item, Lit, Pat, UnOp};

use crate::function::{Function, parameters};
use crate::krate::Crate;
use crate::macro_call::Matches;
use crate::place::Place;
use crate::syntax::{self, segments};
use crate::types::type_name;

/// Ends a cycle of constants.
pub(crate) const DEEPEST_CONSTANT: u8 = 16;

/// A variable and its fields.
type Names = Vec<String>;

struct Constant<'a> {
    name: String,
    /// The type that it belongs to, or else the last name of its module.
    owner: String,
    module: &'a [String],
    value: &'a Expr,
}

impl<'a> Crate<'a> {
    /// The name of each constant that some functions of a module compare a place with, by its value.
    /// The place is followed into variables, and into the parameters of those functions.
    pub fn matched_constants(
        &self,
        module: &[String],
        functions: &[Function],
        place: &Place,
    ) -> BTreeMap<String, String> {
        let mut pending = Vec::from_iter((0..functions.len()).map(|at| (at, place.names())));
        let (mut done, mut paths) = (BTreeSet::new(), Vec::new());
        while let Some((at, names)) = pending.pop() {
            if !done.insert((at, names.clone())) {
                continue;
            }
            let mut search = Search {
                functions,
                spellings: vec![names],
                paths: &mut paths,
                passed: &mut pending,
            };
            search.visit_block(functions[at].body);
        }
        let (constants, mut found) = (self.constants(), BTreeMap::new());
        for path in paths {
            if let Some((value, name)) = look_up(&constants, module, &path, 0).zip(path.last()) {
                found.entry(value.to_string()).or_insert(name.clone());
            }
        }
        found
    }

    fn constants(&self) -> Vec<Constant<'a>> {
        let mut found = Vec::new();
        for located in self.items {
            let mut add = |name: &syn::Ident, owner: Option<String>, value| {
                found.push(Constant {
                    name: syntax::plain(name),
                    owner: owner.unwrap_or_default(),
                    module: &located.module,
                    value,
                })
            };
            match &*located.item {
                Item::Const(it) => add(&it.ident, located.module.last().cloned(), &*it.expr),
                Item::Impl(block) => {
                    for item in &block.items {
                        if let ImplItem::Const(it) = item {
                            add(&it.ident, type_name(&block.self_ty), &it.expr);
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }
}

/// The value of a constant, if all that its path may mean agree.
fn look_up(all: &[Constant], module: &[String], path: &[String], depth: u8) -> Option<i128> {
    let (name, before) = path.split_last().filter(|_| depth < DEEPEST_CONSTANT)?;
    let mut named: Vec<&Constant> = all.iter().filter(|it| it.name == *name).collect();
    let owner = before
        .last()
        .filter(|it| !matches!(it.as_str(), "crate" | "self" | "super" | "Self"));
    match owner {
        Some(owner) => named.retain(|it| it.owner == *owner),
        None if named.iter().any(|it| it.module == module) => {
            named.retain(|it| it.module == module)
        }
        None => {}
    }
    let mut values = named.iter().map(|it| {
        evaluate(it.value, &|path| {
            look_up(all, it.module, &segments(path), depth + 1)
        })
    });
    let first = values.next()??;
    values.all(|it| it == Some(first)).then_some(first)
}

/// The value of an integer expression. `named` gives that of a constant.
pub(crate) fn evaluate(expr: &Expr, named: &dyn Fn(&syn::Path) -> Option<i128>) -> Option<i128> {
    let value = |inner: &Expr| evaluate(inner, named);
    match syntax::without_parentheses(expr) {
        Expr::Lit(it) => match &it.lit {
            Lit::Int(number) => number.base10_parse().ok(),
            Lit::Byte(byte) => Some(byte.value().into()),
            _ => None,
        },
        Expr::Path(it) => named(&it.path),
        // A value that every integer holds is the same after any cast.
        Expr::Cast(it) => value(&it.expr).filter(|it| (0..=i8::MAX.into()).contains(it)),
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => value(&it.expr)?.checked_neg(),
        Expr::Binary(it) => {
            let (left, right) = (value(&it.left)?, value(&it.right)?);
            match it.op {
                BinOp::Add(_) => left.checked_add(right),
                BinOp::Sub(_) => left.checked_sub(right),
                BinOp::Mul(_) => left.checked_mul(right),
                BinOp::BitOr(_) => Some(left | right),
                BinOp::BitAnd(_) => Some(left & right),
                BinOp::Shl(_) => left.checked_shl(right.try_into().ok()?),
                BinOp::Shr(_) => left.checked_shr(right.try_into().ok()?),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Walks one function.
struct Search<'s> {
    functions: &'s [Function<'s>],
    /// The ways in which it spells the place.
    spellings: Vec<Names>,
    /// What the place is compared with.
    paths: &'s mut Vec<Vec<String>>,
    /// The functions that it is passed to, each with its spelling there.
    passed: &'s mut Vec<(usize, Names)>,
}

impl Search<'_> {
    /// The fields that lead from an expression to the place, if any do.
    fn fields_from(&self, expr: &Expr) -> Option<Names> {
        let own = Place::of(expr)?.key()?;
        let mut spellings = self.spellings.iter();
        spellings.find_map(|it| Some(it.strip_prefix(own.as_slice())?.to_vec()))
    }

    fn is_place(&self, expr: &Expr) -> bool {
        self.fields_from(expr).is_some_and(|it| it.is_empty())
    }

    /// How the place is spelled through a variable that gets this value.
    fn spelling(&self, variable: &Pat, value: &Expr) -> Option<Names> {
        let name = match variable {
            Pat::Ident(it) => it.ident.to_string(),
            Pat::Type(it) => return self.spelling(&it.pat, value),
            _ => return None,
        };
        Some([vec![name], self.fields_from(value)?].concat())
    }

    fn test(&mut self, value: &Expr, pattern: &Pat) {
        match (syntax::without_parentheses(value), pattern) {
            (_, Pat::Or(it)) => it.cases.iter().for_each(|case| self.test(value, case)),
            (_, Pat::Paren(it)) => self.test(value, &it.pat),
            (_, Pat::Reference(it)) => self.test(value, &it.pat),
            (Expr::Tuple(values), Pat::Tuple(it)) if values.elems.len() == it.elems.len() => {
                for (value, part) in values.elems.iter().zip(&it.elems) {
                    self.test(value, part);
                }
            }
            _ if !self.is_place(value) => {}
            (_, Pat::Ident(it)) => match &it.subpat {
                Some((_, inner)) => self.test(value, inner),
                None => self.paths.push(vec![syntax::plain(&it.ident)]),
            },
            (_, Pat::Path(it)) => self.paths.push(segments(&it.path)),
            _ => {}
        }
    }

    fn pass<'e>(&mut self, callee: &str, arguments: impl Iterator<Item = &'e Expr> + Clone) {
        for (at, function) in self.functions.iter().enumerate() {
            if function.name() == callee {
                for (parameter, value) in parameters(function.signature).zip(arguments.clone()) {
                    let spelling = self.spelling(&parameter.pat, value);
                    self.passed.extend(spelling.map(|it| (at, it)));
                }
            }
        }
    }
}

impl Visit<'_> for Search<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        let value = local.init.as_ref().map(|it| &*it.expr);
        let spelling = value.and_then(|it| self.spelling(&local.pat, it));
        self.spellings.extend(spelling);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Match(it) => {
                for arm in &it.arms {
                    self.test(&it.expr, syntax::arm_parts(arm).0);
                }
            }
            Expr::Let(it) => self.test(&it.expr, &it.pat),
            Expr::Binary(it) if matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                for (one, other) in [(&it.left, &it.right), (&it.right, &it.left)] {
                    if let (true, Expr::Path(constant)) = (self.is_place(one), &**other) {
                        self.paths.push(segments(&constant.path));
                    }
                }
            }
            Expr::MethodCall(it) => self.pass(&syntax::plain(&it.method), it.args.iter()),
            Expr::Call(it) => {
                if let Expr::Path(callee) = &*it.func {
                    self.pass(&syntax::last_name(&callee.path), it.args.iter());
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if let Some(it) = Matches::of(call) {
            self.test(&it.value, &it.pattern);
        }
    }
}
