//! Which variables a body declares, and what it makes them from.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Pat};

use crate::macro_call;
use crate::syntax::{self, bound_names, is_punct};

/// The functions that start a thread or a task.
const SPAWNING: [&str; 3] = ["spawn", "spawn_blocking", "spawn_local"];

/// Whether a `let` makes its value from one of these variables.
pub fn goes_on_with(local: &syn::Local, names: &[String]) -> bool {
    let init = local.init.as_ref();
    init.is_some_and(|it| uses(it.expr.to_token_stream(), names))
}

fn uses(tokens: TokenStream, names: &[String]) -> bool {
    !mentions(tokens, names).is_empty()
}

/// The first byte of each word that may be one of these variables. A field or a method of the same name is none, and a `{name}` in a string is one.
pub(crate) fn mentions(tokens: TokenStream, names: &[String]) -> Vec<usize> {
    let (tokens, mut found) = (Vec::from_iter(tokens), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let before = |back| at.checked_sub(back).map(|it| &tokens[it]);
        let is_member = is_punct(before(1), ".") && !is_punct(before(2), ".");
        match token {
            TokenTree::Group(group) => found.extend(mentions(group.stream(), names)),
            TokenTree::Ident(word) if !is_member && names.iter().any(|it| word == it) => {
                found.push(word.span().byte_range().start);
            }
            TokenTree::Literal(text) if names.iter().any(|it| is_formatted(text, it)) => {
                found.push(text.span().byte_range().start);
            }
            _ => {}
        }
    }
    found
}

fn is_formatted(literal: &proc_macro2::Literal, name: &str) -> bool {
    let text = literal.to_string();
    let mut arguments = text.split('{').skip(1);
    arguments.any(|it| {
        it.strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(['}', ':']))
    })
}

/// What some code is sure to do with a variable from outside it, or a field such as `a.b`, as a whole. A `move` then takes all of that along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Nothing,
    Read,
    /// A method is called on it.
    Called,
    /// It is assigned to, or borrowed mutably.
    Written,
}

impl Use {
    pub fn in_expression(code: &Expr, name: &str) -> Self {
        let mut search = Uses::new(name);
        search.visit_expr(code);
        search.most
    }

    pub fn in_block(code: &Block, name: &str) -> Self {
        let mut search = Uses::new(name);
        search.visit_block(code);
        search.most
    }
}

struct Uses<'a> {
    name: &'a str,
    most: Use,
    /// Whether a pattern has bound the name, so that later uses may be of another variable.
    is_hidden: bool,
}

impl<'a> Uses<'a> {
    fn new(name: &'a str) -> Self {
        Self {
            name,
            most: Use::Nothing,
            is_hidden: false,
        }
    }

    fn is_it(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Path(_) | Expr::Field(_))
            && syntax::text(expr).replace(' ', "") == self.name
    }
}

/// The `a` of `a.b`.
fn root_of(place: &str) -> &str {
    place.split('.').next().unwrap_or(place)
}

impl Visit<'_> for Uses<'_> {
    fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
        self.is_hidden |= it.ident == root_of(self.name);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let (place, kind) = match expr {
            Expr::Field(it) if self.is_it(&it.base) => return,
            Expr::Assign(it) => (&*it.left, Use::Written),
            Expr::Reference(it) if it.mutability.is_some() => (&*it.expr, Use::Written),
            Expr::MethodCall(it) => (&*it.receiver, Use::Called),
            Expr::Struct(it) => return it.fields.iter().for_each(|it| self.visit_expr(&it.expr)),
            other => (other, Use::Read),
        };
        if !self.is_hidden && self.is_it(place) {
            self.most = self.most.max(kind);
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for arm in macro_call::select_arms(call) {
            arm.pattern.iter().for_each(|it| self.visit_pat(it));
            self.visit_expr(&arm.body);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Whether the `move` closure or block at these bytes goes on with a function's variable, and has no mere copy of it.
pub fn takes_over(function: &Block, inner: Range<usize>, name: &str, inside: Use) -> bool {
    let all = mentions(function.to_token_stream(), &[root_of(name).to_owned()]);
    let writes = match inside {
        Use::Written => true,
        // Where the function writes it too, the method is more likely to log it.
        Use::Called => {
            Use::in_block(&without_declaration(function, root_of(name)), name) < Use::Written
        }
        Use::Read | Use::Nothing => false,
    };
    // A task that writes its copy lives on by itself, unless the function goes on with its result.
    let is_task = inside == Use::Written && syntax::has_word(function, &SPAWNING);
    (is_task && !comes_back(function, &inner, root_of(name)))
        || (writes && all.iter().all(|&at| at < inner.end))
}

/// Whether a body sends a variable to another task, or spawns one that takes it along and calls it or writes one of these places in it.
pub fn is_changed_by_task(body: &Block, name: &str, places: &[String]) -> bool {
    /// What is spawned, and what is sent.
    struct Tasks<'a>(Vec<&'a Expr>, Vec<&'a Expr>);
    impl<'a> Visit<'a> for Tasks<'a> {
        fn visit_expr(&mut self, expr: &'a Expr) {
            match expr {
                Expr::Call(it) if syntax::has_word(&it.func, &SPAWNING) => self.0.extend(&it.args),
                Expr::MethodCall(it) if SPAWNING.iter().any(|name| it.method == name) => {
                    self.0.extend(&it.args)
                }
                Expr::MethodCall(it) if it.method == "send" || it.method == "try_send" => {
                    self.1.extend(&it.args)
                }
                _ => {}
            }
            visit::visit_expr(self, expr);
        }
    }
    let mut tasks = Tasks(Vec::new(), Vec::new());
    tasks.visit_block(body);
    let is_sent = tasks
        .1
        .iter()
        .any(|it| Use::in_expression(it, name) == Use::Read);
    is_sent
        || tasks.0.into_iter().any(|task| {
            let is_written = |place: &String| Use::in_expression(task, place) == Use::Written;
            let whole = Use::in_expression(task, name);
            whole >= Use::Called || (whole == Use::Read && places.iter().any(is_written))
        })
}

/// Whether a variable gets a value after these bytes that may be made from them, as in `let state = task.join()`.
fn comes_back(function: &Block, inner: &Range<usize>, name: &str) -> bool {
    struct Values<'a>(&'a str, Vec<&'a Expr>);
    impl<'a> Visit<'a> for Values<'a> {
        fn visit_local(&mut self, it: &'a syn::Local) {
            let is_it = bound_names(&it.pat).iter().any(|name| name == self.0);
            self.1
                .extend(it.init.iter().filter(|_| is_it).map(|it| &*it.expr));
            visit::visit_local(self, it);
        }

        fn visit_expr_assign(&mut self, it: &'a syn::ExprAssign) {
            if syntax::has_word(&it.left, &[self.0]) {
                self.1.push(&it.right);
            }
            visit::visit_expr_assign(self, it);
        }
    }
    let (mut values, made) = (Values(name, Vec::new()), made_from(function, name));
    values.visit_block(function);
    let mut later = values
        .1
        .iter()
        .filter(|it| syntax::range(it).end > inner.end);
    later.any(|it| uses(it.to_token_stream(), &made))
}

/// A body without the statement that declares a variable.
fn without_declaration(body: &Block, name: &str) -> Block {
    let mut rest = body.clone();
    rest.stmts.retain(|it| !matches!(it, syn::Stmt::Local(it) if bound_names(&it.pat).iter().any(|it| it == name)));
    rest
}

/// A variable, and those that a body makes from it, directly or not.
pub fn made_from(body: &Block, name: &str) -> Vec<String> {
    struct Made(Vec<String>);
    impl Made {
        fn bind(&mut self, pattern: &Pat, value: &Expr) {
            if uses(value.to_token_stream(), &self.0) {
                self.0.extend(bound_names(pattern));
            }
        }
    }
    impl Visit<'_> for Made {
        fn visit_local(&mut self, it: &syn::Local) {
            visit::visit_local(self, it);
            it.init
                .iter()
                .for_each(|init| self.bind(&it.pat, &init.expr));
        }

        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::Let(it) => self.bind(&it.pat, &it.expr),
                Expr::Match(it) => it.arms.iter().for_each(|arm| self.bind(&arm.pat, &it.expr)),
                _ => {}
            }
            visit::visit_expr(self, expr);
        }
    }
    let mut made = Made(vec![name.to_owned()]);
    made.visit_block(body);
    made.0
}

/// Whether a block has a `let` of this name.
pub fn declares(block: &Block, name: &str) -> bool {
    find_declaration(block, name, true)
}

/// The same, outside its closures and async blocks.
pub fn declares_itself(block: &Block, name: &str) -> bool {
    find_declaration(block, name, false)
}

fn find_declaration(block: &Block, name: &str, enters_closures: bool) -> bool {
    struct Search<'a> {
        name: &'a str,
        enters_closures: bool,
        is_found: bool,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_local(&mut self, it: &syn::Local) {
            self.is_found |= bound_names(&it.pat).iter().any(|name| name == self.name);
            visit::visit_local(self, it);
        }

        fn visit_expr(&mut self, expr: &Expr) {
            if self.enters_closures || !matches!(expr, Expr::Closure(_) | Expr::Async(_)) {
                visit::visit_expr(self, expr);
            }
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            if let Some(stream) = macro_call::stream_block(call) {
                self.visit_expr(&Expr::Async(stream));
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    let mut search = Search {
        name,
        enters_closures,
        is_found: false,
    };
    search.visit_block(block);
    search.is_found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_made_from_another_and_not_from_its_namesakes() {
        let body = syn::parse_quote!({
            let a = next(state);
            let field = peer.state;
            let range = 0..a;
            let other = peer.state();
            if let Some(b) = a.check() {}
            match b {
                Ok(c) => {}
            }
            for d in others {}
        });
        let made = made_from(&body, "state").join(" ");
        assert_eq!(made, "state a range b c");
        assert!(declares(&body, "other") && !declares(&body, "d"));
    }

    #[test]
    fn a_closure_takes_over_what_the_function_has_done_with() {
        for (text, expected) in [
            ("let mut s = A; spawn(move || <s = B>)", true),
            ("let mut s = A; spawn(move || <s.advance()>)", true),
            ("let mut s = A; s = B; spawn(move || <step(&mut s)>)", true),
            (
                "let mut s = A; loop { s = B; spawn(move || <s.log()>) }",
                false,
            ),
            ("let mut s = A; call(move || <s = B>); s = C", false),
            (
                "let mut s = A; if b { spawn(move || <s = B>) } else { s = C }",
                true,
            ),
            (
                "let mut s = A; let task = spawn(move || <s = B>); s = task.join()",
                false,
            ),
            ("let mut s = A; spawn(move || <peer.s = B>)", false),
            ("let mut s = A; spawn(move || <s.id.log()>)", false),
            ("let mut s = A; spawn(move || <Event { s: B }>)", false),
            ("let mut s = A; spawn(move || <info!(s = 1)>)", false),
            (
                "let mut s = A; spawn(move || <for s in all { s.log() }>)",
                false,
            ),
        ] {
            let inner = text.find('<').unwrap() + 1..text.find('>').unwrap();
            let inside = Use::in_expression(&syn::parse_str(&text[inner.clone()]).unwrap(), "s");
            let body = syn::parse_str(&format!("{{{}}}", text.replace(['<', '>'], " "))).unwrap();
            assert_eq!(takes_over(&body, inner, "s", inside), expected, "{text}");
        }
    }
}
