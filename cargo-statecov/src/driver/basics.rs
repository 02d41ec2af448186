//! A machine's driver, and what every test needs of it: imports, modules and the machine itself.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

use statecov_coverage::Spec;
use statecov_testgen::survey::{Imports, Survey};

use statecov_model::settings::Text;
use statecov_model::{Place, name};
use statecov_testgen::generate::Options;

use super::arrows::names_of;
use super::{MachineUnderTest, executor, validate};
use crate::config::{DriverKeys, FILE_NAME, MachineEntry};
use crate::error::{Error, Result};
use crate::template;
use crate::workspace::Workspace;

/// Where the tests are, which decides what they can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In a crate of their own, such as one under `tests/`.
    Outside,
    /// In a module of the machine's crate.
    Inside,
}

/// The Rust that drives one machine. All that it gives still calls the machine `self`.
pub struct Driver<'s> {
    /// The machine.
    pub machine: &'s MachineUnderTest<'s>,
    /// What its code offers.
    pub survey: Survey,
    /// The workspace's root.
    pub root: PathBuf,
    /// The entry that has the driver, or else the one to which it would be added.
    pub(super) config: MachineEntry,
    pub(super) keys: DriverKeys,
}

pub(super) fn text(text: &Text) -> String {
    text.get_ref().trim().trim_end_matches(';').to_owned()
}

impl<'s> Driver<'s> {
    /// Reads a machine's driver, and refuses the names in it that mean nothing.
    pub fn new(workspace: &Workspace, machine: &'s MachineUnderTest<'s>) -> Result<Self> {
        let mut driver = Self::none(machine);
        driver.root.clone_from(&workspace.root);
        if let Some(source) = &machine.source {
            driver.survey = source.survey(workspace, false);
        }
        for entry in workspace.entries(&machine.name) {
            if driver.config.keys.driver.is_none() {
                driver.config = entry.clone();
            } else if entry.keys.driver.is_some() {
                let message = format!(
                    "another entry already has a driver for machine `{}`",
                    machine.name
                );
                return Err(entry.error(message).help("keep one `[machine.driver]`"));
            }
        }
        driver.keys = driver.config.keys.driver.clone().unwrap_or_default();
        validate::syntax(&driver.keys, &driver.config.file)?;
        validate::names(&driver.keys, &driver.config.file, machine)?;
        Ok(driver)
    }

    /// Reads the dependencies too, for the traits that the machine is made from.
    pub fn with_foreign_stubs(mut self, workspace: &Workspace) -> Self {
        let has_guesses = self
            .survey
            .construction
            .as_ref()
            .is_some_and(|it| it.has_guesses);
        if let Some(source) = self.machine.source.as_ref().filter(|_| has_guesses) {
            self.survey = source.survey(workspace, true);
        }
        self
    }

    /// The driver of a diagram that has no code.
    pub fn none(machine: &'s MachineUnderTest<'s>) -> Self {
        Self {
            machine,
            survey: Survey::default(),
            root: PathBuf::new(),
            config: MachineEntry {
                place: Place::new(FILE_NAME, 0),
                ..Default::default()
            },
            keys: DriverKeys::default(),
        }
    }

    /// The variable that holds the machine.
    pub fn variable(&self) -> String {
        template::identifier(&self.machine.name, "the")
    }

    /// An error that the driver lacks something, with the line that would cure it.
    pub(super) fn lacks(&self, what: impl Display, table: &str, line: impl Display) -> Error {
        let draft = if self.config.keys.driver.is_some() {
            ""
        } else {
            "; `cargo statecov generate --driver` drafts one"
        };
        self.config
            .error(format!(
                "the driver of `{}` does not say {what}",
                self.machine.name
            ))
            .help(format!(
                "add `{line}` under `[machine.driver{table}]`{draft}"
            ))
    }

    /// The statements that come before the machine is made.
    pub fn setup(&self) -> Vec<String> {
        self.keys.setup.0.iter().map(text).collect()
    }

    /// The expression that makes the machine.
    pub fn construction(&self) -> Result<String> {
        let example = match (&self.keys.new, &self.survey.construction) {
            (Some(given), _) => return Ok(text(given)),
            (None, Some(found)) if !found.has_guesses && found.stubs.is_empty() => {
                return Ok(found.new.clone());
            }
            (None, Some(found)) => &found.new,
            (None, None) => "Machine::new()",
        };
        Err(self.lacks("how to make it", "", toml_line("new", example)))
    }

    /// A test function with this body. `statements` are those in it that may await.
    pub fn test(&self, name: &str, statements: &[String], body: &str) -> Result<String> {
        match self.keys.test.as_ref().map(text) {
            Some(attribute) if attribute != "test" => {
                Ok(format!("#[{attribute}]\nasync fn {name}() {{\n{body}}}\n"))
            }
            _ if statements.iter().any(|it| template::awaits(it)) => Ok(executor::test(
                &self.machine.source()?.member.package,
                name,
                body,
            )),
            _ => Ok(format!("#[test]\nfn {name}() {{\n{body}}}\n")),
        }
    }

    /// The `use` lines of the tests.
    pub fn imports(&self, placement: Placement) -> Result<BTreeSet<String>> {
        let name = self.machine.source()?.crate_name();
        let (root, Imports { modules, types }) = match placement {
            Placement::Outside => (&*name, &self.survey.outside),
            Placement::Inside => ("crate", &self.survey.inside),
        };
        let mut lines = BTreeSet::from([format!("use {root}::*;\n")]);
        for module in modules.iter().filter(|it| !it.is_empty()) {
            lines.insert(format!("use {root}::{module}::*;\n"));
        }
        // These win over the globs, which are there for the driver's own Rust and may offer one name twice.
        for (name, path) in types {
            if !self
                .keys
                .r#use
                .0
                .iter()
                .any(|it| template::has(&text(it), &[name]))
            {
                lines.insert(format!("use {root}::{path};\n"));
            }
        }
        if placement == Placement::Inside {
            lines.insert("use super::*;\n".to_owned());
        }
        for path in self.keys.r#use.0.iter().map(text) {
            // One driver serves tests inside and outside the crate, whichever name it gives the crate.
            lines.insert(match path.split_once("::") {
                Some((first, rest)) if first == name || first == "crate" => {
                    format!("use {root}::{rest};\n")
                }
                _ => format!("use {path};\n"),
            });
        }
        Ok(lines)
    }

    /// The names and files of the modules that the tests have.
    pub fn modules(&self) -> Result<Vec<(String, PathBuf)>> {
        let mut modules = Vec::new();
        for listed in &self.keys.modules.0 {
            let path = self.config.existing(listed)?;
            let named = match path.parent() {
                Some(folder) if path.ends_with("mod.rs") => folder,
                _ => &path,
            };
            let stem = named.file_stem().unwrap_or_default().to_string_lossy();
            modules.push((template::identifier(&stem, "the"), path));
        }
        Ok(modules)
    }

    /// Whether `skip` names this event.
    pub fn skips(&self, event: &str) -> bool {
        self.keys
            .skip
            .0
            .iter()
            .any(|it| name::same(it.get_ref(), event))
    }

    /// What the driver tells the search.
    pub fn options(&self, spec: &Spec, limit: usize) -> Options {
        let variable = |(key, _): &(Text, Text)| {
            let (id, _) = spec
                .data
                .variables()
                .find(|(_, it)| name::same(&it.name, key.get_ref()))?;
            Some(id)
        };
        let inputs = self
            .keys
            .inputs
            .as_ref()
            .map(|table| table.0.iter().filter_map(variable).collect());
        let arrows = spec.model.arrows().map(|(id, _)| id);
        let skipped = arrows
            .filter(|&id| names_of(&spec.model, id).iter().any(|it| self.skips(it)))
            .collect();
        let lacks_arguments = |event: &&String| {
            self.machine.parameters(event).is_empty()
                && self.fire(event, &[], Placement::Inside).is_err()
        };
        Options {
            limit,
            inputs,
            skipped,
            unknown_events: self
                .machine
                .code
                .events
                .iter()
                .filter(lacks_arguments)
                .cloned()
                .collect(),
            faults: Vec::new(),
        }
    }
}

/// A line of TOML.
pub fn toml_line(key: &str, value: impl Into<toml::Value>) -> String {
    format!("{} = {}", toml_edit::Key::new(key), value.into())
}

/// The Rust of the entry of a table that has this key.
pub(super) fn look_up<'k>(
    table: impl IntoIterator<Item = &'k (Text, Text)>,
    key: &str,
) -> Option<String> {
    let (_, rust) = table
        .into_iter()
        .find(|(it, _)| name::same(it.get_ref(), key))?;
    Some(text(rust))
}
