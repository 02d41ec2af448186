//! Cobertura XML, after its coverage-04.dtd.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use statecov_coverage::{Branch, Coverage, Line, Metric, Tally, Totals, ways_taken};

use crate::xml::xml;

/// A package for each crate and a class for each file. `timestamp` is in seconds since 1970.
pub fn cobertura(coverage: &Coverage, root: &Path, timestamp: u64) -> impl Display {
    fmt::from_fn(move |f| {
        let mut packages: BTreeMap<&str, Vec<Tally<'_>>> = BTreeMap::new();
        for tally in Tally::all(coverage) {
            packages.entry(&tally.file.package).or_default().push(tally);
        }
        let lines = coverage.totals[Metric::Lines];
        let branches = coverage.totals[Metric::Branches];
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        write!(
            f,
            r#"<coverage {} lines-covered="{}" lines-valid="{}""#,
            rates(coverage, &coverage.totals),
            lines.covered,
            lines.total
        )?;
        write!(
            f,
            r#" branches-covered="{}" branches-valid="{}""#,
            branches.covered, branches.total
        )?;
        writeln!(
            f,
            r#" version="{}" timestamp="{timestamp}">"#,
            env!("CARGO_PKG_VERSION")
        )?;
        writeln!(
            f,
            "<sources><source>{}</source></sources>\n<packages>",
            xml(&root.to_string_lossy())
        )?;
        for (name, files) in &packages {
            let totals: Totals = files
                .iter()
                .flat_map(|tally| tally.covered.totals.iter())
                .collect();
            writeln!(
                f,
                "<package name=\"{}\" {}>\n<classes>",
                xml(name),
                rates(coverage, &totals)
            )?;
            for tally in files.iter() {
                class(f, coverage, tally)?;
            }
            writeln!(f, "</classes>\n</package>")?;
        }
        writeln!(f, "</packages>\n</coverage>")
    })
}

fn rates(coverage: &Coverage, totals: &Totals) -> String {
    let rate = |metric: Metric| match totals[metric].percent() {
        Some(percent) => percent / 100.0,
        // Nothing to cover is full coverage, but nothing recorded must pass no gate.
        None => f64::from(metric.is_among(coverage.metrics)),
    };
    format!(
        r#"line-rate="{:.6}" branch-rate="{:.6}" complexity="0""#,
        rate(Metric::Lines),
        rate(Metric::Branches)
    )
}

fn class(f: &mut fmt::Formatter<'_>, coverage: &Coverage, tally: &Tally<'_>) -> fmt::Result {
    let path = xml(&tally.file.path);
    let all = &tally.covered.lines;
    let branches = tally.branches_by_line();
    writeln!(
        f,
        "<class name=\"{path}\" filename=\"{path}\" {}>\n<methods>",
        rates(coverage, &tally.covered.totals)
    )?;
    for (name, function) in tally.functions() {
        writeln!(
            f,
            r#"<method name="{}" signature="" {}>"#,
            xml(&name),
            rates(coverage, &function.totals)
        )?;
        let first = all.partition_point(|line| line.number < function.span.start.line);
        let end = all.partition_point(|line| line.number <= function.span.end.line);
        lines(f, &all[first..end], &branches)?;
        writeln!(f, "</method>")?;
    }
    writeln!(f, "</methods>")?;
    lines(f, all, &branches)?;
    writeln!(f, "</class>")
}

fn lines(
    f: &mut fmt::Formatter<'_>,
    lines: &[Line],
    branches: &BTreeMap<u32, Vec<&Branch>>,
) -> fmt::Result {
    writeln!(f, "<lines>")?;
    for line in lines {
        write!(
            f,
            r#"<line number="{}" hits="{}" "#,
            line.number, line.count
        )?;
        match branches
            .get(&line.number)
            .map(|branches| ways_taken(branches))
        {
            None => writeln!(f, r#"branch="false"/>"#)?,
            Some(ways) => {
                let taken = ways.covered;
                let all = ways.total;
                writeln!(
                    f,
                    r#"branch="true" condition-coverage="{}% ({taken}/{all})"/>"#,
                    taken * 100 / all
                )?;
            }
        }
    }
    writeln!(f, "</lines>")
}
