//! The structs whose fields may hold a type's state: itself, and those that it holds and only keeps data in.

use syn::{Item, Type};

use super::usage::Usage;
use crate::function::{Function, functions};
use crate::items::Located;
use crate::krate::Crate;
use crate::place::Place;
use crate::syntax::{self, segments};
use crate::types::{pointee, type_arguments, type_name};

/// How many structs a way may pass.
const LONGEST_WAY: usize = 4;

/// A struct, as an outer one reaches it.
#[derive(Clone)]
pub(super) struct Holder<'a> {
    /// From the outer one to this one.
    pub way: Vec<&'a Located<'a>>,
    /// `self` and the fields that lead here.
    pub names: Vec<String>,
    /// The same as Rust, with the calls that open each lock.
    pub expression: String,
    pub is_locked: bool,
    /// Whether the outer one's `deref` lends it its fields.
    pub is_deref: bool,
}

impl<'a> Holder<'a> {
    pub fn located(&self) -> &'a Located<'a> {
        self.way[self.way.len() - 1]
    }
}

/// Those that take `self`.
pub(super) fn methods<'f>(functions: &[Function<'f>]) -> Vec<Function<'f>> {
    let has_self = |it: &&Function| it.signature.receiver().is_some();
    functions.iter().filter(has_self).copied().collect()
}

impl<'a> Crate<'a> {
    pub(super) fn holders(&self, outer: &'a Located<'a>, methods: &[Function]) -> Vec<Holder<'a>> {
        let own = Holder {
            way: vec![outer],
            names: vec!["self".to_owned()],
            expression: "self".to_owned(),
            is_locked: false,
            is_deref: false,
        };
        let mut found = vec![own.clone()];
        let mut next = 0;
        while let Some(holder) = found.get(next).filter(|it| it.way.len() < LONGEST_WAY) {
            found.extend(self.inside(holder));
            next += 1;
        }
        let deref = methods.iter().find(|it| it.name() == "deref");
        if let Some(lent) = deref.and_then(|it| Place::of_getter(*it, &|_| None))
            && let Some(target) = found[1..].iter_mut().find(|it| it.names == lent.names())
        {
            (target.names, target.expression) = (own.names, own.expression);
            target.is_deref = true;
        }
        found
    }

    /// The crate's structs that a holder's fields hold.
    fn inside(&self, holder: &Holder<'a>) -> Vec<Holder<'a>> {
        let outer = holder.located();
        let Item::Struct(it) = &*outer.item else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for (member, field) in it.fields.members().zip(&it.fields) {
            let (of, opening) = self.opened(&outer.module, &field.ty);
            let inner = self.resolver.item_of(&outer.module, of);
            if let Some(inner) = inner.filter(|it| matches!(*it.item, Item::Struct(_)))
                && syntax::conditions(&field.attrs).is_empty()
            {
                let (mut next, name) = (holder.clone(), syntax::text(&member));
                next.way.push(inner);
                next.expression += &format!(".{name}{opening}");
                next.names.push(name);
                next.is_locked |= !opening.is_empty();
                found.push(next);
            }
        }
        found
    }

    /// What a type holds behind pointers and locks, with the calls that open those locks.
    fn opened<'t>(&self, module: &[String], of: &'t Type) -> (&'t Type, String) {
        if let Some((_, inner)) = pointee(of) {
            return self.opened(module, inner);
        }
        let (Type::Path(path), Some(name), [.., inner]) =
            (of, type_name(of), &type_arguments(of)[..])
        else {
            return (of, String::new());
        };
        let call = match &*name {
            "Mutex" => ".lock()",
            "RwLock" => ".read()",
            "RefCell" => ".borrow()",
            _ => return (of, String::new()),
        };
        let is_of_std =
            self.resolver
                .is_foreign(module, &segments(&path.path), &["std", "sync", &name]);
        let (held, rest) = self.opened(module, inner);
        let unwrap = if is_of_std { ".unwrap()" } else { "" };
        (held, format!("{call}{unwrap}{rest}"))
    }

    /// The methods by which a struct writes a field as it is told. None if it is a machine itself: its methods
    /// choose by the state, or any crate can call them.
    pub(super) fn setters(&self, of: &Located, field: &str) -> Option<Vec<String>> {
        let (path, is_public) = match &*of.item {
            Item::Struct(it) => (of.path()?, syntax::is_public(&it.vis)),
            _ => return None,
        };
        let is_own = |it: &&Located| !it.is_test && self.resolver.self_type(it).contains(&path);
        let impls = self.items.iter().filter(is_own);
        let own = methods(&Vec::from_iter(impls.flat_map(|it| functions(&it.item))));
        let mut setters: Vec<String> = Vec::new();
        // A setter may call another.
        loop {
            let usage = |method: &Function| {
                let names = vec!["self".to_owned(), field.to_owned()];
                Usage::of_inner(names, false, setters.clone(), std::slice::from_ref(method))
            };
            let writers: Vec<_> = own.iter().map(|it| (it, usage(it))).collect();
            let writers: Vec<_> = writers.iter().filter(|it| it.1.writes > 0).collect();
            if writers
                .iter()
                .any(|(it, usage)| usage.is_tested || (is_public && !it.is_private))
            {
                return None;
            } else if writers.len() == setters.len() {
                return Some(setters);
            }
            setters = writers.iter().map(|it| it.0.name()).collect();
        }
    }
}
