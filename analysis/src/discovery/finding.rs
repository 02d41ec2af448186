//! What the shapes of machine share.

use crate::declaration::Declaration;
use crate::resolver::Definition;

/// A shape's finding in one item.
#[derive(Default)]
pub struct Finding {
    pub declaration: Declaration,
    pub evidence: String,
    pub is_likely: bool,
    /// The method, if it alone is the machine.
    pub method: Option<String>,
    /// The names of its states, as far as the source shows them.
    pub states: Vec<String>,
    /// The enum that its field or local holds.
    pub holds: Option<Definition>,
    /// Where the state is a field: which.
    pub field: Option<StateField>,
}

/// A field that holds a state, as one type sees it.
#[derive(Clone, Debug)]
pub struct StateField {
    /// The structs from that type to the one with the field.
    pub way: Vec<Definition>,
    pub name: String,
    /// How often that type's methods write it.
    pub writes: usize,
}

impl StateField {
    /// Whether this is the same field, seen from a type on the same way whose methods are more likely the events.
    pub fn is_better_than(&self, other: &Self) -> bool {
        let is_outside = self.way.len() > other.way.len() && self.way.ends_with(&other.way);
        let is_inside = other.way.len() > self.way.len() && other.way.ends_with(&self.way);
        // A struct's own methods give way to any that hold it. Among those, the one that does more wins.
        let wins = match (is_outside, is_inside) {
            (true, _) => other.way.len() == 1 || self.writes > other.writes,
            (_, true) => self.way.len() > 1 && self.writes >= other.writes,
            _ => false,
        };
        self.name == other.name && wins
    }
}

/// Whether a name says that it is a state.
pub fn is_state_name(name: &str) -> bool {
    let name = name.to_lowercase();
    [
        "state",
        "phase",
        "stage",
        "status",
        "mode",
        "fsm",
        "lifecycle",
    ]
    .iter()
    .any(|word| name.contains(word))
}

pub fn places(count: usize) -> String {
    if count == 1 {
        "1 place".to_owned()
    } else {
        format!("{count} places")
    }
}

pub fn variant_names(of: &syn::ItemEnum) -> Vec<String> {
    of.variants
        .iter()
        .map(|it| crate::syntax::plain(&it.ident))
        .collect()
}
