//! The values that are tried for a parameter or an input.

use std::collections::BTreeSet;

use itertools::Itertools;

use statecov_model::data::{Data, Event};
use statecov_model::decision::Comparator;
use statecov_model::expr::{Arguments, Domain, Predicate, Valuation, Value, literal};
use statecov_model::{Model, name};

/// Picks among the values of a domain that has too many.
pub(super) struct Choices {
    /// The numbers that the spec's expressions have.
    numbers: BTreeSet<i128>,
    /// Their floats and strings.
    literals: BTreeSet<Value>,
}

/// Some values, and whether there are more.
pub(super) struct Picked<T> {
    pub values: Vec<T>,
    pub is_sample: bool,
}

/// The values that are tried for a domain at the start: all if there are at most so many.
pub fn values(model: &Model, data: &Data, domain: &Domain, most: usize) -> Vec<Value> {
    Choices::new(model, data)
        .values(domain, &data.initial(), most)
        .values
}

impl Choices {
    pub fn new(model: &Model, data: &Data) -> Self {
        let arrows = model.arrow_ids().map(|id| data.arrow(id));
        let of_arrows =
            arrows.flat_map(|arrow| arrow.changes.iter().chain(arrow.guard.predicate()));
        let conditions = data.events.iter().flat_map(|event| &event.pre);
        let invariants = data.invariants.iter().map(|invariant| &invariant.condition);
        let predicates = of_arrows.chain(conditions.chain(invariants).map(|it| &it.predicate));
        let literals = predicates
            .clone()
            .flat_map(Predicate::literals)
            .cloned()
            .collect();
        let words = predicates.flat_map(|predicate| name::words(predicate.text()));
        let numbers = words
            .filter_map(literal::integer)
            .flat_map(|number| [number, -number]);
        Self {
            numbers: numbers.collect(),
            literals,
        }
    }

    /// All values if there are at most `most`. Else the ends, and those at and beside the numbers in play.
    pub fn values(&self, domain: &Domain, now: &Valuation, most: usize) -> Picked<Value> {
        let &Domain::Range(low, high) = domain else {
            let mut values: Vec<Value> = domain.values().take(most + 1).collect();
            let is_sample = values.len() > most || !domain.is_listed();
            values.truncate(most);
            if is_sample {
                values = self
                    .special(domain, now, most)
                    .into_iter()
                    .chain(values)
                    .unique()
                    .collect();
            }
            return Picked { values, is_sample };
        };
        let mut numbers: Vec<i128> = if high.abs_diff(low) < most as u128 {
            (low..=high).collect()
        } else {
            let mut points = self.numbers.clone();
            points.insert(0);
            for value in &now.0 {
                if let &Value::Int(held) = value {
                    // A guard may compare the sum of this and a variable with a number.
                    points.extend(
                        self.numbers
                            .iter()
                            .map(|number| number.saturating_sub(held)),
                    );
                    points.insert(held);
                }
            }
            let near = points
                .into_iter()
                .flat_map(|it| [it.saturating_sub(1), it, it.saturating_add(1)]);
            near.chain([low, high])
                .filter(|number| (low..=high).contains(number))
                .unique()
                .collect()
        };
        numbers.sort_by_key(|number| (number.unsigned_abs(), *number < 0));
        let is_sample = (numbers.len() as u128) <= high.abs_diff(low);
        Picked {
            values: numbers.into_iter().map(Value::Int).collect(),
            is_sample,
        }
    }

    /// The values of a domain other than a range that the spec's literals suggest.
    fn special(&self, domain: &Domain, now: &Valuation, most: usize) -> Vec<Value> {
        /// Bounds the product of a record's fields.
        const MOST_RECORDS: usize = 1024;
        let of = |domain: &Domain| self.values(domain, now, most).values;
        let mut values: Vec<Value> = match domain {
            Domain::Reals(low, high) => self
                .reals(now)
                .chain([low.0, high.0])
                .filter(|it| it.is_finite())
                .map(Value::real)
                .collect(),
            Domain::Text => self.literals.iter().cloned().collect(),
            Domain::Optional(inner) => of(inner),
            Domain::Record(fields) => {
                let each = fields.iter().map(|field| {
                    of(&field.domain)
                        .into_iter()
                        .map(|it| (field.name.clone(), it))
                });
                each.multi_cartesian_product()
                    .take(MOST_RECORDS)
                    .map(Value::Record)
                    .collect()
            }
            Domain::Sequence(item, _) if !item.is_plain() => of(item)
                .into_iter()
                .map(|it| Value::Sequence(vec![it]))
                .collect(),
            Domain::Set(item, _) if !item.is_plain() => of(item)
                .into_iter()
                .map(|it| Value::Set(vec![it]))
                .collect(),
            Domain::Map(key, value, _) => of(key)
                .into_iter()
                .cartesian_product(of(value))
                .map(|it| Value::Map(vec![it]))
                .collect(),
            _ => Vec::new(),
        };
        values.retain(|it| domain.contains(it));
        values
    }

    /// Each threshold, and a float in the band on each side of it. A threshold may be relative to a variable.
    fn reals(&self, now: &Valuation) -> impl Iterator<Item = f64> {
        let written = Vec::from_iter(self.literals.iter().filter_map(Value::number));
        let mut thresholds = written.clone();
        for held in now
            .0
            .iter()
            .filter(|it| matches!(it, Value::Real(_)))
            .filter_map(Value::number)
        {
            // Values that follow from the last one tried would never come to an end.
            if written.contains(&held) || held.fract() == 0.0 {
                thresholds.extend(
                    written
                        .iter()
                        .flat_map(|it| [held + it, held - it, it - held])
                        .chain([held]),
                );
            }
        }
        thresholds.into_iter().flat_map(|threshold| {
            // A power of ten keeps the numbers short.
            let digits = -(Comparator::band(threshold) / 2.0).log10().floor() as i32;
            let scale = 10_f64.powi(digits);
            let beside = |side: f64| (threshold * scale + side).round() / scale;
            [beside(-1.0), beside(1.0), threshold]
        })
    }

    /// The arguments to try for an event, by the same rule.
    pub fn arguments(
        &self,
        event: Option<&Event>,
        now: &Valuation,
        most: usize,
    ) -> Picked<Arguments> {
        /// Bounds the product of several parameters' values.
        const MOST_COMBINATIONS: usize = 1 << 16;
        let (mut choices, mut is_sample) = (Vec::new(), false);
        for parameter in event.into_iter().flat_map(|event| &event.parameters) {
            let picked = self.values(&parameter.domain, now, most);
            is_sample |= picked.is_sample;
            choices.push(
                picked
                    .values
                    .into_iter()
                    .map(|value| (parameter.name.clone(), value)),
            );
        }
        let mut combinations = choices.into_iter().multi_cartesian_product();
        let values = combinations.by_ref().take(MOST_COMBINATIONS).collect();
        Picked {
            values,
            is_sample: is_sample || combinations.next().is_some(),
        }
    }
}
