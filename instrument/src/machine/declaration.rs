//! The keys that the attribute and `[[machine]]` share.

use std::collections::BTreeMap;

/// How to find a machine's state and events.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "rewrite", derive(serde::Serialize, serde::Deserialize))]
pub struct Declaration {
    /// The machine's name; by default the type's or the function's.
    pub name: Option<String>,
    /// Where the state is, as Rust source, or `type`. Empty for `record!`.
    pub state: String,
    /// Where the event is, as Rust source.
    pub event: Option<String>,
    /// The diagram, relative to the package.
    pub spec: Option<String>,
    /// Placeholder states.
    pub transient: Vec<String>,
    /// Names for values, such as `0` or `true`, applied after the run to a state or a part of a tuple.
    pub names: BTreeMap<String, String>,
    /// How many levels of nested enums make up a state; all by default.
    pub depth: Option<u8>,
}
