//! Opens an FMU's archive, and unpacks what this system needs of it. None of its code runs in this process.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use statecov_model::Place;
use statecov_model::settings::{MAX_BYTES, Text};
use statecov_testgen::plant::fmi::Description;
use zip::ZipArchive;

use crate::config::MachineEntry;
use crate::error::{Error, OnFile, Result};
use crate::store;

const DESCRIPTION: &str = "modelDescription.xml";
const RESOURCES: &str = "resources";
/// The most that is unpacked.
const MOST_BYTES: u64 = 4 << 30;
const MOST_FILES: usize = 100_000;
/// What the path of a URI must escape.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b':')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub(super) struct Fmu {
    pub description: Description,
    path: PathBuf,
    /// The key that names it, and what that says.
    named: (Place, String),
}

/// An FMU in a folder.
pub(super) struct Unpacked<'a> {
    pub description: &'a Description,
    pub library: String,
    /// Its folder of resources, as its version of the standard spells that.
    pub resources: String,
}

fn refusal((place, name): &(Place, String), why: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot use `{name}`: {why}"))
        .at(place)
        .help("export it again, for co-simulation in FMI 2 or 3")
}

fn archive(path: &Path, named: &(Place, String)) -> Result<ZipArchive<File>> {
    ZipArchive::new(File::open(path).cannot("read", path)?).map_err(|error| refusal(named, error))
}

impl Fmu {
    pub fn open(entry: &MachineEntry, key: &Text) -> Result<Self> {
        let (path, named) = (
            entry.existing(key)?,
            (entry.file.place(key), key.get_ref().clone()),
        );
        let (mut archive, mut bytes) = (archive(&path, &named)?, Vec::new());
        let listed = archive
            .by_name(DESCRIPTION)
            .map_err(|_| refusal(&named, format!("it has no {DESCRIPTION}")))?;
        listed
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| refusal(&named, error))?;
        if bytes.len() > MAX_BYTES {
            return Err(refusal(
                &named,
                format!("its description has more than {MAX_BYTES} bytes"),
            ));
        }
        let description = Description::read(&bytes).map_err(|why| refusal(&named, why))?;
        Ok(Self {
            description,
            path,
            named,
        })
    }

    /// Empties a folder, and unpacks it there.
    pub fn unpack(&self, folder: &Path) -> Result<Unpacked<'_>> {
        let mut archive = archive(&self.path, &self.named)?;
        let library = self.library(&archive)?;
        if archive.len() > MOST_FILES
            || archive
                .decompressed_size()
                .is_some_and(|it| it > u128::from(MOST_BYTES))
        {
            return Err(refusal(
                &self.named,
                format!("it has more than {MOST_FILES} files or {MOST_BYTES} bytes"),
            ));
        }
        store::remove(folder)?;
        fs::create_dir_all(folder.join(RESOURCES)).cannot("create", folder)?;
        let mut room = MOST_BYTES;
        for index in 0..archive.len() {
            let entry = archive
                .by_index(index)
                .map_err(|error| refusal(&self.named, error))?;
            let inside = Path::new(&entry.name().replace('\\', "/")).to_owned();
            if inside.components().any(|it| {
                !matches!(
                    it,
                    std::path::Component::Normal(_) | std::path::Component::CurDir
                )
            }) {
                return Err(refusal(
                    &self.named,
                    format!("its entry {:?} lies outside its folder", entry.name()),
                ));
            }
            let is_needed = inside.starts_with(RESOURCES)
                || library.parent().is_some_and(|it| inside.starts_with(it));
            if !is_needed || entry.is_dir() {
                continue;
            }
            // A link becomes a plain file, so nothing is ever written through one.
            let path = folder.join(inside);
            let made =
                fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create(&path));
            let written = io::copy(
                &mut entry.take(room + 1),
                &mut made.cannot("create", &path)?,
            );
            let too_large = || refusal(&self.named, format!("it has more than {MOST_BYTES} bytes"));
            room = room
                .checked_sub(written.map_err(|error| refusal(&self.named, error))?)
                .ok_or_else(too_large)?;
        }
        let resources = folder.join(RESOURCES).to_string_lossy().into_owned();
        Ok(Unpacked {
            description: &self.description,
            library: folder.join(library).to_string_lossy().into_owned(),
            resources: match self.description.version {
                2 => format!(
                    "file:///{}",
                    utf8_percent_encode(
                        resources
                            .replace(MAIN_SEPARATOR, "/")
                            .trim_start_matches('/'),
                        ESCAPED
                    )
                ),
                _ => format!("{resources}{MAIN_SEPARATOR}"),
            },
        })
    }

    fn library(&self, archive: &ZipArchive<File>) -> Result<PathBuf> {
        let names = Vec::from_iter(archive.file_names().map(|it| it.replace('\\', "/")));
        let places = self.description.libraries();
        if let Some(found) = places.iter().find(|it| names.contains(it)) {
            return Ok(found.into());
        }
        let systems = names
            .iter()
            .filter_map(|it| Some(it.strip_prefix("binaries/")?.split_once('/')?.0));
        let systems =
            match Vec::from_iter(std::collections::BTreeSet::from_iter(systems)).join(", ") {
                none if none.is_empty() => "it has no binaries".to_owned(),
                some => format!("it has binaries for {some}"),
            };
        let why = format!(
            "it lacks this platform's {}; {systems}",
            places.join(" or ")
        );
        Err(refusal(&self.named, why).help("export it for this platform"))
    }
}
