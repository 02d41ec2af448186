//! How a probe reads a state or an event without waiting or panicking.

use std::collections::BTreeSet;

use quote::ToTokens;
use statecov_analysis::arguments::{check_reading, refuse_waiting};
use statecov_analysis::function::Function;
use statecov_analysis::place::{self, Place, Role, Way};
use statecov_analysis::syntax;
use syn::Expr;

use crate::names::RUNTIME;

/// The machine's functions, among which a getter is looked for.
pub(crate) type Getters<'a> = &'a [Function<'a>];

/// The function with this name.
pub(super) fn getter<'a>(getters: Getters<'a>, name: &str) -> Option<Function<'a>> {
    getters.iter().copied().find(|it| it.name() == name)
}

/// The runtime's `Read`: a function that goes on from `__statecov_root`.
pub(crate) fn reader(statements: &str) -> String {
    format!("|__statecov_root, __statecov_out| {{ {statements} }}")
}

/// What reads a state whose variable has no value yet.
pub(crate) const NO_STATE_YET: &str = "|_, out| out.unreadable()";

/// Goes on from what `__statecov_root` leads to through std's pointers.
fn peeled(statements: &str) -> String {
    format!(
        "{RUNTIME}::peel!(__statecov_root).read(__statecov_out, {});",
        reader(statements)
    )
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Link {
    Field(String),
    Deref,
    /// A call that only gives a reference, with its dot.
    View(String),
    /// Opens an `Option` or a `Result`.
    Open,
    /// With the call that tries the lock.
    Lock(String),
    /// An index that `get` can try.
    Item(String),
    /// Any other call or index, with its dot or brackets.
    Call(String),
    /// Any other expression, in which `__statecov_instance` stands for a reference to the variable.
    Whole(String),
}

/// A place, and the links by which a probe reads it.
pub(crate) struct StatePath {
    pub place: Place,
    links: Vec<Link>,
    /// If the value is worked out from the instance as a whole: the fields that go into it.
    pub inputs: Option<BTreeSet<String>>,
    /// For each field, the method of its struct that reads on from there, if the field may be out of sight.
    pub handovers: Vec<Option<String>>,
}

impl StatePath {
    /// An expression that is more than a variable with fields and calls must use `root`.
    pub fn of(expr: &Expr, root: &str, getters: Getters) -> Result<Self, String> {
        check_reading(expr, root)?;
        // A getter is opened up, so that writes of its field are seen and its locks are left alone.
        let method = |name: &str| getter(getters, name);
        let place = Place::with_getters(expr, &method)
            .filter(|it| !it.ways().any(|way| matches!(way, Way::Unsafe)));
        let mut path = match place {
            Some(place) => Self::along(place, false),
            None => Self::whole(root, &syntax::text(&from_instance(expr, root))),
        };
        let (inputs, called) = place::read_by(expr, &path.place.root, &method);
        let is_own_call = matches!(
            path.links.iter().find(|it| **it != Link::Deref),
            Some(Link::Call(_) | Link::Whole(_))
        );
        if is_own_call || path.links.iter().any(Link::needs_instance) {
            called
                .iter()
                .try_for_each(|it| refuse_waiting(it.body, &syntax::text(expr)))?;
            path.inputs = Some(inputs);
        }
        Ok(path)
    }

    fn whole(root: &str, text: &str) -> Self {
        Self {
            place: Place::variable(root),
            links: vec![Link::Whole(text.to_owned())],
            inputs: None,
            handovers: Vec::new(),
        }
    }

    /// For fields that can only be copied.
    pub fn copied(place: &Place) -> Self {
        let fields: String = place.fields().map(|name| format!(".{name}")).collect();
        let inputs = place.fields().take(1).map(str::to_owned).collect();
        Self {
            inputs: Some(inputs),
            ..Self::whole(&place.root, &format!("{{ __statecov_instance{fields} }}"))
        }
    }

    /// `can_get` says that each index can be tried with `get`.
    pub fn along(place: Place, can_get: bool) -> Self {
        let mut links = Vec::new();
        let own = |text: &str| {
            text.parse()
                .map_or(text.to_owned(), |it: proc_macro2::TokenStream| {
                    syntax::text(&from_instance(&it, &place.root))
                })
        };
        for way in place.ways() {
            match (way, links.last()) {
                (Way::Borrow | Way::Await | Way::Copy | Way::Unsafe, _) => {}
                // A lock's link stands for the whole way to its value.
                (Way::Unwrap | Way::Deref, Some(Link::Lock(_))) | (Way::Deref, None) => {}
                (Way::Field(name), _) => links.push(Link::Field(name.clone())),
                (Way::Deref, _) => links.push(Link::Deref),
                (Way::Index(index), _) if can_get => links.push(Link::Item(own(index))),
                (Way::Index(index), _) => links.push(Link::Call(format!("[{}]", own(index)))),
                (Way::Unwrap, _) => links.push(Link::Open),
                (Way::Call(Role::Lock { attempt }, _), _) => {
                    links.push(Link::Lock(format!(".{attempt}()")))
                }
                (Way::Call(Role::View, call), _) => links.push(Link::View(shared_call(call))),
                (Way::Call(_, call), _) => {
                    links.push(Link::Call(format!(".{}", own(&shared_call(call)[1..]))))
                }
            }
        }
        Self {
            place,
            links,
            inputs: None,
            handovers: Vec::new(),
        }
    }

    /// Whether it is no place at all.
    pub fn is_whole(&self) -> bool {
        matches!(self.links[..], [Link::Whole(_)])
    }

    pub fn is_bare(&self) -> bool {
        self.links.is_empty()
    }

    /// Whether the value has the type of the last field, but for cells and locks.
    pub fn is_plain(&self) -> bool {
        self.links.iter().all(|link| match link {
            Link::Call(call) => call.replace(' ', "") == ".get()",
            other => !matches!(other, Link::Whole(_) | Link::Item(_) | Link::View(_)),
        })
    }

    /// Whether some of the user's code must run to read it, so that no probe sees all of its writes.
    pub fn is_opaque(&self) -> bool {
        self.links
            .iter()
            .any(|link| matches!(link, Link::Call(_) | Link::Whole(_)))
    }

    /// The variable with the fields that directly follow it, and how many links those are.
    pub fn plain_prefix(&self) -> (String, usize) {
        let count = self
            .links
            .iter()
            .take_while(|link| matches!(link, Link::Field(_)))
            .count();
        let count = if self.inputs.is_some() { 0 } else { count };
        (self.place.names()[..=count].join("."), count)
    }

    /// The position among the links of each field.
    fn field_links(&self) -> impl Iterator<Item = usize> {
        (0..self.links.len()).filter(|&at| matches!(self.links[at], Link::Field(_)))
    }

    /// Statements that name the state from the struct that has this one of its fields.
    pub fn walk_from_owner(&self, field: usize, has_names: bool) -> String {
        self.enter(self.field_links().nth(field).unwrap_or(0), has_names)
    }

    fn enter(&self, link: usize, has_names: bool) -> String {
        let Some(Link::Field(name)) = self.links.get(link) else {
            return self.walk(link, has_names);
        };
        let rest = reader(&self.walk(link + 1, has_names));
        format!("__statecov_out.field(__statecov_root, &__statecov_root.{name}, {rest});")
    }

    /// Statements that name the state from the variable, and tell the runtime of each place on the way.
    pub fn walk_from_root(&self, has_names: bool) -> String {
        match self.links.first() {
            _ if self.inputs.is_some() => self.computed(0, has_names),
            None => self.walk_from(0, has_names),
            Some(_) => self.enter(0, has_names),
        }
    }

    /// The same from the value that so many links lead to, which is the first place.
    pub fn walk_from(&self, links: usize, has_names: bool) -> String {
        match self.inputs {
            Some(_) => self.computed(0, has_names),
            None => format!(
                "__statecov_out.at(__statecov_root, {});",
                reader(&self.walk(links, has_names))
            ),
        }
    }

    fn walk(&self, at: usize, has_names: bool) -> String {
        let rest = || reader(&self.walk(at + 1, has_names));
        let attempted = |call: &str| {
            peeled(&format!(
                "__statecov_out.wind(); match {RUNTIME}::name::Attempt::attempt(__statecov_root{call}) {{ \
                 {RUNTIME}::Some(__statecov_held) => __statecov_out.at(__statecov_held, {}), _ => __statecov_out.unreadable() }}",
                rest()
            ))
        };
        match self.links.get(at) {
            None => {
                format!("{RUNTIME}::write_name!(__statecov_out, {has_names}, *__statecov_root);")
            }
            Some(Link::Field(_)) => {
                let field = self.field_links().take_while(|&it| it < at).count();
                peeled(&match self.handovers.get(field) {
                    Some(Some(method)) => format!(
                        "__statecov_out.field(__statecov_root, __statecov_root.{method}_owner(), |it, out| it.{method}(out));"
                    ),
                    _ => self.enter(at, has_names),
                })
            }
            Some(Link::View(_)) => self.walk(at + 1, has_names),
            Some(Link::Deref) => format!(
                "__statecov_out.field(__statecov_root, &**__statecov_root, {});",
                rest()
            ),
            Some(Link::Open) => attempted(".as_ref()"),
            Some(Link::Item(index)) => attempted(&format!(".get({index})")),
            Some(Link::Lock(call)) => {
                let is_plain = self.links[at..]
                    .iter()
                    .all(|it| !matches!(it, Link::Call(_) | Link::Deref));
                let attempt =
                    format!("|| {RUNTIME}::name::Attempt::attempt(__statecov_root{call})");
                peeled(&format!(
                    "__statecov_out.locked(__statecov_root, {is_plain}, {attempt}, {});",
                    rest()
                ))
            }
            Some(Link::Call(call)) if call.starts_with(".load") => peeled(&format!(
                "if __statecov_out.exclude_sharers() {{ {} }}",
                self.computed(at, has_names)
            )),
            Some(Link::Call(_) | Link::Whole(_)) => peeled(&self.computed(at, has_names)),
        }
    }

    fn computed(&self, skipped: usize, has_names: bool) -> String {
        format!(
            "__statecov_out.compute(); {}",
            self.naming("(*__statecov_root)", skipped, has_names)
        )
    }

    /// Statements that write the value's name, starting from `base` after some of the links.
    pub fn naming(&self, base: &str, skipped: usize, has_names: bool) -> String {
        let (statements, value) = self.access(base, skipped);
        format!("{{ {statements} {RUNTIME}::write_name!(__statecov_out, {has_names}, {value}); }}")
    }

    /// Statements that give up if the value cannot be read now, and the value after them.
    pub fn access(&self, base: &str, skipped: usize) -> (String, String) {
        let (mut statements, mut value) = (String::new(), base.to_owned());
        if self.links.iter().any(Link::needs_instance) {
            statements = format!("let __statecov_instance = &{base};");
        }
        for (at, link) in self.links.iter().enumerate().skip(skipped) {
            let follows_place = at > 0
                && matches!(
                    self.links[at - 1],
                    Link::Field(_) | Link::Lock(_) | Link::Item(_)
                );
            let mut attempt = |call: &str| {
                statements += &format!(
                    "let {RUNTIME}::Some(__statecov_held) = {RUNTIME}::name::Attempt::attempt({value}{call}) \
                     else {{ return __statecov_out.unreadable() }};"
                );
            };
            value = match link {
                Link::Field(name) => format!("{value}.{name}"),
                Link::View(text) | Link::Call(text) => format!("{value}{text}"),
                Link::Deref => format!("(*{value})"),
                Link::Whole(text) => format!("({text})"),
                Link::Open => {
                    attempt(if follows_place { ".as_ref()" } else { "" });
                    "__statecov_held".to_owned()
                }
                Link::Item(index) => {
                    attempt(&format!(".get({index})"));
                    "(*__statecov_held)".to_owned()
                }
                Link::Lock(call) => {
                    attempt(call);
                    "(*__statecov_held)".to_owned()
                }
            };
        }
        (statements, value)
    }
}

impl Link {
    fn needs_instance(&self) -> bool {
        matches!(self, Self::Item(text) | Self::Call(text) | Self::Whole(text) if text.contains("__statecov_instance"))
    }
}

/// The tokens, with a reference to the instance in the place of its variable.
fn from_instance(code: &impl ToTokens, root: &str) -> proc_macro2::TokenStream {
    syntax::substituted(code.to_token_stream(), &|word| {
        (word == root).then(|| quote::quote!(__statecov_instance))
    })
}

/// Whether an argument is an atomic operation's ordering.
pub(crate) fn is_ordering(argument: &Expr) -> bool {
    const ORDERINGS: [&str; 5] = ["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];
    matches!(argument, Expr::Path(it) if ORDERINGS.contains(&&*syntax::last_name(&it.path)))
}

/// A call as it can be made through a shared reference, in any impl.
fn shared_call(call: &syn::ExprMethodCall) -> String {
    let name = match call.method.to_string().as_str() {
        "as_mut" => "as_ref".to_owned(),
        "as_deref_mut" => "as_deref".to_owned(),
        other => other.to_owned(),
    };
    // An ordering's name need not be in scope, and a weak one is enough.
    let argument = |argument: &Expr| match is_ordering(argument) {
        true => format!("{RUNTIME}::Relaxed"),
        false => syntax::text(argument),
    };
    let arguments: Vec<String> = call.args.iter().map(argument).collect();
    format!(
        ".{name}{}({})",
        syntax::text(&call.turbofish),
        arguments.join(", ")
    )
}
