//! Each wrong use gives one error, at the token to change.

#[test]
fn wrong_uses_are_refused() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
