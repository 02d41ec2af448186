//! An aspect as it is written.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::data::{EventKeys, InvariantKeys, Tables, VariableKeys};
use crate::expr::ExprError;
use crate::settings::{Entries, Spanned, Text, Texts, TomlFile};
use crate::{Arrow, ArrowId, Loader, Model, Place, SpecError, StateId, Trigger, pattern};

/// Behaviour that is written once and woven into many states or arrows.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct AspectKeys {
    /// Its name; by default that of its file.
    name: Option<String>,
    /// The kind of fault that it handles.
    #[serde(alias = "fault_class")]
    pub(crate) fault_class: Option<String>,
    /// Classes inside that one, each with its triggers.
    pub(crate) faults: Entries<Texts>,
    /// How grave that fault is.
    pub(crate) severity: Option<String>,
    /// The aspects that it may contradict.
    pub(crate) overrides: Texts,
    /// The states or arrows that it applies to.
    pub(crate) pointcut: Option<Spanned<Pointcut>>,
    /// The states and arrows that it adds.
    pub(crate) introduce: Introductions,
    /// What it changes at each state or arrow that is picked.
    pub(crate) advice: Vec<Spanned<Advice>>,
    /// The variables that it adds.
    variables: Entries<VariableKeys>,
    /// The invariants that it adds.
    invariants: Entries<InvariantKeys>,
    /// The parameters and contracts that it adds.
    events: Entries<EventKeys>,
}

/// Picks states or arrows.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pointcut {
    /// Patterns of states, such as `Connected.*`.
    states: Texts,
    /// Patterns of arrows, such as `Idle -> * : dial`.
    arrows: Texts,
    /// Patterns of those to leave out.
    except: Texts,
    /// Only the arrows with this kind of trigger, or the states that such an arrow leaves.
    #[serde(rename = "event-kind")]
    event_kind: Option<EventKind>,
}

/// What sets an arrow off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EventKind {
    /// An event that is sent.
    #[serde(alias = "signal")]
    Call,
    /// `when(..)`.
    Change,
    /// `after(..)` or `at(..)`.
    Time,
    /// Nothing: the arrow has no trigger.
    Completion,
}

impl EventKind {
    fn sets_off(self, arrow: &Arrow) -> bool {
        let kind = |trigger: &Trigger| match (trigger.name(), trigger.arguments()) {
            ("when", Some(_)) => Self::Change,
            ("after" | "at", Some(_)) => Self::Time,
            _ => Self::Call,
        };
        match &arrow.label.triggers[..] {
            [] => self == Self::Completion,
            triggers => triggers.iter().any(|it| kind(it) == self),
        }
    }

    fn is_at(self, model: &Model, point: Point) -> bool {
        match point {
            Point::Arrow(id) => self.sets_off(&model[id]),
            Point::State(id) => model
                .arrows()
                .any(|(_, it)| model.contains(it.from, id) && self.sets_off(it)),
        }
    }
}

/// New states and arrows.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Introductions {
    pub states: Texts,
    pub arrows: Texts,
    /// A diagram of them, in which the state `Pointcut` stands for each one that is picked.
    pub diagram: Option<Text>,
}

/// A change to each state or arrow that a pointcut picks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Advice {
    pub at: Position,
    pub pointcut: Option<Spanned<Pointcut>>,
    pub state: Option<String>,
    pub trigger: Option<String>,
    pub guard: Option<String>,
    pub effect: Option<String>,
    pub invariant: Option<String>,
}

/// Where a change goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Position {
    Before,
    After,
    Around,
}

/// A state or an arrow that a pointcut picked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Point {
    State(StateId),
    Arrow(ArrowId),
}

/// An aspect with the file that holds it.
pub(crate) struct WrittenAspect {
    pub name: String,
    pub place: Place,
    pub file: TomlFile,
    pub keys: AspectKeys,
    /// That of `introduce.diagram`.
    pub drawing: Option<Model>,
}

impl WrittenAspect {
    pub fn open(path: &Path, loader: Loader<'_>) -> Result<Self, SpecError> {
        let file = TomlFile::open(path, loader)?;
        let keys: AspectKeys = file.parse("docs/aspects.md")?;
        let name = keys
            .name
            .clone()
            .unwrap_or_else(|| path.file_prefix().unwrap_or_default().display().to_string());
        Ok(Self {
            name,
            place: file.whole(),
            file,
            keys,
            drawing: None,
        })
    }

    pub fn inline(file: &TomlFile, place: Place, keys: AspectKeys) -> Result<Self, SpecError> {
        let name = keys.name.clone().ok_or_else(|| {
            ExprError::new("this aspect has no name", "give it a `name`").at(&place)
        })?;
        Ok(Self {
            name,
            place,
            file: file.clone(),
            keys,
            drawing: None,
        })
    }

    pub fn tables(&self) -> Tables<'_> {
        Tables {
            file: &self.file,
            variables: &self.keys.variables,
            invariants: &self.keys.invariants,
            events: &self.keys.events,
        }
    }

    pub(super) fn declares_nothing(&self) -> bool {
        let AspectKeys {
            variables,
            invariants,
            events,
            introduce,
            ..
        } = &self.keys;
        variables.0.is_empty()
            && invariants.0.is_empty()
            && events.0.is_empty()
            && introduce.states.0.is_empty()
            && introduce.diagram.is_none()
    }

    /// What a pointcut picks, in the diagram's order.
    pub(super) fn pick(
        &self,
        model: &Model,
        written: &Spanned<Pointcut>,
    ) -> Result<Vec<Point>, SpecError> {
        let (pointcut, place) = (written.get_ref(), self.file.place(written));
        let of_states = !pointcut.states.0.is_empty();
        if of_states != pointcut.arrows.0.is_empty() {
            return Err(ExprError::new(
                "a pointcut picks states or arrows",
                "give one of `states` and `arrows`",
            )
            .at(&place));
        }
        let matching = |patterns: &Texts| {
            let mut points = Vec::new();
            for text in &patterns.0 {
                let at = |error: ExprError| error.at(&self.file.place(text));
                if of_states {
                    points.extend(
                        pattern::states(model, text.get_ref())
                            .map_err(at)?
                            .into_iter()
                            .map(Point::State),
                    );
                } else {
                    points.extend(
                        pattern::arrows(model, text.get_ref())
                            .map_err(at)?
                            .into_iter()
                            .map(Point::Arrow),
                    );
                }
            }
            Ok::<_, SpecError>(points)
        };
        let (mut points, excepted) = (
            matching(if of_states {
                &pointcut.states
            } else {
                &pointcut.arrows
            })?,
            matching(&pointcut.except)?,
        );
        points.retain(|&point| {
            !excepted.iter().any(|&other| match (other, point) {
                (Point::State(outer), Point::State(inner)) => model.contains(outer, inner),
                _ => other == point,
            })
        });
        if let Some(kind) = pointcut.event_kind {
            points.retain(|&point| kind.is_at(model, point));
        }
        points.sort_unstable();
        points.dedup();
        if points.is_empty() {
            return Err(ExprError::new(
                "the pointcut picks nothing",
                "check `except` and `event-kind`",
            )
            .at(&place));
        }
        Ok(points)
    }
}
