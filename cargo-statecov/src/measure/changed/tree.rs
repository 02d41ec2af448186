//! The files of a git checkout at one moment, and what has changed in them since.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git;
use crate::probing::digest;
use crate::workspace::Workspace;

/// A larger file is known by its length and its time, since every run would read it.
const LARGEST_READ: u64 = 1 << 22;

/// With more than this, reading them would slow every run down.
const MOST_UNTRACKED: usize = 5_000;

/// What a path holds.
#[derive(Clone, Debug, Hash, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Nothing,
    Rust(String),
    /// The digest of any other file, or of all in a folder.
    Other(String),
}

impl Content {
    pub fn read(path: &Path) -> Self {
        match fs::metadata(path) {
            Err(_) => Self::Nothing,
            Ok(found) if found.is_dir() => {
                let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
                let entries = entries.filter_entry(|it| !is_cache(it.path())).flatten();
                let files = entries.filter(|it| it.path().is_file());
                let contents = files.map(|it| (Self::read(it.path()), it.into_path()));
                Self::Other(digest(&Vec::from_iter(contents)))
            }
            Ok(found) if found.len() > LARGEST_READ || !found.is_file() => {
                Self::Other(digest(&(found.len(), found.modified().ok())))
            }
            Ok(_) => fs::read(path).map_or(Self::Nothing, |bytes| Self::of(path, &bytes)),
        }
    }

    fn of(path: &Path, bytes: &[u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) if path.extension().is_some_and(|it| it == "rs") => {
                Self::Rust(text.trim_start_matches('\u{feff}').to_owned())
            }
            _ => Self::Other(digest(&bytes)),
        }
    }
}

/// Whether a folder is git's, or tagged as cargo tags its target folders.
fn is_cache(folder: &Path) -> bool {
    folder.ends_with(".git") || folder.join("CACHEDIR.TAG").exists()
}

/// A commit, and the files that differed from it. Paths start at the repository's top.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tree {
    commit: String,
    own: BTreeMap<String, Content>,
}

/// A file that is not as it was.
pub struct Change {
    pub path: PathBuf,
    pub before: Content,
    pub now: Content,
}

/// The repository around a workspace.
pub struct Checkout {
    top: PathBuf,
    target: PathBuf,
    /// As it was before the build.
    pub(super) tree: Tree,
}

impl Checkout {
    /// Fails unless the workspace is part of a commit.
    pub fn open(workspace: &Workspace) -> Result<Self> {
        git::ask(&workspace.root, &["cat-file", "-e", "HEAD:./Cargo.toml"]).map_err(|error| {
            error.help("commit the workspace, so that git can tell what changes in it")
        })?;
        let answer = git::ask(&workspace.root, &["rev-parse", "HEAD", "--show-cdup"])?;
        let (commit, up) = answer.split_once('\n').unwrap_or_default();
        let mut checkout = Self {
            top: path_clean::clean(workspace.root.join(up.trim())),
            target: workspace.folder.with_file_name(""),
            tree: Tree {
                commit: commit.to_owned(),
                own: BTreeMap::new(),
            },
        };
        let untracked = checkout.paths("ls-files", &["--others", "--exclude-standard"])?;
        if untracked.len() > MOST_UNTRACKED {
            return Err(
                Error::new(format!("over {MOST_UNTRACKED} files are untracked"))
                    .at(checkout.top.display())
                    .help("commit them, or list them in .gitignore"),
            );
        }
        for path in untracked.into_iter().chain(checkout.differing(commit)?) {
            let content = Content::read(&checkout.top.join(&path));
            checkout.tree.own.insert(path, content);
        }
        Ok(checkout)
    }

    fn paths(&self, command: &str, arguments: &[&str]) -> Result<BTreeSet<String>> {
        let listed = git::ask(&self.top, &[&[command, "-z"], arguments].concat())?;
        let paths = listed.split_terminator('\0');
        let outside_target = paths.filter(|it| !self.top.join(it).starts_with(&self.target));
        Ok(outside_target.map(str::to_owned).collect())
    }

    fn differing(&self, commit: &str) -> Result<BTreeSet<String>> {
        self.paths("diff", &["--name-only", "--no-renames", commit, "--"])
    }

    /// The Rust files under a folder that git does not ignore, with their texts.
    pub(super) fn sources(&self, folder: &Path) -> Result<Vec<(PathBuf, String)>> {
        let flags = ["--cached", "--others", "--exclude-standard", "--", "*.rs"];
        let paths = self.paths("ls-files", &flags)?.into_iter();
        let paths = paths.map(|it| self.top.join(it));
        let with_text = |path: PathBuf| match Content::read(&path) {
            Content::Rust(text) => Some((path, text)),
            _ => None,
        };
        let inside = paths.filter(|it| it.starts_with(folder));
        Ok(inside.filter_map(with_text).collect())
    }

    /// The outermost files and folders that git ignores.
    pub(super) fn ignored(&self) -> Result<Vec<PathBuf>> {
        let flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
        let paths = self.paths("ls-files", &flags)?.into_iter();
        Ok(paths.map(|it| self.top.join(it)).collect())
    }

    /// The changes since an earlier moment, in untracked files too.
    pub(super) fn since(&self, tree: &Tree) -> Result<Vec<Change>> {
        let mut paths = self.differing(&tree.commit)?;
        paths.extend(tree.own.keys().chain(self.tree.own.keys()).cloned());
        let change = |path: &String| match tree.own.get(path) {
            Some(before) => self.change(path, before.clone()),
            None => self.change(path, self.committed(&tree.commit, path)),
        };
        Ok(paths.iter().filter_map(change).collect())
    }

    /// The changes to tracked files since a commit.
    pub(super) fn since_commit(&self, commit: &str) -> Result<Vec<Change>> {
        let change = |path: &String| self.change(path, self.committed(commit, path));
        Ok(self.differing(commit)?.iter().filter_map(change).collect())
    }

    fn committed(&self, commit: &str, path: &str) -> Content {
        let name = format!("{commit}:{path}");
        let bytes = git::bytes(&self.top, &["cat-file", "--filters", &name]);
        bytes.map_or(Content::Nothing, |it| Content::of(path.as_ref(), &it))
    }

    fn change(&self, path: &str, before: Content) -> Option<Change> {
        let path = self.top.join(path);
        let now = Content::read(&path);
        (before != now).then_some(Change { path, before, now })
    }
}
