//! Signals as CSV: written from a simulation, and read as a bench or a spreadsheet saves them.

use std::io::Write;
use std::sync::Arc;

use csv::StringRecord;
use statecov_model::{Place, Problem, SpecError, name, sheet};

use super::signal::{self, Moment, Signal, TIME};

const STATE: &str = "state";
const MISSION: &str = "mission";
/// The headings of the time, the best first.
const TIMES: [&str; 8] = [
    TIME,
    "seconds",
    "timestamp",
    "time s",
    "time ms",
    "elapsed",
    "elapsed time",
    "t",
];
/// How many lines of titles and notes may stand above the header.
const HEADER_WITHIN: usize = 200;

/// A table that is being written.
pub struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    names_missions: bool,
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

impl<W: Write> Sheet<W> {
    /// Writes the header. Only a table of several missions names them.
    pub fn new(to: W, signals: &[Signal], names_missions: bool) -> csv::Result<Self> {
        let mut writer = csv::Writer::from_writer(to);
        let names = [TIME].into_iter().chain(signals.iter().map(|it| &*it.name));
        writer.write_record(
            names
                .chain([STATE])
                .chain(names_missions.then_some(MISSION)),
        )?;
        Ok(Self {
            writer,
            names_missions,
        })
    }

    /// Writes a row.
    pub fn add(&mut self, mission: &str, moment: Moment) -> csv::Result<()> {
        self.writer.write_field(moment.time.to_string())?;
        for level in moment.levels {
            self.writer.write_field(format!("{level:?}"))?;
        }
        self.writer.write_record(
            [moment.state]
                .into_iter()
                .chain(self.names_missions.then_some(mission))
                .map(as_text),
        )
    }

    /// Writes what is left.
    pub fn finish(mut self) -> std::io::Result<()> {
        self.writer.flush()
    }
}

/// One sample of a recording.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub line: u32,
    pub time: f64,
    /// One for each of [`Recording::names`]. An empty cell has none.
    pub levels: Vec<Option<f64>>,
    pub state: Option<Arc<str>>,
    pub mission: Option<Arc<str>>,
}

/// A table of signals over time.
#[derive(Clone, Debug)]
pub struct Recording {
    /// Its file.
    pub place: Place,
    /// The signals that it has.
    pub names: Vec<String>,
    /// The headings of its other columns.
    pub unread: Vec<String>,
    pub(super) rows: Vec<Row>,
}

/// A heading without its unit, and that unit: `v [V]`, `time (ms)` or `time/s`.
fn name_and_unit(heading: &str) -> (&str, &str) {
    let heading = heading
        .trim_start_matches(['#', '%'])
        .trim_matches([' ', '"']);
    let (name, unit) = heading.split_once(['[', '(', '/']).unwrap_or((heading, ""));
    (name.trim(), unit.trim_matches([']', ')', ' ']))
}

/// A spreadsheet's errors, such as `#DIV/0!` and `#N/A`, start as a comment does.
fn is_comment(cell: &str) -> bool {
    let is_error = cell == "#N/A" || (cell.ends_with(['!', '?']) && !cell.contains(' '));
    cell.starts_with('#') && !is_error
}

/// How many of a unit make a second.
fn per_second(unit: &str) -> Option<f64> {
    Some(
        match &*unit.trim_matches(['[', ']', '(', ')']).to_lowercase() {
            "" | "s" | "sec" | "secs" | "seconds" => 1.0,
            "ms" | "msec" | "milliseconds" => 1e3,
            "us" | "µs" | "μs" => 1e6,
            "ns" => 1e9,
            "min" => 1.0 / 60.0,
            _ => return None,
        },
    )
}

/// Where the cells of a table are.
struct Header {
    delimiter: u8,
    /// The byte at which it starts, and how many lines stand above it.
    start: (usize, u32),
    record: StringRecord,
    time: usize,
    /// Each signal's column and name.
    signals: Vec<(usize, String)>,
}

impl Header {
    /// The first line that has the time and the most signals.
    fn find(text: &str, wanted: &[&str]) -> Option<Self> {
        let (mut candidates, mut byte) = (Vec::new(), 0);
        for (above, line) in (0..).zip(text.split_inclusive('\n').take(HEADER_WITHIN)) {
            for delimiter in *b",;\t|" {
                candidates.extend(
                    sheet::rows(line, delimiter)
                        .next()
                        .and_then(|it| Self::of(it, delimiter, (byte, above), wanted)),
                );
            }
            byte += line.len();
        }
        candidates
            .into_iter()
            .min_by_key(|it| std::cmp::Reverse(it.signals.len()))
    }

    fn of(
        record: StringRecord,
        delimiter: u8,
        start: (usize, u32),
        wanted: &[&str],
    ) -> Option<Self> {
        let names = Vec::from_iter(record.iter().map(|it| name_and_unit(it).0));
        let is_time = |heading: &str, at: usize| {
            name::same(names[at], heading) && !wanted.contains(&names[at])
        };
        let time = TIMES
            .iter()
            .find_map(|it| (0..names.len()).find(|&at| is_time(it, at)))?;
        let mut signals: Vec<(usize, String)> = Vec::new();
        for (at, heading) in names.iter().enumerate().filter(|&(at, _)| at != time) {
            let found = signal::find(wanted.iter().copied(), &super::fmi::signal_name(heading));
            signals.extend(found.map(|it| (at, wanted[it].to_owned())));
        }
        (!signals.is_empty()).then_some(Self {
            delimiter,
            start,
            time,
            signals,
            record: record.clone(),
        })
    }

    /// The last column with this heading, unless that is a signal's.
    fn column(&self, wanted: &str) -> Option<usize> {
        let is_it = |&at: &usize| {
            name::same(&self.record[at], wanted) && self.signals.iter().all(|it| it.0 != at)
        };
        (0..self.record.len()).rfind(is_it)
    }
}

fn number(cell: &str) -> Option<f64> {
    cell.parse()
        .ok()
        .or_else(|| match &*cell.to_ascii_lowercase() {
            "true" => Some(1.0),
            "false" => Some(0.0),
            // A cell that has a comma has it for its point.
            cell => cell.replace(',', ".").parse().ok(),
        })
}

impl Recording {
    /// Reads the columns of these signals.
    pub fn read(path: &str, bytes: &[u8], signals: &[&str]) -> Result<Self, SpecError> {
        let text = encoding_rs::UTF_8
            .decode(bytes)
            .0
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let refuse = |line, message: String, cure: &str| {
            SpecError::new(Problem::Syntax, &Place::new(path, line), message, cure)
        };
        let cure = format!("add a header such as `{TIME},{}`", signals.join(","));
        let header = Header::find(&text, signals).ok_or_else(|| {
            refuse(
                0,
                format!("no line has the heading `{TIME}` and that of a signal"),
                &cure,
            )
        })?;
        let (body, above) = (&text[header.start.0..], header.start.1);
        let (state, mission) = (header.column(STATE), header.column(MISSION));
        let heading = &header.record[header.time];
        let mut unit = if name::same(heading, "time ms") {
            "ms"
        } else {
            name_and_unit(heading).1
        }
        .to_owned();
        let mut rows: Vec<Row> = Vec::new();
        for record in sheet::rows(body, header.delimiter).skip(1) {
            // A record's position lies before the blank lines above it.
            let (byte, line) = record
                .position()
                .map_or((0, 0), |at| (at.byte() as usize, at.line() as u32));
            let line = above
                + line
                + body
                    .bytes()
                    .skip(byte)
                    .take_while(|&it| it == b'\n')
                    .count() as u32;
            let cell = |at: usize| record.get(at).unwrap_or_default();
            if record.as_slice().is_empty() || is_comment(cell(0)) || record == header.record {
                continue;
            }
            let has_numbers = record.iter().any(|it| number(it).is_some());
            if rows.is_empty() && !has_numbers {
                // It is the row of units.
                unit = Some(cell(header.time).to_owned())
                    .filter(|it| per_second(it).is_some() && !it.is_empty())
                    .unwrap_or(unit);
                continue;
            }
            let no_number = |at| {
                refuse(
                    line,
                    format!("`{}` under `{}` is no number", cell(at), &header.record[at]),
                    "correct the cell, or start the line with `#`",
                )
            };
            if record
                .iter()
                .skip(header.record.len())
                .any(|it| !it.is_empty())
            {
                return Err(refuse(
                    line,
                    "this row has more cells than the header".to_owned(),
                    "write numbers with a point, or put semicolons between the cells",
                ));
            }
            let scale = per_second(&unit).ok_or_else(|| {
                refuse(
                    above + 1,
                    format!("`{unit}` is no unit of time"),
                    "write `s`, `ms` or `us`",
                )
            })?;
            let time = number(cell(header.time))
                .filter(|it| it.is_finite())
                .ok_or_else(|| no_number(header.time))?
                / scale;
            let level = |&(at, _): &(usize, String)| match cell(at) {
                "" => Ok(None),
                text => number(text).map(Some).ok_or_else(|| no_number(at)),
            };
            // Most rows have the words of the one before.
            let last = rows.last();
            let word = |at: Option<usize>, last: Option<&Arc<str>>| {
                let text = cell(at?).trim_start_matches('\'');
                (!text.is_empty()).then(|| {
                    last.filter(|it| ***it == *text)
                        .cloned()
                        .unwrap_or_else(|| text.into())
                })
            };
            let row = Row {
                line,
                time,
                levels: header.signals.iter().map(level).collect::<Result<_, _>>()?,
                state: word(state, last.and_then(|it| it.state.as_ref())),
                mission: word(mission, last.and_then(|it| it.mission.as_ref())),
            };
            if last.is_some_and(|it| it.mission == row.mission && it.time > time) {
                return Err(refuse(
                    line,
                    "the time goes back here".to_owned(),
                    "sort the rows by their time",
                ));
            }
            rows.push(row);
        }
        let is_read = |at: usize| {
            [Some(header.time), state, mission].contains(&Some(at))
                || header.signals.iter().any(|it| it.0 == at)
        };
        let unread = header
            .record
            .iter()
            .enumerate()
            .filter(|&(at, it)| !is_read(at) && !it.is_empty());
        let recording = Self {
            place: Place::new(path, 0),
            unread: unread.map(|(_, it)| it.to_owned()).collect(),
            names: header.signals.into_iter().map(|it| it.1).collect(),
            rows,
        };
        match (0..recording.names.len())
            .find(|&at| recording.rows.iter().all(|it| it.levels[at].is_none()))
        {
            Some(at) => Err(refuse(
                above + 1,
                format!("the column `{}` has no value", recording.names[at]),
                "record it, or remove the column",
            )),
            None => Ok(recording),
        }
    }

    /// Whether its rows say which mission they are of.
    pub fn names_missions(&self) -> bool {
        self.rows.iter().any(|it| it.mission.is_some())
    }

    /// The rows of a mission, of which there is at least one.
    pub(super) fn rows_of(&self, mission: &str) -> Result<Vec<&Row>, SpecError> {
        let is_meant = |row: &&Row| row.mission.as_deref().is_none_or(|it| it == mission);
        let rows = Vec::from_iter(self.rows.iter().filter(is_meant));
        if rows.is_empty() {
            let message = format!("it has no row of the mission `{mission}`");
            return Err(SpecError::new(
                Problem::Reference,
                &self.place,
                message,
                "pick its mission with `--mission`",
            ));
        }
        Ok(rows)
    }

    /// Shows each row of a mission as a moment of a plant that has its signals. An empty cell has the value before it.
    pub fn replay(&self, mission: &str, observe: &mut dyn FnMut(Moment)) -> Result<(), SpecError> {
        let mut levels = vec![f64::NAN; self.names.len()];
        for row in self.rows_of(mission)? {
            for (level, new) in levels.iter_mut().zip(&row.levels) {
                *level = new.unwrap_or(*level);
            }
            observe(Moment {
                time: row.time,
                levels: &levels,
                state: row.state.as_deref().unwrap_or_default(),
                mode: "",
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::is_comment;

    #[test]
    fn a_row_that_starts_with_a_spreadsheets_error_is_no_comment() {
        for error in ["#DIV/0!", "#N/A", "#NAME?"] {
            assert!(!is_comment(error), "{error}");
        }
        assert!(is_comment("#") && is_comment("# Probe replaced!"));
    }
}
