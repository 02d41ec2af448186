//! The keys of `[[machine]]` that declare data, and the variables and events that they give.

use std::time::Duration;

use super::keys::{ClassKeys, ClockKeys, EventKeys, InvariantKeys, Tables, VariableKeys};
use super::objects::{ClassDiagram, Objects};
use super::variable::variable;
use super::{Clock, Data, Event};
use crate::aspect::{AspectKeys, WrittenAspect};
use crate::expr::ExprError;
use crate::settings::{Entries, Spanned, Text, TextOr, TomlFile};
use crate::{Loader, Model, SpecError, name};

/// The data and the aspects that one `[[machine]]` declares.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The file in which they are written.
    pub file: TomlFile,
    /// `variables`.
    pub variables: Entries<VariableKeys>,
    /// `invariants`.
    pub invariants: Entries<InvariantKeys>,
    /// `events`.
    pub events: Entries<EventKeys>,
    /// `clock`.
    pub clock: Option<ClockKeys>,
    /// `aspects`, each as a path or written out.
    pub aspects: Vec<Spanned<TextOr<AspectKeys>>>,
    /// `classes`.
    pub classes: Option<Text>,
    /// `objects`.
    pub objects: Entries<ClassKeys>,
    /// Reads the diagrams that these name.
    pub readers: Option<Readers>,
}

/// Reads diagram files, whose formats this crate does not know.
#[derive(Clone, Copy, Debug)]
pub struct Readers {
    /// Reads a state diagram.
    pub states: fn(&str, Loader<'_>) -> Result<Model, SpecError>,
    /// Reads a class diagram.
    pub classes: fn(&str, Loader<'_>) -> Result<ClassDiagram, SpecError>,
}

impl Declarations {
    /// Whether nothing is declared.
    pub fn is_empty(&self) -> bool {
        self.variables.0.is_empty()
            && self.invariants.0.is_empty()
            && self.events.0.is_empty()
            && self.aspects.is_empty()
            && self.clock.is_none()
            && self.classes.is_none()
            && self.objects.0.is_empty()
    }

    /// Only the variables, the events' parameters, the clock and the classes, which need no state diagram.
    pub fn names(&self, loader: Loader<'_>) -> Result<Data, Vec<SpecError>> {
        names(&self.tables(&self.aspects(loader)?), self, loader)
    }

    fn class_diagram(&self, loader: Loader<'_>) -> Result<ClassDiagram, SpecError> {
        let (Some(named), Some(readers)) = (&self.classes, self.readers) else {
            return Ok(ClassDiagram::default());
        };
        let path = self.file.beside(named.get_ref());
        (readers.classes)(&path.to_string_lossy(), loader)
            .map_err(|error| error.named_at(self.file.place(named)))
    }

    /// The machine's own, then each aspect's.
    pub(super) fn tables<'a>(&'a self, aspects: &'a [WrittenAspect]) -> Vec<Tables<'a>> {
        let own = Tables {
            file: &self.file,
            variables: &self.variables,
            invariants: &self.invariants,
            events: &self.events,
        };
        std::iter::once(own)
            .chain(aspects.iter().map(WrittenAspect::tables))
            .collect()
    }

    pub(super) fn aspects(&self, loader: Loader<'_>) -> Result<Vec<WrittenAspect>, Vec<SpecError>> {
        let read = |entry: &Spanned<TextOr<AspectKeys>>| match entry.get_ref() {
            TextOr::Text(path) => WrittenAspect::open(&self.file.beside(path), loader)
                .map_err(|error| error.named_at(self.file.place(entry))),
            TextOr::More(keys) => {
                WrittenAspect::inline(&self.file, self.file.place(entry), keys.clone())
            }
        };
        let with_drawing = |mut aspect: WrittenAspect| {
            if let (Some(named), Some(readers)) = (&aspect.keys.introduce.diagram, self.readers) {
                let path = aspect.file.beside(named.get_ref());
                let drawing = (readers.states)(&path.to_string_lossy(), loader);
                aspect.drawing =
                    Some(drawing.map_err(|error| error.named_at(aspect.file.place(named)))?);
            }
            Ok(aspect)
        };
        self.aspects
            .iter()
            .map(|entry| read(entry).and_then(with_drawing))
            .collect::<Result<_, _>>()
            .map_err(|error| vec![error])
    }
}

/// The variables, the events with their parameters, and the clock. No expression is read yet.
pub(super) fn names(
    tables: &[Tables<'_>],
    declarations: &Declarations,
    loader: Loader<'_>,
) -> Result<Data, Vec<SpecError>> {
    let (mut data, mut errors) = (Data::default(), Vec::new());
    let diagram = declarations.class_diagram(loader);
    match diagram.and_then(|it| Objects::declare(it, &declarations.objects, &declarations.file)) {
        Ok(objects) => data.objects = objects,
        Err(error) => errors.push(error),
    }
    for table in tables {
        for (name, keys) in &table.variables.0 {
            match variable(name.get_ref(), keys, &data.variables) {
                Ok(variable) => data.variables.push(variable),
                Err(error) => errors.push(error.at(&table.file.place(name))),
            }
        }
    }
    for (table, (name, keys)) in tables
        .iter()
        .flat_map(|table| table.events.0.iter().map(move |it| (table, it)))
    {
        let position = data
            .events
            .iter()
            .position(|event| name::same(&event.name, name.get_ref()));
        let position = position.unwrap_or_else(|| {
            let place = table.file.place(name);
            data.events.push(Event {
                name: name.get_ref().clone(),
                place,
                ..Event::default()
            });
            data.events.len() - 1
        });
        let event = &mut data.events[position];
        event.pattern = keys.pattern.clone().or(event.pattern.take());
        for (name, keys) in &keys.parameters.0 {
            match variable(
                name.get_ref(),
                keys,
                data.variables.iter().chain(&event.parameters),
            ) {
                Ok(parameter) => event.parameters.push(parameter),
                Err(error) => errors.push(error.at(&table.file.place(name))),
            }
        }
    }
    if let Some(ClockKeys { rust, unit }) = &declarations.clock {
        match duration(unit.get_ref()).or_else(|| duration(&format!("1{}", unit.get_ref()))) {
            Some(unit) if !unit.is_zero() => {
                data.clock = Some(Clock {
                    rust: rust.clone(),
                    unit,
                })
            }
            _ => {
                let error = ExprError::new(
                    format!("`{}` is no unit of time", unit.get_ref()),
                    "write `s`, `ms` or `10ms`",
                );
                errors.push(error.at(&declarations.file.place(unit)));
            }
        }
    }
    if errors.is_empty() {
        Ok(data)
    } else {
        Err(errors)
    }
}

/// The length of `5s`, `200 ms` or `1min 30s`.
pub(super) fn duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text).ok()
}
