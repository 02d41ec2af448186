//! How the runtime is compiled. The build script follows this too, to spare most users the wait.

use std::ffi::OsStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use statecov_runtime::SOURCES;

/// For a workspace without machines, whose probes then have less to do.
pub const STATELESS: &str = "--cfg=statecov_stateless";

/// For a target without files, where size counts for more than speed.
pub const REMOTE: &str = "--cfg=statecov_remote";

const GATE: &str = "__statecov_gate";
const GATE_FLAGS: [&str; 3] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=1",
    "-Cllvm-args=-sanitizer-coverage-trace-loads",
];

/// A short name for a value.
pub fn digest(value: &impl Hash) -> String {
    format!(
        "{:016x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
    )
}

/// Runs rustc, and gives its output.
pub fn succeed(command: &mut Command) -> io::Result<Vec<u8>> {
    tracing::debug!(?command);
    let output = command.output()?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(format!(
            "its runtime does not compile:\n{errors}"
        )));
    }
    Ok(output.stdout)
}

/// The runtime for one compiler and one set of flags.
pub struct Recipe<'a> {
    rustc: &'a OsStr,
    flags: &'a [&'a str],
    /// The same only for interchangeable runtimes.
    pub id: String,
}

impl<'a> Recipe<'a> {
    pub fn new(rustc: &'a OsStr, flags: &'a [&'a str]) -> io::Result<Self> {
        let version = succeed(Command::new(rustc).arg("-vV"))?;

        Ok(Self {
            rustc,
            flags,
            id: digest(&(SOURCES, version, flags)),
        })
    }

    /// The file names of the gate and of the runtime.
    pub fn libraries(&self) -> [String; 2] {
        ["gate", "runtime"].map(|name| format!("lib__statecov_{name}-{}.rlib", self.id))
    }

    /// The command that makes `libNAME-ID.rlib` in a folder.
    pub fn library(&self, folder: &Path, name: &str, id: &str) -> Command {
        let mut command = Command::new(self.rustc);
        // The gate would take the sanitizer's own reads for messages.
        let is_harmful = |flag: &&&str| name == GATE && flag.starts_with("-Zsanitizer=address");
        let flags = self.flags.iter().filter(|it| !is_harmful(it));
        command
            .current_dir(folder)
            .args(flags)
            .args(["--crate-name", name, "--crate-type=rlib"]);
        command.args([
            "--cap-lints=allow",
            "--cfg=statecov_injected",
            "-Ccodegen-units=1",
            "-L.",
        ]);
        command.args([
            format!("-Cmetadata={id}"),
            format!("-Cextra-filename=-{id}"),
        ]);
        command
    }

    /// Makes the [libraries](Self::libraries) in a folder.
    pub fn compile(&self, folder: &Path) -> io::Result<()> {
        for (path, text) in SOURCES {
            let path = folder.join("statecov-runtime").join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)?;
        }
        let [gate, _] = self.libraries();
        let optimised = |name: &str, root: &str| {
            let mut command = self.library(folder, name, &self.id);
            command.args([
                "--edition=2024",
                if self.flags.contains(&REMOTE) {
                    "-Copt-level=z"
                } else {
                    "-Copt-level=2"
                },
                &format!("statecov-runtime/{root}"),
            ]);
            command
        };
        succeed(optimised(GATE, "gate.rs").args(GATE_FLAGS))?;
        succeed(
            optimised("__statecov_runtime", "lib.rs")
                .arg(format!("--extern=__statecov_gate={gate}")),
        )
        .map(drop)
    }
}
