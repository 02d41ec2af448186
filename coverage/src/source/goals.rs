//! The goals that a comparison has.

use statecov_instrument::map::{Comparison, Guess, Operands, Operator, Side};
use statecov_model::decision::{Boundary, Comparator};

/// The types by which statecov 0.1.0 went where a comparison had recorded none.
pub fn guessed_types<'g>(comparison: &Comparison, guess: &'g Guess, ran: bool) -> &'g [Operands] {
    let orders = !matches!(comparison.operator, Operator::Equal | Operator::NotEqual);
    // With no type to go by, no literal is at the end of its range.
    const ANY_INTEGER: &[Operands] = &[Operands::Signed(128), Operands::Unsigned(128)];
    match guess {
        Guess::Known(operands) => std::slice::from_ref(operands),
        Guess::Integer => ANY_INTEGER,
        Guess::Unknown if !ran && (orders || comparison.literal.is_some()) => ANY_INTEGER,
        Guess::Unknown => &[Operands::Other],
    }
}

/// The goals for these types of operand.
pub fn goals(comparison: &Comparison, types: &[Operands], tapped: bool) -> Vec<Boundary> {
    let mut goals: Vec<Boundary> = types
        .iter()
        .flat_map(|&operands| goals_for(comparison, operands))
        .collect();
    goals.sort_unstable();
    goals.dedup();
    goals.retain(|goal| tapped || matches!(goal, Boundary::True | Boundary::False));
    goals
}

fn goals_for(comparison: &Comparison, operands: Operands) -> Vec<Boundary> {
    match operands {
        Operands::Other => return vec![Boundary::True, Boundary::False],
        Operands::Float => {
            return vec![
                Boundary::True,
                Boundary::False,
                Boundary::Below,
                Boundary::Above,
            ];
        }
        Operands::Signed(_) | Operands::Unsigned(_) | Operands::Char => {}
    }
    let mut goals = Vec::new();
    let comparator = comparator(comparison.operator);
    for difference in [-1, 0, 1] {
        let (in_range, exists) = match comparison.literal {
            None => (true, true),
            Some((Side::Right, literal)) => neighbour(operands, literal, difference),
            Some((Side::Left, literal)) => neighbour(operands, literal, -difference),
        };
        if exists && !comparison.ruled_out.contains(&(difference as i8)) {
            goals.extend(comparator.goals_at(difference));
        } else if in_range {
            // The next value is a surrogate or masked off, but others may lie beyond it.
            goals.push(Boundary::of_outcome(comparator.apply(difference, 0)));
        }
    }
    goals
}

/// Whether `literal + step` lies within the type's range, and whether it is one of the type's values.
fn neighbour(operands: Operands, literal: i128, step: i128) -> (bool, bool) {
    let Some(value) = literal.checked_add(step) else {
        let beyond_i128 = step > 0 && operands == Operands::Unsigned(128);
        return (beyond_i128, beyond_i128);
    };
    let fits = |value: i128, bits: u8| value.checked_shr(bits.into()).unwrap_or(0) == 0;
    let in_range = match operands {
        Operands::Signed(bits) => fits(value.max(!value), bits.saturating_sub(1)),
        Operands::Unsigned(bits) => value >= 0 && fits(value, bits),
        _ => (0..=char::MAX as i128).contains(&value),
    };
    (
        in_range,
        in_range && (operands != Operands::Char || char::from_u32(value as u32).is_some()),
    )
}

/// The probe map's operator in the model's terms.
pub fn comparator(operator: Operator) -> Comparator {
    match operator {
        Operator::Less => Comparator::Less,
        Operator::LessOrEqual => Comparator::AtMost,
        Operator::Greater => Comparator::Greater,
        Operator::GreaterOrEqual => Comparator::AtLeast,
        Operator::Equal => Comparator::Equal,
        Operator::NotEqual => Comparator::Unequal,
    }
}

/// Whether a goal was met, given which of false and true were seen, and which of below, equal and above
/// by integers and by floats.
pub fn is_met(
    goal: Boundary,
    comparator: Comparator,
    values: [bool; 2],
    [integers, floats]: [[bool; 3]; 2],
) -> bool {
    let [below, equal, above] = floats;
    // Equal floats lie in the band that has their outcome.
    let equal_counts = || equal && goal.outcome(comparator) == comparator.apply(0, 0);
    match goal {
        Boundary::False => values[0],
        Boundary::True => values[1],
        Boundary::MinusOne => integers[0],
        Boundary::Zero => integers[1],
        Boundary::PlusOne => integers[2],
        Boundary::Below => below || equal_counts(),
        Boundary::Above => above || equal_counts(),
    }
}
