//! Which of a machine's events were fired, and which of its operations were called.

use std::collections::BTreeSet;

use statecov_model::{Binding, name};

use crate::{Call, MachineCoverage, Metric, TestId};

impl MachineCoverage {
    /// The tests that made a step with this event.
    pub fn tests_firing(&self, event: &str) -> BTreeSet<TestId> {
        let transitions = self.transitions.iter().map(|it| (&it.event, &it.tests));
        let steps = transitions.chain(self.stays.iter().map(|it| (&it.event, &it.tests)));
        steps
            .filter(|(own, _)| name::same(own, event))
            .flat_map(|(_, tests)| tests)
            .copied()
            .collect()
    }

    pub(crate) fn fired(&self) -> BTreeSet<&str> {
        self.transitions
            .iter()
            .map(|it| &*it.event)
            .chain(self.stays.iter().map(|it| &*it.event))
            .collect()
    }

    /// The variants of `event`, or else the methods that the spec's triggers name, or else the methods that can be sent.
    pub(crate) fn events_by_default(
        &self,
        variants: &[String],
        no_events: &BTreeSet<String>,
    ) -> BTreeSet<String> {
        let declared = || self.parts.iter().map(|part| &part.declared);
        let mut events: BTreeSet<String> = declared()
            .flat_map(|it| &it.events)
            .chain(variants)
            .chain(self.observed.code.event_names.values())
            .cloned()
            .collect();
        if let Some(spec) = &self.spec {
            let binding = Binding::new(&spec.model, &spec.overlay, &self.observed.code);
            let counted = self
                .arrows
                .iter()
                .filter(|arrow| !self.conformance.arrows[arrow.id.index()].unimplemented);
            events.extend(counted.flat_map(|arrow| binding.events(arrow.id).named.clone()));
        }
        // With an `event` whose variants are not known, the methods would be the wrong list.
        if events.is_empty() && declared().all(|it| it.declaration.event.is_none()) {
            events.extend(
                declared()
                    .flat_map(|it| &it.methods)
                    .map(|method| method.name.clone())
                    .filter(|name| !no_events.contains(name)),
            );
        }
        events
    }

    pub(crate) fn cover_events(&mut self, events: BTreeSet<String>) {
        let fired = self.fired();
        let call = |name: String| Call {
            covered: fired.contains(&*name),
            name,
        };
        self.events = events.into_iter().map(call).collect();
        for it in &self.events {
            self.totals[Metric::Events].count(it.covered);
        }
    }
}
