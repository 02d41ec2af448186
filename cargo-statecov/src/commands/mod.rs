//! The subcommands, one to a module.

mod clean;
mod completions;
mod generate;
mod init;
mod report;
mod review;
mod scenario;
mod show_env;
mod spec;
mod test;

use crate::error::Result;
use crate::exit::Exit;
use crate::measure::Tool;

/// A subcommand with its arguments.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the tests, check them against the specs, and write the reports
    Test(test::Arguments),
    /// The same with cargo-nextest
    Nextest(test::Arguments),
    /// The same for a binary or an example
    Run(test::Arguments),
    /// Write the reports again from the last run, or from saved runs
    Report(report::Arguments),
    /// Write Markdown on the coverage of a change, for a pull request
    Review(review::Arguments),
    /// Look for state machines, and write a statecov.toml that declares them
    Init(init::Arguments),
    /// Show, check, infer and accept diagrams
    Spec(spec::Arguments),
    /// Work out tests from a spec, or try the events that it forbids
    Generate(generate::Arguments),
    /// Run sequence diagrams as tests, or export a test as one
    Scenario(scenario::Arguments),
    /// Print the variables under which any cargo command builds with probes
    ShowEnv(show_env::Arguments),
    /// Remove all that statecov has made; with --workspace, keep the built dependencies
    Clean(clean::Arguments),
    /// Print completions for a shell
    Completions(completions::Arguments),
}

impl Command {
    /// Does what the subcommand says.
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Test(arguments) => test::run(Tool::Test, &arguments),
            Self::Nextest(arguments) => test::run(Tool::Nextest, &arguments),
            Self::Run(arguments) => test::run(Tool::Run, &arguments),
            Self::Report(arguments) => report::run(arguments),
            Self::Review(arguments) => review::run(&arguments),
            Self::Init(arguments) => init::run(&arguments),
            Self::Spec(arguments) => spec::run(arguments),
            Self::Generate(arguments) => generate::run(&arguments),
            Self::Scenario(arguments) => scenario::run(&arguments),
            Self::ShowEnv(arguments) => show_env::run(&arguments),
            Self::Clean(arguments) => clean::run(&arguments),
            Self::Completions(arguments) => completions::run(&arguments),
        }
    }
}
