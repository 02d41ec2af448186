//! Makes a [`Coverage`] from a run.

use std::collections::BTreeMap;

use itertools::Itertools;
use statecov_analysis::exclusion::{self, Exclusions, Marker};
use statecov_instrument::map::FileMap;

use super::coverage::MachineHits;
use super::narrow::{Inputs, Values};
use crate::machine::{judge, naming};
use crate::run::{Hits, RunFile, RunMachine, StateRecord};
use crate::source::counts::Counts;
use crate::source::cuts::Cuts;
use crate::source::exclude::Cutter;
use crate::source::plan::Plan;
use crate::source::reach::Reach;
use crate::source::view::FileView;
use crate::{
    Call, Coverage, CoverageError, File, FileId, Location, MachineCoverage, Metric, Options, Run,
    RunScope, Spec, Totals, Unmeasured, Warning, words,
};
use statecov_analysis::lex::last_name;
use statecov_model::lint::{Finding, Flaw, lint};
use statecov_model::show::counted;

impl Coverage {
    /// Judges a run. `specs` is keyed by the machine's name.
    pub fn new(
        mut run: Run,
        mut specs: BTreeMap<String, Spec>,
        options: &Options<'_>,
    ) -> Result<Self, CoverageError> {
        let wanted = |path: &str| options.ignore.is_none_or(|ignore| !ignore(path));
        let mut scanned = BTreeMap::new();
        for file in run.files.iter().filter(|file| file.map.is_some()) {
            let found = exclusion::scan(&file.path, &file.source);
            if found != Exclusions::default() {
                scanned.insert(file.path.clone(), found);
            }
        }
        let gaps = run
            .files
            .iter()
            .flat_map(gaps)
            .chain(run.files.iter().filter_map(unbuilt))
            .chain(std::mem::take(&mut run.unmeasured));
        let gaps = gaps.filter(|gap| wanted(&gap.path) && !is_excluded(gap, &scanned));
        let unmeasured = gaps.collect();
        let is_reported = |file: &RunFile| wanted(&file.path) && has_code(file);
        let mut other_files = Vec::new();
        if !run.machines.is_empty() {
            let others = run.files.iter().filter(|file| !is_reported(file));
            other_files.extend(others.map(|file| (file.path.clone(), file.source.clone())));
            other_files.sort();
        }
        run.select_files(is_reported);
        let (tests, test_hits): (Vec<_>, _) = run.tests.into_iter().unzip();
        let mut coverage = Self {
            totals: Totals::of_source(),
            passed: tests
                .iter()
                .map(|test| {
                    let passed = run.passed.get(test).copied();
                    passed.filter(|passed| !(*passed && run.unjudged.contains(test)))
                })
                .collect(),
            tests,
            test_hits,
            built_tests: run.built_tests.into_iter().collect(),
            carried: run.carried.into_iter().collect(),
            unmeasured,
            mcdc: options.mcdc,
            metrics: run.metrics,
            costs: run.costs,
            hits: run.hits,
            on_target: run.on_target,
            ..Self::default()
        };
        let unrecorded = words::unrecorded(run.metrics);
        coverage.warnings.extend(unrecorded.map(|message| Warning {
            location: None,
            message,
        }));
        for file in run.files {
            coverage.add_file(file, &scanned);
        }
        let mut values = Vec::new();
        for (name, machine) in run.machines {
            let spec = specs.remove(&name);
            values.push(coverage.add_machine(name, machine, spec));
        }
        coverage.narrow(Inputs {
            values,
            other_files,
            comments: &scanned,
            keys: options.own_keys,
        });
        coverage.unmeasured.sort();
        coverage.unmeasured.dedup();
        if let Some(name) = options.state {
            coverage.limit_to(name)?;
        }
        coverage.add_up();
        Ok(coverage)
    }

    fn add_file(&mut self, mut file: RunFile, scanned: &BTreeMap<String, Exclusions>) {
        let counts = Counts(self.hits.in_file(FileId(self.files.len() as u32)));
        let described = File {
            path: std::mem::take(&mut file.path),
            package: std::mem::take(&mut file.package),
            source: std::mem::take(&mut file.source),
            dwarf: file.map.is_none(),
            totals: Totals::default(),
        };
        let path = &described.path;
        let mut plan = Plan::new(file);
        plan.select(counts, &Cuts::default());
        for problem in scanned.get(path).iter().flat_map(|found| &found.problems) {
            let location = Some(Location {
                path: path.clone(),
                line: problem.line,
            });
            self.warnings.push(Warning {
                location,
                message: problem.message.clone(),
            });
        }
        let markers = markers_for(path, scanned);
        if !markers.is_empty() || !self.metrics.is_all() {
            let view = FileView {
                plan: &plan,
                counts,
                form: self.mcdc,
                limit: None,
            };
            let exclusions = &mut self.exclusions;
            let warnings = &mut self.warnings;
            let mut cutter = Cutter {
                path,
                view,
                cuts: Cuts::default(),
                exclusions,
                warnings,
            };
            for (path, marker) in markers {
                cutter.apply(
                    marker,
                    Location {
                        path: path.to_owned(),
                        line: marker.line,
                    },
                );
            }
            let cuts = cutter.cuts;
            // Only now, since a marker on a goal that was not recorded is not stale.
            plan.metrics = self.metrics;
            plan.select(counts, &cuts);
        }
        self.files.push(described);
        self.plans.push(plan);
        self.line_starts.push(Default::default());
    }

    /// Gives the values of its state and its event.
    fn add_machine(&mut self, name: String, record: RunMachine, spec: Option<Spec>) -> Values {
        let mut named = naming::name(record, spec.as_ref());
        let mut machine = judge::machine(name, &named, spec, &self.tests, self.mcdc);
        self.add_operations_and_aspects(&mut machine);
        let states: Vec<StateRecord> = named
            .states
            .iter()
            .map(|state| named.machine.states.remove(state).unwrap_or_default())
            .collect();
        let mut all = Hits::default();
        for state in states.iter() {
            all.add(&state.hits);
        }
        let position: BTreeMap<&String, usize> = named.states.iter().zip(0..).collect();
        let transitions = named.machine.transitions.into_iter();
        let transitions = transitions
            .map(|(key, step)| ([&key.from, &key.to].map(|end| position[end]), step.hits));
        self.machine_hits.push(MachineHits {
            all,
            states,
            transitions: transitions.collect(),
            reach: Reach::default(),
        });

        if machine.totals.get(Metric::States).is_none() && machine.stepped() {
            let (path, line) = machine
                .parts
                .first()
                .map(|it| (it.declared.path.clone(), it.declared.line))
                .unwrap_or_default();
            let reason = format!(
                "the states of `{}` have no total without a spec or `names`",
                machine.name
            );
            self.unmeasured.push(Unmeasured { path, line, reason });
        }
        for warning in &machine.conformance.warnings {
            self.warnings.push(Warning {
                message: format!("{}: {}", machine.name, warning.message),
                ..warning.clone().into()
            });
        }
        self.warnings.extend(flaws(&machine));
        let stackless = machine
            .violations
            .iter()
            .filter_map(|it| it.occurrence.why_no_stack.as_ref());
        self.warnings
            .extend(stackless.unique().map(|reason| Warning {
                location: None,
                message: format!("{}: a violation has no call stack: {reason}", machine.name),
            }));
        // No step starts in a state that is excused, so it has no goals and no gaps.
        for (value, state) in named.domain.counted_as.iter().enumerate() {
            if state.is_some_and(|it| machine.is_excused(it)) {
                named.domain.at_rest.remove(value);
            }
        }
        self.machines.push(machine);
        Values {
            domain: named.domain,
            events: named.machine.listed_events,
        }
    }

    fn add_operations_and_aspects(&mut self, machine: &mut MachineCoverage) {
        machine.operations = self.cover_operations(machine);
        for it in &machine.operations {
            machine.totals[Metric::Operations].count(it.covered);
        }
        machine.aspects = machine.cover_aspects();
        if !machine.aspects.is_empty() {
            machine.totals[Metric::Aspects] = machine.aspect_total(crate::Handling::All);
        }
        self.unmeasured.extend(machine.unmeasured.iter().cloned());
    }

    fn add_up(&mut self) {
        for at in 0..self.files.len() {
            self.files[at].totals = self.view(FileId(at as u32), RunScope::All).totals();
            self.totals += &self.files[at].totals;
        }
        if let Some(limit) = &self.limit {
            self.totals = self.totals_within(limit);
            return;
        }
        for (metric, total) in self
            .machines
            .iter()
            .flat_map(|machine| machine.totals.iter())
        {
            if !metric.is_of_source() {
                self.totals[metric] += total;
            }
        }
    }
}

/// What `spec check` would fail on, and the entries that it finds to have no effect.
fn flaws(machine: &MachineCoverage) -> Vec<Warning> {
    let Some(spec) = &machine.spec else {
        return Vec::new();
    };
    let findings = lint(&spec.model, &spec.overlay, &machine.observed.code);
    let (errors, others): (Vec<_>, Vec<_>) = findings.iter().partition(|it| it.flaw.is_error());
    let warning = |finding: &Finding, more: String| Warning {
        location: Some((&finding.place).into()),
        message: format!("{}: {}{more}", machine.name, finding.message),
    };
    let first = errors.first().map(|first| {
        let count = counted(errors.len(), "error");
        warning(
            first,
            format!("; `cargo statecov spec check` finds {count}"),
        )
    });
    let idle = others.into_iter().filter(|it| it.flaw == Flaw::NoEffect);
    first
        .into_iter()
        .chain(idle.map(|it| warning(it, String::new())))
        .collect()
}

/// A file's own markers, and those on the modules that hold it, each with the file that it stands in.
fn markers_for<'a>(
    path: &str,
    scanned: &'a BTreeMap<String, Exclusions>,
) -> Vec<(&'a str, &'a Marker)> {
    let mut markers = Vec::new();
    if let Some((own, found)) = scanned.get_key_value(path) {
        for marker in &found.markers {
            markers.push((own.as_str(), marker));
        }
    }
    for (other, found) in scanned {
        for module in &found.modules {
            if other != path && module.holds(path) {
                markers.push((other.as_str(), &module.marker));
            }
        }
    }
    markers
}

fn is_excluded(gap: &Unmeasured, scanned: &BTreeMap<String, Exclusions>) -> bool {
    markers_for(&gap.path, scanned)
        .iter()
        .any(|(_, marker)| match &marker.target {
            exclusion::Target::Code(spans) => spans
                .iter()
                .any(|it| (it.start.line..=it.end.line).contains(&gap.line)),
            _ => false,
        })
}

fn gaps(file: &RunFile) -> impl Iterator<Item = Unmeasured> {
    let all = file.map.iter().flat_map(|map| &map.gaps);
    let kept = all.filter(|gap| gap.region.is_none_or(|region| file.kept.contains(&region)));
    kept.map(|gap| Unmeasured {
        path: file.path.clone(),
        line: gap.span.start.line,
        reason: gap.kind.to_string(),
    })
}

fn unbuilt(file: &RunFile) -> Option<Unmeasured> {
    let target = file.unbuilt.as_ref().filter(|_| has_code(file))?;
    Some(Unmeasured {
        path: file.path.clone(),
        line: 1,
        reason: format!("the whole file has no probes, because {target} does not build here"),
    })
}

fn has_code(file: &RunFile) -> bool {
    let any_kept = |map: &FileMap| {
        let functions = map.functions.iter().map(|it| it.site.region);
        functions
            .chain(map.statements.iter().map(|it| it.site.region))
            .any(|it| file.kept.contains(&it))
    };
    !file.dwarf_lines.is_empty() || file.map.as_ref().is_some_and(any_kept)
}

impl Coverage {
    /// The machine's methods. One counts as called even if only another of them called it.
    fn cover_operations(&self, machine: &MachineCoverage) -> Vec<Call> {
        let mut called = BTreeMap::new();
        let mut files = BTreeMap::new();
        let fired = machine.fired();
        for declared in machine.parts.iter().map(|part| &part.declared) {
            let file = self.find_file(&declared.path);
            let functions = file.map(|id| {
                &*files
                    .entry(id)
                    .or_insert_with(|| self.file(id, RunScope::All).functions)
            });
            for method in &declared.methods {
                let mut same = functions.into_iter().flatten().filter(|function| {
                    function.span.start.line == method.line
                        && last_name(function.name) == method.name
                });
                let ran = fired.contains(&*method.name) || same.any(|function| function.count > 0);
                *called.entry(&method.name).or_insert(false) |= ran;
            }
        }
        called
            .into_iter()
            .map(|(name, covered)| Call {
                name: name.clone(),
                covered,
            })
            .collect()
    }
}
