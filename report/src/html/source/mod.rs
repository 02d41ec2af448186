//! The page of a source file.
//!
//! The listing of the whole run is plain markup. A script repaints it for the scope that the URL names,
//! from the data at the end of the page.

mod data;
mod names;

use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;

use super::{Page, Sink, Site, highlight, parts, shell, tree};
use statecov_coverage::{File, FileId, Line, RunScope};

/// The browser lays out only the runs of this many lines that are in view.
const RUN: usize = 100;

/// A page for each file, and the script that they share.
pub fn pages(site: &Site<'_>, take: Sink<'_>, on_source: &(dyn Fn() + Sync)) {
    let scopes = scopes(site);
    by_file(site, &scopes)
        .par_iter()
        .enumerate()
        .for_each(|(file, scopes)| {
            take(page(site, FileId(file as u32), scopes));
            on_source();
        });
    take(names::script(site, &scopes));
}

/// The machines, states, visits and transitions.
fn scopes(site: &Site<'_>) -> Vec<RunScope> {
    let mut scopes = Vec::new();
    for (machine, covered) in site.coverage.machines.iter().enumerate() {
        scopes.push(RunScope::Machine { machine });
        for (state, reached) in covered.states.iter().enumerate() {
            scopes.push(RunScope::State { machine, state });
            scopes.extend(reached.visits.iter().map(|&visit| RunScope::Visit {
                machine,
                state,
                visit,
            }));
        }
        scopes.extend(
            (0..covered.transitions.len()).map(|transition| RunScope::Transition {
                machine,
                transition,
            }),
        );
    }
    scopes
}

/// For each file, the scopes that have something to cover in it.
fn by_file(site: &Site<'_>, scopes: &[RunScope]) -> Vec<Vec<RunScope>> {
    let files: Vec<Vec<FileId>> = scopes
        .par_iter()
        .map(|&scope| site.coverage.files_in(scope))
        .collect();
    let mut by_file = vec![Vec::new(); site.coverage.files.len()];
    for (&scope, files) in scopes.iter().zip(files) {
        for file in files {
            by_file[file.index()].push(scope);
        }
    }
    by_file
}

fn page(site: &Site<'_>, file: FileId, scopes: &[RunScope]) -> Page {
    let File { path, source, .. } = &site.coverage.files[file.index()];
    // A machine's pages need these of its own files too. Keeping those of every file would take too much memory.
    let own;
    let (whole, code) = if site.declares_machine(file) {
        (site.whole(file), site.code(file))
    } else {
        own = (
            site.coverage.file(file, RunScope::All),
            highlight::lines(source),
        );
        (&own.0, own.1.as_slice())
    };
    // `<` occurs only inside JSON's strings, where the escape means the same and cannot end the element.
    let data = data::of(site, file, whole, scopes).replace('<', "\\u003c");
    let body = html! {
        p.crumbs { a href="index.html#files" { "files" } }
        h1.path { (path) }
        div #totals { (parts::tiles(&whole.totals)) }
        @if whole.lines.iter().any(|line| line.dwarf) { p.notice { "◇ " (tree::DWARF_CAVEAT) } }
        form #selector hidden {
            @for (id, title) in [("state", "State"), ("transition", "Transition"), ("test", "Test")] {
                label { (title) " " select id=(id) {} }
            }
            span.jumps {
                button #previous type="button" title="Previous gap (p)" { "↑ Previous gap" }
                output #count {}
                button #next type="button" title="Next gap (n)" { "↓ Next gap" }
            }
            output #status {}
        }
        div #listing .code { (listing(code, &whole.lines)) }
        script #data type="application/json" { (PreEscaped(data)) }
        script src=(names::SCRIPT) {}
        script src="details.js" {}
        script src="source.js" {}
    };
    shell::page(
        site,
        &site.source_url(file, 0, RunScope::All),
        "",
        path,
        &body,
    )
}

fn listing(code: &[Markup], lines: &[Line]) -> Markup {
    let mut lines = lines.iter().peekable();
    html! {
        @for (run, first) in code.chunks(RUN).zip((1..).step_by(RUN)) {
            section style=(format!("--lines:{}", run.len())) {
                @for (text, number) in run.iter().zip(first..) {
                    @match lines.next_if(|line| line.number == number) {
                        Some(line) => div id={ "L" (number) } .hit[line.count > 0] .miss[line.count == 0] .dwarf[line.dwarf] {
                            span { (number) } button { (line.count) } code { (text) }
                        },
                        None => div id={ "L" (number) } { span { (number) } code { (text) } },
                    }
                    "\n"
                }
            }
        }
    }
}
