//! A stub as Rust: for the user to keep, or for one scenario.

use std::collections::BTreeSet;

/// What all stubs share.
const SUPPORT: &str = include_str!("stub_support.rs.in");

/// The module that holds these [drafted](Stub::drafted) stubs.
pub fn stubs_file(stubs: &[String]) -> String {
    format!("{SUPPORT}\n{}", stubs.join("\n"))
}

/// A type that has the traits of one of a constructor's parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stub {
    /// That parameter.
    pub parameter: String,
    /// The traits' names.
    pub traits: Vec<String>,
    /// Each `use` line, as it is inside the machine's crate and outside.
    pub(super) imports: BTreeSet<(String, String)>,
    pub(super) fields: Vec<String>,
    pub(super) impls: Vec<Implementation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Implementation {
    /// The trait, with its arguments.
    pub of: String,
    /// Its types and constants.
    pub items: Vec<String>,
    pub methods: Vec<StubMethod>,
}

/// A method that a stub must have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StubMethod {
    /// Its name.
    pub name: String,
    /// The variable of each parameter that has one.
    pub parameters: Vec<Option<String>>,
    /// The last name of the type that it returns, if it returns one.
    pub result: Option<String>,
    pub(super) head: String,
    pub(super) body: String,
}

impl Stub {
    /// Its type's name.
    pub fn name(&self) -> String {
        self.traits.concat() + "Stub"
    }

    /// Its methods.
    pub fn methods(&self) -> impl Iterator<Item = &StubMethod> {
        self.impls.iter().flat_map(|it| &it.methods)
    }

    /// The statement that makes one from the module that has it.
    pub fn statement(&self, module: &str) -> String {
        format!(
            "let {} = {module}::{}::default()",
            self.parameter,
            self.name()
        )
    }

    /// Its items in a [`stubs_file`].
    pub fn drafted(&self) -> String {
        let imports = self.imports.iter().map(|(_, outside)| &**outside);
        self.items(&String::from_iter(imports), &|_| String::new())
    }

    /// A whole module for the machine's own crate, with further `use` lines, and with `opening` at the head of each method.
    pub fn inside(&self, imports: &str, opening: &dyn Fn(&StubMethod) -> String) -> String {
        let own = String::from_iter(self.imports.iter().map(|(inside, _)| &**inside));
        stubs_file(&[self.items(&(own + imports), opening)])
    }

    fn items(&self, imports: &str, opening: &dyn Fn(&StubMethod) -> String) -> String {
        let (name, module) = (self.name(), self.traits.concat().to_lowercase() + "_stub");
        let method = |it: &StubMethod| format!("{} {{\n{}{}\n}}\n", it.head, opening(it), it.body);
        let implementation = |it: &Implementation| {
            let items = Vec::from_iter(
                it.items
                    .iter()
                    .cloned()
                    .chain(it.methods.iter().map(method)),
            );
            format!("impl {} for {name} {{\n{}}}\n", it.of, items.join("\n"))
        };
        format!(
            "pub use {module}::{name};\n\nmod {module} {{\n{imports}\nuse super::{{Calls, Script, std}};\n\n\
             #[derive(Clone, Debug, Default)]\npub struct {name} {{\npub calls: Calls,\n{}}}\n\n{}}}\n",
            self.fields.concat(),
            Vec::from_iter(self.impls.iter().map(implementation)).join("\n")
        )
    }
}
