//! Where a process begins that the attribute or `record!` has started. See [`answer`].

use std::env;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use statecov_instrument::machine::answer;

use super::Settings;

/// Has this program's path in a compilation in which the macros add their probes.
pub(super) const ACTIVE_VARIABLE: &str = "STATECOV_ACTIVE";
/// The first argument of such a process. The second is the macro's name.
const EXPAND: &str = "--expand-a-macro";
/// Ends each field of the question and of the answer. It is in no text.
const END: u8 = 0xff;

/// Answers the macro, if that is how this process was started.
pub fn run_as_expander() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|it| it == EXPAND)?;
    let name = arguments.next()?;
    let answered = expand(&name.to_string_lossy(), &Settings::in_environment()?);
    Some(answered.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn expand(name: &str, settings: &Settings) -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let fields = bytes.split(|&it| it == END);
    let question = Vec::from_iter(fields.map(|it| String::from_utf8_lossy(it).into_owned()));
    let orders = answer(name, &question, &settings.values);
    let orders = Vec::from_iter(orders.iter().map(String::as_bytes));
    io::stdout().write_all(&orders.join(&END))
}
