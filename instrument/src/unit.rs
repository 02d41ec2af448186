//! What the rustc wrapper learned from building one crate. Paths are relative to the workspace root.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::machine::Declaration;
use crate::map::{FileMap, Region, Slot};

/// One compilation of one crate. A library and its unit tests are two units with the same files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The package's name.
    pub package: String,
    /// The package's folder; empty for the root.
    pub package_folder: String,
    /// The files that have probes.
    pub files: Vec<UnitFile>,
    /// The machines that it declares, by attribute, by `record!` or in statecov.toml.
    pub machines: Vec<Declared>,
    /// Whole files and crates without probes, and probes that did not compile.
    pub unmeasured: Vec<Unmeasured>,
    /// Its types and functions by path, if a `[[machine]]` named one that it lacks.
    pub paths: Vec<String>,
}

/// One file of a unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnitFile {
    /// With `/` between its parts.
    pub path: String,
    /// The text that was compiled, without a byte order mark.
    pub source: String,
    /// Its probes. Units that share the source share the map.
    pub map: FileMap,
    /// The regions that `cfg` kept. Sites in the others do not exist in this unit.
    pub kept: BTreeSet<Region>,
    /// Counters whose probes did not compile; [`Unit::unmeasured`] says why. Whatever reads one is in no
    /// total. A comparison that lost only its boundary slots keeps `true` and `false`.
    pub dropped: BTreeSet<Slot>,
}

/// One impl, function or `record!` of a machine. Those with the same name are one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    /// Its keys, with `name` filled in. `spec` is relative to the package.
    pub declaration: Declaration,
    /// The position in the build's configured machines, if it came from statecov.toml.
    pub configured: Option<usize>,
    /// The file of the impl, function or `record!`.
    pub path: String,
    /// Its first line.
    pub line: u32,
    /// The functions whose calls are steps.
    pub methods: Vec<Method>,
    /// The states, if the source shows them. The run data lists them too, once a step has run.
    pub states: Vec<String>,
    /// The variants of `event`, on the same terms.
    pub events: Vec<String>,
}

/// A function whose calls are steps. It is in [`Declared::path`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Method {
    /// Its name, which is an event.
    pub name: String,
    /// The line on which its signature starts, as in the probe map.
    pub line: u32,
}

/// Something that could not be measured.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unmeasured {
    /// The file.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
    /// Why.
    pub reason: String,
}
