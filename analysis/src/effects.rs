//! What evaluating an expression may do besides giving its value.

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Local, Pat, Stmt, Type, UnOp};

use crate::{macro_call, syntax, types};

/// Whether a `let` can neither run code nor fail. The next statement then starts as often as it does.
pub fn is_quiet(local: &Local) -> bool {
    let Some(init) = &local.init else {
        return true;
    };
    match &local.pat {
        // A declared type may coerce the value through `Deref`.
        Pat::Type(it) => {
            keeps_all(&it.pat)
                && (is_literal(&init.expr) || is_primitive(&it.ty) && is_plain(&init.expr))
        }
        pattern => keeps_all(pattern) && is_plain(&init.expr),
    }
}

/// Whether a pattern is one variable. Any other may leave a part of the value to be dropped.
fn keeps_all(pattern: &Pat) -> bool {
    let Pat::Ident(it) = pattern else {
        return false;
    };
    let is_unit_struct = syntax::plain(&it.ident).starts_with(char::is_uppercase);
    it.subpat.is_none() && !is_unit_struct
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Lit(_))
}

fn is_primitive(of: &Type) -> bool {
    types::type_name(of).is_some_and(|name| {
        types::is_integer(&name) || matches!(&*name, "f32" | "f64" | "bool" | "char")
    })
}

/// Whether an expression only moves, copies and borrows, where no type is expected of it.
fn is_plain(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) | Expr::Closure(_) => true,
        Expr::Paren(it) => is_plain(&it.expr),
        Expr::Reference(it) => is_plain(&it.expr),
        Expr::Tuple(it) => it.elems.iter().all(is_plain),
        // A cast coerces too, and so does an array, to the type of its first element.
        Expr::Cast(it) => is_primitive(&it.ty) && is_plain(&it.expr),
        Expr::Array(it) => it.elems.iter().all(is_literal),
        _ => false,
    }
}

/// Whether a method has the name of one of std's that only look at their receiver.
fn is_query(name: &str) -> bool {
    name.starts_with("is_ascii")
        || matches!(
            name,
            "len" | "is_empty" | "is_some" | "is_none" | "is_ok" | "is_err"
        )
}

/// Whether evaluating this may run a function that changes a state.
pub fn may_call(expr: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr(&mut self, expr: &Expr) {
            match expr {
                Expr::MethodCall(it) if it.args.is_empty() && is_query(&it.method.to_string()) => {
                    self.visit_expr(&it.receiver)
                }
                Expr::Macro(it) if it.mac.path.is_ident("cfg") => {}
                Expr::Path(_) => self.0 |= syntax::variable_name(expr).is_some(),
                Expr::Call(_)
                | Expr::MethodCall(_)
                | Expr::Macro(_)
                | Expr::Await(_)
                | Expr::Block(_)
                | Expr::Unsafe(_) => self.0 = true,
                _ if !self.0 => visit::visit_expr(self, expr),
                _ => {}
            }
        }
    }
    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}

/// Whether the items of a `for` are a range without an end, such as `0..`.
pub fn is_endless(items: &Expr) -> bool {
    matches!(syntax::without_parentheses(items), Expr::Range(it) if it.end.is_none())
}

/// Whether an expression is `unreachable!()` or the like, and nothing more.
pub fn is_unreachable(expr: &Expr) -> bool {
    match expr {
        Expr::Macro(it) => syntax::last_name(&it.mac.path) == "unreachable",
        Expr::Call(it) => {
            matches!(&*it.func, Expr::Path(it) if syntax::last_name(&it.path) == "unreachable_unchecked")
        }
        Expr::Match(_) => is_empty_match(expr),
        Expr::Block(it) => is_unreachable_block(&it.block),
        Expr::Unsafe(it) => is_unreachable_block(&it.block),
        _ => false,
    }
}

/// Whether this is `match x {}`, which compiles only if `x` can have no value. `match run() {}` does start.
fn is_empty_match(expr: &Expr) -> bool {
    matches!(expr, Expr::Match(it) if it.arms.is_empty() && is_variable_or_part(&it.expr))
        && is_as_written(expr)
}

/// False where a rule has a variable, which may stand for a call, or for arms that its template leaves out.
fn is_as_written(code: &impl Spanned) -> bool {
    let text = code.span().source_text();
    text.is_some_and(|it| !it.contains('$'))
}

fn is_variable_or_part(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Paren(it) => is_variable_or_part(&it.expr),
        Expr::Field(it) => is_variable_or_part(&it.base),
        Expr::Unary(it) => matches!(it.op, UnOp::Deref(_)) && is_variable_or_part(&it.expr),
        _ => false,
    }
}

/// Whether a function's body shows that it takes a value which cannot exist.
pub fn cannot_be_called(body: &Block) -> bool {
    let [before @ .., Stmt::Expr(last, _)] = body.stmts.as_slice() else {
        return false;
    };
    is_empty_match(last) && before.iter().all(only_names_variable) && is_as_written(body)
}

/// `let _ = x;`, which keeps a parameter from being unused.
fn only_names_variable(statement: &Stmt) -> bool {
    let Stmt::Local(local) = statement else {
        return false;
    };
    let value = local.init.as_ref().map(|it| &*it.expr);
    matches!((&local.pat, value), (Pat::Wild(_), Some(Expr::Path(_))))
}

pub fn is_unreachable_block(block: &syn::Block) -> bool {
    matches!(block.stmts.as_slice(), [only] if is_unreachable_statement(only))
}

pub fn is_unreachable_statement(statement: &Stmt) -> bool {
    match statement {
        Stmt::Macro(it) => syntax::last_name(&it.mac.path) == "unreachable",
        Stmt::Expr(it, _) => is_unreachable(it),
        _ => false,
    }
}

/// Whether code has a loop of a kind that a constant can have.
pub fn has_const_loop(code: &impl ToTokens) -> bool {
    syntax::has_word(code, &["while", "loop"])
}

/// Whether a loop's body may leave it without ending the function.
pub fn may_break(body: &Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr_break(&mut self, _: &syn::ExprBreak) {
            self.0 = true;
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0 |= !macro_call::is_standard(call)
                || syntax::mentions(&call.tokens, &|word| word == "break");
        }
    }
    let mut search = Search(false);
    visit::visit_block(&mut search, body);
    search.0
}
