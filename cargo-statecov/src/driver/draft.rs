//! A first `[machine.driver]`, and the stubs that it uses, from what the source shows.

use statecov_model::data::Guard;
use statecov_model::{Binding, Kind};
use statecov_testgen::survey::{Call, Stub, Survey, stubs_file};
use toml::Value;

use super::arrows::exact_names_of;
use super::{MachineUnderTest, rustfmt, toml_line};
use crate::console;
use crate::error::Result;
use crate::workspace::Workspace;

/// Where the stubs go, from the package's folder.
const STUBS: &str = "tests/stubs/mod.rs";

/// A drafted driver.
pub struct Draft {
    /// The tables, which go right after the machine's entry.
    pub toml: String,
    stubs: Vec<String>,
}

impl Draft {
    /// Drafts a machine's driver.
    pub fn new(workspace: &Workspace, machine: &MachineUnderTest) -> Result<Self> {
        let source = machine.source()?;
        let survey = source.survey(workspace, true);
        let made = survey.construction.clone().unwrap_or_default();
        let mut lines = vec!["[machine.driver]".to_owned()];
        if !made.stubs.is_empty() {
            lines.push(format!("modules = [{STUBS:?}]\nsetup = ["));
            for stub in &made.stubs {
                lines.push(format!(
                    "    {},",
                    Value::from(stub.statement("stubs") + ";")
                ));
            }
            lines.push("]".to_owned());
        }
        let mark = if made.new.is_empty() { "# " } else { "" };
        lines.push(mark.to_owned() + &toml_line("new", made.new));
        if let Some(getter) = survey.getter.clone() {
            lines.push(toml_line("state", getter));
        } else {
            let hint = "# The state is private: give a getter here, or write the tests beside the machine's code.";
            lines.push(format!("{hint}\n# state = \"\""));
        }
        if let Some(spec) = &machine.spec
            && spec
                .model
                .arrows()
                .any(|(id, _)| !spec.data.arrow(id).delays.is_empty())
        {
            lines.push("# advance = \"self.tick({duration})\"".to_owned());
        }
        let entries = events(&survey, machine);
        if !entries.is_empty() {
            lines.push("\n[machine.driver.events]".to_owned());
            lines.extend(entries);
        }
        Ok(Self {
            toml: lines.join("\n") + "\n",
            stubs: made.stubs.iter().map(Stub::drafted).collect(),
        })
    }

    /// Writes the stubs of these drafts for one package, unless it has that file.
    pub fn write_stubs<'d>(
        machine: &MachineUnderTest,
        drafts: impl IntoIterator<Item = &'d Self>,
    ) -> Result<()> {
        let mut stubs: Vec<String> = drafts
            .into_iter()
            .flat_map(|draft| draft.stubs.clone())
            .collect();
        stubs.sort();
        stubs.dedup();
        let source = machine.source()?;
        let path = source.member.folder.join(STUBS);
        if stubs.is_empty() {
            return Ok(());
        } else if path.exists() {
            console::warn(format_args!(
                "{STUBS} is there already, so no stubs were drafted"
            ));
            return Ok(());
        }
        console::deliver(rustfmt::format(stubs_file(&stubs), source), Some(&path))?;
        console::status("Drafted", STUBS);
        Ok(())
    }
}

/// A call in which each parameter but the `declared` ones has some value of its type.
pub(super) fn with_examples(call: &Call, declared: &[&str]) -> String {
    let open = call
        .parameters
        .iter()
        .filter(|it| !declared.contains(&&*it.name));
    open.fold(call.template.clone(), |rust, parameter| {
        rust.replacen(&parameter.slot, &parameter.example, 1)
    })
}

/// A line for each event that needs one.
fn events(survey: &Survey, machine: &MachineUnderTest) -> Vec<String> {
    let mut lines = Vec::new();
    for call in &survey.calls {
        let declared: Vec<&str> = machine
            .parameters(&call.event)
            .iter()
            .map(|it| &*it.name)
            .collect();
        if call.is_public && call.can_change && call.parameters.len() != declared.len() {
            lines.push(toml_line(&call.event, with_examples(call, &declared)));
        }
    }
    // Only the user can say what fires a trigger or a guard that is prose.
    let Some(spec) = &machine.spec else {
        return lines;
    };
    let binding = Binding::new(&spec.model, &spec.overlay, &machine.code);
    for (id, arrow) in spec.model.arrows() {
        let keys = match spec.data.arrow(id).guard {
            _ if spec.model[arrow.from].kind == Kind::Initial => continue,
            Guard::Prose => &exact_names_of(&spec.model, id)[1..2],
            _ => &binding.events(id).prose,
        };
        for key in keys {
            let line = format!("# {}", toml_line(key, ""));
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}
