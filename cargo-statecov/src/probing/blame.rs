//! Decides which probes to give up when probed code does not compile but the original does.
//!
//! The innermost probe at an error goes first. If that is not enough, the function loses its expression
//! probes, then those of machines, then everything. Where a macro fails to expand, what it was given takes the
//! place of the function.

use statecov_instrument::writes::Judged;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use statecov_analysis::expansion::attributed_item;
use statecov_instrument::edit::{Group, GroupId, Layer, Probed, Purpose, Usage};
use statecov_instrument::krate::{Fault, FilePlan, Planned};

use super::dep_info::DepInfo;
use super::diagnostic::CompileError;
use super::mirror::Twins;
use super::quoted;
use super::recipe::digest;
use statecov_instrument::map::Region;

/// How many rounds a function may lose single probes before it loses them by the kind.
const PATIENCE: u32 = 3;

/// What a crate needed in order to compile. It is kept for the next build, which then takes one round.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Concessions {
    /// The settings under which they were made.
    pub build: String,
    /// See [`statecov_analysis::load::Build::hidden`].
    pub hidden: BTreeSet<PathBuf>,
    /// Files that turned out to be read as data.
    pub data: BTreeSet<PathBuf>,
    /// The files that the original build reads, once the mirror has been found to lack one.
    pub inputs: BTreeSet<PathBuf>,
    /// Whether a macro seems to read files that not even that build lists.
    pub needs_package: bool,
    /// Whether it reads the twins of files.
    pub twins: Twins,
    /// Where a target's recorder has its memory.
    pub placement: super::remote::Placement,
    /// Whether something was given up for an error that may not be the code's, as when the linker is killed.
    #[serde(skip)]
    pub is_doubtful: bool,
    /// What rustc has told of the crate's fields.
    pub judged: Judged,
    /// By the digest of a group's text, which changes with its function: what became of it, and why.
    groups: BTreeMap<String, Concession>,
    #[serde(skip)]
    rounds: BTreeMap<String, u32>,
    /// The regions whose markers are in harmful probes, each with whether it is code that the macro keeps.
    #[serde(skip)]
    surveyed: BTreeMap<u64, bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Concession {
    pub dropped: bool,
    /// The line of the function, if all its probes of a kind went together.
    pub function: Option<u32>,
    pub reason: String,
    /// rustc's code for that, if it has one.
    pub code: String,
    /// If a macro quotes it or takes it apart: those of its regions that were also compiled.
    #[serde(default)]
    pub quoted: Option<BTreeSet<u64>>,
}

/// A file as it was compiled.
pub struct Attempt<'a> {
    pub file: &'a FilePlan,
    pub probed: Probed,
    /// What became of each group.
    pub concessions: Vec<Option<Concession>>,
}

fn group_keys(file: &FilePlan) -> Vec<String> {
    let mut texts = vec![Vec::new(); file.plan.groups.len()];
    for wrap in &file.plan.wraps {
        texts[wrap.group.0].push((&wrap.before, &wrap.after, &file.source[wrap.range.clone()]));
    }
    texts
        .iter()
        .map(|text| digest(&(&file.path, text)))
        .collect()
}

impl<'a> Attempt<'a> {
    pub fn new(file: &'a FilePlan, made: &Concessions) -> Self {
        Self::with(file, made, false)
    }

    /// With the harmful probes that no survey has tried yet, so that nothing that is built from it may run.
    pub fn for_survey(file: &'a FilePlan, made: &Concessions) -> Self {
        Self::with(file, made, true)
    }

    fn with(file: &'a FilePlan, made: &Concessions, is_survey: bool) -> Self {
        let mut concessions: Vec<_> = match made.groups.is_empty() {
            true => vec![None; file.plan.groups.len()],
            false => group_keys(file)
                .iter()
                .map(|key| made.groups.get(key).cloned())
                .collect(),
        };
        for (group, concession) in file.plan.groups.iter().zip(&mut concessions) {
            if group.harm.is_some() {
                let is_tried = is_survey && made.awaits_survey(group);
                *concession = made.for_harm(group).filter(|_| !is_tried);
            }
        }
        let usage = |group: GroupId| {
            concessions[group.0].as_ref().map_or(Usage::Whole, |it| {
                if it.dropped {
                    Usage::Dropped
                } else {
                    Usage::SecondTry
                }
            })
        };
        let mut probed = file.plan.apply(&file.source, &usage);
        if probed.text != file.source {
            probed.text += &quoted::seal(&file.path);
        }
        Self {
            file,
            probed,
            concessions,
        }
    }

    /// The extents of the macro calls with probes that have the start of these bytes, inner before outer.
    fn calls_at(&self, bytes: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let extents = self.file.plan.calls.iter().map(|it| self.probed.extent(it));
        // The span of a whole call starts with its path, which may be before the name.
        extents.filter(|it| it.contains(&bytes.start) || it.end == bytes.end)
    }

    /// The extent and first group of what a macro at these bytes was given: its arguments, or an attribute's item.
    fn input_at(&self, bytes: &Range<usize>) -> Option<(Range<usize>, GroupId)> {
        let with_group = |extent: Range<usize>| {
            let first = self.groups_in(&extent).pop_first()?;
            Some((extent, first))
        };
        let item = || attributed_item(&self.file.source, self.probed.original(bytes.start)?);
        let item = item().and_then(|it| with_group(self.probed.extent(&it)));
        item.or_else(|| self.calls_at(bytes).find_map(with_group))
    }

    /// What loses its probes together for an error at these bytes.
    fn suspect_at(
        &self,
        error: &CompileError,
        bytes: &Range<usize>,
    ) -> Option<(Range<usize>, GroupId)> {
        let near = self.pieces_in(bytes).or_else(|| self.function_at(bytes));
        if !error.may_be_of_expansion() {
            return near;
        }
        let both = near.into_iter().chain(self.input_at(bytes));
        both.min_by_key(|(extent, _)| extent.len())
    }

    /// The wraps in use, each with where it lies.
    fn wraps(&self) -> impl Iterator<Item = (&'a statecov_instrument::edit::Wrap, &Range<usize>)> {
        self.file
            .plan
            .wraps
            .iter()
            .zip(&self.probed.extents)
            .filter(|(_, extent)| !extent.is_empty())
    }

    fn purpose(&self, group: GroupId) -> &Purpose {
        &self.file.plan.groups[group.0].purpose
    }

    /// One write may have several probes with two tries each, and rustc finds fault with one at a time.
    fn patience(&self, group: GroupId) -> u32 {
        match self.purpose(group) {
            Purpose::Write
            | Purpose::Loan
            | Purpose::Exactness
            | Purpose::Sample
            | Purpose::Optional => 3 * PATIENCE,
            _ => PATIENCE,
        }
    }

    /// The machine whose state is read at these bytes, with the value that is read if it is not the state.
    fn reader_at(&self, bytes: &Range<usize>) -> Option<(&str, Option<&str>)> {
        let around = self
            .probed
            .labels
            .iter()
            .filter(|(text, _)| text.contains(&bytes.start));
        let mut labels = around.map(|(_, label)| label.as_str());
        Some((labels.next()?, labels.next()))
    }

    /// The innermost group whose own text, or else whose contents, has these bytes.
    fn group_at(&self, bytes: &Range<usize>, own_text: bool) -> Option<GroupId> {
        let is_at = |(wrap, extent): &(&statecov_instrument::edit::Wrap, &Range<usize>)| {
            let touches = |text: Range<usize>| {
                text.contains(&bytes.start) || text.contains(&bytes.end.saturating_sub(1))
            };
            let [before, after] =
                [&wrap.before, &wrap.after].map(|text| text.len() + usize::from(!text.is_empty()));
            match self.purpose(wrap.group) {
                Purpose::Foundation => false,
                _ if own_text => {
                    touches(extent.start..extent.start + before)
                        || touches(extent.end.saturating_sub(after)..extent.end)
                }
                Purpose::Statement | Purpose::Step => false,
                _ => {
                    matches!(
                        wrap.layer,
                        Layer::Expression | Layer::Announcement | Layer::Write | Layer::Claim
                    ) && extent.start <= bytes.start
                        && bytes.end <= extent.end
                }
            }
        };
        self.wraps()
            .filter(is_at)
            .min_by_key(|(_, extent)| extent.len())
            .map(|(wrap, _)| wrap.group)
    }

    /// The extent and group of what loses its probes together at these bytes: the innermost piece of a macro,
    /// or else the outermost function with its signature.
    fn function_at(&self, bytes: &Range<usize>) -> Option<(Range<usize>, GroupId)> {
        let around = || {
            self.wraps()
                .filter(|(_, extent)| extent.contains(&bytes.start))
        };
        let pieces = around().filter(|(wrap, _)| wrap.layer == Layer::Piece);
        let bodies = around()
            .filter(|(wrap, _)| matches!(wrap.layer, Layer::Function | Layer::Call | Layer::Body));
        let (piece, body) = (
            pieces.min_by_key(|(_, extent)| extent.len()),
            bodies.max_by_key(|(_, extent)| extent.len()),
        );
        let function = around()
            .filter(|(wrap, _)| wrap.layer == Layer::Function)
            .min_by_key(|(_, extent)| extent.len());
        // A piece may be a whole module.
        let (wrap, extent) = match (piece, function) {
            (Some(piece), Some(function)) if function.1.len() < piece.1.len() => function,
            (Some(piece), _) => piece,
            (None, _) => body?,
        };
        Some((extent.clone(), wrap.group))
    }

    /// The pieces that a range of bytes holds. An error in a macro's expansion may name only its whole call.
    fn pieces_in(&self, bytes: &Range<usize>) -> Option<(Range<usize>, GroupId)> {
        let is_inside =
            |extent: &Range<usize>| bytes.start < extent.start && extent.end <= bytes.end;
        let (first, _) = self
            .wraps()
            .find(|(wrap, extent)| wrap.layer == Layer::Piece && is_inside(extent))?;
        Some((bytes.clone(), first.group))
    }

    /// The groups that lie in an extent.
    fn groups_in(&self, extent: &Range<usize>) -> BTreeSet<GroupId> {
        let inside = self
            .wraps()
            .filter(|(_, it)| extent.start <= it.start && it.end <= extent.end);
        inside.map(|(wrap, _)| wrap.group).collect()
    }

    /// Where the probe with this number stands.
    fn probe_at(&self, number: u64) -> Option<Range<usize>> {
        let slot = self.file.map.as_ref()?.slot(number)?;
        let has_it = |group: GroupId| self.file.plan.groups[group.0].slots.contains(&slot.0);
        let (_, extent) = self.wraps().find(|(wrap, _)| has_it(wrap.group))?;
        Some(extent.clone())
    }
}

impl Concessions {
    /// What becomes of a harmful group. None while it must stay in for a survey.
    fn for_harm(&self, group: &Group) -> Option<Concession> {
        let regions = group.regions.iter().copied();
        let kept = regions
            .filter(|it| self.surveyed.get(it) == Some(&true))
            .collect();
        Some(Concession {
            dropped: true,
            function: None,
            reason: group.harm?.to_owned(),
            code: String::new(),
            quoted: Some(kept),
        })
    }

    /// Whether a group is harmful, and it is not yet known if its macro keeps its code.
    pub fn awaits_survey(&self, group: &Group) -> bool {
        let mut regions = group.regions.iter();
        group.harm.is_some() && regions.any(|it| !self.surveyed.contains_key(it))
    }

    /// Notes what an expansion with the harmful probes kept. All that a call which failed was given counts.
    pub fn note_survey(
        &mut self,
        info: &DepInfo,
        errors: &[CompileError],
        find: &dyn Fn(&str) -> Option<usize>,
        attempts: &[Attempt],
    ) {
        let mut failed = vec![BTreeSet::new(); attempts.len()];
        for error in errors.iter().filter(|it| it.may_be_of_expansion()) {
            for (name, bytes) in &error.places {
                if let Some(file) = find(name)
                    && let Some(call) = attempts[file].calls_at(bytes).last()
                {
                    failed[file].extend(attempts[file].groups_in(&call));
                }
            }
        }
        let has_stopped = info.inputs.is_empty();
        for (attempt, failed) in attempts.iter().zip(failed) {
            for (at, group) in attempt.file.plan.groups.iter().enumerate() {
                let has_failed = has_stopped || failed.contains(&GroupId(at));
                for &region in group.regions.iter().filter(|_| group.harm.is_some()) {
                    let is_kept = has_failed || info.kept.contains(&Region(region));
                    self.surveyed.entry(region).or_insert(is_kept);
                }
            }
        }
    }

    /// Gives something up for the errors. False if nothing is left that could be the cause.
    pub fn make(
        &mut self,
        errors: &[CompileError],
        find: &dyn Fn(&str) -> Option<usize>,
        attempts: &[Attempt],
    ) -> Result<bool, Fault> {
        // What a failed macro would have defined is missing wherever it is used, and no probe there is to blame.
        let is_at_macro = |(file, bytes): &(String, Range<usize>)| {
            find(file).is_some_and(|file| attempts[file].input_at(bytes).is_some())
        };
        let (first, others): (Vec<_>, Vec<_>) = errors.iter().partition(|error| {
            error.may_be_of_expansion()
                && (!error.macros.is_empty() || error.places.iter().any(is_at_macro))
        });
        Ok(self.make_for_each(&first, find, attempts)?
            || self.make_for_each(&others, find, attempts)?)
    }

    fn make_for_each(
        &mut self,
        errors: &[&CompileError],
        find: &dyn Fn(&str) -> Option<usize>,
        attempts: &[Attempt],
    ) -> Result<bool, Fault> {
        let (mut keys, mut seen, mut progress) = (BTreeMap::new(), BTreeSet::new(), false);
        for error in errors {
            let places: Vec<(usize, &Range<usize>)> = error
                .places
                .iter()
                .filter_map(|(file, bytes)| Some((find(file)?, bytes)))
                .collect();
            // A borrow that conflicts with a reader is our fault, not the declaration's.
            let is_borrow = matches!(error.code.get(..4), Some("E038" | "E049" | "E050"));
            if let Some((machine, value)) = places
                .first()
                .filter(|_| !is_borrow)
                .and_then(|&(file, bytes)| attempts[file].reader_at(bytes))
            {
                let what = value.map_or("its `state`".to_owned(), |value| {
                    format!("the `rust` of `{value}`")
                });
                return Err(Fault {
                    machine: machine.to_owned(),
                    message: format!("{what} does not compile: {}", error.message),
                });
            }
            let function = places
                .iter()
                .find_map(|&(file, bytes)| Some((file, attempts[file].suspect_at(error, bytes)?)));
            let group_at = |own_text| {
                places.iter().find_map(|&(file, bytes)| {
                    Some((file, attempts[file].group_at(bytes, own_text)?))
                })
            };
            // A probe that is only around a macro's call cannot make it fail.
            let can_be_cause = |&(file, group): &(usize, GroupId)| match &function {
                Some((own, (extent, _))) if error.may_be_of_expansion() => {
                    *own == file && attempts[file].groups_in(extent).contains(&group)
                }
                _ => true,
            };
            let single = group_at(true).or_else(|| group_at(false).filter(can_be_cause));
            let mut key = |file: usize, group: GroupId| {
                keys.entry(file)
                    .or_insert_with(|| group_keys(attempts[file].file))[group.0]
                    .clone()
            };
            let rounds = function.as_ref().map_or(0, |(file, (_, group))| {
                let rounds = self.rounds.entry(key(*file, *group)).or_default();
                *rounds += u32::from(seen.insert((*file, *group)));
                *rounds
            });
            let (file, groups, function) = match (single, function) {
                (Some((file, group)), _) if rounds <= attempts[file].patience(group) => {
                    (file, vec![group], None)
                }
                (_, Some((file, (extent, group)))) => (
                    file,
                    next_kind(&attempts[file], &extent),
                    Some(attempts[file].file.plan.groups[group.0].line),
                ),
                _ => continue,
            };
            for group in groups {
                let attempt = &attempts[file];
                let has_second_try = || {
                    attempt
                        .file
                        .plan
                        .wraps
                        .iter()
                        .any(|wrap| wrap.group == group && wrap.second_try.is_some())
                };
                // A comparison's second try is sure to copy, not move, only a packed field.
                let dropped = (matches!(attempt.purpose(group), Purpose::Expression(_))
                    && error.code != "E0793")
                    || function.is_some()
                    || attempt.concessions[group.0].is_some()
                    || !has_second_try();
                let line = attempt.file.plan.groups[group.0].line;
                tracing::debug!(
                    attempt.file.path,
                    line,
                    dropped,
                    reason = error.message,
                    "giving up a probe"
                );
                self.groups.insert(
                    key(file, group),
                    Concession {
                        dropped,
                        function,
                        reason: error.message.clone(),
                        code: error.code.clone(),
                        quoted: None,
                    },
                );
                progress = true;
            }
        }
        Ok(progress)
    }

    /// Has the crate read twins from now on. False if it does already, or if that cannot help.
    pub fn try_twins(&mut self, planned: &Planned) -> bool {
        let may_help = planned.has_made_paths && self.twins == Twins::Untried;
        if may_help {
            self.twins = Twins::Given;
        }
        may_help
    }

    /// Gives up the probes around those whose text a macro has made a string of. False if there are none.
    pub fn unquote(
        &mut self,
        numbers: &BTreeSet<u64>,
        attempts: &[Attempt],
        kept: &BTreeSet<Region>,
    ) -> bool {
        let mut progress = false;
        for attempt in attempts {
            if numbers.contains(&quoted::number_of_file(&attempt.file.path)) {
                self.spare_file(attempt, kept);
                progress = true;
                continue;
            }
            let extents = numbers
                .iter()
                .filter_map(|&number| attempt.function_at(&attempt.probe_at(number)?));
            let extents: Vec<_> = extents.collect();
            if extents.is_empty() {
                continue;
            }
            let (keys, groups) = (group_keys(attempt.file), &attempt.file.plan.groups);
            for (extent, owner) in extents {
                for group in attempt.groups_in(&extent) {
                    let regions = groups[group.0].regions.iter().copied();
                    let concession = Concession {
                        dropped: true,
                        function: Some(groups[owner.0].line),
                        reason: "a macro makes text of it".to_owned(),
                        code: String::new(),
                        quoted: Some(regions.filter(|&it| kept.contains(&Region(it))).collect()),
                    };
                    self.groups.insert(keys[group.0].clone(), concession);
                    progress = true;
                }
            }
        }
        progress
    }

    /// Leaves a file as it was written, since the program has its text.
    fn spare_file(&mut self, attempt: &Attempt, kept: &BTreeSet<Region>) {
        let keys = group_keys(attempt.file);
        for (key, group) in keys.into_iter().zip(&attempt.file.plan.groups) {
            let regions = group.regions.iter().copied();
            let concession = Concession {
                dropped: true,
                function: Some(1),
                reason: "a macro makes text of the whole file".to_owned(),
                code: String::new(),
                quoted: Some(regions.filter(|&it| kept.contains(&Region(it))).collect()),
            };
            self.groups.insert(key, concession);
        }
    }

    /// Gives up all probes in macros, for errors that point at none. False if there are none left.
    pub fn spare_macros(&mut self, attempts: &[Attempt], reason: &str) -> bool {
        let mut progress = false;
        for attempt in attempts {
            let keys = group_keys(attempt.file);
            for (wrap, extent) in attempt
                .wraps()
                .filter(|(wrap, _)| wrap.layer == Layer::Piece)
            {
                let line = attempt.file.plan.groups[wrap.group.0].line;
                for group in attempt.groups_in(extent) {
                    let concession = Concession {
                        dropped: true,
                        function: Some(line),
                        reason: reason.to_owned(),
                        code: String::new(),
                        quoted: None,
                    };
                    self.groups.insert(keys[group.0].clone(), concession);
                    progress = true;
                }
            }
        }
        self.is_doubtful |= progress;
        progress
    }
}

/// The groups of a function that go next when no single one is to blame.
fn next_kind(attempt: &Attempt, function: &Range<usize>) -> Vec<GroupId> {
    let rank = |group: GroupId| match attempt.purpose(group) {
        Purpose::Expression(_)
        | Purpose::Event(_)
        | Purpose::Exactness
        | Purpose::Sample
        | Purpose::Optional => 0,
        Purpose::Write | Purpose::Loan | Purpose::Step => 1,
        Purpose::Statement | Purpose::Foundation => 2,
    };
    let inside = attempt.groups_in(function);
    let first = inside.iter().map(|&group| rank(group)).min();
    inside
        .into_iter()
        .filter(|&group| Some(rank(group)) == first)
        .collect()
}
