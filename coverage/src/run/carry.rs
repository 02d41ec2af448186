//! What a run knows that tells whether an earlier run's test still holds.

use std::collections::BTreeSet;

use statecov_analysis::lex::last_name;
use statecov_instrument::map::Block;

use super::Run;

impl Run {
    /// The [owner](Block::owner) of the probes of the function that starts on a line. None unless its calls are counted.
    pub fn owner_of(&self, path: &str, line: u32, name: &str) -> Option<u64> {
        let file = self.files.iter().find(|it| it.path == path)?;
        let map = file.map.as_ref()?;
        let mut found = map
            .functions
            .iter()
            .filter(|it| it.site.span.start.line == line && last_name(&it.name) == name);
        let function = found.next().filter(|_| found.next().is_none())?;
        let probe = map.probe(function.slot)?;
        (!file.dropped.contains(&function.slot)).then(|| Block::owner(probe))
    }

    /// The owners of all its probes.
    pub fn owners(&self) -> BTreeSet<u64> {
        let maps = self.files.iter().flat_map(|it| &it.map);
        let blocks = maps.flat_map(|it| &it.blocks);
        blocks.map(|it| Block::owner(it.key)).collect()
    }

    /// The path and the name of each function whose calls are counted.
    pub fn counted_functions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().flat_map(|file| {
            let functions = file.map.iter().flat_map(|it| &it.functions);
            let counted = functions.filter(|it| !file.dropped.contains(&it.slot));
            counted.map(|it| (&*file.path, last_name(&it.name)))
        })
    }

    /// The tests that are known to have passed.
    pub fn passed_tests(&self) -> impl Iterator<Item = &String> {
        self.passed.iter().filter(|it| *it.1).map(|it| it.0)
    }

    /// Whether a test has run.
    pub fn has_test(&self, test: &str) -> bool {
        self.tests.contains_key(test)
    }

    /// Notes a test that passed in an earlier run, and whose data from there is added.
    pub fn set_carried(&mut self, test: &str) {
        self.set_passed(test, true);
        self.carried.insert(test.to_owned());
    }
}
