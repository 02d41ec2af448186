//! Leaves clues to which doctest a process is, since rustdoc does not tell it. See [`clue`].

extern crate std;

use core::fmt::Write;

use crate::layout::{clue, kept_name};
use crate::store::{self, NameId, Store, c_path};
use crate::sys::{self, File};
use crate::table::List;

/// Records what tells this doctest from the others, once.
pub fn leave_clue(store: &mut Store) {
    if !store.first_time((u64::MAX, u64::MAX)) {
        return;
    }
    let mut text = List::new();
    if sys::variable(c"RUSTDOC_DOCTEST_RUN_NB_TEST").is_none() {
        let _ = text.write_str(clue::FUNCTION);
        write_function(&mut text);
    } else if let Some(thread) = sys::parent_thread() {
        let folder = kept_name(store.text(NameId(0))).unwrap_or_default();
        let _ = write!(text, "{}{folder}-{thread}", clue::THREAD);
    }
    store.name(text.text());
}

/// Writes what follows `_doctest_main_` in the name of the function that rustdoc put around the code.
fn write_function(text: &mut List<u8>) {
    const START: &[u8] = c"_doctest_main_".to_bytes();
    const STEP: usize = 1 << 16;
    const LONGEST_NAME: usize = 1024;
    let Some(program) = sys::open_program() else {
        return;
    };
    let mut buffer = List::new();
    buffer.extend(core::iter::repeat_n(0, STEP + LONGEST_NAME));
    // The symbols' names come last in the file.
    for offset in (0..program.size()).step_by(STEP).rev() {
        let bytes = program.read_at(offset, &mut buffer);
        let mut windows = bytes.windows(START.len()).take(STEP);
        if let Some(at) = windows.position(|window| window == START) {
            let name = bytes[at + START.len()..].iter().copied();
            return text.extend(name.take_while(|&byte| byte.is_ascii_graphic()));
        }
    }
}

/// Writes down this thread's name, if it is one in which rustdoc's harness has run a merged doctest.
pub fn leave_name() {
    let mut buffer = [0; 1024];
    let Some(folder) = kept_name(sys::program(&mut buffer)) else {
        return;
    };
    let current = std::thread::current();
    let name = current.name().filter(|name| name.contains(clue::LINE));
    let (Some(name), Some(data)) = (name, store::data_folder()) else {
        return;
    };
    let mut path = List::new();
    let thread = sys::thread_id();
    let _ = write!(path, "{data}/{folder}-{thread}.{}\0", clue::EXTENSION);
    if let Some(file) = File::create(c_path(&path)) {
        file.write_at(0, name.as_bytes());
    }
}
