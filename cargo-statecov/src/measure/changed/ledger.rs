//! What each test of a run recorded, kept for the next run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use statecov_coverage::Run;
use statecov_coverage::data::Process;
use statecov_runtime::layout::{DOCTESTS, clue, is_compiler, kept_name, program_name};

use super::start::Start;
use super::surroundings::Surroundings;
use super::tree::Tree;
use crate::console;
use crate::error::{Error, Exit, OnFile, Result};
use crate::store::Store;

/// Tests that passed in an earlier run, with what they recorded.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Carried {
    pub(super) tests: BTreeSet<String>,
    pub(super) processes: Vec<Process>,
}

impl Carried {
    /// What makes libtest leave them out. Any test that is not named here runs.
    pub fn arguments(&self) -> Vec<String> {
        let skips = self.tests.iter().map(|it| format!("--skip={it}"));
        let exact = self.tests.first().map(|_| "--exact".to_owned());
        exact.into_iter().chain(skips).collect()
    }

    pub(super) fn keep(&mut self, is_kept: impl FnMut(&String) -> bool) {
        self.tests.retain(is_kept);
        for process in &mut self.processes {
            process.keep_tests(&self.tests);
        }
        self.processes.retain(|it| !it.tests().is_empty());
    }

    /// Adds those that have not run after all.
    pub fn add_to(&mut self, run: &mut Run) -> Result<()> {
        self.keep(|test| !run.has_test(test));
        for process in &self.processes {
            run.add(process)
                .map_err(|error| Error::new(error).help("run the tests without `--changed`"))?;
        }
        self.tests.iter().for_each(|test| run.set_carried(test));
        Ok(())
    }
}

/// One run, test by test. Only the version that wrote it reads it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ledger {
    pub(super) surroundings: Surroundings,
    pub(super) tree: Tree,
    /// The path and the name of each function whose calls were counted.
    pub(super) counted: BTreeSet<(String, String)>,
    /// Or why the next run can carry none over.
    pub(super) passed: Result<Carried, String>,
}

impl Ledger {
    /// `processes` are those that ran, and `exit` is None if a test program did not reach its end.
    pub fn new(
        start: Start,
        run: &Run,
        exit: Option<Exit>,
        processes: Vec<Process>,
        carried: Carried,
    ) -> Self {
        let is_whole =
            exit == Some(Exit::Success) || (exit == Some(Exit::Failure) && !start.may_stop_early);
        let passed = match start.obstacle {
            Some(obstacle) => Err(obstacle),
            None if !is_whole => Err("not every test ran".to_owned()),
            None => passed(run, processes, carried),
        };
        let counted = run.counted_functions();
        Self {
            surroundings: start.surroundings,
            tree: start.checkout.tree,
            counted: counted
                .map(|(path, name)| (path.into(), name.into()))
                .collect(),
            passed,
        }
    }

    /// That of the last run, if there is one that this version can read.
    pub fn read(store: &Store) -> Option<Self> {
        postcard::from_bytes(&std::fs::read(store.ledger_file()).ok()?).ok()
    }

    pub fn write(&self, store: &Store) -> Result<()> {
        let file = store.ledger_file();
        let bytes = postcard::to_stdvec(self).cannot("write", &file)?;
        console::deliver(bytes, Some(&file))
    }
}

/// Doctests always run, since rustdoc cannot be told to leave one out.
fn passed(run: &Run, mut processes: Vec<Process>, carried: Carried) -> Result<Carried, String> {
    let is_doctest = |test: &str| test == DOCTESTS || test.contains(clue::LINE);
    let tests = run.passed_tests().filter(|it| !is_doctest(it));
    let mut tests = BTreeSet::from_iter(tests.cloned());
    processes.retain(|it| kept_name(&it.program).is_none());
    for process in &processes {
        let (program, own) = (program_name(&process.program), process.tests());
        if own.contains(program) || is_compiler(&process.program) {
            return Err(format!("`{program}` ran code for no known test"));
        }
        if process.has_strays {
            return Err(format!("tests of `{program}` may have shared a thread"));
        }
        // Tests of one name and unlike verdicts are told apart by their programs, which libtest does not know.
        let (prefix, has_losses) = (format!("{program}::"), !process.losses.is_empty());
        for test in own
            .iter()
            .filter(|it| has_losses || it.starts_with(&prefix))
        {
            tests.remove(*test);
        }
        tests.remove(program);
    }
    processes.extend(carried.processes);
    Ok(Carried { tests, processes })
}
