//! Conformance as JUnit XML.

use std::fmt::{self, Display};

use annotate_snippets::Renderer;
use statecov_coverage::{Coverage, Location, MachineCoverage, words};

use crate::terminal::violation::diagnostic;
use crate::xml::xml;

pub(super) struct Case {
    pub name: String,
    pub outcome: CaseOutcome,
}

pub(super) enum CaseOutcome {
    Passed,
    Skipped(&'static str),
    Failed(Problem),
    Erred(Problem),
}

pub(super) struct Problem {
    pub kind: &'static str,
    pub headline: String,
    pub diagnostic: String,
    pub location: Location,
}

/// A suite for each machine: a covered arrow passes, an uncovered one is skipped, and a violation fails.
pub fn junit(coverage: &Coverage) -> impl Display {
    document(
        coverage
            .machines
            .iter()
            .map(|it| (&*it.name, cases(coverage, it)))
            .collect(),
    )
}

/// Suites by their names.
pub(super) fn document(suites: Vec<(&str, Vec<Case>)>) -> impl Display {
    fmt::from_fn(move |f| {
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(
            f,
            r#"<testsuites name="statecov" {}>"#,
            counts(suites.iter().flat_map(|(_, cases)| cases))
        )?;
        for (machine, cases) in &suites {
            let machine = &xml(machine);
            writeln!(
                f,
                r#"<testsuite name="{machine}" {}>"#,
                counts(cases.iter())
            )?;
            for it in cases.iter() {
                case(f, machine, it)?;
            }
            writeln!(f, "</testsuite>")?;
        }
        writeln!(f, "</testsuites>")
    })
}

fn cases(coverage: &Coverage, machine: &MachineCoverage) -> Vec<Case> {
    if machine.spec.is_none() && machine.violations.is_empty() {
        return vec![Case {
            name: "conformance".to_owned(),
            outcome: CaseOutcome::Skipped("the machine has no spec"),
        }];
    }
    let arrows = machine
        .arrows
        .iter()
        .filter(|arrow| arrow.counted)
        .map(|arrow| Case {
            name: words::arrow(arrow),
            outcome: if arrow.count > 0 {
                CaseOutcome::Passed
            } else {
                CaseOutcome::Skipped("no test takes this arrow")
            },
        });
    let violations = machine.violations.iter().map(|violation| Case {
        name: words::headline(violation).replace('`', ""),
        outcome: CaseOutcome::Failed(Problem {
            kind: "violation",
            headline: words::headline(violation),
            diagnostic: diagnostic(coverage, machine, violation, &Renderer::plain()),
            location: violation.occurrence.location.clone(),
        }),
    });
    arrows.chain(violations).collect()
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case>) -> String {
    let [mut tests, mut failures, mut errors, mut skipped] = [0; 4];
    for case in cases {
        tests += 1;
        match case.outcome {
            CaseOutcome::Passed => {}
            CaseOutcome::Skipped(_) => skipped += 1,
            CaseOutcome::Failed(_) => failures += 1,
            CaseOutcome::Erred(_) => errors += 1,
        }
    }
    format!(
        r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}" time="0""#
    )
}

fn case(f: &mut fmt::Formatter<'_>, machine: &str, case: &Case) -> fmt::Result {
    write!(
        f,
        r#"<testcase classname="{machine}" name="{}" time="0""#,
        xml(&case.name)
    )?;
    match &case.outcome {
        CaseOutcome::Passed => writeln!(f, "/>"),
        CaseOutcome::Skipped(why) => writeln!(f, r#"><skipped message="{why}"/></testcase>"#),
        CaseOutcome::Failed(problem) | CaseOutcome::Erred(problem) => {
            let Problem {
                kind,
                headline,
                diagnostic,
                location,
            } = problem;
            let element = if matches!(case.outcome, CaseOutcome::Failed(_)) {
                "failure"
            } else {
                "error"
            };
            write!(
                f,
                r#" file="{}" line="{}">"#,
                xml(&location.path),
                location.line
            )?;
            write!(
                f,
                r#"<{element} type="{kind}" message="{}">"#,
                xml(headline)
            )?;
            for line in diagnostic.lines() {
                writeln!(f, "{}", xml(line))?;
            }
            writeln!(f, "</{element}></testcase>")
        }
    }
}
