//! statecov's folder under `target`: probed builds, data files, and the last run.

pub mod saved;

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use statecov_coverage::Run;
use statecov_runtime::layout::{KEPT_PROGRAM, clue, spill};

use crate::console;
use crate::error::{Error, OnFile, Result};
use crate::workspace::Workspace;

/// The extension of the file beside a data file that has what is left of its spilled steps.
pub const CONDENSED: &str = "condensed";

/// Tells the programs that a command starts which folder it holds.
pub const HELD_VARIABLE: &str = "STATECOV_HELD";

/// The folder of the HTML report.
pub const PAGES: &str = "html";
/// The lcov tracefile.
pub const LCOV: &str = "lcov.info";
/// The JSON report.
pub const JSON: &str = "statecov.json";

/// The folder, which one command at a time may use.
pub struct Store {
    folder: PathBuf,
    lock: File,
}

impl Store {
    /// Takes the folder, waiting for any other command that has it.
    pub fn open(workspace: &Workspace) -> Result<Self> {
        let folder = workspace.folder.clone();
        // The lock lies beside the folder, so that `clean` can hold it.
        let path = folder.with_file_name(".statecov-lock");
        let target = folder.parent().expect("the folder is in the target folder");
        fs::create_dir_all(target).cannot("create", target)?;
        let store = Self {
            lock: File::create(&path).cannot("create", &path)?,
            folder,
        };
        store.acquire()?;
        Ok(store)
    }

    fn acquire(&self) -> Result<()> {
        match self.lock.try_lock() {
            Err(TryLockError::WouldBlock)
                if std::env::var_os(HELD_VARIABLE).is_some_and(|held| held == self.folder) =>
            {
                let error = Error::new(format!(
                    "the statecov that started this one is using {}",
                    self.folder.display()
                ));
                Err(error.help("give the inner one another `--target-dir`"))
            }
            Err(TryLockError::WouldBlock) => {
                console::status(
                    "Blocking",
                    format_args!("waiting for another statecov in {}", self.folder.display()),
                );
                self.lock.lock().cannot("lock", &self.folder)
            }
            // As for cargo, a file system without locks is no reason to stop.
            Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
            locked => locked.cannot("lock", &self.folder),
        }
    }

    /// The folder itself.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Cargo's folder, in which it lies.
    pub fn target_folder(&self) -> &Path {
        self.folder
            .parent()
            .expect("the folder is in the target folder")
    }

    /// Where cargo builds with probes.
    pub fn build_folder(&self) -> PathBuf {
        self.folder.join("build")
    }

    /// Where each probed process leaves its file.
    pub fn data_folder(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// The settings of the latest build, for data that outlives the command which made them.
    pub fn settings_file(&self) -> PathBuf {
        self.folder.join("settings.json")
    }

    /// What each test of the last run recorded, for `--changed`.
    pub fn ledger_file(&self) -> PathBuf {
        self.folder.join("ledger")
    }

    fn run_file(&self) -> PathBuf {
        self.folder.join("last.run")
    }

    /// The data files that are not yet part of the last run, sorted.
    pub fn data_files(&self) -> Result<Vec<PathBuf>> {
        let folder = self.data_folder();
        if folder.exists() {
            data_files_in(&folder)
        } else {
            Ok(Vec::new())
        }
    }

    /// Leaves the data folder there and empty.
    pub fn clear_data(&self) -> Result<()> {
        // Removing many files takes time, and a kill in the middle must not leave some to be counted again.
        let (folder, discarded) = (self.data_folder(), self.folder.join("discarded"));
        remove(&discarded)?;
        if folder.exists() {
            fs::rename(&folder, &discarded).cannot("move", &folder)?;
        }
        self.make_data_folder()?;
        remove(&discarded)
    }

    /// A test may start a child under another user, who may add files but not touch others'.
    pub fn make_data_folder(&self) -> Result<()> {
        let folder = self.data_folder();
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        // A file system that has no such modes refuses, and then needs none.
        #[cfg(unix)]
        let _ = fs::set_permissions(
            &folder,
            std::os::unix::fs::PermissionsExt::from_mode(0o1777),
        );
        Ok(())
    }

    /// What earlier commands have recorded, if anything.
    pub fn last_run(&self) -> Result<Option<Run>> {
        let file = self.run_file();
        file.exists().then(|| saved::read(&file)).transpose()
    }

    /// Makes this the last run, in place of the data files that went into it.
    pub fn keep(&self, run: &Run) -> Result<()> {
        saved::write(run, &self.run_file())?;
        self.clear_data()
    }

    /// What [`Store::forget`] removes, and the settings that go with the data.
    fn records(&self) -> [PathBuf; 6] {
        let [pages, lcov, json] = [PAGES, LCOV, JSON].map(|name| self.folder.join(name));
        [
            self.run_file(),
            self.data_folder(),
            self.settings_file(),
            pages,
            lcov,
            json,
        ]
    }

    /// Forgets the last run, in a way that can be undone.
    pub fn set_aside(&self) -> Result<Aside<'_>> {
        let aside = Aside {
            store: self,
            folder: self.folder.join("aside"),
        };
        remove(&aside.folder)?;
        fs::create_dir_all(&aside.folder).cannot("create", &aside.folder)?;
        for (path, kept) in aside.places().filter(|(path, _)| path.exists()) {
            fs::rename(&path, kept).cannot("move", path)?;
        }
        self.make_data_folder().map(|()| aside)
    }

    /// Removes the last run, the data files, and the reports on them.
    pub fn forget(&self) -> Result<()> {
        let reports = [PAGES, LCOV, JSON].map(|name| self.folder.join(name));
        reports
            .iter()
            .chain([&self.run_file(), &self.ledger_file()])
            .try_for_each(|path| remove(path))?;
        self.clear_data()
    }
}

/// A last run that is removed when this is dropped.
pub struct Aside<'s> {
    store: &'s Store,
    folder: PathBuf,
}

impl Aside<'_> {
    fn places(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let kept = |path: &Path| self.folder.join(path.file_name().unwrap_or_default());
        self.store
            .records()
            .into_iter()
            .map(move |path| (path.clone(), kept(&path)))
    }

    /// Makes it the last run again.
    pub fn restore(self) -> Result<()> {
        for (path, kept) in self.places().filter(|(_, kept)| kept.exists()) {
            remove(&path)?;
            fs::rename(kept, &path).cannot("restore", path)?;
        }
        Ok(())
    }
}

impl Drop for Aside<'_> {
    fn drop(&mut self) {
        // The next command removes what is left.
        let _ = remove(&self.folder);
    }
}

/// The data files in a folder, sorted.
pub fn data_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).cannot("read", folder)?;
    let files: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.path())).collect();
    let mut files = files.cannot("read", folder)?;
    let is_other = |extension: &OsStr| {
        [
            "new",
            KEPT_PROGRAM,
            clue::EXTENSION,
            spill::EXTENSION,
            CONDENSED,
        ]
        .iter()
        .any(|it| extension == *it)
    };
    files.retain(|file| !file.extension().is_some_and(is_other));
    files.sort();
    Ok(files)
}

/// Removes a file or a folder, if it is there. A link is removed, not followed.
pub fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).cannot("remove", path),
        Ok(_) => fs::remove_file(path).cannot("remove", path),
    }
}
