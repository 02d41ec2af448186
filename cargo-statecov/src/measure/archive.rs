//! Keeps a build's sources and probes inside nextest's archive, so that it can run where nothing was built.
//!
//! They go at the end, in what zstd calls a skippable frame, which nextest passes over.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use statecov_coverage::{Run, saved};

use crate::error::{Error, OnFile, Result};

const SKIPPABLE_FRAME: u32 = 0x184d_2a50;
/// The frame ends with the run's length and this.
const MARK: &[u8; 8] = b"statecov";
const TRAILER: usize = size_of::<u32>() + MARK.len();

pub(super) fn add(archive: &Path, run: &Run) -> Result<()> {
    let run = saved::encode(run);
    let frame = u32::try_from(run.len() + TRAILER).cannot("add to", archive)?;
    let parts: [&[u8]; 5] = [
        &SKIPPABLE_FRAME.to_le_bytes(),
        &frame.to_le_bytes(),
        &run,
        &(run.len() as u32).to_le_bytes(),
        MARK,
    ];
    let file = File::options().append(true).open(archive);
    file.and_then(|mut it| it.write_all(&parts.concat()))
        .cannot("add to", archive)
}

/// None for an archive that nextest made alone, as under `show-env`.
pub(super) fn read(archive: &Path) -> Result<Option<Run>> {
    let Some(bytes) = frame(archive).cannot("read", archive)? else {
        return Ok(None);
    };
    saved::decode(&bytes).map(Some).map_err(|error| {
        Error::new(format!("the build in {} {error}", archive.display()))
            .help("make the archive again with `cargo statecov nextest-archive`")
    })
}

fn frame(archive: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut file = File::open(archive)?;
    let (mut length, mut mark) = ([0; size_of::<u32>()], [0; MARK.len()]);
    file.seek(SeekFrom::End(-(TRAILER as i64)))?;
    file.read_exact(&mut length)?;
    file.read_exact(&mut mark)?;
    if mark != *MARK {
        return Ok(None);
    }
    let length = u32::from_le_bytes(length);
    file.seek(SeekFrom::End(-(TRAILER as i64) - i64::from(length)))?;
    let mut run = vec![0; length as usize];
    file.read_exact(&mut run).map(|()| Some(run))
}
