//! What a body makes its result of.

use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::syntax;

/// Each variable that a body's tuples, structs and variants hold as it is, with its member: `1` for the `self` of `(x(), self)`.
pub fn carried(body: &Block) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut add = |member: String, value: &Expr| {
        if let Expr::Path(it) = value {
            found.push((member, syntax::text(it)));
        }
    };
    let is_tuple_variant = |callee: &Expr| {
        matches!(callee, Expr::Path(it) if it.path.segments.len() > 1
            && syntax::last_name(&it.path).starts_with(char::is_uppercase))
    };
    each_expression(body, &mut |expr| match expr {
        Expr::Tuple(it) => (0_u32..)
            .zip(&it.elems)
            .for_each(|(at, value)| add(at.to_string(), value)),
        Expr::Call(it) if is_tuple_variant(&it.func) => (0_u32..)
            .zip(&it.args)
            .for_each(|(at, value)| add(at.to_string(), value)),
        Expr::Struct(it) => it
            .fields
            .iter()
            .for_each(|it| add(syntax::text(&it.member), &it.expr)),
        _ => {}
    });
    found
}

/// What a body puts in an `Err`, itself or by `ok_or`.
pub fn errors(body: &Block) -> Vec<String> {
    let mut found = Vec::new();
    each_expression(body, &mut |expr| match expr {
        Expr::Call(it) if syntax::is_variable(&it.func, "Err") => {
            found.extend(it.args.iter().map(|it| syntax::text(original(it))))
        }
        Expr::MethodCall(it) if it.method == "ok_or" => {
            found.extend(it.args.iter().map(|it| syntax::text(original(it))))
        }
        _ => {}
    });
    found
}

/// Whether a body makes a struct from a copy of a variable, as in `Self { state, ..self.clone() }`.
pub fn updates_copy(body: &Block, name: &str) -> bool {
    let mut updates = false;
    each_expression(body, &mut |expr| {
        if let Expr::Struct(it) = expr {
            updates |= updated(it).is_some_and(|it| syntax::is_variable(it, name));
        }
    });
    updates
}

/// The instance that a literal goes on with. A copy that is given an `id` of its own is another instance.
pub fn updated(literal: &syn::ExprStruct) -> Option<&Expr> {
    let rest = literal.rest.as_deref()?;
    let is_copy = !std::ptr::eq(original(rest), syntax::without_parentheses(rest));
    let has_id = literal
        .fields
        .iter()
        .any(|it| syntax::text(&it.member) == "id");
    let is_template = syntax::has_word(rest, &["template", "prototype", "defaults"]);
    (!is_copy || !(has_id || is_template)).then(|| original(rest))
}

/// What a value is a clone or a copy of, or else the value itself.
pub fn original(value: &Expr) -> &Expr {
    match syntax::without_parentheses(value) {
        Expr::MethodCall(it) if it.method == "clone" => original(&it.receiver),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => original(&it.expr),
        other => other,
    }
}

/// Whether a body spells out a value of `Self` or of one of these types.
pub fn builds(body: &Block, types: &[String]) -> bool {
    let is_type =
        |path: &syn::Path| path.is_ident("Self") || types.contains(&syntax::last_name(path));
    let mut builds = false;
    each_expression(body, &mut |expr| match expr {
        Expr::Struct(it) => builds |= is_type(&it.path),
        Expr::Call(it) => builds |= matches!(&*it.func, Expr::Path(it) if is_type(&it.path)),
        _ => {}
    });
    builds
}

/// How far a body shows that it makes a new value of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Making {
    Nothing,
    /// It has a literal, a macro, or a call that may make one.
    Unclear,
    /// It has a literal that spells a variant, which is likely to be the first state, or it starts from `new` or `default`.
    Anew,
}

/// `owner` is the name of the type.
pub fn making(body: &Block, owner: &str) -> Making {
    let is_type = |name: &String| name == "Self" || name == owner;
    let is_variant = |value: &Expr| matches!(value, Expr::Path(it) if syntax::last_name(&it.path).starts_with(char::is_uppercase));
    let is_constructor = |callee: &Expr| {
        let Expr::Path(it) = callee else { return false };
        let path = syntax::segments(&it.path);
        matches!(&path[..], [.., of, name] if is_type(of) && (name == "new" || name == "default"))
    };
    let is_default = |rest: &Expr| syntax::has_word(rest, &["default"]);
    let mut most = Making::Nothing;
    each_expression(body, &mut |expr| {
        most = most.max(match expr {
            Expr::Struct(it) if is_type(&syntax::last_name(&it.path)) => {
                let has_variant = it.fields.iter().any(|it| is_variant(&it.expr));
                match has_variant || it.rest.as_deref().is_some_and(is_default) {
                    true => Making::Anew,
                    false => Making::Unclear,
                }
            }
            Expr::Call(it) if is_constructor(&it.func) => Making::Anew,
            Expr::Call(it) if !matches!(&*syntax::text(&it.func), "Ok" | "Err" | "Some") => {
                Making::Unclear
            }
            Expr::MethodCall(it) if it.method == "into" || it.method == "build" => Making::Unclear,
            Expr::Macro(_) => Making::Unclear,
            _ => Making::Nothing,
        });
    });
    most
}

/// Visits the expressions of a body, but not a tuple that a `match` looks at, nor those of its items.
fn each_expression(body: &Block, visit: &mut dyn FnMut(&Expr)) {
    struct Each<'v>(&'v mut dyn FnMut(&Expr));
    impl Visit<'_> for Each<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0(expr);
            match expr {
                Expr::Match(it) if let Expr::Tuple(tested) = &*it.expr => {
                    tested.elems.iter().for_each(|it| self.visit_expr(it));
                    it.arms.iter().for_each(|it| self.visit_arm(it));
                }
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }
    Each(visit).visit_block(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(text: &str) -> Block {
        syn::parse_str(&format!("{{ {text} }}")).unwrap()
    }

    #[test]
    fn a_constructor_spells_its_first_state_or_starts_from_one() {
        for (text, expected) in [
            ("all[0].clone()", Making::Nothing),
            (
                "Ok(Self { state: row.1, name: String::new() })",
                Making::Unclear,
            ),
            ("Order { state: State::New }", Making::Anew),
            ("Self { size, ..Default::default() }", Making::Anew),
            ("let mut it = Self::new(); it.size = 1; it", Making::Anew),
        ] {
            assert_eq!(making(&body(text), "Order"), expected, "{text}");
        }
    }

    #[test]
    fn a_copy_with_its_own_id_is_another_instance() {
        for (text, expected) in [
            ("Self { state, ..self.clone() }", true),
            ("Self { state, ..*self }", true),
            ("Self { state, id, ..self }", true),
            ("Self { state, id, ..self.clone() }", false),
            ("Self { state, ..other.clone() }", false),
        ] {
            assert_eq!(updates_copy(&body(text), "self"), expected, "{text}");
        }
    }
}
