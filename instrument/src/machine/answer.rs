//! Expands the attribute and `record!` for the package `statecov`, which only carries tokens here and back.
//!
//! That package asks about each use which the rewriter has not taken over. Its question has three fields for each
//! *piece*, which is a token or a bracket: the text, the `path:line` if it knows that, and the hygiene. The arguments come first, in
//! parentheses. A token's text ends in a space unless the next is joined to it. Every closing bracket is `)`, and an
//! invisible opening one is empty.
//!
//! The answer is a list of *orders*, in which N is a piece's position:
//!
//! | Order | Meaning |
//! | --- | --- |
//! | `=N` | That token |
//! | `(N`, `[N`, `{N` | A bracket with that piece's span, or without N with the call's |
//! | `)` | The end of the innermost bracket |
//! | `+TEXT` | These tokens, with the call's span |
//! | `@N`, then `~TEXT` | These tokens, with that piece's span |
//! | `@N`, then `!M TEXT` | An error about the pieces from N to M |

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use statecov_analysis::arguments::parse_arguments;
use statecov_analysis::declaration::{Declaration, default_name};
use statecov_analysis::function::functions;

use super::announcement::Announcement;
use super::pieces::{Orders, Pieces};
use super::probes::{Probes, Surroundings};
use super::record::Record;
use super::step::Step;
use super::values::Values;
use super::{namesakes, waits};
use crate::edit::{Layer, Plan, Probed, Usage};

/// Starts the message of an error in a macro's arguments, which is the user's to see as it is.
pub const REFUSAL: &str = "statecov: ";

/// Why a macro cannot be expanded.
enum Failure {
    Arguments(syn::Error),
    /// They do not suit its item.
    Plan(String),
}

impl From<syn::Error> for Failure {
    fn from(error: syn::Error) -> Self {
        Self::Plan(error.to_string())
    }
}

/// The orders for the macro with this name. `values` are those that each machine must note.
pub fn answer(name: &str, question: &[String], values: &BTreeMap<String, Values>) -> Vec<String> {
    let pieces = Pieces::new(question, &BTreeSet::new());
    match expand(name, question, &pieces, values) {
        Ok(orders) => orders.all,
        Err(Failure::Arguments(error)) => {
            pieces.refuse(error.span().byte_range(), &format!("{REFUSAL}{error}"))
        }
        Err(Failure::Plan(message)) => pieces.refuse(0..0, &message),
    }
}

/// The arguments, and the item after them.
fn split(pieces: &Pieces) -> Result<(Group, TokenStream), Failure> {
    let tokens: TokenStream = pieces.text.parse().map_err(syn::Error::from)?;
    let mut tokens = tokens.into_iter();
    match tokens.next() {
        Some(TokenTree::Group(arguments)) => Ok((arguments, tokens.collect())),
        _ => Err(Failure::Plan("the macro has sent no arguments".to_owned())),
    }
}

fn expand(
    name: &str,
    question: &[String],
    pieces: &Pieces,
    values: &BTreeMap<String, Values>,
) -> Result<Orders, Failure> {
    let (arguments, item) = split(pieces)?;
    if name == "record" {
        let record = Record::parse(arguments.stream()).map_err(Failure::Arguments)?;
        return Ok(record.probe(pieces)?);
    }
    let declaration = parse_arguments(arguments.stream()).map_err(Failure::Arguments)?;
    let bytes = arguments.span().byte_range();
    let namesakes = namesakes::find(&declaration, bytes, &syn::parse2(item)?, pieces)
        .map_err(|message| Failure::Arguments(syn::Error::new(arguments.span(), message)))?;
    let pieces = &Pieces::new(question, &namesakes);
    let item = syn::parse2(split(pieces)?.1)?;
    let plan = plan(&declaration, values, &item, pieces).map_err(Failure::Plan)?;

    let (mut orders, mut is_erasing) = (Orders::default(), false);
    let mut done = arguments.span().byte_range().end;
    for insertion in plan.insertions(&|_| Usage::Whole) {
        let before = std::mem::replace(&mut done, insertion.at)..insertion.at;
        if is_erasing {
            orders.erase(pieces, before);
        } else {
            orders.keep(pieces, before);
        }
        let mut inserted = Probed::default();
        inserted.insert(insertion.text);
        orders.insert(&inserted.text)?;
        is_erasing = insertion.opens && plan.wraps[insertion.wrap].layer == Layer::Erased;
    }
    orders.keep(pieces, done..pieces.text.len());
    Ok(orders)
}

fn plan(
    declaration: &Declaration,
    values: &BTreeMap<String, Values>,
    item: &syn::Item,
    pieces: &Pieces,
) -> Result<Plan, String> {
    let (name, functions) = (default_name(item).unwrap_or_default(), functions(item));
    let getter = functions.clone();
    let machine = Probes::new(declaration, &name, &getter)?;
    let values = values.get(&machine.name);
    let mut machine = machine.with_values(values, &getter)?;
    let declaration = Declaration {
        name: Some(machine.name.clone()),
        ..declaration.clone()
    };
    let locate = |span: Span| pieces.locate(span.byte_range().start);
    let around = Surroundings {
        locate: &locate,
        methods: &getter,
        types: &[name],
        reader: None,
        type_paths: &[],
        definitions: None,
    };
    let mut plan = Plan::default();
    for function in functions {
        let method = function.name();
        let at = locate(function.start());
        machine.at.clone_from(&at);
        let owner = function.owner_name().unwrap_or_default();
        let marker = Announcement {
            declaration: declaration.clone(),
            owner,
            method,
            at,
        }
        .marker();
        if let Some(Step {
            task: Some((body, guard)),
            ..
        }) = machine.plan_step(function, &marker, &around, &mut plan)
        {
            waits::plan(&body, &[guard], None, &mut plan);
        }
    }
    Ok(plan)
}
