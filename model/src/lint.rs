//! Finds what is suspect in a diagram, with no run.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::binding::{is_written_as, named_by};
use crate::{ArrowId, Binding, Chart, Code, Kind, Model, Origin, Overlay, Place, StateId, name};

const FIRST_WINS: &str = "SCXML takes the first transition that matches, so give that one a `cond`";

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    /// The code has a state that the diagram lacks.
    NotInDiagram,
    /// The diagram has a state that the code lacks.
    NotInCode,
    /// No path leads to a state from the initial marker.
    Unreachable,
    /// No arrow leaves a state that is not final.
    DeadEnd,
    /// Two arrows from one state have the same trigger and guard, and different targets.
    Ambiguous,
    /// A prose label is nearly the name of an event.
    NearMiss,
    /// The diagram does not say where the machine starts.
    NoStart,
    /// An entry of the overlay changes nothing.
    NoEffect,
}

impl Flaw {
    /// Whether the diagram is wrong, as opposed to worth a look.
    pub fn is_error(self) -> bool {
        matches!(
            self,
            Self::NotInDiagram | Self::NotInCode | Self::Unreachable
        )
    }
}

/// One thing that is suspect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Its kind.
    pub flaw: Flaw,
    /// Where it is in the diagram.
    pub place: Place,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

/// Checks a diagram on its own, and against as much of the code as is known.
pub fn lint(model: &Model, overlay: &Overlay, code: &Code) -> Vec<Finding> {
    let binding = Binding::new(model, overlay, code);
    let mut linter = Linter {
        model,
        chart: binding.chart(),
        binding: &binding,
        overlay,
        findings: Vec::new(),
    };
    if !code.states.is_empty() {
        linter.missing_states(code);
    }
    linter.unreachable();
    linter.dead_ends();
    for id in model.state_ids() {
        linter.ambiguous(id);
    }
    linter.near_misses(code);
    linter.idle_triggers();
    linter.findings
}

struct Linter<'a> {
    model: &'a Model,
    chart: &'a Chart<'a>,
    binding: &'a Binding<'a>,
    overlay: &'a Overlay,
    findings: Vec<Finding>,
}

impl Linter<'_> {
    fn report(&mut self, flaw: Flaw, place: &Place, message: String, help: impl Into<String>) {
        self.findings.push(Finding {
            flaw,
            place: place.clone(),
            message,
            help: help.into(),
        });
    }

    fn is_excused(&self, id: StateId) -> bool {
        let mut entries = self.overlay.unimplemented.iter();
        entries.any(|it| it.excuses(self.binding, id))
    }

    fn missing_states(&mut self, code: &Code) {
        let (model, chart, binding, overlay) = (self.model, self.chart, self.binding, self.overlay);
        let passed: HashSet<StateId> = overlay
            .allow
            .iter()
            .flat_map(|allow| allow.via.iter())
            .flat_map(|stop| named_by(model, stop))
            .collect();
        let is_unimplemented = |&arrow: &ArrowId| {
            overlay
                .unimplemented
                .iter()
                .any(|entry| entry.covers(binding, arrow))
        };
        let is_excused = |id: StateId| {
            passed.contains(&id)
                || self.is_excused(id)
                || (!chart.incoming(id).is_empty()
                    && chart.incoming(id).iter().all(is_unimplemented))
        };
        let is_lacking = |&id: &StateId| {
            model.is_leaf(id)
                && !model[id].kind.is_final()
                && !binding.is_in_code(id)
                && !binding.is_hidden(id)
                && !is_excused(id)
        };
        let lacking = model
            .state_ids()
            .filter(is_lacking)
            .map(|id| &model[id])
            .collect_vec();
        let is_allowed = |state: &str| {
            let allowed = overlay.allow.iter().flat_map(|it| it.to.iter());
            let mut excused = overlay.unimplemented.iter().flat_map(|it| it.state.iter());
            name::is_among(state, allowed) || excused.any(|it| name::fits(it, state))
        };
        // Most combinations of a tuple's values are no state, and are not meant to be.
        let mut undrawn = code.states.clone();
        undrawn.retain(|state| {
            !state.starts_with('(') && binding.meanings(state).is_empty() && !is_allowed(state)
        });
        let rename = |drawn: &str, in_code: &str| {
            format!("rename one of them, or add `aliases = {{ \"{drawn}\" = \"{in_code}\" }}`")
        };
        for state in &undrawn {
            let help = match name::nearest(state, lacking.iter().map(|state| &state.name)) {
                Some(near) => format!("did you mean `{near}`? Then {}", rename(near, state)),
                None => "draw it, or list it in `unimplemented`, or in `transient` if it is only a placeholder".to_owned(),
            };
            self.report(
                Flaw::NotInDiagram,
                &model.place,
                format!("the diagram lacks the code's state `{state}`"),
                help,
            );
        }
        for state in lacking {
            let help = match name::nearest(&state.name, &undrawn) {
                Some(near) => format!("did you mean `{near}`? Then {}", rename(&state.name, near)),
                None => {
                    "map it in `aliases`, pass over it with `via`, or list it in `unimplemented`"
                        .to_owned()
                }
            };
            self.report(
                Flaw::NotInCode,
                &state.place,
                format!("the code lacks the diagram's state `{}`", state.name),
                help,
            );
        }
    }

    /// What entering a container enters by default. With no initial marker that may be any child.
    fn defaults(&self, container: Option<StateId>) -> Vec<StateId> {
        let markers = self.model.initial_markers(container).collect_vec();
        if !markers.is_empty() {
            return markers;
        }
        self.model
            .children_that(container, Kind::can_be_active)
            .collect()
    }

    /// Guards and the order of events are ignored, so what is reported cannot be reached at all.
    fn unreachable(&mut self) {
        let (model, chart) = (self.model, self.chart);
        let mut pending = self.defaults(None);
        if pending
            .iter()
            .filter(|&&id| model[id].kind.is_state())
            .count()
            > 1
        {
            let message =
                "the diagram has no initial marker, so any state may be the first".to_owned();
            self.report(
                Flaw::NoStart,
                &model.place,
                message,
                "draw an arrow from `[*]` to have unreachable states found",
            );
        }
        let (mut entered, mut reached) = (HashSet::new(), HashSet::new());
        while let Some(id) = pending.pop() {
            if !entered.insert(id) {
                continue;
            }
            let starts_parent = model[id].kind.is_history() || model[id].kind == Kind::EntryPoint;
            if starts_parent && chart.outgoing(id).is_empty() {
                pending.extend(model[id].parent());
            }
            pending.extend(self.defaults(Some(id)));
            for outer in model.lineage(id).take_while(|&outer| reached.insert(outer)) {
                pending.extend(
                    chart
                        .outgoing(outer)
                        .iter()
                        .flat_map(|&arrow| model[arrow].targets()),
                );
                if model[outer].kind == Kind::Parallel {
                    pending.extend(model.children(Some(outer)));
                }
            }
        }
        for (id, state) in model.states() {
            // What lies inside an unreachable state is not reported again.
            let is_outermost = state
                .parent()
                .is_none_or(|parent| reached.contains(&parent));
            if state.kind.is_state()
                && !reached.contains(&id)
                && is_outermost
                && !self.is_excused(id)
            {
                let help = if chart.incoming(id).is_empty() {
                    "draw an arrow to it, remove it, or list it in `unimplemented`"
                } else {
                    "the arrows to it all start in unreachable states"
                };
                self.report(
                    Flaw::Unreachable,
                    &state.place,
                    format!("`{}` is unreachable", state.name),
                    help,
                );
            }
        }
    }

    fn dead_ends(&mut self) {
        let (model, chart) = (self.model, self.chart);
        for (id, state) in model.states() {
            let leaves = |&arrow: &ArrowId| {
                model[arrow].kind != crate::ArrowKind::Internal && model[arrow].to != id
            };
            let (is_stuck, help) = match state.kind {
                Kind::State if model.is_leaf(id) => (
                    !model
                        .lineage(id)
                        .flat_map(|outer| chart.outgoing(outer))
                        .any(leaves),
                    "draw an arrow out of it, or to the final marker `[*]` if the machine ends there",
                ),
                Kind::Initial | Kind::Choice | Kind::Junction | Kind::Fork | Kind::Join => (
                    chart.outgoing(id).is_empty(),
                    "the machine cannot rest there, so draw an arrow out of it",
                ),
                _ => continue,
            };
            if is_stuck && !self.is_excused(id) {
                self.report(
                    Flaw::DeadEnd,
                    &state.place,
                    format!("`{}` is a dead end: no arrow leaves it", state.name),
                    help,
                );
            }
        }
    }

    fn ambiguous(&mut self, source: StateId) {
        let model = self.model;
        let mut first: HashMap<(String, Option<String>), ArrowId> = HashMap::new();
        let forks = matches!(
            model[source].kind,
            Kind::Fork | Kind::Join | Kind::EntryPoint | Kind::Initial
        );
        if forks {
            return;
        }
        for &id in self.chart.outgoing(source) {
            let (arrow, events) = (&model[id], self.binding.events(id));
            if events.is_never_taken() {
                let message = format!("`{}` is never taken", model.describe(id));
                self.report(Flaw::Ambiguous, &arrow.place, message, FIRST_WINS);
            }
            let guard = arrow
                .label
                .guard
                .as_ref()
                .map(|guard| guard.replace(' ', ""));
            let mut triggers: Vec<String> = events
                .named
                .iter()
                .chain(&events.prose)
                .map(|event| name::key(event))
                .collect();
            // An unlabelled arrow usually just leaves its event unsaid.
            if arrow.label.triggers.is_empty() && guard.is_some() {
                triggers.push(String::new());
            }
            let rivals: Vec<ArrowId> = triggers
                .into_iter()
                .map(|trigger| *first.entry((trigger, guard.clone())).or_insert(id))
                .collect();
            let differs = |&other: &ArrowId| {
                model[other].to != arrow.to && model[other].origin == Origin::Drawn
            };
            if let Some(other) = rivals.into_iter().find(differs) {
                let message = format!(
                    "`{}` is ambiguous with `{}`",
                    model.describe(id),
                    model.describe(other)
                );
                self.report(
                    Flaw::Ambiguous,
                    &arrow.place,
                    message,
                    if model.eager_eventless {
                        FIRST_WINS
                    } else {
                        "tell them apart with guards; as drawn, either target passes"
                    },
                );
            }
        }
    }

    /// Only an arrow that leaves a state has an event, and an entry for its whole label hides those for its triggers.
    fn idle_triggers(&mut self) {
        let (model, binding) = (self.model, self.binding);
        for (written, events) in &self.overlay.triggers {
            let is_bound = |(id, arrow): (ArrowId, &crate::Arrow)| {
                let own = binding.events(id);
                let mut known = own.named.iter().chain(&own.preempted);
                is_written_as(&arrow.label, written)
                    && (events.is_empty()
                        || known
                            .any(|it| events.iter().any(|event| binding.names_event(event, it))))
            };
            if !model.arrows().any(is_bound) {
                self.report(
                    Flaw::NoEffect,
                    &events.place,
                    format!("the entry for `{written}` in `triggers` binds no arrow"),
                    "an initial arrow has no event, and an entry for a whole label comes first",
                );
            }
        }
    }

    fn near_misses(&mut self, code: &Code) {
        for (id, arrow) in self.model.arrows() {
            for prose in &self.binding.events(id).prose {
                let written = crate::Trigger::new(prose);
                if !prose.contains(' ')
                    && let Some(near) = name::nearest(written.name(), &code.events)
                {
                    let message = format!("`{prose}` names no event, so this arrow allows any");
                    self.report(
                        Flaw::NearMiss,
                        &arrow.place,
                        message,
                        format!("did you mean `{near}`?"),
                    );
                }
            }
        }
    }
}
