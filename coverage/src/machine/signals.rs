//! Puts a machine's missions into the terms of the report.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use statecov_model::simulation::{Breach, Check, Simulation, level};

use crate::{
    Location, MachineCoverage, Metric, Occurrence, StepValues, TestId, Unmeasured, Violation,
    ViolationKind, words,
};

/// Of how many missions a violation gives the time and the values.
const MOST_TOLD: usize = 5;

impl MachineCoverage {
    /// Each requirement on signals by its name, with the missions in which it applied. One that any mission broke has none.
    pub fn signal_goals(&self) -> IndexMap<&str, Vec<&str>> {
        let all = self
            .simulations
            .iter()
            .flat_map(|it| it.checks.iter().map(move |check| (it, check)));
        let mut goals: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for (simulation, check) in all.clone() {
            let is_met = check.tried && simulation.ending.is_none();
            goals
                .entry(&check.name)
                .or_default()
                .extend(is_met.then_some(&*simulation.name));
        }
        for (_, check) in all.filter(|(_, it)| it.breach.is_some()) {
            goals[&*check.name].clear();
        }
        goals
    }

    pub(super) fn add_simulations(&mut self, simulations: &[Simulation], tests: &[String]) {
        self.simulations = simulations.to_vec();
        let mut found: BTreeMap<(&str, &str), Violation> = BTreeMap::new();
        for simulation in simulations.iter().sorted_by_key(|it| &it.name) {
            let mut note = |check: &Check, reason| {
                self.unmeasured.push(Unmeasured {
                    path: check.path.clone(),
                    line: check.line,
                    reason,
                });
            };
            for check in &simulation.checks {
                if check.open {
                    note(
                        check,
                        format!(
                            "mission `{}` ended while `{}` still had time",
                            simulation.name, check.name
                        ),
                    );
                }
                if let Some(breach) = &check.breach {
                    let first = || violation(simulation, check, breach);
                    let violation = found
                        .entry((&check.name, &breach.state))
                        .or_insert_with(first);
                    let line = format!(
                        "in mission `{}`, {}\n",
                        simulation.name,
                        words::breach(breach)
                    );
                    if violation.tests.len() < MOST_TOLD {
                        violation.note.get_or_insert_default().push_str(&line);
                    }
                    violation.count += breach.count;
                    violation
                        .tests
                        .extend(TestId::find(tests, [&simulation.name]));
                }
            }
        }
        self.violations.extend(found.into_values());
        for is_met in self
            .signal_goals()
            .values()
            .map(|it| !it.is_empty())
            .collect_vec()
        {
            self.totals[Metric::Signals].count(is_met);
        }
    }
}

fn violation(simulation: &Simulation, check: &Check, breach: &Breach) -> Violation {
    Violation {
        kind: ViolationKind::Signal,
        from: breach.state.clone(),
        event: check.name.clone(),
        to: breach.state.clone(),
        test: simulation.name.clone(),
        occurrence: Occurrence {
            location: Location {
                path: check.path.clone(),
                line: check.line,
            },
            ..Occurrence::default()
        },
        values: Some(StepValues {
            after: breach
                .values
                .iter()
                .map(|(name, it)| (name.clone(), level(*it)))
                .collect(),
            ..StepValues::default()
        }),
        time: Some(breach.time),
        ..Violation::default()
    }
}
