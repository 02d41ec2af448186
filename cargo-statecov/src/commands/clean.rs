//! `cargo statecov clean`.

use crate::error::{Exit, OnFile, Result};
use crate::options::{BuildFlags, Locate};
use crate::probing;
use crate::store::{self, Store};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove only what was recorded, and keep the build
    #[arg(long, alias = "profraw-only")]
    data_only: bool,
    /// The same as --workspace, since what one package recorded cannot be told from the rest.
    #[arg(short, long, hide = true)]
    package: Vec<String>,
    #[command(flatten)]
    locate: Locate,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::without_configs(&arguments.locate)?;
    let store = Store::open(&workspace)?;
    if arguments.data_only {
        store.forget()?;
    } else if arguments.build.workspace || !arguments.package.is_empty() {
        store.forget()?;
        probing::forget_units(&store.build_folder()).cannot("clean", store.build_folder())?;
    } else {
        store::remove(store.folder())?;
    }
    Ok(Exit::Success)
}
