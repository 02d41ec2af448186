//! Adds processes to a run, with all that their debug info tells.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use statecov_instrument::unit::Unmeasured;
use statecov_runtime::blocks::Mark;
use statecov_runtime::layout::{KEPT_PROGRAM, kept_name};

use super::lines::LineCounter;
use super::program::{DwarfError, Program};
use super::stack::Stacks;
use super::{Layout, stack};
use crate::data::{Context, Counter, Process};
use crate::run::{Run, RunError};

/// Adds processes to a run, with all that their programs' debug info tells.
pub struct Resolver {
    layout: Layout,
    data_folder: PathBuf,
    /// The one program that is open, since debug info is large.
    open: Option<(String, Result<Program, DwarfError>)>,
    stacks: Stacks,
    lines: LineCounter,
}

impl Resolver {
    /// A resolver that has read nothing yet.
    pub fn new(layout: Layout, data_folder: &Path) -> Self {
        Self {
            layout,
            data_folder: data_folder.to_owned(),
            open: None,
            stacks: Stacks::default(),
            lines: LineCounter::default(),
        }
    }

    /// Like [`Run::add`], for a process that may have had block probes.
    pub fn add(&mut self, run: &mut Run, mut process: Process) -> Result<(), RunError> {
        if let Some(name) = kept_name(&process.program) {
            process.program = self
                .data_folder
                .join(name)
                .with_added_extension(KEPT_PROGRAM)
                .to_string_lossy()
                .into_owned();
        }
        let marks: Vec<_> = process.contexts.iter_mut().map(take_marks).collect();
        let is_mark = |counter: &Counter| Mark::of(counter.probe).is_some();
        for transition in &mut process.transitions {
            transition.counters.retain(|it| !is_mark(it));
        }
        run.add(&process)?;
        if marks.iter().any(|marks| !marks.is_empty())
            && let Err(error) = self.add_marks(run, &process, &marks)
        {
            let reason = format!("its block probes are lost: {error}");
            run.add_unmeasured(Unmeasured {
                path: self.layout.shown(process.program.as_ref()),
                line: 0,
                reason,
            });
        }
        Ok(())
    }

    fn add_marks(
        &mut self,
        run: &mut Run,
        process: &Process,
        marks: &[Vec<(Mark, u64)>],
    ) -> Result<(), DwarfError> {
        let program = open(&mut self.open, &process.program)?;
        if self.layout.lines {
            self.lines.declare(run, &self.layout, program)?;
        }
        for (context, marks) in process.contexts.iter().zip(marks) {
            self.lines.count(run, process, context, marks);
            let samples = marks.iter().filter_map(|&(mark, count)| match mark {
                Mark::Sample(name) => Some((process.names.get(name as usize)?, count)),
                _ => None,
            });
            for (sample, count) in samples {
                let mut words = sample
                    .split(' ')
                    .filter_map(|word| u64::from_str_radix(word, 16).ok());
                let blocks = words.next().unwrap_or(0).saturating_mul(count);
                let frames =
                    self.stacks
                        .frames(run, &self.layout, program, &words.collect::<Vec<_>>());
                for live in &context.live {
                    stack::add_sample(
                        run,
                        [&process[live.machine], &process[live.state]],
                        &frames,
                        blocks,
                    );
                }
            }
        }
        Ok(())
    }

    /// Resolves the stack of every transition, since an edit of the spec may make any of them a violation.
    /// `kept` are copies of processes that were added, which get the same stacks.
    pub fn finish(mut self, run: &mut Run, kept: &mut [Process]) {
        let mut pending: HashMap<String, HashMap<Vec<u64>, _>> = HashMap::new();
        for occurrence in run
            .occurrences_mut()
            .filter(|occurrence| !occurrence.addresses.is_empty())
        {
            pending
                .entry(occurrence.program.clone())
                .or_default()
                .insert(occurrence.addresses.clone(), Ok(Vec::new()));
        }
        for (path, stacks) in &mut pending {
            let program = open(&mut self.open, path);
            for (addresses, resolved) in stacks {
                *resolved = program.clone().and_then(|program| {
                    self.stacks.of_write(run, &self.layout, program, addresses)
                });
            }
        }
        for occurrence in run.occurrences_mut() {
            let addresses = std::mem::take(&mut occurrence.addresses);
            match pending
                .get(&occurrence.program)
                .and_then(|stacks| stacks.get(&addresses))
            {
                Some(Ok(frames)) => occurrence.stack.clone_from(frames),
                Some(Err(error)) => occurrence.why_no_stack = Some(error.to_string()),
                None => {}
            }
        }
        for process in kept {
            let stacks = pending.get(&process.program);
            for outcome in process.outcomes_mut() {
                let addresses = std::mem::take(&mut outcome.stack);
                if let Some(Ok(frames)) = stacks.and_then(|it| it.get(&addresses)) {
                    outcome.frames.clone_from(frames);
                }
            }
        }
        for (index, package) in self.layout.packages.iter().enumerate() {
            if package.wanted && !self.lines.has_code_of(index) {
                let reason = format!(
                    "no program that ran has debug info for a line of `{}`: none uses it, or its paths are remapped",
                    package.name
                );
                run.add_unmeasured(Unmeasured {
                    path: self.layout.shown(&package.folder),
                    line: 0,
                    reason,
                });
            }
        }
    }
}

fn open<'a>(
    slot: &'a mut Option<(String, Result<Program, DwarfError>)>,
    path: &str,
) -> Result<&'a Program, DwarfError> {
    slot.take_if(|(open, _)| open != path);
    slot.get_or_insert_with(|| (path.to_owned(), Program::open(path)))
        .1
        .as_ref()
        .map_err(Clone::clone)
}

/// Takes the counters that no probe map has out of a context.
fn take_marks(context: &mut Context) -> Vec<(Mark, u64)> {
    let marks = context
        .counts
        .extract_if(.., |(counter, _)| Mark::of(counter.probe).is_some());
    marks
        .filter_map(|(counter, count)| Some((Mark::of(counter.probe)?, count)))
        .collect()
}
