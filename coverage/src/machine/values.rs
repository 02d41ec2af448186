//! Puts what a machine's values showed into the terms of the report.

use statecov_model::Conformance;
use statecov_model::data::{Breach, BreachKind, Evaluated, Findings, Sample, Unchecked, objects};

use crate::run::RunMachine;
use crate::{
    Call, Handling, Location, MachineCoverage, McdcForm, Metric, Occurrence, Spec, StepValues,
    TestId, Total, Unmeasured, Violation, ViolationKind,
};

impl MachineCoverage {
    /// The guards, effects and events of its spec that no run is checked against.
    pub fn unchecked(&self) -> &[Unchecked] {
        self.spec.as_ref().map_or(&[], |spec| &spec.data.unchecked)
    }

    /// Judges the run. Takes in what the values showed, and gives back what is about arrows and states.
    pub(crate) fn check_values(
        &mut self,
        record: &RunMachine,
        spec: &Spec,
        tests: &[String],
        form: McdcForm,
    ) -> (Conformance, Findings) {
        let (samples, occurrences) = record.samples.to_judge();
        let (conformance, mut findings) =
            spec.data
                .check(&spec.model, &spec.overlay, &self.observed, &samples, form);
        for breach in findings.breaches.drain(..) {
            let sample = &samples.steps[breach.sample];
            let first = occurrences[breach.sample];
            self.violations
                .push(violation(breach, sample, first, tests));
        }
        for gap in findings.unmeasured.drain(..) {
            let Location { path, line } = (&gap.place.unwrap_or_default()).into();
            self.unmeasured.push(Unmeasured {
                path,
                line,
                reason: gap.message,
            });
        }
        self.invariants = std::mem::take(&mut findings.invariants);
        for it in &self.invariants {
            self.totals[Metric::Invariants].count(it.evaluated == Evaluated::Fully);
        }
        self.triggers = std::mem::take(&mut findings.triggers);
        self.guards = std::mem::take(&mut findings.guards);
        for guard in &self.guards {
            self.totals[Metric::Guards].count(guard.held && guard.refused);
            for condition in &guard.conditions {
                self.totals[Metric::GuardMcdc].count(condition.mcdc);
            }
            for relation in &guard.relations {
                let covered = relation.met.len();
                let missing = relation.missing.len();
                self.totals[Metric::GuardRelational] += Total {
                    covered,
                    total: covered + missing,
                };
            }
        }
        (conformance, findings)
    }

    /// The unmet goals, in words, of a metric of guards, events, operations or aspects.
    pub fn data_gaps(&self, metric: Metric) -> Vec<String> {
        let uncalled = |calls: &[Call]| {
            calls
                .iter()
                .filter(|it| !it.covered)
                .map(|it| format!("`{}`", it.name))
                .collect()
        };
        let mut gaps = Vec::new();
        for guard in &self.guards {
            let arrow = &self.arrows[guard.arrow.index()];
            let mut gap = |text: &str, goal: &str| {
                gaps.push(format!(
                    "`{text}`{goal} on `{} -> {}`",
                    arrow.from, arrow.to
                ))
            };
            match metric {
                Metric::Guards => match (guard.held, guard.refused) {
                    (true, true) => {}
                    (true, false) => gap(&guard.text, " false"),
                    (false, true) => gap(&guard.text, " true"),
                    (false, false) => gap(&guard.text, " true and false"),
                },
                Metric::GuardMcdc => {
                    for condition in guard.conditions.iter().filter(|it| !it.mcdc) {
                        gap(&condition.text, "");
                    }
                }
                Metric::GuardRelational => {
                    for relation in guard.relations.iter().filter(|it| !it.missing.is_empty()) {
                        gap(
                            &relation.text,
                            &format!(" at {}", itertools::join(&relation.missing, " ")),
                        );
                    }
                }
                _ => {}
            }
        }
        match metric {
            Metric::Invariants => {
                let unmet = self
                    .invariants
                    .iter()
                    .filter(|it| it.evaluated != Evaluated::Fully);
                unmet
                    .map(|it| format!("`{}` of `{}`", it.name.as_ref().unwrap_or(&it.text), it.of))
                    .collect()
            }
            Metric::Signals => {
                let unmet = self
                    .signal_goals()
                    .into_iter()
                    .filter(|(_, missions)| missions.is_empty());
                unmet.map(|(name, _)| format!("`{name}`")).collect()
            }
            Metric::Events => uncalled(&self.events),
            Metric::Operations => uncalled(&self.operations),
            Metric::Aspects => self.aspect_gaps(Handling::All),
            _ => gaps,
        }
    }
}

fn violation(breach: Breach, sample: &Sample, first: &Occurrence, tests: &[String]) -> Violation {
    // Of the objects, only those at fault are shown.
    let variables = |noted: &[(String, String)]| {
        noted
            .iter()
            .filter(|(key, _)| !key.starts_with(objects::KEY))
            .cloned()
            .collect()
    };
    Violation {
        kind: match breach.kind {
            BreachKind::Guard => ViolationKind::Guard,
            BreachKind::Effect => ViolationKind::Effect,
            BreachKind::Invariant => ViolationKind::Invariant,
            BreachKind::Precondition => ViolationKind::Precondition,
            BreachKind::Late => ViolationKind::Late,
            BreachKind::Reference => ViolationKind::Reference,
            BreachKind::Multiplicity => ViolationKind::Multiplicity,
            BreachKind::Postcondition => ViolationKind::Postcondition,
        },
        test: sample.test.clone(),
        tests: TestId::find(tests, &breach.tests),
        occurrence: first.clone(),
        note: Some(format!(
            "{}\nthe spec says so at {}",
            breach.message, breach.place
        )),
        values: Some(StepValues {
            arguments: sample.arguments.iter().cloned().collect(),
            before: variables(&sample.before),
            after: variables(&sample.after),
        }),
        from: breach.from,
        event: breach.event,
        to: breach.to,
        count: breach.count,
        objects: breach.objects,
        ..Violation::default()
    }
}
