//! What a machine's spec wants to know of each step.

use std::collections::BTreeMap;

/// What separates machines, their entries, and an entry's fields in [`Values::encode`].
const SEPARATORS: [&str; 3] = ["\u{1d}", "\u{1e}", "\u{1f}"];

/// What a machine's spec wants to know of each step. Expressions and patterns are Rust source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "rewrite", derive(serde::Serialize, serde::Deserialize))]
pub struct Values {
    /// Each variable's name, its expression and its [writer](Self::VALUE).
    pub variables: Vec<[String; 3]>,
    /// The clock's expression.
    pub clock: Option<String>,
    /// The events' parameters.
    pub parameters: Vec<Parameter>,
    /// How many of an instance's earlier transitions to record with a step.
    pub earlier: u8,
    /// The delays of the time events in the clock's units, sorted. Empty if they are not known.
    pub delays: Vec<u64>,
}

/// One parameter of an event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "rewrite", derive(serde::Serialize, serde::Deserialize))]
pub struct Parameter {
    /// The event's name.
    pub event: String,
    /// Its own.
    pub name: String,
    /// Its expression, if that is not just its name.
    pub rust: Option<String>,
    /// The pattern that binds it, if the event is a variant.
    pub pattern: Option<String>,
    /// Its [writer](Values::VALUE).
    pub writer: String,
}

impl Values {
    /// A *writer* is statements that spell a value out for `__statecov_out`, and this stands for the value in them. An empty
    /// one leaves that to the runtime.
    pub const VALUE: &str = "__statecov_value";

    /// Those of several machines as text, which is how the attribute gets them.
    pub fn encode(machines: &BTreeMap<String, Self>) -> String {
        let [between_machines, between_entries, between_fields] = SEPARATORS;
        let encode = |(name, values): (&String, &Self)| {
            let delays: Vec<String> = values.delays.iter().map(u64::to_string).collect();
            let (earlier, clock) = (
                values.earlier.to_string(),
                values.clock.as_deref().unwrap_or_default(),
            );
            let mut entries = vec![[name, clock, &earlier, &delays.join(" ")].join(between_fields)];
            entries.extend(values.variables.iter().map(|it| it.join(between_fields)));
            entries.extend(values.parameters.iter().map(|it| {
                let [rust, pattern] =
                    [&it.rust, &it.pattern].map(|text| text.as_deref().unwrap_or_default());
                [&it.event, &it.name, rust, pattern, &it.writer].join(between_fields)
            }));
            entries.join(between_entries)
        };
        machines
            .iter()
            .map(encode)
            .collect::<Vec<_>>()
            .join(between_machines)
    }

    /// One machine's part of what [`Self::encode`] wrote.
    pub(super) fn decode(text: &str, machine: &str) -> Option<Self> {
        let [between_machines, between_entries, between_fields] = SEPARATORS;
        let own = text
            .split(between_machines)
            .find(|own| own.split(between_fields).next() == Some(machine))?;
        let present = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let mut values = Self::default();
        for entry in own.split(between_entries) {
            match *entry.split(between_fields).collect::<Vec<_>>() {
                [name, rust, writer] => values.variables.push([name, rust, writer].map(Into::into)),
                [event, name, rust, pattern, writer] => values.parameters.push(Parameter {
                    writer: writer.into(),
                    event: event.into(),
                    name: name.into(),
                    rust: present(rust),
                    pattern: present(pattern),
                }),
                [_, clock, earlier, delays] => {
                    (values.clock, values.earlier) = (present(clock), earlier.parse().ok()?);
                    values.delays = delays.split_whitespace().flat_map(str::parse).collect();
                }
                _ => return None,
            }
        }
        Some(values)
    }
}

/// [`Values`], ready to plan with.
pub(super) struct Noting {
    /// Statements that write the variables and the clock, from a reference to the root.
    pub from_root: String,
    /// Each with its expression.
    pub parameters: Vec<(Parameter, proc_macro2::TokenStream)>,
    /// The runtime's `Noting`.
    pub descriptor: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_attribute_gets_what_the_command_meant() {
        let parameter = Parameter {
            event: "Coin".into(),
            name: "n".into(),
            rust: None,
            pattern: Some("Coin(n)".into()),
            writer: "write(n)".into(),
        };
        let values = Values {
            variables: vec![["cars", "self.cars", ""].map(Into::into)],
            clock: Some("self.now".into()),
            parameters: vec![parameter],
            earlier: 1,
            delays: vec![5, 60],
        };
        let text = Values::encode(
            &[
                ("a".to_owned(), Values::default()),
                ("ab".to_owned(), values.clone()),
            ]
            .into(),
        );
        assert_eq!(
            ["a", "ab", "b"].map(|name| Values::decode(&text, name)),
            [Some(Values::default()), Some(values), None]
        );
    }
}
