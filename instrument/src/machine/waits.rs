//! Takes the call of an async body off its thread wherever the body may wait.

use std::borrow::Cow;

use statecov_analysis::{exits, macro_call, syntax};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Macro, Stmt};

use super::probes::Definitions;
use crate::edit::{GroupId, Layer, Plan, Purpose};
use crate::names::{RUNTIME, WRITE};
use crate::spot::Spot;

/// The body of an async function or block, or of a `stream!`.
#[derive(Clone)]
pub(crate) struct AsyncBody<'a> {
    pub block: Cow<'a, Block>,
    is_stream: bool,
}

impl<'a> AsyncBody<'a> {
    pub fn of(block: &'a Block) -> Self {
        Self {
            block: Cow::Borrowed(block),
            is_stream: false,
        }
    }

    pub fn of_stream(call: &Macro) -> Option<Self> {
        Some(Self {
            block: Cow::Owned(macro_call::stream_block(call)?.block),
            is_stream: true,
        })
    }
}

struct Waits<'a> {
    tasks: &'a [String],
    definitions: Option<&'a dyn Definitions>,
    is_stream: bool,
    group: GroupId,
    plan: &'a mut Plan,
}

/// `tasks` are the variables that hold the body's guards, outermost first.
pub(crate) fn plan(
    body: &AsyncBody,
    tasks: &[String],
    definitions: Option<&dyn Definitions>,
    plan: &mut Plan,
) {
    let group = plan.group(
        Purpose::Step,
        body.block.brace_token.span.open().start().line,
    );
    plan_in(group, body, tasks, definitions, plan);
}

/// The same, as part of a group.
pub(crate) fn plan_in(
    group: GroupId,
    body: &AsyncBody,
    tasks: &[String],
    definitions: Option<&dyn Definitions>,
    plan: &mut Plan,
) {
    Waits {
        tasks,
        definitions,
        is_stream: body.is_stream,
        group,
        plan,
    }
    .visit_block(&body.block);
}

impl Waits<'_> {
    fn pause(&self) -> String {
        self.tasks
            .iter()
            .rev()
            .map(|task| format!("{task}.pause();"))
            .collect()
    }

    fn resume(&self) -> String {
        self.tasks
            .iter()
            .map(|task| format!("{task}.resume();"))
            .collect()
    }

    /// Walks a call's arguments, and says whether it may wait where no probe can go.
    fn hides_wait(&mut self, call: &Macro) -> bool {
        if let Some(block) = macro_call::counted_block(call) {
            self.visit_block(&block);
            return false;
        }
        if macro_call::stream_block(call).is_some() {
            return false;
        }
        let is_quoted = syntax::last_name(&call.path).ends_with("assert");
        if let Some(arguments) =
            macro_call::expressions(call).filter(|_| macro_call::is_standard(call) && !is_quoted)
        {
            arguments.iter().for_each(|it| self.visit_expr(it));
            return false;
        }
        for arm in macro_call::select_arms(call) {
            arm.future.iter().for_each(|it| self.future(it));
            arm.guard.iter().for_each(|it| self.resume_for(it));
            let resume = format!("{{ {} }}", self.resume());
            Spot::of_body(&arm.body).precede(self.plan, self.group, &resume);
            self.visit_expr(&arm.body);
        }
        let joined = macro_call::joined_futures(call);
        joined.iter().for_each(|it| self.future(it));
        let waits = macro_call::waits(call)
            || match self.definitions {
                Some(it) => it.expands_to(
                    call,
                    &["await", "select", "select_biased", "join", "try_join"],
                ),
                None => {
                    !macro_call::only_shows(call) && !syntax::has_word(&call.path, &["__statecov"])
                }
            };
        let is_own = self
            .definitions
            .is_some_and(|it| it.expands_to(call, &["await"]));
        if is_own && joined.is_empty() {
            let arguments = macro_call::expressions(call).unwrap_or_default();
            arguments.iter().for_each(|it| self.own_code_in(it));
        }
        waits
    }

    /// Walks a future that a macro polls. One that is only named or borrowed stays so, as it may be used as a place.
    fn future(&mut self, future: &Expr) {
        if matches!(future, Expr::Call(_) | Expr::MethodCall(_)) {
            self.resume_for(future);
        }
        self.own_code(future);
    }

    /// The same for an argument. One that has `move` may be meant for another task.
    fn own_code_in(&mut self, argument: &Expr) {
        if !matches!(argument, Expr::Async(it) if it.capture.is_some()) {
            self.own_code(argument);
        }
    }

    /// Puts the call back for each poll of its own code in a future, as in `timeout(limit, async { .. })`.
    fn own_code(&mut self, future: &Expr) {
        // Any other method may need more of its receiver than that it is a future.
        let mut first = future;
        while let Expr::MethodCall(it) = first
            && (it.method == "fuse" || it.method == "boxed")
        {
            first = &it.receiver;
        }
        if let Expr::Call(it) = first {
            return it.args.iter().for_each(|it| self.own_code_in(it));
        }
        let is_own_code = match first {
            Expr::MethodCall(it) => {
                syntax::is_variable(&it.receiver, "self")
                    && self.definitions.is_some_and(|all| all.is_async(&it.method))
            }
            other => matches!(other, Expr::Async(_)),
        };
        if is_own_code {
            let line = syntax::first(first).start().line;
            let group = self.plan.group(Purpose::Optional, line);
            for task in self.tasks {
                let before = format!("{RUNTIME}::machine::resumed(&{task},");
                self.plan
                    .wrap(group, Layer::Receiver, syntax::range(first), before, ")");
            }
        }
    }

    /// Puts the call back while a macro evaluates a future or a guard, which it does before it waits.
    fn resume_for(&mut self, head: &Expr) {
        if exits::awaits(head) {
            return;
        }
        let group = self
            .plan
            .group(Purpose::Optional, syntax::first(head).start().line);
        let before = format!("{WRITE}::first({WRITE}::then({{ {} }},", self.resume());
        let after = format!("), {{ {} }})", self.pause());
        self.plan
            .wrap(group, Layer::Receiver, syntax::range(head), before, after);
    }

    fn around_value(&mut self, range: std::ops::Range<usize>) {
        let before = format!("{WRITE}::first({WRITE}::then({{ {} }},", self.pause());
        let after = format!("), {{ {} }})", self.resume());
        self.plan
            .wrap(self.group, Layer::Write, range, before, after);
    }
}

impl Visit<'_> for Waits<'_> {
    fn visit_block(&mut self, block: &Block) {
        for (at, statement) in block.stmts.iter().enumerate() {
            let (Some(call), Some(parts)) = (macro_of(statement), syntax::statement(statement))
            else {
                self.visit_stmt(statement);
                continue;
            };
            if !self.hides_wait(call) {
                continue;
            }
            if parts.open && at + 1 == block.stmts.len() {
                self.around_value(syntax::between(parts.ends));
            } else {
                // What the macro declares must stay in scope.
                let (before, after) = (self.pause(), format!("; {}", self.resume()));
                self.plan
                    .wrap(self.group, Layer::Write, parts.range, before, after);
            }
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => {}
            Expr::Macro(it) if self.hides_wait(&it.mac) => self.around_value(syntax::range(expr)),
            Expr::Yield(it) if self.is_stream => {
                let (pause, resume) = (self.pause(), self.resume());
                let whole = syntax::range(expr);
                let after = match it.expr.as_deref() {
                    Some(value) => {
                        let (before, after) =
                            (format!("{WRITE}::first("), format!(", {{ {pause} }})"));
                        self.plan.wrap(
                            self.group,
                            Layer::Receiver,
                            syntax::range(value),
                            before,
                            after,
                        );
                        self.visit_expr(value);
                        format!("; {resume} }})")
                    }
                    None => format!("{{ {pause} }}; {resume} }})"),
                };
                self.plan.wrap(self.group, Layer::Half, whole, "({", after);
            }
            Expr::Try(it) if self.is_stream => {
                for task in self.tasks {
                    let before = format!("{RUNTIME}::machine::pause_if_error(&{task},");
                    self.plan.wrap(
                        self.group,
                        Layer::Receiver,
                        syntax::range(&it.expr),
                        before,
                        ")",
                    );
                }
                self.visit_expr(&it.expr);
            }
            Expr::Await(it) => {
                let polled =
                    |inner, task| format!("{RUNTIME}::machine::polled(&{task}, &mut {inner})");
                let polled = self
                    .tasks
                    .iter()
                    .rev()
                    .fold("__statecov_future".to_owned(), polled);
                // The future lies in a variable of the arm, which ends when the `.await` does.
                self.plan
                    .wrap(self.group, Layer::Half, syntax::range(expr), "(match", "})");
                let (before, after) = (
                    format!("{RUNTIME}::machine::future("),
                    format!(") {{ mut __statecov_future => {polled}"),
                );
                self.plan.wrap(
                    self.group,
                    Layer::Receiver,
                    syntax::range(&it.base),
                    before,
                    after,
                );
                self.visit_expr(&it.base);
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn macro_of(statement: &Stmt) -> Option<&Macro> {
    match statement {
        Stmt::Macro(it) => Some(&it.mac),
        _ => None,
    }
}
