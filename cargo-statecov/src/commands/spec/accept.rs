//! `cargo statecov spec accept`.

use statecov_coverage::ViolationKind;
use statecov_model::draft;
use statecov_model::overlay::Allow;
use toml_edit::{Table, value};

use super::choice::MachineChoice;
use crate::commands::additions::{Additions, Shape, not_blank, one_or_list};
use crate::console;
use crate::error::{Error, Exit, Result};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// The reason that each new entry gives
    #[arg(long, value_name = "TEXT", default_value = "Accepted as found; not yet reviewed.", value_parser = not_blank)]
    reason: String,
    /// Print the entries, and change no file
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    choice: MachineChoice,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.choice.locate)?;
    let machines = arguments.choice.judged(&workspace)?;
    let mut drafts = Additions::new(&workspace, "allow", Shape::List);
    for machine in &machines {
        for entry in draft::allowances(&machine.observed, &machine.conformance, &arguments.reason) {
            drafts.add(machine, table(&entry));
        }
    }
    let advice = "review each, and give it its real reason";
    drafts.write(arguments.dry_run, "allowance", advice)?;
    let violations = machines.iter().flat_map(|machine| &machine.violations);
    let left = violations
        .filter(|it| !matches!(it.kind, ViolationKind::Transition | ViolationKind::Stay))
        .count();
    if left > 0 {
        return Err(Error::new(format!("no allowance covers a broken guard, effect, invariant or contract, and the run has {left}")).help("mend the code or the spec").at_least(Exit::Violation));
    }
    if drafts.is_empty() {
        console::status("Finished", "the last run has no violation to accept");
    }
    Ok(Exit::Success)
}

fn table(entry: &Allow) -> Table {
    let mut table = Table::new();
    table["from"] = one_or_list(&entry.from.0);
    if let Some(events) = &entry.event {
        table["event"] = one_or_list(&events.0);
    }
    table["to"] = one_or_list(&entry.to.0);
    table["reason"] = value(&entry.reason);
    table
}
