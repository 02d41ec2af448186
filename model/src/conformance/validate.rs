//! The errors in a spec and its overlay that need no run.

use itertools::Itertools;

use super::allow::names_node;
use crate::binding::{is_written_as, named_by, parts};
use crate::name::{fits, suggest};
use crate::overlay::{Allow, Names, Unimplemented};
use crate::{
    Binding, Code, Configuration, Kind, Model, Origin, Overlay, Place, Problem, SpecError,
};

/// Finds the errors in a spec and its overlay that need no run.
///
/// What `code` leaves empty is taken as unknown, and is not checked.
pub fn validate(model: &Model, overlay: &Overlay, code: &Code) -> Vec<SpecError> {
    let mut validator = Validator {
        binding: Binding::new(model, overlay, code),
        model,
        code,
        place: Place::default(),
        errors: Vec::new(),
    };
    validator.aliases(overlay);
    validator.triggers(overlay);
    for allow in &overlay.allow {
        validator.place = allow.place.clone();
        validator.allow(allow);
    }
    for entry in &overlay.unimplemented {
        validator.place = entry.place.clone();
        validator.unimplemented(entry);
    }
    validator.forks();
    if overlay.strict && !code.events.is_empty() {
        validator.prose();
    }
    validator.errors
}

struct Validator<'a> {
    binding: Binding<'a>,
    model: &'a Model,
    code: &'a Code,
    /// The entry that is being checked.
    place: Place,
    errors: Vec<SpecError>,
}

impl Validator<'_> {
    fn refuse(&mut self, message: String, cure: impl Into<String>) {
        self.errors
            .push(SpecError::new(Problem::Overlay, &self.place, message, cure));
    }

    /// Tuples and the variants of nested enums may be missing from the list of the code's states.
    fn may_be_in_code(&self, pattern: &str) -> bool {
        let is_part = |state: &str| {
            parts(state)
                .into_iter()
                .chain(state.split('.'))
                .any(|part| fits(pattern, part))
        };
        self.code.states.is_empty()
            || parts(pattern).len() > 1
            || self
                .code
                .states
                .iter()
                .any(|state| fits(pattern, state) || is_part(state))
    }

    fn aliases(&mut self, overlay: &Overlay) {
        for (drawn, in_code) in &overlay.aliases {
            self.place = in_code.place.clone();
            if named_by(self.model, drawn).is_empty() {
                let cure = suggest(
                    drawn,
                    self.model.state_names(),
                    "put the diagram's name on the left and the code's on the right",
                );
                self.refuse(
                    format!(
                        "`aliases` names `{drawn}`, which is no state of {}",
                        self.model.place.file
                    ),
                    cure,
                );
            }
            for alias in in_code.iter() {
                if !self.may_be_in_code(alias) {
                    let cure = suggest(
                        alias,
                        &self.code.states,
                        "name a variant of the state's type",
                    );
                    self.refuse(
                        format!(
                            "`aliases` maps `{drawn}` to `{alias}`, which is no state of the code"
                        ),
                        cure,
                    );
                }
            }
        }
    }

    fn triggers(&mut self, overlay: &Overlay) {
        for (written, events) in &overlay.triggers {
            self.place = events.place.clone();
            if !self
                .model
                .arrows()
                .any(|(_, arrow)| is_written_as(&arrow.label, written))
            {
                let triggers = self
                    .model
                    .arrows()
                    .flat_map(|(_, arrow)| &arrow.label.triggers);
                let cure = suggest(
                    written,
                    triggers.map(|trigger| &*trigger.text),
                    "put the diagram's label on the left and the event on the right",
                );
                self.refuse(
                    format!(
                        "`triggers` names `{written}`, which labels no arrow of {}",
                        self.model.place.file
                    ),
                    cure,
                );
            }
            self.events(events, "triggers");
        }
    }

    fn events(&mut self, events: &Names, key: &str) {
        let declared = &self.code.events;
        // Of the events that are numbers, only those that a test sent are known.
        for event in events
            .iter()
            .filter(|it| self.code.numbered_event(it).is_none())
        {
            if !declared.is_empty() && !declared.iter().any(|known| fits(event, known)) {
                let cure = suggest(
                    event,
                    declared,
                    "name a method of the machine, or a variant of its event",
                );
                self.refuse(
                    format!("`{key}` names `{event}`, which is no event of the code"),
                    cure,
                );
            }
        }
    }

    fn reason(&mut self, reason: &str, entry: &str) {
        if reason.trim().is_empty() {
            self.refuse(
                format!("the entry `{entry}` has an empty reason"),
                "say in `reason` why the code and the diagram differ",
            );
        }
    }

    fn states(&mut self, states: &Names, key: &str) {
        let model = self.model;
        for state in states.iter() {
            if !self.may_be_in_code(state)
                && !model.state_ids().any(|id| names_node(model, state, id))
            {
                let cure = suggest(
                    state,
                    self.code.states.iter().chain(model.state_names()),
                    "name a state, or write `*` for any",
                );
                self.refuse(
                    format!(
                        "`{key}` names `{state}`, which is no state of the code or the diagram"
                    ),
                    cure,
                );
            }
        }
    }

    fn unimplemented(&mut self, entry: &Unimplemented) {
        let has_ends = [&entry.from, &entry.to].map(|it| !it.is_empty());
        let is_state = !entry.state.is_empty();
        if has_ends != [!is_state; 2] || (is_state && entry.label.is_some()) {
            let message = "this entry of `unimplemented` names neither a state alone nor an arrow";
            return self.refuse(
                message.to_owned(),
                "give either `state`, or `from` and `to`",
            );
        }
        self.reason(&entry.reason, &entry.describe());
        self.states(&entry.state, "unimplemented");
        if !is_state
            && !self
                .model
                .arrow_ids()
                .any(|id| entry.covers(&self.binding, id))
        {
            self.refuse(
                format!(
                    "the diagram has no arrow for the entry `{}`",
                    entry.describe()
                ),
                "name the arrow's own ends, or remove the entry from `unimplemented`",
            );
        }
    }

    fn allow(&mut self, allow: &Allow) {
        let before = self.errors.len();
        self.reason(&allow.reason, &allow.describe());
        if let Some(events) = &allow.event {
            self.events(events, "allow");
        }
        for states in [&allow.from, &allow.via, &allow.to] {
            self.states(states, "allow");
        }
        if !allow.via.is_empty() && self.errors.len() == before && !self.has_path(allow) {
            let message = format!("the diagram has no path `{}`", allow.describe());
            self.refuse(
                message,
                "list in `via` each state that the drawn arrows pass, in order",
            );
        }
    }

    fn has_path(&self, allow: &Allow) -> bool {
        let (model, binding) = (self.model, &self.binding);
        let nodes = |names: &Names| {
            let mut nodes = Vec::new();
            for name in names.iter() {
                nodes.extend(model.state_ids().filter(|&id| names_node(model, name, id)));
                nodes.extend(binding.meanings(name).concat());
            }
            nodes
        };
        let sources = nodes(&allow.from)
            .into_iter()
            .flat_map(|id| model.subtree(id));
        let start = sources.map(|id| Configuration::of(model, [id])).collect();
        let goals = nodes(&allow.to);
        allow
            .path_between(binding, start, &|at| {
                goals.iter().any(|&id| at.contains(id))
            })
            .is_some()
    }

    /// One value cannot be in two states, so it would cover an arrow that it never took.
    fn forks(&mut self) {
        let (model, binding) = (self.model, &self.binding);
        if self.code.states.is_empty() || self.code.states.iter().any(|it| parts(it).len() > 1) {
            return;
        }
        for (id, fork) in model.states().filter(|(_, it)| it.kind == Kind::Fork) {
            let targets = binding.chart().outgoing(id).iter().map(|&it| model[it].to);
            let mut pairs = targets
                .filter(|&it| binding.is_in_code(it))
                .array_combinations();
            if let Some([a, b]) = pairs.find(|&[a, b]| {
                a != b && model[a].parent() == model[b].parent() && !model.are_orthogonal(a, b)
            }) {
                let message = format!(
                    "a fork enters both `{}` and `{}`, and the code is in one state at a time",
                    model[a].name, model[b].name
                );
                let cure = "make it a choice, or declare a `state` that is a tuple";
                self.errors.push(SpecError::new(
                    Problem::Unsupported,
                    &fork.place,
                    message,
                    cure,
                ));
            }
        }
    }

    fn prose(&mut self) {
        for (id, arrow) in self.model.arrows() {
            // A choice's branches are labelled with conditions, and a final marker takes no transition.
            let needs_event = self.model[arrow.from].kind.can_be_active()
                && self.model[arrow.to].kind != Kind::End;
            if !needs_event || arrow.origin != Origin::Drawn {
                continue;
            }
            for partial in &self.binding.events(id).partial {
                let message =
                    format!("no run shows the payload in `{partial}`, and the machine is strict");
                let cure = "make that value the `event`, or declare it as a parameter and test it in a guard";
                self.errors
                    .push(SpecError::new(Problem::Prose, &arrow.place, message, cure));
            }
            for prose in &self.binding.events(id).prose {
                let cure = suggest(
                    prose,
                    &self.code.events,
                    "name a method or an event variant, or map the label in `triggers`",
                );
                let message =
                    format!("`{prose}` names no event of the code, and the machine is strict");
                self.errors
                    .push(SpecError::new(Problem::Prose, &arrow.place, message, cure));
            }
        }
    }
}
