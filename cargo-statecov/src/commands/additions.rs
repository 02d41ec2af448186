//! Adds entries to the machines of statecov.toml files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use statecov_coverage::MachineCoverage;
use statecov_model::show::counted;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use crate::config::FILE_NAME;
use crate::console;
use crate::error::{OnFile, Result};
use crate::workspace::Workspace;

/// What a key of `[[machine]]` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Each entry is a table of its own.
    List,
    /// The keys of all entries go into one table.
    Table,
}

/// New entries under one key of `[[machine]]`.
pub(super) struct Additions<'a> {
    workspace: &'a Workspace,
    key: &'static str,
    shape: Shape,
    /// By the file and the machine.
    entries: BTreeMap<PathBuf, BTreeMap<&'a str, Vec<Table>>>,
}

pub(super) fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned())
        .filter(|text| !text.is_empty())
        .ok_or("a reason cannot be empty")
}

pub(super) fn one_or_list(names: &[String]) -> Item {
    match names {
        [only] => value(only),
        _ => value(Array::from_iter(names)),
    }
}

impl<'a> Additions<'a> {
    pub fn new(workspace: &'a Workspace, key: &'static str, shape: Shape) -> Self {
        Self {
            workspace,
            key,
            shape,
            entries: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// That of the statecov.toml which has an entry for the machine, or else that of its package.
    pub fn folder_of(&self, machine: &MachineCoverage) -> PathBuf {
        if let Some(entry) = self.workspace.entries(&machine.name).next() {
            return entry.folder.clone();
        }
        let package = machine
            .parts
            .first()
            .map_or("", |part| &part.package_folder);
        self.workspace.root.join(package)
    }

    pub fn add(&mut self, machine: &'a MachineCoverage, entry: Table) {
        let file = self.entries.entry(self.folder_of(machine).join(FILE_NAME));
        file.or_default()
            .entry(&machine.name)
            .or_default()
            .push(entry);
    }

    /// Prints the entries and, unless it is a dry run, writes them. `noun` is what one is called.
    pub fn write(&self, is_dry_run: bool, noun: &str, advice: &str) -> Result<()> {
        let &Self {
            workspace,
            key,
            shape,
            ..
        } = self;
        for (path, machines) in &self.entries {
            let shown = workspace.relative(path);
            let old = workspace
                .configs
                .iter()
                .find(|config| config.folder.join(FILE_NAME) == *path);
            let mut text = old.map_or("", |config| config.file.text()).to_owned();
            for (name, entries) in machines {
                let position = old.and_then(|config| {
                    config.machines.iter().position(|entry| entry.name == *name)
                });
                text = with_entries(&text, position, name, (key, shape), entries)
                    .cannot("edit", path)?;
                let entries = entries.iter().map(Table::to_string);
                let listed: String = match shape {
                    Shape::List => entries
                        .map(|it| format!("[[machine.{key}]]\n{it}\n"))
                        .collect(),
                    Shape::Table => format!("[machine.{key}]\n{}\n", String::from_iter(entries)),
                };
                console::print(format_args!("# {name}, in {shown}\n{listed}"))?;
            }
            if !is_dry_run {
                console::deliver(text, Some(path))?;
                let added = counted(machines.values().map(Vec::len).sum(), noun);
                console::status("Added", format_args!("{added} to {shown}; {advice}"));
            }
        }
        Ok(())
    }
}

/// Adds entries to the `[[machine]]` at a position, or to a new one. Comments and layout stay as they are.
fn with_entries(
    text: &str,
    position: Option<usize>,
    name: &str,
    (key, shape): (&str, Shape),
    entries: &[Table],
) -> Result<String, Box<dyn std::error::Error>> {
    let mut document: DocumentMut = text.parse()?;
    let machines = document
        .entry("machine")
        .or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let machines = machines
        .as_array_of_tables_mut()
        .ok_or("its machines are not written as `[[machine]]`")?;
    if position.is_none() {
        machines.push(Table::from_iter([("name", name)]));
    }
    let machine = machines
        .get_mut(position.unwrap_or(machines.len() - 1))
        .ok_or("it has changed")?;
    match shape {
        Shape::List => extend_list(machine, key, entries)?,
        Shape::Table => {
            let table = machine.entry(key).or_insert(Item::Table(Table::new()));
            let table = table
                .as_table_like_mut()
                .ok_or(format!("`{key}` is not a table"))?;
            for (name, item) in entries.iter().flatten() {
                table.insert(name, item.clone());
            }
        }
    }
    let edited = document.to_string();
    Ok(if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    })
}

fn extend_list(machine: &mut Table, key: &str, entries: &[Table]) -> Result<(), String> {
    match machine
        .entry(key)
        .or_insert(Item::ArrayOfTables(ArrayOfTables::new()))
    {
        Item::ArrayOfTables(tables) => tables.extend(entries.iter().cloned()),
        inline => {
            let array = inline
                .as_array_mut()
                .ok_or(format!("`{key}` is not a list"))?;
            for entry in entries {
                let written = toml_edit::Value::from(entry.clone().into_inline_table());
                array.push_formatted(written.decorated("\n    ", ""));
            }
            array.set_trailing_comma(true);
            // The closing bracket goes on a line of its own.
            if !array.trailing().as_str().unwrap_or("").contains('\n') {
                array.set_trailing("\n");
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADDED: &str =
        "[[machine.allow]]\nfrom = [\"A\", \"B\"]\nevent = \"go\"\nto = \"C\"\nreason = \"why\"\n";

    fn edited(text: &str, position: Option<usize>) -> String {
        let mut entry = Table::new();
        entry["from"] = one_or_list(&["A".into(), "B".into()]);
        entry["event"] = one_or_list(&["go".into()]);
        entry["to"] = value("C");
        entry["reason"] = value("why");
        with_entries(text, position, "m", ("allow", Shape::List), &[entry]).unwrap()
    }

    #[test]
    fn entries_go_to_their_machine_and_the_rest_stays() {
        let (first, second) = (
            "# Mine.\n[[machine]]\nname = 'm' # This one.\n\n[machine.aliases]\nX = 'Y'\n",
            "\n[[machine]]\nname = 'n'\n",
        );
        let expected = format!("{first}\n{ADDED}{second}");
        assert_eq!(edited(&format!("{first}{second}"), Some(0)), expected);
        assert_eq!(
            edited(&format!("{first}{second}").replace('\n', "\r\n"), Some(0)),
            expected.replace('\n', "\r\n")
        );
        assert_eq!(
            edited("", None),
            format!("[[machine]]\nname = \"m\"\n\n{ADDED}")
        );
    }

    #[test]
    fn an_inline_list_grows_inline() {
        let expected = "[[machine]]\nallow = [\n    { from = [\"A\", \"B\"], event = \"go\", to = \"C\", reason = \"why\" },\n]\n";
        assert_eq!(edited("[[machine]]\nallow = []\n", Some(0)), expected);
    }
}
