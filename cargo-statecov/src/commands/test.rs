//! `cargo statecov test`.

use crate::error::{Error, Result};
use crate::exit::Exit;
use crate::options::CargoWords;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    cargo: CargoWords,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    Workspace::load(&arguments.cargo.locate())?;
    Err(Error::new("this build of statecov cannot run tests yet"))
}
