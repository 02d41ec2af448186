//! A model as `spec show` prints it.

use std::fmt::Write;

use itertools::Itertools;
use serde::Serialize;

use crate::aspect::Aspect;
use crate::{Arrow, Kind, Model, Origin, StateId};

/// The JSON of `spec show --json`.
#[derive(Debug, Serialize)]
pub struct Listing<'m> {
    /// The version of this layout.
    pub format: u32,
    /// The machines, in the file's order.
    pub machines: Vec<ListedMachine<'m>>,
}

/// One machine as it is written. A submachine of the same file is listed on its own.
#[derive(Debug, Serialize)]
pub struct ListedMachine<'m> {
    /// Its title.
    pub name: &'m str,
    /// Its simple, composite, parallel and final states.
    pub states: Vec<ListedState<'m>>,
    /// Its drawn arrows, those from and to pseudo-states included.
    pub transitions: Vec<ListedArrow<'m>>,
}

/// A state of a [`ListedMachine`].
#[derive(Debug, Serialize)]
pub struct ListedState<'m> {
    /// Its name.
    pub name: &'m str,
    /// The state that holds it.
    pub parent: Option<&'m str>,
}

/// An arrow of a [`ListedMachine`].
#[derive(Debug, Serialize)]
pub struct ListedArrow<'m> {
    /// The source's name.
    pub from: &'m str,
    /// The target's name; several are separated by spaces.
    pub to: String,
    /// The whole label, which may be empty.
    pub label: &'m str,
}

impl<'m> Listing<'m> {
    /// Lists models.
    pub fn new(models: &'m [Model]) -> Self {
        Self {
            format: 1,
            machines: models.iter().map(ListedMachine::new).collect(),
        }
    }
}

impl<'m> ListedMachine<'m> {
    /// Lists a model.
    pub fn new(model: &'m Model) -> Self {
        let states = model
            .states()
            .filter(|(_, state)| state.kind.is_state() && state.copied_into.is_none());
        let is_copy = |arrow: &Arrow| {
            model[arrow.from].copied_into.is_some()
                && model[arrow.from].copied_into == model[arrow.to].copied_into
        };
        let arrows = model
            .arrows()
            .filter(|(_, arrow)| arrow.origin == Origin::Drawn && !is_copy(arrow));
        let parent = |id| model.enclosing_state(id).map(|outer| &*model[outer].name);
        Self {
            name: &model.name,
            states: states
                .map(|(id, state)| ListedState {
                    name: &state.name,
                    parent: parent(id),
                })
                .collect(),
            transitions: arrows
                .map(|(_, arrow)| ListedArrow {
                    from: &model[arrow.from].name,
                    to: arrow.targets().map(|id| &model[id].name).join(" "),
                    label: &arrow.label.text,
                })
                .collect(),
        }
    }
}

/// A model as text: the tree of its states, then its arrows.
pub fn outline(model: &Model) -> String {
    let listed = ListedMachine::new(model);

    let (states, arrows) = (
        counted(listed.states.len(), "state"),
        counted(listed.transitions.len(), "arrow"),
    );
    let mut text = format!(
        "{} ({}): {states}, {arrows}\n\n",
        one_line(&model.name),
        model.place
    );
    let nodes = model
        .children(None)
        .iter()
        .flat_map(|&id| model.subtree(id));
    for id in nodes.filter(|&id| model[id].name != "[*]") {
        let _ = writeln!(
            text,
            "{}{}",
            "  ".repeat(model.lineage(id).count()),
            one_line(&node(model, id))
        );
    }
    text.push('\n');
    for (_, arrow) in model.arrows() {
        let place = |id: StateId| match model
            .enclosing_state(id)
            .filter(|_| model[id].name.starts_with('['))
        {
            Some(outer) => format!("{}{}", model[outer].name, model[id].name),
            None => model[id].name.clone(),
        };
        let targets = arrow.targets().map(place).join(", ");
        let mut line = match arrow.kind {
            crate::ArrowKind::Internal => format!("{} (internal)", place(arrow.from)),
            _ => format!("{} -> {targets}", place(arrow.from)),
        };
        if !arrow.label.text.is_empty() {
            line += &format!(" : {}", arrow.label.text);
        }
        let _ = writeln!(text, "  {}", one_line(&line));
    }
    text
}

/// What an aspect added to a woven model or changed in it.
pub fn additions(model: &Model, aspect: &Aspect) -> String {
    let mut text = format!(
        "\nAspect {} ({}) adds or changes:\n",
        one_line(&aspect.name),
        aspect.place
    );
    let states = aspect.states.iter().map(|&id| model.path(id));
    for line in states.chain(aspect.arrows.iter().map(|&id| model.describe(id))) {
        let _ = writeln!(text, "  {}", one_line(&line));
    }
    text
}

/// `1 state`, `2 states`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn node(model: &Model, id: StateId) -> String {
    let state = &model[id];
    let kind = match state.kind {
        Kind::State => "",
        Kind::Parallel => "(parallel)",
        Kind::Region => "(region)",
        Kind::Final | Kind::End => "(final)",
        Kind::Initial => "(initial)",
        Kind::Choice => "(choice)",
        Kind::Junction => "(junction)",
        Kind::Fork => "(fork)",
        Kind::Join => "(join)",
        Kind::ShallowHistory => "(history)",
        Kind::DeepHistory => "(deep history)",
        Kind::EntryPoint => "(entry point)",
        Kind::ExitPoint => "(exit point)",
    };
    let mut parts = vec![state.name.clone(), kind.to_owned()];
    if let Some(caption) = state.aliases.last()
        && *caption != state.name
    {
        parts.push(format!("\"{caption}\""));
    }
    for (when, actions) in [("entry", &state.entry), ("exit", &state.exit)] {
        if !actions.is_empty() {
            parts.push(format!("{when} / {}", actions.join("; ")));
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.join("  ")
}

/// Line breaks and control characters would upset a terminal.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
