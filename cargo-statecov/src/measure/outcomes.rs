//! Gives each test that a process recorded its harness's name and verdict.
//!
//! What cannot be tied to one test passes only if every test that it may belong to did.

use std::collections::BTreeSet;
use std::path::Path;

use statecov_coverage::Run;
use statecov_coverage::data::Process;
use statecov_runtime::layout::{DOCTESTS, clue, kept_name, program_name};

use super::doctest;
use super::harness::Suite;
use crate::error::Exit;

/// Which tests passed, as far as the output tells.
pub(super) struct Outcomes {
    suites: Vec<Suite>,
    exit: Exit,
    /// The recorded tests, and whether each passed.
    verdicts: Vec<(String, bool)>,
    /// The programs that are no suite's own, and that some test must have started.
    started: BTreeSet<String>,
}

impl Outcomes {
    pub fn new(suites: Vec<Suite>, exit: Exit) -> Self {
        Self {
            suites,
            exit,
            verdicts: Vec::new(),
            started: BTreeSet::new(),
        }
    }

    /// Renames and judges the tests of one data file.
    pub fn judge(&mut self, file: &Path, process: &mut Process) {
        let heard = self
            .suites
            .iter()
            .flat_map(|it| it.passed.iter().chain(&it.failed));
        let doctest = kept_name(&process.program).map(|_| doctest::name(file, process, heard));
        let program = program_name(&process.program).to_owned();
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        if doctest.is_none() && self.suites_of(&file, &program).is_empty() {
            self.started.insert(program.clone());
        }
        process.rename_tests(|recorded| {
            let (name, passed) = match &doctest {
                Some(name) => self.of_doctest(name.as_deref().unwrap_or(DOCTESTS)),
                None => self.of_test(&file, &program, recorded),
            };
            self.verdicts.push((name.clone(), passed));
            name
        });
    }

    /// Whether every test program that started has reached its end.
    pub fn are_whole(&self) -> bool {
        self.suites.iter().all(|suite| suite.is_finished)
    }

    fn passed_somewhere(&self, test: &str) -> bool {
        self.suites.iter().any(|suite| suite.passed.contains(test))
    }

    fn failed_somewhere(&self, test: &str) -> bool {
        self.suites.iter().any(|suite| suite.failed.contains(test))
    }

    fn of_doctest(&self, name: &str) -> (String, bool) {
        // A doctest's output does not reach us, so a suite with data files is another program's.
        let may_hold_it = |suite: &&Suite| {
            suite.files.is_empty() || suite.failed.iter().any(|it| it.contains(clue::LINE))
        };
        let mut suites = self.suites.iter().filter(may_hold_it).peekable();
        let passed = if self.passed_somewhere(name) {
            true
        } else if suites.peek().is_none() {
            self.exit == Exit::Success
        } else {
            // The terse format names only the tests that failed.
            suites.all(|suite| suite.is_clean() || suite.is_finished && name != DOCTESTS)
        };
        (name.to_owned(), passed && !self.failed_somewhere(name))
    }

    fn suites_of(&self, file: &str, program: &str) -> Vec<&Suite> {
        let is_own = |suite: &&Suite| {
            suite.files.contains(file) || suite.program.as_deref() == Some(program)
        };
        self.suites.iter().filter(is_own).collect()
    }

    fn of_test(&self, file: &str, program: &str, test: &str) -> (String, bool) {
        let own = self.suites_of(file, program);
        if own.is_empty() {
            return (test.to_owned(), self.passed_wherever_it_ran(program, test));
        }
        if own.iter().any(|suite| suite.failed.contains(test)) {
            return (test.to_owned(), false);
        }
        let passed = own.iter().any(|suite| {
            // Where no passed test is named, as in the terse format, only the runtime knows the tests.
            let is_unnamed_test =
                suite.passed.is_empty() && suite.traced_files.contains(file) && test != program;
            suite.passed.contains(test) || (suite.is_finished && is_unnamed_test)
        });
        if !passed && own.iter().all(|it| it.is_finished && it.program.is_none()) {
            // It is a thread that no test is known to own.
            return (program.to_owned(), own.iter().all(|suite| suite.is_clean()));
        }
        let has_unlike_twin = if passed {
            self.failed_somewhere(test)
        } else {
            self.passed_somewhere(test)
        };
        if has_unlike_twin {
            (format!("{program}::{test}"), passed)
        } else {
            (test.to_owned(), passed)
        }
    }

    /// The verdict on a process that may have run in any suite, or in none.
    fn passed_wherever_it_ran(&self, program: &str, test: &str) -> bool {
        let all_ended =
            self.exit != Exit::Interrupted && self.suites.iter().all(|suite| suite.is_finished);
        let passed_by_name =
            test != program && self.passed_somewhere(test) && !self.failed_somewhere(test);
        all_ended && (self.exit == Exit::Success || passed_by_name)
    }

    pub fn record_in(self, run: &mut Run) {
        // With no harness to go by, a failed run does not tell which test is to blame.
        if self.suites.is_empty() && self.exit != Exit::Success {
            return;
        }
        for suite in &self.suites {
            for test in &suite.passed {
                run.set_passed(test, true);
            }
            for test in &suite.failed {
                run.set_passed(test, false);
            }
        }
        for (test, passed) in &self.verdicts {
            if !passed && self.started.contains(test) && !self.failed_somewhere(test) {
                run.set_unjudged(test);
            } else {
                run.set_passed(test, *passed);
            }
        }
    }
}
