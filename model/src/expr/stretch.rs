//! Where an expression over floats jumps or turns, which a solver must not step over.

use std::f64::consts::FRAC_PI_2;

use super::eval::Environment;
use super::term::{Arithmetic, Math, Node, Term};

/// Adds a number for each operation that can jump or turn. It stays the same for as long as that does neither.
pub(super) fn add_stretches(node: &Node, environment: &Environment, found: &mut Vec<i64>) {
    let operand = |at: usize| environment.number(&node.operands[at]);
    let side = |it: f64| i64::from(it > 0.0) - i64::from(it < 0.0);
    match &node.term {
        Term::CompareReals(_)
        | Term::Arithmetic(Arithmetic::Distance | Arithmetic::Least | Arithmetic::Greatest) => {
            found.push(side(operand(0) - operand(1)));
        }
        Term::Arithmetic(Arithmetic::Remainder) => found.push((operand(0) / operand(1)) as i64),
        Term::Arithmetic(Arithmetic::Power) | Term::Math(Math::Sign) => {
            found.push(side(operand(0)))
        }
        // As in `(time - 1) * (time - 2)`, which has one sign only between its roots.
        Term::Arithmetic(Arithmetic::Multiply) if !node.operands.iter().any(is_name_or_number) => {
            found.extend([side(operand(0)), side(operand(1))]);
        }
        Term::Math(Math::Sin | Math::Cos) => found.push((operand(0) / FRAC_PI_2).floor() as i64),
        Term::Math(Math::Floor | Math::Ceil | Math::Round) => {
            found.push(environment.number(node) as i64);
        }
        Term::Let => {
            add_stretches(&node.operands[0], environment, found);
            if let Ok(value) = environment.value(&node.operands[0]) {
                let bound = &[environment.bound, &[value]].concat();
                let inner = Environment {
                    bound,
                    ..*environment
                };
                add_stretches(&node.operands[1], &inner, found);
            }
            return;
        }
        // Its operands have no one value.
        Term::Iterate(_) => return,
        _ => {}
    }
    for operand in &node.operands {
        add_stretches(operand, environment, found);
    }
}

fn is_name_or_number(node: &Node) -> bool {
    matches!(node.term, Term::Constant(_) | Term::Variable(..))
}
