//! One call of rustc, as cargo made it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use super::settings::DATA_VARIABLE;

/// Windows takes 32,767 characters, and a wrapper that is a batch file only 8,191.
const LONGEST_COMMAND: usize = if cfg!(windows) { 7_000 } else { 100_000 };

/// The compiler and its arguments.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The user's own, outermost first.
    wrappers: Vec<PathBuf>,
    pub rustc: OsString,
    pub arguments: Vec<String>,
}

impl Invocation {
    pub fn new(wrappers: Vec<PathBuf>, rustc: OsString, given: Vec<OsString>) -> io::Result<Self> {
        let mut arguments = Vec::new();
        for argument in given {
            let argument = argument
                .into_string()
                .map_err(|text| io::Error::other(format!("the argument {text:?} is not UTF-8")))?;
            match argument.strip_prefix('@') {
                Some(file) => {
                    arguments.extend(std::fs::read_to_string(file)?.lines().map(str::to_owned))
                }
                None => arguments.push(argument),
            }
        }
        Ok(Self {
            wrappers,
            rustc,
            arguments,
        })
    }

    /// The call itself, in which proc macros record nothing.
    pub fn command(&self) -> Command {
        let mut words = self
            .wrappers
            .iter()
            .map(|wrapper| wrapper.as_os_str())
            .chain([&*self.rustc]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        match self.argument_file() {
            Some(file) => command.arg(format!("@{}", file.display())),
            None => command.args(&self.arguments),
        };
        command.env(DATA_VARIABLE, "");
        tracing::debug!(?command);
        command
    }

    /// Writes the arguments to a file, if the system may not take so many.
    fn argument_file(&self) -> Option<PathBuf> {
        let text = self.arguments.join("\n");
        if text.len() < LONGEST_COMMAND || self.arguments.iter().any(|it| it.contains('\n')) {
            return None;
        }
        let folder = Path::new(self.value("--out-dir")?);
        let file = folder
            .join(self.output_stem()?)
            .with_added_extension("args");
        let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, text));
        written.ok().map(|()| file)
    }

    /// What the names of its outputs have in common.
    pub fn output_stem(&self) -> Option<String> {
        let extra = self.codegen("extra-filename").unwrap_or_default();
        Some(format!("{}{extra}", self.value("--crate-name")?))
    }

    /// Each value of a flag, with the arguments that spell it: `--edition=2021`, `-C debuginfo=2`, `-Cdebuginfo=2`.
    fn occurrences(&self, flag: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &str)> {
        self.arguments
            .iter()
            .enumerate()
            .filter_map(move |(at, argument)| match argument.strip_prefix(flag)? {
                "" => Some((at..at + 2, self.arguments.get(at + 1)?.as_str())),
                joined if flag.len() == 2 => Some((at..at + 1, joined)),
                joined => Some((at..at + 1, joined.strip_prefix('=')?)),
            })
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.occurrences(flag).map(|(_, value)| value)
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    /// The value of a `-C` option.
    pub fn codegen(&self, option: &str) -> Option<&str> {
        self.values("-C")
            .filter_map(|value| value.strip_prefix(option)?.strip_prefix('='))
            .last()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// The same call without those values of a flag that start with `prefix`.
    pub fn without(mut self, flag: &str, prefix: &str) -> Self {
        let unwanted: Vec<_> = self
            .occurrences(flag)
            .filter(|(_, value)| value.starts_with(prefix))
            .map(|(at, _)| at)
            .collect();
        for at in unwanted.into_iter().rev() {
            self.arguments.drain(at);
        }
        self
    }

    pub fn with<S: Into<String>>(mut self, more: impl IntoIterator<Item = S>) -> Self {
        self.arguments.extend(more.into_iter().map(Into::into));
        self
    }

    /// Whether cargo is making code in this folder.
    pub fn is_part_of(&self, build_folder: &Path) -> bool {
        let Some(name) = self.value("--crate-name") else {
            return false;
        };
        // A build script that tries the compiler out has its own package's variables, but not this one.
        let is_cargos = std::env::var("CARGO_CRATE_NAME").is_ok_and(|cargos| cargos == name);
        let is_ours = self
            .value("--out-dir")
            .is_some_and(|folder| Path::new(folder).starts_with(build_folder));
        let makes_code = self
            .values("--emit")
            .any(|kinds| kinds.contains("link") || kinds.contains("metadata"));
        is_cargos && is_ours && makes_code
    }

    /// Cargo gives every other program one of these variables.
    pub fn is_build_script(&self) -> bool {
        let is_unset = |variable| std::env::var_os(variable).is_none();
        self.values("--crate-type").any(|kind| kind == "bin")
            && ["CARGO_BIN_NAME", "CARGO_TARGET_TMPDIR"]
                .into_iter()
                .all(is_unset)
    }

    /// Whether its target has no files.
    pub fn is_remote(&self) -> bool {
        self.value("--target").is_some_and(super::remote::is_remote)
    }

    /// Whether it links a program.
    pub fn is_program(&self) -> bool {
        self.values("--crate-type")
            .all(|kind| kind == "bin" || kind == "staticlib")
    }

    /// Whether it makes a build script or a proc macro.
    pub fn runs_in_build(&self) -> bool {
        self.is_build_script() || self.values("--crate-type").any(|kind| kind == "proc-macro")
    }

    /// The same call with enough debug info for a stack, whatever the profile says.
    pub fn with_debug_info(self) -> Self {
        let lacks = matches!(
            self.codegen("debuginfo"),
            None | Some("0" | "none" | "line-directives-only")
        );
        self.without("-C", "strip=")
            .with(lacks.then_some("-Cdebuginfo=limited"))
    }

    /// The position of the crate's root file. Cargo puts it right after the name and the edition.
    fn root_position(&self) -> Option<usize> {
        let (name, _) = self.occurrences("--crate-name").next()?;
        (name.end..self.arguments.len())
            .find(|&at| !self.arguments[at].starts_with('-'))
            .filter(|&at| at <= name.end + 1)
    }

    pub fn root(&self) -> Option<&Path> {
        Some(Path::new(&self.arguments[self.root_position()?]))
    }

    pub fn with_root(mut self, root: &Path) -> Self {
        if let Some(at) = self.root_position() {
            self.arguments[at] = root.to_string_lossy().into_owned();
        }
        self
    }
}

/// How the wrapper ends after rustc has ended so.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().map_or(1, |code| code as u8))
}
