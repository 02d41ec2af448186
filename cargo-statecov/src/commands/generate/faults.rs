//! The faults that `--cover faults` and `--cover fault-pairs` inject.

use std::collections::BTreeMap;

use statecov_coverage::Spec;
use statecov_model::aspect::Aspect;
use statecov_model::data::change_trigger;
use statecov_model::{ArrowId, name};
use statecov_testgen::generate::Fault;

use crate::error::{Error, Result};

/// The arrows by which the aspects that have a fault class interrupt the states that they are woven into.
pub(super) fn arrows<'s>(
    spec: &'s Spec,
    severities: &[String],
) -> Result<BTreeMap<ArrowId, &'s Aspect>> {
    let mut arrows = BTreeMap::new();
    for aspect in &spec.aspects {
        let is_grave = |wanted: &String| name::is_among(wanted, &aspect.severity);
        let has_class = aspect.fault_class.is_some() || !aspect.faults.is_empty();
        if !has_class || !(severities.is_empty() || severities.iter().any(is_grave)) {
            continue;
        }
        for join in &aspect.joins {
            let leaving = join
                .arrows
                .iter()
                .filter(|&&id| spec.model[id].from == join.state);
            arrows.extend(leaving.map(|&id| (id, aspect)));
        }
    }
    if arrows.is_empty() {
        return Err(Error::new("no aspect has such a fault").help(
            "give an aspect that introduces arrows a `fault-class`, and check `--severity`",
        ));
    }
    Ok(arrows)
}

/// Their change events, which must be of more than one class.
pub(super) fn lasting(spec: &Spec, severities: &[String]) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    for (arrow, aspect) in arrows(spec, severities)? {
        faults.extend(spec.data.arrow(arrow).changes.iter().map(|it| Fault {
            arrow,
            condition: it.clone(),
            class: name::key(aspect.class_of(&change_trigger(it)).unwrap_or_default()),
        }));
    }
    if faults.iter().all(|it| it.class == faults[0].class) {
        return Err(
            Error::new("no two change events have different fault classes")
                .help("sort an aspect's triggers into classes under `[faults]`"),
        );
    }
    Ok(faults)
}
