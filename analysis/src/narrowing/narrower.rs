//! Chooses where walks start, and adds what a run showed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use syn::{ReceiverKind, ReturnType};

use super::calls::entry_of;
use super::edge::{Edge, Stops, Survey};
use super::guests;
use super::live::{History, Live};
use super::machine::{Domain, Machine, Route};
use super::mentions::mentions;
use super::outline::{Definition, Exposure};
use super::shape::ShapeId;
use super::walk::{Cache, Frame, Walk};
use super::workspace::{Id, Workspace};
use crate::function::Function;
use crate::place::Place;

/// Each round of learning may show more that the source did not.
const MOST_ROUNDS: usize = 8;

/// What a run saw of one function.
#[derive(Clone, Debug)]
pub struct Seen {
    /// The edge that enters it.
    pub entry: Edge,
    /// The states that it was called in.
    pub called_in: Live,
    /// The states in which each edge inside it was passed.
    pub edges: Vec<(Edge, Live)>,
    /// Whether the user counts it as the machine's own code.
    pub is_added: bool,
}

/// Walks a machine's code.
pub struct Narrower<'a> {
    machine: Machine<'a>,
    /// The functions that are called from outside, and in which states.
    starts: BTreeMap<Id, Live>,
    learned: HashMap<Edge, Live>,
    /// The private steps that tests call.
    tested: BTreeSet<Edge>,
    cache: RefCell<Cache>,
}

impl<'a> Narrower<'a> {
    pub fn new(workspace: &'a Workspace<'a>, domain: Domain) -> Self {
        let mut machine = Machine::new(workspace, domain);
        machine.guests = guests::find(&machine);
        let mut narrower = Self {
            machine,
            starts: BTreeMap::new(),
            learned: HashMap::new(),
            tested: BTreeSet::new(),
            cache: RefCell::default(),
        };
        narrower.open_steps();
        narrower.open_guests();
        narrower
    }

    /// Lets a step be called in every state that has it.
    fn open(&mut self, step: Id) {
        let machine = &self.machine;
        let mut states = machine.domain.at_rest.clone();
        let name = &machine.workspace.get(step).name;
        if machine.steps[&step].is_typestate
            && let Some(own) = machine.limit(step, ShapeId::ROOT, true, &self.steps_named(name))
        {
            states &= &own;
        }
        self.starts.insert(step, Live::of(states.ones()));
    }

    fn steps_named(&self, name: &str) -> Vec<Id> {
        let steps = self.machine.steps.keys().copied();
        steps
            .filter(|&id| self.machine.workspace.get(id).name == name)
            .collect()
    }

    /// Opens each step but the private ones that only the machine's own code calls.
    fn open_steps(&mut self) {
        let workspace = self.machine.workspace;
        let mut private = Vec::new();
        for step in Vec::from_iter(self.machine.steps.keys().copied()) {
            match workspace.function(step) {
                Some(function) if function.is_private => private.push((step, function)),
                _ => self.open(step),
            }
        }
        let mut callers: HashMap<String, Vec<Id>> = HashMap::new();
        let scopes = private
            .iter()
            .map(|(step, function)| (&workspace.get(*step).scope, function.name()));
        for (scope, names) in scopes.into_group_map() {
            for id in workspace.within(scope, &names) {
                for name in mentions(workspace, id, false) {
                    callers.entry(name).or_default().push(id);
                }
            }
        }
        for &(step, function) in &private {
            let all = callers.entry(function.name()).or_default();
            all.retain(|&id| id != step);
            if all.iter().any(|&id| workspace.get(id).is_test_code) {
                self.tested.insert(entry_of(step, function));
            }
            all.retain(|&id| {
                !workspace.get(id).is_test_code || self.machine.steps.contains_key(&id)
            });
            if all.is_empty() {
                self.open(step);
            }
        }
        for _ in 0..MOST_ROUNDS {
            let (survey, mut more) = self.walk(&Stops::new());
            let is_outside = |&id: &Id| {
                // A constructor calls it in a first state, which a run then shows.
                let is_walked = |it| {
                    survey.functions.contains(&entry_of(id, it))
                        || self.machine.is_constructor(id, it)
                };
                !self.machine.steps.contains_key(&id)
                    && !workspace.function(id).is_some_and(is_walked)
            };
            for (step, function) in &private {
                if callers[&function.name()].iter().any(is_outside) {
                    more.insert(*step);
                }
            }
            more.retain(|step| !self.starts.contains_key(step));
            if more.is_empty() {
                break;
            }
            for step in more {
                self.open(step);
            }
        }
    }

    /// Opens each guest that is public, or that code outside the machine may call.
    fn open_guests(&mut self) {
        let Machine {
            workspace,
            guests,
            domain,
            ..
        } = &self.machine;
        let any_state = Live::of(domain.at_rest.ones());
        let (public, hidden): (Vec<Id>, Vec<Id>) = guests
            .keys()
            .partition(|id| guests[id].exposure == Exposure::Public);
        self.starts
            .extend(public.into_iter().map(|id| (id, any_state.clone())));
        // Only an instance's own module can get at an inner struct that nothing lends.
        let can_be_called =
            |id: &Id| guests[id].path.len() == 1 || guests[id].exposure != Exposure::Private;
        let hidden: Vec<Id> = hidden.into_iter().filter(can_be_called).collect();
        if hidden.is_empty() {
            return;
        }
        let walked = self.survey(&Stops::new()).functions;
        let is_inside = |id: Id| {
            let is_own =
                |it| walked.contains(&entry_of(id, it)) || self.machine.is_constructor(id, it);
            guests.contains_key(&id) || workspace.function(id).is_some_and(is_own)
        };
        let mut names: HashMap<Id, HashSet<String>> = HashMap::new();
        for guest in hidden {
            let Definition { name, scope, .. } = workspace.get(guest);
            let mut callers = match workspace.get(guest).exposure {
                Exposure::Private => workspace.within(scope, std::slice::from_ref(name)),
                _ => workspace.near_text(name),
            };
            callers.retain(|&id| {
                let of_caller = || mentions(workspace, id, true);
                id != guest && names.entry(id).or_insert_with(of_caller).contains(name)
            });
            // A test may call a helper directly in the states that it is meant for, which a run then shows.
            let is_helper = callers.iter().any(|&id| is_inside(id));
            let is_outside =
                |&id: &Id| !is_inside(id) && (!is_helper || !workspace.get(id).is_test_code);
            if callers.iter().any(is_outside) {
                self.starts.insert(guest, any_state.clone());
            }
        }
    }

    /// The steps that outside code cannot send as events: private helpers, and those that only tell something.
    /// Ask before [`Self::learn`], so that the answer is the same whichever tests ran.
    pub fn no_events(&self) -> BTreeSet<Edge> {
        let writers = self.survey(&Stops::new()).writers;
        let mut found = BTreeSet::new();
        for &id in self.machine.steps.keys() {
            if let Some(function) = self.machine.workspace.function(id) {
                let entry = entry_of(id, function);
                if !self.starts.contains_key(&id)
                    || (is_query(function) && !writers.contains(&entry))
                {
                    found.insert(entry);
                }
            }
        }
        found
    }

    /// Walks all of the machine's own code. Nothing passes a stop.
    pub fn survey(&self, stops: &Stops) -> Survey {
        self.walk(stops).0
    }

    /// Also gives the steps that are called on other instances.
    fn walk(&self, stops: &Stops) -> (Survey, BTreeSet<Id>) {
        let (machine, no_route) = (&self.machine, Route::default());
        let (mut survey, mut peers) = (Survey::default(), BTreeSet::new());
        let mut cache = self.cache.borrow_mut();
        for (&id, states) in &self.starts {
            let Some(function) = machine.workspace.function(id) else {
                continue;
            };
            let guest = machine.guests.get(&id).map(|it| &it.route);
            let route = machine
                .steps
                .get(&id)
                .or(guest)
                .map_or(&no_route, |route| route);
            let mut walk = Walk {
                machine,
                workspace: machine.workspace,
                route,
                stops,
                learned: &self.learned,
                cache: &mut cache,
                survey: &mut survey,
                called_on_peers: Vec::new(),
                history: History::new(machine.nowhere() + 1),
                live: Live::default(),
                frame: Frame::new(id, false),
                stack: Vec::new(),
                results: HashMap::new(),
                closures: Vec::new(),
                summaries: HashMap::new(),
                open_macros: 0,
                work: 0,
                calls: 0,
                is_unsure: route.is_shared || !machine.steps.contains_key(&id),
            };
            let started = walk.history.now();
            walk.start(id, function, states.clone());
            if walk.history.now() != started {
                walk.survey.writers.insert(entry_of(id, function));
            }
            peers.extend(walk.called_on_peers);
        }
        (survey, peers)
    }

    /// Makes all that ran in the machine's own code able to run.
    ///
    /// Gives the edges that the source seemed to rule out, each with a state, where nothing explains it.
    pub fn learn(&mut self, seen: &[Seen]) -> Vec<(Edge, usize)> {
        let mut mistakes = Vec::new();
        for round in 1..=MOST_ROUNDS {
            let survey = self.survey(&Stops::new());
            let missed = |edge: &Edge, seen: &Live| match survey.passed.get(edge) {
                Some(passed) => self.machine.domain.lacking(passed, seen),
                None => seen.clone(),
            };
            let mut has_learned = false;
            for function in seen
                .iter()
                .filter(|it| survey.functions.contains(&it.entry))
            {
                let uncalled = missed(&function.entry, &function.called_in);
                let is_explained = survey.unsure.contains(&function.entry)
                    || self.tested.contains(&function.entry);
                // What follows the first miss in a state is likely to come with it.
                let mut done = uncalled;
                for (edge, states) in function
                    .edges
                    .iter()
                    .filter(|it| survey.passed.contains_key(&it.0))
                {
                    let new = missed(edge, states).without(&done);
                    if new.is_empty() {
                        continue;
                    }
                    if !is_explained && round == 1 {
                        mistakes.extend(new.iter().map(|(state, _)| (*edge, state)));
                    }
                    if round < MOST_ROUNDS / 2 {
                        done.add(&new);
                    }
                    self.learned.entry(*edge).or_default().add(&new);
                    has_learned = true;
                }
            }
            if has_learned && round < MOST_ROUNDS / 2 {
                continue;
            }
            for function in seen {
                let uncalled = missed(&function.entry, &function.called_in);
                if !uncalled.is_empty()
                    && let Some(id) = self.own_function(function, &survey)
                {
                    self.starts.entry(id).or_default().add(&uncalled);
                    has_learned = true;
                }
            }
            if !has_learned {
                break;
            }
        }
        mistakes
    }

    /// A function that ran, if it is the machine's own, though the source may not show who calls it.
    fn own_function(&self, seen: &Seen, survey: &Survey) -> Option<Id> {
        let (machine, entry) = (&self.machine, seen.entry);
        let is_known = seen.is_added || survey.functions.contains(&entry);
        if !is_known
            && !machine.is_relevant[entry.file]
            && !machine.domain.steps.iter().any(|it| it.file == entry.file)
        {
            return None;
        }
        let id = machine.workspace.function_at(entry.file, entry.position)?;
        let function = machine.workspace.function(id)?;
        let owner = machine.workspace.owner(id).own().next();
        let is_own_type =
            |id| machine.state_types.contains(&id) || machine.outer_types.contains(&id);
        // Showing a value is no part of what a state does.
        let is_method = function.signature.receiver().is_some() && function.name() != "fmt";
        (is_known
            || machine.steps.contains_key(&id)
            || machine.guests.contains_key(&id)
            || (is_method && owner.is_some_and(is_own_type)))
        .then_some(id)
    }
}

/// Whether a method looks like a getter, or shows or compares its value.
fn is_query(function: Function<'_>) -> bool {
    let signature = function.signature;
    let is_shared = signature
        .receiver()
        .is_some_and(|it| matches!(it.kind, ReceiverKind::Reference(_, _, None)));
    let only_answers =
        signature.inputs.len() == 1 && matches!(signature.output, ReturnType::Type(..));
    let is_of_std = matches!(
        &*function.name(),
        "fmt" | "eq" | "ne" | "cmp" | "partial_cmp" | "hash"
    );
    (is_shared && (only_answers || is_of_std)) || Place::of_getter(function, &|_| None).is_some()
}
