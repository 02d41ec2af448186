//! The matrix of states and forbidden events.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use statecov_coverage::words::{counted, one_line};
use unicode_width::UnicodeWidthStr;

use crate::terminal::table::{HEADING, column_widths};

/// What a machine did with one event in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    /// It was not tried, because the spec allows it.
    Allowed,
    /// The state did not change.
    Refused,
    /// The machine went to this state.
    Accepted(String),
    /// It panicked, with this message.
    Panicked(String),
    /// It could not be tried, for this reason.
    Untried(String),
}

impl Cell {
    /// The word for it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Allowed => "-",
            Self::Refused => "no change",
            Self::Accepted(_) => "accepted",
            Self::Panicked(_) => "panicked",
            Self::Untried(_) => "untried",
        }
    }

    fn style(&self) -> Style {
        match self {
            Self::Allowed => Style::new().dimmed(),
            Self::Refused => AnsiColor::Green.on_default(),
            Self::Accepted(_) | Self::Panicked(_) => AnsiColor::Red.on_default().bold(),
            Self::Untried(_) => AnsiColor::Yellow.on_default(),
        }
    }
}

/// The sneak paths of one machine.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub(crate) machine: String,
    pub(crate) events: Vec<String>,
    /// Each state, with a cell for each event.
    pub(crate) rows: Vec<(String, Vec<Cell>)>,
    /// What was not refused, each with the events that show it.
    pub(crate) findings: Vec<(String, String)>,
}

impl Matrix {
    /// A matrix in which all is allowed.
    pub fn new(machine: &str, states: &[String], events: &[String]) -> Self {
        let rows = states
            .iter()
            .map(|state| (state.clone(), vec![Cell::Allowed; events.len()]))
            .collect();
        Self {
            machine: machine.to_owned(),
            events: events.to_vec(),
            rows,
            findings: Vec::new(),
        }
    }

    /// Fills in a cell, which the events of `way` led to.
    pub fn set(&mut self, state: usize, event: usize, cell: Cell, way: Vec<String>) {
        let name = &self.rows[state].0;
        let fired = &self.events[event];
        match &cell {
            Cell::Allowed | Cell::Refused => {}
            Cell::Accepted(to) => self.findings.push((
                format!("accepted: {fired} in {name} leads to {to}"),
                way.join(", "),
            )),
            Cell::Panicked(why) | Cell::Untried(why) => self.findings.push((
                format!("{}: {fired} in {name}: {why}", cell.word()),
                way.join(", "),
            )),
        }
        self.rows[state].1[event] = cell;
    }

    /// Every cell.
    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flat_map(|(_, cells)| cells)
    }

    /// How many cells there are of each kind.
    pub(crate) fn tally(&self) -> String {
        let count = |word: &str| self.cells().filter(|cell| cell.word() == word).count();
        let words = ["no change", "accepted", "panicked", "untried"].into_iter();
        let counts: Vec<String> = words
            .filter(|&it| it != "untried" || count(it) > 0)
            .map(|it| format!("{} {it}", count(it)))
            .collect();
        format!(
            "{}: {}",
            counted(self.cells().count() - count("-"), "sneak path"),
            counts.join(", ")
        )
    }
}

/// The matrix for a terminal, and below it what was not refused.
pub fn text(matrix: &Matrix) -> String {
    let heads = std::iter::once(&matrix.machine)
        .chain(&matrix.events)
        .map(|name| (one_line(name), HEADING));
    let row = |(state, cells): &(String, Vec<Cell>)| {
        let words = cells
            .iter()
            .map(|cell| (cell.word().to_owned(), cell.style()));
        std::iter::once((one_line(state), Style::new()))
            .chain(words)
            .collect()
    };
    let rows: Vec<Vec<(String, Style)>> = std::iter::once(heads.collect())
        .chain(matrix.rows.iter().map(row))
        .collect();
    let widths = column_widths(&rows);
    let mut text = String::new();
    for row in &rows {
        let padded = |((word, style), width): (&(String, Style), &usize)| {
            format!("{style}{word}{style:#}{:1$}", "", width - word.width())
        };
        _ = writeln!(
            text,
            "{}",
            row.iter().zip(&widths).map(padded).join("  ").trim_end()
        );
    }
    text.push('\n');
    for (finding, way) in &matrix.findings {
        _ = writeln!(text, "{}\n    {}", one_line(finding), one_line(way));
    }
    text + &matrix.tally() + "\n"
}
