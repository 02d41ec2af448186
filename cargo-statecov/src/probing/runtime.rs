//! Provides the runtime for the user's rustc, once for each compiler, target and kind of build.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::Settings;
use super::invocation::Invocation;
use super::recipe::{Recipe, STATELESS, digest, succeed};

/// The libraries that the build script made, by file name.
const PREBUILT: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/prebuilt.rs"));

/// Fills a folder, unless this or another process has done so.
pub(super) fn make_once(folder: &Path, make: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let done = folder.join("done");
    if !done.exists() {
        make()?;
        File::create(done)?;
    }
    Ok(())
}

/// The crate that probes call: the runtime, and the one thing that differs between workspaces.
///
/// It is of edition 2021, so that the tail of a `block!` keeps its temporaries as a bare expression does.
/// The folder is built in so that a program started with an empty environment still finds it.
fn facade(data_folder: &Path) -> String {
    let folder = data_folder.to_string_lossy();
    format!(
        "#![cfg_attr(statecov_remote, no_std)] pub use __statecov_runtime::*; #[macro_export] macro_rules! block {{ ($($inside:tt)*) => {{ {{ $($inside)* }} }} }}
        #[cfg(not(statecov_remote))] #[used] #[unsafe(no_mangle)] static __STATECOV_DATA: &str = {folder:?};"
    )
}

/// The unstable options on which all the crates of a program must agree, by how their names start.
const SHARED_OPTIONS: [&str; 9] = [
    "branch-protection",
    "cf-protection",
    "fixed-x18",
    "indirect-branch-cs-prefix",
    "reg-struct-return",
    "regparm",
    "retpoline",
    "sanitizer",
    "unstable-options",
];

/// Puts the runtime in a crate's output folder, where whatever links the crate will look for it. Gives its files.
pub fn provide(
    settings: &Settings,
    invocation: &Invocation,
    out_folder: &Path,
) -> io::Result<Vec<PathBuf>> {
    let mut shared = Vec::new();
    for flag in ["--target", "--sysroot"] {
        shared.extend(invocation.values(flag).map(|it| format!("{flag}={it}")));
    }
    let is_shared = |option: &&str| SHARED_OPTIONS.iter().any(|it| option.starts_with(it));
    shared.extend(
        invocation
            .values("-Z")
            .filter(is_shared)
            .map(|it| format!("-Z{it}")),
    );
    if invocation.is_remote() {
        shared.extend(
            settings
                .remote
                .flags(invocation.value("--target").unwrap_or_default()),
        );
        shared.extend((!settings.values.is_empty()).then(|| "--cfg=statecov_values".to_owned()));
    }
    let mut flags: Vec<&str> = shared.iter().map(String::as_str).collect();
    if !settings.stateful {
        flags.push(STATELESS);
    }
    if settings.blocks.lines {
        flags.push("--cfg=statecov_lines");
    }
    if settings.blocks.flame {
        flags.push("--cfg=statecov_flame");
    }
    let recipe = Recipe::new(&invocation.rustc, &flags)?;
    let id = digest(&(&recipe.id, &settings.data_folder, settings.has_dylib));
    let folder = settings.folder().join(format!("runtime-{id}"));
    let [gate, runtime] = recipe.libraries();

    make_once(&folder, || {
        let prebuilt: Vec<_> = PREBUILT
            .iter()
            .filter(|(name, _)| *name == gate || *name == runtime)
            .collect();
        if prebuilt.is_empty() {
            recipe.compile(&folder)?;
        }
        for (name, bytes) in prebuilt {
            fs::write(folder.join(name), bytes)?;
        }
        fs::write(folder.join("facade.rs"), facade(&settings.data_folder))?;
        let runtime = format!("--extern=__statecov_runtime={runtime}");
        let mut command = recipe.library(&folder, "__statecov", &id);
        command.args(["--edition=2021", "facade.rs", &runtime]);
        // Two shared libraries cannot each hold a crate, so they need it as a third.
        if settings.has_dylib && !invocation.is_remote() {
            command.args(["--crate-type=dylib", "-Cprefer-dynamic"]);
            command.args(
                invocation
                    .codegen("linker")
                    .map(|it| format!("-Clinker={it}")),
            );
        }
        succeed(&mut command).map(drop)
    })?;
    let mut whole = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let (is_whole, copy) = (name.contains(&id), out_folder.join(&name));
        if is_whole || name == gate || name == runtime {
            place(&folder.join(&name), &copy)?;
        }
        let is_library = |it: &str| name.ends_with(it);
        if is_whole
            && [".rlib", ".so", ".dylib", ".dll"]
                .into_iter()
                .any(is_library)
        {
            whole.push(copy);
        }
    }
    Ok(whole)
}

/// Other wrappers may be doing the same, and their compilers must never see half a file.
fn place(file: &Path, copy: &Path) -> io::Result<()> {
    if fs::hard_link(file, copy).is_ok() || copy.exists() {
        return Ok(());
    }
    let draft = copy.with_added_extension(std::process::id().to_string());
    fs::copy(file, &draft)?;
    fs::rename(draft, copy)
}
