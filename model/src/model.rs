//! The one statechart model that every reader produces.
//!
//! States form a tree. Exactly one child of an active [`Kind::State`] or [`Kind::Region`] is active;
//! all the children of an active [`Kind::Parallel`] are, and so are all the regions at the top.
//! Pseudo-states are nodes of the same tree.

use std::ops::{Index, IndexMut};

use crate::error::Warning;
use crate::label::Label;
use crate::{Place, name};

/// A state, region or pseudo-state of one [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(u32);

/// An arrow of one [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrowId(u32);

impl StateId {
    /// The position in [`Model::states`], for tables kept beside the model.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl ArrowId {
    /// The position in [`Model::arrows`], for tables kept beside the model.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a node of the state tree is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A simple state, or a composite one if it has states inside.
    State,
    /// A state whose children are all active together.
    Parallel,
    /// One compartment of a parallel state, which is no state itself.
    Region,
    /// A final state of SCXML or XMI. The code may have a state for it.
    Final,
    /// The final marker, `[*]` as a target. The code has no state for it.
    End,
    /// The initial marker of its parent.
    Initial,
    /// A branch whose guards see the effects of the arrows before it.
    Choice,
    /// A branch whose guards are judged before any effect.
    Junction,
    /// Takes all its outgoing arrows together.
    Fork,
    /// Waits for all its incoming arrows.
    Join,
    /// Resumes the child of its parent that was last active.
    ShallowHistory,
    /// Resumes the leaves of its parent that were last active.
    DeepHistory,
    /// A named way into its parent.
    EntryPoint,
    /// A named way out of its parent.
    ExitPoint,
}

impl Kind {
    /// Whether this is a simple, composite, parallel or final state: what `spec show` lists.
    pub fn is_state(self) -> bool {
        matches!(self, Self::State | Self::Parallel | Self::Final)
    }

    /// Whether the machine can rest here, as opposed to passing through.
    pub fn can_be_active(self) -> bool {
        self.is_state() || matches!(self, Self::Region | Self::End)
    }

    /// Whether reaching this completes the parent.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Final | Self::End)
    }

    /// Whether this is shallow or deep history.
    pub fn is_history(self) -> bool {
        matches!(self, Self::ShallowHistory | Self::DeepHistory)
    }
}

/// A state, region or pseudo-state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// What the diagram calls it. Markers are `[*]`. Names need not be unique.
    pub name: String,
    /// Other names that the code may use, such as the caption in `state "Caption" as name`.
    pub aliases: Vec<String>,
    /// What it is.
    pub kind: Kind,
    /// Entry actions as written, without `entry /`.
    pub entry: Vec<String>,
    /// Exit actions as written, without `exit /`.
    pub exit: Vec<String>,
    /// Where it was declared or first named.
    pub place: Place,
    /// For a node of another machine of the same file, the submachine state that it was copied into.
    pub copied_into: Option<StateId>,
    parent: Option<StateId>,
    children: Vec<StateId>,
}

impl State {
    /// The node that holds this one; none at the top.
    pub fn parent(&self) -> Option<StateId> {
        self.parent
    }

    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.aliases)
    }
}

/// Which states an arrow leaves and enters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArrowKind {
    /// Leaves its source, even to come back to it.
    #[default]
    External,
    /// Goes from a composite to a state inside it without leaving the composite.
    Local,
    /// Leaves and enters nothing. Its target is its source.
    Internal,
}

/// How an arrow came to be in the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// An arrow, edge or transition element: what `spec show` lists.
    #[default]
    Drawn,
    /// An internal transition in a state's description.
    Described,
    /// Follows from the format's rules, as from SCXML's `initial` attribute.
    Implied,
}

/// An arrow of the diagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arrow {
    /// The source.
    pub from: StateId,
    /// The target.
    pub to: StateId,
    /// Further targets in other regions, as in SCXML's `target="a b"`.
    pub also_to: Vec<StateId>,
    /// Triggers, guard and effect.
    pub label: Label,
    /// Which states it leaves and enters.
    pub kind: ArrowKind,
    /// How it came to be in the model.
    pub origin: Origin,
    /// Where it was written.
    pub place: Place,
}

impl Arrow {
    /// A drawn, external arrow.
    pub fn new(from: StateId, to: StateId, label: Label, place: Place) -> Self {
        Self {
            from,
            to,
            also_to: Vec::new(),
            label,
            kind: ArrowKind::External,
            origin: Origin::Drawn,
            place,
        }
    }

    /// Every target.
    pub fn targets(&self) -> impl Iterator<Item = StateId> + '_ {
        std::iter::once(self.to).chain(self.also_to.iter().copied())
    }
}

/// One state machine. Index it with a [`StateId`] or an [`ArrowId`] to read or change a part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    /// The diagram's title, or else its file's stem.
    pub name: String,
    /// Where the diagram starts.
    pub place: Place,
    /// Whether an eventless arrow may leave a composite that has not reached its final state, as in
    /// SCXML. In UML it waits.
    pub eager_eventless: bool,
    /// Whether another machine of the same file uses this one as a part.
    pub is_part: bool,
    /// What the reader passed over and the user should know of.
    pub warnings: Vec<Warning>,
    states: Vec<State>,
    arrows: Vec<Arrow>,
    top: Vec<StateId>,
}

impl Model {
    /// A machine with no states.
    pub fn new(name: impl Into<String>, place: Place) -> Self {
        Self {
            name: name.into(),
            place,
            ..Self::default()
        }
    }

    /// Adds a node as the last child of `parent`, or at the top.
    pub fn add_state(
        &mut self,
        name: impl Into<String>,
        kind: Kind,
        parent: Option<StateId>,
        place: Place,
    ) -> StateId {
        let id = StateId(self.states.len() as u32);
        self.states.push(State {
            name: name.into(),
            aliases: Vec::new(),
            kind,
            entry: Vec::new(),
            exit: Vec::new(),
            place,
            copied_into: None,
            parent,
            children: Vec::new(),
        });
        self.children_mut(parent).push(id);
        id
    }

    /// Adds an arrow.
    pub fn add_arrow(&mut self, arrow: Arrow) -> ArrowId {
        self.arrows.push(arrow);
        ArrowId(self.arrows.len() as u32 - 1)
    }

    /// Drops the arrows that `keep` refuses. Earlier [`ArrowId`]s are void afterwards.
    pub fn retain_arrows(&mut self, mut keep: impl FnMut(ArrowId, &Arrow) -> bool) {
        let mut ids = (0..).map(ArrowId);
        self.arrows
            .retain(|arrow| ids.next().is_some_and(|id| keep(id, arrow)));
    }

    /// Moves a node, with all inside it. Returns false, changing nothing, if it would hold itself.
    pub fn set_parent(&mut self, id: StateId, parent: Option<StateId>) -> bool {
        if parent.is_some_and(|parent| self.contains(id, parent)) {
            return false;
        }
        let old = std::mem::replace(&mut self[id].parent, parent);
        if old != parent {
            let siblings = self.children_mut(old);
            if let Some(position) = siblings.iter().rposition(|&sibling| sibling == id) {
                siblings.remove(position);
            }
            self.children_mut(parent).push(id);
        }
        true
    }

    /// Every node, in the order of adding.
    pub fn states(
        &self,
    ) -> impl DoubleEndedIterator<Item = (StateId, &State)> + ExactSizeIterator + Clone {
        (0..self.states.len() as u32).map(StateId).zip(&self.states)
    }

    /// Every arrow, in the order of adding.
    pub fn arrows(
        &self,
    ) -> impl DoubleEndedIterator<Item = (ArrowId, &Arrow)> + ExactSizeIterator + Clone {
        (0..self.arrows.len() as u32).map(ArrowId).zip(&self.arrows)
    }

    /// Whether any node is a history state.
    pub fn has_history(&self) -> bool {
        self.states().any(|(_, state)| state.kind.is_history())
    }

    /// The id of every node.
    pub fn state_ids(&self) -> impl Iterator<Item = StateId> + Clone + use<> {
        (0..self.states.len() as u32).map(StateId)
    }

    /// The id of every arrow.
    pub fn arrow_ids(&self) -> impl Iterator<Item = ArrowId> + Clone + use<> {
        (0..self.arrows.len() as u32).map(ArrowId)
    }

    /// The names of the simple, composite, parallel and final states.
    pub fn state_names(&self) -> impl Iterator<Item = &String> {
        self.states
            .iter()
            .filter(|state| state.kind.is_state())
            .map(|state| &state.name)
    }

    /// The nodes of some kinds directly inside `parent`, or at the top.
    pub fn children_that(
        &self,
        parent: Option<StateId>,
        is_kind: impl Fn(Kind) -> bool,
    ) -> impl DoubleEndedIterator<Item = StateId> {
        self.children(parent)
            .iter()
            .copied()
            .filter(move |&id| is_kind(self[id].kind))
    }

    /// The initial markers directly inside `parent`, or at the top.
    pub fn initial_markers(&self, parent: Option<StateId>) -> impl Iterator<Item = StateId> {
        self.children_that(parent, |kind| kind == Kind::Initial)
    }

    /// Whether a node is active together with its siblings. SCXML has no regions, only children of a parallel state.
    pub fn is_region(&self, id: StateId) -> bool {
        self[id].kind == Kind::Region || self.is_in_parallel(id)
    }

    /// Whether a node's parent is a parallel state.
    pub fn is_in_parallel(&self, id: StateId) -> bool {
        self[id]
            .parent
            .is_some_and(|parent| self[parent].kind == Kind::Parallel)
    }

    /// The nodes directly inside `parent`, or at the top, pseudo-states included.
    pub fn children(&self, parent: Option<StateId>) -> &[StateId] {
        parent.map_or(&self.top, |parent| &self[parent].children)
    }

    fn children_mut(&mut self, parent: Option<StateId>) -> &mut Vec<StateId> {
        match parent {
            Some(parent) => &mut self.states[parent.index()].children,
            None => &mut self.top,
        }
    }

    /// `id`, its parent, and so on to the top.
    pub fn lineage(&self, id: StateId) -> impl Iterator<Item = StateId> + '_ {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// Whether `inner` is `outer` or lies inside it.
    pub fn contains(&self, outer: StateId, inner: StateId) -> bool {
        self.lineage(inner).any(|id| id == outer)
    }

    /// Whether two nodes lie in different regions of one parallel state, or of the machine.
    pub fn are_orthogonal(&self, a: StateId, b: StateId) -> bool {
        match self.lineage(a).find(|&outer| self.contains(outer, b)) {
            Some(outer) => outer != a && outer != b && self[outer].kind == Kind::Parallel,
            None => self
                .lineage(a)
                .last()
                .is_some_and(|top| self[top].kind == Kind::Region),
        }
    }

    /// `id` and everything inside it, parents first.
    pub fn subtree(&self, id: StateId) -> Vec<StateId> {
        let mut found = Vec::new();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            found.push(id);
            pending.extend(self[id].children.iter().rev());
        }
        found
    }

    /// Whether this is a state with no state inside it.
    pub fn is_leaf(&self, id: StateId) -> bool {
        self[id].kind.is_state() && !self.holds_states(id)
    }

    fn holds_states(&self, id: StateId) -> bool {
        let holds = |&child: &StateId| self[child].kind.is_state() || self.holds_states(child);
        self[id].children.iter().any(holds)
    }

    /// The nearest state around `id`, looking through regions.
    pub fn enclosing_state(&self, id: StateId) -> Option<StateId> {
        self.lineage(id)
            .skip(1)
            .find(|&outer| self[outer].kind.is_state())
    }

    /// The name with those of the states around it, as in `Open.Streaming`.
    pub fn path(&self, id: StateId) -> String {
        match self.enclosing_state(id) {
            Some(outer) => format!("{}.{}", self.path(outer), self[id].name),
            None => self[id].name.clone(),
        }
    }

    /// The states that have this name, alias or dotted path, as [`name::same`] compares them.
    pub fn find(&self, wanted: &str) -> Vec<StateId> {
        let wanted = name::key(wanted);
        let is_named = |id: StateId| {
            self[id].names().any(|name| name::key(name) == wanted)
                || (wanted.contains('.') && name::key(&self.path(id)) == wanted)
        };
        self.state_ids()
            .filter(|&id| self[id].kind.is_state() && is_named(id))
            .collect()
    }

    /// An arrow as messages show it: `Idle -> Busy : start`.
    pub fn describe(&self, id: ArrowId) -> String {
        let arrow = &self[id];
        let ends = format!("{} -> {}", self[arrow.from].name, self[arrow.to].name);
        match arrow.label.text.as_str() {
            "" => ends,
            text => format!("{ends} : {}", text.replace('\n', " ")),
        }
    }

    /// The same with only one of its triggers.
    pub fn describe_on(&self, id: ArrowId, trigger: &str) -> String {
        let [from, to] = [self[id].from, self[id].to].map(|it| &self[it].name);
        format!("{from} -> {to} : {trigger}")
    }
}

impl Index<StateId> for Model {
    type Output = State;
    fn index(&self, id: StateId) -> &State {
        &self.states[id.index()]
    }
}

impl IndexMut<StateId> for Model {
    fn index_mut(&mut self, id: StateId) -> &mut State {
        &mut self.states[id.index()]
    }
}

impl Index<ArrowId> for Model {
    type Output = Arrow;
    fn index(&self, id: ArrowId) -> &Arrow {
        &self.arrows[id.index()]
    }
}

impl IndexMut<ArrowId> for Model {
    fn index_mut(&mut self, id: ArrowId) -> &mut Arrow {
        &mut self.arrows[id.index()]
    }
}
