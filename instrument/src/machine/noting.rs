//! Plans the probes that read a machine's variables, its clock and its events' arguments.

use quote::ToTokens;
use statecov_analysis::function::parameters;
use statecov_analysis::syntax::{self, bound_names};

use super::path::{Getters, StatePath};
use super::probes::Probes;
use super::values::{Noting, Parameter, Values};
use crate::edit::labelled;
use crate::names::{RUNTIME, STEP};

/// The key under which the runtime looks for the clock.
const CLOCK: &str = "#clock";

fn expression(name: &str, text: &str) -> Result<syn::Expr, String> {
    syn::parse_str(text)
        .map_err(|error| format!("the `rust` of `{name}`, `{text}`, is not an expression: {error}"))
}

/// A statement that writes a value under a key, after `statements` that may give up.
fn writing(key: &str, statements: &str, value: &str, writer: &str) -> String {
    let body = match writer {
        "" => format!("{statements} {RUNTIME}::write_value!(__statecov_out, {value})"),
        _ => format!(
            "{statements} {}",
            writer.replace(Values::VALUE, &format!("({value})"))
        ),
    };
    let body = labelled(key.trim_start_matches('#'), &body);
    format!("__statecov_out.value(\"{key}\", &|__statecov_out| {{ {body} }});")
}

/// Names match as in a spec: ignoring case and underscores.
fn is_same(a: &str, b: &str) -> bool {
    let key = |name: &str| {
        name.trim_start_matches("r#")
            .replace(['_', '-', ' '], "")
            .to_lowercase()
    };
    key(a) == key(b)
}

impl Probes {
    /// Makes the machine's steps note values too.
    pub fn with_values(
        mut self,
        values: Option<&Values>,
        getters: Getters,
    ) -> Result<Self, String> {
        let Some(values) = values else {
            return Ok(self);
        };
        let root = self.state.first().map_or("self", |path| &path.place.root);
        let clock = values.clock.iter().map(|rust| (CLOCK, rust, ""));
        let mut from_root = String::new();
        for (name, text, writer) in values
            .variables
            .iter()
            .map(|[name, rust, writer]| (&**name, rust, &**writer))
            .chain(clock)
        {
            let parsed = expression(name.trim_start_matches('#'), text)?;
            let mut uses = 0;
            syntax::each_word(parsed.to_token_stream(), &mut |word| {
                uses += u32::from(word == root)
            });
            let access = |expr| {
                StatePath::of(&expr, root, getters).map(|it| it.access("(*__statecov_root)", 0))
            };
            let (statements, value) = match (uses, parsed) {
                (0, parsed) => (String::new(), format!("({})", syntax::text(&parsed))),
                (1, parsed) => access(parsed)?,
                // A path follows the root only where it starts, and a block is taken as a whole.
                (_, place @ (syn::Expr::Field(_) | syn::Expr::Index(_))) => {
                    access(syn::parse_quote!({ &#place }))?
                }
                (_, parsed) => access(syn::parse_quote!({ #parsed }))?,
            };
            from_root += &writing(name, &statements, &value, writer);
        }
        let read = |parameter: &Parameter| {
            if let Some(pattern) = &parameter.pattern {
                syn::parse::Parser::parse_str(syn::Pat::parse_multi, pattern)
                    .map_err(|error| format!("`{pattern}` is not a pattern: {error}"))?;
            }
            let rust = expression(
                &parameter.name,
                parameter.rust.as_ref().unwrap_or(&parameter.name),
            )?;
            Ok((parameter.clone(), rust.into_token_stream()))
        };
        let parameters = values
            .parameters
            .iter()
            .map(read)
            .collect::<Result<_, String>>()?;
        let Values {
            earlier, delays, ..
        } = values;
        let descriptor = format!(
            "{RUNTIME}::Some(&{RUNTIME}::machine::Noting {{ earlier: {earlier}, delays: &{delays:?} }})"
        );
        self.noting = Some(Noting {
            from_root,
            parameters,
            descriptor,
        });
        Ok(self)
    }

    /// The runtime's `Method::noting`.
    pub(super) fn noting(&self) -> String {
        self.noting
            .as_ref()
            .map_or(format!("{RUNTIME}::None"), |noting| {
                noting.descriptor.clone()
            })
    }

    /// What a reader of the state does first: write the variables, if the runtime asks for those.
    pub(super) fn writing_variables(&self) -> String {
        self.noting
            .as_ref()
            .map_or(String::new(), |noting| when_asked(&noting.from_root))
    }

    /// The same for a reader of the event, which writes the parameters that a pattern binds.
    pub(super) fn writing_fields(&self, event: &StatePath, base: &str, skipped: usize) -> String {
        let Some(noting) = &self.noting else {
            return String::new();
        };
        let (statements, event) = event.access(base, skipped);
        let field = |(parameter, rust): &(Parameter, proc_macro2::TokenStream)| {
            let pattern = parameter.pattern.as_ref()?.replace(['\n', '\r'], " ");
            let write = writing(
                &parameter.key(),
                "",
                &format!("({rust})"),
                &parameter.writer,
            );
            Some(format!("if let {pattern} = &{event} {{ {write} }}"))
        };
        when_asked(
            &(statements
                + &noting
                    .parameters
                    .iter()
                    .filter_map(field)
                    .collect::<String>()),
        )
    }

    /// A call that notes a function's arguments, if they are parameters of its event.
    pub(super) fn noting_arguments(
        &self,
        signature: &syn::Signature,
        reads_event: bool,
    ) -> Option<String> {
        let names: Vec<String> = parameters(signature)
            .flat_map(|input| bound_names(&input.pat))
            .collect();
        let argument = |(parameter, rust): &(Parameter, proc_macro2::TokenStream)| {
            let is_named = is_same(&parameter.event, &syntax::plain(&signature.ident));
            let value = match parameter.rust {
                _ if parameter.pattern.is_some() || !(is_named || reads_event) => return None,
                None => names
                    .iter()
                    .find(|name| is_same(name, &parameter.name))?
                    .clone(),
                Some(_)
                    if is_named
                        || syntax::mentions(rust, &|word| {
                            names.iter().any(|name| word == name)
                        }) =>
                {
                    format!("({rust})")
                }
                Some(_) => return None,
            };
            Some(writing(&parameter.key(), "", &value, &parameter.writer))
        };
        let writes: String = self
            .noting
            .as_ref()?
            .parameters
            .iter()
            .filter_map(argument)
            .collect();
        (!writes.is_empty() && signature.constness.is_none()).then(|| {
            format!(
                "{STEP}::arguments({:#x}, &|__statecov_out| {{ {writes} }})",
                self.key()
            )
        })
    }
}

impl Parameter {
    /// A step learns its event only later, so its arguments are noted under each event that they may be of.
    fn key(&self) -> String {
        format!("{}.{}", self.event.escape_default(), self.name)
    }
}

fn when_asked(statements: &str) -> String {
    format!("if __statecov_out.wants_values() {{ __statecov_out.mute(); {statements} return; }}")
}
