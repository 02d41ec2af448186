//! The first page.

use itertools::Itertools;
use maud::{Markup, html};
use statecov_coverage::RunScope;

use super::machine::MachineView;
use super::{Page, Site, left_out, machine, parts, shell, tree};

/// With more machines than this, each one's diagram is only on its own page.
const DIAGRAMS: usize = 3;

/// index.html.
pub fn page(site: &Site<'_>) -> Page {
    let coverage = site.coverage;
    let measured = coverage.files().filter(|(_, file)| !file.dwarf);
    let entry = |(file, found): (_, &statecov_coverage::File)| tree::Entry {
        file,
        cells: tree::cells(&found.totals),
        functions: Vec::new(),
    };
    let entries = measured.map(entry).collect_vec();
    let dwarf = coverage
        .files()
        .filter(|&(file, _)| coverage.has_dwarf_lines(file))
        .map(|(file, _)| (file, &site.whole(file).lines[..]));

    let body = html! {
        h1 { "Coverage" }
        p.muted { (parts::counted(coverage.tests.len(), "test")) " · " (parts::counted(entries.len(), "file")) " · " (coverage.mcdc.name()) " MC/DC" }
        (parts::tiles(&coverage.totals))
        (left_out::caveats(site))
        (gaps(site))
        @for view in &site.machines { (summary(site, view)) }
        (parts::section("files", "Files", &html! {
            (parts::filter("Filter by path"))
            (tree::table(site, RunScope::All, tree::metrics().map(parts::title), &entries))
        }))
        (tree::from_dwarf(site, RunScope::All, dwarf))
    };
    shell::page(site, "index.html", "index.html", "Coverage", &body)
}

fn summary(site: &Site<'_>, view: &MachineView<'_>) -> Markup {
    html! {
        section {
            h2 { "Machine " a href=(view.page) { (view.machine.name) } }
            (machine::at_a_glance(view, site.machines.len() <= DIAGRAMS))
        }
    }
}

/// The best gaps of each machine. Ranks do not compare between machines.
fn gaps(site: &Site<'_>) -> Markup {
    let lists = html! {
        @for view in site.machines.iter().filter(|view| !view.machine.gaps.is_empty()) {
            @if site.machines.len() > 1 { h3 { (view.machine.name) } }
            (machine::best_gaps(site, view))
        }
    };
    html! { @if !lists.0.is_empty() { (parts::section("gaps", "Gaps, best first", &lists)) } }
}
