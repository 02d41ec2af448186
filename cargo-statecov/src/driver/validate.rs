//! The mistakes in a `[machine.driver]` that show before anything is built.

use statecov_analysis::syntax::check_statements;
use statecov_model::name;
use statecov_model::settings::{Text, TomlFile};

use super::MachineUnderTest;
use super::arrows::names_of;
use crate::config::DriverKeys;
use crate::error::{Error, Result};
use crate::template;

/// Refuses each value that is not Rust.
pub fn syntax(keys: &DriverKeys, file: &TomlFile) -> Result<()> {
    let mut errors = Vec::new();
    let mut check = |text: &Text, rust: String| {
        if let Err(why) = check_statements(&rust) {
            errors.push(
                Error::new(format!("`{}` is not Rust: {why}", text.get_ref())).at(file.place(text)),
            );
        }
    };
    let in_tables = keys.inputs().chain(&keys.events.0).map(|(_, rust)| rust);
    let single = [&keys.new, &keys.state, &keys.check, &keys.advance]
        .into_iter()
        .flatten();
    for text in in_tables.chain(single).chain(&keys.setup.0) {
        check(text, template::without_slots(text.get_ref()));
    }
    for path in &keys.r#use.0 {
        check(path, format!("use {};", path.get_ref()));
    }
    if let Some(attribute) = &keys.test {
        check(
            attribute,
            format!("#[{}] fn test() {{}}", attribute.get_ref()),
        );
    }
    Error::check_all(errors)
        .map_err(|error| error.help("write Rust in which `self` is the machine"))
}

/// Refuses each event, arrow and variable that the machine lacks.
pub fn names(keys: &DriverKeys, file: &TomlFile, machine: &MachineUnderTest) -> Result<()> {
    let Some(spec) = &machine.spec else {
        return Ok(());
    };
    let mut events = Vec::from_iter(
        spec.model
            .arrows()
            .flat_map(|(id, _)| names_of(&spec.model, id)),
    );
    events.extend(machine.code.events.clone());
    for mapped in spec.overlay.triggers.values() {
        events.extend(mapped.0.clone());
    }
    let variables: Vec<String> = spec
        .data
        .variables
        .iter()
        .map(|it| it.name.to_string())
        .collect();

    let mut errors = Vec::new();
    let mut check = |key: &Text, kind: &str, known: &[String]| {
        let wanted = key.get_ref();
        if !known.iter().any(|it| name::same(it, wanted)) {
            errors.push(
                Error::new(format!(
                    "machine `{}` has no {kind} `{wanted}`",
                    machine.name
                ))
                .at(file.place(key))
                .help("name one of the spec")
                .suggest(wanted, known),
            );
        }
    };
    for (key, _) in &keys.events.0 {
        // An entry that is like nothing may be a message of a scenario, so only a typo is refused.
        let wanted = name::key(key.get_ref());
        let near = name::nearest(&wanted, events.iter().map(String::as_str));
        if near.is_some_and(|near| strsim::osa_distance(&name::key(near), &wanted) <= 1) {
            check(key, "event", &events);
        }
    }
    for key in &keys.skip.0 {
        check(key, "event or arrow", &events);
    }
    for (key, _) in keys.inputs() {
        check(key, "variable", &variables);
    }
    Error::check_all(errors)
}
