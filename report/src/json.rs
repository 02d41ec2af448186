//! statecov.json.

use std::io::{self, Write};

use serde::Serialize;
use statecov_coverage::document::Document;

/// The document's text, on one line.
pub fn json(document: &Document) -> String {
    serde_json::to_string(document).expect("every key is a string or a number") + "\n"
}

/// Writes that text without holding it.
pub fn write_json(document: &Document<impl Serialize>, mut file: impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut file, document)?;
    file.write_all(b"\n")
}
