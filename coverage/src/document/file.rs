//! The entries of `files`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fingerprint;
use crate::{Boundary, BranchKind, Coverage, FileId, Row, RunScope, Totals};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub path: String,
    pub package: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dwarf: bool,
    pub totals: Totals,
    pub lines: BTreeMap<u32, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dwarf_lines: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_on_host: Vec<u32>,
    pub functions: Vec<Function>,
    pub statements: Vec<Counted>,
    pub branches: Vec<Branch>,
    pub decisions: Vec<Decision>,
    pub relations: Vec<Relation>,
    pub fingerprints: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub impl_types: String,
    pub line: u32,
    pub end_line: u32,
    pub count: u64,
}

/// A statement, or a way out of a branch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counted {
    pub line: u32,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    pub line: u32,
    pub kind: String,
    pub ways: Vec<Way>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Way {
    pub name: String,
    pub line: u32,
    pub count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    pub line: u32,
    pub covered: Option<bool>,
    pub conditions: Vec<Condition>,
    pub vectors: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Condition {
    pub text: String,
    pub covered: Option<bool>,
    pub mcdc: Option<bool>,
    pub missing: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relation {
    pub line: u32,
    pub text: String,
    pub met: Vec<Boundary>,
    pub missing: Vec<Boundary>,
}

impl File {
    pub(super) fn new(coverage: &Coverage, id: FileId) -> Self {
        let file = &coverage.files[id.index()];
        let covered = coverage.file(id, RunScope::All);
        let functions = covered.functions.iter().map(|it| Function {
            name: it.name.to_owned(),
            impl_types: it.impl_types.to_owned(),
            line: it.span.start.line,
            end_line: it.span.end.line,
            count: it.count,
        });
        Self {
            path: file.path.clone(),
            package: file.package.clone(),
            dwarf: file.dwarf,
            totals: covered.totals,
            lines: covered
                .lines
                .iter()
                .map(|line| (line.number, line.count))
                .collect(),
            dwarf_lines: covered
                .lines
                .iter()
                .filter(|line| line.dwarf)
                .map(|line| line.number)
                .collect(),
            functions: functions.collect(),
            statements: covered
                .statements
                .iter()
                .map(|it| Counted {
                    line: it.span.start.line,
                    count: it.count,
                })
                .collect(),
            branches: covered.branches.iter().map(Branch::new).collect(),
            decisions: covered.decisions.iter().map(Decision::new).collect(),
            relations: covered.comparisons.iter().map(Relation::new).collect(),
            only_on_host: coverage.lines_only_on_host(id),
            fingerprints: if file.dwarf {
                String::new()
            } else {
                fingerprint::of_source(&file.source)
            },
        }
    }
}

impl Branch {
    pub fn new(branch: &crate::Branch) -> Self {
        let (kind, names) = match branch.kind {
            BranchKind::If => ("if", ["true", "false"]),
            BranchKind::While => ("while", ["true", "false"]),
            BranchKind::Guard => ("guard", ["true", "false"]),
            BranchKind::LetElse => ("let-else", ["matched", "else"]),
            BranchKind::For => ("for", ["body", "exhausted"]),
            BranchKind::Try => ("?", ["onward", "return"]),
            BranchKind::Match | BranchKind::MacroArms => ("match", ["arm", "arm"]),
        };
        let ways = branch.ways.iter().map(|way| Way {
            name: names[way.index.min(1)].to_owned(),
            line: match branch.kind {
                BranchKind::Match | BranchKind::MacroArms => way.span.start.line,
                _ => branch.span.start.line,
            },
            count: way.count,
        });
        Self {
            line: branch.span.start.line,
            kind: kind.to_owned(),
            ways: ways.collect(),
        }
    }

    /// One of its ways in words: ``the false way of `if` ``.
    pub fn describe(&self, way: &Way) -> String {
        match &*way.name {
            "arm" => "the match arm".to_owned(),
            name => format!("the `{name}` way of `{}`", self.kind),
        }
    }
}

impl Decision {
    fn new(decision: &crate::Decision<'_>) -> Self {
        let conditions = decision.conditions.iter().map(|condition| Condition {
            text: condition.text.to_owned(),
            covered: condition.covered,
            mcdc: condition.mcdc,
            missing: condition.missing.clone(),
        });
        Self {
            line: decision.span.start.line,
            covered: decision.covered,
            conditions: conditions.collect(),
            vectors: decision.rows.clone(),
        }
    }
}

impl Relation {
    fn new(comparison: &crate::Comparison<'_>) -> Self {
        let goals = |wanted: bool| {
            comparison
                .goals
                .iter()
                .filter(|(_, met)| *met == wanted)
                .map(|&(goal, _)| goal)
                .collect()
        };
        Self {
            line: comparison.span.start.line,
            text: comparison.text.to_owned(),
            met: goals(true),
            missing: goals(false),
        }
    }
}
