//! Ties a diagram's states and triggers to the code's states and events.

mod descriptors;
mod encoding;
mod states;
mod triggers;

use std::collections::HashMap;

pub use triggers::{Events, Fit};

use itertools::Itertools;

use crate::chart::{Chart, Configuration, Route};
use crate::model::{ArrowId, Kind, Model, StateId};
use crate::{Code, Overlay, name};
pub(crate) use encoding::parts;
use states::StateNames;
pub(crate) use states::named_by;
pub(crate) use triggers::is_written_as;

/// A model as one machine's code sees it.
#[derive(Debug)]
pub struct Binding<'m> {
    chart: Chart<'m>,
    names: StateNames<'m>,
    /// The code's states, in its own order.
    code_states: Vec<String>,
    /// For each of them, the sets of nodes that it may stand for.
    meanings: HashMap<String, Vec<Vec<StateId>>>,
    /// For each node, the positions in `code_states` of those in which it is active.
    active_in: Vec<Vec<usize>>,
    /// Nodes inside a state that the code does not divide, so that it never says which is active.
    hidden: Vec<bool>,
    events: Vec<Events>,
    code: Code,
}

impl<'m> Binding<'m> {
    /// Binds a model to what the code declares. With an empty [`Code`], every trigger is prose.
    pub fn new(model: &'m Model, overlay: &Overlay, code: &Code) -> Self {
        Self::with_seen(model, overlay, code, [])
    }

    /// Like [`Self::new`], with states that a run showed, for code whose states cannot be listed.
    pub fn with_seen<'a>(
        model: &'m Model,
        overlay: &Overlay,
        code: &'a Code,
        seen: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let chart = Chart::new(model);
        let mut binding = Self {
            names: StateNames::new(model, overlay, code),
            code_states: Vec::new(),
            meanings: HashMap::new(),
            active_in: vec![Vec::new(); model.states().len()],
            hidden: vec![false; model.states().len()],
            events: triggers::bind(&chart, overlay, code),
            chart,
            code: code.clone(),
        };
        for state in code.states.iter().map(String::as_str).chain(seen) {
            binding.add_code_state(state);
        }
        binding.find_hidden();
        binding.drop_partial_tuples();
        binding.find_resting();
        for (id, state) in model.states() {
            let could_be_known =
                state.kind == Kind::Final || (!code.states.is_empty() && model.is_leaf(id));
            let anything_known = !binding.code_states.is_empty();
            if could_be_known && anything_known && !binding.is_in_code(id) && !binding.is_hidden(id)
            {
                binding.chart.pass_through(id);
            }
        }
        binding
    }

    fn add_code_state(&mut self, state: &str) {
        if self.meanings.contains_key(state) {
            return;
        }
        let (model, position) = (self.model(), self.code_states.len());
        let meanings = self.names.meanings(state);
        for id in meanings.iter().flatten().flat_map(|&id| model.lineage(id)) {
            if self.active_in[id.index()].last() != Some(&position) {
                self.active_in[id.index()].push(position);
            }
        }
        self.code_states.push(state.to_owned());
        self.meanings.insert(state.to_owned(), meanings);
    }

    fn find_hidden(&mut self) {
        let model = self.model();
        let known = model
            .state_ids()
            .filter(|&id| self.is_in_code(id))
            .collect_vec();
        for container in known.into_iter().map(Some).chain([None]) {
            let children = model.children(container);
            let undivided =
                container.is_some() && !children.iter().any(|&child| self.is_in_code(child));

            for &child in children {
                if (undivided || model.is_region(child)) && !self.is_in_code(child) {
                    for id in model.subtree(child) {
                        self.hidden[id.index()] = true;
                    }
                }
            }
        }
    }

    fn find_resting(&mut self) {
        let model = self.model();
        for set in self.meanings.values().flatten() {
            if let [id] = set[..]
                && model[id].kind == Kind::State
                && model
                    .children(Some(id))
                    .iter()
                    .any(|&child| self.is_in_code(child))
            {
                self.chart.rest_in(id);
            }
        }
    }

    /// A tuple that names no state in one of the regions that the code tracks is no state of the diagram.
    fn drop_partial_tuples(&mut self) {
        let model = self.model();
        let mut meanings = std::mem::take(&mut self.meanings);
        for (_, sets) in meanings
            .iter_mut()
            .filter(|(state, _)| parts(state).len() > 1)
        {
            sets.retain(|set| {
                let at = Configuration::of(model, set.iter().copied());
                let parallel = at
                    .active()
                    .iter()
                    .filter(|&&id| model[id].kind == Kind::Parallel && !set.contains(&id));
                let mut regions = parallel.flat_map(|&id| model.children(Some(id)));
                regions.all(|&id| at.contains(id) || !self.is_in_code(id))
            });
        }
        for positions in &mut self.active_in {
            positions.retain(|&position| !meanings[&self.code_states[position]].is_empty());
        }
        self.meanings = meanings;
    }

    /// The model.
    pub fn model(&self) -> &'m Model {
        self.chart.model()
    }

    /// The chart. Its routes run on through states that the code lacks, where an eventless arrow leads on.
    pub fn chart(&self) -> &Chart<'m> {
        &self.chart
    }

    /// The sets of nodes that a state of the code may stand for: one, unless names repeat.
    pub fn meanings(&self, code_state: &str) -> Vec<Vec<StateId>> {
        self.meanings
            .get(code_state)
            .cloned()
            .unwrap_or_else(|| self.names.meanings(code_state))
    }

    /// The configurations that a state of the code may stand for; none if the diagram lacks it.
    ///
    /// Inside a state that the code does not divide, every node counts as active.
    pub fn configurations(&self, code_state: &str) -> Vec<Configuration> {
        let model = self.model();
        let widen = |set: Vec<StateId>| {
            let named = Configuration::of(model, set);
            let regions = model
                .children(None)
                .iter()
                .take_while(|&&id| model[id].kind == Kind::Region);
            let children = named
                .active()
                .iter()
                .flat_map(|&id| model.children(Some(id)))
                .chain(regions);
            let hidden = children
                .filter(|&&id| self.is_hidden(id))
                .flat_map(|&id| model.subtree(id));
            let all = hidden
                .filter(|&id| model[id].kind.can_be_active())
                .chain(named.active().iter().copied());
            Configuration::of(model, all)
        };
        self.meanings(code_state).into_iter().map(widen).collect()
    }

    /// Whether a configuration is one that a state of the code stands for.
    pub fn is_in(&self, at: &Configuration, code_state: &str) -> bool {
        let holds = |set: &Vec<StateId>| set.iter().all(|&id| self.chart.is_at(at, id));
        match self.meanings.get(code_state) {
            Some(sets) => sets.iter().any(holds),
            None => self.names.meanings(code_state).iter().any(holds),
        }
    }

    /// What the code calls a configuration: one of its states, or else the overlay's name or the value
    /// that entry actions give. None if nothing is known but [`Configuration::describe`].
    pub fn code_state(&self, at: &Configuration) -> Option<String> {
        let model = self.model();
        let leaves = at.leaves(model);
        for &leaf in &leaves {
            if let Some(known) = model.lineage(leaf).find(|&id| !self.is_hidden(id))
                && let Some(state) = self.code_states(known).find(|state| self.is_in(at, state))
            {
                return Some(state.to_owned());
            }
        }
        self.names.spelling(&leaves)
    }

    /// The states of the code in which a node is active.
    pub fn code_states(&self, id: StateId) -> impl Iterator<Item = &str> {
        self.active_in[id.index()]
            .iter()
            .map(|&position| &*self.code_states[position])
    }

    /// Whether the code has a state in which this node is active.
    pub fn is_in_code(&self, id: StateId) -> bool {
        !self.active_in[id.index()].is_empty()
    }

    /// Whether a node lies inside a state or region that the code does not divide.
    pub fn is_hidden(&self, id: StateId) -> bool {
        self.hidden[id.index()]
    }

    /// The events that an arrow's triggers bind to.
    pub fn events(&self, arrow: ArrowId) -> &Events {
        &self.events[arrow.index()]
    }

    /// Whether a pattern means an event, by its name or its number.
    pub fn names_event(&self, pattern: &str, event: &str) -> bool {
        name::fits(pattern, event)
            || self
                .code
                .numbered_event(pattern)
                .is_some_and(|it| it == event)
    }

    /// Whether two nodes side by side draw one state of the code, so that a run cannot tell them apart.
    pub fn are_twins(&self, a: StateId, b: StateId) -> bool {
        let model = self.model();
        let means_both = |state: &str| {
            [a, b]
                .iter()
                .all(|&id| self.meanings[state].contains(&vec![id]))
        };
        let are_siblings = model[a].parent() == model[b].parent();
        are_siblings
            && !name::same(&model[a].name, &model[b].name)
            && self.code_states(a).any(means_both)
    }

    /// How an event fits a route.
    pub fn fit(&self, route: &Route, event: &str) -> Fit {
        self.chart
            .triggering_arrow(route)
            .map_or(Fit::Open, |arrow| self.events(arrow).fit(event))
    }

    /// The unguarded arrow of an inner state that takes an event away from `outer`, if there is one.
    pub fn overriding(&self, at: &Configuration, outer: ArrowId, event: &str) -> Option<ArrowId> {
        let model = self.model();
        if model[outer].label.is_spontaneous() && self.events(outer).fit(event) != Fit::Named {
            return None;
        }
        let inner = at
            .inside(model, model[outer].from)
            .into_iter()
            .filter(|&id| !self.is_hidden(id));
        inner
            .flat_map(|id| self.chart.outgoing(id))
            .copied()
            .find(|&arrow| {
                model[arrow].label.guard.is_none()
                    && model[model[arrow].to].kind != Kind::Join
                    && self.events(arrow).fit(event) == Fit::Named
            })
    }

    /// The routes that an event may take from a configuration, inner states first, without those overridden.
    pub fn routes_on(&self, at: &Configuration, event: &str) -> Vec<Route> {
        let arrows = self.chart.arrows_from(at).into_iter().filter(|&arrow| {
            self.events(arrow).fit(event) != Fit::No && self.overriding(at, arrow, event).is_none()
        });
        let routes = arrows.flat_map(|arrow| self.chart.routes_along(at, arrow));
        routes
            .filter(|route| self.fit(route, event) != Fit::No)
            .collect()
    }
}
