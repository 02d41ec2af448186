//! Which tests an edit cannot have affected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use statecov_analysis::lex;
use statecov_analysis::revision::{Edit, Reach, Revision};
use statecov_coverage::words::counted;

use super::ledger::{Carried, Ledger};
use super::start::Start;
use super::tree::{Change, Content};
use super::users::{Bodies, Doubt, Users, runners};
use crate::console;
use crate::error::Result;
use crate::measure::built::Built;
use crate::workspace::Workspace;

/// Code with one of these may behave otherwise once it stands on other lines.
const KNOWS_ITS_LINE: [&str; 3] = ["line!(", "Location::caller", ".location()"];

/// The bytes of test names that fit a command line.
const LONGEST_COMMAND: usize = if cfg!(windows) { 24_000 } else { 600_000 };

/// The tests to carry over from the last run. `base` is a commit.
pub fn select(
    workspace: &Workspace,
    built: &Built,
    start: &Start,
    last: Option<Ledger>,
    base: &str,
) -> Result<Carried> {
    let selector = Selector {
        workspace,
        built,
        start,
    };
    let since_base = start.checkout.since_commit(base)?;
    let selected = match last {
        Some(last) => selector.carried(last, &since_base),
        None => Err("no earlier run is recorded".to_owned()),
    };
    match &selected {
        Ok(it) => {
            let tests = counted(it.tests.len(), "test");
            console::status("Carrying", format_args!("{tests} over from the last run"));
        }
        Err(doubt) => console::status("Running", format_args!("every test: {doubt}")),
    }
    Ok(selected.unwrap_or_default())
}

struct Selector<'a> {
    workspace: &'a Workspace,
    built: &'a Built,
    start: &'a Start,
}

impl Selector<'_> {
    fn carried(&self, last: Ledger, since_base: &[Change]) -> Result<Carried, Doubt> {
        self.start.obstacle.clone().map_or(Ok(()), Err)?;
        let mut passed = last.passed.map_err(|it| format!("in the last run, {it}"))?;
        let since_run = self.start.checkout.since(&last.tree);
        let since_run = since_run.or(Err("git no longer has the commit of the last run"))?;
        let edits = self.edits(&since_run)?;
        let (old, new) = (&last.surroundings, &self.start.surroundings);
        let mut things = old.keys().chain(new.keys());
        if let Some(thing) = things.find(|&it| old.get(it) != new.get(it)) {
            return Err(format!("{thing} has changed"));
        }

        let mut changed = Bodies::default();
        let lines_matter =
            self.any_source(|text| KNOWS_ITS_LINE.iter().any(|it| text.contains(it)));
        for (path, edit) in edits.iter().chain(&self.edits(since_base)?) {
            for body in edit
                .changed
                .iter()
                .chain(edit.moved.iter().filter(|_| lines_matter))
            {
                let was_counted = last.counted.contains(&(path.clone(), body.name.clone()));
                let is_known =
                    body.reach == Reach::Test || (body.reach == Reach::Callers && was_counted);
                if !is_known || !changed.add(&self.built.run, path, body) {
                    return Err(format!(
                        "{path}:{}: `{}` has changed, and no probe tells which tests depend on it",
                        body.line, body.name
                    ));
                }
            }
        }

        // A probe's number is a hash of its function's text.
        let owners = self.built.run.owners();
        let mut affected = runners(&passed, |owner| !owners.contains(&owner));
        affected.extend(changed.runners(&passed));
        if !changed.owners.is_empty() {
            affected.extend(self.read_through_code(&passed));
        }
        let users = self.users(&passed);
        if self.any_source(|text| text.contains("current_exe")) {
            affected.extend(users.of_restarts()?);
        }
        if !edits.is_empty() {
            affected.extend(users.of_source()?);
        }
        if edits
            .values()
            .flat_map(|it| &it.changed)
            .any(|it| it.settles_type)
        {
            affected.extend(users.of_types()?);
        }
        if !affected.is_empty() {
            affected.extend(users.of_results(&affected)?);
        }

        let mut length = 0;
        passed.keep(|test| {
            length += test.len() + "--skip= ".len();
            !affected.contains(test) && length < LONGEST_COMMAND
        });
        for process in &mut passed.processes {
            process.move_places(|path, line| {
                let moved = edits.get(path).and_then(|it| it.lines.get(&line));
                moved.copied().unwrap_or(line)
            });
        }
        Ok(passed)
    }

    fn any_source(&self, test: impl Fn(&str) -> bool) -> bool {
        self.start.sources.iter().any(|(_, text)| test(text))
    }

    /// Each changed file's edit, by its path.
    fn edits(&self, changes: &[Change]) -> Result<BTreeMap<String, Edit>, Doubt> {
        let mut edits = BTreeMap::new();
        for change in changes {
            let path = self.workspace.relative(&change.path);
            let (Content::Rust(before), Content::Rust(now)) = (&change.before, &change.now) else {
                return Err(format!("{path} has changed"));
            };
            if self.is_read_at_compile_time(&change.path) {
                return Err(format!("{path} has changed, and the build depends on it"));
            }
            let revisions = Revision::of(before).zip(Revision::of(now));
            let edit = revisions.and_then(|(before, now)| before.edit_to(&now));
            let edit =
                edit.ok_or_else(|| format!("{path} has changed outside its functions' bodies"))?;
            edits.insert(path, edit);
        }
        Ok(edits)
    }

    /// Whether a file is a proc macro's, or may be included as data.
    fn is_read_at_compile_time(&self, path: &Path) -> bool {
        let name = format!("{}\"", path.file_name().unwrap_or_default().display());
        let includes = |line: &str| {
            line.contains(&name)
                && (line.contains("include_str!") || line.contains("include_bytes!"))
        };
        let mut macros = self.built.setup.settings.macro_members.iter();
        macros.any(|it| path.starts_with(it)) || self.any_source(|text| text.lines().any(includes))
    }

    /// The tests of machines that are read with the workspace's own getters or `Debug`, which count no probe then.
    fn read_through_code(&self, last: &Carried) -> BTreeSet<String> {
        let (run, settings) = (&self.built.run, &self.built.setup.settings);
        let functions = BTreeSet::from_iter(run.counted_functions().map(|it| it.1));
        let has_call = |text: &String| {
            let names = text.split('(').rev().skip(1);
            let mut called = names.filter_map(|it| lex::words(it).last());
            called.any(|it| functions.contains(it))
        };
        let uses_code = |name: &str| {
            let parts = run.machines().get(name).map_or(&[][..], |it| &it.parts);
            let mut declared = parts.iter().map(|it| &it.declared.declaration);
            parts.is_empty()
                || settings.values.contains_key(name)
                || declared.any(|it| it.event.iter().chain([&it.state]).any(has_call))
        };
        let steps = BTreeSet::from_iter(last.processes.iter().flat_map(|it| it.steps()));
        let tests = steps.into_iter().filter(|(_, machine)| uses_code(machine));
        tests.map(|(test, _)| test.to_owned()).collect()
    }

    fn users<'a>(&'a self, last: &'a Carried) -> Users<'a> {
        let is_built = |path: &Path| self.built.source_folders().any(|it| path.starts_with(it));
        let sources = self.start.sources.iter().filter(|it| is_built(&it.0));
        let sources = sources.map(|(path, text)| (self.workspace.relative(path), text.as_str()));
        Users::new(&self.built.run, last, sources.collect())
    }
}
