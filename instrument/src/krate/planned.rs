//! What is asked of a crate's plan, and what it gives.

use crate::writes::{Body, FieldUse, Judged, KnownWrite, Leads};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use statecov_analysis::declaration::Declared;
use statecov_analysis::parts::Wanted;

use crate::edit::Plan;
use crate::machine::Values;
use crate::map::{FileMap, Region};
use crate::options::Options;
use crate::unit::{UnitFile, Unmeasured};

/// What to plan for a crate.
pub struct Request<'a> {
    /// The absolute path from which the crate's paths start.
    pub base: &'a Path,
    /// The configured machines.
    pub machines: &'a [Wanted<'a>],
    /// What the machines' steps must note, by the machine's name.
    pub values: &'a BTreeMap<String, Values>,
    /// Whether the exported macro in this source with this name must do without probes.
    pub is_spared: &'a dyn Fn(&str, &str) -> bool,
    /// What the crates that it depends on, and the configuration, tell of where states are.
    pub leads: &'a Leads,
    /// What rustc has told of its fields.
    pub judged: &'a Judged,
    /// What gets probes.
    pub options: &'a Options,
}

impl<'a> Request<'a> {
    /// For a crate on its own: no machine is configured, and no build has told anything.
    pub fn new(base: &'a Path, options: &'a Options) -> Self {
        static NOTHING: LazyLock<(BTreeMap<String, Values>, Leads, Judged)> =
            LazyLock::new(Default::default);
        let (values, leads, judged) = &*NOTHING;
        Self {
            base,
            machines: &[],
            values,
            is_spared: &|_, _| false,
            leads,
            judged,
            options,
        }
    }
}

/// One file, planned.
#[derive(Debug)]
pub struct FilePlan {
    /// Its path, without `.` and with as few `..` as can be.
    pub path: String,
    /// Its text, without a byte order mark.
    pub source: String,
    /// What is inserted.
    pub plan: Plan,
    /// None for test code.
    pub map: Option<FileMap>,
    /// Each use of a field with the name of one that leads to a state.
    pub uses: Vec<FieldUse>,
    /// The lines that are known to write a state.
    pub writes: Vec<KnownWrite>,
    /// The bodies of its functions.
    pub bodies: Vec<Body>,
}

/// A machine's declaration that cannot work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The machine's name.
    pub machine: String,
    /// What is wrong, and the cure.
    pub message: String,
}

/// A crate, planned.
#[derive(Debug, Default)]
pub struct Planned {
    /// The files that were parsed.
    pub files: Vec<FilePlan>,
    /// Every path by which rustc may open one of them, and those that were left as they are.
    pub routes: BTreeSet<PathBuf>,
    /// The files that they are seen to include as data.
    pub data_files: BTreeSet<PathBuf>,
    /// The machines, each with the region of each of its methods.
    pub machines: Vec<(Declared, Vec<Region>)>,
    /// The paths of its tests, each with its region.
    pub tests: Vec<(String, Region)>,
    /// Files that could not be parsed, and methods that only a macro spells out.
    pub unparsed: Vec<Unmeasured>,
    /// The files that could not be parsed, as the totals count them.
    pub unprobed: Vec<UnitFile>,
    /// See [`crate::unit::Unit::paths`].
    pub paths: Vec<String>,
    /// The strings that may end up in its `include!` calls.
    pub included: Vec<String>,
    /// Whether [`Options::reads_twins`] makes a difference to it.
    pub has_made_paths: bool,
    /// Whether its root has `extern crate self`.
    pub names_itself: bool,
    /// What it knows of where states are.
    pub leads: Leads,
    /// Declarations that cannot work.
    pub faults: Vec<Fault>,
}
