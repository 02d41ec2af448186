//! Walks a step's body, and reads the event and a state that it has by value wherever their variables get a value.

use proc_macro2::Span;
use statecov_analysis::function::Function;
use statecov_analysis::macro_call;
use statecov_analysis::place::Place;
use statecov_analysis::syntax::{self, bound_names};
use statecov_analysis::variables::{Use, declares_itself, goes_on_with, made_from, takes_over};
use statecov_analysis::write::Write;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt};

use super::giving::Giving;
use super::holding::{Access, parameter};
use super::path::{NO_STATE_YET, StatePath};
use super::probes::{Probes, Surroundings};
use super::shape::Shape;
use super::waits::{self, AsyncBody};
use crate::edit::{GroupId, Layer, Plan, Purpose, labelled};
use crate::names::{RUNTIME, STEP};
use crate::spot::Spot;

pub(super) struct Variables<'a> {
    pub machine: &'a Probes,
    function: Function<'a>,
    giving: Option<&'a Giving<'a>>,
    access: Access,
    pub around: &'a Surroundings<'a>,
    pub plan: &'a mut Plan,
    /// The variables of the state that are in scope, and not hidden by a pattern.
    roots: Vec<String>,
    /// Those that another variable of the same name hides.
    hidden: Vec<String>,
    /// Those that were in scope before the block at hand. None until the body is entered.
    enclosing: Option<Vec<String>>,
    pub reads_event: bool,
    /// Whether the loop at hand declares the event's variable.
    pub has_own_event: bool,
    /// Whether a variable with the event's name is in scope.
    pub sees_event: bool,
}

/// Plans the probes in the body of a step, which starts at `head`. Says whether it reads the event.
pub(super) fn plan(
    machine: &Probes,
    shape: &Shape,
    (body, head): (&Block, Spot),
    around: &Surroundings,
    plan: &mut Plan,
) -> bool {
    let (function, access) = (shape.function, shape.holding.access);
    let giving = shape.giving.filter(|_| shape.result.is_some());
    let mut walk = Variables {
        machine,
        function,
        giving,
        access,
        around,
        plan,
        roots: Vec::new(),
        hidden: Vec::new(),
        enclosing: None,
        reads_event: false,
        has_own_event: false,
        sees_event: false,
    };
    let names = function
        .signature
        .inputs
        .iter()
        .flat_map(|input| match input {
            syn::FnArg::Receiver(_) => vec!["self".to_owned()],
            syn::FnArg::Typed(it) => bound_names(&it.pat),
        });
    let (names, at): (Vec<String>, _) = (names.collect(), function.signature.ident.span());
    walk.read_event(&names, head.clone(), at);
    walk.roots = names.into_iter().filter(|it| walk.is_root(it)).collect();
    if access == Access::Local && walk.has_state() {
        let (group, call) = walk.arrival("First", at);
        head.insert(walk.plan, group, &call);
    }
    walk.visit_block(body);
    walk.reads_event
}

impl Variables<'_> {
    /// Whether a variable of this name has the state by value.
    fn is_root(&self, name: &str) -> bool {
        matches!(self.access, Access::Moved | Access::Local)
            && !self.hidden.iter().any(|it| it == name)
            && self
                .machine
                .state
                .iter()
                .any(|path| path.place.root == name)
    }

    fn has_state(&self) -> bool {
        let state = &self.machine.state;
        !state.is_empty()
            && state
                .iter()
                .all(|path| self.roots.contains(&path.place.root))
    }

    fn arrival(&mut self, arrival: &str, at: Span) -> (GroupId, String) {
        let machine = self.machine;
        let call = machine.arrive(
            arrival,
            &(self.around.locate)(at),
            &self.function.name(),
            &machine.read_in_place(),
        );
        match arrival {
            "First" => (
                self.plan.group(Purpose::Step, at.start().line),
                labelled(&machine.name, &call),
            ),
            _ => (self.plan.group(Purpose::Write, at.start().line), call),
        }
    }

    /// Notes that other variables have these names from here on.
    fn hide(&mut self, names: &[String]) {
        let hidden = self.roots.extract_if(.., |root| names.contains(root));
        self.hidden.extend(hidden);
    }

    /// `rest` are the statements that follow it in its block.
    fn local(&mut self, local: &syn::Local, statement: &syntax::Statement, rest: &[Stmt]) {
        visit::visit_local(self, local);
        self.follow_update(local, statement, rest);
        let (names, had_state, at) = (bound_names(&local.pat), self.has_state(), statement.ends.0);
        let enclosing = self.enclosing.get_or_insert_default();
        let mut namesakes = Vec::from_iter(enclosing.extract_if(.., |it| names.contains(it)));
        namesakes.retain(|it| !goes_on_with(local, &made_from(self.function.body, it)));
        self.hide(&namesakes);
        let roots: Vec<String> = names
            .iter()
            .filter(|it| self.is_root(it))
            .cloned()
            .collect();
        let declares_state = !roots.is_empty();
        self.roots.extend(roots);
        if local.init.is_none() {
            return;
        }
        // Of two probes after one statement, the later runs first.
        if declares_state && self.has_state() {
            let (group, call) = self.arrival(if had_state { "Assigned" } else { "First" }, at);
            Spot::after(statement).insert(self.plan, group, &call);
        }
        self.read_event(&names, Spot::after(statement), at);
    }

    /// In `let next = Self { state, ..self }`, the instance goes on under another name.
    fn follow_update(&mut self, local: &syn::Local, statement: &syntax::Statement, rest: &[Stmt]) {
        let (machine, at) = (self.machine, statement.ends.0);
        let root = machine.root();
        let (Some(Expr::Struct(literal)), [name]) = (
            local.init.as_ref().map(|it| &*it.expr),
            &bound_names(&local.pat)[..],
        ) else {
            return;
        };
        let takes_rest = (literal.rest.as_deref()).is_some_and(|it| syntax::is_variable(it, root));
        let is_whole = matches!(local.pat, Pat::Ident(_) | Pat::Type(_)) && name != root;
        // After an inner block that may end without it, a `Copy` instance is still there.
        let is_given_out = match rest.last() {
            Some(Stmt::Expr(Expr::Return(_), _)) => true,
            Some(Stmt::Expr(Expr::If(it), None)) => it.else_branch.is_some(),
            Some(Stmt::Expr(_, semicolon)) => semicolon.is_none(),
            _ => false,
        };
        let is_replaced = is_given_out && !rest.iter().any(|it| syntax::has_word(it, &[root]));
        if self.access == Access::Moved && self.has_state() && takes_rest && is_whole && is_replaced
        {
            let instance = format!("&{name}, {}", machine.reader(self.around));
            let place = (self.around.locate)(at);
            let call = machine.arrive("Continued", &place, &self.function.name(), &instance);
            let group = self.plan.group(Purpose::Write, at.start().line);
            Spot::after(statement).insert(self.plan, group, &call);
        }
    }

    fn assignment(&mut self, whole: &Expr) {
        let places = Write::of(whole).map(|it| it.places).unwrap_or_default();
        let (at, mut calls) = (syntax::first(whole), Vec::new());
        let is_state = |place: &&Expr| {
            self.roots
                .iter()
                .any(|root| syntax::is_variable(place, root))
        };
        if self.has_state() && places.iter().any(is_state) {
            calls.push(self.arrival("Assigned", at));
        }
        let is_event = |place: Place| {
            self.machine
                .event
                .as_ref()
                .is_some_and(|it| it.place.names().starts_with(&place.names()))
        };
        if places.iter().filter_map(|it| Place::of(it)).any(is_event) {
            calls.extend(self.event_call(at));
        }
        for (group, call) in calls {
            self.plan.wrap(
                group,
                Layer::Write,
                syntax::range(whole),
                "{",
                format!("; {call}; }}"),
            );
        }
    }

    /// Walks a condition, and gives the variables of its `let`s.
    fn condition(&mut self, condition: &Expr) -> Vec<String> {
        match condition {
            Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
                [self.condition(&it.left), self.condition(&it.right)].concat()
            }
            Expr::Let(it) => {
                self.visit_expr(&it.expr);
                bound_names(&it.pat)
            }
            _ => {
                self.visit_expr(condition);
                Vec::new()
            }
        }
    }

    /// Walks what a pattern leads into. A variable of the pattern is not the state, whatever its name.
    fn under(&mut self, names: &[String], spot: Spot, at: Span, walk: impl FnOnce(&mut Self)) {
        let outer = (self.roots.clone(), self.hidden.clone(), self.sees_event);
        self.hide(names);
        self.read_event(names, spot, at);
        walk(self);
        (self.roots, self.hidden, self.sees_event) = outer;
    }

    pub(super) fn block_under(
        &mut self,
        names: &[String],
        block: &Block,
        owner: &[syn::Attribute],
    ) {
        self.under(
            names,
            Spot::of_block(block, owner),
            block.brace_token.span.open(),
            |it| it.visit_block(block),
        );
    }

    fn body_under(&mut self, names: &[String], body: &Expr) {
        self.under(names, Spot::of_body(body), syntax::first(body), |it| {
            it.visit_expr(body)
        });
    }

    /// Walks a closure or an async block. One that declares the state or takes it over has a step of its own, as it may run anywhere.
    fn detached(&mut self, body: Detached, walk: impl FnOnce(&mut Self)) {
        let (machine, outer) = (self.machine, self.roots.clone());
        let roots = || machine.state.iter().map(|path| &path.place.root);
        let declares = self.access == Access::Local
            && !self.has_state()
            && matches!(body.code, Code::Block(block) if roots().all(|it| declares_itself(block, it)));
        // A state that comes back is seen in the function's result.
        let inherits = body.moves
            && self.has_state()
            && !machine.returns_state(self.function, self.around)
            && machine.state.iter().all(|path| {
                let (place, inner) = (path.place.names().join("."), syntax::between(body.ends));
                path.place.root != "self"
                    && takes_over(self.function.body, inner, &place, body.use_of(&place))
            });
        if declares || inherits {
            self.open_own_step(&body, inherits);
        }
        // A copy that it takes along is not the state, and nor is one that it declares beside the state.
        let access = self.access;
        if body.moves && !declares && !inherits {
            (self.roots, self.access) = (Vec::new(), Access::Shared);
        }
        walk(self);
        (self.roots, self.access) = (outer, access);
    }

    /// Walks a block that the step's future runs. No probe may name a part of the state that it does not take along.
    fn returned_block(&mut self, block: &syn::ExprAsync) {
        let is_taken = |path: &StatePath| {
            let places = [path.place.root.clone(), path.place.names().join(".")];
            places
                .iter()
                .any(|it| Use::in_block(&block.block, it) > Use::Nothing)
        };
        let (state, outer) = (&self.machine.state, self.roots.clone());
        let is_borrowed = parameter(self.function, self.machine.root())
            .is_some_and(|it| it.access != Access::Moved);
        if self.has_state() && !is_borrowed && state.iter().all(is_taken) {
            let (group, call) = self.arrival("Enclosed", block.async_token.span);
            Spot::of_block(&block.block, &block.attrs).insert(self.plan, group, &call);
        } else if state.len() > 1 {
            self.roots.clear();
        }
        self.visit_block(&block.block);
        self.roots = outer;
    }

    fn open_own_step(&mut self, body: &Detached, has_state: bool) {
        let (machine, at) = (self.machine, body.ends.0);
        let method = machine.method(
            &self.function.name(),
            &(self.around.locate)(at),
            Access::Local,
            &[],
        );
        let enter = match body.waiting {
            Some(_) => format!("{RUNTIME}::machine::Task::enter"),
            None => format!("{STEP}::enter"),
        };
        let mut opening = format!(
            "let {} = {enter}({method}, &(), {NO_STATE_YET})",
            machine.guard()
        );
        if has_state {
            opening += &format!("; {}", self.arrival("First", at).1);
        }
        let group = self.plan.group(Purpose::Step, at.start().line);
        body.head.clone().open(self.plan, group, &opening);
        let event = machine.event.as_ref().map(|it| it.place.root.clone());
        if let Some(event) =
            event.filter(|it| has_state && self.sees_event && body.use_of(it) > Use::Nothing)
        {
            self.read_event(&[event], body.head.clone(), at);
        }
        if let Some(waiting) = &body.waiting {
            waits::plan_in(
                group,
                waiting,
                &[machine.guard()],
                self.around.definitions,
                self.plan,
            );
        }
    }
}

/// The body of a closure, an async block or a `stream!`.
struct Detached<'b> {
    code: Code<'b>,
    head: Spot,
    ends: (Span, Span),
    waiting: Option<AsyncBody<'b>>,
    moves: bool,
}

enum Code<'b> {
    Block(&'b Block),
    Expression(&'b Expr),
}

impl<'b> Detached<'b> {
    fn use_of(&self, variable: &str) -> Use {
        match self.code {
            Code::Block(it) => Use::in_block(it, variable),
            Code::Expression(it) => Use::in_expression(it, variable),
        }
    }

    fn of_block(block: &'b Block, waiting: Option<AsyncBody<'b>>, moves: bool) -> Self {
        let braces = block.brace_token.span;
        Self {
            code: Code::Block(block),
            head: Spot::of_block(block, &[]),
            ends: (braces.open(), braces.close()),
            waiting,
            moves,
        }
    }

    fn of_closure(it: &'b syn::ExprClosure) -> Self {
        let moves = it.capture.is_some();
        match &*it.body {
            Expr::Block(body) => {
                let waiting = it.asyncness.map(|_| AsyncBody::of(&body.block));
                Self::of_block(&body.block, waiting, moves)
            }
            body => Self {
                code: Code::Expression(body),
                head: Spot::of_body(body),
                ends: (syntax::first(body), syntax::last(body)),
                waiting: None,
                moves,
            },
        }
    }
}

impl Visit<'_> for Variables<'_> {
    fn visit_block(&mut self, block: &Block) {
        let outer = (self.roots.clone(), self.hidden.clone(), self.sees_event);
        // The parameters belong to the body's own block.
        let inherited = self.enclosing.as_ref().map(|_| self.roots.clone());
        let enclosing = self.enclosing.replace(inherited.unwrap_or_default());
        for (at, statement) in block.stmts.iter().enumerate() {
            match (statement, syntax::statement(statement)) {
                (Stmt::Local(it), Some(parts)) => self.local(it, &parts, &block.stmts[at + 1..]),
                _ => self.visit_stmt(statement),
            }
        }
        (self.roots, self.hidden, self.sees_event) = outer;
        self.enclosing = enclosing;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Assign(_) | Expr::Binary(_) => {
                self.assignment(expr);
                visit::visit_expr(self, expr);
            }
            Expr::While(it) => {
                let names = self.condition(&it.cond);
                self.rounds(expr, &it.body, &it.attrs, names);
            }
            Expr::Loop(it) => self.rounds(expr, &it.body, &it.attrs, Vec::new()),
            Expr::MethodCall(it)
                if it.method == "for_each" && !syntax::has_word(&it.args, &["async"]) =>
            {
                self.for_each(it)
            }
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.rounds(expr, &it.body, &it.attrs, bound_names(&it.pat));
            }
            Expr::If(it) => {
                let names = self.condition(&it.cond);
                self.block_under(&names, &it.then_branch, &[]);
                it.else_branch
                    .iter()
                    .for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::Match(it) => {
                self.visit_expr(&it.expr);
                for arm in &it.arms {
                    let (pattern, guard) = syntax::arm_parts(arm);
                    guard.inspect(|guard| self.visit_expr(guard));
                    self.body_under(&bound_names(pattern), &arm.body);
                }
            }
            Expr::Closure(it) => {
                let names =
                    self.own_names(it.inputs.iter().flat_map(bound_names).collect(), &it.body);
                self.detached(Detached::of_closure(it), |walk| {
                    walk.body_under(&names, &it.body)
                });
            }
            Expr::Async(it) if self.giving.is_some_and(|giving| giving.returns(it)) => {
                self.returned_block(it)
            }
            Expr::Async(it) => {
                let waiting = Some(AsyncBody::of(&it.block));
                let body = Detached::of_block(&it.block, waiting, it.capture.is_some());
                self.detached(body, |walk| walk.visit_block(&it.block));
            }
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        macro_call::counted_block(call).inspect(|it| self.visit_block(it));
        if let Some(stream) = AsyncBody::of_stream(call) {
            let body = Detached::of_block(&stream.block, Some(stream.clone()), true);
            self.detached(body, |walk| walk.visit_block(&stream.block));
        }
        for arm in macro_call::select_arms(call) {
            for head in arm.guard.iter().chain(&arm.future) {
                self.visit_expr(head);
            }
            self.body_under(
                &arm.pattern.as_ref().map(bound_names).unwrap_or_default(),
                &arm.body,
            );
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_pat(&mut self, _: &Pat) {}
}
