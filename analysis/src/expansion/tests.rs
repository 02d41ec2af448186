use std::collections::BTreeSet;
use std::path::Path;

use super::Change::{Quoted, TakenApart, Unknown};
use super::*;
use crate::krate::with_crate;
use crate::load::{Build, Host, Library};

const DEP: &str = "
    #[macro_export] macro_rules! length { () => { 0 }; ($t:tt $($r:tt)*) => { 1 + $crate::length!($($r)*) } }
    #[macro_export] macro_rules! pass { ($($t:tt)*) => { $($t)* } }
    macro_rules! vec { ($($t:tt)*) => { length!($($t)*) } }
    pub use inner::{deep as renamed, *};
    pub use procedural::any;";

const INNER: &str = "#[macro_export] macro_rules! deep { ({ $($t:tt)* }) => { [$(drop!($t)),*] } }";

const PROCEDURAL: &str = "#[proc_macro] pub fn any(input: TokenStream) -> TokenStream { input }";

/// Compares the call that has `«` and `»` with one that has a counter around what they enclose.
#[track_caller]
fn check(marked: &str, expected: Result<(), Change>) {
    let source = marked.replace(['«', '»'], "");
    let (start, end) = (
        marked.find('«').unwrap(),
        marked.find('»').unwrap() - '«'.len_utf8(),
    );
    let host = Host {
        variable: &|_| None,
        locate: &|_| None,
        is_generated: &|_| false,
        mirror: &Path::to_owned,
        libraries: &|_, name| {
            let library = Library {
                name: name.to_owned(),
                file: name.into(),
                sources: vec![name.into()],
            };
            Vec::from_iter(
                ["dep", "inner", "procedural"]
                    .contains(&name)
                    .then_some(library),
            )
        },
    };
    let build = Build {
        name: "c",
        root: Path::new("lib.rs"),
        edition: 2021,
        is_test_target: false,
        hidden: &BTreeSet::new(),
        host: Some(&host),
        is_set: &|option| Some(option == "on"),
        read: &|path| match path.to_str()? {
            "dep" => Some(DEP.to_owned()),
            "inner" => Some(INNER.to_owned()),
            "procedural" => Some(PROCEDURAL.to_owned()),
            _ => Some(source.clone()),
        },
    };
    let all = calls(source.parse().unwrap());
    let call = all.iter().find(|it| it.range.contains(&start)).unwrap();
    let (mut probed, mut bytes) = (String::new(), Vec::new());
    for at in call.arguments.start..=call.arguments.end {
        for (place, text) in [(start, " ({ hit(); ("), (end, ")}) ")] {
            if at == place {
                probed += text;
                bytes.resize(probed.len(), None);
            }
        }
        if at < call.arguments.end {
            probed += &source[at..=at];
            bytes.push(Some(at));
        }
    }
    let before = Text {
        text: &source[call.arguments.clone()],
        original: &|at| Some(call.arguments.start + at),
    };
    let after = Text {
        text: &probed,
        original: &|at| bytes[at],
    };
    let answer = with_crate(&build, |it| {
        Expander::new(it).compare(call, &before, &after)
    });
    assert_eq!(answer, expected, "{marked}");
}

#[test]
fn a_macro_is_found_however_it_is_named() {
    for call in [
        "dep::length!(«a + b»);",
        "use dep::length as info; info!(«a + b»);",
        "use dep::{self as other}; other::length!(«a + b»);",
        "use dep::*; length!(«a + b»);",
        "#[macro_use] extern crate dep; length!(«a + b»);",
        "use dep::length as format; format!(«a + b»);",
        "use dep::*; mod a { macro_rules! length { ($e:expr) => { $e } } } length!(«a + b»);",
        "dep::deep!({ «a + b» });",
        "dep::renamed!({ «a + b» });",
        "macro_rules! m { ($($t:tt)*) => { dep::length!($($t)*) } } m!(«a + b»);",
        "macro_rules! m { ($m:path, $($t:tt)*) => { $m!($($t)*) } } m!(dep::length, «a + b»);",
        "macro_rules! m { ($a:expr) => { dep::length!(«$a + 1») } }",
    ] {
        check(call, Err(TakenApart));
    }
    check("use dep::*; vec![«a + b»];", Ok(()));
}

#[test]
fn a_definition_that_cfg_removes_does_not_count() {
    for (option, expected) in [("on", Err(Quoted)), ("off", Ok(()))] {
        let source = format!(
            "#[cfg({option})] macro_rules! m {{ ($e:expr) => {{ stringify!($e) }} }}
            #[cfg(not({option}))] macro_rules! m {{ ($e:expr) => {{ $e }} }}
            m!(«a + b»);"
        );
        check(&source, expected);
    }
}

#[test]
fn code_that_is_passed_on_whole_can_be_changed() {
    check("dep::pass!(«a + b»);", Ok(()));
    check("dep::length!(f(«a + b»));", Ok(()));
    check(
        "macro_rules! m { ($($t:tt)*) => { dep::pass!(«f($($t)*)») } }",
        Ok(()),
    );
    for (rules, arguments) in [
        ("($e:expr) => { dep::length!($e) }", "«a + b»"),
        (
            "($($k:ident = $v:expr),* $(,)?) => { [$(($k, $v)),*] }",
            "a = |x, y| 1, b = «f::<A, B>()»,",
        ),
        ("($($s:stmt);*) => { $($s;)* }", "let a: u8 = «f()»; g()"),
        (
            "($($i:item)*) => { $($i)* }",
            "use a::{b}; pub(crate) fn f() { «g()» } const C: S = S {};",
        ),
        (
            "() => {}; ($e:expr; $($r:tt)*) => { $e; m!($($r)*) }",
            "f(); «g()»;",
        ),
        ("($($t:tt)*) => { &$($t)*.len() }", "«f(a + b)»"),
        (
            "($($a:ident [$($b:expr),*])*) => { $($($a($b);)*)* }",
            "f [1, «g()»] h []",
        ),
    ] {
        check(
            &format!("macro_rules! m {{ {rules} }} m!({arguments});"),
            Ok(()),
        );
    }
}

#[test]
fn a_variable_that_chooses_the_rule_may_choose_any() {
    for (second, expected) in [("", Ok(())), ("stringify!($($t)*)", Err(Quoted))] {
        let source = format!(
            "macro_rules! by_size {{ (8 {{ $($t:tt)* }}) => {{ $($t)* }}; (ptr {{ $($t:tt)* }}) => {{ {second} }} }}
            macro_rules! m {{ ($size:tt) => {{ by_size!($size {{ fn f() {{ «g()» }} }}); }} }}"
        );
        check(&source, expected);
    }
}

#[test]
fn any_other_outcome_is_a_change() {
    for (rules, expected) in [
        ("($one:tt) => { 1 }; ($e:expr) => { 2 }", TakenApart),
        ("($a:ident + $b:ident) => { 1 }", TakenApart),
        ("($($t:tt)*) => { 2 * $($t)* }", TakenApart),
        (
            "($($t:tt)*) => { format!(\"{}\", $($t)* as u8) }",
            TakenApart,
        ),
        ("($e:expr) => { stringify!($e).len() }", Quoted),
        ("($e:expr) => { dep::any!($e) }", Unknown),
        ("($($t:tt)*) => { missing!($($t)*) }", Unknown),
        ("($($t:tt)*) => { m!($($t)*) }", Unknown),
    ] {
        check(
            &format!("macro_rules! m {{ {rules} }} m!(«a + b»);"),
            Err(expected),
        );
    }
}
