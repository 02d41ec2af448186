//! `cargo statecov`: the command, and the rustc wrapper that it has cargo call.

#![forbid(unsafe_code)]

mod cargo_config;
mod cli;
mod commands;
mod config;
mod console;
mod driver;
mod error;
mod git;
mod log;
mod measure;
mod options;
mod probing;
mod publish;
mod specs;
mod store;
mod template;
mod workspace;

use std::process::ExitCode;

/// Does what this process's arguments say: as the rustc wrapper if cargo started it, or else as the command.
pub fn run() -> ExitCode {
    let as_helper = measure::run_as_player().or_else(probing::run_as_expander);
    if let Some(code) = as_helper.or_else(probing::run_as_wrapper) {
        return code;
    }
    log::to_stderr();
    match cli::parse(std::env::args_os()).run() {
        Ok(exit) => exit.into(),
        Err(error) => {
            console::error(&error);
            error.exit.into()
        }
    }
}
