//! The summary at the end of a run.

use std::fmt;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use statecov_coverage::words::{self, counted, one_line, share};
use statecov_coverage::{Coverage, MachineCoverage, Metric, Totals};

use super::room::Room;
use super::table::{HEADING, Row, Table};

/// More would not fit a terminal. The other metrics follow on a line of their own.
const FILE_COLUMNS: [Metric; 5] = [
    Metric::Lines,
    Metric::Functions,
    Metric::Branches,
    Metric::Mcdc,
    Metric::Relational,
];
const STATE_COLUMNS: [Metric; 4] = [
    Metric::Lines,
    Metric::Branches,
    Metric::Mcdc,
    Metric::Relational,
];

/// How many lines the summary may take, which leaves a screen of 40 some room for the verdict.
const SCREEN: usize = 36;
/// How many machines their shared table names.
const MOST_MACHINES: usize = 10;

/// The best gaps, the files, each machine's states and uncovered arrows, and what is left out of the totals.
/// Without `is_verbose`, as much of that as fits a screen.
pub fn summary(coverage: &Coverage, is_verbose: bool) -> String {
    let within = |room: Room| fmt::from_fn(move |f| write(f, coverage, room)).to_string();
    if is_verbose {
        return within(Room::AMPLE);
    }
    let [whole, tighter @ ..] = Room::TIGHTER;
    let mut text = within(whole);
    for room in tighter {
        if text.lines().count() > SCREEN {
            text = within(room)
                + "This is cut to fit a screen. `cargo statecov report -v` has all of it.\n";
        }
    }
    text
}

fn write(f: &mut fmt::Formatter<'_>, coverage: &Coverage, room: Room) -> fmt::Result {
    if let Some(state) = words::limit(coverage) {
        writeln!(
            f,
            "{HEADING}In state {} only{HEADING:#}\n",
            one_line(&state)
        )?;
    }
    super::gaps::best(f, coverage, room.gaps)?;
    files(f, coverage, room)?;
    match &coverage.limit {
        Some(limit) => machine(
            f,
            &coverage.machines[limit.machine],
            Some(&limit.states),
            room,
        )?,
        None if coverage.machines.is_empty() => {
            writeln!(
                f,
                "\nNo state machine is declared. `cargo statecov init` looks for some."
            )?;
        }
        None if room.states == 0 => machines(f, coverage)?,
        None => {
            for it in &coverage.machines {
                machine(f, it, None, room)?;
            }
        }
    }
    let rest = fmt::from_fn(|f| left_out(f, coverage, room)).to_string();
    if !rest.is_empty() {
        write!(f, "\n{rest}")?;
    }
    Ok(())
}

fn left_out(f: &mut fmt::Formatter<'_>, coverage: &Coverage, room: Room) -> fmt::Result {
    if let Some(carried) = words::carried(coverage) {
        writeln!(f, "{carried}.")?;
    }
    if let Some(cost) = words::cost(coverage) {
        writeln!(f, "{cost}.")?;
    }
    let on_host = words::only_on_host(coverage).into_iter();
    let on_host =
        on_host.map(|(path, it)| format!("{path}: {}", it.iter().map(|it| &it.1).join(", ")));
    room.list(f, "Files with lines that ran only on the host", on_host)?;
    super::data::requirements(f, coverage, room)?;
    let excluded = coverage.exclusions.iter();
    let excluded = excluded.map(|it| format!("{}: {}: {}", it.location, it.what, it.reason));
    room.list(f, "Excluded from the totals", excluded)?;
    let ruled_out = coverage.machines.iter().flat_map(|machine| {
        machine.ruled_out.iter().map(|it| {
            let states = machine.state_names(&it.states).join(", ");
            format!("{}: in {states}: {}", it.location, it.reason)
        })
    });
    room.list(f, "Ruled out", ruled_out)?;
    let unmeasured = coverage.unmeasured.iter().map(|it| match it.line {
        0 => format!("{}: {}", it.path, it.reason),
        line => format!("{}:{line}: {}", it.path, it.reason),
    });
    room.list(f, "Not measured", unmeasured)
}

fn machines(f: &mut fmt::Formatter<'_>, coverage: &Coverage) -> fmt::Result {
    let columns = [
        Metric::States,
        Metric::Transitions,
        Metric::Lines,
        Metric::Branches,
        Metric::Mcdc,
    ];
    let mut table = Table::new("machine", columns);
    let rows = coverage.machines.iter().map(|it| Row {
        name: it.name.clone(),
        style: Style::new(),
        totals: &it.totals,
    });
    table.worst_rows(rows.collect(), MOST_MACHINES, "machines");
    write!(f, "\n{table}")
}

fn files(f: &mut fmt::Formatter<'_>, coverage: &Coverage, room: Room) -> fmt::Result {
    let mut table = Table::new("file", FILE_COLUMNS);
    let files = coverage.files.iter();
    let files = files.filter(|file| file.totals.iter().any(|(_, total)| total.total > 0));
    let rows = files.map(|file| Row {
        name: file.path.clone(),
        style: Style::new(),
        totals: &file.totals,
    });
    table.worst_rows(rows.collect(), room.files, "files");
    table.row("total", HEADING, &coverage.totals);
    write!(f, "{table}")?;
    let others = |metric: &Metric| !FILE_COLUMNS.contains(metric) && !is_of_machine(*metric);
    writeln!(f, "{}", shares(&coverage.totals, others))?;
    // CI services find the percentage by a pattern for cargo-llvm-cov's row.
    let lines = coverage.totals[Metric::Lines];
    if let Some(share) = (lines.covered * 10_000).checked_div(lines.total) {
        let (all, missed) = (lines.total, lines.total - lines.covered);
        writeln!(
            f,
            "TOTAL {all} {missed} {}.{:02}% (lines, missed, covered)",
            share / 100,
            share % 100
        )?;
    }
    match coverage.files.iter().filter(|file| file.dwarf).count() {
        0 => Ok(()),
        count => writeln!(
            f,
            "The reports also have lines from DWARF in {}, outside the totals.",
            counted(count, "file")
        ),
    }
}

fn is_of_machine(metric: Metric) -> bool {
    !metric.is_of_source() && metric != Metric::Requirements
}

fn shares(totals: &Totals, wanted: impl Fn(&Metric) -> bool) -> String {
    let shown = totals
        .iter()
        .filter(|(metric, total)| wanted(metric) && total.total > 0);
    shown
        .map(|(metric, total)| format!("{metric} {}", share(total)))
        .join(", ")
}

fn machine(
    f: &mut fmt::Formatter<'_>,
    machine: &MachineCoverage,
    only: Option<&[usize]>,
    room: Room,
) -> fmt::Result {
    let against = match &machine.spec {
        Some(spec) => format!("against {}", one_line(&spec.model.place.file)),
        None => format!(
            "without a spec, took {}",
            counted(machine.transitions.len(), "distinct transition")
        ),
    };
    writeln!(
        f,
        "\n{HEADING}Machine {}{HEADING:#}, {against}",
        one_line(&machine.name)
    )?;
    writeln!(
        f,
        "{}",
        shares(&machine.totals, |metric| is_of_machine(*metric))
    )?;
    if !machine.stepped() {
        return writeln!(f, "It is declared, but no test made a step of it.");
    }
    let arrows_out = machine.spec.as_ref().map(|_| Metric::Transitions);
    let mut table = Table::new("state", STATE_COLUMNS.into_iter().chain(arrows_out));
    let mut rows = Vec::new();
    for (at, state) in machine.states.iter().enumerate() {
        let (name, style) = if state.reached {
            (state.name.clone(), Style::new())
        } else {
            (
                format!("{} (not reached)", state.name),
                AnsiColor::Red.on_default(),
            )
        };
        if only.is_none_or(|only| only.contains(&at)) {
            rows.push(Row {
                name,
                style,
                totals: &state.totals,
            });
        }
    }
    table.worst_rows(rows, room.states, "states");
    write!(f, "{table}")?;
    if !machine.writes.is_empty() {
        let ran = machine
            .writes
            .iter()
            .filter(|(_, has_run)| *has_run)
            .count();
        writeln!(
            f,
            "Its state is written at {}, of which {ran} ran.",
            counted(machine.writes.len(), "place")
        )?;
    }
    if machine.sampled() > 0 {
        let sampled = counted(machine.sampled(), "transition");
        writeln!(
            f,
            "{sampled} came only from sampling the state, which may hide states in between."
        )?;
    }
    room.list(f, "Uncovered arrows", machine.uncovered().map(words::arrow))?;
    let by_ends = machine
        .arrows
        .iter()
        .filter(|arrow| arrow.counted && arrow.count > 0 && arrow.by_ends_only);
    room.list(
        f,
        "Arrows matched only by their ends, since their labels name no event or pick a payload",
        by_ends.map(|it| {
            format!(
                "{}, taken on `{}`",
                words::arrow(it),
                it.events.join("`, `")
            )
        }),
    )?;
    super::data::machine(f, machine, room)?;
    let allowances = machine.conformance.allowances.iter();
    room.list(
        f,
        "Allowances",
        allowances.map(|it| format!("{}: {}", it.description, it.reason)),
    )
}
