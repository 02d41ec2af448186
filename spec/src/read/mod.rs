//! Diagram files in, models out.

use std::io;
use std::path::Path;

use crate::{Model, SpecError};

/// Gives the bytes of a file: `&|path| std::fs::read(path)`.
pub type Loader<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// Reads every machine in a file, or the one that `file#2` or `file#Name` picks.
pub fn read(_spec: &str, _loader: Loader<'_>) -> Result<Vec<Model>, SpecError> {
    todo!()
}

/// Reads the one machine that `spec` names.
pub fn read_one(_spec: &str, _loader: Loader<'_>) -> Result<Model, SpecError> {
    todo!()
}
