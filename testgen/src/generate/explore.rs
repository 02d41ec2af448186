//! Runs a spec from its start, into a graph of what it can do.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::graph::{Edge, Graph, Node, Round};
use super::moves::Answer;
use super::{Cover, Generator, Goal};
use statecov_model::data::Snapshot;
use statecov_model::expr::Value;
use statecov_model::{ArrowId, StateId};

/// The nodes that wait for their turn. Those that a new goal led to go first. Then come those in which a state
/// has a variable at a new value, so that a long count is followed to its end before every combination with the other variables is.
#[derive(Default)]
struct Queue {
    after_goals: VecDeque<usize>,
    novel: VecDeque<usize>,
    others: VecDeque<usize>,
    seen: HashSet<(StateId, Option<(usize, Value)>)>,
}

impl Queue {
    fn push(&mut self, position: usize, snapshot: &Snapshot, has_new_goal: bool) {
        let before = self.seen.len();
        for &state in snapshot.at.active() {
            let values = snapshot
                .values
                .0
                .iter()
                .cloned()
                .enumerate()
                .map(Some)
                .chain([None]);
            self.seen.extend(values.map(|value| (state, value)));
        }
        if has_new_goal {
            self.after_goals.push_back(position);
        } else if self.seen.len() > before {
            self.novel.push_back(position);
        } else {
            self.others.push_back(position);
        }
    }

    fn pop(&mut self) -> Option<usize> {
        [&mut self.after_goals, &mut self.novel, &mut self.others]
            .into_iter()
            .find_map(VecDeque::pop_front)
    }
}

impl Generator<'_> {
    /// Searches until every goal is in the graph or, if `to_the_end`, until nothing is new.
    pub(super) fn explore(
        &self,
        round: Round,
        cover: Cover,
        goals: &BTreeSet<Goal>,
        to_the_end: bool,
    ) -> Graph {
        /// A small graph is searched whole, since the tour is shorter where it has more ways to go.
        const AT_LEAST: usize = 5000;
        let (mut graph, mut queue, mut open) = (Graph::default(), Queue::default(), goals.clone());
        let Some(start) = self.simulator.start().into_iter().next() else {
            return graph;
        };
        let start = self.simulator.settle(&start.next.clone(), start);
        let mut first = Node {
            snapshot: start.next,
            ..Node::default()
        };
        let met = self.met(cover, &mut first, &start.arrows);
        graph.at_start = graph.add_goals(met, &mut open);
        queue.push(0, &first.snapshot, true);
        graph.add_node(first);
        let mut tried = 0;
        while (to_the_end || !open.is_empty() || tried < AT_LEAST.min(self.options.limit))
            && let Some(from) = queue.pop()
        {
            if tried >= self.options.limit {
                graph.is_cut = true;
                break;
            }
            let node = graph.nodes[from].clone();
            let mut known = HashSet::new();
            for action in self.moves(&node, round, &mut graph) {
                tried += 1;
                for answer in self.answers(&node, &action, cover == Cover::Boundaries, &mut graph) {
                    let Answer {
                        mut next,
                        arrows,
                        is_contested,
                        mut goals,
                    } = answer;
                    goals.extend(self.met(cover, &mut next, &arrows));
                    let known_goals = graph.goals.len();
                    let goals = graph.add_goals(goals, &mut open);
                    let (to, is_new) = graph.add_node(next);
                    if is_new {
                        queue.push(
                            to,
                            &graph.nodes[to].snapshot,
                            graph.goals.len() > known_goals,
                        );
                    }
                    if known.insert((to, goals.clone())) {
                        graph.edges[from].push(Edge {
                            from,
                            to,
                            action: action.clone(),
                            arrows,
                            is_contested,
                            goals,
                        });
                    }
                }
            }
        }
        graph
    }

    /// The states, arrows and pairs that arriving at a node along these arrows meets.
    fn met(&self, cover: Cover, node: &mut Node, arrows: &[ArrowId]) -> Vec<Goal> {
        if cover == Cover::States {
            let passed = arrows.iter().map(|&id| self.model()[id].to);
            let states = node.snapshot.at.active().iter().copied().chain(passed);
            return states
                .map(Goal::State)
                .filter(|goal| self.counted.contains(goal))
                .collect();
        }
        let mut goals = Vec::new();
        if cover == Cover::FaultPairs {
            goals.extend(self.held_pairs(&node.snapshot));
        }
        for &id in arrows.iter().filter(|&&id| self.counts(id)) {
            goals.push(Goal::Arrow(id));
            if cover == Cover::Pairs {
                goals.extend(node.last.replace(id).map(|last| Goal::Pair(last, id)));
            }
        }
        goals
    }
}
