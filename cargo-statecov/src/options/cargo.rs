//! Cargo's own arguments, which pass through unchanged but also concern statecov.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

/// The id of the hidden argument that takes the words for cargo. A subcommand that has it accepts all
/// of cargo's arguments, in any order among its own.
pub const FOR_CARGO: &str = "for_cargo";

/// The flags of `cargo test`, `cargo run` and `cargo nextest run` that take a value.
const WITH_VALUE: &[&str] = &[
    "--archive-file",
    "--bench",
    "--bin",
    "--build-jobs",
    "--cargo-profile",
    "--color",
    "--config",
    "--example",
    "--exclude",
    "--features",
    "--filterset",
    "--jobs",
    "--manifest-path",
    "--message-format",
    "--package",
    "--partition",
    "--profile",
    "--target",
    "--target-dir",
    "--test",
    "-E",
    "-F",
    "-P",
    "-Z",
    "-j",
    "-m",
    "-p",
];

/// Whether the word after this one is its value.
pub fn takes_value(flag: &str) -> bool {
    WITH_VALUE.contains(&flag)
}

/// Which workspace is meant, for subcommands that build nothing.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cargo's options")]
pub struct Locate {
    /// Path to Cargo.toml
    #[arg(long, short, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Cargo's target folder, in which statecov keeps a folder of its own
    #[arg(long, value_name = "DIRECTORY")]
    pub target_dir: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    pub color: Option<String>,
    /// Print no progress
    #[arg(short, long)]
    pub quiet: bool,
    /// Override a value of cargo's configuration
    #[arg(long, value_name = "KEY=VALUE|PATH")]
    pub config: Vec<String>,
}

/// Flags of a build, which CI files written for cargo-llvm-cov repeat where nothing is built.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct BuildFlags {
    /// `clean` alone has a meaning for it.
    #[arg(long, alias = "all", hide = true)]
    pub workspace: bool,
    /// `report` alone has a meaning for it.
    #[arg(short, long, hide = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
    #[arg(long = "release", short = 'r', hide = true, action = clap::ArgAction::Count)]
    #[arg(aliases = ["all-features", "no-default-features", "all-targets", "frozen", "locked", "offline"])]
    _switches: u8,
    #[arg(long = "profile", short = 'F', short_aliases = ['j', 'Z'], hide = true)]
    #[arg(aliases = ["features", "cargo-profile", "jobs", "nextest-archive-file"])]
    _settings: Vec<String>,
    /// `show-env` alone has a meaning for it.
    #[arg(long, hide = true)]
    pub target: Vec<String>,
}

/// The words that go to cargo.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct CargoWords {
    #[arg(id = FOR_CARGO, last = true, hide = true)]
    words: Vec<OsString>,
}

/// One of cargo's flags with its value, or a word that stands alone.
struct Item<'a> {
    flag: String,
    value: Option<String>,
    words: &'a [OsString],
}

impl CargoWords {
    /// These words, as if the user had given them.
    pub fn new(words: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self {
            words: words.into_iter().map(Into::into).collect(),
        }
    }

    /// The words before `--`, and those from it on.
    fn halves(&self) -> (&[OsString], &[OsString]) {
        self.words.split_at(
            self.words
                .iter()
                .position(|word| word == "--")
                .unwrap_or(self.words.len()),
        )
    }

    fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let mut rest = self.halves().0;
        std::iter::from_fn(move || {
            let text = rest.first()?.to_string_lossy();
            let next = rest
                .get(1)
                .map(|next| next.to_string_lossy())
                .filter(|next| !next.starts_with("--"));
            let (flag, value, length) = match (text.split_once('='), text.split_at_checked(2), next)
            {
                (_, _, Some(next)) if takes_value(&text) => {
                    (text.to_string(), Some(next.to_string()), 2)
                }
                (Some((flag, value)), ..) if flag.starts_with("--") => {
                    (flag.into(), Some(value.into()), 1)
                }
                (_, Some((flag, value)), _) if takes_value(flag) => {
                    (flag.into(), Some(value.trim_start_matches('=').into()), 1)
                }
                _ => (text.to_string(), None, 1),
            };
            let words;
            (words, rest) = rest.split_at(length);
            Some(Item { flag, value, words })
        })
    }

    /// Whether one of these flags is given.
    pub fn has(&self, flags: &[&str]) -> bool {
        self.items().any(|item| flags.contains(&&*item.flag))
    }

    /// The values of these flags.
    pub fn values(&self, flags: &[&str]) -> Vec<String> {
        self.items()
            .filter(|item| flags.contains(&&*item.flag))
            .filter_map(|item| item.value)
            .collect()
    }

    /// The words before `--` whose flag passes a test.
    pub fn select(&self, keep: impl Fn(&str) -> bool) -> Vec<OsString> {
        self.items()
            .filter(|item| keep(&item.flag))
            .flat_map(|item| item.words)
            .cloned()
            .collect()
    }

    /// The `--` and the words after it, which go to the tests or the program.
    pub fn trailing(&self) -> &[OsString] {
        self.halves().1
    }

    /// Whether a word picks tests by their names.
    pub fn has_test_filter(&self) -> bool {
        const WITH_VALUE: [&str; 5] = ["--test-threads", "--format", "--color", "--logfile", "-Z"];
        let is_filter = |pair: &[OsString]| {
            let [before, word] = [0, 1].map(|at| pair[at].to_string_lossy());
            let is_name = !word.starts_with('-') && !WITH_VALUE.contains(&&*before);
            is_name || word.starts_with("--skip") || word == "--exact"
        };
        self.items().any(|it| !it.flag.starts_with('-'))
            || self.trailing().windows(2).any(is_filter)
    }

    /// Adds words for the tests.
    pub fn add_trailing(&mut self, words: Vec<String>) {
        if self.trailing().is_empty() && !words.is_empty() {
            self.words.push("--".into());
        }
        self.words.extend(words.into_iter().map(Into::into));
    }

    /// Adds a flag, if it is wanted.
    pub fn add_if(&mut self, is_wanted: bool, flag: &str) {
        if is_wanted {
            self.words.insert(0, flag.into());
        }
    }

    /// Adds a flag once for each of these values.
    pub fn add_values(&mut self, flag: &str, values: impl IntoIterator<Item: Display>) {
        for value in values {
            self.words.insert(0, format!("{flag}={value}").into());
        }
    }

    /// Removes the first word if it is this one.
    pub fn drop_leading(&mut self, word: &str) {
        if self.words.first().is_some_and(|first| first == word) {
            self.words.remove(0);
        }
    }

    /// Which workspace the words mean.
    pub fn locate(&self) -> Locate {
        Locate {
            manifest_path: self
                .values(&["--manifest-path", "-m"])
                .pop()
                .map(PathBuf::from),
            target_dir: self.values(&["--target-dir"]).pop().map(PathBuf::from),
            color: self.values(&["--color"]).pop(),
            quiet: self.has(&["-q", "--quiet"]),
            config: self.values(&["--config"]),
        }
    }
}
