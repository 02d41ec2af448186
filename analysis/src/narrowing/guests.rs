//! Finds a machine's *guests*: the functions that are no steps, and borrow an instance or a struct on the way to its
//! state. A run counts their lines as it does a step's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use syn::ReturnType;

use super::machine::{Guest, Machine, Route};
use super::outline::{Exposure, Kind, Owner};
use super::workspace::{Id, Types, Workspace, is_pointer};
use crate::function::{Function, borrowed_parameters};
use crate::place::Place;
use crate::syntax;

/// The machine's type, or a struct on the way to its state.
struct Host {
    path: Vec<String>,
    route: Rc<Route>,
    /// Who can borrow it from an instance, with `&` and with `&mut`.
    shared: Exposure,
    mutable: Exposure,
}

impl Host {
    fn guest(&self, parameter: usize, types: Types, own: Exposure, is_mutable: bool) -> Guest {
        Guest {
            parameter,
            types,
            path: self.path.clone(),
            route: self.route.clone(),
            exposure: own.min(if is_mutable {
                self.mutable
            } else {
                self.shared
            }),
        }
    }
}

pub(super) fn find(machine: &Machine) -> BTreeMap<Id, Guest> {
    let (workspace, hosts) = (machine.workspace, hosts(machine));
    let files: BTreeSet<usize> = hosts.keys().flat_map(|&it| workspace.users(it)).collect();
    let mut guests = BTreeMap::new();
    for id in workspace.definitions(files.into_iter()) {
        if workspace.get(id).is_test_code || machine.steps.contains_key(&id) {
            continue;
        }
        if let Some(function) = workspace.function(id) {
            guests.extend(as_guest(machine, &hosts, id, function).map(|it| (id, it)));
        } else if let Some(owner) = workspace.owner(id).own().next()
            && let Some(host) = hosts.get(&owner)
        {
            for (method, function) in provided_methods(workspace, id, owner) {
                let exposure = workspace.get(method).exposure;
                let guest = host.guest(0, Types::of(owner), exposure, is_mutable(function, 0));
                guests.insert(method, guest);
            }
        }
    }
    guests
}

fn hosts(machine: &Machine) -> BTreeMap<Id, Host> {
    let mut hosts = BTreeMap::new();
    for (&step, route) in &machine.steps {
        let path = vec!["self".to_owned()];
        let owner = machine.workspace.owner(step).own().next();
        let Some(owner) = owner.filter(|it| {
            !route.is_typestate && route.spot(path.clone()).is_some() && !hosts.contains_key(it)
        }) else {
            continue;
        };
        let host = |path: &[String], [shared, mutable]: [Exposure; 2]| Host {
            path: path.to_vec(),
            route: route.clone(),
            shared,
            mutable,
        };
        hosts.insert(owner, host(&path, [Exposure::Public; 2]));
        for (path, inner) in &route.inner {
            let lent = lending(machine, route, owner, path, *inner);
            hosts.entry(*inner).or_insert(host(path, lent));
        }
    }
    hosts
}

/// Who can borrow an inner struct from an instance, with `&` and with `&mut`.
fn lending(
    machine: &Machine,
    route: &Route,
    owner: Id,
    path: &[String],
    inner: Id,
) -> [Exposure; 2] {
    let workspace = machine.workspace;
    let (mut mutable, mut types) = (Exposure::Public, Types::of(owner));
    for field in &path[1..] {
        mutable = mutable.min(workspace.field_exposure(&types, field));
        types = workspace.field(&types, None, field);
    }
    // Another thread may have a pointer of its own. A `&` to a plain field has no probe that would make it known.
    let mut shared = Exposure::Private;
    if route.is_shared {
        mutable = mutable.max(Exposure::Crate);
        shared = mutable;
    }
    for &step in machine.steps.keys() {
        let Some(function) = workspace.function(step) else {
            continue;
        };
        let ReturnType::Type(_, result) = &function.signature.output else {
            continue;
        };
        let returned = &workspace.signature(step, function).result;
        let is_borrow = syntax::text(result).contains('&') || returned.is_in_cell();
        let is_getter = |it: Place| it.fields().eq(path[1..].iter().map(String::as_str));
        if is_borrow && returned.own().any(|it| it == inner)
            || Place::of_getter(function, &|_| None).is_some_and(is_getter)
        {
            let exposure = workspace.get(step).exposure;
            shared = shared.max(exposure);
            if syntax::has_word(result, &["mut"]) || returned.is_in_cell() {
                mutable = mutable.max(exposure);
            }
        }
    }
    [shared, mutable]
}

fn is_mutable(function: Function, parameter: usize) -> bool {
    syntax::has_word(&function.signature.inputs[parameter], &["mut"])
}

fn as_guest<'a>(
    machine: &Machine<'a>,
    hosts: &BTreeMap<Id, Host>,
    id: Id,
    function: Function<'a>,
) -> Option<Guest> {
    let signature = machine.workspace.signature(id, function);
    let borrowed = borrowed_parameters(function.signature);
    // One that takes an instance by value has lines in its states only if it writes the state itself.
    let writes = function.signature.constness.is_none() && machine.has_write(id, function);
    let mut parameters = signature.parameters.iter().enumerate();
    parameters.find_map(|(at, types)| {
        let host = hosts.get(&types.own().next()?)?;
        let is_borrowed = borrowed.iter().any(|(own, _, of)| {
            *own == at && of.is_none_or(|it| crate::types::type_name(it).is_some())
        });
        let is_met =
            types.wrappers().all(is_pointer) && (is_borrowed || (writes && host.path.len() == 1));
        let exposure = machine.workspace.get(id).exposure;
        is_met.then(|| host.guest(at, types.clone(), exposure, is_mutable(function, at)))
    })
}

/// The methods that borrow `self`, of those that an impl of a trait leaves as the trait has them.
fn provided_methods<'a>(
    workspace: &'a Workspace<'a>,
    of_impl: Id,
    owner: Id,
) -> Vec<(Id, Function<'a>)> {
    let (Kind::Impl, Owner::Impl(block)) =
        (&workspace.get(of_impl).kind, workspace.get(of_impl).owner)
    else {
        return Vec::new();
    };
    let path = block.trait_.iter().flat_map(|it| syntax::segments(&it.0));
    let traits = workspace.types_named(&Vec::from_iter(path), of_impl);
    let mut found = Vec::new();
    for id in workspace.definitions(traits.own().map(|it| it.file)) {
        if let Some(function) = workspace.function(id)
            && workspace.owner(id) == traits
            && borrowed_parameters(function.signature)
                .iter()
                .any(|it| it.2.is_none())
            && workspace
                .members(&Types::of(owner), &function.name(), |_| true)
                .contains(&id)
        {
            found.push((id, function));
        }
    }
    found
}
