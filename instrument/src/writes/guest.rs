//! Gives the lines of a function that is handed an instance to its state, where no step has called it.

use statecov_analysis::function::borrowed_parameters;
use statecov_analysis::route::has_unknown_macro;
use statecov_analysis::syntax;
use syn::{ItemImpl, ItemTrait, TraitItem};

use super::walker::Walker;
use crate::edit::{Layer, Purpose};
use crate::names::{GUEST, RUNTIME, hash};
use crate::spot::Spot;

const VARIABLE: &str = "__statecov_guest";

/// Whether a trait gets a method by which its provided ones ask whether `self` is an instance.
pub(crate) fn asks_for_instance(it: &ItemTrait) -> bool {
    let borrows_self = |item: &TraitItem| {
        matches!(item, TraitItem::Fn(it) if it.default.is_some()
            && borrowed_parameters(&it.sig).iter().any(|it| it.2.is_none()))
    };
    // A macro such as mockall's would make code of its own for the new method.
    let mut attributes = it.attrs.clone();
    attributes.retain(|it| syntax::last_name(it.path()) != "async_trait");
    it.items.iter().any(borrows_self) && !has_unknown_macro(&attributes)
}

/// The name of that method.
fn question(of_trait: &str) -> String {
    format!("__statecov_meet_{:x}", hash(&[of_trait]))
}

impl Walker<'_> {
    fn is_plain_code(&self) -> bool {
        self.context.template.is_none() && !self.context.may_be_quoted
    }

    fn add_question(&mut self, brace: &syn::token::Brace, of_trait: &str, body: &str) {
        let end = brace.span.close();
        let method = format!(
            "#[doc(hidden)] #[inline(always)] fn {}(&self, {VARIABLE}: &mut {GUEST}::Guest) {{ {body} }}",
            question(of_trait)
        );
        let group = self.group(Purpose::Optional, end);
        self.plan
            .wrap(group, Layer::Call, end.byte_range(), method, "");
    }

    /// Gives a trait its question, to which most types answer nothing.
    pub(super) fn ask_in_trait(&mut self, it: &ItemTrait) {
        if self.is_plain_code() && !self.context.is_in_test_item && asks_for_instance(it) {
            let name = syntax::plain(&it.ident);
            self.add_question(&it.brace_token, &name, "");
            self.context.asking_trait = Some(name);
        }
    }

    /// Has a machine's type answer the question of a trait that it implements.
    pub(super) fn answer_in_impl(&mut self, it: &ItemImpl) {
        let name = it.trait_.as_ref().map(|it| syntax::last_name(&it.0));
        let own = self.scope.own.as_ref().map(|it| it.name());
        if let Some(name) = name.filter(|it| self.leads.traits.contains(it))
            && own.is_some_and(|it| self.leads.types.contains(&it))
            && self.is_plain_code()
        {
            let body = format!("{RUNTIME}::meet!({VARIABLE}, self)");
            self.add_question(&it.brace_token, &name, &body);
        }
    }

    /// The statements by which a function meets the first instance of each type that it borrows.
    fn meetings(&self, signature: &syn::Signature) -> Vec<String> {
        let own = self.scope.own.as_ref().map(|it| it.name());
        // A step has met its own instance.
        let mut met = Vec::from_iter(own.clone().filter(|_| !self.context.steps.is_empty()));
        let mut statements = Vec::new();
        for (_, variable, of) in borrowed_parameters(signature) {
            if let (None, Some(name)) = (of, &self.context.asking_trait) {
                statements.push(format!("Self::{}(&self, &mut {VARIABLE});", question(name)));
            }
            // A guess may be of what a `Vec` or the like holds. The runtime then finds no instance.
            let name = of.map_or(own.clone(), |it| Some(self.scope.of_type(it)?.name()));
            if let Some(name) = name.filter(|it| self.leads.types.contains(it) && !met.contains(it))
            {
                met.push(name);
                statements.push(format!("{RUNTIME}::meet!(&mut {VARIABLE}, &{variable});"));
            }
        }
        statements
    }

    /// Plans the head of a function. An async one then needs a frame.
    pub(super) fn receive_guest(&mut self, signature: &syn::Signature, head: Spot) {
        let is_async = signature.asyncness.is_some();
        let is_async_step = is_async && !self.context.steps.is_empty();
        let meetings = self.meetings(signature).concat();
        if meetings.is_empty() || self.context.is_test || is_async_step || !self.is_plain_code() {
            return;
        }
        let statement = if is_async {
            self.visits.needs_frame = true;
            format!("{{ let mut {VARIABLE} = {GUEST}::Guest::in_frame(); {meetings} }}")
        } else {
            let name = &self.context.function;
            format!("let mut {VARIABLE} = {GUEST}::Guest::new(&{name}); {{ {meetings} }}")
        };
        let group = self.group(Purpose::Optional, signature.fn_token.span);
        head.insert(self.plan, group, &statement);
    }
}
