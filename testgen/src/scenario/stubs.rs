//! The lifelines that are stubs, and the replies that are drawn for them.

use std::collections::BTreeMap;

use statecov_model::sequence::{Lifeline, Scenario};
use statecov_model::{Problem, SpecError, name};

use super::known::Known;
use crate::survey::Stub;

/// A stub that a lifeline is.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    /// The lifeline of the machine that is made from it.
    pub owner: usize,
    /// The stub.
    pub stub: &'a Stub,
}

/// What a stub returns.
pub struct Reply<'a> {
    /// The stub's lifeline.
    pub lifeline: usize,
    /// The method that is called.
    pub method: &'a str,
    /// The value as it is drawn.
    pub value: &'a str,
}

/// The stub that has a lifeline's name as its parameter, or else as its trait or type.
pub(super) fn stub_of<'a>(
    lifeline: &Lifeline,
    machines: &[Option<&'a Known<'a>>],
) -> Option<Standing<'a>> {
    let names = || {
        lifeline
            .caption
            .split(':')
            .map(str::trim)
            .chain([&*lifeline.name])
    };
    let mut all = Vec::new();
    for (owner, machine) in machines.iter().enumerate() {
        all.extend(
            machine
                .iter()
                .flat_map(|it| it.stubs)
                .map(|stub| Standing { owner, stub }),
        );
    }
    let by_parameter = all
        .iter()
        .find(|it| name::is_among(&it.stub.parameter, names()));
    let is_typed = |it: &&Standing<'_>| {
        name::is_among(&it.stub.name(), names())
            || it
                .stub
                .traits
                .iter()
                .any(|own| name::is_among(own, names()))
    };
    by_parameter.or_else(|| all.iter().find(is_typed)).copied()
}

/// By the position of the message that has each: a reply, or a call with its result.
pub(super) fn replies<'a>(
    scenario: &'a Scenario,
    stubs: &[Option<Standing<'a>>],
) -> Result<BTreeMap<usize, Reply<'a>>, SpecError> {
    let (mut replies, mut called) = (BTreeMap::new(), BTreeMap::new());
    for (position, message) in scenario.messages.iter().enumerate() {
        let refuse = |what: String, cure: String| {
            SpecError::new(Problem::Reference, &message.place, what, cure)
        };
        let (lifeline, value) = if let Some(Standing { stub, .. }) = stubs[message.to] {
            let method = stub
                .methods()
                .find(|it| name::same(&it.name, &message.event));
            let method = method.ok_or_else(|| {
                let names = stub.methods().map(|it| &it.name);
                refuse(
                    format!(
                        "the stub `{}` has no method `{}`",
                        stub.parameter, message.event
                    ),
                    name::suggest(
                        &message.event,
                        names,
                        "name one that its trait gives no body",
                    ),
                )
            })?;
            called.insert(message.to, &*method.name);
            (message.to, message.result.as_deref())
        } else {
            (message.from, stubs[message.from].map(|_| &*message.text))
        };
        let Some(value) = value else { continue };
        let method = called.get(&lifeline).ok_or_else(|| {
            refuse(
                "a stub only replies".into(),
                "draw a call to it first".into(),
            )
        })?;
        replies.insert(
            position,
            Reply {
                lifeline,
                method,
                value,
            },
        );
    }
    Ok(replies)
}
