//! `cargo statecov spec bind`.

use statecov_model::conformance;
use statecov_model::draft::{self, Prose};
use toml_edit::Table;

use super::choice::MachineChoice;
use crate::commands::additions::{Additions, Shape, one_or_list};
use crate::console;
use crate::error::{Exit, Result};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the entries, and change no file
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    choice: MachineChoice,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.choice.locate)?;
    let machines = arguments.choice.judged(&workspace)?;
    let mut drafts = Additions::new(&workspace, "triggers", Shape::Table);
    let mut unbound = Vec::new();
    for machine in &machines {
        let Some(spec) = &machine.spec else { continue };
        let binding = conformance::bind(&spec.model, &spec.overlay, &machine.observed);
        for (label, prose) in draft::triggers(&binding, &machine.observed, &machine.conformance) {
            let Prose { certain, possible } = prose;
            let doubtful = Vec::from_iter(&possible - &certain);
            let why = if !doubtful.is_empty() {
                let events = doubtful.join("`, `");
                format!("`{events}` took it or another arrow with the same ends")
            } else if certain.is_empty() {
                "no test took it".to_owned()
            } else {
                let events = one_or_list(&Vec::from_iter(certain));
                drafts.add(machine, Table::from_iter([(&label, events)]));
                continue;
            };
            unbound.push(format!(
                "{}: bind `{label}` by hand, since {why}",
                machine.name
            ));
        }
    }
    let advice = "they say what the code did, so check that each label means those events";
    drafts.write(arguments.dry_run, "trigger", advice)?;
    unbound.iter().for_each(console::warn);
    if drafts.is_empty() && unbound.is_empty() {
        console::status("Finished", "no label is prose");
    }
    Ok(Exit::Success)
}
