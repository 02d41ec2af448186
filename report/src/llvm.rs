//! The JSON of `llvm-cov export`, for tools that read cargo-llvm-cov's. Statements stand for regions.

use std::path::Path;

use serde_json::{Value, json};
use statecov_analysis::position::Span;
use statecov_coverage::{Branch, Coverage, Function, Metric, Tally, Totals};

/// The kinds of region.
const CODE: u32 = 0;
const BRANCH: u32 = 4;

/// Paths start with `root`.
pub fn llvm_json(coverage: &Coverage, root: &Path, summary_only: bool) -> String {
    let (mut files, mut functions) = (Vec::new(), Vec::new());
    for tally in Tally::all(coverage) {
        let name = root.join(&tally.file.path).to_string_lossy().into_owned();
        let mut file = json!({ "filename": name, "summary": summary(&tally.covered.totals) });
        if !summary_only {
            file["segments"] = segments(&tally).into();
            file["branches"] = tally.covered.branches.iter().flat_map(branch).collect();
            file["expansions"] = json!([]);
            file["mcdc_records"] = json!([]);
            functions.extend(
                tally
                    .functions()
                    .iter()
                    .map(|(own, it)| function(&tally, &name, own, it)),
            );
        }
        files.push(file);
    }
    let mut data = json!({ "files": files, "totals": summary(&coverage.totals) });
    if !summary_only {
        data["functions"] = functions.into();
    }
    let export = json!({ "data": [data], "type": "llvm.coverage.json.export", "version": "2.0.1" });
    format!("{export}\n")
}

fn summary(totals: &Totals) -> Value {
    let entry = |metric: Metric, has_remainder: bool| {
        let total = totals[metric];
        let percent = 100.0 * total.covered as f64 / total.total.max(1) as f64;
        let mut entry =
            json!({ "count": total.total, "covered": total.covered, "percent": percent });
        if has_remainder {
            entry["notcovered"] = (total.total - total.covered).into();
        }
        entry
    };
    json!({
        "branches": entry(Metric::Branches, true),
        "functions": entry(Metric::Functions, false),
        "instantiations": entry(Metric::Functions, false),
        "lines": entry(Metric::Lines, false),
        "mcdc": entry(Metric::Mcdc, true),
        "regions": entry(Metric::Statements, true),
    })
}

/// One that starts each executable line and one that ends it, so that a reader finds the same lines.
fn segments(tally: &Tally<'_>) -> Vec<Value> {
    let texts: Vec<&str> = tally.file.source.lines().collect();
    let lines = tally.covered.lines.iter().flat_map(|line| {
        let text = texts.get(line.number as usize - 1).unwrap_or(&"");
        let start = text.len() - text.trim_start().len();
        [
            json!([line.number, start + 1, line.count, true, true, false]),
            json!([line.number, text.len() + 1, 0, false, false, false]),
        ]
    });
    lines.collect()
}

fn region(Span { start, end }: Span, counts: &[u64], kind: u32) -> Value {
    let place = [start.line, start.column + 1, end.line, end.column + 1].map(u64::from);
    [&place, counts, &[0, 0, kind.into()]].concat().into()
}

/// LLVM's branches have two ways. Where there are more, each is set against all the others.
fn branch(branch: &Branch) -> Vec<Value> {
    if let [yes, no] = &branch.ways[..] {
        return vec![region(branch.span, &[yes.count, no.count], BRANCH)];
    }
    let all: u64 = branch.ways.iter().map(|it| it.count).sum();
    let ways = branch.ways.iter();
    ways.map(|it| region(it.span, &[it.count, all - it.count], BRANCH))
        .collect()
}

fn function(tally: &Tally<'_>, file: &str, name: &str, function: &Function<'_>) -> Value {
    let is_inside = |span: Span| function.span.start <= span.start && span.end <= function.span.end;
    let statements = tally
        .covered
        .statements
        .iter()
        .filter(|it| is_inside(it.span));
    let branches = tally
        .covered
        .branches
        .iter()
        .filter(|it| is_inside(it.span));
    let start = Span {
        start: function.span.start,
        end: function.span.start,
    };
    let mut regions = vec![region(start, &[function.count], CODE)];
    regions.extend(statements.map(|it| region(it.span, &[it.count], CODE)));
    json!({
        "name": name,
        "count": function.count,
        "filenames": [file],
        "regions": regions,
        "branches": Vec::from_iter(branches.flat_map(branch)),
        "mcdc_records": [],
    })
}
