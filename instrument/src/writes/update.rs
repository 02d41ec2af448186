//! A struct update such as `Conn { state, ..old }`, which goes on with `old` in another state.

use statecov_analysis::guess::Binding;
use statecov_analysis::{result, syntax};

use super::claim::instance_reader;
use super::lead::{Lead, Subject};
use super::walker::Walker;
use crate::edit::{Layer, Purpose};
use crate::machine::{Access, runtime_method};
use crate::names::{RUNTIME, STEP};

/// What a literal goes on with.
pub(super) struct Old {
    /// The place, as an expression.
    text: String,
    /// Whether it is a parameter, and so can be read at the function's head.
    is_parameter: bool,
}

impl Walker<'_> {
    /// The instance after a literal's `..`, if that is a variable, a copy of one, or the place that the literal is assigned to.
    pub(super) fn old(&self, literal: &syn::ExprStruct) -> Option<Old> {
        let rest = result::updated(literal)?;
        if let Some((at, place)) = &self.updated
            && *at == syntax::between(syntax::ends_of(literal))
        {
            return Some(Old {
                text: format!("({place})"),
                is_parameter: false,
            });
        }
        let variable = self.scope.variable(rest)?;
        (variable.binding != Binding::Built).then_some(Old {
            text: variable.name.clone(),
            is_parameter: self.scope.position(rest)? < self.visits.variables,
        })
    }

    /// Plans the probes of a literal that gives a lead's field a value. A step sees its result as it returns.
    pub(super) fn update(&mut self, literal: &syn::ExprStruct, old: &Old, lead: &Lead) {
        let context = &self.context;
        let is_in_step = context.steps.iter().any(|(it, _)| *it == lead.machine);
        let cannot_have_step =
            !context.runs || context.may_be_quoted || syntax::has_word(literal, &["await"]);
        if context.is_test || is_in_step || cannot_have_step {
            return;
        }
        let (at, machine) = (syntax::ends_of(literal), &lead.description);
        let (field, read) = match lead.subject {
            Subject::Field => (format!(".{}", lead.field()), lead.readers[0].clone()),
            Subject::Instance | Subject::Input => (String::new(), instance_reader(lead)),
        };
        let place = self.locate(at.0);
        let method = runtime_method(
            (machine, None),
            &context.function,
            &place,
            Access::Moved,
            &["LOOSE"],
        );
        let arguments = format!("{method}, &{}{field}, {read}", old.text);
        if context.is_constant {
            // A `const fn` can have no guard, and call no closure.
            let start =
                format!("({{ let __statecov_update = {STEP}::enter_constant({arguments}); match (");
            let end = format!(
                ") {{ __statecov_new => {{ {STEP}::arrive({RUNTIME}::machine::Arrival::Returned, &{machine}, &{}, \
                 &__statecov_new{field}, {read}); {STEP}::leave_constant(__statecov_update); __statecov_new }} }} }})",
                self.site(at.0, &[])
            );
            let group = self.group(Purpose::Optional, at.0);
            self.plan
                .wrap(group, Layer::Announcement, syntax::between(at), start, end);
            return;
        }
        let enter = format!("{STEP}::enter({arguments})");
        let start = |guard: &str| {
            format!(
                "{STEP}::updated({guard}, &{machine}, &{},",
                self.site(at.0, &[])
            )
        };
        let end = format!(", |it| &(*it){field}, {read})");
        // The old state may have been moved out by now. That of a parameter can then be read at the function's head.
        let head = context.head.clone().filter(|_| old.is_parameter);
        let (first, second) = (start(&enter), start("()"));
        let group = self.group(Purpose::Optional, at.0);
        let wrap = self.plan.wrap(
            group,
            Layer::Announcement,
            syntax::between(at),
            first,
            end.clone(),
        );
        if let Some(head) = head {
            wrap.second_try = Some((second, end));
            let opening = format!("let __statecov_update = {enter};");
            self.plan.wrap(group, Layer::Call, head, "", "").second_try =
                Some((opening, String::new()));
        }
    }
}
