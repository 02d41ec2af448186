//! Calls of macros. The workspace's own are expanded; of others, the arguments are walked where they can be read.

use std::collections::BTreeSet;
use std::rc::Rc;

use syn::{Block, Expr, Macro};

use super::live::Test;
use super::macro_call::{Arguments, MacroCall, expansion};
use super::outline::Kind;
use super::value::{FAILED, Term, Value};
use super::walk::{Joined, Walk};
use crate::macro_call::{self, Matches, SelectArm};
use crate::syntax::{self, last_name};

/// A macro may call itself for each of its tokens.
const DEEPEST_EXPANSION: usize = 24;

impl Walk<'_, '_> {
    /// A macro that a function defines is not known in another.
    fn can_see(&self, file: usize, definition: &Macro) -> bool {
        let (workspace, here) = (self.workspace, self.frame.function);
        let holds = |body: &Block, span: proc_macro2::Span| {
            let braces = body.brace_token.span;
            (braces.open().start()..=braces.close().start()).contains(&span.start())
        };
        let all = workspace.definitions(std::iter::once(file));
        let mut around = all
            .into_iter()
            .filter_map(|id| workspace.function(id))
            .filter(|it| holds(it.body, definition.bang_token.span));
        let caller = workspace.function(here).filter(|_| here.file == file);
        around.all(|it| caller.is_some_and(|own| holds(it.body, own.body.brace_token.span.open())))
    }

    fn expansions(&self, call: &Macro, name: &str) -> Vec<Block> {
        if self.open_macros >= DEEPEST_EXPANSION {
            return Vec::new();
        }
        let is_own = call.path.segments.len() == 1 || call.path.segments[0].ident == "crate";
        let mut definitions = Vec::new();
        for id in self.workspace.named(name, |_| is_own) {
            if let Kind::Macro(definition) = self.workspace.get(id).kind
                && self.can_see(id.file, definition)
            {
                definitions.push((id.file == self.frame.function.file, definition));
            }
        }
        let is_near = definitions.iter().any(|it| it.0);
        let meant = definitions.into_iter().filter(|it| it.0 == is_near);
        let all: Option<Vec<Block>> = meant.map(|(_, it)| expansion(it, call)).collect();
        all.unwrap_or_default()
    }

    /// Which of several definitions a build has is not known, so any may run.
    fn expand(&mut self, expansions: &[Block]) -> Value {
        let (before, mut joined) = (self.live.clone(), Joined::default());
        self.open_macros += 1;
        for block in expansions {
            self.live = before.clone();
            let value = self.block(block);
            self.leave(&value, &mut joined);
        }
        self.open_macros -= 1;
        self.join(joined)
    }

    fn read_macro(&self, call: &Macro) -> MacroCall {
        let name = last_name(&call.path);
        let mut read = MacroCall {
            arguments: Arguments::of(call, &name),
            expansions: self.expansions(call, &name),
            words: BTreeSet::new(),
            writes: false,
            jumps: !macro_call::only_shows(call) && !macro_call::is_no_code(&name),
            name,
        };
        if !read.expansions.is_empty() {
            return read;
        }
        let mut pending = Vec::new();
        if !macro_call::is_standard(call) {
            pending.push(read.name.clone());
        }
        let mut rules = vec![];
        if matches!(read.arguments, Arguments::Unread) {
            rules.push((self.frame.function.file, call));
        }
        let mut seen = BTreeSet::new();
        while let Some(name) = pending.pop() {
            for id in self.workspace.named(&name, |_| true) {
                if let Kind::Macro(definition) = self.workspace.get(id).kind
                    && seen.insert(id)
                {
                    rules.push((id.file, definition));
                    macro_call::each_call(definition.tokens.clone(), &mut |name, _| {
                        pending.push(name.to_string());
                    });
                }
            }
        }
        for (file, tokens) in rules {
            let span = tokens.delimiter.span();
            let lines =
                (file, span.open().start().line as u32)..=(file, span.close().start().line as u32);
            read.writes |= self
                .machine
                .domain
                .write_lines
                .range(lines)
                .next()
                .is_some();
            syntax::each_token(tokens.tokens.clone(), &mut |token| {
                _ = read.words.insert(token.to_string())
            });
        }
        if !seen.is_empty() || matches!(read.arguments, Arguments::Select(_)) {
            read.jumps = ["return", "break", "continue", "?"]
                .iter()
                .any(|word| read.words.contains(*word));
        }
        read
    }

    pub fn macro_call(&mut self, call: &Macro) -> Value {
        let key = std::ptr::from_ref(call);
        let read = match self.cache.macros.get(&key) {
            Some(known) => known.clone(),
            None => Rc::new(self.read_macro(call)),
        };
        self.cache.macros.insert(key, read.clone());
        if !read.expansions.is_empty() {
            return self.expand(&read.expansions);
        }
        let mut is_handed = false;
        match &read.arguments {
            Arguments::Matches(matches) => return self.matches(matches),
            Arguments::Expressions(arguments) if macro_call::is_assertion(&read.name) => {
                self.assertion(&read.name, arguments);
                return Value::UNKNOWN;
            }
            Arguments::Expressions(arguments) if read.name == "try" && arguments.len() == 1 => {
                let value = self.expression(&arguments[0]);
                return self.question_mark(&value, call.bang_token.span.end());
            }
            Arguments::Expressions(arguments) => {
                let mut walk_all = |walk: &mut Self| {
                    for (at, argument) in arguments.iter().enumerate() {
                        let value = walk.expression(argument);
                        is_handed |= value.holds();
                        if at == 0 && matches!(&*read.name, "write" | "writeln") {
                            walk.lend_instance(&value);
                        }
                    }
                };
                if macro_call::is_standard(call) {
                    walk_all(self);
                } else {
                    self.maybe(walk_all);
                }
            }
            Arguments::Select(arms) => self.select(arms),
            Arguments::Stream(block) => return self.async_block(block),
            Arguments::Unread => is_handed = true,
        }
        self.guess_expansion(&read, is_handed);
        if macro_call::diverges(call) {
            if read.name == "bail" {
                self.exit(&Value::Always(Term::word(FAILED)));
            }
            self.live = Default::default();
        }
        Value::UNKNOWN
    }

    /// Does what the code that a macro expands to may do, to judge by its words.
    fn guess_expansion(&mut self, read: &MacroCall, is_handed: bool) {
        if read.writes {
            self.write_anything();
        }
        let instance = self.local("self").map(|local| self.read(local));
        if let (Some(Value::Always(instance @ Term::Held(held))), true) = (&instance, is_handed) {
            for word in read.words.iter().filter(|word| syntax::is_identifier(word)) {
                let mut methods = self
                    .workspace
                    .members(&held.types, word, |file| self.machine.is_relevant[file]);
                methods.retain(|&id| {
                    self.workspace
                        .function(id)
                        .is_some_and(|it| it.signature.receiver().is_some())
                });
                if !methods.is_empty() {
                    self.is_unsure = true;
                    self.maybe(|walk| {
                        _ = walk.call_any(&methods, &[Value::Always(instance.clone())])
                    });
                }
            }
        }
        for local in 0..self.frame.locals.len() {
            let variable = &self.frame.locals[local];
            if variable.is_mutable
                && (read.words.contains(&variable.name) || read.words.contains("="))
            {
                self.forget(local);
            }
        }
        if read.jumps {
            self.maybe(|walk| walk.exit(&Value::UNKNOWN));
            if read.words.contains("break") {
                self.maybe(|walk| walk.break_to(None, &Value::UNKNOWN));
            }
            if read.words.contains("continue") {
                self.maybe(|walk| walk.continue_at(None));
            }
        }
        self.is_unsure |= matches!(read.arguments, Arguments::Unread);
    }

    fn matches(&mut self, call: &Matches) -> Value {
        let locals = self.frame.locals.len();
        let mut test = self.test_pattern(&call.value, &call.pattern);
        if let Some((_, guard)) = &call.guard {
            self.live = test.yes.clone();
            test.and_then(self.branch(guard));
        }
        self.frame.locals.truncate(locals);
        self.live = test.clone().either();
        Value::of_test(test)
    }

    /// Only what passes an assertion goes on.
    fn assertion(&mut self, name: &str, arguments: &[Expr]) {
        // A release build lacks it.
        self.is_unsure |= name.starts_with("debug_");
        let test = match (name.trim_start_matches("debug_"), arguments) {
            ("assert", [condition, ..]) => self.condition(condition),
            ("assert_eq" | "assert_ne", [left, right, ..]) => {
                let (left, right) = (self.value(left), self.value(right));
                let test = self.equal(&left, &right);
                if name.ends_with("_eq") {
                    test
                } else {
                    test.negated()
                }
            }
            _ => Test::of(None, &self.live),
        };
        self.live = test.yes;
    }

    fn select(&mut self, arms: &[SelectArm]) {
        self.is_unsure = true;
        let first = self.live.clone();
        for guard in arms.iter().filter_map(|it| it.guard.as_ref()) {
            self.branch(guard);
            // Another arm's future may change the state before this one's is ready.
            self.live = first.clone();
        }
        for future in arms.iter().filter_map(|it| it.future.as_ref()) {
            self.maybe(|walk| _ = walk.expression(future));
        }
        let (before, locals) = (self.live.clone(), self.frame.locals.len());
        let mut joined = Joined::default();
        for arm in arms {
            self.live = before.clone();
            if let Some(pattern) = &arm.pattern {
                self.bind(pattern, &Value::UNKNOWN);
            }
            self.body(&arm.body);
            self.leave(&Value::UNKNOWN, &mut joined);
            self.frame.locals.truncate(locals);
        }
        self.join(joined);
    }
}
