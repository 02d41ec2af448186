//! A partial copy of the file tree, in which a crate's files have their probes.
//!
//! rustc runs in its usual folder and is given the copy of the root file. It is told to spell each path as that of
//! the original, so `file!()`, panics and debug info do not change. The mirror has no links of any kind.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use path_clean::clean;
use serde::{Deserialize, Serialize};
use statecov_instrument::names::TWIN_SUFFIX;
use walkdir::{DirEntry, WalkDir};

/// An empty folder. A way through it marks a path that the original build spells as a relative one.
const DETOUR: &str = "relative";
/// A larger file is copied only if the crate is known to read it.
const LARGEST_GUESS: u64 = 1 << 20;

/// The mirror of one crate.
pub struct Mirror {
    folder: PathBuf,
    /// The starts of paths in the mirror, each with what the original build has in its place. The most general is first.
    spellings: Vec<(String, String)>,
}

/// What a mirror holds. All paths are absolute.
pub struct Contents<'a> {
    /// The probed files.
    pub probed: &'a BTreeMap<PathBuf, &'a str>,
    /// Other files that rustc may open, by the paths that it uses, with any `..` in them.
    pub routes: &'a [PathBuf],
    /// Whether each file has a twin.
    pub twins: Twins,
}

/// Whether the files of a mirror have twins: copies of the originals, for a crate that reads its own source as data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Twins {
    #[default]
    Untried,
    Given,
    /// A path that the crate makes leads out of the mirror, where there are none.
    Unreachable,
}

/// `C:\` or `/`, and the rest as it is spelled.
fn split_root(path: &Path) -> (PathBuf, &Path) {
    let is_root = |it: &Component| matches!(it, Component::Prefix(_) | Component::RootDir);
    let root: PathBuf = path.components().take_while(is_root).collect();
    let rest = path.strip_prefix(&root).unwrap_or(path);
    (root, rest)
}

/// An absolute path as it is spelled under a folder. A drive becomes a folder there.
fn under(folder: &Path, path: &Path) -> PathBuf {
    let (root, rest) = split_root(path);
    let drive = root
        .to_string_lossy()
        .replace(|c: char| !c.is_alphanumeric(), "");
    folder.join(format!("root{drive}")).join(rest)
}

fn as_start(path: &Path) -> String {
    let text = path.to_string_lossy();
    format!("{}{MAIN_SEPARATOR}", text.trim_end_matches(MAIN_SEPARATOR))
}

impl Mirror {
    /// `places` are the other folders in which the crate may have source, which may be on other drives.
    pub fn new(folder: PathBuf, working_folder: &Path, places: &[&Path]) -> Self {
        let places = places.iter().copied().chain([working_folder]);
        let roots: BTreeSet<PathBuf> = places.map(|it| split_root(it).0).collect();
        let mut spellings: Vec<_> = roots
            .iter()
            .map(|root| (as_start(&under(&folder, root)), as_start(root)))
            .collect();
        let detour = under(&folder.join(DETOUR).join(".."), working_folder);
        spellings.push((as_start(&detour), String::new()));
        Self { folder, spellings }
    }

    /// The path by which rustc reads the copy of what the original build calls `original`.
    pub fn of(&self, original: &Path) -> PathBuf {
        match self.spellings.last() {
            Some((detour, _)) if original.is_relative() => Path::new(detour).join(original),
            _ => under(&self.folder, original),
        }
    }

    /// What the original build calls a file of the mirror. None for any other.
    pub fn original(&self, path: &Path) -> Option<PathBuf> {
        let mut spellings = self.spellings.iter().rev();
        spellings
            .find_map(|(ours, theirs)| Some(Path::new(theirs).join(path.strip_prefix(ours).ok()?)))
    }

    /// See the field.
    pub fn spellings(&self) -> &[(String, String)] {
        &self.spellings
    }

    /// rustc's flags for those spellings, and for the user's own `FROM=TO` on top of them. The last that fits counts.
    pub fn remappings<'a>(&self, users: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut all = self.spellings.clone();
        for (from, to) in users.filter_map(|it| it.rsplit_once('=')) {
            all.push((as_start(&self.of(Path::new(from))), to.to_owned()));
        }
        let flag = |(from, to)| format!("--remap-path-prefix={from}={to}");
        all.into_iter().map(flag).collect()
    }

    /// Adds an item after the last line of a file, so that no line moves.
    pub fn append(&self, path: &Path, item: &str) -> io::Result<()> {
        write!(
            fs::File::options().append(true).open(self.of(path))?,
            "\n{item}\n"
        )
    }

    /// Makes the mirror anew. It also gets the neighbours of probed files, which a macro may look for.
    pub fn make(&self, working_folder: &Path, contents: &Contents) -> io::Result<()> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)?;
        }
        fs::create_dir_all(self.folder.join(DETOUR))?;
        let Contents {
            probed,
            routes,
            twins,
        } = contents;
        let paths = routes.iter().chain(probed.keys());
        let passed = paths
            .flat_map(|it| it.ancestors().skip(1))
            .chain([working_folder]);
        for folder in BTreeSet::from_iter(passed.map(clean)) {
            fs::create_dir_all(self.of(&folder))?;
        }
        for (path, text) in *probed {
            fs::write(self.of(path), text)?;
        }
        let homes = BTreeSet::from_iter(probed.keys().filter_map(|it| it.parent()));
        let neighbours = homes.into_iter().flat_map(|home| small_files(home, 1));
        let has_twins = *twins == Twins::Given;
        let originals = routes.iter().chain(probed.keys()).cloned();
        for original in originals.chain(neighbours) {
            let copy = self.of(&clean(&original));
            let mut twin = copy.clone().into_os_string();
            twin.push(TWIN_SUFFIX);
            let wanted = [Some(copy), has_twins.then(|| twin.into())];
            for lacking in wanted.into_iter().flatten().filter(|it| !it.exists()) {
                // What cannot be read here cannot be read by the original build either.
                if let Ok(bytes) = fs::read(&original) {
                    fs::write(lacking, bytes)?;
                }
            }
        }
        Ok(())
    }
}

/// The files down to a depth that a macro may read without telling rustc.
pub fn small_files(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    // Cargo marks its target folders so.
    let is_source =
        |it: &DirEntry| it.file_name() != ".git" && !it.path().join("CACHEDIR.TAG").exists();
    let is_small =
        |it: &PathBuf| fs::metadata(it).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_GUESS);
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .max_depth(depth)
        .into_iter();
    let entries = entries.filter_entry(move |it| !it.file_type().is_dir() || is_source(it));
    entries.flatten().map(DirEntry::into_path).filter(is_small)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_comes_back_as_the_original_build_spells_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("crate");
        let mirror = Mirror::new(folder.path().join("mirror"), &root, &[]);
        let (lib, data) = (root.join("src/lib.rs"), root.join("src/../data/table"));
        for file in [&lib, &data] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "original").unwrap();
        }
        let contents = Contents {
            probed: &[(lib.clone(), "probed")].into(),
            routes: std::slice::from_ref(&data),
            twins: Twins::Untried,
        };
        mirror.make(&root, &contents).unwrap();

        for (path, text) in [
            (&*lib, "probed"),
            ("src/lib.rs".as_ref(), "probed"),
            (&data, "original"),
        ] {
            assert_eq!(fs::read_to_string(mirror.of(path)).unwrap(), text);
            assert_eq!(mirror.original(&mirror.of(path)).unwrap(), path);
        }
        assert_eq!(mirror.original(&lib), None);
        assert_eq!(fs::read_to_string(lib).unwrap(), "original");
    }
}
