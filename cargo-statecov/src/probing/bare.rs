//! Crates with their own `panic_handler`, on a host.
//!
//! Probes need std there, which has a handler too. So such a crate cannot use a library that has probes, and gets
//! a copy of each that is built without them. For that, each library's call is kept beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::dep_info;
use super::invocation::Invocation;

/// That of a file beside each library.
const EXTENSION: &str = "call";

/// How the names start of the variables that cargo sets for one crate.
const CRATES_VARIABLES: [&str; 4] = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_", "OUT_DIR"];

/// How a library is built without probes.
#[derive(Serialize, Deserialize)]
struct Call {
    arguments: Vec<String>,
    working_folder: PathBuf,
    /// Only those that concern the crate, since the others may hold secrets.
    variables: Vec<(String, String)>,
}

/// Keeps the call of a crate that has been built, if it is a library.
pub fn keep_call(plain: &Invocation, dep_info: &Path) -> io::Result<()> {
    let is_library = |kind: &str| kind == "lib" || kind == "rlib";
    let stem = plain.output_stem();
    let Some(stem) = stem.filter(|_| plain.values("--crate-type").any(is_library)) else {
        return Ok(());
    };
    let read = dep_info::variables(dep_info)?;
    let is_own = |(name, _): &(String, String)| {
        read.contains(name) || CRATES_VARIABLES.iter().any(|it| name.starts_with(it))
    };
    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let call = Call {
        arguments: plain.arguments.clone(),
        working_folder: env::current_dir()?,
        variables: variables.filter(is_own).collect(),
    };
    fs::write(
        dep_info.with_file_name(format!("lib{stem}.{EXTENSION}")),
        postcard::to_stdvec(&call).map_err(io::Error::other)?,
    )
}

/// The copies without probes that one crate needs.
pub struct Copies {
    folder: PathBuf,
    /// By the file of each call.
    built: BTreeMap<PathBuf, PathBuf>,
}

impl Copies {
    /// Starts with none, in a folder of their own.
    pub fn new(folder: PathBuf) -> io::Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        Ok(Self {
            folder,
            built: BTreeMap::new(),
        })
    }

    /// Whether no library has needed one.
    pub fn is_empty(&self) -> bool {
        self.built.is_empty()
    }

    /// The same call, with a copy in place of each of the workspace's libraries.
    pub fn used_by(&mut self, user: &Invocation) -> io::Result<Invocation> {
        let mut changed = user.clone();
        for given in user.values("--extern") {
            let Some((alias, library)) = given.split_once('=') else {
                continue;
            };
            if let Some(copy) = self.copy_of(Path::new(library), user)? {
                changed = changed
                    .without("--extern", given)
                    .with([format!("--extern={alias}={}", copy.display())]);
            }
        }
        Ok(changed.with([format!("-Ldependency={}", self.folder.display())]))
    }

    /// None for a library that is not the workspace's. One that fails to build shows as an error in its user.
    fn copy_of(&mut self, library: &Path, user: &Invocation) -> io::Result<Option<PathBuf>> {
        let file = library.with_extension(EXTENSION);
        if let Some(copy) = self.built.get(&file) {
            return Ok(Some(copy.clone()));
        }
        let call: Call = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => postcard::from_bytes(&bytes?).map_err(io::Error::other)?,
        };
        let mut invocation = user.clone();
        invocation.arguments = call.arguments;
        let mut command = self
            .used_by(&invocation)?
            .without("--out-dir", "")
            .without("--crate-type", "")
            .without("--emit", "")
            .without("-C", "incremental=")
            .with(["--crate-type=rlib", "--emit=link"])
            .with([format!("--out-dir={}", self.folder.display())])
            .command();
        command.current_dir(call.working_folder);
        command.envs(call.variables).output()?;
        let copy = self.folder.join(file.file_name().unwrap_or_default());
        let copy = copy.with_extension("rlib");
        self.built.insert(file, copy.clone());
        Ok(Some(copy))
    }
}
