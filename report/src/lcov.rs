//! lcov's tracefile.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::path::Path;

use statecov_coverage::words::one_line;
use statecov_coverage::{Branch, Condition, Coverage, Decision, Metric, Tally, Total, ways_taken};

/// What a tracefile holds.
#[derive(Clone, Copy, Debug)]
pub struct LcovOptions<'a> {
    /// What paths start with: the workspace's root, or nothing.
    pub root: &'a Path,
    /// Whether it has `MCDC` records, which need lcov 2.3.
    pub mcdc: bool,
    /// Whether it has a record for each function.
    pub functions: bool,
    /// Whether it has each file's totals and nothing else.
    pub summary_only: bool,
}

/// A tracefile that lcov 1.16 reads, unless it has MC/DC records.
pub fn lcov(coverage: &Coverage, options: LcovOptions<'_>) -> impl Display {
    fmt::from_fn(move |f| Tally::all(coverage).try_for_each(|tally| record(f, &tally, options)))
}

fn record(f: &mut fmt::Formatter<'_>, tally: &Tally<'_>, options: LcovOptions<'_>) -> fmt::Result {
    let totals = &tally.covered.totals;
    let detailed = !options.summary_only;
    writeln!(
        f,
        "TN:\nSF:{}",
        one_line(&options.root.join(&tally.file.path).to_string_lossy())
    )?;
    if detailed && options.functions {
        functions(f, tally)?;
    }
    found_and_hit(f, "FN", totals[Metric::Functions])?;
    if detailed {
        branches(f, tally)?;
    }
    found_and_hit(f, "BR", totals[Metric::Branches])?;
    if detailed && options.mcdc {
        decisions(f, tally)?;
    }
    if detailed {
        for line in &tally.covered.lines {
            writeln!(f, "DA:{},{}", line.number, line.count)?;
        }
    }
    found_and_hit(f, "L", totals[Metric::Lines])?;
    writeln!(f, "end_of_record")
}

fn found_and_hit(f: &mut fmt::Formatter<'_>, prefix: &str, total: Total) -> fmt::Result {
    writeln!(f, "{prefix}F:{}\n{prefix}H:{}", total.total, total.covered)
}

fn functions(f: &mut fmt::Formatter<'_>, tally: &Tally<'_>) -> fmt::Result {
    // A comma would end the name.
    let functions: Vec<_> = tally
        .functions()
        .into_iter()
        .map(|(name, it)| (one_line(&name).replace(',', ";"), it))
        .collect();
    for (name, function) in functions.iter() {
        writeln!(f, "FN:{},{name}", function.span.start.line)?;
    }
    functions
        .iter()
        .try_for_each(|(name, function)| writeln!(f, "FNDA:{},{name}", function.count))
}

/// lcov 2 takes only a file in which a line with branches has run just if one of their ways was taken. A closure
/// that never ran breaks that rule, so its branches go to the nearest line where they keep it.
fn branches(f: &mut fmt::Formatter<'_>, tally: &Tally<'_>) -> fmt::Result {
    let lines = &tally.covered.lines;
    let ran: HashSet<u32> = lines
        .iter()
        .filter(|it| it.count > 0)
        .map(|it| it.number)
        .collect();
    let is_taken = |branches: &[&Branch]| ways_taken(branches).covered > 0;
    let (mut kept, moved): (BTreeMap<_, _>, BTreeMap<_, _>) = tally
        .branches_by_line()
        .into_iter()
        .partition(|(line, branches)| ran.contains(line) == is_taken(branches));
    for (line, branches) in moved {
        let fits = |other: &u32| match is_taken(&branches) {
            true => ran.contains(other),
            false => !ran.contains(other) || kept.contains_key(other),
        };
        let others = lines.iter().map(|it| it.number).filter(fits);
        if let Some(nearest) = others.min_by_key(|it| it.abs_diff(line)) {
            kept.entry(nearest).or_default().extend(branches);
        }
    }
    for (line, branches) in kept {
        for (block, branch) in branches.iter().enumerate() {
            for (position, way) in branch.ways.iter().enumerate() {
                match way.count {
                    0 if !ran.contains(&line) => writeln!(f, "BRDA:{line},{block},{position},-")?,
                    count => writeln!(f, "BRDA:{line},{block},{position},{count}")?,
                }
            }
        }
    }
    Ok(())
}

/// lcov tells a line's groups apart by their size alone, so the decisions of a line make one group.
fn decisions(f: &mut fmt::Formatter<'_>, tally: &Tally<'_>) -> fmt::Result {
    let mut lines: BTreeMap<u32, Vec<(&Decision<'_>, &Condition<'_>)>> = BTreeMap::new();
    for decision in &tally.covered.decisions {
        let counted = decision
            .conditions
            .iter()
            .filter(|condition| condition.mcdc.is_some());
        let line = lines
            .entry(tally.executable_line(decision.span.start.line))
            .or_default();
        line.extend(counted.map(|condition| (decision, condition)));
    }
    let mut total = Total::default();
    for (line, group) in &lines {
        for (index, (decision, condition)) in group.iter().enumerate() {
            for (sense, value) in [('t', true), ('f', false)] {
                let taken = condition.shown_by[usize::from(value)]
                    .map_or(0, |row| decision.rows[row].count);
                total.count(taken > 0);
                writeln!(
                    f,
                    "MCDC:{line},{},{sense},{taken},{index},{}",
                    group.len(),
                    one_line(condition.text)
                )?;
            }
        }
    }
    found_and_hit(f, "MC", total)
}
