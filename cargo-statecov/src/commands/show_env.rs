//! `cargo statecov show-env`.

use crate::console;
use crate::error::{Exit, Result};
use crate::measure::Setup;
use crate::options::{BuildFlags, CargoWords, Locate, PeerFlags, Probes};
use crate::store::Store;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write it for sh, bash and zsh to source
    #[arg(long, visible_alias = "export-prefix", group = "shell")]
    sh: bool,
    /// Write it for PowerShell's Invoke-Expression
    #[arg(long, alias = "with-pwsh-env-prefix", group = "shell")]
    pwsh: bool,
    /// Write it for fish to source
    #[arg(long, group = "shell")]
    fish: bool,
    /// Write it for csh and tcsh to source
    #[arg(long, group = "shell")]
    csh: bool,
    /// Write it as a batch file for cmd.exe
    #[arg(long, group = "shell")]
    cmd: bool,
    /// Write it for nushell to source
    #[arg(long, group = "shell")]
    nu: bool,
    /// Write it for xonsh to source
    #[arg(long, group = "shell")]
    xonsh: bool,
    /// These matter only to a report.
    #[arg(long = "branch", aliases = ["mcdc", "remap-path-prefix"], hide = true, action = clap::ArgAction::Count)]
    _of_reports: u8,
    #[command(flatten)]
    peer: PeerFlags,
    #[command(flatten)]
    probes: Probes,
    #[command(flatten)]
    locate: Locate,
    #[command(flatten)]
    build: BuildFlags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    arguments.peer.check()?;
    let mut words = CargoWords::default();
    words.add_values("--target", &arguments.build.target);
    let workspace = Workspace::load(&arguments.locate)?;
    let setup = Setup::new(
        &workspace,
        &Store::open(&workspace)?,
        &arguments.probes,
        &[],
        &words,
    )?;
    let line = |name: &str, value: &str| {
        let quoted = shell_escape::unix::escape(value.into());
        match arguments {
            Arguments { sh: true, .. } => format!("export {name}={quoted}\n"),
            Arguments { pwsh: true, .. } => {
                format!("$env:{name}='{}'\n", value.replace('\'', "''"))
            }
            Arguments { fish: true, .. } => {
                format!(
                    "set -gx {name} '{}'\n",
                    value.replace('\\', "\\\\").replace('\'', "\\'")
                )
            }
            Arguments { csh: true, .. } => format!("setenv {name} {quoted};\n"),
            Arguments { cmd: true, .. } => format!("@set {name}={}\n", for_cmd(value)),
            // Both read a string of JSON as their own.
            Arguments { nu: true, .. } => format!("$env.{name} = {}\n", serde_json::json!(value)),
            Arguments { xonsh: true, .. } => format!("${name} = {}\n", serde_json::json!(value)),
            _ => format!("{name}={quoted}\n"),
        }
    };
    let text: String = setup
        .variables
        .iter()
        .map(|(name, value)| line(name, &value.to_string_lossy()))
        .collect();
    console::deliver(text, None).map(|()| Exit::Success)
}

fn for_cmd(value: &str) -> String {
    let escaped = value.chars().map(|character| match character {
        '%' => "%%".to_owned(),
        '^' | '&' | '|' | '<' | '>' | '(' | ')' | '"' => format!("^{character}"),
        _ => character.to_string(),
    });
    escaped.collect()
}
