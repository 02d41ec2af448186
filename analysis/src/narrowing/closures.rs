//! Closures and async blocks, which run later than they are written, if at all.

use std::rc::Rc;

use quote::ToTokens;

use super::value::{Access, Term, Value};
use super::walk::{Closure, Frame, Local, Walk};
use super::workspace::Id;
use crate::function::Function;
use crate::syntax;

/// Ends a closure that is handed to itself.
const DEEPEST_CLOSURE: usize = 48;

/// How often a function of this name runs the closure that it is given.
enum Runs {
    /// On another thread or task, which has no step.
    Elsewhere,
    Once,
    Repeatedly,
    AtMostOnce,
    /// Up to any point, at which it may panic.
    InPart,
}

impl Runs {
    fn of(name: &str) -> Self {
        match name {
            _ if name.starts_with("spawn") => Self::Elsewhere,
            "with" | "with_borrow" | "with_borrow_mut" | "lock" | "free" | "scope" | "block_on" => {
                Self::Once
            }
            "catch_unwind" => Self::InPart,
            "for_each" | "try_for_each" | "map" | "filter" | "filter_map" | "flat_map" | "fold"
            | "try_fold" | "any" | "all" | "find" | "find_map" | "position" | "retain"
            | "take_while" | "skip_while" | "map_while" | "poll_fn" | "from_fn" => Self::Repeatedly,
            _ => Self::AtMostOnce,
        }
    }
}

impl Walk<'_, '_> {
    pub fn closure(&mut self, it: &syn::ExprClosure) -> Value {
        let code = self.cache.closures.entry(std::ptr::from_ref(it));
        let code = code.or_insert_with(|| Rc::new(it.clone())).clone();
        self.capture(code)
    }

    /// Whether the function awaits a variable itself, and does not leave that to a macro or to other code.
    pub fn awaits(&self, variable: &syn::Pat) -> bool {
        let (syn::Pat::Ident(it), Some(function)) =
            (variable, self.workspace.function(self.frame.function))
        else {
            return false;
        };
        let mut words = Vec::new();
        syntax::each_word(function.body.to_token_stream(), &mut |word| {
            words.push(word.clone())
        });
        words
            .windows(2)
            .any(|pair| pair[0] == it.ident && pair[1] == "await")
    }

    /// An async block in such a variable is a closure that its `.await` calls.
    pub fn kept_async_block(&mut self, it: &syn::ExprAsync) -> Value {
        self.is_unsure = true;
        let block = &it.block;
        let code = self.cache.closures.entry(std::ptr::from_ref(it).cast());
        let code = code
            .or_insert_with(|| Rc::new(syn::parse_quote!(|| #block)))
            .clone();
        self.capture(code)
    }

    pub fn awaited(&mut self, future: &syn::Expr) -> Value {
        self.is_unsure = true;
        let value = self.value(future);
        if value.terms().any(|it| matches!(it, Term::Closure(_))) {
            return self.invoke(&value, &[]);
        }
        value
    }

    fn capture(&mut self, code: Rc<syn::ExprClosure>) -> Value {
        // Its assignments reach only its own list of variables.
        for local in 0..self.frame.locals.len() {
            let Local {
                name, is_mutable, ..
            } = &self.frame.locals[local];
            if *is_mutable && syntax::has_word(&code.body, &[name]) {
                self.forget(local);
            }
        }
        self.closures.push(Rc::new(Closure {
            code,
            function: self.frame.function,
            is_own: self.frame.is_own,
            captured: self.frame.locals.clone(),
        }));
        let at = self.closures.len() - 1;
        self.never(|walk| _ = walk.call_closure(at, &[]));
        Value::Always(Term::Closure(at))
    }

    pub fn call_closure(&mut self, at: usize, arguments: &[Value]) -> Value {
        if self.stack.len() > DEEPEST_CLOSURE {
            return Value::UNKNOWN;
        }
        let closure = self.closures[at].clone();
        let frame = Frame {
            locals: closure.captured.clone(),
            ..Frame::new(closure.function, closure.is_own)
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.stack
            .push((closure.function, Default::default(), Vec::new()));
        for (at, pattern) in closure.code.inputs.iter().enumerate() {
            self.bind(pattern, arguments.get(at).unwrap_or(&Value::UNKNOWN));
        }
        self.frame.first_variable = self.frame.locals.len();
        let value = self.body(&closure.code.body);
        self.exit(&value);
        self.stack.pop();
        let frame = std::mem::replace(&mut self.frame, outer);
        self.join(frame.exits)
    }

    /// Runs a closure or a function for the foreign function `name`, which may lend it what it was called on.
    pub fn run_callback(&mut self, name: &str, callback: &Value, lent: Option<&Value>) -> Value {
        let lend = |term: Term| match &term {
            Term::Held(held) if held.access == Access::Place => held.with(Access::Mutable),
            _ => term,
        };
        let arguments = Vec::from_iter(lent.map(|value| value.clone().map(lend)));
        self.is_unsure = true;
        match Runs::of(name) {
            Runs::Elsewhere => {}
            Runs::Once => return self.invoke(callback, &arguments),
            Runs::AtMostOnce => self.maybe(|walk| _ = walk.invoke(callback, &arguments)),
            Runs::InPart => {
                let (started, layers) = (self.history.now(), self.live.any_layers());
                self.maybe(|walk| _ = walk.invoke(callback, &arguments));
                let passed = self.history.states(
                    &(started..self.history.now())
                        .map(|it| (it, layers))
                        .collect(),
                );
                let passed = self.history.afresh(&passed);
                self.live.add(&passed);
            }
            Runs::Repeatedly => {
                self.repeat(None, |walk| {
                    let before = walk.live.clone();
                    walk.invoke(callback, &arguments);
                    before
                });
            }
        }
        Value::UNKNOWN
    }

    /// A closure that a step returns runs after it, and belongs to a state only if it writes one.
    pub fn run_returned(&mut self, id: Id, function: Function<'_>, returned: &Value) {
        if !returned.terms().any(|it| matches!(it, Term::Closure(_))) {
            return;
        }
        self.is_unsure = true;
        if self.machine.has_write(id, function) {
            self.maybe(|walk| _ = walk.invoke(returned, &[]));
        }
    }

    /// Any other async block is taken to run where it stands, if at all.
    pub fn async_block(&mut self, it: &syn::ExprAsync) -> Value {
        self.is_unsure = true;
        self.maybe(|walk| {
            let outer = std::mem::take(&mut walk.frame.exits);
            walk.block(&it.block);
            let exits = std::mem::replace(&mut walk.frame.exits, outer);
            walk.live.add(&exits.live);
        });
        Value::UNKNOWN
    }
}
