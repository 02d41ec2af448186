//! Diagram files in, models out.

mod cursor;
mod embedded;
mod mermaid;
mod sketch;
mod source;

use std::path::Path;

use source::{Files, Source};
pub use source::{Loader, MAX_BYTES};

use crate::{Model, Place, Problem, SpecError, name};

/// How deep states may lie inside one another.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Mermaid,
}

impl Format {
    /// The format of a file's extension or a fence's language.
    fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "mmd" | "mermaid" => Some(Self::Mermaid),
            _ => None,
        }
    }

    fn of_content(text: &str) -> Option<Self> {
        mermaid::is_state_diagram(text).then_some(Self::Mermaid)
    }

    fn read(self, source: &Source, _files: &Files<'_>) -> Result<Vec<Model>, SpecError> {
        match self {
            Self::Mermaid => mermaid::read(source).map(|model| vec![model]),
        }
    }
}

/// Reads every machine in a file, or the one that `file#2` or `file#Name` picks.
pub fn read(spec: &str, loader: Loader<'_>) -> Result<Vec<Model>, SpecError> {
    let (path, pick) = match spec.rsplit_once('#') {
        Some((path, pick)) if !pick.contains(['/', '\\']) && loader(Path::new(spec)).is_err() => {
            (path, Some(pick))
        }
        _ => (spec, None),
    };
    let files = Files::new(loader);
    let source = files.open(Path::new(path))?;
    // One broken diagram does not stand in the way of another that is picked from the same file.
    let mut found = Vec::new();
    for (format, diagram) in diagrams(&source) {
        match format.read(&diagram, &files) {
            Ok(models) => found.extend(models.into_iter().map(Ok)),
            Err(error) => found.push(Err(error)),
        }
    }
    if found.is_empty() {
        let cure = "give a Mermaid or PlantUML state diagram, alone or fenced in Markdown or a doc comment, or an SCXML, DOT or XMI file";
        return Err(SpecError::new(
            Problem::NoDiagram,
            &source.whole(),
            "there is no state diagram in this file",
            cure,
        ));
    }
    let Some(pick) = pick else { return found.into_iter().collect() };
    let position = match pick.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&position| position < found.len()),
        Err(_) => {
            found.iter().position(|model| model.as_ref().is_ok_and(|model| name::same(&model.name, pick)))
        }
    };
    match position {
        Some(position) => found.swap_remove(position).map(|model| vec![model]),
        None => {
            let models = found.into_iter().collect::<Result<Vec<_>, _>>()?;
            Err(unpicked(path, &models, format!("there is no diagram `#{pick}` in this file")))
        }
    }
}

/// Reads the one machine that `spec` names.
pub fn read_one(spec: &str, loader: Loader<'_>) -> Result<Model, SpecError> {
    <[Model; 1]>::try_from(read(spec, loader)?)
        .map(|[model]| model)
        .map_err(|models| unpicked(spec, &models, format!("this file holds {} state diagrams", models.len())))
}

fn unpicked(path: &str, models: &[Model], message: String) -> SpecError {
    let choices: Vec<String> =
        (1..).zip(models).map(|(number, model)| format!("`{path}#{number}` ({})", model.name)).collect();
    SpecError::new(
        Problem::NoDiagram,
        &Place::new(path, 0),
        message,
        format!("pick {}", choices.join(" or ")),
    )
}

/// The diagrams in a file, each with its format.
fn diagrams(source: &Source) -> Vec<(Format, Source)> {
    let extension = source.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let fenced = match extension.as_str() {
        "rs" => return embedded::in_doc_comments(source),
        _ if source.text.trim_start().starts_with("<?xml") => Vec::new(),
        _ if source.text.contains("```") || source.text.contains("~~~") => embedded::in_markdown(source),
        _ => Vec::new(),
    };
    if !fenced.is_empty() {
        return fenced;
    }
    let format = Format::of_content(&source.text).or_else(|| Format::named(&extension));
    format.map(|format| (format, source.clone())).into_iter().collect()
}

/// The error for nesting past [`MAX_DEPTH`].
fn too_deep(place: &Place) -> SpecError {
    SpecError::new(
        Problem::Limit,
        place,
        format!("the nesting is more than {MAX_DEPTH} levels deep"),
        "flatten the diagram",
    )
}
