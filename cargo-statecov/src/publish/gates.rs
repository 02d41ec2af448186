//! Gathers the gates of the command line and of statecov.toml, and checks them.

use std::collections::BTreeSet;
use std::path::Path;

use statecov_coverage::document::Document;
use statecov_coverage::gate::{Baseline, Gate, LostGoal, Target, Threshold};
use statecov_coverage::{Coverage, Metric, words};

use crate::console;
use crate::error::{Error, OnFile, Result};
use crate::options::{Gates, Tolerance};
use crate::workspace::Workspace;

const MOST_LOSSES_SHOWN: usize = 30;

/// Reads an earlier statecov.json.
pub fn read_baseline(path: &Path) -> Result<Baseline> {
    let text = std::fs::read_to_string(path).cannot("read the baseline", path)?;
    let help = "give the target/statecov/statecov.json of an earlier run";
    Baseline::read(&text)
        .cannot("use the baseline", path)
        .map_err(|error| error.help(help))
}

/// The gates that were missed and the claims that were refuted, if any, as one error.
pub(super) fn check(
    workspace: &Workspace,
    flags: &Gates,
    coverage: &Coverage,
    baselines: &[Baseline],
) -> Result<Error> {
    let mut errors = vec![misses(&flags.thresholds.0, coverage)];
    if let Some(least) = flags.fail_under_file_lines {
        let gate = Gate {
            target: Target::EachFile,
            metric: Metric::Lines,
            threshold: Threshold::Percent(least),
        };
        errors.push(misses(&[gate], coverage));
    }
    // Those of the file speak of whole runs, not of one state's share.
    if !flags.no_config_gates && coverage.limit.is_none() {
        for config in &workspace.configs {
            let Some(minimums) = &config.keys.fail_under else {
                continue;
            };
            let target = match workspace.member_in(&config.folder) {
                Some(member) if member.folder != workspace.root => {
                    Target::Package(member.package.name.to_string())
                }
                _ => Target::All,
            };
            errors.push(
                misses(&minimums.get_ref().gates(target), coverage).at(config.file.place(minimums)),
            );
        }
        for entry in workspace.machines() {
            errors.push(misses(&entry.gates(), coverage).at(&entry.place));
        }
    }
    for machine in &coverage.machines {
        errors.extend(machine.refuted().map(|claim| {
            Error::new(words::refuted(machine, claim))
                .at(&claim.written_at)
                .help(format!(
                    "mend the code, or take the claim back; its reason is: {}",
                    words::one_line(&claim.reason)
                ))
        }));
    }
    errors.extend(losses(baselines, flags, coverage)?);
    Ok(Error::all(errors))
}

fn misses(gates: &[Gate], coverage: &Coverage) -> Error {
    let misses = gates.iter().flat_map(|gate| gate.check(coverage));
    Error::all(misses.map(|miss| Error::new(miss.message).help(miss.help)))
}

fn check_alike(before: &Document, now: &Document) -> Result<()> {
    if before.state != now.state {
        return Err(
            Error::new("the baseline and this report are not limited to the same state")
                .help("make both with the same `--state`, or with none"),
        );
    }
    if before.mcdc_form != now.mcdc_form {
        console::warn(format_args!(
            "MC/DC is not compared, since the baseline has its {} form",
            before.mcdc_form
        ));
    }
    Ok(())
}

fn losses(baselines: &[Baseline], flags: &Gates, coverage: &Coverage) -> Result<Option<Error>> {
    let [baseline, others @ ..] = baselines else {
        return Ok(None);
    };
    let now = &Document::new(coverage);
    for it in baselines {
        check_alike(it.document(), now)?;
    }
    let metrics = match flags.baseline_metrics.as_slice() {
        [] => &Baseline::METRICS,
        chosen => chosen,
    };
    for metric in metrics {
        let before = baselines.iter().map(|it| it.document().metrics);
        let [had, lacked] =
            [true, false].map(|has| before.clone().any(|it| metric.is_among(it) == has));
        let is_chosen = !flags.baseline_metrics.is_empty();
        let lacking = match metric.is_among(now.metrics) {
            false if had || is_chosen => "this run",
            true if lacked && is_chosen => "the baseline",
            _ => continue,
        };
        return Err(Error::new(format!(
            "cannot compare {metric}, which {lacking} did not record"
        ))
        .help("make both with the same `--metrics`, or choose with `--baseline-metrics`"));
    }
    let allowed = match flags.baseline_tolerance {
        None => 0,
        Some(Tolerance::Goals(goals)) => goals,
        Some(Tolerance::Percent(percent)) => {
            (baseline.covered_goals() as f64 * percent / 100.0) as usize
        }
    };
    let mut losses = baseline.losses(coverage, now, metrics);
    // A goal that comes and goes is no loss.
    for other in others {
        let also = BTreeSet::from_iter(other.losses(coverage, now, metrics));
        losses.retain(|it| also.contains(it));
    }
    let mut list: String = losses
        .iter()
        .take(MOST_LOSSES_SHOWN)
        .map(|loss| format!("\n  {loss}"))
        .collect();
    if losses.len() > MOST_LOSSES_SHOWN {
        list += &format!("\n  and {} more", losses.len() - MOST_LOSSES_SHOWN);
    }
    let message = format!(
        "goals lost against the baseline: {}, where {allowed} may be{list}",
        losses.len()
    );
    if losses.len() > allowed {
        let help = "cover them again, or allow for randomised tests with `--baseline-tolerance`";
        return Ok(Some(Error::new(message).help(help)));
    }
    if !losses.iter().all(LostGoal::is_tolerable) {
        let help = "cover them again; no tolerance excuses a state, an arrow or a requirement";
        return Ok(Some(Error::new(message).help(help)));
    }
    if !losses.is_empty() {
        console::warn(message);
    }
    Ok(None)
}
