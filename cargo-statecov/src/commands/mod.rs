//! The subcommands, one to a module.

mod additions;
pub mod clean;
pub mod completions;
pub mod gaps;
pub mod generate;
pub mod init;
pub mod report;
pub mod review;
pub mod scenario;
pub mod show_env;
pub mod simulate;
pub mod spec;
pub mod test;
