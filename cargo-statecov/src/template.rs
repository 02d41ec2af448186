//! The Rust of a driver, in which `self` is the machine and `{name}` is a value.

use std::sync::LazyLock;
use std::time::Duration;

use convert_case::{Boundary, Case, Casing};
use proc_macro2::{TokenStream, TokenTree};
use regex_lite::{Captures, Regex};
use statecov_analysis::syntax::is_identifier;
use statecov_model::expr::{Domain, Value, Variable};

static SLOT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([^\s{}:;.()]+)\}").expect("it is valid"));

/// Every token, each group before those inside it. None for a text that is not Rust.
fn tokens(rust: &str) -> Vec<TokenTree> {
    fn flatten(token: TokenTree) -> Vec<TokenTree> {
        let mut all = vec![token.clone()];
        if let TokenTree::Group(group) = token {
            all.extend(group.stream().into_iter().flat_map(flatten));
        }
        all
    }
    outer_tokens(rust).flat_map(flatten).collect()
}

fn outer_tokens(rust: &str) -> impl Iterator<Item = TokenTree> {
    rust.parse::<TokenStream>().unwrap_or_default().into_iter()
}

/// Whether these tokens follow each other somewhere in the Rust, and not only inside a literal.
pub fn has(rust: &str, wanted: &[&str]) -> bool {
    let texts: Vec<String> = tokens(rust).iter().map(TokenTree::to_string).collect();
    texts.windows(wanted.len()).any(|window| window == wanted)
}

/// Whether a statement awaits. An `await` inside brackets may belong to an `async` block.
pub fn awaits(rust: &str) -> bool {
    outer_tokens(rust).any(|token| token.to_string() == "await")
}

/// The names of the slots in a template, outside its strings.
pub fn slots(template: &str) -> Vec<String> {
    let starts: Vec<usize> = tokens(template)
        .iter()
        .map(|it| it.span().byte_range().start)
        .collect();
    SLOT.captures_iter(template)
        .filter(|slot| {
            slot.get(0).is_some_and(|it| starts.contains(&it.start())) && &slot[1] != "self"
        })
        .map(|slot| slot[1].to_owned())
        .collect()
}

/// Fills the slots that `value` knows.
pub fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> String {
    SLOT.replace_all(template, |slot: &Captures| {
        value(&slot[1]).unwrap_or_else(|| slot[0].to_owned())
    })
    .into()
}

/// A text that parses if the template does once it is filled.
pub fn without_slots(template: &str) -> String {
    with_variable(&fill(template, |_| Some("value".to_owned())), "machine")
}

/// Puts a variable in the place of `self`.
pub fn with_variable(template: &str, variable: &str) -> String {
    let mut rust = template.to_owned();
    // From the end, so that the earlier spans stay true.
    for token in tokens(template).iter().rev() {
        let bytes = token.span().byte_range();
        // `self::` starts a path.
        if &template[bytes.clone()] == "self" && !template[bytes.end..].starts_with("::") {
            rust.replace_range(bytes, variable);
        }
    }
    rust
}

/// A name in snake case that a variable or a function can have.
pub fn identifier(name: &str, prefix: &str) -> String {
    let is_gap = |letter| letter == '_' || !is_identifier(&format!("a{letter}a"));
    // Drivers name these variables, so the boundaries must not change: `TCPSocket` is one word.
    let boundaries = [Boundary::Space, Boundary::LowerUpper, Boundary::DigitUpper];
    let snake = name
        .replace(is_gap, " ")
        .set_boundaries(&boundaries)
        .remove_empty()
        .to_case(Case::Snake);
    if is_identifier(&snake) {
        snake
    } else {
        format!("{prefix}_{snake}")
    }
}

/// A value of the spec as Rust. A collection is an array, a map one of pairs, and a record lacks its type's name.
pub fn literal(value: &Value, domain: &Domain) -> String {
    let parts: Vec<String> = match (domain, value) {
        (Domain::Optional(inner), _) if *value != Value::Undefined => {
            return format!("Some({})", literal(value, inner));
        }
        (Domain::Record(fields), Value::Record(values)) => {
            let field = |(field, (name, it)): (&Variable, &(_, Value))| {
                format!("{name}: {}", literal(it, &field.domain))
            };
            return format!(
                "{{ {} }}",
                Vec::from_iter(fields.iter().zip(values).map(field)).join(", ")
            );
        }
        (Domain::Set(item, _) | Domain::Sequence(item, _), _) => {
            value.items().iter().map(|it| literal(it, item)).collect()
        }
        (Domain::Map(key, item, _), Value::Map(entries)) => entries
            .iter()
            .map(|it| format!("({}, {})", literal(&it.0, key), literal(&it.1, item)))
            .collect(),
        _ => return value.to_string(),
    };
    format!("[{}]", parts.join(", "))
}

/// The slots that are units of time, each with its nanoseconds.
const UNITS: [(&str, u128); 4] = [
    ("secs", 1_000_000_000),
    ("millis", 1_000_000),
    ("micros", 1000),
    ("nanos", 1),
];

/// Whether a slot is a unit in which [`time`] rounds this one up.
pub fn rounds(slot: &str, time: Duration) -> bool {
    UNITS
        .into_iter()
        .any(|(unit, size)| unit == slot && !time.as_nanos().is_multiple_of(size))
}

/// What fills a slot of `advance`.
pub fn time(slot: &str, time: Duration) -> Option<String> {
    let nanos = time.as_nanos();
    match slot {
        "duration" => {
            let (unit, size) = UNITS
                .into_iter()
                .find(|(_, size)| nanos.is_multiple_of(*size))?;
            Some(format!(
                "std::time::Duration::from_{unit}({})",
                nanos / size
            ))
        }
        _ => UNITS
            .into_iter()
            .find(|(unit, _)| *unit == slot)
            .map(|(_, size)| nanos.div_ceil(size).to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_word_self_outside_literals_is_the_machine() {
        let rust = r#"self.send("self \" self", '"', self::LIMIT, myself, &mut self)"#;
        assert_eq!(
            with_variable(rust, "m"),
            r#"m.send("self \" self", '"', self::LIMIT, myself, &mut m)"#
        );
    }

    #[test]
    fn a_name_is_used_only_as_a_whole_word_outside_literals() {
        let texts = ["&ann", "ann.clone()", "anna", "to_ann", r#""ann""#];
        assert_eq!(
            texts.map(|rust| has(rust, &["ann"])),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn a_slot_is_outside_literals_and_comments() {
        assert_eq!(
            slots(r###"f({a}, "{b}", r##"{c} "# "##, [{0}]) /* {d} */"###),
            ["a", "0"]
        );
    }

    #[test]
    fn an_await_in_an_async_block_needs_no_async_test() {
        let texts = [
            "self.go().await.unwrap()",
            "run(async { self.go().await })",
            r#"f(".await;")"#,
        ];
        assert_eq!(texts.map(awaits), [true, false, false]);
    }

    #[test]
    fn braces_that_name_no_value_stay() {
        let filled = fill("f(Dial { peer: {peer} }, {other})", |name| {
            (name == "peer").then(|| "3".to_owned())
        });
        assert_eq!(filled, "f(Dial { peer: 3 }, {other})");
    }

    #[test]
    fn any_name_becomes_an_identifier() {
        let names = [
            "FinWait1",
            "FIN_WAIT_1",
            "rcv SYN, \"ACK\"",
            "loop",
            "3",
            "Überlast",
            "TCPSocket2Go",
        ];
        let expected = [
            "fin_wait1",
            "fin_wait_1",
            "rcv_syn_ack",
            "the_loop",
            "the_3",
            "überlast",
            "tcpsocket2_go",
        ];
        assert_eq!(names.map(|name| identifier(name, "the")), expected);
    }
}
