//! A machine's data from the text of a `[[machine]]`.

use serde::Deserialize;
use statecov_model::SpecError;
use statecov_model::aspect::AspectKeys;
use statecov_model::data::{ClockKeys, Declarations, EventKeys, InvariantKeys, VariableKeys};
use statecov_model::settings::{Entries, Spanned, TextOr, TomlFile};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    variables: Entries<VariableKeys>,
    invariants: Entries<InvariantKeys>,
    events: Entries<EventKeys>,
    clock: Option<ClockKeys>,
    aspects: Vec<Spanned<TextOr<AspectKeys>>>,
}

#[derive(Deserialize)]
struct File {
    machine: [Keys; 1],
}

/// The keys start on line 2 of statecov.toml.
pub fn declarations(keys: &str) -> Result<Declarations, SpecError> {
    let file = TomlFile::new("statecov.toml", &format!("[[machine]]\n{keys}"));
    let [keys] = file.parse::<File>("the manual")?.machine;
    Ok(Declarations {
        file,
        variables: keys.variables,
        invariants: keys.invariants,
        events: keys.events,
        clock: keys.clock,
        aspects: keys.aspects,
        ..Declarations::default()
    })
}
