//! `cargo statecov spec show`.

use statecov_model::show::{Listing, additions, outline};

use super::choice::Build;
use crate::error::{Exit, OnFile, Result};
use crate::{console, specs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A diagram, where FILE#2 picks one of several; by default each machine's spec
    #[arg(conflicts_with = "machine")]
    file: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    build: Build,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (mut models, mut texts) = (Vec::new(), Vec::new());
    if let Some(file) = &arguments.file {
        models = statecov_diagrams::read(file, &specs::read_file)?;
        texts.extend(models.iter().map(outline));
    } else {
        for mut machine in arguments.build.machines()? {
            machine.spec.model.name = machine.name;
            let model = models.push_mut(machine.spec.model);
            let added = machine.spec.aspects.iter().map(|it| additions(model, it));
            texts.push(outline(model) + &String::from_iter(added));
        }
    }
    models
        .iter()
        .flat_map(|model| &model.warnings)
        .for_each(console::warn);
    let text = match arguments.json {
        true => {
            serde_json::to_string_pretty(&Listing::new(&models)).cannot("write", "the JSON")? + "\n"
        }
        false => texts.join("\n"),
    };
    console::deliver(text, None).map(|()| Exit::Success)
}
