//! `cargo statecov gaps`.

use std::path::Path;

use statecov_coverage::{Coverage, Deed, Location, Never, RankedGap};
use statecov_model::show::counted;
use toml_edit::{Table, value};

use super::additions::{Additions, Shape, not_blank, one_or_list};
use crate::error::{Error, Exit, Result};
use crate::measure::{self, FailureMode};
use crate::options::Locate;
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{console, publish, specs};

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Only the gaps of one state, written `State` or `machine:State`
    #[arg(long, value_name = "NAME")]
    state: Option<String>,
    /// How many gaps to list
    #[arg(long, value_name = "N", default_value_t = 25)]
    limit: usize,
    /// List all of them
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Rule gaps out in statecov.toml, each named by its number or as PATH:LINE
    #[arg(long, value_name = "GAP", value_delimiter = ',', requires = "reason")]
    rule_out: Vec<String>,
    /// Rule them out in this state, and not in all that they have; may be repeated, and `*` is any text
    #[arg(long = "in", value_name = "STATE", requires = "rule_out")]
    states: Vec<String>,
    /// Why that code can never run there
    #[arg(long, value_name = "TEXT", requires = "rule_out", value_parser = not_blank)]
    reason: Option<String>,
    /// Print the entries, and change no file
    #[arg(long, requires = "rule_out")]
    dry_run: bool,
    #[command(flatten)]
    locate: Locate,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let workspace = Workspace::load(&arguments.locate)?;
    let run = measure::last_run(&workspace, &Store::open(&workspace)?, FailureMode::Any)?;
    publish::warn_if_changed(&workspace, &run);
    let mut selection = workspace.selection()?;
    selection.state.clone_from(&arguments.state);
    let coverage = publish::judge(&workspace, run, &selection)?;
    let mut machines = Vec::from_iter(&coverage.machines);
    let cure = "declare one; `cargo statecov init` finds them";
    specs::narrow(
        arguments.machine.as_deref(),
        &mut machines,
        |it| &it.name,
        "in the last run",
        cure,
    )?;
    let mut gaps = coverage.gaps();
    gaps.retain(|gap| machines.iter().any(|it| it.name == gap.machine.name));
    match &arguments.reason {
        Some(reason) => rule_out(arguments, reason, &workspace, &coverage, &gaps)?,
        None => list(arguments, &coverage, &gaps)?,
    }
    Ok(Exit::Success)
}

fn list(arguments: &Arguments, coverage: &Coverage, gaps: &[RankedGap<'_>]) -> Result<()> {
    let shown = if arguments.all {
        gaps.len()
    } else {
        gaps.len().min(arguments.limit)
    };
    console::print(statecov_report::gaps(coverage, &gaps[..shown]))?;
    match gaps.len() - shown {
        0 if gaps.is_empty() => console::print("There are no gaps.\n"),
        0 => Ok(()),
        more => console::print(format_args!(
            "`--all` lists {}.\n",
            counted(more, "more gap")
        )),
    }
}

/// The one gap that has this number, or stands on this line.
fn find<'c>(gaps: &[RankedGap<'c>], written: &str) -> Result<RankedGap<'c>> {
    let (number, place) = (written.trim().parse().ok(), Location::parse(written.trim()));
    let is_meant = |it: &&RankedGap<'_>| {
        let own = &it.gap.location;
        number == Some(it.number)
            || (own.line == place.line && Path::new(&own.path).ends_with(&place.path))
    };
    match *Vec::from_iter(gaps.iter().filter(is_meant)) {
        [&only] => Ok(only),
        [] => Err(Error::new(format!("the last run has no gap `{written}`"))
            .help("give a number or a PATH:LINE that `cargo statecov gaps --all` lists")),
        ref several => {
            let numbers: Vec<String> = several.iter().map(|it| it.number.to_string()).collect();
            Err(Error::new(format!("several gaps are at `{written}`"))
                .help(format!("give one of the numbers {}", numbers.join(", "))))
        }
    }
}

/// The gap's states that the command line chooses.
fn chosen_states(
    arguments: &Arguments,
    coverage: &Coverage,
    it: RankedGap<'_>,
) -> Result<Vec<usize>> {
    let mut states = it.gap.states.clone();
    if let Some(limit) = &coverage.limit {
        states.retain(|state| limit.states.contains(state));
    }
    if arguments.states.is_empty() {
        return Ok(states);
    }
    let mut chosen = Vec::new();
    for written in &arguments.states {
        let named = it.machine.states_named(written);
        if !named.iter().any(|state| states.contains(state)) {
            let own = it.machine.state_names(&states).join("`, `");
            return Err(
                Error::new(format!("gap {} is no gap in `{written}`", it.number))
                    .help(format!("name some of `{own}`")),
            );
        }
        chosen.extend(named);
    }
    states.retain(|state| chosen.contains(state));
    Ok(states)
}

fn rule_out(
    arguments: &Arguments,
    reason: &str,
    workspace: &Workspace,
    coverage: &Coverage,
    gaps: &[RankedGap<'_>],
) -> Result<()> {
    let mut additions = Additions::new(workspace, "never", Shape::List);
    let mut done = Vec::new();
    for written in &arguments.rule_out {
        let it = find(gaps, written)?;
        if done.contains(&it.number) {
            continue;
        }
        done.push(it.number);
        let mut never = coverage.anchor(it.gap).expect("a gap is at a place");
        never.states.0 = it
            .machine
            .state_names(&chosen_states(arguments, coverage, it)?);
        never.reason = reason.to_owned();
        let file = workspace.root.join(&never.path);
        if let Some(path) = pathdiff::diff_paths(file, additions.folder_of(it.machine)) {
            never.path = workspace.relative(&path);
        }
        additions.add(it.machine, table(&never));
    }
    let advice = "a run in which that code does run will fail";
    additions.write(arguments.dry_run, "claim", advice)
}

fn table(never: &Never) -> Table {
    let mut table = Table::new();
    table["states"] = one_or_list(&never.states.0);
    let texts = [
        ("path", Some(never.path.as_str())),
        ("function", Some(&never.function)),
        ("inside", never.inside.as_deref()),
        ("code", never.code.as_deref()),
        ("way", (never.way != Deed::Runs).then_some(never.way.word())),
        ("fingerprint", never.fingerprint.as_deref()),
    ];
    for (key, text) in texts {
        if let Some(text) = text {
            table[key] = value(text);
        }
    }
    if let Some(occurrence) = never.occurrence {
        table["occurrence"] = value(occurrence.get() as i64);
    }
    table["reason"] = value(&never.reason);
    table
}
