//! What the probes must note of each machine for its spec to be checked.

use std::collections::{BTreeMap, BTreeSet};

use statecov_instrument::machine::{Parameter, Values};
use statecov_model::data::{self, Data, objects};

use super::writers;

use crate::error::Result;
use crate::specs;
use crate::workspace::Workspace;

/// By the machine's name, for those that need any.
pub(super) fn wanted(workspace: &Workspace) -> Result<BTreeMap<String, Values>> {
    let mut all = BTreeMap::new();
    for machine in workspace.machines() {
        let values = match specs::load(workspace, &machine.name, None)? {
            Some(spec) if spec.data.needs_samples() => Values {
                earlier: spec.data.earlier_transitions(&spec.model),
                delays: spec.data.delays(),
                ..read(&spec.data)
            },
            // The attribute names the diagram, so before the build nothing is known of its arrows.
            None if let Some(declared) = machine.data() => {
                let data = declared.names(&specs::loader(workspace))?;
                let looks_back = data.clock.is_some() || !declared.aspects.is_empty();
                Values {
                    earlier: if looks_back { data::MOST_EARLIER } else { 0 },
                    ..read(&data)
                }
            }
            _ => continue,
        };
        all.insert(machine.name.clone(), values);
    }
    Ok(all)
}

/// The machines whose diagrams have history, so that a new instance must not be taken for one that had its address.
pub(super) fn with_history(workspace: &Workspace) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for machine in workspace.machines() {
        if specs::load(workspace, &machine.name, None)?.is_some_and(|it| it.model.has_history()) {
            names.insert(machine.name.clone());
        }
    }
    Ok(names)
}

fn read(data: &Data) -> Values {
    let parameters = data.events.iter().flat_map(|event| {
        event.parameters.iter().map(|parameter| Parameter {
            event: event.name.clone(),
            name: parameter.name.to_string(),
            rust: parameter.rust.clone(),
            pattern: event.pattern.clone(),
            writer: writers::of_domain(&parameter.domain),
        })
    });
    let variables = data.variables.iter();
    let variables = variables.filter_map(|it| {
        Some([
            it.name.to_string(),
            it.rust.clone()?,
            writers::of_domain(&it.domain),
        ])
    });
    let classes = &data.objects.classes;
    let objects = data.objects.sources.iter().map(|it| {
        [
            objects::KEY.to_owned() + classes.name(it.class),
            it.rust.clone(),
            writers::of_objects(classes, it),
        ]
    });
    Values {
        variables: variables.chain(objects).collect(),
        clock: data.clock.as_ref().map(|clock| clock.rust.clone()),
        parameters: parameters.collect(),
        ..Values::default()
    }
}
