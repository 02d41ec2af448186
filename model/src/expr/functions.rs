//! What the operators and methods do with values that are worked out already.

use std::cmp::Ordering;

use super::fault::Fault;
use super::term::{Arithmetic, Function, Math};
use super::value::Value;
use crate::decision::Comparator;

/// Two values that are undefined are equal, and have no order.
pub(super) fn compare(comparator: Comparator, left: &Value, right: &Value) -> Result<bool, Fault> {
    let order = match (left, right, left.number().zip(right.number())) {
        (Value::Int(a), Value::Int(b), _) => Some(a.cmp(b)),
        (.., Some((a, b))) => a.partial_cmp(&b),
        _ if !matches!(comparator, Comparator::Equal | Comparator::Unequal) => {
            return Err(Fault::Undefined);
        }
        _ => (left == right).then_some(Ordering::Equal),
    };
    Ok(order.map_or(comparator == Comparator::Unequal, |it| {
        comparator.apply(it as i128, 0)
    }))
}

pub(super) fn calculate(
    arithmetic: Arithmetic,
    left: &Value,
    right: &Value,
) -> Result<Value, Fault> {
    if let (Value::Int(left), Value::Int(right)) = (left, right) {
        return on_integers(arithmetic, *left, *right).map(Value::Int);
    }
    let (left, right) = left.number().zip(right.number()).ok_or(Fault::Undefined)?;
    Ok(Value::real(on_floats(arithmetic, left, right)))
}

pub(super) fn on_floats(arithmetic: Arithmetic, left: f64, right: f64) -> f64 {
    match arithmetic {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => left % right,
        Arithmetic::Distance => (left - right).abs(),
        Arithmetic::Power => left.powf(right),
        Arithmetic::Least => left.min(right),
        Arithmetic::Greatest => left.max(right),
    }
}

fn on_integers(arithmetic: Arithmetic, left: i128, right: i128) -> Result<i128, Fault> {
    match arithmetic {
        Arithmetic::Divide | Arithmetic::Remainder if right == 0 => {
            return Err(Fault::DivisionByZero);
        }
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::Divide => left.checked_div(right),
        Arithmetic::Remainder => left.checked_rem(right),
        Arithmetic::Distance => left.abs_diff(right).try_into().ok(),
        Arithmetic::Power => right.try_into().ok().and_then(|it| left.checked_pow(it)),
        Arithmetic::Least => Some(left.min(right)),
        Arithmetic::Greatest => Some(left.max(right)),
    }
    .ok_or(Fault::Overflow)
}

pub(super) fn math(function: Math, value: &Value) -> Result<Value, Fault> {
    let number = value.number().ok_or(Fault::Undefined)?;
    let whole = |number: f64| match value {
        Value::Int(_) => Ok(value.clone()),
        _ if number.abs() < i128::MAX as f64 => Ok(Value::Int(number as i128)),
        _ => Err(Fault::Overflow),
    };
    Ok(Value::real(match function {
        Math::AsReal => number,
        Math::Sqrt => number.sqrt(),
        Math::Exp => number.exp(),
        Math::Ln => number.ln(),
        Math::Sin => number.sin(),
        Math::Cos => number.cos(),
        Math::Tan => number.tan(),
        Math::Tanh => number.tanh(),
        Math::Atan => number.atan(),
        Math::Sign if let Value::Int(number) = value => return Ok(Value::Int(number.signum())),
        Math::Sign => number.signum(),
        Math::Floor => return whole(number.floor()),
        Math::Ceil => return whole(number.ceil()),
        Math::Round => return whole(number.round()),
    }))
}

pub(super) fn apply(function: Function, operands: Vec<Value>) -> Result<Value, Fault> {
    let operand = |position: usize| operands.get(position).unwrap_or(&Value::Unknown);
    let (first, second) = (operand(0), operand(1));
    match (function, first) {
        (Function::List, _) => Ok(Value::Sequence(operands)),
        (Function::IsUndefined, _) => Ok(Value::Bool(*first == Value::Undefined)),
        (Function::OrElse, Value::Undefined) => Ok(second.clone()),
        (Function::OrElse, _) => Ok(first.clone()),
        (Function::Alone, Value::Undefined) => Ok(Value::Set(Vec::new())),
        (Function::Alone, _) => Ok(Value::Set(operands)),
        (_, Value::Undefined) => Err(Fault::Undefined),
        (_, Value::Text(text)) => on_text(function, text, second),
        (_, Value::Map(entries)) => Ok(on_map(function, entries, second, operand(2))),
        _ => on_collection(function, first, second, operand(2)),
    }
}

fn on_text(function: Function, text: &str, other: &Value) -> Result<Value, Fault> {
    Ok(match (function, other) {
        (Function::Length, _) => Value::Int(text.len() as i128),
        (Function::LowerCase, _) => Value::Text(text.to_lowercase().into()),
        (Function::UpperCase, _) => Value::Text(text.to_uppercase().into()),
        (Function::AsSequence, _) => Value::Sequence(
            text.chars()
                .map(|it| Value::Text(it.to_string().into()))
                .collect(),
        ),
        (Function::Contains, Value::Text(other)) => Value::Bool(text.contains(&**other)),
        (Function::StartsWith, Value::Text(other)) => Value::Bool(text.starts_with(&**other)),
        (Function::EndsWith, Value::Text(other)) => Value::Bool(text.ends_with(&**other)),
        (Function::Union, Value::Text(other)) => Value::Text([text, other].concat().into()),
        _ => return Err(Fault::Undefined),
    })
}

fn on_map(function: Function, entries: &[(Value, Value)], key: &Value, value: &Value) -> Value {
    let others = || entries.iter().filter(|it| it.0 != *key).cloned();
    match function {
        Function::Length => Value::Int(entries.len() as i128),
        Function::Keys => Value::Set(entries.iter().map(|it| it.0.clone()).collect()),
        Function::Values => Value::Sequence(entries.iter().map(|it| it.1.clone()).collect()),
        Function::LookUp => entries
            .iter()
            .find(|it| it.0 == *key)
            .map_or(Value::Undefined, |it| it.1.clone()),
        Function::WithEntry => Value::map(others().chain([(key.clone(), value.clone())]).collect()),
        Function::WithoutKey => Value::Map(others().collect()),
        // Only `clear` is left.
        _ => Value::Map(Vec::new()),
    }
}

fn on_collection(
    function: Function,
    first: &Value,
    second: &Value,
    third: &Value,
) -> Result<Value, Fault> {
    let (list, others) = (first.items(), second.items());
    let int = |value: &Value| match value {
        Value::Int(number) => Ok(*number),
        _ => Err(Fault::Undefined),
    };
    let position = || {
        let position = usize::try_from(int(second)?).ok();
        position
            .filter(|&it| it < list.len())
            .ok_or(Fault::NoSuchItem)
    };
    let found = |item: Option<&Value>| item.cloned().ok_or(Fault::NoSuchItem);
    let joined = |parts: &[&[Value]]| like(first, parts.concat());
    let filtered = |keep: &dyn Fn(&Value) -> bool| {
        like(first, list.iter().filter(|it| keep(it)).cloned().collect())
    };
    let single = std::slice::from_ref;
    let needs_all = match function {
        Function::Least | Function::Greatest => list,
        Function::ContainsAll | Function::Union | Function::Intersection | Function::Difference => {
            single(second)
        }
        _ => &[],
    };
    if needs_all.contains(&Value::Undefined) {
        return Err(Fault::Undefined);
    }
    Ok(match function {
        Function::Range => Value::Sequence((int(first)?..=int(second)?).map(Value::Int).collect()),
        Function::Within => Value::Bool((int(first)?..=int(second)?).contains(&int(third)?)),
        Function::AsSet => Value::set(list.to_vec()),
        Function::AsSequence => Value::Sequence(list.to_vec()),
        Function::Length => Value::Int(list.len() as i128),
        Function::Contains => Value::Bool(list.contains(second)),
        Function::ContainsAll => Value::Bool(others.iter().all(|item| list.contains(item))),
        Function::Occurrences => Value::Int(list.iter().filter(|it| *it == second).count() as i128),
        Function::Sum => list.iter().try_fold(Value::Int(0), |sum, it| {
            calculate(Arithmetic::Add, &sum, it)
        })?,
        Function::Least => found(list.iter().min())?,
        Function::Greatest => found(list.iter().max())?,
        Function::Last => found(list.last())?,
        Function::At => list[position()?].clone(),
        Function::Append => joined(&[list, single(second)]),
        Function::Prepend => joined(&[single(second), list]),
        Function::Without => filtered(&|item| item != second),
        Function::WithoutAt => joined(&[&list[..position()?], &list[position()? + 1..]]),
        Function::WithoutFirst => joined(&[list.get(1..).unwrap_or_default()]),
        Function::WithoutLast => joined(&[&list[..list.len().saturating_sub(1)]]),
        Function::ReplaceAt => joined(&[
            &list[..position()?],
            single(third),
            &list[position()? + 1..],
        ]),
        Function::Union => joined(&[list, others]),
        Function::Intersection => filtered(&|item| others.contains(item)),
        Function::Difference => filtered(&|item| !others.contains(item)),
        Function::Flatten => like(first, list.iter().flat_map(Value::items).cloned().collect()),
        // The type check lets no other come here.
        _ => Value::Undefined,
    })
}

/// A collection of the same kind as `pattern`.
pub(super) fn like(pattern: &Value, items: Vec<Value>) -> Value {
    if matches!(pattern, Value::Set(_)) {
        Value::set(items)
    } else {
        Value::Sequence(items)
    }
}
