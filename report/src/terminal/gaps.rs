//! The ranked list of gaps.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use statecov_coverage::words::{counted, one_line};
use statecov_coverage::{Coverage, Gap, RankedGap};

use super::table::HEADING;

/// Its number, its place and what is not done there. The machine is named if there are several.
fn first_line(f: &mut fmt::Formatter<'_>, coverage: &Coverage, it: RankedGap<'_>) -> fmt::Result {
    let RankedGap {
        number,
        machine,
        gap,
    } = it;
    let style = if gap.forbidden.is_empty() {
        Style::new()
    } else {
        AnsiColor::Red.on_default()
    };
    let of = match coverage.machines.len() {
        1 => String::new(),
        _ => format!("{}, ", machine.name),
    };
    let headline = gap.headline(|state| &machine.states[state].name);
    let text = one_line(&format!("{}: {of}{headline}", gap.location));
    writeln!(f, "{number:>3}. {style}{text}{style:#}")
}

/// A line for each of a machine's first so many.
pub fn best_gaps(coverage: &Coverage, machine: &str, most: usize) -> String {
    let own = || {
        coverage
            .gaps()
            .into_iter()
            .filter(|it| it.machine.name == machine)
    };
    fmt::from_fn(|f| {
        own()
            .take(most)
            .try_for_each(|it| first_line(f, coverage, it))
    })
    .to_string()
}

/// The top of the summary.
pub(super) fn best(f: &mut fmt::Formatter<'_>, coverage: &Coverage, most: usize) -> fmt::Result {
    let all = coverage.gaps();
    if all.is_empty() {
        return Ok(());
    }
    let shown = most.min(all.len());
    writeln!(
        f,
        "{HEADING}Best gaps{HEADING:#} ({shown} of {}; see `cargo statecov gaps`)",
        all.len()
    )?;
    for &gap in &all[..shown] {
        first_line(f, coverage, gap)?;
    }
    writeln!(f)
}

/// Each gap with all that is known of it.
pub fn gaps<'c>(coverage: &'c Coverage, gaps: &'c [RankedGap<'c>]) -> impl Display {
    fmt::from_fn(move |f| {
        for &it in gaps {
            let RankedGap { machine, gap, .. } = it;
            first_line(f, coverage, it)?;
            let mut facts = format!(
                "in `{}`, with {} behind it",
                gap.function,
                counted(gap.lines_behind, "line")
            );
            if gap.ran_nowhere {
                facts += "; not done in any state";
            }
            writeln!(f, "     {}", one_line(&facts))?;
            if gap.states.len() > Gap::MOST_STATES {
                writeln!(
                    f,
                    "     states: {}",
                    one_line(&machine.state_names(&gap.states).join(", "))
                )?;
            }
            let state = one_line(&machine.states[gap.states[0]].name);
            match gap.closest_test {
                Some(test) => writeln!(
                    f,
                    "     closest test in {state}: {}",
                    one_line(&coverage.tests[test.0])
                )?,
                None => writeln!(f, "     no test reaches {state}")?,
            }
        }
        Ok(())
    })
}
