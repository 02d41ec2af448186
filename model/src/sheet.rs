//! Tables as a spreadsheet saves them.

use csv::{ReaderBuilder, StringRecord, Trim};

/// Every row, the header too, with its cells trimmed.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All);
    // Text that is already decoded, in rows of any length, gives no error.
    builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}
