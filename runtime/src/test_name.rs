//! Tells which test a thread works for. The command checks each name against what the harness said.

use core::fmt::Write;

use crate::layout::{DOCTESTS, harness, kept_name, program_name};
use crate::store::{NameId, Store};
use crate::table::List;
use crate::{doctest, sys};

/// Who started a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Nobody that we saw: it is the main thread, or the program starts threads in a way of its own.
    Unseen,
    /// The main thread, which is where a harness starts its tests.
    Main,
    /// This test, directly or through other threads.
    Test(NameId),
}

/// How a thread came by its test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is the test's own thread.
    Test,
    /// It works for a test that is running, and asks again when that ends.
    Helper,
    /// It works for the process as a whole.
    Process,
}

/// The test harness names each test's thread after it. Thread pools use names with hyphens or spaces.
fn is_test_path(name: &str) -> bool {
    name != "main"
        && !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '_' | ':' | '#'))
}

/// The test of the current thread, whose name in std is `own`.
pub fn find(store: &mut Store, origin: Origin, own: Option<&str>) -> (NameId, Role) {
    if let Some(test) = sys::variable(c"NEXTEST_TEST_NAME") {
        return (store.name(test), Role::Process);
    }
    let program = store.text(NameId(0));
    if kept_name(program).is_some() {
        doctest::leave_clue(store);
        return (store.name(DOCTESTS), Role::Process);
    }
    match (origin, own) {
        (Origin::Test(test), _) if store.threads.is_running(test) => (test, Role::Helper),
        (Origin::Main | Origin::Unseen, Some(name)) if is_test_path(name) => {
            (store.name(name), Role::Test)
        }
        // A thread that outlives its test, as a global pool's does, may work for any other.
        _ => (store.name(program_name(program)), Role::Process),
    }
}

/// Marks the place in the harness's output at which a data file began, if the command reads that output.
pub fn announce(data_file: &str) {
    let pipe = sys::variable(harness::OUTPUT_VARIABLE).and_then(|it| it.parse().ok());
    if pipe.is_none() || pipe != sys::output() {
        return;
    }
    let start = harness::MARK_START;
    let end = harness::MARK_END;
    let threads = if crate::spawn::is_seen() {
        harness::TRACED
    } else {
        ""
    };
    let file = data_file.rsplit('/').next().unwrap_or_default();
    let mut mark = List::new();
    let _ = write!(mark, "{start}{threads}{file}{end}");
    sys::print(mark.text());
}
