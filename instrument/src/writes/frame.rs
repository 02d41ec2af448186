//! Gives the lines of a function that is no step to the state that it writes.

use statecov_analysis::place;
use statecov_analysis::syntax;
use syn::{Block, Expr};

use super::claim::Reach;
use super::walker::{Visits, Walker};
use crate::edit::Purpose;
use crate::machine::InModule;
use crate::machine::waits;
use crate::names::{RUNTIME, STEP};
use crate::spot::Spot;

impl Walker<'_> {
    pub(super) fn note_visit(&mut self, reach: &Reach) {
        self.visits.needs_frame = true;
        let is_at_head = self
            .scope
            .position(place::start(reach.subject()))
            .is_some_and(|it| it < self.visits.variables);
        let instance = format!("{} {}", reach.lead.machine, syntax::text(&reach.first.base));
        if is_at_head
            && self.is_simple(reach.subject())
            && self.visits.claims.iter().all(|(it, _)| *it != instance)
        {
            let claim = self.claim_statement(reach, "Visit");
            self.visits.claims.push((instance, claim));
        }
    }

    /// Notes a write through what one of a machine's methods has lent.
    pub(super) fn note_write(&mut self, place: &Expr) {
        if let Expr::MethodCall(call) = place::start(place) {
            self.visits.needs_frame |= self.leads.lenders.contains(&syntax::plain(&call.method));
        }
    }

    /// Walks a body. It gets a frame at `head` if it may write a state. `waits` is the body if that is async.
    pub(super) fn in_frame(
        &mut self,
        head: Option<Spot>,
        waits: Option<&Block>,
        walk: impl FnOnce(&mut Self),
    ) {
        let aliases = self.visits.aliases.clone();
        let outer = std::mem::replace(
            &mut self.visits,
            Visits {
                variables: self.scope.variables.len(),
                aliases,
                ..Visits::default()
            },
        );
        walk(self);
        let Visits {
            needs_frame,
            claims,
            ..
        } = std::mem::replace(&mut self.visits, outer);
        // A variable of a macro's rule may stand for code that waits.
        let may_wait_unseen = waits.is_some() && self.context.template.is_some();
        let Some(head) = head.filter(|_| {
            needs_frame && !self.context.is_test && !self.context.may_be_quoted && !may_wait_unseen
        }) else {
            return;
        };
        let line = self.plan.groups.last().map_or(1, |it| it.line as usize);
        let (group, guard) = (
            self.plan.group(Purpose::Optional, line),
            "__statecov_frame".to_owned(),
        );
        let begin = if waits.is_some() {
            format!("{RUNTIME}::machine::Task::frame")
        } else {
            format!("{STEP}::frame")
        };
        head.clone().open(
            self.plan,
            group,
            &format!("let {guard} = {begin}(&{})", self.context.function),
        );
        if let Some(body) = waits {
            waits::plan_in(
                group,
                &waits::AsyncBody::of(body),
                &[guard],
                Some(&InModule(self.krate, &self.scope.module)),
                self.plan,
            );
        }
        for (_, claim) in claims {
            let group = self.plan.group(Purpose::Optional, line);
            head.clone().insert(self.plan, group, &claim);
        }
    }
}
