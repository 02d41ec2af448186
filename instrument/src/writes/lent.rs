//! A borrow that a step gives out, where a getter works out the state. No write through it can be told by its address.

use proc_macro2::Span;
use statecov_analysis::exits::Exits;
use statecov_analysis::guess::Guess;
use statecov_analysis::loans::{Lender, last_use};
use statecov_analysis::{place, syntax, write};
use syn::{Expr, ReturnType, Stmt, Type};

use super::lead::Subject;
use super::loan::{Loan, is_value, value_of};
use super::walker::{SAMPLING, Walker, between, see};
use crate::edit::Purpose;
use crate::spot::Spot;

impl<'a> Walker<'a> {
    /// Notes a call of a method that lends.
    pub(super) fn note_loan(&mut self, call: &Expr, instance: &Expr, method: &str) {
        if !self.leads.lenders.contains(method) {
            return;
        }
        let context = &self.context;
        let of = match self.scope.of(instance) {
            known @ Some(Guess::Own(_)) => known,
            other => self.only_owner(method).or(other),
        };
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
        let may_change = self.scope.signatures.may_change_receiver(method) != Some(false);
        let Some(lead) = lead.filter(|_| may_change && !(is_plain && context.is_test)) else {
            return;
        };
        let at = syntax::first(instance);
        if context.is_constant || context.may_be_quoted {
            return self.list_loan(
                at,
                "the state cannot be read after a loan in a `const fn` or in this macro",
            );
        }
        let position = self.scope.position(place::start(instance));
        let site = self.site_of_callee(at, method);
        let looks = position.filter(|_| self.is_simple(instance)).map(|_| {
            let [before, after] = SAMPLING.map(|action| see(action, &site, &self.peeled(instance)));
            [
                format!("{{ {} {before} }}", self.claim_instance(lead, instance)),
                after,
            ]
        });
        self.loans.push(Loan {
            looks,
            lender: Lender::of(instance),
            end: self.chain.end,
            guard: self.guard_instance(lead, instance, &site),
            instance: syntax::range(instance),
            variables: position.map_or(0, |it| it + 1),
            ends_chain: syntax::range(call).end == self.chain.end,
            // A `?` at its end may leave before the state is read.
            chain: self.chain.start
                ..self.chain.start
                    + self.source.text[self.chain.clone()]
                        .trim_end_matches('?')
                        .len(),
            at,
        });
    }

    /// The machine's type that has a method, if nothing else is likely to have one of its name.
    fn only_owner(&self, method: &str) -> Option<Guess<'a>> {
        let signatures = self.scope.signatures;
        let is_common = place::is_passage(method)
            || write::is_writer(method)
            || matches!(method, "drain" | "entry");
        let mut owners = self
            .leads
            .all
            .iter()
            .filter_map(|it| signatures.resolver.definition(&it.owner));
        let owner = owners.find(|it| signatures.method(it, method).is_some())?;
        (!is_common && signatures.count(method) == 1).then_some(Guess::Own(owner))
    }

    pub(super) fn list_loan(&mut self, at: Span, reason: &'static str) {
        let group = self.group(Purpose::Sample, at);
        self.plan.groups[group.0].unusable = Some(reason);
    }

    /// Plans the probes of the loans that the first of these statements makes. They end with it, or with the last that uses its variables.
    pub(super) fn watch_loans(&mut self, loans: Vec<Loan>, variables: usize, statements: &[Stmt]) {
        let last = last_use(statements);
        for loan in loans {
            if loan.variables > variables {
                self.watch_chain(&loan, &statements[0]);
                continue;
            }
            let is_left = Exits::leave_after(&statements[..=last], loan.end);
            if (is_left || loan.looks.is_none()) && self.guard_loan(&loan, statements, last) {
                continue;
            }
            if let Some(looks) = &loan.looks {
                self.look_around(&loan, looks, statements, last);
            }
            if is_left || loan.looks.is_none() {
                self.list_loan(loan.at, "the state cannot be read wherever this loan ends; give the loan a block of its own");
            }
        }
    }

    /// Reads the state before a loan, where its instance is used again, and after the statement at `last`.
    fn look_around(
        &mut self,
        loan: &Loan,
        [before, after]: &[String; 2],
        statements: &[Stmt],
        last: usize,
    ) {
        let Some(start) = syntax::statement(&statements[0]) else {
            return;
        };
        let look_after = |at: usize| match (&statements[at], syntax::statement(&statements[at])) {
            (Stmt::Expr(value, _), _) if is_value(statements, at) => {
                (syntax::range(value), between("()", after))
            }
            (_, Some(it)) => (
                it.range,
                [
                    String::new(),
                    format!("; {}{{ {after} }};", syntax::conditions(it.attributes)),
                ],
            ),
            (_, None) => (start.range.clone(), Default::default()),
        };
        // The first try reads the state at once, and does not compile if the loan goes on.
        let group = self.group(Purpose::Sample, loan.at);
        let opening = [
            format!("{}{before};", syntax::conditions(start.attributes)),
            String::new(),
        ];
        if last > 0 && value_of(&statements[0]).is_some_and(|it| it.start != loan.chain.start) {
            let (range, at_once) = look_after(0);
            self.wrap(group, start.range.clone(), opening, None);
            self.wrap(group, range, at_once, Some(Default::default()));
        } else {
            self.wrap(
                group,
                start.range.clone(),
                Default::default(),
                Some(opening),
            );
            self.wrap(
                group,
                loan.chain.clone(),
                between(before, after),
                Some(Default::default()),
            );
        }
        let (range, later) = look_after(last);
        self.wrap(group, range, Default::default(), Some(later));

        let interruptions = loan.lender.interruptions(&statements[..=last]);
        for statement in interruptions.into_iter().filter_map(syntax::statement) {
            let group = self.group(Purpose::Optional, statement.ends.0);
            Spot::head(statement.range).precede(self.plan, group, &format!("{{ {after} }}"));
        }
    }
}
