//! `record!`, for a machine whose steps a library makes.

use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use statecov_analysis::arguments::{each_argument, shared_key};
use statecov_analysis::declaration::Declaration;
use statecov_analysis::syntax;
use syn::{Error, Expr, Result};

use super::announcement::Announcement;
use super::holding::Access;
use super::path::reader;
use super::pieces::{Orders, Pieces};
use super::probes::{Probes, site};
use crate::names::{RUNTIME, STEP};

const KEYS: &str = "`name`, `from`, `event`, `to`, `spec`, `transient`, `names` or `depth`";

/// The arguments of one `record!`.
pub(super) struct Record {
    declaration: Declaration,
    /// The bytes of the old state, the event and the new state. Only the event may be missing.
    values: [Option<Range<usize>>; 3],
}

impl Record {
    /// Reads `name = "door", from = old, event = input, to = new`.
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let (mut declaration, mut values) = (Declaration::default(), [None, None, None]);
        each_argument(tokens, |key, input| {
            match ["from", "event", "to"].iter().position(|name| key == name) {
                Some(index) => input.parse().map(|value| values[index] = Some(value)),
                None => shared_key(&mut declaration, key, input, KEYS),
            }
        })?;
        match (&values, &declaration.name) {
            ([Some(_), _, Some(_)], Some(_)) => Ok(Self {
                declaration,
                values: values.map(|it: Option<Expr>| Some(syntax::between(syntax::ends_of(&it?)))),
            }),
            _ => Err(Error::new(
                Span::call_site(),
                "`record!` needs `name`, `from` and `to`",
            )),
        }
    }

    /// What it is under statecov.
    pub fn probe(&self, pieces: &Pieces) -> Result<Orders> {
        let at = &pieces.locate(0);
        let mut machine = Probes::without_state(&self.declaration, "");
        machine.at = at.to_owned();
        let announcement = Announcement {
            declaration: self.declaration.clone(),
            owner: String::new(),
            method: String::new(),
            at: at.to_owned(),
        };
        let read = |table: bool| {
            reader(&format!(
                "__statecov_out.compute(); {RUNTIME}::write_name!(__statecov_out, {table}, **__statecov_root);"
            ))
        };
        let (marker, site) = (announcement.marker(), site(at, "record"));
        let method = machine.method("record", at, Access::Moved, &["WHOLE"]);
        let mut orders = Orders::default();
        orders.insert(&format!("{{ {marker} {STEP}::record({method}, {site}"))?;
        for (value, has_names) in
            self.values
                .iter()
                .zip([machine.has_names, false, machine.has_names])
        {
            orders.insert(", &&(")?;
            match value {
                Some(bytes) => orders.keep(pieces, bytes.clone()),
                None => orders.insert("\"record\"")?,
            }
            orders.forget_names();
            orders.insert(&format!("), {}", read(has_names)))?;
        }
        orders.insert("); }")?;
        Ok(orders)
    }
}
