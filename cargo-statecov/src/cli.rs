//! The command line: which words are statecov's, and which go to cargo as they are.

use std::ffi::OsString;

use clap::{Arg, CommandFactory, Parser};

use crate::commands::{
    clean, completions, gaps, generate, init, report, review, scenario, show_env, simulate, spec,
    test,
};
use crate::error::{Exit, Result};
use crate::measure::Tool;
use crate::options::{self, FOR_CARGO};
use crate::{config, console};

/// Code coverage for each state and transition of a state machine, on stable Rust.
///
/// Without a subcommand, runs `test`.
#[derive(Parser)]
#[command(
    name = "cargo-statecov",
    bin_name = "cargo statecov",
    version,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// A subcommand with its arguments.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the tests, check them against the specs, and write the reports
    Test(test::Arguments),
    /// The same with cargo-nextest
    Nextest(test::Arguments),
    /// Build the tests with probes into an archive, for `nextest --archive-file` on other machines
    NextestArchive(test::Arguments),
    /// Run a binary or an example, and write the reports
    Run(test::Arguments),
    /// Write the reports again from the last run, or from saved runs
    Report(report::Arguments),
    /// List the gaps of the last run, best first, or rule some out
    Gaps(gaps::Arguments),
    /// Write Markdown on the coverage of a change, for a pull request
    Review(review::Arguments),
    /// Look for state machines, and write a statecov.toml that declares them
    Init(init::Arguments),
    /// Show, check, infer and accept diagrams
    Spec(spec::Arguments),
    /// Work out tests from a spec, or try the events that it forbids
    Generate(generate::Arguments),
    /// Run sequence diagrams as tests, or export a test as one
    Scenario(scenario::Arguments),
    /// Run a controller against its plant, and write the reports
    Simulate(simulate::Arguments),
    /// Print the variables under which any cargo command builds with probes
    ShowEnv(show_env::Arguments),
    /// Remove all that statecov has made; with --workspace, keep the built dependencies
    Clean(clean::Arguments),
    /// Print the JSON Schema of statecov.toml, for editors
    Schema,
    /// Print completions for a shell
    Completions(completions::Arguments),
}

impl Command {
    /// Does what the subcommand says.
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Test(arguments) => test::run(Tool::Test, &arguments),
            Self::Nextest(arguments) => test::run(Tool::Nextest, &arguments),
            Self::NextestArchive(arguments) => test::run(Tool::Archive, &arguments),
            Self::Run(arguments) => test::run(Tool::Run, &arguments),
            Self::Report(arguments) => report::run(arguments),
            Self::Gaps(arguments) => gaps::run(&arguments),
            Self::Review(arguments) => review::run(&arguments),
            Self::Init(arguments) => init::run(&arguments),
            Self::Spec(arguments) => spec::run(arguments),
            Self::Generate(arguments) => generate::run(&arguments),
            Self::Scenario(arguments) => scenario::run(&arguments),
            Self::Simulate(arguments) => simulate::run(&arguments),
            Self::ShowEnv(arguments) => show_env::run(&arguments),
            Self::Clean(arguments) => clean::run(&arguments),
            Self::Schema => {
                console::deliver(format!("{:#}\n", config::schema()), None).map(|()| Exit::Success)
            }
            Self::Completions(arguments) => completions::run(&arguments, Cli::command()),
        }
    }
}

/// Reads the process's arguments. Prints and exits for `--help` and for a usage error.
pub fn parse(arguments: impl Iterator<Item = OsString>) -> Command {
    Cli::parse_from(arrange(arguments.skip(1).collect())).command
}

/// Names the subcommand, and moves cargo's words behind a `--`, where clap leaves them alone.
fn arrange(mut words: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    if words.first().is_some_and(|word| word == "statecov") {
        words.remove(0);
    }
    // Cargo's flags, and ours, may stand before the subcommand as well.
    let is_about_us = |word: &OsString| {
        ["-h", "--help", "-V", "--version"]
            .iter()
            .any(|flag| word == flag)
    };
    if words
        .first()
        .is_none_or(|word| word.to_string_lossy().starts_with('-') && !is_about_us(word))
    {
        let position = subcommand_position(&cli, &words);
        let name = position.map_or_else(|| "test".into(), |position| words.remove(position));
        words.insert(0, name);
    }
    let subcommand = cli.find_subcommand(&words[0]);
    if let Some(subcommand) =
        subcommand.filter(|it| it.get_arguments().any(|arg| arg.get_id() == FOR_CARGO))
    {
        let (ours, cargos) = divide(subcommand, words.split_off(1));
        words.extend(ours.into_iter().chain(["--".into()]).chain(cargos));
    }
    words.insert(0, "cargo-statecov".into());
    words
}

/// Finds a subcommand's name among flags, where it is not the value of one.
fn subcommand_position(cli: &clap::Command, words: &[OsString]) -> Option<usize> {
    let test = cli.find_subcommand("test")?;
    let takes_value = |word: &OsString| {
        let ours = own_flag(test, word)
            .is_some_and(|arg| arg.get_action().takes_values() && !is_optional(arg));
        (ours && !word.to_string_lossy().contains('='))
            || options::takes_value(&word.to_string_lossy())
    };
    let end = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    (1..end).find(|&at| cli.find_subcommand(&words[at]).is_some() && !takes_value(&words[at - 1]))
}

fn divide(subcommand: &clap::Command, words: Vec<OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let (mut ours, mut cargos) = (Vec::new(), Vec::new());
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if let Some(arg) = own_flag(subcommand, &word) {
            let is_value = |next: &OsString| {
                !is_optional(arg)
                    || arg
                        .get_possible_values()
                        .iter()
                        .any(|value| next == value.get_name())
            };
            let wants_value = arg.get_action().takes_values() && !text.contains('=');
            ours.push(word);
            ours.extend(words.next_if(|next| wants_value && is_value(next)));
        } else if text == "--" {
            cargos.push(word);
            cargos.extend(words.by_ref());
        } else if text == "-h" || text == "--help" || text.starts_with("--fail-un") {
            // Cargo has no such gate, and clap knows the nearest of ours.
            ours.push(word);
        } else {
            cargos.push(word);
        }
    }
    (ours, cargos)
}

fn own_flag<'c>(subcommand: &'c clap::Command, word: &OsString) -> Option<&'c Arg> {
    let text = word.to_string_lossy();
    let name = text.strip_prefix("--")?.split('=').next()?;
    let has_name = |arg: &&Arg| {
        arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|all| all.contains(&name))
    };
    subcommand.get_arguments().find(has_name)
}

/// Whether the flag may stand without its value, as `--mcdc` may.
fn is_optional(arg: &Arg) -> bool {
    arg.get_num_args()
        .is_some_and(|count| count.min_values() == 0)
}
