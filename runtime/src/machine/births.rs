//! The instances that a thread has made and not yet stepped. One of them may lie where an earlier instance did.

use super::reading::Value;
use crate::table::Map;

/// How many there are in each state.
#[derive(Default)]
pub struct Births(Map<u32>);

impl Births {
    pub fn add(&mut self, state: Value) {
        let key = (state.pack(), 0);
        self.0
            .insert(key, self.0.get(key).unwrap_or(0).saturating_add(1));
    }

    /// Takes one for the instance that is about to make a step in this state. False if there is none.
    pub fn take(&mut self, state: Value) -> bool {
        let key = (state.pack(), 0);
        let others = self.0.get(key).and_then(|count| count.checked_sub(1));
        others.map(|count| self.0.insert(key, count)).is_some()
    }
}
