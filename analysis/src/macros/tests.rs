use super::*;
use crate::syntax;

/// Each piece of code as its kind and its source.
fn described(source: &str, code: &[Code]) -> String {
    let describe = |code: &Code| {
        let kind = match code {
            Code::Item(_) => "item",
            Code::Statements(_) => "statements",
            Code::Statement(_) => "statement",
            Code::Value(_) => "value",
            Code::Way(_) => "way",
            Code::Guard(_) => "guard",
            Code::Head(_) => "head",
            Code::Constant(_) => "constant",
            Code::Unread(_) => "unread",
        };
        format!("{kind} {}", &source[syntax::between(code.ends())])
    };
    code.iter().map(describe).collect::<Vec<_>>().join(" / ")
}

/// The source is some definitions and then one call.
#[track_caller]
fn check_call(source: &str, expected: &str) {
    let file = syn::parse_file(source).unwrap();
    let mut macros = Macros::default();
    syn::visit::Visit::visit_file(&mut macros, &file);
    let Some(syn::Item::Macro(call)) = file.items.last() else {
        panic!("no call")
    };
    assert_eq!(described(source, &macros.code_in(&call.mac)), expected);
}

#[track_caller]
fn check_rule(source: &str, expected: &str) {
    let template = Template::of(&rules(source.parse().unwrap())[0]);
    assert_eq!(described(source, &template.code), expected);
}

#[test]
fn an_unknown_macro_is_read_between_its_separators() {
    check_call(
        "m! { a(); for x in y { b() } }",
        "statement a(); / statement for x in y { b() }",
    );
    check_call(
        "m! { x = a(), if b => { c() } y = d => e() }",
        "value a() / guard b / value { c() } / head y = d / value e()",
    );
    check_call("m! { static X: u8 = f(); }", "item static X: u8 = f();");
    check_call("task_local! { static X: Map<K, V> = f(); }", "value f()");
    check_call("m! { static ref X: u8 = f(); }", "value f()");
    check_call("m! { struct F: u8 { const A = 1 << B.bits(); } }", "");
    check_call(
        "m! { fn f(a in 0..3) { g() } #[test] fn t(a in b) { h() } }",
        "item fn f(a in 0..3) { g() }",
    );
    check_call("m! { when if a b { } }", "unread if");
    check_call("stringify!(a && b);", "");
}

#[test]
fn an_own_macro_is_read_by_its_rule() {
    let rules = "macro_rules! m {
        ($a:ident < $b:ident) => { 0 };
        (when $c:expr, do $b:block) => { if $c $b };
        (text $($t:tt)*) => { quote!($($t)*) };
        (#[$($t:tt)*]) => { n!($($t)*) };
        (keep $v:expr) => { const K: u8 = $v; };
        ($($t:tt)*) => { $($t)* };
    }";
    check_call(&format!("{rules} m!(a < b);"), "");
    check_call(&format!("{rules} m!(text match #a {{ }});"), "");
    check_call(&format!("{rules} m!(#[cfg(not(a))]);"), "");
    check_call(
        &format!("{rules} m!(when a < b, do {{ c }});"),
        "value a < b / value { c }",
    );
    check_call(&format!("{rules} m!(keep f());"), "constant f()");
    check_call(
        &format!("{rules} m!(a(); b(););"),
        "statement a(); / statement b();",
    );
}

#[test]
fn a_body_is_read_whatever_its_variables_stand_for() {
    check_rule(
        "($a:expr, $op:tt) => { f($a $op 1) }",
        "statement f($a $op 1)",
    );
    check_rule(
        "($v:vis $($g:tt)*) => { impl<$($g)*> T { $v fn f() {} } }",
        "item impl<$($g)*> T { $v fn f() {} }",
    );
    check_rule(
        "($($t:tt)*) => { a(); $($t)* b(); }",
        "statements a(); $($t)* b();",
    );
    check_rule("($s:ident $b:tt) => { fn f(&$s) $b }", "item fn f(&$s) $b");
    check_rule("($d x:expr) => { f($d x) }", "statement f($d x)");
}
