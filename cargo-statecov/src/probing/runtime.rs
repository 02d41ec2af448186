//! Compiles the runtime with the user's rustc, once for each compiler, target and kind of build.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use statecov_runtime::SOURCES;

use super::invocation::Invocation;
use super::settings::digest;
use super::{DATA_VARIABLE, Settings};

const GATE_FLAGS: [&str; 4] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=1",
    "-Cllvm-args=-sanitizer-coverage-trace-loads",
    "-Cllvm-args=-sanitizer-coverage-drop-ctors",
];

pub(super) fn succeed(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "its runtime does not compile:\n{}",
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    Ok(output.stdout)
}

/// Fills a folder, unless this or another process has done so.
pub(super) fn make_once(folder: &Path, make: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let done = folder.join("done");
    if !done.exists() {
        make()?;
        File::create(done)?;
    }
    Ok(())
}

/// Puts the runtime in a crate's output folder, where whatever links the crate will look for it.
pub fn provide(settings: &Settings, invocation: &Invocation, out_folder: &Path) -> io::Result<PathBuf> {
    // These must agree among all the crates of a program.
    let shared = ["--target", "--sysroot", "-Z"]
        .map(|flag| invocation.values(flag).flat_map(move |value| [flag, value]));
    let mut flags: Vec<&str> = shared.into_iter().flatten().collect();
    flags.extend((!settings.stateful).then_some("--cfg=statecov_stateless"));
    flags.extend(settings.blocks.runtime_flags());
    let version = succeed(Command::new(&invocation.rustc).arg("-vV"))?;
    let id = digest(&(SOURCES, version, &flags, &settings.data_folder));
    let folder = settings.folder().join(format!("runtime-{id}"));
    let [gate, runtime] = ["__statecov_gate", "__statecov"].map(|name| format!("lib{name}-{id}.rlib"));

    make_once(&folder, || {
        for (path, text) in SOURCES {
            let path = folder.join("statecov-runtime").join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, text)?;
        }
        let rustc = |name: &str, root: &str| {
            let mut command = Command::new(&invocation.rustc);
            command
                .current_dir(&folder)
                .env(DATA_VARIABLE, &settings.data_folder)
                .arg(Path::new("statecov-runtime").join(root));
            command.args([
                "--crate-name",
                name,
                "--crate-type=rlib",
                "--edition=2024",
                "--cap-lints=allow",
                "--cfg=statecov_injected",
            ]);
            command
                .args([
                    "-Copt-level=2",
                    "-Ccodegen-units=1",
                    &format!("-Cmetadata={id}"),
                    &format!("-Cextra-filename=-{id}"),
                ])
                .args(&flags);
            command
        };
        succeed(rustc("__statecov_gate", "gate.rs").args(GATE_FLAGS))?;
        succeed(rustc("__statecov", "lib.rs").arg(format!("--extern=__statecov_gate={gate}")))?;
        Ok(())
    })?;
    for library in [&gate, &runtime].into_iter().filter(|library| !out_folder.join(library).exists()) {
        fs::hard_link(folder.join(library), out_folder.join(library))?;
    }
    Ok(out_folder.join(runtime))
}
