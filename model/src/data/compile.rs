//! Type-checks every expression of a woven machine.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::declare;
use super::keys::{Tables, named};
use super::{ArrowData, Condition, Data, Guard, Invariant, Unchecked};
use crate::aspect::WrittenInvariant;
use crate::expr::{self, Assignment, ExprError, Scope, Variable};
use crate::{
    Arrow, ArrowId, Binding, Code, Kind, Model, Overlay, Place, SpecError, StateId, Warning, name,
};

struct Compiler<'a> {
    data: &'a Data,
    model: &'a Model,
    binding: Binding<'a>,
    unchecked: Vec<Unchecked>,
    errors: Vec<SpecError>,
    warnings: Vec<Warning>,
}

/// Fills in all that `declare::names` left out.
pub(super) fn compile(
    data: &mut Data,
    model: &Model,
    overlay: &Overlay,
    tables: &[Tables<'_>],
    invariants: Vec<WrittenInvariant>,
) -> Result<Vec<Warning>, Vec<SpecError>> {
    let declared = data.clone();
    let code = Code {
        events: data.events.iter().map(|event| event.name.clone()).collect(),
        ..Code::default()
    };
    let binding = Binding::new(model, overlay, &code);
    let mut compiler = Compiler {
        data: &declared,
        model,
        binding,
        unchecked: Vec::new(),
        errors: Vec::new(),
        warnings: Vec::new(),
    };
    data.arrows = model.arrow_ids().map(|id| compiler.arrow(id)).collect();
    data.actions = model.state_ids().map(|id| compiler.actions(id)).collect();
    for WrittenInvariant {
        state,
        name,
        text,
        place,
    } in invariants
    {
        let condition = compiler.condition(
            declared.scope_of_conditions(model, &[]),
            "the invariant",
            (name, &text, place),
        );
        data.invariants
            .extend(condition.map(|condition| Invariant { state, condition }));
    }
    for table in tables {
        for (name, keys) in &table.events.0 {
            let Some(event) = data
                .events
                .iter_mut()
                .find(|event| name::same(&event.name, name.get_ref()))
            else {
                continue;
            };
            let sides = [
                (&keys.pre, &mut event.pre, "the precondition", false),
                (&keys.post, &mut event.post, "the postcondition", true),
            ];
            for (written, conditions, what, has_past) in sides {
                let scope = Scope {
                    has_past,
                    ..declared.scope_of_conditions(model, &event.parameters)
                };
                let written = written
                    .iter()
                    .flat_map(|it| named(table.file, it.get_ref(), table.file.place(it)));
                conditions
                    .extend(written.filter_map(|written| compiler.condition(scope, what, written)));
            }
        }
    }
    group_interruptions(data, model);
    data.unchecked = compiler.unchecked;
    compiler.errors.dedup();
    if compiler.errors.is_empty() {
        Ok(compiler.warnings)
    } else {
        Err(compiler.errors)
    }
}

/// `interrupted(S)` asks which came last among the states that the guards from the same source name.
fn group_interruptions(data: &mut Data, model: &Model) {
    let mut by_source: BTreeMap<StateId, BTreeSet<StateId>> = BTreeMap::new();
    for (id, arrow) in model.arrows() {
        let Some(guard) = data.arrow(id).guard.predicate() else {
            continue;
        };
        for state in guard.interrupted_states() {
            by_source.entry(arrow.from).or_default().insert(state);
        }
    }
    data.interruptions = by_source.values().cloned().sorted().dedup().collect();
    for (id, arrow) in model.arrows() {
        let group = by_source
            .get(&arrow.from)
            .and_then(|group| data.interruptions.binary_search(group).ok());
        data.arrows[id.index()].interruption = group;
    }
}

impl Compiler<'_> {
    fn condition(
        &mut self,
        scope: Scope<'_>,
        what: &str,
        (name, text, place): (Option<String>, &str, Place),
    ) -> Option<Condition> {
        let read = scope
            .predicate(text)
            .map_err(|error| error.within(what, text).at(&place));
        let predicate = read.map_err(|error| self.errors.push(error)).ok()?;
        self.ask_for_brackets(text, &place);
        Some(Condition {
            name,
            predicate,
            place,
        })
    }

    fn ask_for_brackets(&mut self, text: &str, place: &Place) {
        if let Some(reason) = expr::need_for_brackets(text) {
            let message = format!("add brackets to `{text}`: {reason}");
            self.warnings.push(Warning::at(place, message));
        }
    }

    /// Keeps what was read, and notes prose or an error.
    fn keep<T>(&mut self, read: Result<Option<T>, ExprError>, part: Unchecked) -> Option<T> {
        match read {
            Ok(Some(checked)) => {
                self.ask_for_brackets(&part.text, &part.place);
                return Some(checked);
            }
            Ok(None) => self.unchecked.push(part),
            Err(error) => self.errors.push(
                error
                    .within(&format!("the {}", part.kind), &part.text)
                    .at(&part.place),
            ),
        }
        None
    }

    fn statements(
        &mut self,
        scope: Scope<'_>,
        text: &str,
        part: impl Fn(&str) -> Unchecked,
    ) -> Vec<Assignment> {
        let text = text.trim();
        let text = crate::brackets::inside(text, '{', '}').unwrap_or(text);
        expr::statements(text)
            .into_iter()
            .filter_map(|text| self.keep(scope.action(text), part(text)))
            .collect()
    }

    fn actions(&mut self, id: StateId) -> [Vec<Assignment>; 2] {
        let (state, scope) = (&self.model[id], self.data.scope(self.model, &[]));
        [(&state.entry, "entry action"), (&state.exit, "exit action")].map(|(actions, kind)| {
            let (owner, place) = (&state.name, &state.place);
            let part = |text: &str| Unchecked {
                kind,
                text: text.to_owned(),
                owner: owner.clone(),
                place: place.clone(),
            };
            actions
                .iter()
                .flat_map(|action| self.statements(scope, action, part))
                .collect()
        })
    }

    fn arrow(&mut self, id: ArrowId) -> ArrowData {
        let (model, arrow) = (self.model, &self.model[id]);
        let part = |kind, text: &str| Unchecked {
            kind,
            text: text.to_owned(),
            owner: model.describe(id),
            place: arrow.place.clone(),
        };
        let parameters = self.parameters(id);
        let scope = self.data.scope(model, &parameters);
        let mut compiled = ArrowData::default();
        self.refuse_strays(scope, id);
        if let Some(text) = guard_of(model, scope, id) {
            let spelled = self.spell_else(scope, id, text);
            let read = scope.guard(spelled.as_deref().unwrap_or(text));
            compiled.guard = match self.keep(read, part("guard", text)) {
                Some(predicate) if is_else(text) => Guard::Else(predicate),
                Some(predicate) => Guard::Checked(predicate),
                None => Guard::Prose,
            };
        }
        for trigger in &arrow.label.triggers {
            match (trigger.name(), trigger.arguments()) {
                ("when", Some(text)) => {
                    compiled
                        .changes
                        .extend(self.keep(scope.guard(text), part("change event", &trigger.text)));
                }
                ("after" | "at", Some(text)) => {
                    let delay = declare::duration(text).filter(|_| trigger.name() == "after");
                    compiled.delays.extend(delay);
                    self.keep(
                        Ok(delay.and(self.data.clock.as_ref())),
                        part("time event", &trigger.text),
                    );
                }
                _ => {}
            }
        }
        if let Some(effect) = &arrow.label.effect {
            compiled.effects = self.statements(scope, effect, |text| part("effect", text));
        }
        ArrowData {
            parameters,
            ..compiled
        }
    }

    /// Refuses a guard or an effect on the variables that would be taken for prose, and never be checked.
    fn refuse_strays(&mut self, scope: Scope<'_>, id: ArrowId) {
        let Arrow { label, place, .. } = &self.model[id];
        let guards = label
            .stray_guards()
            .into_iter()
            .filter(|it| matches!(scope.guard(it), Ok(Some(_))));
        let effects = label.stray_effects();
        let statements = effects.iter().flat_map(|it| expr::statements(it));
        let mut strays =
            guards.chain(statements.filter(|it| matches!(scope.action(it), Ok(Some(_)))));
        if let Some(stray) = strays.next() {
            let message = format!(
                "`{stray}` cannot be checked where it stands in the label of `{}`",
                self.model.describe(id)
            );
            let cure = "write `trigger [guard] / effect`, with an arrow of its own for each guard";
            self.errors.push(ExprError::new(message, cure).at(place));
        }
    }

    /// The guard with `else` spelled out as the negation of the guards beside it.
    fn spell_else(&self, scope: Scope<'_>, id: ArrowId, text: &str) -> Option<String> {
        if !text.split("&&").any(is_else) {
            return None;
        }
        let arrow = &self.model[id];
        let mut negations = Vec::new();
        for &other in self.binding.chart().outgoing(arrow.from) {
            let label = &self.model[other].label;
            if let Some(guard) = guard_of(self.model, scope, other)
                && (label.triggers == arrow.label.triggers || is_way_of_choice(self.model, id))
                && !guard.split("&&").any(is_else)
            {
                negations.push(format!("!({})", quoted_if_prose(scope, guard)));
            }
        }
        let negations = if negations.is_empty() {
            "true".to_owned()
        } else {
            negations.join(" && ")
        };
        let mut parts = text.split("&&").map(|part| {
            if is_else(part) {
                &negations
            } else {
                part.trim()
            }
        });
        Some(parts.join(" && "))
    }

    /// The parameters that every event which can fire the arrow has, through any pseudo-states before it.
    fn parameters(&self, id: ArrowId) -> Vec<Variable> {
        let mut shared: Option<Vec<Variable>> = None;
        let (mut pending, mut seen) = (vec![id], BTreeSet::from([id]));
        while let Some(id) = pending.pop() {
            let (arrow, events) = (&self.model[id], self.binding.events(id));
            if events.named.is_empty() && !self.model[arrow.from].kind.can_be_active() {
                pending.extend(
                    self.binding
                        .chart()
                        .incoming(arrow.from)
                        .iter()
                        .filter(|&&id| seen.insert(id)),
                );
                continue;
            }
            let declared = events.named.iter().map(|event| self.data.parameters(event));
            // An open arrow takes events that have no parameters, too.
            for own in declared.chain(events.open.then_some(&[][..])) {
                let is_like = |a: &Variable, b: &Variable| {
                    a.name == b.name && a.domain.value_type() == b.domain.value_type()
                };
                shared
                    .get_or_insert_with(|| own.to_vec())
                    .retain(|it| own.iter().any(|other| is_like(it, other)));
            }
        }
        shared.unwrap_or_default()
    }
}

fn is_way_of_choice(model: &Model, id: ArrowId) -> bool {
    matches!(model[model[id].from].kind, Kind::Choice | Kind::Junction)
}

/// An arrow's guard. After a choice, that may be its whole label.
fn guard_of<'m>(model: &'m Model, scope: Scope<'_>, id: ArrowId) -> Option<&'m str> {
    let label = &model[id].label;
    let is_guard = |it: &&str| {
        is_way_of_choice(model, id) && (is_else(it) || matches!(scope.guard(it), Ok(Some(_))))
    };
    label
        .guard
        .as_deref()
        .or(label.bare_condition().filter(is_guard))
}

fn is_else(text: &str) -> bool {
    name::same(text, "else") || name::same(text, "otherwise")
}

/// A guard as it can stand inside a larger one.
pub(crate) fn quoted_if_prose(scope: Scope<'_>, guard: &str) -> String {
    if matches!(scope.guard(guard), Ok(None)) && !is_else(guard) && scope.predicate(guard).is_err()
    {
        format!("\"{}\"", guard.replace('"', "'"))
    } else {
        guard.to_owned()
    }
}
