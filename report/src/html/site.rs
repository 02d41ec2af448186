//! What all the pages share: their names, the highlighted sources, and each machine's indexes.

use std::collections::HashSet;
use std::sync::OnceLock;

use maud::{Markup, html};
use statecov_coverage::{Coverage, FileCoverage, FileId, Location, RunScope, TestId, Transition};

use super::highlight;
use super::links::{self, Namer};
use super::machine::MachineView;

/// A report in the making.
pub struct Site<'c> {
    /// What it shows.
    pub coverage: &'c Coverage,
    pub machines: Vec<MachineView<'c>>,
    /// The path and title of each section.
    pub sections: Vec<(String, String)>,
    pub test_pages: Vec<String>,
    file_pages: Vec<String>,
    machine_files: HashSet<&'c str>,
    /// These two are kept only for the files that other pages quote.
    code: Vec<OnceLock<Vec<Markup>>>,
    whole: Vec<OnceLock<FileCoverage<'c>>>,
}

impl<'c> Site<'c> {
    pub fn new(coverage: &'c Coverage) -> Self {
        let mut namer = Namer::default();
        Self {
            coverage,
            file_pages: coverage
                .files
                .iter()
                .map(|file| namer.page(&["file", &file.path]))
                .collect(),
            test_pages: coverage
                .tests
                .iter()
                .map(|test| namer.page(&["test", test]))
                .collect(),
            machine_files: coverage
                .machines
                .iter()
                .flat_map(|it| &it.parts)
                .map(|part| &*part.declared.path)
                .collect(),
            code: vec![OnceLock::new(); coverage.files.len()],
            machines: (0..coverage.machines.len())
                .map(|index| MachineView::new(coverage, index, &mut namer))
                .collect(),
            whole: coverage.files().map(|_| OnceLock::new()).collect(),
            sections: Vec::new(),
        }
    }

    /// The URL of a line of a file, as a scope covered it. Line 0 stands for the whole file.
    pub fn source_url(&self, file: FileId, line: u32, scope: RunScope) -> String {
        self.file_pages[file.index()].clone() + &links::fragment(self.coverage, line, scope)
    }

    /// `path:line`, as a link if the report has that file.
    pub fn place(&self, path: &str, line: u32, scope: RunScope) -> Markup {
        let text = html! { (path) @if line > 0 { ":" (line) } };
        html! {
            @match self.coverage.find_file(path) {
                Some(file) => a.place href=(self.source_url(file, line, scope)) { (text) },
                None => span.place { (text) },
            }
        }
    }

    /// Several places, with commas between them.
    fn places(&self, locations: &[Location], scope: RunScope) -> Markup {
        super::parts::separated(
            ", ",
            locations
                .iter()
                .map(|at| self.place(&at.path, at.line, scope)),
        )
    }

    /// A test's name, as a link to its page.
    pub fn test(&self, test: TestId) -> Markup {
        html! { a href=(self.test_pages[test.0]) { (self.coverage.tests[test.0]) } }
    }

    /// Where a transition was written: the callers of a setter, and then the setter.
    pub fn written_at(&self, transition: &Transition, scope: RunScope) -> Markup {
        let chosen = self.coverage.chosen_at(transition);
        let mut setters = transition.locations.clone();
        setters.retain(|write| !chosen.contains(write));
        html! {
            (self.places(&chosen, scope))
            @if !setters.is_empty() { " " small { "through " (self.places(&setters, scope)) } }
        }
    }

    /// The names of tests. A long list is folded.
    pub fn tests(&self, tests: &[TestId]) -> Markup {
        const UNFOLDED: usize = 8;
        let list = html! { ul.tests { @for test in tests { li { (self.test(*test)) } } } };
        html! {
            @match tests.len() {
                0 => p.muted { "No test." },
                1..=UNFOLDED => (list),
                count => details { summary { (count) " tests" } (list) },
            }
        }
    }

    pub fn declares_machine(&self, file: FileId) -> bool {
        self.machine_files
            .contains(&*self.coverage.files[file.index()].path)
    }

    /// A file in [`RunScope::All`].
    pub fn whole(&self, file: FileId) -> &FileCoverage<'c> {
        self.whole[file.index()].get_or_init(|| self.coverage.file(file, RunScope::All))
    }

    /// A file's highlighted lines.
    pub fn code(&self, file: FileId) -> &[Markup] {
        let source = &self.coverage.files[file.index()].source;
        self.code[file.index()].get_or_init(|| highlight::lines(source))
    }
}
