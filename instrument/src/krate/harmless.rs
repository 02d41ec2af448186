//! Marks the probes in a macro's arguments that would change what the macro expands to.

use std::collections::BTreeSet;
use std::ops::Range;

use statecov_analysis::expansion::{Call, Change, Expander, Text, calls};
use statecov_analysis::load::Source;

use crate::edit::{GroupId, Layer, Plan, Purpose, Usage, Wrap};

type Groups = BTreeSet<GroupId>;

/// Where the groups of each planner start. Those before them keep the program as it was, and are not in question.
#[derive(Clone, Copy)]
pub(super) struct Firsts {
    pub machines: GroupId,
    pub coverage: GroupId,
}

/// One call, and the probes that it has been found to take.
struct Trial<'t, 'a> {
    expander: &'t mut Expander<'a>,
    call: &'t Call,
    source: &'t str,
    firsts: Firsts,
    /// Those in its arguments, outer before inner.
    wraps: Vec<&'t Wrap>,
    accepted: Groups,
    refused: Vec<(GroupId, Change)>,
}

pub(super) fn check(expander: &mut Expander, source: &Source, firsts: Firsts, plan: &mut Plan) {
    let mut order = Vec::from_iter(0..plan.wraps.len());
    order.sort_by_key(|&at| {
        let wrap = &plan.wraps[at];
        (
            wrap.range.start,
            std::cmp::Reverse(wrap.range.end),
            wrap.layer,
        )
    });
    for call in calls(source.parsed.tokens.clone()) {
        let first = order.partition_point(|&at| plan.wraps[at].range.start < call.arguments.start);
        let mut wraps = Vec::new();
        for wrap in order[first..].iter().map(|&at| &plan.wraps[at]) {
            if wrap.range.start > call.arguments.end {
                break;
            }
            let is_inside = wrap.range.end <= call.arguments.end;
            if is_inside
                && wrap.group >= firsts.machines
                && plan.groups[wrap.group.0].unusable.is_none()
            {
                wraps.push(wrap);
            }
        }
        if wraps.is_empty() {
            continue;
        }
        wraps.retain(|it| plan.groups[it.group.0].harm.is_none());
        let mut trial = Trial {
            expander,
            call: &call,
            source: &source.text,
            firsts,
            wraps,
            accepted: Groups::new(),
            refused: Vec::new(),
        };
        trial.run();
        let (diverted, refused) = (trial.diverted(), trial.refused);
        for (id, change) in refused {
            let group = &mut plan.groups[id.0];
            if group.is_tentative {
                group.regions.clear();
            }
            if diverted.contains(&id) {
                group.unusable = Some(reason(change));
            } else {
                group.harm = Some(reason(change));
            }
        }
        plan.calls.push(call.range);
    }
}

fn reason(change: Change) -> &'static str {
    match change {
        Change::Quoted => "a macro makes text of it",
        Change::TakenApart => "a macro takes it apart",
        Change::Unknown => "a macro whose rules cannot be read may take it apart",
    }
}

impl Trial<'_, '_> {
    fn run(&mut self) {
        match self.expander.judge_by_name(self.call) {
            Some(Ok(())) => {}
            Some(Err(change)) => self
                .refused
                .extend(self.wraps.iter().map(|it| (it.group, change))),
            None => self.offer(&self.pieces()),
        }
    }

    /// The groups around code that the macro keeps as it is written, but leaves out once it has probes.
    ///
    /// rustc, which is only asked about the probed form, would say that this is no code.
    fn diverted(&mut self) -> Groups {
        let mut diverted = Groups::new();
        if !self.refused.iter().any(|(_, it)| *it == Change::TakenApart) {
            return diverted;
        }
        let (call, all) = (self.call, self.wraps.iter().map(|it| it.group).collect());
        let [before, after] = self.with_forms(&all, |expander, forms| {
            forms.map(|it| expander.survivors(call, it).kept)
        });
        let start = call.arguments.start;
        for wrap in &self.wraps {
            let range = wrap.range.start - start..wrap.range.end - start;
            if before.range(range.clone()).next().is_some() && after.range(range).next().is_none() {
                diverted.insert(wrap.group);
            }
        }
        diverted
    }

    /// The groups of each piece of code, which may need one another.
    fn pieces(&self) -> Vec<Groups> {
        let (mut pieces, mut end) = (Vec::<Groups>::new(), None);
        for wrap in &self.wraps {
            match pieces.last_mut() {
                Some(piece) if end.is_some_and(|end| wrap.range.end <= end) => {
                    piece.insert(wrap.group);
                }
                _ => {
                    pieces.push(Groups::from([wrap.group]));
                    end = Some(wrap.range.end);
                }
            }
        }
        pieces
    }

    /// Finds by halves which pieces the call takes.
    fn offer(&mut self, pieces: &[Groups]) {
        let all: Groups = pieces.iter().flatten().copied().collect();
        let Err(change) = self.accept(&all) else {
            return;
        };
        if pieces.len() > 1 {
            let (first, second) = pieces.split_at(pieces.len() / 2);
            self.offer(first);
            return self.offer(second);
        }
        // Mostly only the counter around the piece is in the way. Failing that, a machine must see its writes.
        let mut uncounted = all.clone();
        if let Some(counter) = self
            .wraps
            .iter()
            .find(|it| it.layer == Layer::Counted && all.contains(&it.group))
        {
            uncounted.remove(&counter.group);
        }
        let of_machines = all.range(..self.firsts.coverage).copied().collect();
        let _ = self
            .accept(&uncounted)
            .or_else(|_| self.accept(&of_machines));
        self.refused
            .extend(all.difference(&self.accepted).map(|&group| (group, change)));
    }

    /// Adds groups to those accepted, unless the call would then expand to something else.
    fn accept(&mut self, more: &Groups) -> Result<(), Change> {
        let (call, all) = (self.call, &self.accepted | more);
        self.with_forms(&all, |expander, [before, after]| {
            if before.text == after.text {
                return Ok(());
            }
            expander.compare(call, before, after)
        })?;
        self.accepted = all;
        Ok(())
    }

    /// Gives `work` the arguments as they are written and with these groups. Positions count from their start.
    fn with_forms<T>(
        &mut self,
        groups: &Groups,
        work: impl FnOnce(&mut Expander, [&Text; 2]) -> T,
    ) -> T {
        let Range { start, end } = self.call.arguments;
        let (mut plan, mut erased) = (Plan::default(), Vec::new());
        let group = plan.group(Purpose::Optional, 0);
        for wrap in self.wraps.iter().filter(|it| groups.contains(&it.group)) {
            let range = wrap.range.start - start..wrap.range.end - start;
            if wrap.layer == Layer::Erased {
                erased.push(range.clone());
            }
            plan.wrap(group, wrap.layer, range, &wrap.before, &wrap.after);
        }
        let written = &self.source[start..end];
        let probed = plan.apply(written, &|_| Usage::Whole);
        let before = Text {
            text: written,
            original: &|byte| Some(byte).filter(|_| !erased.iter().any(|it| it.contains(&byte))),
        };
        let after = Text {
            text: &probed.text,
            original: &|byte| probed.original(byte),
        };
        work(self.expander, [&before, &after])
    }
}
