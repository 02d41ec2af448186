//! Groups of flags that several subcommands share.

mod cargo;

pub use cargo::{CargoWords, Locate, takes_value};
