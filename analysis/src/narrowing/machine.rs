//! What narrowing knows of a machine before it walks any code.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::edge::Edge;
use super::live::Live;
use super::outline::{Exposure, Kind, Owner};
use super::shape::{Shape, ShapeId, Shapes, States};
use super::value::Spot;
use super::workspace::{Id, Types, Workspace};
use crate::function::{self, Function};
use crate::place::{Place, Role, Way};
use crate::position::Position;
use crate::syntax;

/// Ends a cycle of getters.
const MOST_GETTERS: usize = 8;

/// A machine's states, and where its code is.
#[derive(Clone, Debug, Default)]
pub struct Domain {
    /// The values that the state takes, named as in `FinWait1`, `Open.Streaming`, `(Open, true)` or `3`.
    pub values: Vec<String>,
    /// For each, the state that a run counts it as, which several may share.
    pub counted_as: Vec<Option<usize>>,
    /// Those that a step can start in.
    pub at_rest: States,
    /// Those that are placeholders.
    pub transient: States,
    /// The names of the placeholders.
    pub placeholders: Vec<String>,
    pub steps: Vec<Step>,
    /// Each file and line that is known to write the state.
    pub write_lines: BTreeSet<(usize, u32)>,
    /// The statements and arms that `cfg` removed from every build.
    pub removed: HashSet<Edge>,
}

impl Domain {
    /// The values that were seen and do not pass. A run does not tell apart those that it counts as one.
    pub(super) fn lacking(&self, passed: &Live, seen: &Live) -> Live {
        let counted_as = |value: usize| self.counted_as.get(value).copied().flatten();
        let lacking = seen.without(passed);
        if lacking.is_empty() {
            return lacking;
        }
        let states: HashSet<_> = passed.iter().map(|(value, _)| counted_as(value)).collect();
        lacking
            .iter()
            .filter(|&(value, _)| !states.contains(&counted_as(value)))
            .collect()
    }
}

/// A function whose calls are steps.
#[derive(Clone, Debug)]
pub struct Step {
    pub file: usize,
    /// Where its signature starts.
    pub start: Position,
    /// The `state` key.
    pub state: String,
}

/// The way from a step's variables to the state.
#[derive(Debug, Default)]
pub(super) struct Route {
    /// The variable and fields of the state, or of each of its parts. A call stands as `name()`.
    pub holders: Vec<(Vec<String>, ShapeId)>,
    /// The structs on the way, each with the variable and fields that lead to it.
    pub inner: Vec<(Vec<String>, Id)>,
    pub is_typestate: bool,
    /// Whether a getter works the state out, so that any field may be part of it.
    pub is_computed: bool,
    /// Whether the state is in a cell or a lock, so that other code may write it during a step.
    pub is_shared: bool,
}

impl Route {
    /// What a variable with fields is to the state, if anything.
    pub fn spot(&self, path: Vec<String>) -> Option<Spot> {
        if let Some((_, shape)) = self.holders.iter().find(|(own, _)| *own == path) {
            return Some(Spot::State(*shape));
        }
        let is_around = self.holders.iter().any(|(own, _)| own.starts_with(&path));
        is_around.then_some(Spot::Around(path))
    }
}

/// A function that is no step, and is handed an instance or a struct on the way to its state.
pub(super) struct Guest {
    /// The position of the parameter.
    pub parameter: usize,
    pub types: Types,
    /// The variable and fields that it stands for.
    pub path: Vec<String>,
    pub route: Rc<Route>,
    /// Who can call it on an instance.
    pub exposure: Exposure,
}

pub(super) struct Machine<'a> {
    pub workspace: &'a Workspace<'a>,
    pub domain: Domain,
    pub shapes: Shapes,
    pub steps: BTreeMap<Id, Rc<Route>>,
    pub guests: BTreeMap<Id, Guest>,
    /// The machine's types, and those on the way to its state.
    pub outer_types: BTreeSet<Id>,
    /// The types of the state and of its payloads.
    pub state_types: BTreeSet<Id>,
    /// The enum that each place of the state holds.
    pub enums: HashMap<ShapeId, Id>,
    /// For each file, whether it has the name of one of those types.
    pub is_relevant: Vec<bool>,
}

impl<'a> Machine<'a> {
    pub fn new(workspace: &'a Workspace<'a>, domain: Domain) -> Self {
        let mut machine = Self {
            workspace,
            shapes: Shapes::new(&domain.values),
            domain,
            steps: BTreeMap::new(),
            guests: BTreeMap::new(),
            outer_types: BTreeSet::new(),
            state_types: BTreeSet::new(),
            enums: HashMap::new(),
            is_relevant: Vec::new(),
        };
        let mut routes: HashMap<(String, Types), Rc<Route>> = HashMap::new();
        for step in machine.domain.steps.clone() {
            let Some(id) = workspace.function_at(step.file, step.start) else {
                continue;
            };
            let route = routes
                .entry((step.state.clone(), workspace.owner(id)))
                .or_insert_with(|| Rc::new(machine.route(id, &step.state)));
            machine.steps.insert(id, route.clone());
        }
        machine.find_state_types();
        let types = machine.state_types.iter().chain(&machine.outer_types);
        let names: BTreeSet<&str> = types.map(|&id| workspace.get(id).name.as_str()).collect();
        let is_relevant = |text: &str| names.iter().any(|name| text.contains(name));
        machine.is_relevant = workspace.texts().map(is_relevant).collect();
        machine
    }

    /// Stands for a value that the domain lacks, and for a local state before its `let`.
    pub fn nowhere(&self) -> usize {
        self.domain.values.len()
    }

    pub fn mentions_state(&self, types: &Types) -> bool {
        types.own().any(|id| self.state_types.contains(&id))
    }

    fn route(&mut self, step: Id, key: &str) -> Route {
        let workspace = self.workspace;
        let owner = workspace.owner(step);
        let mut route = Route::default();
        if key.trim() == "type" {
            route.is_typestate = true;
            route.holders.push((vec!["self".to_owned()], ShapeId::ROOT));
            self.state_types.extend(owner.own().take(1));
            let function = workspace.function(step);
            self.state_types
                .extend(function.and_then(|it| workspace.signature(step, it).implemented));
            return route;
        }
        // The build has checked the key. That of `record!` is empty, and names no place.
        let parts = Place::expressions(key).unwrap_or_default();
        let shapes = match parts.len() {
            1 => vec![ShapeId::ROOT],
            _ => self.shapes[ShapeId::ROOT].parts.clone(),
        };
        for (part, shape) in parts.iter().zip(shapes) {
            let methods = |name: &str| self.method(&owner, name);
            let Some((path, types)) = Place::with_getters(part, &methods)
                .and_then(|it| self.follow(step, it, &mut route))
            else {
                continue;
            };
            route.is_computed |= path.iter().any(|name| name.ends_with("()"));
            route.is_shared |= types.is_in_cell()
                || !matches!(part, syn::Expr::Field(_) | syn::Expr::Path(_))
                || key.contains("()");
            self.add_state(shape, &types);
            route.holders.push((path, shape));
        }
        route
    }

    fn method(&self, types: &Types, name: &str) -> Option<Function<'a>> {
        let found = self.workspace.members(types, name, |_| true);
        self.workspace.function(*found.first()?)
    }

    /// Opens the getters along a place. Gives the path that is left, and the type at its end.
    fn follow(
        &mut self,
        step: Id,
        place: Place,
        route: &mut Route,
    ) -> Option<(Vec<String>, Types)> {
        let workspace = self.workspace;
        let plain = |name: &str| name.trim_start_matches("r#").to_owned();
        let mut path = vec![plain(&place.root)];
        let mut types = match function::parameter(workspace.function(step)?.signature, &path[0]) {
            Some(parameter) => workspace.types(&parameter.ty, step),
            None if path[0] == "self" => workspace.owner(step),
            None => Types::default(),
        };
        let mut rest: VecDeque<Way> = place.ways().cloned().collect();
        let mut getters = 0;
        while let Some(way) = rest.pop_front() {
            let (role, call) = match way {
                Way::Field(name) => {
                    self.outer_types.extend(types.own().take(1));
                    let inner = types.own().next().filter(|_| path.len() > 1);
                    route.inner.extend(inner.map(|it| (path.clone(), it)));
                    path.push(plain(&name));
                    types = workspace.field(&types, None, &plain(&name));
                    continue;
                }
                Way::Call(role, call) => (role, call),
                Way::Index(_) => return None,
                _ => continue,
            };
            let name = syntax::plain(&call.method);
            let methods = |name: &str| self.method(&types, name);
            if role != Role::Other && (types.is_in_cell() || methods(&name).is_none()) {
                types = types.inside_cell();
                continue;
            }
            let opened = methods(&name).and_then(|it| Place::of_getter(it, &methods));
            self.outer_types.extend(types.own().take(1));
            match opened {
                Some(inner) if getters < MOST_GETTERS => {
                    getters += 1;
                    for way in inner.ways().rev() {
                        rest.push_front(way.clone());
                    }
                }
                _ => {
                    types = Types::default();
                    path.push(format!("{name}()"));
                }
            }
        }
        Some((path, types))
    }

    /// Notes the type of a place of the state, and those of its payloads.
    fn add_state(&mut self, shape: ShapeId, types: &Types) {
        let workspace = self.workspace;
        self.state_types.extend(types.own().take(1));
        let mut names = self.shapes[shape].names();
        let Some((id, _)) = names.find_map(|name| workspace.variant(types, name)) else {
            return;
        };
        drop(names);
        self.enums.insert(shape, id);
        self.state_types.insert(id);
        for variant in workspace.variants(id) {
            for (_, of) in &variant.fields {
                let payload = workspace.types(of, id);
                self.state_types.extend(payload.own().take(1));
                if let Some(inner) = self.shapes[shape].inner(&variant.name) {
                    self.add_state(inner, &payload);
                }
            }
        }
    }

    pub fn is_constructor(&self, id: Id, function: Function<'a>) -> bool {
        let signature = self.workspace.signature(id, function);
        let has_instance = |types: &Types| types.own().any(|it| self.outer_types.contains(&it));
        has_instance(&signature.result) && !signature.parameters.iter().any(has_instance)
    }

    /// Whether a function's own lines write the state.
    pub fn has_write(&self, id: Id, function: Function<'_>) -> bool {
        let body = function.body.brace_token.span.join();
        let [first, last] = [body.start(), body.end()].map(|at| (id.file, at.line as u32));
        self.domain.write_lines.range(first..=last).next().is_some()
    }

    /// Finds by the states' names the types that no route shows, such as that of a local variable.
    fn find_state_types(&mut self) {
        let workspace = self.workspace;
        let Some(&step) = self.steps.keys().next() else {
            return;
        };
        // An enum may have the same names as states that are types.
        let is_trait = |&id: &Id| matches!(workspace.get(id).kind, Kind::Trait);
        let are_types = self.steps[&step].is_typestate || self.state_types.iter().any(is_trait);
        let shapes: Vec<ShapeId> = self.shapes.iter().map(|(id, _)| id).collect();
        for shape in shapes {
            let is_type = |name: &&str| name.starts_with(char::is_uppercase) && *name != "None";
            let names: BTreeSet<&str> = self.shapes[shape].names().filter(is_type).collect();
            let Some(first) = names.first().filter(|_| !self.enums.contains_key(&shape)) else {
                continue;
            };
            let has_all = |id: &Id| {
                let variants = workspace.variants(*id).iter();
                variants.filter(|it| names.contains(&*it.name)).count() == names.len()
            };
            let enums = workspace.near_text(first).into_iter().filter(has_all);
            if let Some(id) = enums
                .min_by_key(|id| id.file != step.file)
                .filter(|_| !are_types)
            {
                self.add_state(shape, &Types::of(id));
                continue;
            }
            for name in names {
                let types = workspace.types_named(&[name.to_owned()], step);
                self.state_types.extend(types.own().take(1));
            }
        }
    }

    /// The states that have a name in one place. Where it is a type's, its definition tells it from its namesakes.
    pub fn states_of(&self, shape: &Shape, name: &str, definition: Option<Id>) -> Vec<usize> {
        let workspace = self.workspace;
        let mut all = shape.states(name).to_vec();
        let Some(own) = definition.filter(|&it| workspace.get(it).name == name) else {
            return all;
        };
        let fitting = |id: Id| shape.states_in(&workspace.get(id).scope, name);
        let found = fitting(own);
        if !found.is_empty() {
            return found;
        }
        // No run has shown it, or `#[path]` hides its module. It may be any state that is no other type's.
        for namesake in workspace.named(name, |_| true) {
            let taken = fitting(namesake);
            all.retain(|state| !taken.contains(state));
        }
        all
    }

    /// The states that a method belongs to, where each state is a type. None if it belongs to all.
    /// `peers` are the methods that the same call may mean.
    pub fn limit(
        &self,
        id: Id,
        shape: ShapeId,
        is_typestate: bool,
        peers: &[Id],
    ) -> Option<States> {
        let workspace = self.workspace;
        if self.enums.contains_key(&shape) {
            return None;
        }
        let function = workspace.function(id)?;
        let Owner::Impl(owner) = workspace.get(id).owner else {
            // A provided method is for the states whose impls leave it as it is.
            let mut rest = self.domain.at_rest.clone();
            for &peer in peers.iter().filter(|&&peer| peer != id) {
                if let Some(own) = self.limit(peer, shape, is_typestate, &[]) {
                    rest.difference_with(&own);
                }
            }
            return (!peers.is_empty()).then_some(rest);
        };
        let shape = &self.shapes[shape];
        let name = match function.owner_name() {
            Some(name) if shape.has(&name) || !is_typestate => name,
            _ => function.typestate()?,
        };
        let states = |name: &str| shape.states(name).iter().copied();
        if shape.has(&name) {
            let types = workspace.owner(id);
            let own = types.own().find(|&it| workspace.get(it).name == name);
            return Some(self.states_of(shape, &name, own).into_iter().collect());
        }
        if owner.generics.type_params().any(|it| it.ident == name) {
            let allowed = self.within_bounds(&owner.generics, &name)?;
            return Some(allowed.iter().flat_map(|name| states(name)).collect());
        }
        // The impl of a state that no run has shown.
        let is_alias = workspace
            .named(&name, |_| true)
            .iter()
            .any(|&id| matches!(workspace.get(id).kind, Kind::Alias(_)));
        (!is_alias && (is_typestate || peers.len() > 1)).then(States::new)
    }

    /// The names of the types that meet a parameter's bounds. None if they do not tell.
    fn within_bounds(&self, generics: &syn::Generics, parameter: &str) -> Option<BTreeSet<String>> {
        let mut bounds = Vec::new();
        for own in generics.type_params().filter(|it| it.ident == parameter) {
            bounds.extend(&own.bounds);
        }
        for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
            if let syn::WherePredicate::Type(it) = predicate
                && syntax::text(&it.bounded_ty) == parameter
            {
                bounds.extend(&it.bounds);
            }
        }
        let mut allowed: Option<BTreeSet<String>> = None;
        for bound in bounds {
            let syn::TypeParamBound::Trait(bound) = bound else {
                continue;
            };
            let implementers = self.workspace.implementers(&syntax::last_name(&bound.path));
            let names = implementers
                .iter()
                .map(|&id| self.workspace.get(id).name.clone());
            let names: BTreeSet<String> = names.collect();
            if !names.is_empty() {
                allowed = Some(allowed.map_or(names.clone(), |it| &it & &names));
            }
        }
        allowed
    }
}
