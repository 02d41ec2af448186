//! The cargo subcommands that run code, and their command lines.

use std::ffi::OsString;

use crate::options::CargoWords;
use crate::workspace::Workspace;

/// What runs the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    /// `cargo test`.
    #[default]
    Test,
    /// `cargo nextest run`.
    Nextest,
    /// `cargo nextest archive`, which runs nothing.
    Archive,
    /// `cargo run`.
    Run,
}

/// The flags that nextest hands to cargo under the same name.
const NEXTEST_TO_CARGO: &str = "-p --package --workspace --all --exclude --lib --bin --bins --example --examples \
    --test --tests --bench --benches --all-targets -F --features --all-features --no-default-features -r --release \
    --target --manifest-path -m --frozen --locked --offline --ignore-rust-version --config -Z --color";

/// Those that it hands on under another.
const NEXTEST_RENAMED: [(&str, &str); 2] =
    [("--cargo-profile", "--profile"), ("--build-jobs", "--jobs")];

impl Tool {
    /// The arguments of a cargo that builds what a run needs, runs nothing, and prints JSON.
    /// None if the tests come ready-built.
    pub(super) fn build_arguments(
        self,
        words: &CargoWords,
        workspace: &Workspace,
    ) -> Option<Vec<OsString>> {
        let is_doc = self == Self::Test && words.has(&["--doc"]);
        let start: &[&str] = match self {
            Self::Run => &["build"],
            // Cargo refuses `--doc --no-run`.
            _ if is_doc => &["test"],
            _ => &["test", "--no-run"],
        };
        let mut arguments: Vec<OsString> = start.iter().map(Into::into).collect();
        arguments.push("--message-format=json-render-diagnostics".into());
        match self {
            Self::Test => {
                arguments.extend(words.select(|flag| {
                    !["--target-dir", "--message-format", "--no-run"].contains(&flag)
                }))
            }
            Self::Run => arguments.extend(run_selection(words, workspace)),
            Self::Nextest if words.has(&["--archive-file", "--binaries-metadata"]) => return None,
            Self::Nextest | Self::Archive => {
                arguments.extend(words.select(|flag| {
                    NEXTEST_TO_CARGO
                        .split_whitespace()
                        .any(|known| known == flag)
                }));
                for (theirs, cargos) in NEXTEST_RENAMED {
                    for value in words.values(&[theirs]) {
                        arguments.push(format!("{cargos}={value}").into());
                    }
                }
            }
        }
        if is_doc {
            arguments.extend(["--".into(), "--list".into()]);
        }
        Some(arguments)
    }

    /// The arguments of the cargo that runs the code.
    pub(super) fn run_arguments(self, words: &CargoWords) -> Vec<OsString> {
        let start: &[&str] = match self {
            Self::Test => &["test"],
            Self::Run => &["run"],
            Self::Nextest if self.prints_events(words) => {
                &["nextest", "run", "--message-format=libtest-json"]
            }
            Self::Nextest => &["nextest", "run"],
            Self::Archive => &["nextest", "archive"],
        };
        let passed = words.select(|flag| flag != "--target-dir");
        start
            .iter()
            .map(OsString::from)
            .chain(passed)
            .chain(words.trailing().iter().cloned())
            .collect()
    }

    /// Whether we have nextest tell each test's result on stdout, which it leaves unused unless asked.
    pub(super) fn prints_events(self, words: &CargoWords) -> bool {
        let rivals = [
            "--message-format",
            "--no-capture",
            "--nocapture",
            "--no-run",
            "--debugger",
            "--tracer",
        ];
        let trailing = words
            .trailing()
            .iter()
            .any(|word| rivals.iter().any(|rival| word == rival));
        self == Self::Nextest && !words.has(&rivals) && !trailing
    }
}

/// `cargo build` takes no arguments for the program, and builds every binary unless it is told which.
fn run_selection(words: &CargoWords, workspace: &Workspace) -> Vec<OsString> {
    let mut passed = words.select(|flag| {
        flag.starts_with('-') && !["--target-dir", "--message-format"].contains(&flag)
    });
    if !words.has(&["--bin", "--example"]) {
        let named = words.values(&["-p", "--package"]);
        let members = workspace
            .members
            .iter()
            .filter(|it| it.is_chosen_by(&named));
        let defaults: Vec<&String> = members
            .filter_map(|member| member.package.default_run.as_ref())
            .collect();
        passed.push(if let [only] = defaults[..] {
            format!("--bin={only}").into()
        } else {
            "--bins".into()
        });
    }
    passed
}
