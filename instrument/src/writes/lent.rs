//! A borrow that a step gives out, where a getter works out the state. No write through it can be told by its address.

use statecov_analysis::guess::Guess;
use statecov_analysis::syntax;
use syn::{Expr, ReturnType, Stmt, Type};

use super::call::SAMPLING;
use super::lead::Subject;
use super::walker::{Walker, between, see};
use crate::edit::{Layer, Purpose};

/// The statements that compare an instance before and after a loan.
pub(super) struct Loan {
    before: String,
    after: String,
    /// How many variables are in scope up to the instance's.
    variables: usize,
}

impl Walker<'_> {
    /// Notes a call of a method that lends.
    pub(super) fn note_loan(&mut self, instance: &Expr, method: &str) {
        let context = &self.context;
        let can_look = !context.is_constant && !context.may_be_quoted && self.is_simple(instance);
        if !self.leads.lenders.contains(method) || !can_look {
            return;
        }
        let of = self.scope.of(instance);
        let lender = match &of {
            Some(Guess::Own(owner)) => self.scope.signatures.method(owner, method),
            _ => None,
        };
        let result = lender.map(|it| &it.0.signature.output);
        // What a test writes through a plain reference is set-up. An iterator or a guard does the machine's own work.
        let is_plain =
            matches!(result, Some(ReturnType::Type(_, of)) if matches!(**of, Type::Reference(_)));
        let mut leads = self.leads.all.iter();
        let lead = leads
            .find(|it| it.subject == Subject::Input && !it.is_fragile && it.is_of(of.as_ref()));
        let position = self
            .scope
            .position(statecov_analysis::place::start(instance));
        let may_change = self.scope.signatures.may_change_receiver(method) != Some(false);
        if let (Some(lead), Some(position), true) =
            (lead, position, may_change && !(is_plain && context.is_test))
        {
            let (site, value) = (
                self.site_of_callee(syntax::first(instance), method),
                self.peeled(instance),
            );
            let [before, after] = SAMPLING.map(|action| see(action, &site, &value));
            self.loans.push(Loan {
                before: format!("{{ {} {before} }}", self.claim_instance(lead, instance)),
                after,
                variables: position + 1,
            });
        }
    }

    /// Plans the probes of the loans that the first of these statements makes. They end with the last that uses its variables.
    pub(super) fn watch_loans(&mut self, loans: Vec<Loan>, variables: usize, statements: &[Stmt]) {
        let names = match &statements[0] {
            Stmt::Local(it) => syntax::bound_names(&it.pat),
            _ => Vec::new(),
        };
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let last = statements
            .iter()
            .rposition(|it| syntax::has_word(it, &names));
        let last = last.unwrap_or(0);
        let (Some(start), Some(end)) = (
            syntax::statement(&statements[0]),
            syntax::statement(&statements[last]),
        ) else {
            return;
        };
        for Loan { before, after, .. } in loans.into_iter().filter(|it| it.variables <= variables) {
            let group = self.group(Purpose::Optional, start.ends.0);
            let opening = format!("{}{before};", syntax::conditions(start.attributes));
            self.plan
                .wrap(group, Layer::Write, start.range.clone(), opening, "");
            match &statements[last] {
                Stmt::Expr(value, None) if last + 1 == statements.len() => {
                    self.wrap(group, syntax::range(value), between("()", &after), None);
                }
                _ => {
                    let closing = format!("; {}{{ {after} }};", syntax::conditions(end.attributes));
                    self.plan
                        .wrap(group, Layer::Write, end.range.clone(), "", closing);
                }
            }
        }
    }
}
