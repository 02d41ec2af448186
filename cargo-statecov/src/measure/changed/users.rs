//! Which tests have run some code, or may depend on it without having run it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use statecov_analysis::revision::{self, Body, Reach, Revision};
use statecov_coverage::Run;
use statecov_instrument::map::Block;

use super::ledger::Carried;

/// Why every test runs.
pub(super) type Doubt = String;

/// Some bodies, in the terms by which a test is known to have run them.
#[derive(Default)]
pub(super) struct Bodies {
    /// The owners of their probes.
    pub owners: BTreeSet<u64>,
    /// The names of those that are tests.
    tests: BTreeSet<String>,
}

impl Bodies {
    /// Says whether the tests that run it can be known.
    pub fn add(&mut self, run: &Run, path: &str, body: &Body) -> bool {
        match (body.reach, run.owner_of(path, body.line, &body.name)) {
            (Reach::Test, _) => _ = self.tests.insert(body.name.clone()),
            (_, Some(owner)) => _ = self.owners.insert(owner),
            _ => return false,
        }
        true
    }

    pub fn runners(&self, last: &Carried) -> BTreeSet<String> {
        // A macro may make a module of tests from one function.
        let is_among = |test: &&String| test.split("::").any(|it| self.tests.contains(it));
        let mut tests = runners(last, |owner| self.owners.contains(&owner));
        tests.extend(last.tests.iter().filter(is_among).cloned());
        tests
    }
}

/// The tests that counted a probe whose owner is meant.
pub(super) fn runners(last: &Carried, is_meant: impl Fn(u64) -> bool) -> BTreeSet<String> {
    let probes = last.processes.iter().flat_map(|it| it.probes());
    let meant = probes.filter(|&(_, probe)| is_meant(Block::owner(probe)));
    let tests = BTreeSet::from_iter(meant.map(|(test, _)| test));
    tests.into_iter().map(str::to_owned).collect()
}

/// The code that was built, and the tests that ran it last time.
pub(super) struct Users<'a> {
    run: &'a Run,
    last: &'a Carried,
    /// Each file's path and text.
    sources: Vec<(String, &'a str)>,
    /// Each body and definition, with the position of its file.
    pieces: OnceCell<Vec<(usize, Body)>>,
}

impl<'a> Users<'a> {
    pub fn new(run: &'a Run, last: &'a Carried, sources: Vec<(String, &'a str)>) -> Self {
        Self {
            run,
            last,
            sources,
            pieces: OnceCell::new(),
        }
    }

    fn pieces(&self) -> impl Iterator<Item = (&str, &Body)> {
        let read = || {
            let mut pieces = Vec::new();
            for (file, (_, text)) in self.sources.iter().enumerate() {
                let own = Revision::of(text).map(|it| [it.bodies, it.definitions].concat());
                pieces.extend(own.into_iter().flatten().map(|it| (file, it)));
            }
            pieces
        };
        let pieces = self.pieces.get_or_init(read).iter();
        pieces.map(|(file, body)| (self.sources[*file].0.as_str(), body))
    }

    /// The tests that ran code which is meant or has one of the names. Code without probes leads on by its own name.
    fn of(
        &self,
        mut names: BTreeSet<String>,
        is_meant: fn(&Body) -> bool,
        what: &str,
    ) -> Result<BTreeSet<String>, Doubt> {
        let mut users = Bodies::default();
        loop {
            let known = names.len();
            for (path, body) in self.pieces() {
                if !(is_meant(body) || body.mentions(&names)) || users.add(self.run, path, body) {
                    continue;
                }
                if !body.is_used_by_name {
                    return Err(format!(
                        "{path}:{}: tests may {what} through `{}`, which has no probes",
                        body.line, body.name
                    ));
                }
                names.insert(body.name.clone());
            }
            if names.len() == known {
                return Ok(users.runners(self.last));
            }
        }
    }

    /// Those that may read the source as text.
    pub fn of_source(&self) -> Result<BTreeSet<String>, Doubt> {
        self.of(BTreeSet::new(), Body::may_read_source, "read the source")
    }

    /// Those that may run code in another process of their program, for which they get no credit.
    pub fn of_restarts(&self) -> Result<BTreeSet<String>, Doubt> {
        self.of(
            BTreeSet::new(),
            Body::may_restart,
            "start their program again",
        )
    }

    /// Those that may look at the type of a result that they never compute.
    pub fn of_types(&self) -> Result<BTreeSet<String>, Doubt> {
        self.of(
            BTreeSet::new(),
            Body::inspects_types,
            "inspect a changed type",
        )
    }

    /// Those that may use what one of `tests` has computed and left in a `static`.
    pub fn of_results(&self, tests: &BTreeSet<String>) -> Result<BTreeSet<String>, Doubt> {
        for (path, body) in self.pieces().filter(|(_, it)| it.may_be_remembered) {
            let mut alone = Bodies::default();
            if alone.add(self.run, path, body) && !alone.runners(self.last).is_disjoint(tests) {
                return Err(format!(
                    "{path}:{}: an attribute may keep the results of `{}` for other tests",
                    body.line, body.name
                ));
            }
        }
        let mut statics = BTreeSet::new();
        for (path, text) in &self.sources {
            let doubt = || format!("{path}: tests may share a `static` that a macro names");
            statics.extend(revision::shared_statics(text).ok_or_else(doubt)?);
        }
        let mut sharers = self.of(statics, |_| false, "share a `static`")?;
        if sharers.is_disjoint(tests) {
            sharers.clear();
        }
        Ok(sharers)
    }
}
