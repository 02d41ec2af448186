//! Has the command expand a macro. `statecov_instrument::machine::answer` gives the format.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

use crate::pieces::{Mistake, Pieces};

/// The command's path, in a compilation that is to have probes.
const ACTIVE_VARIABLE: &str = "STATECOV_ACTIVE";
const ARGUMENT: &str = "--expand-a-macro";
/// It ends each field, and is in no text.
const END: u8 = 0xff;

/// None in a plain build.
pub fn expand(
    name: &str,
    arguments: TokenStream,
    item: TokenStream,
) -> Option<Result<TokenStream, Mistake>> {
    let command = Command::new(std::env::var_os(ACTIVE_VARIABLE)?);
    let mut pieces = Pieces::default();
    pieces.add(TokenTree::from(Group::new(Delimiter::Parenthesis, arguments)).into());
    pieces.add(item);
    Some(match ask(command, name, &pieces.fields) {
        Ok(answer) => pieces.assemble(&answer),
        Err(error) => Err(Mistake::at(
            Span::call_site(),
            &format!("cannot ask cargo-statecov, which must be as new as this crate: {error}"),
        )),
    })
}

fn ask(mut command: Command, name: &str, fields: &[String]) -> io::Result<Vec<String>> {
    let mut question = Vec::new();
    for field in fields {
        question.extend_from_slice(field.as_bytes());
        question.push(END);
    }
    command.arg(ARGUMENT).arg(name);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    if let Some(mut input) = child.stdin.take() {
        input.write_all(&question)?;
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(io::Error::other(output.status.to_string()));
    }
    let mut answer = Vec::new();
    for field in output.stdout.split(|&it| it == END) {
        answer.push(String::from_utf8_lossy(field).into_owned());
    }
    Ok(answer)
}
