//! `cargo statecov scenario --export`.

use std::collections::BTreeSet;
use std::path::Path;

use statecov_testgen::scenario::Known;

use crate::console;
use crate::error::{Error, Exit, Result};
use crate::measure::{Job, Session};
use crate::options::CargoWords;
use crate::store::Store;
use crate::workspace::Workspace;

/// An ordinary run keeps no order of steps, so the test runs again.
pub(super) fn run(
    workspace: &Workspace,
    job: Job,
    known: &[Known],
    wanted: &str,
    path: Option<&Path>,
) -> Result<Exit> {
    let own = [
        "--workspace",
        "--tests",
        "--no-fail-fast",
        "--",
        "--include-ignored",
        wanted,
    ]
    .map(Into::into);
    let words = CargoWords::new(job.words.select(|_| true).into_iter().chain(own));
    let store = Store::open(workspace)?;
    let session = Session::new(
        workspace,
        &store,
        Job {
            words,
            spares_stdout: true,
            ..job
        },
        Vec::new(),
    )?;
    let (journal, exit) = session.run_tests()?;
    store.clear_data()?;
    let tests = journal.tests();
    let is_meant = |test: &&str| {
        test.strip_suffix(wanted)
            .is_some_and(|front| front.ends_with("::"))
    };
    let meant: Vec<&str> = tests.iter().copied().filter(is_meant).collect();
    let test = match (tests.get(wanted), &meant[..]) {
        (Some(test), _) | (None, [test]) => test,
        _ if tests.is_empty() => {
            return Err(
                Error::new(format!("no test named `{wanted}` made a step of a machine"))
                    .help("give its name as `cargo test` prints it")
                    .at_least(exit),
            );
        }
        _ => {
            return Err(
                Error::new(format!("`{wanted}` is not the name of one test")).help(format!(
                    "name one of {}",
                    tests.into_iter().collect::<Vec<_>>().join(", ")
                )),
            );
        }
    };
    if journal.is_cut {
        console::warn(
            "the test makes more steps than are logged, so the scenario has only the first",
        );
    }
    let firsts = BTreeSet::from_iter(journal.instances())
        .into_iter()
        .map(|it| &journal.calls[it]);
    let mut machines = BTreeSet::new();
    if firsts
        .filter(|it| it.test == *test)
        .any(|it| !machines.insert(&it.machine))
    {
        console::warn(
            "a machine has several lifelines; if they are one instance that moved while in its first state, join them",
        );
    }
    let name_of = |machine: &str, raw: &str| {
        known
            .iter()
            .find(|it| it.name == machine)
            .map_or(raw.to_owned(), |it| it.name_of(raw))
    };
    console::deliver(
        statecov_diagrams::export::export(&journal, test, &name_of),
        path,
    )
    .map(|()| exit)
}
