//! What a diagram shows, before anything has a place.

/// A position in [`Picture::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// Nested nodes and the edges between them.
#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

/// A state, region or pseudo-state.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub shape: Shape,
    pub parent: Option<NodeId>,
    pub shade: Shade,
    pub link: Option<String>,
}

/// How a node is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    State,
    Region,
    Initial,
    End,
    Choice,
    Bar,
    /// A small circle with these letters in it.
    Badge(&'static str),
}

/// What the tests did in a node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shade {
    /// It is in no total.
    #[default]
    Plain,
    Unreached,
    /// Reached, with the percentage of its lines that ran, if it has any.
    Reached(Option<f64>),
    /// The code has it and the spec does not.
    Foreign,
}

/// An arrow of the spec, or transitions that have none.
#[derive(Clone, Debug)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub label: String,
    pub status: Status,
    pub count: u64,
    pub link: Option<String>,
}

/// What the tests did with an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Violating,
    Uncovered,
    Covered,
    /// The spec does not draw it, and the overlay allows it.
    Allowed,
    /// The overlay says that the code does not have it.
    Unimplemented,
    /// It is in no total.
    Plain,
}

impl Status {
    /// Its class in the style sheet, which is also the word for it.
    pub fn class(self) -> &'static str {
        match self {
            Self::Violating => "violating",
            Self::Uncovered => "uncovered",
            Self::Covered => "covered",
            Self::Allowed => "allowed",
            Self::Unimplemented => "unimplemented",
            Self::Plain => "plain",
        }
    }

    /// A sign and a count, so that colour is never needed.
    pub fn caption(self, count: u64) -> Option<String> {
        match self {
            Self::Violating => Some(format!("⚠ {count}×")),
            Self::Uncovered => Some("✗ never".to_owned()),
            Self::Covered => Some(format!("✓ {count}×")),
            Self::Allowed => Some(format!("allowed {count}×")),
            Self::Unimplemented => Some("unimplemented".to_owned()),
            Self::Plain => None,
        }
    }

    /// Whether the spec draws it. Only such edges decide which way the diagram flows.
    pub fn is_drawn(self) -> bool {
        !matches!(self, Self::Violating | Self::Allowed)
    }
}

impl Picture {
    /// Adds a node.
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    /// The nodes around `id` from the top down, and then `id`.
    pub fn path(&self, id: NodeId) -> Vec<NodeId> {
        let mut path: Vec<_> = std::iter::successors(Some(id), |id| self.nodes[id.0].parent).collect();
        path.reverse();
        path
    }

    /// For each node, whether it has others inside.
    pub fn composites(&self) -> Vec<bool> {
        let mut composite = vec![false; self.nodes.len()];
        self.nodes.iter().filter_map(|node| node.parent).for_each(|parent| composite[parent.0] = true);
        composite
    }
}
