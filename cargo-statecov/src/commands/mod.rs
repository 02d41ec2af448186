//! The subcommands, one to a module.

mod test;

use crate::error::Result;
use crate::exit::Exit;

/// A subcommand with its arguments.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the tests, check them against the specs, and write the reports
    Test(test::Arguments),
}

impl Command {
    /// Does what the subcommand says.
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Test(arguments) => test::run(&arguments),
        }
    }
}
