//! Reads requirements from a table, as a spreadsheet saves it.

use csv::StringRecord;
use statecov_model::sheet::rows;
use statecov_model::{Place, Problem, SpecError, Warning};

use super::Requirement;
use super::columns::{Column, ColumnKeys};
use super::requirement::MANUAL;

/// How many rows of titles and notes may stand above the header.
const HEADER_WITHIN: usize = 50;

/// A last row, which a quote that is never closed takes in.
const END: &str = "\u{3}";

struct Header {
    delimiter: u8,
    record: StringRecord,
    columns: Vec<(Column, usize)>,
}

/// A row's cells without quotes, or Markdown's emphasis.
fn headings(record: &StringRecord) -> Vec<&str> {
    record
        .iter()
        .map(|cell| cell.trim_matches(['"', '*', '`']))
        .collect()
}

/// Whether a row is the `|---|:-:|` under the header of a Markdown table.
fn is_rule(record: &StringRecord) -> bool {
    let text = record.as_slice();
    record.len() > 1 && text.contains('-') && text.chars().all(|c| matches!(c, '-' | ':'))
}

/// The row, and the delimiter, that give the most known headings with an id among them.
fn header(text: &str, keys: &ColumnKeys) -> Option<Header> {
    let mut candidates = Vec::new();
    for delimiter in *b",;\t|" {
        let rows = rows(text, delimiter).take(HEADER_WITHIN);
        candidates.extend(rows.filter_map(|record| Header::of(&record, delimiter, keys)));
    }
    candidates
        .into_iter()
        .min_by_key(|header| std::cmp::Reverse(header.columns.len()))
}

/// What one file holds.
pub(super) struct Sheet {
    pub(super) requirements: Vec<Requirement>,
    pub(super) headings: Vec<String>,
}

pub(super) fn read(
    file: &Place,
    text: &str,
    keys: &ColumnKeys,
    warnings: &mut Vec<Warning>,
) -> Result<Sheet, SpecError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let header = header(&text, keys).ok_or_else(|| {
        SpecError::new(
            Problem::Syntax,
            file,
            "no row has the heading `id`",
            format!("add a header, or give your heading as `id` under `[requirements.columns]`; see {MANUAL}"),
        )
    })?;
    let place = |record: &StringRecord| {
        let (byte, line) = record
            .position()
            .map_or((0, 0), |at| (at.byte() as usize, at.line() as usize));
        // A row's position lies before the blank lines above it.
        let blank = text
            .bytes()
            .skip(byte)
            .take_while(|&byte| byte == b'\n')
            .count();
        Place::new(file.file.clone(), (line + blank) as u32)
    };
    let all: Vec<StringRecord> = rows(&format!("{text}\n{END}"), header.delimiter).collect();
    let (last, all) = all.split_last().expect("it has the end");
    if last.as_slice() != END {
        let (message, cure) = (
            "a quote in this row is never closed",
            "close it, and write a quote inside a cell twice",
        );
        return Err(SpecError::new(Problem::Syntax, &place(last), message, cure));
    }
    let (mut requirements, mut all_headings) = (Vec::new(), Vec::new());
    for (header, records) in tables(all, &header, keys, &place, warnings) {
        for message in header.doubts(keys, &records) {
            warnings.push(Warning::at(&place(&header.record), message));
        }
        all_headings.extend(headings(&header.record).into_iter().map(str::to_owned));
        for record in records {
            requirements.extend(header.checked(record, place(record))?);
        }
    }
    Ok(Sheet {
        requirements,
        headings: all_headings,
    })
}

/// The rows under the best header, and under each other one that has links.
fn tables<'r>(
    all: &'r [StringRecord],
    best: &Header,
    keys: &ColumnKeys,
    place: &dyn Fn(&StringRecord) -> Place,
    warnings: &mut Vec<Warning>,
) -> Vec<(Header, Vec<&'r StringRecord>)> {
    let (mut tables, mut in_other_table) = (Vec::<(Header, Vec<_>)>::new(), false);
    for (at, record) in all.iter().enumerate() {
        let is_apart =
            |above: &StringRecord| above.len() == 1 || place(above).line + 1 < place(record).line;
        let starts_table = best.delimiter == b'|'
            && all[..at].last().is_some_and(is_apart)
            && all.get(at + 1).is_some_and(is_rule);
        let header = Header::of(record, best.delimiter, keys);
        if let Some(header) = header.filter(|it| it.has_links() || it.record == best.record) {
            in_other_table = false;
            tables.push((header, Vec::new()));
        } else if let Some((_, records)) = tables.last_mut() {
            if starts_table {
                in_other_table = true;
                let message =
                    "this table is not read, since it has other headings than the requirements";
                warnings.push(Warning::at(&place(record), message.to_owned()));
            } else if !in_other_table && !is_rule(record) {
                records.push(record);
            }
        }
    }
    tables
}

impl Header {
    /// None unless the row has a heading for ids.
    fn of(record: &StringRecord, delimiter: u8, keys: &ColumnKeys) -> Option<Self> {
        let columns = keys.find(&headings(record));
        matches!(columns.first(), Some((Column::Id, _))).then(|| Self {
            delimiter,
            record: record.clone(),
            columns,
        })
    }

    fn has_links(&self) -> bool {
        self.columns
            .iter()
            .any(|it| matches!(it.0, Column::Links(_)))
    }

    /// A row's requirement, if it is one.
    fn checked(
        &self,
        record: &StringRecord,
        place: Place,
    ) -> Result<Option<Requirement>, SpecError> {
        let requirement = self.requirement(record, place);
        let refuse = |message: &str, cure: &str| {
            Err(SpecError::new(
                Problem::Syntax,
                &requirement.place,
                message,
                cure,
            ))
        };
        if record
            .iter()
            .skip(self.record.len())
            .any(|cell| !cell.is_empty())
        {
            return refuse(
                "this row has more cells than the header",
                "put a cell that holds the delimiter in quotes",
            );
        } else if !requirement.id.is_empty() {
            return Ok(Some(requirement));
        } else if !(requirement.links.is_empty() && requirement.refines.is_empty()) {
            return refuse(
                "this row has links and no id",
                "give it an id, or move its links to the row above",
            );
        }
        Ok(None)
    }

    /// What is wrong with not reading each of the other columns.
    fn doubts(&self, keys: &ColumnKeys, records: &[&StringRecord]) -> Vec<String> {
        let mut doubts = Vec::new();
        for (at, heading) in headings(&self.record).into_iter().enumerate() {
            if self.columns.iter().all(|&(_, used)| used != at) {
                let cells = records.iter().filter_map(|record| record.get(at));
                let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
                doubts.extend(keys.doubt(heading, &cells));
            }
        }
        doubts
    }

    fn requirement(&self, record: &StringRecord, place: Place) -> Requirement {
        let mut requirement = Requirement {
            place,
            ..Requirement::default()
        };
        for &(column, position) in &self.columns {
            let cell = record.get(position).unwrap_or_default();
            match column {
                Column::Id => requirement.id = cell.trim_matches('`').to_owned(),
                Column::Title => requirement.title = cell.to_owned(),
                Column::Machine => requirement.machine = items(cell).next(),
                Column::Refines => requirement.refines.extend(items(cell)),
                Column::Links(kind) => requirement
                    .links
                    .extend(items(cell).map(|item| (kind, item))),
            }
        }
        requirement
    }
}

/// The entries of one cell. A dash stands for none.
fn items(cell: &str) -> impl Iterator<Item = String> {
    let items = statecov_model::brackets::split_unnested(cell, &[';', ',', '\n']).into_iter();
    items
        .filter(|item| !matches!(*item, "-" | "–" | "—") && !item.eq_ignore_ascii_case("n/a"))
        .map(|item| item.trim_matches('`').to_owned())
}
