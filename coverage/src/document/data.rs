//! The entries about guards, aspects and requirements.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use statecov_model::ArrowId;
use statecov_model::data::{ConditionCoverage, InvariantCoverage, RelationCoverage};

use crate::requirements::{LinkKind, RequirementCoverage, Status};
use crate::{Call, Coverage, Location, TestId, Total};

/// An arrow under the spec's names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Drawn {
    pub from: String,
    pub to: String,
    pub label: String,
}

impl Drawn {
    pub(super) fn new(arrow: &crate::Arrow) -> Self {
        Self {
            from: arrow.from.clone(),
            to: arrow.to.clone(),
            label: arrow.label.clone(),
        }
    }
}

/// The part of a machine's entry that is about its data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DataEntries {
    pub events: Vec<Call>,
    pub operations: Vec<Call>,
    pub guards: Vec<Guard>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<InvariantCoverage>,
    pub unchecked: Vec<Unchecked>,
    pub aspects: Vec<Aspect>,
    pub fault_classes: IndexMap<String, Total>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    #[serde(flatten)]
    pub arrow: Drawn,
    pub text: String,
    pub held: bool,
    pub refused: bool,
    pub conditions: Vec<ConditionCoverage>,
    pub relations: Vec<RelationCoverage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unchecked {
    pub kind: String,
    pub text: String,
    pub of: String,
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aspect {
    pub name: String,
    pub fault_class: Option<String>,
    pub severity: Option<String>,
    #[serde(flatten)]
    pub total: Total,
    pub woven_into: IndexMap<String, Total>,
    pub never_tested_in: Vec<String>,
    pub uncovered: Vec<Drawn>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement {
    pub id: String,
    pub title: String,
    pub location: Location,
    pub refines: Vec<String>,
    pub status: Status,
    #[serde(flatten)]
    pub total: Total,
    pub goals: Vec<GoalEntry>,
    /// Its column of the matrix.
    pub tests: IndexMap<String, usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GoalEntry {
    pub kind: LinkKind,
    pub machine: Option<String>,
    pub name: String,
    pub tests: Vec<String>,
}

impl DataEntries {
    pub(super) fn new(machine: &crate::MachineCoverage) -> Self {
        let drawn = |id: ArrowId| Drawn::new(&machine.arrows[id.index()]);

        let guards = machine.guards.iter().map(|it| Guard {
            arrow: drawn(it.arrow),
            text: it.text.clone(),
            held: it.held,
            refused: it.refused,
            conditions: it.conditions.clone(),
            relations: it.relations.clone(),
        });
        let unchecked = machine.unchecked().iter().map(|it| Unchecked {
            kind: it.kind.to_owned(),
            text: it.text.clone(),
            of: it.owner.clone(),
            location: (&it.place).into(),
        });
        let aspects = machine.aspects.iter().map(|it| Aspect {
            name: it.name.clone(),
            fault_class: it.fault_class.clone(),
            severity: it.severity.clone(),
            total: it.total,
            woven_into: it
                .joins
                .iter()
                .map(|join| (join.state.clone(), join.total))
                .collect(),
            never_tested_in: it.never_tested_in().map(str::to_owned).collect(),
            uncovered: it
                .arrows
                .iter()
                .copied()
                .filter(|id| machine.arrows[id.index()].count == 0)
                .map(drawn)
                .collect(),
        });
        Self {
            events: machine.events.clone(),
            operations: machine.operations.clone(),
            guards: guards.collect(),
            invariants: machine.invariants.clone(),
            unchecked: unchecked.collect(),
            aspects: aspects.collect(),
            fault_classes: machine
                .fault_classes()
                .into_iter()
                .map(|(class, total)| (class.to_owned(), total))
                .collect(),
        }
    }
}

impl Requirement {
    pub(super) fn new(coverage: &Coverage, covered: &RequirementCoverage) -> Self {
        let name = |&TestId(test): &TestId| coverage.tests[test].clone();
        let goals = covered.goals.iter().map(|goal| GoalEntry {
            kind: goal.kind,
            machine: goal.machine.clone(),
            name: goal.name.clone(),
            tests: goal.tests.iter().map(name).collect(),
        });
        Self {
            id: covered.requirement.id.clone(),
            title: covered.requirement.title.clone(),
            location: (&covered.requirement.place).into(),
            refines: covered.requirement.refines.clone(),
            status: covered.status,
            total: covered.total,
            goals: goals.collect(),
            tests: covered
                .tests
                .iter()
                .map(|(test, &met)| (name(test), met))
                .collect(),
        }
    }
}
