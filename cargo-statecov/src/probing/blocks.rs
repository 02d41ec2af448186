//! Block probes: a second rustc wrapper, which has every crate of the target call the runtime at each
//! basic block.
//!
//! All the crates get them, because a generic or inlined function of a dependency is compiled into
//! whichever crate uses it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

use statecov_coverage::dwarf::{Layout, Package};

use super::invocation::{Invocation, exit_code};
use super::recipe::{digest, succeed};
use super::runtime::make_once;
use super::settings::Settings;

/// Tells the workspace wrapper, which is this program too, that the outer one has run.
const ADDED_VARIABLE: &str = "STATECOV_BLOCKS_ADDED";

const SANITIZER_FLAGS: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=2",
    "-Cllvm-args=-sanitizer-coverage-trace-pc-guard",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-prune-blocks=0",
];
/// Spares each module a constructor. An older LLVM lacks it.
const NO_CONSTRUCTORS: &str = "-Cllvm-args=-sanitizer-coverage-drop-ctors";
/// Marks the stub of a compiler that has it.
const TAKES_FLAG: &str = "no-constructors";

/// A weak stand-in for the runtime's callback, so that a build script or any other program without the
/// runtime still links. It goes into each library.
const STUB: &str = r#"#![no_std]
extern "C" fn nothing() {}
core::arch::global_asm!(".weak __sanitizer_cov_trace_pc_guard", ".set __sanitizer_cov_trace_pc_guard, {}", sym nothing);
core::arch::global_asm!(".weak __sanitizer_cov_trace_pc_guard_init", ".set __sanitizer_cov_trace_pc_guard_init, {}", sym nothing);
core::arch::global_asm!(".weak __sanitizer_cov_pcs_init", ".set __sanitizer_cov_pcs_init, {}", sym nothing);
"#;

/// Whether this process stands in for cargo's `RUSTC_WRAPPER`.
pub(super) fn is_outer_wrapper(settings: &Settings) -> bool {
    settings.blocks.any() && !are_added()
}

/// Whether the outer wrapper has run, and started this process.
pub(super) fn are_added() -> bool {
    env::var_os(ADDED_VARIABLE).is_some()
}

/// Runs what cargo asked for, which for a member is the workspace wrapper, with block probes.
pub(super) fn run(
    settings: &Settings,
    program: OsString,
    mut arguments: Vec<OsString>,
) -> io::Result<ExitCode> {
    let is_member = env::var_os("RUSTC_WORKSPACE_WRAPPER")
        .is_some_and(|wrapper| wrapper == program)
        && !arguments.is_empty();
    let call = if is_member {
        // The workspace wrapper runs the user's own.
        let rustc = arguments.remove(0);
        Invocation::new(vec![program.into()], rustc, arguments)?
    } else {
        Invocation::new(
            Vec::from_iter(settings.outer_wrapper.clone()),
            program,
            arguments,
        )?
    };
    with_probes(settings, call)?
        .command()
        .env(ADDED_VARIABLE, "1")
        .status()
        .map(exit_code)
}

fn with_probes(settings: &Settings, call: Invocation) -> io::Result<Invocation> {
    if !call.is_part_of(&settings.build_folder) || call.runs_in_build() {
        return Ok(call);
    }
    let name = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let is_member = settings.members.contains(&folder);
    let package = Package {
        wanted: !is_member && settings.blocks.wants(&name),
        name,
        folder,
    };
    fs::create_dir_all(packages_folder(settings))?;
    fs::write(
        packages_folder(settings).join(digest(&package.folder)),
        serde_json::to_vec(&package)?,
    )?;

    let stub = stub_folder(settings, &call)?;
    // Link-time optimisation would add the probes a second time, to the runtime too.
    let mut call = call
        .without("-C", "lto")
        .without("-C", "linker-plugin-lto")
        .with_debug_info()
        .with(SANITIZER_FLAGS)
        .with(stub.join(TAKES_FLAG).exists().then_some(NO_CONSTRUCTORS))
        .with([
            "-Clto=off",
            "-Ccollapse-macro-debuginfo=no",
            &format!("-Lnative={}", stub.display()),
            "-lstatic=statecov_stub",
        ]);
    // A function that nothing calls must stay, or its lines would not show as uncovered.
    if settings.blocks.lines && (is_member || package.wanted) {
        call = call
            .with(["-Clink-dead-code"])
            .with(package.wanted.then_some("-Ccodegen-units=1"));
    }
    Ok(call)
}

/// The folder of the stub's archive for a call's target.
fn stub_folder(settings: &Settings, call: &Invocation) -> io::Result<PathBuf> {
    let target = call.value("--target");
    let id = digest(&(STUB, target, &call.rustc, env::var_os("RUSTUP_TOOLCHAIN")));
    let folder = settings.folder().join(format!("stub-{id}"));
    make_once(&folder, || {
        fs::write(folder.join("stub.rs"), STUB)?;
        let mut rustc = Command::new(&call.rustc);
        rustc.args([
            "stub.rs",
            "--edition=2021",
            "--crate-type=lib",
            "--emit=obj",
            "-Ccodegen-units=1",
            "-Copt-level=2",
        ]);
        succeed(
            rustc
                .args(target.map(|target| format!("--target={target}")))
                .current_dir(&folder),
        )?;
        if succeed(rustc.arg(NO_CONSTRUCTORS)).is_ok() {
            fs::write(folder.join(TAKES_FLAG), "")?;
        }
        succeed(
            Command::new("ar")
                .args(["rcs", "libstatecov_stub.a", "stub.o"])
                .current_dir(&folder),
        )
        .map(drop)
    })?;
    Ok(folder)
}

fn packages_folder(settings: &Settings) -> PathBuf {
    settings.folder().join("packages")
}

/// Where the sources of a build are.
pub fn layout(settings: &Settings) -> Layout {
    let files = fs::read_dir(packages_folder(settings))
        .into_iter()
        .flatten()
        .flatten();
    let packages =
        files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok());
    Layout {
        root: settings.root.clone(),
        packages: packages.collect(),
        lines: settings.blocks.lines,
    }
}
