//! A variable or a parameter from its keys.

use std::sync::Arc;

use itertools::Itertools;

use super::keys::{Bound, VariableKeys};
use crate::expr::{Domain, ExprError, Value, Variable};
use crate::name;

/// The most items that a set or sequence may be declared to hold.
const MOST_ITEMS: usize = 256;

/// Its name must be none of those that are `taken`.
pub(super) fn variable<'a>(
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
    let has_reals = domain
        .parts()
        .iter()
        .any(|it| matches!(it, Domain::Reals(..)));
    if keys.tolerance.is_some_and(|it| !(has_reals && it >= 0.0)) {
        return Err(ExprError::new(
            format!("`{name}` cannot have this `tolerance`"),
            "give one of zero or more, and only to floats",
        ));
    }
    Ok(Variable {
        tolerance: keys.tolerance.map(Into::into),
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
        (Domain::Optional(inner), _) if written.as_str() != Some("None") => initial(inner, written),
        (Domain::Text, toml::Value::String(text)) => Some(Value::Text(text.as_str().into())),
        (Domain::Record(fields), toml::Value::Table(table))
            if table
                .keys()
                .all(|key| fields.iter().any(|it| *it.name == **key)) =>
        {
            let field = |it: &Variable| {
                let value = table
                    .get(&*it.name)
                    .map_or(Some(it.initial.clone()), |value| initial(&it.domain, value));
                Some((it.name.clone(), value?))
            };
            fields
                .iter()
                .map(field)
                .collect::<Option<_>>()
                .map(Value::Record)
        }
        (Domain::Map(key, value, _), toml::Value::Table(table)) => {
            let entries = table
                .iter()
                .map(|(name, it)| Some((key.read(name)?, initial(value, it)?)));
            entries.collect::<Option<_>>().map(Value::map)
        }
        (_, toml::Value::String(text)) => domain.read(text),
        _ => domain.read(&written.to_string()),
    }
}

fn domain(keys: &VariableKeys) -> Result<Domain, ExprError> {
    let mut domains = Vec::new();
    let named = keys.kind.as_deref().map(named_domain).transpose()?;
    match keys.range {
        // `type = "f64"` may stand beside a range, whose ends then need no point.
        Some(ends) if named == Some(Domain::REALS) => domains.push(range(ends, true)?),
        Some(ends) => domains.extend(named.into_iter().chain([range(ends, false)?])),
        None => domains.extend(named),
    }
    if let Some(inner) = &keys.option {
        domains.push(Domain::Optional(domain(inner)?.into()));
    }
    if let Some(written) = &keys.record {
        let mut fields = Vec::new();
        for (name, keys) in &written.0 {
            fields.push(variable(name.get_ref(), keys, &fields)?);
        }
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        domains.push(Domain::Record(fields));
    }
    if let Some(sides) = &keys.map {
        let most = keys.max.unwrap_or(usize::MAX);
        domains.push(Domain::Map(
            domain(&sides.key)?.into(),
            domain(&sides.value)?.into(),
            most,
        ));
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
        domains.push(Domain::Set(item.clone().into(), length(&item, most)?));
    }
    if let Some(item) = &keys.sequence {
        let item = domain(item)?;
        domains.push(Domain::Sequence(
            item.clone().into(),
            length(&item, keys.max)?,
        ));
    }
    if domains.is_empty() && keys.initial.as_ref().is_some_and(toml::Value::is_bool) {
        return Ok(Domain::Bool);
    }
    match <[Domain; 1]>::try_from(domains) {
        Ok([domain])
            if keys.max.is_none()
                || matches!(
                    domain,
                    Domain::Set(..) | Domain::Sequence(..) | Domain::Map(..)
                ) =>
        {
            Ok(domain)
        }
        Ok(_) => Err(ExprError::new(
            "`max` is the length of a set or a sequence",
            "remove it",
        )),
        Err(_) => Err(ExprError::new(
            "it needs exactly one domain",
            "give one of `range`, `type`, `values`, `set`, `sequence`, `option`, `record` and `map`",
        )),
    }
}

fn range(ends: (Bound, Bound), is_real: bool) -> Result<Domain, ExprError> {
    let real = |end| match end {
        Bound::Whole(number) => number as f64,
        Bound::Real(number) => number,
    };
    match ends {
        (Bound::Whole(low), Bound::Whole(high)) if !is_real => {
            (low <= high).then_some(Domain::Range(low.into(), high.into()))
        }
        (low, high) => {
            (real(low) <= real(high)).then_some(Domain::Reals(real(low).into(), real(high).into()))
        }
    }
    .ok_or_else(|| ExprError::new("the range is empty", "put the lower end first"))
}

/// A run keeps only so many plain items, and any number of others.
fn length(item: &Domain, most: Option<usize>) -> Result<usize, ExprError> {
    if !item.is_plain() {
        return Ok(most.unwrap_or(usize::MAX));
    }
    most.filter(|&most| most <= MOST_ITEMS).ok_or_else(|| {
        ExprError::new(
            "it needs a greatest length",
            format!("give `max`, up to {MOST_ITEMS}"),
        )
    })
}

/// The domain of a Rust type.
pub(super) fn named_domain(kind: &str) -> Result<Domain, ExprError> {
    let bits = |digits: &str| {
        digits
            .replace("size", "64")
            .parse::<u32>()
            .ok()
            .filter(|bits| [8, 16, 32, 64].contains(bits))
    };
    match kind
        .split_at_checked(1)
        .map(|(sign, digits)| (sign, bits(digits)))
    {
        _ if name::same(kind, "bool") || name::same(kind, "boolean") => Ok(Domain::Bool),
        _ if name::is_among(kind, ["f32", "f64", "float", "real"]) => Ok(Domain::REALS),
        _ if name::is_among(kind, ["string", "str"]) => Ok(Domain::Text),
        Some(("u", Some(bits))) => Ok(Domain::Range(0, (1 << bits) - 1)),
        Some(("i", Some(bits))) => Ok(Domain::Range(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
        _ => Err(ExprError::new(
            format!("there is no type `{kind}`"),
            "write `bool`, `u8`, `f64` or `string`, or give a `range`",
        )),
    }
}
