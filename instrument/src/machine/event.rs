//! Where a step's event is read, and where it ends.

use proc_macro2::Span;
use quote::ToTokens;
use statecov_analysis::exits::Exits;
use statecov_analysis::syntax;
use syn::visit::Visit;
use syn::{Block, Expr};

use super::path::reader;
use super::probes::{Probes, Surroundings};
use super::variables::Variables;
use crate::edit::{GroupId, Layer, Purpose};
use crate::names::{STEP, WRITE};
use crate::spot::Spot;

impl Probes {
    /// A call that notes the declared event.
    pub(super) fn reading_event(&self, at: Span, around: &Surroundings) -> Option<String> {
        let event = self.event.as_ref()?;
        let ((place, skipped), base) = (event.plain_prefix(), "(**__statecov_root)");
        let mute = if event.is_opaque() {
            "__statecov_out.mute();"
        } else {
            ""
        };
        let naming =
            self.writing_fields(event, base, skipped) + mute + &event.naming(base, skipped, false);
        let call = format!(
            "{STEP}::event({:#x}, &{:?}, &&{place}, {})",
            self.key(),
            (around.locate)(at),
            reader(&naming)
        );
        Some(call)
    }
}

impl Variables<'_> {
    pub(super) fn event_call(&mut self, at: Span) -> Option<(GroupId, String)> {
        let call = self.machine.reading_event(at, self.around)?;
        self.reads_event = true;
        let purpose = Purpose::Event(self.machine.name.clone());
        Some((self.plan.group(purpose, at.start().line), call))
    }

    /// Reads the event, if one of these new variables has it.
    pub(super) fn read_event(&mut self, names: &[String], spot: Spot, at: Span) {
        let is_event = self
            .machine
            .event
            .as_ref()
            .is_some_and(|it| names.contains(&it.place.root));
        if let Some((group, call)) = is_event.then(|| self.event_call(at)).flatten() {
            spot.insert(self.plan, group, &call);
            (self.has_own_event, self.sees_event) = (true, true);
        }
    }

    /// The variables of a loop or a closure, without one that only hides the event from code which is not the machine's.
    pub(super) fn own_names(&self, mut names: Vec<String>, body: &impl ToTokens) -> Vec<String> {
        if let Some(event) = self.machine.event.as_ref().filter(|_| self.sees_event)
            && !syntax::has_word(body, &[self.machine.root()])
        {
            names.retain(|it| *it != event.place.root);
        }
        names
    }

    /// Walks a loop. An event that one round has declared ends with that round, unless the round leaves the loop.
    pub(super) fn rounds(
        &mut self,
        whole: &Expr,
        body: &Block,
        owner: &[syn::Attribute],
        names: Vec<String>,
    ) {
        let outer = std::mem::take(&mut self.has_own_event);
        self.block_under(&self.own_names(names, body), body, owner);
        if !std::mem::replace(&mut self.has_own_event, outer) {
            return;
        }
        let at = body.brace_token.span.open();
        let (group, end) = self.end_of_event(at);
        let inside = syntax::interior(body, owner);
        self.plan
            .wrap(group, Layer::Call, inside, "{", format!("}}; {end}"));
        for range in Exits::continues(body) {
            self.plan
                .wrap(group, Layer::Write, range, format!("{{ {end}"), "}");
        }
        // The one that it has hidden counts again, unless that has been moved. Only the rewriter can try.
        let can_return =
            self.sees_event && self.around.definitions.is_some() && !matches!(whole, Expr::Loop(_));
        if let Some(call) = self
            .machine
            .reading_event(at, self.around)
            .filter(|_| can_return)
        {
            let group = self.plan.group(Purpose::Optional, at.start().line);
            self.plan.wrap(
                group,
                Layer::Write,
                syntax::range(whole),
                "{",
                format!("; {call}; }}"),
            );
        }
    }

    fn end_of_event(&mut self, at: Span) -> (GroupId, String) {
        let group = self.plan.group(Purpose::Optional, at.start().line);
        (
            group,
            format!("{STEP}::end_event({:#x});", self.machine.key()),
        )
    }

    /// Walks a call that is a loop over a closure.
    pub(super) fn for_each(&mut self, call: &syn::ExprMethodCall) {
        self.visit_expr(&call.receiver);
        let outer = std::mem::take(&mut self.has_own_event);
        call.args.iter().for_each(|it| self.visit_expr(it));
        if std::mem::replace(&mut self.has_own_event, outer) && !self.sees_event {
            let (group, end) = self.end_of_event(call.method.span());
            let whole =
                syntax::between((syntax::first(&call.receiver), call.paren_token.span.close()));
            self.plan.wrap(
                group,
                Layer::Write,
                whole,
                format!("{WRITE}::first("),
                format!(", {{ {end} }})"),
            );
        }
    }
}
