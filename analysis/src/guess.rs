//! Guesses which named type an expression is, or holds. Only rustc knows, so whatever rests on a guess is checked.

use syn::{Expr, Item, Pat, ReturnType, Type};

use crate::items::Located;
use crate::place;
use crate::result::{self, Making};
use crate::signatures::Signatures;
use crate::syntax;
use crate::types::{held, type_name};

/// What makes a holder of its argument.
const WRAPPERS: [&str; 9] = [
    "Box", "Rc", "Arc", "Pin", "Cell", "RefCell", "Mutex", "RwLock", "Some",
];

/// Methods that give some of their receiver's items.
const SELECTING: [&str; 9] = [
    "filter",
    "find",
    "rev",
    "skip",
    "take",
    "skip_while",
    "take_while",
    "copied",
    "cloned",
];

/// Methods that call a closure with each item of their receiver, besides those.
const VISITING: [&str; 17] = [
    "any",
    "all",
    "position",
    "for_each",
    "try_for_each",
    "map",
    "filter_map",
    "find_map",
    "flat_map",
    "retain",
    "retain_mut",
    "partition",
    "inspect",
    "and_then",
    "is_some_and",
    "is_none_or",
    "map_or",
];

/// Words in the names of functions that give an instance which has had a life before.
const LOADING: [&str; 19] = [
    "by",
    "find",
    "load",
    "get",
    "fetch",
    "read",
    "lookup",
    "select",
    "query",
    "take",
    "restore",
    "resume",
    "decode",
    "parse",
    "deserialize",
    "row",
    "json",
    "bytes",
    "snapshot",
];

/// A struct or an enum, whatever pointers, locks and collections are around it.
#[derive(Clone)]
pub enum Guess<'a> {
    Own(&'a Located<'a>),
    /// Another crate's, or one that a macro defines.
    Named(String),
}

impl Guess<'_> {
    pub fn name(&self) -> String {
        match self {
            Self::Own(it) => it.name().unwrap_or_default(),
            Self::Named(name) => name.clone(),
        }
    }
}

/// How a variable has its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// The function has just made it.
    Built,
    /// By a `&mut`.
    Lent,
    /// By a raw pointer.
    Pointer,
    Other,
}

pub struct Variable<'a> {
    pub name: String,
    pub of: Option<Guess<'a>>,
    pub binding: Binding,
    /// Whether it is declared with `mut`.
    pub is_mutable: bool,
}

/// What names mean at one point of the source.
pub struct Scope<'a> {
    pub signatures: &'a Signatures<'a>,
    pub module: Vec<String>,
    /// What `Self` is.
    pub own: Option<Guess<'a>>,
    /// Latest last.
    pub variables: Vec<Variable<'a>>,
}

impl<'a> Scope<'a> {
    /// The position of the variable that an expression is.
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(it) = expr else { return None };
        let name = it.path.get_ident()?;
        self.variables.iter().rposition(|it| name == &it.name)
    }

    pub fn variable(&self, expr: &Expr) -> Option<&Variable<'a>> {
        self.variables.get(self.position(expr)?)
    }

    pub fn of_type(&self, of: &Type) -> Option<Guess<'a>> {
        self.of_type_in(&self.module, of, self.own.as_ref())
    }

    fn of_type_in(
        &self,
        module: &[String],
        of: &Type,
        own: Option<&Guess<'a>>,
    ) -> Option<Guess<'a>> {
        let named = self
            .signatures
            .types_in(module, of)
            .into_iter()
            .find_map(|(module, of)| match type_name(of)? {
                name if name == "Self" => own.cloned(),
                _ => self.signatures.resolver.item_of(module, of).map(Guess::Own),
            });
        named.or_else(|| type_name(held(of)).map(Guess::Named))
    }

    /// The type that a struct's literal or pattern names.
    pub fn of_path(&self, path: &[String]) -> Option<Guess<'a>> {
        let name = path
            .last()
            .filter(|it| it.starts_with(char::is_uppercase))?;
        if name == "Self" {
            return self.own.clone();
        }
        Some(
            self.item(path)
                .map_or_else(|| Guess::Named(name.clone()), Guess::Own),
        )
    }

    fn item(&self, path: &[String]) -> Option<&'a Located<'a>> {
        let resolver = self.signatures.resolver;
        resolver.definition(resolver.resolve(&self.module, path).first()?)
    }

    fn result(
        &self,
        module: &[String],
        signature: &syn::Signature,
        own: Option<&Guess<'a>>,
    ) -> Option<Guess<'a>> {
        match &signature.output {
            ReturnType::Type(_, of) => self.of_type_in(module, of, own),
            ReturnType::Default => None,
        }
    }

    /// What a type's own function returns. None if it has no such function.
    fn of_method(&self, of: &Guess<'a>, name: &str) -> Option<Option<Guess<'a>>> {
        let Guess::Own(owner) = of else { return None };
        let (function, home) = self.signatures.method(owner, name)?;
        Some(self.result(&home.module, function.signature, Some(of)))
    }

    pub fn of(&self, expr: &Expr) -> Option<Guess<'a>> {
        match expr {
            Expr::Path(it) if it.path.segments.len() > 1 => {
                self.of_path(syntax::segments(&it.path).split_last()?.1)
            }
            Expr::Path(_) => self.variable(expr)?.of.clone(),
            Expr::Struct(it) => self.of_path(&syntax::segments(&it.path)),
            Expr::Field(it) => {
                let Guess::Own(owner) = self.of(&it.base)? else {
                    return None;
                };
                let (field, _) = self
                    .signatures
                    .resolver
                    .field(owner, &syntax::text(&it.member))?;
                self.of_type_in(&owner.module, &field.ty, Some(&Guess::Own(owner)))
            }
            Expr::MethodCall(it) => {
                let (receiver, name) = (self.of(&it.receiver)?, syntax::plain(&it.method));
                let passes = (place::is_passage(&name) && name != "project")
                    || name == "clone"
                    || name == "get"
                    || SELECTING.contains(&&*name);
                self.of_method(&receiver, &name)
                    .unwrap_or(passes.then_some(receiver))
            }
            Expr::Call(it) => self.of_call(it),
            Expr::Reference(it) => self.of(&it.expr),
            Expr::Try(it) => self.of(&it.expr),
            Expr::Await(it) => self.of(&it.base),
            _ => self.of(place::base(expr)?),
        }
    }

    /// What a method such as `filter` calls its closure with.
    pub fn of_item(&self, call: &syn::ExprMethodCall) -> Option<Guess<'a>> {
        let name = syntax::plain(&call.method);
        let is_known = SELECTING.contains(&&*name) || VISITING.contains(&&*name);
        let of = is_known.then(|| self.of(&call.receiver))??;
        let is_own = matches!(of, Guess::Own(_)) && self.of_method(&of, &name).is_none();
        is_own.then_some(of)
    }

    fn of_call(&self, call: &syn::ExprCall) -> Option<Guess<'a>> {
        let Expr::Path(function) = &*call.func else {
            return None;
        };
        let path = syntax::segments(&function.path);
        let (name, before) = path.split_last()?;
        if WRAPPERS.contains(&before.last().unwrap_or(name).as_str()) {
            return self.of(call.args.first()?);
        }
        if let Some(owner) = self.of_path(before) {
            return self.of_method(&owner, name).unwrap_or(Some(owner));
        }
        match self.item(&path).map(|it| (it, &*it.item)) {
            Some((home, Item::Fn(it))) => self.result(&home.module, &it.sig, None),
            _ => self.of_path(&path),
        }
    }

    /// Whether a call is of a function of the type that it gives, or wraps what one makes.
    fn is_constructor(&self, call: &syn::ExprCall) -> bool {
        let Expr::Path(function) = &*call.func else {
            return false;
        };
        let path = syntax::segments(&function.path);
        let Some((_, before @ [.., owner])) = path.split_last() else {
            return false;
        };
        if WRAPPERS.contains(&owner.as_str()) {
            return call
                .args
                .first()
                .is_some_and(|it| self.binding(it) == Binding::Built);
        }
        self.of_path(before).map(|it| it.name()) == self.of_call(call).map(|it| it.name())
    }

    /// Whether a type's function gives an instance that was there before, as `Order::find(db, id)` does.
    fn loads(&self, call: &syn::ExprCall) -> bool {
        let Expr::Path(function) = &*call.func else {
            return false;
        };
        let path = syntax::segments(&function.path);
        let Some((name, before)) = path.split_last() else {
            return false;
        };
        // `with_read_timeout` reads nothing.
        let mut words = name
            .split('_')
            .take_while(|it| !matches!(*it, "with" | "new"));
        // `from` says nothing, but what it is given may.
        let converts_loaded =
            matches!(&**name, "from" | "try_from") && syntax::has_word(&call.args, &LOADING);
        let is_named_so = converts_loaded || words.any(|word| LOADING.contains(&word));
        let Some(Guess::Own(owner)) = self.of_path(before) else {
            return is_named_so;
        };
        let Some((callee, _)) = self.signatures.method(owner, name) else {
            return is_named_so;
        };
        let takes_source = !callee.signature.inputs.is_empty();
        match result::making(callee.body, &owner.name().unwrap_or_default()) {
            Making::Anew => false,
            Making::Unclear => is_named_so,
            Making::Nothing => is_named_so || (takes_source && !name.starts_with("new")),
        }
    }

    fn binding(&self, value: &Expr) -> Binding {
        let is_known = |it: &Expr| {
            self.variable(it).is_some_and(|it| {
                matches!(it.of, Some(Guess::Own(_))) && it.binding != Binding::Built
            })
        };
        match value {
            Expr::Reference(it) if it.mutability.is_some() => Binding::Lent,
            Expr::RawAddr(_) => Binding::Pointer,
            Expr::Cast(it) if matches!(*it.ty, Type::Ptr(_)) => Binding::Pointer,
            Expr::Macro(it) if syntax::last_name(&it.mac.path) == "addr_of_mut" => Binding::Pointer,
            Expr::MethodCall(it) if it.method.to_string().ends_with("_ptr") => Binding::Pointer,
            Expr::MethodCall(it) if it.method.to_string().ends_with("_mut") => Binding::Lent,
            Expr::Struct(it) if !it.rest.as_deref().is_some_and(is_known) => Binding::Built,
            Expr::Call(it) if self.is_constructor(it) => {
                let is_given = |argument: &Expr| {
                    is_known(argument)
                        && self.of(argument).map(|it| it.name())
                            == self.of(value).map(|it| it.name())
                };
                if it.args.iter().any(is_given) || self.loads(it) {
                    Binding::Other
                } else {
                    Binding::Built
                }
            }
            Expr::Try(it) => self.binding(&it.expr),
            _ => self
                .variable(value)
                .map(|it| it.binding)
                .filter(|&it| it != Binding::Built)
                .unwrap_or(Binding::Other),
        }
    }

    /// Brings the variables of a pattern into scope.
    pub fn bind(&mut self, pattern: &Pat, value: Option<&Expr>) {
        let binding = value.map_or(Binding::Other, |it| self.binding(it));
        self.bind_as(pattern, value.and_then(|it| self.of(it)), binding);
    }

    /// The same for a closure's parameter.
    pub fn bind_item(&mut self, pattern: &Pat, of: Option<Guess<'a>>) {
        match pattern {
            Pat::Reference(it) => self.bind_item(&it.pat, of),
            _ => self.bind_as(pattern, of, Binding::Other),
        }
    }

    /// Notes that a place gets another value. If it is a variable, that need not be one which the function has made.
    pub fn replace(&mut self, place: &Expr) {
        if let Some(at) = self
            .position(place)
            .filter(|&at| self.variables[at].binding == Binding::Built)
        {
            self.variables[at].binding = Binding::Other;
        }
    }

    /// The same for a parameter.
    pub fn bind_typed(&mut self, it: &syn::PatType, otherwise: Binding) {
        let binding = match &*it.ty {
            Type::Reference(it) if it.mutability.is_some() => Binding::Lent,
            Type::Ptr(_) => Binding::Pointer,
            _ => otherwise,
        };
        self.bind_as(&it.pat, self.of_type(&it.ty), binding);
    }

    fn bind_as(&mut self, pattern: &Pat, of: Option<Guess<'a>>, binding: Binding) {
        match pattern {
            Pat::Type(it) => self.bind_typed(it, binding),
            Pat::TupleStruct(it) if matches!(&*syntax::last_name(&it.path), "Some" | "Ok") => {
                it.elems
                    .iter()
                    .for_each(|it| self.bind_as(it, of.clone(), binding));
            }
            _ => {
                let (mut of, is_lent) = match pattern {
                    Pat::Ident(it) => (of, it.by_ref.is_some()),
                    _ => (None, false),
                };
                let binding = if is_lent { Binding::Lent } else { binding };
                for name in syntax::bound_names(pattern) {
                    self.variables.push(Variable {
                        name,
                        of: of.take(),
                        binding,
                        is_mutable: matches!(pattern, Pat::Ident(it) if it.mutability.is_some()),
                    });
                }
            }
        }
    }
}
