//! A review as a comment for a pull request.

use std::fmt::{self, Display};

use itertools::Itertools;
use statecov_coverage::review::{MachineChange, Mark, Review, States, Stretch};
use statecov_coverage::words::{
    self, counted, line_range, one_line, percent, share, shortened, some_of,
};
use statecov_coverage::{Gap, MachineCoverage, Metric, Totals};

use super::mermaid::diagram;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for a heading of the user's.
const LONGEST: usize = 60_000;

/// How many entries of each list are shown, unless that is too long.
const MOST_ENTRIES: usize = 20;
/// How many of each machine's gaps are named.
const BEST_GAPS: usize = 3;
const MOST_STATES: usize = 12;
const LONGEST_CODE: usize = 70;

/// The review in GitHub's Markdown. Long lists are cut, and say so.
pub fn markdown(review: &Review<'_>) -> String {
    let mut attempts = (0..=MOST_ENTRIES)
        .rev()
        .map(|most| Comment { review, most }.to_string());
    attempts
        .find(|text| text.len() <= LONGEST)
        .expect("a comment without entries is short")
}

struct Comment<'a> {
    review: &'a Review<'a>,
    most: usize,
}

impl Display for Comment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let review = self.review;
        let findings = &self.review.findings;
        writeln!(
            f,
            "<!-- statecov review -->\n## State coverage of this change\n"
        )?;
        self.headline(f)?;
        if let Some(carried) = statecov_coverage::words::carried(review.coverage) {
            writeln!(f, "\n{carried}.")?;
        }
        if let Some(unrecorded) = statecov_coverage::words::unrecorded(review.coverage.metrics) {
            writeln!(f, "\n{unrecorded}.")?;
        }
        self.best_gaps(f)?;
        let (mut gaps, full): (Vec<_>, Vec<_>) = findings
            .stretches
            .iter()
            .partition(|stretch| stretch.has_gap());
        gaps.sort_by_key(|stretch| stretch.status.ran);
        if !gaps.is_empty() {
            writeln!(f, "\n### Changed lines with a gap\n")?;
            self.table(f, &gaps)?;
        }
        if !full.is_empty() {
            writeln!(
                f,
                "\n<details><summary>Changed lines without a gap</summary>\n"
            )?;
            self.table(f, &full)?;
            writeln!(f, "\n</details>")?;
        }
        let concerned: Vec<_> = review
            .machines
            .iter()
            .filter(|machine| !machine.is_empty())
            .collect();
        for machine in concerned.iter().take(self.most) {
            self.machine(f, machine)?;
        }
        self.rest(f, concerned.len(), "machine")?;
        self.list(
            f,
            "Covered before, and not now",
            review.losses.iter().map(|loss| text(&loss.to_string())),
        )?;
        let unmeasured = findings.unmeasured.iter().map(|it| {
            format!(
                "{}: {}",
                code(&format!("{}:{}", it.path, it.line)),
                text(&it.reason)
            )
        });
        self.list(f, "Not measured in the changed files", unmeasured)?;
        if !findings.unknown_files.is_empty() {
            let files = some_of(
                findings.unknown_files.iter().map(|path| code(path)),
                self.most.min(5),
            );
            writeln!(
                f,
                "\nChanged, but test code, not built, or with nothing to cover: {files}."
            )?;
        }
        Ok(())
    }
}

impl Comment<'_> {
    fn headline(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let review = self.review;
        let lines = self.review.findings.lines;
        match lines.total {
            0 => write!(f, "No executable line changed.")?,
            all => write!(
                f,
                "**{} of {} ran** ({}).",
                lines.covered,
                counted(all, "changed line"),
                percent(lines)
            )?,
        }
        if review.findings.partly > 0 {
            write!(
                f,
                " {} of them ran in only some of the states that they could run in.",
                review.findings.partly
            )?;
        }
        let violations: usize = review
            .machines
            .iter()
            .map(|machine| machine.violations.len())
            .sum();
        if violations > 0 {
            write!(
                f,
                " **{}.**",
                counted(
                    violations,
                    if review.baseline.is_some() {
                        "new violation"
                    } else {
                        "violation"
                    }
                )
            )?;
        }
        for machine in &review.coverage.machines {
            for claim in machine.refuted() {
                let states = machine.state_names(&claim.refuted_in).join(", ");
                let place = code(&claim.location.to_string());
                write!(
                    f,
                    " **{place} is ruled out in {}, but ran there.**",
                    code(&states)
                )?;
            }
        }
        let before = review
            .baseline
            .map_or_else(Totals::default, |baseline| baseline.document().totals);
        let metrics = [
            Metric::Lines,
            Metric::Branches,
            Metric::Mcdc,
            Metric::States,
            Metric::Transitions,
        ];
        let mut totals = metrics.into_iter().filter_map(|metric| {
            let now = review
                .coverage
                .totals
                .get(metric)
                .filter(|total| total.total > 0)?;
            let was = before
                .get(metric)
                .filter(|was| *was != now)
                .map(|was| format!(", was {}", percent(was)));
            Some(format!(
                "{metric} {}{}",
                share(now),
                was.unwrap_or_default()
            ))
        });
        writeln!(f, "\n\nIn all: {}.", totals.join("; "))
    }

    /// The first of each machine's gaps, whether the change touches them or not.
    fn best_gaps(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let coverage = self.review.coverage;
        let machines = coverage.machines.iter().filter(|it| !it.gaps.is_empty());
        for machine in machines.take(self.most) {
            let all = machine.gaps.len();
            let shown = all.min(BEST_GAPS);
            writeln!(
                f,
                "\n**Best gaps of {}** ({shown} of {all})\n",
                code(&machine.name)
            )?;
            for (rank, gap) in (1..).zip(&machine.gaps[..shown]) {
                writeln!(f, "{rank}. {}", gap_entry(gap, machine, &coverage.tests))?;
            }
        }
        Ok(())
    }

    fn table(&self, f: &mut fmt::Formatter<'_>, stretches: &[&Stretch<'_>]) -> fmt::Result {
        writeln!(
            f,
            "| Lines | Code | Ran in | Could run in, and did not | Not taken |\n| --- | --- | --- | --- | --- |"
        )?;
        for stretch in stretches.iter().take(self.most) {
            let status = &stretch.status;
            let ran = match self.states(stretch, |states| &states.ran) {
                _ if !status.ran => "**never ran**".to_owned(),
                states if states.is_empty() => "no machine's step".to_owned(),
                states => states,
            };
            let cells = [
                code(&format!(
                    "{}:{}",
                    stretch.path,
                    line_range(stretch.first, stretch.last)
                )),
                code(&shortened(stretch.code, LONGEST_CODE)),
                ran,
                self.states(stretch, |states| &states.missed),
                some_of(&status.untaken, 3),
            ];
            writeln!(
                f,
                "| {} |",
                cells.map(|cell| cell.replace('|', "\\|")).join(" | ")
            )?;
        }
        self.rest(f, stretches.len(), "place")
    }

    fn states(
        &self,
        stretch: &Stretch<'_>,
        pick: impl for<'s> Fn(&'s States<'s>) -> &'s [&'s str],
    ) -> String {
        let machines = stretch
            .status
            .machines
            .iter()
            .filter(|states| !pick(states).is_empty());
        let mut lists = machines.map(|states| {
            let names = some_of(pick(states).iter().map(|state| code(state)), MOST_STATES);
            if self.review.machines.len() > 1 {
                format!("{}: {names}", code(states.machine))
            } else {
                names
            }
        });
        lists.join("<br>")
    }

    fn machine(&self, f: &mut fmt::Formatter<'_>, change: &MachineChange<'_>) -> fmt::Result {
        writeln!(f, "\n### Machine {}", code(change.name))?;
        let violations = change.violations.iter().map(|it| {
            let place = code(&self.review.coverage.violated_at(it).to_string());
            format!(
                "{} at {place}, in test {}",
                text(&words::headline(it)),
                code(&it.test)
            )
        });
        self.list(
            f,
            if self.review.baseline.is_some() {
                "New violations"
            } else {
                "Violations"
            },
            violations,
        )?;
        for (mark, title) in [
            (Mark::Lost, "Arrows lost"),
            (Mark::Untested, "New arrows that no test takes"),
            (Mark::Gained, "Arrows gained"),
        ] {
            let edges = change.edges.iter().filter(|edge| edge.mark == mark);
            self.list(
                f,
                title,
                edges.map(|edge| code(&words::drawn(&edge.from, &edge.to, &edge.label))),
            )?;
        }
        let machine = self
            .review
            .coverage
            .machines
            .iter()
            .find(|machine| machine.name == change.name);
        write!(f, "\n{}", diagram(change, machine))
    }

    fn list(
        &self,
        f: &mut fmt::Formatter<'_>,
        title: &str,
        entries: impl Iterator<Item = String>,
    ) -> fmt::Result {
        let entries: Vec<String> = entries.collect();
        if !entries.is_empty() {
            writeln!(f, "\n**{title}**\n")?;
        }
        for entry in entries.iter().take(self.most) {
            writeln!(f, "- {entry}")?;
        }
        self.rest(f, entries.len(), "item")
    }

    fn rest(&self, f: &mut fmt::Formatter<'_>, all: usize, noun: &str) -> fmt::Result {
        match all.saturating_sub(self.most) {
            0 => Ok(()),
            more => writeln!(f, "\nAnd {}.", counted(more, &format!("more {noun}"))),
        }
    }
}

fn gap_entry(gap: &Gap, machine: &MachineCoverage, tests: &[String]) -> String {
    let headline = gap.headline(|state| &machine.states[state].name);
    let mark = if gap.forbidden.is_empty() { "" } else { "⚠ " };
    let mut entry = format!(
        "{mark}{} {}. {} behind it",
        code(&gap.location.to_string()),
        text(&headline.to_string()),
        counted(gap.lines_behind, "line")
    );
    if let Some(test) = gap.closest_test {
        entry += &format!("; closest test {}", code(&tests[test.0]));
    }
    entry + "."
}

/// A code span, in which nothing is markup, a mention or a link.
fn code(raw: &str) -> String {
    let raw = one_line(raw);
    match raw.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 if !raw.is_empty() => format!("`{raw}`"),
        longest => format!("{0} {raw} {0}", "`".repeat(longest + 1)),
    }
}

/// One of our messages, whose names stand in backticks. A name may hold a backtick, so the rest is escaped.
fn text(message: &str) -> String {
    let escaped = |plain: &str| -> String {
        let escape = |c: char| {
            "\\*_[]<>&~#!|$@"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        };
        one_line(plain).chars().flat_map(escape).collect()
    };
    let parts = message.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_name)| if is_name { code(part) } else { escaped(part) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(code("a``b\nc"), "``` a``b c ```");
        assert_eq!(text("a `<b>` is <b>*x*"), "a `<b>` is \\<b\\>\\*x\\*");
    }
}
