//! What a simulation runs.

use statecov_testgen::plant::{Plant, PlantKeys};
use statecov_testgen::scenario::Known;

use super::fmu::Fmu;
use crate::config::MachineEntry;
use crate::driver::MachineUnderTest;

/// A machine with its plant.
pub(super) struct Subject<'a> {
    pub entry: &'a MachineEntry,
    pub keys: &'a PlantKeys,
    pub machine: &'a MachineUnderTest<'a>,
    pub known: &'a Known<'a>,
    pub fmu: Option<Fmu>,
    pub plant: Plant,
}
