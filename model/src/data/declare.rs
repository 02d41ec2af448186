//! The keys of `[[machine]]` that declare data, and the variables and events that they give.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

use super::keys::{ClockKeys, EventKeys, InvariantKeys, Tables, VariableKeys};
use super::{Clock, Data, Event};
use crate::aspect::{AspectKeys, WrittenAspect};
use crate::expr::{Domain, ExprError, Value, Variable};
use crate::settings::{Entries, Spanned, TextOr, TomlFile};
use crate::{Loader, Model, SpecError, name};

/// The most items that a set or sequence may be declared to hold.
const MOST_ITEMS: usize = 256;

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
    /// Reads the diagrams that these name.
    pub readers: Option<Readers>,
}

/// Reads diagram files, whose formats this crate does not know.
#[derive(Clone, Copy, Debug)]
pub struct Readers {
    /// Reads a state diagram.
    pub states: fn(&str, Loader<'_>) -> Result<Model, SpecError>,
}

impl Declarations {
    /// Whether nothing is declared.
    pub fn is_empty(&self) -> bool {
        self.variables.0.is_empty()
            && self.invariants.0.is_empty()
            && self.events.0.is_empty()
            && self.aspects.is_empty()
            && self.clock.is_none()
    }

    /// Only the variables, the events' parameters and the clock, which need no diagram.
    pub fn names(&self, loader: Loader<'_>) -> Result<Data, Vec<SpecError>> {
        names(&self.tables(&self.aspects(loader)?), self)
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
) -> Result<Data, Vec<SpecError>> {
    let (mut data, mut errors) = (Data::default(), Vec::new());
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

fn variable<'a>(
    name: &str,
    keys: &VariableKeys,
    taken: impl IntoIterator<Item = &'a Variable>,
) -> Result<Variable, ExprError> {
    if !is_name(name) {
        return Err(ExprError::new(
            format!("`{name}` cannot be a name"),
            "use letters, digits and `_`",
        ));
    }
    if taken.into_iter().any(|other| name::same(&other.name, name)) {
        return Err(ExprError::new(
            format!("`{name}` is declared twice"),
            "give one of them another name",
        ));
    }
    let domain = domain(keys).map_err(|error| error.within("the declaration of", name))?;
    let initial = match &keys.initial {
        None => domain.default_value(),
        Some(written) => initial(&domain, written)
            .filter(|value| domain.contains(value))
            .ok_or_else(|| {
                ExprError::new(
                    format!("`{name}` cannot start as {written}"),
                    format!("pick a value from {domain}"),
                )
            })?,
    };
    Ok(Variable {
        name: name.into(),
        domain,
        initial,
        rust: keys.rust.clone(),
    })
}

fn is_name(text: &str) -> bool {
    name::is_identifier(text) && !text.starts_with(|c: char| c.is_ascii_digit())
}

fn initial(domain: &Domain, written: &toml::Value) -> Option<Value> {
    match (domain, written) {
        (Domain::Set(item, _) | Domain::Sequence(item, _), toml::Value::Array(items)) => {
            let items = items.iter().map(|written| initial(item, written));
            Some(domain.shape(Value::Sequence(items.collect::<Option<_>>()?)))
        }
        (_, toml::Value::String(text)) => domain.read(text),
        _ => domain.read(&written.to_string()),
    }
}

fn domain(keys: &VariableKeys) -> Result<Domain, ExprError> {
    let mut domains = Vec::new();
    if let Some(kind) = &keys.kind {
        domains.push(named_domain(kind)?);
    }
    if let Some((low, high)) = keys.range {
        if low > high {
            return Err(ExprError::new(
                "the range is empty",
                "put the lower end first",
            ));
        }
        domains.push(Domain::Range(low.into(), high.into()));
    }
    if let Some(values) = &keys.values {
        let are_different = values.iter().map(|value| name::key(value)).all_unique();
        if values.is_empty() || !are_different || !values.iter().all(|value| is_name(value)) {
            return Err(ExprError::new(
                "`values` must list different names",
                "write `values = [\"On\", \"Off\"]`",
            ));
        }
        domains.push(Domain::Enumeration(
            values.iter().map(|value| Arc::from(&**value)).collect(),
        ));
    }
    if let Some(item) = &keys.set {
        let item = domain(item)?;
        let all = item.few_values(MOST_ITEMS).map(|values| values.len());
        let most = keys.max.into_iter().chain(all).min();
        domains.push(Domain::Set(item.into(), length(most)?));
    }
    if let Some(item) = &keys.sequence {
        domains.push(Domain::Sequence(domain(item)?.into(), length(keys.max)?));
    }
    if domains.is_empty() && keys.initial.as_ref().is_some_and(toml::Value::is_bool) {
        return Ok(Domain::Bool);
    }
    match <[Domain; 1]>::try_from(domains) {
        Ok([domain])
            if keys.max.is_none() || matches!(domain, Domain::Set(..) | Domain::Sequence(..)) =>
        {
            Ok(domain)
        }
        Ok(_) => Err(ExprError::new(
            "`max` is the length of a set or a sequence",
            "remove it",
        )),
        Err(_) => Err(ExprError::new(
            "it needs exactly one domain",
            "give one of `range`, `type`, `values`, `set` and `sequence`",
        )),
    }
}

fn length(most: Option<usize>) -> Result<usize, ExprError> {
    most.filter(|&most| most <= MOST_ITEMS).ok_or_else(|| {
        ExprError::new(
            "it needs a greatest length",
            format!("give `max`, up to {MOST_ITEMS}"),
        )
    })
}

fn named_domain(kind: &str) -> Result<Domain, ExprError> {
    let bits = |digits: &str| {
        digits
            .parse::<u32>()
            .ok()
            .filter(|bits| [8, 16, 32, 64].contains(bits))
    };
    match kind
        .split_at_checked(1)
        .map(|(sign, digits)| (sign, bits(digits)))
    {
        _ if name::same(kind, "bool") || name::same(kind, "boolean") => Ok(Domain::Bool),
        Some(("u", Some(bits))) => Ok(Domain::Range(0, (1 << bits) - 1)),
        Some(("i", Some(bits))) => Ok(Domain::Range(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
        _ => Err(ExprError::new(
            format!("there is no type `{kind}`"),
            "write `bool` or `u8`, or give a `range`",
        )),
    }
}
