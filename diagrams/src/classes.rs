//! Reads class diagrams: Mermaid and PlantUML, on their own or in Markdown, and XMI.

use std::path::Path;

use statecov_model::brackets::split_unnested;
use statecov_model::data::objects::{Association, Attribute, ClassDiagram, End, Signature};
use statecov_model::expr::Multiplicity;
use statecov_model::{Loader, Place, Problem, SpecError, name};

use crate::plantuml::preprocess::clean_lines;
use crate::source::{Files, Source, unclosed};
use crate::{xmi, xml};

/// The most classes and associations together.
const MOST_PARTS: usize = 2000;

/// The first words of statements that change only the picture.
const DECORATIONS: &str = "direction style classdef cssclass click link callback acctitle accdescr title caption header footer \
    hide show skinparam scale left top set allowmixing allow_mixing !theme !pragma note legend";

/// Reads the class diagrams of a file as one.
pub fn read(path: &str, loader: Loader<'_>) -> Result<ClassDiagram, SpecError> {
    let files = Files::new(loader);
    let source = files.open(Path::new(path))?;
    let diagram = if source.text.trim_start().starts_with('<') && source.extension() != "md" {
        xmi::classes::read(&xml::parse(&source)?, &files)?
    } else {
        from_text(&source)?
    };
    if diagram.classes.is_empty() {
        let cure = "write a Mermaid `classDiagram` or PlantUML's classes, or export XMI 2";
        return Err(SpecError::new(
            Problem::Syntax,
            &source.whole(),
            "the file has no class",
            cure,
        ));
    }
    Ok(diagram)
}

/// What a closing brace ends.
enum Block {
    Class(String),
    Package,
    /// Lines that are passed over, up to one that starts with this.
    Skipped(&'static str),
}

#[derive(Default)]
struct Reader {
    diagram: ClassDiagram,
    open: Vec<(Block, Place)>,
    /// The name that each alias stands for.
    aliases: Vec<(String, String)>,
}

fn from_text(source: &Source) -> Result<ClassDiagram, SpecError> {
    let is_start =
        |line: &str| regex!("(?i)^(classDiagram|@startuml|```+ *(plantuml|puml))").is_match(line);
    let lines = clean_lines(source);
    // PlantUML may leave its first line out.
    let (mut reader, mut is_inside) = (
        Reader::default(),
        !lines.iter().any(|(_, line)| is_start(line)),
    );
    for (place, line) in &lines {
        let line = line
            .split("%%")
            .next()
            .unwrap_or_default()
            .trim()
            .trim_end_matches(';');
        if is_start(line) || line.starts_with("@end") || line.starts_with("```") {
            is_inside = is_start(line);
        } else if is_inside && !line.is_empty() {
            reader.line(line, place)?;
        }
        if reader.diagram.classes.len() + reader.diagram.associations.len() > MOST_PARTS {
            let message =
                format!("the diagram has more than {MOST_PARTS} classes and associations");
            return Err(SpecError::new(
                Problem::Limit,
                place,
                message,
                "draw only those that the machine has",
            ));
        }
    }
    match reader.open.pop() {
        Some((Block::Skipped(end), place)) => Err(unclosed(&place, end)),
        Some((_, place)) => Err(unclosed(&place, "}")),
        None => Ok(reader.diagram),
    }
}

fn unreadable(text: &str, place: &Place, cure: &str) -> SpecError {
    SpecError::new(
        Problem::Syntax,
        place,
        format!("cannot read `{text}`"),
        cure,
    )
}

impl Reader {
    fn line(&mut self, line: &str, place: &Place) -> Result<(), SpecError> {
        match self.open.last() {
            Some((Block::Skipped(end), _)) if !name::key(line).starts_with(&name::key(end)) => {
                return Ok(());
            }
            Some((Block::Class(class), _)) if line != "}" => {
                return self.member(&class.clone(), line, place);
            }
            Some((block, _)) if matches!(block, Block::Skipped(_)) || line == "}" => {
                self.open.pop();
                return Ok(());
            }
            _ => {}
        }
        if self.relation(line, place)? || self.declaration(line, place)? {
            return Ok(());
        }
        let word = line
            .split([' ', ':'])
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let block = match &*word {
            "package" | "namespace" | "together" if line.ends_with('{') => Block::Package,
            "note" if !line.contains([':', '"']) => Block::Skipped("end note"),
            "legend" => Block::Skipped("end legend"),
            "<style>" => Block::Skipped("</style>"),
            _ if DECORATIONS.split_whitespace().any(|it| it == word) => match line.ends_with('{') {
                true => Block::Skipped("}"),
                false => return Ok(()),
            },
            _ if let Some(found) = regex!(r"^(\w+) *:(.*)$").captures(line) => {
                return self.member(&self.named(&found[1]), &found[2], place);
            }
            _ if let Some(found) = regex!(r"^(<<.*>>) *(\w+)$").captures(line) => {
                return self.member(&self.named(&found[2]), &found[1], place);
            }
            _ => {
                return Err(unreadable(
                    line,
                    place,
                    "write a class, a member, or a line between two classes",
                ));
            }
        };
        self.open.push((block, place.clone()));
        Ok(())
    }

    fn named(&self, written: &str) -> String {
        let written = written.trim_matches(['"', '`']);
        let alias = self.aliases.iter().find(|(alias, _)| alias == written);
        alias
            .map_or(
                written.rsplit('.').next().unwrap_or(written),
                |(_, name)| name,
            )
            .to_owned()
    }

    fn declaration(&mut self, line: &str, place: &Place) -> Result<bool, SpecError> {
        let head = regex!(
            r#"(?i)^(abstract class|abstract|class|interface|enum|entity|struct) +("[^"]+"|`[^`]+`|[^\s{~<\[:]+)([^{]*)(\{.*)?$"#
        );
        let Some(found) = head.captures(line) else {
            return Ok(false);
        };
        let (kind, mut class, rest) = (found[1].to_lowercase(), self.named(&found[2]), &found[3]);
        if let Some(alias) = regex!(r#"\bas +("[^"]+"|\w+)"#).captures(rest) {
            let alias = alias[1].trim_matches('"').to_owned();
            // Of `class "Job offer" as Offer`, only the alias can stand in an expression.
            if name::is_identifier(&class) {
                self.aliases.push((alias, class.clone()));
            } else {
                class = alias;
            }
        }
        let parents = regex!(r"\b(?:extends|implements) +(\w+(?: *, *\w+)*)").captures_iter(rest);
        for parent in Vec::from_iter(parents.flat_map(|it| {
            it[1]
                .split(',')
                .map(|it| self.named(it.trim()))
                .collect::<Vec<_>>()
        })) {
            self.inherit(&class, &parent, place);
        }
        self.mark(&class, &kind, place);
        for stereotype in regex!("<<(.*?)>>").captures_iter(rest) {
            self.mark(&class, &stereotype[1], place);
        }
        let body = found.get(4).map(|it| &it.as_str()[1..]);
        let members = body.map(|it| it.trim_end_matches('}')).unwrap_or_default();
        for member in split_unnested(members, &[';', ',']) {
            self.member(&class, member, place)?;
        }
        if body.is_some_and(|it| !it.ends_with('}')) {
            self.open.push((Block::Class(class), place.clone()));
        }
        Ok(true)
    }

    fn mark(&mut self, class: &str, kind: &str, place: &Place) {
        let (class, kind) = (self.diagram.class(class, place), kind.trim().to_lowercase());
        class.is_enumeration |= kind.starts_with("enum");
        class.is_abstract |= kind.starts_with("abstract") || kind == "interface";
    }

    fn inherit(&mut self, child: &str, parent: &str, place: &Place) {
        self.diagram.class(parent, place);
        self.diagram
            .class(child, place)
            .parents
            .push(parent.to_owned());
    }

    fn member(&mut self, class: &str, written: &str, place: &Place) -> Result<(), SpecError> {
        let mut text = written.trim();
        if let Some(found) = regex!("^<<(.*?)>>").captures(text) {
            self.mark(class, &found[1], place);
            text = text[found[0].len()..].trim();
        }
        if text.is_empty() || regex!(r"^(--|\.\.|==|__)").is_match(text) {
            return Ok(());
        }
        let text = regex!(r"\{[^}]*\}|<<.*?>>").replace_all(text, "");
        let text = text
            .trim_start_matches(['+', '-', '#', '~', '*', '/', ' '])
            .trim_end_matches(['$', '*', ',', ' ']);
        // Mermaid writes `List~Job~`.
        let text = regex!(r"~(\w)").replace_all(text, "<$1").replace('~', ">");
        let class = self.diagram.class(class, place);
        if text
            .split(':')
            .next()
            .is_some_and(|name| name.contains('('))
        {
            // An operation matters only where a contract names it.
            class.operations.extend(Signature::read(&text, place));
            return Ok(());
        }
        let members = if class.is_enumeration {
            split_unnested(&text, &[','])
        } else {
            vec![&*text]
        };
        for member in members {
            let attribute = Attribute::read(member, place);
            class
                .attributes
                .push(attribute.ok_or_else(|| unreadable(written, place, "write `name: Type`"))?);
        }
        Ok(())
    }

    fn relation(&mut self, line: &str, place: &Place) -> Result<bool, SpecError> {
        let pattern = regex!(
            r#"^("[^"]+"|`[^`]+`|[^\s"<*#|~.-][^\s"<*#|~-]*?)(?:~\w+~)? *(?:"([^"]*)")? *(<\||[<*#^]| o| x)?([-.]+(?:(?:\[[^\]]*\]|up|down|left|right|u|d|l|r)[-.]+)?)(\|>|[>*#^]|o |x )? *(?:"([^"]*)")? *("[^"]+"|`[^`]+`|[^\s:~"]+)(?:~\w+~)? *(?::(.*))?$"#
        );
        let Some(found) = pattern
            .captures(line)
            .filter(|it| it[4].contains('-') || it[4].len() > 1)
        else {
            return Ok(false);
        };
        let part = |position| found.get(position).map_or("", |it| it.as_str().trim());
        let (left, right) = (self.named(part(1)), self.named(part(7)));
        match (part(3), part(5)) {
            ("<|" | "^", _) => self.inherit(&right, &left, place),
            (_, "|>" | "^") => self.inherit(&left, &right, place),
            // A dotted line is a dependency, or leads to a note.
            _ if part(4).contains('.') => {}
            (left_head, right_head) => {
                let label = Some(part(8).trim_matches(['<', '>', ' ', '+', '-', '"']))
                    .filter(|it| name::is_identifier(it));
                let mut ends = [end(left, part(2), place)?, end(right, part(6), place)?];
                for (end, (own, other)) in ends
                    .iter_mut()
                    .zip([(left_head, right_head), (right_head, left_head)])
                {
                    self.diagram.class(&end.class, place);
                    // A label names the end that a line leads to, and a part has at most one whole.
                    let is_led_to = ["<", ">"].contains(&own) && !["<", ">"].contains(&other);
                    if is_led_to || (own.is_empty() && ["*", "o"].contains(&other)) {
                        end.role = end.role.take().or(label.map(str::to_owned));
                    }
                    end.multiplicity = end
                        .multiplicity
                        .or((own == "*").then_some(Multiplicity::OPTIONAL));
                }
                self.diagram.associations.push(Association {
                    ends,
                    place: place.clone(),
                });
            }
        }
        Ok(true)
    }
}

/// Reads a role and a multiplicity in either order, as in `0..1 boss`.
fn end(class: String, text: &str, place: &Place) -> Result<End, SpecError> {
    let mut end = End {
        class,
        ..End::default()
    };
    let spaced = regex!(r" *\.\. *")
        .replace_all(text, "..")
        .replace("\\n", " ")
        .replace("<br>", " ");
    for word in spaced
        .split([' ', ',', '[', ']', '(', ')'])
        .filter(|it| !it.is_empty())
    {
        let role = word.trim_start_matches(['+', '-', '#', '~', '/']);
        match Multiplicity::read(word) {
            Some(count)
                if end.multiplicity.is_none() && count.1.is_none_or(|most| count.0 <= most) =>
            {
                end.multiplicity = Some(count)
            }
            None if word.starts_with('{') => end.is_ordered |= word.contains("ordered"),
            None if end.role.is_none() && name::is_identifier(role) => {
                end.role = Some(role.to_owned())
            }
            _ => {
                return Err(unreadable(
                    text,
                    place,
                    "write a multiplicity and a role, such as \"0..1 boss\"",
                ));
            }
        }
    }
    Ok(end)
}
