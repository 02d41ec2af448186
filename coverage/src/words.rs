//! Phrases that several formats share.

use std::fmt::Display;

use itertools::Itertools;
use statecov_model::simulation::{Breach, Simulation, level, seconds};

use crate::{
    Arrow, Cost, Coverage, Deed, Line, MachineCoverage, Metric, Metrics, RuledOut, RunScope, Total,
    Violation, ViolationKind,
};

pub use statecov_model::show::counted;

/// Users' text on one line, with nothing in it that a terminal or an XML parser would act on.
pub fn one_line(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// Rounded down, so that only full coverage reads `100.0%`.
pub fn percent(total: Total) -> String {
    match (total.covered * 1000).checked_div(total.total) {
        Some(tenths) => format!("{}.{}%", tenths / 10, tenths % 10),
        None => "-".to_owned(),
    }
}

/// `40/52 (76.9%)`.
pub fn share(total: Total) -> String {
    format!("{}/{} ({})", total.covered, total.total, percent(total))
}

/// `a, b and 3 more`.
pub fn some_of(items: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// `3` or `3-7`.
pub fn line_range(first: u32, last: u32) -> String {
    if first == last {
        first.to_string()
    } else {
        format!("{first}-{last}")
    }
}

/// The stretches of executable lines that never ran, such as `3-7`.
pub fn missed_ranges(lines: &[Line]) -> Vec<String> {
    let missed = stretches(lines, |line| line.count == 0);
    missed.into_iter().map(|(_, text)| text).collect()
}

/// The first line and the text of each stretch of wanted lines that no other executable line breaks.
fn stretches(lines: &[Line], is_wanted: impl Fn(&Line) -> bool) -> Vec<(u32, String)> {
    let all = lines.chunk_by(|a, b| is_wanted(a) == is_wanted(b));
    all.filter(|it| is_wanted(&it[0]))
        .map(|it| {
            (
                it[0].number,
                line_range(it[0].number, it[it.len() - 1].number),
            )
        })
        .collect()
}

/// `Idle -> Busy : start`, as a diagram has it.
pub fn drawn(from: &str, to: &str, label: &str) -> String {
    one_line(&if label.is_empty() {
        format!("{from} -> {to}")
    } else {
        format!("{from} -> {to} : {label}")
    })
}

/// An arrow as its diagram has it.
pub fn arrow(arrow: &Arrow) -> String {
    drawn(&arrow.from, &arrow.to, &arrow.label)
}

/// What a violation is, in one sentence.
pub fn headline(violation: &Violation) -> String {
    let Violation {
        from, event, to, ..
    } = violation;
    let step = match violation.objects.is_empty() || from != to {
        true => format!("`{from} -> {to}` on `{event}`"),
        false => format!("`{event}` in `{from}`"),
    };
    one_line(&match violation.kind {
        ViolationKind::Transition => format!("no arrow allows {step}"),
        ViolationKind::Stay => format!("no arrow allows writing `{from}` again on `{event}`"),
        ViolationKind::Guard => format!("{step} broke its guard"),
        ViolationKind::Effect => format!("{step} did not have its effect"),
        ViolationKind::Invariant => format!("{step} broke an invariant"),
        ViolationKind::Precondition => format!("{step} broke a precondition"),
        ViolationKind::Reference => format!("{step} broke a link"),
        ViolationKind::Multiplicity => format!("{step} broke a multiplicity"),
        ViolationKind::Late => format!("`{event}` stayed in `{from}` when it was time to leave"),
        ViolationKind::Signal => {
            let time = seconds(violation.time.unwrap_or_default());
            format!("`{event}` is broken at {time} in `{from}`")
        }
        ViolationKind::Postcondition => format!("{step} broke a postcondition"),
    })
}

/// How a requirement on signals was broken, with the time and the values.
pub fn breach(breach: &Breach) -> String {
    let values = breach
        .values
        .iter()
        .map(|(name, it)| format!("{name} = {}", level(*it)));
    one_line(&format!(
        "at {}, {}; the simulation has {}",
        seconds(breach.time),
        breach.reason,
        some_of(values, 20)
    ))
}

/// How a mission came out, in a word.
pub fn outcome(simulation: &Simulation) -> &'static str {
    match simulation.ending {
        Some(_) => "stopped",
        None if simulation.has_passed() => "passed",
        None => "failed",
    }
}

/// That a test did what a claim rules out.
pub fn refuted(machine: &MachineCoverage, claim: &RuledOut) -> String {
    let states = machine.state_names(&claim.refuted_in).join("`, `");
    let done = match claim.deed {
        Deed::Runs => "ran",
        Deed::True => "was true",
        Deed::False => "was false",
        Deed::Succeeds => "succeeded",
        Deed::Fails => "failed",
    };
    one_line(&format!(
        "{} is ruled out in `{states}` of machine `{}`, but it {done} there",
        claim.location, machine.name
    ))
}

/// The states that led to a violation.
pub fn trace(violation: &Violation) -> String {
    let start = if violation.occurrence.whole_trace {
        ""
    } else {
        "... -> "
    };
    one_line(&format!(
        "{start}{}",
        violation.occurrence.trace.join(" -> ")
    ))
}

/// Says how many tests were carried over, if any were.
pub fn carried(coverage: &Coverage) -> Option<String> {
    let (carried, all) = (
        coverage.carried.len(),
        counted(coverage.tests.len(), "test"),
    );
    (carried > 0).then(|| format!("Carried over from an earlier run: {carried} of {all}"))
}

/// Names the metrics that a run has left out, if any.
pub fn unrecorded(metrics: Metrics) -> Option<String> {
    let left_out = Metric::OF_SOURCE.iter().filter(|it| !it.is_among(metrics));
    let left_out = some_of(left_out, Metric::OF_SOURCE.len());
    (!metrics.is_all()).then(|| format!("`--metrics {}` has left out {left_out}", metrics.name()))
}

/// Says what probes add to the largest firmware program, if there is one.
pub fn cost(coverage: &Coverage) -> Option<String> {
    let costs = coverage.costs.iter();
    let (name, Cost { plain, probed }) = costs.max_by_key(|(_, it)| it.probed.flash)?;
    let among = match coverage.costs.len() {
        1 => String::new(),
        count => format!(", the largest of {count} programs"),
    };
    Some(one_line(&format!(
        "Probes take flash from {} to {} bytes and RAM from {} to {} in {name}{among}",
        plain.flash, probed.flash, plain.ram, probed.ram
    )))
}

/// Each file that has lines which ran only on the host, with the first line and the text of each stretch of them.
pub fn only_on_host(coverage: &Coverage) -> Vec<(&str, Vec<(u32, String)>)> {
    let mut found = Vec::new();
    for (id, file) in coverage.files() {
        let wanted = coverage.lines_only_on_host(id);
        if wanted.is_empty() {
            continue;
        }
        let is_wanted = |line: &Line| wanted.binary_search(&line.number).is_ok();
        let lines = coverage.lines(id, RunScope::All);
        found.push((&*file.path, stretches(&lines, is_wanted)));
    }
    found
}

/// The state that a report is limited to, as `machine:State`.
pub fn limit(coverage: &Coverage) -> Option<String> {
    let limit = coverage.limit.as_ref()?;
    Some(format!(
        "{}:{}",
        coverage.machines[limit.machine].name, limit.name
    ))
}

/// The first `most` characters, and an ellipsis if there are more.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_full_coverage_is_not_rounded_up() {
        assert_eq!(
            percent(Total {
                covered: 9_999,
                total: 10_000
            }),
            "99.9%"
        );
        assert_eq!(
            percent(Total {
                covered: 3,
                total: 3
            }),
            "100.0%"
        );
        assert_eq!(percent(Total::default()), "-");
    }

    #[test]
    fn a_missed_range_spans_lines_that_are_not_executable() {
        let lines = [(1, 2), (2, 0), (5, 0), (6, 1), (9, 0)].map(|(number, count)| Line {
            number,
            count,
            dwarf: false,
        });
        assert_eq!(missed_ranges(&lines), ["2-5", "9"]);
    }
}
