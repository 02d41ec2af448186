//! The statement that checks a machine's state.

use statecov_model::{Binding, Configuration, name};
use syn::Expr;

use super::basics::{Driver, Placement, text};
use crate::error::Result;
use crate::template;

/// The function that generated tests call where the state's type is not known.
pub const ASSERT_STATE: &str = r#"
/// Compares a state's `Debug` text with its name, whatever its payload, letter case and separators.
#[track_caller]
fn assert_state(state: &dyn std::fmt::Debug, expected: &str) {
    let words = |text: &str| -> Vec<String> {
        let text = text.to_lowercase().replace(['_', ' '], "");
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
    };
    let actual = format!("{state:?}");
    assert!(words(&actual).starts_with(&words(expected)), "the state is {}, not {}", actual, expected);
}
"#;

impl Driver<'_> {
    /// A way to read the state that needs no access to private parts.
    pub fn public_reader(&self) -> Option<String> {
        self.keys
            .state
            .as_ref()
            .map(text)
            .or_else(|| self.survey.getter.clone())
    }

    /// The assertion that the machine is in these states. None if the code has no state for them.
    pub fn check(
        &self,
        binding: &Binding<'_>,
        at: &Configuration,
        placement: Placement,
    ) -> Result<Option<String>> {
        let (model, code) = (binding.model(), &self.machine.code);
        let known = binding.code_state(at);
        let leaves = at.leaves(model);
        if leaves.is_empty() || (known.is_none() && !code.states.is_empty()) {
            return Ok(None);
        }
        let state = known.unwrap_or_else(|| at.describe(model));
        self.assertion(state, &model.path(leaves[0]), placement)
            .map(Some)
    }

    /// The assertion that the machine is in a state of the code. `path` has the states around it too.
    pub fn assertion(&self, mut state: String, path: &str, placement: Placement) -> Result<String> {
        let code = &self.machine.code;
        if let Some(rust) = &self.keys.check {
            return Ok(template::fill(&text(rust), |slot| {
                (slot == "state").then(|| state.clone())
            }));
        }
        let place = code.state_expression.as_str();
        if place == "type" {
            let names = "std::any::type_name_of_val(&self).split([':', '<', '>', ',', ' '])";
            return Ok(format!("assert!({names}.any(|name| name == {state:?}))"));
        }
        let private = (placement == Placement::Inside && template::has(place, &["self"]))
            .then(|| place.to_owned());
        let reader = self.public_reader().or(private).ok_or_else(|| {
            let what = "how to read its state, which is private; tests that are written beside its code need no such key";
            self.lacks(what, "", "state = \"self.state()\"")
        })?;
        let is_the_state = reader == place || Some(&reader) == self.survey.getter.as_ref();
        if let Some(of) = self.survey.states.as_ref().filter(|_| is_the_state) {
            let variant = |wanted: &str| of.variants.iter().find(|it| name::same(it, wanted));
            if let Some(variant) = variant(&state) {
                let value = format!("{}::{variant}", of.name);
                return Ok(if !of.is_plain {
                    format!("assert!(matches!({reader}, {value} {{ .. }}))")
                } else if of.is_debug && of.is_comparable {
                    format!("assert_eq!({reader}, {value})")
                } else {
                    format!("assert!(matches!({reader}, {value}))")
                });
            }
            // A nested state: its `Debug` text starts at the first of its ancestors that is a variant.
            let inner: Vec<&str> = path
                .split('.')
                .skip_while(|it| variant(it).is_none())
                .collect();
            if !inner.is_empty() {
                state = inner.join(".");
            }
        }
        let raw = code.values.get(&state).unwrap_or(&state);
        Ok(format!("assert_state({}, {raw:?})", borrowed(&reader)))
    }
}

/// A reference to an expression, with parentheses only where it needs them.
fn borrowed(expression: &str) -> String {
    match syn::parse_str(expression) {
        Ok(Expr::Binary(_) | Expr::Cast(_)) => format!("&({expression})"),
        Ok(Expr::Unary(_)) if let Some(reference) = expression.strip_prefix('*') => {
            reference.to_owned()
        }
        _ => format!("&{expression}"),
    }
}
