//! A machine's declaration, as the text that all its probes share.

use super::holding::Access;
use proc_macro2::Span;
use statecov_analysis::declaration::Declaration;
use statecov_analysis::items::Located;
use statecov_analysis::place::Place;
use statecov_analysis::resolver::Definition;
use statecov_analysis::state_types::Qualified;

use super::path::{Getters, StatePath, reader};
use super::values::Noting;
use crate::names::{RUNTIME, STEP};

/// A declaration, ready to plan with.
pub(crate) struct Probes {
    pub name: String,
    /// One path, or the parts of a tuple. None for typestate.
    pub state: Vec<StatePath>,
    pub(super) event: Option<StatePath>,
    pub transient: Vec<String>,
    depth: u8,
    pub has_names: bool,
    pub(super) noting: Option<Noting>,
    /// For typestate: how many parameters the type has, and the default of the last, if it has one.
    pub default_state: Option<(usize, String)>,
    /// For typestate: the states that need their module in their name.
    pub qualified: Qualified,
    /// The `path:line` of its declaration.
    pub at: String,
    /// The number of the field that holds its state, if one does.
    pub family: Option<u64>,
    /// Whether each literal of its struct has a probe.
    pub sees_births: bool,
    /// Whether the code itself decides when a value on the way to the state is dropped.
    pub is_fragile: bool,
    /// See [`Options::keeps_journal`](crate::options::Options::keeps_journal).
    pub keeps_journal: bool,
}

/// What planning needs to know beyond the function itself.
pub(crate) struct Surroundings<'a> {
    /// A token's `path:line`.
    pub locate: &'a dyn Fn(Span) -> String,
    /// The machine's functions.
    pub methods: Getters<'a>,
    /// The names of the types whose impls make up the machine.
    pub types: &'a [String],
    /// Where the crate defines those types. Empty unless that is known of all.
    pub type_paths: &'a [Definition],
    /// A method that reads the state, for an impl that cannot see the field.
    pub reader: Option<&'a str>,
    /// The crate's types and macros, which the attribute's macro cannot see.
    pub definitions: Option<&'a dyn Definitions>,
}

/// Says what is wrong with a declaration's `state` or `event`, if anything is.
pub fn check(declaration: &Declaration) -> Result<(), String> {
    Probes::new(declaration, "", &[]).map(drop)
}

/// Statements that name a state which is a type, whatever its arguments.
pub(crate) fn naming_type_itself(name: &str, qualified: &Qualified) -> String {
    let plain = format!("__statecov_out.type_itself({name});");
    qualified_or("without_arguments", name, qualified, plain)
}

/// `part` is the runtime's function that finds the state's type in a name.
fn qualified_or(part: &str, name: &str, qualified: &Qualified, plain: String) -> String {
    let ends = qualified.names();
    if ends.is_empty() {
        return plain;
    }
    format!(
        "if !__statecov_out.qualified({RUNTIME}::name::{part}({name}), &{ends:?}) {{ {plain} }}"
    )
}

impl Probes {
    pub fn new(
        declaration: &Declaration,
        default_name: &str,
        getters: Getters,
    ) -> Result<Self, String> {
        let unparsed = |key: &str, text: &str, error| {
            format!("`{key} = {text}` is not a Rust expression: {error}")
        };
        let text = declaration.state.trim();
        let parts = Place::expressions(text).map_err(|error| unparsed("state", text, error))?;
        let state = parts
            .iter()
            .map(|part| StatePath::of(part, "self", getters))
            .collect::<Result<_, _>>()?;
        let mut event = None;
        if let Some(text) = &declaration.event {
            let parsed = syn::parse_str(text).map_err(|error| unparsed("event", text, error))?;
            event = Some(StatePath::of(&parsed, "self", getters)?);
        }
        let mut probes = Self {
            state,
            event,
            ..Self::without_state(declaration, default_name)
        };
        if probes.state.is_empty() && declaration.depth == Some(0) {
            probes.depth = 0;
        }
        Ok(probes)
    }

    /// Whether its one state is its type: a typestate in which no argument of the type counts.
    pub fn is_stateless(&self) -> bool {
        self.depth == 0
    }

    pub(super) fn without_state(declaration: &Declaration, default_name: &str) -> Self {
        // The runtime sees a number where the user wrote its name.
        let recorded = |name: &String| {
            let name = name.rsplit("::").next().unwrap_or(name).trim();
            declaration
                .names
                .iter()
                .find(|(_, given)| *given == name)
                .map_or(name, |(value, _)| value)
                .to_owned()
        };
        Self {
            name: declaration
                .name
                .clone()
                .unwrap_or_else(|| default_name.to_owned()),
            state: Vec::new(),
            event: None,
            transient: declaration.transient.iter().map(recorded).collect(),
            depth: declaration.depth.unwrap_or(u8::MAX).max(1),
            has_names: !declaration.names.is_empty(),
            noting: None,
            default_state: None,
            qualified: Qualified::default(),
            at: String::new(),
            family: None,
            sees_births: false,
            is_fragile: false,
            keeps_journal: false,
        }
    }

    /// The runtime's `Machine`.
    pub fn description(&self) -> String {
        let Self {
            name,
            at,
            transient,
            depth,
            sees_births,
            ..
        } = self;
        let (key, parts) = (self.key(), self.state.len().max(1));
        let family = self.family.unwrap_or(key);
        format!(
            "{RUNTIME}::machine::Machine {{ name: {name:?}, key: {key:#x}, family: {family:#x}, at: {at:?}, \
             transient: &{transient:?}, depth: {depth}, parts: {parts}, sees_births: {sees_births} }}"
        )
    }

    /// See [`runtime_method`].
    pub(super) fn method(&self, name: &str, at: &str, access: Access, traits: &[&str]) -> String {
        let machine = (&*self.description(), Some(self.noting()));
        runtime_method(machine, &format!("{name:?}"), at, access, traits)
    }

    pub fn key(&self) -> u64 {
        crate::names::hash(&[&self.name])
    }

    /// The variable that holds the guard of its step.
    pub(super) fn guard(&self) -> String {
        format!("__statecov_call_{:x}", self.key())
    }

    /// A call that notes a state which a function has in a variable or returns. `arrival` is the runtime's `Arrival`.
    pub(super) fn arrive(
        &self,
        arrival: &str,
        at: &str,
        function: &str,
        root_and_read: &str,
    ) -> String {
        let (machine, site) = (self.description(), site(at, function));
        format!(
            "{STEP}::arrive({RUNTIME}::machine::Arrival::{arrival}, &{machine}, {site}, {root_and_read})"
        )
    }

    /// Statements that name a typestate, given the name of its type.
    pub(super) fn naming_type(&self, name: &str) -> String {
        if self.is_stateless() {
            return naming_type_itself(name, &self.qualified);
        }
        let Some((count, default)) = &self.default_state else {
            return self.naming_last_argument(name);
        };
        let plain = format!("__statecov_out.type_state_or({name}, {count}, {default:?});");
        qualified_or("state_type", name, &self.qualified, plain)
    }

    /// The same for a type whose last parameter has no default.
    pub(super) fn naming_last_argument(&self, name: &str) -> String {
        let plain = format!("__statecov_out.type_state({name});");
        qualified_or("state_type", name, &self.qualified, plain)
    }

    /// Joins the statements that name each part of the state.
    fn in_parts(&self, naming: impl Fn(usize, &StatePath) -> String) -> String {
        if let [only] = self.state.as_slice() {
            return naming(0, only);
        }
        let part = |(index, path)| {
            format!(
                "__statecov_out.part({index}); {{ {} }}",
                naming(index, path)
            )
        };
        self.state.iter().enumerate().map(part).collect::<String>() + "__statecov_out.piece(\")\");"
    }

    /// Statements that name the state from a reference to its instance.
    pub fn naming_instance(&self) -> String {
        if self.state.is_empty() {
            return self.naming_type(&format!("{RUNTIME}::name::type_of(__statecov_root)"));
        }
        let parts = self.in_parts(|_, path| path.walk_from_root(self.has_names));
        format!("__statecov_out.root(__statecov_root, {});", reader(&parts))
    }

    /// The same for a step, which may be asked for its variables instead.
    pub fn naming_from_root(&self) -> String {
        self.writing_variables() + &self.naming_instance()
    }

    /// The arguments that read a state from its variables.
    pub(super) fn read_in_place(&self) -> String {
        if let [path] = self.state.as_slice() {
            let (place, links) = path.plain_prefix();
            return format!(
                "&{place}, {}",
                reader(&path.walk_from(links, self.has_names))
            );
        }
        let places: String = self
            .state
            .iter()
            .map(|path| format!("&{},", path.plain_prefix().0))
            .collect();
        let part = |index, path: &StatePath| {
            format!(
                "let __statecov_root = __statecov_root.{index}; {}",
                path.walk_from(path.plain_prefix().1, self.has_names)
            )
        };
        format!("&({places}), {}", reader(&self.in_parts(part)))
    }

    /// Whether any part of the state lies in a field.
    pub fn has_fields(&self) -> bool {
        self.state
            .iter()
            .any(|path| path.place.fields().next().is_some())
    }

    /// Whether any part of the state lies in this field of the instance, or is worked out from it.
    pub fn starts_at_field(&self, name: &str) -> bool {
        self.state.iter().any(|path| match &path.inputs {
            Some(inputs) => inputs.contains(name),
            None => path.place.fields().next() == Some(name),
        })
    }

    /// The variable and fields that lead to the state, if it is one place.
    pub fn state_place(&self) -> Option<&Place> {
        self.state
            .first()
            .filter(|path| self.state.len() == 1 && path.is_plain())
            .map(|path| &path.place)
    }

    /// The same for the event.
    pub fn event_place(&self) -> Option<&Place> {
        self.event
            .as_ref()
            .filter(|path| path.is_plain())
            .map(|path| &path.place)
    }

    /// Whether the state is all of `self`, or its type.
    pub(super) fn is_whole_self(&self) -> bool {
        match self.state.as_slice() {
            [] => true,
            [path] => path.is_bare(),
            _ => false,
        }
    }
}

/// The runtime's `Method`. `name` is an expression, and `traits` are the names of the runtime's constants.
pub(crate) fn runtime_method(
    (machine, noting): (&str, Option<String>),
    name: &str,
    at: &str,
    access: Access,
    traits: &[&str],
) -> String {
    let noting = noting.unwrap_or_else(|| format!("{RUNTIME}::None"));
    let traits: String = traits
        .iter()
        .map(|it| format!(" | {RUNTIME}::machine::traits::{it}"))
        .collect();
    format!(
        "&{RUNTIME}::machine::Method {{ machine: {machine}, noting: {noting}, name: {name}, at: {at:?}, \
         access: {RUNTIME}::machine::Access::{access:?}, traits: 0{traits} }}"
    )
}

/// The runtime's `Site`.
pub(super) fn site(at: &str, function: &str) -> String {
    format!("&{RUNTIME}::machine::Site {{ at: {at:?}, function: {function:?}, marks: 0 }}")
}

/// Looks up the crate's types and macros.
pub(crate) trait Definitions {
    /// The item that a type names.
    fn item(&self, of: &syn::Type) -> Option<&Located<'_>>;

    /// The path by which code here can name an item.
    fn path_to(&self, item: &Definition) -> String;

    /// The name that a trait has where it is defined.
    fn defined_name(&self, path: &syn::Path) -> String;

    /// Where the crate defines the type.
    fn path_of(&self, of: &syn::Type) -> Option<Definition>;

    /// Whether a type is one of these, if that can be told.
    fn is_one_of(&self, of: &syn::Type, types: &[Definition]) -> Option<bool>;

    /// Whether a field of the struct that a type names can be read here.
    fn can_see(&self, of: &syn::Type, field: &syn::Field) -> bool;

    /// Whether the crate has methods of this name, and all of them are async.
    fn is_async(&self, method: &syn::Ident) -> bool;

    /// Whether a call is of the crate's own macro, whose expansion may have one of these words.
    fn expands_to(&self, call: &syn::Macro, words: &[&str]) -> bool;
}
