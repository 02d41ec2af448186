//! Builds with probes, runs, and gathers what the processes recorded.

mod archive;
mod build;
mod built;
mod capture;
mod changed;
mod child;
mod collect;
mod condenser;
mod cost;
mod declared;
mod dependencies;
mod doctest;
mod entries;
mod harness;
mod job;
#[cfg(target_os = "linux")]
mod lost;
mod outcomes;
mod passes;
mod peer;
mod searcher;
mod session;
mod setup;
mod signals;
mod silence;
mod tool;
mod toolchain;
mod uncompiled;
mod untested;
mod values;
mod writers;

pub use capture::run_as_player;
pub use collect::{FailureMode, add_up, from_elsewhere, last_run, merge, recorded};
pub use declared::check_attached;
pub use job::Job;
pub use passes::Measured;
pub use peer::Peer;
pub use searcher::Searcher;
pub use session::{Program, Session};
pub use setup::Setup;
pub use silence::Silence;
pub use tool::Tool;
