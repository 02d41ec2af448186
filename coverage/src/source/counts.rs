//! Reads one file's counters in the terms of its probe map.

use statecov_instrument::map::{Comparison, Outcomes, Slot, Vector, Vectors};
use statecov_model::decision::{Evaluation, Possible};

use super::decision::DecisionPlan;
use crate::run::Hit;

/// The sorted hits of one file in one scope.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts<'c>(pub &'c [Hit]);

/// One vector of a decision, and how often it was seen.
pub struct Seen {
    pub vector: Evaluation,
    pub outcome: bool,
    pub count: u64,
}

impl<'c> Counts<'c> {
    fn from(self, slot: Slot) -> &'c [Hit] {
        &self.0[self.0.partition_point(|hit| hit.slot < slot)..]
    }

    pub fn get(self, slot: Slot) -> u64 {
        self.from(slot)
            .first()
            .filter(|hit| hit.slot == slot && hit.vector.0 == 0)
            .map_or(0, |hit| hit.count)
    }

    /// Which of a comparison's boundary slots have counted with this mark.
    pub fn boundary(self, first: Slot, mark: Vector) -> [bool; 3] {
        let mut seen = [false; 3];
        for hit in self
            .from(first)
            .iter()
            .take_while(|hit| hit.slot < first.plus(3))
        {
            seen[(hit.slot.0 - first.0) as usize] |= hit.vector == mark;
        }
        seen
    }

    /// The vectors that were seen.
    pub fn vectors(self, decision: &DecisionPlan) -> Vec<Seen> {
        let mut seen = Vec::new();
        let mut add = |inputs: u64, count: u64| {
            if count > 0 {
                let (vector, outcome) = decision.formula.evaluate(inputs);
                seen.push(Seen {
                    vector,
                    outcome,
                    count,
                });
            }
        };
        match &decision.vectors {
            Vectors::Listed(listed) => {
                for &(inputs, slot) in listed {
                    add(inputs.0, self.get(slot));
                }
            }
            Vectors::Indexed(first) => {
                let end = first.plus(decision.direct_slots);
                for hit in self.from(*first).iter().take_while(|hit| hit.slot < end) {
                    // A small vector is the offset of its slot, and a large one is kept in the hit.
                    add(hit.vector.0.max((hit.slot.0 - first.0).into()), hit.count);
                }
            }
        }
        seen
    }

    /// How often a decision had this outcome, or either.
    pub fn decided(self, decision: &DecisionPlan, outcome: Option<bool>) -> u64 {
        let rows = self.vectors(decision).into_iter();
        let fitting = rows.filter(|row| outcome.is_none_or(|outcome| row.outcome == outcome));
        fitting.fold(0, |sum, row| sum.saturating_add(row.count))
    }

    /// The values that a condition was seen to have.
    pub fn values(self, decision: &DecisionPlan, condition: u8) -> Possible {
        let rows = self.vectors(decision);
        [false, true].map(|value| {
            rows.iter()
                .any(|row| row.vector.value(condition) == Some(value))
        })
    }

    /// The values that a comparison was seen to have.
    pub fn outcomes(self, decisions: &[DecisionPlan], comparison: &Comparison) -> Possible {
        match comparison.outcomes {
            Outcomes::Slots(first) => [first, first.plus(1)].map(|slot| self.get(slot) > 0),
            Outcomes::Condition {
                decision,
                index,
                negated,
            } => {
                let [no, yes] = self.values(&decisions[decision.0 as usize], index);
                if negated { [yes, no] } else { [no, yes] }
            }
        }
    }

    /// The lines from DWARF that ran.
    pub fn dwarf_lines(self) -> impl Iterator<Item = u32> {
        self.from(Hit::on_dwarf_line(0, 0).slot)
            .iter()
            .filter_map(Hit::dwarf_line)
    }
}
