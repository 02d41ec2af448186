//! Reads requirements from a table, as a spreadsheet saves it.

use csv::StringRecord;
use statecov_model::sheet::rows;
use statecov_model::{Place, Problem, SpecError, Warning};

use super::Requirement;
use super::columns::{Column, ColumnKeys};
use super::requirement::MANUAL;

/// How many rows of titles and notes may stand above the header.
const HEADER_WITHIN: usize = 50;

struct Header {
    delimiter: u8,
    /// How many rows stand above it.
    row: usize,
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
        for (row, record) in rows(text, delimiter).take(HEADER_WITHIN).enumerate() {
            let columns = keys.find(&headings(&record));
            if matches!(columns.first(), Some((Column::Id, _))) {
                candidates.push(Header {
                    delimiter,
                    row,
                    record,
                    columns,
                });
            }
        }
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
    let all: Vec<StringRecord> = rows(&text, header.delimiter).skip(header.row).collect();
    let mut records = Vec::new();
    let mut in_other_table = false;
    for (at, record) in all.iter().enumerate().skip(1) {
        let above = &all[at - 1];
        let is_apart = above.len() == 1 || place(above).line + 1 < place(record).line;
        if *record == header.record {
            in_other_table = false;
        } else if header.delimiter == b'|' && is_apart && all.get(at + 1).is_some_and(is_rule) {
            in_other_table = true;
            let message =
                "this table is not read, since it has other headings than the requirements";
            warnings.push(Warning::at(&place(record), message.to_owned()));
        } else if !in_other_table && !is_rule(record) {
            records.push(record.clone());
        }
    }
    for message in header.doubts(keys, &records) {
        warnings.push(Warning::at(&place(&header.record), message));
    }
    let mut requirements = Vec::new();
    for record in records {
        let requirement = header.requirement(&record, place(&record));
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
            .skip(header.record.len())
            .any(|cell| !cell.is_empty())
        {
            return refuse(
                "this row has more cells than the header",
                "put a cell that holds the delimiter in quotes",
            );
        } else if !requirement.id.is_empty() {
            requirements.push(requirement);
        } else if !(requirement.links.is_empty() && requirement.refines.is_empty()) {
            return refuse(
                "this row has links and no id",
                "give it an id, or move its links to the row above",
            );
        }
    }
    let headings = headings(&header.record).into_iter().map(str::to_owned);
    Ok(Sheet {
        requirements,
        headings: headings.collect(),
    })
}

impl Header {
    /// What is wrong with not reading each of the other columns.
    fn doubts(&self, keys: &ColumnKeys, records: &[StringRecord]) -> Vec<String> {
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
