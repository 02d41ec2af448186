//! The frame around every page.

use maud::{DOCTYPE, Markup, html};

use super::Site;

/// One file of the report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Its name in the report's folder, which has no subfolders.
    pub path: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// What takes each page as soon as it is made, on any thread, so that a large report is never in memory.
pub type Sink<'a> = &'a (dyn Fn(Page) + Sync);

/// A page that the navigation of every page leads to.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its heading, and its name in the navigation.
    pub title: String,
    /// Its file's name, such as `requirements.html`.
    pub path: String,
    /// What stands below the heading.
    pub body: Markup,
}

/// Nothing on a page may come from anywhere but the report's folder.
const POLICY: &str =
    "default-src 'self' file:; style-src 'self' file: 'unsafe-inline'; img-src 'self' file: data:";
/// With more machines than this, the overview lists them instead of the navigation.
const MACHINES_IN_NAVIGATION: usize = 6;

/// A whole page. `within` is the path of the entry of the navigation that it belongs to.
pub fn page(site: &Site<'_>, path: &str, within: &str, title: &str, body: &Markup) -> Page {
    let few = site.machines.len() <= MACHINES_IN_NAVIGATION;
    let machines = site
        .machines
        .iter()
        .filter(|view| few || view.page == within);
    let entries = std::iter::once(("index.html", "Overview"))
        .chain(machines.map(|view| (view.page.as_str(), view.machine.name.as_str())))
        .chain(
            site.sections
                .iter()
                .map(|(path, title)| (path.as_str(), title.as_str())),
        );
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · statecov" }
                link rel="icon" href="data:,";
                @for sheet in ["report.css", "diagram.css", "source.css"] { link rel="stylesheet" href=(sheet); }
                script src="report.js" {}
                @for script in ["tables.js", "diagram.js"] { script defer src=(script) {} }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    span.brand { "statecov" }
                    nav aria-label="Report" {
                        @for (path, title) in entries {
                            a href=(path) aria-current=[(path == within).then_some("page")] { (title) }
                        }
                    }
                    button #theme type="button" hidden aria-label="Switch between light and dark" { "◐" }
                }
                main #main tabindex="-1" {
                    @if let Some(limit) = &site.coverage.limit {
                        @let machine = &site.coverage.machines[limit.machine];
                        p.notice {
                            "The totals and listings of this report are limited to the state "
                            strong { (limit.name) } " of " (machine.name) "."
                        }
                    }
                    (body)
                }
            }
        }
    };
    Page {
        path: path.to_owned(),
        bytes: document.into_string().into_bytes(),
    }
}

/// The page of a section.
pub fn section(site: &Site<'_>, section: &Section) -> Page {
    let Section { title, path, body } = section;
    page(site, path, path, title, &html! { h1 { (title) } (body) })
}
