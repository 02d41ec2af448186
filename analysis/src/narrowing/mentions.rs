//! The names of the workspace's functions that a definition may call.

use std::collections::HashSet;

use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use super::outline::Kind;
use super::workspace::{Id, Workspace};
use crate::syntax;
use crate::types::{referent, type_name};

/// A method that is called on one of these is never an inherent one of what it holds.
const COLLECTIONS: [&str; 8] = [
    "Vec",
    "String",
    "VecDeque",
    "BinaryHeap",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
];

/// Without `with_free`, only those that may be methods.
pub(super) fn mentions<'a>(
    workspace: &'a Workspace<'a>,
    id: Id,
    with_free: bool,
) -> HashSet<String> {
    let mut found = Mentions {
        workspace,
        id,
        with_free,
        names: HashSet::new(),
        variable_calls: Vec::new(),
        collections: HashSet::new(),
        other_variables: HashSet::new(),
    };
    match &workspace.get(id).kind {
        Kind::Function(function) => {
            found.visit_signature(function.signature);
            found.visit_block(function.body);
        }
        Kind::Constant(value) => found.visit_expr(value),
        _ => {}
    }
    for (variable, method) in found.variable_calls {
        if !found.collections.contains(&variable) || found.other_variables.contains(&variable) {
            found.names.insert(method);
        }
    }
    found.names
}

struct Mentions<'a> {
    workspace: &'a Workspace<'a>,
    id: Id,
    with_free: bool,
    names: HashSet<String>,
    /// Each method that is called on a variable, after that variable.
    variable_calls: Vec<(String, String)>,
    /// The variables that are bound to a collection somewhere.
    collections: HashSet<String>,
    /// Those that are bound to anything else somewhere.
    other_variables: HashSet<String>,
}

impl Mentions<'_> {
    fn is_collection(&self, name: &str) -> bool {
        COLLECTIONS.contains(&name) && self.workspace.named(name, |_| true).is_empty()
    }

    fn makes_collection(&self, value: &Expr) -> bool {
        match value {
            Expr::Macro(it) => it.mac.path.is_ident("vec"),
            Expr::Call(it) if let Expr::Path(function) = &*it.func => {
                matches!(&syntax::segments(&function.path)[..], [.., of, name]
                    if self.is_collection(of) && matches!(&**name, "new" | "with_capacity"))
            }
            _ => false,
        }
    }

    fn is_own_collection(&self, field: &syn::ExprField) -> bool {
        let (Expr::Path(base), syn::Member::Named(name)) = (&*field.base, &field.member) else {
            return false;
        };
        let owner = self.workspace.owner(self.id);
        let of = self.workspace.field(&owner, None, &syntax::plain(name));
        base.path.is_ident("self") && of.wrappers().take(1).any(|it| self.is_collection(it))
    }
}

impl Visit<'_> for Mentions<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        match (&local.pat, &local.init) {
            (Pat::Ident(it), Some(init)) if self.makes_collection(&init.expr) => {
                self.collections.insert(syntax::plain(&it.ident));
                self.visit_local_init(init);
            }
            _ => visit::visit_local(self, local),
        }
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        match (&*typed.pat, type_name(referent(&typed.ty))) {
            (Pat::Ident(it), Some(of)) if self.is_collection(&of) => {
                self.collections.insert(syntax::plain(&it.ident));
            }
            _ => visit::visit_pat_type(self, typed),
        }
    }

    fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
        self.other_variables.insert(syntax::plain(&it.ident));
        visit::visit_pat_ident(self, it);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let method = syntax::plain(&call.method);
        match &*call.receiver {
            Expr::Path(it) if let Some(variable) = it.path.get_ident() => {
                self.variable_calls.push((syntax::plain(variable), method));
            }
            Expr::Field(it) if self.is_own_collection(it) => {}
            _ => _ = self.names.insert(method),
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        // A method is never named by one word alone.
        if self.with_free || path.path.segments.len() > 1 || path.qself.is_some() {
            self.names.insert(syntax::last_name(&path.path));
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        syntax::each_word(call.tokens.clone(), &mut |word| {
            self.names.insert(syntax::plain(word));
        });
    }
}
