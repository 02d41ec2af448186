//! Which heading of a table of requirements stands for what.

use schemars::JsonSchema;
use serde::Deserialize;
use statecov_model::name;
use statecov_model::overlay::Names;

use super::requirement::LinkKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Column {
    Id,
    Title,
    Refines,
    Machine,
    Links(LinkKind),
}

/// Each column with its usual headings, the best first.
const HEADINGS: [(Column, &[&str]); 9] = [
    (
        Column::Id,
        &[
            "id",
            "requirement id",
            "req id",
            "identifier",
            "key",
            "req. id",
            "issue key",
            "object identifier",
        ],
    ),
    (
        Column::Title,
        &[
            "title",
            "text",
            "requirement",
            "description",
            "summary",
            "name",
            "object text",
        ],
    ),
    (
        Column::Refines,
        &["refines", "parent", "parents", "parent id"],
    ),
    (Column::Machine, &["machine"]),
    (Column::Links(LinkKind::State), &["states", "state"]),
    (
        Column::Links(LinkKind::Arrow),
        &["arrows", "arrow", "transitions", "transition"],
    ),
    (Column::Links(LinkKind::Event), &["events", "event"]),
    (Column::Links(LinkKind::Test), &["tests", "test"]),
    (Column::Links(LinkKind::Signal), &["signals"]),
];

/// The headings that your tables give their columns. A table that lacks one is read by the usual headings.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ColumnKeys {
    /// The heading of the ids. Of a list, the first that a table has is read.
    id: Names,
    /// The heading of what a requirement says.
    title: Names,
    /// The headings of the ids that a requirement refines.
    refines: Names,
    /// The heading of the machine that is meant.
    machine: Names,
    /// The headings of the states that a test must reach.
    states: Names,
    /// The headings of the arrows that a test must take.
    arrows: Names,
    /// The headings of the events that a test must fire.
    events: Names,
    /// The headings of the tests that must pass.
    tests: Names,
    /// The headings of the requirements on a plant's signals that must hold.
    signals: Names,
    /// Headings that are not read and get no warning.
    ignore: Names,
}

impl ColumnKeys {
    fn of(&self, column: Column) -> &Names {
        match column {
            Column::Id => &self.id,
            Column::Title => &self.title,
            Column::Refines => &self.refines,
            Column::Machine => &self.machine,
            Column::Links(LinkKind::State) => &self.states,
            Column::Links(LinkKind::Arrow) => &self.arrows,
            Column::Links(LinkKind::Event) => &self.events,
            Column::Links(LinkKind::Test) => &self.tests,
            Column::Links(LinkKind::Signal) => &self.signals,
        }
    }

    /// Every heading that the user has named.
    pub(super) fn named(&self) -> impl Iterator<Item = &str> {
        let read = HEADINGS.iter().flat_map(|(it, _)| self.of(*it).iter());
        read.chain(self.ignore.iter())
    }

    /// The columns among a row of headings, each with its position. The id comes first, if it is there.
    pub(super) fn find(&self, row: &[&str]) -> Vec<(Column, usize)> {
        let has = |heading: &str| name::is_among(heading, row);
        let mut found = Vec::new();
        for (column, usual) in HEADINGS {
            let mut headings: Vec<&str> = self.of(column).iter().filter(|it| has(it)).collect();
            if headings.is_empty() {
                let is_free =
                    |heading: &&str| has(heading) && !name::is_among(heading, self.named());
                headings.extend(usual.iter().copied().find(is_free));
            }
            // Jira writes a list as several columns with one heading.
            let is_list = matches!(column, Column::Refines | Column::Links(_));
            let positions = headings
                .iter()
                .flat_map(|heading| (0..row.len()).filter(|&at| name::same(row[at], heading)));
            for position in positions.take(if is_list { usize::MAX } else { 1 }) {
                if !found.contains(&(column, position)) {
                    found.push((column, position));
                }
            }
        }
        found
    }

    /// Other columns are the team's own, unless they look like ours. `cells` are those under the heading.
    pub(super) fn doubt(&self, heading: &str, cells: &[&str]) -> Option<String> {
        if name::same(heading, "status") || name::is_among(heading, self.ignore.iter()) {
            return None;
        }
        let ours = HEADINGS[2..]
            .iter()
            .flat_map(|(_, usual)| usual.iter().copied());
        if let Some(near) = name::nearest(heading, ours) {
            return Some(format!(
                "the column `{heading}` is not read, though it is like `{near}`; \
                 name it under `[requirements.columns]`, or put it in `ignore` there"
            ));
        }
        let is_about_tests = name::words(&heading.to_lowercase()).any(|word| {
            let stems = ["test", "verif", "validated", "covered", "checked"];
            stems.iter().any(|stem| word.starts_with(stem))
        });
        let has_tests = !cells.is_empty() && cells.iter().all(|cell| is_like_tests(cell));
        (is_about_tests || has_tests).then(|| {
            format!(
                "the column `{heading}` looks like tests and is not read; \
                 under `[requirements.columns]`, put it in `tests` or in `ignore`"
            )
        })
    }
}

/// Whether a cell holds only names such as `opens_when_pulled` or `tests::opens`.
fn is_like_tests(cell: &str) -> bool {
    let is_in_path = |c: char| c.is_lowercase() || c.is_ascii_digit() || matches!(c, '_' | ':');
    let mut items = cell.split([';', ',', '\n']).map(str::trim);
    items.all(|item| {
        item.chars().all(is_in_path) && (item.contains("::") || item.matches('_').count() > 1)
    })
}
