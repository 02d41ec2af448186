//! What the planner finds in a function's body, with no compiler.

use std::collections::BTreeSet;
use std::path::Path;

use statecov_analysis::krate::with_crate;
use statecov_analysis::load::Build;

use crate::edit::Usage;
use crate::krate::{FilePlan, Request, plan};
use crate::options::Options;

fn planned(source: &str) -> FilePlan {
    let build = Build {
        name: "c",
        root: Path::new("lib.rs"),
        edition: 2021,
        is_test_target: false,
        hidden: &BTreeSet::new(),
        host: None,
        is_set: &|_| None,
        read: &|_| Some(source.to_owned()),
    };
    let options = Options::default();
    let request = Request::new(Path::new("/"), &options);
    with_crate(&build, |krate| plan(krate, &request))
        .files
        .remove(0)
}

/// `expected` counts the statements, the ways of branches, the conditions and the comparisons.
fn check(body: &str, expected: [usize; 4]) {
    let source = format!("fn f() {{\n{body}\n}}");
    let file = planned(&source);
    let probed = file.plan.apply(&source, &|_| Usage::Whole).text;
    assert!(syn::parse_file(&probed).is_ok(), "{probed}");
    assert_eq!(probed.lines().count(), source.lines().count());
    let map = file.map.unwrap();
    let ways = map.branches.iter().map(|it| it.ways.len()).sum();
    let conditions = map.decisions.iter().map(|it| it.conditions.len()).sum();
    assert_eq!(
        [
            map.statements.len(),
            ways,
            conditions,
            map.comparisons.len()
        ],
        expected,
        "{body}"
    );
}

#[test]
fn each_construct_has_its_sites() {
    check("a(); b()", [2, 0, 0, 0]);
    check("if a < 1 && b { c() }", [2, 2, 2, 1]);
    check("while let Some(x) = a() { x?; }", [2, 4, 1, 0]);
    check("match a { 1 if b => c, _ => d }", [5, 4, 1, 0]);
    check("let Some(x) = a else { return };", [2, 2, 1, 0]);
    check("r#try!(a());", [1, 2, 0, 0]);
    check("matches!(a, 1 if b || c)", [1, 0, 2, 0]);
}

#[test]
fn what_the_compiler_decides_has_none() {
    check("const N: bool = if A < B { true } else { false };", [0; 4]);
    check("#[cfg(test)] a();", [0; 4]);
    check("A < B", [1, 0, 0, 0]);
}

#[test]
fn a_function_has_the_types_that_tell_its_impl_from_others() {
    for (head, expected) in [
        ("impl From<io::Error> for Fault", "io Error for Fault"),
        ("impl<'a> From<&'a str> for Name<'a>", "& str for Name"),
        ("impl<T, const N: usize> From<[T; N]> for List<T>", ""),
        ("impl From<[u8; 4]> for u32", "u8 4 for u32"),
        ("impl Encode for &Vec<u8>", "for & Vec u8"),
        ("impl<T> fmt::Display for List<T>", ""),
        ("impl List<u8>", ""),
    ] {
        let map = planned(&format!("{head} {{ fn f() {{}} }} fn g() {{}}")).map;
        let functions = map.unwrap().functions;
        assert_eq!(functions[0].impl_types, expected, "{head}");
        assert_eq!(functions[1].impl_types, "");
    }
}
