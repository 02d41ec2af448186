//! The rustc wrapper, and what the command needs to drive it.
//!
//! Cargo starts this program in place of rustc for each workspace crate. It plans the crate's probes,
//! compiles a probed mirror of the sources, and stores what it learned as a `Unit`.

mod bare;
mod blame;
mod blocks;
mod build_script;
mod compile;
mod dep_info;
mod diagnostic;
mod expander;
mod exported;
mod fields;
mod invocation;
mod leads;
mod libraries;
mod mirror;
mod operands;
mod outcome;
mod quoted;
mod recipe;
mod remote;
mod runtime;
mod settings;
mod shared;
mod stored;
mod test_module;
mod wrapper;

pub use blocks::layout;
pub use expander::run_as_expander;
pub use exported::{RETRY_VARIABLE, Suspects};
pub use outcome::fill_uncovered;
pub use recipe::digest;
pub use remote::{LEAST_RAM, MOST_RAM, Remote, Transport, is_remote};
pub use settings::{Blocks, COMMAND_VARIABLE, Configured, DATA_VARIABLE, Settings, same_package};
pub use shared::mark_disputed;
pub use stored::{Compiled, Products, checksum_of, compiled, declaration_errors, forget_units};
pub use test_module::TestModule;
pub use wrapper::run_as_wrapper;
