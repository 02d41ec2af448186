//! Takes away the steps that processes spill, and leaves one for each verdict. See the runtime's [`spill`].

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use statecov_coverage::data::{self, Process, Spilled};
use statecov_coverage::{Condensed, Run, Spec};
use statecov_runtime::layout::spill;

use crate::error::{Error, OnFile, Result};
use crate::probing::Settings;
use crate::specs;
use crate::store::CONDENSED;
use crate::workspace::Workspace;

/// How often the data folder is looked at while tests run.
const POLL: Duration = Duration::from_millis(20);
/// How many files are judged at once.
const BATCH: usize = 8;

pub(super) struct Condenser {
    /// Those of the machines whose values are noted.
    specs: BTreeMap<String, Spec>,
    folder: PathBuf,
}

/// The files of steps in a folder, by their data files and their numbers.
fn spilled(folder: &Path) -> Result<BTreeMap<PathBuf, BTreeMap<u64, PathBuf>>> {
    let mut all: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for entry in fs::read_dir(folder).cannot("read", folder)? {
        let path = entry.cannot("read", folder)?.path();
        let numbered = path.with_extension("");
        let number = numbered
            .extension()
            .and_then(|it| it.to_str()?.parse().ok());
        if let Some(number) =
            number.filter(|_| path.extension().is_some_and(|it| it == spill::EXTENSION))
        {
            all.entry(numbered.with_extension(""))
                .or_default()
                .insert(number, path);
        }
    }
    Ok(all)
}

fn damaged(file: &Path) -> impl Fn(data::DataError) -> Error {
    move |error| {
        Error::new(format!("cannot use the values of its steps: {error}"))
            .at(file.display())
            .help("run the tests again")
    }
}

impl Condenser {
    pub fn new(workspace: &Workspace, settings: &Settings, build: &Run) -> Result<Self> {
        let mut specs = BTreeMap::new();
        for name in settings.values.keys() {
            let declared = build.machines().get(name).and_then(|it| it.spec());
            specs.extend(specs::load_any(workspace, name, declared)?.map(|it| (name.clone(), it)));
        }
        Ok(Self {
            specs,
            folder: settings.data_folder.clone(),
        })
    }

    /// Runs some work, and meanwhile takes away what the processes that it starts spill.
    pub fn during<T>(&self, build: &Run, work: impl FnOnce() -> T) -> T {
        let sign = self.folder.join(spill::TAKING);
        if self.specs.is_empty() || fs::write(&sign, "").is_err() {
            return work();
        }
        let (alive, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    // What fails here is left for `finish`, which reports it.
                    let _ = self
                        .take_all(build)
                        .inspect_err(|error| tracing::debug!(?error, "cannot condense yet"));
                }
                let _ = fs::remove_file(sign);
            });
            let _alive = alive;
            work()
        })
    }

    fn take_all(&self, build: &Run) -> Result<()> {
        for (file, parts) in spilled(&self.folder)? {
            let process =
                data::read(&fs::read(&file).cannot("read", &file)?).map_err(damaged(&file))?;
            let (whole, draft) = (
                file.with_added_extension(CONDENSED),
                file.with_added_extension("condensed.new"),
            );
            self.condense(&file, &process, build, parts, &|condensed, taken| {
                fs::write(&draft, condensed.encode())
                    .and_then(|()| fs::rename(&draft, &whole))
                    .cannot("write", &whole)?;
                taken
                    .iter()
                    .try_for_each(|it| fs::remove_file(it).cannot("remove", it))
            })?;
        }
        Ok(())
    }

    /// Adds a process's files to what was condensed before, as far as none is missing. `then` sees each batch.
    fn condense(
        &self,
        file: &Path,
        process: &Process,
        build: &Run,
        mut parts: BTreeMap<u64, PathBuf>,
        then: &dyn Fn(&Condensed, &[PathBuf]) -> Result<()>,
    ) -> Result<Condensed> {
        let earlier = file.with_added_extension(CONDENSED);
        let mut condensed = match earlier.exists() {
            true => Condensed::decode(&fs::read(&earlier).cannot("read", &earlier)?)
                .map_err(damaged(&earlier))?,
            false => Condensed::default(),
        };
        loop {
            let batch = Vec::from_iter(
                (condensed.files + 1..)
                    .map_while(|it| parts.remove(&it))
                    .take(BATCH),
            );
            if batch.is_empty() {
                return Ok(condensed);
            }
            let mut steps = Vec::new();
            for part in &batch {
                steps.extend(
                    Spilled::read(&fs::read(part).cannot("read", part)?).map_err(damaged(part))?,
                );
            }
            condensed
                .add(steps, process, build, &self.specs)
                .map_err(damaged(file))?;
            condensed.files += batch.len() as u64;
            then(&condensed, &batch)?;
        }
    }

    /// Gives a process that has ended all the steps that it spilled. No file is changed.
    pub fn finish(&self, file: &Path, process: &mut Process, build: &Run) -> Result<()> {
        let Some((number, buffer)) = process.spill.take() else {
            return Ok(());
        };
        let parts = spilled(&file.with_file_name(""))?
            .remove(file)
            .unwrap_or_default();
        let mut condensed = self.condense(file, process, build, parts, &|_, _| Ok(()))?;
        if condensed.files + 1 < number {
            return Err(Error::new("a file with the values of its steps is missing")
                .at(file.display())
                .help("keep all the files whose names start with this one's"));
        }
        // The process may have been killed just after it wrote its buffer out.
        if condensed.files < number {
            let steps = Spilled::read(&buffer).map_err(damaged(file))?;
            condensed
                .add(steps, process, build, &self.specs)
                .map_err(damaged(file))?;
        }
        condensed.put_into(process).map_err(damaged(file))
    }
}
