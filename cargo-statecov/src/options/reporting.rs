//! The flags of a report, from the command line and from the `[report]` table of statecov.toml.
//!
//! A key is turned into its flag and parsed by clap, so every flag is a key and means the same.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::marker::PhantomData;
use std::path::Path;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use toml::Value;

use super::{Gates, Output, Selection};
use crate::error::{Error, Result};

/// The flags of every subcommand that writes the reports.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Reporting {
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub gates: Gates,
    /// Whether the summary may take more than a screen. The flag is also cargo's.
    #[arg(skip)]
    pub is_verbose: bool,
}

/// Some of those flags, each by its name with the words that give it.
#[derive(Clone, Debug, Default)]
pub struct Flags(BTreeMap<String, Vec<OsString>>);

/// The flags of `T` that the command line has. They mean something only beside those of statecov.toml.
pub struct Given<T>(pub Flags, PhantomData<T>);

fn command_of<T: Args>() -> Command {
    T::augment_args(Command::new("report").no_binary_name(true))
}

/// What one flag requires may be given in the other place.
fn on_its_own(flag: Arg) -> Arg {
    flag.requires(Resettable::Reset)
}

fn word(name: &str, value: Option<&OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}"));
    if let Some(value) = value {
        word.push("=");
        word.push(value);
    }
    word
}

impl Reporting {
    /// Each flag that is a key, by its name.
    pub fn keys() -> BTreeMap<String, Arg> {
        let command = command_of::<Self>();
        let named = |flag: &Arg| Some((flag.get_long()?.to_owned(), flag.clone()));
        command.get_arguments().filter_map(named).collect()
    }

    /// What the keys of statecov.toml say, where the command line says nothing else.
    pub fn new(keys: &Flags, given: &Flags) -> Result<Self> {
        let (mut command, all) = (command_of::<Self>(), Self::keys());
        // This fills the groups.
        command.build();
        let formats = command.get_groups().find(|it| it.get_id() == "format");
        let formats = Vec::from_iter(formats.into_iter().flat_map(|it| it.get_args()));
        let is_format = |name: &String| formats.contains(&all[name].get_id());
        let has_format = given.0.keys().any(is_format);
        let is_replaced = |name: &String| {
            let is_gate = all[name].get_help_heading() == Some("Gates");
            given.has(name)
                || (has_format && (is_format(name) || name == "output-path"))
                || (is_gate && given.has("no-config-gates"))
        };
        let kept = keys.0.iter().filter(|(name, _)| !is_replaced(name));
        let words = kept.chain(&given.0).flat_map(|(_, words)| words);
        let matches = command
            .clone()
            .try_get_matches_from(words)
            .map_err(refusal)?;
        let reporting = Self::from_arg_matches(&matches).map_err(refusal)?;
        let needs_baseline = given.0.keys().find(|it| it.starts_with("baseline-"));
        match needs_baseline.filter(|_| reporting.gates.baseline.is_empty()) {
            Some(name) => {
                Err(Error::new(format!("`--{name}` needs a baseline"))
                    .help("add `--baseline FILE`"))
            }
            None => Ok(reporting),
        }
    }
}

/// clap's message, without its usage line.
fn refusal(error: clap::Error) -> Error {
    let text = error.render().to_string();
    let message = text.split("\n\n").next().unwrap_or_default();
    let words = Vec::from_iter(message.trim_start_matches("error: ").split_whitespace());
    Error::new(words.join(" "))
}

impl Flags {
    /// Whether it has the flag of this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Whether it has a minimum for any metric.
    pub fn has_threshold(&self) -> bool {
        self.0.keys().any(|name| name.starts_with("fail-"))
    }

    /// Adds a key of statecov.toml. A path in it is from `folder`.
    pub fn add_key(&mut self, name: &str, value: &Value, folder: &Path) -> Result<()> {
        let all = Reporting::keys();
        let Some(flag) = all.get(name) else {
            return Err(Error::new(format!("unknown key `{name}`"))
                .help("the keys of `[report]` are the flags of `cargo statecov report --help`, without their dashes")
                .suggest(name, all.keys()));
        };
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let mut words = Vec::new();
        for value in values {
            let text = match value {
                Value::Boolean(false) => continue,
                Value::Boolean(true) => None,
                Value::String(path) if flag.get_value_hint() == ValueHint::AnyPath => {
                    Some(folder.join(path).into_os_string())
                }
                Value::String(text) => Some(text.into()),
                other => Some(other.to_string().into()),
            };
            words.push(word(name, text.as_deref()));
        }
        let help = match flag.get_action() {
            ArgAction::SetTrue => "write `true` or `false`".to_owned(),
            _ => format!("write what would follow `--{name}`"),
        };
        let command = command_of::<Reporting>().mut_args(on_its_own);
        command
            .try_get_matches_from(&words)
            .map_err(|it| refusal(it).help(help))?;
        self.0.insert(name.to_owned(), words);
        Ok(())
    }
}

impl<T: Args> Args for Given<T> {
    fn augment_args(command: Command) -> Command {
        let own = command_of::<T>();
        let is_own = |flag: &Arg| own.get_arguments().any(|it| it.get_id() == flag.get_id());
        T::augment_args(command).mut_args(|it| if is_own(&it) { on_its_own(it) } else { it })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Args> FromArgMatches for Given<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Flags::default();
        for flag in command_of::<T>().get_arguments() {
            let (id, name) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                let takes_value = flag.get_action().takes_values();
                let values = matches.get_raw(id).into_iter().flatten();
                let words = values.map(|it| word(name, takes_value.then_some(it)));
                flags.0.insert(name.to_owned(), words.collect());
            }
        }
        Ok(Self(flags, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
