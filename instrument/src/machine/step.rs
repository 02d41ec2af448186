//! Makes each call of a function a step.

use statecov_analysis::function::{self, Function};
use statecov_analysis::types::type_name;
use statecov_analysis::{result, syntax};
use syn::{FnArg, ReceiverKind, Type};

use super::future::Future;
use super::giving::Giving;
use super::holding::Access;
use super::path::reader;
use super::probes::{Probes, Surroundings};
use super::shape::Shape;
use super::variables;
use super::waits::AsyncBody;
use crate::edit::{GroupId, Layer, Plan, Purpose, labelled};
use crate::names::{RUNTIME, STEP};
use crate::spot::Spot;

/// What planning a step found.
#[derive(Clone)]
pub(crate) struct Step<'a> {
    pub reads_event: bool,
    /// The async body whose waits are still to be planned, and the variable of its guard.
    pub task: Option<(AsyncBody<'a>, String)>,
    /// The variable through which the step has its instance, if that stays where it is and no loan outlasts the call.
    pub holder: Option<String>,
    /// Whether a reference to the state may outlast the call.
    pub lends: bool,
    /// Whether the state is read once more as the call ends.
    pub looks_back: bool,
    /// Whether it only works out the next state, which its caller may store or not.
    pub is_lookup: bool,
}

impl Probes {
    pub(super) fn root(&self) -> &str {
        self.state.first().map_or("self", |path| &path.place.root)
    }

    /// What reads the state from a reference to the instance.
    pub(super) fn reader(&self, around: &Surroundings) -> String {
        match around.reader {
            Some(method) => reader(&format!("__statecov_root.{method}(__statecov_out)")),
            None => reader(&self.naming_from_root()),
        }
    }

    /// Plans the probes of a function that is not a typestate's own, if it takes one state and builds another.
    pub(crate) fn plan_conversion(
        &self,
        function: Function,
        around: &Surroundings,
        plan: &mut Plan,
    ) {
        let signature = function.signature;
        let is_state = |name: String| around.types.contains(&name);
        let is_given = |it: &syn::PatType| {
            matches!(&*it.ty, Type::Path(_)) && type_name(&it.ty).is_some_and(is_state)
        };
        // Planning takes `Self` for a state, and `self` for the instance.
        let is_clear = || {
            signature.receiver().is_none()
                && (function.owner_name().is_some_and(is_state)
                    || !syntax::has_word(signature, &["Self"]))
        };
        if self.state.is_empty()
            && signature.asyncness.is_none()
            && function::parameters(signature)
                .filter(|it| is_given(it))
                .count()
                == 1
            && is_clear()
            && result::builds(function.body, around.types)
        {
            self.plan_step(function, "", around, plan);
        }
    }

    /// Plans a function's probes, if it has the state. `marker` goes where `cfg` keeps it with the step.
    pub(crate) fn plan_step<'f>(
        &self,
        function: Function<'f>,
        marker: &str,
        around: &Surroundings,
        plan: &mut Plan,
    ) -> Option<Step<'f>> {
        let giving = Giving::of(function, around)
            .filter(|it| self.gives_next(it.function(function), around));
        let seen = giving.as_ref().map_or(function, |it| it.function(function));
        let future = Future::of(function.body).filter(|_| giving.is_none());
        let shape = Shape::of(self, seen, future.as_ref(), giving.as_ref(), around)?;
        let (signature, line) = (function.signature, function.start().start().line);
        plan.function(function.start(), function.body);
        let group = plan.group(Purpose::Step, line);

        let (body, head) = match shape.future {
            Some(it) if !it.is_prepared => (&*it.body.block, it.head.clone()),
            _ => (function.body, Spot::head(function.interior())),
        };
        let reads_event = variables::plan(self, &shape, (body, head.clone()), around, plan);
        if let Some(call) = self.noting_arguments(signature, reads_event) {
            let group = plan.group(Purpose::Step, line);
            head.clone()
                .insert(plan, group, &labelled(&self.name, &call));
        }
        let enter = self.plan_entry(&shape, reads_event, around, group, plan);
        let (before, after) = self.plan_exits(&shape, head, around, group, plan);
        plan.wrap(
            group,
            Layer::Call,
            function.interior(),
            format!("{marker} {enter} {before}"),
            after,
        );

        let waiting = match future.as_ref().filter(|_| shape.future.is_some()) {
            Some(it) => Some(it.body.clone()),
            None => signature.asyncness.map(|_| AsyncBody::of(function.body)),
        };
        Some(Step {
            reads_event,
            task: waiting.map(|body| (body, self.guard())),
            holder: shape.keeps_instance().then(|| self.root().to_owned()),
            lends: shape.lends,
            looks_back: shape.looks_back,
            is_lookup: shape.is_lookup,
        })
    }

    /// The statements that begin a call. Those of a future that does its work are planned here.
    fn plan_entry(
        &self,
        shape: &Shape,
        reads_event: bool,
        around: &Surroundings,
        group: GroupId,
        plan: &mut Plan,
    ) -> String {
        let (function, access, guard) = (shape.function, shape.holding.access, self.guard());
        let arguments = |traits: &[&str]| {
            let at = (around.locate)(function.start());
            format!(
                "{}, {}",
                self.method(&function.name(), &at, access, traits),
                shape.instance
            )
        };
        let own = arguments(&shape.traits(self, reads_event));
        let keep = match shape.looks_back {
            true => self.keep(function, access, &self.reader(around), plan),
            false => String::new(),
        };
        let begin_task = format!("let {guard} = {RUNTIME}::machine::Task::enter({own}); {keep}");
        if let Some(it) = shape.future {
            it.head.clone().open(plan, group, &begin_task);
        }
        match shape.future {
            Some(it) if it.is_prepared => format!("let {guard} = {STEP}::enter({own});"),
            Some(_) if self.keeps_journal => String::new(),
            // Making the future is no step, but its lines run in the state.
            Some(_) => format!("let {guard} = {STEP}::enter({});", arguments(&["LOOSE"])),
            None if !shape.is_sync() => begin_task,
            None if shape.is_constant() => format!("let {guard} = {STEP}::enter_constant({own});"),
            None => format!("let {guard} = {STEP}::enter({own}); {keep}"),
        }
    }

    /// What goes around the body, so that each way out notes the state that it gives and ends the call.
    fn plan_exits(
        &self,
        shape: &Shape,
        head: Spot,
        around: &Surroundings,
        group: GroupId,
        plan: &mut Plan,
    ) -> (String, String) {
        let (function, guard) = (shape.function, self.guard());
        let mut last = String::new();
        match (shape.giving, &shape.result) {
            (Some(giving), Some(noting)) => giving.plan(&guard, noting, plan),
            (None, Some(noting)) => {
                last = format!("{{ let __statecov_part = &__statecov_next; {noting} }}")
            }
            (_, None) => {}
        }
        let is_enclosed =
            self.keeps_journal || (!last.is_empty() && self.needs_closure(function, around));
        if is_enclosed && shape.holding.access == Access::Moved && !self.state.is_empty() {
            // The closure moves the instance, whose writes are known by their address.
            let at = (around.locate)(function.start());
            head.insert(
                plan,
                group,
                &self.arrive("Enclosed", &at, "", &shape.instance),
            );
        }
        if shape.is_constant() {
            last += &format!("{STEP}::leave_constant({guard});");
        }
        match last.is_empty() {
            // Before edition 2024, the temporaries of a tail expression would outlive the guard.
            true => ("return {".to_owned(), "};".to_owned()),
            false => self.around_result(function, &last, around, group, plan),
        }
    }

    /// A statement that has the state read as the call ends. From then on the body uses a borrow that allows this.
    fn keep(&self, function: Function, access: Access, read: &str, plan: &mut Plan) -> String {
        let (root, guard) = (self.root(), self.guard());
        let kept = format!("{guard}.keep({root}, {read});");
        let variable = function
            .signature
            .inputs
            .iter()
            .find_map(|input| match input {
                FnArg::Typed(it) if syntax::bound_names(&it.pat) == [root] => {
                    Some(syntax::text(&it.pat))
                }
                _ => None,
            });
        match (variable, function.signature.receiver()) {
            (Some(variable), _) => format!("let {variable} = {kept}"),
            (None, Some(receiver)) if access == Access::Exclusive => {
                make_assignable(receiver, plan);
                format!("self = {kept}")
            }
            _ => format!("{guard}.keep(&*{root}, {read});"),
        }
    }
}

/// Makes `self` a variable that can be assigned, unless another machine of the same function has.
fn make_assignable(receiver: &syn::Receiver, plan: &mut Plan) {
    let own = receiver.self_token.span;
    if receiver.mutability.is_some() || plan.wraps.iter().any(|it| it.range == own.byte_range()) {
        return;
    }
    let group = plan.group(Purpose::Foundation, own.start().line);
    let mut declared = String::new();
    if let ReceiverKind::Reference(and, lifetime, Some(mutable)) = &receiver.kind {
        plan.replace(group, syntax::between((and.span, mutable.span)), "");
        declared = format!(": &{} mut Self", syntax::text(lifetime));
    }
    plan.wrap(group, Layer::Call, own.byte_range(), "mut", declared);
}
