//! What the rustc wrapper learned from building one crate. Paths are relative to the workspace root.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use statecov_analysis::declaration::Declared;
use statecov_analysis::lines::code_lines;

use crate::map::{FileMap, Operands, Position, Region, Site, Slot, Span, Statement, StatementKind};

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
    /// The lines that are known to write a state: the machine, the file, the line and its function.
    pub writes: BTreeSet<(String, String, u32, Option<String>)>,
    /// The paths of its `#[test]` functions.
    pub tests: BTreeSet<String>,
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
    /// The types that rustc gave each comparison, by its first boundary slot. One in a macro may have several.
    pub operands: BTreeSet<(Slot, Operands)>,
}

impl UnitFile {
    /// A file without probes. Each line with code counts as a statement that never ran.
    pub fn uncovered(path: &str, source: &str) -> Self {
        let region = Region(0);
        let lines: Vec<&str> = source.lines().collect();
        let with_column = |line: u32| {
            let indent = lines[line as usize - 1]
                .chars()
                .take_while(|c| c.is_whitespace());
            (line, indent.count() as u32)
        };
        let statement = |(line, column)| Statement {
            site: Site {
                span: Span {
                    start: Position { line, column },
                    end: Position {
                        line,
                        column: column + 1,
                    },
                },
                function: None,
                region,
            },
            kind: StatementKind::Statement,
            slot: Slot(0),
        };
        Self {
            path: path.to_owned(),
            source: source.to_owned(),
            map: FileMap {
                statements: code_lines(source)
                    .into_iter()
                    .map(with_column)
                    .map(statement)
                    .collect(),
                ..FileMap::default()
            },
            kept: [region].into(),
            ..Self::default()
        }
    }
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
