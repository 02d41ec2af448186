//! Runs the sequences of messages that the command names, and tells it what each has covered.
//!
//! A request is a line of numbers. Its answer is a line that starts with [`ANSWER`]. It has a hash and a count for each counter
//! that ran in some states, and then, each after a tab, the names of every transition and stay.

extern crate std;

use core::fmt::Write;
use std::vec::Vec;

use crate::layout::{Kind, chunk, context, outcome};
use crate::store::{self, NameId, Record, Store};
use crate::table::{List, Map, mix, mix_text};
use crate::{sys, thread};

/// Tells an answer from the program's own output.
pub const ANSWER: &str = "\u{1e}covered";
/// Stands between a transition's machine, old state, event and new state.
pub const BETWEEN: char = '\u{1f}';

/// Each sequence that is asked for. The one before is answered first.
pub fn sequences() -> impl Iterator<Item = Vec<usize>> {
    let mut has_run = false;
    core::iter::from_fn(move || {
        if core::mem::replace(&mut has_run, true) {
            thread::with(|_| sys::print(store::with(answer).text()));
        }
        let line = std::io::stdin().lines().next()?.ok()?;
        Some(
            line.split_whitespace()
                .filter_map(|it| it.parse().ok())
                .collect(),
        )
    })
}

fn take(record: Record, word: usize) -> u64 {
    let count = record.get(word);
    if count > 0 {
        record.set(word, 0);
    }
    count
}

/// Also sets the counts back to 0.
fn answer(store: &mut Store) -> List<u8> {
    let (mut counters, mut steps, mut contexts) = (List::new(), List::new(), Map::new());
    let _ = write!(counters, "\n{ANSWER}");
    let name = |record: Record, word: usize| store.text(NameId(record.get(word) as u32));
    for (kind, record) in store.records() {
        match kind {
            Kind::Context => {
                let states = (context::LIVE..record.words()).step_by(3);
                let hashes = states.map(|at| {
                    mix_text(
                        mix_text(0, name(record, at).as_bytes()),
                        name(record, at + 1).as_bytes(),
                    )
                });
                contexts.insert(
                    (store.position(record), 0),
                    hashes.fold(0, u64::wrapping_add),
                );
            }
            Kind::Chunk => {
                let states = contexts.get((record.get(chunk::CONTEXT), 0)).unwrap_or(0);
                let first = mix(states ^ record.get(chunk::VECTOR), record.get(chunk::PROBE));
                for at in 0..chunk::SIZE {
                    if let count @ 1.. = take(record, chunk::COUNTS + at) {
                        let _ = write!(counters, " {:x}:{count}", first.wrapping_add(at as u64));
                    }
                }
            }
            Kind::Transition | Kind::Stay if take(record, outcome::COUNT) > 0 => {
                let [machine, from, event, to] =
                    [outcome::MACHINE, outcome::FROM, outcome::EVENT, outcome::TO]
                        .map(|it| name(record, it));
                let _ = write!(
                    steps,
                    "\t{machine}{BETWEEN}{from}{BETWEEN}{event}{BETWEEN}{to}"
                );
            }
            _ => {}
        }
    }
    let _ = writeln!(counters, "{}", steps.text());
    counters
}
