//! Which nodes of the diagram a state of the code stands for.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::encoding::{self, Pattern, parts};
use crate::model::{Kind, Model, StateId};
use crate::{Code, Overlay, name};

/// The most readings of one tuple that are kept, when its parts' names repeat in the diagram.
const MAX_READINGS: usize = 64;

type Table = HashMap<String, Vec<StateId>>;

/// Every name and value by which the code may know a node.
#[derive(Debug)]
pub(super) struct StateNames<'m> {
    model: &'m Model,
    /// In order of precedence: the overlay's aliases, names, dotted paths, captions.
    tables: [Table; 4],
    /// The overlay's aliases as patterns, then the values that entry actions give.
    patterns: [Vec<(StateId, Pattern)>; 2],
    variables: Vec<String>,
    values: BTreeMap<String, String>,
    has_fork: bool,
    /// The nodes that states of nested enums stand for.
    nested: HashSet<StateId>,
}

/// The nodes that the overlay means by a name. `[*]` is the machine's final marker.
pub(crate) fn named_by(model: &Model, written: &str) -> Vec<StateId> {
    match written {
        "[*]" => model.children_that(None, Kind::is_final).collect(),
        _ => model.find(written),
    }
}

impl<'m> StateNames<'m> {
    pub(super) fn new(model: &'m Model, overlay: &Overlay, code: &Code) -> Self {
        let [mut aliases, mut names, mut paths, mut captions] = <[Table; 4]>::default();
        let add =
            |table: &mut Table, text: &str, id| table.entry(name::key(text)).or_default().push(id);
        for (id, state) in model
            .states()
            .filter(|(_, state)| state.kind.is_state() || state.kind == Kind::End)
        {
            add(&mut names, &state.name, id);
            add(&mut paths, &model.path(id), id);
            for caption in &state.aliases {
                add(&mut captions, caption, id);
            }
        }
        let mut alias_patterns = Vec::new();
        for (written, in_code) in &overlay.aliases {
            for id in named_by(model, written) {
                for alias in in_code.iter() {
                    let fitting = code.states.iter().map(String::as_str);
                    let fitting = fitting.filter(|it| alias.contains('*') && name::fits(alias, it));
                    fitting
                        .chain([alias])
                        .for_each(|it| add(&mut aliases, it, id));
                    alias_patterns.push((id, encoding::pattern(alias)));
                }
            }
        }
        // A state may be drawn twice: under its own name, and under an alias or a caption.
        let aliased: HashSet<StateId> = aliases.values().flatten().copied().collect();
        let in_code: HashSet<String> = code.states.iter().map(|it| name::key(it)).collect();
        for (key, nodes) in names.iter_mut().filter(|it| in_code.contains(it.0)) {
            let has_no_other_meaning = |id: &&StateId| {
                !in_code.contains(&name::key(&model[**id].name)) && !aliased.contains(id)
            };
            nodes.extend(
                captions
                    .get(key)
                    .into_iter()
                    .flatten()
                    .filter(has_no_other_meaning),
            );
        }
        for (key, nodes) in &mut aliases {
            let namesakes = names.get(key).into_iter().flatten();
            nodes.extend(namesakes.filter(|&&id| model.is_leaf(id) && !aliased.contains(&id)));
        }
        let places = parts(&code.state_expression)
            .into_iter()
            .filter(|place| !place.is_empty());
        let variables: Vec<String> = places.map(encoding::variable).collect();
        let mut all = Self {
            model,
            tables: [aliases, names, paths, captions],
            patterns: [alias_patterns, encoding::encodings(model, &variables)],
            variables,
            values: code.values.clone(),
            has_fork: model.states().any(|(_, state)| state.kind == Kind::Fork),
            nested: HashSet::new(),
        };
        let dotted = code
            .states
            .iter()
            .filter(|it| it.contains('.') && parts(it).len() == 1);
        all.nested = dotted.flat_map(|it| all.by_path(it)).collect();
        all
    }

    /// The sets of nodes that a state of the code may stand for.
    pub(super) fn meanings(&self, state: &str) -> Vec<Vec<StateId>> {
        let each = |nodes: Vec<StateId>| nodes.into_iter().map(|id| vec![id]).collect_vec();
        // The first way of naming that fits any node decides.
        let mut named = self.by_name(state);
        // Beside `On.Idle`, a plain `Idle` is the other node of that name.
        if !state.contains('.') && named.iter().any(|id| !self.nested.contains(id)) {
            named.retain(|id| !self.nested.contains(id));
        }
        let mut sets = each(named);
        for patterns in &self.patterns {
            if sets.is_empty() {
                sets = self.by_pattern(patterns, state);
            }
        }
        if sets.is_empty() {
            sets = self.by_parts(state);
        }
        if sets.is_empty() {
            sets = each(self.by_segments(state));
        }
        sets
    }

    /// The name or value that the overlay or the entry actions give these leaves together.
    pub(super) fn spelling(&self, leaves: &[StateId]) -> Option<String> {
        self.patterns.iter().find_map(|patterns| {
            let own = || patterns.iter().filter(|(id, _)| leaves.contains(id));
            let part = |at: usize| own().find_map(|(_, pattern)| pattern.get(at)?.clone());
            let values = (0..own().next()?.1.len())
                .map(part)
                .collect::<Option<Vec<_>>>()?;
            Some(if values.len() == 1 {
                values.concat()
            } else {
                format!("({})", values.join(", "))
            })
        })
    }

    fn by_name(&self, text: &str) -> Vec<StateId> {
        let key = name::key(text);
        let found = self.tables.iter().find_map(|table| table.get(&key));
        let mut nodes = self.innermost(found.map_or(&[], Vec::as_slice));
        // Code may have both `Up` and `UP`.
        let is_exact = |id: &StateId| self.model[*id].names().any(|name| name == text);
        if nodes.iter().any(is_exact) {
            nodes.retain(|id| is_exact(id) || !name::same(&self.model[*id].name, text));
        }
        nodes
    }

    fn innermost(&self, nodes: &[StateId]) -> Vec<StateId> {
        let outer: HashSet<StateId> = nodes
            .iter()
            .flat_map(|&id| self.model.lineage(id).skip(1))
            .collect();
        nodes
            .iter()
            .copied()
            .filter(|id| !outer.contains(id))
            .dedup()
            .collect()
    }

    /// Nested enums: `Open.Streaming` is `Streaming` inside `Open`, or `OpenStreaming`, or else all of `Open`.
    fn by_segments(&self, state: &str) -> Vec<StateId> {
        let Some((outer, inner)) = state.rsplit_once('.').filter(|_| parts(state).len() == 1)
        else {
            return Vec::new();
        };
        let around = self.by_path(outer);
        let mut found = self.by_name(inner);
        found.retain(|&id| {
            around.is_empty() || around.iter().any(|&outer| self.model.contains(outer, id))
        });
        let undivided = around
            .into_iter()
            .filter(|&id| self.model.is_leaf(id))
            .collect();
        first_filled([found, self.by_name(&state.replace('.', "")), undivided])
    }

    fn by_path(&self, state: &str) -> Vec<StateId> {
        let nodes = self.by_name(state);
        if nodes.is_empty() {
            self.by_segments(state)
        } else {
            nodes
        }
    }

    fn by_pattern(&self, patterns: &[(StateId, Pattern)], state: &str) -> Vec<Vec<StateId>> {
        let spellings = |part: &str| {
            [part, self.values.get(part).map_or(part, String::as_str)].map(encoding::value)
        };
        let values: Vec<[String; 2]> = parts(state).into_iter().map(spellings).collect();
        let matching = patterns
            .iter()
            .filter(|(_, pattern)| encoding::matches(pattern, &values));
        let nodes = self.innermost(&matching.map(|&(id, _)| id).collect_vec());
        let with_others = |&first: &StateId| {
            let mut set = vec![first];
            for &id in &nodes {
                if !set.contains(&id) && set.iter().all(|&other| self.go_together(id, other)) {
                    set.push(id);
                }
            }
            set.sort_unstable();
            set
        };
        let sets = nodes.iter().take(MAX_READINGS).map(with_others);
        sets.sorted().dedup().collect()
    }

    /// A tuple whose parts name states, usually one in each region.
    fn by_parts(&self, state: &str) -> Vec<Vec<StateId>> {
        let parts = parts(state);
        if parts.len() < 2 {
            return Vec::new();
        }
        let named = parts
            .iter()
            .enumerate()
            .map(|(position, part)| self.part(position, part, parts.len()));
        let choices = named.filter(|nodes| !nodes.is_empty());
        let readings = choices
            .multi_cartesian_product()
            .take(MAX_READINGS)
            .collect_vec();
        let agree = |set: &Vec<StateId>| {
            set.iter()
                .all(|&a| set.iter().all(|&b| self.go_together(a, b)))
        };
        let whole: Vec<_> = readings
            .iter()
            .filter(|set| !set.is_empty() && agree(set))
            .cloned()
            .collect();
        if !whole.is_empty() {
            return whole;
        }
        // Outside a composite, the variables for its inside keep values that mean nothing.
        let depth = |id: StateId| self.model.lineage(id).count();
        let outermost = readings
            .into_iter()
            .map(|set| set.into_iter().min_set_by_key(|&id| depth(id)));
        outermost
            .filter(|set| !set.is_empty() && agree(set))
            .collect()
    }

    /// The nodes for one part. Where a name repeats, the variable's name or position picks the region.
    fn part(&self, position: usize, text: &str, count: usize) -> Vec<StateId> {
        let model = self.model;
        let variable = self.variables.get(position).map_or("", String::as_str);
        let nodes = first_filled([
            self.by_path(text),
            self.by_name(&format!("{variable} {text}")),
        ]);
        let is_named = |id: StateId| name::key(&model[id].name) == variable && !variable.is_empty();
        let is_at_position = |id: StateId| {
            let regions = model.children_that(model[id].parent(), Kind::can_be_active);
            // Regions pair with the tuple's last parts, since an outer state comes first.
            model.is_region(id) && regions.rev().nth(count - 1 - position) == Some(id)
        };
        let (mut named, mut placed) = (nodes.clone(), nodes.clone());
        named.retain(|&id| model.lineage(id).any(is_named));
        placed.retain(|&id| model.lineage(id).any(is_at_position));
        first_filled([named, placed, nodes])
    }

    /// Whether two nodes can be active at once.
    fn go_together(&self, a: StateId, b: StateId) -> bool {
        let model = self.model;
        // Mermaid and PlantUML fork into plain siblings, with no regions drawn.
        let are_forked = self.has_fork
            && model[a].parent() == model[b].parent()
            && !model
                .lineage(a)
                .any(|outer| model[outer].kind == Kind::Region);
        model.contains(a, b) || model.contains(b, a) || model.are_orthogonal(a, b) || are_forked
    }
}

/// The first of some ways to find nodes that found any.
fn first_filled(found: impl IntoIterator<Item = Vec<StateId>>) -> Vec<StateId> {
    found
        .into_iter()
        .find(|nodes| !nodes.is_empty())
        .unwrap_or_default()
}
