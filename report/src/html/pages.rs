//! Puts all the pages together.

use rayon::prelude::*;
use statecov_coverage::Coverage;

use super::{
    Page, Section, Sink, Site, left_out, machine, missions, overview, requirements, shell, source,
    test_pages,
};

/// What makes the sections. Each gives none if the run has nothing for it.
const SECTIONS: &[fn(&Site<'_>) -> Option<Section>] = &[
    missions::section,
    requirements::section,
    test_pages::section,
    left_out::section,
];

const ASSETS: &[(&str, &str)] = &[
    ("report.css", include_str!("assets/report.css")),
    ("diagram.css", include_str!("assets/diagram.css")),
    ("source.css", include_str!("assets/source.css")),
    ("report.js", include_str!("assets/report.js")),
    ("tables.js", include_str!("assets/tables.js")),
    ("diagram.js", include_str!("assets/diagram.js")),
    ("source.js", include_str!("assets/source.js")),
    ("details.js", include_str!("assets/details.js")),
];

/// Makes every file of the report, which starts at `index.html`. `more` are sections about things that a [`Coverage`] does not hold.
/// `on_source` is called for each source file that is done.
pub fn render_with(
    coverage: &Coverage,
    more: Vec<Section>,
    take: Sink<'_>,
    on_source: &(dyn Fn() + Sync),
) {
    let mut site = Site::new(coverage);
    let sections: Vec<Section> = more
        .into_iter()
        .chain(SECTIONS.iter().filter_map(|make| make(&site)))
        .collect();
    site.sections = sections
        .iter()
        .map(|section| (section.path.clone(), section.title.clone()))
        .collect();
    let site = &site;

    rayon::join(
        || source::pages(site, take, on_source),
        || {
            let views = site.machines.par_iter();
            views
                .flat_map(|view| machine::pages(site, view))
                .for_each(take);
            test_pages::pages(site).into_iter().for_each(take);
        },
    );
    let mut pages = Vec::new();
    pages.extend(missions::pages(site));
    pages.push(overview::page(site));
    pages.extend(sections.iter().map(|section| shell::section(site, section)));
    pages.extend(ASSETS.iter().map(|&(path, text)| Page {
        path: path.to_owned(),
        bytes: text.into(),
    }));
    pages.into_iter().for_each(take);
}
