//! The top level of statecov.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use super::{File, MachineEntry, Requirement};
use crate::{Cost, Coverage, Exclusion, Metrics, Totals, Unmeasured, Warning, words};

/// The value of `format`. Fields may be added without changing it.
pub const FORMAT: u32 = 1;

/// The whole of statecov.json.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "Files: Deserialize<'de> + Default"))]
pub struct Document<Files = Vec<File>> {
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
    pub files: Files,
    pub machines: Vec<MachineEntry>,
    pub requirements: Vec<Requirement>,
}

/// A coverage's files, of which each is described only while it is written.
pub struct Streamed<'c>(&'c Coverage);

fn files(coverage: &Coverage) -> impl Iterator<Item = File> {
    coverage.files().map(|(id, _)| File::new(coverage, id))
}

impl Serialize for Streamed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(files(self.0))
    }
}

impl<'c> Document<Streamed<'c>> {
    /// Describes a coverage, for writing.
    pub fn streamed(coverage: &'c Coverage) -> Self {
        Self::with(coverage, Streamed(coverage))
    }
}

impl<Files> Document<Files> {
    fn with(coverage: &Coverage, files: Files) -> Self {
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
            files,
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
}

impl Document {
    /// Describes a coverage.
    pub fn new(coverage: &Coverage) -> Self {
        Self::with(coverage, files(coverage).collect())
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
