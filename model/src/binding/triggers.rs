//! Which of the code's events an arrow's triggers stand for.

use std::collections::HashMap;

use itertools::Itertools;

use super::descriptors::Descriptors;
use crate::chart::Chart;
use crate::label::{Label, Trigger};
use crate::{Code, Model, Overlay, name};

/// How an event fits an arrow or a route, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The triggers name other events.
    No,
    /// Any event will do: the label is prose or has no trigger.
    Open,
    /// A trigger names the event.
    Named,
}

/// What an arrow's triggers bind to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Events {
    /// The events that they name, as the code spells them.
    pub named: Vec<String>,
    /// The triggers that name no event, and so allow any.
    pub prose: Vec<String>,
    /// The triggers that pick one payload of their event, such as `Key(Enter)`. No run shows the payload.
    pub partial: Vec<String>,
    /// Whether any event will do: there is no trigger, or prose, or `*`, `after(..)` or `when(..)`.
    pub open: bool,
    /// The events that an earlier arrow from the same state always takes, as in SCXML.
    pub preempted: Vec<String>,
}

impl Events {
    /// Whether earlier arrows take all of its events.
    pub fn is_never_taken(&self) -> bool {
        self.named.is_empty() && !self.open && !self.preempted.is_empty()
    }

    /// How an event fits.
    pub fn fit(&self, event: &str) -> Fit {
        if name::is_among(event, &self.preempted) {
            return Fit::No;
        }
        match self
            .named
            .iter()
            .any(|named| named == event || name::same(named, event))
        {
            true => Fit::Named,
            false if self.open => Fit::Open,
            false => Fit::No,
        }
    }
}

/// Whether a key of the overlay means this label or one of its triggers.
pub(crate) fn is_written_as(label: &Label, written: &str) -> bool {
    let is_trigger = |trigger: &Trigger| name::is_among(written, [&trigger.text, trigger.name()]);
    whole_keys(label).contains(&name::key(written)) || label.triggers.iter().any(is_trigger)
}

/// The whole label, and all that stands before its guard and effect.
fn whole_keys(label: &Label) -> [String; 2] {
    let triggers = label.triggers.iter().map(|trigger| &trigger.text).join(",");
    [name::key(&label.text), name::key(&triggers)]
}

/// SCXML writes `door.open` where code has `door_open`.
fn event_key(text: &str) -> String {
    name::key(text).replace('.', "")
}

/// The events of each arrow.
pub(super) fn bind(chart: &Chart<'_>, overlay: &Overlay, code: &Code) -> Vec<Events> {
    let declared = code
        .events
        .iter()
        .cloned()
        .into_group_map_by(|event| event_key(event));
    let spelled = |event: &str| {
        let event = code.numbered_event(event).unwrap_or(event.to_owned());
        if event.contains('*') {
            let fitting = code.events.iter().filter(|it| name::fits(&event, it));
            return fitting.cloned().collect();
        }
        let known = declared.get(&event_key(&event));
        known.cloned().unwrap_or_else(|| vec![event])
    };
    let mut mapped: HashMap<String, Vec<String>> = HashMap::new();
    for (written, events) in &overlay.triggers {
        let known = mapped.entry(name::key(written)).or_default();
        known.extend(events.iter().flat_map(spelled));
    }
    let descriptors = Descriptors::new(chart.model(), overlay, &code.events);
    let lookup = |trigger: &Trigger| {
        let by_overlay = [&*trigger.text, trigger.name()]
            .into_iter()
            .find_map(|text| mapped.get(&name::key(text)));
        if by_overlay.is_some() {
            return by_overlay.cloned();
        }
        // A number that no test has sent is an event all the same.
        if let Some(event) = code.numbered_event(&trigger.text)
            && !code.event_names.is_empty()
        {
            return Some(vec![event]);
        }
        let exact = declared.get(&event_key(trigger.name()));
        let mut found = exact.cloned().unwrap_or_default();
        found.extend(descriptors.family(&trigger.text));
        (!found.is_empty()).then(|| found.into_iter().unique().collect())
    };
    let bind_arrow = |id, label: &Label| {
        let mut events = Events::default();
        if chart.is_default(id) || chart.is_eventless(id) {
            events.open = true;
        } else if let Some(named) = whole_keys(label).iter().find_map(|key| mapped.get(key)) {
            events.named.clone_from(named);
        } else {
            for trigger in &label.triggers {
                if let Some(named) = lookup(trigger) {
                    events.named.extend(named);
                    let is_mapped = mapped.contains_key(&name::key(&trigger.text));
                    if !is_mapped && picks_payload(chart.model(), trigger) {
                        events.partial.push(trigger.text.clone());
                    }
                    continue;
                }
                events.open = true;
                if !is_built_in(trigger) {
                    events.prose.push(trigger.text.clone());
                }
            }
        }
        events
    };
    let mut events = chart
        .model()
        .arrows()
        .map(|(id, arrow)| bind_arrow(id, &arrow.label))
        .collect_vec();
    if chart.model().eager_eventless {
        apply_document_order(chart, code, &mut events);
    }
    events
}

/// Whether a trigger's argument is a value. A name could be a type, unless the event has another elsewhere in the diagram.
fn picks_payload(model: &Model, trigger: &Trigger) -> bool {
    let is_name = |text: &&str| {
        text.starts_with(char::is_uppercase)
            && text
                .chars()
                .all(|it| it.is_alphanumeric() || "_:".contains(it))
    };
    let Some(own) = trigger.arguments().map(str::trim) else {
        return false;
    };
    let is_literal = own.starts_with(|it: char| it.is_ascii_digit() || "'\"".contains(it))
        || matches!(own, "true" | "false");
    let all = model.arrows().flat_map(|(_, arrow)| &arrow.label.triggers);
    let namesakes = all.filter(|it| it.name() == trigger.name());
    let mut others = namesakes.filter_map(|it| Some(it.arguments()?.trim()));
    is_literal || (is_name(&own) && others.any(|it| is_name(&it) && it != own))
}

/// Of a state's transitions that match an event, SCXML takes the first whose condition holds.
fn apply_document_order(chart: &Chart<'_>, code: &Code, events: &mut [Events]) {
    let model = chart.model();
    for (state, source) in model.states() {
        let mut taken: Vec<String> = Vec::new();
        for &id in chart.outgoing(state) {
            let (arrow, own) = (&model[id], &mut events[id.index()]);
            // An arrow that an aspect adds has no place in the document's order.
            if chart.is_eventless(id) || arrow.place.file != source.place.file {
                continue;
            }
            own.preempted.clone_from(&taken);
            own.named.retain(|event| !taken.contains(event));
            if arrow.label.guard.is_none() {
                taken.extend_from_slice(&own.named);
                if arrow.label.triggers.iter().any(|it| it.text == "*") {
                    taken.extend_from_slice(&code.events);
                }
            }
        }
    }
}

/// UML's time, change and any-receive events, and SCXML's wildcard.
fn is_built_in(trigger: &Trigger) -> bool {
    matches!(&*trigger.text, "*" | "all" | "else") || trigger.is_spontaneous()
}
