//! What a scenario knows of a machine.

use itertools::Itertools;
use statecov_model::data::Data;
use statecov_model::expr::{Environment, Predicate, VariableId};
use statecov_model::journal::Noted;
use statecov_model::{Binding, Code, name};

use crate::survey::Stub;

/// A machine that a lifeline can be.
pub struct Known<'a> {
    /// Its name.
    pub name: &'a str,
    /// What its code declares.
    pub code: &'a Code,
    /// Its spec, whose names for states a note may use too.
    pub binding: Option<Binding<'a>>,
    /// That spec's variables, of which a note may speak.
    pub data: Option<&'a Data>,
    /// The stubs that it can be made from, which a lifeline can be too.
    pub stubs: &'a [Stub],
}

impl<'a> Known<'a> {
    /// One that has no spec and no stubs.
    pub fn new(name: &'a str, code: &'a Code) -> Self {
        Self {
            name,
            code,
            binding: None,
            data: None,
            stubs: &[],
        }
    }

    /// Reads a text that names one of its variables as a condition.
    pub(super) fn condition(&self, text: &str) -> Option<Predicate> {
        let scope = self.data?.scope(self.binding.as_ref()?.model(), &[]);
        scope.guard(text).ok().flatten()
    }

    /// Whether a condition holds, and the values that it saw. None if one is not known.
    pub(super) fn judge(
        &self,
        condition: &Predicate,
        state: Option<&str>,
        noted: &Noted,
    ) -> Option<(bool, String)> {
        let (data, model) = (self.data?, self.binding.as_ref()?.model());
        let values = data.valuation(noted);
        let holds = condition.holds(&Environment {
            is_active: &|id| Some(self.is_in(state?, &model.path(id))),
            ..Environment::new(&values)
        });
        let holds = match holds {
            Err(fault) if fault.is_undefined() => false,
            holds => holds.ok()?,
        };
        let shown =
            |id: VariableId| format!("{} = {}", data.variables[id.index()].name, values[id]);
        Some((
            holds,
            format!(
                "at {}",
                condition.variables().into_iter().map(shown).join(", ")
            ),
        ))
    }

    /// What reports call a state that a program gave.
    pub fn name_of(&self, raw: &str) -> String {
        self.code
            .values
            .iter()
            .find(|(_, value)| *value == raw)
            .map_or(raw, |(name, _)| name)
            .to_owned()
    }

    /// Whether a state that a program gave is the wanted one, or lies inside it.
    pub(crate) fn is_in(&self, raw: &str, wanted: &str) -> bool {
        let state = self.name_of(raw);
        let is_drawn = |binding: &Binding<'_>| {
            let (model, nodes) = (binding.model(), binding.meanings(&state).concat());
            model
                .find(wanted)
                .into_iter()
                .any(|outer| nodes.iter().any(|&id| model.contains(outer, id)))
        };
        name::is_among(wanted, [raw, &state].into_iter().chain(state.split('.')))
            || self.binding.as_ref().is_some_and(is_drawn)
    }

    pub(super) fn has_state(&self, wanted: &str) -> bool {
        self.code
            .states
            .iter()
            .any(|state| self.is_in(state, wanted))
            || self
                .binding
                .as_ref()
                .is_some_and(|binding| !binding.model().find(wanted).is_empty())
    }
}
