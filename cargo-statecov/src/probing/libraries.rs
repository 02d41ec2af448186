//! Finds the sources of a crate's dependencies, by the dep-info that rustc left beside each of them.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

use statecov_analysis::load::Library;

use super::dep_info;
use super::invocation::Invocation;

/// The libraries that a name may mean in one of the dependencies, or without `user`, in the crate itself.
pub fn named(invocation: &Invocation, user: Option<&Library>, name: &str) -> Vec<Library> {
    let files = match user {
        Some(user) => indirect(invocation, user, name),
        None => direct(invocation, name),
    };
    files.into_iter().filter_map(library).collect()
}

fn direct(invocation: &Invocation, name: &str) -> Vec<PathBuf> {
    for (alias, file) in invocation
        .values("--extern")
        .filter_map(|it| it.split_once('='))
    {
        // Options such as `priv:` may come before the name.
        if alias.rsplit(':').next() == Some(name) {
            return vec![file.into()];
        }
    }
    Vec::new()
}

fn indirect(invocation: &Invocation, user: &Library, name: &str) -> Vec<PathBuf> {
    let start = format!("{name}-");
    let mut files = Vec::new();
    for folder in invocation
        .values("-L")
        .filter_map(|it| it.strip_prefix("dependency="))
    {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let file = entry.path();
            let is_library = file
                .extension()
                .is_some_and(|it| it == "rmeta" || it == DLL_EXTENSION);
            if is_library && stem(&file).is_some_and(|it| it.starts_with(&start)) {
                files.push(file);
            }
        }
    }
    if files.is_empty() {
        return files;
    }
    // The folder has other versions and older builds too. A library's metadata has the hash of each that it needs.
    let metadata = fs::read(user.file.with_extension("rmeta")).or_else(|_| fs::read(&user.file));
    let metadata = metadata.unwrap_or_default();
    files.retain(|file| {
        let hash = &stem(file).unwrap_or_default().as_bytes()[start.len() - 1..];
        file.with_extension("") != user.file.with_extension("")
            && metadata.windows(hash.len()).any(|it| it == hash)
    });
    files
}

/// A library's name with its hash.
fn stem(file: &Path) -> Option<&str> {
    let prefix = if file.extension()? == "dll" {
        ""
    } else {
        "lib"
    };
    file.file_stem()?.to_str()?.strip_prefix(prefix)
}

fn library(file: PathBuf) -> Option<Library> {
    let stem = stem(&file)?;
    let mut sources = dep_info::inputs(&file.with_file_name(format!("{stem}.d"))).ok()?;
    sources.retain(|it| it.extension().is_some_and(|it| it == "rs"));
    Some(Library {
        name: stem.split('-').next()?.to_owned(),
        sources,
        file,
    })
}
