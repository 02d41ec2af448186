//! statecov.json.

use std::io::{self, BufWriter, Write};

use statecov_coverage::document::Document;

/// The document's text, on one line.
pub fn json(document: &Document) -> String {
    serde_json::to_string(document).expect("every key is a string or a number") + "\n"
}

/// Writes that text without holding it.
pub fn write_json(document: &Document, file: impl Write) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, file);
    serde_json::to_writer(&mut file, document)?;
    file.write_all(b"\n")?;
    file.flush()
}
