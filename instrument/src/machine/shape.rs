//! What kind of step a function makes: how it has its instance, what it does with it, and what it gives back.

use statecov_analysis::conduct::Conduct;
use statecov_analysis::function::{self, Function};
use statecov_analysis::types::{may_borrow, referent, type_name};
use statecov_analysis::variables::{declares, is_changed_by_task};
use statecov_analysis::{result, syntax};
use syn::{ReceiverKind, ReturnType, Type};

use super::future::Future;
use super::giving::Giving;
use super::holding::{Access, Holding, parameter};
use super::path::{NO_STATE_YET, getter, reader};
use super::probes::{Probes, Surroundings};
use crate::edit::labelled;
use crate::names::RUNTIME;

pub(super) struct Shape<'a> {
    /// With `giving`, its result is the output of that future.
    pub function: Function<'a>,
    pub holding: Holding,
    /// The arguments by which the state is first read.
    pub instance: String,
    /// The future that it returns, if that borrows the instance.
    pub future: Option<&'a Future<'a>>,
    /// The same, if that gives the next state.
    pub giving: Option<&'a Giving<'a>>,
    /// The statements that note the state in its result.
    pub result: Option<String>,
    /// See [`Step`](super::step::Step) for these three.
    pub lends: bool,
    pub looks_back: bool,
    pub is_lookup: bool,
    /// Whether it makes no stay, and the methods that it calls are steps of their own.
    is_loose: bool,
    conduct: Conduct,
}

impl<'a> Shape<'a> {
    /// None if the function does not have the state.
    pub fn of(
        machine: &Probes,
        function: Function<'a>,
        future: Option<&'a Future<'a>>,
        giving: Option<&'a Giving<'a>>,
        around: &Surroundings,
    ) -> Option<Self> {
        let is_destructor =
            function.name() == "drop" && function.owner.is_some_and(|it| it.trait_.is_some());
        if is_destructor && machine.is_fragile {
            return None;
        }
        let (read, held) = (machine.reader(around), machine.holding(function, around));
        let is_conversion = held.is_none();
        let (holding, first_read) = match held {
            Some(holding) if holding.access == Access::Local => (holding, NO_STATE_YET.to_owned()),
            Some(holding) => (holding, read.clone()),
            None => {
                let given = syntax::text(machine.converted(function, around)?);
                let naming = machine.naming_type(&format!("{RUNTIME}::type_name::<{given}>()"));
                (Holding::without_instance(Access::Moved), reader(&naming))
            }
        };
        let (signature, root, is_moved) = (
            function.signature,
            machine.root(),
            holding.access == Access::Moved,
        );
        let future = future
            .filter(|it| syntax::has_word(&it.body.block, &["self"]))
            .filter(|_| holding.is_direct && signature.asyncness.is_none());
        let conduct = Conduct::of(
            function.body,
            root,
            &|name| machine.starts_at_field(name),
            &|name| getter(around.methods, name),
        );
        let lends = holding.is_borrowed()
            && future.is_none()
            && (conduct.makes_pointer || may_lend(function, root, around));

        let may_miss_writes = conduct.hands_on || machine.state.iter().any(|path| path.is_opaque());
        let can_look_back = holding.is_direct
            && giving.is_none()
            && future.is_none_or(|it| it.moves)
            && signature.constness.is_none()
            && !is_destructor
            && !machine.is_fragile
            && (!machine.state.is_empty() || machine.is_stateless());

        let is_left_to_task = is_moved && machine.leaves_work_to_task(function, around);
        let gives_next =
            is_moved || (machine.state.is_empty() && machine.returns_state(function, around));
        let result = declared_result(function)
            .filter(|_| gives_next && !is_left_to_task)
            .and_then(|of| machine.noting_result(function, of, &read, around));

        let receiver = signature.receiver().map(|it| &it.kind);
        let gives_copy = is_moved && matches!(receiver, Some(ReceiverKind::Reference(..)));
        // One that is lent something may store the state there.
        let may_store = function::parameters(signature)
            .any(|it| matches!(&*it.ty, Type::Reference(it) if it.mutability.is_some()));
        Some(Self {
            function,
            instance: labelled(
                &machine.name,
                &format!("{}, {first_read}", holding.reference),
            ),
            holding,
            future,
            giving,
            lends,
            looks_back: can_look_back && ((may_miss_writes && !lends) || machine.noting.is_some()),
            is_lookup: result.is_some()
                && !may_store
                && (gives_copy || machine.leaves_state_to_caller(function, around)),
            result,
            is_loose: is_conversion || is_left_to_task,
            conduct,
        })
    }

    pub fn is_constant(&self) -> bool {
        self.function.signature.constness.is_some()
    }

    /// Whether its work is done when it returns.
    pub fn is_sync(&self) -> bool {
        self.future.is_none()
            && self.giving.is_none()
            && self.function.signature.asyncness.is_none()
    }

    fn moves_instance(&self) -> bool {
        self.holding.access == Access::Moved && (self.conduct.moves || self.giving.is_some())
    }

    /// Whether the instance stays where it is, and no loan outlasts the call.
    pub fn keeps_instance(&self) -> bool {
        match self.holding.access {
            Access::Exclusive | Access::Shared => !self.lends && self.future.is_none(),
            Access::Moved => !self.moves_instance(),
            Access::Local => false,
        }
    }

    /// The names of the runtime's constants that hold for it.
    pub fn traits(&self, machine: &Probes, reads_event: bool) -> Vec<&'static str> {
        let is_plain = self.holding.is_borrowed()
            && self.is_sync()
            && !self.looks_back
            && !reads_event
            && !machine.state.is_empty();
        let all = [
            ("PLAIN", is_plain),
            ("LOOSE", self.is_loose),
            ("CONSTANT", self.is_constant()),
            ("LENDS", self.lends),
            ("MOVES", self.moves_instance()),
            ("BUILDS", self.conduct.builds),
            ("WHOLE", machine.is_whole_self()),
        ];
        let held = all.into_iter().filter(|(_, holds)| *holds);
        held.map(|(name, _)| name).collect()
    }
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
        (!self.state.is_empty() && self.state.iter().all(|path| is_here(&path.place.root)))
            .then(|| Holding::without_instance(Access::Local))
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

    /// Whether a function's result has the state that its instance goes on in.
    pub(super) fn gives_next(&self, function: Function, around: &Surroundings) -> bool {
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
}
