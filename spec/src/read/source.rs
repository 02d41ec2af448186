//! The text of a diagram, and the files that it may include.

use std::io;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::UTF_8;

use crate::{Place, Problem, SpecError};

/// Gives the bytes of a file: `&|path| std::fs::read(path)`.
pub type Loader<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

/// The most bytes that a diagram may have, with all that it includes.
pub const MAX_BYTES: usize = 64 << 20;

/// A file's text, or a fenced part of it. Lines end in `\n` alone.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub(super) file: Arc<str>,
    pub(super) text: String,
    /// The line of the file on which the text starts.
    pub(super) first_line: u32,
}

impl Source {
    pub(super) fn path(&self) -> &Path {
        Path::new(&*self.file)
    }

    pub(super) fn stem(&self) -> String {
        self.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn whole(&self) -> Place {
        Place::new(self.file.clone(), 0)
    }

    /// The trimmed lines.
    pub(super) fn lines(&self) -> impl Iterator<Item = (Place, &str)> {
        (self.first_line..)
            .zip(self.text.lines())
            .map(|(line, text)| (Place::new(self.file.clone(), line), text.trim()))
    }

    /// A table that turns byte offsets into places.
    pub(super) fn places(&self) -> impl Fn(usize) -> Place + use<> {
        let breaks: Vec<usize> = self.text.match_indices('\n').map(|(at, _)| at).collect();
        let (file, first_line) = (self.file.clone(), self.first_line);
        move |offset| Place::new(file.clone(), first_line + breaks.partition_point(|&at| at < offset) as u32)
    }
}

/// Opens files through the loader.
pub(super) struct Files<'a> {
    loader: Loader<'a>,
}

impl<'a> Files<'a> {
    pub(super) fn new(loader: Loader<'a>) -> Self {
        Self { loader }
    }

    pub(super) fn open(&self, path: &Path) -> Result<Source, SpecError> {
        let file: Arc<str> = path.to_string_lossy().into();
        let place = Place::new(file.clone(), 0);
        let bytes = (self.loader)(path).map_err(|error| {
            SpecError::new(
                Problem::Unreadable,
                &place,
                format!("cannot read the file: {error}"),
                "check the path",
            )
        })?;
        let (text, _, _) = UTF_8.decode(&bytes);
        Ok(Source { file, text: text.replace("\r\n", "\n").replace('\r', "\n"), first_line: 1 })
    }
}
