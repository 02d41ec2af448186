//! Test modules of our own that are compiled into a crate's unit tests, where they see its private parts.
//!
//! They are declared only in the mirror, after the last line of a file, so no source and no line moves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::diagnostic::CompileError;
use super::mirror::Mirror;

/// One such module. Its paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestModule {
    /// The root file of the crate.
    pub root: PathBuf,
    /// The file that declares the module.
    pub home: PathBuf,
    /// The module's name.
    pub name: String,
    /// The module's file.
    pub file: PathBuf,
    /// The library's name, by which the module may call it as other crates do.
    pub library: Option<String>,
}

impl TestModule {
    /// With a number, this ends each line of a statement that may be dropped.
    pub const GUESS: &str = "// guess ";

    /// The numbers of those that it still has.
    pub fn guesses(&self) -> io::Result<BTreeSet<usize>> {
        Ok(fs::read_to_string(&self.file)?
            .lines()
            .filter_map(guess_in)
            .collect())
    }

    /// Drops the guesses that errors point to, and says whether there were any.
    pub(super) fn drop_guesses(&self, errors: &[CompileError]) -> io::Result<bool> {
        let text = fs::read_to_string(&self.file)?;
        let places = errors.iter().filter_map(|it| it.places.first());
        let own = places.filter(|(file, _)| Path::new(file) == self.file);
        let wrong = BTreeSet::from_iter(
            own.filter_map(|(_, bytes)| guess_in(text.get(bytes.start..)?.lines().next()?)),
        );
        let is_kept = |line: &&str| guess_in(line).is_none_or(|it| !wrong.contains(&it));
        if !wrong.is_empty() {
            fs::write(
                &self.file,
                String::from_iter(text.split_inclusive('\n').filter(is_kept)),
            )?;
        }
        Ok(!wrong.is_empty())
    }
}

fn guess_in(line: &str) -> Option<usize> {
    line.rsplit_once(TestModule::GUESS)?.1.trim().parse().ok()
}

/// Declares the test modules of the crate with this root, and says whether it has any.
pub(super) fn declare(
    test_modules: &[TestModule],
    root: &Path,
    names_itself: bool,
    mirror: &Mirror,
    files: &BTreeMap<PathBuf, &str>,
) -> io::Result<bool> {
    let append = |path: &Path, item: String| {
        if !files.contains_key(path) {
            return Ok(());
        }
        mirror.append(path, &item)
    };
    let own: Vec<&TestModule> = test_modules
        .iter()
        .filter(|test_module| test_module.root == root)
        .collect();
    for test_module in &own {
        append(
            &test_module.home,
            format!(
                "#[path = {:?}] mod {};",
                test_module.file.to_string_lossy(),
                test_module.name
            ),
        )?;
    }

    if let Some(library) = own
        .iter()
        .find_map(|test_module| test_module.library.as_ref())
        .filter(|_| !names_itself)
    {
        append(root, format!("extern crate self as {library};"))?;
    }
    Ok(!own.is_empty())
}
