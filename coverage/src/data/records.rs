//! Turns a data file's records into a [`Process`]. The format is in the runtime's `layout`.

use std::collections::HashMap;

use statecov_instrument::map::Vector;
use statecov_runtime::layout::{
    self, Kind, MAGIC, chunk, context, header, outcome, owned, sample, spill,
};

use super::{
    Context, Counter, Listing, Live, Loss, LossPlace, NameId, Outcome, Process, Stay, Transition,
    listing,
};

type Words<'a> = &'a [[u8; 8]];

#[derive(Clone, Copy)]
struct Record<'a>(Words<'a>);

impl Record<'_> {
    fn get(self, index: usize) -> Result<u64, DataError> {
        self.0
            .get(index)
            .map(|&word| u64::from_ne_bytes(word))
            .ok_or(DataError::Damaged)
    }

    /// The counters of a chunk that have a bit in `marks`.
    fn counters(self, marks: u64) -> Result<impl Iterator<Item = (usize, Counter)>, DataError> {
        let probe = self.get(chunk::PROBE)?;
        let vector = self.get(chunk::VECTOR)?;
        Ok((0..chunk::SIZE)
            .filter(move |index| marks >> index & 1 == 1)
            .map(move |index| {
                let offset = index as u64;
                // A chunk counts either neighbouring probes, or neighbouring vectors of one probe.
                let counter = match vector {
                    0 => Counter {
                        probe: probe.wrapping_add(offset),
                        vector: None,
                    },
                    _ => Counter {
                        probe,
                        vector: Some(Vector(vector.wrapping_add(offset))),
                    },
                };
                (index, counter)
            }))
    }
}

/// The text of a record that holds one.
pub(super) fn text(record: Words<'_>) -> Result<String, DataError> {
    let length = Record(record).get(1)? as usize;
    let bytes = record[2..]
        .as_flattened()
        .get(..length)
        .ok_or(DataError::Damaged)?;
    Ok(String::from_utf8_lossy(bytes).into_owned())
}

/// Reads the bytes of one data file.
pub fn read(bytes: &[u8]) -> Result<Process, DataError> {
    let (words, _) = bytes.as_chunks();
    let file = Record(words);
    if bytes.is_empty() {
        return Err(DataError::Incomplete);
    }
    if file.get(header::MAGIC).is_ok_and(|magic| magic != MAGIC) {
        return Err(DataError::Foreign);
    }
    if words.len() < header::WORDS || (words.len() as u64) < file.get(header::LENGTH)? {
        return Err(DataError::Truncated);
    }
    if file.get(header::INCOMPLETE)? != 0 {
        return Err(DataError::Incomplete);
    }
    let mut reader = Reader {
        words,
        ..Reader::default()
    };
    reader.process.has_strays = file.get(header::STRAYS)? != 0;
    let mut position = header::WORDS;
    while let Some(first) = file.get(position).ok().filter(|&word| word != 0) {
        let record = reader.record(position as u64)?;
        reader.add(
            Kind::of(first).ok_or(DataError::Damaged)?,
            position as u64,
            record,
        )?;
        position += record.0.len();
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'a> {
    words: Words<'a>,
    process: Process,
    contexts: HashMap<u64, usize>,
    transitions: HashMap<u64, usize>,
    /// The marks that a process left when it died, by the transition that they belong to.
    left_marks: Vec<(u64, Record<'a>, u64)>,
}

impl<'a> Reader<'a> {
    fn record(&self, position: u64) -> Result<Record<'a>, DataError> {
        let rest = Record(
            self.words
                .get(position as usize..)
                .ok_or(DataError::Damaged)?,
        );
        let length = (rest.get(0)? >> 8) as usize;
        rest.0
            .get(..length)
            .filter(|_| length > 0)
            .map(Record)
            .ok_or(DataError::Damaged)
    }

    fn name(&self, record: Record, index: usize) -> Result<NameId, DataError> {
        let id = record.get(index)?;
        if id < self.process.names.len() as u64 {
            Ok(NameId(id as u32))
        } else {
            Err(DataError::Damaged)
        }
    }

    fn add(&mut self, kind: Kind, position: u64, record: Record<'a>) -> Result<(), DataError> {
        match kind {
            Kind::Padding | Kind::Journal => {}
            Kind::Name => {
                self.process.names.push(text(record.0)?);
            }
            Kind::Context => self.add_context(position, record)?,
            Kind::Chunk => self.add_chunk(record)?,
            Kind::Transition | Kind::Stay | Kind::Sample => {
                self.add_outcome(kind, position, record)?
            }
            Kind::Owned => {
                let chunk = self.record(record.get(owned::CHUNK)?)?;
                self.give(
                    record.get(owned::TRANSITION)?,
                    chunk,
                    record.get(owned::MARKS)?,
                )?;
            }
            Kind::Listing => {
                let machine = self.name(record, 1)?;
                let events = record.get(2)? == 1;
                if let Some(values) = listing::expand(&self.process[self.name(record, 3)?]) {
                    self.process.listings.push(Listing {
                        machine,
                        events,
                        values,
                    });
                }
            }
            Kind::Spill => {
                let steps = record
                    .0
                    .get(spill::STEPS..)
                    .and_then(|it| it.get(..record.get(spill::LENGTH).ok()? as usize));
                self.process.spill = Some((
                    record.get(spill::NUMBER)?,
                    steps.ok_or(DataError::Damaged)?.as_flattened().to_vec(),
                ));
            }
            Kind::Write => {
                let write = super::Write {
                    machine: self.name(record, 1)?,
                    place: self.name(record, 2)?,
                    test: self.name(record, 3)?,
                };
                self.process.writes.push(write);
            }
            Kind::Loss => {
                let loss = layout::Loss::of(record.get(1)?).ok_or(DataError::Damaged)?;
                let at = match loss {
                    layout::Loss::TooManyVectors => LossPlace::Probe(record.get(2)?),
                    _ => LossPlace::Source(self.name(record, 2)?),
                };
                self.process.losses.push(Loss {
                    at,
                    reason: reason(loss),
                    hides_transitions: matches!(
                        loss,
                        layout::Loss::UncheckedWrite
                            | layout::Loss::Interrupted
                            | layout::Loss::Forgotten
                            | layout::Loss::TooManyNames
                    ),
                });
            }
        }
        Ok(())
    }

    fn add_context(&mut self, position: u64, record: Record) -> Result<(), DataError> {
        let live = |at: usize| {
            let visit = Some(record.get(at + 2)? as u32).filter(|&visit| visit > 0);
            Ok(Live {
                machine: self.name(record, at)?,
                state: self.name(record, at + 1)?,
                visit,
            })
        };
        let live = (context::LIVE..record.0.len())
            .step_by(3)
            .map(live)
            .collect::<Result<_, _>>()?;
        let test = self.name(record, context::TEST)?;
        self.contexts.insert(position, self.process.contexts.len());
        self.process.contexts.push(Context {
            test,
            live,
            counts: Vec::new(),
        });
        Ok(())
    }

    fn add_chunk(&mut self, record: Record<'a>) -> Result<(), DataError> {
        let position = record.get(chunk::CONTEXT)?;
        let index = *self.contexts.get(&position).ok_or(DataError::Damaged)?;
        for (offset, counter) in record.counters(u64::MAX)? {
            let count = record.get(chunk::COUNTS + offset)?;
            if count > 0 {
                self.process.contexts[index].counts.push((counter, count));
            }
        }
        let open = self.record(position)?.get(context::OPEN_TRANSITION)?;
        let marks = record.get(chunk::MARKS)?;
        if open != 0 && marks != 0 {
            self.left_marks.push((open, record, marks));
        }
        Ok(())
    }

    fn add_outcome(&mut self, kind: Kind, position: u64, record: Record) -> Result<(), DataError> {
        let flags = record.get(outcome::FLAGS)?;
        let name = |index| self.name(record, index);
        let stack_start =
            outcome::TRACE.saturating_add(record.get(outcome::TRACE_LENGTH)? as usize);
        let outcome = Outcome {
            trace: (outcome::TRACE..stack_start)
                .map(name)
                .collect::<Result<_, _>>()?,
            whole_trace: kind != Kind::Stay && flags & outcome::WHOLE_TRACE != 0,
            has_one_detour: flags & outcome::ONE_DETOUR != 0,
            stack: (stack_start..record.0.len())
                .map(|at| record.get(at))
                .collect::<Result<_, _>>()?,
            ..Outcome::read(name, record.get(outcome::COUNT)?)?
        };
        let rewrote = flags & outcome::WRITTEN != 0;
        if kind == Kind::Stay {
            self.process.stays.push(Stay { outcome, rewrote });
        } else if kind == Kind::Sample {
            let noted = super::sample::noted(
                &self.process,
                outcome,
                flags,
                &self.process[name(sample::TEXT)?],
            );
            self.process.samples.push(noted);
        } else {
            self.transitions
                .insert(position, self.process.transitions.len());
            self.process.transitions.push(Transition {
                outcome,
                sampled: flags & outcome::SAMPLED != 0,
                alone: record.get(outcome::ALONE)?,
                counters: Vec::new(),
            });
        }
        Ok(())
    }

    fn give(&mut self, transition: u64, chunk: Record, marks: u64) -> Result<(), DataError> {
        let index = *self
            .transitions
            .get(&transition)
            .ok_or(DataError::Damaged)?;
        self.process.transitions[index]
            .counters
            .extend(chunk.counters(marks)?.map(|(_, counter)| counter));
        Ok(())
    }

    fn finish(mut self) -> Result<Process, DataError> {
        for (transition, chunk, marks) in std::mem::take(&mut self.left_marks) {
            // A process that still runs may have made the transition after the file was read.
            if self.transitions.contains_key(&transition) {
                self.give(transition, chunk, marks)?;
            }
        }
        let mut process = self.process;
        process.program = process.names.first().cloned().ok_or(DataError::Damaged)?;
        // A forked child has its parent's records, uncounted.
        process.transitions.retain(|it| it.outcome.count > 0);
        process.stays.retain(|it| it.outcome.count > 0);
        process.samples.retain(|it| it.outcome.count > 0);
        process
            .contexts
            .retain(|context| !context.live.is_empty() || !context.counts.is_empty());
        Ok(process)
    }
}

fn reason(loss: layout::Loss) -> &'static str {
    match loss {
        layout::Loss::Unreadable => {
            "a step began while its state could not be read, so some of its lines are in no state"
        }
        layout::Loss::UncheckedWrite => {
            "the state was written here, and could not be read before or after"
        }
        layout::Loss::Interrupted => {
            "signal handlers that ran probed code interrupted one another too deeply"
        }
        layout::Loss::Forgotten => {
            "the target had more states in use at once than it has room for; raise `ram` under `[target]`"
        }
        layout::Loss::LeftTransient => {
            "a step ended in a transient state, which makes neither a transition nor a stay"
        }
        layout::Loss::TooManyNames => {
            "more than 65,536 distinct states and events; the rest were not recorded"
        }
        layout::Loss::TooManyVectors => {
            "the decision had too many distinct vectors to record them all"
        }
    }
}

/// Why a data file cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DataError {
    /// It is shorter than it says.
    #[error("the file is cut short")]
    Truncated,
    /// Another version of statecov wrote it, or another program.
    #[error("the file was not written by this version of statecov")]
    Foreign,
    /// A record makes no sense.
    #[error("the file is damaged")]
    Damaged,
    /// The process could not make the file longer.
    #[error("the program could not record everything, most likely because the disk was full")]
    Incomplete,
}

impl Outcome {
    /// One with no trace or stack. `name` reads the name at a position of the record.
    pub(super) fn read(
        name: impl Fn(usize) -> Result<NameId, DataError>,
        count: u64,
    ) -> Result<Self, DataError> {
        Ok(Self {
            test: name(outcome::TEST)?,
            machine: name(outcome::MACHINE)?,
            from: name(outcome::FROM)?,
            event: name(outcome::EVENT)?,
            to: name(outcome::TO)?,
            place: name(outcome::PLACE)?,
            count,
            trace: Vec::new(),
            whole_trace: false,
            has_one_detour: false,
            stack: Vec::new(),
            frames: Vec::new(),
        })
    }
}
