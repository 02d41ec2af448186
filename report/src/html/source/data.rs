//! The JSON behind a source page. assets/details.js describes the same shapes.
//!
//! Most scopes say the same of most lines, so whatever repeats is stored once and named by its position.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use statecov_coverage::{
    Branch, BranchKind, Comparison, Decision, FileCoverage, FileId, Row, RunScope, Span,
};

use crate::html::{Site, links, parts};

/// A quoted piece of source is cut to this many characters.
const QUOTE: usize = 160;

#[derive(Serialize)]
struct Data<'a> {
    scopes: Vec<ScopeData>,
    constructs: IndexSet<Construct<'a>>,
    findings: IndexSet<(usize, Finding)>,
    machines: Vec<MachineData<'a>>,
    tests: Vec<&'a str>,
    /// For each line that ran, the position in `sets` of its tests.
    tested: BTreeMap<u32, usize>,
    sets: IndexSet<Vec<usize>>,
    /// What was not measured or was excluded: the first line, the last, and why.
    remarks: Vec<(u32, u32, String)>,
}

#[derive(Serialize)]
struct ScopeData {
    /// The key and value that select it in the URL; empty for the whole run.
    kind: &'static str,
    key: String,
    machine: Option<usize>,
    title: String,
    totals: Vec<(String, usize, usize)>,
    /// The distance from each executable line to the one before, and then its count.
    lines: Vec<u64>,
    findings: Vec<usize>,
    /// Whether it stands for several states, and so knows only whether each line ran.
    composite: bool,
}

#[derive(Serialize)]
struct MachineData<'a> {
    name: &'a str,
    /// The name of each state that the file's lines name.
    states: BTreeMap<usize, &'a str>,
    /// For each line, the positions in `sets` of the states that it ran in and of those that missed it.
    lines: BTreeMap<u32, (usize, usize)>,
}

/// What is the same in every scope of a decision, a comparison or a branch.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Construct<'a> {
    kind: &'static str,
    line: u32,
    column: u32,
    text: String,
    /// A decision's conditions.
    parts: Vec<&'a str>,
}

/// What one scope saw of a construct.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
enum Finding {
    /// The truth table, and for each condition whether it was shown, if it counts.
    Decision(Vec<Vector>, Vec<Option<bool>>),
    /// A comparison's goals or a branch's ways, each with its count.
    Goals(Vec<(String, u64)>),
}

/// Values as in `TF-`, the outcome, the count, and the conditions that it shows or would show.
type Vector = (String, bool, u64, Vec<usize>);

/// The data of one file, for the whole run and these scopes.
pub fn of<'c>(
    site: &'c Site<'_>,
    file: FileId,
    whole: &'c FileCoverage<'c>,
    scopes: &[RunScope],
) -> String {
    let coverage = site.coverage;
    let source = &coverage.files[file.index()];
    let quoter = Quoter(source.source.lines().collect());
    let mut data = Data {
        scopes: Vec::new(),
        constructs: IndexSet::new(),
        findings: IndexSet::new(),
        machines: Vec::new(),
        tests: Vec::new(),
        tested: BTreeMap::new(),
        sets: IndexSet::new(),
        remarks: remarks(site, &source.path),
    };
    data.add_scope(site, RunScope::All, whole, &quoter);
    // In batches, so that a file with thousands of scopes never has them all in memory.
    for batch in scopes.chunks(32) {
        let covered: Vec<_> = batch
            .par_iter()
            .map(|&scope| coverage.file(file, scope))
            .collect();
        for (&scope, covered) in batch.iter().zip(&covered) {
            data.add_scope(site, scope, covered, &quoter);
        }
    }
    data.add_composites(site, file, scopes);
    data.add_states(site, file, scopes);
    data.add_tests(site, file);
    serde_json::to_string(&data).expect("every key is a number or a string")
}

fn remarks(site: &Site<'_>, path: &str) -> Vec<(u32, u32, String)> {
    let unmeasured = &site.coverage.unmeasured;
    let unmeasured =
        unmeasured[unmeasured.partition_point(|gap| gap.path.as_str() < path)..].iter();
    let unmeasured = unmeasured
        .take_while(|gap| gap.path == path)
        .map(|gap| (gap.line, gap.line, format!("Unmeasured: {}", gap.reason)));
    let excluded = site
        .coverage
        .exclusions
        .iter()
        .filter(|exclusion| exclusion.location.path == path);
    let excluded = excluded.map(|it| {
        (
            it.lines[0],
            it.lines[1],
            format!("Excluded ({}): {}", it.what, it.reason),
        )
    });
    unmeasured.chain(excluded).collect()
}

impl<'a> Data<'a> {
    fn add_scope(
        &mut self,
        site: &Site<'_>,
        scope: RunScope,
        covered: &FileCoverage<'a>,
        quoter: &Quoter<'_>,
    ) {
        let found = covered.decisions.iter().map(|it| decision(it, quoter));
        let found = found.chain(covered.comparisons.iter().map(comparison));
        let found = found.chain(covered.branches.iter().filter_map(|it| branch(it, quoter)));
        let intern = |(construct, finding)| {
            self.findings
                .insert_full((self.constructs.insert_full(construct).0, finding))
                .0
        };
        let findings = found.map(intern).collect();
        let mut previous = 0;
        let lines = covered.lines.iter().flat_map(|line| {
            [
                (line.number - std::mem::replace(&mut previous, line.number)).into(),
                line.count,
            ]
        });
        let (kind, key) = links::selection(site.coverage, scope).unwrap_or_default();
        let (machine, title, _) = describe(site, scope);
        let totals = covered
            .totals
            .iter()
            .map(|(metric, total)| (parts::title(metric), total.covered, total.total));
        self.scopes.push(ScopeData {
            kind,
            key,
            machine,
            title,
            totals: totals.collect(),
            lines: lines.collect(),
            findings,
            composite: false,
        });
    }

    fn add_composites(&mut self, site: &Site<'_>, file: FileId, scopes: &[RunScope]) {
        for view in &site.machines {
            if !scopes.contains(&RunScope::Machine {
                machine: view.index,
            }) {
                continue;
            }
            for composite in &view.composites {
                let mut lines = Vec::new();
                let mut previous = 0;
                for (line, ran) in site
                    .coverage
                    .lines_in_any(file, view.index, &composite.members)
                {
                    lines.extend([u64::from(line - previous), u64::from(ran)]);
                    previous = line;
                }
                if lines.is_empty() {
                    continue;
                }
                self.scopes.push(ScopeData {
                    kind: "state",
                    key: composite.key.clone(),
                    machine: Some(view.index),
                    title: composite.name.to_owned(),
                    totals: Vec::new(),
                    lines,
                    findings: Vec::new(),
                    composite: true,
                });
            }
        }
    }

    fn add_states(&mut self, site: &'a Site<'_>, file: FileId, scopes: &[RunScope]) {
        for view in &site.machines {
            let mut machine = MachineData {
                name: &view.machine.name,
                states: BTreeMap::new(),
                lines: BTreeMap::new(),
            };
            if scopes.contains(&RunScope::Machine {
                machine: view.index,
            }) {
                for (line, states) in site.coverage.states_by_line(file, view.index) {
                    let [ran, missed] =
                        [states.ran, states.missed].map(|set| self.sets.insert_full(set).0);
                    machine.lines.insert(line, (ran, missed));
                }
            }
            let sets = machine
                .lines
                .values()
                .flat_map(|&(ran, missed)| [ran, missed])
                .unique();
            let named = |&state: &usize| (state, view.machine.states[state].name.as_str());
            machine.states = sets.flat_map(|set| &self.sets[set]).map(named).collect();
            self.machines.push(machine);
        }
    }

    fn add_tests(&mut self, site: &'a Site<'_>, file: FileId) {
        let by_line = site.coverage.tests_by_line(file);
        let distinct: IndexSet<_> = by_line.values().collect();
        let tests = distinct
            .iter()
            .copied()
            .flatten()
            .unique()
            .sorted()
            .collect_vec();
        let local = |all: &&Vec<_>| {
            all.iter()
                .filter_map(|test| tests.binary_search(&test).ok())
                .collect()
        };
        let sets = distinct
            .iter()
            .map(|all| self.sets.insert_full(local(all)).0)
            .collect_vec();
        self.tested = by_line
            .iter()
            .filter_map(|(&line, all)| Some((line, sets[distinct.get_index_of(all)?])))
            .collect();
        self.tests = tests
            .iter()
            .map(|test| site.coverage.tests[test.0].as_str())
            .collect();
    }
}

/// A scope's machine, its name in the selector, and the page that has more on it.
pub fn describe<'s>(site: &'s Site<'_>, scope: RunScope) -> (Option<usize>, String, &'s str) {
    let (view, title, page) = match scope {
        RunScope::All => return (None, "the whole run".to_owned(), ""),
        RunScope::Test(test) => {
            return (
                None,
                site.coverage.tests[test.0].clone(),
                &site.test_pages[test.0],
            );
        }
        RunScope::Machine { machine } => {
            let view = &site.machines[machine];
            (
                view,
                format!("every state of {}", view.machine.name),
                &view.page,
            )
        }
        RunScope::State { machine, state } | RunScope::Visit { machine, state, .. } => {
            let view = &site.machines[machine];
            let mut title = view.machine.states[state].name.clone();
            if let RunScope::Visit { visit, .. } = scope {
                title += &format!(", visit {visit}");
            }
            (view, title, &view.state_pages[state])
        }
        RunScope::Transition {
            machine,
            transition,
        } => {
            let view = &site.machines[machine];
            (
                view,
                view.transition_title(transition),
                &view.transition_pages[transition],
            )
        }
    };
    (Some(view.index), title, page)
}

fn construct<'a>(
    kind: &'static str,
    span: Span,
    text: String,
    parts: Vec<&'a str>,
) -> Construct<'a> {
    Construct {
        kind,
        line: span.start.line,
        column: span.start.column,
        text,
        parts,
    }
}

fn decision<'a>(decision: &Decision<'a>, quoter: &Quoter<'_>) -> (Construct<'a>, Finding) {
    let vector = |row: &Row| {
        let values = row
            .values
            .iter()
            .map(|value| value.map_or('-', |value| if value { 'T' } else { 'F' }));
        (values.collect(), row.outcome, row.count, Vec::new())
    };
    let mut rows: Vec<Vector> = decision.rows.iter().map(vector).collect();
    for (index, condition) in decision.conditions.iter().enumerate() {
        for &row in condition.shown_by.iter().flatten() {
            rows[row].3.push(index);
        }
        for missing in condition.missing.iter().map(vector) {
            let row = rows
                .iter()
                .position(|row| row.0 == missing.0)
                .unwrap_or_else(|| {
                    rows.push(missing);
                    rows.len() - 1
                });
            rows[row].3.push(index);
        }
    }
    let texts = decision
        .conditions
        .iter()
        .map(|condition| condition.text)
        .collect();
    let shown = decision
        .conditions
        .iter()
        .map(|condition| condition.mcdc)
        .collect();
    (
        construct(
            "decision",
            decision.span,
            quoter.quote(decision.span),
            texts,
        ),
        Finding::Decision(rows, shown),
    )
}

fn comparison<'a>(comparison: &Comparison<'a>) -> (Construct<'a>, Finding) {
    let goals = comparison
        .goals
        .iter()
        .map(|&(goal, met)| (goal.to_string(), met.into()));
    (
        construct(
            "comparison",
            comparison.span,
            comparison.text.to_owned(),
            Vec::new(),
        ),
        Finding::Goals(goals.collect()),
    )
}

fn branch<'a>(branch: &Branch, quoter: &Quoter<'_>) -> Option<(Construct<'a>, Finding)> {
    let names = match branch.kind {
        BranchKind::If | BranchKind::While | BranchKind::Guard => Some(["true", "false"]),
        BranchKind::For => Some(["into the body", "exhausted"]),
        BranchKind::LetElse => Some(["matched", "else"]),
        BranchKind::Try => Some(["onward", "early return"]),
        BranchKind::Match | BranchKind::MacroArms => None,
    };
    let ways = branch.ways.iter().map(|way| {
        let name = names.and_then(|names| names.get(way.index).copied());
        (
            name.map_or_else(|| quoter.quote(way.span), str::to_owned),
            way.count,
        )
    });
    let found = (
        construct("branch", branch.span, quoter.quote(branch.span), Vec::new()),
        Finding::Goals(ways.collect()),
    );
    (!branch.ways.is_empty()).then_some(found)
}

/// The lines of a file, to quote from.
struct Quoter<'a>(Vec<&'a str>);

impl Quoter<'_> {
    /// The start of a span, on one line.
    fn quote(&self, span: Span) -> String {
        let mut quoted = String::new();
        for number in span.start.line..=span.end.line {
            let Some(line) = (number as usize)
                .checked_sub(1)
                .and_then(|index| self.0.get(index))
            else {
                break;
            };
            let offset = |column: u32| {
                line.char_indices()
                    .nth(column as usize)
                    .map_or(line.len(), |(at, _)| at)
            };
            let start = if number == span.start.line {
                offset(span.start.column)
            } else {
                0
            };
            let end = if number == span.end.line {
                offset(span.end.column)
            } else {
                line.len()
            };
            quoted.extend([
                if quoted.is_empty() { "" } else { " " },
                line[start..end.max(start)].trim(),
            ]);
            if quoted.len() > QUOTE {
                quoted.truncate(quoted.floor_char_boundary(QUOTE));
                quoted.push('…');
                break;
            }
        }
        quoted
    }
}
