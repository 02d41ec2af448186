//! Weaves aspects into a model, one after the other, and finds their conflicts.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::keys::Point;
use super::{Aspect, Fault, Join, WrittenAspect, WrittenInvariant, is_within, trigger_key};
use crate::data::{self, Data, Tables};
use crate::expr::{self, ExprError, Variable};
use crate::pattern::{self, WrittenArrow};
use crate::settings::Text;
use crate::{
    Arrow, ArrowId, Kind, Label, Model, Place, Problem, SpecError, StateId, Trigger, name,
};

/// What `overrides` calls the diagram itself.
const BASE: &str = "base";
/// The target of an arrow that returns to the state that it was woven into.
pub(super) const INTERRUPTED: &str = "{interrupted}";

pub(crate) struct Weave {
    pub aspects: Vec<Aspect>,
    pub invariants: Vec<WrittenInvariant>,
}

pub(super) struct Weaver<'a> {
    pub model: &'a mut Model,
    data: &'a Data,
    /// The parameters of all events, to tell prose from expressions.
    parameters: Vec<Variable>,
    /// The aspects so far, the last being the one at hand.
    aspects: Vec<Aspect>,
    overrides: Vec<String>,
    pub invariants: Vec<WrittenInvariant>,
    /// The aspects that changed each part of a state or an arrow.
    authors: HashMap<(Point, &'static str), BTreeSet<usize>>,
    /// The arrows whose triggers the aspect at hand wrote.
    pub triggered: BTreeSet<ArrowId>,
    removed: BTreeSet<ArrowId>,
    pub errors: Vec<SpecError>,
}

/// `tables` has the machine's own, then one for each aspect.
pub(crate) fn weave(
    model: &mut Model,
    data: &Data,
    written: &[WrittenAspect],
    tables: &[Tables<'_>],
) -> Result<Weave, Vec<SpecError>> {
    let mut weaver = Weaver {
        model,
        data,
        parameters: data
            .events
            .iter()
            .flat_map(|event| event.parameters.clone())
            .collect(),
        aspects: Vec::new(),
        overrides: Vec::new(),
        invariants: Vec::new(),
        authors: HashMap::new(),
        triggered: BTreeSet::new(),
        removed: BTreeSet::new(),
        errors: Vec::new(),
    };
    // The machine's own invariants come first, so that advice can replace them, unless they are about
    // states that are yet to be introduced.
    let is_ready = |key: &str| key == "*" || pattern::states(weaver.model, key).is_ok();
    let (now, later): (Vec<_>, Vec<_>) = tables[0]
        .invariants
        .0
        .iter()
        .partition(|(key, _)| is_ready(key.get_ref()));
    weaver.add_invariants(&tables[0], now);
    for (aspect, table) in written.iter().zip(&tables[1..]) {
        if let Err(error) = weaver.aspect(aspect) {
            weaver.errors.push(error);
            return Err(weaver.errors);
        }
        weaver.add_invariants(table, &table.invariants.0);
    }
    weaver.add_invariants(&tables[0], later);
    weaver.finish()
}

impl Weaver<'_> {
    fn add_invariants<'t>(
        &mut self,
        table: &Tables<'_>,
        entries: impl IntoIterator<Item = &'t (Text, data::InvariantKeys)>,
    ) {
        for (key, keys) in entries {
            let place = table.file.place(key);
            let states = match &**key.get_ref() {
                "*" => Ok(vec![None]),
                key => {
                    pattern::states(self.model, key).map(|ids| ids.into_iter().map(Some).collect())
                }
            };
            let states = states.unwrap_or_else(|error| {
                self.errors.push(
                    error
                        .or_else(" (the key for the whole machine is \"*\")")
                        .at(&place),
                );
                Vec::new()
            });
            for (name, text, place) in data::named(table.file, keys, place) {
                for &state in &states {
                    self.invariants.push(WrittenInvariant {
                        state,
                        name: name.clone(),
                        text: text.to_owned(),
                        place: place.clone(),
                    });
                }
            }
        }
    }

    fn aspect(&mut self, written: &WrittenAspect) -> Result<(), SpecError> {
        let (keys, file) = (&written.keys, &written.file);
        let is_known = |wanted: &str| {
            name::same(wanted, BASE) || self.aspects.iter().any(|it| name::same(&it.name, wanted))
        };
        if is_known(&written.name) {
            let error = ExprError::new(
                format!("the name `{}` is taken", written.name),
                "give the aspect another `name`",
            );
            return Err(error.at(&written.place));
        }
        if let Some(unknown) = keys.overrides.0.iter().find(|it| !is_known(it.get_ref())) {
            let cure = "name an aspect that stands before this one in `aspects`, or `base` for the diagram";
            return Err(ExprError::new(
                format!("no aspect `{}` was woven before", unknown.get_ref()),
                cure,
            )
            .at(&file.place(unknown)));
        }
        self.overrides = keys
            .overrides
            .0
            .iter()
            .map(|it| it.get_ref().clone())
            .collect();
        self.aspects.push(Aspect {
            name: written.name.clone(),
            fault_class: keys.fault_class.clone(),
            severity: keys.severity.clone(),
            place: written.place.clone(),
            ..Aspect::default()
        });
        // Every pointcut is resolved first, so that an aspect never advises what it adds itself.
        let pick = |pointcut: &Option<_>| {
            pointcut
                .as_ref()
                .map(|it| written.pick(self.model, it))
                .transpose()
        };
        let points = pick(&keys.pointcut)?;
        let advised = keys
            .advice
            .iter()
            .map(|advice| pick(&advice.get_ref().pointcut))
            .collect::<Result<Vec<_>, _>>()?;
        let no_pointcut = |place: &Place| {
            ExprError::new("there is no pointcut", "give the aspect a `pointcut`").at(place)
        };
        let each = |text: &Text| match (&points, has_placeholder(text.get_ref())) {
            (_, false) => Ok(vec![None]),
            (Some(points), true) => Ok(points.iter().copied().map(Some).collect()),
            (None, true) => Err(no_pointcut(&file.place(text))),
        };
        for text in &keys.introduce.states.0 {
            for point in each(text)? {
                self.introduce_state(&self.fill(text.get_ref(), point), None, &file.place(text))?;
            }
        }
        for text in &keys.introduce.arrows.0 {
            for point in each(text)? {
                let place = file.place(text);
                WrittenArrow::parse(text.get_ref())
                    .and_then(|arrow| self.introduce_arrow(arrow, point, &place))
                    .map_err(|error| error.at(&place))?;
            }
        }
        if let Some(drawing) = &written.drawing {
            self.introduce_drawing(drawing, points.as_deref())?;
        }
        let introduced = self.current().arrows.clone();
        for (advice, own) in keys.advice.iter().zip(advised) {
            let place = file.place(advice);
            for &point in own
                .as_ref()
                .or(points.as_ref())
                .ok_or_else(|| no_pointcut(&place))?
            {
                self.advise(advice.get_ref(), point, &introduced, &place)?;
            }
        }
        if keys.advice.is_empty()
            && keys.introduce.arrows.0.is_empty()
            && written.declares_nothing()
        {
            let cure = "give it `advice`, or arrows to `introduce`";
            return Err(ExprError::new(
                format!("the aspect `{}` does nothing", written.name),
                cure,
            )
            .at(&written.place));
        }
        self.find_ambiguities();
        self.classify(written)
    }

    /// Gives the triggers under `faults` their classes.
    fn classify(&mut self, written: &WrittenAspect) -> Result<(), SpecError> {
        for (class, triggers) in &written.keys.faults.0 {
            let class = match (class.get_ref(), &written.keys.fault_class) {
                (class, Some(outer)) if !is_within(class, outer) => format!("{outer}.{class}"),
                (class, _) => class.clone(),
            };
            for text in &triggers.0 {
                let fault = Fault {
                    class: class.clone(),
                    trigger: Trigger::new(text.get_ref()),
                };
                let arrows = self.current().arrows.clone();
                let own = arrows.iter().flat_map(|&id| &self.model[id].label.triggers);
                if !own.clone().any(|it| fault.is(it)) {
                    let cure = name::suggest(
                        text.get_ref(),
                        own.map(|it| &it.text),
                        "write it as it stands on its arrow",
                    );
                    let message = format!(
                        "no arrow of the aspect has the trigger `{}`",
                        text.get_ref()
                    );
                    return Err(ExprError::new(message, cure).at(&written.file.place(text)));
                }
                self.current().faults.push(fault);
            }
        }
        Ok(())
    }

    pub fn current(&mut self) -> &mut Aspect {
        self.aspects
            .last_mut()
            .expect("weaving starts by adding the aspect")
    }

    /// The state that a point's coverage is shown under.
    fn home(&self, point: Point) -> StateId {
        match point {
            Point::State(id) => id,
            Point::Arrow(id) => self.model[id].from,
        }
    }

    /// Counts an arrow towards the aspect at hand, and towards the point that it is there for.
    pub fn credit(&mut self, point: Option<Point>, arrows: &[ArrowId]) {
        self.current().arrows.extend(arrows);
        let Some(point) = point else { return };
        let state = self.home(point);
        let joins = &mut self.current().joins;
        match joins.iter_mut().find(|join| join.state == state) {
            Some(join) => join.arrows.extend(arrows),
            None => joins.push(Join {
                state,
                arrows: arrows.iter().copied().collect(),
            }),
        }
    }

    /// Puts the point's names where `{state}`, `{from}` and `{to}` stand.
    pub fn fill(&self, text: &str, point: Option<Point>) -> String {
        let (from, to) = match point {
            None => return text.to_owned(),
            Some(Point::State(id)) => (id, id),
            Some(Point::Arrow(id)) => (self.model[id].from, self.model[id].to),
        };
        let (from, to) = (&self.model[from].name, &self.model[to].name);
        text.replace("{state}", from)
            .replace("{from}", from)
            .replace("{to}", to)
    }

    /// Adds a state, unless the aspect at hand already did. `Outer.Inner` goes inside `Outer`.
    pub fn introduce_state(
        &mut self,
        path: &str,
        beside: Option<StateId>,
        place: &Place,
    ) -> Result<StateId, SpecError> {
        if let Some(&id) = self.model.find(path).first() {
            if self.current().states.contains(&id) {
                return Ok(id);
            }
            let message = format!(
                "the new state `{path}` already stands at {}",
                self.model[id].place
            );
            return Err(SpecError::new(
                Problem::Conflict,
                place,
                message,
                "give the new state another name",
            ));
        }
        let (parent, name) = match path.rsplit_once('.') {
            Some((outer, name)) => (
                Some(pattern::one_state(self.model, outer).map_err(|error| error.at(place))?),
                name,
            ),
            None => (beside.and_then(|id| self.model[id].parent()), path),
        };
        let id = self
            .model
            .add_state(name, Kind::State, parent, place.clone());
        self.current().states.insert(id);
        Ok(id)
    }

    pub fn introduce_arrow(
        &mut self,
        written: WrittenArrow<'_>,
        point: Option<Point>,
        place: &Place,
    ) -> Result<(), ExprError> {
        let end = |text: &str| match (text, point) {
            ("{to}", Some(Point::Arrow(id))) => Ok(self.model[id].to),
            ("{state}" | "{from}" | INTERRUPTED, Some(point)) => Ok(self.home(point)),
            _ => pattern::one_state(self.model, &self.fill(text, point)).map_err(|error| {
                error.or_else("; a new state must be listed in `introduce.states`")
            }),
        };
        let (from, to) = (end(written.from)?, end(written.to)?);
        let mut label = Label::parse(&self.fill(written.label, point));
        // A state that is introduced once for each point has only one way back.
        if written.to == INTERRUPTED && !has_placeholder(written.from) {
            let guard = self.conjoin(
                label.guard.as_deref(),
                Some(&format!("interrupted({})", self.unique_name(to))),
            );
            label = label.with_guard(guard.as_deref());
        }
        self.add_arrow(Arrow::new(from, to, label, place.clone()), point);
        Ok(())
    }

    pub fn unique_name(&self, id: StateId) -> String {
        if self.model.find(&self.model[id].name).len() > 1 {
            self.model.path(id)
        } else {
            self.model[id].name.clone()
        }
    }

    /// Adds an arrow, unless the aspect at hand added the same one for another point.
    pub fn add_arrow(&mut self, arrow: Arrow, point: Option<Point>) {
        let same = self
            .triggered
            .iter()
            .copied()
            .find(|&id| self.model[id] == arrow);
        if let Some(id) = same {
            let home = point.map(|point| self.home(point));

            // An arrow that serves several states is there for none of them alone.
            for join in &mut self.current().joins {
                if Some(join.state) != home {
                    join.arrows.remove(&id);
                }
            }
            return;
        }
        let place = arrow.place.clone();
        let id = self.model.add_arrow(arrow);
        self.triggered.insert(id);
        self.touch(Point::Arrow(id), "trigger", false, &place);
        self.credit(point, &[id]);
    }

    /// Both guards as one. Prose next to an expression is quoted.
    pub fn conjoin(&self, first: Option<&str>, second: Option<&str>) -> Option<String> {
        let (Some(first), Some(second)) = (first, second) else {
            return first.or(second).map(str::to_owned);
        };
        let scope = self.data.scope(self.model, &self.parameters);
        let is_prose = |guard| matches!(scope.guard(guard), Ok(None));
        let is_mixed = is_prose(first) != is_prose(second);
        let operand = |guard: &str| {
            let guard = if is_mixed {
                data::quoted_if_prose(scope, guard)
            } else {
                guard.to_owned()
            };
            if expr::binds_loosely(&guard) {
                format!("({guard})")
            } else {
                guard
            }
        };
        Some(format!("{} && {}", operand(first), operand(second)))
    }

    /// Notes that the aspect at hand changes a part. To replace what another aspect wrote is a conflict.
    pub fn touch(&mut self, point: Point, part: &'static str, replaces: bool, place: &Place) {
        let current = self.aspects.len() - 1;
        let authors = self.authors.entry((point, part)).or_default();
        let earlier = if replaces {
            std::mem::take(authors)
        } else {
            BTreeSet::new()
        };
        authors.insert(current);
        for author in earlier.into_iter().filter(|&author| author != current) {
            let what = match point {
                Point::State(id) => self.model[id].name.clone(),
                Point::Arrow(id) => self.model.describe(id),
            };
            self.conflict(
                Some(author),
                place,
                &format!("it replaces the {part} of `{what}`"),
                "weave it first",
            );
        }
    }

    /// Reports a conflict with an earlier aspect or the diagram. Returns true if it is overridden instead.
    fn conflict(&mut self, author: Option<usize>, place: &Place, what: &str, cure: &str) -> bool {
        let other = author
            .map_or(BASE, |author| &self.aspects[author].name)
            .to_owned();
        if name::is_among(&other, &self.overrides) {
            return true;
        }
        let rival = author.map_or("the diagram".to_owned(), |_| {
            format!("the aspect `{other}`")
        });
        let message = format!(
            "the aspect `{}` conflicts with {rival}: {what}",
            self.current().name
        );
        let cure = format!("{cure}, or let it win with `overrides = [\"{other}\"]`");
        self.errors
            .push(SpecError::new(Problem::Conflict, place, message, cure));
        false
    }

    /// Finds arrows that leave a state on the same trigger as one of the aspect's, with no guards to tell them apart.
    fn find_ambiguities(&mut self) {
        let own = std::mem::take(&mut self.triggered);
        let others = self
            .model
            .arrow_ids()
            .filter(|id| !own.contains(id) && !self.removed.contains(id));
        let outgoing = others.into_group_map_by(|&id| self.model[id].from);
        for id in own {
            for &other in outgoing.get(&self.model[id].from).into_iter().flatten() {
                let (ours, theirs) = (&self.model[id].label, &self.model[other].label);
                let shared = ours.triggers.iter().map(trigger_key).collect_vec();
                let mut rest = theirs.triggers.clone();
                rest.retain(|trigger| !shared.contains(&trigger_key(trigger)));
                let are_apart =
                    ours.guard.is_some() && theirs.guard.is_some() && ours.guard != theirs.guard;
                if rest.len() == theirs.triggers.len() || are_apart {
                    continue;
                }
                let guard = ours.guard.clone();
                let author = self
                    .authors
                    .get(&(Point::Arrow(other), "trigger"))
                    .and_then(|it| it.last().copied());
                let what = format!(
                    "`{}` and `{}` answer the same trigger",
                    self.model.describe(id),
                    self.model.describe(other)
                );
                if self.conflict(
                    author,
                    &self.model[id].place.clone(),
                    &what,
                    "guard both arrows",
                ) {
                    self.give_way(other, rest, guard);
                }
            }
        }
    }

    /// An overridden arrow keeps the values that the winner's guard leaves it, or else its other triggers.
    fn give_way(&mut self, id: ArrowId, rest: Vec<Trigger>, winner: Option<String>) {
        let label = &mut self.model[id].label;
        if !rest.is_empty() {
            *label = Label::from_parts(rest, label.guard.as_deref(), label.effect.as_deref());
        } else if let (Some(winner), None) = (winner, &label.guard) {
            *label = label.with_guard(Some(&format!("!({winner})")));
        } else {
            self.removed.insert(id);
        }
    }

    fn finish(mut self) -> Result<Weave, Vec<SpecError>> {
        if !self.errors.is_empty() {
            return Err(self.errors);
        }
        let kept = self
            .model
            .arrow_ids()
            .filter(|id| !self.removed.contains(id));
        let renumbered: HashMap<ArrowId, ArrowId> = kept.zip(self.model.arrow_ids()).collect();
        self.model
            .retain_arrows(|id, _| renumbered.contains_key(&id));
        for aspect in &mut self.aspects {
            aspect.joins.sort_by_key(|join| join.state);
            for arrows in aspect
                .joins
                .iter_mut()
                .map(|join| &mut join.arrows)
                .chain([&mut aspect.arrows])
            {
                *arrows = arrows
                    .iter()
                    .filter_map(|id| renumbered.get(id).copied())
                    .collect();
            }
        }
        Ok(Weave {
            aspects: self.aspects,
            invariants: self.invariants,
        })
    }
}

fn has_placeholder(text: &str) -> bool {
    ["{state}", "{from}", "{to}", INTERRUPTED]
        .iter()
        .any(|placeholder| text.contains(placeholder))
}
