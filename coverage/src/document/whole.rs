//! The top level of statecov.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{File, MachineEntry, Requirement};
use crate::{Cost, Coverage, Exclusion, Metrics, Totals, Unmeasured, Warning, words};

/// The value of `format`. Fields may be added without changing it.
pub const FORMAT: u32 = 1;

/// The whole of statecov.json.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    pub format: u32,
    pub mcdc_form: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub summary_only: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub carried_over: Vec<String>,
    #[serde(skip_serializing_if = "Metrics::is_all")]
    pub metrics: Metrics,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub costs: BTreeMap<String, Cost>,
    pub totals: Totals,
    pub unmeasured: Vec<Unmeasured>,
    pub exclusions: Vec<Exclusion>,
    pub warnings: Vec<Warning>,
    pub files: Vec<File>,
    pub machines: Vec<MachineEntry>,
    pub requirements: Vec<Requirement>,
}

impl Document {
    /// Describes a coverage.
    pub fn new(coverage: &Coverage) -> Self {
        Self {
            format: FORMAT,
            mcdc_form: coverage.mcdc.name().to_owned(),
            state: words::limit(coverage),
            summary_only: false,
            carried_over: coverage.carried.clone(),
            metrics: coverage.metrics,
            costs: coverage.costs.clone(),
            totals: coverage.totals,
            unmeasured: coverage.unmeasured.clone(),
            exclusions: coverage.exclusions.clone(),
            warnings: coverage.warnings.clone(),
            files: coverage
                .files()
                .map(|(id, _)| File::new(coverage, id))
                .collect(),
            requirements: coverage
                .requirements
                .iter()
                .map(|it| Requirement::new(coverage, it))
                .collect(),
            machines: (0..coverage.machines.len())
                .map(|machine| MachineEntry::new(coverage, machine))
                .collect(),
        }
    }

    /// The same without what it says of single lines.
    pub fn summarized(&self) -> Self {
        let files = self.files.iter().map(|it| File {
            path: it.path.clone(),
            package: it.package.clone(),
            totals: it.totals,
            ..File::default()
        });
        let mut summary = Self {
            summary_only: true,
            files: files.collect(),
            ..self.clone()
        };
        for machine in &mut summary.machines {
            for state in &mut machine.states {
                state.lines.clear();
                state.ways.clear();
            }
            for transition in &mut machine.transitions {
                transition.lines.clear();
            }
        }
        summary
    }
}
