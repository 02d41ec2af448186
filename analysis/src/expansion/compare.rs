//! Expands two forms of a call side by side, for as long as the changed tokens are in some macro's arguments.

use super::calls::{Call, example};
use super::output::{Output, path_before, regroups, unchanged};
use super::scope::{Meaning, Scope};
use super::tree::{CrateId, Text, Tree};
use crate::krate::Crate;
use crate::macro_call::is_standard_name;

/// How many calls one call may lead to. rustc stops at a depth of 128 unless the crate asks for more.
pub(super) const MOST_STEPS: usize = 4096;

/// The macros of std that take code, beside those that only evaluate their arguments.
const OTHERS_OF_STD: [&str; 10] = [
    "addr_of",
    "addr_of_mut",
    "assert_matches",
    "cfg_select",
    "compile_error",
    "dbg",
    "debug_assert_matches",
    "pin",
    "ready",
    "thread_local",
];

/// The crates whose procedural macros are known to take the code that they are given as Rust, and pass it on.
const PLAIN_PROCEDURAL: [&str; 11] = [
    "async_stream_impl",
    "defmt_macros",
    "futures_macro",
    "indoc",
    "maud_macros",
    "paste",
    "pastey",
    "seq_macro",
    "sqlx_macros",
    "statecov",
    "yew_macro",
];

/// Why a macro may do something else with changed arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It makes a string of them.
    Quoted,
    /// It refuses them, or expands to something else.
    TakenApart,
    /// It is a procedural macro, or has no rule that could be found.
    Unknown,
}

/// A call in both forms.
struct Step {
    /// The crate in which its path is written.
    home: CrateId,
    path: Vec<String>,
    before: Vec<Tree>,
    after: Vec<Tree>,
}

/// Knows the macros of a crate and of its dependencies.
pub struct Expander<'a>(pub(super) Scope<'a>);

impl<'a> Expander<'a> {
    pub fn new(krate: &Crate<'a>) -> Self {
        Self(Scope::new(krate))
    }

    /// The answer of [`Self::compare`], if it is the same for any change.
    pub fn judge_by_name(&mut self, call: &Call) -> Option<Result<(), Change>> {
        let meanings = self.0.meanings(CrateId::OWN, &call.path);
        if meanings.iter().any(is_unknown) || (meanings.is_empty() && !is_of_std(&call.path)) {
            return Some(Err(Change::Unknown));
        }
        meanings.is_empty().then_some(Ok(()))
    }

    /// Fails unless both forms of a call's arguments expand to the same, but for the changed tokens themselves.
    pub fn compare(&mut self, call: &Call, before: &Text, after: &Text) -> Result<(), Change> {
        let before = before.trees().ok_or(Change::Unknown)?;
        let after = after.trees().ok_or(Change::TakenApart)?;
        let Some(kinds) = &call.kinds else {
            return self.expand(call, before, after);
        };
        let mut try_example = |fills_lists| {
            let [before, after] = [&before, &after].map(|it| example(it, kinds, fills_lists));
            self.expand(call, before, after)
        };
        match try_example(true) {
            Err(Change::Unknown) => try_example(false),
            answer => answer,
        }
    }

    fn expand(&mut self, call: &Call, before: Vec<Tree>, after: Vec<Tree>) -> Result<(), Change> {
        let mut pending = vec![Step {
            home: CrateId::OWN,
            path: call.path.clone(),
            before,
            after,
        }];
        for _ in 0..MOST_STEPS {
            let Some(step) = pending.pop() else { break };
            self.take(&step, &mut pending)?;
        }
        if pending.iter().any(Step::shows_change) {
            return Err(Change::Unknown);
        }
        Ok(())
    }

    fn take(&mut self, step: &Step, pending: &mut Vec<Step>) -> Result<(), Change> {
        if is_quoting(&step.path) {
            return Err(Change::Quoted);
        }
        let mut is_followed = false;
        for meaning in self.0.meanings(step.home, &step.path).iter() {
            match meaning {
                Meaning::Rules(rules) => {
                    let before = rules.expansions(&step.before);
                    // The call compiles, so rules that refuse it are another macro's.
                    if before.is_empty() {
                        continue;
                    }
                    let after = rules.expansions(&step.after);
                    if before.len() != after.len() {
                        return Err(Change::TakenApart);
                    }
                    for (before, after) in before.iter().zip(&after) {
                        if unchanged(before) != unchanged(after) {
                            return Err(Change::TakenApart);
                        }
                        read_output(before, after, pending)?;
                    }
                }
                _ if is_unknown(meaning) => return Err(Change::Unknown),
                Meaning::Procedural(_) => read_output(&step.before, &step.after, pending)?,
            }
            is_followed = true;
        }
        if is_followed {
            Ok(())
        } else if step.shows_change() && !is_of_std(&step.path) {
            Err(Change::Unknown)
        } else {
            read_output(&step.before, &step.after, pending)
        }
    }
}

impl Step {
    fn shows_change(&self) -> bool {
        self.after.iter().any(Tree::shows_change)
    }
}

fn is_unknown(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Procedural(krate) if !PLAIN_PROCEDURAL.contains(&krate.as_str()))
}

pub(super) fn is_quoting(path: &[String]) -> bool {
    path.last().is_some_and(|it| it == "stringify")
}

fn is_of_std(path: &[String]) -> bool {
    let name = path.last().map_or("", String::as_str);
    is_standard_name(name) || OTHERS_OF_STD.contains(&name)
}

/// Checks the code that both forms have become, and adds the calls in it that are given changed tokens.
fn read_output(before: &[Tree], after: &[Tree], pending: &mut Vec<Step>) -> Result<(), Change> {
    let (before, after) = (Output::of(before), Output::of(after));
    if before.calls.len() != after.calls.len() || after.levels.iter().any(|it| regroups(it)) {
        return Err(Change::TakenApart);
    }
    for ((_, before), (name, after)) in before.calls.into_iter().zip(after.calls) {
        if after.has_change() {
            let (home, path) = path_before(name);
            pending.push(Step {
                home,
                path,
                before: before.inside().to_vec(),
                after: after.inside().to_vec(),
            });
        }
    }
    Ok(())
}
