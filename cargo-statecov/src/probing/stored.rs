//! Where the wrapper leaves each unit for the command, and how the command finds the current ones.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cargo_metadata::{Artifact, BuildScript, PackageId, Target};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use statecov_coverage::run::checksum;
use statecov_instrument::unit::Unit;

use super::blame::Concessions;
use super::build_script;
use super::recipe::digest;
use super::settings::{BUILD_VARIABLE, Settings};

const IDENTITY: &str = "identity";
const UNIT: &str = "unit";
const CONCESSIONS: &str = "concessions";
const FAULTY: &str = "faulty";
const EXPANSIONS: &str = "expansions";

/// What cargo says that a build consists of.
#[derive(Clone, Default)]
pub struct Products {
    /// What it compiled, or found fresh.
    pub artifacts: Vec<Artifact>,
    /// What each build script made.
    pub scripts: Vec<BuildScript>,
}

impl Products {
    /// Whether a package's target was compiled, as a test or not.
    pub fn has(&self, package: &PackageId, target: &Target) -> bool {
        self.artifacts.iter().any(|it| {
            it.package_id == *package
                && it.target.name == target.name
                && it.target.kind == target.kind
        })
    }
}

/// What the wrapper kept of a build.
#[derive(Default)]
pub struct Compiled {
    /// The probed crates.
    pub units: Vec<Unit>,
    /// What proc macros and build scripts recorded while it was made.
    pub data_files: Vec<PathBuf>,
    /// Those of [`Identity::checksums`], for every crate.
    pub checksums: BTreeMap<String, u32>,
}

/// What ties a unit to one of cargo's artifacts.
#[derive(Debug, Serialize, Deserialize)]
pub struct Identity {
    /// The crate's root file.
    pub root: PathBuf,
    pub is_test: bool,
    pub outputs: Vec<PathBuf>,
    /// Of the workspace's Rust files that it was compiled from, test code included.
    pub checksums: BTreeMap<String, u32>,
}

/// The folder of one unit.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct UnitFolder(PathBuf);

fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    postcard::from_bytes(&fs::read(path)?)
        .map_err(|_| io::Error::other("it is damaged; run `cargo statecov clean`"))
}

fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    fs::write(path, postcard::to_stdvec(value).map_err(io::Error::other)?)
}

fn build() -> String {
    env::var(BUILD_VARIABLE).unwrap_or_default()
}

impl UnitFolder {
    /// Starts a unit, which is not to be found until it is stored.
    pub fn new(settings: &Settings, name: &str, variant: &impl Hash) -> io::Result<Self> {
        let folder = Self(
            settings
                .folder()
                .join("units")
                .join(format!("{name}-{}", digest(variant))),
        );
        fs::create_dir_all(&folder.0)?;
        if folder.path(IDENTITY).exists() {
            fs::remove_file(folder.path(IDENTITY))?;
        }
        Ok(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// What the last build of this unit had to give up.
    pub fn concessions(&self) -> Concessions {
        let mut concessions: Concessions = read(&self.path(CONCESSIONS))
            .ok()
            .filter(|it: &Concessions| it.build == build())
            .unwrap_or_default();
        concessions.build = build();
        concessions
    }

    pub fn store(
        &self,
        identity: &Identity,
        unit: &Unit,
        concessions: &Concessions,
    ) -> io::Result<()> {
        write(&self.path(UNIT), unit)?;
        let mut none = Concessions::default();
        none.build = build();
        write(
            &self.path(CONCESSIONS),
            if concessions.is_doubtful {
                &none
            } else {
                concessions
            },
        )?;
        write(&self.path(IDENTITY), identity)
    }

    /// Stores a crate that is in no report, for the sake of what proc macros ran for it.
    pub fn store_unreported(&self, identity: &Identity) -> io::Result<()> {
        if self.path(UNIT).exists() {
            fs::remove_file(self.path(UNIT))?;
        }
        write(&self.path(CONCESSIONS), &self.concessions())?;
        write(&self.path(IDENTITY), identity)
    }

    /// An empty folder for what proc macros record in one compilation, which lasts as long as its output.
    pub fn fresh_expansions(&self) -> io::Result<PathBuf> {
        let folder = self.path(EXPANSIONS);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    /// None for a crate that is in no report.
    fn unit(&self) -> io::Result<Option<Unit>> {
        let path = self.path(UNIT);
        path.exists().then(|| read(&path)).transpose()
    }

    pub fn mark_faulty(&self, crate_name: &str) -> io::Result<()> {
        fs::write(self.path(FAULTY), crate_name)
    }
}

fn folders(settings: &Settings) -> impl Iterator<Item = UnitFolder> {
    let entries = fs::read_dir(settings.folder().join("units"))
        .into_iter()
        .flatten()
        .flatten();
    entries
        .map(|entry| entry.path())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(UnitFolder)
}

/// A file that cargo takes for a source of every probed crate. Only [`forget_units`] makes it newer.
pub(super) fn stamp(settings: &Settings) -> io::Result<PathBuf> {
    let path = settings.folder().join("stamp");
    match fs::File::create_new(&path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        file => file?.set_modified(std::time::UNIX_EPOCH)?,
    }
    Ok(path)
}

/// Takes every unit out of the reports until cargo has built it again, which cargo then does when it needs it.
pub fn forget_units(build_folder: &Path) -> io::Result<()> {
    let settings = Settings {
        build_folder: build_folder.into(),
        ..Settings::default()
    };
    for identity in folders(&settings)
        .map(|folder| folder.path(IDENTITY))
        .filter(|path| path.exists())
    {
        fs::write(stamp(&settings)?, "forgotten")?;
        fs::remove_file(identity)?;
    }
    for file in data_files(&settings.script_folder()) {
        fs::remove_file(file)?;
    }
    Ok(())
}

/// After a failed build: the errors in machine declarations that caused it, which mean exit 2.
pub fn declaration_errors(settings: &Settings) -> BTreeSet<String> {
    let mut errors = BTreeSet::new();
    for folder in folders(settings) {
        // The mark is removed, so that a later build that fails for another reason does not find it.
        let mark = folder.path(FAULTY);
        if let Ok(name) = fs::read_to_string(&mark)
            && fs::remove_file(mark).is_ok()
        {
            errors.insert(format!(
                "a machine of crate `{name}` cannot be measured; see above"
            ));
        }
    }
    errors
}

/// Cargo links or copies an output to its final name.
fn is_copy(output: &Path, file: &Path) -> bool {
    let length = |path| fs::metadata(path).ok().map(|it| it.len());
    let bytes = |path| fs::read(path).ok();
    length(output).is_some() && length(output) == length(file) && bytes(output) == bytes(file)
}

/// The unit that made an artifact. Of several that could have, it is the latest.
fn maker<'a>(artifact: &Artifact, stored: &'a [(UnitFolder, Identity)]) -> Option<&'a UnitFolder> {
    let root = path_clean::clean(&artifact.target.src_path);
    let has = |unit: &Identity, is_same: fn(&Path, &Path) -> bool| {
        let is_output = |file: &Path| unit.outputs.iter().any(|it| is_same(it, file));
        artifact.filenames.iter().any(|it| is_output(it.as_ref()))
    };
    let mut makers: Vec<_> = stored
        .iter()
        .filter(|(_, it)| has(it, |a, b| a == b))
        .collect();
    if makers.is_empty() {
        makers.extend(
            stored
                .iter()
                .filter(|(_, it)| it.root == root && it.is_test == artifact.profile.test),
        );
    }
    makers.sort_by_cached_key(|(folder, _)| {
        Reverse(
            fs::metadata(folder.path(IDENTITY))
                .and_then(|it| it.modified())
                .ok(),
        )
    });
    let copied = makers
        .iter()
        .find(|(_, it)| makers.len() > 1 && has(it, is_copy));
    copied.or(makers.first()).map(|(folder, _)| folder)
}

fn data_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.map(|entry| entry.path());
    files
        .filter(|file| file.extension().is_some_and(|it| it == "data"))
        .collect()
}

/// What lies behind a build's products, or without any, all whose sources have not changed since.
pub fn compiled(settings: &Settings, products: Option<&Products>) -> io::Result<Compiled> {
    let mut stored = Vec::new();
    for folder in folders(settings) {
        if let Ok(identity) = read(&folder.path(IDENTITY)) {
            stored.push((folder, identity));
        }
    }
    let mut compiled = Compiled::default();
    let wanted = match products {
        Some(products) => units_behind(settings, &products.artifacts, &stored)?,
        None => built_units(settings, &stored)?,
    };
    for (folder, identity) in stored.iter().filter(|it| wanted.contains(&it.0)) {
        let is_now =
            |(path, then): (&String, &u32)| checksum_of(&settings.root.join(path)) == Some(*then);
        if products.is_some() || identity.checksums.iter().all(is_now) {
            compiled.checksums.extend(identity.checksums.clone());
        }
        let unit = folder.unit()?;
        if products.is_some() || unit.as_ref().is_none_or(|unit| is_current(settings, unit)) {
            compiled.units.extend(unit);
            compiled
                .data_files
                .extend(data_files(&folder.path(EXPANSIONS)));
        }
    }
    if settings.include_build_script {
        let mut files = data_files(&settings.script_folder());
        if let Some(Products { scripts, .. }) = products {
            let own = scripts
                .iter()
                .map(|it| build_script::data_file(settings, it.out_dir.as_str()));
            let own: BTreeSet<PathBuf> = own.collect();
            files.retain(|file| own.contains(file));
        }
        compiled.data_files.extend(files);
    }
    Ok(compiled)
}

fn built_units<'a>(
    settings: &Settings,
    stored: &'a [(UnitFolder, Identity)],
) -> io::Result<BTreeSet<&'a UnitFolder>> {
    let build = settings.digest(&env::current_exe()?)?;
    let mut built = BTreeSet::new();
    for (folder, identity) in stored {
        // A crate that was built without probes has no digest.
        let is_built = identity.outputs.iter().any(|path| path.exists())
            && read::<Concessions>(&folder.path(CONCESSIONS))
                .is_ok_and(|it| it.build == build || it.build.is_empty());
        if is_built {
            built.insert(folder);
        }
    }
    Ok(built)
}

/// The checksum of a file as it is now. None if it cannot be read as text.
pub fn checksum_of(file: &Path) -> Option<u32> {
    fs::read_to_string(file).ok().map(|text| checksum(&text))
}

fn is_current(settings: &Settings, unit: &Unit) -> bool {
    unit.files.iter().all(|file| {
        fs::read_to_string(settings.root.join(&file.path))
            .is_ok_and(|text| text.trim_start_matches('\u{feff}') == file.source)
    })
}

fn units_behind<'a>(
    settings: &Settings,
    artifacts: &[Artifact],
    stored: &'a [(UnitFolder, Identity)],
) -> io::Result<BTreeSet<&'a UnitFolder>> {
    let mut wanted = BTreeSet::new();
    for artifact in artifacts {
        let is_script = artifact.target.is_custom_build();
        let is_probed =
            is_of(&settings.members, artifact) && (!is_script || settings.include_build_script);
        let is_unreported = is_of(&settings.unreported, artifact) && !is_script;
        if !is_probed && !is_unreported {
            continue;
        }
        let Some(folder) = maker(artifact, stored) else {
            if is_unreported {
                continue;
            }
            let name = &artifact.target.name;
            return Err(io::Error::other(format!(
                "`{name}` was built without statecov, perhaps by a compiler cache; run `cargo statecov clean`, and unset RUSTC_WRAPPER if this comes back"
            )));
        };
        wanted.insert(folder);
    }
    Ok(wanted)
}

/// Whether an artifact is of a package in one of these folders.
fn is_of(packages: &[PathBuf], artifact: &Artifact) -> bool {
    let folder = artifact.manifest_path.parent();
    folder.is_some_and(|folder| packages.iter().any(|package| package == folder))
}
