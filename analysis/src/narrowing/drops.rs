//! Runs the `Drop` of a guard that holds the state.

use super::value::{Term, Value};
use super::walk::Walk;
use super::workspace::Types;

impl Walk<'_, '_> {
    /// Drops the variables from a position on, last first, but for one that is part of `kept`.
    pub fn drop_locals(&mut self, first: usize, kept: &Value) {
        for local in (first..self.frame.locals.len()).rev() {
            if let Some(closure) = self.frame.locals[local].on_drop {
                self.is_unsure = true;
                self.maybe(|walk| _ = walk.call_closure(closure, &[]));
            }
            let value = &self.frame.locals[local].value;
            if value.terms().any(is_guard) && !kept.terms().any(is_guard) {
                self.drop_value(&self.read(local));
            }
        }
    }

    /// If the latest variable is named as a scope's guard is, has it run the closure that it was made with.
    pub fn keep_for_drop(&mut self, first_closure: usize) {
        let closure = (first_closure < self.closures.len()).then_some(first_closure);
        if let Some(local) = self.frame.locals.last_mut()
            && (local.name.starts_with('_') || local.name.contains("guard"))
        {
            local.on_drop = closure;
        }
    }

    pub fn drop_value(&mut self, value: &Value) {
        if !value.terms().any(is_guard) {
            return;
        }
        self.for_each_case(self.cases(value), |walk, term| {
            if let Term::Named(it) = term {
                let of = it.of.map(Types::of).unwrap_or_default();
                let drops = walk.workspace.members(&of, "drop", |_| true);
                if is_guard(term) && !drops.is_empty() {
                    // It may have been moved or defused.
                    walk.is_unsure = true;
                    walk.call_any(&drops, &[Value::Always(term.clone())]);
                }
            }
            Value::UNKNOWN
        });
    }
}

fn is_guard(term: &Term) -> bool {
    matches!(term, Term::Named(it) if it.of.is_some() && term.holds())
}
