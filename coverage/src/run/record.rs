//! Adds one process's data to a run.

use std::collections::BTreeMap;

use statecov_instrument::map::Slot;
use statecov_instrument::unit::Unmeasured;
use statecov_runtime::blocks::Mark;
use statecov_runtime::layout::outcome::WITHIN;

use super::file::ProbeIndex;
use super::{
    FileId, Hit, Hits, Location, Occurrence, Run, RunError, RunMachine, StateRecord, StepKey,
    StepRecord, Taken, extend_distinct,
};
use crate::data::{Context, LossPlace, NameId, Noted, Outcome, Process, Stay, Transition};

impl Run {
    /// Adds what one process recorded. After an error, nothing has changed.
    pub fn add(&mut self, process: &Process) -> Result<(), RunError> {
        let blocks = self
            .blocks
            .take()
            .unwrap_or_else(|| ProbeIndex::new(&self.files));
        let added = self.add_with(process, &blocks);
        self.blocks = Some(blocks);
        added.ok_or_else(|| RunError::OtherBuild(process.program.clone()))
    }

    /// Adds what ran in the compiler or in a build script. It counts for no test, state or transition.
    ///
    /// A test may start a build of its own with other features, whose further files are passed over.
    pub fn add_compile_time(&mut self, process: &Process) {
        let blocks = self
            .blocks
            .get_or_insert_with(|| ProbeIndex::new(&self.files));
        let counts = process.contexts.iter().flat_map(|context| &context.counts);
        let known = counts.filter(|(counter, _)| blocks.slot(counter.probe).is_some());
        self.hits
            .add(&blocks.hits(known.copied()).unwrap_or_default());
    }

    /// Whether this build has every source probe that a process counted.
    pub fn has_probes_of(&mut self, process: &Process) -> bool {
        let blocks = self
            .blocks
            .get_or_insert_with(|| ProbeIndex::new(&self.files));
        let mut counts = process.contexts.iter().flat_map(|context| &context.counts);
        counts.all(|(it, _)| Mark::of(it.probe).is_some() || blocks.slot(it.probe).is_some())
    }

    /// Adds the counts of lines, declared by [`Run::add_dwarf_file`], that ran in a context of a process.
    pub fn add_dwarf_hits(
        &mut self,
        process: &Process,
        context: &Context,
        lines: impl IntoIterator<Item = (FileId, u32, u64)>,
    ) {
        let hits = lines
            .into_iter()
            .map(|(file, line, count)| (file, Hit::on_dwarf_line(line, count)));
        self.add_context(process, context, &hits.collect());
    }

    fn add_with(&mut self, process: &Process, blocks: &ProbeIndex) -> Option<()> {
        let contexts = process
            .contexts
            .iter()
            .map(|context| blocks.hits(context.counts.iter().copied()));
        let contexts: Vec<Hits> = contexts.collect::<Option<_>>()?;
        let as_set = |transition: &Transition| {
            let mut counters = transition.counters.clone();
            counters.sort_unstable();
            counters.dedup();
            blocks.hits(counters.into_iter().map(|counter| (counter, 1)))
        };
        let transitions: Vec<Hits> = process
            .transitions
            .iter()
            .map(as_set)
            .collect::<Option<_>>()?;
        for (context, hits) in process.contexts.iter().zip(contexts) {
            self.add_context(process, context, &hits);
            if process.is_played {
                self.on_target.add(&hits);
            }
        }
        for (transition, hits) in process.transitions.iter().zip(transitions) {
            self.add_transition(process, transition, hits);
        }
        for noted in &process.samples {
            self.add_sample(process, noted);
        }
        for (machine, digest) in &process.condensed_for {
            self.machine(machine).samples.condensed_for.insert(*digest);
        }
        self.add_stays_and_listings(process);
        for write in &process.writes {
            self.machine(&process[write.machine])
                .writes
                .insert(Location::parse(&process[write.place]), true);
        }
        for loss in &process.losses {
            let at = match loss.at {
                LossPlace::Source(place) => Some(Location::parse(&process[place])),
                LossPlace::Probe(probe) => blocks
                    .slot(probe)
                    .map(|(file, slot)| self.locate(file, slot)),
            };
            let Location { path, line } = at.unwrap_or(Location {
                path: process.program.clone(),
                line: 0,
            });
            self.unmeasured.insert(Unmeasured {
                path,
                line,
                reason: loss.reason.to_owned(),
            });
        }
        Some(())
    }

    fn add_stays_and_listings(&mut self, process: &Process) {
        for stay in &process.stays {
            self.add_stay(process, stay);
        }
        for listing in &process.listings {
            let machine = self.machine(&process[listing.machine]);
            let list = if listing.events {
                &mut machine.listed_events
            } else {
                &mut machine.listed_states
            };
            if *list != listing.values {
                extend_distinct(list, listing.values.iter().cloned());
            }
        }
    }

    /// This build's machines with the steps of one process, and no lines or values.
    pub(crate) fn steps_of(&self, process: &Process) -> BTreeMap<String, RunMachine> {
        let mut own = Self::default();
        for (name, machine) in &self.machines {
            own.machine(name).parts.clone_from(&machine.parts);
        }
        for transition in &process.transitions {
            own.add_transition(process, transition, Hits::default());
        }
        own.add_stays_and_listings(process);
        own.machines
    }

    /// The statement or function whose slot is nearest before this one.
    fn locate(&self, file: FileId, slot: Slot) -> Location {
        let file = &self.files[file.index()];
        let functions = file
            .map
            .iter()
            .flat_map(|map| &map.functions)
            .map(|it| (it.slot, it.site));
        let statements = file
            .map
            .iter()
            .flat_map(|map| &map.statements)
            .map(|it| (it.slot, it.site));
        let nearest = functions
            .chain(statements)
            .filter(|(own, _)| *own <= slot)
            .max_by_key(|(own, _)| *own);
        Location {
            path: file.path.clone(),
            line: nearest.map_or(0, |(_, site)| site.span.start.line),
        }
    }

    fn machine(&mut self, name: &str) -> &mut RunMachine {
        self.machines.entry(name.to_owned()).or_default()
    }

    fn reach(
        &mut self,
        process: &Process,
        [test, machine, state]: [NameId; 3],
    ) -> &mut StateRecord {
        self.tests.entry(process[test].to_owned()).or_default();
        let state = self
            .machine(&process[machine])
            .states
            .entry(process[state].to_owned())
            .or_default();
        state.tests.insert(process[test].to_owned());
        state
    }

    fn add_context(&mut self, process: &Process, context: &Context, hits: &Hits) {
        self.hits.add(hits);
        if hits.files().next().is_some() {
            self.tests
                .entry(process[context.test].to_owned())
                .or_default()
                .add(hits);
        }
        for live in &context.live {
            let state = self.reach(process, [context.test, live.machine, live.state]);
            state.hits.add(hits);
            if let Some(visit) = live.visit {
                state.visits.entry(visit).or_default().add(hits);
            }
        }
    }

    fn add_transition(&mut self, process: &Process, transition: &Transition, hits: Hits) {
        let Transition { outcome, alone, .. } = transition;
        let count = outcome.count;
        self.reach(process, [outcome.test, outcome.machine, outcome.from]);
        self.reach(process, [outcome.test, outcome.machine, outcome.to]);
        let taken = Taken {
            count,
            alone: *alone,
            occurrences: vec![occurrence(process, outcome)],
        };
        let transitions = &mut self.machine(&process[outcome.machine]).transitions;
        transitions
            .entry(StepKey {
                within: place(process, outcome).skip(1).map(str::to_owned).collect(),
                ..key(process, outcome, false)
            })
            .or_default()
            .add(StepRecord {
                tests: [(process[outcome.test].to_owned(), taken)].into(),
                sampled: if transition.sampled { count } else { 0 },
                hits,
            });
    }

    fn add_sample(&mut self, process: &Process, noted: &Noted) {
        let Noted {
            outcome, sample, ..
        } = noted;
        let samples = &mut self.machine(&process[outcome.machine]).samples;
        if let Some(overlapped) = noted.dropped {
            return samples.add_dropped((key(process, outcome, false), overlapped), sample.count);
        }
        let mut first = occurrence(process, outcome);
        // Where the runtime kept no trace, the step itself is all that is known.
        if first.trace.is_empty() {
            if sample.transitions == 1 {
                first.trace.push(sample.from.clone());
            }
            first.trace.push(sample.to.clone());
        }
        samples.add_step(sample.clone(), first);
    }

    fn add_stay(&mut self, process: &Process, stay: &Stay) {
        let outcome = &stay.outcome;
        self.reach(process, [outcome.test, outcome.machine, outcome.from]);
        let mut taken = Taken {
            count: outcome.count,
            ..Taken::default()
        };
        if stay.rewrote {
            taken.occurrences.push(occurrence(process, outcome));
        }
        let stays = &mut self.machine(&process[outcome.machine]).stays;
        let record = stays
            .entry(key(process, outcome, stay.rewrote))
            .or_default();
        record
            .tests
            .entry(process[outcome.test].to_owned())
            .or_default()
            .add(taken);
    }
}

fn key(process: &Process, outcome: &Outcome, rewrote: bool) -> StepKey {
    let [from, event, to] =
        [outcome.from, outcome.event, outcome.to].map(|name| process[name].to_owned());
    StepKey {
        from,
        event,
        to,
        rewrote,
        within: Vec::new(),
    }
}

/// The `path:line` of a write, and then the inner methods that it is in.
fn place<'p>(process: &'p Process, outcome: &Outcome) -> impl Iterator<Item = &'p str> {
    process[outcome.place].split(char::from(WITHIN))
}

fn occurrence(process: &Process, outcome: &Outcome) -> Occurrence {
    Occurrence {
        location: Location::parse(place(process, outcome).next().unwrap_or_default()),
        trace: outcome
            .trace
            .iter()
            .map(|&state| process[state].to_owned())
            .collect(),
        whole_trace: outcome.whole_trace,
        has_one_detour: outcome.has_one_detour,
        count: outcome.count,
        program: process.program.clone(),
        addresses: outcome.stack.clone(),
        stack: outcome.frames.clone(),
        ..Occurrence::default()
    }
}
