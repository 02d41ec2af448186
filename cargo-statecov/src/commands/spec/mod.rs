//! `cargo statecov spec`: the subcommands that work on diagrams.

mod accept;
mod bind;
mod check;
mod choice;
mod infer;
mod show;
mod test;

use crate::error::{Exit, Result};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a diagram's states and arrows as statecov reads them
    Show(show::Arguments),
    /// Find unreachable states, dead ends, ambiguous arrows, and states that the code or the diagram lacks
    Check(check::Arguments),
    /// Run the unit tests of the specs, which need no Rust
    Test(test::Arguments),
    /// Draw what the last run did as a Mermaid diagram
    Infer(infer::Arguments),
    /// Draft the `triggers` of statecov.toml from the events that took each arrow in the last run
    Bind(bind::Arguments),
    /// Allow the last run's violations in statecov.toml, so that only new ones fail
    Accept(accept::Arguments),
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    match arguments.command {
        Command::Show(arguments) => show::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Infer(arguments) => infer::run(&arguments),
        Command::Bind(arguments) => bind::run(&arguments),
        Command::Accept(arguments) => accept::run(&arguments),
    }
}
