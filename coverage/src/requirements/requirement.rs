//! Requirements as they are written, and as a run covered them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use statecov_model::{Place, Warning};

use crate::{TestId, Total};

pub(super) const MANUAL: &str = "docs/requirements.md";

/// The requirements of a workspace, in the order written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    pub(super) list: Vec<Requirement>,
    /// For each, the positions of those that refine it.
    pub(super) refinements: Vec<Vec<usize>>,
    /// What was odd in their files.
    pub warnings: Vec<Warning>,
}

/// One requirement as it is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirement {
    /// Its id.
    pub id: String,
    /// What it says.
    pub title: String,
    /// The ids of the requirements that it refines.
    pub refines: Vec<String>,
    /// The machine that its links are about, where names alone do not tell.
    pub machine: Option<String>,
    /// What it is linked to.
    pub links: Vec<(LinkKind, String)>,
    /// Where it is written.
    pub place: Place,
}

/// What a requirement can be linked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    /// A state, which a test must reach.
    State,
    /// An arrow, which a test must take.
    Arrow,
    /// An event, which a test must fire.
    Event,
    /// A test, which must pass.
    Test,
    /// A requirement on a plant's signals, which a mission must try and none may break.
    Signal,
}

impl std::fmt::Display for LinkKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How much of a requirement was covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// No goal was met, or it has none.
    None,
    /// Some goals were met.
    Partial,
    /// Every goal was met, and every refinement is fully covered.
    Full,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::None => "not covered",
            Self::Partial => "partly covered",
            Self::Full => "fully covered",
        })
    }
}

/// One state, arrow, event or test that a requirement's links stand for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequirementGoal {
    /// What it is.
    pub kind: LinkKind,
    /// Its machine; none for a test.
    pub machine: Option<String>,
    /// Its name.
    pub name: String,
    /// The passing tests that met it.
    pub tests: Vec<TestId>,
}

/// What the passing tests reached of one requirement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequirementCoverage {
    /// The requirement.
    pub requirement: Requirement,
    /// The verdict.
    pub status: Status,
    /// The goals of its own links.
    pub goals: Vec<RequirementGoal>,
    /// The positions of the requirements that refine it.
    pub refinements: Vec<usize>,
    /// Its goals with those of its refinements, each once. A requirement with neither is one unmet goal.
    pub total: Total,
    /// Its column of the matrix: how many of those goals each test met.
    pub tests: BTreeMap<TestId, usize>,
}

impl Requirements {
    /// The requirements.
    pub fn list(&self) -> &[Requirement] {
        &self.list
    }

    /// The same for a workspace that has no plant. There a column `signals` is the team's own.
    pub fn without_signals(mut self) -> Self {
        for requirement in &mut self.list {
            requirement
                .links
                .retain(|(kind, _)| *kind != LinkKind::Signal);
        }
        self
    }
}
