//! Where a value is: a variable, and the way from it.

use std::collections::BTreeSet;
use std::ops::Range;

use quote::ToTokens;
use syn::{Expr, ExprMethodCall, UnOp};

use crate::function::Function;
use crate::syntax;

/// Calls that give a guard, each with the call that reads without waiting or panicking.
const LOCKS: [(&str, &str); 9] = [
    ("lock", "try_lock"),
    ("try_lock", "try_lock"),
    ("blocking_lock", "try_lock"),
    ("read", "try_read"),
    ("write", "try_read"),
    ("try_write", "try_read"),
    ("borrow", "try_borrow"),
    ("borrow_mut", "try_borrow"),
    ("try_borrow_mut", "try_borrow"),
];
const VIEWS: [&str; 9] = [
    "as_mut",
    "as_ref",
    "get_mut",
    "get_unchecked_mut",
    "deref",
    "deref_mut",
    "project",
    "as_deref",
    "as_deref_mut",
];
const READS: [&str; 3] = ["copied", "get", "load"];

/// Ends a cycle of getters.
const DEEPEST_GETTER: u8 = 4;

/// A variable, and the way from it to a value.
#[derive(Clone)]
pub struct Place {
    pub root: String,
    pub links: Vec<Link>,
}

/// One step of the way.
#[derive(Clone)]
pub struct Link {
    pub way: Way,
    /// The expression that ends with it. All the links of a getter have that of its call.
    pub range: Range<usize>,
}

#[derive(Clone)]
pub enum Way {
    Field(String),
    /// With the source of the index.
    Index(String),
    Deref,
    Borrow,
    Await,
    Unsafe,
    /// `?`, `unwrap` or the like.
    Unwrap,
    /// `clone`, or a getter that gives a value.
    Copy,
    Call(Role, Box<ExprMethodCall>),
}

/// What a method does with its receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It gives a guard. `attempt` names the method that would read without waiting or panicking.
    Lock {
        attempt: &'static str,
    },
    /// It gives a reference to the same value.
    View,
    /// It gives the value as it is now.
    Read,
    Other,
}

/// A lock's or a cell's guard on the way to a value.
pub struct Guard {
    /// How many of the place's [names](Place::names) lead to it.
    pub names: usize,
    /// The expression whose value it is.
    pub range: Range<usize>,
    /// Whether that value may still be a `Result` or a future of the guard.
    pub is_wrapped: bool,
    /// Whether the place ends with it.
    pub is_last: bool,
}

/// How a place lies to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    Apart,
    Inside,
    Around,
    Same,
}

impl Relation {
    /// Compares the [names](Place::names) or [keys](Place::key) of two places.
    pub fn of(place: &[String], other: &[String]) -> Self {
        match (other.starts_with(place), place.starts_with(other)) {
            (true, true) => Self::Same,
            (true, false) => Self::Around,
            (false, true) => Self::Inside,
            (false, false) => Self::Apart,
        }
    }
}

/// The methods of `self`, by name.
pub type Methods<'m, 'a> = &'m dyn Fn(&str) -> Option<Function<'a>>;

impl Place {
    pub fn variable(name: &str) -> Self {
        Self {
            root: name.to_owned(),
            links: Vec::new(),
        }
    }

    /// None if the expression is more than a variable with fields and calls.
    pub fn of(expr: &Expr) -> Option<Self> {
        Self::with_getters(expr, &|_| None)
    }

    /// The same, where a getter among the methods stands for its body.
    pub fn with_getters(expr: &Expr, methods: Methods) -> Option<Self> {
        Self::within(expr, methods, 0)
    }

    /// The places in a `state` key: one, or the parts of a tuple. Empty for `type`.
    pub fn expressions(key: &str) -> syn::Result<Vec<Expr>> {
        if key.trim() == "type" {
            return Ok(Vec::new());
        }
        Ok(match syn::parse_str(key)? {
            Expr::Tuple(parts) if !parts.elems.is_empty() => parts.elems.into_iter().collect(),
            whole => vec![whole],
        })
    }

    fn within(expr: &Expr, methods: Methods, depth: u8) -> Option<Self> {
        let (base, way) = match expr {
            Expr::Path(it) => return Some(Self::variable(&it.path.get_ident()?.to_string())),
            Expr::Paren(it) => return Self::within(&it.expr, methods, depth),
            Expr::MethodCall(it) => {
                let receiver = Self::within(&it.receiver, methods, depth)?;
                return Some(receiver.call(it, syntax::range(expr), methods, depth));
            }
            Expr::Reference(it) => (&*it.expr, Way::Borrow),
            Expr::RawAddr(it) => (&*it.expr, Way::Borrow),
            Expr::Await(it) => (&*it.base, Way::Await),
            Expr::Try(it) => (&*it.expr, Way::Unwrap),
            Expr::Unsafe(it) => (syntax::only_expression(&it.block)?, Way::Unsafe),
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => (&*it.expr, Way::Deref),
            Expr::Field(it) => (&*it.base, Way::Field(syntax::text(&it.member))),
            Expr::Index(it) => (&*it.expr, Way::Index(syntax::text(&it.index))),
            _ => return None,
        };
        Some(Self::within(base, methods, depth)?.then(way, syntax::range(expr)))
    }

    fn then(mut self, way: Way, range: Range<usize>) -> Self {
        self.links.push(Link { way, range });
        self
    }

    fn call(self, call: &ExprMethodCall, range: Range<usize>, methods: Methods, depth: u8) -> Self {
        let name = syntax::plain(&call.method);
        let own = if self.is_lent() && self.names() == ["self"] {
            methods(&name)
        } else {
            None
        };
        let getter = own.filter(|_| call.args.is_empty() && depth < DEEPEST_GETTER);
        if let Some(inner) = getter.and_then(|it| Self::getter(it, methods, depth + 1)) {
            return inner.returned(range);
        }
        let lock = LOCKS.iter().find(|(lock, _)| *lock == name);
        let follows_lock = self.guard().is_some_and(|guard| guard.is_last);
        let role = match (name.as_str(), lock) {
            _ if own.is_some() => Role::Other,
            ("unwrap" | "expect", _) => return self.then(Way::Unwrap, range),
            ("unwrap_or_else", _) if follows_lock => return self.then(Way::Unwrap, range),
            ("clone", _) => return self.then(Way::Copy, range),
            (name, _) if READS.contains(&name) => Role::Read,
            _ if !call.args.is_empty() => Role::Other,
            (_, Some((_, attempt))) => Role::Lock { attempt },
            (name, _) if VIEWS.contains(&name) => Role::View,
            _ => Role::Other,
        };
        self.then(Way::Call(role, Box::new(call.clone())), range)
    }

    /// The place in `self` that a method gives, if the method does nothing else.
    pub fn of_getter(function: Function, methods: Methods) -> Option<Self> {
        Self::getter(function, methods, 0)
    }

    fn getter(function: Function, methods: Methods, depth: u8) -> Option<Self> {
        let (syn::Stmt::Expr(value, None), before) = function.body.stmts.split_last()? else {
            return None;
        };
        let mut place = Self::within(value, methods, depth)?;
        for statement in before.iter().rev() {
            match statement {
                // The attribute may see the rewriter's counters.
                _ if syntax::has_word(statement, &["__statecov"]) => {}
                syn::Stmt::Local(it) if syntax::bound_names(&it.pat) == [place.root.as_str()] => {
                    let init = it
                        .init
                        .as_ref()
                        .filter(|_| matches!(it.pat, syn::Pat::Ident(_)))?;
                    place = place.under(&Self::within(&init.expr, methods, depth)?);
                }
                // Such as an assertion or a count of calls, which leaves the value as it is.
                syn::Stmt::Expr(_, Some(_)) | syn::Stmt::Macro(_)
                    if !place.is_affected_by(statement) => {}
                _ => return None,
            }
        }
        (place.root == "self").then_some(place)
    }

    /// Whether a statement could change the place, or leave its function before it is reached.
    fn is_affected_by(&self, statement: &syn::Stmt) -> bool {
        let (mut tokens, field) = (Vec::new(), self.fields().next());
        syntax::each_token(statement.to_token_stream(), &mut |token| {
            tokens.push(token.to_string())
        });
        let uses = |at: usize| {
            tokens[at] == self.root
                && (tokens.get(at + 1).is_none_or(|it| it != ".")
                    || tokens.get(at + 2).map(String::as_str) == field)
        };
        field.is_none()
            || (0..tokens.len()).any(|at| uses(at) || tokens[at] == "return" || tokens[at] == "?")
    }

    /// What the call of a getter gives, if this is its body.
    fn returned(mut self, call: Range<usize>) -> Self {
        for link in &mut self.links {
            link.range = call.clone();
        }
        let lends = match self.guard() {
            Some(guard) => guard.is_last,
            None => matches!(self.ways().last(), Some(Way::Borrow)),
        };
        if lends {
            self
        } else {
            self.then(Way::Copy, call)
        }
    }

    pub fn ways(&self) -> impl DoubleEndedIterator<Item = &Way> {
        self.links.iter().map(|link| &link.way)
    }

    /// The same place, where its variable refers to `referent`.
    pub fn under(self, referent: &Self) -> Self {
        Self {
            root: referent.root.clone(),
            links: [&*referent.links, &self.links].concat(),
        }
    }

    /// The place without whatever only leads there, such as locks and references.
    pub fn only_fields(mut self) -> Self {
        self.links.retain(|link| matches!(link.way, Way::Field(_)));
        self
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.ways().filter_map(|way| match way {
            Way::Field(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The variable and its fields: what an assignment would name.
    pub fn names(&self) -> Vec<String> {
        let names = std::iter::once(self.root.as_str()).chain(self.fields());
        names.map(str::to_owned).collect()
    }

    /// What all spellings of this value share. None if it depends on an index or an argument.
    pub fn key(&self) -> Option<Vec<String>> {
        let mut key = vec![self.root.clone()];
        for way in self.ways() {
            match way {
                Way::Field(name) => key.push(name.clone()),
                Way::Call(Role::Other, call) if call.args.is_empty() => {
                    key.push(format!("{}()", call.method))
                }
                Way::Call(Role::Other, _) | Way::Index(_) => return None,
                _ => {}
            }
        }
        Some(key)
    }

    /// Whether no value is made on the way, so that a write to the place reaches the variable.
    pub fn is_lent(&self) -> bool {
        !self
            .ways()
            .any(|way| matches!(way, Way::Copy | Way::Call(Role::Read | Role::Other, _)))
    }

    /// Whether its value keeps showing the place as that changes.
    pub fn is_reference(&self) -> bool {
        let last = self
            .ways()
            .rfind(|way| !matches!(way, Way::Unwrap | Way::Await));
        matches!(
            last,
            Some(Way::Borrow | Way::Call(Role::Lock { .. } | Role::View, _))
        )
    }

    /// The last guard that is taken on the way.
    pub fn guard(&self) -> Option<Guard> {
        let (mut found, mut names) = (None::<Guard>, 1);
        for Link { way, range } in &self.links {
            match (way, &mut found) {
                (Way::Call(Role::Lock { .. }, call), _) => {
                    let is_wrapped = call.method != "borrow" && call.method != "borrow_mut";
                    found = Some(Guard {
                        names,
                        range: range.clone(),
                        is_wrapped,
                        is_last: true,
                    });
                }
                (Way::Unwrap | Way::Await, Some(guard)) if guard.is_last && guard.is_wrapped => {
                    guard.range = range.clone();
                    guard.is_wrapped = false;
                }
                (_, Some(guard)) => guard.is_last = false,
                (_, None) => {}
            }
            names += usize::from(matches!(way, Way::Field(_)));
        }
        found
    }
}

/// The fields of a variable that an expression reads, and the methods through which it does.
pub fn read_by<'a>(
    expr: &Expr,
    root: &str,
    methods: Methods<'_, 'a>,
) -> (BTreeSet<String>, Vec<Function<'a>>) {
    let (mut fields, mut called) = (BTreeSet::new(), Vec::<Function>::new());
    let mut pending = vec![(expr.to_token_stream(), root)];
    while let Some((tokens, root)) = pending.pop() {
        let mut flat = Vec::new();
        syntax::each_token(tokens, &mut |token| flat.push(token.to_string()));
        for window in flat.windows(3).filter(|it| it[0] == root && it[1] == ".") {
            let name = &window[2];
            fields.insert(name.clone());
            if let Some(method) =
                methods(name).filter(|_| called.iter().all(|it| it.name() != *name))
            {
                called.push(method);
                pending.push((method.body.to_token_stream(), "self"));
            }
        }
    }
    (fields, called)
}

/// Whether an expression is a variable with fields, so that it can be evaluated again to no effect.
pub fn is_simple(expr: &Expr) -> bool {
    match expr {
        Expr::Path(it) => it.qself.is_none(),
        Expr::Paren(it) => is_simple(&it.expr),
        Expr::Field(it) => is_simple(&it.base),
        Expr::Unary(it) => matches!(it.op, UnOp::Deref(_)) && is_simple(&it.expr),
        _ => false,
    }
}

/// What a field, an index, a `*` or parentheses are applied to.
pub fn base(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Paren(it) => Some(&it.expr),
        Expr::Field(it) => Some(&it.base),
        Expr::Index(it) => Some(&it.expr),
        Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => Some(&it.expr),
        _ => None,
    }
}

/// The variable or the value that those start from.
pub fn start(expr: &Expr) -> &Expr {
    base(expr).map_or(expr, start)
}

/// Whether a method of this name only leads on to what its receiver holds.
pub fn is_passage(name: &str) -> bool {
    const OTHERS: [&str; 20] = [
        "unwrap",
        "expect",
        "unwrap_or_else",
        "ok",
        "ok_or",
        "map_err",
        "iter",
        "iter_mut",
        "into_iter",
        "values",
        "values_mut",
        "first",
        "first_mut",
        "last",
        "last_mut",
        "next",
        "upgrade",
        "as_ptr",
        "as_mut_ptr",
        "as_pin_mut",
    ];
    OTHERS.contains(&name) || is_view(name)
}

/// Whether a method of this name gives a guard of its receiver's value, or a reference to it.
pub fn is_view(name: &str) -> bool {
    VIEWS.contains(&name) || LOCKS.iter().any(|(lock, _)| *lock == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` has the names, then `&` if a write reaches them, then how many lead to a guard.
    fn check(expr: &str, expected: &str) {
        let owner = syn::parse_quote!(impl M {
            fn get(&self) -> S { self.state }
            fn inner(&mut self) -> &mut I { &mut self.inner }
            fn locked(&self) -> G { self.shared.lock().unwrap() }
            fn held(&self) -> S { let guard = self.locked(); guard.state }
            fn again(&self) -> S { self.again() }
        });
        let methods = crate::function::functions(&owner);
        let method = |name: &str| methods.iter().copied().find(|it| it.name() == name);
        let place = Place::with_getters(&syn::parse_str(expr).unwrap(), &method).unwrap();
        let lent = if place.is_lent() { " &" } else { "" };
        let guard = place
            .guard()
            .map(|it| format!(" {}", it.names))
            .unwrap_or_default();
        assert_eq!(place.names().join(".") + lent + &guard, expected, "{expr}");
    }

    #[test]
    fn spellings_of_a_place() {
        check("(*self).a.0", "self.a.0 &");
        check("self.a.lock().unwrap().b", "self.a.b & 2");
        check("self.a.get()", "self.a");
        check("self.a.clone().b", "self.a.b");
        check("self.get()", "self.state");
        check("self.inner().state", "self.inner.state &");
        check("self.locked().state", "self.shared.state & 2");
        check("self.held()", "self.shared.state 2");
        check("self.again()", "self");
    }
}
