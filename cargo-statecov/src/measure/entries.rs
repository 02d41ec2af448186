//! Checks the keys of each `[[machine]]` that name a part of the code, once a build has shown that code.

use std::collections::BTreeMap;

use statecov_coverage::{Run, Spec};
use statecov_model::{Code, name};

use crate::config::MachineEntry;
use crate::console;
use crate::error::{Error, Result};
use crate::workspace::Workspace;

/// Refuses what a report would refuse, and warns of what it would pass over.
pub(super) fn check(
    workspace: &Workspace,
    run: &Run,
    specs: &BTreeMap<String, Spec>,
) -> Result<()> {
    let mut errors = Vec::new();
    for (name, machine) in run.machines() {
        let spec = specs.get(name);
        let code = machine.code_for(spec);
        for entry in workspace.entries(name) {
            errors.extend(entry.own_keys(|path| workspace.relative(path)).err());
            errors.extend(unknown_events(entry, &code));
            warn_of_gates(entry, &code, spec);
        }
        for written in machine.unknown_transients() {
            console::warn(format_args!(
                "{name}: `transient` names `{written}`, which is no state of the code"
            ));
        }
    }
    Error::check_all(errors)
}

fn unknown_events(entry: &MachineEntry, code: &Code) -> Vec<Error> {
    let is_unknown = |event: &&str| {
        let is_known = code.events.iter().any(|it| it == event);
        !code.events.is_empty() && !is_known && code.numbered_event(event).is_none()
    };
    let refuse = |event: &str| {
        entry
            .error(format!(
                "`event-list` names `{event}`, which is no event of the code"
            ))
            .help("name a method of the machine, or a variant of its event")
            .suggest(event, &code.events)
    };
    entry
        .keys
        .event_list
        .iter()
        .filter(is_unknown)
        .map(refuse)
        .collect()
}

/// Such a gate is missed after the tests, which `spec check` does not run.
fn warn_of_gates(entry: &MachineEntry, code: &Code, spec: Option<&Spec>) {
    let is_known = |state: &str| {
        let mut in_code = code
            .states
            .iter()
            .flat_map(|it| [it.as_str(), it.split('.').next().unwrap_or(it)]);
        in_code.any(|it| name::same(it, state))
            || spec.is_some_and(|it| !it.model.find(state).is_empty())
    };
    for state in entry.keys.fail_under_in.keys() {
        if state != "*" && !code.states.is_empty() && !is_known(state) {
            console::warn(format_args!(
                "{}: `fail-under-in` names `{state}`, which is no state of `{}`",
                entry.place, entry.name
            ));
        }
    }
}
