//! UML state machines in XMI 1.x and 2.x.

pub(super) mod classes;
mod labels;
mod store;

use std::cell::Cell;
use std::collections::HashMap;

use store::{Store, class, id, is_extension, is_reference, tagged, text, written};

use super::source::{Files, circle};
use super::xml::Element;
use super::{MAX_DEPTH, too_deep};
use statecov_model::{Arrow, ArrowKind, Kind, Model, Problem, SpecError, StateId};

/// The most states and arrows that submachines may add to one file's machines.
const MAX_COPIES: usize = 50_000;

/// Every machine that has a state, in document order.
pub(super) fn read(root: &Element, files: &Files<'_>) -> Vec<Result<Model, SpecError>> {
    let (store, copies) = (Store::new(root, files), Cell::new(0));
    let mut parts = Vec::new();
    let mut strays = root.descendants(|element| is_extension(element) || is_machine(element));
    strays.retain(|element| class(element) == "Transition" && !is_reference(element));
    let mut found = Vec::new();
    for machine in root
        .descendants(is_extension)
        .into_iter()
        .filter(is_machine)
    {
        let name = text(&machine, "name").unwrap_or_else(|| format!("machine {}", found.len() + 1));
        let model = Model::new(name, machine.place.clone());
        let mut reader = Reader {
            store: &store,
            strays: &strays,
            model,
            chain: Vec::new(),
            parts: &mut parts,
            copies: &copies,
            unnamed: 0,
        };
        let read = reader.machine(&machine, Nesting::default());
        if read.is_err() || reader.model.states().len() > 0 {
            found.push((machine, read.map(|_| reader.model)));
        }
    }
    let mark = |(machine, model): (Element, Result<Model, SpecError>)| {
        model.map(|mut model| {
            model.is_part = parts.contains(&machine);
            model
        })
    };
    found.into_iter().map(mark).collect()
}

fn is_machine(element: &Element) -> bool {
    // Enterprise Architect exports state charts to XMI 1 as activity models.
    let has_states = || {
        element
            .descendants(is_extension)
            .iter()
            .any(|inner| class(inner) == "SimpleState")
    };
    !is_reference(element)
        && match class(element) {
            "StateMachine" | "ProtocolStateMachine" => true,
            "ActivityModel" => has_states(),
            _ => false,
        }
}

/// Where vertices are being read into.
#[derive(Clone, Copy, Default)]
struct Nesting {
    parent: Option<StateId>,
    copied_into: Option<StateId>,
    depth: usize,
}

impl Nesting {
    fn inside(self, parent: StateId) -> Self {
        Self {
            parent: Some(parent),
            depth: self.depth + 1,
            ..self
        }
    }
}

/// One use of a machine: its vertices by id, and what waits for all of them to be known.
#[derive(Default)]
struct Instance {
    vertices: HashMap<String, StateId>,
    /// Each with the state that holds it, if it is an internal transition of UML 1.
    transitions: Vec<(Element, Option<StateId>)>,
    /// Enterprise Architect's XMI 1 lists all states side by side, each with the id of its owner.
    owners: Vec<(StateId, String)>,
}

struct Reader<'a> {
    store: &'a Store<'a>,
    /// The transitions that lie in no machine.
    strays: &'a [Element],
    model: Model,
    /// The machines being read, each inside the one before.
    chain: Vec<Element>,
    /// The machines that have been used as submachines.
    parts: &'a mut Vec<Element>,
    copies: &'a Cell<usize>,
    unnamed: usize,
}

impl Reader<'_> {
    /// Reads a machine into the top, or into a submachine state.
    fn machine(&mut self, machine: &Element, scope: Nesting) -> Result<Instance, SpecError> {
        if self.chain.contains(machine) {
            return Err(circle(
                &machine.place,
                &text(machine, "name").unwrap_or_default(),
            ));
        }
        self.chain.push(machine.clone());
        let mut instance = Instance::default();
        self.contents(machine, scope, &mut instance)?;
        for top in self.store.all(machine, "top")? {
            self.top(&top, scope, &mut instance)?;
        }
        for (state, owner) in &instance.owners {
            if let Some(&owner) = instance.vertices.get(owner)
                && (!self.model.set_parent(*state, Some(owner))
                    || self.model.lineage(owner).count() + self.height(*state) > MAX_DEPTH)
            {
                return Err(too_deep(&self.model[*state].place));
            }
        }
        for (transition, _) in instance.transitions.clone() {
            self.machines_at_ends(&transition, scope, &mut instance)?;
        }
        if self.chain.len() == 1 {
            self.adopt_strays(scope, &mut instance)?;
        }
        for (transition, holder) in &instance.transitions {
            self.transition(transition, *holder, &instance)?;
        }
        self.chain.pop();
        Ok(instance)
    }

    /// Enterprise Architect lets an arrow end at a whole machine, which is then a submachine state.
    fn machines_at_ends(
        &mut self,
        transition: &Element,
        scope: Nesting,
        instance: &mut Instance,
    ) -> Result<(), SpecError> {
        for feature in ["source", "target"] {
            if let Some(machine) = self.store.one(transition, feature)?
                && is_machine(&machine)
                && let Some(id) = id(&machine).filter(|id| !instance.vertices.contains_key(*id))
            {
                self.count_copy(&machine)?;
                let name = text(&machine, "name").unwrap_or_else(|| id.to_owned());
                let state = self.add(name, Kind::State, &machine, scope);
                instance.vertices.insert(id.to_owned(), state);
                self.submachine(&machine, &machine, scope.inside(state), instance)?;
            }
        }
        Ok(())
    }

    /// It writes the arrows that leave such a state beside the machines. Takes those that touch this one.
    fn adopt_strays(&mut self, scope: Nesting, instance: &mut Instance) -> Result<(), SpecError> {
        let mut waiting = self.strays.to_vec();
        // One arrow may bring in the machine at which another starts.
        while let Some(at) = waiting.iter().position(|it| self.touches(it, instance)) {
            let transition = waiting.remove(at);
            self.machines_at_ends(&transition, scope, instance)?;
            instance.transitions.push((transition, None));
        }
        Ok(())
    }

    /// Whether one end of a transition is a vertex here, and the other is too or is another machine.
    fn touches(&self, transition: &Element, instance: &Instance) -> bool {
        let end = |feature| self.store.one(transition, feature).ok().flatten();
        let (Some(source), Some(target)) = (end("source"), end("target")) else {
            return false;
        };
        let is_here = |end: &Element| id(end).is_some_and(|id| instance.vertices.contains_key(id));
        let can_be_here = |end| is_here(end) || (is_machine(end) && !self.chain.contains(end));
        (is_here(&source) || is_here(&target)) && can_be_here(&source) && can_be_here(&target)
    }

    fn height(&self, state: StateId) -> usize {
        1 + self
            .model
            .children(Some(state))
            .iter()
            .map(|&child| self.height(child))
            .max()
            .unwrap_or(0)
    }

    /// UML 1 wraps a machine's states in a top state, which is none of its own.
    fn top(
        &mut self,
        top: &Element,
        scope: Nesting,
        instance: &mut Instance,
    ) -> Result<(), SpecError> {
        if !is_concurrent(top) {
            return self.contents(top, scope, instance);
        }
        for region in written(top, "subvertex") {
            let inner = self.region(&region, scope);
            self.vertex(&region, inner, instance)?;
        }
        Ok(())
    }

    /// Reads what a machine, state or region holds.
    fn contents(
        &mut self,
        owner: &Element,
        scope: Nesting,
        instance: &mut Instance,
    ) -> Result<(), SpecError> {
        for feature in ["extendedStateMachine", "extendedRegion", "redefinedState"] {
            if owner.attribute(feature).is_some() || !written(owner, feature).is_empty() {
                let message = format!("statecov does not merge a redefinition (`{feature}`)");
                return Err(owner.error(
                    Problem::Unsupported,
                    message,
                    "draw the inherited states in this machine",
                ));
            }
        }
        if scope.depth > MAX_DEPTH {
            return Err(too_deep(&owner.place));
        }
        // Tools leave empty regions behind, and those divide nothing.
        let regions = written(owner, "region");
        let is_filled = |region: &Element| !written(region, "subvertex").is_empty();
        let is_divided = regions.iter().filter(|region| is_filled(region)).count() > 1;
        for region in &regions {
            let inner = if is_divided && is_filled(region) {
                self.region(region, scope)
            } else {
                scope
            };
            self.contents(region, inner, instance)?;
        }
        let features = ["subvertex", "substate", "connectionPoint"];
        for vertex in features
            .into_iter()
            .flat_map(|feature| written(owner, feature))
        {
            let defined = if is_reference(&vertex) {
                vertex
                    .attribute("xmi.idref")
                    .and_then(|id| self.store.by_id(&vertex, id))
            } else {
                Some(vertex)
            };
            if let Some(vertex) = defined
                .filter(|vertex| id(vertex).is_none_or(|id| !instance.vertices.contains_key(id)))
            {
                self.vertex(&vertex, scope, instance)?;
            }
        }
        for (feature, holder) in [
            ("transition", None),
            ("transitions", None),
            ("internalTransition", scope.parent),
        ] {
            for transition in written(owner, feature) {
                if !is_reference(&transition) {
                    instance.transitions.push((transition, holder));
                }
            }
        }
        Ok(())
    }

    fn region(&mut self, region: &Element, scope: Nesting) -> Nesting {
        if let Some(parent) = scope.parent {
            self.model[parent].kind = Kind::Parallel;
        }
        let added = self.add(
            text(region, "name").unwrap_or_default(),
            Kind::Region,
            region,
            scope,
        );
        scope.inside(added)
    }

    fn add(&mut self, name: String, kind: Kind, element: &Element, scope: Nesting) -> StateId {
        let added = self
            .model
            .add_state(name, kind, scope.parent, element.place.clone());
        self.model[added].copied_into = scope.copied_into;
        added
    }

    fn vertex(
        &mut self,
        vertex: &Element,
        mut scope: Nesting,
        instance: &mut Instance,
    ) -> Result<(), SpecError> {
        self.count_copy(vertex)?;
        let kind = kind_of(vertex)?;
        let name = match (kind, text(vertex, "name")) {
            (Kind::Initial, _) | (Kind::End, None) => "[*]".to_owned(),
            (_, Some(name)) => name,
            (_, None) => {
                self.unnamed += 1;
                format!("({} {})", format!("{kind:?}").to_lowercase(), self.unnamed)
            }
        };
        // A terminate node ends the whole machine, wherever it is drawn.
        scope.parent = scope.parent.filter(|_| kind != Kind::End);
        let state = self.add(name, kind, vertex, scope);
        instance
            .vertices
            .extend(id(vertex).map(|id| (id.to_owned(), state)));
        instance
            .owners
            .extend(tagged(vertex, "owner").map(|owner| (state, owner)));
        self.model[state].entry = self.store.behaviours(vertex, "entry")?;
        self.model[state].exit = self.store.behaviours(vertex, "exit")?;
        let inner = scope.inside(state);
        self.contents(vertex, inner, instance)?;
        match self.store.all(vertex, "submachine")?.first() {
            Some(machine) => self.submachine(vertex, machine, inner, instance),
            None => Ok(()),
        }
    }

    fn submachine(
        &mut self,
        state: &Element,
        machine: &Element,
        scope: Nesting,
        instance: &mut Instance,
    ) -> Result<(), SpecError> {
        if !self.parts.contains(machine) {
            self.parts.push(machine.clone());
        }
        let same_file = self
            .chain
            .first()
            .is_some_and(|outermost| outermost.place.file == machine.place.file);
        let copied_into = scope.copied_into.or(scope.parent.filter(|_| same_file));
        let inner = self.machine(
            machine,
            Nesting {
                copied_into,
                ..scope
            },
        )?;
        for connection in written(state, "connection") {
            let point = self
                .store
                .one(&connection, "entry")?
                .or(self.store.one(&connection, "exit")?);
            let point = point.and_then(|point| inner.vertices.get(id(&point)?).copied());
            // A reference that names no point stands for the state's own border.
            instance.vertices.extend(
                id(&connection)
                    .map(str::to_owned)
                    .zip(point.or(scope.parent)),
            );
        }
        // Some tools aim arrows straight at the submachine's vertices.
        for (id, vertex) in inner.vertices {
            instance.vertices.entry(id).or_insert(vertex);
        }
        Ok(())
    }

    fn count_copy(&self, element: &Element) -> Result<(), SpecError> {
        self.copies
            .update(|copies| copies + usize::from(self.chain.len() > 1));
        if self.copies.get() > MAX_COPIES {
            let message =
                format!("the submachines expand to more than {MAX_COPIES} states and arrows");
            return Err(element.error(
                Problem::Limit,
                message,
                "export the machine that you need on its own",
            ));
        }
        Ok(())
    }

    fn transition(
        &mut self,
        transition: &Element,
        holder: Option<StateId>,
        instance: &Instance,
    ) -> Result<(), SpecError> {
        self.count_copy(transition)?;
        let end = |feature: &str| {
            let vertex = self.store.one(transition, feature)?;
            let found = holder.or_else(|| instance.vertices.get(id(&vertex?)?).copied());
            found.ok_or_else(|| {
                let message =
                    format!("the {feature} of this transition is not a state of the machine");
                transition.error(
                    Problem::Reference,
                    message,
                    "connect the arrow, or delete it from the model",
                )
            })
        };
        let (from, to) = (end("source")?, end("target")?);
        let kind = match text(transition, "kind").as_deref() {
            _ if holder.is_some() => ArrowKind::Internal,
            Some("internal") if from == to => ArrowKind::Internal,
            // Enterprise Architect calls every transition local, which only one into its source can be.
            Some("local") if from != to && self.model.contains(from, to) => ArrowKind::Local,
            _ => ArrowKind::External,
        };
        let label = self.store.label(transition)?;
        self.model.add_arrow(Arrow {
            kind,
            ..Arrow::new(from, to, label, transition.place.clone())
        });
        Ok(())
    }
}

fn is_concurrent(state: &Element) -> bool {
    text(state, "isConcurrent").as_deref() == Some("true")
}

fn kind_of(vertex: &Element) -> Result<Kind, SpecError> {
    let class = class(vertex).to_lowercase();
    let kind = match class.as_str() {
        "pseudostate" | "connectionpoint" => text(vertex, "kind").map(|kind| kind.to_lowercase()),
        _ => Some(class),
    };
    Ok(
        match kind.as_deref().map(|kind| kind.trim_start_matches("pk_")) {
            Some("state" | "simplestate" | "compositestate" | "submachinestate") => {
                if is_concurrent(vertex) {
                    Kind::Parallel
                } else {
                    Kind::State
                }
            }
            Some("finalstate" | "final") => Kind::Final,
            None | Some("initial") => Kind::Initial,
            Some("choice" | "branch") => Kind::Choice,
            Some("junction" | "synchstate") => Kind::Junction,
            Some("fork") => Kind::Fork,
            Some("join") => Kind::Join,
            Some("shallowhistory" | "history") => Kind::ShallowHistory,
            Some("deephistory") => Kind::DeepHistory,
            Some("entrypoint") => Kind::EntryPoint,
            Some("exitpoint") => Kind::ExitPoint,
            Some("terminate") => Kind::End,
            Some(other) => {
                let message = format!("statecov does not know the vertex `{other}`");
                return Err(vertex.error(
                    Problem::Unsupported,
                    message,
                    "draw it as a state or one of UML 2's pseudo-states",
                ));
            }
        },
    )
}
