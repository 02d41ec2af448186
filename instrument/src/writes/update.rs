//! A struct update such as `Conn { state, ..old }`, which goes on with `old` in another state.

use statecov_analysis::guess::Binding;
use statecov_analysis::syntax;

use super::lead::{Lead, Subject};
use super::walker::Walker;
use crate::edit::{Layer, Purpose};
use crate::names::{RUNTIME, STEP};

impl Walker<'_> {
    /// Plans the probes of a literal that gives a lead's field a value. A step sees its result as it returns.
    pub(super) fn update(&mut self, literal: &syn::ExprStruct, lead: &Lead) {
        let Some(old) = literal
            .rest
            .as_deref()
            .and_then(|it| Some((self.scope.position(it)?, self.scope.variable(it)?)))
        else {
            return;
        };
        let (position, old) = old;
        let context = &self.context;
        let is_in_step = context.steps.iter().any(|(it, _)| *it == lead.machine);
        let cannot_have_step = !context.runs
            || context.is_constant
            || context.may_be_quoted
            || syntax::has_word(literal, &["await"]);
        if old.binding == Binding::Built
            || context.is_test
            || is_in_step
            || cannot_have_step
            || lead.subject != Subject::Field
        {
            return;
        }
        let at = syntax::ends_of(literal);
        let (machine, field, read) = (&lead.description, lead.field(), &lead.readers[0]);
        let method = format!(
            "&{RUNTIME}::machine::Method {{ machine: {machine}, noting: {RUNTIME}::None, name: {}, at: {:?}, \
             access: {RUNTIME}::machine::Access::Moved, traits: {RUNTIME}::machine::traits::LOOSE }}",
            context.function,
            self.locate(at.0)
        );
        let enter = format!("{STEP}::enter({method}, &{}.{field}, {read})", old.name);
        let start = |guard: &str| {
            format!(
                "{STEP}::updated({guard}, &{machine}, &{},",
                self.site(at.0, &[])
            )
        };
        let end = format!(", |it| &it.{field}, {read})");
        // The old state may have been moved out by now. That of a parameter can then be read at the function's head.
        let head = context
            .head
            .clone()
            .filter(|_| position < self.visits.variables);
        let (first, second) = (start(&enter), start("()"));
        let group = self.group(Purpose::Optional, at.0);
        let wrap = self.wrap_outside(group, syntax::between(at), [first, end.clone()]);
        if let Some(head) = head {
            wrap.second_try = Some((second, end));
            let opening = format!("let __statecov_update = {enter};");
            self.plan.wrap(group, Layer::Call, head, "", "").second_try =
                Some((opening, String::new()));
        }
    }
}
