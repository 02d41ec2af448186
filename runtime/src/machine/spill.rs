//! Hands the samples that are not kept to the command. See [`spill`].

extern crate std;

use core::fmt::Write;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::time::Duration;

use crate::layout::{Kind, spill};
use crate::store::{self, Record, Store, c_path};
use crate::sys::{self, File};
use crate::table::List;

/// How many words of steps the buffer holds.
const ROOM: usize = 1 << 15;
/// How many files may lie there before the process waits for the command.
const MOST_FILES: u64 = 64;
/// It waits so many milliseconds for one file, and then never again.
const PATIENCE: u32 = 60_000;

static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

fn file(data_file: &str, number: u64, more: &str) -> List<u8> {
    let mut path = List::new();
    let _ = write!(path, "{data_file}.{number}.{}{more}\0", spill::EXTENSION);
    path
}

/// Adds one step.
pub(super) fn add(head: [u64; spill::HEAD], text: &[u8]) {
    let mut words = List::new();
    words.extend(head.into_iter().chain(store::words_of(text)));
    let oldest = store::with(|store| {
        let buffer = store
            .spill
            .unwrap_or_else(|| store.append(Kind::Spill, &[&[1, 0]], ROOM));
        store.spill = Some(buffer);
        let length = buffer.get(spill::LENGTH) as usize;
        if length + words.len() > ROOM {
            return flush(store, buffer, &words);
        }
        for (at, &word) in words.iter().enumerate() {
            buffer.set(spill::STEPS + length + at, word);
        }
        buffer.set(spill::LENGTH, (length + words.len()) as u64);
        None
    });
    if let Some(oldest) = oldest {
        wait_for(&oldest);
    }
}

/// Writes the buffer and one more step to a file. Gives the path of the file that should be gone by now.
fn flush(store: &mut Store, buffer: Record, more: &[u64]) -> Option<List<u8>> {
    let (number, mut bytes) = (buffer.get(spill::NUMBER), List::new());
    let held = (0..buffer.get(spill::LENGTH) as usize).map(|at| buffer.get(spill::STEPS + at));
    bytes.extend(held.chain(more.iter().copied()).flat_map(u64::to_ne_bytes));
    let data_file = store.path();
    let (draft, whole) = (file(data_file, number, ".new"), file(data_file, number, ""));
    let oldest = number
        .checked_sub(MOST_FILES)
        .map(|it| file(data_file, it, ""));
    let is_written = || {
        File::create(c_path(&draft))
            .is_some_and(|it| it.reserve(0, bytes.len()) && it.write_at(0, &bytes))
    };
    let is_saved = || is_written() && sys::move_file(c_path(&draft), c_path(&whole));
    if !data_file.is_empty() && !is_saved() {
        store.mark_incomplete();
    }
    buffer.set(spill::LENGTH, 0);
    buffer.set(spill::NUMBER, number + 1);
    oldest
}

/// Keeps the files from piling up, where the command is there to take them.
fn wait_for(oldest: &[u8]) {
    let mut sign = List::new();
    let _ = write!(
        sign,
        "{}/{}\0",
        store::data_folder().unwrap_or_default(),
        spill::TAKING
    );
    let is_there = |path: &[u8]| File::read(c_path(path)).is_some();
    for _ in 0..PATIENCE {
        if HAS_GIVEN_UP.load(Relaxed) || !is_there(oldest) || !is_there(&sign) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    HAS_GIVEN_UP.store(true, Relaxed);
}
