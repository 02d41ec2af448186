//! The keys that the attribute and `[[machine]]` share, and the code that they were found to name.

use crate::syntax;
use crate::types::{referent, type_name};
use std::collections::BTreeMap;

/// How to find a machine's state and events.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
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

/// The name that a machine has if it is given none.
pub fn default_name(item: &syn::Item) -> Option<String> {
    match item {
        syn::Item::Fn(it) => Some(syntax::plain(&it.sig.ident)),
        syn::Item::Impl(it) => {
            Some(type_name(referent(&it.self_ty)).unwrap_or_else(|| syntax::text(&it.self_ty)))
        }
        _ => None,
    }
}

/// One impl, function or `record!` of a machine. Those with the same name are one machine.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Declared {
    /// Its keys, with `name` filled in. `spec` is relative to the package.
    pub declaration: Declaration,
    /// The position in the build's configured machines, if it came from statecov.toml.
    pub configured: Option<usize>,
    /// The file of the impl, function or `record!`.
    pub path: String,
    /// Its first line.
    pub line: u32,
    /// The functions whose calls are steps.
    pub methods: Vec<Method>,
    /// The states, if the source shows them. The run data lists them too, once a step has run.
    pub states: Vec<String>,
    /// The variants of `event`, on the same terms.
    pub events: Vec<String>,
    /// Where `event` is a number: the name of each constant that the code matches it against, by its value.
    #[serde(default)]
    pub event_names: BTreeMap<String, String>,
}

/// A function whose calls are steps. It is in [`Declared::path`].
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Method {
    /// Its name, which is an event.
    pub name: String,
    /// The line on which its signature starts, as in the probe map.
    pub line: u32,
}
