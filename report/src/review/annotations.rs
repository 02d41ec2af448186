//! A review as notes on a pull request's lines.

use std::cmp::Reverse;

use statecov_coverage::Location;
use statecov_coverage::review::{Review, States, Stretch};

use crate::github::{self, Annotation, Severity};

/// The violations, and the changed lines that lack coverage: first the longest that never ran.
pub fn annotations(review: &Review<'_>) -> Vec<Annotation> {
    let mut gaps = Vec::from_iter(review.findings.stretches.iter().filter(|it| it.has_gap()));
    gaps.sort_by_key(|it| (it.status.ran, Reverse(it.last - it.first)));
    github::violations(review.coverage)
        .chain(gaps.into_iter().map(gap))
        .collect()
}

fn gap(stretch: &Stretch<'_>) -> Annotation {
    let mut title = "Partly covered";
    let mut sentences = Vec::new();
    if !stretch.status.ran {
        title = "Not covered";
        sentences.push("No test runs this.".to_owned());
    }
    for States {
        machine,
        ran,
        missed,
    } in &stretch.status.machines
    {
        if missed.is_empty() {
            continue;
        }
        let missed = missed.join(", ");
        sentences.push(match ran.as_slice() {
            [] => format!("In machine {machine} it could run in {missed}."),
            ran => format!(
                "In machine {machine} it ran in {}, but never in {missed}.",
                ran.join(", ")
            ),
        });
    }
    for way in &stretch.status.untaken {
        sentences.push(format!("No test takes {way}."));
    }
    let first = Location {
        path: stretch.path.to_owned(),
        line: stretch.first,
    };
    Annotation {
        severity: Severity::Warning,
        lines: Some((first, stretch.last)),
        title: title.to_owned(),
        message: sentences.join("\n"),
    }
}
