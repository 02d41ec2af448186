//! A guard as a decision: its conditions for MC/DC, and its comparisons for boundary coverage.

use std::collections::BTreeSet;

use super::term::{Arithmetic, Function, Logic, Node, Term};
use super::{Domain, Environment, Predicate, Scope, Valuation, Value};
use crate::decision::{Allowed, Boundary, Comparator, Connective, Evaluation, Formula, McdcForm};

/// The most combinations of values that are tried to learn which boundaries a comparison can meet.
const MOST_TRIALS: usize = 4096;

/// The conditions of a predicate: what its logical operators join, other than literals.
pub struct Decision<'a> {
    text: &'a str,
    /// Its leaves in the order of writing. Literals and prose are leaves too, and are never evaluated.
    leaves: Vec<&'a Node>,
    formula: Formula,
    /// A literal has only its own value.
    allowed: Allowed,
}

/// A condition that compares numbers.
pub struct Relation<'a> {
    /// Its position among the decision's conditions.
    pub condition: u8,
    /// Its text.
    pub text: &'a str,
    node: &'a Node,
    comparator: Comparator,
}

impl<'a> Decision<'a> {
    pub(super) fn new(text: &'a str, root: &'a Node) -> Self {
        let mut leaves = Vec::new();
        let formula = formula(root, &mut leaves);
        let mut allowed = Allowed::FREE;
        for (leaf, at) in leaves.iter().zip(0..=u8::MAX) {
            if let Term::Constant(value) = &leaf.term {
                allowed.forbid(at, *value != Value::Bool(true));
            }
        }
        Self {
            text,
            leaves,
            formula,
            allowed,
        }
    }

    /// The position and text of each condition.
    pub fn conditions(&self) -> impl Iterator<Item = (u8, &'a str)> {
        let leaves = (0..=u8::MAX).zip(&self.leaves);
        let conditions = leaves.filter(|(_, leaf)| is_condition(leaf));
        conditions.map(|(at, leaf)| (at, &self.text[leaf.span.clone()]))
    }

    /// The conditions that compare numbers.
    pub fn relations(&self) -> impl Iterator<Item = Relation<'a>> {
        self.conditions().filter_map(|(condition, text)| {
            let node = self.leaves[usize::from(condition)];
            let (Term::Compare(comparator) | Term::CompareReals(comparator)) = node.term else {
                return None;
            };
            Some(Relation {
                condition,
                text,
                node,
                comparator,
            })
        })
    }

    /// Evaluates with short-circuiting. Gives `None` if a condition that is needed has no value.
    pub fn vector(&self, environment: &Environment<'_>) -> Option<Evaluation> {
        let mut vector = Evaluation::default();
        self.fill(&self.formula, environment, &mut vector)?;
        Some(vector)
    }

    fn fill(
        &self,
        part: &Formula,
        environment: &Environment<'_>,
        vector: &mut Evaluation,
    ) -> Option<()> {
        match part {
            &Formula::Condition(at) => {
                let leaf = self.leaves[usize::from(at)];
                if is_condition(leaf) {
                    vector.set(at, environment.truth(leaf).ok()?);
                }
            }
            Formula::Not(inner) => self.fill(inner, environment, vector)?,
            Formula::Join(connective, left, right) => {
                self.fill(left, environment, vector)?;
                // Prose leaves the left side open, and then the right one may matter.
                if connective.onward(left.outcomes(self.allowed.pinned(*vector))) != [false; 2] {
                    self.fill(right, environment, vector)?;
                }
            }
        }
        Some(())
    }

    /// Whether the vectors show that the condition affects the outcome on its own.
    pub fn is_shown(&self, condition: u8, vectors: &[Evaluation], form: McdcForm) -> bool {
        let showing = self.formula.mcdc(self.allowed, condition, vectors, form);
        showing.is_some_and(|showing| showing.missing.is_empty())
    }
}

fn is_condition(leaf: &Node) -> bool {
    !matches!(leaf.term, Term::Constant(_) | Term::Prose)
}

fn formula<'a>(node: &'a Node, leaves: &mut Vec<&'a Node>) -> Formula {
    let mut operand = |at: usize| Box::new(formula(&node.operands[at], leaves));
    let (connective, left) = match node.term {
        Term::Not => return Formula::Not(operand(0)),
        Term::Logic(Logic::And) => (Connective::And, operand(0)),
        Term::Logic(Logic::Or) => (Connective::Or, operand(0)),
        Term::Logic(Logic::Xor) => (Connective::Xor, operand(0)),
        Term::Logic(Logic::Implies) => (Connective::Or, Formula::Not(operand(0)).into()),
        _ => {
            let at = u8::try_from(leaves.len()).expect("the limit on tokens allows fewer leaves");
            leaves.push(node);
            return Formula::Condition(at);
        }
    };
    Formula::Join(connective, left, operand(1))
}

impl Relation<'_> {
    /// The goals that these values meet.
    pub fn met(&self, environment: &Environment<'_>) -> Vec<Boundary> {
        match [0, 1].map(|side| environment.value(&self.node.operands[side])) {
            [Ok(Value::Int(left)), Ok(Value::Int(right))] => {
                self.comparator.goals_at(left.saturating_sub(right))
            }
            [Ok(Value::Real(left)), Ok(Value::Real(right))] => {
                self.comparator.goals_between(left.0, right.0)
            }
            _ => Vec::new(),
        }
    }

    /// The goals, less those that the domains and the `known` predicates are seen to rule out.
    pub fn goals(&self, scope: &Scope<'_>, known: &[&Predicate]) -> BTreeSet<Boundary> {
        self.goals_by_trial(scope, known).unwrap_or_else(|| {
            if matches!(self.node.term, Term::CompareReals(_)) {
                return self.goals_of_reals(scope);
            }
            let left = bounds(&self.node.operands[0], scope);
            let right = bounds(&self.node.operands[1], scope);
            let differences = left.0.saturating_sub(right.1)..=left.1.saturating_sub(right.0);
            let candidates = [*differences.start(), -1, 0, 1, *differences.end()];
            candidates
                .into_iter()
                .filter(|it| differences.contains(it))
                .flat_map(|it| self.comparator.goals_at(it))
                .collect()
        })
    }

    /// Those that can be met within the limits of each side, which only a literal or a variable has.
    fn goals_of_reals(&self, scope: &Scope<'_>) -> BTreeSet<Boundary> {
        let limits = |side: &Node| match (&side.term, domain(&side.term, scope)) {
            (Term::Constant(Value::Real(number)), _) => [number.0; 2],
            (_, Some(Domain::Reals(low, high))) => [low.0, high.0],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        let [left, right] = [0, 1].map(|side| limits(&self.node.operands[side]));
        let points = left.into_iter().chain(right).chain([0.0]);
        let points = Vec::from_iter(points.flat_map(|it| [it.next_down(), it, it.next_up()]));
        let within =
            |[low, high]: [f64; 2]| points.iter().filter(move |it| (low..=high).contains(*it));
        let pairs = within(left).flat_map(|a| within(right).map(move |b| (*a, *b)));
        pairs
            .flat_map(|(a, b)| self.comparator.goals_between(a, b))
            .collect()
    }

    fn goals_by_trial(
        &self,
        scope: &Scope<'_>,
        known: &[&Predicate],
    ) -> Option<BTreeSet<Boundary>> {
        let mut trials = vec![(
            Valuation(vec![Value::Unknown; scope.variables.len()]),
            Vec::new(),
        )];
        let mut seen = Vec::new();
        for term in self.node.descendants().into_iter().map(|node| &node.term) {
            if matches!(term, Term::InState(_) | Term::Interrupted(_) | Term::Prose) {
                return None;
            }
            let Some(domain) = domain(term, scope).filter(|_| !seen.contains(&term)) else {
                continue;
            };
            seen.push(term);
            let values = domain.few_values(MOST_TRIALS / trials.len().max(1))?;
            let extended = trials
                .iter()
                .flat_map(|trial| values.iter().map(move |value| (trial, value)));
            trials = extended
                .map(|(trial, value)| {
                    let mut trial = trial.clone();
                    match term {
                        Term::Variable(id, _) => trial.0[*id] = value.clone(),
                        Term::Parameter(name) => trial.1.push((name.clone(), value.clone())),
                        _ => {}
                    }
                    trial
                })
                .collect();
        }
        let environments = trials.iter().map(|(values, arguments)| Environment {
            arguments,
            ..Environment::new(values)
        });
        let allowed =
            environments.filter(|it| known.iter().all(|known| known.holds(it) != Ok(false)));
        Some(
            allowed
                .flat_map(|environment| self.met(&environment))
                .collect(),
        )
    }
}

fn domain<'a>(term: &Term, scope: &Scope<'a>) -> Option<&'a Domain> {
    match term {
        Term::Variable(id, _) => scope.variables.get(id.0),
        Term::Parameter(name) => scope
            .parameters
            .iter()
            .find(|parameter| parameter.name == *name),
        _ => None,
    }
    .map(|variable| &variable.domain)
}

/// Limits that an integer expression stays within.
fn bounds(node: &Node, scope: &Scope<'_>) -> (i128, i128) {
    let of = |position: usize| bounds(&node.operands[position], scope);
    match (&node.term, domain(&node.term, scope)) {
        (Term::Constant(Value::Int(value)), _) => (*value, *value),
        (_, Some(Domain::Range(low, high))) => (*low, *high),
        (Term::Apply(Function::Length), _) => match domain(&node.operands[0].term, scope) {
            Some(Domain::Set(_, most) | Domain::Sequence(_, most)) => (0, *most as i128),
            _ => (0, i128::MAX),
        },
        (Term::Arithmetic(Arithmetic::Add), _) => {
            let left = of(0);
            let right = of(1);
            (
                left.0.saturating_add(right.0),
                left.1.saturating_add(right.1),
            )
        }
        (Term::Arithmetic(Arithmetic::Subtract), _) => {
            let left = of(0);
            let right = of(1);
            (
                left.0.saturating_sub(right.1),
                left.1.saturating_sub(right.0),
            )
        }
        _ => (i128::MIN, i128::MAX),
    }
}

impl Predicate {
    /// Its conditions and comparisons, for coverage.
    pub fn decision(&self) -> Decision<'_> {
        Decision::new(&self.text, &self.root)
    }
}
