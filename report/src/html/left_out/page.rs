//! What is in no total or was not checked, each with its cure.

use maud::{Markup, html};
use statecov_coverage::words::line_range;
use statecov_coverage::{Deed, Location, RuledOut, RunScope};

use super::cure;
use crate::html::machine::MachineView;
use crate::html::{Section, Site, parts};

const PATH: &str = "left-out.html";

/// The page, which every report has.
pub fn section(site: &Site<'_>) -> Option<Section> {
    let (links, sections) = parts::sections(&[
        ("unmeasured", "Unmeasured", unmeasured(site)),
        ("ruled-out", "Ruled out", ruled_out(site)),
        ("exclusions", "Exclusions", exclusions(site)),
        ("unchecked", "Unchecked prose", prose(site)),
        ("warnings", "Warnings", warnings(site)),
        ("carried", "Carried over", carried(site)),
        ("host", "Only on the host", only_on_host(site)),
        ("cfg", "Removed by cfg", removed(site)),
    ]);
    let body = html! {
        @if sections.0.is_empty() {
            p { "Nothing was unmeasured, ruled out, excluded or unchecked, and there are no warnings." }
        } @else {
            (links)
            (sections)
        }
        p.muted {
            "Test code is in no total. Nor is a file that " code { "cfg" }
            " removes as a whole, or that an option ignores. These are not listed."
        }
    };
    Some(Section {
        title: "Left out".to_owned(),
        path: PATH.to_owned(),
        body,
    })
}

/// The overview's links to what bears on its figures.
pub fn caveats(site: &Site<'_>) -> Markup {
    let coverage = site.coverage;
    let ruled_out = coverage.machines.iter().map(|it| it.ruled_out.len()).sum();
    let counts = [
        (coverage.unmeasured.len(), "unmeasured place", "unmeasured"),
        (ruled_out, "ruled-out gap", "ruled-out"),
        (coverage.exclusions.len(), "exclusion", "exclusions"),
        (coverage.warnings.len(), "warning", "warnings"),
        (coverage.carried.len(), "carried-over test", "carried"),
    ];
    let mut links = Vec::new();
    for (count, noun, id) in counts {
        if count > 0 {
            links.push(html! { a href={ (PATH) "#" (id) } { (parts::counted(count, noun)) } });
        }
    }
    html! { @if !links.is_empty() { p.notice { "Read these figures with " (parts::separated(", ", links)) "." } } }
}

fn place(site: &Site<'_>, at: &Location) -> Markup {
    site.place(&at.path, at.line, RunScope::All)
}

fn table<const N: usize>(headings: [&str; N], rows: &Markup) -> Markup {
    parts::table_unless_empty("prose wide", headings, rows)
}

fn carried(site: &Site<'_>) -> Markup {
    let rows = html! { @for test in &site.coverage.carried { tr { td { code { (test) } } } } };
    table(
        ["Test that did not run, and counts as in an earlier run"],
        &rows,
    )
}

fn only_on_host(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for (path, stretches) in statecov_coverage::words::only_on_host(site.coverage) {
            @for (first, lines) in stretches {
                tr { td { (site.place(path, first, RunScope::All)) } td { (lines) } }
            }
        }
    };
    table(
        ["Place", "Lines that ran on the host, and not on the target"],
        &rows,
    )
}

fn unmeasured(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for it in &site.coverage.unmeasured {
            tr {
                td { (site.place(&it.path, it.line, RunScope::All)) }
                td { (parts::message(&it.reason)) }
                td { (parts::message(cure::of_unmeasured(&it.reason))) }
            }
        }
    };
    table(["Place", "Reason", "Cure"], &rows)
}

fn ruled_out(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for view in &site.machines {
            @for claim in &view.machine.ruled_out { (claim_row(site, view, claim)) }
        }
    };
    table(["Place", "Claim", "Reason", "Cure"], &rows)
}

fn claim_row(site: &Site<'_>, view: &MachineView<'_>, claim: &RuledOut) -> Markup {
    let states = |states: &[usize]| {
        let link = |&state: &usize| view.state_link(&view.machine.states[state].name);
        parts::separated(", ", states.iter().map(link))
    };
    let never = match claim.deed {
        Deed::Runs => "Never runs",
        Deed::True => "Is never true",
        Deed::False => "Is never false",
        Deed::Succeeds => "Never succeeds",
        Deed::Fails => "Never fails",
    };
    let written_at = place(site, &claim.written_at);
    html! {
        tr {
            td { (place(site, &claim.location)) }
            td {
                (never) " in " (states(&claim.states))
                @if site.machines.len() > 1 { " of " (view.machine.name) }
                @if !claim.refuted_in.is_empty() {
                    div { (parts::tag("violating", "⚠ refuted")) " in " (states(&claim.refuted_in)) }
                }
            }
            td { (claim.reason) }
            td {
                @if claim.refuted_in.is_empty() {
                    "To count it again, remove the claim at " (written_at) "."
                } @else {
                    "A test did it. Correct the code, or the claim at " (written_at) "."
                }
            }
        }
    }
}

fn exclusions(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for it in &site.coverage.exclusions {
            tr {
                td { (place(site, &it.location)) }
                td { (parts::message(&it.what)) }
                td { (it.reason) }
                td { "To count it again, remove the marker." }
            }
        }
    };
    table(["Place", "Takes out", "Reason", "Cure"], &rows)
}

/// What the diagrams say in words that nothing checks.
fn prose(site: &Site<'_>) -> Markup {
    let row = |place: String, kind: &str, text: &str, owner: &str| {
        html! {
            tr {
                td { span.place { (place) } }
                td { (kind) " " code { (text) } }
                td { (owner) }
                td { (parts::message(cure::of_prose(kind))) }
            }
        }
    };
    let rows = html! {
        @for view in &site.machines {
            @let machine = view.machine;
            @if let (Some(spec), Some(binding)) = (&machine.spec, &view.binding) {
                @for arrow in &machine.arrows {
                    @for trigger in &binding.events(arrow.id).prose {
                        @let ends = format!("{} -> {}", arrow.from, arrow.to);
                        (row(spec.model[arrow.id].place.to_string(), cure::TRIGGER, trigger, &ends))
                    }
                }
            }
            @for it in machine.unchecked() { (row(it.place.to_string(), it.kind, &it.text, &it.owner)) }
        }
    };
    table(["Place", "Prose", "Of", "Cure"], &rows)
}

fn warnings(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for it in &site.coverage.warnings {
            tr {
                td { @if let Some(at) = &it.location { (place(site, at)) } }
                td { (parts::message(&it.message)) }
                td { (parts::message(cure::of_warning(&it.message))) }
            }
        }
    };
    table(["Place", "Warning", "Cure"], &rows)
}

fn removed(site: &Site<'_>) -> Markup {
    let rows = html! {
        @for (id, file) in site.coverage.files() {
            @let stretches = site.coverage.removed_by_cfg(id);
            @if !stretches.is_empty() {
                tr {
                    td { (site.place(&file.path, 0, RunScope::All)) }
                    td { (parts::separated(", ", stretches.iter().map(|&[first, last]| html! {
                        a href=(site.source_url(id, first, RunScope::All)) { (line_range(first, last)) }
                    }))) }
                }
            }
        }
    };
    html! {
        @if !rows.0.is_empty() {
            p { "No build of this run compiled these lines. " (parts::message(cure::OF_CFG)) }
            (table(["File", "Lines"], &rows))
        }
    }
}
