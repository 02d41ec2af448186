//! Follows statements, branches and loops.

use syn::{Block, Expr, Label, Lifetime, Pat, Stmt};

use super::live::{Live, Test};
use super::value::{Access, Case, FAILED, Spot, Term, Value};
use super::walk::{Frame, Joined, Target, Walk};
use crate::deed::Deed;
use crate::variables::{goes_on_with, made_from};
use crate::{place, syntax};

/// After so many rounds that changed a variable, a loop's variables are unknown.
const MOST_ROUNDS: usize = 3;

const TRUE_FALSE: [Deed; 2] = [Deed::True, Deed::False];

fn label_name(label: Option<&Lifetime>) -> Option<String> {
    label.map(|label| label.ident.to_string())
}

fn holds_state(value: &Value) -> bool {
    matches!(value, Value::Always(Term::Held(it)) if matches!(it.spot, Spot::State(_)) && it.access == Access::Place)
}

impl Walk<'_, '_> {
    pub fn block(&mut self, block: &Block) -> Value {
        let locals = self.frame.locals.len();
        self.frame.blocks.push(locals);
        let mut value = Value::UNKNOWN;
        for statement in &block.stmts {
            let Some(parts) = syntax::statement(statement) else {
                continue;
            };
            let start = parts.ends.0.start();
            if self.is_removed(parts.attributes, start) {
                continue;
            }
            self.simplify();
            if syntax::conditions(parts.attributes).is_empty() {
                self.cross(start, Deed::Runs);
                value = self.statement(statement);
                continue;
            }
            // Another build of the same run may lack it.
            let declared = self.frame.locals.len();
            self.maybe(|walk| {
                walk.cross(start, Deed::Runs);
                walk.statement(statement);
            });
            for local in &mut self.frame.locals[declared..] {
                local.value = Value::UNKNOWN;
            }
            value = Value::UNKNOWN;
        }
        self.frame.blocks.pop();
        self.drop_locals(locals, &value);
        self.frame.locals.truncate(locals);
        value
    }

    fn is_removed(&self, attributes: &[syn::Attribute], start: proc_macro2::LineColumn) -> bool {
        let removed = &self.machine.domain.removed;
        !attributes.is_empty() && removed.contains(&self.edge(start, Deed::Runs))
    }

    fn statement(&mut self, statement: &Stmt) -> Value {
        match statement {
            Stmt::Local(local) => self.declaration(local),
            Stmt::Expr(value, None) => return self.value(value),
            Stmt::Expr(value, Some(_)) => _ = self.expression(value),
            Stmt::Macro(it) if it.semi_token.is_none() => return self.macro_call(&it.mac),
            Stmt::Macro(it) => _ = self.macro_call(&it.mac),
            Stmt::Item(_) => {}
        }
        Value::UNKNOWN
    }

    fn declaration(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            for name in syntax::bound_names(&local.pat) {
                let value = self.own_variable(&name, local);
                self.declare(name, value.unwrap_or(Value::Cases(Vec::new())), true);
            }
            return;
        };
        self.is_unsure |= matches!(&*init.expr, Expr::Closure(_));
        if let Some((_, otherwise)) = &init.diverge {
            let locals = self.frame.locals.len();
            let outset = self.outset();
            let test = self.test_pattern(&init.expr, &local.pat);
            let end = syntax::last(&init.expr).end();
            let start = local.let_token.span.start();
            self.note_condition(&outset, start, end, &test);
            let test = self.cross_both(test, Some(&outset), end, TRUE_FALSE);
            let bound = self.frame.locals.split_off(locals);
            self.live = test.no;
            self.expression(otherwise);
            self.live = test.yes;
            self.frame.locals.extend(bound);
            return;
        }
        let first_closure = self.closures.len();
        let value = match &*init.expr {
            Expr::Async(it) if self.awaits(&local.pat) => self.kept_async_block(it),
            other => self.expression(other),
        };
        self.note_borrow(&init.expr, &local.pat);
        let pattern = match &local.pat {
            Pat::Type(typed) => &*typed.pat,
            pattern => pattern,
        };
        if let Pat::Ident(it) = pattern
            && let Some(variable) = self.own_variable(&syntax::plain(&it.ident), local)
        {
            for term in variable.terms() {
                self.write(term, &value);
            }
            return self.declare(syntax::plain(&it.ident), variable, false);
        }
        let own = |name: String| Some((self.own_variable(&name, local)?, name));
        let own = Vec::from_iter(syntax::bound_names(pattern).into_iter().filter_map(own));
        self.bind(pattern, &value);
        if let (Pat::Ident(_), Expr::Call(_) | Expr::Struct(_)) = (pattern, &*init.expr) {
            self.keep_for_drop(first_closure);
        }
        for (variable, name) in own.into_iter().filter(|it| holds_state(&it.0)) {
            for term in variable.terms() {
                self.write(term, &Value::UNKNOWN);
            }
            self.declare(name, variable, false);
        }
    }

    /// The step's variable that holds the state, if this is the first declaration of its name or it is the state.
    fn own_variable(&self, name: &str, local: &syn::Local) -> Option<Value> {
        let variable = Value::Always(self.variable(name, Default::default())?);
        let is_state = holds_state(&variable) && !self.is_namesake(name, local);
        let is_own = self.stack.len() <= 1 && (is_state || self.local(name).is_none());
        is_own.then_some(variable)
    }

    /// Whether a `let` in an inner block hides the state's variable, and does not go on with it.
    fn is_namesake(&self, name: &str, local: &syn::Local) -> bool {
        let Frame { locals, blocks, .. } = &self.frame;
        let state = locals
            .iter()
            .rposition(|it| it.name == name && holds_state(&it.value));
        let (Some(state), [_, .., inner]) = (state, &blocks[..]) else {
            return false;
        };
        let function = self.workspace.function(self.frame.function);
        let goes_on = || function.is_some_and(|it| goes_on_with(local, &made_from(it.body, name)));
        self.local(name) != Some(state) || (state < *inner && !goes_on())
    }

    /// Walks a condition that chooses between two ways.
    pub fn branch(&mut self, condition: &Expr) -> Test {
        let outset = self.outset();
        let test = self.condition(condition);
        self.cross_both(
            test,
            Some(&outset),
            syntax::last(condition).end(),
            TRUE_FALSE,
        )
    }

    /// Walks a value and matches it against a pattern, whose variables it declares.
    pub fn test_pattern(&mut self, value: &Expr, pattern: &Pat) -> Test {
        let tested = self.expression(value);
        self.note_borrow(value, pattern);
        let mut cases = self.cases(&tested);
        self.try_pattern(&mut cases, pattern).0
    }

    /// A `ref mut` can change the variable that is matched.
    fn note_borrow(&mut self, value: &Expr, pattern: &Pat) {
        if let Some(local) = self.root_variable(value)
            && self.frame.locals[local].is_mutable
            && syntax::binds_by_reference(pattern) == Some(true)
        {
            self.forget(local);
        }
    }

    /// The variable that a place starts from.
    pub fn root_variable(&self, value: &Expr) -> Option<usize> {
        let Expr::Path(it) = place::start(value) else {
            return None;
        };
        self.local(&syntax::plain(it.path.get_ident()?))
    }

    pub fn if_expression(&mut self, it: &syn::ExprIf) -> Value {
        let locals = self.frame.locals.len();
        let mut joined = Joined::default();
        let test = self.branch(&it.cond);
        self.live = test.yes;
        let value = self.block(&it.then_branch);
        self.leave(&value, &mut joined);
        self.frame.locals.truncate(locals);
        self.live = test.no;
        let value = match &it.else_branch {
            Some((_, otherwise)) => self.value(otherwise),
            None => Value::UNKNOWN,
        };
        self.leave(&value, &mut joined);
        self.join(joined)
    }

    pub fn match_expression(&mut self, it: &syn::ExprMatch) -> Value {
        let tested = self.expression(&it.expr);
        let mut remaining = self.cases_for_arms(&tested, &it.arms);
        let mut joined = Joined::default();
        for arm in &it.arms {
            let (pattern, guard) = syntax::arm_parts(arm);
            let start = syntax::ends_of(pattern).0.start();
            if self.is_removed(&arm.attrs, start) {
                continue;
            }
            self.note_borrow(&it.expr, pattern);
            let locals = self.frame.locals.len();
            let (test, matched) = self.try_pattern(&mut remaining, pattern);
            if !syntax::conditions(&arm.attrs).is_empty() {
                remaining.extend(matched.iter().cloned());
            }
            self.live = test.yes;
            if let Some(guard) = guard {
                let test = self.branch(guard);
                self.live = test.no;
                remaining.extend(self.cases(&Value::Cases(matched)));
                self.live = test.yes;
            }
            self.cross(start, Deed::Runs);
            let value = self.body(&arm.body);
            self.leave(&value, &mut joined);
            self.frame.locals.truncate(locals);
        }
        self.join(joined)
    }

    /// Walks the body of an arm or a closure, which is a statement unless it is a block.
    pub fn body(&mut self, body: &Expr) -> Value {
        self.cross(syntax::first(body).start(), Deed::Runs);
        self.value(body)
    }

    pub fn while_loop(&mut self, it: &syn::ExprWhile) -> Value {
        self.repeat(it.label.as_ref(), |walk| {
            let test = walk.branch(&it.cond);
            walk.live = test.yes;
            walk.block(&it.body);
            test.no
        })
    }

    pub fn for_loop(&mut self, it: &syn::ExprForLoop) -> Value {
        let items = self.value(&it.expr);
        let holder = items.terms().find(|it| it.holds()).cloned();
        let next = holder
            .map(|it| self.methods(&it, "next", &[]))
            .unwrap_or_default();
        let end = syntax::last(&it.expr).end();
        self.repeat(it.label.as_ref(), |walk| {
            if !next.is_empty() {
                walk.call_any(&next, std::slice::from_ref(&items));
            }
            let test = walk.cross_both(Test::of(None, &walk.live), None, end, TRUE_FALSE);
            walk.live = test.yes;
            walk.bind(&it.pat, &Value::UNKNOWN);
            walk.block(&it.body);
            test.no
        })
    }

    /// Walks a loop until it brings no new state round. `round` gives what leaves the loop at its head.
    pub fn repeat(&mut self, label: Option<&Label>, round: impl Fn(&mut Self) -> Live) -> Value {
        let (entry, started) = (self.live.clone(), self.history.now());
        let locals = self.frame.locals.len();
        let assignments = |walk: &Self| -> Vec<usize> {
            let outer = walk.frame.locals[..locals].iter();
            outer.map(|it| it.assigned.len()).collect()
        };
        self.frame.targets.push(Target {
            label: label_name(label.map(|it| &it.name)),
            is_loop: true,
            ..Target::default()
        });
        // The states that a write has brought back to the head.
        let mut returned = Live::default();
        let mut ended = Live::default();
        let mut changes = 0;
        loop {
            let before = assignments(self);
            ended.add(&round(self));
            self.frame.locals.truncate(locals);
            let target = self.frame.targets.last_mut().expect("it was pushed above");
            self.live.add(&std::mem::take(&mut target.continues));
            let written = self.live.iter().filter(|(moment, _)| *moment >= started);
            let new = self.history.states(&written.collect()).without(&returned);
            returned.add(&new);
            let after = assignments(self);
            if after != before && changes <= MOST_ROUNDS {
                changes += 1;
                for local in
                    (0..locals).filter(|&at| changes > MOST_ROUNDS && after[at] != before[at])
                {
                    self.frame.locals[local].value = Value::UNKNOWN;
                }
                self.live = self.history.afresh(&returned);
                self.live.add(&entry);
            } else if new.is_empty() {
                break;
            } else {
                self.live = self.history.afresh(&new);
            }
        }
        let mut target = self.frame.targets.pop().expect("it was pushed above");
        self.live = ended;
        self.leave(&Value::UNKNOWN, &mut target.breaks);
        self.join(target.breaks)
    }

    pub fn labelled_block(&mut self, label: &Label, block: &Block) -> Value {
        self.frame.targets.push(Target {
            label: label_name(Some(&label.name)),
            ..Target::default()
        });
        let value = self.block(block);
        let mut target = self.frame.targets.pop().expect("it was pushed above");
        self.leave(&value, &mut target.breaks);
        self.join(target.breaks)
    }

    fn target(&self, label: Option<&Lifetime>) -> Option<usize> {
        let label = label_name(label);
        self.frame.targets.iter().rposition(|target| match label {
            Some(_) => target.label == label,
            None => target.is_loop,
        })
    }

    pub fn break_to(&mut self, label: Option<&Lifetime>, value: &Value) {
        if let Some(at) = self.target(label) {
            let mut breaks = std::mem::take(&mut self.frame.targets[at].breaks);
            self.leave(value, &mut breaks);
            self.frame.targets[at].breaks = breaks;
        }
        self.live = Live::default();
    }

    pub fn continue_at(&mut self, label: Option<&Lifetime>) {
        let live = std::mem::take(&mut self.live);
        if let Some(at) = self.target(label) {
            self.frame.targets[at].continues.add(&live);
        }
    }

    /// Walks a `?` that ends at `end`.
    pub fn question_mark(&mut self, value: &Value, end: proc_macro2::LineColumn) -> Value {
        let (inner, failures) = self.outcomes(value);
        let live_of = |cases: &[Case]| cases.iter().flat_map(|case| case.live.iter()).collect();
        let test = Test {
            yes: live_of(&inner),
            no: live_of(&failures),
        };
        let test = self.cross_both(test, None, end, [Deed::Succeeds, Deed::Fails]);
        self.live = test.no;
        self.drop_locals(self.frame.first_variable, &Value::UNKNOWN);
        self.exit(&Value::Always(Term::word(FAILED)));
        self.live = test.yes;
        self.current(&Value::Cases(inner))
    }
}
