//! What the walk through a file knows as it goes: what is in scope, and what kind of code it is in.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;

use proc_macro2::Span;
use statecov_analysis::blank::Blanks;
use statecov_analysis::guess::{Binding, Guess, Scope, Variable};
use statecov_analysis::krate::Crate;
use statecov_analysis::load::Source;
use statecov_analysis::macros::Template;
use statecov_analysis::questions::Stores;
use statecov_analysis::{place, syntax};
use syn::Expr;

use super::lead::{Body, FieldUse, KnownWrite, Lead, Leads};
use super::loan::Loan;
use crate::edit::{GroupId, Layer, Plan, Purpose, Wrap};
use crate::krate::Request;
use crate::machine::Step;
use crate::names::{RUNTIME, WRITE};

/// The actions before and after code that may write a state unseen.
pub(super) const SAMPLING: [&str; 2] = ["Lending", "Sampled"];

/// The steps of each function, by its file and first byte. Each has its machine's name.
pub(crate) type Steps<'a> = BTreeMap<(usize, usize), Vec<(String, Step<'a>)>>;

/// What a walk has found in one file.
#[derive(Default)]
pub(crate) struct Found {
    pub uses: Vec<FieldUse>,
    pub writes: Vec<KnownWrite>,
    pub bodies: Vec<Body>,
}

/// What kind of code the walk is in.
#[derive(Clone, Default)]
pub(super) struct Context<'a> {
    /// The function's name, as an expression.
    pub function: String,
    /// The same as text, unless a macro's caller gives it.
    pub name: Option<String>,
    /// The words of its result's type.
    pub result: Vec<String>,
    pub steps: &'a [(String, Step<'a>)],
    pub is_in_test_item: bool,
    /// Whether its writes are set-up.
    pub is_test: bool,
    /// Whether the program runs it, rather than the compiler.
    pub runs: bool,
    /// Whether it is a `const fn`, which can have no guard.
    pub is_constant: bool,
    pub is_unsafe: bool,
    pub blanks: Rc<Blanks>,
    /// Empty unless the crate knows of a lookup.
    pub stores: Rc<Stores>,
    /// The bytes of the function's body, if a guard at their head lasts for all of this code and nothing else.
    pub head: Option<Range<usize>>,
    /// The names of the function's type parameters.
    pub generics: Vec<String>,
    /// Whether it works out the place that an assignment writes.
    pub is_in_target: bool,
    /// Whether it is a closure or an async block, which may run after its function.
    pub is_detached: bool,
    /// Whether it is in a macro, other than one that steps look into.
    pub is_in_macro: bool,
    /// Whether a macro may make text of it, so that it gets only the probes that it must have.
    pub may_be_quoted: bool,
    pub template: Option<Rc<Template>>,
    /// Whether it is in a macro that other crates can expand.
    pub is_exported: bool,
    /// The trait that it is a provided method of, if that asks whether `self` is an instance.
    pub asking_trait: Option<String>,
}

/// What the body at hand has been found to do with states.
#[derive(Default)]
pub(super) struct Visits {
    /// How many variables are in scope at its head.
    pub variables: usize,
    /// Whether it may write one, or waits while it has one's lines.
    pub needs_frame: bool,
    /// The claims that can be made at its head, by the instance.
    pub claims: Vec<(String, String)>,
    /// Its variables that may refer to a state.
    pub aliases: Vec<String>,
    /// Those that a pattern has taken from inside one, so that no claim could be made.
    pub unclaimed: Vec<String>,
}

pub(super) struct Walker<'a> {
    pub krate: &'a Crate<'a>,
    pub request: &'a Request<'a>,
    pub leads: &'a Leads,
    /// The same by their first field.
    pub by_field: &'a HashMap<&'a str, Vec<&'a Lead>>,
    pub steps: &'a Steps<'a>,
    pub file: usize,
    pub source: &'a Source,
    /// Whether a machine is declared in its test code, which then is not all set-up.
    pub tests_have_machine: bool,
    pub plan: &'a mut Plan,
    pub found: Found,
    pub scope: Scope<'a>,
    pub context: Context<'a>,
    pub visits: Visits,
    /// How often each spelling of a use has been seen.
    pub spellings: HashMap<u64, u32>,
    /// The chain of method calls that the walk is in. Its value may still borrow what its first call was given.
    pub chain: Range<usize>,
    /// The fields that a state is worked out from, among those that lead to the place of an assignment.
    pub inputs: Vec<(syn::ExprField, bool)>,
    /// Where the statement's expression ends, if its value is thrown away.
    pub discarded: Option<usize>,
    /// The bytes of the latest literal that is assigned to the very place that it goes on with, and that place.
    pub updated: Option<(Range<usize>, String)>,
    /// Those that the statement at hand has made.
    pub loans: Vec<Loan>,
    /// What the question in the macro at hand needs around that macro, which may quote it.
    pub question: Option<String>,
    /// What the parameter of the closure that is walked next seems to be.
    pub item: Option<Guess<'a>>,
}

impl<'a> Walker<'a> {
    pub(super) fn group(&mut self, purpose: Purpose, at: Span) -> GroupId {
        self.plan.group(purpose, at.start().line)
    }

    /// Puts text around a range. `second_try` is what goes there if the first does not compile.
    pub(super) fn wrap(
        &mut self,
        group: GroupId,
        range: Range<usize>,
        first: [String; 2],
        second_try: Option<[String; 2]>,
    ) {
        let [before, after] = first;
        self.plan
            .wrap(group, Layer::Write, range, before, after)
            .second_try = second_try.map(<(String, String)>::from);
    }

    /// The same, outside any other probe of that expression.
    pub(super) fn wrap_outside(
        &mut self,
        group: GroupId,
        range: Range<usize>,
        [before, after]: [String; 2],
    ) -> &mut Wrap {
        self.plan.wrap(group, Layer::Receiver, range, before, after)
    }

    pub(super) fn locate(&self, at: Span) -> String {
        format!("{}:{}", self.source.path, at.start().line)
    }

    /// The runtime's `Site`, without the `&`. `marks` are the names of the runtime's constants.
    pub(super) fn site(&self, at: Span, marks: &[&str]) -> String {
        let set_up = self.context.is_test.then_some("SET_UP");
        let marks: String = marks
            .iter()
            .copied()
            .chain(set_up)
            .map(|it| format!(" | {RUNTIME}::machine::marks::{it}"))
            .collect();
        format!(
            "{RUNTIME}::machine::Site {{ at: {:?}, function: {}, marks: 0{marks} }}",
            self.locate(at),
            self.context.function
        )
    }

    /// The same for a look at a whole instance, whose change is the work of a function that is called here.
    pub(super) fn site_of_callee(&self, at: Span, callee: &str) -> String {
        let marks = format!("{RUNTIME}::machine::marks::PARTIAL");
        format!(
            "{RUNTIME}::machine::Site {{ at: {:?}, function: {callee:?}, marks: {marks} }}",
            self.locate(at)
        )
    }

    /// Whether an expression can be evaluated again to no effect.
    pub(super) fn is_simple(&self, expr: &Expr) -> bool {
        let is_anything = |it: &Rc<Template>| {
            it.is_any_expression(place::start(expr)) || it.is_loose(&syntax::range(expr))
        };
        place::is_simple(expr) && !self.context.template.as_ref().is_some_and(is_anything)
    }

    /// A reference to what a simple expression leads to through std's pointers.
    pub(super) fn peeled(&self, expr: &Expr) -> String {
        match self.context.is_constant {
            true if syntax::is_variable(expr, "self") => "&*self".to_owned(),
            true => format!("&{}", syntax::text(expr)),
            false => format!("{RUNTIME}::peel!(&{}).value", syntax::text(expr)),
        }
    }

    /// Walks in another context.
    pub(super) fn within(
        &mut self,
        change: impl FnOnce(&mut Context<'a>),
        walk: impl FnOnce(&mut Self),
    ) {
        let (outer, variables) = (self.context.clone(), self.scope.variables.len());
        change(&mut self.context);
        walk(self);
        self.context = outer;
        self.scope.variables.truncate(variables);
    }

    /// Whether a field may have no value yet, so that it must not be read.
    pub(super) fn is_blank(&self, field: &syn::ExprField) -> bool {
        self.context
            .blanks
            .has(&field.base, self.scope.of(&field.base).as_ref())
    }

    /// Whether a place lies in a value that the function has made and will return.
    pub(super) fn is_being_built(&self, place: &Expr) -> bool {
        let Some(Variable {
            of: Some(of),
            binding: Binding::Built,
            ..
        }) = self.scope.variable(place::start(place))
        else {
            return false;
        };
        let (name, result) = (of.name(), &self.context.result);
        let is_own = self.scope.own.as_ref().map(Guess::name).as_ref() == Some(&name);
        // As in `fn new() -> Self`, of a struct that holds the instance.
        let is_constructor = self
            .scope
            .variables
            .first()
            .is_none_or(|it| it.name != "self");
        result.contains(&name)
            || ((is_own || is_constructor) && result.iter().any(|it| it == "Self"))
    }
}

/// A call that tells the runtime what happens to a value. `action` is the runtime's `Action`.
pub(super) fn see(action: &str, site: &str, reference: &str) -> String {
    format!("{WRITE}::see({RUNTIME}::machine::Action::{action}, &{site}, {reference})")
}

/// The start of a call whose guard sees a `&mut` now and when it is dropped.
pub(super) fn watch([now, last]: [&str; 2], site: &str) -> String {
    format!(
        "{WRITE}::watch([{RUNTIME}::machine::Action::{now}, {RUNTIME}::machine::Action::{last}], &{site},"
    )
}

/// What goes around a value so that one probe runs before it and another after it.
pub(super) fn between(before: &str, after: &str) -> [String; 2] {
    [
        format!("{WRITE}::first({WRITE}::then({before},"),
        format!("), {after})"),
    ]
}
