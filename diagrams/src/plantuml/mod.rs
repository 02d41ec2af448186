//! PlantUML's state diagrams.

pub(super) mod preprocess;
mod removal;
mod styling;

use std::collections::HashSet;

use preprocess::{Line, Preprocessor};

use super::MAX_DEPTH;
use super::cursor::Cursor;
use super::sketch::Sketch;
use super::source::{Files, Source};
use super::text::{unquoted, without_markup};
use statecov_model::name::{is_identifier, is_identifier_char};
use statecov_model::{Kind, Label, Model, SpecError, StateId, Warning};

/// Words that start a statement only in other kinds of diagram.
const OTHER_KINDS: [&str; 10] = [
    "class",
    "interface",
    "enum",
    "participant",
    "actor",
    "entity",
    "object",
    "component",
    "usecase",
    "activate",
];

/// Whether a line starts a diagram.
pub(super) fn has_start(text: &str) -> bool {
    text.lines().any(|line| Cursor::new(line).eat("@startuml"))
}

/// The state diagrams in a text. Other kinds of diagram are passed over.
pub(super) fn read(source: &Source, files: &Files<'_>) -> Vec<Result<Model, SpecError>> {
    let lines = preprocess::clean_lines(source);
    let diagram = |lines: &[Line]| match machine(lines, files, Some(true)) {
        // What is wrong with another kind of diagram is no concern here.
        Err(_) if is_state_diagram(lines.iter()) == Some(false) => None,
        result => result.transpose(),
    };
    preprocess::diagrams(&lines)
        .into_iter()
        .filter_map(diagram)
        .collect()
}

/// The diagrams that have only arrows, if those read as a machine's.
pub(super) fn read_arrows(source: &Source, files: &Files<'_>) -> Vec<Result<Model, SpecError>> {
    let lines = preprocess::clean_lines(source);
    let mut models = Vec::new();
    for diagram in preprocess::diagrams(&lines) {
        if let Ok(Some(mut model)) = machine(diagram, files, None)
            && model.arrows().len() > 0
        {
            let message = "this is read as a state diagram, though PlantUML draws it as a sequence \
                until it has a line such as `[*] --> First`";
            let warning = Warning::at(&model.place, message.to_owned());
            model.warnings.push(warning);
            models.push(Ok(model));
        }
    }
    models
}

/// The machine, if [`is_state_diagram`] gives the `wanted` answer.
fn machine(
    lines: &[Line],
    files: &Files<'_>,
    wanted: Option<bool>,
) -> Result<Option<Model>, SpecError> {
    let mut preprocessor = Preprocessor::new(files);
    preprocessor.run(lines)?;
    let bare = styling::strip(&preprocessor.lines)?;
    let is_states =
        is_state_diagram(bare.lines.iter().copied()).or_else(|| is_state_diagram(lines.iter()));
    let Some((start, first)) = lines.first().filter(|_| is_states == wanted) else {
        return Ok(None);
    };
    let mut reader = Reader {
        sketch: Sketch::default(),
        notes: bare.notes,
        braces: Vec::new(),
        declared: None,
        marks: removal::Marks::new(),
        keeps_dots: bare.keeps_dots,
    };
    for (place, line) in bare.lines {
        reader.sketch.place = place.clone();
        reader.statement(Cursor::new(line))?;
    }
    for id in removal::removed(&reader.sketch.draft, &bare.removals, &reader.marks) {
        reader.sketch.remove(id);
    }
    let named = first
        .strip_prefix("@startuml")
        .map(|name| name.trim().trim_matches('"'))
        .filter(|name| !name.is_empty());
    let name = bare
        .title
        .or(named)
        .map_or_else(|| start.stem().to_owned(), plain);
    let mut model = reader.sketch.finish(name, start.clone())?;
    model.warnings = preprocessor.warnings;
    Ok(Some(model))
}

/// PlantUML tells the kind of diagram from its statements, and takes bare arrows for a sequence.
fn is_state_diagram<'l>(mut lines: impl Iterator<Item = &'l Line>) -> Option<bool> {
    lines.find_map(|(_, line)| {
        let mut cursor = Cursor::new(line);
        let has_marker = line.starts_with("[*]") || line.contains(">[*]") || line.contains("> [*]");
        let is_states = has_marker
            || cursor.command("state")
            || line.eq_ignore_ascii_case("hide empty description");
        (is_states || OTHER_KINDS.iter().any(|word| cursor.command(word))).then_some(is_states)
    })
}

struct Reader<'a> {
    sketch: Sketch,
    notes: HashSet<&'a str>,
    /// For each open brace, whether it belongs to a state or only to a frame.
    braces: Vec<bool>,
    /// The state that the last statement declared, which a `{` would open.
    declared: Option<StateId>,
    marks: removal::Marks,
    /// Whether a dot is only a part of a name.
    keeps_dots: bool,
}

impl Reader<'_> {
    fn statement(&mut self, mut cursor: Cursor<'_>) -> Result<(), SpecError> {
        let (line, declared) = (cursor.rest(), self.declared.take());
        if line == "}" || line.replace(' ', "").eq_ignore_ascii_case("endstate") {
            return if self.braces.pop() == Some(false) {
                Ok(())
            } else {
                self.sketch.close()
            };
        } else if let Some(id) = declared.filter(|_| line == "{") {
            return self.open(id);
        } else if cursor.command("state") {
            return self.declaration(cursor);
        }
        if line.len() > 1
            && (line.bytes().all(|byte| byte == b'-') || line.bytes().all(|byte| byte == b'|'))
        {
            self.sketch.divide();
        } else if line.ends_with('{')
            && ["frame", "together", "package", "rectangle"]
                .iter()
                .any(|word| cursor.command(word))
        {
            self.braces.push(false);
        } else if !line.is_empty() {
            return self
                .arrow_or_description(cursor)
                .ok_or_else(|| self.unreadable(line));
        }
        Ok(())
    }

    fn unreadable(&self, text: &str) -> SpecError {
        let cure = "write an arrow as `A --> B : label`, and a state as `state \"A name\" as A`";
        self.sketch.error(&format!("cannot read `{text}`"), cure)
    }

    fn open(&mut self, id: StateId) -> Result<(), SpecError> {
        self.braces.push(true);
        self.sketch.open(id)
    }

    /// What follows `state`.
    fn declaration(&mut self, mut cursor: Cursor<'_>) -> Result<(), SpecError> {
        let (line, starts_quoted) = (cursor.rest(), cursor.rest().starts_with('"'));
        let first = name_in(&mut cursor).ok_or_else(|| self.unreadable(line))?;
        let (mut name, mut caption) = (first, "");
        if cursor.keyword("as") {
            // The quoted one is the caption, and else the first.
            let is_caption = cursor.rest().starts_with('"') && !starts_quoted;
            match name_in(&mut cursor) {
                Some(second) if is_caption => caption = second,
                Some(second) => (name, caption) = (second, first),
                None => {}
            }
        }
        let id = self.state(name);
        // An arrow may name a state before the composite that declares it.
        if self.sketch.scope().is_some() && !self.sketch.settled.contains(&id) {
            self.sketch.move_to(id, self.sketch.scope());
        }
        self.sketch.settled.insert(id);
        self.sketch.caption(id, &plain(caption));
        let decorated = cursor.rest();
        if let Some(kind) = self.decorations(&mut cursor) {
            self.sketch.draft[id].kind = kind;
        }
        let decorations = &decorated[..decorated.len() - cursor.rest().len()];
        for mark in regex!(r"<<.*?>>|\$[^\s<#{]+").find_iter(decorations) {
            self.marks.entry(id).or_default().push(mark.as_str().into());
        }
        self.declared = Some(id);
        if cursor.eat(":") {
            self.sketch.describe(id, &plain(cursor.take_rest()));
        } else if (cursor.eat("{") || cursor.keyword("begin")) && !cursor.eat("}") {
            self.open(id)?;
        }
        if cursor.is_empty() {
            Ok(())
        } else {
            Err(self.unreadable(cursor.rest()))
        }
    }

    /// Skips colours, links and tags. Gives the kind that a stereotype names; any other is a style.
    fn decorations(&self, cursor: &mut Cursor<'_>) -> Option<Kind> {
        let mut kind = None;
        loop {
            if let Some(stereotype) = cursor.between("<<", ">>") {
                kind = kind.or(match &*stereotype.trim().to_lowercase() {
                    "start" => Some(Kind::Initial),
                    "end" => Some(Kind::End),
                    "choice" => Some(Kind::Choice),
                    "junction" => Some(Kind::Junction),
                    "fork" => Some(Kind::Fork),
                    "join" => Some(Kind::Join),
                    "history" => Some(Kind::ShallowHistory),
                    "history*" => Some(Kind::DeepHistory),
                    "entrypoint" | "inputpin" | "expansioninput" => Some(Kind::EntryPoint),
                    "exitpoint" | "outputpin" | "expansionoutput" => Some(Kind::ExitPoint),
                    _ => None,
                });
            } else if cursor.rest().starts_with(['#', '$']) {
                // A colon is part of a colour only after the name of a part, as in `#pink;line:red`.
                let colour =
                    regex!(r"^([#;](back|line|text|header|shadowing)[^ \t{#;]*|[^ \t{:])*");
                cursor.take(colour.find(cursor.rest()).map_or(1, |colour| colour.end()));
            } else if cursor.between("[[", "]]").is_none() {
                return kind;
            }
        }
    }

    fn arrow_or_description(&mut self, mut cursor: Cursor<'_>) -> Option<()> {
        let left = name_in(&mut cursor)?;
        let left_kind = self.decorations(&mut cursor);
        if (!cursor.rest().starts_with("::") && cursor.eat(":"))
            || (cursor.is_empty() && self.sketch.find(left).is_some())
        {
            let id = self.state(left);
            self.sketch.describe(id, &plain(cursor.rest()));
            return Some(());
        }
        let shaft = shaft(&mut cursor)?;
        let right = name_in(&mut cursor)?;
        let right_kind = self.decorations(&mut cursor);
        let label = match cursor.is_empty() || cursor.eat("'") {
            true => Label::default(),
            false => cursor
                .eat(":")
                .then(|| Label::parse(&plain(cursor.rest())))?,
        };
        if self.notes.contains(left) || self.notes.contains(right) {
            return Some(());
        }
        let (forward, backward) = (shaft.contains('>'), shaft.starts_with('<'));
        let markers = if forward {
            [Kind::Initial, Kind::End]
        } else {
            [Kind::End, Kind::Initial]
        };
        let left = self.end(left, left_kind, markers[0], None);
        let right = self.end(
            right,
            right_kind,
            markers[1],
            Some(left).filter(|_| forward),
        );
        // A hidden line only moves states about.
        let shown = !shaft.contains("hidden");
        for (drawn, from, to) in [(forward, left, right), (backward, right, left)] {
            if drawn && shown {
                self.sketch.arrow(from, to, label.clone());
            }
        }
        (forward || backward || !shown).then_some(())
    }

    fn end(
        &mut self,
        name: &str,
        kind: Option<Kind>,
        marker: Kind,
        source: Option<StateId>,
    ) -> StateId {
        let history = [("[H]", Kind::ShallowHistory), ("[H*]", Kind::DeepHistory)];
        if name == "[*]" {
            self.sketch.marker(self.sketch.marker_scope(source), marker)
        } else if let Some((owner, kind)) = history
            .iter()
            .find_map(|&(mark, kind)| Some((name.strip_suffix(mark)?, kind)))
        {
            let owner = if owner.is_empty() {
                self.sketch.scope()
            } else {
                Some(self.state(owner))
            };
            self.sketch.marker(owner, kind)
        } else {
            let id = self.state(name.trim_matches('='));
            if let Some(kind) = kind.or(name.starts_with("==").then_some(Kind::Join)) {
                self.sketch.draft[id].kind = kind;
            }
            id
        }
    }

    /// The state with a name. `Outer.Inner` lies inside `Outer`, which need not be declared.
    fn state(&mut self, name: &str) -> StateId {
        let is_new = self.sketch.find(name).is_none();
        let Some((outer, inner)) = name.rsplit_once('.').filter(|_| is_new && !self.keeps_dots)
        else {
            return self.sketch.state(name);
        };
        let is_path = name.split('.').all(is_identifier) && name.split('.').count() <= MAX_DEPTH;
        let outer = match self.sketch.find(outer) {
            Some(outer) => outer,
            None if is_path => self.state(outer),
            None => return self.sketch.state(name),
        };
        let known = self.sketch.find(inner);
        let id = known.filter(|&id| self.sketch.draft[id].parent() == Some(outer));
        let id = id.unwrap_or_else(|| self.sketch.add(inner, Kind::State, Some(outer)));
        self.sketch.settled.insert(id);
        self.sketch.name(id, name);
        self.sketch.name(known.unwrap_or(id), inner);
        id
    }
}

/// A name, a quoted name, `[*]`, `Name[H]` or `==Bar==`.
fn name_in<'t>(cursor: &mut Cursor<'t>) -> Option<&'t str> {
    if let Some(quoted) = cursor.between("\"", "\"") {
        return Some(quoted);
    }
    let rest = cursor.rest();
    let mut after =
        rest.trim_start_matches(|c| is_identifier_char(c) || matches!(c, '.' | '=' | '$'));
    // Dots before an arrowhead are its shaft.
    after = &rest[rest[..rest.len() - after.len()].trim_end_matches('.').len()..];
    let after = ["[*]", "[H]", "[H*]"]
        .iter()
        .find_map(|mark| after.strip_prefix(mark))
        .unwrap_or(after);
    Some(cursor.take(rest.len() - after.len())).filter(|name| !name.is_empty())
}

/// An arrow such as `-->`, `<-`, `-up[#red]->` or `x-->o`, or a line without a head.
fn shaft<'t>(cursor: &mut Cursor<'t>) -> Option<&'t str> {
    let _ = cursor.rest().starts_with("x-") && cursor.eat("x");
    let shaft = regex!(concat!(
        r"^<?[-.](",
        // A direction, which may be cut short, and then more line or a style. `[*]` and `[H]` are no styles.
        r"(?i:l|le|lef|left|r|ri|rig|righ|right|u|up|d|do|dow|down)?([-.]|\[((H?[^*H\]])[^\]]*)?\])",
        r")*((?i:l|le|lef|left|r|ri|rig|righ|right|u|up|d|do|dow|down)?>(o )?)?"
    ));
    Some(cursor.take(shaft.find(cursor.rest())?.end()))
}

/// The text without Creole's styling, and with its line breaks.
fn plain(text: &str) -> String {
    let text = regex!(r"\\[nlr]")
        .replace_all(text, "\n")
        .replace("\\t", " ");
    let text = without_markup(&text.replace("**", "").replace("\"\"", ""));
    unquoted(text.trim()).to_owned()
}
