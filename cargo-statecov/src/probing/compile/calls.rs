//! The ways in which rustc is called for a crate.

use std::process::{Command, Output};
use std::{env, fs, io};

use super::{CrateBuild, Original};
use crate::probing::expander::ACTIVE_VARIABLE;
use crate::probing::invocation::Invocation;
use crate::probing::settings::DATA_VARIABLE;
use crate::probing::{bare, dep_info, diagnostic};

/// rustc's code for a `panic_handler` beside std's.
pub(super) const SECOND_HANDLER: &str = "E0152";

/// rustc's code for a library that was built against another copy of one that it needs.
const OTHER_COPY: &str = "E0460";

impl CrateBuild<'_> {
    /// A call whose proc macros record for this unit, in place of any call before it.
    pub(super) fn recording(&self, invocation: &Invocation) -> io::Result<Command> {
        let mut command = invocation.command();
        command.env(DATA_VARIABLE, self.folder.fresh_expansions()?);
        Ok(command)
    }

    /// The plain call with libraries that have no probes, if their probes may be why it has these errors.
    pub(super) fn with_bare_libraries(
        &self,
        errors: &[diagnostic::CompileError],
    ) -> io::Result<Option<Invocation>> {
        let is_sign =
            |it: &diagnostic::CompileError| [SECOND_HANDLER, OTHER_COPY].contains(&&*it.code);
        if !errors.iter().any(is_sign) {
            return Ok(None);
        }
        let mut copies = bare::Copies::new(self.folder.path("bare"))?;
        let invocation = copies.used_by(&self.plain)?;
        Ok((!copies.is_empty()).then_some(invocation))
    }

    pub(super) fn compile(
        &self,
        invocation: &Invocation,
        with_machines: bool,
    ) -> io::Result<Output> {
        let this = env::current_exe()?;
        let mut command = self.recording(invocation)?;
        verdict(command.envs(with_machines.then_some((ACTIVE_VARIABLE, this))))
    }

    /// The same call, but only as far as it takes to `emit` this, and with no output for cargo.
    pub(super) fn checking(&self, invocation: &Invocation, emit: &str) -> Invocation {
        let scratch = format!("--out-dir={}", self.folder.path("check").display());
        invocation
            .clone()
            .without("--emit", "")
            .without("--out-dir", "")
            .without("-C", "incremental=")
            .with([format!("--emit={emit}"), scratch])
    }

    pub(super) fn original(&self) -> io::Result<&Original> {
        if let Some(original) = self.original.get() {
            return Ok(original);
        }
        let list = self.folder.path("original.d");
        fs::write(&list, "")?;
        let checking = self.checking(&self.plain, "metadata");
        let checking = checking.with([format!("--emit=dep-info={}", list.display())]);
        let original = Original {
            compiles: verdict(&mut checking.command())?.status.success(),
            inputs: dep_info::inputs(&list)?.into_iter().collect(),
        };
        Ok(self.original.get_or_init(|| original))
    }
}

/// Runs the compiler. One that is killed or crashes has said nothing of the code.
pub(super) fn verdict(compiler: &mut Command) -> io::Result<Output> {
    /// rustc's for errors, and for a panic.
    const CODES: [i32; 3] = [0, 1, 101];
    let output = compiler.output()?;
    if output.status.code().is_some_and(|it| CODES.contains(&it)) {
        return Ok(output);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().filter(|it| !it.starts_with('{')).take(5);
    Err(io::Error::other(format!(
        "the compiler ended with {}{}\n  help: it may have run out of memory; give it more, or pass `--jobs 1`",
        output.status,
        String::from_iter(said.map(|it| format!("\n  {it}"))),
    )))
}
