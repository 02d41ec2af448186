//! Judges spilled steps, and keeps one for each verdict. So every step is judged, and the data does not grow with them.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{judge, naming};
use crate::data::{DataError, Process, Spilled};
use crate::{Run, Spec};

/// What is left of one process's spilled steps.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Condensed {
    /// The number of the last file that it has taken in.
    pub files: u64,
    /// Each machine with the digest of the spec that judged it.
    specs: BTreeSet<(String, u32)>,
    steps: Vec<Spilled>,
}

impl Condensed {
    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, DataError> {
        rmp_serde::from_slice(bytes).map_err(|_| DataError::Damaged)
    }

    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("it has nothing that MessagePack lacks")
    }

    /// Takes more steps in. `process` must have been read after they were written, and `build` has its machines.
    pub fn add(
        &mut self,
        more: Vec<Spilled>,
        process: &Process,
        build: &Run,
        specs: &BTreeMap<String, Spec>,
    ) -> Result<(), DataError> {
        let mut all = Vec::new();
        for step in self.steps.iter().chain(&more) {
            let noted = step.noted(process)?;
            all.push((&process[noted.outcome.machine], (step, noted.sample)));
        }
        let (mut machines, mut kept) = (build.steps_of(process), IndexMap::new());
        for (name, own) in BTreeMap::from_iter(all.into_iter().into_group_map()) {
            let (steps, mut samples): (Vec<_>, Vec<_>) = own.into_iter().unzip();
            // With no spec, nothing tells steps apart. Any spec that comes later has another digest.
            let none = Spec::default();
            let spec = specs.get(name).unwrap_or(&none);
            let machine = machines.remove(name).unwrap_or_default();
            machine.name_samples(spec, &mut samples);
            let observed = judge::observe(&naming::name(machine, Some(spec)));
            for (step, verdict) in steps.into_iter().zip(spec.data.verdicts(
                &spec.model,
                &spec.overlay,
                &observed,
                &samples,
            )) {
                kept.entry((step.kind(), verdict))
                    .and_modify(|it: &mut Spilled| it.absorb(step))
                    .or_insert_with(|| step.clone());
            }
            self.specs.insert((name.to_owned(), spec.digest()));
        }
        self.steps = kept.into_values().collect();
        Ok(())
    }

    /// Adds its steps to the samples of its process.
    pub fn put_into(self, process: &mut Process) -> Result<(), DataError> {
        for step in &self.steps {
            process.samples.push(step.noted(process)?);
        }
        process.condensed_for.extend(self.specs);
        Ok(())
    }
}
