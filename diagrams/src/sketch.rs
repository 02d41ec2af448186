//! Builds a model from text in which a state is declared by naming it, anywhere and more than once.

use std::collections::{HashMap, HashSet};

use statecov_model::brackets::split_unnested;
use statecov_model::{
    Arrow, ArrowKind, Kind, Label, Model, Origin, Place, Problem, SpecError, StateId, Warning, name,
};

use crate::source::{MAX_DEPTH, too_deep};

/// How far a line of ancestors is followed. A longer one is refused when the sketch is finished.
const LONGEST_LINEAGE: usize = 4 * MAX_DEPTH;

/// A model whose states can still move.
#[derive(Debug, Default)]
pub(super) struct Sketch {
    /// Its states are in the order of naming, and those of a first region lie beside it.
    pub draft: Model,
    /// The line being read, which is the place of whatever is added.
    pub place: Place,
    /// The states for which a declaration has settled which state holds them.
    pub settled: HashSet<StateId>,
    by_name: HashMap<String, StateId>,
    removed: HashSet<StateId>,
    markers: HashMap<(Option<StateId>, Kind), StateId>,
    /// The first region of each container that has several. It holds what names no other region.
    first_regions: HashMap<Option<StateId>, StateId>,
    /// The open blocks, each with the line that opened it.
    blocks: Vec<(StateId, Place)>,
    /// For the top and each open block, the region being read if it is not the first.
    regions: HashMap<Option<StateId>, StateId>,
}

impl Sketch {
    pub fn find(&self, name: &str) -> Option<StateId> {
        self.by_name.get(name).copied()
    }

    fn block(&self) -> Option<StateId> {
        self.blocks.last().map(|&(id, _)| id)
    }

    /// The block or region being read.
    pub fn scope(&self) -> Option<StateId> {
        self.regions.get(&self.block()).copied().or(self.block())
    }

    /// A syntax error in the line being read.
    pub fn error(&self, message: &str, cure: &str) -> SpecError {
        SpecError::new(Problem::Syntax, &self.place, message, cure)
    }

    /// Adds a warning about the line being read.
    pub fn warn(&mut self, message: &str) {
        let warning = Warning::at(&self.place, message.to_owned());
        self.draft.warnings.push(warning);
    }

    /// Adds a node that no name refers to.
    pub fn add(&mut self, name: &str, kind: Kind, parent: Option<StateId>) -> StateId {
        self.draft.add_state(name, kind, parent, self.place.clone())
    }

    /// The state with this name, which is added to the scope if it is new.
    pub fn state(&mut self, name: &str) -> StateId {
        self.find(name).unwrap_or_else(|| {
            let id = self.add(name, Kind::State, self.scope());
            self.name(id, name);
            id
        })
    }

    /// Lets a further name refer to a node.
    pub fn name(&mut self, id: StateId, name: &str) {
        self.by_name.insert(name.to_owned(), id);
    }

    /// Lets the code know a state by its caption: by all of it, and by its first line.
    pub fn caption(&mut self, id: StateId, caption: &str) {
        let caption = caption.trim();
        let (first_line, _) = caption.split_once('\n').unwrap_or_default();
        for alias in [caption, first_line.trim()] {
            if !alias.is_empty() {
                self.draft[id].aliases.push(alias.to_owned());
            }
        }
    }

    /// Where the `[*]` at one end of an arrow lies. A state that ends itself in its own block ends its parent.
    pub fn marker_scope(&self, source: Option<StateId>) -> Option<StateId> {
        match self.block() {
            Some(block) if source == Some(block) => self.draft[block].parent(),
            _ => self.scope(),
        }
    }

    /// The one marker or history state of this kind in a container.
    pub fn marker(&mut self, container: Option<StateId>, kind: Kind) -> StateId {
        let name = match kind {
            Kind::ShallowHistory => "[H]",
            Kind::DeepHistory => "[H*]",
            _ => "[*]",
        };
        let add = || {
            self.draft
                .add_state(name, kind, container, self.place.clone())
        };
        *self.markers.entry((container, kind)).or_insert_with(add)
    }

    /// Whether a node lies somewhere inside the scope.
    pub fn is_in_scope(&self, id: StateId) -> bool {
        let mut lineage = self.draft.lineage(id).take(LONGEST_LINEAGE);
        self.scope()
            .is_none_or(|scope| lineage.any(|outer| outer == scope))
    }

    /// Moves a node into a container, unless it would then hold itself.
    pub fn move_to(&mut self, id: StateId, container: Option<StateId>) {
        if container.is_none_or(|outer| self.draft.lineage(outer).nth(LONGEST_LINEAGE).is_none()) {
            self.draft.set_parent(id, container);
        }
    }

    /// Leaves a node out of the model, with all inside it and their arrows.
    pub fn remove(&mut self, id: StateId) {
        self.removed.insert(id);
    }

    pub fn open(&mut self, id: StateId) -> Result<(), SpecError> {
        if self.blocks.len() >= MAX_DEPTH {
            return Err(too_deep(&self.place));
        }
        self.blocks.push((id, self.place.clone()));
        Ok(())
    }

    pub fn close(&mut self) -> Result<(), SpecError> {
        let Some((id, _)) = self.blocks.pop() else {
            return Err(self.error(
                "this closes no state",
                "remove it, or open a state with `state Name {`",
            ));
        };
        self.regions.remove(&Some(id));
        Ok(())
    }

    /// Starts the next region of the open block.
    pub fn divide(&mut self) {
        let block = self.block();
        if !self.first_regions.contains_key(&block) {
            let first = self.add("", Kind::Region, block);
            self.first_regions.insert(block, first);
        }
        if let Some(block) = block {
            self.draft[block].kind = Kind::Parallel;
        }
        let next = self.add("", Kind::Region, block);
        self.regions.insert(block, next);
    }

    pub fn arrow(&mut self, from: StateId, to: StateId, label: Label) -> &mut Arrow {
        let id = self
            .draft
            .add_arrow(Arrow::new(from, to, label, self.place.clone()));
        &mut self.draft[id]
    }

    /// Takes in a state's description: actions and internal transitions. Gives the first line that is neither.
    pub fn describe<'t>(&mut self, id: StateId, text: &'t str) -> Option<&'t str> {
        let mut remark = None;
        let mut action = String::new();
        for line in split_unnested(text, &['\n']) {
            let (head, mut body) = line.split_once(['/', ':']).unwrap_or_default();
            // An assignment on a line of its own goes on with the action above it.
            let goes_on = line
                .split_once('=')
                .is_some_and(|(place, _)| !place.contains(['/', ':', '[']));
            if goes_on {
                body = line;
            } else {
                action = name::key(head);
            }
            match action.as_str() {
                "entry" | "enter" | "onentry" | "onenter" => {
                    self.draft[id].entry.push(body.trim().to_owned())
                }
                "exit" | "onexit" => self.draft[id].exit.push(body.trim().to_owned()),
                "do" => {}
                word => {
                    let is_marked = word == "internal";
                    let label = Label::parse(if is_marked { body } else { line });
                    // The slash of a closing tag or of a URL starts no effect.
                    let has_effect =
                        label.effect.is_some() && !line.contains("</") && !line.contains("//");
                    if (is_marked || has_effect) && !label.triggers.is_empty() {
                        let arrow = self.arrow(id, id, label);
                        (arrow.kind, arrow.origin) = (ArrowKind::Internal, Origin::Described);
                    } else {
                        remark = remark.or(Some(line));
                    }
                }
            }
        }
        remark
    }

    /// The model, with each state after its parent and inside its region.
    pub fn finish(self, name: String, place: Place) -> Result<Model, SpecError> {
        if let Some((id, opened)) = self.blocks.last() {
            let message = format!("`{}` is never closed", self.draft[*id].name);
            return Err(SpecError::new(
                Problem::Syntax,
                opened,
                message,
                "add the `}`",
            ));
        }
        let mut children: HashMap<Option<StateId>, Vec<StateId>> = HashMap::new();
        for (id, node) in self.draft.states().rev() {
            let in_a_region =
                !matches!(node.kind, Kind::Region | Kind::EntryPoint | Kind::ExitPoint)
                    && !node.kind.is_history();
            let region = self
                .first_regions
                .get(&node.parent())
                .filter(|_| in_a_region);
            children
                .entry(region.copied().or(node.parent()))
                .or_default()
                .push(id);
        }
        let mut model = Model::new(name, place);
        let mut ids = HashMap::new();
        let mut inside = |outer, parent| {
            children
                .remove(&outer)
                .into_iter()
                .flatten()
                .map(move |id| (id, parent))
        };
        let mut pending: Vec<_> = inside(None, None).collect();
        while let Some((id, parent)) = pending.pop() {
            if self.removed.contains(&id) {
                continue;
            }
            let node = &self.draft[id];
            let added = model.add_state(&node.name, node.kind, parent, node.place.clone());
            if model.lineage(added).skip(1).count() > MAX_DEPTH {
                return Err(too_deep(&node.place));
            }
            model[added].aliases.clone_from(&node.aliases);
            model[added].entry.clone_from(&node.entry);
            model[added].exit.clone_from(&node.exit);
            ids.insert(id, added);
            pending.extend(inside(Some(id), Some(added)));
        }
        // No node holds itself, so each that is not removed has been reached from the top.
        for (_, arrow) in self.draft.arrows() {
            if let (Some(&from), Some(&to)) = (ids.get(&arrow.from), ids.get(&arrow.to)) {
                model.add_arrow(Arrow {
                    from,
                    to,
                    ..arrow.clone()
                });
            }
        }
        model.warnings = self.draft.warnings;
        Ok(model)
    }
}
