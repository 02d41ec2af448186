//! A machine's own page, and the list of all its pages.

use itertools::Itertools;
use maud::{Markup, html};
use rayon::prelude::*;
use statecov_coverage::{Metric, RunScope};

use super::{MachineView, arrow, data, flame, gaps, matrix, picture, state, tables, violation};
use crate::html::diagram::EdgeStatus;
use crate::html::{Page, Site, parts, shell};

/// How many of each kind of gap the summary beside the diagram names.
const NAMED_GAPS: usize = 5;

/// All the pages of a machine.
pub fn pages(site: &Site<'_>, view: &MachineView<'_>) -> Vec<Page> {
    let machine = view.machine;
    let states = (0..machine.states.len())
        .into_par_iter()
        .map(|index| state::page(site, view, index));
    let groups = view
        .group_pages
        .par_iter()
        .map(|(&id, path)| state::group_page(site, view, id, path));
    let arrows = machine
        .arrows
        .par_iter()
        .filter_map(|arrow| arrow::page(site, view, arrow));
    let transitions = (0..machine.transitions.len())
        .into_par_iter()
        .map(|index| arrow::transition_page(site, view, index));
    let own = rayon::iter::once(()).map(|()| page(site, view));
    own.chain(states)
        .chain(groups)
        .chain(arrows)
        .chain(transitions)
        .chain(violation::page(site, view))
        .chain(flame::page(view))
        .collect()
}

fn page(site: &Site<'_>, view: &MachineView<'_>) -> Page {
    let machine = view.machine;
    let declared = machine.parts.iter().map(|part| {
        site.place(
            &part.declared.path,
            part.declared.line,
            RunScope::Machine {
                machine: view.index,
            },
        )
    });
    let arrows = machine
        .arrows
        .iter()
        .filter(|arrow| arrow.counted || view.arrow_status(arrow) != EdgeStatus::Plain);
    let sections = [
        (
            "states",
            "States",
            tables::states(view, 0..machine.states.len()),
        ),
        ("matrix", "States by event", matrix::matrices(view)),
        (
            "arrows",
            "Arrows of the spec",
            tables::arrows(view, arrows.sorted_by_key(|arrow| view.arrow_status(arrow))),
        ),
        (
            "transitions",
            "Transitions taken",
            tables::transitions(site, view, 0..machine.transitions.len()),
        ),
        ("guards", "Guards", data::guards(view)),
        (
            "invariants",
            "Invariants and contracts",
            data::invariants(machine),
        ),
        ("aspects", "Aspects", data::aspects(view)),
        ("events", "Events and operations", data::calls(machine)),
        ("unchecked", "Unchecked", data::unchecked(machine)),
        ("flame", "Flame graph", flame::section(view)),
        ("allowances", "Allowances", tables::allowances(view)),
    ];
    let (links, sections) = parts::sections(&sections);
    let ranked = gaps::list(site, view, None);
    let body = html! {
        p.crumbs { "machine" }
        h1 { (machine.name) }
        p.muted {
            @match &machine.spec {
                Some(spec) => { "Checked against " span.place { (spec.model.place.file) } "." },
                None => "It has no spec, so the diagram shows what the tests did, and nothing is a violation.",
            }
            @if !machine.parts.is_empty() { " Declared at " (parts::separated(", ", declared)) "." }
        }
        (parts::tiles(&machine.totals))
        (links)
        @if !ranked.0.is_empty() { (parts::section("gaps", "Gaps, best first", &ranked)) }
        (at_a_glance(view, true))
        (sections)
    };
    shell::page(site, &view.page, &view.page, &machine.name, &body)
}

/// The diagram, and beside it what is most in need of a test.
pub fn at_a_glance(view: &MachineView<'_>, with_diagram: bool) -> Markup {
    let machine = view.machine;
    let violations = machine.violations.iter().enumerate().map(|(index, it)| {
        html! { a href=(view.violation_url(index)) { (it.from) " → " (it.to) } " " small { (violation::label(it)) } }
    });
    let arrows = machine
        .uncovered()
        .map(|arrow| html! { (tables::arrow_link(view, arrow)) " " small { (arrow.label) } });
    let unreached = machine
        .states
        .iter()
        .filter(|state| !state.reached)
        .map(|state| view.state_link(&state.name));
    let missed = |state: &statecov_coverage::State| {
        state.totals[Metric::Lines].total - state.totals[Metric::Lines].covered
    };
    let weakest = machine
        .states
        .iter()
        .filter(|state| state.reached && missed(state) > 0);
    let weakest = weakest.sorted_by_key(|state| std::cmp::Reverse(missed(state))).map(|state| {
        html! { (view.state_link(&state.name)) " " small { (parts::counted(missed(state), "line")) " never ran here" } }
    });
    let to_states = format!("{}#states", view.page);
    let to_arrows = format!("{}#arrows", view.page);
    let gaps = html! {
        @if !machine.stepped() { p.notice { "No test made a step of this machine." } }
        (gap_list("violating", ["violation", ""], &view.violations_page, violations))
        (gap_list("uncovered", ["arrow", " that no test takes"], &to_arrows, arrows))
        (gap_list("uncovered", ["state", " that no test reaches"], &to_states, unreached))
        (gap_list("partial", ["state", " with untested code"], &to_states, weakest))
    };
    html! {
        div.glance {
            @if with_diagram { (picture::whole(view)) }
            div.gaps { @if gaps.0.is_empty() && machine.gaps.is_empty() { p { (parts::tag("covered", "✓ Nothing is missing")) } } @else { (gaps) } }
        }
    }
}

fn gap_list(
    class: &str,
    [noun, remark]: [&str; 2],
    all: &str,
    gaps: impl Iterator<Item = Markup>,
) -> Markup {
    let gaps = gaps.collect_vec();
    html! {
        @if !gaps.is_empty() {
            div class={ "card " (class) } {
                h3 { (parts::counted(gaps.len(), noun)) (remark) }
                ul { @for gap in gaps.iter().take(NAMED_GAPS) { li { (gap) } } }
                @if gaps.len() > NAMED_GAPS { a.more href=(all) { "See all " (gaps.len()) } }
            }
        }
    }
}
