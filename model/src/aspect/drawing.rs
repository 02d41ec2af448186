//! An aspect's introductions, drawn as a diagram.

use super::keys::Point;
use super::weave::{INTERRUPTED, Weaver};
use crate::expr::ExprError;
use crate::pattern::WrittenArrow;
use crate::{Kind, Model, SpecError, StateId, name};

/// The state that stands for each one that the pointcut picks.
const PICKED: &str = "Pointcut";

impl Weaver<'_> {
    /// Adds the drawing's arrows, and those of its states that the machine lacks.
    pub(super) fn introduce_drawing(
        &mut self,
        drawing: &Model,
        points: Option<&[Point]>,
    ) -> Result<(), SpecError> {
        let is_picked = |id: StateId| name::same(&drawing[id].name, PICKED);
        for (id, state) in drawing.states() {
            match state.kind {
                Kind::Initial => {}
                Kind::State if is_picked(id) || !self.model.find(&state.name).is_empty() => {}
                Kind::State => {
                    let new = self.introduce_state(&drawing.path(id), None, &state.place)?;
                    self.model[new].entry.clone_from(&state.entry);
                    self.model[new].exit.clone_from(&state.exit);
                }
                _ => {
                    let message = format!("an aspect cannot introduce `{}`", state.name);
                    return Err(
                        ExprError::new(message, "draw only states and arrows").at(&state.place)
                    );
                }
            }
        }
        for (_, arrow) in drawing.arrows() {
            if drawing[arrow.from].kind == Kind::Initial {
                continue;
            }
            let end = |id, placeholder| {
                if is_picked(id) {
                    placeholder
                } else {
                    &*drawing[id].name
                }
            };
            let written = WrittenArrow {
                from: end(arrow.from, "{state}"),
                to: end(arrow.to, INTERRUPTED),
                label: &arrow.label.text,
            };
            let each = match points {
                _ if !is_picked(arrow.from) && !is_picked(arrow.to) => vec![None],
                Some(points) => points.iter().copied().map(Some).collect(),
                None => {
                    let error =
                        ExprError::new("there is no pointcut", "give the aspect a `pointcut`");
                    return Err(error.at(&arrow.place));
                }
            };
            for point in each {
                self.introduce_arrow(written, point, &arrow.place)
                    .map_err(|error| error.at(&arrow.place))?;
            }
        }
        Ok(())
    }
}
