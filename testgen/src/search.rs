//! Searches the running code for sequences of messages that cover something new.
//!
//! It knows messages only by their numbers, and what they cover only as goals that are numbers too. A sequence that meets a new
//! goal, or a known one a new number of times or as often in fewer steps, is kept. It is varied at random, and
//! is also tried with each message after it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use fastrand::Rng;

/// The most messages of a sequence.
const LONGEST: usize = 24;
/// The search ends after so many sequences in a row with nothing new.
const PATIENCE: usize = 30_000;
/// And after so many that panic or hang, since each costs a new process.
const MOST_CRASHES: usize = 200;

/// Messages by their numbers.
pub type Sequence = Vec<usize>;

/// The goals that a sequence met, each with how often. Or else how it failed.
pub type Trial = Result<Vec<(u64, u64)>, String>;

/// Runs a sequence on a new machine.
pub type Runner<'r> = &'r mut dyn FnMut(&[usize]) -> Trial;

/// A search, and what it has found.
pub struct Search {
    /// The messages of each event.
    events: Vec<Vec<usize>>,
    random: Rng,
    /// Each goal with a rough count that it has had, and the length of the shortest such sequence.
    seen: HashMap<(u64, u64), usize>,
    /// The kept sequences that have not had every message after them yet, shortest first, each with how many it has had.
    unextended: BTreeMap<(usize, Sequence), usize>,
    /// The messages of all events.
    messages: Vec<usize>,
    kept: Vec<(Sequence, BTreeSet<u64>)>,
    /// The shortest sequence for each way to fail.
    pub crashes: BTreeMap<String, Sequence>,
    crash_count: usize,
    since_news: usize,
    /// How many sequences have been run.
    pub trials: usize,
}

/// Takes messages out for as long as the sequence stays good.
pub fn shrink(mut sequence: Sequence, mut is_good: impl FnMut(&[usize]) -> bool) -> Sequence {
    for width in [8, 4, 2, 1, 1] {
        for start in (0..sequence.len()).rev() {
            if start + width <= sequence.len() {
                let shorter = [&sequence[..start], &sequence[start + width..]].concat();
                if is_good(&shorter) {
                    sequence = shorter;
                }
            }
        }
    }
    sequence
}

fn goals(trial: Trial) -> BTreeSet<u64> {
    trial.into_iter().flatten().map(|(goal, _)| goal).collect()
}

impl Search {
    /// There must be an event, and each must have a message.
    pub fn new(events: Vec<Vec<usize>>, seed: u64) -> Self {
        Self {
            messages: events.concat(),
            events,
            random: Rng::with_seed(seed),
            seen: HashMap::new(),
            unextended: BTreeMap::new(),
            kept: Vec::new(),
            crashes: BTreeMap::new(),
            crash_count: 0,
            since_news: 0,
            trials: 0,
        }
    }

    /// Whether more trials are unlikely to find anything.
    pub fn is_spent(&self) -> bool {
        self.since_news > PATIENCE || self.crash_count > MOST_CRASHES
    }

    fn message(&mut self) -> usize {
        let event = &self.events[self.random.usize(..self.events.len())];
        event[self.random.usize(..event.len())]
    }

    /// The end of a kept sequence is where its news was, so most variations go on from there.
    fn vary(&mut self) -> Sequence {
        let mut sequence = Sequence::new();
        if !self.kept.is_empty() && self.random.u8(..8) > 0 {
            // Later finds lie deeper, and have been varied less.
            let [one, other] = [(); 2].map(|()| self.random.usize(..self.kept.len()));
            sequence.clone_from(&self.kept[one.max(other)].0);
        }
        let at = self.random.usize(..=sequence.len());
        match self.random.u8(..8) {
            0 => sequence.insert(at, self.message()),
            1 => sequence.truncate(at),
            2 => sequence.extend_from_within(at..),
            _ => {}
        }
        for _ in 0..1 << self.random.u8(..4) {
            sequence.push(self.message());
        }
        sequence.truncate(LONGEST);
        sequence
    }

    fn extend(&mut self) -> Option<Sequence> {
        let mut shortest = self.unextended.first_entry()?;
        let sequence = [&shortest.key().1[..], &[self.messages[*shortest.get()]]].concat();
        *shortest.get_mut() += 1;
        if *shortest.get() == self.messages.len() {
            shortest.remove();
        }
        Some(sequence)
    }

    /// Runs one more sequence.
    pub fn step(&mut self, run: Runner<'_>) {
        let extended = if self.trials.is_multiple_of(4) {
            self.extend()
        } else {
            None
        };
        let sequence = extended.unwrap_or_else(|| self.vary());
        (self.trials, self.since_news) = (self.trials + 1, self.since_news + 1);
        let met = match run(&sequence) {
            Ok(met) => met,
            Err(how) => {
                self.crash_count += 1;
                let known = self.crashes.entry(how).or_insert_with(|| sequence.clone());
                if sequence.len() < known.len() {
                    *known = sequence;
                }
                return;
            }
        };
        let rough = |&(goal, count): &(u64, u64)| {
            (
                goal,
                if count < 4 {
                    count
                } else {
                    count.next_power_of_two().min(16)
                },
            )
        };
        let is_news = |it: &(u64, u64)| {
            self.seen
                .get(it)
                .is_none_or(|&length| (2..4).contains(&it.1) && sequence.len() < length)
        };
        let news = Vec::from_iter(met.iter().map(rough).filter(is_news));
        if news.is_empty() {
            return;
        }
        self.since_news = 0;
        // The whole sequence makes a good test, and its part up to the news a good start.
        let mut start = sequence.clone();
        let has_news = |met: Vec<(u64, u64)>| {
            let met: HashSet<_> = met.iter().map(rough).collect();
            news.iter().all(|it| met.contains(it))
        };
        start = shrink(start, |shorter| run(shorter).is_ok_and(has_news));
        self.seen.extend(news.iter().map(|&it| (it, start.len())));
        if start.len() < LONGEST {
            self.unextended.insert((start.len(), start.clone()), 0);
        }
        self.kept.push((sequence, goals(Ok(met))));
        let of_start = goals(run(&start));
        self.kept.push((start, of_start));
    }

    /// The shortest sequence that is known to meet a goal.
    pub fn shortest(&self, goal: u64, run: Runner<'_>) -> Option<Sequence> {
        let meeting = self.kept.iter().filter(|(_, met)| met.contains(&goal));
        let (sequence, _) = meeting.min_by_key(|(sequence, _)| sequence.len())?;
        Some(shrink(sequence.clone(), |shorter| {
            goals(run(shorter)).contains(&goal)
        }))
    }

    /// Few and short sequences that meet every goal that was met.
    pub fn tests(&self, run: Runner<'_>) -> Vec<Sequence> {
        let mut open: BTreeSet<u64> = self.seen.keys().map(|&(goal, _)| goal).collect();
        let mut tests = Vec::new();
        loop {
            let gain = |met: &BTreeSet<u64>| open.intersection(met).count();
            let best = self.kept.iter().max_by_key(|(_, met)| gain(met));
            let Some((sequence, met)) = best.filter(|(_, met)| gain(met) > 0) else {
                return tests;
            };
            let own = &open & met;
            let mut test = shrink(sequence.clone(), |shorter| {
                goals(run(shorter)).is_superset(&own)
            });
            open.retain(|goal| !own.contains(goal));
            // One test can often go on where another would have to start over.
            for (other, met) in &self.kept {
                if test.len() + other.len() <= LONGEST && !met.is_disjoint(&open) {
                    let joined = [&test[..], other].concat();
                    let gained = &goals(run(&joined)) & &open;
                    if !gained.is_empty() {
                        open.retain(|goal| !gained.contains(goal));
                        test = joined;
                    }
                }
            }
            tests.push(test);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_exact_bytes_in_a_row_are_found_and_nothing_more_is_kept() {
        const CODE: [usize; 3] = [0x5a, 0x13, 0xc4];
        const OPENED: u64 = 1;
        // The lock has one line for a right byte, whichever it is.
        let mut lock = |sequence: &[usize]| {
            let (mut right, mut hits) = (0, 0);
            for &byte in sequence {
                right = if byte == CODE[right] { right + 1 } else { 0 };
                hits += u64::from(right > 0);
                if right == CODE.len() {
                    return Ok(vec![(0, hits), (OPENED, 1)]);
                }
            }
            Ok(vec![(0, hits)])
        };
        let mut search = Search::new(vec![(0..256).collect()], 0);
        while !search.is_spent() {
            search.step(&mut lock);
        }
        assert_eq!(search.shortest(OPENED, &mut lock), Some(CODE.to_vec()));
    }
}
