//! Gives each node, edge and label of a picture its place.
//!
//! A label is laid out as a node in the middle of its edge. So it sits on its own line, and nothing
//! else can overlap it.

use graphlay::{
    Direction, Effort, GraphBuilder, LayoutError, LayoutOptions, Point, PortCentring, PortSides, Rect, Size,
};

use super::picture::{Edge, NodeId, Picture, Shape};
use super::text;

/// Where everything is, in the order of the picture's nodes and edges.
pub struct Layout {
    pub nodes: Vec<Rect>,
    pub edges: Vec<Route>,
    pub bounds: Rect,
}

/// The way of one edge.
pub struct Route {
    /// From the source's border to the target's.
    pub points: Vec<Point>,
    pub label: Option<Rect>,
}

/// How an edge was handed to the layout engine.
struct Plan {
    pieces: Vec<graphlay::EdgeId>,
    label: Option<graphlay::NodeId>,
    upward: bool,
}

/// Beyond this many edges a better drawing is not worth its time.
const THOROUGH_EDGES: usize = 60;

/// Lays a picture out from top to bottom.
pub fn layout(picture: &Picture) -> Result<Layout, LayoutError> {
    let mut graph = GraphBuilder::new();
    for node in &picture.nodes {
        let round = matches!(node.shape, Shape::Initial | Shape::End | Shape::Choice | Shape::Badge(_));
        graph.add_node(graphlay::Node {
            size: text::node_size(node),
            shape: if round { graphlay::Shape::Ellipse } else { graphlay::Shape::Box },
            parent: node.parent.map(engine_id),
            ..Default::default()
        });
    }
    let order = flow_order(picture);
    let plans: Vec<Plan> = picture.edges.iter().map(|edge| plan(picture, edge, &order, &mut graph)).collect();
    let drawn = graphlay::layout(&graph.build(), &options(picture))?;

    let rect = |node: usize| Rect::from_center(drawn.nodes[node].center, drawn.nodes[node].size);
    let route = |(plan, edge): (&Plan, &Edge)| {
        let pieces = plan.pieces.iter().map(|piece| &drawn.edges[piece.index()]);
        let mut points = join(pieces.clone().map(|piece| &piece.points[..]));
        if plan.upward {
            points.reverse();
        }
        let beside = pieces.filter_map(|piece| piece.label_anchor).next().zip(text::label_size(edge));
        let beside = beside.map(|(anchor, size)| Rect::from_center(anchor, size));
        Route { points, label: plan.label.map(|label| rect(label.index())).or(beside) }
    };
    let edges: Vec<Route> = plans.iter().zip(&picture.edges).map(route).collect();
    let bounds = edges.iter().filter_map(|route| route.label).fold(drawn.bounds, Rect::union);
    Ok(Layout { nodes: (0..picture.nodes.len()).map(rect).collect(), edges, bounds })
}

fn engine_id(id: NodeId) -> graphlay::NodeId {
    graphlay::NodeId(id.0 as u32)
}

fn options(picture: &Picture) -> LayoutOptions {
    let mut options = LayoutOptions::process_map();
    options.direction = Direction::TopBottom;
    options.effort = if picture.edges.len() > THOROUGH_EDGES { Effort::Fast } else { Effort::Balanced };
    options.routing.bundle_parallel = false;
    options.routing.centre_ports = PortCentring::Round;
    options.spacing.layer_gap = 22.0;
    options.spacing.node_gap = 18.0;
    options.spacing.dummy_gap = 14.0;
    options.spacing.stub = 10.0;
    options.spacing.port_gap = 14.0;
    options.spacing.port_stroke_clear = 10.0;
    options.spacing.isolated_gap = 20.0;
    options.spacing.isolated_max_columns = 6;
    options.spacing.compound_padding = 14.0;
    options.spacing.compound_header = text::HEADER;
    options.self_loops.size = 22.0;
    options
}

/// The two nodes, side by side in one parent, that an edge's ends are or lie in. None if one end is
/// or holds the other.
fn siblings(picture: &Picture, edge: &Edge) -> Option<(NodeId, NodeId)> {
    picture.path(edge.from).into_iter().zip(picture.path(edge.to)).find(|(from, to)| from != to)
}

fn plan(picture: &Picture, edge: &Edge, order: &[usize], graph: &mut GraphBuilder) -> Plan {
    let siblings = siblings(picture, edge);
    let upward = siblings.is_some_and(|(from, to)| order[from.0] > order[to.0]);
    let (upper, lower) = if upward { (edge.to, edge.from) } else { (edge.from, edge.to) };
    let weight = if edge.status.is_drawn() && !upward { 4.0 } else { 1.0 };
    let piece = |from, to, label_size: Option<Size>| graphlay::Edge {
        weight,
        label_size,
        ..graphlay::Edge::new(from, to)
    };
    let size = text::label_size(edge);
    let parent = match siblings {
        Some((from, _)) => Some(picture.nodes[from.0].parent),
        None if edge.from == edge.to => None,
        None => Some([edge.from, edge.to].into_iter().min_by_key(|&end| picture.path(end).len())),
    };
    let (upper, lower) = (engine_id(upper), engine_id(lower));
    let (Some(parent), Some(size)) = (parent, size) else {
        return Plan { pieces: vec![graph.add_edge(piece(upper, lower, size))], label: None, upward };
    };
    let label = graph.add_node(graphlay::Node {
        size,
        parent: parent.map(engine_id),
        port_sides: Some(PortSides::FacingOnly),
        ..Default::default()
    });
    let pieces = vec![graph.add_edge(piece(upper, label, None)), graph.add_edge(piece(label, lower, None))];
    Plan { pieces, label: Some(label), upward }
}

/// One line through all the pieces, with right angles where they meet behind a label.
fn join<'a>(pieces: impl Iterator<Item = &'a [Point]>) -> Vec<Point> {
    let mut points: Vec<Point> = Vec::new();
    for piece in pieces {
        if let (Some(&end), Some(&start)) = (points.last(), piece.first()) {
            let middle = end.y.midpoint(start.y);
            points.extend([Point::new(end.x, middle), Point::new(start.x, middle)]);
        }
        points.extend(piece);
    }
    points
}

/// Each node's position in an order that the spec's arrows follow from the initial marker, except where
/// they close a cycle: the reverse of the order in which a depth-first search finishes.
fn flow_order(picture: &Picture) -> Vec<usize> {
    let count = picture.nodes.len();
    let mut successors = vec![Vec::new(); count];
    for edge in picture.edges.iter().rev().filter(|edge| edge.status.is_drawn()) {
        if let Some((from, to)) = siblings(picture, edge) {
            successors[from.0].push(to.0);
        }
    }
    let initial = (0..count).filter(|&node| picture.nodes[node].shape == Shape::Initial);
    let mut order = vec![0; count];
    let mut seen = vec![false; count];
    let mut unfinished = count;
    for root in initial.chain(0..count) {
        let mut stack = Vec::new();
        if !std::mem::replace(&mut seen[root], true) {
            stack.push(root);
        }
        while let Some(&node) = stack.last() {
            match successors[node].pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => stack.push(next),
                None => {
                    unfinished -= 1;
                    order[node] = unfinished;
                    stack.pop();
                }
            }
        }
    }
    order
}
