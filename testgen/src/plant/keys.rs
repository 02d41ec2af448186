//! The keys of `[machine.plant]`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use statecov_model::data::InvariantKeys;
use statecov_model::settings::{Entries, Spanned, Text, Texts, TomlFile};
use statecov_model::{Place, Problem, SpecError};

/// What a machine controls, for `cargo statecov simulate`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct PlantKeys {
    /// The time between two steps of the controller, such as `10ms`.
    pub(super) period: Text,
    /// The Rust that runs once in each period. `self` is the machine, and `{name}` is a signal's value.
    pub step: Text,
    /// Signals, each with its first value.
    #[serde(default)]
    pub(super) signals: Entries<f64>,
    /// For each signal that moves, by how much it does in a second.
    #[serde(default)]
    pub(super) rates: Entries<Text>,
    /// A co-simulation FMU, from this folder, in place of `rates`.
    pub fmu: Option<Text>,
    /// Signals that the controller gives, each as Rust that is read after its step.
    #[serde(default)]
    pub outputs: Entries<Text>,

    /// What must hold at all times.
    pub(super) always: Option<Spanned<InvariantKeys>>,
    /// What must hold in each of these states.
    #[serde(default)]
    pub(super) in_state: Entries<InvariantKeys>,
    /// What must come about within a time of an event.
    #[serde(default)]
    pub(super) within: Entries<WithinKeys>,

    /// A state diagram of the environment, from this folder. Its effects set signals.
    pub(super) mission: Option<Text>,
    /// How long a generated mission stays in a mode that no `after(..)` ends.
    pub(super) dwell: Option<Text>,
    /// Missions that are written by hand, each as legs such as `"Cruise for 20s"`.
    #[serde(default)]
    pub(super) missions: Entries<Texts>,
    /// The length of a mission in which the environment does nothing.
    pub(super) duration: Option<Text>,

    /// How far each signal of a recording may be off. `*` is every other signal.
    #[serde(default)]
    pub(super) tolerance: Entries<f64>,
    /// How early or late a recording may be, such as `50ms`.
    pub(super) shift: Option<Text>,
}

/// A response that is due.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WithinKeys {
    /// An event or a mode of the environment, a state of the controller, or a condition that becomes true.
    pub after: Text,
    /// How long it may take, such as `5s`.
    pub time: Text,
    /// What must have been true by then.
    pub then: Text,
}

pub(super) fn refusal(
    place: &Place,
    message: impl Into<String>,
    cure: impl Into<String>,
) -> SpecError {
    SpecError::new(Problem::Expression, place, message, cure)
}

pub(super) fn duration(text: &Text, file: &TomlFile) -> Result<Duration, SpecError> {
    humantime::parse_duration(text.get_ref()).map_err(|_| {
        let message = format!("`{}` is no length of time", text.get_ref());
        refusal(
            &file.place(text),
            message,
            "write one such as `10ms`, `20s` or `1h`",
        )
    })
}
