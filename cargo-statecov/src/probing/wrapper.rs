//! Where a process that cargo started in place of rustc begins.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use super::invocation::{Invocation, exit_code};
use super::settings::SETTINGS_VARIABLE;
use super::{Settings, blocks, compile, diagnostic};
use crate::log;

/// Acts as the rustc wrapper, if that is how this process was started.
pub fn run_as_wrapper() -> Option<ExitCode> {
    let settings = env::var(SETTINGS_VARIABLE).ok()?;
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().filter(is_compiler)?;
    Some(
        wrap(&settings, program, arguments.collect()).unwrap_or_else(|error| {
            diagnostic::print_error(&format!(
                "statecov could not build this crate with probes: {error}"
            ));
            ExitCode::FAILURE
        }),
    )
}

fn wrap(
    settings: &str,
    mut program: OsString,
    mut arguments: Vec<OsString>,
) -> io::Result<ExitCode> {
    let settings = Settings::read(settings)?;
    log::to_file_in(&settings.build_folder);
    let _span = tracing::debug_span!("wrapper", name = env::var("CARGO_CRATE_NAME").ok()).entered();
    // Where this program is both of cargo's wrappers, it is asked to run itself for a member.
    let this = env::current_exe()?;
    let is_doubled = Path::new(&program) == this;
    let is_outer =
        env::var_os("RUSTC_WRAPPER").is_some_and(|it| it == this) && !blocks::are_added();
    let is_dependency = is_outer && !is_doubled;
    let package_folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let is_borrowed_macro = is_dependency && settings.macro_members.contains(&package_folder);
    if blocks::is_outer_wrapper(&settings) && !is_borrowed_macro {
        return blocks::run(&settings, program, arguments);
    }
    if is_doubled && !arguments.is_empty() {
        program = arguments.remove(0);
    }
    // The user's wrappers run inside ours. A compiler cache outside it would skip the probes.
    let mut wrappers = Vec::from_iter(settings.outer_wrapper.clone());
    if !is_dependency {
        wrappers.extend(settings.inner_wrapper.clone());
    }
    let invocation = Invocation::new(wrappers, program, arguments)?;
    // In a build that a test starts, only what runs in the compiler gets probes. The errors that such
    // a test expects may quote any other source.
    let runs_in_compiler = is_borrowed_macro && invocation.value("--target").is_none();
    if is_dependency && !runs_in_compiler {
        return invocation.command().status().map(exit_code);
    }
    compile::run(&settings, &invocation)
}

fn is_compiler(argument: &OsString) -> bool {
    let path = Path::new(argument);
    path.file_stem().is_some_and(|name| name == "rustc")
        || (path.is_absolute() && path.is_file())
        || env::var_os("RUSTC").as_ref() == Some(argument)
}
