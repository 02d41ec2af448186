//! The graph of what a spec can do, as far as one search has found it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use statecov_model::data::Snapshot;
use statecov_model::{ArrowId, Configuration, StateId};

use super::{Goal, Move, TestStep};

/// How widely one search looks. Each is run only for what those before it have left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Round {
    /// Events and time, with a sample of each large domain.
    Events,
    /// Inputs too.
    Inputs,
    /// Every value of all but the largest domains.
    Everything,
}

impl Round {
    pub const ALL: [Self; 3] = [Self::Events, Self::Inputs, Self::Everything];

    /// The size up to which all of a domain is tried.
    pub fn most_values(self) -> usize {
        if self == Self::Everything {
            1 << 12
        } else {
            16
        }
    }
}

/// All that a test's future, and what it will cover, depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub snapshot: Snapshot,
    /// How long the active states with a time event have waited, where they have.
    pub waited: BTreeMap<StateId, Duration>,
    /// The last arrow taken, when pairs are to be covered.
    pub last: Option<ArrowId>,
}

pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub action: Move,
    pub arrows: Vec<ArrowId>,
    pub is_contested: bool,
    /// Positions in [`Graph::goals`].
    pub goals: Vec<usize>,
}

/// What a search found. The start is the first node.
#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Rc<Node>>,
    /// Each node's edges.
    pub edges: Vec<Vec<Edge>>,
    pub goals: Vec<Goal>,
    /// The goals that starting meets.
    pub at_start: Vec<usize>,
    /// The states that are active in some node.
    pub reached: HashSet<StateId>,
    /// Arrows that were passed over because of what they do to the variables.
    pub unsound: HashMap<ArrowId, String>,
    /// Whether it stopped at the limit.
    pub is_cut: bool,
    /// Whether it left out some values of a domain.
    pub is_sampled: bool,
    /// Whether it left out a wait during which two time events are due.
    pub has_rival_timers: bool,
    /// Whether it left out an arrow that the driver skips.
    pub has_skipped: bool,
    positions: HashMap<Rc<Node>, usize>,
    goal_positions: HashMap<Goal, usize>,
}

impl Graph {
    pub fn start(&self) -> Configuration {
        self.nodes
            .first()
            .map(|node| node.snapshot.at.clone())
            .unwrap_or_default()
    }

    pub fn step(&self, edge: &Edge) -> TestStep {
        TestStep {
            action: edge.action.clone(),
            arrows: edge.arrows.clone(),
            to: self.nodes[edge.to].snapshot.at.clone(),
            is_contested: edge.is_contested,
        }
    }

    /// Why the spec may do more than this graph has.
    pub fn shortfall(&self, limit: usize) -> Option<String> {
        let most = Round::Everything.most_values();
        Some(if self.is_cut {
            format!("the search stopped at its limit of {limit} steps")
        } else if self.is_sampled {
            format!(
                "only some values were tried of floats, strings or a domain with more than {most}"
            )
        } else if self.has_rival_timers {
            "time events of nested states were not tried in every order".to_owned()
        } else if self.has_skipped {
            "it may need an arrow that the driver skips".to_owned()
        } else {
            return None;
        })
    }

    /// The node's position, and whether it is new.
    pub fn add_node(&mut self, node: Node) -> (usize, bool) {
        if let Some(&known) = self.positions.get(&node) {
            return (known, false);
        }
        self.reached.extend(node.snapshot.at.active());
        let node = Rc::new(node);
        self.positions.insert(node.clone(), self.nodes.len());
        self.nodes.push(node);
        self.edges.push(Vec::new());
        (self.nodes.len() - 1, true)
    }

    pub fn add_goals(&mut self, goals: Vec<Goal>, open: &mut BTreeSet<Goal>) -> Vec<usize> {
        let position = |goal: Goal| {
            *self.goal_positions.entry(goal).or_insert_with_key(|goal| {
                open.remove(goal);
                self.goals.push(goal.clone());
                self.goals.len() - 1
            })
        };
        goals.into_iter().map(position).collect()
    }
}
