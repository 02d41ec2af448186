//! The list of the missions that ran against a plant, and a page for each.

mod plot;

use maud::{Markup, html};
use statecov_coverage::{MachineCoverage, words};
use statecov_model::simulation::{Check, Simulation, level, seconds};

use super::links::Namer;
use super::{Page, Section, Site, parts, shell};

const PATH: &str = "missions.html";

/// Each mission with its machine and the path of its page.
fn all<'c>(site: &Site<'c>) -> Vec<(&'c MachineCoverage, &'c Simulation, String)> {
    let (mut namer, mut all) = (Namer::default(), Vec::new());
    for machine in &site.coverage.machines {
        all.extend(machine.simulations.iter().map(|it| {
            (
                machine,
                it,
                namer.page(&["mission", &machine.name, &it.name]),
            )
        }));
    }
    all
}

fn verdict(simulation: &Simulation) -> Markup {
    parts::tag(
        if simulation.has_passed() {
            "covered"
        } else {
            "violating"
        },
        words::outcome(simulation),
    )
}

pub fn section(site: &Site<'_>) -> Option<Section> {
    let all = all(site);
    let rows = html! { @for (machine, simulation, path) in &all {
        @let broken = simulation.checks.iter().filter(|it| it.breach.is_some()).map(|it| html! { code { (it.name) } });
        tr {
            th scope="row" { a href=(path) { (simulation.name) } }
            td { (machine.name) }
            td { (seconds(simulation.duration)) }
            td { (simulation.changes) }
            td { (verdict(simulation)) " " (parts::separated(", ", broken)) }
        }
    } };
    (!all.is_empty()).then(|| Section {
        title: "Missions".to_owned(),
        path: PATH.to_owned(),
        body: parts::table(
            "",
            [
                "Mission",
                "Machine",
                "Length",
                "Changes of state",
                "Verdict",
            ],
            &rows,
        ),
    })
}

pub fn pages(site: &Site<'_>) -> Vec<Page> {
    let page = |(machine, simulation, path): (&MachineCoverage, &Simulation, String)| {
        shell::page(
            site,
            &path,
            PATH,
            &simulation.name,
            &body(machine, simulation),
        )
    };
    all(site).into_iter().map(page).collect()
}

fn body(machine: &MachineCoverage, simulation: &Simulation) -> Markup {
    let checks = html! { @for check in &simulation.checks {
        tr { th scope="row" { code { (check.name) } } td { (parts::message(&check.text)) } td { (result(check)) } }
    } };
    let signals = html! { @for it in &simulation.signals {
        tr {
            th scope="row" { code { (it.name) } }
            td { (level(it.lowest)) " " small { "at " (seconds(it.lowest_at)) } }
            td { (level(it.highest)) " " small { "at " (seconds(it.highest_at)) } }
            td { (level(it.last)) }
        }
    } };
    let entered = simulation
        .entered
        .iter()
        .map(|it| html! { (it.state) " " small { "at " (seconds(it.time)) } });
    let unlisted = simulation
        .changes
        .saturating_sub(simulation.entered.len() as u64);
    let (_, sections) = parts::sections(&[
        (
            "requirements",
            "Requirements",
            parts::table_unless_empty("", ["Name", "What must hold", "Verdict"], &checks),
        ),
        (
            "signals",
            "Signals",
            parts::table_unless_empty("", ["Signal", "Lowest", "Highest", "Last"], &signals),
        ),
        (
            "entered",
            "States entered",
            html! { @if simulation.changes > 0 {
                p { (parts::separated(", ", entered)) @if unlisted > 0 { " and " (unlisted) " more" } }
            } },
        ),
    ]);
    html! {
        p.crumbs { a href=(PATH) { "Missions" } " / " (machine.name) }
        h1 { (simulation.name) " " (verdict(simulation)) }
        @if let Some(ending) = &simulation.ending { p.notice.violating { "It stopped " (parts::message(ending)) "." } }
        @if let Some(plot) = &simulation.plot { (plot::figure(simulation, plot)) }
        (sections)
    }
}

fn result(check: &Check) -> Markup {
    html! {
        @match &check.breach {
            Some(breach) => { (parts::tag("violating", "broken")) " in " (breach.state) " " (parts::message(&words::breach(breach))) }
            None if check.tried => (parts::tag("covered", "held")),
            None => (parts::tag("plain", "did not apply")),
        }
        @if check.open { " " small { "The mission ended while it still had time." } }
    }
}
