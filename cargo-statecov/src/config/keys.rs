//! Every key of statecov.toml. A new key is a new field here, and its comment is what editors show.
//!
//! `#[serde(flatten)]` would lose the lines of values, so a table is one struct.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use statecov_coverage::Never;
use statecov_coverage::requirements::RequirementFiles;
use statecov_model::aspect::AspectKeys;
use statecov_model::data::{ClassKeys, ClockKeys, EventKeys, InvariantKeys, VariableKeys};
use statecov_model::overlay::{Allow, Names, Unimplemented};
use statecov_model::settings::{Entries, Spanned, Text, TextOr, Texts};
use statecov_testgen::plant::PlantKeys;

use super::minimums::{Minimums, Percentage};
use super::report::ReportKeys;

/// The configuration of `cargo statecov` for a package or a workspace.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "statecov.toml")]
pub struct FileKeys {
    /// The state machines.
    pub machine: Vec<Spanned<MachineKeys>>,
    /// Gates on the totals of this package, or at the root on those of the workspace.
    pub fail_under: Option<Spanned<Minimums>>,
    /// Flags of `cargo statecov report`, for every command that reports. Only at the workspace's root.
    pub report: ReportKeys,
    /// How firmware sends what it runs. One statecov.toml of a workspace may have it.
    pub target: Option<Spanned<super::target::TargetKeys>>,
    /// The file of requirements.
    pub requirements: Option<RequirementFiles>,
}

/// Declares a machine, or adds to one that the code declares.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MachineKeys {
    /// By default the type's or the function's. Entries with the same name are one machine.
    pub name: Option<String>,
    /// The path of a type or a trait, or a list of them.
    pub r#type: Names,
    /// The path of one function or method, in place of `type`.
    pub function: Option<String>,
    /// Where the state is: a field, `self`, a local, a tuple of these, or `type`.
    pub state: Option<String>,
    /// An argument, field or local whose variant is the event. By default the event is the function's name.
    pub event: Option<String>,
    /// The diagram, from this folder.
    pub spec: Option<Text>,
    /// Placeholder variants, which are no states.
    pub transient: Names,
    /// Names for states that are numbers or booleans.
    pub names: BTreeMap<String, String>,
    /// How many levels of nested enums make up a state. By default all do.
    pub depth: Option<u8>,

    /// Makes prose labels errors, and an undrawn write of the same state a violation.
    pub strict: bool,
    /// States of the diagram, and what the code calls each.
    pub aliases: BTreeMap<String, Spanned<Names>>,
    /// Triggers or labels of the diagram, and the events that each stands for.
    pub triggers: BTreeMap<String, Spanned<Names>>,
    /// Transitions that are allowed though no arrow shows them.
    pub allow: Vec<Spanned<Allow>>,
    /// Arrows and states that the code does not implement.
    pub unimplemented: Vec<Spanned<Unimplemented>>,

    /// The events that count in the total, where the default is wrong.
    pub event_list: Names,
    /// Files and folders whose code counts in the totals of the states that call it.
    pub also_count: Texts,
    /// Gaps that are ruled out.
    pub never: Vec<Spanned<Never>>,

    /// Gates on the machine's totals.
    pub fail_under: Minimums,
    /// Gates on the totals of each state, where `*` is every other state.
    pub fail_under_in: BTreeMap<String, Minimums>,
    /// A gate for each aspect.
    pub fail_under_aspect: BTreeMap<String, Percentage>,
    /// A gate for each class of faults.
    pub fail_under_fault_class: BTreeMap<String, Percentage>,

    /// The variables that guards, effects and invariants speak of.
    pub variables: Entries<VariableKeys>,
    /// What must hold in each state, where `*` is the machine.
    pub invariants: Entries<InvariantKeys>,
    /// The parameters and contracts of events.
    pub events: Entries<EventKeys>,
    /// The clock that time events are checked against.
    pub clock: Option<ClockKeys>,
    /// A class diagram of the objects that it holds, from this folder.
    pub classes: Option<Text>,
    /// For each of those classes, how to read its objects and what must hold of them.
    pub objects: Entries<ClassKeys>,
    /// The aspects to weave into the diagram, each as a file or written out.
    pub aspects: Vec<Spanned<TextOr<AspectKeys>>>,
    /// The files that `cargo statecov spec test` runs.
    pub model_tests: Texts,

    /// How generated tests and scenarios drive the machine.
    pub driver: Option<DriverKeys>,
    /// The sequence diagrams, or folders of them, that `cargo statecov scenario` runs.
    pub scenarios: Texts,
    /// What it controls, for `cargo statecov simulate`.
    pub plant: Option<Box<PlantKeys>>,
}

/// Rust in which `self` is the machine.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DriverKeys {
    /// Further paths to import.
    pub r#use: Texts,
    /// Files that the tests include as modules.
    pub modules: Texts,
    /// The attribute of async tests, such as `tokio::test`.
    pub test: Option<Text>,
    /// Statements before `new`.
    pub setup: Texts,
    /// Makes the machine.
    pub new: Option<Text>,
    /// Gives the state, as anything with `Debug`.
    pub state: Option<Text>,
    /// A statement that asserts `{state}`, in place of `state`.
    pub check: Option<Text>,
    /// Lets `{duration}` pass, or `{secs}`, `{millis}`, `{micros}` or `{nanos}`.
    pub advance: Option<Text>,
    /// A statement for each event. `{name}` or `{0}` is a declared parameter's value.
    pub events: Entries<Text>,
    /// For each input, a statement that sets it to `{value}`.
    pub inputs: Option<Entries<Text>>,
    /// Events and arrows that no test uses.
    pub skip: Texts,
}

impl DriverKeys {
    /// The entries of `inputs`.
    pub fn inputs(&self) -> impl Iterator<Item = &(Text, Text)> {
        self.inputs.iter().flat_map(|table| &table.0)
    }
}
