//! Finds where a body writes the state, where it may do so unseen, and where it learns its event.
//!
//! A write that can be seen gets a probe right after it. Where one may hide, the state is sampled after
//! the statement, at the head of any block that the statement goes on into, and at the head of its loop.

use std::ops::Range;

use proc_macro2::Span;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt};

use super::path::Target;
use super::step::{Access, Holding};
use super::{Machine, Sight, Surroundings, reader};
use crate::edit::{Layer, Plan, Purpose};
use crate::syntax::{self, RUNTIME};

const WRITERS: [&str; 7] = ["set", "replace", "take", "store", "swap", "insert", "clone_from"];
const READERS: [&str; 12] =
    ["get", "load", "clone", "eq", "ne", "as_ref", "borrow", "read", "fmt", "to_string", "unwrap", "expect"];

/// The part of a function that is its step.
pub(super) struct Body<'a> {
    pub block: &'a Block,
    pub interior: Range<usize>,
    pub signature: &'a syn::Signature,
    pub holding: &'a Holding,
    pub constant: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub hides: bool,
    pub reads_event: bool,
}

/// How a place lies to the state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Apart,
    Inside,
    Around,
    Same,
}

/// A place in the instance, and the guard variable through which the code reached it.
struct Resolved {
    target: Target,
    relation: Relation,
    held: Option<(String, usize)>,
}

struct Writes<'a> {
    machine: &'a Machine,
    body: &'a Body<'a>,
    around: &'a Surroundings<'a>,
    plan: &'a mut Plan,
    found: Found,
    /// The variables in scope, latest last, each with the place in the instance that it refers to.
    scope: Vec<(String, Option<Target>)>,
    /// Where a write may have hidden since the last sample.
    unseen: Option<Span>,
    /// The same for a macro in this loop, which may jump past the sample after it.
    jumps: Option<Span>,
    /// Where this statement writes the state.
    wrote: Option<Span>,
    /// Where this statement starts, if it throws its value away.
    discarded: Option<usize>,
}

pub(super) fn bound_names(pattern: &Pat) -> Vec<String> {
    struct Names(Vec<String>);
    impl Visit<'_> for Names {
        fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
            self.0.push(it.ident.to_string());
            visit::visit_pat_ident(self, it);
        }
    }
    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// Whether a block has a `let` of this name.
pub(super) fn declares(block: &Block, name: &str) -> bool {
    struct Search<'a>(&'a str, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_local(&mut self, it: &syn::Local) {
            self.1 |= bound_names(&it.pat).iter().any(|name| name == self.0);
            visit::visit_local(self, it);
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search(name, false);
    search.visit_block(block);
    search.1
}

pub(super) fn plan(machine: &Machine, body: &Body, around: &Surroundings, plan: &mut Plan) -> Found {
    let (scope, found) = Default::default();
    let mut writes = Writes {
        machine,
        body,
        around,
        plan,
        found,
        scope,
        unseen: None,
        jumps: None,
        wrote: None,
        discarded: None,
    };
    let names = body.signature.inputs.iter().flat_map(|input| match input {
        syn::FnArg::Receiver(_) => vec!["self".to_owned()],
        syn::FnArg::Typed(it) => bound_names(&it.pat),
    });
    let (head, at) = (Spot::head(body.interior.clone()), body.signature.ident.span());
    writes.bound(names.collect(), head.clone(), at);
    if body.holding.access == Access::Local && writes.has_state() {
        writes.note(Sight::Start, at, head);
    }
    writes.visit_block(body.block);
    writes.found
}

/// Where a statement can be put.
#[derive(Clone)]
struct Spot {
    range: Range<usize>,
    /// What goes before the statement, between it and the range, and after the range.
    around: [String; 3],
    follows: bool,
}

impl Spot {
    fn head(range: Range<usize>) -> Self {
        Self { range, around: Default::default(), follows: false }
    }

    fn of_block(block: &Block, owner: &[syn::Attribute]) -> Self {
        Self::head(syntax::interior(block, owner))
    }

    fn of_body(body: &Expr) -> Self {
        let (range, around) = syntax::head(body);
        Self { range, around: around.map(str::to_owned), follows: false }
    }

    fn beside(statement: &syntax::Statement, follows: bool) -> Self {
        let around = [syntax::conditions(statement.attributes), String::new(), String::new()];
        Self { range: statement.range.clone(), around, follows }
    }
}

impl Writes<'_> {
    fn probes(&self) -> String {
        format!("{RUNTIME}::{}", if self.body.constant { "constant" } else { "machine" })
    }

    fn is_in_scope(&self, name: &str) -> bool {
        self.scope.iter().any(|(bound, _)| bound == name)
    }

    fn has_state(&self) -> bool {
        !self.machine.state.is_empty() && self.machine.state.iter().all(|path| self.is_in_scope(&path.root))
    }

    fn place(&self, sight: Sight, at: Span) -> String {
        format!("&{}", self.machine.place(sight, &(self.around.locate)(at)))
    }

    /// A call that looks at the state. `held` is the variable that holds its lock, if one does.
    fn observation(&self, sight: Sight, at: Span, held: Option<&(String, usize)>) -> String {
        let (probes, place) = (self.probes(), self.place(sight, at));
        match (held, self.machine.state.as_slice()) {
            (Some((guard, names)), [path]) => {
                let naming = path.naming(
                    "(**__statecov_root)",
                    path.links_behind_guard(*names),
                    self.machine.has_names,
                );
                format!("{probes}::see({place}, &&*{guard}, {})", reader(&naming))
            }
            _ if self.body.holding.watched => format!("{probes}::look({place})"),
            _ => format!("{probes}::see({place}, {})", self.machine.read_in_place()),
        }
    }

    fn insert(&mut self, purpose: Purpose, at: Span, spot: Spot, call: &str) {
        let group = self.plan.group(purpose.clone(), at.start().line);
        if purpose == Purpose::Step {
            self.plan.groups[group.0].readers.push((call.to_owned(), self.machine.name.clone()));
        }
        let [open, inner, close] = spot.around;
        match spot.follows {
            true => self.plan.wrap(group, Layer::Write, spot.range, "", format!("{open}{call};")),
            false => self.plan.wrap(group, Layer::Step, spot.range, format!("{open}{call}; {inner}"), close),
        };
    }

    fn note(&mut self, sight: Sight, at: Span, spot: Spot) {
        if self.has_state() {
            let held = self.guard_in_scope();
            let purpose = match (sight, &held) {
                (Sight::Start, _) => Purpose::Step,
                // The guard may be gone, and then the state can be read without it.
                (_, Some(_)) => Purpose::Optional,
                _ => Purpose::Write,
            };
            self.insert(purpose, at, spot, &self.observation(sight, at, held.as_ref()));
        }
    }

    fn sample(&mut self, at: Option<Span>, spot: Spot) {
        at.inspect(|&at| self.note(Sight::Sample, at, spot));
    }

    fn guard_in_scope(&self) -> Option<(String, usize)> {
        self.scope.iter().rev().find_map(|(name, target)| Some((name.clone(), target.as_ref()?.guard?)))
    }

    fn suspect(&mut self, at: Span) {
        (self.unseen, self.found.hides) = (Some(at), true);
    }

    /// Brings variables into scope, and reads the event if one of them has it.
    fn bound(&mut self, names: Vec<String>, spot: Spot, at: Span) {
        if self.machine.event.as_ref().is_some_and(|event| names.contains(&event.root)) {
            self.read_event(spot, at);
        }
        self.scope.extend(names.into_iter().map(|name| (name, None)));
    }

    fn event_call(&mut self, at: Span) -> Option<String> {
        let event = self.machine.event.as_ref()?;
        self.found.reads_event = true;
        let (place, skipped) = event.plain_prefix();
        let base = "(**__statecov_root)";
        let naming = self.machine.writing_fields(event, base, skipped) + &event.naming(base, skipped, false);
        Some(format!(
            "{}::see({}, &&{place}, {})",
            self.probes(),
            self.place(Sight::Event, at),
            reader(&naming)
        ))
    }

    fn read_event(&mut self, spot: Spot, at: Span) {
        if let Some(call) = self.event_call(at) {
            self.insert(Purpose::Event(self.machine.name.clone()), at, spot, &call);
        }
    }

    fn resolve(&self, place: &Expr) -> Option<Resolved> {
        let mut target = Target::of(place)?;
        let mut held = None;
        if let (name, Some(alias)) = self.scope.iter().rfind(|(name, _)| *name == target.names[0])? {
            held = alias.guard.map(|names| (name.clone(), names));
            target.guard = target.guard.map(|names| names + alias.names.len() - 1);
            target.names.splice(..1, alias.names.iter().cloned());
        }
        let relation =
            |state: Vec<String>| match (state.starts_with(&target.names), target.names.starts_with(&state)) {
                (true, true) => Relation::Same,
                (true, false) => Relation::Around,
                (false, true) => Relation::Inside,
                (false, false) => Relation::Apart,
            };
        let relation = self.machine.state.iter().map(|path| relation(path.names())).max()?;
        Some(Resolved { target, relation, held })
    }

    fn related(&self, place: &Expr) -> Option<Resolved> {
        self.resolve(place).filter(|place| place.relation != Relation::Apart && self.has_state())
    }

    /// Puts a probe right after an expression that writes.
    fn after_write(&mut self, sight: Sight, write: &Expr, place: Option<&Resolved>) {
        let (at, held) = (syntax::first(write), place.and_then(|place| place.held.as_ref()));
        let holds_lock = place.is_some_and(|place| place.target.guard.is_some());
        let (before, after) = match write {
            Expr::Assign(_) | Expr::Binary(_) if holds_lock => {
                ("{".to_owned(), format!("; {}; }}", self.observation(sight, at, held)))
            }
            _ if holds_lock => return self.suspect(at),
            _ if self.body.holding.watched && held.is_none() => {
                (self.probes() + "::looked(", format!(", {})", self.place(sight, at)))
            }
            _ => ("(".to_owned(), format!(", {}).0", self.observation(sight, at, held))),
        };
        let group = self.plan.group(Purpose::Write, at.start().line);
        self.plan.wrap(group, Layer::Write, syntax::range(write), before, after);
        self.wrote = Some(at).filter(|_| held.is_none());
    }

    fn assignment(&mut self, whole: &Expr, left: &Expr) {
        let places: Vec<&Expr> =
            if let Expr::Tuple(it) = left { it.elems.iter().collect() } else { vec![left] };
        // Assigning to a reference itself only points it elsewhere.
        let is_rebinding = |place: &Resolved, written: &Expr| {
            place.target.bare && (self.body.holding.watched || place.target.names != [syntax::text(written)])
        };
        let written = places
            .iter()
            .filter_map(|&it| self.related(it).filter(|place| !is_rebinding(place, it)))
            .max_by_key(|it| it.relation);
        let may_alias = match syntax::without_parentheses(left) {
            Expr::Field(it) => self.machine.fields().any(|field| syntax::text(&it.member) == field),
            Expr::Unary(it) => {
                self.found.hides || self.machine.fields().any(|field| syntax::text(&it.expr) == field)
            }
            _ => false,
        };
        match written {
            Some(place) if place.relation == Relation::Inside => {
                self.after_write(Sight::MaybeWrite, whole, Some(&place))
            }
            Some(place) => self.after_write(Sight::Write, whole, Some(&place)),
            None if may_alias && self.body.holding.watched => {
                self.after_write(Sight::MaybeWrite, whole, None)
            }
            None if may_alias => self.suspect(syntax::first(whole)),
            None => {}
        }
        let is_event = |target: Target| {
            self.machine.event.as_ref().is_some_and(|event| event.names().starts_with(&target.names))
        };
        if Target::of(left).is_some_and(is_event)
            && let Some(call) = self.event_call(syntax::first(whole))
        {
            let group =
                self.plan.group(Purpose::Event(self.machine.name.clone()), syntax::first(whole).start().line);
            self.plan.wrap(group, Layer::Write, syntax::range(whole), "(", format!(", {call}).0"));
        }
    }

    /// Notes the arguments through which a callee could write the state.
    fn arguments<'e>(&mut self, arguments: impl IntoIterator<Item = &'e Expr>) {
        for argument in arguments {
            let lends = match argument {
                Expr::Reference(_) => self.body.holding.access == Access::Shared,
                // What is passed by value is gone, and cannot be sampled.
                _ => self.body.holding.watched && !matches!(argument, Expr::Field(_) | Expr::Unary(_)),
            };
            if lends && self.related(argument).is_some() {
                self.suspect(syntax::first(argument));
            }
            self.visit_expr(argument);
        }
    }

    fn call(&mut self, whole: &Expr, call: &syn::ExprCall) {
        let name = if let Expr::Path(it) = &*call.func { syntax::last_name(&it.path) } else { String::new() };
        let places = match name.as_str() {
            "replace" | "take" => 1,
            "swap" => 2,
            _ => 0,
        };
        let is_written = |place: &Resolved| place.relation >= Relation::Around;
        let written = call
            .args
            .iter()
            .take(places)
            .enumerate()
            .find_map(|(index, it)| Some((index, self.related(it).filter(is_written)?)));
        self.visit_expr(&call.func);
        self.arguments(
            call.args
                .iter()
                .enumerate()
                .filter(|(index, _)| written.as_ref().is_none_or(|it| it.0 != *index))
                .map(|it| it.1),
        );
        if let Some((_, place)) = written {
            self.after_write(Sight::Write, whole, Some(&place));
        }
    }

    fn method_call(&mut self, whole: &Expr, call: &syn::ExprMethodCall) {
        self.visit_expr(&call.receiver);
        self.arguments(&call.args);
        let Some(place) = self.related(&call.receiver) else { return };
        let name = syntax::plain(&call.method);
        let is_own = place.target.names.len() == 1 && place.target.names[0] == "self";
        let is_state = place.relation == Relation::Same;
        match name.as_str() {
            _ if is_own && (self.around.steps.contains(&name) || !self.body.holding.watched) => {}
            _ if is_state
                && (WRITERS.contains(&&*name) || (name.starts_with("fetch_") && name != "fetch_update")) =>
            {
                self.after_write(Sight::Write, whole, Some(&place));
            }
            "compare_exchange" | "compare_exchange_weak" | "fetch_update" | "update" if is_state => {
                self.after_write(Sight::MaybeWrite, whole, Some(&place));
            }
            _ if Target::of(whole).is_some()
                || (is_state && (READERS.contains(&&*name) || name.starts_with("is_"))) => {}
            // A local's method may well consume it.
            _ if place.target.bare && !self.body.holding.watched && !self.is_statement_call(whole) => {}
            _ => self.suspect(call.method.span()),
        }
    }

    /// Whether a call's result is thrown away, which suggests that it works on its receiver in place.
    fn is_statement_call(&self, call: &Expr) -> bool {
        self.discarded == Some(syntax::range(call).start)
    }

    fn local(&mut self, local: &syn::Local, statement: &syntax::Statement) {
        let value = local.init.as_ref().map(|init| &*init.expr);
        let is_borrow = |value: &&Expr| {
            matches!(
                value,
                Expr::Reference(_)
                    | Expr::MethodCall(_)
                    | Expr::Await(_)
                    | Expr::Try(_)
                    | Expr::Unsafe(_)
                    | Expr::Path(_)
            )
        };
        let names = bound_names(&local.pat);
        let is_root = self.machine.state.iter().any(|path| names.contains(&path.root));
        let alias = value.filter(is_borrow).and_then(|value| self.related(value)).filter(|place| {
            names.len() == 1
                && !is_root
                && !matches!(local.pat, Pat::Struct(_))
                && (self.body.holding.watched || !place.target.bare)
        });
        visit::visit_local(self, local);
        let (had_state, spot) = (self.has_state(), Spot::beside(statement, true));
        match value {
            Some(_) => self.bound(names, spot.clone(), statement.ends.0),
            None => self.scope.extend(names.into_iter().map(|name| (name, None))),
        }
        if let (Some(place), Some(variable)) = (alias, self.scope.last_mut()) {
            // Another thread may have changed the state while this one waited for the lock.
            let waited = place.target.guard.is_some();
            variable.1 =
                Some(Target { guard: place.target.guard.or(place.held.map(|held| held.1)), ..place.target });
            self.sample(waited.then_some(statement.ends.0), spot);
        } else if is_root && value.is_some() && !self.body.holding.watched {
            self.note(if had_state { Sight::Write } else { Sight::Start }, statement.ends.0, spot);
        }
    }

    /// Walks a block that a condition or a pattern leads into.
    fn branch(
        &mut self,
        names: Vec<String>,
        unseen: Option<Span>,
        spot: Spot,
        at: Span,
        walk: impl FnOnce(&mut Self),
    ) {
        let depth = self.scope.len();
        self.sample(unseen, spot.clone());
        // A pattern that hides the state's variable leaves nothing to read.
        let hidden = self.machine.state.iter().any(|path| names.contains(&path.root));
        let outer = hidden.then(|| std::mem::take(&mut self.scope));
        self.bound(
            names
                .into_iter()
                .filter(|name| self.machine.state.iter().all(|path| path.root != *name))
                .collect(),
            spot,
            at,
        );
        walk(self);
        self.scope = outer.unwrap_or_else(|| std::mem::take(&mut self.scope));
        self.scope.truncate(depth);
    }

    fn looping(
        &mut self,
        names: Vec<String>,
        condition: Option<&Expr>,
        body: &Block,
        owner: &[syn::Attribute],
    ) {
        let (outer, spot) = (self.jumps.take(), Spot::of_block(body, owner));
        condition.inspect(|condition| self.visit_expr(condition));
        let (before, wraps) = (self.unseen, self.plan.wraps.len());
        self.branch(names, None, spot.clone(), body.brace_token.span.open(), |writes| {
            writes.visit_block(body)
        });
        self.unseen = self.unseen.or(self.jumps).or(before);
        let added = self.plan.wraps.len();
        self.sample(self.unseen, spot);
        // The sample closes the last round, so it goes before this round's event.
        let count = self.plan.wraps.len() - added;
        self.plan.wraps[wraps..].rotate_right(count);
        self.jumps = self.jumps.or(outer);
    }
}

fn names_of_condition(condition: &Expr) -> Vec<String> {
    match condition {
        Expr::Let(it) => bound_names(&it.pat),
        Expr::Binary(it) => [names_of_condition(&it.left), names_of_condition(&it.right)].concat(),
        _ => Vec::new(),
    }
}

fn is_compound_assignment(operator: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

impl Visit<'_> for Writes<'_> {
    fn visit_block(&mut self, block: &Block) {
        let depth = self.scope.len();
        for (index, statement) in block.stmts.iter().enumerate() {
            let Some(parts) = syntax::statement(statement) else { continue };
            let (earlier, outer_write) = (self.unseen.take(), self.wrote.take());
            let held = self.guard_in_scope().is_some();
            self.discarded = if let Stmt::Expr(call, Some(_)) = statement {
                Some(syntax::range(call).start)
            } else {
                None
            };
            match statement {
                Stmt::Local(it) => self.local(it, &parts),
                _ => self.visit_stmt(statement),
            }
            // Another thread may have moved the state since this step last saw it.
            let wrote = std::mem::replace(&mut self.wrote, outer_write);
            self.sample(
                wrote.filter(|_| self.body.holding.access == Access::Shared && !held),
                Spot::beside(&parts, false),
            );
            let may_be_tail = parts.open
                && (index + 1 == block.stmts.len() || !syntax::conditions(parts.attributes).is_empty());
            if !may_be_tail
                && !matches!(statement, Stmt::Expr(Expr::Return(_) | Expr::Break(_) | Expr::Continue(_), _))
            {
                let unseen = self.unseen.take();
                self.sample(unseen, Spot::beside(&parts, true));
            }
            self.unseen = self.unseen.or(earlier);
        }
        self.scope.truncate(depth);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(it) => {
                self.visit_expr(&it.right);
                self.assignment(expr, &it.left);
            }
            Expr::Binary(it) if is_compound_assignment(&it.op) => {
                self.visit_expr(&it.right);
                if self.related(&it.left).is_some() {
                    self.assignment(expr, &it.left);
                }
            }
            Expr::Call(it) => self.call(expr, it),
            Expr::MethodCall(it) => self.method_call(expr, it),
            Expr::Reference(it) if it.mutability.is_some() && self.related(expr).is_some() => {
                self.suspect(it.and_token.span)
            }
            Expr::RawAddr(it) if self.related(expr).is_some() => self.suspect(it.and_token.span),
            Expr::Loop(it) => self.looping(Vec::new(), None, &it.body, &it.attrs),
            Expr::While(it) => {
                self.looping(names_of_condition(&it.cond), Some(&it.cond), &it.body, &it.attrs)
            }
            Expr::ForLoop(it) => self.looping(bound_names(&it.pat), Some(&it.expr), &it.body, &it.attrs),
            Expr::If(it) => {
                self.visit_expr(&it.cond);
                let (unseen, at) = (self.unseen.filter(|_| self.body.holding.watched), it.if_token.span);
                let then = Spot::of_block(&it.then_branch, &[]);
                self.branch(names_of_condition(&it.cond), unseen, then, at, |writes| {
                    writes.visit_block(&it.then_branch)
                });
                if let Some((_, other)) = &it.else_branch {
                    self.branch(Vec::new(), unseen, Spot::of_body(other), at, |writes| {
                        writes.visit_expr(other)
                    });
                }
            }
            Expr::Match(it) => {
                // Matching on `&mut state` writes nothing yet, and the arms' own writes are seen.
                match &*it.expr {
                    Expr::Reference(borrow) if self.related(&it.expr).is_some() => {
                        self.found.hides |= borrow.mutability.is_some()
                    }
                    scrutinee => self.visit_expr(scrutinee),
                }
                let unseen = self.unseen.filter(|_| self.body.holding.watched);
                for arm in &it.arms {
                    let (names, at) = (bound_names(syntax::arm_parts(arm).0), syntax::first(&arm.body));
                    self.branch(names, unseen, Spot::of_body(&arm.body), at, |writes| {
                        writes.visit_expr(&arm.body)
                    });
                }
            }
            Expr::Const(_) | Expr::Repeat(_) => {}
            // A closure that took the state's variable along could not be given its own copy to read.
            Expr::Closure(_) | Expr::Async(_) if !self.body.holding.watched || self.body.constant => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        // Hygiene keeps a macro from variables that it is not given, unless it was defined among them.
        let is_reachable = |word: &syn::Ident| {
            self.machine.state.iter().any(|path| *word == path.root)
                || self.scope.iter().any(|(name, alias)| alias.is_some() && word == name)
        };
        let is_local = self.body.block.stmts.iter().any(|statement| {
            matches!(statement, Stmt::Item(syn::Item::Macro(it)) if it.ident.as_ref().is_some_and(|name| call.path.is_ident(name)))
        });
        let changes = |word: &syn::Ident| word == "mut" || WRITERS.iter().any(|name| word == name);
        let may_write = !syntax::is_standard_macro(call) || syntax::mentions(&call.tokens, &changes);
        if is_local || (may_write && syntax::mentions(&call.tokens, &is_reachable)) {
            self.suspect(syntax::ends_of(&call.path).0);
            self.jumps = self.unseen;
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_pat(&mut self, _: &Pat) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}
