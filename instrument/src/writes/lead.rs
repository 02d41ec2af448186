//! What the probes of writes need to know of machines. A crate hands it on to those that depend on it.

use statecov_analysis::guess::Guess;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use statecov_analysis::place::Place;
use statecov_analysis::route::Holders;

use crate::map::Region;

/// What a claim gives the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Subject {
    /// The field, from which the state can be read.
    Field,
    /// The whole instance, since the field leads to only one part of a tuple.
    Instance,
    /// The same, since the state is worked out from the field.
    Input,
}

/// A field of an instance that leads to a machine's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lead {
    pub machine: String,
    /// The runtime's `Machine`.
    pub description: String,
    /// The field's number, which all machines with this field share.
    pub family: u64,
    /// The path of the instance's type from its crate's root.
    pub owner: Vec<String>,
    /// This field and those after it, each with the name of its struct if that is known.
    pub hops: Vec<(String, Option<String>)>,
    pub subject: Subject,
    /// What reads the state from the first field, and from each one that only fields lead to.
    pub readers: Vec<String>,
    /// The statements that do so from the instance.
    pub naming: String,
    /// The name of the enum that the state is.
    pub state: Option<String>,
    pub holders: Holders,
    /// Whether a variant of that enum holds another.
    pub is_nested: bool,
    /// Whether rustc lists the field's uses.
    pub is_listed: bool,
    /// Whether a procedural macro may have written code that uses it.
    pub is_porous: bool,
    /// Whether the user's own code must run to read the state.
    pub is_opaque: bool,
    /// Whether the code itself decides when a value on the way is dropped.
    pub is_fragile: bool,
    /// Whether the runtime must know of each first value.
    pub needs_births: bool,
}

impl Lead {
    pub fn field(&self) -> &str {
        &self.hops[0].0
    }

    /// Whether a type seems to be that of the instance.
    pub fn is_of(&self, guess: Option<&Guess>) -> bool {
        match guess {
            Some(Guess::Own(it)) => it.path().as_ref() == Some(&self.owner),
            Some(Guess::Named(name)) => self.owner.last() == Some(name),
            None => false,
        }
    }
}

/// A method that works out the next state from `self`, and leaves storing it to its caller.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Lookup {
    /// The name of its type.
    pub owner: String,
    pub method: String,
    /// The runtime's `Machine`.
    pub description: String,
}

/// All that a crate knows of where states are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Leads {
    pub(crate) all: Vec<Lead>,
    /// The name of each field on the way to a state.
    pub(crate) fields: BTreeSet<String>,
    /// The names of the local variables that hold states.
    pub(crate) variables: BTreeSet<String>,
    /// The methods that may return a reference to a state.
    pub(crate) lenders: BTreeSet<String>,
    pub(crate) lookups: BTreeSet<Lookup>,
    pub(crate) holders: Holders,
    /// The names of the machines' types, and of the structs on the way to their states.
    pub(crate) types: BTreeSet<String>,
    /// The names of the traits whose provided methods ask whether `self` is an instance.
    pub(crate) traits: BTreeSet<String>,
}

impl Leads {
    /// Whether no machine's state can be written.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds what another crate knows.
    pub fn add(&mut self, other: Self) {
        other.all.into_iter().for_each(|it| self.push(it));
        self.fields.extend(other.fields);
        self.variables.extend(other.variables);
        self.lenders.extend(other.lenders);
        self.lookups.extend(other.lookups);
        self.types.extend(other.types);
        self.traits.extend(other.traits);
        self.holders.add(other.holders);
    }

    /// Adds the fields that a `state` key spells, for a machine of which no more is known.
    pub fn add_spelled(&mut self, state: &str) {
        for part in Place::expressions(state)
            .unwrap_or_default()
            .iter()
            .filter_map(Place::of)
        {
            self.fields.extend(part.fields().map(str::to_owned));
        }
    }

    pub(crate) fn push(&mut self, lead: Lead) {
        let is_twin = |it: &Lead| {
            it.family == lead.family && it.machine == lead.machine && it.hops == lead.hops
        };
        if !self.all.iter().any(is_twin) {
            self.all.push(lead);
        }
    }

    /// The name of a field by its number, and of a machine whose state it leads to.
    pub fn describe(&self, family: u64) -> Option<(&str, &str)> {
        self.all
            .iter()
            .find(|it| it.family == family)
            .map(|it| (it.field(), it.machine.as_str()))
    }
}

/// What rustc has told of a crate's fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Judged {
    /// By [`FieldUse::key`], the numbers of the fields that a use is of, where the guess was wrong.
    pub uses: BTreeMap<u64, BTreeSet<u64>>,
    /// The fields that a procedural macro's own code uses.
    pub porous: BTreeSet<u64>,
    /// The machines that only a macro's expansion shows.
    pub announced: BTreeSet<Announced>,
}

/// A machine that only a macro's expansion shows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Announced {
    /// The name of the type whose impl it is, if any.
    pub owner: String,
    /// Its keys.
    pub declaration: statecov_analysis::declaration::Declaration,
}

/// How rustc points at a use of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseShape {
    /// `value.field`, by its last byte.
    Access,
    /// `field: ..` in a literal or a pattern, by its first byte.
    Named,
}

/// A use of a field with the name of one that leads to a state.
#[derive(Clone, Debug)]
pub struct FieldUse {
    /// It stays the same when other functions are edited.
    pub key: u64,
    /// Which byte `at` is.
    pub shape: UseShape,
    /// A byte of the source.
    pub at: usize,
    /// Whether it would need a probe if it were of that field.
    pub matters: bool,
    /// The fields that it was taken to be of, and that rustc will list if it is.
    pub assumed: BTreeSet<u64>,
}

impl FieldUse {
    /// What its probes mark, so that a use which `cfg` removes is not taken for a wrong guess.
    pub fn region(&self) -> Region {
        Region(self.key)
    }
}

/// A function's body.
#[derive(Clone, Debug)]
pub struct Body {
    /// Its bytes.
    pub bytes: std::ops::Range<usize>,
    /// Whether it is a step whose state is read once more as it ends.
    pub looks_back: bool,
    /// Whether it is test code, whose writes are set-up.
    pub is_set_up: bool,
}

/// A line that is known to write a state.
#[derive(Clone, Debug)]
pub struct KnownWrite {
    /// The machine's name.
    pub machine: String,
    /// Its number.
    pub line: u32,
    /// The function that holds it, which is its event outside any step.
    pub function: Option<String>,
    /// What shows that it was compiled.
    pub region: Region,
}
