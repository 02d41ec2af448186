//! Runs one route on values: its guards, then exit actions, effects and entry actions in UML's order.

use std::collections::BTreeSet;

use super::{Data, Guard};
use crate::expr::{
    Arguments, Assignment, Environment, Fault, Predicate, Valuation, Value, VariableId,
};
use crate::{Action, ArrowId, Binding, Configuration, Kind, Route, StateId};

/// What a route starts from, besides the variables.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a, 's> {
    pub data: &'a Data,
    pub binding: &'a Binding<'a>,
    pub at: &'s Configuration,
    pub arguments: &'s Arguments,
    /// For each of the machine's sets of states that can be interrupted, the last one active, if known.
    pub interrupted: &'s [Option<StateId>],
    /// Whether the states that the code does not divide are unknown.
    pub is_observed: bool,
}

/// How one arrow's guard came out.
#[derive(Clone, Debug)]
pub(super) struct Guarded {
    pub arrow: ArrowId,
    pub result: Result<bool, Fault>,
    /// The values that it saw.
    pub values: Valuation,
}

/// What a route does to the variables.
#[derive(Clone, Debug, Default)]
pub(super) struct Run<'a> {
    pub guards: Vec<Guarded>,
    pub values: Valuation,
    /// The statements in the order run, each with why it gave no value, if it gave none.
    pub effects: Vec<(&'a Assignment, Option<Fault>)>,
}

impl Guarded {
    /// Whether it is known not to hold.
    pub fn refuses(&self) -> bool {
        fails(&self.result)
    }
}

impl Run<'_> {
    /// The first guard that does not hold.
    pub fn refusal(&self) -> Option<&Guarded> {
        self.guards.iter().find(|guard| guard.refuses())
    }

    /// Whether every guard is known to hold.
    pub fn is_certain(&self) -> bool {
        self.guards.iter().all(|guard| guard.result == Ok(true))
    }

    pub fn written(&self) -> BTreeSet<VariableId> {
        self.effects
            .iter()
            .map(|(effect, _)| effect.variable)
            .collect()
    }
}

impl<'a> Runner<'a, '_> {
    /// Calls `work` with the environment that an arrow's expressions see.
    pub fn with<T>(
        &self,
        arrow: Option<ArrowId>,
        values: &Valuation,
        old: &Valuation,
        work: impl FnOnce(&Environment<'_>) -> T,
    ) -> T {
        let last = arrow.and_then(|arrow| self.last_interrupted(arrow));
        let is_active =
            |id| Some(self.at.contains(id)).filter(|&active| !(active && self.is_unknown(id)));
        let was_interrupted = |id| {
            last.map(|last| last == id)
                .or((!self.is_observed).then_some(false))
        };
        let arguments = self.arguments;
        work(&Environment {
            old,
            arguments,
            is_active: &is_active,
            was_interrupted: &was_interrupted,
            ..Environment::new(values)
        })
    }

    /// Which was active last, of the states that an arrow's guard asks about.
    pub fn last_interrupted(&self, arrow: ArrowId) -> Option<StateId> {
        *self.interrupted.get(self.data.arrow(arrow).interruption?)?
    }

    pub fn is_unknown(&self, id: StateId) -> bool {
        self.is_observed && self.binding.is_hidden(id)
    }

    /// Runs a route whose first guards see `seen`, and whose effects start from `values`.
    pub fn run(&self, route: &Route, seen: &Valuation, values: &Valuation) -> Run<'a> {
        let (data, model) = (self.data, self.binding.model());
        let mut run = Run {
            values: values.clone(),
            ..Run::default()
        };
        // A guard is judged before the exits of its own arrow.
        let (mut basis, mut settled) = (seen.clone(), values.clone());
        for (position, action) in route.actions.iter().enumerate() {
            let (arrow, effects) = match *action {
                Action::Enter(id) => (None, &data.actions[id.index()][0]),
                Action::Exit(id) => (None, &data.actions[id.index()][1]),
                Action::Take(id) => (Some(id), &data.arrow(id).effects),
            };
            if let Some(id) = arrow {
                let from = model[id].from;
                if model[from].kind == Kind::Choice
                    || route.actions[..position].contains(&Action::Enter(from))
                {
                    basis.clone_from(&settled);
                }
                run.guards.extend(self.guard(id, &basis));
            }
            for effect in effects {
                let result = match *action {
                    Action::Exit(id) if self.is_unknown(id) => Err(Fault::UnknownState),
                    _ => self.with(arrow, &run.values, seen, |environment| {
                        effect.value(environment)
                    }),
                };
                run.effects.push((effect, result.as_ref().err().cloned()));
                run.values[effect.variable] = result.unwrap_or(Value::Unknown);
            }
            if !matches!(action, Action::Exit(_)) && !run.effects.is_empty() {
                settled.clone_from(&run.values);
            }
        }
        run
    }

    fn guard(&self, arrow: ArrowId, values: &Valuation) -> Option<Guarded> {
        match &self.data.arrow(arrow).guard {
            Guard::None => None,
            Guard::Prose => Some(Guarded {
                arrow,
                result: Err(Fault::Prose),
                values: values.clone(),
            }),
            Guard::Checked(predicate) | Guard::Else(predicate) => {
                Some(self.judge(arrow, predicate, values))
            }
        }
    }

    /// Works out an arrow's guard or change event on these values.
    pub fn judge(&self, arrow: ArrowId, predicate: &Predicate, values: &Valuation) -> Guarded {
        let result = self.with(Some(arrow), values, values, |environment| {
            predicate.holds(environment)
        });
        Guarded {
            arrow,
            result,
            values: values.clone(),
        }
    }
}

/// Whether a condition is known not to hold. One that has no value on these values does not hold.
pub(super) fn fails(result: &Result<bool, Fault>) -> bool {
    result
        .as_ref()
        .map_or_else(Fault::is_undefined, |holds| !holds)
}
