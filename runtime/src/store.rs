//! The process's data file: an append-only, memory-mapped list of records, so that no death loses any.

extern crate std;

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::fmt::Write;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::layout::{Kind, MAGIC, chunk, header, lost, outcome, owned, spill};
use crate::sys::{self, File, KeepErrno};
use crate::table::{Key, List, Map, mix_text};
use crate::thread::Threads;

/// A multiple of every page size, and on Windows of 64 KiB, as each mapping's offset must be.
const FIRST_SEGMENT_WORDS: usize = if cfg!(all(unix, target_arch = "x86_64")) {
    2048
} else {
    8192
};
const LARGEST_SEGMENT_WORDS: usize = 1 << 19;
/// The first segments go into one mapping of this size, so a program that watches its own size sees no growth.
const RESERVED_WORDS: usize = 1 << 20;

/// A text's position among the file's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NameId(pub u32);

impl From<NameId> for u64 {
    fn from(id: NameId) -> u64 {
        id.0.into()
    }
}

/// A record in mapped memory, which is never unmapped. Only the thread that made it changes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Record(NonNull<u64>);

impl Record {
    #[inline(always)]
    pub fn word(self, index: usize) -> &'static AtomicU64 {
        // SAFETY: callers take the index from the layout of the record's kind.
        unsafe { AtomicU64::from_ptr(self.0.as_ptr().add(index)) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> u64 {
        self.word(index).load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: u64) {
        self.word(index).store(value, Ordering::Relaxed);
    }

    /// Changes a word that no other thread touches, which takes one instruction.
    #[inline(always)]
    pub fn change(self, index: usize, change: impl FnOnce(u64) -> u64) {
        // SAFETY: the index is as in `word`, and the record is this thread's.
        unsafe { self.0.add(index).write(change(self.0.add(index).read())) }
    }

    /// Counts in a word that other threads may count in too, if `is_shared`.
    #[inline(always)]
    pub fn count(self, index: usize, is_shared: bool) {
        if is_shared {
            self.word(index).fetch_add(1, Ordering::Relaxed);
        } else {
            self.change(index, |count| count + 1);
        }
    }

    pub fn words(self) -> usize {
        (self.get(0) >> 8) as usize
    }

    /// A word that stands for the record in keys and tokens.
    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    /// # Safety
    ///
    /// The word must come from [`Record::address`].
    #[inline(always)]
    pub unsafe fn at(address: u64) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe {
            NonNull::new_unchecked(core::ptr::with_exposed_provenance_mut(address as usize))
        })
    }
}

#[derive(Clone, Copy)]
struct Segment {
    memory: NonNull<u64>,
    /// Its first word's position in the file.
    start: usize,
    words: usize,
}

/// What the threads share.
pub struct Store {
    /// Ends in a zero. Empty when records go to memory alone.
    path: List<u8>,
    segments: List<Segment>,
    /// The words used of the last segment.
    used: usize,
    names: Map<NameId>,
    name_records: List<Record>,
    once: Map<()>,
    /// Whether the mappings are still those of the parent process.
    forked: bool,
    pub threads: Threads,
    /// Its [`Kind::Spill`], once one is needed.
    pub spill: Option<Record>,
}

struct Shared {
    locked: AtomicBool,
    store: UnsafeCell<Store>,
}

// SAFETY: the store is reached only under the lock.
unsafe impl Sync for Shared {}

static SHARED: Shared = Shared {
    locked: AtomicBool::new(false),
    store: UnsafeCell::new(Store {
        path: List::new(),
        segments: List::new(),
        used: 0,
        names: Map::new(),
        name_records: List::new(),
        once: Map::new(),
        forked: false,
        threads: Threads::new(),
        spill: None,
    }),
};

// A spin lock, as it must also be held across `fork`.
extern "C" fn lock() {
    while SHARED.locked.swap(true, Ordering::Acquire) && !sys::is_alone() {
        std::thread::yield_now();
    }
}

extern "C" fn unlock() {
    SHARED.locked.store(false, Ordering::Release);
}

extern "C" fn before_fork() {
    // Other fork handlers may be probed code, which must not wait for the lock.
    crate::thread::set_busy(true);
    lock();
}

extern "C" fn in_parent() {
    unlock();
    crate::thread::set_busy(false);
}

extern "C" fn in_child() {
    // SAFETY: `before_fork` took the lock.
    unsafe { (*SHARED.store.get()).forked = true };
    // Most children only call `exec`, so the file is copied when one first records.
    crate::thread::detach();
    in_parent();
}

/// Runs `work` under the lock, with a file that is this process's own.
pub fn with<R>(work: impl FnOnce(&mut Store) -> R) -> R {
    let _errno = KeepErrno::new();
    let _signals = sys::NoSignals::new();
    lock();
    // SAFETY: the lock is held.
    let store = unsafe { &mut *SHARED.store.get() };
    if store.segments.is_empty() {
        store.start();
    } else if core::mem::take(&mut store.forked) {
        store.leave_parent();
    }
    let result = work(store);
    unlock();
    result
}

#[cfg(statecov_injected)]
fn built_in_folder() -> Option<&'static str> {
    // SAFETY: the crate that re-exports this one defines it with this type.
    unsafe extern "Rust" {
        safe static __STATECOV_DATA: &'static str;
    }
    Some(__STATECOV_DATA)
}

#[cfg(not(statecov_injected))]
fn built_in_folder() -> Option<&'static str> {
    None
}

/// Where data files go. The wrapper empties the variable for a compiler that is to record nothing.
pub fn data_folder() -> Option<&'static str> {
    // A probed statecov runs as a wrapper under the variable that it has set for the programs that it measures.
    let is_statecov =
        || crate::layout::program_name(sys::program(&mut [0; 1024])) == "cargo-statecov";
    sys::variable(c"STATECOV_DATA")
        .filter(|_| built_in_folder().is_none() || !is_statecov())
        .or(built_in_folder())
        .filter(|folder| !folder.is_empty())
}

pub fn c_path(bytes: &[u8]) -> &CStr {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default()
}

/// Tells the command that this process records nothing. The program's own streams are not ours to write to.
fn report_loss(folder: &str) {
    let mut text = List::new();
    let _ = write!(
        text,
        "{folder}/{}.{}\0",
        std::process::id(),
        lost::EXTENSION
    );
    if !sys::make_folder(c_path(&text)) {
        text.clear();
        let _ = write!(text, "{}", lost::Socket(folder));
        sys::send(text.text(), sys::program(&mut [0; 1024]));
    }
}

fn is_build_script(program: &str) -> bool {
    let (folder, _) = program.rsplit_once('/').unwrap_or_default();
    let mut mark = List::new();
    let _ = write!(mark, "{folder}/{}\0", crate::layout::SCRIPT_MARK);
    File::read(c_path(&mark)).is_some()
}

fn copy(from: &File, to: &File) {
    const STEP: usize = 1 << 16;
    let mut buffer = List::new();
    buffer.extend(core::iter::repeat_n(0, STEP));
    if to.reserve(0, from.size()) {
        for offset in (0..from.size()).step_by(STEP) {
            to.write_at(offset, from.read_at(offset, &mut buffer));
        }
    }
}

impl Store {
    fn start(&mut self) {
        sys::around_fork(before_fork, in_parent, in_child);
        let mut buffer = [0; 1024];
        let program = sys::program(&mut buffer);
        let draft = if is_build_script(program) {
            self.create_script_file()
        } else {
            self.create_file()
        };
        self.grow(0);
        self.used = header::WORDS;
        self.header().set(header::MAGIC, MAGIC);
        self.name(program);
        self.publish(draft);
        if cfg!(statecov_lines) {
            self.keep_program();
        }
    }

    /// Copies a doctest beside the data. Its addresses mean nothing without it, and rustdoc deletes it.
    pub fn keep_program(&mut self) {
        let name = crate::layout::kept_name(self.text(NameId::default()));
        let (Some(name), Some((folder, _))) = (name, self.path.text().rsplit_once('/')) else {
            return;
        };
        let mut path = List::new();
        let _ = write!(path, "{folder}/{name}.{}\0", crate::layout::KEPT_PROGRAM);
        if let (Some(kept), Some(program)) = (File::create(c_path(&path)), sys::open_program()) {
            copy(&program, &kept);
        }
    }

    /// Makes an empty file under a draft name, and gives the name that it is to have.
    fn create_file(&mut self) -> Option<List<u8>> {
        self.create_file_in(data_folder()?)
    }

    /// A script's file outlives the build, and takes the place of the one from its last run.
    fn create_script_file(&mut self) -> Option<List<u8>> {
        let folder = sys::variable(c"STATECOV_SCRIPT_DATA")?;
        let key = crate::layout::script_key(sys::variable(c"OUT_DIR")?);
        let mut name = self.create_file_in(folder)?;
        name.clear();
        let _ = write!(name, "{folder}/{key:x}.data\0");
        Some(name)
    }

    fn create_file_in(&mut self, folder: &str) -> Option<List<u8>> {
        let time = std::time::UNIX_EPOCH
            .elapsed()
            .map_or(0, |time| time.as_nanos());
        let mut name = List::new();
        // A program may load several copies of the runtime, each in a shared library.
        let copy = (&raw const SHARED).addr();
        let _ = write!(name, "{folder}/{}-{time:x}-{copy:x}", std::process::id());
        self.path.clear();
        let _ = write!(self.path, "{}.new\0", name.text());
        let _ = write!(name, ".data\0");
        if File::create(c_path(&self.path)).is_none() {
            self.path.clear();
            report_loss(folder);
            return None;
        }
        Some(name)
    }

    /// Readers skip drafts, so a process that is killed as it starts leaves no half-made file.
    fn publish(&mut self, name: Option<List<u8>>) {
        let Some(name) = name else { return };
        if sys::move_file(c_path(&self.path), c_path(&name)) {
            crate::test_name::announce(name.text().trim_end_matches('\0'));
            self.path = name;
        } else if let Some((folder, _)) = name.text().rsplit_once('/') {
            report_loss(folder);
        }
    }

    fn header(&self) -> Record {
        Record(self.segments[0].memory)
    }

    fn grow(&mut self, at_least: usize) {
        let start = self
            .segments
            .last()
            .map_or(0, |last| last.start + last.words);
        let usual = (start / 4).clamp(FIRST_SEGMENT_WORDS, LARGEST_SEGMENT_WORDS);
        let words = usual.max(at_least).next_multiple_of(FIRST_SEGMENT_WORDS);
        let whole = self.segments.is_empty() || self.header().get(header::INCOMPLETE) == 0;
        let file = File::open(c_path(&self.path))
            .filter(|file| whole && file.reserve(start * 8, words * 8));
        let place = match self.segments.first() {
            _ if !sys::CAN_MAP_OVER || start + words > RESERVED_WORDS => None,
            // SAFETY: the first segment lies at the start of the reserved words.
            Some(first) => Some(unsafe { first.memory.add(start) }),
            // SAFETY: no mapping is replaced.
            None => unsafe { sys::map(None, RESERVED_WORDS * 8, None) }
                .or_else(|| std::process::abort()),
        };
        // SAFETY: only reserved words that no segment has are replaced.
        let in_file =
            file.and_then(|file| unsafe { sys::map(Some((&file, start * 8)), words * 8, place) });
        // SAFETY: as above.
        let memory = in_file.or_else(|| unsafe { sys::map(None, words * 8, place) });
        self.segments.push(Segment {
            memory: memory.unwrap_or_else(|| std::process::abort()),
            start,
            words,
        });
        self.used = 0;
        match in_file {
            Some(_) => self.header().set(header::LENGTH, (start + words) as u64),
            None => self.mark_incomplete(),
        }
    }

    /// Says that something could not be written.
    pub fn mark_incomplete(&self) {
        self.header().set(header::INCOMPLETE, 1);
    }

    /// See [`header::STRAYS`].
    pub fn count_strays(&self, more: i64) {
        self.header()
            .change(header::STRAYS, |count| count.wrapping_add_signed(more));
    }

    /// The file's path. It is empty when records go to memory alone.
    pub fn path(&self) -> &str {
        self.path.text().trim_end_matches('\0')
    }

    /// Gives a forked child a file of its own at the same addresses, with the parent's records uncounted.
    fn leave_parent(&mut self) {
        let draft = if self.path.is_empty() {
            None
        } else {
            self.create_file()
        };
        let file = File::open(c_path(&self.path));
        let mut whole = true;
        for (index, segment) in self.segments.iter().enumerate() {
            let used = if index + 1 == self.segments.len() {
                self.used
            } else {
                segment.words
            };
            let mut copy = List::new();
            copy.extend((0..used).map(|word| Record(segment.memory).get(word)));
            forget_counts(&mut copy[if index == 0 { header::WORDS } else { 0 }..]);
            let (offset, bytes) = (segment.start * 8, segment.words * 8);
            // SAFETY: the copy is ours, the segment is a mapping of that size, and the child has one thread.
            unsafe {
                let content = core::slice::from_raw_parts(copy.as_ptr().cast(), used * 8);
                let filled =
                    |file: &&File| file.reserve(offset, bytes) && file.write_at(offset, content);
                let part = file.as_ref().filter(filled).map(|file| (file, offset));
                if part.is_none() || sys::map(part, bytes, Some(segment.memory)).is_none() {
                    whole = false;
                    sys::map(None, bytes, Some(segment.memory))
                        .unwrap_or_else(|| std::process::abort());
                    segment
                        .memory
                        .as_ptr()
                        .copy_from_nonoverlapping(copy.as_ptr(), used);
                }
            }
        }
        let last = self.segments[self.segments.len() - 1];
        self.header()
            .set(header::LENGTH, (last.start + last.words) as u64);
        self.header().set(header::INCOMPLETE, u64::from(!whole));
        self.publish(draft);
    }

    /// Adds a record of these words, followed by `zeros` more.
    pub fn append(&mut self, kind: Kind, parts: &[&[u64]], zeros: usize) -> Record {
        let words = 1 + parts.iter().map(|part| part.len()).sum::<usize>() + zeros;
        let free = self.segments[self.segments.len() - 1].words - self.used;
        if words > free {
            if free > 0 {
                self.append(Kind::Padding, &[], free - 1);
            }
            self.grow(words);
        }
        // SAFETY: the segment has room.
        let record =
            Record(unsafe { self.segments[self.segments.len() - 1].memory.add(self.used) });
        self.used += words;
        for (index, &word) in parts.iter().copied().flatten().enumerate() {
            record.set(index + 1, word);
        }
        record
            .word(0)
            .store(kind as u64 | (words as u64) << 8, Ordering::Release);
        record
    }

    /// Adds a record of a length in bytes, and then those bytes.
    pub fn append_text(&mut self, kind: Kind, text: &[u8]) -> Record {
        let mut words = List::new();
        words.extend(words_of(text));
        self.append(kind, &[&[text.len() as u64], &words], 0)
    }

    /// Adds a record unless one with the same kind and words is there.
    pub fn append_once(&mut self, kind: Kind, words: &[u64]) {
        let hash = words
            .iter()
            .fold(0, |hash, &word| crate::table::mix(hash, word));
        if self.first_time((kind as u64, hash)) {
            self.append(kind, &[words], 0);
        }
    }

    /// Every record so far, in order.
    pub fn records(&self) -> impl Iterator<Item = (Kind, Record)> {
        self.segments.iter().flat_map(|segment| {
            let mut at = if segment.start == 0 { header::WORDS } else { 0 };
            core::iter::from_fn(move || {
                // SAFETY: the word lies in the segment.
                let record =
                    (at < segment.words).then(|| Record(unsafe { segment.memory.add(at) }))?;
                at += record.words();
                Some((Kind::of(record.get(0))?, record))
            })
        })
    }

    /// Whether this is the first call with this key.
    pub fn first_time(&mut self, key: Key) -> bool {
        let known = self.once.len();
        self.once.insert(key, ());
        self.once.len() > known
    }

    /// A record's position in the file, by which other records refer to it.
    pub fn position(&self, record: Record) -> u64 {
        let within = |segment: &Segment| {
            let offset = record
                .0
                .addr()
                .get()
                .wrapping_sub(segment.memory.addr().get())
                / 8;
            (offset < segment.words).then(|| (segment.start + offset) as u64)
        };
        self.segments
            .iter()
            .rev()
            .find_map(within)
            .unwrap_or_default()
    }

    /// The id of a text, which is stored the first time.
    pub fn name(&mut self, text: &str) -> NameId {
        let key = (mix_text(1, text.as_bytes()), mix_text(2, text.as_bytes()));
        if let Some(id) = self.names.get(key) {
            return id;
        }
        let record = self.append_text(Kind::Name, text.as_bytes());
        self.name_records.push(record);
        self.names
            .insert(key, NameId(self.name_records.len() as u32 - 1))
    }

    /// The text with this id.
    pub fn text(&self, id: NameId) -> &'static str {
        let record = self.name_records[id.0 as usize];
        // SAFETY: `name` stored that many bytes of UTF-8 there, and they never change.
        unsafe {
            core::str::from_utf8_unchecked(core::slice::from_raw_parts(
                record.0.add(2).cast().as_ptr(),
                record.get(1) as usize,
            ))
        }
    }
}

/// A text in words, the last of which is filled up with zeros.
pub fn words_of(text: &[u8]) -> impl Iterator<Item = u64> {
    text.chunks(8).map(|bytes| {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_ne_bytes(word)
    })
}

fn forget_counts(mut words: &mut [u64]) {
    while let Some(&first) = words.first() {
        let parts = words.split_at_mut_checked((first >> 8) as usize);
        let (Some(kind), Some((record, rest))) = (Kind::of(first), parts) else {
            return;
        };
        match kind {
            Kind::Chunk => record[chunk::NEXT..].fill(0),
            Kind::Transition | Kind::Stay => record[outcome::COUNT..=outcome::ALONE].fill(0),
            Kind::Sample => record[outcome::COUNT] = 0,
            Kind::Spill => record[spill::LENGTH] = 0,
            Kind::Owned => record[owned::MARKS] = 0,
            Kind::Journal => record[0] = first >> 8 << 8 | Kind::Padding as u64,
            _ => {}
        }
        words = rest;
    }
}
