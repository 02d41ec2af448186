//! The sections of a machine's page that are about its guards, aspects and events.

use maud::{Markup, html};
use statecov_coverage::{Aspect, Call, MachineCoverage};
use statecov_model::ArrowId;
use statecov_model::data::{Evaluated, GuardCoverage};

use super::MachineView;
use crate::html::parts::{self, mark};

fn arrow(view: &MachineView<'_>, id: ArrowId) -> Markup {
    let arrow = &view.machine.arrows[id.index()];
    html! { a href=[&view.arrow_pages[id.index()]] { (arrow.from) " → " (arrow.to) } }
}

/// Each checked guard with its conditions and boundaries.
pub(super) fn guards(view: &MachineView<'_>) -> Markup {
    let guards = &view.machine.guards;
    let row = |guard: &GuardCoverage| {
        html! {
            tr {
                th scope="row" { (arrow(view, guard.arrow)) }
                td { code { (guard.text) } }
                td { (mark(guard.held, "true")) " " (mark(guard.refused, "false")) }
                td { @for condition in &guard.conditions { div { (mark(condition.mcdc, &condition.text)) } } }
                td {
                    @for relation in &guard.relations {
                        div {
                            @if guard.relations.len() > 1 { code { (relation.text) } " " }
                            @for goal in &relation.met { (mark(true, goal)) " " }
                            @for goal in &relation.missing { (mark(false, goal)) " " }
                        }
                    }
                }
            }
        }
    };
    let headings = [
        "Arrow",
        "Guard",
        "Outcomes",
        "MC/DC",
        "Boundaries (left minus right)",
    ];
    parts::table_unless_empty(
        "prose",
        headings,
        &html! { @for guard in guards { (row(guard)) } },
    )
}

/// Each invariant and each part of a contract, with how far it was put to the test.
pub(super) fn invariants(machine: &MachineCoverage) -> Markup {
    let rows = html! {
        @for it in &machine.invariants {
            @let evaluated = match it.evaluated {
                Evaluated::Never => "never",
                Evaluated::OnlyEmpty => "only on empty collections",
                Evaluated::Fully => "on something",
            };
            tr {
                td { (it.kind) } td { (it.of) } td { (it.name.as_deref().unwrap_or("–")) } td { code { (it.text) } }
                td { (mark(it.evaluated == Evaluated::Fully, evaluated)) }
            }
        }
    };
    parts::table_unless_empty("prose", ["Kind", "Of", "Name", "Text", "Evaluated"], &rows)
}

/// What the diagram says in prose.
pub(super) fn unchecked(machine: &MachineCoverage) -> Markup {
    let rows = html! {
        @for it in machine.unchecked() {
            tr { td { (it.kind) } td { code { (it.text) } } td { (it.owner) } td { span.place { (it.place.to_string()) } } }
        }
    };
    parts::table_unless_empty("prose", ["Kind", "Text", "Of", "Place"], &rows)
}

/// Each aspect with the states that it was woven into, and then the fault classes.
pub(super) fn aspects(view: &MachineView<'_>) -> Markup {
    let machine = view.machine;
    let arrows = |ids: &[ArrowId]| {
        html! {
            @for &id in ids {
                @let found = &machine.arrows[id.index()];
                div { (mark(found.count > 0, "")) " " (arrow(view, id)) " " small { (found.label) } }
            }
        }
    };
    let aspect = |aspect: &Aspect| {
        let is_shared = |id: &ArrowId| aspect.joins.iter().all(|join| !join.arrows.contains(id));
        let shared: Vec<ArrowId> = aspect.arrows.iter().copied().filter(is_shared).collect();
        let rows = html! {
            @for join in &aspect.joins {
                tr {
                    th scope="row" { (view.state_link( &join.state)) }
                    (parts::total_cell(join.total))
                    td { @if join.total.covered == 0 { (parts::tag("uncovered", "never tested")) } }
                    td { (arrows(&join.arrows)) }
                }
            }
            @if !shared.is_empty() { tr { th scope="row" { "All of them" } td {} td {} td { (arrows(&shared)) } } }
        };
        html! { h3 { (aspect.name) } (parts::table("prose", ["Woven into", "Covered", "Verdict", "Arrows"], &rows)) }
    };
    let overview = html! {
        @for it in &machine.aspects {
            tr {
                th scope="row" { (it.name) }
                td { (it.fault_class.as_deref().unwrap_or("–")) }
                td { (it.severity.as_deref().unwrap_or("–")) }
                (parts::total_cell(it.total))
            }
        }
    };
    let classes = html! { @for (class, total) in machine.fault_classes() { tr { th scope="row" { (class) } (parts::total_cell(total)) } } };
    html! {
        @if !machine.aspects.is_empty() {
            (parts::table("prose", ["Aspect", "Fault class", "Severity", "States and arrows"], &overview))
            @for it in &machine.aspects { (aspect(it)) }
        }
        @if !classes.0.is_empty() {
            h3 { "Fault classes" }
            (parts::table("prose", ["Fault class", "States and arrows"], &classes))
        }
    }
}

/// The events that were fired and the operations that were called, with those that were not.
pub(super) fn calls(machine: &MachineCoverage) -> Markup {
    let list = |calls: &[Call]| {
        parts::separated(" ", calls.iter().map(|call| mark(call.covered, &call.name)))
    };
    html! {
        @if !machine.events.is_empty() || !machine.operations.is_empty() {
            dl.facts {
                dt { "Events fired" } dd { (list(&machine.events)) }
                dt { "Operations called" } dd { (list(&machine.operations)) }
            }
        }
    }
}
