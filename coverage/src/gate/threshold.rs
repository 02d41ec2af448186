//! A minimum for one total.

use std::fmt;

use super::gaps::{self, Within};
use crate::words::{one_line, share, some_of};
use crate::{Coverage, Handling, Metric, RunScope, Total, Totals};

/// How many places a miss names.
const MOST_SUGGESTED: usize = 8;

/// What a total must reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// At least this percentage is covered.
    Percent(f64),
    /// At most this many goals are uncovered.
    Uncovered(usize),
}

/// Whose total a gate reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The whole report's.
    All,
    /// That of each file which has such goals.
    EachFile,
    /// A package's files and machines.
    Package(String),
    /// A machine's.
    Machine(String),
    /// A state's, by the names of its machine and itself.
    State(String, String),
    /// That of each state of a machine but these, which have a gate of their own.
    OtherStates(String, Vec<String>),
    /// An aspect's, by the names of its machine and itself.
    Aspect(String, String),
    /// That of a machine's aspects of one fault class.
    FaultClass(String, String),
}

/// A minimum for one total.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    /// Whose total.
    pub target: Target,
    /// Which total.
    pub metric: Metric,
    /// What it must reach.
    pub threshold: Threshold,
}

/// A gate that was not met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miss {
    /// Which, and by how much.
    pub message: String,
    /// What to cover, or why there was nothing to measure.
    pub help: String,
}

impl Threshold {
    /// How many more goals must be covered.
    fn shortfall(self, total: Total) -> usize {
        let needed = match self {
            // The margin keeps 57% of 100 from coming out as a little over 57.
            Self::Percent(least) => (least * total.total as f64 / 100.0 - 1e-9).ceil() as usize,
            Self::Uncovered(most) => total.total.saturating_sub(most),
        };
        needed.saturating_sub(total.covered)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percent(least) => write!(f, "{least}%"),
            Self::Uncovered(most) => write!(f, "at most {most} uncovered"),
        }
    }
}

/// One total that a gate applies to.
struct Gated<'a> {
    /// As in ` of machine tcp`.
    name: String,
    totals: Totals,
    scope: RunScope,
    within: Within<'a>,
}

impl Target {
    fn handling(&self) -> Handling<'_> {
        match self {
            Self::Aspect(_, name) => Handling::Aspect(name),
            Self::FaultClass(_, class) => Handling::FaultClass(class),
            _ => Handling::All,
        }
    }
}

impl Gate {
    /// Checks the gate. One on something that was not measured is missed.
    pub fn check(&self, coverage: &Coverage) -> Vec<Miss> {
        match self.all_gated(coverage) {
            Ok(all_gated) => all_gated
                .iter()
                .filter_map(|gated| self.judge(coverage, gated))
                .collect(),
            Err((name, why)) => vec![self.not_measured(&name, why)],
        }
    }

    fn all_gated<'a>(&'a self, coverage: &Coverage) -> Result<Vec<Gated<'a>>, (String, String)> {
        let name = match &self.target {
            Target::EachFile if coverage.totals[self.metric].total > 0 => {
                let files = coverage
                    .files
                    .iter()
                    .filter(|it| it.totals[self.metric].total > 0);
                let gated = files.map(|file| Gated {
                    name: format!(" of {}", file.path),
                    totals: file.totals,
                    scope: RunScope::All,
                    within: Within::File(file.path.clone()),
                });
                return Ok(gated.collect());
            }
            Target::All | Target::EachFile => {
                return Ok(vec![Gated {
                    name: String::new(),
                    totals: coverage.totals,
                    scope: RunScope::All,
                    within: Within::All,
                }]);
            }
            Target::Package(package) => return Ok(vec![package_gated(coverage, package)]),
            Target::Machine(name) | Target::State(name, _) | Target::OtherStates(name, _) => name,
            Target::Aspect(name, _) | Target::FaultClass(name, _) => name,
        };
        let of_machine = format!(" of machine `{name}`");
        let in_state = |state: &str| format!(" in state `{state}`{of_machine}");
        let Some(position) = coverage
            .machines
            .iter()
            .position(|machine| machine.name == *name)
        else {
            return Err((of_machine, "this run built no such machine".to_owned()));
        };
        let machine = &coverage.machines[position];
        let whole = RunScope::Machine { machine: position };
        let gated = |name, totals, scope| Gated {
            name,
            totals,
            scope,
            within: Within::All,
        };
        let state_gated = |state: usize| {
            let found = &machine.states[state];
            gated(
                in_state(&found.name),
                found.totals,
                RunScope::State {
                    machine: position,
                    state,
                },
            )
        };
        match &self.target {
            Target::State(_, state) => machine
                .find_state(state)
                .map(|state| vec![state_gated(state)])
                .ok_or_else(|| {
                    let known = some_of(machine.states.iter().map(|state| &state.name), 20);
                    (
                        in_state(state),
                        format!("the machine has no such state; it has {known}"),
                    )
                }),
            Target::Aspect(_, wanted) | Target::FaultClass(_, wanted) => {
                let name = format!(" `{wanted}`{of_machine}");
                if !machine.handles(self.target.handling()) {
                    return Err((
                        name,
                        "the machine has no such aspect or fault class".to_owned(),
                    ));
                }
                let total = machine.aspect_total(self.target.handling());
                Ok(vec![gated(
                    name,
                    Totals::from_iter([(self.metric, total)]),
                    whole,
                )])
            }
            Target::OtherStates(..) if machine.states.is_empty() => {
                Err((of_machine, "no state of it was seen".to_owned()))
            }
            Target::OtherStates(_, named) => {
                let named: Vec<usize> = named
                    .iter()
                    .filter_map(|state| machine.find_state(state))
                    .collect();
                Ok((0..machine.states.len())
                    .filter(|&state| !named.contains(&state) && !machine.is_excused(state))
                    .map(state_gated)
                    .collect())
            }
            _ => Ok(vec![gated(of_machine, machine.totals, whole)]),
        }
    }

    fn judge(&self, coverage: &Coverage, gated: &Gated<'_>) -> Option<Miss> {
        let metric = self.metric;
        let threshold = self.threshold;
        if !metric.is_among(coverage.metrics) {
            let why = format!("the run had `--metrics {}`", coverage.metrics.name());
            return Some(self.not_measured(&gated.name, why));
        }
        let Some(total) = gated.totals.get(metric) else {
            let why = match metric {
                Metric::States => "this total needs a state machine".to_owned(),
                Metric::Transitions => "this total needs a state machine with a `spec`".to_owned(),
                _ => format!("nothing in this run has a total of {metric}"),
            };
            return Some(self.not_measured(&gated.name, why));
        };
        // A gate on every state is not asked for by a state that has no such goal.
        if total.total == 0 && !matches!(self.target, Target::OtherStates(..)) {
            return Some(
                self.not_measured(&gated.name, "the run has no goal of this kind".to_owned()),
            );
        }
        let shortfall = threshold.shortfall(total);
        if shortfall == 0 {
            return None;
        }
        let message = format!(
            "{metric}{}: {} misses the gate of {threshold} by {shortfall}",
            gated.name,
            share(total)
        );
        let gaps = match gated.scope {
            RunScope::Machine { machine } if metric == Metric::Aspects => {
                coverage.machines[machine].aspect_gaps(self.target.handling())
            }
            scope => gaps::find(coverage, scope, &gated.within, metric),
        };
        let help = if gaps.is_empty() {
            "the HTML report shows what is uncovered".to_owned()
        } else {
            format!(
                "cover {shortfall} more, among {}",
                some_of(gaps, MOST_SUGGESTED)
            )
        };
        Some(Miss {
            message: one_line(&message),
            help: one_line(&help),
        })
    }

    fn not_measured(&self, name: &str, why: String) -> Miss {
        let message = format!(
            "{}{name}: not measured, so the gate of {} is missed",
            self.metric, self.threshold
        );
        Miss {
            message: one_line(&message),
            help: one_line(&why),
        }
    }
}

fn package_gated<'a>(coverage: &Coverage, package: &'a str) -> Gated<'a> {
    let files = coverage.files.iter().filter(|file| file.package == package);
    let machines = coverage
        .machines
        .iter()
        .filter(|machine| gaps::is_declared_in(coverage, machine, package));
    let of_machines = machines
        .flat_map(|it| it.totals.iter())
        .filter(|(metric, _)| !metric.is_of_source());
    // Requirements belong to the workspace, whichever statecov.toml names their file.
    let requirements = coverage
        .totals
        .iter()
        .filter(|(metric, _)| *metric == Metric::Requirements);
    let totals = files
        .flat_map(|file| file.totals.iter())
        .chain(of_machines)
        .chain(requirements)
        .collect();
    Gated {
        name: format!(" of package `{package}`"),
        totals,
        scope: RunScope::All,
        within: Within::Package(package),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortfall_is_the_fewest_goals_that_meet_the_gate() {
        for total in 1..=200 {
            for tenths in 0..=1000 {
                let needed = (0..=total)
                    .find(|covered| covered * 1000 >= tenths * total)
                    .unwrap();
                let threshold = Threshold::Percent(tenths as f64 / 10.0);
                assert_eq!(
                    threshold.shortfall(Total { covered: 0, total }),
                    needed,
                    "{threshold} of {total}"
                );
            }
        }
        assert_eq!(
            Threshold::Uncovered(2).shortfall(Total {
                covered: 5,
                total: 10
            }),
            3
        );
    }
}
