//! The keys of a `[[machine]]` in statecov.toml that say what the diagram leaves out.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::Placed;

/// What the diagram leaves out. Each field is a key of `[[machine]]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overlay {
    /// Makes prose labels errors, and an undrawn write of the same state a violation.
    pub strict: bool,
    /// A state of the diagram, and what the code calls it.
    pub aliases: NameMap,
    /// A trigger or label of the diagram, and the events that it stands for.
    pub triggers: NameMap,
    /// Transitions that are allowed though no arrow shows them.
    pub allow: Vec<Placed<Allow>>,
    /// Arrows and states that the code does not implement.
    pub unimplemented: Vec<Placed<Unimplemented>>,
}

/// Names in the diagram, each with its names in the code.
pub type NameMap = BTreeMap<String, Placed<Names>>;

/// An extra arrow or, with `via`, one write that stands for a path of drawn arrows.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allow {
    /// Source states by either name, composites included. `*` stands for any text.
    pub from: Names,
    /// The events; any event if left out.
    pub event: Option<Names>,
    /// The diagram's states that the write passes over, in order. Their arrows count as covered.
    #[serde(default)]
    pub via: Names,
    /// Target states, written like `from`.
    pub to: Names,
    /// The only tests in which this is allowed; every test if left out.
    pub tests: Option<Names>,
    /// Why, for the report.
    pub reason: String,
}

/// Arrows or states that the code does not implement, which are left out of the totals.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unimplemented {
    /// States, with all their arrows, in place of `from` and `to`. `*` stands for any text.
    #[serde(default)]
    pub state: Names,
    /// The arrow's source. `*` stands for any text.
    #[serde(default)]
    pub from: Names,
    /// The arrow's target.
    #[serde(default)]
    pub to: Names,
    /// A trigger or the whole label, to pick among arrows with the same ends.
    pub label: Option<String>,
    /// Why, for the report.
    pub reason: String,
}

/// One name or a list of them. A number or boolean is the name of that value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "NameOrList")]
pub struct Names(pub Vec<String>);

impl Names {
    /// Whether there is no name.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(String::as_str)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum NameOrList {
    Text(String),
    Number(i64),
    Flag(bool),
    List(Vec<NameOrList>),
}

impl From<NameOrList> for Names {
    fn from(written: NameOrList) -> Self {
        Self(match written {
            NameOrList::Text(text) => vec![text],
            NameOrList::Number(number) => vec![number.to_string()],
            NameOrList::Flag(flag) => vec![flag.to_string()],
            NameOrList::List(items) => items
                .into_iter()
                .flat_map(|item| Self::from(item).0)
                .collect(),
        })
    }
}
