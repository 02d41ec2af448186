//! What a function does with the variable that holds its instance.

use syn::visit::{self, Visit};
use syn::{Block, Expr, ReceiverKind, Stmt};

use crate::place::{self, Methods};
use crate::{macro_call, syntax, write};

/// What a body does with a variable.
#[derive(Default)]
pub struct Conduct {
    /// Whether it gives the instance, or a field that leads to the state, to other code.
    pub hands_on: bool,
    /// Whether it may move the instance, other than by returning it.
    pub moves: bool,
    /// Whether it makes a struct or calls a type's function, and so may make another instance.
    pub builds: bool,
    /// Whether it makes a raw pointer, which may outlast the call.
    pub makes_pointer: bool,
}

struct Search<'s, 'a> {
    root: &'s str,
    leads_to_state: &'s dyn Fn(&str) -> bool,
    methods: Methods<'s, 'a>,
    found: Conduct,
}

impl Conduct {
    /// `leads_to_state` tells the fields of the variable that do.
    pub fn of(
        body: &Block,
        root: &str,
        leads_to_state: &dyn Fn(&str) -> bool,
        methods: Methods,
    ) -> Self {
        let mut search = Search {
            root,
            leads_to_state,
            methods,
            found: Self::default(),
        };
        match body.stmts.split_last() {
            Some((Stmt::Expr(tail, None), before)) => {
                before.iter().for_each(|it| search.visit_stmt(it));
                search.returned(tail);
            }
            _ => search.visit_block(body),
        }
        search.found
    }
}

impl Search<'_, '_> {
    fn is_root(&self, expr: &Expr) -> bool {
        syntax::is_variable(syntax::without_parentheses(expr), self.root)
    }

    /// Whether a place is the instance, or starts with a field that leads to the state.
    fn reaches_state(&self, expr: &Expr) -> bool {
        match (expr, place::base(expr)) {
            (Expr::Field(it), Some(base)) if self.is_root(base) => {
                (self.leads_to_state)(&syntax::text(&it.member))
            }
            (_, Some(base)) => self.reaches_state(base),
            _ => self.is_root(expr),
        }
    }

    fn returned(&mut self, value: &Expr) {
        match value {
            _ if self.is_root(value) => {}
            Expr::Call(it) if matches!(&*syntax::text(&it.func), "Ok" | "Err" | "Some") => {
                it.args.iter().for_each(|it| self.returned(it));
            }
            _ => self.visit_expr(value),
        }
    }

    /// Walks a place, which is not moved by being named.
    fn place(&mut self, expr: &Expr) {
        if let Expr::Index(it) = expr {
            self.visit_expr(&it.index);
        }
        match place::base(expr) {
            Some(base) => self.place(base),
            None if self.is_root(expr) => {}
            None => self.visit_expr(expr),
        }
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) {
        let name = syntax::plain(&call.method);
        let own = (self.methods)(&name).filter(|_| self.is_root(&call.receiver));
        match own.and_then(|it| it.signature.receiver()) {
            Some(receiver) => {
                self.found.moves |= !matches!(receiver.kind, ReceiverKind::Reference(..))
            }
            None if write::is_reader(&name) => {}
            None => {
                self.found.hands_on |= self.reaches_state(&call.receiver);
                self.found.moves |= self.is_root(&call.receiver);
            }
        }
        self.found.makes_pointer |= name.ends_with("_ptr") && self.reaches_state(&call.receiver);
        self.place(&call.receiver);
        call.args.iter().for_each(|it| self.visit_expr(it));
    }
}

impl Visit<'_> for Search<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            _ if self.is_root(expr) => (self.found.hands_on, self.found.moves) = (true, true),
            Expr::Reference(syn::ExprReference { expr: place, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr: place, .. }) => {
                self.found.hands_on |= self.reaches_state(place);
                self.found.makes_pointer |= matches!(expr, Expr::RawAddr(_));
                self.place(place);
            }
            Expr::Cast(it) => {
                self.found.makes_pointer |= matches!(*it.ty, syn::Type::Ptr(_));
                self.visit_expr(&it.expr);
            }
            Expr::Assign(it) => {
                self.place(&it.left);
                self.visit_expr(&it.right);
            }
            Expr::Unary(it) if self.is_root(&it.expr) => self.found.moves = true,
            Expr::Field(_) | Expr::Index(_) => self.place(expr),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Return(it) => it.expr.iter().for_each(|it| self.returned(it)),
            _ => {
                let is_of_type = |it: &syn::ExprCall| matches!(&*it.func, Expr::Path(it) if it.path.segments.len() > 1);
                self.found.builds |= matches!(expr, Expr::Struct(_))
                    || matches!(expr, Expr::Call(it) if is_of_type(it));
                visit::visit_expr(self, expr);
            }
        }
    }

    fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
        self.found.hands_on |= it.by_ref.is_some();
        visit::visit_pat_ident(self, it);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.found.makes_pointer |= syntax::last_name(&call.path).starts_with("addr_of");
        match macro_call::expressions(call).filter(|_| macro_call::is_standard(call)) {
            Some(arguments) => arguments.iter().for_each(|it| self.place(it)),
            // Hygiene keeps a macro from variables that it is not given.
            None if !macro_call::only_shows(call)
                && syntax::has_word(&call.tokens, &[self.root]) =>
            {
                (self.found.hands_on, self.found.moves, self.found.builds) = (true, true, true);
            }
            None => {}
        }
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.found.hands_on |= matches!(item, syn::Item::Macro(_));
    }
}
