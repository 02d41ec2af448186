//! Flags that make a run fail.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Arg, ArgMatches, Command};
use statecov_coverage::Metric;
use statecov_coverage::gate::{Baseline, Gate, Target, Threshold};

/// The gates on the command line.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Gates")]
pub struct Gates {
    #[command(flatten)]
    pub thresholds: Thresholds,
    /// Fail if any file has under MIN percent of its lines covered
    #[arg(long, value_name = "MIN", value_parser = percentage)]
    pub fail_under_file_lines: Option<f64>,
    /// Fail if a goal that this earlier statecov.json covered is uncovered now; if repeated, one that all of them covered
    #[arg(long, value_name = "FILE")]
    pub baseline: Vec<PathBuf>,
    /// Compare only these metrics with the baseline
    #[arg(long, value_name = "METRIC", value_delimiter = ',', value_parser = compared_metric)]
    pub baseline_metrics: Vec<Metric>,
    /// Allow so many losses against the baseline, or such a share of its covered goals
    #[arg(long, visible_alias = "tolerance", value_name = "N|N%")]
    pub baseline_tolerance: Option<Tolerance>,
    /// Ignore the gates in statecov.toml, as a run of some of the tests must
    #[arg(long)]
    pub no_config_gates: bool,
}

fn compared_metric(name: &str) -> Result<Metric, String> {
    let mut all = Baseline::METRICS.into_iter();
    all.find(|it| it.name().eq_ignore_ascii_case(name.trim()))
        .ok_or_else(|| {
            format!(
                "a baseline compares {}",
                Baseline::METRICS.map(Metric::name).join(", ")
            )
        })
}

/// How much may be lost against a baseline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// This many goals.
    Goals(usize),
    /// This percentage of the goals that the baseline covered.
    Percent(f64),
}

impl FromStr for Tolerance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%') {
            Some(_) => percentage(text).map(Self::Percent),
            None => text
                .parse()
                .map(Self::Goals)
                .map_err(|_| "write a number of goals such as 3, or a share such as 0.5%"),
        }
    }
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number| (0.0..=100.0).contains(number));
    number.ok_or("write a percentage from 0 to 100")
}

/// `--fail-under-METRIC` and `--fail-uncovered-METRIC`, for every metric.
#[derive(Clone, Debug, Default)]
pub struct Thresholds(pub Vec<Gate>);

fn flags(metric: Metric) -> [String; 2] {
    [
        format!("fail-under-{metric}"),
        format!("fail-uncovered-{metric}"),
    ]
}

impl clap::Args for Thresholds {
    fn augment_args(mut command: Command) -> Command {
        for &metric in Metric::ALL {
            let [under, uncovered] = flags(metric).map(|flag| {
                // Statements are the nearest thing to LLVM's regions.
                let alias =
                    (metric == Metric::Statements).then(|| flag.replace("statements", "regions"));
                Arg::new(flag.clone()).long(flag).aliases(alias)
            });
            command = command.args([
                under
                    .value_name("MIN")
                    .value_parser(percentage)
                    .help(format!("Fail if {metric} coverage is under MIN percent")),
                uncovered
                    .value_name("MAX")
                    .value_parser(clap::value_parser!(usize))
                    .hide(metric != Metric::Lines)
                    .help(
                        "Fail if more than MAX lines are uncovered; every metric has such a flag",
                    ),
            ]);
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Thresholds {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut gates = Vec::new();
        for &metric in Metric::ALL {
            let [under, uncovered] = flags(metric);
            let mut add = |threshold| {
                gates.push(Gate {
                    target: Target::All,
                    metric,
                    threshold,
                })
            };
            if let Some(&least) = matches.get_one(&under) {
                add(Threshold::Percent(least));
            }
            if let Some(&most) = matches.get_one(&uncovered) {
                add(Threshold::Uncovered(most));
            }
        }
        Ok(Self(gates))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|thresholds| *self = thresholds)
    }
}
