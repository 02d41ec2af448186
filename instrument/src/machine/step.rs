//! Makes each call of a function a step.

use statecov_analysis::conduct::Conduct;
use statecov_analysis::function::{self, Function};
use statecov_analysis::result;
use statecov_analysis::syntax;
use statecov_analysis::types::{may_borrow, referent, type_name};
use statecov_analysis::variables::{declares, is_changed_by_task};
use syn::{FnArg, ReceiverKind, ReturnType, Type};

use super::future::Future;
use super::giving::Giving;
use super::holding::{Access, Holding, parameter};
use super::path::{NO_STATE_YET, getter, reader};
use super::probes::{Probes, Surroundings};
use super::variables;
use super::waits::AsyncBody;
use crate::edit::{Layer, Plan, Purpose, labelled};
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

fn declared_result<'a>(function: Function<'a>) -> Option<&'a Type> {
    match &function.signature.output {
        ReturnType::Type(_, of) => Some(of),
        ReturnType::Default => None,
    }
}

/// Whether a borrow of the instance may outlast a call.
fn may_lend(function: Function, root: &str, around: &Surroundings) -> bool {
    let has_named_lifetime = match function
        .signature
        .receiver()
        .filter(|_| root == "self")
        .map(|it| &it.kind)
    {
        Some(ReceiverKind::Reference(_, lifetime, _)) => lifetime.is_some(),
        Some(_) => false,
        None => {
            matches!(function::parameter(function.signature, root).map(|it| &*it.ty), Some(Type::Reference(it)) if it.lifetime.is_some())
        }
    };
    has_named_lifetime
        || declared_result(function)
            .is_some_and(|of| may_borrow(of, &|of| Some(&*around.definitions?.item(of)?.item)))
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

    fn holding(&self, function: Function, around: &Surroundings) -> Option<Holding> {
        let has_one_root = self.state.iter().all(|path| path.place.root == self.root());
        if let Some(holding) = parameter(function, self.root()).filter(|_| has_one_root) {
            // As `fn next(&self, event) -> Self` does, which leaves storing the state to its caller.
            let looks_up_next_state = holding.access == Access::Shared
                && (self.is_whole_self() || result::updates_copy(function.body, self.root()))
                && self.returns_state(function, around);
            return Some(if looks_up_next_state {
                Holding {
                    access: Access::Moved,
                    is_direct: false,
                    ..holding
                }
            } else {
                holding
            });
        }
        let is_here =
            |root: &str| parameter(function, root).is_some() || declares(function.body, root);
        let local = Holding {
            access: Access::Local,
            reference: "&()".to_owned(),
            is_direct: false,
        };
        (!self.state.is_empty() && self.state.iter().all(|path| is_here(&path.place.root)))
            .then_some(local)
    }

    pub(super) fn returns_state(&self, function: Function, around: &Surroundings) -> bool {
        !matches!(&*function.name(), "clone" | "to_owned")
            && declared_result(function)
                .is_some_and(|of| self.noting_result(function, of, "", around).is_some())
    }

    /// The typestate that a function without `self`, such as `from`, is given and turns into another.
    fn converted<'f>(&self, function: Function<'f>, around: &Surroundings) -> Option<&'f Type> {
        let is_state = |of: &&Type| {
            type_name(of).is_some_and(|name| name == "Self" || around.types.contains(&name))
        };
        let given = function::parameters(function.signature)
            .map(|it| referent(&it.ty))
            .find(is_state);
        given.filter(|of| {
            self.state.is_empty()
                && !syntax::has_word(of, &["impl"])
                && self.returns_state(function, around)
        })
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
        let giving = Giving::of(function, around).filter(|it| {
            let signature = &it.signature;
            self.gives_next(
                Function {
                    signature,
                    ..function
                },
                around,
            )
        });
        let Some(giving) = giving else {
            return self.plan_call(function, None, marker, around, plan);
        };
        let signature = &giving.signature;
        let step = self.plan_call(
            Function {
                signature,
                ..function
            },
            Some(&giving),
            marker,
            around,
            plan,
        )?;
        Some(Step { task: None, ..step })
    }

    /// Whether a function's result has the state that its instance goes on in.
    fn gives_next(&self, function: Function, around: &Surroundings) -> bool {
        let access = self.holding(function, around).map(|it| it.access);
        self.returns_state(function, around)
            && (self.state.is_empty() || access == Some(Access::Moved))
    }

    /// Whether a function's result is its instance as a spawned task gives it back. That task's transitions are seen there.
    fn leaves_work_to_task(&self, function: Function, around: &Surroundings) -> bool {
        let places = Vec::from_iter(self.state.iter().map(|it| it.place.names().join(".")));
        self.has_fields()
            && self.returns_state(function, around)
            && is_changed_by_task(function.body, self.root(), &places)
            && !result::builds(function.body, around.types)
    }

    /// With `giving`, the function's result is the output of that future.
    fn plan_call<'f>(
        &self,
        function: Function<'f>,
        giving: Option<&Giving>,
        marker: &str,
        around: &Surroundings,
        plan: &mut Plan,
    ) -> Option<Step<'f>> {
        let is_destructor =
            function.name() == "drop" && function.owner.is_some_and(|it| it.trait_.is_some());
        if is_destructor && self.is_fragile {
            return None;
        }
        let read = self.reader(around);
        let mut traits = Vec::new();
        let (holding, first_read) = match self.holding(function, around) {
            Some(holding) if holding.access == Access::Local => (holding, NO_STATE_YET.to_owned()),
            Some(holding) => (holding, read.clone()),
            None => {
                let name = format!(
                    "{RUNTIME}::type_name::<{}>()",
                    syntax::text(self.converted(function, around)?)
                );
                traits.push("LOOSE");
                (
                    Holding {
                        access: Access::Moved,
                        reference: "&()".to_owned(),
                        is_direct: false,
                    },
                    reader(&self.naming_type(&name)),
                )
            }
        };
        let (signature, start, access) = (function.signature, function.start(), holding.access);
        plan.function(start, function.body);
        let group = plan.group(Purpose::Step, start.start().line);
        let (is_constant, is_borrowed) = (
            signature.constness.is_some(),
            matches!(access, Access::Exclusive | Access::Shared),
        );

        let returned = Future::of(function.body).filter(|_| giving.is_none());
        let future = returned
            .as_ref()
            .filter(|it| syntax::has_word(&it.body.block, &["self"]))
            .filter(|_| holding.is_direct && signature.asyncness.is_none());
        let prepares = future.is_some_and(|it| it.is_prepared);
        let (body, head) = match future {
            Some(it) if !prepares => (&*it.body.block, it.head.clone()),
            _ => (function.body, Spot::head(function.interior())),
        };
        let reads_event = variables::plan(
            self,
            (function, giving),
            (body, head.clone()),
            access,
            around,
            plan,
        );
        if let Some(call) = self.noting_arguments(signature, reads_event) {
            let group = plan.group(Purpose::Step, start.start().line);
            head.clone()
                .insert(plan, group, &labelled(&self.name, &call));
        }

        let conduct = Conduct::of(
            function.body,
            self.root(),
            &|name| self.starts_at_field(name),
            &|name| getter(around.methods, name),
        );
        let lends = is_borrowed
            && future.is_none()
            && (conduct.makes_pointer || may_lend(function, self.root(), around));
        let may_miss_writes = conduct.hands_on || self.state.iter().any(|path| path.is_opaque());
        let can_look_back = holding.is_direct
            && giving.is_none()
            && !is_constant
            && !is_destructor
            && !self.is_fragile
            && (!self.state.is_empty() || self.is_stateless());
        let looks_back = can_look_back
            && future.is_none_or(|it| it.moves)
            && ((may_miss_writes && !lends) || self.noting.is_some());
        let gives_next = access == Access::Moved
            || (self.state.is_empty() && self.returns_state(function, around));
        let is_left_to_task = access == Access::Moved && self.leaves_work_to_task(function, around);
        let result = declared_result(function)
            .filter(|_| gives_next && !is_left_to_task)
            .and_then(|of| self.noting_result(function, of, &read, around));

        let gives_copy = access == Access::Moved
            && signature
                .receiver()
                .is_some_and(|it| matches!(it.kind, ReceiverKind::Reference(..)));
        // One that is lent something may store the state there.
        let may_store = function::parameters(signature)
            .any(|it| matches!(&*it.ty, Type::Reference(it) if it.mutability.is_some()));
        let is_lookup = result.is_some()
            && giving.is_none()
            && !may_store
            && (gives_copy || self.leaves_state_to_caller(function, around));
        let is_sync = future.is_none() && giving.is_none() && signature.asyncness.is_none();
        let moves = access == Access::Moved && (conduct.moves || giving.is_some());
        let candidates = [
            (
                "PLAIN",
                is_borrowed && is_sync && !looks_back && !reads_event && !self.state.is_empty(),
            ),
            ("LOOSE", is_left_to_task),
            ("CONSTANT", is_constant),
            ("LENDS", lends),
            ("MOVES", moves),
            ("BUILDS", conduct.builds),
            ("WHOLE", self.is_whole_self()),
        ];
        traits.extend(
            candidates
                .into_iter()
                .filter(|(_, holds)| *holds)
                .map(|(name, _)| name),
        );
        let method = self.method(&function.name(), &(around.locate)(start), access, &traits);
        let instance = labelled(&self.name, &format!("{}, {first_read}", holding.reference));
        let arguments = format!("{method}, {instance}");
        let guard = self.guard();
        let keep = if looks_back {
            self.keep(function, access, &read, plan)
        } else {
            String::new()
        };
        let begin_task =
            format!("let {guard} = {RUNTIME}::machine::Task::enter({arguments}); {keep}");

        if let Some(it) = future {
            it.head.clone().open(plan, group, &begin_task);
        }
        let enter = match future {
            Some(_) if prepares => format!("let {guard} = {STEP}::enter({arguments});"),
            Some(_) if self.keeps_journal => String::new(),
            // Making the future is no step, but its lines run in the state.
            Some(_) => {
                let method = self.method(
                    &function.name(),
                    &(around.locate)(start),
                    access,
                    &["LOOSE"],
                );
                format!("let {guard} = {STEP}::enter({method}, {instance});")
            }
            None if signature.asyncness.is_some() || giving.is_some() => begin_task,
            None if is_constant => format!("let {guard} = {STEP}::enter_constant({arguments});"),
            None => format!("let {guard} = {STEP}::enter({arguments}); {keep}"),
        };
        let leave = if is_constant {
            format!("{STEP}::leave_constant({guard});")
        } else {
            String::new()
        };
        // The future notes its output itself.
        let result = match (giving, result) {
            (Some(giving), Some(noting)) => {
                giving.plan(&guard, &noting, plan);
                None
            }
            (_, noting) => {
                noting.map(|it| format!("{{ let __statecov_part = &__statecov_next; {it} }}"))
            }
        };
        let is_enclosed =
            self.keeps_journal || (result.is_some() && self.needs_closure(function, around));
        if is_enclosed && access == Access::Moved && !self.state.is_empty() {
            // The closure moves the instance, whose writes are known by their address.
            let call = self.arrive("Enclosed", &(around.locate)(start), "", &instance);
            head.insert(plan, group, &call);
        }
        let (before, after) = match result.unwrap_or_default() + &leave {
            // Before edition 2024, the temporaries of a tail expression would outlive the guard.
            last if last.is_empty() => ("return {".to_owned(), "};".to_owned()),
            last => self.around_result(function, &last, around, group, plan),
        };
        plan.wrap(
            group,
            Layer::Call,
            function.interior(),
            format!("{marker} {enter} {before}"),
            after,
        );

        let task = future
            .map(|it| it.body.clone())
            .or(signature.asyncness.map(|_| AsyncBody::of(function.body)));
        let stays = is_borrowed && !lends && future.is_none() || access == Access::Moved && !moves;
        let holder = stays.then(|| self.root().to_owned());
        Some(Step {
            reads_event,
            task: task.map(|body| (body, guard)),
            holder,
            lends,
            looks_back,
            is_lookup,
        })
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
