//! Flags that shape the reports.

use std::path::PathBuf;

use regex_lite::Regex;
use statecov_coverage::McdcForm;

/// What a report is about.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "What is reported")]
pub struct Selection {
    /// Limit the report to one state, written `State` or `machine:State`
    #[arg(long, value_name = "NAME")]
    pub state: Option<String>,
    /// The form of MC/DC
    #[arg(long, value_name = "FORM", num_args = 0..=1, default_missing_value = "masking")]
    mcdc: Option<Form>,
    /// Leave out the files whose path matches
    #[arg(long, value_name = "PATTERN")]
    pub ignore_filename_regex: Vec<Regex>,
    /// Also report generated code, what lies under tests/, examples/ and benches/, and files like tests.rs
    #[arg(long, alias = "disable-default-ignore-filename-regex")]
    pub no_default_ignore_filename_regex: bool,
    /// Leave a package out of the report
    #[arg(long, value_name = "SPEC")]
    pub exclude_from_report: Vec<String>,
    /// Branches are always measured.
    #[arg(long = "branch", hide = true)]
    _branch: bool,
    /// If there are any, the only packages in the report.
    #[arg(skip)]
    pub packages: Vec<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Form {
    Masking,
    UniqueCause,
}

impl Selection {
    /// The form of MC/DC.
    pub fn mcdc(&self) -> McdcForm {
        match self.mcdc {
            None | Some(Form::Masking) => McdcForm::Masking,
            Some(Form::UniqueCause) => McdcForm::UniqueCause,
        }
    }
}

/// What is written, and where.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Further pages of the HTML report.
    #[arg(skip)]
    pub sections: Vec<statecov_report::html::Section>,
    /// Print an lcov tracefile
    #[arg(long, group = "format")]
    lcov: bool,
    /// Print statecov.json
    #[arg(long, group = "format")]
    json: bool,
    /// Print JSON in the schema of `llvm-cov export`
    #[arg(long, group = "format")]
    llvm_json: bool,
    /// Print Cobertura XML
    #[arg(long, group = "format")]
    cobertura: bool,
    /// Print conformance as JUnit XML
    #[arg(long, group = "format")]
    junit: bool,
    /// Print Codecov's custom format
    #[arg(long, group = "format")]
    codecov: bool,
    /// Print the source with hit counts
    #[arg(long, group = "format")]
    text: bool,
    /// Write that format to a file instead
    #[arg(long, value_name = "PATH", requires = "format")]
    pub output_path: Option<PathBuf>,
    /// Write html/, lcov.info and statecov.json here instead of in target/statecov
    #[arg(long, value_name = "DIRECTORY")]
    pub output_dir: Option<PathBuf>,
    /// The pages are always written.
    #[arg(long = "html", hide = true)]
    _html: bool,
    /// Open the HTML report in a browser
    #[arg(long)]
    pub open: bool,
    /// Also write the run as one portable file, for `report --merge`
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// List the lines that never ran
    #[arg(long)]
    pub show_missing_lines: bool,
    /// Print violations, missed gates and uncovered arrows as GitHub annotations
    #[arg(long)]
    pub github_annotations: bool,
    /// Add MC/DC records to lcov output; they need lcov 2.3
    #[arg(long)]
    pub lcov_mcdc: bool,
    /// Give only totals in JSON and lcov
    #[arg(long)]
    pub summary_only: bool,
    /// Leave functions out of lcov output
    #[arg(long)]
    pub skip_functions: bool,
    /// Write paths in lcov output from the workspace's root
    #[arg(long)]
    pub remap_path_prefix: bool,
}

/// A format that can go to stdout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Lcov,
    Json,
    LlvmJson,
    Cobertura,
    Junit,
    Codecov,
    Text,
}

impl Output {
    /// The usual reports, with a further page.
    pub fn with(section: statecov_report::html::Section) -> Self {
        Self {
            sections: vec![section],
            ..Self::default()
        }
    }

    /// The format that was asked for, besides the three that are always written.
    pub fn format(&self) -> Option<Format> {
        let flags = [
            (self.lcov, Format::Lcov),
            (self.json, Format::Json),
            (self.llvm_json, Format::LlvmJson),
            (self.cobertura, Format::Cobertura),
            (self.junit, Format::Junit),
            (self.codecov, Format::Codecov),
            (self.text, Format::Text),
        ];
        flags
            .into_iter()
            .find_map(|(given, format)| given.then_some(format))
    }

    /// Where that format goes; none for stdout.
    pub fn destination(&self) -> Option<PathBuf> {
        let listing = self
            .output_dir
            .as_ref()
            .filter(|_| self.text)
            .map(|folder| folder.join("text/index.txt"));
        self.output_path.clone().or(listing)
    }

    /// Whether stdout must hold that format and nothing else.
    pub fn takes_stdout(&self) -> bool {
        self.format().is_some() && self.destination().is_none()
    }
}
