//! statecov.json.

use std::io::{self, Write};

use statecov_coverage::Coverage;
use statecov_coverage::document::Document;

/// The document's text, on one line.
pub fn json(document: &Document) -> String {
    serde_json::to_string(document).expect("every key is a string or a number") + "\n"
}

/// Writes that text without holding it.
pub fn write_json(coverage: &Coverage, mut file: impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut file, &Document::streamed(coverage))?;
    file.write_all(b"\n")
}
