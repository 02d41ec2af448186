//! The data of a machine: variables, guards, effects, invariants and contracts.
//!
//! [`Spec::load`] weaves a diagram's aspects and type-checks its expressions. A [`Simulator`] runs the
//! result with no code, and [`Data::check`] judges the [`Samples`] that the code gave.

mod compile;
mod condition;
mod declare;
mod guards;
mod judge;
mod keys;
pub mod objects;
mod run;
mod sample;
mod simulate;
mod spec;
mod variable;

use std::collections::BTreeSet;
use std::time::Duration;

pub(crate) use compile::quoted_if_prose;
pub use condition::{Condition, Evaluated, InvariantCoverage};
pub use declare::{Declarations, Readers};
pub use guards::{ConditionCoverage, GuardCoverage, RelationCoverage};
pub use judge::{Breach, BreachKind, Findings};
pub(crate) use keys::Tables;
pub use keys::{ClassKeys, ClockKeys, EventKeys, InvariantKeys, VariableKeys, named};
pub use sample::{Dropped, Earlier, Sample, Samples};
pub use simulate::{Outcome, Simulator, Snapshot, Stimulus};
pub use spec::Spec;

use crate::expr::{Assignment, Predicate, Scope, Valuation, Variable, VariableId};
use crate::{Arrow, ArrowId, Binding, Code, Kind, Model, Place, Problem, SpecError, StateId, name};

/// The most earlier steps that a [`Sample`] lists.
pub const MOST_EARLIER: u8 = 16;

/// A machine's variables, and all that is said about them.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// The variables, at [`VariableId::index`].
    pub variables: Vec<Variable>,
    /// The invariants of the machine and of its states.
    pub invariants: Vec<Invariant>,
    /// The events that have parameters or a contract.
    pub events: Vec<Event>,
    /// The clock that time events are checked against.
    pub clock: Option<Clock>,
    /// Its classes, and all that is said about them.
    pub objects: objects::Objects,
    /// The guards, effects and actions that name no variable, and time events that have no clock.
    pub unchecked: Vec<Unchecked>,
    arrows: Vec<ArrowData>,
    /// Entry and exit actions, at [`StateId::index`].
    actions: Vec<[Vec<Assignment>; 2]>,
    /// Sets of states among which `interrupted(..)` asks for the one that was active last.
    interruptions: Vec<BTreeSet<StateId>>,
}

impl Data {
    /// What an arrow's label says about the variables.
    pub fn arrow(&self, id: ArrowId) -> &ArrowData {
        &self.arrows[id.index()]
    }

    /// What can set an arrow off, as far as a run can tell: its events by their names in the code, each
    /// `when(..)`, and with a clock each `after(..)`.
    pub fn triggers(&self, binding: &Binding<'_>, id: ArrowId) -> Vec<String> {
        let arrow = self.arrow(id);
        let mut triggers = binding.events(id).named.clone();
        triggers.extend(arrow.changes.iter().map(change_trigger));
        if self.clock.is_some() {
            triggers.extend(arrow.delays.iter().copied().map(time_trigger));
        }
        triggers
    }

    /// The values that a program noted, by name. Those that it lacks are unknown.
    pub fn valuation(&self, noted: &[(String, String)]) -> Valuation {
        Valuation(self.variables.iter().map(|it| it.read(noted)).collect())
    }

    /// The declared event with this name.
    pub fn event(&self, wanted: &str) -> Option<&Event> {
        self.events
            .iter()
            .find(|event| name::same(&event.name, wanted))
    }

    /// The parameters of an event; none if it is not declared.
    pub fn parameters(&self, event: &str) -> &[Variable] {
        self.event(event).map_or(&[], |event| &event.parameters)
    }

    /// The variables, with their ids.
    pub fn variables(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        self.variables
            .iter()
            .enumerate()
            .map(|(index, variable)| (VariableId(index), variable))
    }

    /// The values that the machine starts with, before any entry action.
    pub fn initial(&self) -> Valuation {
        Valuation(
            self.variables
                .iter()
                .map(|variable| variable.initial.clone())
                .collect(),
        )
    }

    /// Whether an effect or an action assigns the variable. If none does, only the world outside can.
    pub fn is_assigned(&self, variable: VariableId) -> bool {
        let effects = self.arrows.iter().flat_map(|arrow| &arrow.effects);
        effects
            .chain(self.actions.iter().flatten().flatten())
            .any(|effect| effect.variable == variable)
    }

    /// Whether judging a step takes the steps before it.
    fn needs_earlier_steps(&self) -> bool {
        !self.interruptions.is_empty()
            || (self.clock.is_some() && self.arrows.iter().any(|arrow| !arrow.delays.is_empty()))
    }

    /// How many earlier transitions that takes. Each one more makes for more distinct samples.
    pub fn earlier_transitions(&self, model: &Model) -> u8 {
        let looks_far = model.arrows().any(|(id, arrow)| {
            let data = self.arrow(id);
            let interrupted = data.interruption.map(|group| &self.interruptions[group]);
            let is_direct = |group: &BTreeSet<StateId>| {
                let enters = |other: &Arrow| other.to == arrow.from && other.from != other.to;
                model.is_leaf(arrow.from)
                    && model
                        .arrows()
                        .all(|(_, other)| !enters(other) || group.contains(&other.from))
            };
            (!data.delays.is_empty() && !model.is_leaf(arrow.from))
                || !interrupted.is_none_or(is_direct)
        });
        let has_regions = model
            .states()
            .any(|(_, state)| matches!(state.kind, Kind::Parallel | Kind::Region));
        match self.needs_earlier_steps() {
            true if looks_far || has_regions => MOST_EARLIER,
            needed => needed.into(),
        }
    }

    /// The delays of the time events in the clock's units, rounded up and sorted.
    pub fn delays(&self) -> Vec<u64> {
        let Some(clock) = &self.clock else {
            return Vec::new();
        };
        let delays = self.arrows.iter().flat_map(|arrow| &arrow.delays);
        let units = delays.map(|delay| {
            delay
                .as_nanos()
                .div_ceil(clock.unit.as_nanos())
                .try_into()
                .unwrap_or(u64::MAX)
        });
        BTreeSet::from_iter(units).into_iter().collect()
    }

    /// Whether a run must record [`Samples`] for this machine.
    pub fn needs_samples(&self) -> bool {
        !(self.variables.is_empty() && self.events.is_empty() && self.invariants.is_empty())
            || self.needs_earlier_steps()
            || !self.objects.sources.is_empty()
    }

    /// The declared events that the code does not have.
    pub fn validate(&self, code: &Code) -> Vec<SpecError> {
        let mut errors = Vec::new();
        for Event { name, place, .. } in &self.events {
            if !code.events.is_empty() && !name::is_among(name, &code.events) {
                let cure = name::suggest(name, &code.events, "name a method or an event variant");
                errors.push(SpecError::new(
                    Problem::Reference,
                    place,
                    format!("the code has no event `{name}`"),
                    cure,
                ));
            }
        }
        errors
    }

    /// Those that an invariant or a contract may use, which include the objects.
    pub fn scope_of_conditions<'a>(
        &'a self,
        model: &'a Model,
        parameters: &'a [Variable],
    ) -> Scope<'a> {
        Scope {
            classes: Some(&self.objects.classes),
            ..self.scope(model, parameters)
        }
    }

    /// All that judging a step's values depends on, as text that does not change from one version to the next.
    pub fn wording(&self, model: &Model) -> Vec<String> {
        let mut all = Vec::from_iter(model.arrow_ids().map(|id| model.describe(id)));
        all.extend(model.states().map(|(id, it)| {
            format!(
                "{} {} {}",
                model.path(id),
                it.entry.join(";"),
                it.exit.join(";")
            )
        }));
        let parameters = self.events.iter().flat_map(|it| &it.parameters);
        all.extend(self.variables.iter().chain(parameters).map(|it| {
            format!(
                "{} {} {}",
                it.name,
                it.domain,
                it.tolerance.unwrap_or_default()
            )
        }));
        all.extend(
            self.conditions(model)
                .iter()
                .map(|(kind, owner, it)| format!("{kind} {owner} {}", it.predicate.text())),
        );
        all.extend(self.clock.iter().map(|it| it.unit.as_nanos().to_string()));
        all.extend(self.objects.wording.iter().cloned());
        all
    }

    /// Each invariant and each part of an event's contract, with its kind and what it is of.
    pub fn conditions<'a>(&'a self, model: &Model) -> Vec<(&'static str, String, &'a Condition)> {
        let mut all = Vec::new();
        for Invariant { state, condition } in &self.invariants {
            all.push((
                "invariant",
                state.map_or("*".to_owned(), |it| model.path(it)),
                condition,
            ));
        }
        for (class, condition) in &self.objects.invariants {
            all.push((
                "invariant",
                self.objects.classes.name(*class).to_owned(),
                condition,
            ));
        }
        for event in &self.events {
            all.extend(
                event
                    .pre
                    .iter()
                    .map(|it| ("precondition", event.name.clone(), it)),
            );
            all.extend(
                event
                    .post
                    .iter()
                    .map(|it| ("postcondition", event.name.clone(), it)),
            );
        }
        all
    }

    /// The names that an expression may use, with these parameters.
    pub fn scope<'a>(&'a self, model: &'a Model, parameters: &'a [Variable]) -> Scope<'a> {
        Scope {
            parameters,
            ..Scope::new(&self.variables, model)
        }
    }
}

/// A change event as [`Data::triggers`] has it.
pub fn change_trigger(condition: &Predicate) -> String {
    format!("when({})", condition.text())
}

/// A time event as [`Data::triggers`] has it.
pub fn time_trigger(delay: Duration) -> String {
    format!("after({})", humantime::format_duration(delay))
}

/// What an arrow's label says about the variables.
#[derive(Clone, Debug, Default)]
pub struct ArrowData {
    /// The parameters that all its events have.
    pub parameters: Vec<Variable>,
    /// Its guard.
    pub guard: Guard,
    /// The conditions of its `when(..)` triggers.
    pub changes: Vec<Predicate>,
    /// The delays of its `after(..)` triggers.
    pub delays: Vec<Duration>,
    /// The statements of its effect that are not prose.
    pub effects: Vec<Assignment>,
    /// The position in [`Data::interruptions`] of the states that its guard asks about.
    interruption: Option<usize>,
}

impl ArrowData {
    /// The conditions that are covered on their own: its change events, and its guard unless that is `else`.
    pub fn decisions(&self) -> impl Iterator<Item = &Predicate> {
        self.changes.iter().chain(self.guard.checked())
    }
}

/// An arrow's guard.
#[derive(Clone, Debug, Default)]
pub enum Guard {
    /// It has none.
    #[default]
    None,
    /// It names no variable, so it may or may not hold.
    Prose,
    /// It is checked.
    Checked(Predicate),
    /// `[else]`, as the negation of the guards beside it.
    Else(Predicate),
}

impl Guard {
    fn checked(&self) -> Option<&Predicate> {
        if let Self::Checked(predicate) = self {
            Some(predicate)
        } else {
            None
        }
    }
    /// The expression, if it has one.
    pub fn predicate(&self) -> Option<&Predicate> {
        match self {
            Self::Checked(predicate) | Self::Else(predicate) => Some(predicate),
            Self::None | Self::Prose => None,
        }
    }
}

/// What holds at the end of every step, in one state or in all.
#[derive(Clone, Debug)]
pub struct Invariant {
    /// The state; none for the whole machine.
    pub state: Option<StateId>,
    /// What holds there.
    pub condition: Condition,
}

/// An event with its parameters and its contract.
#[derive(Clone, Debug, Default)]
pub struct Event {
    /// The method or variant.
    pub name: String,
    /// Its parameters, in the order written.
    pub parameters: Vec<Variable>,
    /// The Rust pattern that binds the parameters of an event variant.
    pub pattern: Option<String>,
    /// What must hold when it is fired.
    pub pre: Vec<Condition>,
    /// What must hold when its step ends.
    pub post: Vec<Condition>,
    /// Where it was declared.
    pub place: Place,
}

/// A reading of time that never goes back.
#[derive(Clone, Debug)]
pub struct Clock {
    /// The Rust expression that gives it, as an integer.
    pub rust: String,
    /// The time that it takes to go up by one.
    pub unit: Duration,
}

/// A part of the diagram that no run is checked against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    /// What it is: `guard`, `effect`, `entry action`, `exit action`, `change event` or `time event`.
    pub kind: &'static str,
    /// Its text.
    pub text: String,
    /// The arrow or state that has it.
    pub owner: String,
    /// Where it was written.
    pub place: Place,
}
