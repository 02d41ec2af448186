//! Variables, events and the clock as they are written, for a machine or for an aspect.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Place;
use crate::settings::{Entries, Spanned, Text, TextOr, TomlFile};

/// One expression, or a table of named ones.
pub type InvariantKeys = TextOr<Entries<String>>;

/// A variable or a parameter, with exactly one of `type`, `range`, `values`, `set`, `sequence`, `option`, `record` and `map`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VariableKeys {
    /// `bool`, `string`, `f32`, `f64`, or an integer type such as `u8`.
    #[serde(rename = "type")]
    pub(crate) kind: Option<String>,
    /// The lowest and the highest number. They are floats if one has a point.
    pub(crate) range: Option<(Bound, Bound)>,
    /// The names of an enumeration.
    pub(crate) values: Option<Vec<String>>,
    /// The items of a set.
    pub(crate) set: Option<Box<VariableKeys>>,
    /// The items of a sequence.
    pub(crate) sequence: Option<Box<VariableKeys>>,
    /// What it is when it is not `None`.
    pub(crate) option: Option<Box<VariableKeys>>,
    /// The fields of a struct. The `rust` of one speaks of the struct as `item`.
    pub(crate) record: Option<Entries<VariableKeys>>,
    /// The keys and the values of a map.
    pub(crate) map: Option<Box<MapKeys>>,
    /// How far a float may be from what an effect makes it.
    pub(crate) tolerance: Option<f64>,
    /// The greatest length of a set, a sequence or a map.
    pub(crate) max: Option<usize>,
    /// Its first value.
    #[schemars(with = "Option<serde_json::Value>")]
    pub(crate) initial: Option<toml::Value>,
    /// The expression that reads it in the code.
    pub(crate) rust: Option<String>,
}

/// One end of a range.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an end of a range must be a number")]
pub(crate) enum Bound {
    Whole(i64),
    Real(f64),
}

/// The two sides of a map.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MapKeys {
    pub key: VariableKeys,
    pub value: VariableKeys,
}

/// What is said of one class.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClassKeys {
    /// The expression on `self` that yields each object as `(id, item)`.
    pub(crate) rust: Option<String>,
    /// For its attributes and roles, the expressions on `item` that read them.
    pub(crate) fields: Entries<String>,
    /// Named expressions on an object, such as `top` or `"earns(least: Integer): Boolean"`.
    pub(crate) queries: Entries<String>,
    /// What holds of each object at the end of every step.
    pub(crate) invariants: Option<Spanned<InvariantKeys>>,
    /// The contracts of its operations, which model tests can enter.
    pub(crate) operations: Entries<OperationKeys>,
}

impl ClassKeys {
    /// Whether its objects are read from the code.
    pub fn is_read(&self) -> bool {
        self.rust.is_some()
    }
}

/// An operation's contract.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OperationKeys {
    /// The type of each parameter; by default as in the diagram.
    pub parameters: Option<Entries<String>>,
    /// What must hold before it.
    pub pre: Option<Spanned<InvariantKeys>>,
    /// What must hold after it.
    pub post: Option<Spanned<InvariantKeys>>,
}

/// An event's parameters and contract.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EventKeys {
    /// Its parameters, in order.
    pub(crate) parameters: Entries<VariableKeys>,
    /// The Rust pattern that binds its parameters.
    pub(crate) pattern: Option<String>,
    /// What must hold before it.
    pub(crate) pre: Option<Spanned<InvariantKeys>>,
    /// What must hold after it.
    pub(crate) post: Option<Spanned<InvariantKeys>>,
}

/// The clock that time events are checked against.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClockKeys {
    /// The expression that reads it in the code.
    pub(crate) rust: String,
    /// What it counts, such as `s` or `10ms`.
    pub(crate) unit: Text,
}

/// The tables that a machine and each of its aspects may have.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a> {
    pub file: &'a TomlFile,
    pub variables: &'a Entries<VariableKeys>,
    pub invariants: &'a Entries<InvariantKeys>,
    pub events: &'a Entries<EventKeys>,
}

/// The name, text and place of each expression under one key.
pub fn named<'a>(
    file: &TomlFile,
    keys: &'a InvariantKeys,
    place: Place,
) -> Vec<(Option<String>, &'a str, Place)> {
    match keys {
        TextOr::Text(text) => vec![(None, text, place)],
        TextOr::More(entries) => entries
            .0
            .iter()
            .map(|(name, text)| (Some(name.get_ref().clone()), &**text, file.place(name)))
            .collect(),
    }
}
