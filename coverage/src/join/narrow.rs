//! Gives each machine the totals of its own code, its gaps and its events.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use statecov_analysis::exclusion::Exclusions;
use statecov_analysis::narrowing::{Domain, Workspace};

use crate::own::claims::Judge;
use crate::own::code::{self, OwnCode, Record};
use crate::own::gaps::{Everywhere, worth};
use crate::own::sources::Sources;
use crate::run::Hits;
use crate::source::reach::Reach;
use crate::{
    Coverage, Gap, MachineCoverage, Never, OneState, OwnKeys, RuledOut, RunScope, Totals, Warning,
};

/// What a machine's state and its declared event can be.
pub(super) struct Values {
    pub domain: Domain,
    pub events: Vec<String>,
}

/// What narrowing needs besides the report so far.
pub(super) struct Inputs<'a> {
    /// One for each machine.
    pub values: Vec<Values>,
    /// The path and text of each source that is not in the report. It may define types and constants.
    pub other_files: Vec<(String, String)>,
    pub comments: &'a BTreeMap<String, Exclusions>,
    pub keys: &'a [OwnKeys],
}

/// A gap in the list of a whole run.
#[derive(Clone, Copy, Debug)]
pub struct RankedGap<'c> {
    /// Its rank, from 1.
    pub number: usize,
    pub machine: &'c MachineCoverage,
    pub gap: &'c Gap,
}

struct Narrowed {
    reach: Reach,
    gaps: Vec<Gap>,
    ruled_out: Vec<RuledOut>,
    events: BTreeSet<String>,
}

impl Coverage {
    pub(super) fn narrow(&mut self, inputs: Inputs<'_>) {
        if self.machines.is_empty() {
            return;
        }
        let mut warnings = Vec::new();
        let all = self.narrowed(inputs, &mut warnings);
        self.warnings.extend(warnings);
        for (at, narrowed) in all.into_iter().enumerate() {
            let Narrowed {
                reach,
                gaps,
                ruled_out,
                events,
            } = narrowed;
            let machine = &mut self.machines[at];
            let hits = self.machine_hits[at].in_states();
            let totals = reach.totals(&self.plans, &hits, self.mcdc);
            for ((state, hits), totals) in machine.states.iter_mut().zip(hits).zip(totals) {
                state.totals += &totals;
                state.other_code = reach.other_code(&self.plans, hits);
            }
            (machine.gaps, machine.ruled_out) = (gaps, ruled_out);
            machine.cover_events(events);
            self.machine_hits[at].reach = reach;
            let totals = self.source_totals(RunScope::Machine { machine: at });
            self.machines[at].totals += &totals;
        }
    }

    pub(super) fn source_totals(&self, scope: RunScope) -> Totals {
        let mut totals = Totals::of_source();
        for file in self.files_in(scope) {
            totals += &self.view(file, scope).totals();
        }
        totals
    }

    fn narrowed(&self, inputs: Inputs<'_>, warnings: &mut Vec<Warning>) -> Vec<Narrowed> {
        let texts = self.files.iter().map(|it| (&*it.path, &*it.source));
        let packages: Vec<&str> = self.files.iter().map(|it| &*it.package).collect();
        let others = inputs
            .other_files
            .iter()
            .map(|(path, text)| (&**path, &**text));
        let workspace = Workspace::new(texts.chain(others), &packages);
        let sources = &Sources::new(&self.files, &self.plans);
        let removed = code::removed(sources);
        let hits: Vec<Vec<&Hits>> = self.machine_hits.iter().map(|it| it.in_states()).collect();
        let mut machines = Vec::new();
        for ((machine, hits), Values { domain, .. }) in
            self.machines.iter().zip(&hits).zip(&inputs.values)
        {
            let keys = inputs.keys.iter().filter(|it| it.machine == machine.name);
            let also_count: Vec<&str> = keys
                .flat_map(|it| &it.also_count)
                .map(String::as_str)
                .collect();
            let record = Record {
                sources,
                machine,
                hits,
                domain,
            };
            let code = OwnCode::new(record, &workspace, &removed, &also_count);
            warnings.extend(code.warning.clone());
            machines.push(code);
        }
        let judge = Judge {
            sources,
            machines: &machines,
            warnings,
        };
        let claims = judge.claims(inputs.comments, inputs.keys);
        let everywhere = Everywhere {
            whole: &self.hits,
            tests: &self.test_hits,
        };
        let mut all = Vec::new();
        for ((code, claims), values) in machines.iter().zip(claims).zip(&inputs.values) {
            let machine = code.record.machine;
            let keys = inputs.keys.iter().filter(|it| it.machine == machine.name);
            let named = |it: &String| {
                machine
                    .observed
                    .code
                    .numbered_event(it)
                    .unwrap_or(it.clone())
            };
            let mut events = BTreeSet::from_iter(keys.flat_map(|it| &it.event_list).map(named));
            if events.is_empty() {
                events = machine.events_by_default(&values.events, &code.no_events);
            }
            let open = code.survey(&claims.stops);
            all.push(Narrowed {
                reach: code.reach(&open),
                gaps: code.gaps(&claims.stops, &open, everywhere),
                ruled_out: claims.ruled_out,
                events,
            });
        }
        all
    }

    /// The gaps of all machines, best first. Under [`Options::state`](crate::Options::state), those of that state.
    pub fn gaps(&self) -> Vec<RankedGap<'_>> {
        let mut all = Vec::new();
        for (at, machine) in self.machines.iter().enumerate() {
            all.extend(machine.gaps.iter().map(|gap| (at, machine, gap)));
        }
        all.sort_by_key(|&(_, machine, gap)| Reverse(worth(machine, gap)));
        let mut ranked = Vec::new();
        for (number, (at, machine, gap)) in (1..).zip(all) {
            let is_in = |it: &OneState| {
                it.machine == at && gap.states.iter().any(|state| it.states.contains(state))
            };
            if self.limit.as_ref().is_none_or(is_in) {
                ranked.push(RankedGap {
                    number,
                    machine,
                    gap,
                });
            }
        }
        ranked
    }

    /// An entry for statecov.toml that names a gap's place, with no states and no reason yet.
    pub fn anchor(&self, gap: &Gap) -> Option<Never> {
        let sources = Sources::new(&self.files, &self.plans);
        let file = self.find_file(&gap.location.path)?;
        let place = sources
            .on_line(file, gap.location.line)
            .into_iter()
            .find(|&place| {
                let edge = sources.place(place).edge;
                (edge.position.column, edge.deed) == (gap.column, gap.deed)
            });
        Some(sources.anchor(place?))
    }
}
