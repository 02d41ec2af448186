//! Aspects: behaviour that is written once and woven into many states or arrows.

mod advice;
mod drawing;
mod keys;
mod weave;

use std::collections::BTreeSet;

pub use keys::AspectKeys;
pub(crate) use keys::WrittenAspect;
pub(crate) use weave::weave;

use crate::{ArrowId, Place, StateId, Trigger, name};

/// What one aspect did to a machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aspect {
    /// Its name.
    pub name: String,
    /// The kind of fault that it handles.
    pub fault_class: Option<String>,
    /// Its triggers that have a class of their own, inside that one.
    pub faults: Vec<Fault>,
    /// How grave that fault is.
    pub severity: Option<String>,
    /// Where it was written.
    pub place: Place,
    /// The states that it introduced, replaced or gave an invariant.
    pub states: BTreeSet<StateId>,
    /// The arrows that it introduced or advised, or that run its entry and exit actions.
    pub arrows: BTreeSet<ArrowId>,
    /// The states that its pointcuts picked, or that the arrows which they picked start from.
    pub joins: Vec<Join>,
}

impl Aspect {
    /// The fault class of one of its [triggers](crate::data::Data::triggers).
    pub fn class_of(&self, trigger: &str) -> Option<&str> {
        let own = self.faults.iter().find(|it| it.is(&Trigger::new(trigger)));
        own.map(|it| &*it.class).or(self.fault_class.as_deref())
    }
}

/// A trigger with its class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The class, after those around it and a dot.
    pub class: String,
    /// The trigger.
    pub trigger: Trigger,
}

impl Fault {
    fn is(&self, trigger: &Trigger) -> bool {
        trigger_key(&self.trigger) == trigger_key(trigger)
    }
}

/// The same for triggers that are the same.
fn trigger_key(trigger: &Trigger) -> String {
    match (trigger.name(), trigger.arguments()) {
        ("after", Some(text)) if let Ok(delay) = humantime::parse_duration(text) => {
            crate::data::time_trigger(delay)
        }
        ("when" | "after", _) => name::key(&trigger.text),
        (event, _) => name::key(event),
    }
}

/// Whether a fault class is another, or lies inside it as `media.audio` does in `media`.
pub fn is_within(class: &str, outer: &str) -> bool {
    let mut parts = class.split('.');
    outer
        .split('.')
        .all(|outer| parts.next().is_some_and(|it| name::same(it, outer)))
}

/// One state that an aspect was woven into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    /// The state.
    pub state: StateId,
    /// The aspect's arrows that are there for this state alone.
    pub arrows: BTreeSet<ArrowId>,
}

/// An invariant that is not type-checked yet.
pub(crate) struct WrittenInvariant {
    pub state: Option<StateId>,
    pub name: Option<String>,
    pub text: String,
    pub place: Place,
}
