//! The page of a machine's violations.

use maud::{Markup, html};
use statecov_coverage::{Occurrence, RunScope, TestId, Violation, ViolationKind, words};

use statecov_model::data::objects::ShownObject;

use super::subpage::subpage;
use super::{MachineView, tables};
use crate::html::diagram::{self, Edge, EdgeStatus, Node, NodeId, Picture};
use crate::html::{Page, Site, excerpt, parts};

/// The event, and what it broke unless that is the diagram's arrows.
pub fn label(violation: &Violation) -> String {
    match violation.kind {
        ViolationKind::Transition => violation.event.clone(),
        kind => format!(
            "{} ({})",
            violation.event,
            format!("{kind:?}").to_lowercase()
        ),
    }
}

fn explanation(kind: ViolationKind) -> &'static str {
    match kind {
        ViolationKind::Transition => "No arrow of the spec allows this transition.",
        ViolationKind::Stay => {
            "The machine is strict, and no arrow allows writing this state again."
        }
        ViolationKind::Guard => "The arrow's guard was false.",
        ViolationKind::Effect => "The variables are not what the arrow's effect makes them.",
        ViolationKind::Invariant => "An invariant was false.",
        ViolationKind::Precondition => "The event's precondition was false.",
        ViolationKind::Reference => "A link leads to no object, or its other end lacks it.",
        ViolationKind::Multiplicity => "An object has too few or too many links.",
        ViolationKind::Signal => "A requirement on the plant's signals was broken.",
        ViolationKind::Late => "A change or time event occurred, and its arrow was not taken.",
        ViolationKind::Postcondition => "The event's postcondition was false.",
    }
}

/// The page, if there are any.
pub fn page(site: &Site<'_>, view: &MachineView<'_>) -> Option<Page> {
    let violations = &view.machine.violations;
    let body = html! { @for index in 0..violations.len() { (card(site, view, index)) } };
    let heading = parts::counted(violations.len(), "violation");
    (!violations.is_empty()).then(|| {
        subpage(
            site,
            view,
            &view.violations_page,
            ["violations", &heading],
            &html! {},
            &body,
        )
    })
}

/// States in a row with arrows between them. `steps` has each state with the arrow before it.
pub fn trace<'a>(whole: bool, steps: impl Iterator<Item = (&'a str, &'a str, Markup)>) -> Markup {
    html! {
        ol.trace {
            @if !whole { li.muted title="Earlier states were not kept" { "…" } }
            @for (index, (class, event, state)) in steps.enumerate() {
                li class=(class) { @if index > 0 || !whole { span.step { (event) } } (state) }
            }
        }
    }
}

fn card(site: &Site<'_>, view: &MachineView<'_>, index: usize) -> Markup {
    let violation = &view.machine.violations[index];
    let occurrence = &violation.occurrence;
    let write = &occurrence.location;
    let at = site.coverage.violated_at(violation);
    let test = site
        .coverage
        .tests
        .binary_search(&violation.test)
        .ok()
        .map(TestId);
    let scope = view
        .position(&violation.from)
        .map_or(RunScope::All, |state| view.state_scope(state));
    html! {
        article.card.violating id={ "violation-" (index + 1) } {
            h2 {
                @if violation.kind == ViolationKind::Signal || !violation.objects.is_empty() { (parts::message(&words::headline(violation))) }
                @else { (violation.from) " → " (violation.to) " on " code { (violation.event) } }
                " " (parts::tag("violating", format!("⚠ {}×", violation.count)))
            }
            p {
                (explanation(violation.kind))
                @if violation.sampled { " It was found by sampling, so there may be states in between." }
            }
            @if let Some(note) = &violation.note { p.note { (parts::message(note)) } }
            (objects(&violation.objects))
            dl.facts {
                dt { "Test" } dd { code { @match test { Some(test) => (site.test(test)), None => (violation.test) } } }
                @if !occurrence.trace.is_empty() { dt { "Trace" } dd { (way_to(view, violation, test)) } }
                dt { "Place" } dd {
                    (site.place(&at.path, at.line, scope))
                    @if at != *write { " " small { "through " (site.place(&write.path, write.line, scope)) } }
                    (excerpt::around(site, scope, &at.path, at.line))
                }
                dt { "Stack" } dd { (stack(site, occurrence)) }
                @if !violation.allowed.is_empty() {
                    dt { "The spec allows" }
                    dd { ul.plain {
                        @for arrow in violation.allowed.iter().map(|id| &view.machine.arrows[id.index()]) {
                            li { (tables::arrow_link(view, arrow)) " " small { (arrow.label) } }
                        }
                    } }
                }
                @if violation.tests.len() > 1 { dt { "All its tests" } dd { (site.tests(&violation.tests)) } }
            }
        }
    }
}

/// The objects at fault, with the links among them and their attributes.
fn objects(objects: &[ShownObject]) -> Markup {
    let mut picture = Picture::default();
    for object in objects {
        picture.add(Node {
            name: object.name.clone(),
            ..Node::default()
        });
    }
    for (from, object) in objects.iter().enumerate() {
        for (role, target) in &object.links {
            let to = objects.iter().position(|it| it.name == *target);
            picture.edges.extend(to.map(|to| Edge {
                from: NodeId(from),
                to: NodeId(to),
                label: role.clone(),
                status: EdgeStatus::Plain,
                count: 0,
                link: None,
            }));
        }
    }
    html! {
        @if let Some(figure) = diagram::figure(&picture, "The objects at fault") { (figure) }
        @for object in objects.iter().filter(|it| !it.attributes.is_empty()) {
            p { strong { (object.name) } @for (name, value) in &object.attributes { " " code { (name) " = " (value) } } }
        }
    }
}

/// A violation's trace, with the event of each step.
fn way_to(view: &MachineView<'_>, violation: &Violation, test: Option<TestId>) -> Markup {
    let occurrence = &violation.occurrence;
    let mut states: Vec<&str> = occurrence.trace.iter().map(String::as_str).collect();
    // A trace has only changes of the state.
    if violation.from == violation.to {
        states.push(&violation.to);
    }
    let mut events = vec![String::new()];
    for pair in states.windows(2) {
        events.push(events_between(view, pair[0], pair[1], test));
    }
    let last = states.len() - 1;
    events[last] = format!("⚠ {}", violation.event);
    let steps = states.iter().enumerate().map(|(index, state)| {
        let class = if index == last { "violating" } else { "" };
        (class, events[index].as_str(), view.state_link(state))
    });
    trace(occurrence.whole_trace || occurrence.trace.len() == 1, steps)
}

/// The run keeps only a trace's states, so a step has every event by which its test went that way.
fn events_between(view: &MachineView<'_>, from: &str, to: &str, test: Option<TestId>) -> String {
    let (Some(from), Some(test)) = (view.position(from), test) else {
        return String::new();
    };
    let mut events = Vec::new();
    for &index in &view.states[from].outgoing {
        let transition = &view.machine.transitions[index];
        if transition.to == to && transition.tests.contains(&test) {
            events.push(transition.event.as_str());
        }
    }
    events.join(" or ")
}

fn stack(site: &Site<'_>, occurrence: &Occurrence) -> Markup {
    let frames = &occurrence.stack;
    html! {
        @if frames.is_empty() {
            span.muted { "None is known" @if let Some(reason) = &occurrence.why_no_stack { ": " (reason) } "." }
        } @else {
            ol.stack {
                @for frame in frames { li { code { (frame.function) } " " (site.place(&frame.path, frame.line, RunScope::All)) } }
            }
        }
    }
}
