//! Transition tables in Markdown: a row for each arrow, or a state in each row and an event in each column.

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use statecov_model::brackets::{inside, split_unnested};
use statecov_model::{Kind, Label, Model, Place, Problem, SpecError, StateId, name};

use crate::sketch::Sketch;
use crate::source::Source;
use crate::text::without_markup;

/// The headings of each column, the best first.
const FROM: &str =
    "from,from state,current state,source state,start state,old state,source,current,state";
const TO: &str = "to,to state,next state,new state,target state,destination state,end state,target,destination,next";
const EVENT: &str = "event,events,trigger,triggers,input,on,message";
const GUARD: &str = "guard,guards,condition,conditions";
const EFFECT: &str = "effect,effects,action,actions,output";

/// Lists of states in cells multiply arrows, so their number needs a limit of its own.
const MAX_ARROWS: usize = 500_000;

struct Row {
    /// As many as the header has.
    cells: Vec<String>,
    /// How many are written.
    width: usize,
    place: Place,
}

struct Table {
    /// The heading above it.
    title: String,
    /// The header comes first.
    rows: Vec<Row>,
    /// A row that a blank line or a comment has cut off from it.
    stray: Option<Place>,
}

/// One row's or cell's worth of arrows, as it is written.
struct Entry<'t> {
    from: &'t str,
    to: &'t str,
    label: Label,
    place: &'t Place,
}

/// The machine of each transition table. Other tables are passed over.
pub(super) fn read(source: &Source) -> Vec<Result<Model, SpecError>> {
    let mut models = Vec::new();
    for table in tables(source) {
        let Some((header, rows)) = table.rows.split_first() else {
            continue;
        };
        if let Some(entries) = listed(header, rows).or_else(|| matrix(header, rows)) {
            let model = || machine(&entries, table.title.clone(), &header.place);
            models.push(table.check(header).and_then(|()| model()));
        }
    }
    models
}

fn tables(source: &Source) -> Vec<Table> {
    let places = source.places();
    let mut tables: Vec<Table> = Vec::new();
    let mut title = source.start.stem().to_owned();
    let (mut text, mut cells) = (String::new(), Vec::new());
    for (event, range) in Parser::new_ext(&source.text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::TableCell) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::InlineHtml(tag) => text += &without_markup(&tag),
            Event::End(TagEnd::Heading(_)) => title.clone_from(&text),
            Event::End(TagEnd::TableCell) => cells.push(text.trim().to_owned()),
            Event::Start(Tag::Table(_)) => tables.push(Table {
                title: title.clone(),
                rows: Vec::new(),
                stray: stray_row(&source.text[range.end..]).map(|at| places.at(range.end + at)),
            }),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                if let Some(table) = tables.last_mut() {
                    table.rows.push(Row {
                        cells: std::mem::take(&mut cells),
                        width: width(&source.text[range.clone()]),
                        place: places.at(range.start),
                    });
                }
            }
            _ => {}
        }
    }
    tables
}

/// The number of cells in a row's text.
fn width(row: &str) -> usize {
    let row = row.trim().replace("\\|", "");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.strip_suffix('|').unwrap_or(row).split('|').count()
}

/// Where the text after a table goes on with rows that have no header.
fn stray_row(after: &str) -> Option<usize> {
    let is_passed = |line: &&str| line.trim().is_empty() || line.trim().starts_with("<!--");
    let at = after
        .split_inclusive('\n')
        .take_while(is_passed)
        .map(str::len)
        .sum();
    let mut lines = after[at..].lines().map(str::trim);
    let is_rule = |line: &str| line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    (lines.next()?.starts_with('|') && !lines.next().is_some_and(is_rule)).then_some(at)
}

impl Table {
    /// Markdown drops or adds cells without a word, and an arrow would go with them.
    fn check(&self, header: &Row) -> Result<(), SpecError> {
        let refuse =
            |place, message, cure| Err(SpecError::new(Problem::Syntax, place, message, cure));
        for row in &self.rows {
            if row.width > header.width {
                return refuse(
                    &row.place,
                    "this row has more cells than the header",
                    "write a bar inside a cell as `\\|`",
                );
            }
            // A row of one cell is a title.
            if row.width > 1 && header.column(TO).is_some_and(|to| row.width <= to) {
                return refuse(
                    &row.place,
                    "this row ends before the column of its target",
                    "give it a cell for each column",
                );
            }
        }
        match &self.stray {
            Some(place) => refuse(
                place,
                "this row is cut off from the table above it",
                "remove the lines between them, or repeat the header",
            ),
            None => Ok(()),
        }
    }
}

impl Row {
    fn column(&self, headings: &str) -> Option<usize> {
        let position = |heading| self.cells.iter().position(|it| name::same(it, heading));
        headings.split(',').find_map(position)
    }

    /// A cell's text. A dash stands for none.
    fn cell(&self, column: Option<usize>) -> &str {
        match column.and_then(|at| self.cells.get(at)).map(String::as_str) {
            None | Some("-" | "–" | "—" | "n/a" | "N/A") => "",
            Some(text) => text,
        }
    }
}

/// The entries of a table with the columns `From` and `To`.
fn listed<'t>(header: &Row, rows: &'t [Row]) -> Option<Vec<Entry<'t>>> {
    let (from, to) = (header.column(FROM)?, header.column(TO)?);
    let [event, guard, effect] = [EVENT, GUARD, EFFECT].map(|headings| header.column(headings));
    let mut entries = Vec::new();
    let mut source = "";
    for row in rows {
        // An empty cell repeats the one above.
        if row.cells.get(from).is_some_and(|cell| !cell.is_empty()) {
            source = row.cell(Some(from));
        }
        let condition = row.cell(guard);
        let condition = inside(condition, '[', ']').unwrap_or(condition);
        entries.push(Entry {
            from: source,
            to: row.cell(Some(to)),
            label: label(row.cell(event), condition, row.cell(effect)),
            place: &row.place,
        });
    }
    Some(entries)
}

/// The entries of a table whose corner says `State \ Event`, or the other way round.
fn matrix<'t>(header: &'t Row, rows: &'t [Row]) -> Option<Vec<Entry<'t>>> {
    let corner: String = name::words(&header.cells.first()?.to_lowercase())
        .map(|word| word.trim_end_matches('s'))
        .filter(|word| *word != "current")
        .collect();
    let has_state_in_row = match &*corner {
        "stateevent" | "stateinput" => true,
        "eventstate" | "inputstate" => false,
        _ => return None,
    };
    let mut entries = Vec::new();
    for row in rows {
        for column in 1..header.cells.len() {
            let (mut from, mut event) = (row.cell(Some(0)), header.cell(Some(column)));
            if !has_state_in_row {
                (from, event) = (event, from);
            }
            let cell = row.cell(Some(column));
            let (to, effect) = cell.split_once('/').unwrap_or((cell, ""));
            entries.push(Entry {
                from,
                to: to.trim(),
                label: label(event, "", effect),
                place: &row.place,
            });
        }
    }
    Some(entries)
}

/// The event's cell may hold a whole label.
fn label(event: &str, guard: &str, effect: &str) -> Label {
    let written = Label::parse(event);
    if guard.is_empty() && effect.is_empty() {
        return written;
    }
    let guard = match (written.guard, guard) {
        (Some(own), "") => own,
        (Some(own), guard) => format!("({own}) && ({guard})"),
        (None, guard) => guard.to_owned(),
    };
    let effects = [written.effect.as_deref().unwrap_or_default(), effect.trim()];
    let effect = effects.iter().filter(|it| !it.is_empty()).join("; ");
    Label::from_parts(written.triggers, Some(&guard), Some(&effect))
}

fn is_any(cell: &str) -> bool {
    matches!(&*cell.to_lowercase(), "*" | "any state" | "(any)") || cell == "any"
}

fn machine(entries: &[Entry<'_>], title: String, place: &Place) -> Result<Model, SpecError> {
    let mut sketch = Sketch::default();
    // `*` needs every state, so the arrows wait until all are known.
    let mut ends = Vec::new();
    for entry in entries {
        sketch.place = entry.place.clone();
        let sources = match entry.from {
            "" if entry.to.is_empty() => Vec::new(),
            "" => vec![sketch.marker(None, Kind::Initial)],
            any if is_any(any) => Vec::new(),
            cell => nodes(&mut sketch, cell, Kind::Initial),
        };
        ends.push((sources, nodes(&mut sketch, entry.to, Kind::End)));
    }
    let states = sketch
        .draft
        .children_that(None, Kind::is_state)
        .collect_vec();
    for (entry, (sources, targets)) in entries.iter().zip(&ends) {
        sketch.place = entry.place.clone();
        let from_any = is_any(entry.from);
        let sources = if from_any { &states } else { sources };
        if sketch.draft.arrows().len() + sources.len() * targets.len() > MAX_ARROWS {
            let message = format!("the table has more than {MAX_ARROWS} arrows");
            return Err(sketch.error(&message, "split it"));
        }
        for (&from, &to) in sources.iter().cartesian_product(targets) {
            if !from_any || from != to {
                sketch.arrow(from, to, entry.label.clone());
            }
        }
    }
    sketch.finish(title, place.clone())
}

/// The states that a cell lists. `[*]` is the marker of the given kind.
fn nodes(sketch: &mut Sketch, cell: &str, marker: Kind) -> Vec<StateId> {
    let mut nodes = Vec::new();
    for part in split_unnested(cell, &[',', '|', '\n']) {
        for name in part.split(" or ").map(str::trim) {
            nodes.push(match &*name.to_lowercase() {
                "[*]" | "(start)" | "(initial)" | "(end)" | "(final)" => {
                    sketch.marker(None, marker)
                }
                _ => sketch.state(name),
            });
        }
    }
    nodes
}
