//! Test modules of our own that are compiled into a crate's unit tests, where they see its private parts.
//!
//! They are declared only in the mirror, after the last line of a file, so no source and no line moves.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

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
